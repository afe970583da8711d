package io.shardfold.internal.session;

import io.shardfold.internal.cluster.Cluster;
import io.shardfold.internal.cluster.commit.SequenceLog;
import io.shardfold.internal.cluster.commit.TwoPhaseCommit;
import io.shardfold.internal.connection.Activity;
import io.shardfold.internal.connection.AdvisoryLock;
import io.shardfold.internal.connection.Endpoint;
import io.shardfold.internal.connection.HomeLink;
import io.shardfold.internal.connection.Link;
import io.shardfold.internal.connection.LinkPool;
import io.shardfold.internal.connection.Links;
import io.shardfold.internal.connection.NodeCheck;
import io.shardfold.internal.connection.Patience;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.Notices;
import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.core.Settings;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.sql.Source;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Properties;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGProperty;

/**
 * One logical connection: a connection to each server in use, which share settings and transactions.
 *
 * <p>It lives as long as the application's connection, and runs one statement at a time. What belongs to a statement is
 * in the {@link StatementContext} that the statement is given. Any thread may cancel, abort or close it.
 */
public final class Session implements AutoCloseable {
    /** Something to do to each of the session's connections. */
    public interface Configuration {
        void applyTo(Connection connection) throws SQLException;
    }

    final Settings settings;
    final Endpoint endpoint;
    final Links links;
    final List<AutoCloseable> statementResources = new ArrayList<>();
    final Activity activity;
    final Cluster cluster;
    final SessionState state;
    final MapView maps;
    final Transactions transactions;
    final TransactionCommands commands;
    final Enlister enlister;
    final IdleWatch idle;
    final SequenceLog sequences;
    final HomeConnection home;
    final StandIn standIn = new StandIn(this);

    /** Whether home has been given a {@link NamedTenant}'s setting, which it knows from then on. */
    boolean hasNamedTenant;

    /** pgjdbc lets threads share a connection, one call at a time. No other session takes this lock. */
    final ReentrantLock turn = new ReentrantLock();

    private final Patience patience = new Patience();
    private final LocalCalls localCalls;

    /** The application's statements that are running or have rows open, which may need their connections. */
    private final AtomicInteger holds = new AtomicInteger();

    private final TransactionControl control = new TransactionControl(this);

    private Session(Settings settings, Endpoint endpoint, SessionStart start) {
        this.settings = settings;
        this.endpoint = endpoint;
        this.state = start.state();
        this.localCalls = start.localCalls();
        this.links = new Links(new Connector(), start.login(), patience);
        this.activity = new Activity(links, patience);
        this.cluster = Cluster.join(endpoint, activity, settings.dedicatedConnections());
        if (!links.home().isClosed()) {
            cluster.watchdog().watch(Node.HOME, patience, pgjdbc());
        }
        this.maps = new MapView(cluster.keeper(), links, activity, state);
        this.transactions = new Transactions(endpoint, cluster, links, activity, state, maps);
        this.commands = new TransactionCommands(endpoint, links, cluster.parallel(), state, maps, transactions);
        this.enlister = new Enlister(cluster, links, activity, state, maps, transactions, settings);
        this.home = new HomeConnection(this);
        this.idle = new IdleWatch(cluster, links, activity, state, transactions, home);
        this.sequences = new SequenceLog(cluster.pools());
        state.belongTo(this);
    }

    /** Connects to home. The URL is pgjdbc's, and the same properties and credentials will be used for the nodes. */
    public static Session open(String pgUrl, Properties properties, Settings settings) throws SQLException {
        Endpoint endpoint = Endpoint.of(pgUrl, properties, settings);
        SessionStart start = SessionStart.of(endpoint);
        AutoCloseable opened = start.login().connection();
        try {
            Session session = new Session(settings, endpoint, start);
            opened = session;
            session.control.setReadOnly(endpoint.has(PGProperty.READ_ONLY, "true"));
            return session;
        } catch (SQLException | RuntimeException e) {
            Failures.discard(opened);
            throw e;
        }
    }

