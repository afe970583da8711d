package io.shardfold.internal.effects.claims;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.shardfold.harness.Jdbc;
import io.shardfold.harness.TestCluster;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.postgresql.util.PSQLException;
import org.postgresql.util.ServerErrorMessage;

/** For tests of a table {@code member}, which is sharded by {@code club} and has a key {@code id}. */
abstract class WithMembers {

    static TestCluster cluster;

    /** A shard key for each node. */
    static int[] clubs;

    final ExecutorService threads = Executors.newCachedThreadPool();
    Connection connection;

    @BeforeAll
    static void findKeys(TestCluster shared) throws SQLException {
        cluster = shared;
        cluster.execute("CREATE TABLE journal (n int)");
        clubs = new int[cluster.nodes().size()];
        for (int i = 0; i < clubs.length; i++) {
            clubs[i] = Integer.parseInt(firstOn(i, "n"));
        }
    }

    /** The first number for which the expression hashes to this node. */
    static String firstOn(int node, String expression) throws SQLException {
        return cluster.home().value("""
                SELECT min(n) FROM generate_series(1, 999) n, shardfold.bucket_range r JOIN shardfold.node ON id = node_id
                WHERE port = %s AND shardfold.bucket(%s) BETWEEN first_bucket AND last_bucket""".formatted(cluster.node(node).port(), expression));
    }

    static String idClaimedOn(int node) throws SQLException {
        return firstOn(node, "encode(substr(sha256(convert_to(n::text, 'UTF8') || '\\x00'), 1, 16), 'hex')::uuid");
    }

    @BeforeEach
    void connect() throws SQLException {
        connection = cluster.connect();
    }

    @AfterEach
    void stopThreads() {
        threads.shutdownNow();
    }

    List<String> problems() throws SQLException {
        return Jdbc.rows(connection, "SELECT * FROM shardfold_verify()");
    }

    static String insert(int node, String values) {
        return "INSERT INTO member VALUES (%s, %s)".formatted(clubs[node], values);
    }

    void run(String... statements) throws SQLException {
        Jdbc.execute(connection, statements);
    }

    static ServerErrorMessage failure(ThrowingCallable work) {
        PSQLException error = catchThrowableOfType(PSQLException.class, work);
        assertThat((Throwable) error).isNotNull();
        return error.getServerErrorMessage();
    }
}
