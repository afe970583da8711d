package io.shardfold.internal.move;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.SqlAction;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.session.StatementContext;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Moves whole tables between home and the nodes, in the session's transaction. That must be READ COMMITTED: an older
 * snapshot would miss the rows that were committed while the locks were awaited. Tables come parents first.
 */
public final class TableTransfer {
    /** The given tables and all that refer to them, directly or not, each with its whole tree of partitions. */
    private static final String REFERRERS = """
            WITH RECURSIVE referrer (root) AS (
                SELECT coalesce(pg_partition_root(id), id) FROM unnest(?::text[]::regclass[]) id
                UNION
                SELECT coalesce(pg_partition_root(conrelid), conrelid::regclass)
                FROM referrer JOIN pg_constraint ON contype = 'f' AND coalesce(pg_partition_root(confrelid), confrelid) = root)
            SELECT oid, oid::regclass::text, pg_has_role(relowner, 'USAGE') AND oid IN (SELECT relation FROM shardfold.placed_tables() WHERE sharded)
            FROM shardfold.with_partitions(ARRAY(TABLE referrer))""";

    private final StatementContext context;

    public TableTransfer(StatementContext context) {
        this.context = context;
    }

    /** Sends each row to the node that owns its bucket, and leaves home's tables as empty shells. */
    public void shard(List<MovableTable> tables) throws SQLException {
        Connection home = context.use(Node.HOME, Access.WRITE);
        if (hasNoPages(home, tables)) {
            return;
        }
        ShardMap map = context.map();
        List<Node> nodes = map.nodesWithRows();
        List<Connection> targets = use(nodes);
        SqlAction move = () -> {
            for (MovableTable table : tables) {
                try (RowPipe pipe = new RowPipe(table, targets)) {
                    pipe.split(home, table, bucket -> nodes.indexOf(map.owner(bucket)));
                    pipe.finish();
                }
            }
        };
        SqlAction toNodes = () -> RawRows.onAll(targets, RawRows::writing, tables, move);
        RawRows.checkPending(home, tables);
        RawRows.reading(home, tables, toNodes.asWork());
        empty(home, tables);
        analyze(nodes, tables);
    }

    /** Fills the nodes' empty copies of these reference tables, or of all. A write that is under way would miss them, and ends first. */
    public void replicate(@Nullable List<Long> oids, List<Node> nodes) throws SQLException {
        Connection home = context.use(Node.HOME, Access.WRITE);
        List<MovableTable> tables = MovableTable.reference(home, oids);
        MovableTable.lock(home, tables, "SHARE");
        if (hasNoPages(home, tables)) {
            return;
        }
        for (Connection target : use(nodes)) {
            for (MovableTable table : tables) {
                RawRows.writing(target, List.of(table), () -> copyAll(table, home, target));
            }
        }
        analyze(nodes, tables);
    }

    /** Copies the rows of sharded tables into their shells. The nodes keep theirs until their tables are dropped. */
    public void gather(List<MovableTable> tables) throws SQLException {
        if (tables.isEmpty()) {
            return;
        }
        Connection home = context.use(Node.HOME, Access.WRITE);
        List<Connection> sources = use(context.map().nodesWithRows());
        for (Connection source : sources) {
            MovableTable.lock(source, tables, "ACCESS EXCLUSIVE");
            RawRows.checkPending(source, tables);
        }
        RawRows.writing(home, tables, () -> {
            for (MovableTable table : tables) {
                for (Connection source : sources) {
                    copyAll(table, source, home);
                }
            }
        });
    }

    /**
     * Deletes from all the tables in one statement. Foreign keys act at the end of a statement, so no order matters,
     * even in a cycle, and a cascade finds nothing left to change.
     */
    static void delete(Connection server, List<MovableTable> tables, Function<MovableTable, String> rows)
            throws SQLException {
        if (!tables.isEmpty()) {
            Rows.run(
                    server,
                    IntStream.range(0, tables.size())
                            .mapToObj(i -> "d%d AS (DELETE %s)".formatted(i, rows.apply(tables.get(i))))
                            .collect(Collectors.joining(", ", "WITH ", " SELECT")));
        }
    }

    private static void copyAll(MovableTable table, Connection source, Connection target) throws SQLException {
        SqlAction copy = () -> RowPipe.copy(table, source, table.allRows(), target);
        RawRows.reading(source, List.of(table), copy.asWork());
    }

    /**
     * TRUNCATE is instant, but must include all tables that refer to these. Those are empty shells, which is no harm
     * unless they are another role's.
     */
    public static void empty(Connection home, List<MovableTable> tables) throws SQLException {
        record Referrer(long oid, String name, boolean isOwnShell) {}
        List<Referrer> all = Rows.records(home, REFERRERS, Referrer.class, (Object) MovableTable.names(tables));
        if (all.stream().allMatch(Referrer::isOwnShell)) {
            List<MovableTable> shells =
                    MovableTable.sharded(home, all.stream().map(Referrer::oid).toList());
            String truncate = all.stream().map(Referrer::name).collect(Collectors.joining(", ", "TRUNCATE ", ""));
            RawRows.writing(home, shells, () -> Rows.run(home, truncate));
        } else {
            RawRows.writing(home, tables, () -> delete(home, tables, MovableTable::allRows));
        }
    }

    /** A migration distributes each table right after creating it, so this case is the common one. */
    private static boolean hasNoPages(Connection home, List<MovableTable> tables) throws SQLException {
        return Rows.test(home, """
                SELECT NOT EXISTS (SELECT FROM unnest(?::text[]) name
                                   WHERE pg_relation_size(name::regclass) > 0)
                """, (Object) MovableTable.names(tables));
    }

    /** Without statistics, the first queries after a load would be planned for empty tables. */
    public void analyze(List<Node> nodes, List<MovableTable> tables) throws SQLException {
        context.onEach(nodes, Access.WRITE, (node, server) -> {
            Rows.run(server, "ANALYZE " + String.join(", ", MovableTable.names(tables)));
            return node;
        });
    }

    private List<Connection> use(List<Node> nodes) throws SQLException {
        List<Connection> connections = new ArrayList<>();
        for (Node node : nodes) {
            connections.add(context.use(node, Access.WRITE));
        }
        return connections;
    }
}
