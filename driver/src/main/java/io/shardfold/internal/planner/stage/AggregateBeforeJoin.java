package io.shardfold.internal.planner.stage;

import io.shardfold.internal.metadata.KeyKind;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.planner.analysis.AggregateSplitter;
import io.shardfold.internal.planner.analysis.BoundStatement;
import io.shardfold.internal.planner.analysis.ColumnType;
import io.shardfold.internal.planner.analysis.ExprSignatures;
import io.shardfold.internal.planner.analysis.NameAllocator;
import io.shardfold.internal.planner.analysis.TextEdits;
import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Exprs;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.planner.bind.Var;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.tree.Expr;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Stages a table's groups instead of its rows, in a block that only aggregates them: eager aggregation.
 *
 * <p>In {@code SELECT c.id, sum(o.total) FROM customer c LEFT JOIN orders o ON o.customer = c.id GROUP BY 1}, each node
 * sends one sum for each customer, and the block adds those up.
 *
 * <p>The keys of the groups are all the columns that are used outside those aggregates. So the rows of a group meet the
 * same conditions, join the same rows and fall into the same groups of the block, and one row with their partial
 * aggregates can stand for them all. A row that an outer join pads has NULL there, which counts for nothing, as its NULL
 * arguments would have. For {@code count(*)} it counts as one. Any other aggregate must not care how often it sees a row.
 */
final class AggregateBeforeJoin {
    private static final Set<String> IGNORE_DUPLICATES =
            Set.of("min", "max", "bool_and", "bool_or", "every", "bit_and", "bit_or");

    /** Beside the kinds of keys, these are types whose equal values are the same value, unlike 1.0 and 1.00. */
    private static final Set<String> EXACT_TYPES =
            Set.of("boolean", "date", "timestamp with time zone", "timestamp without time zone");

    private final BoundStatement statement;
    private final Range table;
    private final Block block;
    private final TableFilters filters;

    /** The aggregates that the groups begin. */
    private final List<Expr.Call> split;

    private final List<Var> keys;

    private AggregateBeforeJoin(BoundStatement statement, Range table) {
        this.statement = statement;
        this.table = table;
        this.block = table.block();
        this.filters = TableFilters.of(table);
        this.split = block.aggregates().stream().filter(this::canSplit).toList();
        this.keys = table.vars().stream().filter(this::isKey).toList();
    }

    /** Rewrites the first of these tables that it can. Each comes with the reason why it is staged. */
    static Optional<Plan> apply(BoundStatement statement, Map<Range, String> staged) throws SQLException {
        for (Map.Entry<Range, String> entry : staged.entrySet()) {
            AggregateBeforeJoin rule = new AggregateBeforeJoin(statement, entry.getKey());
            if (rule.hasShape() && rule.othersIgnoreDuplicates() && rule.canGroup()) {
                return rule.rewrite(entry.getValue() + ", so it is grouped before it travels");
            }
        }
        return Optional.empty();
    }

    private boolean hasShape() {
        return table.isSharded()
                && table.isWholeTable()
                && table.usesPlainColumns()
                && !table.isStarred()
                && block.isAggregated()
                && block.distinct() == null
                && !block.isUncertain()
                && block.outputs().stream().noneMatch(output -> output.name().isEmpty())
                && !block.hasAliasedJoin()
                && block.allCalls().noneMatch(Block.Call::isVolatile)
                && new ExprSignatures(statement, block).sortKeysMatchByText();
    }

    /** Rows that find no match are now aggregated too, so the argument is a plain column and the filter cannot fail. */
    private boolean canSplit(Expr.Call call) {
        Expr filter = call.filter();
        if (call.distinct() || !AggregateSplitter.knows(block, call)) {
            return false;
        }
        return countsRows(call)
                ? filter == null
                : call.arguments().stream().allMatch(value -> isOwnColumn(call, value))
                        && (filter == null
                                || (!Exprs.contains(filter, Expr.Subquery.class)
                                        && TableFilters.isOwn(table, filter)
                                        && SafeConditions.isSafe(filter)));
    }

    /** Bit strings of different lengths cannot be combined. */
    private boolean isOwnColumn(Expr.Call call, Expr value) {
        Var var = value instanceof Expr.Name && TableFilters.isOwn(table, value) ? block.var(value) : null;
        return var != null && (!call.function().startsWith("bit_") || var.kind() == KeyKind.INTEGER);
    }

    private static boolean countsRows(Expr.Call call) {
        return call.function().equals("count")
                && call.arguments().stream().allMatch(value -> Exprs.smallNumber(value) >= 0);
    }

    private boolean othersIgnoreDuplicates() {
        return block.aggregates().stream()
                .allMatch(call -> split.contains(call)
                        || (block.callsBuiltIn(call)
                                && (call.distinct() || IGNORE_DUPLICATES.contains(call.function()))));
    }

    private boolean isKey(Var column) {
        return block.joinedColumns().contains(column)
                || block.uses().stream()
                        .anyMatch(use -> column.equals(use.var())
                                && !filters.contain(use.span())
                                && split.stream().noneMatch(call -> call.span().contains(use.span())));
    }

    /** Without keys there would be a group even without rows, and with a unique key, or nearly so, there would be one for each row. */
    private boolean canGroup() throws SQLException {
        List<String> names = keys.stream().map(Var::name).toList();
        return !keys.isEmpty()
                && keys.stream()
                        .allMatch(key -> (key.kind() != null && key.kind().hasOneSpelling())
                                || EXACT_TYPES.contains(String.valueOf(key.type())))
                && !table.hasUniqueKeyAmong(names)
                && !statement.context.rarelyRepeats(table, names);
    }

    private Optional<Plan> rewrite(String reason) throws SQLException {
        List<String> items = new ArrayList<>(
                keys.stream().map(key -> table.column(key.name())).toList());
        List<String> columns =
                new ArrayList<>(keys.stream().map(key -> Quote.name(key.name())).toList());
        String groupBy = " GROUP BY " + String.join(", ", items);
        String from = statement.from(table);
        NameAllocator names = statement.context.names();
        AggregateSplitter.Sender sender = (call, partial) -> {
            if (!items.contains(partial)) {
                items.add(partial);
                columns.add(names.fresh("partial"));
            }
            String column = Quote.name(table.label()) + "." + columns.get(items.indexOf(partial));
            return countsRows(call) ? "coalesce(" + column + ", 1)" : column;
        };
        Splice rest = statement.splice();
        if (!split.isEmpty()) {
            List<ColumnType> results = statement.describe("SELECT " + String.join(", ", statement.texts(split)) + from);
            AggregateSplitter.replace(new ExprSignatures(statement, block), split, results, sender, rest);
        }
        TextEdits.keepOutputNames(statement, block.tree(), rest);
        filters.removeFrom(rest);
        String select = "SELECT " + String.join(", ", items);
        List<ColumnType> types = statement.describe(select + from + groupBy);
        if (!StageBuilder.canTravel(types)) {
            return Optional.empty();
        }
        StageBuilder stages = new StageBuilder(statement);
        String input = from + filters.where(statement);
        // A group may arrive in several rows, so home need not combine those of the nodes first.
        StagedTable groups = stages.isSpreadOverNodes(input)
                ? stages.addFromEachNode(reason, select + input + groupBy, names.numbered(types))
                : stages.add(reason, select + input + groupBy, names.numbered(types), false, false);
        String rows = groups.select();
        TextEdits.replace(
                table, "(%s) AS %s (%s)".formatted(rows, Quote.name(table.label()), String.join(", ", columns)), rest);
        return Optional.of(stages.then(rest.text()));
    }
}
