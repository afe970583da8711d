package io.shardfold.internal.sql.plpgsql;

import io.shardfold.internal.sql.lex.Token;
import io.shardfold.internal.sql.parse.TokenCursor;
import io.shardfold.internal.sql.plpgsql.Instruction.Assert;
import io.shardfold.internal.sql.plpgsql.Instruction.Assign;
import io.shardfold.internal.sql.plpgsql.Instruction.Call;
import io.shardfold.internal.sql.plpgsql.Instruction.Close;
import io.shardfold.internal.sql.plpgsql.Instruction.Diagnostic;
import io.shardfold.internal.sql.plpgsql.Instruction.Diagnostics;
import io.shardfold.internal.sql.plpgsql.Instruction.Dynamic;
import io.shardfold.internal.sql.plpgsql.Instruction.EndTransaction;
import io.shardfold.internal.sql.plpgsql.Instruction.Fetch;
import io.shardfold.internal.sql.plpgsql.Instruction.Jump;
import io.shardfold.internal.sql.plpgsql.Instruction.Open;
import io.shardfold.internal.sql.plpgsql.Instruction.Perform;
import io.shardfold.internal.sql.plpgsql.Instruction.Raise;
import io.shardfold.internal.sql.plpgsql.Instruction.Return;
import io.shardfold.internal.sql.plpgsql.Instruction.ReturnNext;
import io.shardfold.internal.sql.plpgsql.Instruction.ReturnQuery;
import io.shardfold.internal.sql.plpgsql.Instruction.Run;
import io.shardfold.internal.sql.plpgsql.Instruction.Target;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;

/** Parses the statements of PL/pgSQL that hold no others. Each stops at its semicolon. */
final class SimpleInstructions {
    private static final Set<String> AFTER_A_TARGET = Set.of(":=", "=", "[", ".");
    private static final Set<String> LEVELS = Set.of("debug", "log", "info", "notice", "warning", "exception");
    private static final Set<String> DIRECTIONS =
            Set.of("next", "prior", "first", "last", "absolute", "relative", "forward", "backward", "all");

    final List<String> returned = new ArrayList<>();
    boolean endsTransactions;

    private final TokenCursor in;
    private final SqlPieces sql;

    SimpleInstructions(TokenCursor in, SqlPieces sql) {
        this.in = in;
        this.sql = sql;
    }

    /** A variable may have the name of a statement. */
    boolean atAssignment() {
        return in.peek(1).isAny(AFTER_A_TARGET);
    }

    static String scroll(TokenCursor in) {
        return in.accept("no", "scroll") ? "NO SCROLL" : in.accept("scroll") ? "SCROLL" : "";
    }

    /** {@code word} is the keyword that comes next, if any does. */
    Instruction read(String word) throws SQLException {
        if (atAssignment()) {
            Target target = sql.target();
            in.expectAny(":=", "=");
            return new Assign(target, sql.expression(";"));
        }
        in.next();
        return switch (word) {
            case "exit", "continue" ->
                new Jump(
                        word.equals("exit"),
                        in.at(";") || in.at("when") ? null : in.name(),
                        in.accept("when") ? sql.expression(";") : "true");
            case "return" -> returning();
            case "raise" -> raise();
            case "assert" -> new Assert(sql.expression(",", ";"), in.accept(",") ? sql.expression(";") : "NULL");
            case "perform" -> new Perform("SELECT " + sql.expression(";"));
            case "call" -> call();
            case "execute" -> execute();
            case "get" -> diagnostics();
            case "open" -> open();
            case "fetch", "move" -> fetch();
            case "close" -> new Close(sql.names());
            case "commit", "rollback" -> {
                endsTransactions = true;
                yield new EndTransaction(
                        word.equals("commit"), !in.accept("and", "no", "chain") && in.accept("and", "chain"));
            }
            default -> {
                in.moveTo(in.position() - 1);
                yield statement();
            }
        };
    }

    private Instruction returning() throws SQLException {
        if (in.accept("query")) {
            return new ReturnQuery(sql.query(";"));
        }
        boolean next = in.accept("next");
        String value = in.at(";") ? null : sql.expression(";");
        returned.add(String.valueOf(value));
        return next ? new ReturnNext(value) : new Return(value);
    }

    private Raise raise() throws SQLException {
        String level = in.atAny(LEVELS) ? in.next().value() : "exception";
        String condition = null;
        String format = null;
        if (in.peek().kind() == Token.Kind.STRING) {
            format = in.next().value();
        } else if (!in.at(";") && !in.at("using")) {
            in.accept("sqlstate");
            condition = in.next().value();
        }
        List<String> values = in.accept(",") ? sql.expressions("using", ";") : List.of();
        Map<String, String> options = new LinkedHashMap<>();
        while (in.acceptAny("using", ",")) {
            String option = in.name();
            in.expectAny(":=", "=");
            options.put(option, sql.expression(",", ";"));
        }
        return new Raise(level, condition, format, values, options);
    }

    /** Any variable that is a whole argument may be an output. */
    private Call call() throws SQLException {
        int start = in.position();
        String call = sql.expression(";");
        for (int back = start - in.position(); back < 0; back++) {
            Token token = in.peek(back);
            if (in.peek(back + 1).is(",") || in.peek(back + 1).is(")")) {
                sql.passed.add(token.kind() == Token.Kind.PARAMETER ? "$" + token.value() : token.value());
            }
        }
        return new Call("CALL " + call);
    }

    private Run execute() throws SQLException {
        String text = sql.expression("into", "using", ";");
        List<String> using = List.of();
        List<Target> into = List.of();
        boolean strict = false;
        while (!in.at(";")) {
            if (in.expectAny("into", "using").equals("into")) {
                strict = in.accept("strict");
                into = sql.targets();
            } else {
                using = sql.expressions("into", ";");
            }
        }
        return new Run(new Dynamic(text, using), into, strict);
    }

    private Diagnostics diagnostics() throws SQLException {
        in.acceptAny("current", "stacked");
        in.expect("diagnostics");
        return new Diagnostics(in.list(() -> {
            Target target = sql.target();
            in.expectAny(":=", "=");
            return new Diagnostic(target, in.name());
        }));
    }

    private Open open() throws SQLException {
        List<String> cursor = sql.names();
        String scroll = scroll(in);
        return new Open(cursor, scroll, in.accept("for") ? sql.query(";") : sql.ofCursor(cursor));
    }

    private Fetch fetch() throws SQLException {
        int start = in.position();
        in.skipTo("from", "in", "into", ";");
        boolean directed = in.at("from") || in.at("in");
        in.moveTo(start);
        StringJoiner direction = new StringJoiner(" ");
        while (directed && in.atAny(DIRECTIONS)) {
            direction.add(in.next().value());
        }
        String count = directed && !in.at("from") && !in.at("in") ? sql.expression("from", "in") : null;
        in.acceptAny("from", "in");
        return new Fetch(direction.toString(), count, sql.names(), in.accept("into") ? sql.targets() : List.of());
    }

    /** INTO may stand almost anywhere. */
    private Run statement() throws SQLException {
        boolean imports = in.at("import");
        StringBuilder text = new StringBuilder(sql.upTo("into", ";"));
        List<Target> into = List.of();
        boolean strict = false;
        while (in.accept("into")) {
            if (imports || in.peek(-2).is("insert") || in.peek(-2).is("merge")) {
                text.append(" INTO");
            } else {
                strict = in.accept("strict");
                into = sql.targets();
            }
            text.append(' ').append(sql.upTo("into", ";"));
        }
        return new Run(sql.statement(text.toString()), into, strict);
    }
}
