package io.shardfold.internal.ddl;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.effects.foreignkeys.ForeignKeys;
import io.shardfold.internal.metadata.CatalogScope;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.move.MovableTable;
import io.shardfold.internal.move.TableTransfer;
import io.shardfold.internal.schema.SchemaSync;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.parse.TokenCursor;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;

/** Shards a local table that is about to become a partition of a sharded one, so that the nodes check and keep its rows. */
final class AttachedPartitions {
    /** Home rejects any other table, in its own words. */
    private static final String CAN_BE_ATTACHED = """
            SELECT pg_catalog.pg_has_role(relowner, 'USAGE') AND relkind IN ('r', 'p') AND NOT relispartition
            FROM pg_catalog.pg_class WHERE oid = ?::oid""";

    private static final String FAMILY =
            "SELECT oid FROM pg_catalog.pg_class WHERE coalesce(pg_catalog.pg_partition_root(oid), oid) = ?::oid";
    private static final String HAS_PAGES =
            "SELECT sum(pg_catalog.pg_relation_size(oid)) > 0 FROM (%s) family".formatted(FAMILY);

    private AttachedPartitions() {}

    /** Does nothing for any other statement than such an ALTER TABLE ... ATTACH PARTITION. */
    static void distribute(UtilityCommand command) throws SQLException {
        TokenCursor in = command.cursor();
        if (!in.accept("alter", "table")) {
            return;
        }
        in.accept("if", "exists");
        in.accept("only");
        List<String> parentName = in.peek().isName() ? in.qualifiedName() : List.of();
        if (!in.accept("attach", "partition")
                || parentName.isEmpty()
                || !in.peek().isName()) {
            return;
        }
        StatementContext context = command.context();
        SchemaSync.lock(context);
        Relation parent = command.resolve(parentName).orElse(null);
        Relation child = command.resolve(in.qualifiedName()).orElse(null);
        Relation.Key key = parent == null ? null : parent.key();
        if (parent == null || key == null || child == null || child.placement() != Relation.Placement.LOCAL) {
            return;
        }
        Connection home = context.use(Node.HOME, Access.WRITE);
        String keyType = parent.columns().get(key.position()).type();
        if (child.column(key.column())
                        .filter(column -> column.type().equals(keyType))
                        .isEmpty()
                || !Rows.test(home, CAN_BE_ATTACHED, child.oid())) {
            return;
        }
        Rows.run(home, "LOCK TABLE %s IN ACCESS EXCLUSIVE MODE".formatted(child.sqlName()));
        if (Rows.test(home, HAS_PAGES, child.oid())) {
            Rows.run(home, "SELECT shardfold.place(?::oid, 'sharded', ?)", child.oid(), key.column());
            context.maintenance().schemaChanged();
            List<Long> family = Rows.query(home, FAMILY, row -> row.getLong(1), child.oid());
            SchemaSync.reconcile(context, () -> new TableTransfer(context).shard(MovableTable.sharded(home, family)));
            DefinitionCommands.publish(context, true, CatalogScope.EVERYTHING);
            ForeignKeys.reconcile(context);
        }
    }
}
