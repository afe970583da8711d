package io.shardfold.internal.schema.blueprint;

import io.shardfold.internal.metadata.ForeignKey.Enforcement;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.schema.blueprint.SchemaObject.ObjectId;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.LongFunction;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A foreign key from or to a sharded or reference table, and the form in which nodes check it, if they can.
 *
 * <p>A node can check it if both rows are sure to be there: the parent is a reference table, or the key pairs the two
 * shard keys. If it leaves both out, as {@code orders.customer_id -> customers.id} does with {@code tenant}, the nodes
 * check the <em>widened</em> key {@code (customer_id, tenant) -> (id, tenant)}. That accepts no row that home's would
 * reject, as long as the shard keys are NOT NULL.
 *
 * @param wideIndex the unique index on the parent that the widened key needs; null for a declaration
 */
public record PlacedForeignKey(
        long oid,
        String name,
        End child,
        End parent,
        Enforcement enforcement,
        boolean validated,
        Rules rules,
        @Nullable WideIndex wideIndex) {

    /** {@code table} is null if the table is local. */
    public record End(
            long oid, String sqlName, @Nullable PlacedTable table, List<String> columns, List<Long> partitions) {
        private PlacedTable.DistributionKey key() {
            return Objects.requireNonNull(Objects.requireNonNull(table).key());
        }

        private boolean isSharded() {
            return table != null && table.isSharded();
        }

        private List<String> withKey() {
            return Stream.concat(columns.stream(), Stream.of(key().column())).toList();
        }

        /** As a foreign key reads it: with its partitions, but not the tables that inherit from it. */
        private String rows() {
            return (Objects.requireNonNull(table).storage() == 0 ? "" : "ONLY ") + sqlName;
        }
    }

    record Rules(String onUpdate, String onDelete, List<String> setColumns, String attributes) {}

    /** Named after the index that home's key uses, so that all keys to those columns share it. */
    record WideIndex(long narrowOid, String schema, String name) {}

    record Side(long table, String sqlName, List<String> columns, List<String> partitions) {}

    /** A row of {@code foreign-keys.sql}. */
    record KeyRow(
            long oid,
            String name,
            Side child,
            Side parent,
            Enforcement enforcement,
            boolean validated,
            Rules rules,
            @Nullable WideIndex index) {}

    static PlacedForeignKey of(KeyRow row, LongFunction<@Nullable PlacedTable> tables) {
        Function<Side, End> end = side -> new End(
                side.table(),
                side.sqlName(),
                tables.apply(side.table()),
                side.columns(),
                side.partitions().stream().map(Long::valueOf).toList());
        return new PlacedForeignKey(
                row.oid(),
                row.name(),
                end.apply(row.child()),
                end.apply(row.parent()),
                row.enforcement(),
                row.validated(),
                row.rules(),
                row.index());
    }

    public ObjectId id() {
        return new ObjectId(ObjectKind.FOREIGN_KEY, oid, 0);
    }

    public boolean crosses() {
        return enforcement == Enforcement.CROSSING;
    }

    public boolean isWidened() {
        return enforcement == Enforcement.WIDENED;
    }

    /** Whether the nodes have no form of it. */
    public boolean staysOnHome() {
        return enforcement == Enforcement.CROSSING || (enforcement == Enforcement.NONE && !parentIsCopied());
    }

    private boolean parentIsCopied() {
        return parent.table() != null && !parent.isSharded();
    }

    /**
     * Whether it had better cross from the start, although the nodes could check it. Shard keys with different names give no
     * reason to think that related rows share them, and an action that sets the shard key sends rows to other nodes.
     */
    public boolean suggestsCrossing() {
        if (enforcement == Enforcement.CROSSING || !child.isSharded() || !parent.isSharded()) {
            return false;
        }
        PlacedTable.DistributionKey key = child.key();
        Predicate<String> setsKey =
                action -> action.equals("SET DEFAULT") || (action.equals("SET NULL") && !key.notNull());
        return isWidened()
                ? !key.column().equals(parent.key().column())
                : setsKey.test(rules.onUpdate())
                        || (setsKey.test(rules.onDelete()) && setColumns().contains(key.column()));
    }

    /** A query that says whether a node has a row that the widened key would reject. */
    public String rowsCross() {
        List<String> from = child.withKey();
        List<String> to = parent.withKey();
        String match = IntStream.range(0, from.size())
                .mapToObj(i -> "c.%s = p.%s".formatted(Quote.name(from.get(i)), Quote.name(to.get(i))))
                .collect(Collectors.joining(" AND "));
        return "SELECT EXISTS (SELECT FROM %s c WHERE pg_catalog.num_nulls(%s) = 0 AND NOT EXISTS (SELECT FROM %s p WHERE %s))"
                .formatted(child.rows(), Quote.names(child.columns()), parent.rows(), match);
    }

    String widenedDefinition() {
        return "ALTER TABLE %s ADD CONSTRAINT %s FOREIGN KEY (%s) REFERENCES %s (%s) ON UPDATE %s ON DELETE %s%s %s"
                .formatted(
                        child.sqlName(),
                        Quote.name(name),
                        Quote.names(child.withKey()),
                        parent.sqlName(),
                        Quote.names(parent.withKey()),
                        rules.onUpdate(),
                        rules.onDelete(),
                        rules.onDelete().startsWith("SET ") ? " (" + Quote.names(setColumns()) + ")" : "",
                        rules.attributes());
    }

    SchemaObject supportingIndex() {
        WideIndex index = Objects.requireNonNull(wideIndex);
        return new SchemaObject(
                new ObjectId(ObjectKind.INDEX, index.narrowOid(), 1),
                parent.oid(),
                0,
                index.name(),
                index.schema() + "." + index.name(),
                "CREATE UNIQUE INDEX %s ON %s (%s)"
                        .formatted(index.name(), parent.sqlName(), Quote.names(parent.withKey())),
                null,
                List.of());
    }

    private List<String> setColumns() {
        return rules.setColumns().isEmpty() ? child.columns() : rules.setColumns();
    }

    /** Whether home has the child's rows, and only an empty shell to check them against. */
    public boolean needsStandIn() {
        return parent.isSharded() && !child.isSharded();
    }
}
