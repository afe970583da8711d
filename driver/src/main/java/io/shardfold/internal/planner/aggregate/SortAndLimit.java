package io.shardfold.internal.planner.aggregate;

import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.planner.analysis.BoundStatement;
import io.shardfold.internal.planner.analysis.ColumnType;
import io.shardfold.internal.planner.analysis.ExprSignatures;
import io.shardfold.internal.planner.analysis.NameAllocator;
import io.shardfold.internal.planner.analysis.Ordering;
import io.shardfold.internal.planner.analysis.WithClauses;
import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Exprs;
import io.shardfold.internal.planner.stage.StageBuilder;
import io.shardfold.internal.planner.stage.StagedTable;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Query;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finishes a query whose rows the nodes can make: only DISTINCT, ORDER BY and LIMIT are left.
 *
 * <p>Each node applies those too. That loses nothing: a row among the first {@code offset + count} of all is among the
 * first {@code offset + count} of its node. Home then applies them to what the nodes send, and skips the offset once.
 * The client does that itself if the keys are numbers or times and the limit is a plain count, and nobody has to if only
 * one node has rows.
 */
final class SortAndLimit {
    private final BoundStatement statement;
    private final Block top;
    private final Query query;
    private final NameAllocator names;
    private final List<String> columnNames;
    private final Splice onNodes;
    private final List<String> hidden = new ArrayList<>();

    private SortAndLimit(BoundStatement statement) throws SQLException {
        this.statement = statement;
        this.top = statement.top;
        this.query = (Query) top.tree();
        this.names = statement.context.names();
        this.columnNames = statement.columnNames();
        this.onNodes = statement.splice();
    }

    /** Declines if a column cannot travel, or home cannot repeat what the nodes did. */
    static Optional<Plan> apply(BoundStatement statement, boolean distinctOnNodes) throws SQLException {
        if (distinctOnNodes && statement.top.sortKeys().isEmpty() && statement.top.limit() == null) {
            return Optional.of(statement.onNodes(statement.sql));
        }
        if (!distinctOnNodes && !statement.top.distinctKeys().isEmpty() && statement.top.multipliesRows()) {
            // A set may be expanded after DISTINCT ON, and home would then keep only one row of it.
            return Optional.empty();
        }
        return new SortAndLimit(statement).plan(distinctOnNodes);
    }

    private Optional<Plan> plan(boolean distinctOnNodes) throws SQLException {
        List<Integer> sorted = top.sortKeys().stream().map(this::column).toList();
        List<Integer> distinct = top.distinctKeys().stream().map(this::column).toList();
        if (!distinctOnNodes && !ExprSignatures.leads(distinct, sorted)) {
            return Optional.empty();
        }
        Query.Select select = top.select();
        if (!hidden.isEmpty()) {
            if (select == null) {
                return Optional.empty();
            }
            int end = select.items().isEmpty()
                    ? statement.tokens(select.span()).get(0).end()
                    : select.itemsSpan().end();
            onNodes.insert(end, (select.items().isEmpty() ? " " : ", ") + String.join(", ", hidden) + " ");
        }
        List<ColumnType> columns = statement.describe(onNodes.text());
        Query.Limit limit = query.limit();

        if (!StageBuilder.canTravel(columns)) {
            return Optional.empty();
        }
        if (limit != null) {
            onNodes.replace(limit.span(), " " + nodeLimit(limit) + " ");
        }
        StageBuilder stages = new StageBuilder(statement);
        StagedTable rows = stages.add(
                distinctOnNodes ? "home sorts and limits the rows of all nodes" : "its DISTINCT lacks the shard key",
                statement.onNodes(Source.canonical(onNodes.text())),
                names.numbered(columns),
                limit != null && limit.count() != null);
        Plan onHome = stages.then(onHome(rows, sorted, distinct, distinctOnNodes));
        List<Plan.MergeKey> keys = mergeKeys(sorted, columns);
        long rowsToTake = limit == null ? Plan.Merge.ALL : plainCount(limit);
        if (distinctOnNodes && rowsToTake >= 0 && hidden.isEmpty() && keys.size() == sorted.size()) {
            return Optional.of(statement.onNodes(statement.sql).merged(new Plan.Merge(keys, rowsToTake, onHome)));
        }
        // With an offset, a node that returns nothing may yet have rows.
        boolean mayTry = !statement.writes()
                && (limit == null
                        || (limit.offset() == null && !nodeLimit(limit).isEmpty()));
        return Optional.of(
                mayTry && onHome instanceof Plan.Staged staged
                        ? staged.withShortcut(statement.onNodes(statement.sql))
                        : onHome);
    }

