package io.shardfold.internal.relocate;

import io.shardfold.internal.connection.AdvisoryLock;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.move.Attempt;
import io.shardfold.internal.move.MovableTable;
import io.shardfold.internal.move.RowPipe;
import io.shardfold.internal.move.TableUsers;
import io.shardfold.internal.pg.Wire;
import io.shardfold.internal.session.StatementContext;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * One server's rows of some tables while clients go on writing them: first as of a snapshot, then as the changes between
 * one snapshot and the next. It has a connection of its own, whose life is that of the log. The server's side is in {@code
 * all-change-log.sql}.
 */
final class ChangeLog implements AutoCloseable {
    /**
     * Differs after all that the log would miss: TRUNCATE, a new partition, other columns or constraints, or a trigger
     * that was off for a while. NULL if a table has no trigger.
     */
    private static final String DEFINITIONS = """
            SELECT CASE WHEN bool_and(c.relkind <> 'r' OR t.tgenabled IS NOT DISTINCT FROM 'A') THEN md5(concat(
                string_agg(concat_ws(' ', c.oid, c.relnamespace, c.relname, c.relfilenode, c.relpartbound, t.xmin,
                    ARRAY(SELECT xmin::text FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 ORDER BY attnum),
                    ARRAY(SELECT conname || oid FROM pg_constraint WHERE conrelid = c.oid ORDER BY oid),
                    ARRAY(SELECT relname || oid FROM pg_index JOIN pg_class ON oid = indexrelid
                          WHERE indrelid = c.oid AND indisvalid ORDER BY oid)), ',' ORDER BY c.oid),
                ARRAY(SELECT enumlabel FROM pg_enum ORDER BY oid))) END
            FROM shardfold.with_partitions(ARRAY(SELECT to_regclass(name) FROM unnest(?::text[]) name)) c
            LEFT JOIN pg_trigger t ON t.tgrelid = c.oid AND t.tgname = 'shardfold_log'""";

    /** Autovacuum gives way only after a second. Waiting for this lock holds up no client. */
    private static final String ARM = """
            SET LOCAL lock_timeout = '3s'; LOCK TABLE %s IN SHARE UPDATE EXCLUSIVE MODE;
            SET LOCAL lock_timeout = %d; CALL shardfold.log_changes_of(%s)""";

    private static final String SIZE = """
            SELECT coalesce(sum(greatest(reltuples::int8, pg_stat_get_live_tuples(oid))), 0), coalesce(sum(pg_table_size(oid)), 0)
            FROM shardfold.with_partitions(?::text[]::regclass[]) WHERE relkind = 'r'""";

    private static final int TRIES_TO_CLOSE = 5;

    /** An estimate. */
    record Size(long rows, long bytes) {}

    private final Node node;
    private final Connection server;
    private final List<String> roots;
    private Optional<String> definitions = Optional.empty();

    ChangeLog(StatementContext context, Node node, List<String> roots) throws SQLException {
        this.node = node;
        this.server = context.side().open(node, context.scope());
        this.roots = roots;
    }

    /** Each table's writers wait for a moment, until those before them have committed. */
    void start(StatementContext context) throws SQLException {
        Rows.run(server, "SET default_transaction_isolation = 'read committed'; SET lock_timeout = '10s'");
        Rows.run(server, "SELECT " + AdvisoryLock.CHANGE_LOG.call("pg_advisory_lock"));
        Rows.run(server, "SELECT shardfold.open_change_log()");
        for (String root : roots) {
            Attempt.repeat(context, "lock table %s on %s".formatted(root, node), attempt -> {
                new TableUsers(context, node, List.of(root)).awaitWriters();
                server.setAutoCommit(false);
                try {
                    Rows.runAll(
                            server,
                            List.of(ARM.formatted(root, attempt.patience().toMillis(), Quote.literal(root))));
                    server.commit();
                } finally {
                    endTransaction();
                }
            });
        }
        definitions = readDefinitions();
        requireComplete();
    }

    Connection connection() {
        return server;
    }

    Size size() throws SQLException {
        return Rows.records(server, SIZE, Size.class, (Object) roots.toArray(String[]::new))
                .get(0);
    }

    /** Makes {@link #connection} show the rows as they are now, until {@link #endTransaction}. */
    String freeze() throws SQLException {
        server.setAutoCommit(false);
        Rows.run(server, "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ");
        return snapshot();
    }

    void endTransaction() throws SQLException {
        if (!server.isClosed() && !server.getAutoCommit()) {
            server.rollback();
            server.setAutoCommit(true);
        }
    }

    String snapshot() throws SQLException {
        return Rows.text(server, "SELECT pg_current_snapshot()::text");
    }

    /** Returns how many rows it sent. It takes no lock on the tables. */
    long send(List<MovableTable> tables, String since, String until, RowPipe pipe) throws SQLException {
        String names = tables.stream().map(table -> Quote.literal(table.name())).collect(Collectors.joining(", "));
        return pipe.send(
                server,
                "SELECT * FROM shardfold.changes_between(ARRAY[%s]::regclass[], %s, %s)"
                        .formatted(names, Quote.literal(since), Quote.literal(until)));
    }

    /** Fails with 40001 if anything has happened to the tables that is not in the log. */
    void requireComplete() throws SQLException {
        if (definitions.isEmpty() || !definitions.equals(readDefinitions())) {
            throw Errors.server("40001", "a table was truncated or altered on %s while it was copied".formatted(node));
        }
    }

    /** The error with this server's name, if it is the loss of this connection. */
    Optional<SQLException> explain(SQLException error) {
        return Failures.isLostConnection(error) && Wire.isClosed(server)
                ? Optional.of(Failures.naming(node, error))
                : Optional.empty();
    }

    /** Ends the logging of these tables within a transaction that has locked them. */
    static void takeOff(Connection server, List<MovableTable> tables) throws SQLException {
        Rows.runAll(
                server,
                tables.stream()
                        .map(table -> "DROP TRIGGER shardfold_log ON " + table.name())
                        .toList());
    }

    private Optional<String> readDefinitions() throws SQLException {
        Object names = roots.toArray(String[]::new);
        return Rows.one(server, DEFINITIONS, row -> Optional.ofNullable(row.getString(1)), names);
    }

    /** The mover's transaction must have ended. What is too busy to be removed now is left to the clients' recovery. */
    @Override
    public void close() {
        for (int tries = 0; tries < TRIES_TO_CLOSE; tries++) {
            try {
                endTransaction();
                Rows.run(server, "SELECT shardfold.close_change_log()");
                break;
            } catch (SQLException e) {
                Failures.tolerate("remove the change log from " + node, e);
            }
        }
        Failures.discard(server);
    }
}
