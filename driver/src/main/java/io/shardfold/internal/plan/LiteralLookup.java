package io.shardfold.internal.plan;

import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.metadata.NameScope;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.lex.Token;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.From;
import io.shardfold.internal.sql.tree.Query;
import java.math.BigDecimal;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Turns the constants of a lookup by unique key into parameters, so that its node plans it once instead of every time.
 *
 * <p>That is safe only for the plainest of queries: columns of one table, whose WHERE clause compares columns with
 * constants and fixes a unique key. No value can then deserve another plan, and no constant can be one whose place
 * gives it a meaning, as in {@code ORDER BY 1}. Each parameter has the type that its constant had.
 */
public final class LiteralLookup {
    private static final Set<String> COMPARISONS = Set.of("=", "<>", "<", "<=", ">", ">=");
    private static final Set<String> NULL_TESTS = Set.of("IS NULL", "IS NOT NULL");

    private record Whole(Long value) implements Parameter {
        @Override
        public void bind(PreparedStatement statement, int index) throws SQLException {
            if (value <= Integer.MAX_VALUE) {
                statement.setInt(index, value.intValue());
            } else {
                statement.setLong(index, value);
            }
        }

        @Override
        public Object type() {
            return value <= Integer.MAX_VALUE ? Integer.class : Long.class;
        }
    }

    private LiteralLookup() {}

    /** The text for all statements with this one's fingerprint, if it is such a lookup. */
    public static Optional<Source> withParameters(Source sql, ShardMap map, NameScope scope) throws SQLException {
        List<Token> constants = sql.tokens().stream()
                .filter(token -> token.kind() == Token.Kind.NUMBER || token.kind() == Token.Kind.STRING)
                .toList();
        if (constants.size() != sql.constants().size()
                || sql.constants().stream().anyMatch(BigDecimal.class::isInstance)) {
            return Optional.empty();
        }
        Splice text = new Splice(sql.canonical());
        for (int i = 0; i < constants.size(); i++) {
            text.replace(constants.get(i).span(), " $" + (i + 1) + " ");
        }
        return tableLookedUp(sql, map, scope).map(table -> Source.canonical(text.text() + stamp(table, map)));
    }

    /**
     * A prepared statement keeps the types that the server first inferred for its strings, and pgjdbc finds it again
     * by its text. So the text must change whenever the columns may have.
     */
    private static String stamp(Relation table, ShardMap map) {
        return " /* table " + table.oid() + ", map " + map.version() + " */";
    }

    /** The values for that text. */
    public static List<Parameter> parameters(Source sql) {
        List<Parameter> parameters = new ArrayList<>();
        for (Object constant : sql.constants()) {
            parameters.add(
                    constant instanceof Long whole ? new Whole(whole) : new Parameter.Untyped((String) constant));
        }
        return parameters;
    }

    private static Optional<Relation> tableLookedUp(Source sql, ShardMap map, NameScope scope) throws SQLException {
        if (!(sql.tree() instanceof Query query
                && query.body() instanceof Query.Select select
                && query.with() == null
                && query.orderBy().isEmpty()
                && query.locks().isEmpty()
                && select.from().size() == 1
                && select.from().get(0) instanceof From.Table from
                && select.where() != null)) {
            return Optional.empty();
        }
        List<Expr> conditions =
                select.where() instanceof Expr.Operation and && and.operator().equals("AND")
                        ? and.operands()
                        : List.of(select.where());
        Set<String> fixed = new HashSet<>();
        boolean plain = hasOnlyColumns(select, from)
                && (query.limit() == null || isCount(query.limit()))
                && conditions.stream().allMatch(condition -> isPlain(condition, fixed));
        return plain ? map.resolve(from.name(), scope).filter(table -> hasKeyIn(table, fixed)) : Optional.empty();
    }

    private static boolean hasKeyIn(Relation table, Set<String> columns) {
        return table.uniqueKeys().stream()
                .anyMatch(key -> key.checked() && !key.columns().isEmpty() && columns.containsAll(key.columns()));
    }

    private static boolean hasOnlyColumns(Query.Select select, From.Table from) {
        return select.distinct() == null
                && select.groupBy() == null
                && select.having() == null
                && select.windows().isEmpty()
                && from.sample() == null
                && (from.alias() == null || from.alias().columns().isEmpty())
                && select.items().stream()
                        .allMatch(item -> item.expr() instanceof Expr.Name || item.expr() instanceof Expr.Star);
    }

    private static boolean isCount(Query.Limit limit) {
        return limit.offset() == null
                && limit.count() instanceof Expr.Literal count
                && count.kind() == Expr.Literal.Kind.NUMBER;
    }

    /** Adds the column to {@code fixed} if the condition is an equality. */
    private static boolean isPlain(Expr condition, Set<String> fixed) {
        if (!(condition instanceof Expr.Operation test
                && !test.operands().isEmpty()
                && test.operands().get(0) instanceof Expr.Name column)) {
            return condition instanceof Expr.Name;
        }
        if (test.operator().equals("=")) {
            fixed.add(column.parts().get(column.parts().size() - 1));
        }
        return NULL_TESTS.contains(test.operator())
                || (COMPARISONS.contains(test.operator())
                        && test.operands().size() == 2
                        && test.operands().get(1) instanceof Expr.Literal);
    }
}
