package io.shardfold.internal.engine;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.exec.Queries;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.session.StatementContext;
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

    /** Runs a utility statement on home. */
    interface Utility {
        Result run(Request statement) throws SQLException;
    }

    /** Runs a declaration over rows that home holds, and any other statement as it is. */
    static Result run(Queries queries, Request written, Utility home) throws SQLException {
        Request request = onHome(queries, written);
        TokenCursor words = request.source().cursor();
        if (!request.hasSpilledRows()
                || !words.at("declare")
                || !words.skipTo("cursor")
                || !words.at("cursor", "with", "hold")) {
            return home.run(request);
        }
        // Spilled rows go with the transaction, maybe before its commit fills the cursor. One that scrolls keeps what
        // it has read.
        Source scrolling = Source.canonical(
                scrolling(request) + request.source().canonical().substring(words.offset()));
        StatementContext context = queries.context();
        return context.atomically(() -> {
            Result declared = home.run(request.with(scrolling));
            Rows.runAll(
                    context.use(Node.HOME, Access.READ),
                    List.of("MOVE FORWARD ALL IN " + name(request), "MOVE ABSOLUTE 0 IN " + name(request)));
            return declared;
        });
    }

    private static Request onHome(Queries queries, Request request) throws SQLException {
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
            return locking.get()
                    .with(Source.canonical(scrolling(request) + "CURSOR FOR "
                            + locking.get().source().canonical()));
        }
        Request held = queries.hold(query);
        return held.with(Source.canonical(head + " " + held.source().canonical()));
    }

    /** The words before CURSOR, for a cursor like this one that can go back. */
    private static String scrolling(Request declaration) {
        return "DECLARE %s %s SCROLL ".formatted(name(declaration), isBinary(declaration) ? "BINARY" : "");
    }

    private static String name(Request declaration) {
        return Quote.name(declaration.source().tokens().get(1).value());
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
