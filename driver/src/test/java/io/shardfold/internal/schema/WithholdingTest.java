package io.shardfold.internal.schema;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardfold.harness.Database;
import io.shardfold.harness.Jdbc;
import io.shardfold.harness.Oracle;
import io.shardfold.harness.Outcome;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A role with no right to the tables goes to the nodes by itself. */
@ShardfoldTest
class WithholdingTest {
    /** PostgreSQL's own, so that the oracle's server has it too. It may read no table. */
    private static final String AS_VISITOR = "SET ROLE pg_signal_backend";

    private static TestCluster cluster;
    private static Oracle oracle;

    @BeforeAll
    static void create(TestCluster shared) throws SQLException {
        cluster = shared;
        oracle = shared.oracle();
        oracle.execute(
                "ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO PUBLIC",
                "CREATE TABLE staff (team int NOT NULL, name text NOT NULL UNIQUE, salary int)",
                "CREATE TABLE team (id int PRIMARY KEY)",
                "REVOKE ALL ON staff, team FROM PUBLIC",
                "GRANT SELECT (team, name) ON staff TO PUBLIC",
                "INSERT INTO staff SELECT n % 8, 'p' || n, n * 100 FROM generate_series(1, 20) n",
                "INSERT INTO team SELECT generate_series(0, 9)",
                "CREATE VIEW payroll AS SELECT sum(salary) AS total FROM staff",
                "CREATE VIEW by_name AS SELECT name, sum(salary) FROM staff GROUP BY name",
                "SELECT create_reference_table('team'), create_distributed_table('staff', 'team')");
    }

