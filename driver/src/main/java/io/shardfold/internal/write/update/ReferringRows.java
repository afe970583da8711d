package io.shardfold.internal.write.update;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Refusal;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.core.ResultOptions;
import io.shardfold.internal.effects.Effects;
import io.shardfold.internal.effects.foreignkeys.WidenedKeys;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.exec.rows.HeldRows;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.SqlFile;
import io.shardfold.internal.write.common.WriteContext;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Checks that no row refers to rows whose shard key is about to change. The rows are locked, so none can start to.
 * Without this, deleting a row in order to move it would cascade.
 */
final class ReferringRows {
    /** A foreign key as a node has it. {@code forbids} means ON UPDATE NO ACTION or RESTRICT. */
    private record Link(String name, String child, String childName, String join, boolean forbids, boolean hidesRows) {}

    private final WriteContext context;
    private final Relation table;
    /** By name, with the refusal for parting its rows. */
    private final Map<String, Refusal> widened = new HashMap<>();

    ReferringRows(WriteContext context, Relation table) throws SQLException {
        this.context = context;
        this.table = table;
        for (Relation child : Effects.of(context.map()).childrenOf(table)) {
            child.foreignKeys().stream()
                    .filter(key -> key.parent() == table.oid() && key.widened())
                    .forEach(key -> widened.put(
                            key.name(),
                            WidenedKeys.crossing(
                                    "the shard key of a row of %s would change".formatted(table.name()), child, key)));
        }
    }

    boolean mayExist(Map<Node, HeldRows> rows) throws SQLException {
        return find(rows, link -> true).isPresent();
    }

    /** For rows that leave their node. */
    void requireNone(Map<Node, HeldRows> rows) throws SQLException {
        check(rows, link -> true);
    }

    /**
     * For rows that stay. The user's own foreign keys then act as they should, but one that the nodes have widened by
     * the shard key would see a change that the user's does not, and might cascade it.
     */
    void requireNoneWidened(Map<Node, HeldRows> rows) throws SQLException {
        if (!widened.isEmpty()) {
            check(rows, link -> widened.containsKey(link.name()));
        }
    }

    private void check(Map<Node, HeldRows> rows, Predicate<Link> matters) throws SQLException {
        Optional<Link> link = find(rows, matters);
        if (link.isPresent()) {
            throw failure(link.get());
        }
    }

    private Optional<Link> find(Map<Node, HeldRows> rows, Predicate<Link> matters) throws SQLException {
        for (Map.Entry<Node, HeldRows> share : rows.entrySet()) {
            Connection node = context.statement().use(share.getKey(), Access.WRITE);
            Set<String> partitions = new HashSet<>();
            share.getValue()
                    .forEachBatch(batch -> batch.forEach(
                            row -> partitions.add(RowLocator.of(row).table())));
            Object tables = partitions.toArray(String[]::new);
            for (Link link :
                    Rows.records(node, SqlFile.read(ReferringRows.class, "referrers.sql"), Link.class, tables)) {
                if (matters.test(link) && (link.hidesRows() || refers(node, link, share.getValue()))) {
                    return Optional.of(link);
                }
            }
        }
        return Optional.empty();
    }

    private boolean refers(Connection node, Link link, HeldRows rows) throws SQLException {
        Request search = rows.statement(
                context.request().with(ResultOptions.asText(0)),
                RowLocator.WIDTH,
                from -> "SELECT FROM %s, %s parent, %s child WHERE %s AND %s LIMIT 1"
                        .formatted(from, table.sqlName(), link.child(), RowLocator.join(table, "parent"), link.join()));
        try (Result found = context.queries().send(node, search)) {
            return found.cursor().next() != null;
        }
    }

    private SQLException failure(Link link) {
        Refusal parting = widened.get(link.name());
        if (parting != null) {
            return parting.toException();
        }
        // Rows of the same table may be moving along with the row, which PostgreSQL would allow.
        boolean certain = !link.hidesRows() && !link.childName().equals(table.name());
        if (link.forbids() && certain) {
            return Errors.server(
                    "23503",
                    "update or delete on table \"%s\" violates foreign key constraint \"%s\" on table \"%s\""
                            .formatted(table.name(), link.name(), link.childName()),
                    Map.of(
                            'D',
                            "Key is still referenced from table \"%s\".".formatted(link.childName()),
                            't',
                            link.childName(),
                            'n',
                            link.name()));
        }
        return Errors.refusal(
                "cannot change the shard key of a row of %s, since rows of %s %s to it through %s"
                        .formatted(
                                table.name(),
                                link.childName(),
                                link.hidesRows() ? "that this role cannot see may refer" : "refer",
                                link.name()),
                "In one transaction, delete the rows that refer to it, change the key, and insert them with the new key.");
    }
}
