package io.shardfold.internal.relocate;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.Refusal;
import io.shardfold.internal.core.SqlAction;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.effects.foreignkeys.ForeignKeys;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.move.Attempt;
import io.shardfold.internal.move.MovableTable;
import io.shardfold.internal.move.MoveProgress;
import io.shardfold.internal.move.RawRows;
import io.shardfold.internal.move.TableUsers;
import io.shardfold.internal.schema.SchemaSync;
import io.shardfold.internal.schema.Withholding;
import io.shardfold.internal.schema.blueprint.Obstacle;
import io.shardfold.internal.session.StatementContext;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Gives tables a new placement while clients go on reading and writing them.
 *
 * <ol>
 *   <li>Have the servers that hold the rows {@linkplain ChangeLog log} all changes.
 *   <li>Copy the rows to their {@link Destination}, and build indexes and claims there.
 *   <li>Apply the logged changes, until few are left.
 *   <li>Switch: lock the tables, apply the last changes, and commit with the new map.
 * </ol>
 *
 * <p>All from step 2 on is one transaction, so a failure leaves only the log, which any client removes. It holds the schema
 * lock, so the driver's DDL waits. What other clients do that the log cannot tell makes it start again.
 */
public final class Relocation {
    /**
     * Tables whose new placement is in home's catalog.
     *
     * @param roots their OIDs
     * @param wereSharded those of them, or their partitions, that have their rows on the nodes
     */
    public record Change(List<Long> roots, List<MovableTable> wereSharded) {}

    /** Says why tables have to be locked while they move. Nothing has changed. */
    @SuppressWarnings("serial")
    public static final class NeedsLocks extends SQLException {
        NeedsLocks(String reason) {
            super(reason, Refusal.STATE);
        }
    }

    private static final int MOST_STARTS = 3;

    /** The log was not enough, or the rows no longer fit a decision that was taken from earlier ones. */
    private static final Set<String> WORTH_A_NEW_START = Set.of("40001", "23503", "23505", "23P01");

    private static final String NAMES = """
            SELECT (pg_identify_object('pg_class'::regclass, id, 0)).identity FROM unnest(?::oid[]) id ORDER BY id""";

    private static final String NEIGHBOURS = """
            SELECT DISTINCT coalesce(pg_partition_root(other), other::regclass)::oid
            FROM shardfold.foreign_keys, LATERAL (VALUES (relation, parent), (parent, relation)) tie (own, other)
            WHERE own = ANY (?::oid[])""";

    /** Of the tables that it names, those that a server has and that the role may lock. */
    private static final String LOCKABLE = """
            SELECT name FROM unnest(?::text[]) name, parse_ident(name) part, pg_namespace s, pg_class c
            WHERE s.nspname = part[1] AND c.relnamespace = s.oid AND c.relname = part[2] AND has_schema_privilege(s.oid, 'USAGE')
              AND (pg_has_role(c.relowner, 'USAGE') OR has_table_privilege(c.oid, 'UPDATE, DELETE, TRUNCATE'))""";

    private final StatementContext context;
    private final MoveProgress progress;
    private final List<ChangeLog> logs = new ArrayList<>();
    private long pausedSince;

    private Relocation(StatementContext context, MoveProgress progress) {
        this.context = context;
        this.progress = progress;
    }

    /**
     * Runs outside a transaction. The caller keeps other movers out.
     *
     * @param place records the new placement in home's catalog, and locks no table
     */
    public static void run(StatementContext context, String operation, SqlWork<Change> place) throws SQLException {
        for (int start = 1; ; start++) {
            try (MoveProgress progress = new MoveProgress(context)) {
                Destination destination;
                try {
                    destination = new Relocation(context, progress).commit(operation, place);
                } catch (SQLException e) {
                    if (!WORTH_A_NEW_START.contains(String.valueOf(e.getSQLState()))) {
                        throw e;
                    }
                    if (start == MOST_STARTS) {
                        throw Attempt.gaveUp("move the tables", start, e, "Run it in a transaction, which locks them.");
                    }
                    continue;
                }
                tidyUp(context, destination);
                progress.done();
                return;
            }
        }
    }

