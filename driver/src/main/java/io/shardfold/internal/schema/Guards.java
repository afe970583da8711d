package io.shardfold.internal.schema;

import io.shardfold.internal.core.Refusal;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.metadata.KeyKind;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.ShardMap;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The guards that make mistakes loud. A node rejects a row of a bucket that it does not own, and any write to its copy
 * of a reference table. A shell on home rejects reads and writes from any client. The SQL is in {@code all-guards.sql}
 * and {@code all-shells.sql}.
 */
public final class Guards {
    private static final String MAINTENANCE = "shardfold.maintenance";
    private static final String SHELL_GUARDS = SchemaSql.file("shell-guards");

    private record Change(String table, String statement) {}

    private Guards() {}

    /** Disarms a server's guards for the length of the work, inside a transaction. They still stop triggers. */
    public static <T extends @Nullable Object> T maintenance(Connection server, SqlWork<T> work) throws SQLException {
        return SchemaSql.with(server, Map.of(MAINTENANCE, "on"), work);
    }

    /** Lets DDL scan a shell, as CREATE INDEX must, inside a transaction. A function that it calls still may not. */
    public static <T extends @Nullable Object> T allowingDdl(Connection home, SqlWork<T> work) throws SQLException {
        return SchemaSql.with(home, Map.of(MAINTENANCE, "ddl"), work);
    }

    /** The same for a statement such as VACUUM, which cannot run in a transaction. */
    public static <T extends @Nullable Object> T allowingDdlAlone(Connection home, SqlWork<T> work)
            throws SQLException {
        SchemaSql.execute(home, "SET " + MAINTENANCE + " = ddl");
        try {
            return work.run();
        } finally {
            if (!home.isClosed()) {
                SchemaSql.execute(home, "RESET " + MAINTENANCE);
            }
        }
    }

    /** Makes a node accept the rows of the buckets that this map gives it. It locks each table, and scans none. */
    public static void ownBuckets(Connection connection, ShardMap map, Node node) throws SQLException {
        ownBuckets(
                connection,
                IntStream.range(0, KeyKind.BUCKETS)
                        .filter(bucket -> map.owner(bucket).id() == node.id())
                        .mapToObj(bucket -> "[%d,%1$d]".formatted(bucket))
                        .collect(Collectors.joining(",", "{", "}")));
    }

    static void ownBuckets(Connection node, String buckets) throws SQLException {
        SchemaSql.execute(node, "CALL shardfold.own_buckets(%s)".formatted(Quote.literal(buckets)));
    }

    /** A refusal that names the table and the remedy if a guard raised this error, otherwise the error itself. */
    public static SQLException translate(SQLException error, ShardMap map) {
        Optional<Refusal> refusal = GuardErrors.sent(error).flatMap(sent -> GuardErrors.explain(sent, map));
        if (refusal.isEmpty()) {
            return error;
        }
        SQLException translated = refusal.get().toException();
        translated.initCause(error);
        return translated;
    }

    /** The name of the shell, if its tripwire raised this error. */
    public static Optional<String> shellReadBy(SQLException error) {
        return GuardErrors.sent(error)
                .filter(sent -> GuardErrors.TRIPWIRE.equals(sent.getConstraint()))
                .map(sent -> sent.getTable());
    }

    /** Takes the guards off the tables on home that are no shells, and returns the names of those tables. */
    public static Set<String> releaseLocalTables(Connection home) throws SQLException {
        return change(home, false);
    }

    static void guardShells(Connection home) throws SQLException {
        change(home, true);
    }

    private static Set<String> change(Connection home, boolean add) throws SQLException {
        List<Change> changes = SchemaSql.readingCatalogs(
                home, () -> Rows.query(home, SHELL_GUARDS, row -> new Change(row.getString(1), row.getString(2)), add));
        SchemaSql.execute(home, changes.stream().map(Change::statement).toList());
        return changes.stream().map(Change::table).collect(Collectors.toSet());
    }
}
