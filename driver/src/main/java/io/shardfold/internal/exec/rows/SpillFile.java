package io.shardfold.internal.exec.rows;

import io.shardfold.internal.core.Errors;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Chunks of rows on the client's disk. Where the system allows it, the file has no name once it is open, so it cannot
 * outlive the process. It is no channel, since an interrupt would close that, and look like a fault of the disk.
 */
final class SpillFile implements AutoCloseable {
    private final RandomAccessFile file;

    /** Set if it could not be removed while open. */
    private final @Nullable Path name;

    private long end;

    SpillFile() throws SQLException {
        try {
            Path path = Files.createTempFile(folder(), "shardfold", ".rows");
            file = new RandomAccessFile(path.toFile(), "rw");
            name = path.toFile().delete() ? null : path;
        } catch (IOException e) {
            throw failure(e);
        }
    }

    /** Any thread may write and read. */
    KeptChunk write(TextChunk chunk) throws SQLException {
        List<byte[]> texts = chunk.columns().stream()
                .map(column -> column.getBytes(StandardCharsets.UTF_8))
                .toList();
        int[] lengths = texts.stream().mapToInt(text -> text.length).toArray();
        long start = append(texts);
        int rows = chunk.rows();
        return () -> new TextChunk(
                rows,
                read(start, lengths).stream()
                        .map(text -> new String(text, StandardCharsets.UTF_8))
                        .toList());
    }

    /** Gives the offset of the first. */
    private synchronized long append(List<byte[]> texts) throws SQLException {
        long start = end;
        try {
            file.seek(start);
            for (byte[] text : texts) {
                file.write(text);
                end += text.length;
            }
        } catch (IOException e) {
            throw failure(e);
        }
        return start;
    }

    private synchronized List<byte[]> read(long start, int[] lengths) throws SQLException {
        List<byte[]> texts = IntStream.of(lengths).mapToObj(byte[]::new).toList();
        try {
            file.seek(start);
            for (byte[] text : texts) {
                file.readFully(text);
            }
        } catch (IOException e) {
            throw failure(e);
        }
        return texts;
    }

    private static Path folder() {
        return Path.of(System.getProperty("java.io.tmpdir"));
    }

    private static SQLException failure(IOException cause) {
        SQLException error = Errors.server(
                "53100",
                "could not keep the statement's rows in %s: %s".formatted(folder(), cause.getMessage()),
                "Make room there, or name another folder in java.io.tmpdir.");
        error.initCause(cause);
        return error;
    }

    @Override
    public synchronized void close() throws IOException {
        file.close();
        if (name != null) {
            Files.deleteIfExists(name);
        }
    }
}
