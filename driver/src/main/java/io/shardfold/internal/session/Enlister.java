package io.shardfold.internal.session;

import io.shardfold.internal.cluster.Cluster;
import io.shardfold.internal.connection.Access;
import io.shardfold.internal.connection.Activity;
import io.shardfold.internal.connection.Link;
import io.shardfold.internal.connection.Links;
import io.shardfold.internal.connection.Watchdog;
import io.shardfold.internal.connection.settings.SettingValues;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.Settings;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.metadata.NameScope;
import io.shardfold.internal.metadata.Node;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Makes servers ready for a statement: connected, with the session's settings, and inside its transaction. */
final class Enlister {
    /** Null unless the session reads from standbys. */
    final @Nullable StandbyPicker standbys;

    private final Cluster cluster;
    private final Links links;
    private final Activity activity;
    private final SessionState state;
    private final MapView maps;
    private final Transactions transactions;
    private final boolean usesBarrier;
    private final SqlWork<Connection> homeForSettings = this::homeForSettings;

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
        this.usesBarrier = settings.snapshotBarrier();
        this.standbys = settings.readsFromReplica()
                ? new StandbyPicker(this, cluster, links, activity, maps, transactions)
                : null;
    }

    SettingValues settings() throws SQLException {
        return state.values(homeForSettings);
    }

    NameScope scope() throws SQLException {
        return state.scope(homeForSettings);
    }

    /** Reading the settings inside the transaction is a query, which would open a snapshot ahead of the nodes'. */
    private Connection homeForSettings() throws SQLException {
        Transaction transaction = transactions.current();
        if (transaction != null && !transaction.started && links.home().isEnlisted()) {
            start(transaction);
        }
        return transactions.homeToAsk();
    }

    /** The transaction that the next step belongs to, with its snapshots open if it keeps them. Null under autocommit. */
    @Nullable
    Transaction transaction() throws SQLException {
        activity.checkNotInterrupted();
        Transaction transaction = transactions.needed();
        if (transaction != null && !transaction.started) {
            start(transaction);
        }
        return transaction;
    }

    /** Safe to run for different nodes at once. */
    Link ready(Node node, Access access, @Nullable Transaction transaction, @Nullable SettingValues settings)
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
        maps.checkCovers(node);
        Link link = join(node, transaction, node.isHome() ? null : settings);
        link.recordAccess(access);

        if (node.isHome()) {
            state.usesHome();
        }
        return link;
    }

    /** A node with the session's settings, in the transaction only if it has joined already. */
    Link toAsk(Node node) throws SQLException {
        return join(node, null, settings());
    }

    Link join(Node node, @Nullable Transaction transaction, @Nullable SettingValues ofSession) throws SQLException {
        SettingValues settings =
                standbys != null && ofSession != null && node.standby() ? standbys.adapt(ofSession) : ofSession;
        Link link = links.to(node, settings);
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
            List<Node> replicated = worthPicking(transaction, nodes);
            transaction.outOfReach = cluster.barrier()
                    .around(nodes, activity, down -> openSnapshots(transaction, nodes, replicated, down));
        }
    }

    /**
     * The nodes whose standbys may serve. Those connect and do most of their waiting before commits are held back, unless
     * reading the settings for them would open home's snapshot too soon.
     */
    private List<Node> worthPicking(Transaction transaction, List<Node> nodes) throws SQLException {
        if (standbys == null || !standbys.serves(transaction)) {
            return List.of();
        }
        return links.home().isEnlisted()
                ? nodes
                : List.copyOf(standbys.pick(nodes, StandbyPicker.PATIENCE).keySet());
    }

    /** A server that is down fails only the statements that go on to need it. */
    private Map<Node, SQLException> openSnapshots(
            Transaction transaction, List<Node> nodes, List<Node> replicated, Map<Node, SQLException> down)
            throws SQLException {
        SettingValues settings = state.values(transactions::homeToAsk);
        Map<Node, Node> picked = standbys == null ? Map.of() : standbys.pick(replicated, StandbyPicker.BRIEF_PATIENCE);
        Map<Node, SQLException> outOfReach = new HashMap<>(down);
        try {
            cluster.watchdog().checkNotSilent(Node.HOME);
        } catch (Watchdog.PassedOver e) {
            outOfReach.put(Node.HOME, e);
        }
        boolean homeHadJoined = links.home().isEnlisted();
        List<Node> servers = Stream.concat(Stream.of(Node.HOME), nodes.stream())
                .filter(server -> !outOfReach.containsKey(server))
                .toList();
        Map<Node, SQLException> failures = cluster.parallel().attempt(servers, server -> join(
                        picked.getOrDefault(server, server), transaction, server.isHome() ? null : settings)
                .execute("SELECT WHERE false"));
        for (Map.Entry<Node, SQLException> failure : failures.entrySet()) {
            Node server = failure.getKey();
            SQLException error = failure.getValue();
            // What the transaction has set there would be lost without a word.
            boolean needed = server.isHome() && (homeHadJoined || links.isClosed());
            if (needed || !Failures.isLostConnection(error)) {
                throw error;
            }
            outOfReach.put(
                    server,
                    server.isHome()
                            ? Failures.namingHome(error)
                            : Failures.naming(picked.getOrDefault(server, server), error));
        }
        List<Link> lost = transaction.participants.stream()
                .filter(link -> link.isClosed() && !(link.isHome() && homeHadJoined))
                .toList();
        lost.forEach(Link::leaveTransaction);
        transaction.participants.removeAll(lost);
        return outOfReach;
    }
}
