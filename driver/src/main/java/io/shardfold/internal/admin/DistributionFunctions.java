package io.shardfold.internal.admin;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.ddl.Ddl;
import io.shardfold.internal.effects.claims.Claims;
import io.shardfold.internal.effects.foreignkeys.ForeignKeys;
import io.shardfold.internal.metadata.KeyKind;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.move.MovableTable;
import io.shardfold.internal.move.TableTransfer;
import io.shardfold.internal.schema.KeyPlacement;
import io.shardfold.internal.schema.SchemaSync;
import io.shardfold.internal.schema.Withholding;
import io.shardfold.internal.session.StatementContext;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The admin functions that distribute tables and functions, or make them local again, each in one transaction. */
final class DistributionFunctions {
    /** A table with its partitions. */
    private static final String FAMILY = """
            SELECT oid FROM pg_class WHERE coalesce(pg_partition_root(oid), oid) = ANY (?::oid[]::regclass[])
            """;

    /** The distributed tables that a foreign key would join across servers if these tables became local. */
    private static final String TIED = """
            SELECT DISTINCT other::oid
            FROM pg_constraint k
            JOIN shardfold.wanted_placement child
                ON child.relation = coalesce(pg_partition_root(k.conrelid), k.conrelid) AND child.kind = 'sharded'
            JOIN shardfold.wanted_placement parent ON parent.relation = coalesce(pg_partition_root(k.confrelid), k.confrelid),
            LATERAL (VALUES (parent.relation, child.relation, true), (child.relation, parent.relation, parent.kind = 'sharded'))
                tie (own, other, binds)
            WHERE own = ?::oid AND binds
            """;

    /** Only input arguments count, and {@code proargnames} has the output ones among them. */
    private static final String ARGUMENTS = """
            SELECT coalesce(a.name, ''), format_type(a.type, NULL), shardfold.key_kind(a.type)
            FROM pg_proc f,
                 unnest(coalesce(f.proallargtypes, f.proargtypes::oid[]), f.proargmodes, f.proargnames)
                     WITH ORDINALITY a (type, mode, name, position)
            WHERE f.oid = ?::oid AND (coalesce(a.mode, 'i') IN ('i', 'b', 'v') OR f.prokind = 'p')
            ORDER BY a.position
            """;

    private static final String PLANNED = """
            SELECT relation::oid, kind, key_column FROM shardfold.wanted_placement
            WHERE relation IN (SELECT relation FROM shardfold.planned_placement) ORDER BY 1
            """;

    private record InputArgument(
            String name, String type, @Nullable String keyKind) {}

    private final StatementContext context;
    private final Connection home;

    DistributionFunctions(StatementContext context) throws SQLException {
        SchemaSync.lock(context);
        this.context = context;
        this.home = context.use(Node.HOME, Access.WRITE);
    }

    /** Records each call's tables in the catalog, then makes the nodes, if there are any, hold them all at once. */
    void distribute(List<AdminCall> calls) throws SQLException {
        List<NamedRelation> tables = new ArrayList<>();
        for (AdminCall call : calls) {
            switch (call.function()) {
                case CREATE_DISTRIBUTED_TABLE -> tables.add(shardOne(call));
                case SHARDFOLD_DISTRIBUTE -> tables.addAll(shardAll(call));
                default -> tables.add(replicate(call));
            }
        }
        if (hasNodes()) {
            sendToNodes(tables);
        }
    }

    /** Distributes the tables that were named while there was no node. */
    void carryOutPlans() throws SQLException {
        record Planned(long oid, String kind, @Nullable String key) {}

        List<NamedRelation> tables = new ArrayList<>();
        for (Planned planned : Rows.records(home, PLANNED, Planned.class)) {
            NamedRelation table = lock(planned.oid());
            if (planned.key() != null) {
                table.keyOn(home, planned.key());
            }
            place(table, planned.kind(), planned.key());
            tables.add(table);
        }
        Rows.run(home, "DELETE FROM shardfold.planned_placement");
        if (!tables.isEmpty()) {
            sendToNodes(tables);
        }
    }

    private boolean hasNodes() throws SQLException {
        return !Node.all(home).isEmpty();
    }

    private void sendToNodes(List<NamedRelation> tables) throws SQLException {
        context.maintenance().schemaChanged();
        List<Long> family = family(tables);
        TableTransfer transfer = new TableTransfer(context);
        SchemaSync.reconcile(context, () -> {
            transfer.replicate(family, Node.all(home));
            transfer.shard(MovableTable.sharded(home, family));
        });
        Claims.reconcile(context);
        ForeignKeys.reconcile(context);
        Withholding.reconcile(context);
    }

    private NamedRelation replicate(AdminCall call) throws SQLException {
        NamedRelation table = lockLocal(call.oid(0, "table_name"));
        place(table, "reference", null);
        return table;
    }

    private NamedRelation shardOne(AdminCall call) throws SQLException {
        String column = call.text(1, "distribution_column");
        if (!call.text(2, "distribution_type").equals("hash")) {
            throw Errors.refusal(
                    "distribution type \"%s\" is not supported".formatted(call.text(2, "distribution_type")),
                    "Tables are sharded by hash. Name any further argument, as in colocate_with => 'other'.");
        }
        NamedRelation table = lockLocal(call.oid(0, "table_name"));
        String key = table.keyOn(home, column);
        if (call.optional(3).isPresent()) {
            NamedRelation.read(home, call.oid(3, "colocate_with")).requireColocatedWith(key, table.name());
        }
        if (call.optional(4).isPresent()) {
            context.warn(
                    new SQLWarning("shard_count is ignored: every table has " + KeyKind.BUCKETS + " buckets", "01000"));
        }
        place(table, "sharded", column);
        return table;
    }

