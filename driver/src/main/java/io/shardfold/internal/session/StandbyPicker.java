package io.shardfold.internal.session;

import io.shardfold.internal.cluster.Cluster;
import io.shardfold.internal.cluster.standby.Standbys;
import io.shardfold.internal.connection.Access;
import io.shardfold.internal.connection.Activity;
import io.shardfold.internal.connection.Link;
import io.shardfold.internal.connection.Links;
import io.shardfold.internal.connection.settings.Modes;
import io.shardfold.internal.connection.settings.SettingValues;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.metadata.Node;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Finds {@linkplain Standbys current} standbys for the reads of a session with {@code shardfold.readFrom=replica}, and
 * takes them out again when they fail.
 *
 * <p>A standby is one more server of the session. Under READ COMMITTED each read picks anew, so a transaction may use both
 * a standby and its primary. One that keeps its snapshots stays with the servers that have them.
 */
final class StandbyPicker {
    static final Duration PATIENCE = Duration.ofMillis(50);

    /** While commits are held back. */
    static final Duration BRIEF_PATIENCE = Duration.ofMillis(20);

    /** A lock there is the replay of one on the primary, and no detector would see a deadlock through it. */
    private static final String LONGEST_LOCK_WAIT = "500ms";

    /** What a primary might not have said: a conflict with replay, that lock wait, or something impossible in recovery. */
    private static final Set<String> REFUSALS =
            Set.of("40001", "40P01", Failures.LOCK_TIMEOUT, "0A000", "55000", "25006");

    private final Enlister enlister;
    private final Cluster cluster;
    private final Links links;
    private final Activity activity;
    private final MapView maps;
    private final Transactions transactions;

    /** The number of the statement that may pick standbys. */
    private volatile long allowedIn = -1;

    StandbyPicker(
            Enlister enlister,
            Cluster cluster,
            Links links,
            Activity activity,
            MapView maps,
            Transactions transactions) {
        this.enlister = enlister;
        this.cluster = cluster;
        this.links = links;
        this.activity = activity;
        this.maps = maps;
        this.transactions = transactions;
    }

    /** Only a statement that can be run again on the primaries may pick. */
    void allow(boolean allowed) {
        allowedIn = allowed ? activity.running() : -1;
    }

    boolean isAllowed() {
        return allowedIn == activity.running();
    }

    /** Whether the running statement may pick, in this transaction or, if that is null, under autocommit. */
    boolean serves(@Nullable Transaction transaction) throws SQLException {
        Modes modes = transactions.modes();
        if (!isAllowed() || !modes.readOnly() || modes.isSerializable() || cluster.isHomeAway()) {
            return false;
        }
        // A rollback to a savepoint can make a transaction writable again, and it would keep its snapshots.
        return transaction == null
                || (transaction.neverWrites
                        && !transaction.importedSnapshot
                        && (transaction.clock == null || transaction.clock.isHomes())
                        && !(modes.keepsSnapshot()
                                && transaction.commands.stream().anyMatch(StandbyPicker::isWritable)));
    }

    private static boolean isWritable(Transaction.SharedCommand command) {
        return command instanceof Transaction.Savepoint savepoint
                && !savepoint.modes().readOnly();
    }

