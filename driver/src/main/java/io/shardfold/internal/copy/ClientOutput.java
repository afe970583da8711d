package io.shardfold.internal.copy;

import java.sql.SQLException;

/** Where the application receives data. */
interface ClientOutput {
    /** Says that the statement has been accepted. It comes before the first {@link #write}. */
    void start(boolean binary, int columns);

    /** One message of the protocol: a row, a header line, or the end of binary data. */
    void write(byte[] message) throws SQLException;

    /** Passes on any messages that are still held back. */
    void flush() throws SQLException;
}
