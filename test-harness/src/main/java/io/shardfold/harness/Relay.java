package io.shardfold.harness;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Carries the messages of one connection through a {@link WireProxy}, with a thread for each direction. */
final class Relay implements Closeable {
    private static final Set<Integer> ENCRYPTION_REQUESTS = Set.of(80877103, 80877104);
    private static final String BACKGROUND_NAME = "\0application_name\0Shardfold\0";

    // Message types, from the client and from the server.
    private static final int QUERY = 'Q';
    private static final int PARSE = 'P';
    private static final int BIND = 'B';
    private static final int SYNC = 'S';
    private static final int DATA_ROW = 'D';
    private static final int COPY_DATA = 'd';
    private static final int COPY_IN = 'G';
    private static final int READY = 'Z';

    private final WireProxy proxy;
    private final Socket client;
    private final Socket server = new Socket();
    private final Map<String, String> preparedSql = new HashMap<>();
    /** Faults that wait for an answer, by the number of the READY that ends it. Logging in ends with number 0. */
    private final Map<Long, Fault> awaitingAnswer = new ConcurrentHashMap<>();

    private boolean recorded;

    interface Task {
        void run() throws IOException;
    }

    Relay(WireProxy proxy, Socket client) {
        this.proxy = proxy;
        this.client = client;
    }

    void run(String host, int port) throws IOException {
        proxy.awaitThaw();
        server.connect(new InetSocketAddress(host, port));
        server.setTcpNoDelay(true);
        client.setTcpNoDelay(true);
        DataInputStream fromClient = input(client);
        DataOutputStream toServer = new DataOutputStream(new BufferedOutputStream(server.getOutputStream()));
        byte[] greeting = readBody(fromClient);
        while (ENCRYPTION_REQUESTS.contains(ByteBuffer.wrap(greeting).getInt())) {
            client.getOutputStream().write('N');
            greeting = readBody(fromClient);
        }
        recorded = !new String(greeting, StandardCharsets.UTF_8).contains(BACKGROUND_NAME);
        writeBody(toServer, greeting);
        toServer.flush();
        inBackground(this::carryAnswers);
        carryRequests(fromClient, toServer);
    }

    private void carryRequests(DataInputStream in, DataOutputStream out) throws IOException {
        long request = 1;
        for (int type = in.read(); type >= 0; type = in.read()) {
            proxy.awaitThaw();
            byte[] body = readBody(in);
            for (Fault fault : statementIn(type, body)
                    .map(sql -> proxy.onStatement(sql, recorded))
                    .orElse(List.of())) {
                if (fault.afterServer()) {
                    awaitingAnswer.put(request, fault);
                } else {
                    out.flush();
                    fault.meet();
                }
            }
            boolean endsRequest = type == QUERY || type == SYNC;
            boolean endsBurst = in.available() == 0;
            if (endsRequest) {
                request++;
            }
            // pgjdbc sends BEGIN and the first statement together, and waits once for both.
            if (endsRequest && endsBurst) {
                proxy.onRoundTrip(recorded);
            }
            out.write(type);
            writeBody(out, body);
            if (endsBurst) {
                out.flush();
            }
        }
    }

    private void carryAnswers() throws IOException {
        try (client) {
            DataInputStream in = input(server);
            ByteArrayOutputStream unsent = new ByteArrayOutputStream();
            DataOutputStream out = new DataOutputStream(unsent);
            long answer = 0;
            for (int type = in.read(); type >= 0; type = in.read()) {
                proxy.awaitThaw();
                out.write(type);
                writeBody(out, readBody(in));
                if (recorded && (type == DATA_ROW || type == COPY_DATA)) {
                    proxy.onRow();
                }
                Fault fault = type == READY || type == COPY_IN ? awaitingAnswer.remove(answer) : null;
                if (fault != null) {
                    fault.meet();
                }
                if (type == READY) {
                    answer++;
                }
                if (!awaitingAnswer.containsKey(answer) && (in.available() == 0 || unsent.size() > 1 << 16)) {
                    unsent.writeTo(client.getOutputStream());
                    unsent.reset();
                }
            }
            unsent.writeTo(client.getOutputStream());
        }
    }

    /** A prepared statement's text passes only once, so we remember it for each later run. */
    private Optional<String> statementIn(int type, byte[] body) {
        if (type != QUERY && type != PARSE && type != BIND) {
            return Optional.empty();
        }
        int end = afterStrings(body, type == QUERY ? 1 : 2);
        String[] strings = new String(body, 0, end, StandardCharsets.UTF_8).split("\0", 3);
        if (type == PARSE) {
            preparedSql.put(strings[0], strings[1]);
            return Optional.empty();
        }
        return Optional.ofNullable(type == QUERY ? strings[0] : preparedSql.get(strings[1]));
    }

    /** Where a message's first strings end. Megabytes of parameters can follow, which are not worth decoding. */
    private static int afterStrings(byte[] body, int count) {
        int end = 0;
        for (int left = count; left > 0; end++) {
            if (body[end] == 0) {
                left--;
            }
        }
        return end;
    }

    @Override
    public void close() {
        closeQuietly(client);
        closeQuietly(server);
    }

    private static DataInputStream input(Socket socket) throws IOException {
        return new DataInputStream(new BufferedInputStream(socket.getInputStream(), 1 << 16));
    }

    private static byte[] readBody(DataInputStream in) throws IOException {
        byte[] body = new byte[in.readInt() - Integer.BYTES];
        in.readFully(body);
        return body;
    }

    private static void writeBody(DataOutputStream out, byte[] body) throws IOException {
        out.writeInt(body.length + Integer.BYTES);
        out.write(body);
    }

    static void inBackground(Task task) {
        Thread thread = new Thread(() -> untilHangUp(task), "wire-proxy");
        thread.setDaemon(true);
        thread.start();
    }

    static void closeQuietly(Closeable socket) {
        untilHangUp(socket::close);
    }

    private static void untilHangUp(Task task) {
        try {
            task.run();
        } catch (IOException hungUp) {
            // This is how every relay ends, and each side sees it on its own socket.
        }
    }
}
