package io.shardfold.internal.write;

import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.From;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Walk;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/**
 * The SELECT of a view, from which both ways of writing past a view start.
 *
 * <p>A {@link SimpleView} has one table under it, and keeps its own text, which is nested around that table's row. A
 * join has several tables to lock and write, which nesting would hide. So {@code view.Flattener} replaces its names by
 * those of the tables, until one flat query is left.
 *
 * @param sql the text that the spans point into
 */
public record ViewQuery(String sql, Query query, Query.Select select) {
    /** Empty for a set operation or VALUES. */
    public static Optional<ViewQuery> of(Relation view) throws SQLException {
        Source source = Source.canonical(Objects.requireNonNull(view.view()).sql());
        return source.tree() instanceof Query query && query.body() instanceof Query.Select select
                ? Optional.of(new ViewQuery(source.canonical(), query, select))
                : Optional.empty();
    }

    /** Its FROM, if that is one table or view and nothing else. */
    public Optional<From.Table> onlyTable() {
        return select.from().size() == 1 && select.from().get(0) instanceof From.Table table
                ? Optional.of(table)
                : Optional.empty();
    }

    /** Whether each of its rows comes from exactly one row of its FROM. */
    public boolean isRowForRow(ShardMap map) {
        List<Expr.Call> calls = new ArrayList<>();
        select.items().forEach(item -> calls.addAll(Walk.ownCalls(item.expr())));
        return query.with() == null
                && query.limit() == null
                && select.distinct() == null
                && select.groupBy() == null
                && select.having() == null
                && calls.stream()
                        .noneMatch(call -> call.over() != null
                                || map.routine(call.function())
                                        .filter(found -> found.aggregate() || found.returnsSet())
                                        .isPresent());
    }
}
