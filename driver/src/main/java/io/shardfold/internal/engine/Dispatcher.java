package io.shardfold.internal.engine;

import io.shardfold.internal.core.Result;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.exec.Statements;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metrics.Route;
import io.shardfold.internal.tx.Access;
import io.shardfold.internal.tx.Session;
import java.sql.SQLException;

/** Hands a statement to the part of the driver that runs its kind, and remembers how the latest one ran. */
final class Dispatcher {
    private final Session session;

    Dispatcher(Session session) {
        this.session = session;
    }

    Result run(Script.Step step, Request request) throws SQLException {
        return passThrough(request);
    }

    private Result passThrough(Request request) throws SQLException {
        Result result = Statements.execute(session.use(Node.HOME, Access.READ), request, session::warn);
        session.settingsMayHaveChanged(request.source(), request.parameters());
        return result;
    }

    boolean rewrote() {
        return false;
    }

    Route route(int nodes) {
        return nodes == 0 ? Route.HOME : Route.ROUTED;
    }
}
