package io.shardfold.harness;

import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;

/** A trap that a {@link WireProxy} springs once, on the first connection that runs a matching statement. */
public final class Fault {
    private final String text;
    private final boolean afterServer;
    private final AtomicInteger matchesToSkip;
    private final CompletableFuture<Boolean> passes = new CompletableFuture<>();
    private volatile boolean reached;

    Fault(String text, int matchesToSkip, boolean afterServer) {
        this.text = text;
        this.matchesToSkip = new AtomicInteger(matchesToSkip);
        this.afterServer = afterServer;
    }

    public boolean reached() {
        return reached;
    }

    public void awaitReached() {
        Await.until("a connection runs " + text, this::reached);
    }

    /** Lets the held connection go on. Before the fault is reached, this disarms it. */
    public void release() {
        passes.complete(true);
    }

    /** Closes the held connection on both sides. */
    public void cut() {
        passes.complete(false);
    }

    boolean springsOn(String sql) {
        return sql.contains(text) && matchesToSkip.getAndDecrement() == 0;
    }

    boolean afterServer() {
        return afterServer;
    }

    /** Blocks until the test has decided, and throws if the connection is to be cut. */
    void meet() throws IOException {
        reached = true;
        if (!passes.join()) {
            throw new IOException("cut at " + text);
        }
    }
}
