package io.shardfold.internal.engine;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.exec.Queries;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.parse.TokenCursor;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import org.postgresql.util.PSQLException;

/**
 * SQL's own {@code DECLARE}. Every cursor lives on home, so that {@code FETCH}, {@code MOVE}, {@code CLOSE}, {@code WITH
 * HOLD} and savepoints are PostgreSQL's own. A query that needs the nodes is run at once, and its rows are sent to home.
 */
final class Cursors {
    private Cursors() {}

    /** The same declaration over rows that home holds; any other statement comes back as it is. */
    static Request onHome(Queries queries, Request request) throws SQLException {
        TokenCursor tokens = request.source().cursor();
        if (!tokens.at("declare") || !tokens.skipTo("for")) {
            return request;
        }
        queries.validate(request);
        tokens.next();
        String text = request.source().canonical();
        String head = text.substring(0, tokens.offset());
        Request query = request.with(queries.time()
                .announce(Source.canonical(text.substring(tokens.offset())))
                .source());
        if (queries.verbatimOn(queries.plan(query), query).equals(Optional.of(List.of(Node.HOME)))) {
            return request.with(request.source().withText(head + query.source().canonical()));
        }
        Optional<Request> locking = CurrentOf.hold(queries, query);
        if (locking.isPresent()) {
            // To fetch the current row again, home takes a step back.
            String scrolling = "DECLARE %s %s SCROLL CURSOR FOR %s"
                    .formatted(
                            Quote.name(request.source().tokens().get(1).value()),
                            isBinary(request) ? "BINARY" : "",
                            locking.get().source().canonical());
            return locking.get().with(Source.canonical(scrolling));
        }
        Request held = queries.hold(query);
        return held.with(Source.canonical(head + " " + held.source().canonical()));
    }

    private static boolean isBinary(Request declaration) {
        return declaration.source().tokens().stream()
                .skip(2)
                .takeWhile(token -> !token.is("cursor"))
                .anyMatch(token -> token.is("binary"));
    }

    /** A node knows no cursor, so it fails any write whose WHERE CURRENT OF is still there before it has changed a row. */
    static SQLException explain(SQLException fromNode) {
        boolean ofStatement = fromNode instanceof PSQLException e
                && e.getServerErrorMessage() != null
                && e.getServerErrorMessage().getWhere() == null;
        return ofStatement && "34000".equals(fromNode.getSQLState())
                ? Errors.refusal("WHERE CURRENT OF cannot find a row of a sharded table", "Name the row by its key.")
                : fromNode;
    }
}
