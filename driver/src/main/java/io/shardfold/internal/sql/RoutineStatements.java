package io.shardfold.internal.sql;

import io.shardfold.internal.sql.lex.Lexer;
import io.shardfold.internal.sql.lex.Token;
import io.shardfold.internal.sql.parse.TokenCursor;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Finds the SQL in the body of a SQL or PL/pgSQL routine, and the variables that it sets. It leaves out control flow and
 * nothing else, so what it does not know comes out as a statement that will not parse.
 */
public final class RoutineStatements {
    private static final Set<String> AFTER_A_TARGET = Set.of(":=", "=", "[", ".");

    private final String text;
    private final TokenCursor in;
    private final Predicate<String> hasOutputs;
    private final List<String> statements = new ArrayList<>();
    private final Set<String> assigned = new HashSet<>();
    private boolean declaring;
    private boolean handlesErrors;

    private RoutineStatements(String text, Predicate<String> hasOutputs) {
        this.text = text;
        this.in = new TokenCursor(text, Lexer.lex(text));
        this.hasOutputs = hasOutputs;
    }

    /** {@code hasOutputs} tells whether a procedure of some name can set the variables that it is called with. */
    public static RoutineStatements of(String text, Predicate<String> hasOutputs) throws SQLException {
        RoutineStatements scan = new RoutineStatements(text, hasOutputs);
        while (!scan.in.atEnd()) {
            scan.step();
        }
        return scan;
    }

    /** Each statement without its INTO, and each expression as a SELECT. */
    public List<String> statements() {
        return statements;
    }

    /** Whether it may set, or hide with a variable of its own, the argument with this name or {@code $n}. */
    public boolean assigns(String variable) {
        return assigned.contains(variable);
    }

    public boolean handlesErrors() {
        return handlesErrors;
    }

    private void step() throws SQLException {
        if (in.accept(";")) {
            return;
        }
        if (in.at("#") || in.at(")")) {
            // An option may change what names mean.
            throw in.syntaxError();
        } else if (in.accept("<<")) {
            in.name();
            in.expect(">>");
        } else if (in.acceptAny("declare", "begin")) {
            declaring = in.peek(-1).is("declare");
            in.accept("atomic");
        } else if (declaring) {
            declaration();
        } else if (in.peek(1).isAny(AFTER_A_TARGET)) {
            int start = in.position();
            targets(":=", "=");
            in.moveTo(start);
            expression(":=", "=");
            expression(";");
        } else if (in.peek().kind() != Token.Kind.WORD || !control(in.peek().value())) {
            statement();
        }
    }

    private boolean control(String word) throws SQLException {
        in.next();
        switch (word) {
            case "else", "loop" -> {}
            case "exception" -> handlesErrors = true;
            case "end" -> in.skipTo(";");
            case "if", "elsif", "elseif", "when" -> expression("then");
            case "case" -> {
                expression("when");
                expression("then");
            }
            case "while" -> expression("loop");
            case "perform", "assert" -> expression(";");
            case "get" -> targets(";");
            case "for", "foreach" -> loop();
            case "call" -> call();
            case "exit", "continue" -> {
                in.skipTo("when", ";");
                in.accept("when");
                expression(";");
            }
            case "raise" -> {
                in.acceptAny("debug", "log", "info", "notice", "warning", "exception");
                expression("using", ";");
                if (in.peek(-1).is("using")) {
                    expression(";");
                }
            }
            case "return" -> {
                if (!in.accept("query")) {
                    in.accept("next");
                    expression(";");
                }
            }
            case "open" -> expression("for", ";");
            default -> {
                in.moveTo(in.position() - 1);
                return false;
            }
        }
        return true;
    }

    private void declaration() throws SQLException {
        assigned.add(in.name());
        if (in.at("alias")) {
            targets(";");
        } else if (in.accept("cursor") || in.accept("scroll", "cursor") || in.accept("no", "scroll", "cursor")) {
            int start = in.position();
            in.skipTo("for", "is");
            assignAllSince(start);
            in.next();
            statement();
        } else if (in.skipTo(":=", "=", "default", ";") && !in.next().is(";")) {
            expression(";");
        }
    }

    private void loop() {
        targets("in");
        in.acceptAny("reverse", "array");
        int start = in.position();
        in.skipTo("..", "loop");
        boolean counts = in.at("..");
        in.moveTo(start);
        if (counts) {
            expression("..");
            expression("by", "loop");
            if (in.peek(-1).is("by")) {
                expression("loop");
            }
        } else {
            String source = upTo("loop");
            boolean query = Source.canonical(source).kind() != Source.Kind.UTILITY;
            statements.add(query ? source : "SELECT " + source);
        }
    }

    private void call() throws SQLException {
        int start = in.position();
        List<String> name = in.qualifiedName();
        in.moveTo(start);
        expression(";");
        if (hasOutputs.test(name.get(name.size() - 1))) {
            assignAllSince(start);
        }
    }

    private void statement() throws SQLException {
        StringBuilder sql = new StringBuilder(upTo("into", ";"));
        while (in.peek(-1).is("into")) {
            if (in.peek(-2).is("insert") || in.peek(-2).is("merge")) {
                sql.append(" INTO");
            } else {
                in.accept("strict");
                do {
                    assigned.add(variable(in.next()));
                } while (in.acceptAny(",", "."));
            }
            if (in.atEnd() || in.at(")")) {
                throw in.syntaxError();
            }
            sql.append(' ').append(upTo("into", ";"));
        }
        statements.add(sql.toString());
    }

    /** PL/pgSQL puts SELECT before an expression too, so one can have a FROM clause. */
    private void expression(String... ends) {
        statements.add("SELECT " + upTo(ends));
    }

    /** Passes variables that are set, but not their subscripts, and then the token that ends them. */
    private void targets(String... ends) {
        while (!in.atEnd() && !in.acceptAny(ends)) {
            assigned.add(variable(in.peek()));
            in.skip();
        }
    }

    private void assignAllSince(int start) {
        for (int back = start - in.position(); back < 0; back++) {
            assigned.add(variable(in.peek(back)));
        }
    }

    private static String variable(Token token) {
        return token.kind() == Token.Kind.PARAMETER ? "$" + token.value() : token.value();
    }

    /** The text before the first of these tokens, which it passes too. */
    private String upTo(String... ends) {
        int start = in.offset();
        in.skipTo(ends);
        String part = in.spanFrom(start).in(text);
        in.acceptAny(ends);
        return part;
    }
}