    /** The tables have moved, so a failure here must not say otherwise. */
    private static void tidyUp(StatementContext context, Destination destination) {
        try {
            destination.tidyUp();
        } catch (SQLException e) {
            context.warn(new SQLWarning(
                    "the tables have moved, but tidying up is left to the next such call: " + e.getMessage(), "01000"));
        }
    }

    private Destination commit(String operation, SqlWork<Change> place) throws SQLException {
        try {
            Destination destination = context.maintenance().run(() -> {
                SchemaSync.keepUnchanged(context);
                return move(operation, place.run());
            });
            progress.pausedSince(pausedSince);
            return destination;
        } finally {
            logs.forEach(ChangeLog::close);
        }
    }

    private Destination move(String operation, Change change) throws SQLException {
        Connection home = context.use(Node.HOME, Access.WRITE);
        context.maintenance().schemaChanged();
        Obstacle.refuseFirst(SchemaSync.obstacles(home, context.map()));
        for (Node server : servers()) {
            Rows.run(context.use(server, Access.WRITE), "SET LOCAL idle_in_transaction_session_timeout = 0");
        }
        boolean fromHome = change.wereSharded().isEmpty();
        List<MovableTable> known =
                fromHome ? MovableTable.sharded(home, MovableTable.family(home, change.roots())) : change.wereSharded();
        if (known.isEmpty()) {
            throw new NeedsLocks("they have no partitions");
        }
        startLogs(operation, fromHome ? List.of(Node.HOME) : context.map().nodesWithRows(), MovableTable.roots(known));

        // Only from here on would we notice a change to their definitions.
        List<Long> family = MovableTable.family(home, change.roots());
        List<MovableTable> sharded = MovableTable.sharded(home, family);
        List<MovableTable> tables = sharded.isEmpty() ? known : sharded;
        Destination destination = sharded.isEmpty()
                ? new ToHome(context, family, tables)
                : new ToNodes(context, family, tables, fromHome);
        requireNoObstacle(tables, destination);

        LiveCopy copy = new LiveCopy(context, tables, logs, destination);
        try {
            copyAndSwitch(copy, destination, tablesToLock(family, change.roots()));
        } catch (SQLException e) {
            if (Failures.is(e, "42") || Failures.is(e, "22")) {
                // A column or a table may be gone.
                copy.requireCompleteLogs();
            }
            throw logs.stream()
                    .flatMap(log -> log.explain(e).stream())
                    .findFirst()
                    .orElse(e);
        }
        return destination;
    }

    private void startLogs(String operation, List<Node> sources, List<String> roots) throws SQLException {
        for (Node source : sources) {
            logs.add(new ChangeLog(context, source, roots));
        }
        ChangeLog.Size size = size();
        progress.start(operation, 0, size.rows(), size.bytes());
        for (ChangeLog log : logs) {
            log.start(context);
        }
    }

    private ChangeLog.Size size() throws SQLException {
        ChangeLog.Size sum = new ChangeLog.Size(0, 0);
        for (ChangeLog log : logs) {
            ChangeLog.Size part = log.size();
            sum = new ChangeLog.Size(sum.rows() + part.rows(), sum.bytes() + part.bytes());
        }
        return sum;
    }