    /** The count of a limit that the nodes can apply as it is written and the client again, or else -1. */
    private int plainCount(Query.Limit limit) {
        return limit.offset() != null || limit.withTies() || top.multipliesRows() || statement.writes()
                ? -1
                : Exprs.smallNumber(limit.count());
    }

    /** The column that a key is, from 0. One that is not selected is added, since home must sort by it. */
    private int column(Block.Key key) {
        if (key.output() >= 0) {
            return key.output();
        }
        if (key.written() instanceof Expr.Name name
                && name.parts().size() == 1
                && columnNames.contains(name.parts().get(0))) {
            return columnNames.indexOf(name.parts().get(0));
        }
        ExprSignatures signatures = new ExprSignatures(statement, top);
        int output = top.outputs().stream().map(signatures::of).toList().indexOf(signatures.of(key));
        if (output >= 0) {
            return output;
        }
        String item = statement.asItem(key.written()) + " AS " + names.invent("key");
        if (!hidden.contains(item)) {
            hidden.add(item);
        }
        return columnNames.size() + hidden.indexOf(item);
    }

    private List<Plan.MergeKey> mergeKeys(List<Integer> sorted, List<ColumnType> columns) {
        List<Plan.MergeKey> keys = new ArrayList<>();
        for (int i = 0; i < sorted.size(); i++) {
            Query.SortKey key = query.orderBy().get(i);
            Plan.MergeKey.Type type = mergedAs(columns.get(sorted.get(i)));
            if (type != null && key.using() == null) {
                boolean nullsFirst = key.nulls() == null ? key.descending() : "first".equals(key.nulls());
                keys.add(new Plan.MergeKey(sorted.get(i) + 1, type, key.descending(), nullsFirst));
            }
        }
        return keys;
    }

    /** Null unless Java orders the type as PostgreSQL does. */
    private static Plan.MergeKey.@Nullable Type mergedAs(ColumnType column) {
        return switch (String.valueOf(column.sql()).replaceFirst("\\(\\d\\)", "")) {
            case "smallint", "integer", "bigint" -> Plan.MergeKey.Type.INTEGER;
            case "double precision" -> Plan.MergeKey.Type.FLOAT;
            case "date" -> Plan.MergeKey.Type.DATE;
            case "timestamp without time zone" -> Plan.MergeKey.Type.TIMESTAMP;
            case "timestamp with time zone" -> Plan.MergeKey.Type.TIMESTAMPTZ;
            default -> null;
        };
    }

    /** A limit that could differ from one evaluation to the next is left to home alone. */
    private String nodeLimit(Query.Limit limit) {
        if (limit.count() == null || top.callsIn(limit.span()).anyMatch(Block.Call::isVolatile)) {
            return "";
        }
        if (limit.offset() == null) {
            return statement.text(limit.span());
        }
        String rows = Ordering.rowsThrough(statement, limit);
        return limit.withTies() ? "FETCH FIRST (" + rows + ") ROWS WITH TIES" : "LIMIT " + rows;
    }

    private String onHome(StagedTable rows, List<Integer> sorted, List<Integer> distinct, boolean distinctOnNodes) {
        StringBuilder sql = new StringBuilder(WithClauses.ofTop(statement)).append("SELECT ");
        if (!distinctOnNodes) {
            // Plain DISTINCT is DISTINCT ON all columns, which unlike it may sort by one that is not selected.
            Stream<Integer> all = Stream.concat(
                    sorted.stream(), IntStream.range(0, columnNames.size()).boxed());
            String keys = (distinct.isEmpty() ? all.distinct() : distinct.stream())
                    .map(names::column)
                    .collect(Collectors.joining(", "));
            sql.append(distinct.isEmpty() && hidden.isEmpty() ? "DISTINCT " : "DISTINCT ON (" + keys + ") ");
        }
        sql.append(IntStream.range(0, columnNames.size())
                .mapToObj(i -> names.column(i) + " AS " + Quote.name(columnNames.get(i)))
                .collect(Collectors.joining(", ")));
        StringJoiner order = new StringJoiner(", ", " ORDER BY ", "").setEmptyValue("");
        for (int i = 0; i < sorted.size(); i++) {
            order.add(names.column(sorted.get(i)) + query.orderBy().get(i).order());
        }
        // PostgreSQL expands a set in the select list after it sorts, so each row's set stays in order.
        Query.Limit limit = query.limit();
        boolean keepsSets =
                top.multipliesRows() && distinctOnNodes && !sorted.isEmpty() && (limit == null || !limit.withTies());
        if (keepsSets) {
            order.add(names.rows() + ".ordinality");
        }
        return sql + " FROM (" + rows.select(Map.of(), keepsSets ? List.of("ordinality") : List.of()) + ") AS "
                + names.rows() + order + (limit == null ? "" : " " + statement.text(limit.span()));
    }
}
