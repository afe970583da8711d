package io.shardfold.internal.copy;

import io.shardfold.internal.tx.Session;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;
import org.postgresql.copy.CopyOut;

/** COPY TO STDOUT: the statement writes, and the application reads. */
final class Download extends Transfer implements CopyOut, Output {
    Download(Session session) {
        super(session);
    }

    @Override
    public byte @Nullable [] readFromCopy() throws SQLException {
        return readFromCopy(true);
    }

    @Override
    public byte @Nullable [] readFromCopy(boolean block) throws SQLException {
        checkActive();
        if (!block && !isReady()) {
            return null;
        }
        byte[] message = take();
        if (message == null) {
            outcome();
        }
        return message;
    }

    @Override
    public void write(byte[] message) throws SQLException {
        put(message);
    }
}
