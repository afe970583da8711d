package io.shardfold.internal.write.batch;

import java.sql.SQLException;

/** One entry of a batch failed, and the whole batch with it. */
public final class BatchFailure extends SQLException {
    private static final long serialVersionUID = 1;

    private final int entry;
    private final SQLException error;

    BatchFailure(int entry, SQLException error) {
        super(error.getMessage(), error.getSQLState(), error);
        this.entry = entry;
        this.error = error;
    }

    /** Its position, counted from 0. */
    public int entry() {
        return entry;
    }

    /** The error that the entry would have given as a statement. */
    public SQLException error() {
        return error;
    }
}
