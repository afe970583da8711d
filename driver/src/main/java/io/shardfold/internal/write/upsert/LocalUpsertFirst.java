package io.shardfold.internal.write.upsert;

import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.effects.claims.Claims;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.tree.Write;
import io.shardfold.internal.write.common.BoundWrite;
import io.shardfold.internal.write.common.WriteContext;
import io.shardfold.internal.write.common.WritePlan;
import io.shardfold.internal.write.insert.InsertPlanner;
import io.shardfold.internal.write.insert.ValuesInsert;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import org.postgresql.util.PSQLException;

/**
 * An upsert whose rows could clash on any node, but mostly do so on their own or nowhere. It is first sent as if they had
 * to. A clash elsewhere then fails the new row's claim, and only after that are all nodes searched.
 *
 * @param written evaluates what must not be evaluated twice, such as a sequence. The other plans are for its result.
 * @param local leaves each conflict to the node of the proposed row
 */
public record LocalUpsertFirst(ValuesInsert written, WritePlan local, WritePlan general) implements WritePlan {

    /** What PostgreSQL may say of a row that it should not have added: of its values, its constraints or its policies. */
    private static final Pattern ABOUT_THE_ROW = Pattern.compile("(21|22|23|42|44|P0)...|40001");

    /** Empty unless it is one row that can be sent twice. */
    public static Optional<WritePlan> of(BoundWrite bound, Write.Insert insert, CrossNodeUpsert conflicts)
            throws SQLException {
        if (insert.with() != null
                || !conflicts.mayBeLocal()
                || !(InsertPlanner.plan(bound, null) instanceof ValuesInsert written)
                || written.completedSql() == null) {
            return Optional.empty();
        }
        BoundWrite completed = BoundWrite.of(written.completedSql(), bound.map(), bound.scope())
                .orElseThrow();
        return Optional.of(new LocalUpsertFirst(
                written,
                InsertPlanner.plan(completed, null),
                InsertPlanner.plan(completed, CrossNodeUpsert.of(completed, (Write.Insert) completed.write()))));
    }

    @Override
    public boolean settlesClaims() {
        return true;
    }

    @Override
    public Result run(WriteContext given) throws SQLException {
        WriteContext context =
                given.with(written.completed(given, List.of(given.request())).get(0));
        Optional<Result> result = attemptSettled(context.statement(), () -> local.run(context));
        return result.isPresent() ? result.get() : general.run(context);
    }

    /** An {@link #attempt} at a write that leaves its claims open. */
    static Optional<Result> attemptSettled(StatementContext statement, SqlWork<Result> write) throws SQLException {
        return attempt(statement, () -> {
            Result rows = write.run();
            try {
                Claims.settle(statement);
                return rows;
            } catch (SQLException e) {
                Failures.discard(rows);
                throw e;
            }
        });
    }

    /** Runs {@link #local} plans and settles their claims. Empty, with nothing done, if that has not been enough. */
    public static <T> Optional<T> attempt(StatementContext statement, SqlWork<T> work) throws SQLException {
        try {
            return Optional.of(statement.subtransactions().undoable(work));
        } catch (SQLException e) {
            SQLException sent = e instanceof PSQLException || !(e.getCause() instanceof SQLException cause) ? e : cause;
            if (ABOUT_THE_ROW.matcher(String.valueOf(e.getSQLState())).matches()
                    && statement.subtransactions().mayHandle(sent)) {
                return Optional.empty();
            }
            throw e;
        }
    }
}
