package io.shardfold.internal.move;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.metadata.KeyKind;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.session.StatementContext;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Moves the rows that a foreign key's action has left on a node which does not own their new shard key. */
public final class StrayRows {
    private StrayRows() {}

    /** Searches these tables, with their partitions, on all nodes. It runs in the transaction that changed the rows. */
    public static void sendToOwners(StatementContext context, Collection<Relation> roots) throws SQLException {
        ShardMap map = context.map();
        Set<Long> rootOids = roots.stream().map(Relation::root).collect(Collectors.toSet());
        List<Long> family = map.relations().stream()
                .filter(table -> rootOids.contains(table.root()))
                .map(Relation::oid)
                .toList();
        List<MovableTable> tables = MovableTable.sharded(context.describer(), family);
        try {
            for (Node source : map.nodesWithRows()) {
                send(context, source, tables, roots);
            }
        } catch (SQLException e) {
            if (!Failures.is(e, "42501")) {
                throw e;
            }
            throw Errors.refusal(
                    "a foreign key changes shard keys, and this role cannot move the rows to their new nodes: "
                            + e.getMessage(),
                    "Make the change as the owner of the tables that refer.");
        }
    }

    private static void send(StatementContext context, Node node, List<MovableTable> tables, Collection<Relation> roots)
            throws SQLException {
        ShardMap map = context.map();
        Connection source = context.use(node, Access.WRITE);
        Object owned = IntStream.range(0, KeyKind.BUCKETS)
                .filter(bucket -> map.owner(bucket).equals(node))
                .toArray();
        Set<Integer> stray = new TreeSet<>();
        for (MovableTable table : tables) {
            String query = "SELECT %s %s EXCEPT SELECT pg_catalog.unnest(?::int[])"
                    .formatted(table.bucketSql(), table.allRows());
            stray.addAll(RawRows.reading(
                    source, List.of(table), () -> Rows.query(source, query, row -> row.getInt(1), owned)));
        }
        if (stray.isEmpty()) {
            return;
        }
        context.movingRows().allow(roots);
        RawRows.writing(source, tables, () -> {
            for (Map.Entry<Node, List<Integer>> share :
                    stray.stream().collect(Collectors.groupingBy(map::owner)).entrySet()) {
                Connection target = context.use(share.getKey(), Access.WRITE);
                RawRows.writing(target, tables, () -> {
                    for (MovableTable table : tables) {
                        RowPipe.copy(table, source, table.rowsIn(share.getValue()), target);
                    }
                });
            }
            TableTransfer.delete(source, tables, table -> table.rowsIn(stray));
        });
    }
}
