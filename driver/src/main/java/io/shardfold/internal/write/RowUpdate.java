package io.shardfold.internal.write;

import io.shardfold.internal.core.Result;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.Walk;
import io.shardfold.internal.sql.Write;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An UPDATE that the nodes cannot run by themselves, because it may change the shard key, draws from a sequence,
 * or goes through a view that reads other nodes. One
 * query locks the rows and computes all new values on one snapshot, and {@link RowEdits} stores them.
 */
final class RowUpdate implements WritePlan {
    private final Scene scene;
    private final Write.Update update;
    private final WriteTarget target;
    private final Assignments assignments;
    private final Source query;

    /** The user's statement, if it can be run after the query has shown that no key changes. */
    private final @Nullable Delegated plain;

    RowUpdate(
            Scene scene, Write.Update update, WriteTarget target, Assignments assignments, @Nullable Delegated plain) {
        this.scene = scene;
        this.update = update;
        this.target = target;
        this.assignments = assignments;
        this.query = Located.lockingQuery(scene, update, target, assignments.values(), update.from(), update.where());
        this.plain = Walk.children(update).stream().allMatch(scene::isRepeatable) ? plain : null;
    }

    @Override
    public Result run(Writer writer, Request request) throws SQLException {
        writer.validate(request);
        return writer.session().atomically(() -> {
            List<@Nullable String[]> rows = Located.distinct(writer.read(request.with(query)));
            List<Column> columns = assignments.columns();
            int key = columns.indexOf(KeyRouter.of(target.base()).column());
            if (plain != null && rows.stream().noneMatch(row -> RowEdits.changesKey(row, key))) {
                return plain.run(writer, request);
            }
            assignments.requireWhole();
            BaseWrite baseWrite =
                    new BaseWrite(scene, target, new Splice(scene.source().canonical()), update.returning());
            baseWrite.requireOnlyTarget(!update.from().isEmpty());
            writer.requirePrivilege(target, "UPDATE");
            return new RowEdits(writer, request, target, baseWrite).update(columns, rows);
        });
    }
}
