package io.shardfold.internal.connection;

import io.shardfold.internal.metadata.Node;

/**
 * How long the owner of some connections waits for a server that has fallen silent. The {@link Watchdog} reads it, and
 * must not be led from it to the connections, which pgjdbc closes only if nobody refers to them.
 */
public final class Patience {
    /** Until the server counts as down. */
    static final long FULL = Long.MAX_VALUE;

    private volatile long millis = FULL;
    private volatile boolean needsNodes = true;

    private volatile Patience source = this;

    /** For a connection that may pass to another owner. */
    static Patience like(Patience owner) {
        Patience patience = new Patience();
        patience.follow(owner);
        return patience;
    }

    void follow(Patience owner) {
        source = owner;
    }

    /** For work that has another way to go, whichever server falls silent. */
    public static Patience none() {
        Patience patience = new Patience();
        patience.setMillis(0);
        return patience;
    }

    /** For work that can do without a node. */
    public static Patience forHomeOnly() {
        Patience patience = new Patience();
        patience.setNeedsNodes(false);
        return patience;
    }

    long millis() {
        return source.millis;
    }

    long millisFor(Node server) {
        Patience owner = source;
        return owner.needsNodes || server.isHome() ? owner.millis : 0;
    }

    void setMillis(long value) {
        if (millis != value) {
            millis = value;
        }
    }

    void setNeedsNodes(boolean value) {
        needsNodes = value;
    }
}
