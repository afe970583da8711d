package io.shardfold.internal.copy.format;

import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.KeyKind;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Reads one input as the server would, as far as it takes to cut it into rows and find their keys. What is wrong
 * within a row is left in it, for the node to report in PostgreSQL's words.
 */
public interface CopyFormat {
    /**
     * One row of the input, as the application wrote it but for its line ending.
     *
     * @param line the number that the server would give for an error in this row: that of its last line
     * @param terminated false for a last row that the input breaks off, which a line ending could change
     */
    @SuppressWarnings("ArrayRecordComponent")
    record InputRow(byte[] bytes, long line, boolean terminated) {}

    /** Reads what comes before the rows, which every node must get. Its line is 0 if the server does not count it. */
    @Nullable
    InputRow header() throws SQLException;

    /** Writes it for rows that have these further columns in front. */
    void writeHeader(List<String> added, InputRow header, ByteBuilder out);

    /** The next row, or null at the end. */
    @Nullable
    InputRow next() throws SQLException;

    /** The text of a row's key, or null if it is NULL or missing. */
    @Nullable
    String key(InputRow row, int position, KeyKind kind);

    /** Writes a row for a node, after some encoded fields. */
    void write(byte[] addedFields, int addedCount, InputRow row, ByteBuilder out);

    /** How many lines a node counts for a row. {@code first} says that it has had neither a row nor a header. */
    int linesOnNode(byte[] addedFields, InputRow row, boolean first);

    /** The fields for each of some rows of values. Only a server can make binary ones. */
    List<byte[]> encode(List<@Nullable String[]> rows, List<Column> columns, Connection home) throws SQLException;
}
