package io.shardfold.internal.session;

import io.shardfold.internal.cluster.Cluster;
import io.shardfold.internal.cluster.commit.SequenceLog;
import io.shardfold.internal.cluster.commit.TwoPhaseCommit;
import io.shardfold.internal.connection.Activity;
import io.shardfold.internal.connection.AdvisoryLock;
import io.shardfold.internal.connection.Endpoint;
import io.shardfold.internal.connection.Link;
import io.shardfold.internal.connection.Links;
import io.shardfold.internal.connection.NodeCheck;
import io.shardfold.internal.connection.Patience;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.Notices;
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
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGProperty;

/**
 * One logical connection: a connection to home and one to each node in use, which share settings and transactions.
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

    /** pgjdbc lets threads share a connection, one call at a time. No other session takes this lock. */
    final ReentrantLock turn = new ReentrantLock();

    private final Patience patience = new Patience();
    private final TransactionControl control = new TransactionControl(this);

    private Session(Settings settings, Endpoint endpoint, Connection home, SessionState state) {
        this.settings = settings;
        this.endpoint = endpoint;
        this.state = state;
        this.links = new Links(this::connectLink, home, state.homePid());
        this.activity = new Activity(links, patience);
        this.cluster = Cluster.join(endpoint, activity);
        cluster.watchdog().watch(Node.HOME, patience, home);
        this.maps = new MapView(cluster.keeper(), links, activity, state);
        this.transactions = new Transactions(endpoint, cluster, links, activity, state, maps);
        this.commands = new TransactionCommands(endpoint, links, cluster.parallel(), state, maps, transactions);
        this.enlister = new Enlister(cluster, links, activity, state, maps, transactions, settings);
        this.idle = new IdleWatch(cluster, links, activity, state, transactions);
        this.sequences = new SequenceLog(cluster.pools());
        state.limit(idle);
    }

    /** Connects to home. The URL is pgjdbc's, and the same properties and credentials will be used for the nodes. */
    public static Session open(String pgUrl, Properties properties, Settings settings) throws SQLException {
        Endpoint endpoint = Endpoint.of(pgUrl, properties, settings);
        Connection home = endpoint.connect(Node.HOME, "");
        AutoCloseable opened = home;
        try {
            Session session = new Session(settings, endpoint, home, SessionState.atLogin(home));
            opened = session;
            session.control.setReadOnly(endpoint.has(PGProperty.READ_ONLY, "true"));
            return session;
        } catch (SQLException | RuntimeException e) {
            Failures.discard(opened);
            throw e;
        }
    }

    /** A link shows whose it is, for recovery and the search for deadlocks. */
    private Connection connectLink(Node expected, Node node) throws SQLException {
        return connect(
                expected,
                "SELECT pg_catalog.pg_advisory_lock_shared(%d, %d); %s; %s"
                        .formatted(
                                AdvisoryLock.SESSION_KEY,
                                links.sessionId(),
                                NodeCheck.tag(node),
                                TwoPhaseCommit.SET_UP));
    }

    Connection connect(Node node, String setUp) throws SQLException {
        return cluster.watchdog().connect(node, patience, () -> endpoint.connect(node, setUp));
    }

    /**
     * Runs one statement of the application.
     *
     * @param timeoutSeconds after which it is cancelled on every server, or 0
     * @param mayRepeat whether the work may run again, if it has left nothing behind and that may help
     */
    public <T extends @Nullable Object> T statement(
            int timeoutSeconds, boolean mayRepeat, StatementContext.Work<T> work) throws SQLException {
        return new StatementRunner(this).statement(timeoutSeconds, mayRepeat, work);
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

    /** Home as the application may use it between statements: for large objects, notifications and metadata. */
    public Connection home() {
        return links.home().connection();
    }

    /** The map that the latest statement saw. It has no nodes before the first. */
    public ShardMap latestMap() {
        return maps.latest();
    }

    /** Whether this JVM has read a map with nodes, which shows that the catalog has this release's format. */
    public boolean knowsNodes() {
        return !maps.isPassThrough();
    }

    /** How many nodes the latest statement used, home apart. */
    public int nodesReached() {
        return links.nodesUsed();
    }

    public Notices notices() {
        return links.notices();
    }

    /** Applies to every connection, now and when one is opened. It replaces an earlier one with the same key. */
    public void configure(String key, Configuration configuration) throws SQLException {
        links.configure(key, configuration::applyTo);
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
                    return cluster.watchdog().explain(lost.get(), error);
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

    /** Asks home only: a node that is down fails just the statements that need it. */
    public boolean isValid(int seconds) throws SQLException {
        return home().isValid(seconds) && !links.isClosed();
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
            links.abort();
            cluster.leave(activity);
            // A server notices that its client is gone only when it next has something to say.
            running.forEach(Link::startCancel);
        });
    }

    @Override
    public void close() {
        links.close();
        cluster.leave(activity);
    }
}
