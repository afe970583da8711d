package io.shardfold.internal.session;

import io.shardfold.internal.cluster.lease.MapChange;
import io.shardfold.internal.connection.Link;
import io.shardfold.internal.core.threads.Deadline;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Rows;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Tells a statement whether rows of a table may move between nodes while it runs, as they do when their shard key
 * changes. Following such a row costs round trips, which the many tables whose keys never change must not pay.
 *
 * <p>So the map says which tables have moving rows, and a table's first move has to wait:
 *
 * <ol>
 *   <li>It changes the map. From then on, no statement starts in the belief that the table's rows stay.
 *   <li>It lets a {@link #GRACE} pass. A statement that ends within that time of reading the old map has met no move.
 *   <li>One that took longer {@linkplain #mayHaveBeenMissed may have}, and is repeated or fails.
 * </ol>
 */
public final class MovingRows {
    private static final Duration GRACE = Duration.ofSeconds(1);

    private static final String SECONDS_SINCE_NOTED = """
            SELECT extract(epoch FROM clock_timestamp() - rows_move_since)
            FROM shardfold.placement WHERE relation = ?::oid AND key_column = ?""";

    /** The tables of one map whose grace is known to be over. */
    private record Allowed(Set<Long> tables) {}

    private final Session session;

    /** The tables whose rows the statement has taken to stay, and until when that is certain. */
    private final Map<Long, Deadline> takenToStay = new HashMap<>(0);

    MovingRows(Session session) {
        this.session = session;
    }

    /**
     * Whether the statement must follow this table's rows. A transaction that keeps its snapshot need not: it sees no
     * later move, and the old node answers a write to a moved row with 40001.
     */
    public boolean mustFollow(Relation table) throws SQLException {
        Transaction transaction = session.transactions.needed();
        if (transaction != null && transaction.modes.keepsSnapshot()) {
            return false;
        }
        Deadline certainUntil = Deadline.in(GRACE);
        boolean moves = rowsMove(table.root());
        if (!moves) {
            takenToStay.putIfAbsent(table.root(), certainUntil);
        }
        return moves;
    }

    /** Whether the statement may have missed a row of a table whose first move came while it ran. */
    boolean mayHaveBeenMissed() throws SQLException {
        for (Map.Entry<Long, Deadline> taken : takenToStay.entrySet()) {
            if (taken.getValue().hasPassed() && rowsMove(taken.getKey())) {
                return true;
            }
        }
        return false;
    }

    private boolean rowsMove(long table) throws SQLException {
        return session.maps.current().relation(table).filter(Relation::rowsMove).isPresent();
    }

    /** Returns when rows of this table may move. That is at once, except for the first that ever does. */
    public void allow(Relation table) throws SQLException {
        Set<Long> allowed = session.maps
                .current()
                .derived(Allowed.class, map -> new Allowed(ConcurrentHashMap.newKeySet()))
                .tables();
        if (allowed.contains(table.root())) {
            return;
        }
        if (mayHaveBeenMissed()) {
            throw MapCheck.outdated();
        }
        takenToStay.remove(table.root());
        Deadline.pause(graceLeft(table).toMillis());
        allowed.add(table.root());
    }

    /** The same for several tables, whose first moves then wait together. */
    public void allow(Collection<Relation> tables) throws SQLException {
        if (mayHaveBeenMissed()) {
            throw MapCheck.outdated();
        }
        for (Relation table : tables) {
            if (!rowsMove(table.root())) {
                takenToStay.remove(table.root());
                graceLeft(table);
            }
        }
        for (Relation table : tables) {
            allow(table);
        }
    }

    /** Changes the map, if that is yet to be done. No other session can see a table that this transaction has sharded. */
    private Duration graceLeft(Relation table) throws SQLException {
        List<OptionalDouble> committed = session.cluster
                .pools()
                .with(
                        Node.HOME,
                        home -> Rows.query(
                                home,
                                SECONDS_SINCE_NOTED,
                                row -> row.getObject(1) == null
                                        ? OptionalDouble.empty()
                                        : OptionalDouble.of(row.getDouble(1)),
                                table.root(),
                                Objects.requireNonNull(table.key()).column()));
        if (committed.isEmpty()) {
            return Duration.ZERO;
        }
        if (committed.get(0).isEmpty()) {
            changeMap(table);
            return GRACE;
        }
        long passed = (long) (committed.get(0).getAsDouble() * 1000);
        return GRACE.minusMillis(Math.min(passed, GRACE.toMillis()));
    }

    /** In a transaction of its own, since other sessions will wait for the row long before this one commits. */
    private void changeMap(Relation table) throws SQLException {
        new SideConnections(session).runAsLoggedIn(Node.HOME, connection -> {
            Link home = Link.aside(connection);
            MapChange change = new MapChange(home, session.cluster.pools());
            home.setAutoCommit(false);
            home.execute("SET TRANSACTION ISOLATION LEVEL READ COMMITTED, READ WRITE");
            change.announce(List.of());
            // Every client waits for us now.
            home.execute("SET LOCAL lock_timeout = '1s'; SELECT shardfold.note_moving_rows(%d::oid)"
                    .formatted(table.root()));
            connection.commit();
            change.finish();
        });
    }
}
