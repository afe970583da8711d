package io.shardfold.internal.plan;

import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.KeyKind;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.plan.bind.Block;
import io.shardfold.internal.plan.bind.ColumnNames;
import io.shardfold.internal.plan.bind.Condition;
import io.shardfold.internal.plan.bind.Exprs;
import io.shardfold.internal.plan.bind.Range;
import io.shardfold.internal.plan.bind.Use;
import io.shardfold.internal.plan.bind.Var;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.From;
import io.shardfold.internal.sql.tree.Query;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * The groups that can stand for a table's rows, in a block that only aggregates them: eager aggregation.
 *
 * <p>The keys of the groups are all the columns that are used outside those aggregates. So the rows of a group meet the
 * same conditions, join the same rows and fall into the same groups of the block, and one row with their partial
 * aggregates can stand for them all. A row that an outer join pads has NULL there, which counts for nothing, as its NULL
 * arguments would have. For {@code count(*)} it counts as one. Any other aggregate must not care how often it sees a
 * row.
 */
final class TableGroups {
    private static final Set<String> IGNORE_DUPLICATES =
            Set.of("min", "max", "bool_and", "bool_or", "every", "bit_and", "bit_or");

    /** Beside the kinds of keys, these are types whose equal values are the same value, unlike 1.0 and 1.00. */
    private static final Set<String> EXACT_TYPES =
            Set.of("boolean", "date", "timestamp with time zone", "timestamp without time zone");

    private final Draft draft;
    private final Range table;
    private final Block block;
    private final OwnFilters filters;

    /** The aggregates that the groups begin. */
    private final List<Expr.Call> split;

    private final List<Var> keys;

    /** Starts the names of the partial aggregates, and no name in the statement. */
    private final String prefix;

    /**
     * The clauses of the groups' query, and what is left of the statement.
     *
     * @param names those of the groups' columns: the keys, and then the partial aggregates
     * @param aggregateTypes the results of the aggregates that the groups begin
     * @param rest the statement without the table's filters, and with aggregates that combine those of the groups
     */
    record Rewrite(
            Range table,
            String select,
            String from,
            String where,
            String groupBy,
            List<String> names,
            List<ColumnType> aggregateTypes,
            Splice rest) {
        String query() {
            return select + from + where + groupBy;
        }

        /** The statement, reading the groups from this query. It can be asked for once. */
        String over(String query) {
            String columns = names.stream().map(Quote::name).collect(Collectors.joining(", "));
            Labels.replace(table, "(%s) AS %s (%s)".formatted(query, Quote.name(table.label()), columns), rest);
            return rest.text();
        }
    }

    private TableGroups(Draft draft, Range table) {
        this.draft = draft;
        this.table = table;
        this.block = table.block();
        this.filters = OwnFilters.of(table);
        this.split = block.aggregates().stream().filter(this::canSplit).toList();
        this.keys = keys();
        this.prefix = unusedPrefix("#");
    }

    /** Empty unless groups can stand for the table's rows. */
    static Optional<TableGroups> of(Draft draft, Range table) {
        return hasShape(table) && !new Spellings(draft, table.block()).aggregatesAreInDoubt()
                ? Optional.of(new TableGroups(draft, table))
                        .filter(groups -> groups.othersIgnoreDuplicates() && groups.canGroup())
                : Optional.empty();
    }

    OwnFilters filters() {
        return filters;
    }

    /** DISTINCT must find its sort keys among the outputs, which the rewritten aggregates could prevent. */
    private static boolean hasShape(Range table) {
        Block block = table.block();
        return table.isSharded()
                && ((From.Table) table.syntax()).sample() == null
                && TableStage.usesPlainColumns(table)
                && !table.isStarred()
                && block.isAggregated()
                && block.distinct() == null
                && !block.isUncertain()
                && block.outputs().stream().noneMatch(output -> output.name().isEmpty())
                && !block.hasAliasedJoin()
                && block.all().stream().flatMap(part -> part.calls().stream()).noneMatch(call -> call.routine()
                        .isVolatile());
    }

    /** Rows that find no match are now aggregated too, so the argument is a plain column and the filter cannot fail. */
    private boolean canSplit(Expr.Call call) {
        if (!isBuiltIn(call) || call.distinct() || !call.orderBy().isEmpty() || !Combiners.knows(call)) {
            return false;
        }
        if (call.function().startsWith("bit_") && !isOfIntegers(call)) {
            // Bit strings of different lengths cannot be combined.
            return false;
        }
        Expr filter = call.filter();
        return countsRows(call)
                ? filter == null
                : call.arguments().stream()
                                .allMatch(value -> value instanceof Expr.Name && OwnFilters.isOwn(table, value))
                        && (filter == null
                                || (!Exprs.contains(filter, Expr.Subquery.class)
                                        && OwnFilters.isOwn(table, filter)
                                        && SafeConditions.isSafe(filter)));
    }

