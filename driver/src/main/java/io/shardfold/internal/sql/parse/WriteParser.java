package io.shardfold.internal.sql.parse;

import io.shardfold.internal.sql.lex.Span;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.From;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Query.With;
import io.shardfold.internal.sql.tree.Write;
import io.shardfold.internal.sql.tree.Write.Assignment;
import io.shardfold.internal.sql.tree.Write.Returning;
import io.shardfold.internal.sql.tree.Write.Target;
import io.shardfold.internal.sql.tree.Write.When;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The grammar of INSERT, UPDATE, DELETE and MERGE. */
final class WriteParser extends PartParser {
    private static final Set<String> VERBS = Keywords.words("insert update delete merge");

    WriteParser(Parser parser) {
        super(parser);
    }

    boolean atWrite() {
        return in.atAny(VERBS);
    }

    Write write(int start, @Nullable With with) throws SQLException {
        return switch (in.next().value()) {
            case "insert" -> insert(start, with);
            case "update" -> update(start, with);
            case "delete" -> delete(start, with);
            default -> merge(start, with);
        };
    }

    private Write insert(int start, @Nullable With with) throws SQLException {
        in.expect("into");
        From.Table target = parser.from.target(false);
        List<Target> columns = in.at("(") && !in.atParenthesizedQuery() ? targets() : List.of();
        String overriding = overriding();
        int sourceStart = in.offset();
        Query source = in.accept("default", "values") ? null : parser.queries.query();
        Span sourceSpan = in.spanFrom(sourceStart);
        Write.OnConflict onConflict = in.at("on") ? onConflict() : null;
        Returning returning = returning();
        return new Write.Insert(
                in.spanFrom(start), with, target, columns, overriding, source, sourceSpan, onConflict, returning);
    }

    private @Nullable String overriding() throws SQLException {
        if (!in.accept("overriding")) {
            return null;
        }
        String kind = in.expectAny("system", "user");
        in.expect("value");
        return kind.toUpperCase(Locale.ROOT);
    }

    private Write.OnConflict onConflict() throws SQLException {
        int start = in.offset();
        in.expect("on", "conflict");
        List<Expr> keys = in.at("(") ? in.parenthesizedList(this::conflictKey) : List.of();
        Expr keyFilter = where();
        String constraint = in.accept("on", "constraint") ? in.identifier() : null;
        in.expect("do");
        if (in.accept("nothing")) {
            return new Write.OnConflict(in.spanFrom(start), keys, keyFilter, constraint, List.of(), null);
        }
        in.expect("update");
        List<Assignment> assignments = assignments();
        Expr where = where();
        return new Write.OnConflict(in.spanFrom(start), keys, keyFilter, constraint, assignments, where);
    }

    /** A collation or an operator class only helps to choose the index, so the key is what comes before them. */
    private Expr conflictKey() throws SQLException {
        Expr key = parser.operands.operand();
        if (in.peek().isName()) {
            in.skipTo(",");
        }
        return key;
    }

    private Write update(int start, @Nullable With with) throws SQLException {
        From.Table target = parser.from.target(true);
        List<Assignment> assignments = assignments();
        List<From> from = in.accept("from") ? parser.from.list() : List.of();
        Expr where = where();
        Returning returning = returning();
        return new Write.Update(in.spanFrom(start), with, target, assignments, from, where, returning);
    }

    private Write delete(int start, @Nullable With with) throws SQLException {
        in.expect("from");
        From.Table target = parser.from.target(true);
        List<From> using = in.accept("using") ? parser.from.list() : List.of();
        Expr where = where();
        Returning returning = returning();
        return new Write.Delete(in.spanFrom(start), with, target, using, where, returning);
    }

    private Write merge(int start, @Nullable With with) throws SQLException {
        in.expect("into");
        From.Table target = parser.from.target(true);
        in.expect("using");
        From source = parser.from.entry();
        in.expect("on");
        Expr on = expr();
        List<When> clauses = new ArrayList<>();
        do {
            clauses.add(when());
        } while (in.at("when"));
        Returning returning = returning();
        return new Write.Merge(in.spanFrom(start), with, target, source, on, List.copyOf(clauses), returning);
    }

    private When when() throws SQLException {
        int start = in.offset();
        When.Match match = match();
        Expr condition = exprAfter("and");
        in.expect("then");
        String verb = in.accept("do") ? in.expectAny("nothing") : in.expectAny("insert", "update", "delete");
        When.Action action = When.Action.valueOf(verb.toUpperCase(Locale.ROOT));
        List<Assignment> assignments = action == When.Action.UPDATE ? assignments() : List.of();
        List<Target> columns = action == When.Action.INSERT && in.at("(") ? targets() : List.of();
        List<Expr> values = action == When.Action.INSERT ? mergeValues() : List.of();
        return new When(in.spanFrom(start), match, condition, action, assignments, columns, values);
    }

    private When.Match match() throws SQLException {
        if (in.accept("when", "matched")) {
            return When.Match.MATCHED;
        }
        in.expect("when", "not", "matched");
        boolean bySource = in.accept("by") && in.expectAny("source", "target").equals("source");
        return bySource ? When.Match.NOT_MATCHED_BY_SOURCE : When.Match.NOT_MATCHED;
    }

    private List<Expr> mergeValues() throws SQLException {
        overriding();
        if (in.accept("default", "values")) {
            return List.of();
        }
        in.expect("values");
        return parenthesizedExprs();
    }

    private List<Assignment> assignments() throws SQLException {
        in.expect("set");
        return in.list(this::assignment);
    }

    private Assignment assignment() throws SQLException {
        int start = in.offset();
        boolean multiple = in.at("(");
        List<Target> targets = multiple ? targets() : List.of(target());
        in.expect("=");
        Expr value = expr();
        return new Assignment(in.spanFrom(start), targets, multiple, value);
    }

    private List<Target> targets() throws SQLException {
        return in.parenthesizedList(this::target);
    }

    private Target target() throws SQLException {
        int start = in.offset();
        String column = in.identifier();
        int afterName = in.position();
        List<Expr> subscripts = new ArrayList<>();
        while (in.at("[") || in.at(".")) {
            if (in.accept(".")) {
                in.skip();
            } else {
                subscripts.addAll(parser.operands.subscript());
            }
        }
        return new Target(in.spanFrom(start), column, in.position() > afterName, subscripts);
    }

    private @Nullable Expr where() throws SQLException {
        if (!in.accept("where")) {
            return null;
        }
        int start = in.offset();
        if (in.accept("current", "of")) {
            in.identifier();
            return operation(start, "CURRENT OF");
        }
        return expr();
    }

    private @Nullable Returning returning() throws SQLException {
        int start = in.offset();
        if (!in.accept("returning")) {
            return null;
        }
        if (in.accept("with")) {
            in.skip();
        }
        List<Query.Item> items = parser.queries.items();
        return new Returning(in.spanFrom(start), items);
    }
}
