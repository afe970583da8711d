package io.shardfold.internal.engine;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.session.StatementContext;
import java.sql.SQLException;

/**
 * Turns a bug or a stack overflow in some work into an SQLException, because applications, pools and the session clean
 * up after nothing else.
 */
interface ErrorBoundary<T> extends StatementContext.Work<T> {
    T attempt(StatementContext context) throws SQLException;

    @Override
    default T run(StatementContext context) throws SQLException {
        try {
            return attempt(context);
        } catch (StackOverflowError e) {
            throw Errors.server(
                    "54001", "statement is too deeply nested", "Simplify it, or give the thread a larger stack.");
        } catch (RuntimeException e) {
            SQLException internal = Errors.server(
                    "XX000", "internal error in Shardfold: " + e, "Please report it with this stack trace.");
            internal.initCause(e);
            throw internal;
        }
    }
}
