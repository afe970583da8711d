package io.shardfold.internal.exec.rows;

import java.sql.SQLException;

/** A chunk that is in memory or on disk. Any thread may read it, any number of times. */
@FunctionalInterface
interface KeptChunk {
    TextChunk read() throws SQLException;
}
