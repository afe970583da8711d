package io.shardfold.internal.sql.parse;

import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Query.SortKey;
import io.shardfold.internal.sql.tree.Query.Window;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The grammar of function calls, with the clauses of aggregates and window functions. */
final class CallParser extends PartParser {
    private static final Set<String> WITHOUT_PARENTHESES = Keywords.words("""
            current_catalog current_date current_role current_schema current_time current_timestamp current_user
            localtime localtimestamp session_user system_user user""");

    /** What stands between a call's parentheses, and the function that it makes the call mean. */
    record Arguments(List<String> function, List<Expr> values, boolean distinct, List<SortKey> orderBy) {}

    CallParser(Parser parser) {
        super(parser);
    }

    boolean atCall() {
        if (in.atAny(WITHOUT_PARENTHESES)) {
            return !in.peek(1).is(".");
        }
        int ahead = 1;
        while (in.peek(ahead).is(".") && in.peek(ahead + 1).isName()) {
            ahead += 2;
        }
        return Keywords.isTypeOrFunction(in.peek()) && (in.peek(ahead).is("(") || in.at("collation", "for", "("));
    }

    Expr call() throws SQLException {
        int start = in.offset();
        if (in.at("json_array", "(") && jsonArrayHoldsQuery()) {
            return jsonArrayOfQuery(start);
        }
        Arguments arguments = nameAndArguments();
        List<SortKey> orderBy =
                in.accept("within", "group") ? in.parenthesized(parser.clauses::orderBy) : arguments.orderBy();
        Expr filter = in.accept("filter") ? in.parenthesized(this::filter) : null;
        Window over = over();
        return new Expr.Call(
                in.spanFrom(start),
                arguments.function(),
                arguments.values(),
                arguments.distinct(),
                orderBy,
                filter,
                over);
    }

    private Arguments nameAndArguments() throws SQLException {
        if (in.accept("collation", "for")) {
            return in.parenthesized(() -> arguments(List.of("pg_collation_for")));
        }
        if (in.atAny(KeywordArguments.FUNCTIONS) && in.peek(1).is("(")) {
            String function = in.next().value();
            return in.parenthesized(new KeywordArguments(parser, function)::read);
        }
        List<String> name = in.qualifiedName();
        return in.at("(") ? in.parenthesized(() -> arguments(name)) : new Arguments(name, List.of(), false, List.of());
    }

    private Arguments arguments(List<String> function) throws SQLException {
        if (in.at(")") || in.accept("*")) {
            return new Arguments(function, List.of(), false, List.of());
        }
        boolean distinct = !in.accept("all") && in.accept("distinct");
        return new Arguments(function, in.list(this::argument), distinct, parser.clauses.orderBy());
    }

    Expr argument() throws SQLException {
        int start = in.offset();
        return in.accept("variadic") ? operation(start, "VARIADIC", namedArgument()) : namedArgument();
    }

    private Expr namedArgument() throws SQLException {
        int start = in.offset();
        if (in.peek().isName() && (in.peek(1).is("=>") || in.peek(1).is(":="))) {
            in.moveTo(in.position() + 2);
            return operation(start, "=>", expr());
        }
        return expr();
    }

    private Expr filter() throws SQLException {
        in.expect("where");
        return expr();
    }

    private @Nullable Window over() throws SQLException {
        if (!in.accept("over")) {
            return null;
        }
        return in.at("(") ? parser.clauses.window() : new Window(in.identifier(), List.of(), List.of(), List.of());
    }

    /** {@code JSON_ARRAY((SELECT 1))} has one value, where {@code JSON_ARRAY(SELECT 1)} has one for each row. */
    private boolean jsonArrayHoldsQuery() {
        int first = in.position();
        in.next();
        boolean query = in.atParenthesizedQuery();
        in.next();
        if (query && in.at("(")) {
            in.skip();
            query = !in.at(")");
        }
        in.moveTo(first);
        return query;
    }

    private Expr jsonArrayOfQuery(int start) throws SQLException {
        in.expect("json_array", "(");
        Query query = parser.queries.query();
        if (in.at("format") || in.at("returning")) {
            in.skipTo(")");
        }
        in.expect(")");
        return new Expr.Subquery(in.spanFrom(start), Expr.Subquery.Kind.ARRAY, null, "", query);
    }
}
