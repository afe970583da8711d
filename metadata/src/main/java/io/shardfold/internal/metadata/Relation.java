package io.shardfold.internal.metadata;

import io.shardfold.internal.metadata.code.Reach;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A table or view as home defines it.
 *
 * @param root the OID of the table at the top of its partition tree, or else its own
 * @param key the shard key of a sharded table
 * @param rowsMove whether statements have changed that key in some row, which may take the row to another node
 * @param view what only a view has
 * @param triggers the events that have a rule, or an enabled user trigger on it or on a partition; on a view, only INSTEAD OF triggers count
 * @param triggersRunDdl whether one of its enabled triggers has DDL in its code
 * @param policies what its row-level security policies touch, or null if row-level security is off
 */
public record Relation(
        long oid,
        long root,
        String schema,
        String name,
        Placement placement,
        List<Column> columns,
        @Nullable Key key,
        boolean rowsMove,
        @Nullable View view,
        List<UniqueKey> uniqueKeys,
        List<ForeignKey> foreignKeys,
        Set<Event> triggers,
        boolean triggersRunDdl,
        @Nullable Reach policies) {

    /** For a view: SHARDED if it reads a sharded table at any depth, else LOCAL if it needs home, else REFERENCE. */
    public enum Placement {
        SHARDED,
        REFERENCE,
        LOCAL
    }

    public enum Event {
        INSERT,
        UPDATE,
        DELETE
    }

    /** The shard key, and its position in {@link #columns}. */
    public record Key(String column, int position, KeyKind kind) {}

    public enum CheckOption {
        NONE,
        LOCAL,
        CASCADED;

        /** What holds for a view that has this option, when it is written through one for which {@code above} holds. */
        public CheckOption under(CheckOption above) {
            return above == CASCADED ? CASCADED : this;
        }
    }

    /**
     * @param sql its query, without a semicolon
     * @param onNodes whether the nodes have it, which they do unless it is temporary or reads a local table
     * @param updatable the events that PostgreSQL itself can apply to it, triggers apart
     */
    public record View(
            String sql,
            String owner,
            boolean securityInvoker,

            CheckOption checkOption,
            boolean onNodes,
            Set<Event> updatable) {}

    /** Whether its row-level security may need more than the node that has the row. */
    public boolean policiesLeaveNode() {
        return policies != null && policies.leavesNode();
    }

    /** Whether it is a temporary view, which is only in the map of its own session. */
    public boolean isTemporary() {
        return schema.equals(NameScope.TEMPORARY);
    }

    /** The qualified and quoted name. */
    public String sqlName() {
        return Quote.name(schema, name);
    }

    public List<String> columnNames() {
        return columns.stream().map(Column::name).toList();
    }

    /** The columns that a row must bring along, since no server computes them. */
    public List<Column> givenColumns() {
        return columns.stream().filter(column -> !column.isComputed()).toList();
    }

    /** These columns, if only an UPDATE that assigns one of them can change them. Otherwise none. */
    public List<String> ifOnlyAssigned(Collection<String> names) {
        List<Column> named =
                columns.stream().filter(column -> names.contains(column.name())).toList();
        return triggers.contains(Event.UPDATE) || named.stream().anyMatch(Column::isComputed)
                ? List.of()
                : named.stream().map(Column::name).toList();
    }

    public Optional<Column> column(String name) {
        return columns.stream().filter(column -> column.name().equals(name)).findFirst();
    }
}
