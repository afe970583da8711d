package io.shardfold.internal.sql.parse;

import io.shardfold.internal.sql.lex.Span;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.From;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Query.Body;
import io.shardfold.internal.sql.tree.Query.Cte;
import io.shardfold.internal.sql.tree.Query.Item;
import io.shardfold.internal.sql.tree.Query.Select;
import io.shardfold.internal.sql.tree.Query.Window;
import io.shardfold.internal.sql.tree.Query.With;
import io.shardfold.internal.sql.tree.Tree;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The grammar of queries: WITH, set operations, SELECT, VALUES and TABLE. */
final class QueryParser extends PartParser {
    private static final Set<String> ENDS_SELECT_LIST = Keywords.words(
            ") ; from into where group having window order limit offset fetch for union intersect except on returning with");

    QueryParser(Parser parser) {
        super(parser);
    }

    Tree tree() throws SQLException {
        parser.enter();
        int start = in.offset();
        With with = with();
        return parser.leave(parser.writes.atWrite() ? parser.writes.write(start, with) : query(start, with));
    }

    Query query() throws SQLException {
        parser.enter();
        return parser.leave(query(in.offset(), with()));
    }

    Query parenthesized() throws SQLException {
        in.expect("(");
        Query query = query();
        in.expect(")");
        return query;
    }

    private Query query(int start, @Nullable With with) throws SQLException {
        Body body = unions();
        int afterBody = in.position();
        List<Query.SortKey> orderBy = parser.clauses.orderBy();
        List<Query.Lock> locksFirst = parser.clauses.locks();
        Query.Limit limit = parser.clauses.limit();
        List<Query.Lock> locks = locksFirst.isEmpty() ? parser.clauses.locks() : locksFirst;
        if (with == null && in.position() == afterBody) {
            return alone(body);
        }
        return new Query(in.spanFrom(start), with, body, orderBy, limit, locks);
    }

    private static Query alone(Body body) {
        return body instanceof Query.Nested nested
                ? nested.query()
                : new Query(body.span(), null, body, List.of(), null, List.of());
    }

    private Body unions() throws SQLException {
        Body left = intersections();
        while (in.acceptAny("union", "except")) {
            left = setOperation(left, this::intersections);
        }
        return left;
    }

    private Body intersections() throws SQLException {
        Body left = term();
        while (in.accept("intersect")) {
            left = setOperation(left, this::term);
        }
        return left;
    }

    private Body setOperation(Body left, TokenCursor.Reader<Body> operand) throws SQLException {
        String operator = in.peek(-1).value().toUpperCase(Locale.ROOT);
        boolean all = !in.accept("distinct") && in.accept("all");
        Body right = operand.read();
        return new Query.SetOperation(left.span().through(right.span()), operator, all, alone(left), alone(right));
    }

    private Body term() throws SQLException {
        int start = in.offset();
        if (in.at("(")) {
            Query inner = parenthesized();
            return new Query.Nested(in.spanFrom(start), inner);
        }
        if (in.accept("values")) {
            List<Expr.Operation> rows = ValuesRows.read(this);
            return new Query.Values(in.spanFrom(start), rows);
        }
        return in.at("table") ? table(start) : select(start);
    }

    Expr.Operation row() throws SQLException {
        return operation(in.offset(), "ROW", parenthesizedExprs());
    }

    private Body table(int start) throws SQLException {
        Span word = in.next().span();
        List<Item> star = List.of(new Item(word, new Expr.Star(word, List.of()), null));
        List<From> from = List.of(parser.from.relation());
        return new Select(in.spanFrom(start), null, star, from, null, null, null, Map.of(), null);
    }

    private Body select(int start) throws SQLException {
        in.expect("select");
        Query.Distinct distinct = in.accept("all") ? null : distinct();
        List<Item> items = in.atEnd() || in.atAny(ENDS_SELECT_LIST) ? List.of() : items();
        skipInto();
        List<From> from = in.accept("from") ? parser.from.list() : List.of();
        Expr where = exprAfter("where");
        Query.GroupBy groupBy = parser.clauses.groupBy();
        Expr having = exprAfter("having");
        int windowStart = in.offset();
        Map<String, Window> windows = in.accept("window") ? windows() : Map.of();
        Span windowClause = windows.isEmpty() ? null : in.spanFrom(windowStart);
        return new Select(in.spanFrom(start), distinct, items, from, where, groupBy, having, windows, windowClause);
    }

    private Query.@Nullable Distinct distinct() throws SQLException {
        int start = in.offset();
        if (!in.accept("distinct")) {
            return null;
        }
        List<Expr> on = in.accept("on") ? parenthesizedExprs() : List.of();
        return new Query.Distinct(in.spanFrom(start), on);
    }

    List<Item> items() throws SQLException {
        return in.list(this::item);
    }

    private Item item() throws SQLException {
        int start = in.offset();
        if (in.accept("*")) {
            return new Item(in.spanFrom(start), new Expr.Star(in.spanFrom(start), List.of()), null);
        }
        Expr expr = expr();
        String alias = in.accept("as") || Keywords.isBareLabel(in.peek()) ? in.name() : null;
        return new Item(in.spanFrom(start), expr, alias);
    }

    private void skipInto() throws SQLException {
        if (!in.accept("into")) {
            return;
        }
        // Each of these words can also be the table's name.
        for (String word : List.of("local", "global", "temporary", "temp", "unlogged", "table")) {
            if (Keywords.isIdentifier(in.peek(1)) || in.peek(1).is("table")) {
                in.accept(word);
            }
        }
        in.qualifiedName();
    }

    private Map<String, Window> windows() throws SQLException {
        Map<String, Window> windows = new LinkedHashMap<>();
        do {
            String name = in.identifier();
            in.expect("as");
            windows.put(name, parser.clauses.window());
        } while (in.accept(","));
        return Collections.unmodifiableMap(windows);
    }

    private @Nullable With with() throws SQLException {
        int start = in.offset();
        if (!in.accept("with")) {
            return null;
        }
        boolean recursive = Keywords.isIdentifier(in.peek(1)) && in.accept("recursive");
        List<Cte> ctes = in.list(this::cte);
        return new With(in.spanFrom(start), recursive, ctes);
    }

    private Cte cte() throws SQLException {
        int start = in.offset();
        String name = in.identifier();
        List<String> columns = in.optionalNames();
        in.expect("as");
        in.accept("not");
        in.accept("materialized");
        Tree body = in.parenthesized(this::tree);
        List<String> added = searchAndCycleColumns();
        return new Cte(in.spanFrom(start), name, columns, body, added);
    }

    private List<String> searchAndCycleColumns() throws SQLException {
        List<String> added = new ArrayList<>();
        if (in.accept("search")) {
            in.expectAny("depth", "breadth");
            in.expect("first", "by");
            added.add(columnAfterSet());
        }
        if (in.accept("cycle")) {
            added.add(columnAfterSet());
            if (in.accept("to")) {
                expr();
                in.expect("default");
                expr();
            }
            in.expect("using");
            added.add(in.identifier());
        }
        return List.copyOf(added);
    }

    private String columnAfterSet() throws SQLException {
        in.list(in::identifier);
        in.expect("set");
        return in.identifier();
    }
}
