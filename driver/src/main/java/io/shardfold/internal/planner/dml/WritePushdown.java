package io.shardfold.internal.planner.dml;

import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.plan.Route;
import io.shardfold.internal.planner.analysis.BoundStatement;
import io.shardfold.internal.planner.analysis.Obstacles;
import io.shardfold.internal.planner.analysis.StageSplits;
import io.shardfold.internal.planner.analysis.WriteTargets;
import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.planner.stage.StageObstacles;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Write;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.Map;
import java.util.Optional;

/** Plans a write. It runs where its target is, so the target is the anchor and whatever is not beside it is staged. */
public final class WritePushdown {
    private WritePushdown() {}

    public static Optional<Plan> apply(BoundStatement statement) throws SQLException {
        if (!(statement.top.tree() instanceof Write write)) {
            return Optional.empty();
        }
        Range target = statement.target();
        if (!endsOnNodes(statement, target)) {
            return finish(statement, Obstacles.onHome(statement, target.title() + " is written on home"), Route.ALL);
        }
        if (write instanceof Write.Insert) {
            return InsertPushdown.plan(statement);
        }
        if (mergeInserts(write)) {
            return InsertPushdown.planMerge(statement);
        }
        Optional<Obstacles> fewest = statement.anchors.of(target).stream()
                .map(anchor -> Obstacles.onNodes(statement, anchor.shardKeys()))
                .max(Comparator.comparingInt(obstacles -> obstacles.reached.size()));
        if (fewest.isEmpty()) {
            throw viewNeedsOtherNodes(statement, target);
        }
        return finish(statement, fewest.get(), statement.route(statement.top.shardedTables()));
    }

    /** Whether the rows that a write changes are those of a sharded table. */
    public static boolean endsOnNodes(BoundStatement statement, Range target) throws SQLException {
        Relation relation = target.relation();
        return relation != null
                && relation.placement() == Relation.Placement.SHARDED
                && WriteTargets.tableUnder(relation, statement.context.map)
                        .map(table -> table.key() != null)
                        .orElse(true);
    }

    public static boolean mergeInserts(Write write) {
        return write instanceof Write.Merge merge
                && merge.clauses().stream().anyMatch(clause -> clause.action() == Write.When.Action.INSERT);
    }

    /** Stages the obstacles, or when there are none sends the statement to the nodes. */
    static Optional<Plan> finish(BoundStatement statement, Obstacles obstacles, Route route) throws SQLException {
        Range target = statement.target();
        if (obstacles.views.contains(target)) {
            throw viewNeedsOtherNodes(statement, target);
        }
        if (obstacles.needsStaging()) {
            return StageObstacles.apply(statement, obstacles);
        }
        if (!obstacles.stuck.isEmpty()) {
            throw needsHome(statement, obstacles.stuck.entrySet().iterator().next());
        }
        return Optional.of(statement.noted(StageSplits.fanout(statement, route, true)));
    }

    private static SQLException needsHome(BoundStatement statement, Map.Entry<Block.Call, Block> stuck)
            throws SQLException {
        String table = statement.target().title();
        // The cast that reads a staged value is the driver's, and so not one that the user would recognize.
        if (stuck.getValue().stage() != null && stuck.getKey().expr() instanceof Expr.Cast cast) {
            return statement.context.refuse(
                    "a value of type %s can be read only on home, and not for each row that is written to sharded table %s"
                            .formatted(cast.type().replace("[]", ""), table),
                    "Cast it to text inside a subquery in FROM, or first in a SELECT of its own.");
        }
        return statement.context.refuse(
                "%s needs home, and cannot be evaluated for each row that is written to sharded table %s"
                        .formatted(stuck.getKey().title(), table),
                "Compute its values in a subquery in FROM, or first in a SELECT of their own.");
    }

    private static SQLException viewNeedsOtherNodes(BoundStatement statement, Range view) throws SQLException {
        return statement.context.refuse(
                "view %s cannot be written this way, because its rows depend on rows of other servers"
                        .formatted(view.title()),
                "Write to its table, or join and group the view by the shard key.");
    }
}
