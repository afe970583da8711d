package io.shardfold.internal.exec.cache;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.session.StatementContext;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;

/** The sizes of tables, which decide only which side of a join travels. So a guess is as good as an error. */
public final class TableSizes {
    private static final System.Logger LOG = System.getLogger(TableSizes.class.getName());

    private static final String SIZE = """
            SELECT coalesce((SELECT sum(pg_catalog.pg_relation_size(relid)) FROM pg_catalog.pg_partition_tree(t)),
                            pg_catalog.pg_relation_size(t), 0)
            FROM pg_catalog.to_regclass(?) AS t""";

    private final Cache<Long, Long> known = Caffeine.newBuilder()
            .maximumSize(10_000)
            .expireAfterWrite(Duration.ofSeconds(10))
            .executor(Runnable::run)
            .build();

    public long bytes(StatementContext context, Relation table) throws SQLException {
        Long bytes = known.getIfPresent(table.oid());
        if (bytes == null) {
            bytes = table.key() == null
                    ? context.standIn().ask(server -> size(server, table))
                    : onNodes(context, table);
            known.put(table.oid(), bytes);
        }
        return bytes;
    }

    /**
     * Asks outside the transaction, which must not reach a node for this. The transaction may hold a lock on the
     * table, so the question does not wait.
     */
    private static long onNodes(StatementContext context, Relation table) throws SQLException {
        long bytes = 0;
        for (Node node : context.map().nodesWithRows()) {
            try (Connection connection = context.side().connectUnlessSilent(node)) {
                Rows.run(connection, "SET lock_timeout = 20");
                bytes += size(connection, table);
            } catch (SQLException e) {
                LOG.log(System.Logger.Level.DEBUG, () -> "no size of %s from %s: %s"
                        .formatted(table.name(), node, e.getMessage()));
            }
        }
        return bytes;
    }

    private static long size(Connection connection, Relation table) throws SQLException {
        return Rows.one(connection, SIZE, row -> row.getLong(1), table.sqlName());
    }
}
