package io.shardfold.cli.backup;

import io.shardfold.internal.core.Failures;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.SqlFile;
import io.shardfold.internal.move.MovableTable;
import io.shardfold.internal.schema.SchemaSync;
import io.shardfold.internal.session.StatementContext;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** One state of all servers, in which no transaction has committed in part. Other clients can read it until it is closed. */
final class ClusterSnapshot implements AutoCloseable {
    private static final String SETTINGS = """
            SET search_path = pg_catalog, pg_temp; SET statement_timeout = 0; SET idle_in_transaction_session_timeout = 0;
            SET lock_timeout = '1s'""";

    private static final int LOCK_ATTEMPTS = 60;

    /** A row of {@code tables.sql}. */
    record Table(String sqlName, String pattern, boolean sharded) {}

    private final Map<Node, Connection> connections = new LinkedHashMap<>();
    private final Map<Node, String> ids = new ConcurrentHashMap<>();
    private List<Table> tables = List.of();

    /** Call it in a transaction. Schema changes wait until that ends. */
    void open(StatementContext context) throws SQLException {
        SchemaSync.keepUnchanged(context);
        List<Node> nodes = context.map().nodes();
        for (Node server : Stream.concat(Stream.of(Node.HOME), nodes.stream()).toList()) {
            connections.put(server, context.side().connect(server));
            Rows.run(connection(server), SETTINGS);
        }
        tables = Rows.records(home(), SqlFile.read(ClusterSnapshot.class, "tables.sql"), Table.class);
        lockTables();
        context.maintenance().betweenCommits(() -> context.side().inParallel(servers(), server -> {
            ids.put(server, Rows.text(connection(server), "SELECT pg_export_snapshot()"));
            return server;
        }));
    }

    /**
     * To an earlier snapshot, a table that was truncated or rewritten looks empty, so the locks come first. A transaction in
     * the way may be waiting for us on another server, so all are let go after a short wait.
     */
    private void lockTables() throws SQLException {
        for (int attempt = 1; ; attempt++) {
            try {
                for (Node server : servers()) {
                    Rows.run(connection(server), "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
                    List<String> names =
                            tablesOn(server).stream().map(Table::sqlName).toList();
                    if (!names.isEmpty()) {
                        Rows.runAll(connection(server), List.of(MovableTable.lockSql(names, "ACCESS SHARE")));
                    }
                }
                return;
            } catch (SQLException e) {
                if (!Failures.is(e, Failures.LOCK_TIMEOUT) || attempt == LOCK_ATTEMPTS) {
                    throw e;
                }
                for (Connection server : connections.values()) {
                    Rows.run(server, "ROLLBACK");
                }
            }
        }
    }

    List<Node> servers() {
        return List.copyOf(connections.keySet());
    }

    /** The tables that its dump has. */
    List<Table> tablesOn(Node server) {
        return tables.stream().filter(table -> server.isHome() || table.sharded).toList();
    }

    /** For {@code SET TRANSACTION SNAPSHOT} on that server. */
    String id(Node server) {
        return Objects.requireNonNull(ids.get(server));
    }

    /** Whether a new session on that server takes a backslash in a string for an ordinary character. */
    boolean hasStandardStrings(Node server) throws SQLException {
        return Rows.test(
                connection(server),
                "SELECT reset_val::boolean FROM pg_settings WHERE name = 'standard_conforming_strings'");
    }

    /** A connection that reads home in this state. */
    Connection home() {
        return connection(Node.HOME);
    }

    /** When home began to read, which is just before the snapshot. */
    Instant time() throws SQLException {
        return Rows.one(home(), "SELECT now()", row -> row.getObject(1, OffsetDateTime.class))
                .toInstant();
    }

    private Connection connection(Node server) {
        return Objects.requireNonNull(connections.get(server));
    }

    @Override
    public void close() {
        connections.values().forEach(Failures::discard);
    }
}
