package io.shardfold.internal.cluster.standby;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.shardfold.internal.connection.Link;
import io.shardfold.internal.connection.ServicePools;
import io.shardfold.internal.core.threads.Deadline;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.ShardMap;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What a JVM knows of the standbys of one map.
 *
 * <p>A standby is <em>current</em> if it has replayed all that its primary had committed when we asked. What it then shows
 * is a state that the primary has had since, so a read there has a result that it could have had on the primary: with
 * every earlier commit of any client, and with the rows of every earlier move. Writers need to note nothing for that.
 */
public final class Standbys {
    /** For how long a standby is left alone, so that not every statement waits for it in vain. */
    private static final Duration REST_IF_BEHIND = Duration.ofSeconds(1);

    private static final Duration REST_IF_DOWN = Duration.ofSeconds(5);

    /** Asks one primary for the end of its log. Those who come during one question share the next. */
    private static final class Primary {
        private final AtomicLong questions = new AtomicLong();
        private long answered;
        private LogPosition.@Nullable End latest;

        LogPosition position(Node server, ServicePools pools) throws SQLException {
            long earlier = questions.get();
            synchronized (this) {
                if (latest == null || answered <= earlier) {
                    long question = questions.incrementAndGet();
                    try (Connection service = pools.borrowUntested(server)) {
                        latest = keepingEarlier(LogPosition.ofPrimary(service));
                    }
                    answered = question;
                }
                return latest.position();
            }
        }

        /** The log also grows without commits, and that part may not be sent for a while. */
        private LogPosition.End keepingEarlier(LogPosition.End now) {
            return latest != null && latest.commits().equals(now.commits()) ? latest : now;
        }
    }

    private final Map<Integer, List<Node>> byServer;
    private final Map<Node, Primary> primaries = new ConcurrentHashMap<>();
    private final Map<Node, Deadline> resting = new ConcurrentHashMap<>();

    /** By connection, since an address can lead to several servers, and one that restarts goes back in its log. */
    private final Cache<Connection, LogPosition> replayed =
            Caffeine.newBuilder().weakKeys().executor(Runnable::run).build();

    private Standbys(ShardMap map) {
        this.byServer = map.standbys().stream().collect(Collectors.groupingBy(Node::id));
    }

    public static Standbys of(ShardMap map) {
        return map.derived(Standbys.class, Standbys::new);
    }

    /** The standbys of a server that are worth trying. Each {@code turn} has its own first, which spreads the sessions. */
    public List<Node> candidates(Node server, int turn) {
        List<Node> all = new ArrayList<>(byServer.getOrDefault(server.id(), List.of()));
        all.removeIf(standby -> {
            Deadline rest = resting.get(standby);
            return rest != null && !rest.hasPassed();
        });
        Collections.shuffle(all, new Random(new SplittableRandom(turn).nextLong()));
        return all;
    }

    public void isDown(Node standby) {
        resting.put(standby, Deadline.in(REST_IF_DOWN));
    }

    /** Whether the standby at the end of this link is current, or becomes so in time. */
    public boolean catchesUp(Link standby, Node primary, ServicePools pools, Duration patience) throws SQLException {
        LogPosition wanted =
                primaries.computeIfAbsent(primary, server -> new Primary()).position(primary, pools);
        boolean current = reaches(standby.connection(), wanted, Deadline.in(patience));
        if (!current) {
            resting.put(standby.node(), Deadline.in(REST_IF_BEHIND));
        }
        return current;
    }

    private boolean reaches(Connection standby, LogPosition wanted, Deadline deadline) throws SQLException {
        LogPosition known = replayed.getIfPresent(standby);
        boolean sameHistory = known != null && known.history().equals(wanted.history());
        if (known != null && sameHistory && known.offset() >= wanted.offset()) {
            return true;
        }
        if (!sameHistory && !LogPosition.historyOf(standby).equals(wanted.history())) {
            return false;
        }
        for (long pause = 1; ; pause++) {
            long offset = LogPosition.replayedBy(standby);
            replayed.put(standby, new LogPosition(wanted.history(), offset));
            if (offset >= wanted.offset() || offset < 0 || deadline.hasPassed()) {
                return offset >= wanted.offset();
            }
            Deadline.pause(pause);
        }
    }
}
