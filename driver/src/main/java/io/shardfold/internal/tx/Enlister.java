package io.shardfold.internal.tx;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Settings;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.metadata.NameScope;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Rows;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Makes servers ready for a statement: connected, with the session's settings, and inside its transaction. */
final class Enlister {
    private static final String TOUCHED_A_TABLE = """
            SELECT EXISTS (
                SELECT FROM pg_catalog.pg_locks held JOIN pg_catalog.pg_class ON pg_class.oid = held.relation
                WHERE held.pid = pg_catalog.pg_backend_pid() AND held.mode IN ('SIReadLock', 'RowExclusiveLock')
                    AND relkind IN ('r', 'i') AND relpersistence <> 't'
                    AND relnamespace::regnamespace::text NOT IN ('pg_catalog', 'shardfold'))""";

    private final Cluster cluster;
    private final Links links;
    private final Activity activity;
    private final SessionState state;
    private final MapView maps;
    private final Transactions transactions;
    private final IdleWatch idle;
    private final Clock clock;
    private final boolean usesBarrier;
    private final SqlWork<Connection> homeForSettings = this::homeForSettings;

    /** How many writes of the running statement have committed by themselves, or may have. */
    private int looseWrites;

    private boolean oneBucket;
    private boolean turnedBack;

    /** The lease under which the running statement was planned. If null, it is neither checked nor repeated. */
    private @Nullable Lease planned;

    Enlister(
            Cluster cluster,
            Links links,
            Activity activity,
            SessionState state,
            MapView maps,
            Transactions transactions,
            Settings settings) {
        this.cluster = cluster;
        this.links = links;
        this.activity = activity;
        this.state = state;
        this.maps = maps;
        this.transactions = transactions;
        this.idle = new IdleWatch(cluster, links, activity, state, transactions);
        state.limit(idle);
        this.clock = new Clock(links, maps, transactions);
        this.usesBarrier = settings.snapshotBarrier() || settings.consistentReads();
    }

    void nextStatement() throws SQLException {
        looseWrites = 0;
        oneBucket = false;
        turnedBack = false;
        if (activity.mayCommitUnchecked()) {
            activity.setMayCommitUnchecked(false);
        }
        clock.nextStatement();
        links.nextStatement();
        state.nextStatement(transactions.inTransaction());
        idle.beforeStatement();
    }

    IdleWatch idle() {
        return idle;
    }

    Clock clock() {
        return clock;
    }

    void plannedUnder(@Nullable Lease lease) {
        planned = lease;
    }

    @Nullable
    Lease planned() {
        return planned;
    }

    /** Whether the running statement has failed because rows were about to move, and before it wrote anything. */
    boolean wasTurnedBack() {
        return turnedBack;
    }

    void writesOneBucket() {
        oneBucket = true;
    }

    /** Whether the running statement is one write, to rows that share a bucket. */
    boolean wroteOneBucket() {
        return oneBucket && looseWrites == 1 && links.nodesUsed() == 1;
    }

    int looseWrites() {
        return looseWrites;
    }

    Link use(Node node, Access access) throws SQLException {
        Transaction transaction = prepare();
        if (transaction == null && access == Access.WRITE) {
            beforeLooseWrites(1, !node.isHome());
        }
        clock.prepare(transaction, List.of(node));
        return ready(node, access, transaction, node.isHome() ? null : settings());
    }

    <T extends @Nullable Object> List<T> onEach(List<Node> nodes, Access access, NodeWork<T> work) throws SQLException {
        Transaction transaction = prepare();
        if (transaction == null && access == Access.WRITE) {
            beforeLooseWrites(nodes.size(), !nodes.equals(List.of(Node.HOME)));
        }
        clock.prepare(transaction, nodes);
        SettingValues settings = settings();
        return cluster.parallel()
                .map(
                        nodes,
                        node -> work.run(
                                node, ready(node, access, transaction, settings).connection()),
                        links::cancelUsed);
    }

    SettingValues settings() throws SQLException {
        return state.values(homeForSettings);
    }

    NameScope scope() throws SQLException {
        return state.scope(homeForSettings);
    }

    String now() throws SQLException {
        return clock.now(prepare());
    }

    /** Reading the settings inside the transaction is a query, which would open a snapshot ahead of the nodes'. */
    private Connection homeForSettings() throws SQLException {
        Transaction transaction = transactions.current();
        if (transaction != null && !transaction.started && links.home().isEnlisted()) {
            start(transaction);
        }
        return transactions.describer();
    }

    private @Nullable Transaction prepare() throws SQLException {
        activity.checkNotInterrupted();
        Transaction transaction = transactions.needed();
        if (transaction != null && !transaction.started) {
            start(transaction);
        }
        return transaction;
    }

