package io.shardfold.internal.write.common;

import io.shardfold.internal.core.Result;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.plan.Route;
import io.shardfold.internal.plan.SoleBucket;
import io.shardfold.internal.sql.Source;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A write that leaves every row on its node, so that the query planner can run it where its rows are.
 *
 * @param edited what to run in place of the user's own text, or null
 */
public record InPlaceWrite(@Nullable Source edited) implements WritePlan {
    public static final InPlaceWrite AS_WRITTEN = new InPlaceWrite(null);

    @Override
    public Result run(WriteContext context) throws SQLException {
        return context.planned(statement(context));
    }

    @Override
    public Optional<WritePlan> forAnyLiterals() {
        return edited == null ? Optional.of(this) : Optional.empty();
    }

    @Override
    public Optional<SoleBucket> soleBucket(WriteContext context) throws SQLException {
        return edited == null ? context.queries().soleBucket(context.request()) : Optional.empty();
    }

    @Override
    public @Nullable Dispatch dispatchOne(WriteContext entry) throws SQLException {
        return dispatchOne(entry, false);
    }

    public @Nullable Dispatch dispatchOne(WriteContext entry, boolean tentative) throws SQLException {
        Request request = statement(entry);
        List<Node> nodes = serversFor(entry, request);
        return nodes.isEmpty() ? null : new Dispatch(nodes, request, tentative);
    }

    public Request statement(WriteContext context) {
        return edited == null ? context.request() : context.rewritten(edited);
    }

    /**
     * The servers on which an entry of a batch can be run as it is, or none if it takes more than that. A row that is
     * known only by a unique key is looked for on all nodes, since earlier entries may yet change where it is.
     */
    private static List<Node> serversFor(WriteContext context, Request request) throws SQLException {
        Plan plan = context.queries().plan(request);
        if (plan.last() instanceof Plan.Routed routed
                && routed.route().keys().stream().anyMatch(Route.UniqueRow.class::isInstance)) {
            boolean plain = routed.route().keys().size() == 1
                    && routed.route().keys().get(0) instanceof Route.UniqueRow row
                    && row.plain()
                    && routed.sql().canonical().equals(request.source().canonical())
                    && !context.statement().movingRows().mustFollow(row.table());
            return plain ? context.map().nodesWithRows() : List.of();
        }
        return context.queries().verbatimOn(plan, request).orElse(List.of());
    }
}
