package io.shardfold.internal.session;

import io.shardfold.internal.connection.Link;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.core.threads.Parallel;
import io.shardfold.internal.metadata.NameScope;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.metadata.code.Reach;
import io.shardfold.internal.sql.Source;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Lets a node do what home is asked only for convenience, while home is away: describe a statement, tell the time,
 * combine rows, or work out a SET. A node has the definitions of all but local tables.
 */
public final class StandIn {
    /** What a node says of a table, function, type or schema that it lacks. */
    private static final Set<String> MISSING = Set.of("42P01", "42883", "42704", "3F000");

    private static final String OID = """
            SELECT c.oid::int8 FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
            WHERE nspname = ? AND relname = ?""";

    /** Settings that pgjdbc or the {@link IdleWatch} learn from home, and those that change others along with them. */
    private static final Pattern ONLY_ON_HOME = Pattern.compile(
            "idle_.*|default_transaction_.*|standard_conforming_strings|client_encoding|session_authorization");

    private static final String READ_BACK =
            "SELECT pg_catalog.current_setting(?), pg_catalog.current_schemas(false)::text[] AS path, current_user";

    private final Session session;

    StandIn(Session session) {
        this.session = session;
    }

    /** Home, or a node while home is away: if possible one that the transaction or the statement uses anyway. */
    Node server() {
        List<Node> able =
                session.home.isAway() && !session.links.home().isEnlisted() ? session.cluster.standIns() : List.of();
        return able.isEmpty()
                ? Node.HOME
                : session.links.nodes().stream()
                        .sorted(Comparator.comparing(link -> !link.isEnlisted()))
                        .filter(link -> !link.isClosed() && able.contains(link.node()))
                        .map(Link::node)
                        .findFirst()
                        .orElse(able.get(0));
    }

    /**
     * The server for a query that home would run. It is a node only if that is sure to give the same rows.
     *
     * @param mayReadTables false if the query must read reference tables in a snapshot that is open on home
     */
    public Node serverFor(Source query, boolean mayReadTables) throws SQLException {
        Node server = server();
        if (server.isHome()
                || query.kind() != Source.Kind.QUERY
                || query.cursor().skipTo("into")
                || namesLocalTable(query)) {
            return Node.HOME;
        }
        ShardMap map = session.maps.current();
        Reach reach = map.code().reachOf(query.uses());
        boolean mayRead = map.namedBy(query.uses()).findAny().isPresent()
                || map.possiblyCalledBy(query.uses()).anyMatch(routine -> !routine.builtIn());
        return (mayRead && !mayReadTables) || reach.leavesNode() || reach.has(Reach.Trait.EFFECTS) ? Node.HOME : server;
    }

    private boolean namesLocalTable(Source statement) throws SQLException {
        return session.state.irreplaceable() != null
                || session.maps
                        .current()
                        .namedBy(statement.uses())
                        .anyMatch(table -> table.placement() == Relation.Placement.LOCAL);
    }

    /** A server for a question that leaves nothing behind. It has the session's settings, and joins no transaction. */
    Connection connection() throws SQLException {
        Node server = server();
        return server.isHome()
                ? session.transactions.homeToAsk()
                : session.enlister.toAsk(server).connection();
    }

    /** Puts a question about definitions to a server that can answer it. */
    public <T extends @Nullable Object> T ask(Parallel.Task<Connection, T> question) throws SQLException {
        Connection server = connection();
        return server.equals(session.pgjdbc()) ? question.run(server) : onNode(() -> question.run(server));
    }

    /** The same for a question about a statement, whose names a node must not take for other tables. */
    public <T extends @Nullable Object> T ask(Source statement, Parallel.Task<Connection, T> question)
            throws SQLException {
        return session.home.isAway() && namesLocalTable(statement)
                ? question.run(session.transactions.homeToAsk())
                : ask(question);
    }

    /** Runs work that was given to a node in home's place. What the node lacks may well be on home. */
    public <T extends @Nullable Object> T onNode(SqlWork<T> work) throws SQLException {
        try {
            return work.run();
        } catch (SQLException e) {
            throw MISSING.contains(String.valueOf(e.getSQLState())) ? onlyOnHome(e) : e;
        }
    }

    /**
     * Runs a SET, or the RESET of a custom setting, outside any transaction. False if that is for home to do. What other
     * settings are reset to, only home knows.
     */
    boolean set(Source command, String name) throws SQLException {
        Node server = server();
        boolean resets = command.cursor().at("reset") || command.cursor().skipTo("default", "local");
        if (server.isHome()
                || !session.links.home().isIdle()
                || ONLY_ON_HOME.matcher(name).matches()) {
            return false;
        }
        ShardMap map = session.maps.current();
        KnownSettings before = session.state.toChange(name);
        KnownSettings defaults = KnownSettings.Defaults.of(session.cluster).get(session.endpoint);
        boolean resetsToNothing = name.contains(".")
                && defaults != null
                && defaults.cover(name)
                && !defaults.values().values().containsKey(name);
        if (before == null
                || before.values().checked().privileged().containsKey(name)
                || (resets && !resetsToNothing)) {
            return false;
        }
        KnownSettings after = tryOut(session.enlister.toAsk(server), command, name, before);
        if (!after.resolveNamesIn(map)) {
            return false;
        }
        // A connection that is only silent would come back with the old value.
        session.links.home().abort();
        session.state.changedWithoutHome(name, after);
        return true;
    }

    private KnownSettings tryOut(Link node, Source command, String name, KnownSettings before) throws SQLException {
        session.links.mayLeaveState();
        node.setAutoCommit(false);
        try {
            session.links.warn(node.execute(command.canonical()));
            return Rows.one(
                    node.connection(),
                    READ_BACK,
                    row -> before.with(name, row.getString(1))
                            .in(new NameScope(Rows.strings(row, "path"), row.getString(3), Set.of())),
                    name);
        } finally {
            if (!node.isClosed()) {
                node.connection().rollback();
                node.setAutoCommit(true);
            }
        }
    }

    /** A relation's OID on a server that is being asked. */
    public long oidOn(Connection server, Relation relation) throws SQLException {
        if (server.equals(session.pgjdbc())) {
            return relation.oid();
        }
        return Rows.query(server, OID, row -> row.getLong(1), relation.schema(), relation.name()).stream()
                .findAny()
                .orElseThrow(() -> Errors.server("42P01", "relation %s does not exist".formatted(relation.sqlName())));
    }

    private static SQLException onlyOnHome(SQLException cause) {
        SQLException error = Errors.server(
                "08006",
                "home is not available, and the statement needs what the nodes lack: " + cause.getMessage(),
                "Check that home runs and can be reached.");
        error.initCause(cause);
        return error;
    }
}
