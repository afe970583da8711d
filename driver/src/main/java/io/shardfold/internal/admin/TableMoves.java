package io.shardfold.internal.admin;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.SqlAction;
import io.shardfold.internal.effects.claims.Claims;
import io.shardfold.internal.effects.foreignkeys.ForeignKeys;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.move.MovableTable;
import io.shardfold.internal.move.MoverLock;
import io.shardfold.internal.move.TableTransfer;
import io.shardfold.internal.relocate.Relocation;
import io.shardfold.internal.schema.SchemaSync;
import io.shardfold.internal.schema.Withholding;
import io.shardfold.internal.session.StatementContext;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** The admin functions that distribute tables, give them another shard key, or make them local again. */
final class TableMoves {
    /** Copying less than this under a lock takes no longer than the switch of a {@link Relocation}. */
    private static final long LARGE = 512 * 1024;

    private static final String SHARDED = """
            SELECT (pg_identify_object('pg_class'::regclass, relation, 0)).identity
            FROM shardfold.placement WHERE kind = 'sharded' AND relation = ANY (?::oid[])""";

    private static final String SIZE = """
            SELECT coalesce(sum(pg_table_size(oid)), 0) FROM shardfold.with_partitions(%s) WHERE relkind = 'r'""";

    private TableMoves() {}

    /** Whether the calls have enough rows to move that clients should not wait for it. It checks no argument. */
    static boolean areLarge(StatementContext context, List<AdminCall> calls) throws SQLException {
        Connection home = context.use(Node.HOME, Access.READ);
        Object oids = tablesOf(calls, home).toArray(Long[]::new);
        if (calls.get(0).function().distributesTables()) {
            return Rows.one(home, SIZE.formatted("?::oid[]::regclass[]"), row -> row.getLong(1), oids) > LARGE;
        }
        Object names = Rows.texts(home, SHARDED, oids).toArray(String[]::new);
        String query = SIZE.formatted("ARRAY(SELECT to_regclass(name) FROM unnest(?::text[]) name)");
        long bytes = 0;
        for (Node node : context.map().nodesWithRows()) {
            bytes += Rows.one(context.use(node, Access.READ), query, row -> row.getLong(1), names);
        }
        return bytes > LARGE;
    }

    private static List<Long> tablesOf(List<AdminCall> calls, Connection home) throws SQLException {
        List<Long> named = new ArrayList<>();
        for (AdminCall call : calls) {
            named.addAll(tablesOf(call, home));
        }
        return named;
    }

    /** Those that are sharded before the call or after it, and perhaps others. */
    private static List<Long> tablesOf(AdminCall call, Connection home) throws SQLException {
        IntStream positions =
                switch (call.function()) {
                    case SHARDFOLD_DISTRIBUTE ->
                        IntStream.range(1, call.arguments().size());
                    case CREATE_REFERENCE_TABLE -> IntStream.empty();
                    default -> IntStream.of(0);
                };
        List<Long> named = positions
                .mapToObj(call::optional)
                .flatMap(Optional::stream)
                .map(Long::valueOf)
                .toList();
        boolean cascades = call.function() == AdminFunction.UNDISTRIBUTE_TABLE
                && call.optional(1).equals(Optional.of("true"));
        return cascades && !named.isEmpty() ? Placements.withTied(home, named.get(0)) : named;
    }

    /** Moves the tables while clients use them, or else warns and locks them. No transaction may be open. */
    static void online(StatementContext context, List<AdminCall> calls) throws SQLException {
        SqlAction locking = () -> locked(context, calls);
        if (context.maintenance().run(() -> !hasNodes(context))) {
            context.maintenance().change(locking.asWork());
            return;
        }
        try {
            allowKeyUpdates(context, calls);
            String operation = calls.get(0).function().sqlName();
            MoverLock.during(
                    context,
                    () -> Relocation.run(context, operation, () -> new Placements(context, false).record(calls)));
        } catch (Relocation.NeedsLocks e) {
            context.warn(new SQLWarning("the tables are locked while they move, since " + e.getMessage(), "01000"));
            context.maintenance().change(locking.asWork());
        }
    }

    /** The first UPDATE of a table's shard key notes that in its placement, which the move is about to lock. */
    private static void allowKeyUpdates(StatementContext context, List<AdminCall> calls) throws SQLException {
        List<Long> named = context.maintenance().run(() -> tablesOf(calls, context.use(Node.HOME, Access.READ)));
        context.movingRows()
                .allow(context.map().relations().stream()
                        .filter(table -> table.key() != null && named.contains(table.oid()))
                        .toList());
    }

    /** Moves the tables in the open transaction, which keeps them locked. Rows that get another shard key pass through home. */
    static void locked(StatementContext context, List<AdminCall> calls) throws SQLException {
        SchemaSync.lock(context);
        Placements placements = new Placements(context, true);
        if (calls.get(0).function().distributesTables()) {
            sendToNodes(context, placements.record(calls).roots());
            return;
        }
        bringHome(context, placements.makeLocal(calls).wereSharded());
        if (calls.get(0).function() == AdminFunction.ALTER_DISTRIBUTED_TABLE) {
            sendToNodes(context, placements.shardAgain(calls));
        }
    }

    /** Distributes the tables that were named while there was no node. */
    static void carryOutPlans(StatementContext context) throws SQLException {
        SchemaSync.lock(context);
        sendToNodes(context, new Placements(context, true).recordPlanned());
    }

    private static void sendToNodes(StatementContext context, List<Long> roots) throws SQLException {
        if (roots.isEmpty() || !hasNodes(context)) {
            return;
        }
        Connection home = context.use(Node.HOME, Access.WRITE);
        List<Long> family = MovableTable.family(home, roots);
        TableTransfer transfer = new TableTransfer(context);
        reconcile(context, () -> {
            transfer.replicate(family, Node.all(home));
            transfer.shard(MovableTable.sharded(home, family));
        });
        Withholding.reconcile(context);
    }

    private static void bringHome(StatementContext context, List<MovableTable> sharded) throws SQLException {
        if (hasNodes(context)) {
            reconcile(context, () -> new TableTransfer(context).gather(sharded));
        }
    }

    private static void reconcile(StatementContext context, SqlAction moveRows) throws SQLException {
        context.maintenance().schemaChanged();
        SchemaSync.reconcile(context, moveRows);
        Claims.reconcile(context);
        ForeignKeys.reconcile(context);
    }

    private static boolean hasNodes(StatementContext context) throws SQLException {
        return !Node.all(context.use(Node.HOME, Access.READ)).isEmpty();
    }
}
