package io.shardfold.internal.schema;

import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.plan.OneClock;
import io.shardfold.internal.sql.Expr;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.Walk;
import io.shardfold.internal.tx.Session;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Each node has a clock of its own, so in an expression that DDL has them evaluate, the time becomes a constant. */
final class FixedClock {
    private static final String HEAD = "VALUES ";
    private static final Set<List<String>> STATEMENT_TIME =
            Set.of(List.of("statement_timestamp"), List.of("pg_catalog", "statement_timestamp"));

    private final Session session;
    private @Nullable String statementTime;

    FixedClock(Session session) {
        this.session = session;
    }

    /** The expression in parentheses. DDL takes no parameters, so the times are written into it. */
    String in(String expression) throws SQLException {
        Source written = Source.canonical(HEAD + "(" + expression + ")");
        Source pinned = OneClock.pin(written, 1).map(Source::canonical).orElse(written);
        Splice text = new Splice(pinned.canonical());
        for (Expr part : Walk.all(pinned.tree(), Expr.class)) {
            if (part instanceof Expr.Placeholder) {
                text.replace(part.span(), Quote.literal(session.now()));
            } else if (part instanceof Expr.Cast cast && isNow(cast)) {
                text.replace(part.span(), constant(session.now(), cast.type()));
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
            statementTime = Rows.one(
                    session.describer(), "SELECT pg_catalog.statement_timestamp()::text", row -> row.getString(1));
        }
        return statementTime;
    }
}
