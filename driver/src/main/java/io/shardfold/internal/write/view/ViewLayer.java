package io.shardfold.internal.write.view;

import io.shardfold.internal.metadata.NameScope;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Relation.CheckOption;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.From;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Walk;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A view's query, parsed, for a write that goes past the view.
 *
 * <p>A <em>simple</em> view is a select list and a filter over one relation. Its own text is nested around a row of that
 * relation, so a volatile column or a whole-row reference means what it did. A join has several tables to lock and write,
 * which nesting would hide, so a stack of open views that ends in one is flattened instead.
 *
 * @param sql the text that the spans point into
 * @param rowForRow whether each of its rows comes from exactly one row of its FROM
 * @param check the CHECK OPTION that holds for it, its own or one cascaded from the views above
 * @param below its FROM, if that is one relation and nothing else
 */
public record ViewLayer(
        Relation view,
        String sql,
        Query.Select select,
        boolean rowForRow,
        CheckOption check,
        Optional<Relation> below) {

    /** Empty for a set operation or VALUES. */
    public static Optional<ViewLayer> of(ShardMap map, Relation view, CheckOption above) throws SQLException {
        Relation.View definition = Objects.requireNonNull(view.view());
        Source source = Source.canonical(definition.sql());
        if (!(source.tree() instanceof Query query && query.body() instanceof Query.Select select)) {
            return Optional.empty();
        }
        boolean rowForRow = query.with() == null
                && query.limit() == null
                && select.distinct() == null
                && select.groupBy() == null
                && select.having() == null
                && select.items().stream()
                        .flatMap(item -> Walk.ownCalls(item.expr()).stream())
                        .noneMatch(call -> changesRowCount(map, call));
        Optional<Relation> below = select.from().size() == 1 && select.from().get(0) instanceof From.Table table
                ? map.resolve(table.name(), NameScope.QUALIFIED)
                : Optional.empty();
        return Optional.of(new ViewLayer(
                view,
                source.canonical(),
                select,
                rowForRow,
                definition.checkOption().under(above),
                below));
    }

    private static boolean changesRowCount(ShardMap map, Expr.Call call) {
        return call.over() != null
                || map.routine(call.function())
                        .filter(found -> found.aggregate() || found.returnsSet())
                        .isPresent();
    }

    /** The names by which a query knows the columns of one of its tables, whose alias may rename the first few. */
    public static List<String> columnNames(From.Table table, Relation relation) {
        List<String> renamed = table.alias() == null ? List.of() : table.alias().columns();
        return Stream.concat(renamed.stream(), relation.columnNames().stream().skip(renamed.size()))
                .toList();
    }

    public Relation.View definition() {
        return Objects.requireNonNull(view.view());
    }

    /** The one entry in a simple view's FROM. */
    public From.Table from() {
        return (From.Table) select.from().get(0);
    }

    /** The column below that a column of a simple view is, unless it is computed. */
    public Optional<String> columnBelow(String column) {
        int position = view.columnNames().indexOf(column);
        if (below.isEmpty() || position < 0 || !(select.items().get(position).expr() instanceof Expr.Name name)) {
            return Optional.empty();
        }
        int found = columnNames(from(), below.orElseThrow())
                .indexOf(name.parts().get(name.parts().size() - 1));
        return found < 0
                ? Optional.empty()
                : below.map(table -> table.columns().get(found).name());
    }

    /** A simple view's columns, and the {@code carried} ones, for all rows of a query that stands for the relation below. */
    public String project(String rows, List<String> carried) {
        List<String> items = Stream.concat(
                        select.items().stream().map(item -> item.span().in(sql)), carried.stream())
                .toList();
        From.Alias alias = from().alias();
        String renamed = alias == null || alias.columns().isEmpty() ? "" : " (" + Quote.names(alias.columns()) + ")";
        return "SELECT %s FROM (%s) %s%s"
                .formatted(String.join(", ", items), rows, Quote.name(from().label()), renamed);
    }

    /** The view's WHERE clause, or nothing. */
    public String filter() {
        return select.where() == null ? "" : " WHERE " + select.where().span().in(sql);
    }

    /** Whether a written row must pass the filter. */
    public boolean checksFilter() {
        return check != CheckOption.NONE && select.where() != null;
    }
}
