package io.shardfold.history;

/** Something in a {@link History} that its isolation level forbids. */
record Anomaly(Kind kind, int transaction, String evidence) {
    enum Kind {
        /** A write was seen before its transaction asked to commit. */
        DIRTY_READ,
        /** A write was seen, or has stayed, though its transaction failed. */
        ABORTED_READ,
        /** A list was seen that the row never had on the way to its last, or without the reader's own write. */
        IMPOSSIBLE_READ,
        /** One snapshot had some writes of a transaction, and lacked others. */
        TORN_READ,
        /** A committed write is not there exactly once, or was made over one that its snapshot lacked. */
        LOST_UPDATE,
        NON_REPEATABLE_READ,
        /** No serial order explains the committed transactions, as with write skew. */
        DEPENDENCY_CYCLE
    }
}
