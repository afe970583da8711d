package io.shardfold.internal.planner.stage;

import io.shardfold.internal.metadata.KeyKind;
import io.shardfold.internal.planner.analysis.BoundStatement;
import io.shardfold.internal.planner.analysis.NameAllocator;
import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Exprs;
import io.shardfold.internal.planner.bind.Output;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.planner.bind.Var;
import io.shardfold.internal.sql.SqlText;
import io.shardfold.internal.sql.tree.Expr;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Asks an index which of some staged keys a table has.
 *
 * <p>For {@code SELECT DISTINCT customer FROM orders WHERE customer IN (keys)}, PostgreSQL reads every order of those
 * customers. For {@code SELECT key FROM keys WHERE EXISTS (an order of that customer)} it stops at the first. Without an
 * index that form is the slower one, since the whole table is hashed.
 */
record KeyProbe(BoundStatement statement, TableFilters filters, Expr.Subquery test, List<Var> keys) {
    /** The query for the distinct values of the {@code selected} columns, if one of the filters has a list of just those. */
    static Optional<String> of(BoundStatement statement, TableFilters filters, List<String> selected)
            throws SQLException {
        for (Expr condition : filters.conditions()) {
            if (condition instanceof Expr.Subquery test && test.operator().equals("=") && test.left() != null) {
                List<Expr> left = Exprs.fields(test.left());
                List<Var> keys = filters.range().block().vars(left);
                KeyProbe probe = new KeyProbe(statement, filters, test, keys);
                if (keys.size() == left.size() && probe.givesOnly(selected) && probe.hasKeyList() && probe.hasIndex()) {
                    return Optional.of(probe.query(selected));
                }
            }
        }
        return Optional.empty();
    }

    private List<String> columns() {
        return keys.stream().map(key -> filters.range().column(key.name())).toList();
    }

    private boolean givesOnly(List<String> selected) {
        return keys.size() == selected.size() && Set.copyOf(columns()).equals(Set.copyOf(selected));
    }

    /** A key of the list can stand for the table's value if equal values of the two are the same. */
    private boolean hasKeyList() {
        Block list = filters.range().block().blockOf(test);
        List<KeyKind> kinds = list.outputs().stream()
                .map(Output::kind)
                .filter(Objects::nonNull)
                .toList();
        return SemiJoinCondition.isKeyList(list)
                && kinds.size() == keys.size()
                && IntStream.range(0, keys.size())
                        .allMatch(i -> kinds.get(i) == keys.get(i).kind()
                                && kinds.get(i).hasOneSpelling());
    }

    private boolean hasIndex() throws SQLException {
        List<String> names = keys.stream()
                .map(key -> Objects.requireNonNull(key.column()).name())
                .toList();
        return statement.context.catalog.isIndexed(filters.range().knownRelation(), names);
    }

    private String query(List<String> selected) {
        Range table = filters.range();
        NameAllocator names = statement.context.names();
        String match = "(%s) = (%s)".formatted(String.join(", ", columns()), SqlText.list(keys.size(), names::column));
        String where = filters.without(test).where(statement);
        return "SELECT DISTINCT %s FROM (%s) AS %s (%s) WHERE EXISTS (SELECT%s%s)"
                .formatted(
                        SqlText.list(selected, column -> names.column(columns().indexOf(column))),
                        statement.text(test.query().span()),
                        names.rows(),
                        SqlText.list(keys.size(), i -> names.invent(String.valueOf(i))),
                        statement.from(table),
                        where + (where.isEmpty() ? " WHERE " : " AND ") + match);
    }
}