    @AfterEach
    void nodesAgreeWithHome() throws SQLException {
        oracle.execute("RESET ROLE");
        assertThat(cluster.rows("SELECT * FROM shardfold_verify()")).isEmpty();
        oracle.execute("DROP VIEW IF EXISTS v CASCADE", "DROP FUNCTION IF EXISTS f CASCADE");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT * FROM payroll",
                "SELECT name, rank() OVER (ORDER BY salary) FROM staff",
                "SELECT max(salary) FROM staff WHERE now() > '2000-01-01'",
                "SELECT DISTINCT salary / 500 AS band FROM staff",
                "SELECT name FROM staff ORDER BY salary LIMIT 1",
                "SELECT id FROM team WHERE NOT EXISTS (SELECT FROM staff WHERE salary = id * 100)",
                "SELECT a.name FROM staff a JOIN staff b ON a.salary = b.salary * 2",
                "SELECT name FROM staff WHERE salary > (SELECT avg(salary) FROM staff)",
                "SELECT name, (SELECT max(salary) FROM staff) FROM staff s",
                "SELECT salary FROM staff EXCEPT SELECT salary * 2 FROM staff"
            })
    void aViewThatNeedsOtherNodesIsWithheld(String query) throws SQLException {
        oracle.execute("CREATE VIEW v AS " + query);
        assertWithheld("SELECT * FROM v");
        assertWithheld("SELECT count(*) FROM v");
        oracle.assertSame("SELECT * FROM v");
    }

    @Test
    void soIsOneThatIsOlderThanTheDistributionOrTheNode() throws SQLException {
        assertWithheld("SELECT * FROM payroll");
        try (TestCluster growing = TestCluster.builder().nodes(1).start()) {
            growing.execute(
                    "CREATE TABLE t (k int)",
                    "SELECT create_distributed_table('t', 'k')",
                    "CREATE VIEW n AS SELECT count(*) FROM t",
                    "GRANT SELECT (count) ON n TO pg_signal_backend");
            Database added = growing.newDatabase();
            growing.addNode(added);
            assertThatThrownBy(() -> added.execute(AS_VISITOR, "TABLE n")).hasMessageContaining("other nodes");
        }
    }

    @Test
    void aViewFollowsChangesToWhatIsUnderIt() throws SQLException {
        String perTeam = "CREATE OR REPLACE VIEW v AS SELECT team, sum(salary) FROM staff GROUP BY team";
        oracle.execute(perTeam, "CREATE VIEW above AS SELECT * FROM v");
        assertSameForVisitor("SELECT * FROM above");
        oracle.execute("CREATE OR REPLACE VIEW v AS SELECT 0 AS team, sum(salary) FROM staff");
        assertWithheld("SELECT * FROM above");
        oracle.execute("ALTER TABLE staff RENAME TO crew", "ALTER VIEW v RENAME sum TO pay");
        assertWithheld("SELECT pay FROM v");
        oracle.execute("ALTER TABLE crew RENAME TO staff", "ALTER VIEW v RENAME pay TO sum", perTeam);
        assertSameForVisitor("SELECT * FROM above");
    }

    @Test
    void aViewFollowsTheUniqueKeyThatKeepsItsGroupsTogether() throws SQLException {
        assertSameForVisitor("SELECT * FROM by_name");
        cluster.execute("ALTER TABLE staff ALTER CONSTRAINT staff_name_key NOT ENFORCED RELY");
        assertSameForVisitor("SELECT * FROM by_name");
        cluster.execute("ALTER TABLE staff ALTER CONSTRAINT staff_name_key NOT RELY");
        assertWithheld("SELECT * FROM by_name");
        cluster.execute("ALTER TABLE staff ALTER CONSTRAINT staff_name_key ENFORCED");
        assertSameForVisitor("SELECT * FROM by_name");
        oracle.execute("ALTER TABLE staff DROP CONSTRAINT staff_name_key");
        assertWithheld("SELECT * FROM by_name");
        oracle.execute("CREATE UNIQUE INDEX CONCURRENTLY ON staff (name)");
        assertSameForVisitor("SELECT * FROM by_name");
    }

    @Test
    void aViewOfOneKeyIsAnsweredByItsNodeAlone() throws SQLException {
        oracle.execute("CREATE VIEW v AS SELECT sum(salary) FROM staff WHERE team = 3");
        assertSameForVisitor("SELECT * FROM v");
        assertThat(answers("SELECT * FROM v")).containsExactly("3300");
    }

    @Test
    void aNodeShowsOnlyItsOwnKeysOfAnOuterJoin() throws SQLException {
        oracle.execute("CREATE VIEW v AS SELECT id, count(salary) FROM team LEFT JOIN staff ON team = id GROUP BY id");
        assertSameForVisitor("SELECT * FROM v WHERE id = 3");
        assertSameForVisitor("SELECT * FROM v WHERE id = 9");
        assertThat(answers("SELECT * FROM v"))
                .containsExactlyInAnyOrderElementsOf(cluster.plain().rows("SELECT * FROM v"));
    }

    @Test
    void aWithheldViewIsWrittenOnlyThroughTheDriver() throws SQLException {
        oracle.execute("CREATE VIEW v AS SELECT * FROM staff WHERE salary > (SELECT avg(salary) FROM staff)");
        assertWithheld("UPDATE v SET salary = salary RETURNING name");
        oracle.assertSame("UPDATE v SET salary = salary RETURNING name");
        assertSameForVisitor("INSERT INTO v VALUES (1, 'new', 1)");
        oracle.execute("DELETE FROM staff WHERE name = 'new'");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "RETURN (SELECT sum(salary) FROM staff WHERE team <> t)",
                "LANGUAGE sql AS 'SELECT total FROM payroll, staff WHERE salary > t'",
                "LANGUAGE plpgsql AS 'DECLARE n int; BEGIN EXECUTE ''SELECT sum(salary) FROM staff'' INTO n; RETURN n; END'"
            })
    void aDefinerThatNeedsOtherNodesLendsNoRights(String body) throws SQLException {
        oracle.execute("CREATE FUNCTION f(t int) RETURNS bigint SECURITY DEFINER " + body);
        assertThat(answers("SELECT f(3)")).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "RETURN (SELECT sum(salary) FROM staff WHERE team = t)",
                "BEGIN ATOMIC SELECT sum(salary) FROM staff WHERE team = t; END",
                "LANGUAGE sql SET search_path = public AS 'SELECT sum(salary) FROM staff WHERE team = t'",
                "LANGUAGE plpgsql AS 'BEGIN RETURN sum(salary) FROM staff WHERE team = t; EXCEPTION WHEN OTHERS THEN RETURN 0; END -- done'"
            })
    void aDefinerOfOneKeyIsAnsweredByItsNodeAlone(String body) throws SQLException {
        oracle.execute(
                "CREATE FUNCTION f(t int) RETURNS bigint SECURITY DEFINER " + body,
                "SELECT create_distributed_function('f(int)', 't')");
        assertSameForVisitor("SELECT f(3)");
        assertThat(answers("SELECT f(3)")).containsExactly("3300");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "RETURN (SELECT max(now()) FROM staff WHERE team = t)",
                "LANGUAGE plpgsql AS 'BEGIN RETURN max(now()) FROM staff WHERE team = t; END'"
            })
    void aWithheldDefinerReadsTheTransactionsClock(String body) throws SQLException {
        oracle.execute(
                "CREATE FUNCTION f(t int) RETURNS timestamptz SECURITY DEFINER " + body,
                "SELECT create_distributed_function('f(int)', 't')");
        try (Connection connection = cluster.connect()) {
            connection.setAutoCommit(false);
            assertThat(Jdbc.value(connection, "SELECT now()")).isEqualTo(Jdbc.value(connection, "SELECT f(3)"));
        }
    }

    @Test
    void aDefinerMayReadItsKeyThroughAView() throws SQLException {
        oracle.execute(
                "CREATE VIEW v AS SELECT team, salary FROM staff",
                "CREATE FUNCTION f(t int) RETURNS bigint SECURITY DEFINER LANGUAGE sql AS 'SELECT sum(salary) FROM v WHERE team = t'");
        assertThat(answers("SELECT f(3)")).containsExactly("3300");
    }

    @Test
    void homeDoesNotAnswerFromItsEmptyShellsEither() throws SQLException {
        oracle.execute("CREATE VIEW v AS SELECT id FROM team WHERE id NOT IN (SELECT team FROM staff)");
        for (String sql : List.of(
                "SET shardfold.maintenance = on; TABLE v",
                "SET shardfold.maintenance = ddl; TABLE v",
                "DECLARE _pg_dump_cursor CURSOR WITH HOLD FOR TABLE v")) {
            assertThatThrownBy(() -> cluster.home().execute(AS_VISITOR, sql))
                    .hasMessageContaining("not on this server");
        }
    }

    @Test
    void aViewThatReadsItselfFailsOnlyWhenItIsRead() throws SQLException {
        oracle.execute(
                "CREATE VIEW v AS SELECT team FROM staff",
                "CREATE OR REPLACE VIEW v AS SELECT team FROM staff UNION TABLE v");
        oracle.assertSame("TABLE v");
    }

    @Test
    void aTriggerCanStillCallADefinerThatWritesOrKeepsToItsKey() throws SQLException {
        oracle.execute(
                "CREATE TABLE request (team int NOT NULL, budget bigint)",
                "SELECT create_distributed_table('request', 'team')",
                "CREATE FUNCTION f(t int) RETURNS bigint SECURITY DEFINER RETURN (SELECT sum(salary) FROM staff WHERE team = t)",
                "CREATE FUNCTION hire(r request) RETURNS void SECURITY DEFINER LANGUAGE sql AS $$ INSERT INTO staff VALUES (r.team, 'hired', 0) $$",
                "CREATE FUNCTION fill() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.budget := f(NEW.team); PERFORM hire(NEW); RETURN NEW; END'",
                "CREATE TRIGGER fill BEFORE INSERT ON request FOR EACH ROW EXECUTE FUNCTION fill()");
        assertSameForVisitor("INSERT INTO request VALUES (3) RETURNING budget");
        oracle.assertSame("DELETE FROM staff WHERE name = 'hired'");
    }

    @Test
    void verifyReportsACopyThatWasPutBack() throws SQLException {
        oracle.execute("CREATE VIEW v AS SELECT count(*) FROM staff");
        cluster.node(0).execute("CREATE OR REPLACE VIEW v AS SELECT count(*) FROM staff");
        assertThat(cluster.rows("SELECT object FROM shardfold_verify()")).containsExactly("view public.v");
        oracle.execute("REVOKE INSERT ON v FROM PUBLIC");
        assertWithheld("SELECT * FROM v");
    }

    private static void assertSameForVisitor(String sql) throws SQLException {
        oracle.execute(AS_VISITOR);
        assertThat(oracle.assertSame(sql)).isNotInstanceOf(Outcome.Failure.class);
        oracle.execute("RESET ROLE");
    }

    private static void assertWithheld(String sql) {
        for (Database node : cluster.nodes()) {
            assertThatThrownBy(() -> node.execute(AS_VISITOR, "SET shardfold.maintenance = on", sql))
                    .hasMessageContaining("its result needs rows of other nodes");
        }
    }

    /** The rows of all nodes that do not deny the visitor permission. */
    private static List<String> answers(String sql) throws SQLException {
        List<String> rows = new ArrayList<>();
        for (Database node : cluster.nodes()) {
            try (Connection direct = node.connect()) {
                Jdbc.execute(direct, AS_VISITOR);
                rows.addAll(Jdbc.rows(direct, sql));
            } catch (SQLException e) {
                assertThat(e.getSQLState()).isEqualTo("42501");
            }
        }
        return rows;
    }
}
