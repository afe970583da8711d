package io.shardfold.internal.ddl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.shardfold.harness.Await;
import io.shardfold.harness.Database;
import io.shardfold.harness.Fault;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import io.shardfold.harness.WireProxy;
import java.sql.Connection;
import java.sql.SQLException;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Breaks each step of a schema change. Home decides its commit, and the nodes prepare. */
@ShardfoldTest(proxied = true)
class DdlFaultTest {
    private static final String PREPARED = "SELECT gid FROM pg_prepared_xacts WHERE database = current_database()";

    private static TestCluster cluster;

    @BeforeAll
    static void createTable(TestCluster shared) throws SQLException {
        cluster = shared;
        cluster.execute(
                "CREATE TABLE parts AS SELECT generate_series(1, 20) AS id",
                "SELECT create_distributed_table('parts', 'id')");
    }

    @ParameterizedTest(name = "cut {1} {2}")
    @CsvSource({
        "a, after,  ADD COLUMN,                              false, false",
        "b, before, PREPARE TRANSACTION,                     false, false",
        "c, after,  PREPARE TRANSACTION,                     false, false",
        "d, before, INSERT INTO shardfold.decision (serial), true,  false",
        "e, after,  INSERT INTO shardfold.decision (serial), true,  true",
        "f, before, COMMIT PREPARED,                         false, true"
    })
    @SuppressWarnings("try") // The open connection is what keeps recovery running.
    void aChangeEndsWholeOrAbsent(String column, String when, String step, boolean onHome, boolean whole)
            throws SQLException {
        try (Connection bystander = cluster.connect()) {
            WireProxy proxy = (onHome ? cluster.home() : cluster.node(1)).proxy();
            Fault fault = when.equals("before") ? proxy.cutBefore(step) : proxy.cutAfter(step);

            catchThrowableOfType(
                    SQLException.class,
                    () -> cluster.execute("ALTER TABLE parts ADD %s int DEFAULT 1".formatted(column)));

            assertThat(fault.reached()).isTrue();
            for (Database node : cluster.nodes()) {
                Await.until("recovery on " + node, () -> node.rows(PREPARED).isEmpty());
            }
            assertThat(cluster.rows(
                            "SELECT DISTINCT to_jsonb(parts) ->> '%s' IS NOT NULL FROM parts".formatted(column)))
                    .containsExactly(whole ? "t" : "f");
            assertThat(cluster.rows("SELECT * FROM shardfold_verify()")).isEmpty();
        }
    }
}
