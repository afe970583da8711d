package io.shardfold.internal.effects.foreignkeys;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.session.StatementContext;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** Takes events to an end of their key, in one round trip to each server that can have their rows. */
record KeyEnds(StatementContext context, CrossingKey key) {
    private static final String ASK =
            "SELECT shardfold.ask_key_end(?, ?, ?::name, ?::name, ?, ?, ?, pg_catalog.current_setting('search_path'))";

    /**
     * Locks the parents, and returns the events that have none. The lock must last until the child has committed, whatever
     * crashes meanwhile, so a server that holds one takes part in the commit as a writer.
     *
     * @param patient whether to wait for the commits that are under way, one of which may bring a parent from another node
     */
    List<KeyEvent> lockParents(List<KeyEvent> events, boolean patient) throws SQLException {
        Map<Node, List<KeyEvent>> found = find(KeyRequest.LOCK, events, patient);
        Set<KeyEvent> locked = new HashSet<>();
        for (Map.Entry<Node, List<KeyEvent>> share : found.entrySet()) {
            context.use(share.getKey(), Access.WRITE);
            locked.addAll(share.getValue());
        }
        return events.stream().filter(event -> !locked.contains(event)).toList();
    }

    /** The events whose value some row refers to. */
    List<KeyEvent> referredTo(List<KeyEvent> events) throws SQLException {
        return withRows(context.keepsSnapshot() ? KeyRequest.SEARCH_LATEST : KeyRequest.SEARCH, events);
    }

    /** The events for which a search finds a row. */
    List<KeyEvent> withRows(KeyRequest search, List<KeyEvent> events) throws SQLException {
        Set<KeyEvent> found = new HashSet<>();
        find(search, events, true).values().forEach(found::addAll);
        return events.stream().filter(found::contains).toList();
    }

    /** Applies an action. A node on which it has found no row need not prepare. */
    void act(KeyRequest action, List<KeyEvent> events) throws SQLException {
        Map<Node, List<KeyEvent>> shares = shares(action, events);
        List<Node> servers = List.copyOf(shares.keySet());
        List<Long[]> counts = context.onEach(
                servers,
                Access.WRITE,
                (node, server) -> ask(server, action, Objects.requireNonNull(shares.get(node)), true));
        for (int i = 0; i < servers.size(); i++) {
            if (counts.get(i)[0] == 0 && key.child().triggers().isEmpty()) {
                context.wroteNothingOn(servers.get(i));
            }
        }
    }

    /** The servers that have rows for some of the events, each with those. */
    private Map<Node, List<KeyEvent>> find(KeyRequest request, List<KeyEvent> events, boolean patient)
            throws SQLException {
        Map<Node, List<KeyEvent>> shares = shares(request, events);
        Map<Node, List<KeyEvent>> found = new ConcurrentHashMap<>();
        if (!shares.isEmpty()) {
            context.onEach(List.copyOf(shares.keySet()), Access.READ, (node, server) -> {
                List<KeyEvent> share = Objects.requireNonNull(shares.get(node));
                Long[] positions = ask(server, request, share, patient);
                if (positions.length > 0) {
                    found.put(
                            node,
                            Stream.of(positions)
                                    .map(n -> share.get(n.intValue() - 1))
                                    .toList());
                }
                return node;
            });
        }
        return found;
    }

    private Map<Node, List<KeyEvent>> shares(KeyRequest request, List<KeyEvent> events) throws SQLException {
        ShardMap map = context.map();
        List<Node> all = key.isOnNodes(request.side()) ? map.nodesWithRows() : List.of(Node.HOME);
        Map<Node, List<KeyEvent>> shares = new TreeMap<>(Comparator.comparingInt(Node::id));
        for (KeyEvent event : events) {
            Integer bucket = event.side() == request.side() ? null : event.bucket();
            for (Node node : bucket == null ? all : List.of(map.owner(bucket))) {
                shares.computeIfAbsent(node, unused -> new ArrayList<>()).add(event);
            }
        }
        return shares;
    }

    private Long[] ask(Connection server, KeyRequest request, List<KeyEvent> events, boolean patient)
            throws SQLException {
        Relation table = key.table(request.side());
        try (PreparedStatement statement = server.prepareStatement(ASK)) {
            statement.setString(1, key.label());
            statement.setString(2, request.side().name());
            statement.setString(3, table.schema());
            statement.setString(4, table.name());
            statement.setString(5, request.name());
            statement.setObject(6, events.stream().map(KeyEvent::token).toArray(String[]::new));
            statement.setBoolean(7, patient);
            context.notices().watch(statement);
            try {
                ResultSet answer = statement.executeQuery();
                answer.next();
                return (Long[]) answer.getArray(1).getArray();
            } finally {
                context.notices().finished(statement);
            }
        }
    }
}
