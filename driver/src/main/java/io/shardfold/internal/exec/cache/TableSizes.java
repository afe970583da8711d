package io.shardfold.internal.exec.cache;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.session.SideConnections;
import io.shardfold.internal.session.StatementContext;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;

/** The sizes of tables, which decide only which rows travel. So a guess is as good as an error. */
public final class TableSizes {
    private static final System.Logger LOG = System.getLogger(TableSizes.class.getName());

    private static final String SIZE = """
            SELECT coalesce((SELECT sum(pg_catalog.pg_relation_size(relid)) FROM pg_catalog.pg_partition_tree(t)),
                            pg_catalog.pg_relation_size(t), 0)
            FROM pg_catalog.to_regclass(?) AS t""";

    /** A negative {@code n_distinct} is a share of the rows. */
    private static final String VARIED = """
            SELECT attname FROM pg_catalog.pg_stats JOIN pg_catalog.pg_class c ON c.oid = pg_catalog.to_regclass(?)
            WHERE schemaname = ? AND tablename = c.relname AND n_distinct < -0.5 AND c.reltuples > 100000""";

    private final Cache<Long, Long> known = briefCache();
    private final Cache<Long, Set<String>> varied = briefCache();

    private static <T> Cache<Long, T> briefCache() {
        return Caffeine.newBuilder()
                .maximumSize(10_000)
                .expireAfterWrite(Duration.ofSeconds(10))
                .executor(Runnable::run)
                .build();
    }

    /** By the statistics of one node. */
    public Set<String> variedColumns(StatementContext context, Relation table) throws SQLException {
        Set<String> columns = varied.getIfPresent(table.oid());
        if (columns == null) {
            columns = ask(
                            context,
                            context.map().nodesWithRows().get(0),
                            node -> Set.copyOf(Rows.texts(node, VARIED, table.sqlName(), table.schema())))
                    .orElse(Set.of());
            varied.put(table.oid(), columns);
        }
        return columns;
    }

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

    private static long onNodes(StatementContext context, Relation table) throws SQLException {
        long bytes = 0;
        for (Node node : context.map().nodesWithRows()) {
            bytes += ask(context, node, connection -> size(connection, table)).orElse(0L);
        }
        return bytes;
    }

    /**
     * Asks outside the transaction, which must not reach a node for this. The transaction may hold a lock on the
     * table, so the question does not wait.
     */
    public static <T> Optional<T> ask(StatementContext context, Node node, SideConnections.Work<T> question) {
        try (Connection connection = context.side().connectUnlessSilent(node)) {
            Rows.run(connection, "SET lock_timeout = 20");
            return Optional.of(question.run(connection));
        } catch (SQLException e) {
            LOG.log(System.Logger.Level.DEBUG, () -> "no statistics from %s: %s".formatted(node, e.getMessage()));
            return Optional.empty();
        }
    }

    private static long size(Connection connection, Relation table) throws SQLException {
        return Rows.one(connection, SIZE, row -> row.getLong(1), table.sqlName());
    }
}
