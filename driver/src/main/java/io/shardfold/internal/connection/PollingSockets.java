package io.shardfold.internal.connection;

import io.shardfold.internal.core.UnconnectedSockets;
import java.io.FilterInputStream;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.Socket;
import org.postgresql.Driver;

/** Makes sockets that wait for each answer as {@link Polling} says. It is public because pgjdbc creates it by name. */
public final class PollingSockets extends UnconnectedSockets {
    /** False with one core, which the server may need, and where pgjdbc's class loader does not see this class. */
    static final boolean USABLE = Runtime.getRuntime().availableProcessors() > 1 && isSeenByPgjdbc();

    private static boolean isSeenByPgjdbc() {
        try {
            return Class.forName(PollingSockets.class.getName(), false, Driver.class.getClassLoader())
                    == PollingSockets.class;
        } catch (ClassNotFoundException e) {
            return false;
        }
    }

    @Override
    public Socket createSocket() {
        return new PollingSocket(new Polling(System::nanoTime));
    }

    /** Only the first read after a write may poll. The rest of a long answer leaves the core to whoever makes it. */
    static final class PollingSocket extends Socket {
        private final Polling polling;
        private boolean asked;

        PollingSocket(Polling polling) {
            this.polling = polling;
        }

        @Override
        public OutputStream getOutputStream() throws IOException {
            return new FilterOutputStream(super.getOutputStream()) {
                @Override
                public void write(byte[] bytes, int offset, int length) throws IOException {
                    out.write(bytes, offset, length);
                    asked = true;
                }
            };
        }

        @Override
        public InputStream getInputStream() throws IOException {
            return new FilterInputStream(super.getInputStream()) {
                @Override
                public int read(byte[] bytes, int offset, int length) throws IOException {
                    if (!asked) {
                        return in.read(bytes, offset, length);
                    }
                    asked = false;
                    return polling.readAnswer(in, bytes, offset, length);
                }
            };
        }
    }
}
