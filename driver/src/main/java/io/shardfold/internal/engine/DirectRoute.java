package io.shardfold.internal.engine;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.exec.Queries;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.exec.Statements;
import io.shardfold.internal.exec.builtins.SharedTime;
import io.shardfold.internal.exec.cache.StatementCache;
import io.shardfold.internal.metadata.KeyKind;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.metadata.code.Reach.Trait;
import io.shardfold.internal.plan.SoleBucket;
import io.shardfold.internal.routine.StoredCode;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.Source;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The short way for the commonest statement: one that names its shard key, and that its node can run as it was written, with
 * nothing to do before or after. The {@link Dispatcher} would send the same, after asking each part of the driver whether the
 * statement concerns it. Here they are asked once for a prepared text, or for all plain texts with one fingerprint.
 *
 * @param bucket null if the statement must take the long way
 */
record DirectRoute(@Nullable SoleBucket bucket, boolean readsClock) {
    private static final DirectRoute NONE = new DirectRoute(null, false);

    /** A longer statement would gain nothing that could be measured, and might be planned twice. */
    private static final int MOST_TOKENS = 2_000;

    /** What its functions, views and triggers may do. */
    private static final Set<Trait> HARMLESS = Set.of(Trait.COPIES, Trait.CLOCK, Trait.STATEMENT_CLOCK, Trait.EFFECTS);

    /** Runs the statement. Null, with nothing done, if it must take the long way. */
    static @Nullable Result run(StatementContext context, ParsedStatement step, Request request) throws SQLException {
        Source source = request.source();
        if (!isCandidate(step, request)
                || context.settings().readsFromReplica()
                || context.map().nodes().isEmpty()) {
            return null;
        }
        StatementCache.Slot<DirectRoute> slot = StatementCache.ofShape(context, DirectRoute.class, source);
        DirectRoute route = slot.get();
        if (route == null) {
            route = examine(context, request);
            slot.put(route);
        }
        return route.send(context, request);
    }

    /** A time such as {@code 'now'} is the one value that could make two runs of one shape differ. */
    private static boolean isCandidate(ParsedStatement step, Request request) {
        Source source = step.source();
        return (source.kind() == Source.Kind.QUERY || source.kind().isWrite())
                && !step.callsAdmin()
                && !step.checksConstraints()
                && source.tokens().size() <= MOST_TOKENS
                && !SharedTime.mayBeSpelledIn(request);
    }

    private static DirectRoute examine(StatementContext context, Request request) throws SQLException {
        ShardMap map = context.map();
        Source source = request.source();
        if (!HARMLESS.containsAll(map.code().reachOf(source.uses()).traits())
                || source.uses().settingsRead().findAny().isPresent()
                || StoredCode.concerns(context, source)
                || !SideEffects.of(map, source).areOnlyThoseOf(source)) {
            return NONE;
        }
        Queries queries = Dispatcher.queriesFor(context, source);
        Optional<SoleBucket> bucket =
                source.kind().isWrite() ? Dispatcher.soleBucketOfWrite(queries, request) : queries.soleBucket(request);
        return bucket.isEmpty()
                ? NONE
                : new DirectRoute(bucket.get(), queries.time().announce(source).isAny());
    }

    private @Nullable Result send(StatementContext context, Request request) throws SQLException {
        int found = bucket == null ? KeyKind.UNKNOWN : bucket.of(request.source(), request.parameters());
        if (bucket == null || found == KeyKind.UNKNOWN || (bucket.writes() && context.actsAsReplica())) {
            return null;
        }
        SharedTime time = readsClock ? new SharedTime(context) : null;
        if (time != null) {
            time.announce(request.source());
        }
        if (bucket.writes()) {
            context.writesOneBucket();
        }
        Connection node = context.use(context.map().owner(found), bucket.writes() ? Access.WRITE : Access.READ);
        return Statements.execute(node, time == null ? request : time.forServer(node, request), context.notices());
    }
}
