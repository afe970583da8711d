package io.shardfold.internal.sql.parse;

import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.From;
import io.shardfold.internal.sql.tree.From.Alias;
import io.shardfold.internal.sql.tree.From.Join;
import io.shardfold.internal.sql.tree.From.Table;
import io.shardfold.internal.sql.tree.Query;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The grammar of FROM: tables, subqueries, functions and joins. */
final class FromParser extends PartParser {
    private static final Set<String> STARTS_JOIN = Keywords.words("join inner left right full cross natural");

    FromParser(Parser parser) {
        super(parser);
    }

    List<From> list() throws SQLException {
        return in.list(this::entry);
    }

    From entry() throws SQLException {
        parser.enter();
        From left = primary();
        while (in.atAny(STARTS_JOIN)) {
            left = join(left);
        }
        return parser.leave(left);
    }

    private From join(From left) throws SQLException {
        int start = left.span().start();
        boolean cross = in.accept("cross");
        boolean natural = !cross && in.accept("natural");
        Join.Kind kind = joinKind();
        if (cross || natural) {
            From right = primary();
            return new Join(in.spanFrom(start), kind, left, right, natural, List.of(), null, null, null);
        }
        // A join that still waits for its condition takes in those that follow: a JOIN b JOIN c ON x ON y.
        From right = entry();
        if (in.accept("on")) {
            Expr on = expr();
            return new Join(in.spanFrom(start), kind, left, right, false, List.of(), null, on, null);
        }
        in.expect("using");
        List<String> using = in.parenthesizedList(in::identifier);
        String usingAlias = in.accept("as") ? in.identifier() : null;
        return new Join(in.spanFrom(start), kind, left, right, false, using, usingAlias, null, null);
    }

    private Join.Kind joinKind() throws SQLException {
        Join.Kind kind = Join.Kind.INNER;
        if (in.acceptAny("left", "right", "full")) {
            kind = Join.Kind.valueOf(in.peek(-1).value().toUpperCase(Locale.ROOT));
            in.accept("outer");
        } else {
            in.accept("inner");
        }
        in.expect("join");
        return kind;
    }

    private From primary() throws SQLException {
        int start = in.offset();
        boolean lateral = in.accept("lateral");
        if (in.atParenthesizedQuery()) {
            Query query = parser.queries.parenthesized();
            Alias alias = alias();
            return new From.Derived(in.spanFrom(start), lateral, query, alias);
        }
        if (in.at("(")) {
            return parenthesizedJoin(start);
        }
        boolean function = in.at("rows", "from") || in.at("cast") || (parser.calls.atCall() && !in.at("system_user"));
        return function ? functions(start) : table();
    }

    private From parenthesizedJoin(int start) throws SQLException {
        if (!(in.parenthesized(this::entry) instanceof Join join)) {
            in.moveTo(in.position() - 1);
            throw in.syntaxError();
        }
        Alias alias = alias();
        return new Join(
                in.spanFrom(start),
                join.kind(),
                join.left(),
                join.right(),
                join.natural(),
                join.using(),
                join.usingAlias(),
                join.on(),
                alias == null ? join.alias() : alias);
    }

    private From functions(int start) throws SQLException {
        List<Expr> calls = in.accept("rows", "from")
                ? in.parenthesizedList(this::rowsFromEntry)
                : List.of(parser.operands.operand());
        boolean ordinality = in.accept("with", "ordinality");
        Alias alias = in.at("as", "(") ? namelessAlias(calls.get(0)) : alias();
        return new From.Functions(in.spanFrom(start), calls, ordinality, alias);
    }

    private Expr rowsFromEntry() throws SQLException {
        Expr call = parser.operands.operand();
        if (in.accept("as")) {
            columns();
        }
        return call;
    }

    /** {@code f() AS (a int)} keeps the name of its function. */
    private Alias namelessAlias(Expr function) throws SQLException {
        int start = in.next().start();
        List<String> columns = columns();
        return new Alias(in.spanFrom(start), function instanceof Expr.Call call ? call.function() : "", columns);
    }

    private From table() throws SQLException {
        Table table = relation();
        Alias alias = alias();
        return withAlias(table, alias, sample());
    }

    private @Nullable List<Expr> sample() throws SQLException {
        if (!in.accept("tablesample")) {
            return null;
        }
        in.qualifiedName();
        List<Expr> arguments = new ArrayList<>(parenthesizedExprs());
        if (in.accept("repeatable")) {
            arguments.add(in.parenthesized(this::expr));
        }
        return arguments;
    }

    /** The table that a statement writes. It can have an alias, but not one that renames columns. */
    Table target(boolean bareAlias) throws SQLException {
        Table table = relation();
        int start = in.offset();
        if (in.accept("as") || (bareAlias && in.atIdentifier() && !in.at("set"))) {
            String name = in.identifier();
            return withAlias(table, new Alias(in.spanFrom(start), name, List.of()), null);
        }
        return table;
    }

    /** A table's name alone, with ONLY or a star. */
    Table relation() throws SQLException {
        int start = in.offset();
        boolean only = in.accept("only");
        List<String> name = only && in.at("(") ? in.parenthesized(this::tableName) : tableName();
        in.accept("*");
        return new Table(in.spanFrom(start), in.spanFrom(start), name, only, null, null);
    }

    private List<String> tableName() throws SQLException {
        if (!in.atIdentifier()) {
            throw in.syntaxError();
        }
        return in.qualifiedName();
    }

    private Table withAlias(Table table, @Nullable Alias alias, @Nullable List<Expr> sample) {
        return new Table(
                in.spanFrom(table.span().start()), table.nameSpan(), table.name(), table.only(), alias, sample);
    }

    private @Nullable Alias alias() throws SQLException {
        int start = in.offset();
        if (!in.accept("as") && !in.atIdentifier()) {
            return null;
        }
        String name = in.identifier();
        List<String> columns = in.at("(") ? columns() : List.of();
        return new Alias(in.spanFrom(start), name, columns);
    }

    private List<String> columns() throws SQLException {
        return in.parenthesizedList(this::column);
    }

    private String column() throws SQLException {
        String name = in.identifier();
        if (!in.at(",") && !in.at(")")) {
            TypeNames.read(in);
        }
        if (in.accept("collate")) {
            in.qualifiedName();
        }
        return name;
    }
}
