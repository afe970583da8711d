package io.shardfold.internal.effects;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.effects.foreignkeys.Rekeying;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.session.StatementContext;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Brings the nodes' copies of reference tables up to date with changes that home has made in this transaction. */
final class ReferenceCopies {

    /** Longer than recovery takes. The earlier writer may be waiting for us, in a cycle that no lock shows. */
    private static final Duration LONGEST_WAIT = Duration.ofSeconds(15);

    /** The prepared transactions that have written any of the given tables. They hold locks but have no process. */
    private static final String UNFINISHED_WRITERS = """
            SELECT pg_catalog.set_config('shardfold.copying', 'on', true), ARRAY(
                SELECT virtualtransaction FROM pg_catalog.pg_locks
                WHERE pid IS NULL AND mode = 'RowExclusiveLock' AND relation = ANY (?::text[]::regclass[]::oid[])
                    AND database = (SELECT oid FROM pg_catalog.pg_database WHERE datname = current_database())) AS writers""";

    private ReferenceCopies() {}

    static void apply(StatementContext context, List<RowChange> changes) throws SQLException {
        ShardMap map = context.map();
        List<ChangeRun> runs = ChangeRun.of(changes, map);
        List<SealedChanges> sealed = SealedChanges.among(changes, map);
        if (runs.isEmpty() && sealed.isEmpty()) {
            return;
        }
        String[] tables = Stream.concat(
                        runs.stream().map(ChangeRun::table), sealed.stream().map(SealedChanges::table))
                .map(Relation::sqlName)
                .distinct()
                .toArray(String[]::new);
        context.use(Node.HOME, Access.WRITE);
        SqlWork<List<Node>> copy = () -> context.onEach(map.nodes(), Access.WRITE, (node, connection) -> {
            awaitEarlierWriters(connection, tables);
            for (ChangeRun run : runs) {
                run.applyTo(node, connection);
            }
            for (SealedChanges ofTable : sealed) {
                ofTable.applyTo(connection);
            }
            Rows.run(connection, "SET LOCAL shardfold.copying = off");
            return node;
        });
        Rekeying rekeying = new Rekeying(map);
        runs.forEach(run -> run.addTo(rekeying));
        rekeying.around(context, copy);
    }

    /**
     * Home commits before the nodes do. So a row that another transaction has just inserted can be visible on home,
     * where we changed it, and still be prepared here, where an UPDATE would pass it by without waiting.
     */
    private static void awaitEarlierWriters(Connection connection, String[] tables) throws SQLException {
        Set<String> earlier = new HashSet<>(unfinished(connection, tables));
        long start = System.nanoTime();
        while (!earlier.isEmpty()) {
            if (System.nanoTime() - start > LONGEST_WAIT.toNanos()) {
                throw Errors.server(
                        "40001",
                        "could not write a reference table: an earlier write to it is still committing",
                        "Run the transaction again.");
            }
            Rows.run(connection, "SELECT pg_catalog.pg_sleep(0.005)");
            earlier.retainAll(unfinished(connection, tables));
        }
    }

    private static List<String> unfinished(Connection connection, String[] tables) throws SQLException {
        return Rows.one(connection, UNFINISHED_WRITERS, row -> Rows.strings(row, "writers"), (Object) tables);
    }
}
