package io.shardfold.internal.write.common;

import io.shardfold.internal.core.Refusal;
import io.shardfold.internal.core.Result;
import java.sql.SQLException;

/** A write that cannot be run. If it is simply invalid, the error is PostgreSQL's. */
public record RefusedWrite(Refusal refusal) implements WritePlan {
    /** For a statement that we expect PostgreSQL to reject. */
    public static final RefusedWrite INVALID = new RefusedWrite(
            "the statement writes a column that Shardfold cannot trace to a table", "Write to the table itself.");

    public RefusedWrite(String reason, String hint) {
        this(new Refusal(reason, hint));
    }

    @Override
    public Result run(WriteContext context) throws SQLException {
        throw error(context);
    }

    public SQLException error(WriteContext context) throws SQLException {
        context.validate();
        return refusal.toException();
    }
}
