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
import java.util.List;
import java.util.UUID;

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

    private static final String DROPS = """
            SELECT 'DROP INDEX CONCURRENTLY IF EXISTS ' || oid::regclass FROM pg_class
            WHERE relkind = 'i' AND starts_with(relname, 'shardfold_move_')
            """;

    private MoveIndexes() {}

    /**
     * Removes the indexes before and after the move. What ended a move may be a long transaction, which would hold up a
     * drop as well, so after a failure that waits only briefly.
     */
    static void during(StatementContext context, SqlAction move) throws SQLException {
        remove(context, Duration.ZERO);
        try {
            move.run();
        } catch (SQLException e) {
            try {
                remove(context, PATIENCE_AFTER_FAILURE);
            } catch (SQLException second) {
                e.addSuppressed(second);
            }
            throw e;
        }
        remove(context, Duration.ZERO);
    }

    static void build(StatementContext context, BucketMove move) throws SQLException {
        List<String> indexes = context.side().call(move.source(), context.scope(), source -> needed(context, source));
        if (indexes.isEmpty()) {
            return;
        }
        for (Node node : List.of(move.source(), move.target())) {
            context.side().run(node, context.scope(), server -> SchemaSql.execute(server, indexes));
        }
    }

    private static List<String> needed(StatementContext context, Connection source) throws SQLException {
        List<String> indexes = new ArrayList<>();
        for (MovableTable table :
                context.maintenance().run(() -> MovableTable.byBucket(context.use(Node.HOME, Access.READ), source))) {
            if (Rows.test(source, "SELECT pg_relation_size(?::regclass) > ?", table.name(), WORTH_AN_INDEX)) {
                indexes.addAll(Rows.query(
                        source, UNINDEXED_FOREIGN_KEYS, row -> createIndex(table, row.getString(1)), table.name()));
                indexes.add(createIndex(table, "(" + table.bucketSql() + ")"));
            }
        }
        return indexes;
    }

    /** A patience of zero has no limit. */
    private static void remove(StatementContext context, Duration patience) throws SQLException {
        for (Node node : context.map().nodes()) {
            context.side().run(node, context.scope(), server -> {
                Rows.run(server, "SET lock_timeout = " + patience.toMillis());
                SchemaSql.execute(server, Rows.texts(server, DROPS));
            });
        }
    }

    /** The name follows from the definition, so a node that takes part in several moves builds each index once. */
    private static String createIndex(MovableTable table, String key) {
        String definition = "%s (%s)".formatted(table.name(), key);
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
