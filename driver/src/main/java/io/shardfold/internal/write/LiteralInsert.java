package io.shardfold.internal.write;

import io.shardfold.internal.core.Result;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.plan.Route;
import java.sql.SQLException;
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
    public @Nullable Dispatch dispatchOne(Writer writer, Request entry) throws SQLException {
        Node owner = owner(writer, entry);
        return owner == null ? null : new Dispatch(List.of(owner), entry, false);
    }

    private @Nullable Node owner(Writer writer, Request request) throws SQLException {
        return router.owner(writer.session().map(), key.in(request.source(), request.parameters()));
    }
}
