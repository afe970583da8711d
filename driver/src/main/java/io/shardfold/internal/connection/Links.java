package io.shardfold.internal.connection;

import io.shardfold.internal.connection.settings.SettingValues;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.Notices;
import io.shardfold.internal.core.threads.Parallel;
import io.shardfold.internal.metadata.Node;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.jdbc.AutoSave;

/**
 * A session's connections: one to {@linkplain HomeLink home}, and one to each node from the time that it is needed. A
 * session that shares borrows those to the nodes from the JVM's {@link LinkPool}s, and gives them back between transactions.
 */
public final class Links {
    /** What they need of their session. */
    public interface Connector {
        /** Opens a connection that is to serve as a link to a node, and checks that the expected database answers. */
        Connection connect(Node expected, Node node, int tag, Patience patience) throws SQLException;

        /** Opens a connection to home that has the session's settings. */
        HomeLink.Login reconnectHome() throws SQLException;

        /** Whether the session can go on though its connection to home is closed. */
        boolean outlivesHome();

        LinkPool poolFor(Node node);
    }

    private final Connector connector;
    private final HomeLink home;

    private final Borrowings borrowings;
    private final List<Link> open = new CopyOnWriteArrayList<>();
    private final Notices notices = new Notices();
    private Options options = Options.NONE;
    private boolean shares;
    private volatile long statement;
    private volatile boolean running;
    private volatile boolean closed;

    /** Whether the running statement may leave something on its nodes. */
    private boolean leavesState;

    /** How many of the latest statement's nodes have had their connections given back. */
    private int givenBack;

    public Links(Connector connector, HomeLink.Login login, Patience patience) {
        this.connector = connector;
        this.home = new HomeLink(this, login);

        this.borrowings = new Borrowings(new Loan.Borrower(this, patience), connector::poolFor);
        open.add(home.latest());
    }

    /** The id of its process on home, or a larger number while it has none. No other live session has it. */
    public int sessionId() {
        return home.sessionId();
    }

    /** To be called before the first statement, or never. */
    public void share() {
        shares = true;
    }

    public boolean shares() {
        return shares;
    }

    /** Whether pgjdbc's {@code autosave}, which an application may change, undoes each failed statement. */
    public boolean savesEachStatement() {
        return ((PGConnection) home().connection()).getAutosave() == AutoSave.ALWAYS;
    }

    /** The latest connection to home, which may be closed. */
    public Link home() {
        return home.latest();
    }

