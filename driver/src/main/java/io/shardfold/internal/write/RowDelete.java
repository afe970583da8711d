package io.shardfold.internal.write;

import io.shardfold.internal.core.Refusal;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.tree.Write;
import java.sql.SQLException;
import java.util.List;

/** A DELETE through a view that a node cannot evaluate alone. A query finds and locks the rows first. */
record RowDelete(BoundWrite bound) implements WritePlan {
    @Override
    public Result run(Writer writer, Request request) throws SQLException {
        writer.validate(request);
        writer.requirePrivilege(bound, "DELETE");
        BaseWrite baseWrite = new BaseWrite(bound);
        Refusal.throwIfPresent(baseWrite.whyNotReturn());
        Request search = request.with(Located.lockingQuery(bound, List.of()));
        return writer.session().atomically(() -> new RowEdits(writer, request, bound, baseWrite)
                .delete(Located.distinct(writer.read(search))));
    }
}
