package io.shardfold.internal.write;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.effects.Capture;
import io.shardfold.internal.effects.Effects;
import io.shardfold.internal.exec.Queries;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.exec.cache.StatementCache;
import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.plan.SoleBucket;
import io.shardfold.internal.session.Brackets;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.write.common.WriteContext;
import io.shardfold.internal.write.common.WritePlan;
import io.shardfold.internal.write.view.ViewRules;
import java.sql.SQLException;
import java.util.Optional;
import org.postgresql.util.ServerErrorMessage;

/** Runs the INSERT, UPDATE, DELETE and MERGE statements. */
public final class Writes {
    /**
     * @param need what must follow the write for it to be complete
     * @param sharded whether its rows are on the nodes
     * @param alone whether what follows it must be done before the next entry of a batch
     */
    public record Prepared(WritePlan plan, Effects.Need need, boolean sharded, boolean alone) {
        public Prepared(WritePlan plan, Effects.Need need, boolean sharded) {
            this(plan, need, sharded, false);
        }
    }

    private final StatementContext statement;
    private final Queries queries;

    public Writes(StatementContext statement, Queries queries) {
        this.statement = statement;
        this.queries = queries;
    }

    public Result run(Request request) throws SQLException {
        return run(prepare(request.source()), request);
    }

    public Optional<Plan> explain(Request request) throws SQLException {
        return prepare(request.source()).plan().explain(context(request));
    }

    /** Empty unless the write is complete once one node has run it as it was written. */
    public Optional<SoleBucket> soleBucket(Request request) throws SQLException {
        try {
            Prepared prepared = prepare(request.source());
            Optional<WritePlan> plan = request.source().prepared()
                    ? Optional.of(prepared.plan())
                    : prepared.plan().forAnyLiterals();
            return prepared.sharded() && prepared.need() == Effects.Need.NOTHING && plan.isPresent()
                    ? plan.get().soleBucket(context(request))
                    : Optional.empty();
        } catch (SQLException e) {
            throw aboutUsersText(e, request);
        }
    }

    public Result reroute(Request request) throws SQLException {
        return prepare(request.source()).plan().reroute(context(request));
    }

    public WriteContext context(Request request) {
        return new WriteContext(statement, queries, request, Brackets.NONE);
    }

    public Result run(Prepared prepared, Request request) throws SQLException {
        Effects.Need need =
                prepared.need() == Effects.Need.CLAIMS && prepared.plan().settlesClaims()
                        ? Effects.Need.KEYS
                        : prepared.need();
        try {
            return need == Effects.Need.NOTHING
                    ? prepared.plan().run(context(request))
                    : Capture.around(
                            statement, need, () -> prepared.plan().run(context(WriteContext.unstreamed(request))));
        } catch (SQLException e) {
            throw aboutUsersText(e, request);
        }
    }

    /** A plain statement seldom comes again with the same literals, so it is kept by its fingerprint or not at all. */
    public Prepared prepare(Source source) throws SQLException {
        StatementCache.Slot<Prepared> slot = StatementCache.ofShape(statement, Prepared.class, source);
        Prepared kept = slot.get();
        if (kept != null) {
            return kept;
        }
        Prepared made = WritePlanner.prepare(source, statement.map(), statement.scope());
        Optional<WritePlan> reusable =
                source.prepared() ? Optional.of(made.plan()) : made.plan().forAnyLiterals();
        reusable.ifPresent(plan -> slot.put(new Prepared(plan, made.need(), made.sharded(), made.alone())));
        return made;
    }

    /**
     * An error's context or position may be in a rewrite. Home can say where it is in the user's text, unless it has
     * failed too.
     */
    public SQLException aboutUsersText(SQLException error, Request request) {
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