    /**
     * A write that commits by itself would miss rows that had left, and could not be taken back. So we raise a flag and
     * then look for a hold, while {@link LeaseKeeper} publishes a hold and then looks for flags: either the mover waits
     * for the write, or the write for the mover.
     */
    private void beforeLooseWrites(int servers, boolean onNodes) throws SQLException {
        if (onNodes && planned != null && !activity.mayCommitUnchecked()) {
            activity.setMayCommitUnchecked(true);
            Lease now = maps.lease();
            if (looseWrites == 0 && (now.clientsHeld() || MapCheck.rowsMoved(planned, now))) {
                activity.setMayCommitUnchecked(false);
                turnedBack = true;
                throw MapCheck.outdated();
            }
        }
        looseWrites += servers;
    }

    /** Safe to run for different nodes at once. */
    private Link ready(Node node, Access access, @Nullable Transaction transaction, @Nullable SettingValues settings)
            throws SQLException {
        SQLException outOfReach =
                transaction == null || transaction.outOfReach.isEmpty() ? null : transaction.outOfReach.get(node);
        if (outOfReach != null) {
            throw outOfReach;
        }
        if (transaction != null && transaction.importedSnapshot && !node.isHome()) {
            throw Errors.refusal(
                    "a snapshot from SET TRANSACTION SNAPSHOT covers only home, not the nodes",
                    "Read sharded tables in a REPEATABLE READ transaction of their own.");
        }
        if (access == Access.WRITE && !node.isHome() && planned != null) {
            state.checkNamesAreKnown();
        }
        Link link = join(node, transaction, node.isHome() ? null : settings);
        link.recordAccess(access);
        clock.tell(transaction, link);
        if (node.isHome()) {
            state.usesHome();
        }
        return link;
    }

    private Link join(Node node, @Nullable Transaction transaction, @Nullable SettingValues settings)
            throws SQLException {
        Link link = links.to(node);
        if (!link.isEnlisted()) {
            if (settings != null) {
                link.setAutoCommit(true);
                if (!state.changedInTransaction() || !link.knowsSessionSettings()) {
                    follow(link, settings);
                }
            }
            if (transaction != null) {
                transaction.catchUp(link);
            }
        }
        if (settings != null) {
            follow(link, settings);
        }
        return link;
    }

    private static void follow(Link link, SettingValues settings) throws SQLException {
        try {
            link.follow(settings);
        } catch (SQLException e) {
            throw SettingValues.explain(link.node(), e);
        }
    }

    private void start(Transaction transaction) throws SQLException {
        transaction.started = true;
        transaction.neverWrites = transaction.modes.readOnly();
        if (!transaction.modes.keepsSnapshot()) {
            return;
        }
        transaction.snapshotLease = maps.lease();
        List<Node> nodes = maps.current().nodes();
        // A serializable transaction stays on one server, whose own snapshot is all that it needs.
        if (usesBarrier && !transaction.modes.isSerializable() && !nodes.isEmpty() && !transaction.importedSnapshot) {
            transaction.outOfReach =
                    cluster.barrier().around(nodes, activity, down -> openSnapshots(transaction, nodes, down));
        }
    }

    /** A node that is down fails only the statements that go on to need it. */
    private Map<Node, SQLException> openSnapshots(
            Transaction transaction, List<Node> nodes, Map<Node, SQLException> down) throws SQLException {
        SettingValues settings = state.values(transactions::describer);
        List<Node> servers = Stream.concat(Stream.of(Node.HOME), nodes.stream().filter(node -> !down.containsKey(node)))
                .toList();
        Map<Node, SQLException> failures = cluster.parallel()
                .attempt(servers, server -> join(server, transaction, server.isHome() ? null : settings)
                        .execute("SELECT WHERE false"));
        Map<Node, SQLException> outOfReach = new HashMap<>(down);
        for (Map.Entry<Node, SQLException> failure : failures.entrySet()) {
            if (failure.getKey().isHome() || !Failures.isLostConnection(failure.getValue())) {
                throw failure.getValue();
            }
            outOfReach.put(failure.getKey(), Failures.naming(failure.getKey(), failure.getValue()));
        }
        transaction.participants.stream().filter(Link::isClosed).forEach(Link::leaveTransaction);
        transaction.participants.removeIf(Link::isClosed);
        return outOfReach;
    }

    /**
     * Each server finds only its own dependencies between transactions, and a cycle can span two. Home does not count
     * if it has only served settings and sequences.
     */
    void checkSerializable(Transaction transaction) throws SQLException {
        if (!transaction.modes.isSerializable() || transaction.schemaLease != null) {
            return;
        }
        List<Node> nodes = transaction.participants.stream()
                .filter(link -> !link.isHome() && link.access() != null)
                .map(Link::node)
                .toList();
        Link home = links.home();
        if (nodes.size() > 1
                || (nodes.size() == 1 && home.access() != null && Rows.test(home.connection(), TOUCHED_A_TABLE))) {
            throw Errors.refusal(
                    "a SERIALIZABLE transaction cannot use both %s and %s"
                            .formatted(nodes.get(0), nodes.size() > 1 ? nodes.get(1) : Node.HOME),
                    "Keep the transaction to one shard key, or use REPEATABLE READ.");
        }
    }
}
