package io.shardfold.internal.sql.parse;

import io.shardfold.internal.sql.lex.Span;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Query.Limit;
import io.shardfold.internal.sql.tree.Query.Lock;
import io.shardfold.internal.sql.tree.Query.SortKey;
import io.shardfold.internal.sql.tree.Query.Window;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The grammar of GROUP BY, windows, ORDER BY, LIMIT and locking. */
final class ClauseParser extends PartParser {
    private static final Set<String> WINDOW_WORDS = Keywords.words("partition range rows groups");
    private static final Set<String> ROW_WORDS = Keywords.words("row rows");

    ClauseParser(Parser parser) {
        super(parser);
    }

    Query.@Nullable GroupBy groupBy() throws SQLException {
        int start = in.offset();
        if (!in.accept("group", "by")) {
            return null;
        }
        in.acceptAny("all", "distinct");
        List<Expr> keys = in.list(this::groupKey);
        return new Query.GroupBy(in.spanFrom(start), keys);
    }

    private Expr groupKey() throws SQLException {
        int start = in.offset();
        if (in.accept("(", ")")) {
            return operation(start, "ROW");
        }
        if (in.accept("grouping", "sets")) {
            parser.enter();
            return parser.leave(operation(start, "GROUPING SETS", in.parenthesizedList(this::groupKey)));
        }
        if (in.at("rollup", "(") || in.at("cube", "(")) {
            return operation(start, in.next().value().toUpperCase(Locale.ROOT), parenthesizedExprs());
        }
        return expr();
    }

    Window window() throws SQLException {
        in.expect("(");
        String base = in.atIdentifier() && !in.atAny(WINDOW_WORDS) ? in.identifier() : null;
        List<Expr> partitionBy = in.accept("partition", "by") ? in.list(this::expr) : List.of();
        List<SortKey> orderBy = orderBy();
        List<Expr> frame = in.acceptAny("range", "rows", "groups") ? frameOffsets() : List.of();
        in.expect(")");
        return new Window(base, partitionBy, orderBy, frame);
    }

    private List<Expr> frameOffsets() throws SQLException {
        List<Expr> offsets = new ArrayList<>();
        if (in.accept("between")) {
            frameBound(offsets);
            in.expect("and");
        }
        frameBound(offsets);
        if (in.accept("exclude") && !in.accept("current", "row") && !in.accept("no", "others")) {
            in.expectAny("group", "ties");
        }
        return List.copyOf(offsets);
    }

    private void frameBound(List<Expr> offsets) throws SQLException {
        if (!in.accept("current", "row")
                && !in.accept("unbounded", "preceding")
                && !in.accept("unbounded", "following")) {
            offsets.add(expr());
            in.expectAny("preceding", "following");
        }
    }

    List<SortKey> orderBy() throws SQLException {
        return in.accept("order", "by") ? in.list(this::sortKey) : List.of();
    }

    private SortKey sortKey() throws SQLException {
        int start = in.offset();
        Expr expr = expr();
        String using = in.accept("using") ? parser.expressions.symbol() : null;
        boolean descending = using == null && !in.accept("asc") && in.accept("desc");
        String nulls = in.accept("nulls") ? in.expectAny("first", "last") : null;
        return new SortKey(in.spanFrom(start), expr, descending, using, nulls);
    }

    @Nullable
    Limit limit() throws SQLException {
        int start = in.offset();
        int first = in.position();
        Expr offset = offset();
        Expr count = null;
        boolean withTies = false;
        if (in.accept("limit")) {
            count = in.accept("all") ? null : expr();
        } else if (in.accept("fetch")) {
            count = fetchCount();
            withTies = in.accept("with", "ties");
            if (!withTies) {
                in.expect("only");
            }
        }
        offset = offset == null ? offset() : offset;
        return in.position() == first ? null : new Limit(in.spanFrom(start), count, offset, withTies);
    }

    private @Nullable Expr offset() throws SQLException {
        if (!in.accept("offset")) {
            return null;
        }
        Expr offset = expr();
        in.acceptAny("row", "rows");
        return offset;
    }

    private Expr fetchCount() throws SQLException {
        in.expectAny("first", "next");
        Expr count = in.atAny(ROW_WORDS) && !in.peek(1).isAny(ROW_WORDS)
                ? new Expr.Literal(new Span(in.offset(), in.offset()), Expr.Literal.Kind.NUMBER, "1")
                : expr();
        in.expectAny("row", "rows");
        return count;
    }

    List<Lock> locks() throws SQLException {
        if (!in.at("for") || in.accept("for", "read", "only")) {
            return List.of();
        }
        List<Lock> locks = new ArrayList<>();
        while (in.at("for")) {
            locks.add(lock());
        }
        return List.copyOf(locks);
    }

    private Lock lock() throws SQLException {
        int start = in.next().start();
        String qualifier = in.accept("no", "key") ? "NO KEY " : in.accept("key") ? "KEY " : "";
        String strength = qualifier + in.expectAny("update", "share").toUpperCase(Locale.ROOT);
        List<String> of = in.accept("of") ? in.list(in::identifier) : List.of();
        boolean skipLocked = in.accept("skip", "locked");
        boolean noWait = !skipLocked && in.accept("nowait");
        return new Lock(in.spanFrom(start), strength, of, skipLocked, noWait);
    }
}
