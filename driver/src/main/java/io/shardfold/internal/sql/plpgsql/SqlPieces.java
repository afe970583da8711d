package io.shardfold.internal.sql.plpgsql;

import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.sql.lex.Token;
import io.shardfold.internal.sql.parse.TokenCursor;
import io.shardfold.internal.sql.plpgsql.Instruction.Argument;
import io.shardfold.internal.sql.plpgsql.Instruction.Command;
import io.shardfold.internal.sql.plpgsql.Instruction.Dynamic;
import io.shardfold.internal.sql.plpgsql.Instruction.OfCursor;
import io.shardfold.internal.sql.plpgsql.Instruction.PathPiece;
import io.shardfold.internal.sql.plpgsql.Instruction.Static;
import io.shardfold.internal.sql.plpgsql.Instruction.Target;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Cuts the SQL and the variables out of PL/pgSQL, and keeps a list of them for those who reason about the code. */
final class SqlPieces {
    final List<String> statements = new ArrayList<>();
    final Set<String> assigned = new HashSet<>();
    final Set<String> passed = new HashSet<>();

    private final TokenCursor in;

    SqlPieces(TokenCursor in) {
        this.in = in;
    }

    /** The text before the first of these tokens, at which it stops. */
    String upTo(String... ends) throws SQLException {
        int start = in.offset();
        if (!in.skipTo(ends) && !in.at(")")) {
            throw in.syntaxError();
        }
        return in.textFrom(start);
    }

    String expression(String... ends) throws SQLException {
        String text = upTo(ends);
        statements.add("SELECT " + text);
        return text;
    }

    List<String> expressions(String... ends) throws SQLException {
        String[] orComma = Stream.concat(Stream.of(ends), Stream.of(",")).toArray(String[]::new);
        return in.list(() -> expression(orComma));
    }

    Static statement(String sql) {
        statements.add(sql);
        return new Static(sql);
    }

    /** A query, or EXECUTE with its text and values. */
    Command query(String end) throws SQLException {
        if (!in.accept("execute")) {
            return statement(upTo(end));
        }
        String text = expression("using", end);
        return new Dynamic(text, in.accept("using") ? expressions(end) : List.of());
    }

    OfCursor ofCursor(List<String> cursor) throws SQLException {
        return new OfCursor(cursor, in.at("(") ? in.parenthesizedList(this::argument) : List.of());
    }

    private Argument argument() throws SQLException {
        String name = in.peek(1).is(":=") || in.peek(1).is("=>") ? in.name() : null;
        in.acceptAny(":=", "=>");
        return new Argument(name, expression(","));
    }

    /** A name that may have a label before it and fields after it. A parameter is named {@code $n}. */
    List<String> names() throws SQLException {
        List<String> names = new ArrayList<>();
        do {
            names.add(in.peek().kind() == Token.Kind.PARAMETER ? "$" + in.next().value() : in.name());
        } while (in.accept("."));
        return names;
    }

    Target target() throws SQLException {
        List<String> names = names();
        assigned.add(String.join(".", names));
        List<PathPiece> path = new ArrayList<>();
        for (int depth = 0; depth > 0 || in.at("[") || in.at("."); ) {
            if (in.at(".")) {
                in.next();
                path.add(new PathPiece("." + Quote.name(in.name()), false));
            } else if (in.at("[") || in.at(":") || in.at("]")) {
                depth += in.at("[") ? 1 : in.at("]") ? -1 : 0;
                path.add(new PathPiece(in.next().value(), false));
            } else {
                path.add(new PathPiece(expression(":", "]"), true));
            }
        }
        return new Target(names, path);
    }

    List<Target> targets() throws SQLException {
        return in.list(this::target);
    }
}
