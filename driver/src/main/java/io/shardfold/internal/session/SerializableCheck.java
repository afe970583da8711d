package io.shardfold.internal.session;

import io.shardfold.internal.connection.Link;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Rows;
import java.sql.SQLException;
import java.util.List;

/**
 * Keeps a SERIALIZABLE transaction to one server, since each finds only its own dependencies between transactions, and
 * a cycle can span two.
 *
 * <p>Reference tables are read on that node where possible. Beside it, home may serve settings, sequences and the other
 * reads of reference tables, such as those from before the node was known. Home's snapshot is from another moment than
 * the node's, so such a table is compared in the two. If it is the same, the transaction has read just what it would
 * have read on the node. No dependency is lost either: whoever writes the table uses home and the nodes, and so is not
 * SERIALIZABLE, and PostgreSQL tracks none with such a writer.
 */
record SerializableCheck(Session session, Transaction transaction) {
    /**
     * The predicate locks of a backend's earlier transactions linger, and a read-only transaction may do without any. A
     * comparison proves nothing unless the role sees the whole table.
     */
    private static final String USED_ON_HOME = """
            WITH held AS MATERIALIZED (SELECT * FROM pg_catalog.pg_locks WHERE pid = pg_catalog.pg_backend_pid())
            SELECT root::int8 AS oid, pg_catalog.bool_and(mode <> 'RowExclusiveLock'
                AND pg_catalog.has_table_privilege(root, 'SELECT') AND NOT pg_catalog.row_security_active(root)) AS comparable
            FROM held JOIN pg_catalog.pg_class c ON c.oid = held.relation
                LEFT JOIN pg_catalog.pg_index ON indexrelid = c.oid,
                coalesce(pg_catalog.pg_partition_root(coalesce(indrelid, c.oid))::oid, indrelid, c.oid) root
            WHERE virtualtransaction IN (SELECT virtualtransaction FROM held WHERE locktype = 'virtualxid')
                AND (mode IN ('SIReadLock', 'RowExclusiveLock')
                    OR mode = 'AccessShareLock' AND pg_catalog.current_setting('transaction_read_only')::bool)
                AND relkind IN ('r', 'i') AND relpersistence <> 't'
                AND relnamespace::regnamespace::text NOT IN ('pg_catalog', 'pg_toast', 'information_schema', 'shardfold')
            GROUP BY 1""";

    private static final String DIGEST = """
            SELECT pg_catalog.concat(pg_catalog.count(*), ':',
                pg_catalog.sum(pg_catalog.hashtextextended(ROW(%s)::text COLLATE "C", 0)))
            FROM %s""";

    private record UsedTable(long oid, boolean comparable) {}

    /** A schema change needs all servers. */
    static boolean appliesTo(Transaction transaction) {
        return transaction.modes.isSerializable() && transaction.schemaLease == null;
    }

    static List<Link> nodesUsedBy(Transaction transaction) {
        return transaction.participants.stream()
                .filter(link -> !link.isHome() && link.access() != null)
                .toList();
    }

    /** For the end of each statement, before its result reaches the application. */
    void run() throws SQLException {
        List<Link> nodes = nodesUsedBy(transaction);
        if (nodes.size() > 1) {
            throw refusal(nodes.get(0), nodes.get(1));
        }
        Link home = session.links.home();
        if (nodes.isEmpty() || home.access() == null) {
            return;
        }
        for (UsedTable used : Rows.records(home.connection(), USED_ON_HOME, UsedTable.class)) {
            Relation table = session.maps.latest().relation(used.oid()).orElse(null);
            if (table != null && table.placement() == Relation.Placement.SHARDED) {
                continue; // Home has only described a statement with the shell.
            }
            if (table == null || table.placement() == Relation.Placement.LOCAL || !used.comparable()) {
                throw refusal(nodes.get(0), home);
            }
            if (!transaction.sameOnNode.contains(table.oid())) {
                compare(table, home, nodes.get(0));
                transaction.sameOnNode.add(table.oid());
            }
        }
    }

    private void compare(Relation table, Link home, Link node) throws SQLException {
        String digest = DIGEST.formatted(Quote.names(table.columnNames()), table.sqlName());
        session.links.markUsed(List.of(home, node));
        node.follow(session.enlister.settings());
        if (!Rows.text(home.connection(), digest).equals(Rows.text(node.connection(), digest))) {
            throw Failures.retryTransaction(
                    "reference table %s has changed during the transaction".formatted(table.name()));
        }
    }

    private static SQLException refusal(Link one, Link other) {
        return Errors.refusal(
                "a SERIALIZABLE transaction cannot use both %s and %s".formatted(one.node(), other.node()),
                "Keep the transaction to one shard key and reads of reference tables, or use REPEATABLE READ.");
    }
}
