package io.shardfold.internal.write;

import io.shardfold.internal.core.Refusal;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.tree.Write;
import java.sql.SQLException;
import java.util.List;

/** A DELETE through a view that a node cannot evaluate alone. A query finds and locks the rows first. */
final class RowDelete implements WritePlan {
    private final Scene scene;
    private final Write.Delete delete;
    private final WriteTarget target;
    private final Source query;

    RowDelete(Scene scene, Write.Delete delete, WriteTarget target) {
        this.scene = scene;
        this.delete = delete;
        this.target = target;
        this.query = Located.lockingQuery(scene, delete, target, List.of());
    }

    @Override
    public Result run(Writer writer, Request request) throws SQLException {
        writer.validate(request);
        writer.requirePrivilege(target, "DELETE");
        BaseWrite baseWrite = new BaseWrite(scene, target, scene.splice(), delete.returning());
        Refusal.throwIfPresent(baseWrite.whyNotReturn(!delete.using().isEmpty()));
        return writer.session().atomically(() -> new RowEdits(writer, request, target, baseWrite)
                .delete(Located.distinct(writer.read(request.with(query)))));
    }
}
