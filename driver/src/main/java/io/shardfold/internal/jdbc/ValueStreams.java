package io.shardfold.internal.jdbc;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.Reader;
import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import java.util.Arrays;
import org.postgresql.largeobject.LargeObject;
import org.postgresql.largeobject.LargeObjectManager;
import org.postgresql.util.ByteStreamWriter;

/** Reads what a setter was given as a stream, which could be read only once and by one server. */
final class ValueStreams {
    /** The length of a stream that is read to its end. */
    static final long ALL = Long.MAX_VALUE;

    private static final int CHUNK = 64 * 1024;

    private ValueStreams() {}

    static byte[] bytes(InputStream stream, long length) throws SQLException {
        checkLength(length);
        try {
            return stream.readNBytes((int) Math.min(length, Integer.MAX_VALUE));
        } catch (IOException e) {
            throw JdbcErrors.unreadable(e);
        }
    }

    static byte[] bytes(ByteStreamWriter writer) throws SQLException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream(writer.getLength());
        try {
            writer.writeTo(() -> bytes);
        } catch (IOException e) {
            throw JdbcErrors.unreadable(e);
        }
        return Arrays.copyOf(bytes.toByteArray(), writer.getLength());
    }

    static String ascii(InputStream stream, long length) throws SQLException {
        return new String(bytes(stream, length), StandardCharsets.US_ASCII);
    }

    static String text(Reader reader, long length) throws SQLException {
        checkLength(length);
        StringBuilder text = new StringBuilder();
        char[] chunk = new char[(int) Math.min(length, 1024)];
        try {
            while (text.length() < length) {
                int read = reader.read(chunk, 0, (int) Math.min(chunk.length, length - text.length()));
                if (read < 0) {
                    break;
                }
                text.append(chunk, 0, read);
            }
        } catch (IOException e) {
            throw JdbcErrors.unreadable(e);
        }
        return text.toString();
    }

    /** Makes a large object of the stream and gives its OID, which is what the row holds. */
    static long store(LargeObjectManager objects, InputStream stream, long length) throws SQLException {
        checkLength(length);
        long oid = objects.createLO();
        try (LargeObject object = objects.open(oid)) {
            long left = length;
            byte[] chunk;
            do {
                chunk = bytes(stream, Math.min(left, CHUNK));
                object.write(chunk);
                left -= chunk.length;
            } while (chunk.length == CHUNK);
        }
        return oid;
    }

    private static void checkLength(long length) throws SQLException {
        if (length < 0) {
            throw JdbcErrors.invalid("Invalid stream length " + length + ".");
        }
    }
}
