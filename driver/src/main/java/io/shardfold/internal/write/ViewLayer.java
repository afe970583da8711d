package io.shardfold.internal.write;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.sql.Expr;
import io.shardfold.internal.sql.From;
import io.shardfold.internal.sql.Query;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Walk;
import io.shardfold.internal.sql.Write;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A view that PostgreSQL can write through by itself: a select list and a filter over one table or view. */
public record ViewLayer(
        Relation view, Relation.View definition, String sql, Query.Select select, From.Table from, Relation below) {

    static Optional<ViewLayer> of(ShardMap map, Relation view) throws SQLException {
        Relation.View definition = Objects.requireNonNull(view.view());
        Source source = Source.canonical(definition.sql());
        if (source.tree() instanceof Query query
                && query.body() instanceof Query.Select select
                && select.from().size() == 1
                && select.from().get(0) instanceof From.Table from
                && isRowForRow(map, query, select)) {
            return map.resolve(from.name(), Demands.QUALIFIED)
                    .map(below -> new ViewLayer(view, definition, source.canonical(), select, from, below));
        }
        return Optional.empty();
    }

    /** Whether each row of a query comes from exactly one row of its FROM. */
    public static boolean isRowForRow(ShardMap map, Query query, Query.Select select) {
        List<Expr.Call> calls = new ArrayList<>();
        select.items()
                .forEach(item -> Walk.visit(item.expr(), part -> {
                    if (part instanceof Expr.Call call) {
                        calls.add(call);
                    }
                    return !(part instanceof Query);
                }));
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

    /** The event whose INSTEAD OF trigger would take a write. MERGE counts as an UPDATE. */
    public static Relation.Event eventOf(Write write) {
        if (write instanceof Write.Insert) {
            return Relation.Event.INSERT;
        }
        return write instanceof Write.Delete ? Relation.Event.DELETE : Relation.Event.UPDATE;
    }

    /** PostgreSQL applies the policies of a view's owner, while its query written out gets those of the current role. */
    public static void refuseOtherPolicies(ShardMap map, Relation view, String role) throws SQLException {
        Relation.View definition = view.view();
        if (definition == null) {
            return;
        }
        boolean ownRights = definition.securityInvoker() || definition.owner().equals(role);
        for (From.Table table : Walk.all(Source.canonical(definition.sql()).tree(), From.Table.class)) {
            Optional<Relation> read = map.resolve(table.name(), Demands.QUALIFIED);
            if (read.isEmpty()) {
                continue;
            }
            if (!ownRights && read.get().policies() != null) {
                throw Errors.refusal(
                        "this write cannot go through view \"%s\" under the row-level security of the view's owner"
                                .formatted(view.name()),
                        "Make it a security_invoker view, or write to its tables.");
            }
            refuseOtherPolicies(map, read.get(), role);
        }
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
