package io.shardfold.internal.copy;

import io.shardfold.internal.copy.format.ByteBuilder;
import io.shardfold.internal.core.Errors;
import java.io.BufferedInputStream;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * Remembers which line of the input each line of one node's share was. A node reports a bad row only when its COPY
 * ends, so all must be kept; to stay within constant memory, the older ones go to a temporary file.
 */
final class LineNumbers implements AutoCloseable {
    private static final int BYTES_IN_MEMORY = 1 << 18;

    /** For each line of the node, how far the input has moved on; a byte of 255 adds to the one after it. */
    private final ByteBuilder recent = new ByteBuilder();

    private @Nullable FileChannel older;
    private long latest;

    /** Says that the node's next lines all belong to the row at this line of the input. */
    void add(int linesOnNode, long line) throws SQLException {
        for (int i = 0; i < linesOnNode; i++) {
            for (; line - latest >= 255; latest += 255) {
                recent.add(255);
            }
            recent.add((int) (line - latest));
            latest = line;
        }
        if (recent.size() >= BYTES_IN_MEMORY) {
            spill();
        }
    }

    boolean isEmpty() {
        return latest == 0;
    }

    /** The line of the input for a line of the node. It can be asked once, at the end. */
    long find(long lineOnNode) throws SQLException {
        try {
            InputStream first = older == null
                    ? InputStream.nullInputStream()
                    : new BufferedInputStream(Channels.newInputStream(older.position(0)));
            InputStream steps = new SequenceInputStream(first, new ByteArrayInputStream(recent.take()));
            long line = 0;
            long seen = 0;
            for (int step = steps.read(); step >= 0 && seen < lineOnNode; step = steps.read()) {
                line += step;
                seen += step == 255 ? 0 : 1;
            }
            return line + lineOnNode - seen;
        } catch (IOException e) {
            throw failure(e);
        }
    }

    private void spill() throws SQLException {
        try {
            if (older == null) {
                older = FileChannel.open(
                        Files.createTempFile("shardfold-copy", ".lines"),
                        StandardOpenOption.READ,
                        StandardOpenOption.WRITE,
                        StandardOpenOption.DELETE_ON_CLOSE);
            }
            Channels.newOutputStream(older).write(recent.take());
        } catch (IOException e) {
            throw failure(e);
        }
    }

    @Override
    public void close() throws SQLException {
        try {
            if (older != null) {
                older.close();
            }
        } catch (IOException e) {
            throw failure(e);
        }
    }

    private static SQLException failure(IOException cause) {
        SQLException error = Errors.server(
                "58030",
                "could not keep the line numbers of COPY in a temporary file: " + cause,
                "Point java.io.tmpdir at a directory with room for a byte a row.");
        error.initCause(cause);
        return error;
    }
}