    private void requireNoObstacle(List<MovableTable> tables, Destination destination) throws SQLException {
        for (ChangeLog log : logs) {
            for (MovableTable table : tables) {
                if (RawRows.hidesRows(log.connection(), table)) {
                    throw new NeedsLocks("%s forces row-level security on this role".formatted(table.name()));
                }
                if (!table.isInOrderOn(log.connection())) {
                    throw new NeedsLocks("the servers differ in the columns of " + table.name());
                }
            }
        }
        for (Node server : destination.servers()) {
            if (!Rows.test(context.use(server, Access.WRITE), "SELECT current_setting('track_counts')::boolean")) {
                throw new NeedsLocks("track_counts is off on " + server);
            }
        }
        Optional<String> obstacle = destination.obstacle();
        if (obstacle.isPresent()) {
            throw new NeedsLocks(obstacle.get());
        }
    }

    private void copyAndSwitch(LiveCopy copy, Destination destination, Map<Node, List<String>> tables)
            throws SQLException {
        ChangeLog.Size size = size();
        long bytesPerRow = size.bytes() / Math.max(1, size.rows());
        progress.enter("copying");
        copy.load(rows -> {
            context.checkNotInterrupted();
            progress.add(0, rows, size.rows() == 0 ? 0 : rows * bytesPerRow);
        });
        progress.enter("indexing");
        copy.complete();
        Attempt.repeat(context, "lock the tables", attempt -> {
            progress.enter("catching up");
            if (attempt.number() > 1) {
                for (Map.Entry<Node, List<String>> server : tables.entrySet()) {
                    new TableUsers(context, server.getKey(), server.getValue()).awaitAll();
                }
            }
            copy.catchUp();
            progress.enter("switching");
            SqlAction theSwitch = () -> switchOver(attempt, copy, destination, tables);
            context.subtransactions().undoable(theSwitch.asWork());
        });
    }

    private void switchOver(Attempt attempt, LiveCopy copy, Destination destination, Map<Node, List<String>> tables)
            throws SQLException {
        // This stops no client, but does stop autovacuum, which gives way only to a longer wait than those below.
        for (Map.Entry<Connection, String> lock :
                locks(tables, "SHARE UPDATE EXCLUSIVE").entrySet()) {
            Rows.runAll(lock.getKey(), List.of("SET LOCAL lock_timeout = '3s'", lock.getValue()));
        }
        SchemaSync.lock(context);
        attempt.warnClients(context);
        pausedSince = System.nanoTime();
        attempt.lock(locks(tables, "ACCESS EXCLUSIVE"));
        copy.finish();
        destination.takeOver();
        ForeignKeys.reconcile(context);
        Withholding.reconcile(context);
        for (Node server : tables.keySet()) {
            Rows.run(context.use(server, Access.WRITE), Attempt.READY_TO_COMMIT);
        }
    }

    /** On each server, the tables and those that foreign keys tie to them, which the switch alters too. */
    private Map<Node, List<String>> tablesToLock(List<Long> family, List<Long> roots) throws SQLException {
        Connection home = context.use(Node.HOME, Access.WRITE);
        Set<Long> all = new HashSet<>(roots);
        all.addAll(Rows.query(home, NEIGHBOURS, row -> row.getLong(1), (Object) family.toArray(Long[]::new)));
        Object names =
                Rows.texts(home, NAMES, (Object) all.toArray(Long[]::new)).toArray(String[]::new);
        Map<Node, List<String>> tables = new LinkedHashMap<>();
        for (Node node : servers()) {
            tables.put(node, Rows.texts(context.use(node, Access.WRITE), LOCKABLE, names));
        }
        return tables;
    }

    private Map<Connection, String> locks(Map<Node, List<String>> tables, String mode) throws SQLException {
        Map<Connection, String> statements = new LinkedHashMap<>();
        for (Map.Entry<Node, List<String>> server : tables.entrySet()) {
            List<String> names = server.getValue();
            statements.put(
                    context.use(server.getKey(), Access.WRITE),
                    names.isEmpty() ? "" : MovableTable.lockSql(names, mode));
        }
        return statements;
    }

    private List<Node> servers() throws SQLException {
        return Stream.concat(Stream.of(Node.HOME), context.map().nodes().stream())
                .toList();
    }
}
