package io.shardfold.internal.exec.rows;

import io.shardfold.internal.core.Errors;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;

/** Chunks of a stage's rows on the client's disk. The file has no name once it is open, so it cannot outlive the process. */
final class SpillFile implements AutoCloseable {
    /** Where the arrays of one chunk are. */
    record Chunk(long start, List<Integer> lengths) {}

    private final FileChannel file;
    private final AtomicLong end = new AtomicLong();

    SpillFile() throws SQLException {
        try {
            file = FileChannel.open(
                    Files.createTempFile("shardfold", ".rows"),
                    StandardOpenOption.READ,
                    StandardOpenOption.WRITE,
                    StandardOpenOption.DELETE_ON_CLOSE);
        } catch (IOException e) {
            throw failure(e);
        }
    }

    /** Threads may write and read at once. */
    Chunk write(List<TextArray> arrays) throws SQLException {
        List<byte[]> texts = arrays.stream()
                .map(array -> array.value().getBytes(StandardCharsets.UTF_8))
                .toList();
        List<Integer> lengths = texts.stream().map(text -> text.length).toList();
        long start = end.getAndAdd(lengths.stream().mapToLong(length -> length).sum());
        long position = start;
        try {
            for (byte[] text : texts) {
                for (ByteBuffer rest = ByteBuffer.wrap(text); rest.hasRemaining(); ) {
                    position += file.write(rest, position);
                }
            }
        } catch (IOException e) {
            throw failure(e);
        }
        return new Chunk(start, lengths);
    }

    List<TextArray> read(Chunk chunk) throws SQLException {
        List<TextArray> arrays = new ArrayList<>();
        long position = chunk.start;
        try {
            for (int length : chunk.lengths) {
                ByteBuffer text = ByteBuffer.allocate(length);
                while (text.hasRemaining()) {
                    position += file.read(text, position);
                }
                arrays.add(new TextArray(new String(text.array(), StandardCharsets.UTF_8)));
            }
        } catch (IOException e) {
            throw failure(e);
        }
        return arrays;
    }

    private static SQLException failure(IOException cause) {
        SQLException error = Errors.server(
                "53100",
                "could not keep the statement's rows in %s: %s"
                        .formatted(System.getProperty("java.io.tmpdir"), cause.getMessage()),
                "Make room there, or name another folder in java.io.tmpdir.");
        error.initCause(cause);
        return error;
    }

    @Override
    public void close() throws IOException {
        file.close();
    }
}
