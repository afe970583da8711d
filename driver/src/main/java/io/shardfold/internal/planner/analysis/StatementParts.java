package io.shardfold.internal.planner.analysis;

import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.plan.Route;
import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.sql.tree.Write;
import java.util.List;
import java.util.Optional;

/**
 * The servers on which a statement must have one snapshot, because it reads in several places and changes or locks rows
 * before its last step.
 */
public record StatementParts(Route nodes, boolean home) {
    /** Empty if it reads in one place at most. */
    public static Optional<StatementParts> of(BoundStatement statement) {
        List<Range> tables = tablesRead(statement.top);
        long calls = statement
                .top
                .allCalls()
                .filter(call -> call.routine().readsWithCaller())
                .count();
        if (tables.size() + calls < 2 || statement.skipsLocked()) {
            return Optional.empty();
        }
        List<Range> sharded = tables.stream().filter(Range::isSharded).toList();
        boolean anywhere = calls > 0 || tables.stream().anyMatch(table -> !table.isSharded() && !table.isLocal());
        Route nodes = anywhere
                ? Route.ALL
                : sharded.isEmpty() ? new Route(List.of(new Route.At(Node.HOME))) : statement.route(sharded);
        return Optional.of(new StatementParts(nodes, anywhere || sharded.size() < tables.size()));
    }

    /** An INSERT reads its target in no snapshot. */
    static List<Range> tablesRead(Block top) {
        return top.usedRanges().stream()
                .filter(range -> range.kind() == Range.Kind.TABLE)
                .filter(range -> range.block().path().stream().noneMatch(block -> isInsertedInto(block, range)))
                .toList();
    }

    private static boolean isInsertedInto(Block block, Range table) {
        Range target = block.target();
        return block.tree() instanceof Write.Insert
                && target != null
                && RowKeys.tablesUnder(target).contains(table);
    }
}
