package io.shardfold.internal.exec;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.metadata.NameScope;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.planner.analysis.PinnedReads;
import io.shardfold.internal.session.StatementContext;
import java.sql.SQLException;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The one snapshot of a statement that changes or locks rows in several steps, under READ COMMITTED. Its queries run in
 * it. PostgreSQL can run no write in an earlier snapshot, so {@link SnapshotWrite} makes those do what they would have
 * done there. Where it cannot, the statement starts over with a new one.
 */
final class WriteSnapshot {
    private static final String OUTDATED = "SF002";
    private static final int MOST_ROUNDS = 1_000;

    /** The statement's steps, which may be run again. */
    interface Steps<T> {
        T runIn(List<Node> servers) throws SQLException;
    }

    private final StatementContext context;
    private final ShardMap map;
    private final NameScope scope;
    private final Set<Node> servers;
    private final boolean undoes;

    /** The reasons for which it has started over. */
    private final Set<Object> reasons = new HashSet<>();

    /** @param undoes whether a round may have effects before it ends. If not, the next round keeps its locks. */
    WriteSnapshot(StatementContext context, List<Node> servers, boolean undoes) throws SQLException {
        this.context = context;
        this.map = context.map();
        this.scope = context.scope();
        this.servers = new LinkedHashSet<>(servers);
        this.undoes = undoes;
    }

    /** Call it inside a transaction. */
    <T> T run(Steps<T> steps) throws SQLException {
        SqlWork<T> round = () -> steps.runIn(List.copyOf(servers));
        for (int rounds = 0; rounds < MOST_ROUNDS; rounds++) {
            try {
                return undoes ? context.subtransactions().undoable(round) : round.run();
            } catch (SQLException e) {
                if (!Failures.is(e, OUTDATED)) {
                    throw e;
                }
                context.subtransactions().resume();
            }
        }
        throw Failures.retryTransaction(
                "other sessions, or its own earlier steps, keep changing what the statement reads");
    }

    /** The error that starts the next round. */
    static SQLException outdated() {
        return Errors.server(OUTDATED, "the statement's snapshot is out of date");
    }

    boolean keepsLocks() {
        return !undoes;
    }

    /** Starts over, unless it has already done so for all of these reasons, and that has not helped. */
    void startOverOnceFor(Collection<?> reason) throws SQLException {
        if (reasons.addAll(reason)) {
            throw outdated();
        }
    }

    /** Starts over, unless it covers these servers. */
    void extendTo(List<Node> needed) throws SQLException {
        if (servers.addAll(needed)) {
            throw outdated();
        }
    }

    /** A statement for one server, with its {@link PinnedReads}. Any thread may call this. */
    Request readingThrough(@Nullable String pin, Request step) throws SQLException {
        return pin == null || !step.source().kind().isWrite()
                ? step
                : step.with(PinnedReads.through(pin, step.source(), map, scope));
    }
}
