package io.shardfold.bench;

import io.shardfold.internal.core.UnconnectedSockets;
import java.io.ByteArrayOutputStream;
import java.io.FilterInputStream;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.Socket;
import org.jspecify.annotations.Nullable;

/**
 * Sockets that can stop talking to the server, and give their last answer again to every request. What a statement
 * then costs is the work of the drivers alone.
 */
public final class ReplaySockets extends UnconnectedSockets {
    /** Other threads, such as the one that renews the driver's lease, still reach their servers. */
    private static volatile @Nullable Thread replayingThread;

    static void replayOnThisThread(boolean on) {
        replayingThread = on ? Thread.currentThread() : null;
    }

    @Override
    public Socket createSocket() {
        return new ReplaySocket();
    }

    private static boolean replaying() {
        return Thread.currentThread().equals(replayingThread);
    }

    private static final class ReplaySocket extends Socket {
        private final ByteArrayOutputStream lastAnswer = new ByteArrayOutputStream();
        private byte @Nullable [] replayed;
        private int position;

        @Override
        public InputStream getInputStream() throws IOException {
            return new FilterInputStream(super.getInputStream()) {
                @Override
                public int read(byte[] buffer, int offset, int length) throws IOException {
                    if (replaying()) {
                        return replay(buffer, offset, length);
                    }
                    int count = in.read(buffer, offset, length);
                    lastAnswer.write(buffer, offset, Math.max(0, count));
                    return count;
                }
            };
        }

        @Override
        public OutputStream getOutputStream() throws IOException {
            return new FilterOutputStream(super.getOutputStream()) {
                @Override
                public void write(byte[] buffer, int offset, int length) throws IOException {
                    if (!replaying()) {
                        lastAnswer.reset();
                        out.write(buffer, offset, length);
                    }
                }
            };
        }

        private int replay(byte[] buffer, int offset, int length) {
            if (replayed == null) {
                replayed = lastAnswer.toByteArray();
            }
            int count = Math.min(length, replayed.length - position);
            System.arraycopy(replayed, position, buffer, offset, count);
            position = (position + count) % replayed.length;
            return count;
        }
    }
}
