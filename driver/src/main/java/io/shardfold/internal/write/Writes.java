package io.shardfold.internal.write;

import io.shardfold.internal.capture.Capture;
import io.shardfold.internal.capture.Effects;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.exec.Queries;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.exec.Shortcut;
import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.tx.Session;
import java.sql.SQLException;
import java.util.Optional;
import org.postgresql.util.ServerErrorMessage;

/** Runs the INSERT, UPDATE, DELETE and MERGE statements of one session. */
public final class Writes implements Queries.Writer {
    /**
     * @param need what must follow the write for it to be complete
     * @param sharded whether its rows are on the nodes
     */
    record Prepared(WritePlan plan, Effects.Need need, boolean sharded) {}

    private final Session session;
    private final Queries queries;
    private final WritePlans plans = new WritePlans();

    public Writes(Session session, Queries queries) {
        this.session = session;
        this.queries = queries;
        queries.delegateWritesTo(this);
    }

    @Override
    public Result run(Request request) throws SQLException {
        return run(prepare(request.source()), request);
    }

    @Override
    public Optional<Plan> explain(Request request) throws SQLException {
        return prepare(request.source()).plan().explain(context(request));
    }

    @Override
    public Result reroute(Request request) throws SQLException {
        return prepare(request.source()).plan().reroute(context(request));
    }

    /** The way to run a prepared write that nothing must follow, if it has one. */
    public Optional<Shortcut> shortcut(Request request) throws SQLException {
        Prepared prepared = prepare(request.source());
        return prepared.need() == Effects.Need.NOTHING ? prepared.plan().shortcut(context(request)) : Optional.empty();
    }

    public WriteContext context(Request request) {
        return new WriteContext(session, queries, request);
    }

    Result run(Prepared prepared, Request request) throws SQLException {
        try {
            return prepared.need() == Effects.Need.NOTHING
                    ? prepared.plan().run(context(request))
                    : Capture.around(session, prepared.need(), () -> prepared.plan()
                            .run(context(WriteContext.unstreamed(request))));
        } catch (SQLException e) {
            throw aboutUsersText(e, request);
        }
    }

    Prepared prepare(Source source) throws SQLException {
        return plans.get(source, session.map(), session.scope());
    }

    /**
     * An error's context or position may be in a rewrite. Home can say where it is in the user's text, unless it has
     * failed too.
     */
    SQLException aboutUsersText(SQLException error, Request request) {
        ServerErrorMessage sent = Errors.sent(error);
        if (sent != null && String.valueOf(sent.getWhere()).contains(ViewRules.CHECK_OPTION)) {
            return Errors.server(error.getSQLState(), String.valueOf(sent.getMessage()));
        }
        SQLException bare = Errors.withoutPosition(error);
        if (bare.equals(error)) {
            return error;
        }
        try {
            queries.validate(request);
            return bare;
        } catch (SQLException own) {
            return "25P02".equals(own.getSQLState()) ? bare : own;
        }
    }
}
