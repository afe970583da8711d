package io.shardfold.internal.move;

import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.tx.Access;
import io.shardfold.internal.tx.Session;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;

/**
 * Indexes that exist for the length of a move, so that a batch costs what its own rows cost and not a scan of the
 * table: one on each table's bucket, and one on each foreign key that has none, or every parent row deleted would scan
 * its children. They are built and dropped CONCURRENTLY. Those that a killed mover left go at the next run.
 */
final class Scaffold {
    /** Scanning a smaller table takes less time than waiting for a concurrent build. */
    private static final long WORTH_AN_INDEX = 512 * 1024;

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

    private Scaffold() {}

    static void build(Session session, Move move) throws SQLException {
        try (Connection source = Aside.connect(session, move.source());
                Connection target = Aside.connect(session, move.target())) {
            for (Table table : session.maintain(() -> Table.byBucket(session.use(Node.HOME, Access.READ), source))) {
                if (Rows.test(source, "SELECT pg_relation_size(?::regclass) > ?", table.name(), WORTH_AN_INDEX)) {
                    List<String> keys = new ArrayList<>(
                            Rows.query(source, UNINDEXED_FOREIGN_KEYS, row -> row.getString(1), table.name()));
                    keys.add("(" + table.bucketSql() + ")");
                    for (String key : keys) {
                        Rows.run(source, createIndex(table, key));
                        Rows.run(target, createIndex(table, key));
                    }
                }
            }
        }
    }

    static void remove(Session session) throws SQLException {
        for (Node node : session.map().nodes()) {
            try (Connection server = Aside.connect(session, node)) {
                for (String index : Rows.query(server, """
                        SELECT oid::regclass::text FROM pg_class
                        WHERE relkind = 'i' AND starts_with(relname, 'shardfold_move_')
                        """, row -> row.getString(1))) {
                    Rows.run(server, "DROP INDEX CONCURRENTLY IF EXISTS " + index);
                }
            }
        }
    }

    /** The name follows from the definition, so a node that takes part in several moves builds each index once. */
    private static String createIndex(Table table, String key) {
        String definition = "%s (%s)".formatted(table.name(), key);
        UUID digest = UUID.nameUUIDFromBytes(definition.getBytes(StandardCharsets.UTF_8));
        return "CREATE INDEX CONCURRENTLY IF NOT EXISTS %s ON %s"
                .formatted(Quote.name("shardfold_move_" + digest), definition);
    }
}
