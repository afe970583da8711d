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
import java.util.regex.Pattern;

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

    private static final Set<String> TIME_TYPES = Set.of("timestamptz", "timestamp", "timetz", "time", "date");

    /** After these a parenthesis begins no list of arguments. */
    private static final Set<String> BEFORE_A_VALUE = Set.of("default", "select", "return", "when", "then", "else");

    private static final Set<String> AFTER_A_WITH_NAME = Set.of("(", "materialized", "not");

    /** Dynamic SQL that runs its expressions, and does not store them. */
    private static final Pattern QUERY_OR_WRITE =
            Pattern.compile("(?i)\\s*(select|with|insert|update|delete|merge)\\b");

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
            if (isClock(tokens, i) || isNowAsText(tokens, i)) {
                return true;
            }
        }
        return false;
    }

    /** Whether a user's function of this name could hide one that reads the clock. */
    public static boolean isClockFunction(String name) {
        return FUNCTIONS.contains(name);
    }

    /** For a statement, or a part of a function's body. */
    public String inCode(String sql) {
        return replace(sql, "CAST(%s AS %s)");
    }

    /** For a definition as PostgreSQL prints it. It will print the result just so, too. */
    public String inDefinition(String sql) {
        return StatementTimeCalls.inCode(replace(sql, "(%s)::%s"));
    }

    /** For a function's definition as PostgreSQL prints it, with the body in dollar quotes. */
    public String inBody(String sql) {
        Splice text = new Splice(sql);
        for (Token token : Lexer.lex(sql)) {
            String written = token.span().in(sql);
            if (token.kind() == Token.Kind.STRING && written.startsWith("$")) {
                String quote = written.substring(0, written.indexOf('$', 1) + 1);
                text.replace(token.span(), quote + StatementTimeCalls.inCode(inProgram(token.value())) + quote);
            }
        }
        return text.text();
    }

    /** For PL/pgSQL, and the pieces of a query or write that it gives to EXECUTE. Any other string may be data. */
    public String inProgram(String code) {
        List<Token> tokens = Lexer.lex(code);
        Splice text = new Splice(code);
        boolean inCommand = false;
        for (int i = 0; i < tokens.size(); i++) {
            Token token = tokens.get(i);
            if (token.kind() != Token.Kind.STRING) {
                inCommand &= !token.isAny(Set.of(";", "using", "loop"));
                continue;
            }
            boolean first =
                    at(tokens, at(tokens, i - 2).is("format") ? i - 3 : i - 1).is("execute");
            inCommand |= first && QUERY_OR_WRITE.matcher(token.value()).lookingAt();
            if (inCommand && (first || at(tokens, i - 1).value().equals("||")) && areIn(Lexer.lex(token.value()))) {
                text.replace(token.span(), " " + Quote.literal(inCode(token.value())));
            }
        }
        return inCode(text.text());
    }

    private String replace(String sql, String cast) {
        List<Token> tokens = Lexer.lex(sql);
        Splice text = new Splice(sql);
        for (int i = 0; i < tokens.size(); i++) {
            Token name = tokens.get(i);
            if (isNowAsText(tokens, i)) {
                text.replace(name.span(), "(shardfold.now(%s))".formatted(time));
            }
            if (!isClock(tokens, i)) {
                continue;
            }
            boolean ambiguous = FUNCTIONS.contains(name.value()) && !isQualified(tokens, i) && taken.test(name.value());
            if (ambiguous && name.value().equals("age")) {
                continue;
            }
            int start = tokens.get(isQualified(tokens, i) ? i - 2 : i).start();
            String type = KEYWORDS.get(name.value());
            String call = "shardfold.%s(%s"
                    .formatted(
                            type == null ? name.value() : '"' + name.value() + '"',
                            ambiguous ? unlessHidden(name.value()) : time);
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

    /** The search path of the moment decides whether a user's function hides PostgreSQL's own. */
    private String unlessHidden(String function) {
        return "CASE WHEN pg_catalog.to_regprocedure('%1$s()')::oid < 16384 THEN %2$s ELSE %1$s() END"
                .formatted(function, time);
    }

    /** {@code ('now'::text)::timestamp} is read each time that it runs. Schemas from old dumps have it as a default. */
    private static boolean isNowAsText(List<Token> tokens, int i) {
        if (tokens.get(i).kind() != Token.Kind.STRING || !tokens.get(i).value().equalsIgnoreCase("now")) {
            return false;
        }
        int cast = at(tokens, i - 1).is("(") && at(tokens, i + 3).is(")") ? i + 4 : i + 3;
        boolean argument = cast == i + 4
                && at(tokens, i - 2).isName()
                && !at(tokens, i - 2).isAny(BEFORE_A_VALUE);
        return !argument
                && at(tokens, i + 1).is("::")
                && at(tokens, i + 2).is("text")
                && at(tokens, cast).is("::")
                && at(tokens, cast + 1).isAny(TIME_TYPES);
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
                        && !(at(tokens, i + 1).is("as") && at(tokens, i + 2).isAny(AFTER_A_WITH_NAME));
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
