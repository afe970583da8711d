package io.shardfold.internal.move;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.SqlAction;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.schema.SchemaSync;
import io.shardfold.internal.session.StatementContext;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/** Plans which buckets change nodes, and moves them batch by batch. The caller keeps other movers out. */
public final class Rebalancer {
    private static final Duration OFFLINE_PATIENCE = Duration.ofSeconds(30);

    /** For up to this many batches, scanning a node for each costs less than indexing it. */
    private static final int WORTH_SCANNING = 2;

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
        try (MoveProgress progress = new MoveProgress(context)) {
            progress.start(operation, all.size(), sizes.rows(all), sizes.bytes(all));
            MoveIndexes.during(context, () -> moveInBatches(plan, batchRows, progress));
            progress.done();
        }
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

    private void moveInBatches(MovePlan plan, int batchRows, MoveProgress progress) throws SQLException {
        progress.enter("indexing");
        MoveIndexes.build(
                context, plan.moves(), leaving -> plan.sizes().rows(leaving) > (long) WORTH_SCANNING * batchRows);
        progress.enter("copying");
        Deque<BucketMove> batches = new ArrayDeque<>();
        plan.moves().forEach(move -> batches.addAll(move.batches(batchRows, plan.sizes())));
        while (!batches.isEmpty()) {
            String goal = "move buckets from %s to %s"
                    .formatted(batches.peek().source(), batches.peek().target());
            Attempt.repeat(context, goal, attempt -> moveFirst(batches, attempt, plan.sizes(), progress));
        }
    }

    /** A second try takes half the buckets, which fewer transactions are in the way of. */
    private void moveFirst(Deque<BucketMove> batches, Attempt attempt, BucketSizes sizes, MoveProgress progress)
            throws SQLException {
        int count = batches.element().buckets().size();
        if (attempt.number() > 1 && !attempt.holdsClients() && count > 1) {
            BucketMove whole = batches.remove();
            batches.addFirst(whole.part(count / 2, count, sizes));
            batches.addFirst(whole.part(0, count / 2, sizes));
        }
        BucketMove batch = batches.element();
        BucketHandover.announce(context, batch, attempt);
        BucketHandover.Done done = context.maintenance().run(() -> new BucketHandover(context, batch).online(attempt));
        batches.remove();
        progress.pausedSince(done.pausedSince());
        progress.add(batch.buckets().size(), done.rows(), batch.bytes());
        if (attempt.holdsClients()) {
            Attempt.rest(context, Duration.ofNanos(System.nanoTime() - done.pausedSince()));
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
}
