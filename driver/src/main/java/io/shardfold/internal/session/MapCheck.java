package io.shardfold.internal.session;

import io.shardfold.internal.cluster.lease.Lease;
import io.shardfold.internal.cluster.lease.MapDifference;
import io.shardfold.internal.connection.Activity;
import io.shardfold.internal.connection.Links;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.Outcome;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.ShardMap;
import java.sql.SQLException;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.ServerErrorMessage;

/**
 * Decides whether one attempt at a statement stands, now that the map may have changed since it was planned.
 *
 * <p>The check comes after the work, because a client can freeze, or wait for a lock, between planning and running.
 */
final class MapCheck {
    /** What a statement meets on a server that has moved on: a guard, a missing object, or our own check. */
    private static final Pattern SIGN_OF_OLD_MAP = Pattern.compile("P0004|23503|23514|0A001|40001|42...");

    private final Session session;
    private final Links links;
    private final MapView maps;
    private final Activity activity;
    private final MovingRows movingRows;

    /** The lease under which the attempt was planned. If null, it is neither checked nor repeated. */
    private @Nullable Lease planned;

    /** How many of its writes have committed by themselves, under autocommit, or may have. */
    private int looseWrites;

    private boolean oneBucket;
    private boolean turnedBack;
    private boolean inOneTransaction;

    MapCheck(Session session, MovingRows movingRows, @Nullable Lease planned) {
        this.session = session;
        this.movingRows = movingRows;
        this.links = session.links;
        this.maps = session.maps;
        this.activity = session.activity;
        this.planned = planned;
    }

    /** For a statement that has committed, or that takes its locks before it reads the map. */
    void waive() {
        planned = null;
        if (looseWrites == 0) {
            activity.setMayCommitUnchecked(false);
        }
    }

    /** For a statement that has committed a part of its work, or has yet to plan any, and goes on. */
    void startOver() throws SQLException {
        planned = maps.lease();
        inOneTransaction = false;
    }

    /** For stored code under autocommit, all of which the driver is about to run in a transaction of its own. */
    void beginsOneTransaction() {
        inOneTransaction = true;
    }

    boolean isInOneTransaction() {
        return inOneTransaction;
    }

    boolean isWaived() {
        return planned == null;
    }

    /**
     * A write that commits by itself would miss rows that had left, and could not be taken back. So we raise a flag and
     * then look for a hold, while {@code LeaseKeeper} publishes a hold and then looks for flags: either the mover waits
     * for the write, or the write for the mover.
     */
    void beforeLooseWrites(List<Node> servers) throws SQLException {
        if (planned != null && !activity.mayCommitUnchecked() && !servers.equals(List.of(Node.HOME))) {
            activity.setMayCommitUnchecked(true);
            Lease now = maps.lease();
            if (looseWrites == 0 && (now.rowsMoving() || rowsMoved(planned, now))) {
                activity.setMayCommitUnchecked(false);
                turnedBack = true;
                throw outdated();
            }
        }
        looseWrites += servers.size();
    }

    int looseWrites() {
        return looseWrites;
    }

    /** Whether the attempt has failed because rows were about to move, and before it wrote anything. */
    boolean wasTurnedBack() {
        return turnedBack;
    }

    void writesOneBucket() {
        oneBucket = true;
    }

    /** For work that has not committed: inside a transaction, or only reading. */
    boolean passes(@Nullable Transaction transaction) throws SQLException {
        if (planned == null) {
            return true;
        }
        Lease now = maps.lease();
        if (transaction != null) {
            if (SerializableCheck.appliesTo(transaction)) {
                new SerializableCheck(session, transaction).run();
            }
            if (transaction.snapshotLease != null && rowsMoved(transaction.snapshotLease, now)) {
                throw Failures.retryTransaction("rows have moved between servers since the transaction began");
            }
        }
        if (now.version() != planned.version() && movingRows.mayHaveBeenMissed()) {
            return false;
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
        if (planned == null || links.nodesUsed() == 0) {
            return true;
        }
        // A bucket moves whole, so a write that has found any of its rows has found them all, unless the key has
        // changed.
        boolean foundBucket = oneBucket
                && looseWrites == 1
                && links.nodesUsed() == 1
                && result instanceof Outcome written
                && written.result().changedAny();
        if (foundBucket && !planned.end().hasPassed()) {
            return true;
        }
        Lease now;
        try {
            now = maps.lease();
        } catch (SQLException e) {
            if (foundBucket) {
                return true;
            }
            throw unsure("home could not confirm that they had not moved");
        }
        if (foundBucket
                && !MapDifference.between(planned, now)
                        .map(MapDifference::changedShardKey)
                        .orElse(false)) {
            return true;
        }
        if (now.version() == planned.version() || !(maps.usedFormerOwner(planned, now) || missedItsRow(result))) {
            return true;
        }
        if (mayRepeat
                && result instanceof Outcome written
                && written.result().count() == 0
                && !hasTriggers(maps.latest())) {
            return false;
        }
        throw unsure("some were moving away from its node at the time");
    }

    /** A write that commits by itself and does not name its shard key is for one row, by a unique key. */
    private boolean missedItsRow(@Nullable Object result) throws SQLException {
        return movingRows.mayHaveBeenMissed()
                && !(result instanceof Outcome written && written.result().changedAny());
    }

    /** A trigger can write for a statement that counts no row. */
    private static boolean hasTriggers(ShardMap map) {
        return map.relations().stream()
                .anyMatch(relation -> relation.placement() == Relation.Placement.SHARDED
                        && !relation.triggers().isEmpty());
    }

    /** Whether the attempt may have failed only because its map was old, or is about to be. It then waits for the new one. */
    boolean explains(SQLException error) throws SQLException {
        if (planned != null && metFence(error)) {
            maps.awaitEndOfMove(planned);
            return true;
        }
        return planned != null
                && SIGN_OF_OLD_MAP.matcher(String.valueOf(error.getSQLState())).matches()
                && maps.lease().version() != planned.version();
    }

    /** Whether a node has turned a row back because its bucket is leaving. */
    private static boolean metFence(SQLException error) {
        ServerErrorMessage sent = Errors.sent(error);
        return sent != null
                ? "shardfold_fence".equals(sent.getConstraint())
                : error.getCause() instanceof SQLException cause && metFence(cause);
    }

    /** For such an error in a transaction that cannot be run again by us. A guard's complaint would only confuse. */
    SQLException restate(SQLException error) throws SQLException {
        return planned != null && (metFence(error) || rowsMoved(planned, maps.lease()))
                ? Failures.replace(error, outdated())
                : error;
    }

    static SQLException outdated() {
        return Failures.retryTransaction("the shard map changed while the statement was running");
    }

    static boolean rowsMoved(Lease since, Lease now) {
        return now.version() != since.version()
                && (now.hidesPlacementSince(since)
                        || MapDifference.between(since, now)
                                .map(MapDifference::movedRows)
                                .orElse(true));
    }

    private static SQLException unsure(String reason) {
        return Errors.server(
                "40003",
                "the statement has committed, but may have missed rows: " + reason,
                "Check its effect before you run it again.");
    }
}
