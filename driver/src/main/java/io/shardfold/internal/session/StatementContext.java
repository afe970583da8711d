package io.shardfold.internal.session;

import io.shardfold.internal.cluster.lease.Lease;
import io.shardfold.internal.connection.Access;
import io.shardfold.internal.connection.Activity;
import io.shardfold.internal.connection.Link;
import io.shardfold.internal.connection.Links;
import io.shardfold.internal.connection.settings.SettingValues;
import io.shardfold.internal.core.Notices;
import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.core.Settings;
import io.shardfold.internal.core.SqlAction;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.metadata.NameScope;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.metadata.code.Reach;
import io.shardfold.internal.metadata.code.Uses;
import io.shardfold.internal.sql.Source;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One run of one statement: its way to the map and the servers, and all that it has done so far. It is passed down to
 * whatever works for the statement, and dropped when the statement ends.
 *
 * <p>The connections that it hands out are pgjdbc's own. Callers run statements on them, and never commit, close or
 * configure them.
 */
public final class StatementContext {
    /** What a statement does. */
    public interface Work<T extends @Nullable Object> {
        T run(StatementContext context) throws SQLException;
    }

    final Session session;
    final MapCheck check;
    private final Transactions transactions;
    private final Links links;
    private final Clock clock;
    private final StatementClock statementClock;
    private final MovingRows movingRows;
    private final Patience patience;
    /** Null unless the session reads from standbys. */
    private final @Nullable ServerChoice choice;

    private int openSnapshots;
    private @Nullable List<Node> rowOrder;

    /** @param planned the lease under which it is planned, or null if it is not to be checked against later maps */
    StatementContext(Session session, @Nullable Lease planned) {
        this.session = session;
        this.transactions = session.transactions;
        this.links = session.links;
        this.movingRows = new MovingRows(session);
        this.patience = new Patience(session);
        this.check = new MapCheck(session, movingRows, planned);
        this.clock = new Clock(links, session.maps, transactions, session.enlister, session.standIn);
        this.statementClock = new StatementClock(session.standIn);
        this.choice = session.enlister.standbys == null ? null : new ServerChoice(this, session.enlister.standbys);
    }

    private AtomicWork atomic() {
        return new AtomicWork(this);
    }

    public Settings settings() {
        return session.settings;
    }

    /** The map that is valid now, with the transaction's own changes. It is a new object whenever it has changed. */
    public ShardMap map() throws SQLException {
        return session.maps.current();
    }

    public NameScope scope() throws SQLException {
        map();
        return session.enlister.scope();
    }

    /** The value of a setting that follows to the nodes, unless it has the value that it would have without being set. */
    public Optional<String> setting(String name) throws SQLException {
        return Optional.ofNullable(session.enlister.settings().values().get(name));
    }

    /** Whether {@code session_replication_role} switches ordinary triggers and foreign keys off. */
    public boolean actsAsReplica() throws SQLException {
        return setting("session_replication_role").filter("replica"::equals).isPresent();
    }

    /** Whether the servers leave digits out of a float's text. */
    public boolean roundsFloats() throws SQLException {
        return session.enlister.settings().roundsFloats();
    }

    /** A server's connection, with the session's settings and inside its transaction. */
    public Connection use(Node node, Access access) throws SQLException {
        Transaction transaction = prepare(List.of(node), access);
        Node server = choice == null ? node : choice.forOne(node, access, transaction);
        if (server.standby()) {
            clock.prepare(transaction, List.of(server));
        }
        return ready(server, access, transaction, server.isHome() ? null : session.enlister.settings());
    }

    /** Runs the work on all these servers at once. The first failure cancels the others, and closes their results. */
    public <T extends @Nullable Object> List<T> onEach(List<Node> nodes, Access access, NodeWork<T> work)
            throws SQLException {
        return access == Access.READ && nodes.size() > 1
                ? acrossServers(() -> atOnce(nodes, access, work))
                : atOnce(nodes, access, work);
    }

    private <T extends @Nullable Object> List<T> atOnce(List<Node> nodes, Access access, NodeWork<T> work)
            throws SQLException {
        Transaction transaction = prepare(nodes, access);
        SettingValues settings = session.enlister.settings();
        return session.cluster
                .parallel()
                .map(
                        nodes,
                        node -> work.run(node, ready(serverFor(node), access, transaction, settings)),
                        links::cancelUsed);
    }

    /** The connection that {@link #onEach} gives for a node. */
    Link linkTo(Node node) throws SQLException {
        return links.to(serverFor(node));
    }

    private Node serverFor(Node node) {
        return choice == null ? node : choice.settled(node, transactions.current());
    }

