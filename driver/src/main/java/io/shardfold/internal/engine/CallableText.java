package io.shardfold.internal.engine;

import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.lex.Token;
import io.shardfold.internal.sql.parse.TokenCursor;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Types;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * The text of a callable statement, with its escape replaced by SELECT or CALL.
 *
 * @param mayHaveOutputs whether it was a call, as opposed to any other statement
 */
public record CallableText(Script script, boolean mayHaveOutputs) {
    /** The value of a parameter that is only an output. The server knows these by their type, which is void. */
    public static final Parameter OUTPUT = new Parameter() {
        @Override
        public void bind(PreparedStatement statement, int index) throws SQLException {
            statement.setNull(index, Types.OTHER, "void");
        }

        @Override
        public Object value() {
            return this;
        }

        @Override
        public Object type() {
            return Void.class;
        }
    };

    public record BoundCall(Script script, List<Parameter> parameters) {}

    /**
     * Takes the outputs out of a function's argument list. The server would skip them, but the planner must count
     * arguments as the function does, or it would route {@code {? = call f(?, ?)}} by the wrong one.
     */
    public static BoundCall bind(Script script, List<Parameter> parameters) {
        Source source = script.first().source();
        if (!script.isSingle() || source.kind() != Source.Kind.QUERY || !parameters.contains(OUTPUT)) {
            return new BoundCall(script, parameters);
        }
        Splice text = new Splice(source.canonical());
        List<Parameter> kept = new ArrayList<>();
        boolean anyArgumentKept = false;
        TokenCursor tokens = source.cursor();
        tokens.skipTo("(");
        tokens.next();
        while (!tokens.atEnd()) {
            Token token = tokens.next();
            Parameter value =
                    token.kind() == Token.Kind.PARAMETER ? parameters.get(Integer.parseInt(token.value()) - 1) : null;
            if (OUTPUT.equals(value) && isWholeArgument(tokens)) {
                text.remove(token.span());
                if (anyArgumentKept) {
                    text.remove(tokens.peek(-2).span());
                } else if (tokens.at(",")) {
                    text.remove(tokens.next().span());
                }
                continue;
            }
            anyArgumentKept = true;
            if (value != null) {
                kept.add(value);
                text.replace(token.span(), "$" + kept.size());
            }
        }
        return new BoundCall(Script.of(List.of(Source.canonical(text.text())), false), kept);
    }

    private static boolean isWholeArgument(TokenCursor after) {
        return after.peek(-2).isAny(Set.of("(", ",")) && after.atAny(Set.of(")", ","));
    }
}
