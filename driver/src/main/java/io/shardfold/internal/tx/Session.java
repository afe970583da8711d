package io.shardfold.internal.tx;

import io.shardfold.internal.core.Notices;
import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.core.Settings;
import io.shardfold.internal.core.SqlAction;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.metadata.NameScope;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.sql.Source;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Savepoint;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Properties;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGProperty;
import org.postgresql.core.BaseConnection;
import org.postgresql.jdbc.PSQLSavepoint;
import org.postgresql.jdbc.PreferQueryMode;

/**
 * One logical connection: a connection to home and one to each node in use, which share settings and transactions.
 *
 * <p>The connections that it hands out are pgjdbc's own. Callers run statements on them, and never commit, close or
 * configure them. Any thread may cancel, abort or close a session; everything else is for one thread at a time.
 */
public final class Session implements AutoCloseable {
    /** Something to do to each of the session's connections. */
    public interface Configuration {
        void applyTo(Connection connection) throws SQLException;
    }

    private final Settings settings;
    private final Endpoint endpoint;
    private final Patience patience = new Patience();
    private final Links links;
    private final Activity activity;
    private final Cluster cluster;
    private final SessionState state;
    private final MapView maps;
    private final Transactions transactions;
    private final Enlister enlister;
    private final Steps steps;
    private final MapCheck check;
    private final AtomicWork atomic;
    private final StatementRunner runner;
    private final ConsistentReads consistentReads;
    private final SessionCommands commands;
    private final SequenceLog sequences;
    private final boolean keepsStatements;
    private int unnamedSavepoints;

    private Session(Settings settings, Endpoint endpoint, BaseConnection home, SessionState state) {
        this.settings = settings;
        this.endpoint = endpoint;
        this.state = state;
        this.links = new Links(this::connect, home, state.homePid());
        this.activity = new Activity(links, patience);
        this.cluster = Cluster.join(endpoint, activity);
        cluster.watchdog().watch(Node.HOME, patience, home);
        this.maps = new MapView(cluster.keeper(), links, activity, state);
        this.transactions = new Transactions(endpoint, cluster, links, activity, state, maps);
        this.enlister = new Enlister(cluster, links, activity, state, maps, transactions, settings);
        this.steps = new Steps(endpoint, links, cluster.parallel(), state, maps, transactions);
        this.check = new MapCheck(links, maps, enlister);
        this.atomic = new AtomicWork(endpoint, links, transactions, steps, check);
        this.runner =
                new StatementRunner(endpoint, cluster, links, activity, maps, transactions, enlister, check, atomic);
        this.consistentReads = new ConsistentReads(settings, cluster, links, activity, transactions, atomic);
        this.sequences = new SequenceLog(cluster.pools());
        this.commands = new SessionCommands(links, state, transactions, steps);
        this.keepsStatements = home.getPreferQueryMode() == PreferQueryMode.EXTENDED
                && !endpoint.has(PGProperty.PREPARED_STATEMENT_CACHE_QUERIES, "0")
                && !endpoint.has(PGProperty.PREPARED_STATEMENT_CACHE_SIZE_MIB, "0");
    }

    /** Connects to home. The URL is pgjdbc's, and the same properties and credentials will be used for the nodes. */
    public static Session open(String pgUrl, Properties properties, Settings settings) throws SQLException {
        Endpoint endpoint = Endpoint.of(pgUrl, properties, settings);
        BaseConnection home = endpoint.connect(Node.HOME, "");
        AutoCloseable opened = home;
        try {
            Session session = new Session(settings, endpoint, home, SessionState.atLogin(home));
            opened = session;
            session.setReadOnly(endpoint.has(PGProperty.READ_ONLY, "true"));
            return session;
        } catch (SQLException | RuntimeException e) {
            Failures.discard(opened);
            throw e;
        }
    }

    private BaseConnection connect(Node node, String setUp) throws SQLException {
        return cluster.watchdog().connect(node, patience, () -> endpoint.connect(node, setUp));
    }

    public Settings settings() {
        return settings;
    }

    /** The map that is valid now, with the transaction's own changes. It is a new object whenever it has changed. */
    public ShardMap map() throws SQLException {
        return maps.current();
    }

