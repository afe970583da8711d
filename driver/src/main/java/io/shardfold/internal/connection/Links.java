package io.shardfold.internal.connection;

import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.Notices;
import io.shardfold.internal.core.threads.Parallel;
import io.shardfold.internal.metadata.Node;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.jdbc.AutoSave;

/** A session's connections: one to home for its whole life, and one to each node from the time that it is needed. */
public final class Links {
    /** Opens a connection that is to serve as the link to a node, and checks that the expected database answers. */
    public interface Connector {
        Connection connect(Node expected, Node node) throws SQLException;
    }

    private final Connector connector;
    private final Link home;
    private final int sessionId;
    private final List<Link> open = new CopyOnWriteArrayList<>();
    private final Map<String, Parallel.Action<Connection>> configurations = new LinkedHashMap<>();
    private final Notices notices = new Notices();

    private volatile long statement;
    private volatile boolean closed;

    /** The session's id is the process id of its connection to home, which no other live session has. */
    public Links(Connector connector, Connection home, int sessionId) {
        this.connector = connector;
        this.home = new Link(Node.HOME, home, 0);
        this.sessionId = sessionId;
        open.add(this.home);
    }

    public int sessionId() {
        return sessionId;
    }

    /** Whether pgjdbc's {@code autosave}, which an application may change, undoes each failed statement. */
    public boolean savesEachStatement() {
        return ((PGConnection) home().connection()).getAutosave() == AutoSave.ALWAYS;
    }

    public Link home() {
        return home;
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // Other threads only read it.
    public void nextStatement() {
        statement++;
    }

    /** The connection to a node, opened if need be. Threads may ask for different nodes at once. */
    public Link to(Node node) throws SQLException {
        Link link = find(node);
        if (link == null) {
            link = connect(node, node);
        }
        link.markUsedIn(statement);
        return link;
    }

    /** A lost connection is replaced only between transactions: its part of an open one is gone. */
    private @Nullable Link find(Node node) {
        if (node.isHome()) {
            return home;
        }
        for (Link link : open) {
            if (link.isTo(node) && (link.isEnlisted() || !link.isClosed())) {
                return link;
            }
        }
        return null;
    }

    /** Connects to a database that this transaction is about to make a node, and that cannot pass for one yet. */
    public void toJoining(Node node) throws SQLException {
        connect(node, node.unverified());
    }

    private Link connect(Node node, Node expected) throws SQLException {
        open.removeIf(lost -> lost.node().equals(node));
        Link link = new Link(node, connector.connect(expected, node), statement);
        open.add(link);
        try {
            if (closed) {
                throw Failures.connectionClosed();
            }
            for (Parallel.Action<Connection> configuration : configurations.values()) {
                configuration.run(link.connection());
            }
            return link;
        } catch (SQLException e) {
            link.close();
            throw Failures.naming(node, e);
        }
    }

    public void configure(String key, Parallel.Action<Connection> configuration) throws SQLException {
        for (Link link : open) {
            if (link.isHome() || !link.isClosed()) {
                configuration.run(link.connection());
            }
        }
        configurations.put(key, configuration);
    }

    public void markUsed(List<Link> links) {
        for (Link link : links) {
            link.markUsedIn(statement);
        }
    }

    public List<Link> nodes() {
        return open.stream().filter(link -> !link.isHome()).toList();
    }

    /** The servers that the latest statement reached. */
    public List<Link> used() {
        return open.stream().filter(link -> link.wasUsedIn(statement)).toList();
    }

    public List<Link> written() {
        return open.stream().filter(link -> link.wasWrittenIn(statement)).toList();
    }

    public int nodesUsed() {
        int count = 0;
        for (Link link : open) {
            count += !link.isHome() && link.wasUsedIn(statement) ? 1 : 0;
        }
        return count;
    }

    public Optional<Link> lost() {
        return used().stream().filter(link -> !link.isHome() && link.isClosed()).findFirst();
    }

    /** The node whose connection this is, if that is lost while the session lives. */
    public Optional<Node> lostNodeOf(Connection connection) {
        return open.stream()
                .filter(link -> link.connection().equals(connection) && link.isClosed() && !isClosed())
                .map(Link::node)
                .findFirst();
    }

    /** Whether the latest statement found an old connection dead, as it does after a node has restarted. */
    public boolean foundOneDead() {
        return lost().filter(link -> !link.wasOpenedIn(statement)).isPresent();
    }

    /** All requests are on their way before we wait for the first. */
    public void cancelUsed() {
        used().stream()
                .filter(link -> !link.isClosed())
                .map(Link::startCancel)
                .toList()
                .forEach(Runnable::run);
    }

    /** Closes the connections to all other nodes, unless a transaction needs them. */
    public void keepOnly(List<Node> nodes) {
        List<Link> unwanted = open.stream()
                .filter(link -> !link.isHome() && !link.isEnlisted() && !nodes.contains(link.node()))
                .toList();
        open.removeAll(unwanted);
        unwanted.forEach(Link::close);
    }

    public void warn(@Nullable SQLWarning warning) {
        notices.add(warning);
    }

    public Notices notices() {
        return notices;
    }

    public boolean isClosed() {
        return closed || home.isClosed();
    }

    public void markClosed() {
        closed = true;
    }

    public void abort() {
        open.forEach(Link::abort);
    }

    public void close() {
        closed = true;
        open.forEach(Link::close);
    }
}
