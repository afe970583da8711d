package io.shardfold.internal.write;

import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.NameScope;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.From;
import io.shardfold.internal.sql.tree.Query;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A view that PostgreSQL can write through by itself: a select list and a filter over one table or view. */
record SimpleView(
        Relation view, Relation.View definition, String sql, Query.Select select, From.Table from, Relation below) {

    static Optional<SimpleView> of(ShardMap map, Relation view) throws SQLException {
        ViewQuery query =
                ViewQuery.of(view).filter(found -> found.isRowForRow(map)).orElse(null);
        if (query == null) {
            return Optional.empty();
        }
        Relation.View definition = Objects.requireNonNull(view.view());
        return query.onlyTable().flatMap(from -> map.resolve(from.name(), NameScope.QUALIFIED)
                .map(below -> new SimpleView(view, definition, query.sql(), query.select(), from, below)));
    }

    /** The column below that a column of the view is, unless it is computed. */
    Optional<String> columnBelow(String column) {
        int position = view.columnNames().indexOf(column);
        if (position < 0 || !(select.items().get(position).expr() instanceof Expr.Name name)) {
            return Optional.empty();
        }
        String last = name.parts().get(name.parts().size() - 1);
        int renamed = renamedColumns().indexOf(last);
        return renamed >= 0
                ? Optional.of(below.columns().get(renamed).name())
                : below.column(last).map(Column::name);
    }

    /** The view's columns, and the {@code carried} ones, for all rows of a query that stands for the relation below. */
    String project(String rows, List<String> carried) {
        Stream<String> items = select.items().stream().map(item -> item.span().in(sql));
        return "SELECT %s FROM %s"
                .formatted(Stream.concat(items, carried.stream()).collect(Collectors.joining(", ")), labelled(rows));
    }

    /** The view's WHERE clause, or nothing. */
    String filter() {
        return select.where() == null ? "" : " WHERE " + select.where().span().in(sql);
    }

    private String labelled(String rows) {
        String columns = renamedColumns().isEmpty() ? "" : " (" + Quote.names(renamedColumns()) + ")";
        return "(" + rows + ") " + Quote.name(from.label()) + columns;
    }

    private List<String> renamedColumns() {
        return from.alias() == null ? List.of() : from.alias().columns();
    }
}