    private boolean isOfIntegers(Expr.Call call) {
        return call.arguments().stream().map(block::var).allMatch(var -> var != null && var.kind() == KeyKind.INTEGER);
    }

    /** Also false for an aggregate that stands in a subquery, where the table's label could mean another. */
    private boolean isBuiltIn(Expr.Call aggregate) {
        return block.calls().stream()
                .anyMatch(call -> call.expr().span().equals(aggregate.span())
                        && call.routine().builtIn());
    }

    private static boolean countsRows(Expr.Call call) {
        return call.function().equals("count")
                && call.arguments().stream().allMatch(value -> Exprs.smallNumber(value) >= 0);
    }

    private boolean othersIgnoreDuplicates() {
        return block.aggregates().stream()
                .allMatch(call -> split.contains(call)
                        || (isBuiltIn(call) && (call.distinct() || IGNORE_DUPLICATES.contains(call.function()))));
    }

    private List<Var> keys() {
        Set<Var> used = new LinkedHashSet<>();
        block.uses().stream()
                .filter(use -> !filters.contain(use.expr().span())
                        && split.stream().noneMatch(call -> call.span()
                                .contains(use.expr().span())))
                .map(Use::var)
                .filter(Objects::nonNull)
                .forEach(used::add);
        block.joins().stream()
                .flatMap(join -> Condition.bothWays(join.conditions()).stream())
                .forEach(equality -> used.add(equality.left()));
        return table.vars().stream().filter(used::contains).toList();
    }

    /** Without keys there would be a group even without rows, and with a unique key there would be one for each row. */
    private boolean canGroup() {
        List<String> names = keys.stream().map(key -> column(key).name()).toList();
        Relation relation = Objects.requireNonNull(table.relation());
        return !keys.isEmpty()
                && keys.stream()
                        .allMatch(key -> key.kind() != null
                                || EXACT_TYPES.contains(column(key).type()))
                && relation.uniqueKeys().stream()
                        .noneMatch(unique -> !unique.columns().isEmpty() && names.containsAll(unique.columns()));
    }

    private static Column column(Var var) {
        return Objects.requireNonNull(var.column());
    }

    Rewrite rewrite() throws SQLException {
        List<String> items = new ArrayList<>();
        keys.forEach(key -> items.add(Quote.name(table.label(), key.name())));
        String groupBy = " GROUP BY " + String.join(", ", items);
        String from = " FROM " + draft.text(table.syntax().span());
        List<ColumnType> types = split.isEmpty()
                ? List.of()
                : draft.planner.describe(split.stream()
                        .map(call -> draft.text(call.span()))
                        .collect(Collectors.joining(", ", "SELECT ", from)));
        Splice rest = draft.splice();
        Combiners.replace(split, types, call -> combiners(call, items), rest);
        filters.removeFrom(rest);
        keepNames(rest);
        List<String> names = IntStream.range(0, items.size())
                .mapToObj(i -> i < keys.size() ? keys.get(i).name() : partialName(i))
                .toList();
        return new Rewrite(
                table, "SELECT " + String.join(", ", items), from, filters.where(draft), groupBy, names, types, rest);
    }

    private Combiners combiners(Expr.Call call, List<String> items) {
        String column = countsRows(call) ? "coalesce(%s, 1)" : "%s";
        return new Combiners(draft, block, partial -> column.formatted(add(partial, items)), call);
    }

    /** Gives the column that a partial aggregate arrives in. */
    private String add(String partial, List<String> items) {
        if (!items.contains(partial)) {
            items.add(partial);
        }
        return Quote.name(table.label(), partialName(items.indexOf(partial)));
    }

    private String partialName(int position) {
        return prefix + position;
    }

    private String unusedPrefix(String start) {
        boolean used = draft.sql.tokens().stream()
                .anyMatch(token -> token.isName() && token.value().startsWith(start));
        return used ? unusedPrefix(start + "#") : start;
    }

    /** An output without an alias is named after its aggregate, which is gone. */
    private void keepNames(Splice text) {
        for (Query.Item item : Objects.requireNonNull(block.select()).items()) {
            if (item.alias() == null
                    && split.stream().anyMatch(call -> item.span().contains(call.span()))) {
                text.insert(item.span().end(), " AS " + Quote.name(ColumnNames.of(item)) + " ");
            }
        }
    }
}
