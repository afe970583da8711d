package io.shardfold.internal.exec.rows;

import io.shardfold.internal.core.Errors;
import java.io.EOFException;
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
import java.util.stream.IntStream;

/** Chunks of a stage's rows on the client's disk. The file has no name once it is open, so it cannot outlive the process. */
final class SpillFile implements AutoCloseable {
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
    KeptChunk write(TextChunk chunk) throws SQLException {
        List<byte[]> texts = chunk.columns().stream()
                .map(column -> column.getBytes(StandardCharsets.UTF_8))
                .toList();
        int[] lengths = texts.stream().mapToInt(text -> text.length).toArray();
        long start = end.getAndAdd(IntStream.of(lengths).asLongStream().sum());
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
        int rows = chunk.rows();
        return () -> new TextChunk(rows, read(start, lengths));
    }

    private List<String> read(long start, int[] lengths) throws SQLException {
        List<String> columns = new ArrayList<>();
        long position = start;
        try {
            for (int length : lengths) {
                ByteBuffer text = ByteBuffer.allocate(length);
                while (text.hasRemaining()) {
                    if (file.read(text, position + text.position()) < 0) {
                        throw new EOFException("the file has been cut short");
                    }
                }
                position += length;
                columns.add(new String(text.array(), StandardCharsets.UTF_8));
            }
        } catch (IOException e) {
            throw failure(e);
        }
        return columns;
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
