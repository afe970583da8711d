package io.shardfold.internal.move;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.SqlAction;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.schema.SchemaSync;
import io.shardfold.internal.session.StatementContext;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Plans which buckets change nodes, and moves them batch by batch. The caller keeps other movers out. */
public final class Rebalancer {
    /**
     * A busy lock, a deadlock or a conflict; or a key that the background copy found broken because a client changed
     * the other side of it after the snapshot.
     */
    private static final Set<String> WORTH_RETRYING = Set.of("55P03", "40P01", "40001", "23503", "23505");

    private static final int ATTEMPTS = 20;
    private static final Duration PATIENCE = Duration.ofMillis(400);
    private static final int MOST_PATIENT = 8;
    private static final Duration OFFLINE_PATIENCE = Duration.ofSeconds(30);

    // These keep the row that the view shardfold.move_progress shows.
    private static final String START = """
            DELETE FROM shardfold.last_move;
            INSERT INTO shardfold.last_move (operation, pid, buckets_total, rows_total, bytes_total)
            VALUES (?, pg_backend_pid(), ?, ?, ?)""";
    private static final String ADVANCE = """
            UPDATE shardfold.last_move
            SET buckets_done = buckets_done + ?, rows_done = rows_done + ?, bytes_done = bytes_done + ?""";
    private static final String PAUSED = """
            UPDATE shardfold.last_move SET longest_pause_ms = greatest(longest_pause_ms, ?), updated_at = clock_timestamp()""";
    private static final String FINISH = "UPDATE shardfold.last_move SET pid = NULL, updated_at = clock_timestamp()";

    /** What a run is for. Either way, drained and isolated nodes lose the buckets that they may not keep. */
    public enum Goal {
        EVEN_SIZES,
        EVICT_ONLY
    }

    private record MovePlan(List<BucketMove> moves, BucketSizes sizes) {}

    private final StatementContext context;
    private final Goal goal;

    public Rebalancer(StatementContext context, Goal goal) {
        this.context = context;
        this.goal = goal;
    }

    /** One move for each pair of nodes. */
    public List<BucketMove> preview() throws SQLException {
        return plan().moves();
    }

    /**
     * Commits each batch by itself. Inside a transaction, all moves are part of that instead.
     *
     * @param operation the name that the progress view shows
     */
    public void run(String operation, int batchRows) throws SQLException {
        MovePlan plan = context.maintenance().run(this::plan);
        if (context.inTransaction()) {
            moveInTransaction(plan);
            return;
        }
        List<Integer> all =
                plan.moves().stream().flatMap(move -> move.buckets().stream()).toList();
        BucketSizes sizes = plan.sizes();
        context.maintenance()
                .perform(() -> Rows.run(home(), START, operation, all.size(), sizes.rows(all), sizes.bytes(all)));
        SqlAction.withCleanup(
                () -> MoveIndexes.during(context, () -> moveInBatches(plan, batchRows)),
                () -> MoverLock.cleanUp(context, FINISH));
    }

    private void moveInTransaction(MovePlan plan) throws SQLException {
        for (BucketMove move : plan.moves()) {
            context.warn(new SQLWarning(
                    "%s and %s are locked until the transaction ends; outside one, buckets move while clients work"
                            .formatted(move.source(), move.target()),
                    "01000"));
        }
        SqlAction all = () -> {
            for (BucketMove move : plan.moves()) {
                new BucketHandover(context, move).offline();
            }
        };
        if (!plan.moves().isEmpty()) {
            SchemaSync.keepUnchanged(context);
            context.maintenance().holdClients(OFFLINE_PATIENCE);
            context.maintenance().change(all.asWork());
        }
    }

    private void moveInBatches(MovePlan plan, int batchRows) throws SQLException {
        for (BucketMove move : plan.moves()) {
            MoveIndexes.build(context, move);
            for (BucketMove batch : move.batches(batchRows, plan.sizes())) {
                moveWithRetries(batch);
            }
        }
    }

    private MovePlan plan() throws SQLException {
        BucketOwners layout = BucketOwners.read(context.use(Node.HOME, Access.READ));
        BucketSizes sizes = BucketSizes.take(context, layout);
        Balancer balancer = new Balancer(layout.owners(), sizes.bytes(), layout.open()).evict(layout.evicted());
        int[] wanted = (goal == Goal.EVEN_SIZES ? balancer.even() : balancer).owners();
        List<BucketMove> moves = new ArrayList<>();
        for (Node source : context.map().nodes()) {
            for (Node target : context.map().nodes()) {
                List<Integer> buckets = layout.bucketsOf(source.id()).stream()
                        .filter(bucket -> wanted[bucket] == target.id())
                        .toList();
                if (!source.equals(target) && !buckets.isEmpty()) {
                    moves.add(BucketMove.of(source, target, buckets, sizes));
                }
            }
        }
        return new MovePlan(moves, sizes);
    }

    /** Whether an attempt succeeds or not, clients get at least as long to themselves as they were held. */
    private void moveWithRetries(BucketMove batch) throws SQLException {
        for (int attempt = 1; ; attempt++) {
            Duration patience = PATIENCE.multipliedBy(Math.min(attempt, MOST_PATIENT));
            try {
                long start = System.nanoTime();
                long heldSince = context.maintenance().change(() -> {
                    BucketHandover handover = new BucketHandover(context, batch);
                    Rows.run(home(), ADVANCE, batch.buckets().size(), batch.rows(), batch.bytes());
                    return handover.online(patience);
                });
                Duration pause = Duration.ofNanos(System.nanoTime() - heldSince);
                context.maintenance().perform(() -> Rows.run(home(), PAUSED, pause.toMillis()));
                rest(pause.minusNanos(heldSince - start));
                return;
            } catch (SQLException e) {
                if (!WORTH_RETRYING.contains(String.valueOf(e.getSQLState()))) {
                    throw e;
                }
                if (attempt == ATTEMPTS) {
                    throw gaveUp(batch, e);
                }
            }
            rest(patience);
        }
    }

    /** Home does the waiting, so that cancelling the statement ends it. */
    private void rest(Duration time) throws SQLException {
        context.maintenance().perform(() -> Rows.run(home(), "SELECT pg_sleep(? / 1000.0)", time.toMillis()));
    }

    private static SQLException gaveUp(BucketMove batch, SQLException last) {
        String problem = "could not move buckets from %s to %s in %d attempts"
                .formatted(batch.source(), batch.target(), ATTEMPTS);
        String hint = "End any long transaction on these nodes and run it again. What has moved stays moved.";
        SQLException error = Errors.server(
                String.valueOf(last.getSQLState()), problem, Map.of('D', String.valueOf(last.getMessage()), 'H', hint));
        error.addSuppressed(last);
        return error;
    }

    private Connection home() throws SQLException {
        return context.use(Node.HOME, Access.WRITE);
    }
}
