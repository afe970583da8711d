package io.shardfold.internal.move;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.SqlAction;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.schema.blueprint.SchemaSql;
import io.shardfold.internal.session.StatementContext;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Predicate;

/**
 * Indexes that exist for the length of a move, so that a batch costs what its own rows cost and not a scan of the
 * table: one on each table's bucket, and one on each foreign key that has none, or every parent row deleted would scan
 * its children. They are built and dropped CONCURRENTLY. Those that a killed mover left go at the next run.
 */
public final class MoveIndexes {
    /** Scanning a smaller table takes less time than waiting for a concurrent build. */
    private static final long WORTH_AN_INDEX = 512 * 1024;

    /** Autovacuum gives way after one second. */
    private static final Duration PATIENCE_AFTER_FAILURE = Duration.ofSeconds(2);

    private static final String UNINDEXED_FOREIGN_KEYS = """
            SELECT DISTINCT (SELECT string_agg(quote_ident(attname), ', ') FROM pg_attribute
                             WHERE attrelid = k.conrelid AND attnum = ANY (k.conkey))
            FROM pg_constraint k
            WHERE k.conrelid = ?::regclass AND k.contype = 'f'
              AND k.confrelid IN (SELECT relation FROM shardfold.placed_tables() WHERE sharded)
              AND NOT EXISTS (SELECT FROM pg_index i
                              WHERE i.indrelid = k.conrelid AND i.indisvalid AND i.indpred IS NULL
                                AND (i.indkey::int2[])[0:cardinality(k.conkey) - 1] @> k.conkey)
            """;

    /** An index that is made on a partitioned table meanwhile adopts those of ours that match it, and needs them. */
    private static final String DROPS = """
            SELECT 'DROP INDEX CONCURRENTLY IF EXISTS ' || oid::regclass FROM pg_class
            WHERE relkind = 'i' AND starts_with(relname, 'shardfold_move_') AND NOT relispartition
            """;

    private MoveIndexes() {}

    /**
     * Removes the indexes before and after the move. What ended a move may be a long transaction, which would hold up a
     * drop as well, so after a failure that waits only briefly.
     */
    static void during(StatementContext context, SqlAction move) throws SQLException {
        remove(context);
        try {
            move.run();
        } catch (SQLException e) {
            try {
                removeAfterFailure(context);
            } catch (SQLException second) {
                e.addSuppressed(second);
            }
            throw e;
        }
        remove(context);
    }

    /** Indexes the foreign keys on the sources, and the buckets that leave each if they take many batches. */
    static void build(StatementContext context, List<BucketMove> moves, Predicate<List<Integer>> areMany)
            throws SQLException {
        List<Node> sources = moves.stream().map(BucketMove::source).distinct().toList();
        Map<Node, List<String>> indexes = new HashMap<>();
        for (Node source : sources) {
            List<Integer> leaving = moves.stream()
                    .filter(move -> move.source().equals(source))
                    .flatMap(move -> move.buckets().stream())
                    .toList();
            indexes.put(
                    source,
                    context.maintenance()
                            .run(() -> needed(context, source, areMany.test(leaving) ? leaving : List.of())));
        }
        context.maintenance().upkeep(sources, (source, server) -> {
            SchemaSql.execute(server, indexes.getOrDefault(source, List.of()));
            return source;
        });
    }

    private static List<String> needed(StatementContext context, Node node, List<Integer> buckets) throws SQLException {
        Connection source = context.use(node, Access.READ);
        List<String> indexes = new ArrayList<>();
        for (MovableTable table : MovableTable.byBucket(context.use(Node.HOME, Access.READ), source)) {
            if (Rows.test(source, "SELECT pg_relation_size(?::regclass) > ?", table.name(), WORTH_AN_INDEX)) {
                indexes.addAll(Rows.query(
                        source,
                        UNINDEXED_FOREIGN_KEYS,
                        row -> createIndex(table, "(" + row.getString(1) + ")"),
                        table.name()));
                if (!buckets.isEmpty()) {
                    indexes.add(createIndex(
                            table, "((%s)) WHERE %s".formatted(table.bucketSql(), table.spanning(buckets))));
                }
            }
        }
        return indexes;
    }

    private static void remove(StatementContext context) throws SQLException {
        context.maintenance().upkeep(context.map().nodes(), (node, server) -> {
            SchemaSql.execute(server, Rows.texts(server, DROPS));
            return node;
        });
    }

    /** A cancelled statement can no longer use its own connections. */
    private static void removeAfterFailure(StatementContext context) throws SQLException {
        for (Node node : context.map().nodes()) {
            context.side().run(node, context.scope(), server -> {
                Rows.run(server, "SET lock_timeout = " + PATIENCE_AFTER_FAILURE.toMillis());
                SchemaSql.execute(server, Rows.texts(server, DROPS));
            });
        }
    }

    /** The name follows from the definition, so two keys with the same columns share an index. */
    private static String createIndex(MovableTable table, String key) {
        String definition = table.name() + " " + key;
        UUID digest = UUID.nameUUIDFromBytes(definition.getBytes(StandardCharsets.UTF_8));
        return "CREATE INDEX CONCURRENTLY IF NOT EXISTS %s ON %s"
                .formatted(Quote.name("shardfold_move_" + digest), definition);
    }

    /** Indexes the buckets of tables that only the caller's transaction sees, and returns the statements that undo that. */
    public static List<String> onBuckets(Connection server, List<MovableTable> tables) throws SQLException {
        List<String> drops = new ArrayList<>();
        for (MovableTable table : tables) {
            String name = Quote.name("shardfold_move_" + UUID.randomUUID());
            SchemaSql.execute(server, "CREATE INDEX %s ON %s ((%s))".formatted(name, table.name(), table.bucketSql()));
            drops.add("DROP INDEX " + table.schema() + "." + name);
        }
        return drops;
    }
}
