package io.shardfold.internal.write;

import io.shardfold.internal.core.Result;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.sql.Source;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A write that leaves every row on its node, so that the query planner can run it where its target lives. */
record Delegated(Source source) implements WritePlan {
    @Override
    public Result run(Writer writer, Request request) throws SQLException {
        return writer.planned(request.with(source));
    }

    @Override
    public List<@Nullable Dispatch> dispatch(Writer writer, List<Request> entries) throws SQLException {
        List<@Nullable Dispatch> all = new ArrayList<>();
        for (Request entry : entries) {
            all.add(dispatch(writer, entry, false));
        }
        return all;
    }

    @Nullable
    Dispatch dispatch(Writer writer, Request entry, boolean tentative) throws SQLException {
        Request request = entry.with(source);
        List<Node> nodes = writer.verbatimOn(request);
        return nodes.isEmpty() ? null : new Dispatch(nodes, request, tentative);
    }
}