    public NameScope scope() throws SQLException {
        maps.current();
        return enlister.scope();
    }

    /** Whether the servers leave digits out of a float's text. */
    public boolean roundsFloats() throws SQLException {
        return enlister.settings().roundsFloats();
    }

    /** Runs one statement of the application. The work may run again, if it left nothing behind and that may help. */
    public <T extends @Nullable Object> T statement(SqlWork<T> work) throws SQLException {
        return runner.statement(0, true, work);
    }

    /** The same, cancelled on every server after so many seconds unless that is 0. */
    public <T extends @Nullable Object> T statement(int timeoutSeconds, SqlWork<T> work) throws SQLException {
        return runner.statement(timeoutSeconds, true, work);
    }

    /** For work that cannot be repeated, because it consumes a stream say. */
    public <T extends @Nullable Object> T statementOnce(int timeoutSeconds, SqlWork<T> work) throws SQLException {
        return runner.statement(timeoutSeconds, false, work);
    }

    /** A server's connection, with the session's settings and inside its transaction. */
    public Connection use(Node node, Access access) throws SQLException {
        return enlister.use(node, access).connection();
    }

    /** The same for a database that this transaction makes a node. */
    public Connection useJoining(Node node) throws SQLException {
        links.toJoining(node);
        return use(node, Access.WRITE);
    }

    /** Whether this JVM has read a map with nodes, which shows that the catalog has this release's format. */
    public boolean knowsNodes() {
        return !maps.isPassThrough();
    }

    /** Whether pgjdbc's properties allow {@link #runKept}. */
    public boolean keepsStatements() {
        return keepsStatements;
    }

    /**
     * Runs on a node a statement that will come again, and fetches all its rows.
     *
     * @param asText whether the rows must travel as text
     */
    public Result runKept(Node node, Access access, Source source, List<Parameter> parameters, boolean asText)
            throws SQLException {
        return enlister.use(node, access).statements().run(source, parameters, asText, links.notices());
    }

    /** Runs the work on all these servers at once. The first failure cancels the others, and closes their results. */
    public <T extends @Nullable Object> List<T> onEach(List<Node> nodes, Access access, NodeWork<T> work)
            throws SQLException {
        return access == Access.READ && nodes.size() > 1
                ? consistently(() -> enlister.onEach(nodes, access, work))
                : enlister.onEach(nodes, access, work);
    }

    /**
     * The same for commands such as VACUUM, which read no rows for the caller and may not be allowed in a transaction.
     * They get none unless one is open, and are not run again if the map changes meanwhile.
     */
    public <T extends @Nullable Object> List<T> upkeep(List<Node> nodes, NodeWork<T> work) throws SQLException {
        check.waive();
        return enlister.onEach(nodes, Access.WRITE, work);
    }

    /** Home, for work that needs no transaction: it does not join one for this. */
    public Connection describer() throws SQLException {
        return transactions.describer();
    }

    /** Home as the application may use it between statements: for large objects, notifications and metadata. */
    public Connection home() {
        return links.home().connection();
    }

    /** A new connection in autocommit mode, with none of the session's settings. The caller closes it. */
    public Connection connectAside(Node node) throws SQLException {
        Connection connection = connect(node, "");
        try {
            if (!node.isHome() && node.equals(node.unverified())) {
                Recovery.clearAbandonedJoin(connection, cluster.pools());
            }
            return connection;
        } catch (SQLException e) {
            Failures.discard(connection);
            throw e;
        }
    }

    /** The same for work that can do without this node, and so fails as soon as the node falls silent. */
    public Connection connectUnlessSilent(Node node) throws SQLException {
        Patience none = Patience.forHomeOnly();
        cluster.watchdog().check(node, none);
        return cluster.watchdog().connect(node, none, () -> endpoint.connect(node, ""));
    }

    /** Whether a node has stopped answering. */
    public boolean isSilent(Node node) {
        return cluster.watchdog().isSilent(node);
    }

    /** Runs work that opens its own connections, for all these servers at once. */
    public <T extends @Nullable Object> List<T> inParallel(List<Node> nodes, Parallel.Task<Node, T> work)
            throws SQLException {
        return cluster.parallel().map(nodes, work, () -> {});
    }

