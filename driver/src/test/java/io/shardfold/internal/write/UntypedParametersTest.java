package io.shardfold.internal.write;

import io.shardfold.harness.Oracle;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** pgjdbc sends a timestamp without a type. A write that checks its inputs repeats parts of its text, where none could be inferred. */
@ShardfoldTest
class UntypedParametersTest {
    private static Oracle oracle;

    @BeforeAll
    static void createTables(TestCluster cluster) throws SQLException {
        oracle = cluster.oracle();
        oracle.execute(
                "CREATE TABLE visit (k int, at timestamp, n int, marks int[])",
                "CREATE TABLE plan (k int, n int)",
                "CREATE TABLE wanted (other int, n int)",
                "SELECT create_distributed_table('visit', 'k'), create_distributed_table('plan', 'k')",
                "SELECT create_distributed_table('wanted', 'other')",
                "INSERT INTO visit SELECT n, NULL, n FROM generate_series(1, 9) n",
                "INSERT INTO plan SELECT n, n FROM generate_series(1, 9) n",
                "INSERT INTO wanted SELECT n + 1, n FROM generate_series(1, 6) n");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "INSERT INTO visit SELECT k, ?, n FROM plan WHERE n IN (SELECT n FROM wanted)",
                "INSERT INTO visit (SELECT k, (?) AS at, n FROM plan WHERE n IN (SELECT n FROM wanted))",
                "UPDATE visit v SET (at, n) = (?, p.n) FROM plan p WHERE v.k = p.k AND v.n IN (SELECT n FROM wanted)",
                "UPDATE visit v SET at = ?, marks[p.n] = 1, marks[1:1] = '{2}' FROM plan p WHERE v.k = p.k AND v.n IN (SELECT n FROM wanted)"
            })
    void aParameterTakesTheTypeOfItsColumn(String write) throws SQLException {
        for (Connection connection : List.of(oracle.sharded(), oracle.plain())) {
            try (PreparedStatement statement = connection.prepareStatement(write)) {
                statement.setTimestamp(1, Timestamp.valueOf("2020-02-03 04:05:06"));
                statement.executeUpdate();
            }
        }
        oracle.assertSame("SELECT * FROM visit");
    }
}
