package io.shardfold.internal.write.upsert;

import io.shardfold.internal.exec.Request;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.tree.Write;
import io.shardfold.internal.write.common.BoundWrite;
import io.shardfold.internal.write.common.WriteContext;
import io.shardfold.internal.write.common.WritePlan;
import io.shardfold.internal.write.insert.EvaluatedInsert;
import io.shardfold.internal.write.insert.InsertPlanner;
import io.shardfold.internal.write.insert.ValuesInsert;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/**
 * A batch of one-row upserts of which some clash on other nodes than their own. The holders of all their values are found
 * at once. Each entry then goes to its holder's node, still as a statement of its own, since it has its own count and
 * parameters, and may update what an earlier one has inserted.
 */
public final class AimedBatch {
    /** Sends entries, each given by its position in the batch. Those that are left out change no row. */
    public interface Sender {
        void send(Map<Integer, WritePlan.Dispatch> entries) throws SQLException;
    }

    private final CrossNodeUpsert conflicts;
    private final EvaluatedInsert insert;

    /** The statement with a parameter in each cell, and its plan. */
    private final Source ofValues;

    private final WritePlan local;

    private AimedBatch(BoundWrite bound, CrossNodeUpsert conflicts, EvaluatedInsert insert) throws SQLException {
        this.conflicts = conflicts;
        this.insert = insert;
        this.ofValues = insert.sqlOfOneRow();
        this.local = InsertPlanner.plan(
                BoundWrite.of(ofValues, bound.map(), bound.scope()).orElseThrow(), null);
    }

    /** For the statement of a {@link LocalUpsertFirst}. Empty if DO UPDATE would notice a holder's key in the proposed row. */
    public static Optional<AimedBatch> of(BoundWrite bound) throws SQLException {
        CrossNodeUpsert conflicts = Objects.requireNonNull(CrossNodeUpsert.of(bound, (Write.Insert) bound.write()));
        return !conflicts.readsProposedKey() && InsertPlanner.plan(bound, conflicts) instanceof EvaluatedInsert insert
                ? Optional.of(new AimedBatch(bound, conflicts, insert))
                : Optional.empty();
    }

    /** False, and to be undone, if a row that was left out has nothing in its way after all. */
    public boolean run(WriteContext context, List<Request> entries, Sender sender) throws SQLException {
        AimedRows rows = conflicts.aimInTurn(context, insert.sink(), insert.rowOfEach(context, entries));
        List<Request> statements = new ArrayList<>();
        rows.sent.forEach((entry, row) -> statements.add(ValuesInsert.withValues(ofValues, entries.get(entry), row)));
        if (!statements.isEmpty()) {
            Iterator<Integer> positions = rows.sent.keySet().iterator();
            Map<Integer, WritePlan.Dispatch> dispatches = new LinkedHashMap<>();
            for (WritePlan.Dispatch dispatch : local.dispatch(context.with(statements.get(0)), statements)) {
                dispatches.put(positions.next(), Objects.requireNonNull(dispatch));
            }
            sender.send(dispatches);
        }
        return rows.checkAsProposed(context);
    }
}
