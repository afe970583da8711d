package io.shardfold.internal.plan;

import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.plan.bind.Block;
import io.shardfold.internal.plan.bind.ColumnNames;
import io.shardfold.internal.plan.bind.Condition;
import io.shardfold.internal.plan.bind.Exprs;
import io.shardfold.internal.plan.bind.Range;
import io.shardfold.internal.plan.bind.Use;
import io.shardfold.internal.plan.bind.Var;
import io.shardfold.internal.sql.Expr;
import io.shardfold.internal.sql.From;
import io.shardfold.internal.sql.Query;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Splice;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Stages a table's groups instead of its rows, if its block only aggregates them: eager aggregation.
 *
 * <p>In {@code SELECT c.id, sum(o.total) FROM customer c LEFT JOIN orders o ON o.customer = c.id GROUP BY 1}, each node
 * sends one sum for each customer, and the block adds those up.
 *
 * <p>The keys of the groups are all the columns that are used outside those aggregates. So the rows of a group meet the
 * same conditions, join the same rows and fall into the same groups of the block, and one row with their partial
 * aggregates can stand for them all. A row that an outer join pads has NULL there, which counts for nothing, as its NULL
 * arguments would have. For {@code count(*)} it counts as one. Any other aggregate must not care how often it sees a
 * row.
 */
final class AggregateBeforeJoin {
    private static final Set<String> IGNORE_DUPLICATES =
            Set.of("min", "max", "bool_and", "bool_or", "every", "bit_and", "bit_or");

    /** Beside the kinds of keys, these are types whose equal values are the same value, unlike 1.0 and 1.00. */
    private static final Set<String> EXACT_TYPES =
            Set.of("boolean", "date", "timestamp with time zone", "timestamp without time zone");

    private final Draft draft;
    private final Range table;
    private final Block block;
    private final OwnFilters filters;

    /** The aggregates that the nodes begin. */
    private final List<Expr.Call> split;

    /** What the nodes send: the keys, and then the partial aggregates. */
    private final List<String> items = new ArrayList<>();

    private AggregateBeforeJoin(Draft draft, Range table) {
        this.draft = draft;
        this.table = table;
        this.block = table.block();
        this.filters = OwnFilters.of(table);
        this.split = block.aggregates().stream().filter(this::canSplit).toList();
    }

    /** Rewrites the first of these tables that it can. Each comes with the reason why it is staged. */
    static Optional<Plan> apply(Draft draft, Map<Range, String> staged) throws SQLException {
        for (Map.Entry<Range, String> entry : staged.entrySet()) {
            if (hasShape(entry.getKey())) {
                AggregateBeforeJoin rule = new AggregateBeforeJoin(draft, entry.getKey());
                List<Var> keys = rule.keys();
                if (rule.othersIgnoreDuplicates() && rule.canGroupBy(keys)) {
                    return rule.rewrite(keys, entry.getValue());
                }
            }
        }
        return Optional.empty();
    }

    /** DISTINCT must find its sort keys among the outputs, which two spellings of one aggregate would now prevent. */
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
    private boolean canGroupBy(List<Var> keys) {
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

    private Optional<Plan> rewrite(List<Var> keys, String reason) throws SQLException {
        keys.forEach(key -> items.add(Quote.name(table.label(), key.name())));
        String groupBy = " GROUP BY " + String.join(", ", items);
        String from = " FROM " + draft.text(table.syntax().span());
        Splice text = draft.splice();
        combineAggregates(from, text);
        String select = "SELECT " + String.join(", ", items);
        List<ColumnType> types = draft.planner.describe(select + from + groupBy);
        if (!Stages.canTravel(types)) {
            return Optional.empty();
        }
        List<ColumnType> columns = IntStream.range(0, types.size())
                .mapToObj(i -> i < keys.size() ? types.get(i) : types.get(i).named("#" + i))
                .toList();
        Stages stages = new Stages(draft);
        StagedTable rows = stages.add(
                reason + ", so it is grouped before it travels",
                groups(stages, select, from + filters.where(draft), groupBy),
                columns,
                false);
        Labels.replace(table, "(" + rows.select() + ") AS " + Quote.name(table.label()), text);
        filters.removeFrom(text);
        keepNames(text);
        return Optional.of(stages.then(text.text()));
    }

    /** A group may arrive in several rows, so where each node can find its share, home need not combine them first. */
    private Plan groups(Stages stages, String select, String input, String groupBy) throws SQLException {
        String query = select + input + groupBy;
        return stages.plan("SELECT" + input) instanceof Plan.Fanout rows
                        && rows.route().isAll()
                ? SplitStages.fanout(draft.withText(Source.canonical(query)), Route.ALL, false)
                : stages.plan(query);
    }

    private void combineAggregates(String from, Splice text) throws SQLException {
        List<ColumnType> types = split.isEmpty()
                ? List.of()
                : draft.planner.describe(split.stream()
                        .map(call -> draft.text(call.span()))
                        .collect(Collectors.joining(", ", "SELECT ", from)));
        for (int i = 0; i < split.size(); i++) {
            Expr.Call call = split.get(i);
            Combiners combiners = new Combiners(
                    draft,
                    block,
                    partial -> countsRows(call) ? "coalesce(" + send(partial) + ", 1)" : send(partial),
                    call);
            text.replace(
                    call.span(),
                    " " + combiners.combine(String.valueOf(types.get(i).sql())) + " ");
        }
    }

    private String send(String partial) {
        if (!items.contains(partial)) {
            items.add(partial);
        }
        return Quote.name(table.label(), "#" + items.indexOf(partial));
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
