package io.shardfold.internal.session;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.connection.Link;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.metadata.code.Reach;
import io.shardfold.internal.sql.Source;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Says for each step of one statement whether it runs on the server that its plan names, or on a standby of that.
 *
 * <p>A standby replays no advisory lock, so its own {@link Gate} keeps no commit out. Snapshots on several servers are
 * therefore opened behind the {@link Barrier} of the primaries, once each standby has caught up there. All other work on
 * several servers at once stays on the primaries.
 */
final class ServerChoice {
    private final StatementContext context;
    private final Session session;
    private final StandbyPicker picker;

    private boolean hasSeenText;
    private boolean needsOnlyRowsOfHome;

    /** The standbys that have the innermost open snapshots, by their primaries. Null while none are open. */
    private @Nullable Map<Node, Node> fixed;

    ServerChoice(StatementContext context, StandbyPicker picker) {
        this.context = context;
        this.session = context.session;
        this.picker = picker;
    }

    /** To be told of the application's statement, and of each that its stored code runs. */
    void willRun(Source source) throws SQLException {
        boolean outermost = !hasSeenText;
        hasSeenText = true;
        needsOnlyRowsOfHome = false;
        if (!picker.isAllowed()) {
            return;
        }
        ShardMap map = context.map();
        // A handler would take a standby's refusal for an error of its own code.
        if (map.code().firstWith(Reach.Trait.HANDLES_TIMEOUT, source.uses()).isPresent()) {
            picker.allow(false);
        } else if (outermost
                && source.kind() == Source.Kind.QUERY
                && session.transactions.modes().readOnly()) {
            needsOnlyRowsOfHome = map.standbys().stream().anyMatch(standby -> standby.id() == Node.HOME.id())
                    && map.code().needsOnlyRows(source.uses())
                    && context.scope().temporary().isEmpty();
        }
    }

    /** For a step on this server alone. */
    Node forOne(Node server, Access access, @Nullable Transaction transaction) throws SQLException {
        boolean keepsSnapshot = session.transactions.modes().keepsSnapshot();
        // Home has a snapshot of its own for whatever else the transaction does there.
        boolean free = keepsSnapshot
                ? !server.isHome() && (transaction == null || isUntouched(server, transaction))
                : fixed == null && (!server.isHome() || needsOnlyRowsOfHome);
        return free && access == Access.READ && picker.serves(transaction)
                ? picker.pick(List.of(server), StandbyPicker.PATIENCE).getOrDefault(server, server)
                : settled(server, transaction);
    }

    private static boolean isUntouched(Node server, Transaction transaction) {
        return participant(server, transaction).isEmpty() && !transaction.outOfReach.containsKey(server);
    }

    /** The standby that holds this server's snapshot, or else the server. Threads may ask at once. */
    Node settled(Node server, @Nullable Transaction transaction) {
        if (transaction != null && transaction.modes.keepsSnapshot()) {
            return participant(server, transaction).filter(Node::standby).orElse(server);
        }
        return fixed == null ? server : fixed.getOrDefault(server, server);
    }

    private static Optional<Node> participant(Node server, Transaction transaction) {
        synchronized (transaction.participants) {
            return transaction.participants.stream()
                    .map(Link::node)
                    .filter(node -> node.id() == server.id())
                    .findFirst();
        }
    }

    boolean hasSnapshotsOnStandbys() {
        return fixed != null && !fixed.isEmpty();
    }

    /** Runs reads that need not agree with each other. */
    <T extends @Nullable Object> T withoutSnapshots(List<Node> servers, Snapshots.Reads<T> reads) throws SQLException {
        boolean free = !context.keepsSnapshot() && picker.serves(session.enlister.transaction());
        return on(free ? picker.pick(nodesAmong(servers), StandbyPicker.PATIENCE) : Map.of(), () -> reads.run(null));
    }

    /** Opens the snapshots, and runs the reads in them. */
    <T extends @Nullable Object> T inSnapshots(
            Snapshots snapshots, List<Node> servers, Transaction transaction, Snapshots.Reads<T> reads)
            throws SQLException {
        List<Node> nodes = nodesAmong(servers);
        // This first round connects, and does most of the waiting, while commits still go on.
        Map<Node, Node> likely = picker.serves(transaction) ? picker.pick(nodes, StandbyPicker.PATIENCE) : Map.of();
        if (likely.isEmpty() || servers.size() == 1) {
            return on(likely, () -> snapshots.around(replace(servers, likely), reads));
        }
        session.enlister.settings();
        Map<Node, Node> picked = session.cluster.barrier().around(nodes, session.activity, down -> {
            if (!down.isEmpty()) {
                throw down.values().iterator().next();
            }
            Map<Node, Node> current = picker.pick(List.copyOf(likely.keySet()), StandbyPicker.BRIEF_PATIENCE);
            snapshots.openBehindBarrier(replace(servers, current));
            return current;
        });
        return on(picked, () -> reads.run(snapshots));
    }

    private <T extends @Nullable Object> T on(Map<Node, Node> standbys, SqlWork<T> reads) throws SQLException {
        Map<Node, Node> outer = fixed;
        fixed = standbys;
        try {
            return reads.run();
        } finally {
            fixed = outer;
        }
    }

    private static List<Node> nodesAmong(List<Node> servers) {
        return servers.stream().filter(server -> !server.isHome()).toList();
    }

    private static List<Node> replace(List<Node> servers, Map<Node, Node> standbys) {
        return servers.stream()
                .map(server -> standbys.getOrDefault(server, server))
                .toList();
    }
}
