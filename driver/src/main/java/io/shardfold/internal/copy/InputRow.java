package io.shardfold.internal.copy;

/** One row of the input, as the application wrote it but for its line ending. */
final class InputRow {
    final byte[] bytes;

    /** The number that the server would give for an error in this row: that of its last line. */
    final long line;

    /** False for a last row that the input breaks off, which a line ending could change. */
    final boolean terminated;

    InputRow(byte[] bytes, long line, boolean terminated) {
        this.bytes = bytes;
        this.line = line;
        this.terminated = terminated;
    }
}
