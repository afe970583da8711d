package io.shardfold.internal.engine;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.core.ResultOptions;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.ddl.UncheckedWrites;
import io.shardfold.internal.exec.Queries;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.exec.rows.TextRows;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.code.Reach;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.lex.Token;
import io.shardfold.internal.sql.parse.TokenCursor;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;

/**
 * SQL's own {@code EXECUTE}. Home keeps what was prepared, so it also checks {@code PREPARE} and obeys {@code DEALLOCATE}
 * and {@code DISCARD}; but it cannot run a statement on distributed tables, so that is fetched and run as any other.
 */
final class NamedStatements {
    /** With a modifier of -1, {@code char} and {@code bit} get names that do not mean a length of 1. */
    private static final String FIND = """
            SELECT statement, ARRAY(SELECT pg_catalog.format_type(t, -1) FROM pg_catalog.unnest(parameter_types) t) AS types
            FROM pg_catalog.pg_prepared_statements WHERE name = ? AND from_sql""";

    private record Prepared(Source body, List<String> types) {}

    private NamedStatements() {}

    /** Runs what an EXECUTE stands for. Empty for any other statement, and if home will have to say what is wrong with it. */
    static Optional<Result> execute(Queries queries, Request request) throws SQLException {
        StatementContext context = queries.context();
        TokenCursor tokens = request.source().cursor();
        if (!tokens.accept("execute") || !tokens.peek().isName()) {
            return Optional.empty();
        }
        Connection home = context.describer();
        List<Prepared> found = Rows.query(home, FIND, NamedStatements::read, tokens.name());
        if (found.isEmpty()) {
            return Optional.empty();
        }
        Prepared prepared = found.get(0);
        List<String> arguments =
                tokens.at("(") ? tokens.parenthesized(() -> tokens.list(() -> argument(tokens))) : List.of();
        if (!tokens.atEnd()
                || arguments.size() != prepared.types.size()
                || request.source().parameterCount() > 0) {
            return Optional.empty();
        }
        UncheckedWrites.doubtKeysAtRisk(context, prepared.body);
        SqlWork<Result> run = () -> {
            List<Parameter> values = arguments.isEmpty() ? List.of() : evaluate(queries, arguments, prepared.types);
            return queries.dispatch(new Request(typed(prepared), values, request.options()));
        };
        // The arguments and the statement have one time only if they have one transaction.
        boolean readsClock =
                context.map().code().reachOf(request.source().uses()).has(Reach.Trait.CLOCK);
        return Optional.of(readsClock ? context.atomically(run) : run.run());
    }

    private static Prepared read(ResultSet row) throws SQLException {
        Source prepare = Source.canonical(row.getString("statement"));
        TokenCursor tokens = prepare.cursor();
        tokens.skipTo("as");
        tokens.expect("as");
        return new Prepared(
                Source.canonical(prepare.canonical().substring(tokens.offset())), Rows.strings(row, "types"));
    }

    private static String argument(TokenCursor tokens) {
        int start = tokens.offset();
        tokens.skipTo(",");
        return tokens.textFrom(start);
    }

    /** Each argument is evaluated once, however often the statement uses it and however many nodes run it. */
    private static List<Parameter> evaluate(Queries queries, List<String> arguments, List<String> types)
            throws SQLException {
        StringJoiner select = new StringJoiner(", ", "SELECT ", "");
        for (int i = 0; i < arguments.size(); i++) {
            select.add("CAST((" + arguments.get(i) + ") AS " + types.get(i) + ")");
        }
        try {
            Result row = queries.dispatch(
                    new Request(Source.canonical(select.toString()), List.of(), ResultOptions.asText(0)));
            return Arrays.stream(TextRows.readAll(row, queries.context()).get(0))
                    .<Parameter>map(Parameter.Untyped::new)
                    .toList();
        } catch (SQLException e) {
            throw Errors.withoutPosition(e);
        }
    }

    private static Source typed(Prepared prepared) {
        Splice text = new Splice(prepared.body.canonical());
        for (Token token : prepared.body.tokens()) {
            if (token.kind() == Token.Kind.PARAMETER) {
                String type = prepared.types.get(Integer.parseInt(token.value()) - 1);
                text.replace(token.span(), "(CAST($" + token.value() + " AS " + type + "))");
            }
        }
        return Source.canonical(text.text());
    }
}
