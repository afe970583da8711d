package io.shardfold.internal.constraints;

import static java.util.stream.Collectors.joining;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.lex.Token;
import io.shardfold.internal.sql.parse.TokenCursor;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;
import java.util.stream.IntStream;

/**
 * {@code shardfold_check_constraints('t')}, which lists the values that break a table's unchecked constraints. The
 * call is replaced by a subquery, which is then planned like any other.
 *
 * <p>The planner trusts the very constraints under test, and would drop a GROUP BY on a RELY key as needless. So the
 * subquery reads each column as {@code coalesce(column)}, an expression about which no constraint says anything.
 */
public final class ConstraintChecks {
    private static final String FUNCTION = "shardfold_check_constraints";
    private static final String NO_ROWS =
            "SELECT NULL::text AS constraint_name, NULL::text AS constraint_type, NULL::text AS value, NULL::bigint AS row_count WHERE false";

    private ConstraintChecks() {}

    /** Whether the statement reads from the function. */
    public static boolean isCalledIn(Source source) {
        return source.kind() != Source.Kind.UTILITY && nextCall(source.cursor());
    }

    /** The same statement as an ordinary query, which is right only for the constraints of the moment. */
    public static Source expand(StatementContext context, Source source, List<Parameter> parameters)
            throws SQLException {
        Splice text = new Splice(source.canonical());
        TokenCursor tokens = source.cursor();
        while (nextCall(tokens)) {
            int start = tokens.offset();
            if (!(tokens.peek(-1).is("from")
                    || tokens.peek(-1).is("join")
                    || tokens.peek(-1).is(","))) {
                throw misuse();
            }
            tokens.expect(FUNCTION, "(");
            String violations = violations(HomeTable.require(context.describer(), argument(tokens, parameters)));
            boolean hasAlias = tokens.at("as") || tokens.atIdentifier();
            text.replace(tokens.spanFrom(start), "(" + violations + ")" + (hasAlias ? "" : " " + FUNCTION));
        }
        return Source.canonical(text.text());
    }

    private static boolean nextCall(TokenCursor tokens) {
        while (!tokens.atEnd() && !(tokens.at(FUNCTION) && tokens.peek(1).is("("))) {
            tokens.next();
        }
        return !tokens.atEnd();
    }

    private static String argument(TokenCursor tokens, List<Parameter> parameters) throws SQLException {
        Token token = tokens.next();
        Object value = token.kind() == Token.Kind.STRING ? token.value() : null;
        if (token.kind() == Token.Kind.PARAMETER && Integer.parseInt(token.value()) <= parameters.size()) {
            value = parameters.get(Integer.parseInt(token.value()) - 1).value();
        }
        if (tokens.accept("::")) {
            tokens.acceptAny("regclass", "text");
        }
        if (value instanceof String name && tokens.accept(")")) {
            return name;
        }
        throw misuse();
    }

    private static SQLException misuse() {
        return Errors.refusal(
                FUNCTION + " must be in a FROM clause, with a table's name as a string or a parameter",
                "Write SELECT * FROM " + FUNCTION + "('my_table').");
    }

    private static String violations(HomeTable table) throws SQLException {
        StringJoiner queries = new StringJoiner(" UNION ALL ").add(NO_ROWS);
        for (StoredConstraint stored : table.constraints()) {
            if (!stored.qualifiers().isChecked()) {
                queries.add(violations(table, stored));
            }
        }
        return queries.toString();
    }

    /** One row for each offending value, such as {@code (serial)=(s3)}, with the number of rows that have it. */
    private static String violations(HomeTable table, StoredConstraint stored) throws SQLException {
        ConstraintSpec constraint = stored.definition();
        List<String> values = stored.columns().stream()
                .map(column -> "coalesce(t." + Quote.name(column) + ")")
                .toList();
        List<String> shown = values.stream()
                .map(value -> "coalesce(" + value + "::text, 'null')")
                .toList();
        String nulls = "num_nulls(" + String.join(", ", values) + ")";
        String offends =
                switch (constraint.type()) {
                    case PRIMARY_KEY ->
                        "GROUP BY %s HAVING count(*) > 1 OR %s > 0".formatted(String.join(", ", values), nulls);
                    case UNIQUE ->
                        "WHERE %s = 0 GROUP BY %s HAVING count(*) > 1".formatted(nulls, String.join(", ", values));
                    case UNIQUE_NULLS_NOT_DISTINCT ->
                        "GROUP BY %s HAVING count(*) > 1".formatted(String.join(", ", values));
                    case NOT_NULL -> "WHERE %s > 0 GROUP BY 3".formatted(nulls);
                    case CHECK -> "WHERE NOT (%s) GROUP BY 3".formatted(constraint.condition());
                    case FOREIGN_KEY -> "WHERE %s GROUP BY 3".formatted(orphaned(constraint, values, nulls));
                };
        return "SELECT %s::text, %s::text, %s || %s || ')', count(*) FROM %s t %s"
                .formatted(
                        Quote.literal(stored.name()),
                        Quote.literal(stored.type()),
                        Quote.literal("(" + String.join(", ", stored.columns()) + ")=("),
                        shown.isEmpty() ? "''" : String.join(" || ', ' || ", shown),
                        table.sqlName(),
                        offends);
    }

    private static String orphaned(ConstraintSpec key, List<String> values, String nulls) {
        String matches = IntStream.range(0, values.size())
                .mapToObj(i -> "p." + Quote.name(key.parentColumns().get(i)) + " = " + values.get(i))
                .collect(joining(" AND "));
        // Under MATCH FULL only a row of nothing but NULLs is exempt.
        boolean full = key.options().toUpperCase(Locale.ROOT).matches("(?s).*\\bMATCH\\s+FULL\\b.*");
        return "%s < %s AND NOT EXISTS (SELECT FROM %s p WHERE %s)"
                .formatted(nulls, full ? values.size() : 1, key.parent(), matches);
    }
}
