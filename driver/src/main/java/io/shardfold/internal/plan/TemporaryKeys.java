package io.shardfold.internal.plan;

import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.plan.bind.Block;
import io.shardfold.internal.plan.bind.Input;
import io.shardfold.internal.plan.bind.Range;
import io.shardfold.internal.plan.bind.Term;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.From;
import io.shardfold.internal.sql.tree.Query;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * What {@link GroupedKeys} does, for a table that the map does not know, such as a temporary one. Home says what its
 * primary key and its columns are. Once the key is grouped by, grouping by other columns of the table splits no group.
 */
final class TemporaryKeys {
    private TemporaryKeys() {}

    static Optional<Plan> spellOut(Draft draft) throws SQLException {
        for (Block block : draft.ownBlocks()) {
            Query.Select select = block.select();
            Query.GroupBy groupBy = select == null || block.hasAliasedJoin() ? null : select.groupBy();
            for (Range table : block.ranges()) {
                String missing = groupBy != null && isGroupedByKey(draft, table) ? missingColumns(draft, table) : "";
                if (groupBy != null && !missing.isEmpty()) {
                    Splice text = draft.splice().insert(groupBy.span().end(), missing + " ");
                    return Optional.of(draft.replan(text.text()));
                }
            }
        }
        return Optional.empty();
    }

    private static boolean isGroupedByKey(Draft draft, Range table) throws SQLException {
        if (table.kind() != Range.Kind.TABLE
                || table.relation() != null
                || !table.vars().isEmpty()
                || !(table.syntax() instanceof From.Table syntax)) {
            return false;
        }
        List<String> key =
                draft.planner.primaryKey(syntax.name().stream().map(Quote::name).collect(Collectors.joining(".")));
        return !key.isEmpty() && key.stream().allMatch(column -> isGrouped(table, column));
    }

    /** In GROUP BY, a bare name that a table has is that table's, unless USING has merged it with another's. */
    private static boolean isGrouped(Range table, String column) {
        Block block = table.block();
        boolean merged = block.joins().stream()
                .map(Input.Join::syntax)
                .anyMatch(
                        join -> join != null && (join.natural() || join.using().contains(column)));
        return block.groupKeys().stream()
                .map(Term::expr)
                .anyMatch(key -> key instanceof Expr.Name name
                        && (name.parts().equals(List.of(table.label(), column))
                                || (!merged && name.parts().equals(List.of(column)))));
    }

    /** The columns that may be in use and are not grouped by, each with a comma before it. */
    private static String missingColumns(Draft draft, Range table) throws SQLException {
        String all = "SELECT * FROM " + draft.text(table.syntax().span());
        return draft.planner.describe(all).stream()
                .filter(ColumnType::groupable)
                .map(ColumnType::name)
                .filter(name -> (table.isStarred() || table.usedNames().contains(name)) && !isGrouped(table, name))
                .map(name -> ", " + Quote.name(table.label(), name))
                .collect(Collectors.joining());
    }
}
