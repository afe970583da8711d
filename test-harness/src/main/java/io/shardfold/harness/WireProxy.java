package io.shardfold.harness;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/**
 * Stands between clients and one server. It records what passes, and can delay, hold or cut it. It declines TLS, since
 * it has to read the messages.
 *
 * <p>The driver renews its lease and looks for lost commits on a timer. Those connections meet every fault but are not
 * recorded, so that counts are exact.
 */
public final class WireProxy implements AutoCloseable {
    private final ServerSocket listener;
    private final String serverHost;
    private final int serverPort;
    private final Set<Relay> relays = ConcurrentHashMap.newKeySet();
    private final List<Fault> faults = new CopyOnWriteArrayList<>();
    private final Queue<String> statements = new ConcurrentLinkedQueue<>();
    private final AtomicLong rows = new AtomicLong();
    private final AtomicLong roundTrips = new AtomicLong();
    private volatile Duration delay = Duration.ZERO;
    private volatile boolean refusing;
    private volatile CompletableFuture<Boolean> thawed = CompletableFuture.completedFuture(true);

    private WireProxy(String serverHost, int serverPort) throws IOException {
        this.listener = new ServerSocket(0, 200, InetAddress.getLoopbackAddress());
        this.serverHost = serverHost;
        this.serverPort = serverPort;
    }

    /** Starts a proxy on a free loopback port. */
    public static WireProxy to(String host, int port) {
        try {
            WireProxy proxy = new WireProxy(host, port);
            Relay.inBackground(proxy::acceptClients);
            return proxy;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public String host() {
        return listener.getInetAddress().getHostAddress();
    }

    public int port() {
        return listener.getLocalPort();
    }

    /** The text of each statement that a client ran, once for each time that it ran. */
    public List<String> statements() {
        return List.copyOf(statements);
    }

    /** How many rows the server sent, those of COPY included. */
    public long rows() {
        return rows.get();
    }

    /** How often a client sent something and waited for the answer. Logging in does not count. */
    public long roundTrips() {
        return roundTrips.get();
    }

    public void reset() {
        statements.clear();
        rows.set(0);
        roundTrips.set(0);
    }

    /** Adds this much to every round trip. */
    public void delay(Duration delay) {
        this.delay = delay;
    }

    /** While true, new connections are closed at once. Open ones stay. */
    public void refuseConnections(boolean refuse) {
        refusing = refuse;
    }

    /** Passes nothing on until {@link #thaw}, like a server whose processes are stopped. Connections still open. */
    public void freeze() {
        if (thawed.isDone()) {
            thawed = new CompletableFuture<>();
        }
    }

    public void thaw() {
        thawed.complete(true);
    }

    void awaitThaw() {
        thawed.join();
    }

    /** Closes every open connection. */
    public void cutAll() {
        relays.forEach(Relay::close);
    }

    /** Cuts the connection that sends SQL holding this text. The server never gets it. */
    public Fault cutBefore(String text) {
        return cutBefore(text, 0);
    }

    public Fault cutBefore(String text, int matchesToSkip) {
        return arm(cutting(new Fault(text, matchesToSkip, false)));
    }

    /** Cuts the connection once the server has run such SQL. The client never gets the answer. */
    public Fault cutAfter(String text) {
        return cutAfter(text, 0);
    }

    public Fault cutAfter(String text, int matchesToSkip) {
        return arm(cutting(new Fault(text, matchesToSkip, true)));
    }

    /** Keeps such SQL from the server until the test releases or cuts it. */
    public Fault holdBefore(String text) {
        return holdBefore(text, 0);
    }

    public Fault holdBefore(String text, int matchesToSkip) {
        return arm(new Fault(text, matchesToSkip, false));
    }

    /** Keeps the answer to such SQL from the client until the test releases or cuts it. */
    public Fault holdAfter(String text) {
        return holdAfter(text, 0);
    }

    public Fault holdAfter(String text, int matchesToSkip) {
        return arm(new Fault(text, matchesToSkip, true));
    }

    @Override
    public void close() {
        Relay.closeQuietly(listener);
        faults.forEach(Fault::cut);
        cutAll();
        thaw();
    }

    private static Fault cutting(Fault fault) {
        fault.cut();
        return fault;
    }

    private Fault arm(Fault fault) {
        faults.add(fault);
        return fault;
    }

    private void acceptClients() throws IOException {
        while (!listener.isClosed()) {
            Socket client = listener.accept();
            Relay.inBackground(() -> serve(client));
        }
    }

    private void serve(Socket client) throws IOException {
        Relay relay = new Relay(this, client);
        relays.add(relay);
        try (relay) {
            if (!refusing) {
                relay.run(serverHost, serverPort);
            }
        } finally {
            relays.remove(relay);
        }
    }

    /** Records a statement, and returns the faults that it springs. */
    List<Fault> onStatement(String sql, boolean recorded) {
        if (recorded) {
            statements.add(sql);
        }
        return faults.stream().filter(fault -> fault.springsOn(sql)).toList();
    }

    void onRow() {
        rows.incrementAndGet();
    }

    void onRoundTrip(boolean recorded) {
        if (recorded) {
            roundTrips.incrementAndGet();
        }
        long end = System.nanoTime() + delay.toNanos();
        for (long left = delay.toNanos(); left > 0; left = end - System.nanoTime()) {
            LockSupport.parkNanos(left);
        }
    }
}
