package io.shardfold.internal.write;

import io.shardfold.internal.core.Result;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.exec.Shortcut;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.plan.Plan;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** How to run one statement under one map. It holds no values and no connection, so connections share it. */
interface WritePlan {
    Result run(Writer writer, Request request) throws SQLException;

    /** A plan that is right for every statement with this one's fingerprint, if there is one. */
    default Optional<WritePlan> forAnyLiterals() {
        return Optional.empty();
    }

    /** The way to run a prepared statement without this plan, if there is one. */
    default Optional<Shortcut> shortcut(Writer writer, Request request) throws SQLException {
        return Optional.empty();
    }

    /** What EXPLAIN shows, or empty if that is the query planner's plan for the statement. It changes nothing. */
    default Optional<Plan> explain(Writer writer, Request request) throws SQLException {
        return Optional.empty();
    }

    /** Runs an INSERT or MERGE whose new rows the query planner has found not to belong where they are made. */
    default Result reroute(Writer writer, Request request) throws SQLException {
        throw new Refused(
                        "the rows that this statement adds cannot be routed through its view",
                        "Write to the view's tables.")
                .error(writer, request);
    }

    /**
     * What to send for each of some entries of a batch, where that is one statement that needs nothing else. Null for
     * an entry that must be {@link #run} by itself.
     */
    default List<@Nullable Dispatch> dispatch(Writer writer, List<Request> entries) throws SQLException {
        List<@Nullable Dispatch> all = new ArrayList<>();
        for (Request entry : entries) {
            all.add(dispatchOne(writer, entry));
        }
        return all;
    }

    /** The same for a plan whose entries have nothing to do with each other. */
    default @Nullable Dispatch dispatchOne(Writer writer, Request entry) throws SQLException {
        return null;
    }

    /**
     * A statement for some servers, whose counts add up.
     *
     * @param tentative whether a count of 0 means that the entry must be run by itself after all
     */
    record Dispatch(List<Node> nodes, Request request, boolean tentative) {}
}