    /** A current standby for each of these servers that has one. It waits for no lease, so commits may be held meanwhile. */
    Map<Node, Node> pick(List<Node> servers, Duration patience) throws SQLException {
        Standbys standbys = Standbys.of(maps.latest());
        Map<Node, Node> picked = new ConcurrentHashMap<>();
        for (Node server : servers) {
            standbys.candidates(server, links.sessionId()).stream()
                    .filter(standby -> !cluster.watchdog().isLate(standby))
                    .findFirst()
                    .ifPresent(standby -> picked.put(server, standby));
        }
        if (picked.isEmpty()) {
            return picked;
        }
        // A standby that has caught up with its primary lacks a move that is only prepared there.
        for (Node server : picked.keySet()) {
            cluster.keeper().handovers().await(server, activity);
        }
        SettingValues settings = enlister.settings();
        Map<Node, SQLException> failures = new HashMap<>();
        activity.withdrawing(() -> failures.putAll(cluster.parallel().attempt(List.copyOf(picked.keySet()), server -> {
            Link link = enlister.join(Objects.requireNonNull(picked.get(server)), null, settings);
            if (!standbys.catchesUp(link, server, cluster.pools(), patience)) {
                picked.remove(server);
                links.markUnused(link.node());
            }
        })));
        for (Map.Entry<Node, SQLException> failure : failures.entrySet()) {
            if (Failures.is(failure.getValue(), Errors.CANCELED)) {
                throw failure.getValue();
            }
            Node standby = Objects.requireNonNull(picked.remove(failure.getKey()));
            Failures.tolerate("read from " + standby, failure.getValue());
            standbys.isDown(standby);
            links.markUnused(standby);
            dismiss(link -> link.node().equals(standby) && link.hasFailed());
        }
        activity.checkNotInterrupted();
        return picked;
    }

    /** The settings for a standby. A statement that cannot turn to the primary waits for locks as long as it would there. */
    SettingValues adapt(SettingValues settings) {
        return isAllowed() ? settings.with("lock_timeout", LONGEST_LOCK_WAIT) : settings;
    }

    /** Under READ COMMITTED, a standby that was lost between statements takes nothing with it. */
    void dismissLost() {
        Transaction transaction = transactions.current();
        if (transaction != null && !transaction.modes.keepsSnapshot()) {
            dismiss(link -> link.node().standby() && link.isClosed());
        }
    }

    /**
     * Whether a statement that has failed should run again on the primaries, for which it is then ready.
     *
     * @param restarts whether its transaction, if it has one, can start over with it
     */
    boolean givesWay(SQLException error, boolean restarts) {
        List<Link> used =
                links.used().stream().filter(link -> link.node().standby()).toList();
        List<Link> lost = used.stream().filter(Link::isClosed).toList();
        lost.forEach(link -> Standbys.of(maps.latest()).isDown(link.node()));
        boolean theirs = lost.isEmpty()
                ? !used.isEmpty() && REFUSALS.contains(String.valueOf(error.getSQLState()))
                : !Failures.isNetworkTimeout(error);
        if (!theirs || !isAllowed() || activity.isCancelled() || !(restarts || dismissFailed())) {
            return false;
        }
        allow(false);
        return true;
    }

    /** The other nodes were cancelled. One where the transaction has only read can join it anew. */
    private boolean dismissFailed() {
        Transaction transaction = Objects.requireNonNull(transactions.current());
        if (transaction.modes.keepsSnapshot()
                || transaction.failure != null
                || transaction.participants.stream()
                        .anyMatch(link -> link.hasFailed() && (link.isHome() || link.access() == Access.WRITE))) {
            return false;
        }
        dismiss(Link::hasFailed);
        transaction.halfDone = false;
        return true;
    }

    private void dismiss(Predicate<Link> unwanted) {
        Transaction transaction = transactions.current();
        if (transaction == null) {
            return;
        }
        for (Link link : transaction.participants.stream().filter(unwanted).toList()) {
            link.abort();
            link.leaveTransaction();
            transaction.participants.remove(link);
        }
    }

    /** For an error of a standby that keeps the transaction's snapshot, and so cannot give way. */
    SQLException explain(SQLException error) {
        Optional<Node> standby = links.used().stream()
                .filter(link -> link.node().standby() && link.hasFailed())
                .map(Link::node)
                .findFirst();
        if (standby.isEmpty()) {
            return error;
        }
        return switch (String.valueOf(error.getSQLState())) {
            case Failures.LOCK_TIMEOUT ->
                isAllowed() ? Failures.retryTransaction("a table is locked on " + standby.get()) : error;
            case "0A000", "55000" ->
                Errors.withField(
                        error,
                        'H',
                        "The transaction reads from " + standby.get()
                                + ". To use the primary, do not make it read-only.");
            default -> error;
        };
    }
}
