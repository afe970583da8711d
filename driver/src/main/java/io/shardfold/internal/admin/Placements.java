package io.shardfold.internal.admin;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.metadata.KeyKind;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.move.MovableTable;
import io.shardfold.internal.relocate.Relocation;
import io.shardfold.internal.session.StatementContext;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Checks the calls that say where tables go, and records that in home's catalog. It moves no row. */
final class Placements {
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

    private static final String PLANNED = """
            SELECT relation::oid, kind, key_column FROM shardfold.wanted_placement
            WHERE relation IN (SELECT relation FROM shardfold.planned_placement) ORDER BY 1
            """;

    private final StatementContext context;
    private final Connection home;
    private final boolean locks;

    /** @param locks whether it locks each table, so that no row is written behind a copy */
    Placements(StatementContext context, boolean locks) throws SQLException {
        this.context = context;
        this.home = context.use(Node.HOME, Access.WRITE);
        this.locks = locks;
    }

    /** The calls must all go one way: to the nodes, to home, or to another shard key. */
    Relocation.Change record(List<AdminCall> calls) throws SQLException {
        List<NamedRelation> tables = new ArrayList<>();
        if (calls.get(0).function().distributesTables()) {
            for (AdminCall call : calls) {
                switch (call.function()) {
                    case CREATE_DISTRIBUTED_TABLE -> tables.add(shardOne(call));
                    case SHARDFOLD_DISTRIBUTE -> tables.addAll(shardAll(call));
                    default -> tables.add(replicate(call));
                }
            }
            return new Relocation.Change(oids(tables), List.of());
        }
        Relocation.Change change = makeLocal(calls);
        if (calls.get(0).function() == AdminFunction.ALTER_DISTRIBUTED_TABLE) {
            shardAgain(calls);
        }
        return change;
    }

    /** The tables of all calls leave at once, so that they may be named in any order. */
    Relocation.Change makeLocal(List<AdminCall> calls) throws SQLException {
        List<NamedRelation> tables = new ArrayList<>();
        for (AdminCall call : calls) {
            tables.addAll(leaving(call));
        }
        List<Long> roots = oids(tables);
        List<MovableTable> sharded = MovableTable.sharded(home, MovableTable.family(home, roots));
        for (NamedRelation table : tables) {
            place(table, "local", null);
        }
        return new Relocation.Change(roots, sharded);
    }

    /** The second half of changing shard keys, after {@link #makeLocal}. */
    List<Long> shardAgain(List<AdminCall> calls) throws SQLException {
        List<NamedRelation> tables = new ArrayList<>();
        for (AdminCall call : calls) {
            tables.add(shardOne(call));
        }
        return oids(tables);
    }

    /** Records the tables that were named while there was no node. */
    List<Long> recordPlanned() throws SQLException {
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
        return oids(tables);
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
        if (call.function() == AdminFunction.ALTER_DISTRIBUTED_TABLE) {
            table.requireSharded();
            return List.of(table);
        }
        List<NamedRelation> tables = new ArrayList<>();
        for (long oid : call.flag(1, "cascade_via_foreign_keys") ? withTied(home, table.oid()) : List.of(table.oid())) {
            tables.add(lock(oid));
        }
        return tables;
    }

    /** The table, and all that foreign keys tie to it, directly or not. */
    static List<Long> withTied(Connection home, long table) throws SQLException {
        List<Long> tables = new ArrayList<>(List.of(table));
        for (int i = 0; i < tables.size(); i++) {
            Rows.query(home, TIED, row -> row.getLong(1), tables.get(i)).stream()
                    .filter(oid -> !tables.contains(oid))
                    .forEach(tables::add);
        }
        return tables;
    }

    private void place(NamedRelation table, String kind, @Nullable String key) throws SQLException {
        Rows.run(home, "SELECT shardfold.place(?::oid, ?, ?)", table.oid(), kind, key);
    }

    private static List<Long> oids(List<NamedRelation> tables) {
        return tables.stream().map(NamedRelation::oid).distinct().toList();
    }

    private NamedRelation lockLocal(long oid) throws SQLException {
        NamedRelation table = lock(oid);
        table.requireLocal();
        return table;
    }

    private NamedRelation lock(long oid) throws SQLException {
        NamedRelation table = NamedRelation.read(home, oid);
        table.requireMovable();
        if (locks) {
            Rows.run(home, "LOCK TABLE %s IN ACCESS EXCLUSIVE MODE".formatted(table.name()));
        }
        return table;
    }
}