    private @Nullable Transaction prepare(List<Node> servers, Access access) throws SQLException {
        Transaction transaction = session.enlister.transaction();
        if (transaction == null && access == Access.WRITE) {
            check.beforeLooseWrites(servers);
        }
        clock.prepare(transaction, servers);
        statementClock.prepare(transaction, clock);
        return transaction;
    }

    /** Safe to run for different nodes at once. */
    private Connection ready(
            Node node, Access access, @Nullable Transaction transaction, @Nullable SettingValues settings)
            throws SQLException {
        if (access == Access.WRITE && !node.isHome() && !check.isWaived()) {
            session.state.checkNamesAreKnown();
        }
        Link link = session.enlister.ready(node, access, transaction, settings);
        clock.tell(transaction, link);
        statementClock.tell(transaction, link);
        return link.connection();
    }

    /** Home, for work that needs no transaction: it does not join one for this. */
    public Connection describer() throws SQLException {
        return transactions.describer();
    }

    public StandIn standIn() {
        return session.standIn;
    }

    public boolean isHome(Connection server) {
        return server.equals(session.pgjdbc());
    }

    /** Runs work that must take effect wholly or not at all. Under autocommit it gets a transaction. Calls can nest. */
    public <T extends @Nullable Object> T atomically(SqlWork<T> work) throws SQLException {
        return atomic().run(null, work);
    }

    /** Runs reads inside a transaction, where they can fetch a few rows at a time. They must change nothing. */
    public <T extends @Nullable Object> T withCursors(SqlWork<T> reads) throws SQLException {
        return atomic().read(reads);
    }

    /** Runs reads that reach several servers, with one clock, and in a transaction if the default isolation level needs one. */
    public <T extends @Nullable Object> T acrossServers(SqlWork<T> reads) throws SQLException {
        SqlWork<T> timed = () -> clock.sharedBy(reads, atomic());
        return !inTransaction() && keepsSnapshot() ? atomic().run(null, timed) : timed.run();
    }

    /**
     * Runs reads so that they see one state of these servers. They get no snapshots if the transaction has its own, or if
     * {@code shardfold.consistentReads} is off.
     */
    public <T extends @Nullable Object> T inOneState(
            List<Node> servers, Snapshots.Steps steps, Snapshots.Reads<T> reads) throws SQLException {
        if (!readsInSnapshots()) {
            return choice == null ? reads.run(null) : choice.withoutSnapshots(servers, reads);
        }
        return atomic().read(() -> {
            Transaction transaction = Objects.requireNonNull(session.enlister.transaction());
            try {
                Snapshots snapshots = new Snapshots(session, transaction, openSnapshots++, steps);
                return choice == null
                        ? snapshots.around(servers, reads)
                        : choice.inSnapshots(snapshots, servers, transaction, reads);
            } finally {
                openSnapshots--;
            }
        });
    }

    /** Whether reads on several servers need {@link #inOneState} to agree with each other. */
    public boolean readsInSnapshots() throws SQLException {
        return settings().consistentReads() && !keepsSnapshot();
    }

    /** Whether they must do so in a transaction that has other work, and so cannot be made REPEATABLE READ. */
    public boolean needsPins() throws SQLException {
        Transaction transaction = transactions.needed();
        return transaction != null
                && !transaction.onlyReads
                && readsInSnapshots()
                && (choice == null || !choice.hasSnapshotsOnStandbys());
    }

    /** Says that the statement has done nothing but take its locks, and is planned with the map as it is now. */
    public void planAnew() throws SQLException {
        check.startOver();
    }

    /** Runs BEGIN, COMMIT, SAVEPOINT, SET or their like. */
    public void control(Source command) throws SQLException {
        new SessionCommands(this).run(command);
    }

    public boolean inTransaction() {
        return transactions.inTransaction();
    }

    /** Whether all statements of the transaction share one snapshot. */
    public boolean keepsSnapshot() throws SQLException {
        return transactions.modes().keepsSnapshot();
    }

    public Affinity affinity() {
        return new Affinity(this);
    }

    /** Whether a deferrable constraint may wait. It never may under autocommit, or once the commit has begun. */
    public boolean isDeferred(String schema, String name, boolean initiallyDeferred) {
        Transaction transaction = transactions.current();
        return transaction != null && transaction.defers(schema, name, initiallyDeferred);
    }

    /** Has the work run after each SET CONSTRAINTS IMMEDIATE of the open transaction and at its commit, once a key. */
    public void whenConstraintsFallDue(Object key, Work<?> work) throws SQLException {
        Objects.requireNonNull(transactions.needed(), "no transaction")
                .constraintChecks
                .putIfAbsent(key, work);
    }

    public MovingRows movingRows() {
        return movingRows;
    }