    private List<NamedRelation> shardAll(AdminCall call) throws SQLException {
        String column = call.text(0, "distribution_column");
        List<NamedRelation> tables = new ArrayList<>();
        for (int i = 1; i == 1 || i < call.arguments().size(); i++) {
            NamedRelation table = lockLocal(call.oid(i, "table_names"));
            table.keyOn(home, column);
            place(table, "sharded", column);
            tables.add(table);
        }
        return tables;
    }

    /** The tables that one call makes local. */
    private List<NamedRelation> leaving(AdminCall call) throws SQLException {
        NamedRelation table = lock(call.oid(0, "table_name"));
        if (table.isLocal()) {
            throw Errors.server(
                    "22023",
                    "table %s is not distributed".formatted(table.name()),
                    "The view shardfold.tables lists those that are.");
        }
        return call.flag(1, "cascade_via_foreign_keys") ? withTied(table) : List.of(table);
    }

    /** Brings the tables of all calls home at once, so that they may be named in any order. */
    void undistribute(List<AdminCall> calls) throws SQLException {
        List<NamedRelation> tables = new ArrayList<>();
        for (AdminCall call : calls) {
            tables.addAll(leaving(call));
        }
        List<MovableTable> sharded = MovableTable.sharded(home, family(tables));
        for (NamedRelation each : tables) {
            place(each, "local", null);
        }
        if (!hasNodes()) {
            return;
        }
        context.maintenance().schemaChanged();
        SchemaSync.reconcile(context, () -> new TableTransfer(context).gather(sharded));
        Claims.reconcile(context);
        ForeignKeys.reconcile(context);
    }

    /** Has the driver check a key that the nodes have checked so far. It does nothing to a key that needs no such help. */
    void allowCrossing(AdminCall call) throws SQLException {
        NamedRelation table = NamedRelation.read(home, call.oid(0, "table_name"));
        String name = call.text(1, "constraint_name");
        String exists =
                "SELECT EXISTS (SELECT FROM shardfold.foreign_keys WHERE relation = ?::oid AND name = ? AND NOT inherited)";
        if (!Rows.test(home, exists, table.oid(), name)) {
            throw Errors.server(
                    "42704",
                    "table %s has no foreign key \"%s\"".formatted(table.name(), name),
                    "The view shardfold.constraints lists its keys. For a partition, name the partitioned table.");
        }
        if (hasNodes()) {
            Ddl.letKeyCross(context, table.oid(), name);
        } else {
            KeyPlacement.letCross(home, table.oid(), name);
        }
    }

    private void place(NamedRelation table, String kind, @Nullable String key) throws SQLException {
        Rows.run(home, "SELECT shardfold.place(?::oid, ?, ?)", table.oid(), kind, key);
    }

    /** The table, and all that foreign keys tie to it, directly or not. */
    private List<NamedRelation> withTied(NamedRelation table) throws SQLException {
        List<NamedRelation> tables = new ArrayList<>(List.of(table));
        for (int i = 0; i < tables.size(); i++) {
            for (long oid :
                    Rows.query(home, TIED, row -> row.getLong(1), tables.get(i).oid())) {
                if (tables.stream().noneMatch(known -> known.oid() == oid)) {
                    tables.add(lock(oid));
                }
            }
        }
        return tables;
    }

    private List<Long> family(List<NamedRelation> tables) throws SQLException {
        Object oids = tables.stream().map(NamedRelation::oid).toArray(Long[]::new);
        return Rows.query(home, FAMILY, row -> row.getLong(1), oids);
    }

    private NamedRelation lockLocal(long oid) throws SQLException {
        NamedRelation table = lock(oid);
        table.requireLocal();
        return table;
    }

    /** Before any row is read, so that none is written behind the copy. */
    private NamedRelation lock(long oid) throws SQLException {
        NamedRelation table = NamedRelation.read(home, oid);
        table.requireMovable();
        Rows.run(home, "LOCK TABLE %s IN ACCESS EXCLUSIVE MODE".formatted(table.name()));
        return table;
    }

    /** Records which argument routes a function's calls. Without an argument's name, takes that back. */
    void distributeFunction(AdminCall call) throws SQLException {
        long oid = call.oid(0, "function_name");
        Integer keyArgument = call.optional(1).isPresent() ? keyArgument(call, oid) : null;
        Rows.run(home, "SELECT shardfold.declare_function(?::oid, ?::int)", oid, keyArgument);
        if (hasNodes()) {
            context.maintenance().schemaChanged();
            SchemaSync.reconcile(context, () -> {});
        }
    }

    private int keyArgument(AdminCall call, long oid) throws SQLException {
        String signature = Rows.text(home, "SELECT ?::oid::regprocedure::text", oid);
        String name = call.text(1, "distribution_arg_name");
        List<InputArgument> arguments = Rows.records(home, ARGUMENTS, InputArgument.class, oid);
        int index = IntStream.range(0, arguments.size())
                .filter(i -> name.equals("$" + (i + 1))
                        || (!name.isEmpty() && name.equals(arguments.get(i).name())))
                .findFirst()
                .orElseThrow(() -> Errors.server(
                        "22023",
                        "function %s has no argument \"%s\"".formatted(signature, name),
                        "Give the name of an input argument, or its position as in '$1'."));
        InputArgument key = arguments.get(index);
        if (key.keyKind() == null) {
            throw Errors.refusal(
                    "argument \"%s\" of function %s cannot be a shard key, as it has type %s"
                            .formatted(name, signature, key.type()),
                    "Choose an argument of " + NamedRelation.KEY_TYPES);
        }
        if (call.optional(2).isPresent()) {
            NamedRelation.read(home, call.oid(2, "colocate_with")).requireColocatedWith(key.keyKind(), signature);
        }
        return index;
    }
}