    /** Runs work that must take effect wholly or not at all. Under autocommit it gets a transaction. Calls can nest. */
    public <T extends @Nullable Object> T atomically(SqlWork<T> work) throws SQLException {
        return runner.command(0, () -> atomic.run(null, work));
    }

    /** Says that all sharded rows which the running write reads or changes have one shard key. */
    public void writesOneBucket() {
        enlister.writesOneBucket();
    }

    /** Says that the write which has just run on a node changed nothing there, so that the node need not prepare. */
    public void wroteNothingOn(Node node) throws SQLException {
        links.to(node).wroteNothing();
    }

    /** Runs reads inside a transaction, where they can fetch a few rows at a time. They must change nothing. */
    public <T extends @Nullable Object> T withCursors(SqlWork<T> reads) throws SQLException {
        return runner.command(0, () -> atomic.read(reads));
    }

    /**
     * Like {@link #atomically}, for work on the cluster itself, which takes its locks and then reads the map. It is
     * never repeated, and under autocommit it runs under READ COMMITTED whatever the session's default.
     */
    public <T extends @Nullable Object> T maintain(SqlWork<T> work) throws SQLException {
        return runner.command(0, () -> {
            check.waive();
            return atomic.run(Modes.READ_COMMITTED, work);
        });
    }

    /** The same for work without a result. */
    public void maintainBy(SqlAction action) throws SQLException {
        maintain(action.asWork());
    }

    /** Runs reads on several servers so that they see no half of a commit, if the isolation level or a setting asks. */
    public <T extends @Nullable Object> T consistently(SqlWork<T> reads) throws SQLException {
        return clock().isReadByStoredCode()
                ? consistentReads.run(() -> atomic.read(reads))
                : consistentReads.run(reads);
    }

    /** From now on {@link #map} shows the transaction's changes, and its commit gives them to every client. */
    public void schemaChanged() throws SQLException {
        state.changed(transactions.inTransaction());
        Transaction transaction = transactions.needed();
        if (transaction == null) {
            runner.control(() -> atomic.run(Modes.READ_COMMITTED, () -> {
                schemaChanged();
                return true;
            }));
            return;
        }
        if (transaction.schemaLease == null) {
            transaction.schemaLease = maps.lease();
        }
        use(Node.HOME, Access.WRITE);
        maps.schemaChanged();
    }

    /**
     * Until this transaction ends, other clients start none, while those that are open run on. It returns once their
     * writes under autocommit have ended, and fails with 55P03 if that takes too long.
     */
    public void holdClients(Duration patience) throws SQLException {
        use(Node.HOME, Access.WRITE);
        new MapChange(links.home(), cluster.pools()).holdClients(patience);
    }

    /** Whether a deferrable constraint may wait. It never may under autocommit, or once the commit has begun. */
    public boolean isDeferred(String schema, String name, boolean initiallyDeferred) {
        Transaction transaction = transactions.current();
        return transaction != null && transaction.defers(schema, name, initiallyDeferred);
    }

    /** Has the work run after each SET CONSTRAINTS IMMEDIATE of the open transaction and at its commit, once a key. */
    public void whenConstraintsFallDue(Object key, SqlWork<?> work) throws SQLException {
        Objects.requireNonNull(transactions.needed(), "no transaction")
                .constraintChecks
                .putIfAbsent(key, work);
    }

    /** To be told of each statement that ran on home, in case it changed a setting or a temporary table. */
    public void settingsMayHaveChanged(Source source, List<Parameter> parameters) {
        state.observe(source, parameters, transactions.inTransaction());
    }

    /** To be told of each statement before it runs, since the nodes must have the custom settings that it reads. */
    public void willRun(Source source) {
        state.willRun(source);
    }

    /** To be told whenever the application fetches a row, which keeps the session from being idle. */
    public void fetches() {
        enlister.idle().noteWork();
    }

    SettingValues latestSettings() {
        return state.latestValues();
    }

    public Clock clock() {
        return enlister.clock();
    }

    /** The time at which the transaction began, as text that reads as a timestamptz on any server. */
    public String now() throws SQLException {
        return enlister.now();
    }

