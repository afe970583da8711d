package io.shardfold.internal.sql;

import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.sql.lex.Lexer;
import io.shardfold.internal.sql.lex.Span;
import io.shardfold.internal.sql.lex.Token;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Makes SQL read a given time where it would read that of the server's own transaction. {@code current_date} becomes
 * {@code shardfold."current_date"(time)}, and so on. It goes by tokens, so it serves any statement, and PL/pgSQL too.
 *
 * @param time SQL for a timestamptz
 * @param taken the names that may mean something of the user's
 */
public record ClockCalls(String time, Predicate<String> taken) {
    /** Those that are written without parentheses, and their types with room for a precision. */
    private static final Map<String, String> KEYWORDS = Map.of(
            "current_timestamp", "timestamp(%s) with time zone",
            "localtimestamp", "timestamp(%s) without time zone",
            "current_time", "time(%s) with time zone",
            "localtime", "time(%s) without time zone",
            "current_date", "date");

    private static final Set<String> FUNCTIONS = Set.of("now", "transaction_timestamp", "age");

    /** After these a name is being given, or is a table's. */
    private static final Set<String> BEFORE_A_NAME = Set.of(".", "as", "into", "with", "recursive", "function");

    private static final Token NOTHING = new Token(Token.Kind.END, 0, 0, "");

    /** For a time that is a parameter or a string, in a database with these functions. */
    public static ClockCalls at(String time, ShardMap map) {
        return new ClockCalls(
                "CAST(" + time + " AS timestamptz)",
                name -> map.routine(name).filter(routine -> !routine.builtIn()).isPresent());
    }

    /** Whether there is anything to replace, if no name is taken. */
    public static boolean areIn(List<Token> tokens) {
        for (int i = 0; i < tokens.size(); i++) {
            if (isClock(tokens, i)) {
                return true;
            }
        }
        return false;
    }

    /** For a statement, or a function's body. */
    public String inCode(String sql) {
        return replace(sql, "CAST(%s AS %s)");
    }

    /** For a definition as PostgreSQL prints it. It will print the result just so, too. */
    public String inDefinition(String sql) {
        return replace(sql, "(%s)::%s");
    }

    /** For a statement that has code in a string: a DO block, or a function's definition. */
    public String inBody(String sql) {
        List<Token> tokens = Lexer.lex(sql);
        Splice text = new Splice(sql);
        for (Token token : tokens) {
            if (token.kind() == Token.Kind.STRING && ClockCalls.areIn(Lexer.lex(token.value()))) {
                String written = token.span().in(sql);
                String quote = written.startsWith("$") ? written.substring(0, written.indexOf('$', 1) + 1) : "";
                String body = inCode(token.value());
                if (!quote.isEmpty()) {
                    text.replace(token.span(), quote + body + quote);
                } else if (tokens.get(0).is("do")) {
                    text.replace(token.span(), Quote.literal(body));
                }
            }
        }
        return text.text();
    }

    private String replace(String sql, String cast) {
        List<Token> tokens = Lexer.lex(sql);
        Splice text = new Splice(sql);
        for (int i = 0; i < tokens.size(); i++) {
            Token name = tokens.get(i);
            if (!isClock(tokens, i) || taken.test(name.value())) {
                continue;
            }
            int start = tokens.get(isQualified(tokens, i) ? i - 2 : i).start();
            String type = KEYWORDS.get(name.value());
            String call = "shardfold.%s(%s".formatted(type == null ? name.value() : '"' + name.value() + '"', time);
            if (type == null) {
                text.replace(
                        new Span(start, at(tokens, i + 1).end()), name.value().equals("age") ? call + ", " : call);
            } else if (at(tokens, i + 1).is("(") && at(tokens, i + 3).is(")")) {
                text.replace(
                        new Span(start, at(tokens, i + 3).end()),
                        cast.formatted(
                                call + ")", type.formatted(at(tokens, i + 2).value())));
            } else {
                text.replace(name.span(), call + ")");
            }
        }
        return text.text();
    }

    private static boolean isClock(List<Token> tokens, int i) {
        Token name = tokens.get(i);
        if (name.kind() == Token.Kind.WORD && KEYWORDS.containsKey(name.value())) {
            return !at(tokens, i - 1).isAny(BEFORE_A_NAME);
        }
        if (!name.isName()
                || !FUNCTIONS.contains(name.value())
                || !at(tokens, i + 1).is("(")
                || (at(tokens, i - 1).isAny(BEFORE_A_NAME) && !isQualified(tokens, i))) {
            return false;
        }
        return name.value().equals("age")
                ? !at(tokens, i - 1).is(")") && hasOneArgument(tokens, i + 2)
                : at(tokens, i + 2).is(")");
    }

    private static boolean isQualified(List<Token> tokens, int i) {
        return at(tokens, i - 1).is(".") && at(tokens, i - 2).value().equals("pg_catalog");
    }

    /** {@code age(x) AS (} begins a WITH entry. */
    private static boolean hasOneArgument(List<Token> tokens, int first) {
        int depth = 0;
        for (int i = first; i < tokens.size(); i++) {
            Token token = tokens.get(i);
            if (depth == 0 && (token.is(",") || token.is(")"))) {
                return token.is(")")
                        && i > first
                        && !(at(tokens, i + 1).is("as") && at(tokens, i + 2).is("("));
            }
            depth += token.is("(") || token.is("[") ? 1 : 0;
            depth -= token.is(")") || token.is("]") ? 1 : 0;
        }
        return false;
    }

    private static Token at(List<Token> tokens, int i) {
        return i >= 0 && i < tokens.size() ? tokens.get(i) : NOTHING;
    }
}
