package io.shardfold.internal.tx;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.ShardMap;
import java.sql.SQLException;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether one attempt at a statement stands, now that the map may have changed since it was planned.
 *
 * <p>The check comes after the work, because a client can freeze, or wait for a lock, between planning and running.
 */
final class MapCheck {
    /** What a statement meets on a server that has moved on: a guard, a missing object, or our own check. */
    private static final Pattern SIGN_OF_OLD_MAP = Pattern.compile("P0004|23514|0A001|40001|42...");

    private final Links links;
    private final MapView maps;
    private final Enlister enlister;

    MapCheck(Links links, MapView maps, Enlister enlister) {
        this.links = links;
        this.maps = maps;
        this.enlister = enlister;
    }

    void begin(Lease lease) {
        enlister.plannedUnder(lease);
    }

    /** For a statement that has committed, or that takes its locks before it reads the map. */
    void waive() {
        enlister.plannedUnder(null);
    }

    boolean isWaived() {
        return enlister.planned() == null;
    }

    /** For work that has not committed: inside a transaction, or only reading. */
    boolean passes(@Nullable Transaction transaction) throws SQLException {
        Lease planned = enlister.planned();
        if (planned == null) {
            return true;
        }
        Lease now = maps.lease();
        if (transaction != null) {
            enlister.checkSerializable(transaction);
            if (transaction.snapshotLease != null && rowsMoved(transaction.snapshotLease, now)) {
                throw Failures.retryTransaction("rows have moved between servers since the transaction began");
            }
        }
        // Under autocommit a statement for home alone may have written. The guards there stop it if it must not.
        return now.version() == planned.version()
                || (transaction == null && links.nodesUsed() == 0)
                || !maps.affectsStatement(planned, now);
    }

    /**
     * For a write under autocommit, which has committed. A guard would have stopped it from putting a row on the wrong
     * node, but not from missing rows that had left. Movers wait for such writes, so one fails here only if its
     * client has lost its lease meanwhile.
     */
    boolean passesAfterCommit(@Nullable Object result, boolean mayRepeat) throws SQLException {
        Lease planned = enlister.planned();
        if (planned == null || links.nodesUsed() == 0) {
            return true;
        }
        // A bucket moves whole, so a write that has found any of its rows has found them all.
        if (enlister.wroteOneBucket() && result instanceof Result written && written.changedAny()) {
            return true;
        }
        Lease now;
        try {
            now = maps.lease();
        } catch (SQLException e) {
            throw unsure("home could not confirm that they had not moved");
        }
        if (now.version() == planned.version() || !maps.usedFormerOwner(planned, now)) {
            return true;
        }
        if (mayRepeat && result instanceof Result written && written.count() == 0 && !hasTriggers(maps.latest())) {
            return false;
        }
        throw unsure("some were moving away from its node at the time");
    }

    /** A trigger can write for a statement that counts no row. */
    private static boolean hasTriggers(ShardMap map) {
        return map.relations().stream()
                .anyMatch(relation -> relation.placement() == Relation.Placement.SHARDED
                        && !relation.triggers().isEmpty());
    }

    /** Whether the attempt may have failed only because its map was old. */
    boolean explains(SQLException error) throws SQLException {
        Lease planned = enlister.planned();
        return planned != null
                && SIGN_OF_OLD_MAP.matcher(String.valueOf(error.getSQLState())).matches()
                && maps.lease().version() != planned.version();
    }

    /** For such an error in a transaction that cannot be run again by us. A guard's complaint would only confuse. */
    SQLException restate(SQLException error) throws SQLException {
        Lease planned = enlister.planned();
        return planned != null && rowsMoved(planned, maps.lease()) ? Failures.replace(error, outdated()) : error;
    }

    /** A deadlock with the locks of a switch is no fault in the application's order of locks, and is reported as the move. */
    SQLException blameMove(SQLException error) {
        Lease planned = enlister.planned();
        if (planned == null || !Failures.is(error, "40P01")) {
            return error;
        }
        try {
            Lease now = maps.lease();
            return now.clientsHeld() || rowsMoved(planned, now)
                    ? Failures.replace(
                            error, Failures.retryTransaction("it was in the way of rows moving between servers"))
                    : error;
        } catch (SQLException noLease) {
            return error;
        }
    }

    static SQLException outdated() {
        return Failures.retryTransaction("the shard map changed while the statement was running");
    }

    static boolean rowsMoved(Lease since, Lease now) {
        return now.version() != since.version()
                && MapDifference.between(since, now)
                        .map(MapDifference::movedRows)
                        .orElse(true);
    }

    private static SQLException unsure(String reason) {
        return Errors.server(
                "40003",
                "the statement has committed, but may have missed rows: " + reason,
                "Check its effect before you run it again.");
    }
}