    /** Returns when home can no longer forget the values for which {@code shardfold.sequence_marks} gave this report. */
    public void makeDrawsDurable(String report) throws SQLException {
        sequences.makeDurable(report, links.home(), activity);
    }

    /** To be told of each statement that may have set a sequence back. */
    public void sequenceWasSet() {
        sequences.forget();
    }

    public boolean inTransaction() {
        return transactions.inTransaction();
    }

    /** Whether a transaction has begun. With autocommit off, that happens with its first statement. */
    public boolean isUnderWay() {
        return transactions.current() != null || !links.home().isIdle();
    }

    /** Whether the transaction has failed, and accepts nothing but a rollback. */
    public boolean failed() {
        return transactions.hasFailed();
    }

    /** How many nodes the latest statement used, home apart. */
    public int nodesReached() {
        return links.nodesUsed();
    }

    /** The nodes that the running statement has used for writing, home apart. */
    public List<Node> nodesWritten() {
        return links.written().stream()
                .map(Link::node)
                .filter(node -> !node.isHome())
                .toList();
    }

    /** The nodes that the open transaction has used for writing, home apart. */
    public List<Node> nodesWrittenInTransaction() {
        Transaction transaction = transactions.current();
        return transaction == null
                ? List.of()
                : transaction.participants.stream()
                        .filter(link -> !link.isHome() && link.access() == Access.WRITE)
                        .map(Link::node)
                        .toList();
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

    public void warn(SQLWarning warning) {
        links.warn(warning);
    }

    public Notices notices() {
        return links.notices();
    }

    /** Applies to every connection, now and when one is opened. It replaces an earlier one with the same key. */
    public void configure(String key, Configuration configuration) throws SQLException {
        links.configure(key, configuration);
    }

    void runCommand(Source source, int timeoutSeconds) throws SQLException {
        SqlAction command = () -> commands.dispatch(source);
        runner.command(timeoutSeconds, command.asWork());
    }

    public boolean getAutoCommit() {
        return transactions.autoCommit();
    }

    public void setAutoCommit(boolean on) throws SQLException {
        runner.control(() -> transactions.setAutoCommit(on));
    }

    public void commit() throws SQLException {
        transactions.requireManualCommit("Cannot commit when autoCommit is enabled.");
        runner.control(transactions::commit);
    }

    public void rollback() throws SQLException {
        transactions.requireManualCommit("Cannot rollback when autoCommit is enabled.");
        runner.control(transactions::rollback);
    }

    public Savepoint setSavepoint() throws SQLException {
        return establish(new PSQLSavepoint(unnamedSavepoints++));
    }

    public Savepoint setSavepoint(String name) throws SQLException {
        return establish(new PSQLSavepoint(name));
    }

    private Savepoint establish(Savepoint savepoint) throws SQLException {
        transactions.requireManualCommit("Cannot establish a savepoint in auto-commit mode.");
        runner.control(() -> steps.savepoint(nameOf(savepoint)));
        return savepoint;
    }

    public void rollback(Savepoint savepoint) throws SQLException {
        String name = nameOf(savepoint);
        runner.control(() -> steps.rollbackTo(name));
    }

    public void releaseSavepoint(Savepoint savepoint) throws SQLException {
        String name = nameOf(savepoint);
        runner.control(() -> steps.release(name));
        ((PSQLSavepoint) savepoint).invalidate();
    }

    /** The name by which SQL can refer to it too. */
    private static String nameOf(Savepoint savepoint) throws SQLException {
        return Source.canonical(((PSQLSavepoint) savepoint).getPGName())
                .cursor()
                .name();
    }

    public int getTransactionIsolation() throws SQLException {
        return runner.command(0, () -> transactions.modes().jdbcLevel());
    }

    public void setTransactionIsolation(int level) throws SQLException {
        runner.control(() -> transactions.setIsolation(level));
    }

    public boolean isReadOnly() {
        return transactions.readOnly();
    }

    public void setReadOnly(boolean on) throws SQLException {
        runner.control(() -> transactions.setReadOnly(on));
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
        return links.home().connection().isValid(seconds) && !links.isClosed();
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
