package io.shardfold.internal.sql.plpgsql;

import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.sql.lex.Lexer;
import io.shardfold.internal.sql.lex.Token;
import io.shardfold.internal.sql.parse.TokenCursor;
import io.shardfold.internal.sql.plpgsql.Instruction.Alias;
import io.shardfold.internal.sql.plpgsql.Instruction.Assign;
import io.shardfold.internal.sql.plpgsql.Instruction.Block;
import io.shardfold.internal.sql.plpgsql.Instruction.Branch;
import io.shardfold.internal.sql.plpgsql.Instruction.Choice;
import io.shardfold.internal.sql.plpgsql.Instruction.Count;
import io.shardfold.internal.sql.plpgsql.Instruction.Cursor;
import io.shardfold.internal.sql.plpgsql.Instruction.Declaration;
import io.shardfold.internal.sql.plpgsql.Instruction.EachElement;
import io.shardfold.internal.sql.plpgsql.Instruction.EachRow;
import io.shardfold.internal.sql.plpgsql.Instruction.Handler;
import io.shardfold.internal.sql.plpgsql.Instruction.Iteration;
import io.shardfold.internal.sql.plpgsql.Instruction.Line;
import io.shardfold.internal.sql.plpgsql.Instruction.Loop;
import io.shardfold.internal.sql.plpgsql.Instruction.Run;
import io.shardfold.internal.sql.plpgsql.Instruction.Static;
import io.shardfold.internal.sql.plpgsql.Instruction.Target;
import io.shardfold.internal.sql.plpgsql.Instruction.Variable;
import io.shardfold.internal.sql.plpgsql.Instruction.While;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Parses blocks, declarations and control flow. The server has checked the code, so errors need not be as exact as its own. */
final class PlpgsqlParser {
    private static final Set<String> ENDS_OF_A_BODY = Set.of("end", "else", "elsif", "elseif", "when", "exception");

    private final String text;
    private final TokenCursor in;
    private final SqlPieces sql;
    private final SimpleInstructions simple;

    private boolean handlesErrors;
    private int line = 1;
    private int lineCountedTo;

    PlpgsqlParser(String text) {
        this.text = text;
        this.in = new TokenCursor(text, Lexer.lex(text));
        this.sql = new SqlPieces(in);
        this.simple = new SimpleInstructions(in, sql);
    }

    Program program() throws SQLException {
        Program.Conflict conflict = Program.Conflict.ERROR;
        while (in.accept("#")) {
            boolean aboutConflicts = in.next().is("variable_conflict");
            String value = in.name();
            if (aboutConflicts) {
                conflict = value.equals("use_column")
                        ? Program.Conflict.USE_COLUMN
                        : value.equals("use_variable") ? Program.Conflict.USE_VARIABLE : conflict;
            }
        }
        int start = in.offset();
        Block block = block(label());
        in.accept(";");
        if (!in.atEnd()) {
            throw in.syntaxError();
        }
        return new Program(
                block,
                start,
                conflict,
                sql.statements,
                sql.assigned,
                sql.passed,
                simple.returned,
                handlesErrors,
                simple.endsTransactions);
    }

    private @Nullable String label() throws SQLException {
        if (!in.accept("<<")) {
            return null;
        }
        String label = in.name();
        in.expect(">>");
        return label;
    }

    private Block block(@Nullable String label) throws SQLException {
        List<Declaration> declarations = new ArrayList<>();
        while (!in.accept("begin")) {
            if (!in.accept("declare")) {
                declarations.add(declaration());
                in.expect(";");
            }
        }
        List<Line> body = body();
        List<Handler> handlers = new ArrayList<>();
        for (in.accept("exception"); in.accept("when"); ) {
            List<String> conditions = new ArrayList<>();
            do {
                in.accept("sqlstate");
                conditions.add(in.next().value());
            } while (in.accept("or"));
            in.expect("then");
            handlers.add(new Handler(conditions, body()));
            handlesErrors = true;
        }
        end();
        return new Block(label, declarations, body, handlers);
    }

    /** Passes END, the word after it, and any label. */
    private void end(String... word) throws SQLException {
        in.expect("end");
        in.expect(word);
        if (in.peek().isName()) {
            in.next();
        }
    }

