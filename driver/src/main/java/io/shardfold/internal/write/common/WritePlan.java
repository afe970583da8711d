package io.shardfold.internal.write.common;

import io.shardfold.internal.core.Result;
import io.shardfold.internal.effects.claims.RowClaims;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.plan.SoleBucket;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** How to run one write under one version of the shard map. It holds no values and no connection, so connections share it. */
public interface WritePlan {
    Result run(WriteContext context) throws SQLException;

    /** Whether {@link #run}, inside a transaction, leaves no claim to be settled. */
    default boolean settlesClaims() {
        return false;
    }

    /** Whether its change to one row can decide if another row may be changed, as through a unique key. */
    default boolean mayAffectOtherRows() {
        return false;
    }

    /** A plan that is right for every statement with this one's fingerprint, if there is one. */
    default Optional<WritePlan> forAnyLiterals() {
        return Optional.empty();
    }

    /** Empty unless {@link #run} does no more than send the statement, as it was written, to the node of one bucket. */
    default Optional<SoleBucket> soleBucket(WriteContext context) throws SQLException {
        return Optional.empty();
    }

    /** What EXPLAIN shows, or empty if that is the query planner's plan for the statement. It changes nothing. */
    default Optional<Plan> explain(WriteContext context) throws SQLException {
        return Optional.empty();
    }

    /** Runs an INSERT or MERGE whose new rows the query planner has found not to belong where they are made. */
    default Result reroute(WriteContext context) throws SQLException {
        throw new RefusedWrite(
                        "the rows that this statement adds cannot be routed through its view",
                        "Write to the view's tables.")
                .error(context);
    }

    /**
     * What to send for each of some entries of a batch, where that is one statement that needs nothing else. Null for
     * an entry that must be {@link #run} by itself.
     */
    default List<@Nullable Dispatch> dispatch(WriteContext context, List<Request> entries) throws SQLException {
        List<@Nullable Dispatch> all = new ArrayList<>();
        for (Request entry : entries) {
            all.add(dispatchOne(context.with(entry)));
        }
        return all;
    }

    /** The same for a plan whose entries have nothing to do with each other. */
    default @Nullable Dispatch dispatchOne(WriteContext context) throws SQLException {
        return null;
    }

    /**
     * A statement for some servers, whose counts add up.
     *
     * @param tentative whether a count of 0 means that the entry must be run by itself after all
     * @param claims all that it claims, if that is known beforehand
     */
    record Dispatch(
            List<Node> nodes,
            Request request,
            boolean tentative,
            @Nullable RowClaims claims) {
        public Dispatch(List<Node> nodes, Request request, boolean tentative) {
            this(nodes, request, tentative, null);
        }
    }
}
