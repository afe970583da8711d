package io.shardfold.internal.effects.claims;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.metadata.KeyKind;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.session.StatementContext;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Takes the claims and releases that nodes have recorded for their changed rows, and applies each on the node that its
 * value hashes to. It holds a bounded number at a time.
 */
final class ClaimRouter {
    private static final int CHANGES_AT_A_TIME = 20_000;

    /** One node's changes, with a look at the next. */
    private static final class Feed {
        final Node node;
        final ResultSet rows;

        @Nullable
        ClaimChange next;

        Feed(Node node, ResultSet rows) throws SQLException {
            this.node = node;
            this.rows = rows;
            advance();
        }

        void advance() throws SQLException {
            next = rows.next() ? ClaimChange.read(rows) : null;
        }
    }

    private final StatementContext context;
    private final ClaimViolation violation;
    private final Map<Node, List<ClaimChange>> outgoing = new TreeMap<>(Comparator.comparingInt(Node::id));
    private final Map<Long, Set<Node>> truncatedOn = new HashMap<>();
    private int waiting;
    private Consumer<ClaimChange> observer = change -> {};

    ClaimRouter(StatementContext context, ClaimViolation violation) {
        this.context = context;
        this.violation = violation;
    }

    /** It is shown each change before that is applied. */
    ClaimRouter observedBy(Consumer<ClaimChange> other) {
        observer = other;
        return this;
    }

    /** Applies the changes that a query gives on each of these nodes. It must give releases before claims. */
    void deliver(List<Node> sources, String query, Object... parameters) throws SQLException {
        if (sources.isEmpty()) {
            return;
        }
        ShardMap map = context.map();
        // If one node fails, the others' statements go with the transaction.
        List<Feed> feeds =
                context.onEach(sources, Access.WRITE, (node, connection) -> open(node, connection, query, parameters));
        try {
            // A value may pass from a row on one node to a row on another, so all releases go first.
            for (Feed feed : feeds) {
                for (; feed.next != null && !feed.next.isClaim(); feed.advance()) {
                    route(map, feed.node, feed.next);
                }
            }
            requireWholeTruncations(map);
            for (Feed feed : feeds) {
                for (; feed.next != null; feed.advance()) {
                    route(map, feed.node, feed.next);
                }
            }
            flush();
        } finally {
            for (Feed feed : feeds) {
                feed.rows.close();
            }
        }
    }

    private static Feed open(Node node, Connection connection, String query, Object[] parameters) throws SQLException {
        PreparedStatement statement = connection.prepareStatement(query);
        statement.closeOnCompletion();
        statement.setFetchSize(CHANGES_AT_A_TIME);
        for (int i = 0; i < parameters.length; i++) {
            statement.setObject(i + 1, parameters[i]);
        }
        return new Feed(node, statement.executeQuery());
    }

    private void route(ShardMap map, Node source, ClaimChange change) throws SQLException {
        Node keeper = source;
        if (change.isTruncation()) {
            truncatedOn.computeIfAbsent(change.key(), key -> new HashSet<>()).add(source);
        } else {
            keeper = map.owner(KeyKind.UUID.bucket(change.digest()));
        }
        post(keeper, change);
    }

    /** It is applied by the next {@link #flush} at the latest. */
    void post(Node keeper, ClaimChange change) throws SQLException {
        observer.accept(change);
        outgoing.computeIfAbsent(keeper, node -> new ArrayList<>()).add(change);
        if (++waiting == CHANGES_AT_A_TIME) {
            flush();
        }
    }

    /** Each node that truncates drops the claims that it keeps, which is right only if all of them do. */
    private void requireWholeTruncations(ShardMap map) throws SQLException {
        if (!truncatedOn.values().stream().allMatch(nodes -> nodes.containsAll(map.nodesWithRows()))) {
            throw Errors.refusal(
                    "a table with a key that spans nodes was truncated on only some of them",
                    "Run TRUNCATE as a statement of its own, not in a function or a trigger.");
        }
    }

    /**
     * Goes through nodes, keys and digests in one order. In parallel, two statements that insert the same id and the
     * same email could each get one of the two claims and deadlock, where one PostgreSQL lets one of them win.
     */
    void flush() throws SQLException {
        for (Map.Entry<Node, List<ClaimChange>> parcel : outgoing.entrySet()) {
            Map<Long, List<ClaimChange>> byKey =
                    parcel.getValue().stream().collect(groupingBy(ClaimChange::key, TreeMap::new, toList()));
            for (List<ClaimChange> ofKey : byKey.values()) {
                new ClaimKeeper(context, parcel.getKey(), violation).apply(ofKey, List.of());
            }
        }
        outgoing.clear();
        waiting = 0;
    }
}
