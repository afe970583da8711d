package io.shardfold.internal.copy.format;

import io.shardfold.internal.core.DriverProperty;
import io.shardfold.internal.core.Errors;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Reads the data of a COPY a byte at a time, and collects the row that it is in. */
public final class ByteReader {
    /** The data as the application sends it. */
    public interface Input {
        /** Some more bytes, cut anywhere, or null at the end. */
        byte @Nullable [] next() throws SQLException;
    }

    static final int END = -1;

    private final Input input;
    private final int longestRow;
    private byte[] chunk = new byte[0];
    private int position;
    private boolean exhausted;
    private final ByteBuilder row = new ByteBuilder();

    public ByteReader(Input input, long longestRow) {
        this.input = input;
        this.longestRow = (int) Math.max(256, Math.min(longestRow, 1 << 30));
    }

    /** A byte that is still to be read, or {@link #END}. */
    int peek(int ahead) throws SQLException {
        while (position + ahead >= chunk.length) {
            byte[] more = exhausted ? null : input.next();
            if (more == null) {
                exhausted = true;
                return END;
            }
            chunk = position == chunk.length
                    ? more
                    : ByteBuffer.allocate(chunk.length - position + more.length)
                            .put(chunk, position, chunk.length - position)
                            .put(more)
                            .array();
            position = 0;
        }
        return chunk[position + ahead] & 0xff;
    }

    /** Passes bytes that {@link #peek} has shown. */
    void skip(int count) {
        position += count;
    }

    /** Adds the next byte to the row and returns it, or returns {@link #END}. */
    int keep() throws SQLException {
        int next = peek(0);
        if (next != END) {
            keepBytes(1);
        }
        return next;
    }

    /** Adds to the row as many of the next bytes as are at hand, up to one that {@code stops} marks. */
    void keepUntil(boolean[] stops) throws SQLException {
        int end = position;
        while (end < chunk.length && !stops[chunk[end] & 0xff]) {
            end++;
        }
        keepBytes(end - position);
    }

    int kept() {
        return row.size();
    }

    /** The row so far. The next begins empty. */
    byte[] takeRow() {
        return row.take();
    }

    /** Without a limit, one stray quote would make a row of all the input that follows. */
    private void keepBytes(int count) throws SQLException {
        if (count > longestRow - row.size()) {
            throw Errors.server(
                    "54000",
                    "a row of COPY data is longer than " + longestRow + " bytes",
                    "Look for a quote that is not closed, or raise " + DriverProperty.MAX_STAGED_BYTES.key()
                            + " and the heap.");
        }
        row.add(chunk, position, count);
        position += count;
    }
}
