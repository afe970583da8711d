package io.shardfold.internal.write;

import io.shardfold.internal.core.Result;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.plan.Route;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An INSERT of one row that a node can run as it is, known by its fingerprint so that it need not even be parsed. */
record LiteralInsert(KeyRouter router, Route.Value key) implements WritePlan {
    @Override
    public Result run(Writer writer, Request request) throws SQLException {
        Node owner = owner(writer, request);
        return owner == null ? writer.runAfresh(request) : writer.on(owner, request);
    }

    @Override
    public List<@Nullable Dispatch> dispatch(Writer writer, List<Request> entries) throws SQLException {
        List<@Nullable Dispatch> all = new ArrayList<>();
        for (Request entry : entries) {
            Node owner = owner(writer, entry);
            all.add(owner == null ? null : new Dispatch(List.of(owner), entry, false));
        }
        return all;
    }

    private @Nullable Node owner(Writer writer, Request request) throws SQLException {
        return router.owner(writer.session().map(), key.in(request.source(), request.parameters()));
    }
}
