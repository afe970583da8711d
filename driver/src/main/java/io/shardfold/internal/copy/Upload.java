package io.shardfold.internal.copy;

import io.shardfold.internal.copy.format.ByteBuilder;
import io.shardfold.internal.pg.ServerCopy;
import io.shardfold.internal.session.Session;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import org.postgresql.copy.CopyIn;
import org.postgresql.util.ByteStreamWriter;
import org.postgresql.util.PSQLException;
import org.postgresql.util.PSQLState;

/** COPY FROM STDIN: the application writes, and the statement reads. */
final class Upload extends CopyHandle implements CopyIn {
    private static final int BYTES_AT_A_TIME = 1 << 16;

    private final ByteBuilder pending = new ByteBuilder();

    Upload(Session session) {
        super(session);
    }

    @Override
    public void writeToCopy(byte[] bytes, int offset, int length) throws SQLException {
        checkActive();
        for (int written = 0; written < length; written += BYTES_AT_A_TIME) {
            pending.add(bytes, offset + written, Math.min(length - written, BYTES_AT_A_TIME));
            if (pending.size() >= BYTES_AT_A_TIME) {
                flushCopy();
            }
        }
    }

    @Override
    public void writeToCopy(ByteStreamWriter from) throws SQLException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try {
            from.writeTo(() -> bytes);
        } catch (IOException e) {
            throw new PSQLException("Could not read the data to copy", PSQLState.IO_ERROR, e);
        }
        writeToCopy(bytes.toByteArray(), 0, bytes.size());
    }

    @Override
    public void flushCopy() throws SQLException {
        checkActive();
        if (isDone()) {
            outcome();
        }
        if (pending.size() > 0) {
            put(pending.take());
        }
    }

    @Override
    public long endCopy() throws SQLException {
        flushCopy();
        put(null);
        return outcome();
    }

    /** For the statement's thread: passes all the data on to one server, and returns the number of rows. */
    long sendTo(Connection server, String sql) throws SQLException {
        try (ServerCopy.In copy = new ServerCopy.In(server, sql)) {
            start(copy.isBinary(), copy.columns());
            for (byte[] bytes = take(); bytes != null; bytes = take()) {
                copy.write(bytes, 0);
            }
            return copy.finish();
        }
    }
}
