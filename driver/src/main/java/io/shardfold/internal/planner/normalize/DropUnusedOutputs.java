package io.shardfold.internal.planner.normalize;

import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.planner.analysis.BoundStatement;
import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Exprs;
import io.shardfold.internal.planner.bind.Output;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Query;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * PostgreSQL does not compute a column of a subquery that nothing reads. A subquery that is staged would, and could fail on
 * it, or send rows between servers for it. So NULL takes that column's place.
 */
public final class DropUnusedOutputs {
    private DropUnusedOutputs() {}

    public static Optional<Plan> apply(BoundStatement statement) throws SQLException {
        Splice text = statement.splice();
        for (Block block : statement.ownBlocks()) {
            Range range = block.seenAs();
            Query.Select select = block.select();
            if (range == null || select == null || !isReadByName(block, range) || !willBeStaged(statement, block)) {
                continue;
            }
            boolean dropped = false;
            for (int i = 0; i < select.items().size(); i++) {
                if (!range.usedNames().contains(range.vars().get(i).name()) && canDrop(block, i)) {
                    String name = Quote.name(block.outputs().get(i).name());
                    text.replace(select.items().get(i).span(), " NULL AS " + name + " ");
                    dropped = true;
                }
            }
            if (dropped) {
                return statement.replan(text);
            }
        }
        return Optional.empty();
    }

    /** Whether each item of its select list is one column, and we know all the places that read them. */
    private static boolean isReadByName(Block block, Range range) {
        Query.Select select = block.select();
        return block.role() == Block.Role.DERIVED
                && select != null
                && select.distinct() == null
                && select.items().stream().noneMatch(item -> item.expr().expands())
                && block.knowsAllColumns()
                && !range.block().isUncertain()
                && !range.block().hasAliasedJoin()
                && !range.isStarred()
                && !range.isUsedAsRow();
    }

    private static boolean willBeStaged(BoundStatement statement, Block block) {
        return block.stage() == null
                && !block.shardedTables().isEmpty()
                && statement.anchors.of(block).isEmpty();
    }

    /** A plain column costs too little to plan again for, and a parameter may have its type from this place. */
    private static boolean canDrop(Block block, int position) {
        Output output = block.outputs().get(position);
        Expr item = output.expr();
        if (item == null || output.var() != null || item instanceof Expr.Literal) {
            return false;
        }
        boolean isKey = Stream.of(block.allGroupKeys(), block.sortKeys())
                .flatMap(List::stream)
                .anyMatch(key -> key.output() == position);
        // Without GROUP BY, its aggregates are what makes it give one row.
        boolean makesOneRow = block.allGroupKeys().isEmpty()
                && block.aggregates().stream().anyMatch(call -> item.span().contains(call.span()));
        return !isKey
                && !makesOneRow
                && !Exprs.contains(item, Expr.Placeholder.class)
                && block.allCalls()
                        .filter(call -> item.span().contains(call.span()))
                        .noneMatch(call -> call.isVolatile() || call.routine().returnsSet());
    }
}