    public HomeLink homeLink() {
        return home;
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // Other threads only read it.
    public void nextStatement() {
        statement++;
        running = true;
        givenBack = 0;
    }

    public void endStatement() {
        if (leavesState) {
            leavesState = false;
            used().forEach(Link::keepPrivate);
        }
        running = false;
    }

    long statement() {
        return statement;
    }

    boolean isRunning(long number) {
        return running && statement == number;
    }

    /** Says that the running statement may leave something in the connections that it uses, which are then never shared. */
    public void mayLeaveState() {
        leavesState = shares;
    }

    /** The connection to a server, opened if need be. Threads may ask for different servers at once. */
    public Link to(Node node) throws SQLException {
        return to(node, null);
    }

    /** The same for a caller that goes on to give a node these settings, so that another session's connection will do. */
    public Link to(Node node, @Nullable SettingValues settings) throws SQLException {
        Link link = node.isHome() ? home.keep() : find(node);
        if (link == null) {
            link = shares ? borrow(node, settings) : adopt(logIn(node, node, sessionId()), null);
        }
        link.markUsedIn(statement);
        return link;
    }

    /** Home, for a question that leaves nothing there. */
    public Link homeToAsk() throws SQLException {
        Link link = home.ask();
        link.markUsedIn(statement);
        return link;
    }

    /** A lost connection is replaced only between transactions: its part of an open one is gone. */
    private @Nullable Link find(Node node) {
        for (Link link : open) {
            if (link.isTo(node)) {
                if (link.isEnlisted() || !link.isClosed()) {
                    return link;
                }
                drop(link);
            }
        }
        return null;
    }

    /** Connects to a database that this transaction is about to make a node, and that cannot pass for one yet. */
    public void toJoining(Node node) throws SQLException {
        open.stream().filter(link -> link.isTo(node)).forEach(this::drop);
        adopt(logIn(node, node.unverified(), shares ? SessionNames.makeUp() : sessionId()), null);
    }

    private Link borrow(Node node, @Nullable SettingValues settings) throws SQLException {
        Link link = borrowings.borrow(node, settings, options.names(), () -> logIn(node, node, SessionNames.makeUp()));
        link.borrowed();
        return adopt(link, null);
    }

    private Link logIn(Node node, Node expected, int tag) throws SQLException {
        Patience patience = Patience.like(borrowings.borrower.patience);
        return new Link(node, connector.connect(expected, node, tag, patience), tag, patience, statement);
    }

    HomeLink.Login reconnectHome() throws SQLException {
        return connector.reconnectHome();
    }

    /** Makes a connection one of the session's, perhaps in the place of another. */
    Link adopt(Link link, @Nullable Link replaced) throws SQLException {
        open.add(link);
        try {
            if (closed) {
                throw Failures.connectionClosed();
            }
            link.follow(options);
        } catch (SQLException e) {
            drop(link);
            throw Failures.naming(link.node(), e);
        }
        if (replaced != null) {
            open.remove(replaced);
        }
        return link;
    }

    /** For when the session has no transaction, no running statement and no open result. */
    @SuppressWarnings("ModifyCollectionInEnhancedForLoop") // It is copied on each write.
    public void giveBack() {
        for (Link link : open) {
            if (link.isHome() || link.isEnlisted()) {
                continue;
            }
            Loan loan = link.loan;
            boolean used = link.wasUsedIn(statement);
            if (link.isClosed() || (!shares && link.tag() != sessionId())) {
                drop(link);
            } else if (loan != null && link.isFitToShare()) {
                open.remove(link);
                loan.giveBack(borrowings.borrower);
            } else {
                if (loan != null && loan.end(borrowings.borrower)) {
                    link.loan = null;
                }
                continue;
            }
            givenBack += used && link.node().id() != Node.HOME.id() ? 1 : 0;
        }
    }

    /** Any thread may ask. */
    boolean holds(Link link) {
        Loan loan = link.loan;
        return loan == null ? open.contains(link) : loan.isHeldBy(borrowings.borrower);
    }

    /** Makes sure that no other session has the link, or will. Any thread may call this. */
    private boolean seize(Link link) {
        Loan loan = link.loan;
        return loan == null ? open.contains(link) : loan.end(borrowings.borrower);
    }

    private void drop(Link link) {
        if (seize(link)) {
            link.close();
        }
        open.remove(link);
    }

    /** Sets something on pgjdbc's connections, now and when one is opened or borrowed. */
    public void configure(String name, @Nullable Object value, Parallel.Action<Connection> change) throws SQLException {
        for (Link link : open) {
            try {
                // A closed connection still answers the application's questions about most options.
                change.run(link.connection());
            } catch (SQLException e) {
                if (!link.isClosed() || isClosed()) {
                    throw e;
                }
            }
        }
        options = options.with(name, value, change);
        open.forEach(link -> link.hasOptions(options));
    }

    public void markUsed(List<Link> links) {
        for (Link link : links) {
            link.markUsedIn(statement);
        }
    }

    /** For a standby that was only asked how far it is. */
    public void markUnused(Node standby) {
        open.stream().filter(link -> link.isTo(standby)).forEach(link -> link.markUsedIn(-1));
    }

    public List<Link> nodes() {
        return open.stream().filter(link -> !link.isHome()).toList();
    }

    /** The servers that the running statement has reached. */
    public List<Link> used() {
        return open.stream().filter(link -> link.wasUsedIn(statement)).toList();
    }

    public List<Link> written() {
        return open.stream().filter(link -> link.wasWrittenIn(statement)).toList();
    }

    /** How many nodes the latest statement reached. */
    public int nodesUsed() {
        int count = givenBack;
        for (Link link : open) {
            count += link.node().id() != Node.HOME.id() && link.wasUsedIn(statement) ? 1 : 0;
        }
        return count;
    }

    public Optional<Link> lost() {
        return used().stream().filter(link -> !link.isHome() && link.isClosed()).findFirst();
    }

    /** The server whose connection this is, if that is lost while the session lives. */
    public Optional<Node> lostNodeOf(Connection connection) {
        return open.stream()
                .filter(link -> link.connection().equals(connection) && link.isClosed() && !isClosed())
                .map(Link::node)
                .findFirst();
    }

    /**
     * Whether the running statement found an old connection to a node dead, as it does after a restart. Not if it has
     * lost home too, where it may have committed anything.
     */
    public boolean foundOneDead() {
        return lost().filter(link -> !link.wasOpenedIn(statement)).isPresent()
                && !(home().isClosed() && home().wasUsedIn(statement));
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
        open.stream()
                .filter(link -> !link.isHome() && !link.isEnlisted() && !nodes.contains(link.node()))
                .forEach(this::drop);
        borrowings.keepOnly(nodes);
    }

    public void warn(@Nullable SQLWarning warning) {
        notices.add(warning);
    }

    public Notices notices() {
        return notices;
    }

    public boolean isClosed() {
        if (!closed && home().isClosed() && !connector.outlivesHome()) {
            closed = true;
        }
        return closed;
    }

    public void markClosed() {
        closed = true;
    }

    /** Hangs up on every server, and gives the links. */
    public List<Link> abort() {
        home().abort();
        return Stream.concat(Stream.of(home()), abortNodes().stream()).toList();
    }

    public List<Link> abortNodes() {
        List<Link> own = nodes().stream().filter(this::seize).toList();
        own.forEach(Link::abort);
        borrowings.keepOnly(List.of());
        return own;
    }

    public void close() {
        closed = true;
        open.stream().filter(this::seize).forEach(Link::close);
        borrowings.keepOnly(List.of());
    }
}
