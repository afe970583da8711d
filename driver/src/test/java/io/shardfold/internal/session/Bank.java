package io.shardfold.internal.session;

import io.shardfold.harness.Await;
import io.shardfold.harness.Database;
import io.shardfold.harness.TestCluster;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** A sharded table of accounts, of which tests name one on each node by the node's index. */
final class Bank {
    static final String TOTAL = "SELECT sum(balance) FROM accounts";

    private final TestCluster cluster;
    private final List<String> ids = new ArrayList<>();

    Bank(TestCluster cluster) throws SQLException {
        this.cluster = cluster;
        cluster.execute(
                "CREATE TABLE accounts (id int PRIMARY KEY, balance int NOT NULL)",
                "SELECT create_distributed_table('accounts', 'id')",
                "INSERT INTO accounts SELECT n, 0 FROM generate_series(1, 30) n",
                "CREATE TABLE journal (entry text)");
        for (Database node : cluster.nodes()) {
            ids.add(node.value("SELECT min(id) FROM accounts"));
        }
    }

    void reset() throws SQLException {
        for (Database node : cluster.nodes()) {
            node.execute("UPDATE accounts SET balance = 0");
        }
        cluster.home().execute("DELETE FROM journal");
    }

    String id(int node) {
        return ids.get(node);
    }

    String add(int node, int amount) {
        return "UPDATE accounts SET balance = balance + " + amount + " WHERE id = " + id(node);
    }

    String balance(int node) {
        return "SELECT balance FROM accounts WHERE id = " + id(node);
    }

    /** What each node has committed, read past the driver. */
    List<Integer> balances() throws SQLException {
        List<Integer> balances = new ArrayList<>();
        for (int node = 0; node < ids.size(); node++) {
            balances.add(Integer.valueOf(cluster.node(node).value(balance(node))));
        }
        return balances;
    }

    /** A connection with autocommit off. */
    Connection begin() throws SQLException {
        Connection connection = cluster.connect();
        connection.setAutoCommit(false);
        return connection;
    }

    void awaitNothingPrepared() {
        for (Database node : cluster.nodes()) {
            awaitPrepared(node, 0);
        }
    }

    static void awaitPrepared(Database node, int count) {
        String prepared = "SELECT count(*) FROM pg_prepared_xacts WHERE database = current_database()";
        Await.until(count + " prepared on " + node, () -> Integer.parseInt(node.value(prepared)) == count);
    }

    static void awaitLockWaits(Database server, int count) {
        String waits = """
                SELECT count(*) FROM pg_stat_activity
                WHERE datname = current_database() AND wait_event_type = 'Lock' AND application_name <> 'Shardfold'""";
        Await.until(count + " waiting on " + server, () -> Integer.parseInt(server.value(waits)) == count);
    }
}