    private final class Connector implements Links.Connector {
        /** A link shows whose it is, for recovery and the search for deadlocks. */
        @Override
        public Connection connect(Node expected, Node node, int tag, Patience waiting) throws SQLException {
            String setUp = "SELECT pg_catalog.pg_advisory_lock_shared(%d, %d); %s; %s"
                    .formatted(AdvisoryLock.SESSION_KEY, tag, NodeCheck.tag(node), TwoPhaseCommit.SET_UP);
            return cluster.watchdog().connect(expected, waiting, () -> endpoint.connect(expected, setUp));
        }

        @Override
        public HomeLink.Login reconnectHome() throws SQLException {
            return home.reconnect();
        }

        @Override
        public boolean outlivesHome() {
            return home.isOutlived();
        }

        @Override
        public LinkPool poolFor(Node node) {
            return cluster.linkPool(node, endpoint.polls());
        }
    }

    void checkNotDown(Node server) throws SQLException {
        cluster.watchdog().check(server, patience);
    }

    Connection connect(Node node, String setUp) throws SQLException {
        return cluster.watchdog().connect(node, patience, () -> endpoint.connect(node, setUp));
    }

    /**
     * Runs one statement of the application.
     *
     * @param timeoutSeconds after which it is cancelled on every server, or 0
     */
    public <T extends @Nullable Object> T statement(
            int timeoutSeconds, Repetition repetition, StatementContext.Work<T> work) throws SQLException {
        return new StatementRunner(this).statement(timeoutSeconds, repetition, work);
    }

    /** The same for work that needs no map to start with, and that may be allowed in a failed transaction. */
    public <T extends @Nullable Object> T command(int timeoutSeconds, StatementContext.Work<T> work)
            throws SQLException {
        return new StatementRunner(this).command(timeoutSeconds, work);
    }

    /** Runs BEGIN, COMMIT, SAVEPOINT, SET or their like. */
    public void control(Source command, int timeoutSeconds) throws SQLException {
        command(timeoutSeconds, context -> {
            context.control(command);
            return true;
        });
    }

    /** For questions about a statement that is not run, and for large objects. Nothing is checked or repeated. */
    public StatementContext betweenStatements() {
        return new StatementContext(this, null);
    }

    public TransactionControl transactions() {
        return control;
    }

    /** Home as the application may use it between statements: for notifications, say. It stays open from then on. */
    public Connection home() throws SQLException {
        home.checkAfterOutage();
        return links.to(Node.HOME).connection();
    }

    /** An open connection to any server, for what pgjdbc needs one for though it leaves nothing there. */
    public Connection anyServer() throws SQLException {
        home.checkAfterOutage();
        if (!home.isAway() || !turn.tryLock()) {
            return links.homeToAsk().connection();
        }
        try {
            return standIn.connection();
        } finally {
            turn.unlock();
        }
    }

    /** The same as {@link #home}, but while home is away a connection that may be closed. */
    public Connection homeOrLatest() throws SQLException {
        return home.isAway() ? pgjdbc() : home();
    }

    /** The name of home's database. */
    public String database() {
        return endpoint.get(PGProperty.PG_DBNAME);
    }

    /** The latest connection to home, for pgjdbc's own options. It may be closed. */
    public Connection pgjdbc() {
        return links.home().connection();
    }

    public LocalCalls localCalls() {
        return localCalls;
    }

    /** Fails if pgjdbc would reject the value. */
    public void tryBinding(Parameter parameter) throws SQLException {
        localCalls.tryBinding(parameter, links.home());
    }

    /** Keeps the session's connections from other sessions until {@link #release}: rows may yet ask theirs about types. */
    public void hold() {
        holds.incrementAndGet();
    }

