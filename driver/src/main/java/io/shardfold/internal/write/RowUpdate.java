package io.shardfold.internal.write;

import io.shardfold.internal.capture.Capture;
import io.shardfold.internal.capture.Effects;
import io.shardfold.internal.core.Refusal;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.tree.Walk;
import io.shardfold.internal.sql.tree.Write;
import io.shardfold.internal.tx.Session;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * An UPDATE that the nodes cannot run by themselves, because it may change the shard key, draws from a sequence, or
 * goes through a view that reads other nodes. One query locks the rows and computes all new values from the old ones,
 * and {@link RowEdits} stores them.
 */
final class RowUpdate implements WritePlan {
    private final WriteTarget target;
    private final List<Column> columns;
    private final BaseWrite baseWrite;
    private final Source query;
    private final Optional<Refusal> obstacle;

    /** The user's statement, if it can still be run after the query has shown that no key changes. */
    private final @Nullable Delegated plain;

    RowUpdate(
            Scene scene, Write.Update update, WriteTarget target, Assignments assignments, @Nullable Delegated plain) {
        this.target = target;
        this.columns = assignments.columns();
        this.baseWrite = new BaseWrite(scene, target, scene.splice(), update.returning());
        this.query = Located.lockingQuery(scene, update, target, assignments.values());
        this.obstacle = assignments
                .whyNotStore()
                .or(() -> baseWrite.whyNotReturn(!update.from().isEmpty()));
        this.plain = Walk.children(update).stream().allMatch(scene::isRepeatable) ? plain : null;
    }

    @Override
    public Optional<Plan> explain(Writer writer, Request request) throws SQLException {
        writer.validate(request);
        return Optional.of(new Plan.Reroute(
                request.source(), "the rows are locked and read first, since no node can update them by itself"));
    }

    @Override
    public Result run(Writer writer, Request request) throws SQLException {
        writer.validate(request);
        writer.requirePrivilege(target, "UPDATE");
        Session session = writer.session();
        Effects.Need need = Effects.of(session.map()).ofWrite(target.base(), true);
        return session.atomically(() -> Capture.around(session, need, () -> readThenWrite(writer, request)));
    }

    private Result readThenWrite(Writer writer, Request request) throws SQLException {
        List<@Nullable String[]> rows = Located.distinct(writer.read(request.with(query)));
        if (obstacle.isEmpty()) {
            return new RowEdits(writer, request, target, baseWrite).update(columns, rows);
        }
        int key = columns.indexOf(KeyRouter.of(target.base()).column());
        if (plain == null || rows.stream().anyMatch(row -> RowEdits.changesKey(row, key))) {
            throw obstacle.get().toException();
        }
        return plain.run(writer, request);
    }
}