    private Declaration declaration() throws SQLException {
        String name = in.name();
        sql.assigned.add(name);
        if (in.accept("alias", "for")) {
            List<String> of = sql.names();
            sql.assigned.add(String.join(".", of));
            return new Alias(name, of);
        }
        String scroll = SimpleInstructions.scroll(in);
        if (in.accept("cursor")) {
            List<Variable> parameters = in.at("(")
                    ? in.parenthesizedList(() -> new Variable(in.name(), sql.upTo(","), "", false, null))
                    : List.of();
            parameters.forEach(parameter -> sql.assigned.add(parameter.name()));
            in.expectAny("for", "is");
            return new Cursor(
                    name, scroll, parameters, sql.statement(sql.upTo(";")).sql());
        }
        in.accept("constant");
        String type = sql.upTo("collate", "not", ":=", "=", "default", ";");
        String collation = in.accept("collate") ? " COLLATE " + Quote.qualified(in.qualifiedName()) : "";
        boolean notNull = in.accept("not", "null");
        return new Variable(
                name, type, collation, notNull, in.acceptAny(":=", "=", "default") ? sql.expression(";") : null);
    }

    private List<Line> body() throws SQLException {
        List<Line> body = new ArrayList<>();
        while (simple.atAssignment() || !in.atAny(ENDS_OF_A_BODY)) {
            if (!in.accept("null", ";")) {
                body.add(line());
                in.expect(";");
            }
        }
        return body;
    }

    private Line line() throws SQLException {
        String label = label();
        for (; lineCountedTo < in.offset(); lineCountedTo++) {
            line += text.charAt(lineCountedTo) == '\n' ? 1 : 0;
        }
        int number = line;
        String word = simple.atAssignment() || in.peek().kind() != Token.Kind.WORD
                ? ""
                : in.peek().value();
        Instruction instruction =
                switch (word) {
                    case "declare", "begin" -> block(label);
                    case "if" -> choice(false);
                    case "case" -> choice(true);
                    case "loop", "while", "for", "foreach" -> loop(label);
                    default -> simple.read(word);
                };
        String kind = instruction instanceof Assign
                ? "assignment"
                : instruction instanceof Run run && run.command() instanceof Static
                        ? "SQL statement"
                        : word.toUpperCase(Locale.ROOT);
        return new Line(number, kind, instruction);
    }

    private Choice choice(boolean isCase) throws SQLException {
        String subject = isCase && in.accept("case") && !in.at("when") ? sql.expression("when") : null;
        List<Branch> branches = new ArrayList<>();
        while (isCase ? in.accept("when") : in.acceptAny("if", "elsif", "elseif")) {
            String test = sql.expression("then");
            in.expect("then");
            branches.add(new Branch(test, body()));
        }
        List<Line> otherwise = in.accept("else") ? body() : null;
        end(isCase ? "case" : "if");
        return new Choice(isCase, subject, branches, otherwise);
    }

    private Loop loop(@Nullable String label) throws SQLException {
        Iteration over;
        if (in.accept("for")) {
            over = forLoop();
        } else if (in.accept("foreach")) {
            List<Target> targets = sql.targets();
            int slice = in.accept("slice")
                    ? Integer.parseInt(in.expect(Token.Kind.NUMBER).value())
                    : 0;
            in.expect("in", "array");
            over = new EachElement(targets, slice, sql.expression("loop"));
        } else {
            over = new While(in.accept("while") ? sql.expression("loop") : "true");
        }
        in.expect("loop");
        List<Line> body = body();
        end("loop");
        return new Loop(label, over, body);
    }

    private Iteration forLoop() throws SQLException {
        List<Target> targets = sql.targets();
        in.expect("in");
        int start = in.position();
        in.skipTo("..", "loop");
        boolean counts = in.at("..");
        in.moveTo(start);
        if (counts) {
            boolean reverse = in.accept("reverse");
            String from = sql.expression("..");
            in.expect("..");
            String to = sql.expression("by", "loop");
            return new Count(
                    targets.get(0).names().get(0), reverse, from, to, in.accept("by") ? sql.expression("loop") : "1");
        }
        boolean isQuery = !in.atIdentifier()
                || in.atAny(Set.of(
                        "execute", "insert", "update", "delete", "merge", "values", "explain", "show", "fetch",
                        "call"));
        return new EachRow(targets, isQuery ? sql.query("loop") : sql.ofCursor(sql.names()));
    }
}
