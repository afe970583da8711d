package io.shardfold.internal.write;

import io.shardfold.internal.core.Result;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.exec.Shortcut;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.sql.Source;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A write that leaves every row on its node, so that the query planner can run it where its rows are.
 *
 * @param edited what to run in place of the request's own text, or null
 */
record Delegated(@Nullable Source edited) implements WritePlan {
    static final Delegated AS_WRITTEN = new Delegated(null);

    @Override
    public Result run(Writer writer, Request request) throws SQLException {
        return writer.planned(statement(request));
    }

    @Override
    public Optional<Shortcut> shortcut(Writer writer, Request request) throws SQLException {
        return edited == null || edited.canonical().equals(request.source().canonical())
                ? writer.queries().shortcut(request)
                : Optional.empty();
    }

    @Override
    public Optional<WritePlan> forAnyLiterals() {
        return edited == null ? Optional.of(this) : Optional.empty();
    }

    @Override
    public @Nullable Dispatch dispatchOne(Writer writer, Request entry) throws SQLException {
        return dispatch(writer, entry, false);
    }

    @Nullable
    Dispatch dispatch(Writer writer, Request entry, boolean tentative) throws SQLException {
        Request request = statement(entry);
        List<Node> nodes = writer.verbatimOn(request);
        return nodes.isEmpty() ? null : new Dispatch(nodes, request, tentative);
    }

    Request statement(Request request) {
        return edited == null ? request : request.with(edited);
    }
}
