package io.shardfold.internal.schema.blueprint;

import io.shardfold.internal.core.Refusal;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.schema.blueprint.SchemaObject.ObjectId;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A foreign key from or to a sharded or reference table, and the form in which nodes can check it.
 *
 * <p>A node can check it if both rows are sure to be there: the parent is a reference table, or the key pairs the two
 * shard keys. If it leaves both out, as {@code orders.customer_id -> customers.id} does with {@code tenant}, the nodes
 * check the <em>widened</em> key {@code (customer_id, tenant) -> (id, tenant)}. That accepts no row that home's would
 * reject, as long as the shard keys are NOT NULL.
 *
 * @param wideIndex the unique index on the parent that the widened key needs
 */
public record PlacedForeignKey(long oid, String name, End child, End parent, Rules rules, WideIndex wideIndex) {
    private static final String QUERY = SchemaSql.file("foreign-keys");
    private static final int SET_COLUMNS_SINCE = 15;

    /** {@code table} is null if the table is local. */
    public record End(String sqlName, @Nullable PlacedTable table, List<String> columns) {
        PlacedTable.@Nullable DistributionKey key() {
            return table == null ? null : table.key();
        }
    }

    record Rules(boolean matchFull, String onUpdate, String onDelete, List<String> setColumns, String attributes) {}

    /** Named after the index that home's key uses, so that all keys to those columns share it. */
    record WideIndex(long narrowOid, String schema, String name) {}

    public static List<PlacedForeignKey> read(Connection home, Map<Long, PlacedTable> tables) throws SQLException {
        record Side(long table, String sqlName, List<String> columns) {}
        record KeyRow(long oid, String name, Side child, Side parent, Rules rules, WideIndex index) {}
        Function<Side, End> end = side -> new End(side.sqlName(), tables.get(side.table()), side.columns());
        return Rows.records(home, QUERY, KeyRow.class).stream()
                .map(row -> new PlacedForeignKey(
                        row.oid(),
                        row.name(),
                        end.apply(row.child()),
                        end.apply(row.parent()),
                        row.rules(),
                        row.index()))
                .toList();
    }

    /** Whether it joins two sharded tables without pairing their shard keys. */
    boolean isWidened() {
        PlacedTable.DistributionKey from = child.key();
        PlacedTable.DistributionKey to = parent.key();
        return from != null
                && to != null
                && IntStream.range(0, child.columns().size())
                        .noneMatch(i -> child.columns().get(i).equals(from.column())
                                && parent.columns().get(i).equals(to.column()));
    }

    /** Why it cannot be enforced. It may depend on the rows of a local table, which are read from home. */
    public Optional<Refusal> refusal(Connection home) throws SQLException {
        PlacedTable.DistributionKey from = child.key();
        PlacedTable.DistributionKey to = parent.key();
        if (from != null && parent.table() == null) {
            return refuse(
                    "it refers from a sharded table to a local one",
                    "First distribute %s, or make it a reference table.".formatted(parent.sqlName()));
        }
        if (from == null && to != null && (child.table() != null || refersToAnything(home))) {
            return refuse(
                    "it refers to sharded table %s from a table that is not sharded".formatted(parent.sqlName()),
                    "Distribute both in one statement: with shardfold_distribute('key', 'parent', 'child'),"
                            + " or with a create_distributed_table call for each in one select list.");
        }
        if (from == null || to == null || !isWidened()) {
            return Optional.empty();
        }
        if (!Objects.equals(from.kind(), to.kind())
                || child.columns().contains(from.column())
                || parent.columns().contains(to.column())) {
            return crossesNodes();
        }
        if (!from.notNull() || !to.notNull()) {
            return refuse(
                    "it leaves out the shard key, which may be NULL", "Declare the shard key NOT NULL in both tables.");
        }
        if ((rules.matchFull() && child.columns().size() > 1)
                || setsColumns(rules.onUpdate())
                || (setsColumns(rules.onDelete())
                        && home.getMetaData().getDatabaseMajorVersion() < SET_COLUMNS_SINCE)) {
            return refuse(
                    "it leaves out the shard key, and its MATCH FULL, SET NULL or SET DEFAULT would apply to that too",
                    "Choose another action. ON DELETE SET NULL and SET DEFAULT work from PostgreSQL 15 on.");
        }
        return Optional.empty();
    }

    /**
     * Shard keys with different names give no reason to think that related rows share them. This is asked only of a new
     * key, so that the shard keys of its tables can be renamed one after the other.
     */
    Optional<Refusal> refusalIfNew() {
        PlacedTable.DistributionKey from = child.key();
        PlacedTable.DistributionKey to = parent.key();
        return from != null && to != null && isWidened() && !from.column().equals(to.column())
                ? crossesNodes()
                : Optional.empty();
    }

    String widenedDefinition() {
        List<String> set = rules.setColumns().isEmpty() ? child.columns() : rules.setColumns();
        return "ALTER TABLE %s ADD CONSTRAINT %s FOREIGN KEY (%s) REFERENCES %s (%s) ON UPDATE %s ON DELETE %s%s %s"
                .formatted(
                        child.sqlName(),
                        name,
                        withKey(child),
                        parent.sqlName(),
                        withKey(parent),
                        rules.onUpdate(),
                        rules.onDelete(),
                        setsColumns(rules.onDelete()) ? " (" + Quote.names(set) + ")" : "",
                        rules.attributes());
    }

    SchemaObject supportingIndex() {
        return new SchemaObject(
                new ObjectId(ObjectKind.INDEX, wideIndex.narrowOid(), 1),
                Objects.requireNonNull(parent.table()).oid(),
                0,
                wideIndex.name(),
                wideIndex.schema() + "." + wideIndex.name(),
                "CREATE UNIQUE INDEX %s ON %s (%s)".formatted(wideIndex.name(), parent.sqlName(), withKey(parent)),
                null,
                List.of());
    }

    private boolean refersToAnything(Connection home) throws SQLException {
        String query = "SELECT EXISTS (SELECT FROM %s WHERE ROW(%s) IS NOT NULL)"
                .formatted(child.sqlName(), Quote.names(child.columns()));
        return "t".equals(SchemaSql.ofAllRows(home, query));
    }

    private static String withKey(End end) {
        return Quote.names(end.columns()) + ", "
                + Quote.name(Objects.requireNonNull(end.key()).column());
    }

    private static boolean setsColumns(String action) {
        return action.startsWith("SET ");
    }

    private Optional<Refusal> crossesNodes() {
        return refuse(
                "a row and the row of %s that it refers to could be on different nodes".formatted(parent.sqlName()),
                "Shard both tables by the same key, or make %s a reference table.".formatted(parent.sqlName()));
    }

    private Optional<Refusal> refuse(String why, String hint) {
        return Optional.of(
                new Refusal("foreign key %s of %s cannot be enforced: %s".formatted(name, child.sqlName(), why), hint));
    }
}
