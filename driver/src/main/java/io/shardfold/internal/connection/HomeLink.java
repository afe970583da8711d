package io.shardfold.internal.connection;

import java.sql.Connection;
import java.sql.SQLException;

/**
 * A session's changing connection to home. One that is lost is replaced when home is next needed. One that has only
 * answered the driver's questions holds nothing of the session's, and may be closed until then.
 */
public final class HomeLink {
    /** A connection to home, and the id of its process. */
    public record Login(Connection connection, int pid) {}

    private final Links links;
    private final int idWithoutHome = SessionNames.makeUp();
    private volatile Link link;
    private volatile int pid;
    private volatile boolean kept;

    /** The statement that last used it for more than a question. */
    private long keptIn = -1;

    // Guarded by this.
    private boolean asked;

    HomeLink(Links links, Login first) {
        this.links = links;
        this.link = Link.aside(first.connection);
        this.pid = first.pid;
    }

    Link latest() {
        return link;
    }

    /** Once its process is gone, another session may get the same id from home. */
    int sessionId() {
        return link.isClosed() ? idWithoutHome : pid;
    }

    /** For work that may leave something there, such as the value of {@code currval}. */
    Link keep() throws SQLException {
        Link current = kept && !link.isClosed() ? link : open(true);
        keptIn = links.statement();
        return current;
    }

    Link ask() throws SQLException {
        return kept && !link.isClosed() ? link : open(false);
    }

    /** A transaction, and even a statement, may count on what it has left in the lost connection. */
    private synchronized Link open(boolean keep) throws SQLException {
        asked = true;
        boolean needed = link.isEnlisted() || !link.isIdle() || links.isRunning(keptIn);
        if (link.isClosed() && !needed && !links.isClosed()) {
            Login login = links.reconnectHome();
            Link fresh = Link.aside(login.connection);
            links.adopt(fresh, link);
            pid = login.pid;
            link = fresh;
        }
        kept |= keep;
        return link;
    }

    public boolean isKept() {
        return kept;
    }

    /** Closes it unless it is kept, or has been asked since the last call. Any thread may call this. */
    public synchronized void closeIfUnused() {
        if (!kept && !asked && !links.isRunning(link.lastUsedIn())) {
            link.close();
        }
        asked = false;
    }
}
