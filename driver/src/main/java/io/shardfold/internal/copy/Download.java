package io.shardfold.internal.copy;

import io.shardfold.internal.session.Session;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;
import org.postgresql.copy.CopyOut;

/**
 * COPY TO STDOUT: the statement writes, and the application reads. Messages cross between the threads in bundles, each
 * message after its length, because waking a thread for every row would cost more than the row.
 */
final class Download extends CopyHandle implements CopyOut {
    private static final int BYTES_AT_A_TIME = 1 << 15;

    private ByteBuffer outgoing = ByteBuffer.allocate(BYTES_AT_A_TIME);
    private ByteBuffer incoming = ByteBuffer.allocate(0);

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
        if (!incoming.hasRemaining()) {
            if (!block && !isReady()) {
                return null;
            }
            byte[] bundle = take();
            if (bundle == null) {
                outcome();
                return null;
            }
            incoming = ByteBuffer.wrap(bundle);
        }
        byte[] message = new byte[incoming.getInt()];
        incoming.get(message);
        return message;
    }

    /** One message of the protocol: a row, a header line, or the end of binary data. */
    void write(byte[] message) throws SQLException {
        int needed = Integer.BYTES + message.length;
        if (outgoing.remaining() < needed) {
            flush();
            outgoing = ByteBuffer.allocate(Math.max(needed, BYTES_AT_A_TIME));
        }
        outgoing.putInt(message.length).put(message);
    }

    /** Passes on any messages that are still held back. */
    void flush() throws SQLException {
        if (outgoing.position() > 0) {
            byte[] bundle = new byte[outgoing.position()];
            outgoing.flip().get(bundle).clear();
            put(bundle);
        }
    }
}