    public Clock clock() {
        return clock;
    }

    public StatementClock statementClock() {
        return statementClock;
    }

    /** The time at which the transaction began, as text that reads as a timestamptz on any server. */
    public String now() throws SQLException {
        return clock.now(session.enlister.transaction());
    }

    /** Says that all sharded rows which the running write reads or changes have one shard key. */
    public void writesOneBucket() {
        check.writesOneBucket();
    }

    /** Says that the write which has just run on a node changed nothing there, so that the node need not prepare. */
    public void wroteNothingOn(Node node) throws SQLException {
        linkTo(node).wroteNothing();
    }

    /** To be told of each statement before it runs, since the nodes must have the custom settings that it reads. */
    public void willRun(Source source) throws SQLException {
        NamedTenant.publishFor(source, session);
        session.state.willRun(source);
        if (choice != null) {
            choice.willRun(source);
        }
        if (links.shares() && mayLeaveState(source)) {
            links.mayLeaveState();
        }
    }

    /** Code that needs a session's state runs on home, unless a user has placed it on the nodes. */
    private boolean mayLeaveState(Source source) {
        ShardMap map = session.cluster.keeper().latestMap();
        if (map == null || source.kind() == Source.Kind.UTILITY) {
            return true;
        }
        for (Uses.Call call : source.uses().calls()) {
            Reach reach = map.code().ofRoutine(call.function());
            if (reach.home() || reach.dynamic()) {
                return true;
            }
        }
        return false;
    }

    /** To be told of each statement that ran on home, in case it changed a setting or a temporary table. */
    public void settingsMayHaveChanged(Source source, List<Parameter> parameters) {
        session.state.observe(source, parameters, transactions.inTransaction());
    }

    /** Returns when home can no longer forget the values for which {@code shardfold.sequence_marks} gave this report. */
    public void makeDrawsDurable(String report) throws SQLException {
        session.sequences.makeDurable(report, links.home(), session.activity);
    }

    /** To be told of each statement that may have set a sequence back. */
    public void sequenceWasSet() {
        session.sequences.forget();
    }

    /** Tells of the node of each row that has just been written, in the rows' order. */
    public void rowsWentTo(List<Node> owners) {
        if (rowOrder != null) {
            rowOrder.addAll(owners);
        }
    }

    /** What {@link #rowsWentTo} has been told since the last call. Before the first, it keeps nothing. */
    public List<Node> takeRowOrder() {
        List<Node> order = Objects.requireNonNullElse(rowOrder, List.of());
        rowOrder = new ArrayList<>();
        return order;
    }

    /** How many nodes the statement has used, home apart. */
    public int nodesReached() {
        return links.nodesUsed();
    }

    /** The nodes that the statement has used for writing, home apart. */
    public List<Node> nodesWritten() {
        return nodesOf(links.written().stream());
    }

    /** The same for the open transaction. */
    public List<Node> nodesWrittenInTransaction() {
        return nodesOf(Stream.ofNullable(transactions.current())
                .flatMap(transaction -> transaction.participants.stream())
                .filter(link -> link.access() == Access.WRITE));
    }

    private static List<Node> nodesOf(Stream<Link> links) {
        return links.map(Link::node).filter(node -> !node.isHome()).toList();
    }

    public void warn(SQLWarning warning) {
        links.warn(warning);
    }

    public Notices notices() {
        return links.notices();
    }

    /** Fails if the statement has been cancelled. */
    public void checkNotInterrupted() throws SQLException {
        session.activity.checkNotInterrupted();
    }

    /** Closes a resource when the statement ends. */
    public <T extends AutoCloseable> T closeAtEnd(T resource) {
        session.statementResources.add(resource);
        return resource;
    }

    /**
     * Cleanup that the application may set off at any time, by closing a result. It is left out if the transaction has ended, or
     * another statement is running: the end of a transaction cleans up too.
     */
    public SqlAction inThisTransaction(SqlAction cleanup) {
        Transaction transaction = transactions.current();
        long statement = session.activity.running();
        return () -> {
            if (session.activity.running() == statement) {
                cleanup.run();
            } else if (session.turn.tryLock()) {
                try {
                    if (session.activity.running() == Activity.IDLE
                            && transaction != null
                            && transaction.equals(transactions.current())) {
                        cleanup.run();
                    }
                } finally {
                    session.turn.unlock();
                }
            }
        };
    }

    public Patience patience() {
        return patience;
    }

    public Subtransactions subtransactions() {
        return new Subtransactions(this);
    }

    public Maintenance maintenance() {
        links.mayLeaveState();
        return new Maintenance(this, atomic());
    }

    public SideConnections side() {
        return new SideConnections(session);
    }
}
