package io.shardfold.internal.exec.builtins;

import io.shardfold.internal.metadata.NameScope;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.sql.ClockCalls;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.lex.Lexer;
import io.shardfold.internal.sql.lex.Span;
import io.shardfold.internal.sql.lex.Token;
import io.shardfold.internal.sql.parse.TokenCursor;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Set;

/** Makes a DO block read a given time. What its DDL stores, such as a column's default, must go on reading the clock. */
record PinnedBlock(Connection home, ShardMap map, NameScope scope, ClockCalls calls) {
    private static final Set<String> VERBS = Set.of("create", "alter", "insert", "update", "merge", "with");
    private static final Set<String> BEFORE_A_STATEMENT = Set.of("begin", "then", "else", "loop");

    String of(Source block) throws SQLException {
        Splice text = new Splice(block.canonical());
        for (Token token : block.tokens()) {
            if (token.kind() == Token.Kind.STRING) {
                text.replace(token.span(), " " + Quote.literal(ofCode(token.value())));
            }
        }
        return text.text();
    }

    private String ofCode(String code) throws SQLException {
        Splice text = new Splice(code);
        for (TokenCursor in = new TokenCursor(code, Lexer.lex(code)); !in.atEnd(); in.next()) {
            int start = in.offset();
            for (boolean mayBegin = true; !in.atEnd() && !in.at(";") && !(mayBegin && in.atAny(VERBS)); ) {
                mayBegin = in.next().isAny(BEFORE_A_STATEMENT);
            }
            int verb = in.offset();
            text.replace(new Span(start, verb), calls.inProgram(code.substring(start, verb)));
            if (in.atAny(VERBS)) {
                // PL/pgSQL adds INTO to a RETURNING clause, which no parser of SQL would take.
                in.skipTo("returning", ";");
                int end = in.offset();
                in.skipTo(";");
                String rest = code.substring(end, in.offset());
                text.replace(new Span(verb, in.offset()), ofStatement(code.substring(verb, end), rest));
            }
        }
        return text.text();
    }

    private String ofStatement(String sql, String returning) throws SQLException {
        Source statement = Source.canonical(sql);
        SharedTime.refuseStoredAndRun(map, scope, statement);
        if (!statement.runsItsExpressions()) {
            return sql + returning;
        }
        String spelled =
                statement.kind() != Source.Kind.UTILITY ? ClockDefaults.spelledOut(home, map, scope, statement) : sql;
        return calls.inCode(spelled + " " + returning);
    }
}