    /** Any thread may call this. */
    public void release() {
        if (holds.decrementAndGet() == 0 && turn.tryLock()) {
            try {
                giveBackIfFree();
            } finally {
                turn.unlock();
            }
        }
    }

    /** For the thread whose turn it is, once it has done its work. */
    void giveBackIfFree() {
        if (holds.get() == 0 && transactions.current() == null && turn.getHoldCount() == 1) {
            links.giveBack();
        }
    }

    /** For after pgjdbc has changed a setting on home by itself. */
    public void settingChanged(String name) throws SQLException {
        command(0, context -> {
            state.changed(name, transactions.current() != null);
            return true;
        });
    }

    /** The map that the latest statement saw. It has no nodes before the first. */
    public ShardMap latestMap() {
        return maps.latest();
    }

    /** Whether this JVM has read a map with nodes, which shows that the catalog has this release's format. */
    public boolean knowsNodes() {
        return !maps.isPassThrough();
    }

    /** Whether its connections may be closed, or pass to other sessions, while it is open. */
    public boolean shares() {
        return links.shares();
    }

    /** How many nodes the latest statement used, home apart. */
    public int nodesReached() {
        return links.nodesUsed();
    }

    public Notices notices() {
        return links.notices();
    }

    /** Applies to every connection, now and when one is opened. It replaces an earlier one with the same key, and
     * must cost no round trip. {@code value} tells whether another session has set the same. */
    public void configure(String key, @Nullable Object value, Configuration configuration) throws SQLException {
        links.configure(key, value, configuration::applyTo);
    }

    /** To be told whenever the application fetches a row, which keeps the session from being idle. */
    public void fetches() {
        idle.noteWork();
    }

    /** Names the lost node in an error from fetching more of a result's rows, which happens outside any statement. */
    public SQLException explainFetch(Result result, SQLException error) throws SQLException {
        if (Failures.isLostConnection(error)) {
            for (ResultSet part : result.parts()) {
                Optional<Node> lost = part.isClosed()
                        ? Optional.empty()
                        : links.lostNodeOf(part.getStatement().getConnection());
                if (lost.isPresent()) {
                    return lost.get().isHome()
                            ? home.explain(error)
                            : cluster.watchdog().explain(lost.get(), error);
                }
            }
        }
        return error;
    }

    /** Cancels the running statement, if there is one, on every server. */
    public void cancel() {
        activity.interrupt(activity.running(), Activity.Reason.CANCEL);
    }

    /** Ends a fetch that waits for a silent server. */
    public void cancelFetch() {
        activity.interrupt(Activity.IDLE, Activity.Reason.CANCEL);
    }

    /** Asks home only, and only if it has a connection: a server that is down fails just the statements that need it. */
    public boolean isValid(int seconds) throws SQLException {
        if (maps.isPassThrough()) {
            return pgjdbc().isValid(seconds) && !links.isClosed();
        }
        try {
            if (!home.isAway() || state.irreplaceable() != null) {
                home.probe((int) Math.min(Integer.MAX_VALUE, seconds * 1000L));
            }
            home.checkAfterOutage();
        } catch (SQLException e) {
            close();
        }
        return !links.isClosed()
                && (!cluster.keeper().hasLostHome() || cluster.keeper().canDoWithoutHome());
    }

    public boolean isClosed() {
        return links.isClosed();
    }

    /** Drops every connection without waiting for the running statement. */
    public void abort(@Nullable Executor executor) throws SQLException {
        if (executor == null) {
            throw new SQLException("executor is null");
        }
        links.markClosed();
        executor.execute(() -> {
            List<Link> running = activity.running() == Activity.IDLE ? List.of() : links.used();
            List<Link> own = links.abort();
            cluster.leave(activity);
            // A server notices that its client is gone only when it next has something to say.
            running.stream().filter(own::contains).forEach(Link::startCancel);
        });
    }

    @Override
    public void close() {
        links.close();
        cluster.leave(activity);
    }
}
