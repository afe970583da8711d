package io.shardfold.internal.routine.value;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.core.ResultOptions;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.exec.rows.HeldRows;
import io.shardfold.internal.exec.rows.StagingBudget;
import io.shardfold.internal.exec.rows.TextRows;
import io.shardfold.internal.sql.Source;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The rows that a loop goes through. They are all read before its first round, and wait on disk if they are many. */
public final class LoopRows implements AutoCloseable {
    private final Type type;
    private final StagingBudget budget;
    private final HeldRows.Batches batches;
    private final boolean empty;
    private Iterator<Value> batch = Collections.emptyIterator();

    private LoopRows(Type type, StagingBudget budget, HeldRows rows) throws SQLException {
        this.type = type;
        this.budget = budget;
        this.batches = rows.batches();
        this.empty = rows.isEmpty();
    }

    /** Runs a statement that must give rows. Only a transaction lets them be fetched a few at a time. */
    public static LoopRows of(Evaluator sql, Request request) throws SQLException {
        boolean streams = request.source().kind() == Source.Kind.QUERY && sql.context.inTransaction();
        try (Result result =
                sql.result(request.with(streams ? TextRows.streaming(request.source()) : ResultOptions.asText(0)))) {
            if (!result.hasRows()) {
                throw Errors.server("42P11", "cannot open a query without rows as cursor");
            }
            Type type = sql.types.of(result.parts().get(0));
            StagingBudget budget = StagingBudget.of(sql.context);
            return new LoopRows(type, budget, HeldRows.of(TextRows.exact(result, sql.context), budget));
        } catch (SQLException e) {
            throw Errors.withoutPosition(e);
        }
    }

    public boolean isEmpty() {
        return empty;
    }

    /** A row of NULLs. */
    public Value nullRow() {
        return Value.nullOf(Table.of(type, List.of()).rowType());
    }

    /** Null after the last. */
    public @Nullable Value next() throws SQLException {
        if (!batch.hasNext()) {
            List<Value> rows = batches.next().stream()
                    .map(row -> Value.row(type, Arrays.<@Nullable String>asList(row)))
                    .toList();
            batch = Table.of(type, rows).rows().iterator();
        }
        return batch.hasNext() ? batch.next() : null;
    }

    @Override
    public void close() {
        budget.close();
    }
}
