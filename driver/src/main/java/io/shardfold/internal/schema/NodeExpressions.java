package io.shardfold.internal.schema;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.schema.blueprint.SchemaObject;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.ClockCalls;
import io.shardfold.internal.sql.Routines;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Walk;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The expressions that DDL has each node evaluate for its rows: a USING, or a volatile default. They must mean the same
 * on all nodes, which each have a clock, sequences and catalogs of their own.
 */
final class NodeExpressions {
    private static final String HEAD = "VALUES ";
    private static final Set<List<String>> STATEMENT_TIME =
            Set.of(List.of("statement_timestamp"), List.of("pg_catalog", "statement_timestamp"));

    private final StatementContext context;
    private @Nullable String statementTime;

    NodeExpressions(StatementContext context) {
        this.context = context;
    }

    /** Refuses a call of one of PostgreSQL's functions that only home can answer. */
    void refuseHomeCalls(SchemaObject column, String expression) throws SQLException {
        for (Expr.Call call : Walk.all(values(expression).tree(), Expr.Call.class)) {
            if (Routines.of(context.map(), call)
                    .filter(routine -> routine.builtIn() && routine.reach().home())
                    .isPresent()) {
                throw Errors.refusal(
                        "the new value of %s calls %s, which would give another answer on each node"
                                .formatted(column, call.function()),
                        "Change the column without it, and then set the values with an UPDATE.");
            }
        }
    }

    private static Source values(String expression) {
        return Source.canonical(HEAD + "(" + expression + ")");
    }

    /** The expression in parentheses, with a constant for each reading of the clock, since DDL takes no parameters. */
    String withOneClock(String expression) throws SQLException {
        Source pinned = values(
                ClockCalls.at(Quote.literal(context.now()), context.map()).inCode(expression));
        Splice text = new Splice(pinned.canonical());
        for (Expr part : Walk.all(pinned.tree(), Expr.class)) {
            if (part instanceof Expr.Cast cast && isNow(cast)) {
                text.replace(part.span(), constant(context.now(), cast.type()));
            } else if (part instanceof Expr.Call call && STATEMENT_TIME.contains(call.name())) {
                text.replace(part.span(), constant(statementTime(), "timestamptz"));
            }
        }
        return text.text().substring(HEAD.length());
    }

    private static boolean isNow(Expr.Cast cast) {
        return cast.operand() instanceof Expr.Literal literal
                && literal.value().equalsIgnoreCase("now")
                && cast.type().matches("(date|time(stamp)?(tz)?)\\b.*");
    }

    private static String constant(String time, String type) {
        return " CAST(CAST(%s AS timestamptz) AS %s) ".formatted(Quote.literal(time), type);
    }

    private String statementTime() throws SQLException {
        if (statementTime == null) {
            statementTime = Rows.text(context.describer(), "SELECT pg_catalog.statement_timestamp()::text");
        }
        return statementTime;
    }
}
