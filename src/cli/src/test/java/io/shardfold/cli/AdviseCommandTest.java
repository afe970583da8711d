package io.shardfold.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.TestCluster;
import io.shardfold.harness.Tpcc;
import io.shardfold.harness.Tpch;
import io.shardfold.internal.metadata.SqlFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class AdviseCommandTest {
    private static final String SHOP = """
            CREATE TABLE plans (id int PRIMARY KEY);
            CREATE TABLE tenants (id int PRIMARY KEY, plan int REFERENCES plans);
            CREATE TABLE orders (id int PRIMARY KEY, tenant_id int NOT NULL REFERENCES tenants);
            CREATE TABLE "Order Lines" (order_id int NOT NULL REFERENCES orders, n int, PRIMARY KEY (order_id, n));
            CREATE TABLE audit (order_id int CONSTRAINT audited REFERENCES orders);
            CREATE TABLE rates (tenant_id float8);
            INSERT INTO plans VALUES (1);
            INSERT INTO tenants SELECT n, 1 FROM generate_series(1, 20) n;
            INSERT INTO orders SELECT n, CASE WHEN n <= 100 THEN 7 ELSE 1 + n % 20 END FROM generate_series(1, 200) n;
            INSERT INTO "Order Lines" SELECT id, 1 FROM orders""";

    private TestCluster cluster;

    @BeforeEach
    void start() throws SQLException {
        cluster = TestCluster.builder().nodes(2).unattached().start();
    }

    @AfterEach
    void stop() throws SQLException {
        cluster.close();
    }

    @Test
    void placesTablesByTheirForeignKeysAndNamesWhatIsInTheWay() throws SQLException {
        cluster.home().execute(SHOP);
        assertThat(Run.on(cluster, "advise", "--key", "tenant_id", "--json").ok())
                .contains(
                        "\"sharded\":{\"tenants\":\"id\",\"orders\":\"tenant_id\",\"\\\"Order Lines\\\"\":\"order_id\"}",
                        "\"reference\":[\"plans\"]",
                        "\"local\":[\"audit\",\"rates\"]",
                        "\"claims\":[\"orders_pkey\"]",
                        "rates cannot be sharded by tenant_id (double precision)",
                        "audited from audit to orders: crosses servers",
                        "The largest key, 7, has 25.5% of the rows")
                .doesNotContain("ALTER TABLE");
        assertThat(cluster.home().value("SELECT to_regnamespace('shardfold') IS NULL"))
                .isEqualTo("t");
    }

    @Test
    void itsScriptRunsAndLeavesTheAnswers() throws SQLException {
        cluster.home().execute(SHOP);
        String question = """
                SELECT t.id, count(*), sum(l.order_id) FROM tenants t JOIN orders o ON o.tenant_id = t.id
                JOIN "Order Lines" l ON l.order_id = o.id GROUP BY 1 ORDER BY 1""";
        List<String> before = cluster.home().rows(question);
        followAdvice("tenant_id");
        assertThat(cluster.rows(question)).isEqualTo(before);
        assertThat(cluster.value("SELECT count(*) FROM shardfold.tables WHERE kind = 'sharded'"))
                .isEqualTo("3");
    }

    @Test
    void itsScriptForTpchLeavesEveryAnswer() throws SQLException {
        Tpch.load(cluster.home(), 0.01);
        List<List<String>> before = new ArrayList<>();
        for (int number = 1; number <= Tpch.QUERIES; number++) {
            before.add(cluster.home().rows(Tpch.query(number)));
        }
        followAdvice("o_orderkey");
        assertThat(cluster.rows("SELECT table_name FROM shardfold.tables WHERE kind = 'sharded'"))
                .containsExactly("lineitem", "orders");
        for (int number = 1; number <= Tpch.QUERIES; number++) {
            assertThat(cluster.rows(Tpch.query(number))).as("query %d", number).isEqualTo(before.get(number - 1));
        }
    }

    @Test
    void itsScriptShardsTpccByWarehouseWithAllForeignKeys() throws SQLException {
        new Tpcc(4, 100, 10).load(cluster.home());
        String unprompted = Run.on(cluster, "advise").ok();
        String script = followAdvice("w_id");
        assertThat(cluster.rows("SELECT table_name, shard_key FROM shardfold.tables"))
                .containsExactly(
                        "customer|c_w_id",
                        "district|d_w_id",
                        "history|h_w_id",
                        "item|NULL",
                        "new_order|no_w_id",
                        "order_line|ol_w_id",
                        "orders|o_w_id",
                        "stock|s_w_id",
                        "warehouse|w_id");
        assertThat(
                        cluster.value(
                                "SELECT count(*) FROM shardfold.constraints WHERE constraint_type = 'FOREIGN KEY' AND enforced"))
                .isEqualTo("10");
        assertThat(script).contains("from order_line to stock: crosses", "from order_line to orders: free");
        assertThat(unprompted).endsWith(script.substring(script.indexOf("SELECT create_reference_table")));
        assertThat(Tpcc.brokenConditions(cluster)).isEmpty();
        cluster.execute("UPDATE district SET d_ytd = d_ytd + 1 WHERE d_w_id = 1 AND d_id = 1");
        assertThat(Tpcc.brokenConditions(cluster)).containsExactly(1, 9);
    }

    @Test
    void choosesTheColumnThatTheRowsShareWithTheirParents() throws SQLException {
        cluster.home().execute("""
                CREATE TABLE days (day date PRIMARY KEY);
                CREATE TABLE shifts (id int PRIMARY KEY, day date NOT NULL REFERENCES days);
                CREATE TABLE visits (booked date REFERENCES days, came date REFERENCES days, shift int REFERENCES shifts);
                INSERT INTO days SELECT date '2024-01-01' + n FROM generate_series(0, 9) n;
                INSERT INTO shifts SELECT n, date '2024-01-01' + n FROM generate_series(0, 9) n;
                INSERT INTO visits SELECT '2024-01-01', day, id FROM shifts""");
        assertThat(followAdvice("days.day"))
                .contains("create_distributed_table('visits', 'came')", "another shard key in 9 of 10 rows");
    }

    @Test
    void saysWhatCodeAndKeysWillCost() throws SQLException {
        cluster.home().execute(script("clinic.sql"));
        assertThat(followAdvice("clinic"))
                .contains(
                        "visits_patient_fkey from visits to patients: free. It gains the shard key",
                        "visits_doctor_fkey from visits to doctors: crosses servers",
                        "another shard key in 1 of 2 rows",
                        "touch on visits: free",
                        "log on visits: runs on home",
                        "limit_visits on visits: runs in the driver",
                        "visits_of(uuid): free, since it runs on the node of argument 1",
                        "all_visits(): runs in the driver",
                        "twice(integer): free",
                        "admitted on patients: free",
                        "create_reference_table('staff')")
                .doesNotContain("OBSTACLE");
        assertThat(cluster.rows("SELECT name, enforcement FROM shardfold.foreign_keys WHERE child_sharded"))
                .containsExactlyInAnyOrder("visits_patient_fkey|WIDENED", "visits_doctor_fkey|CROSSING");
        cluster.execute("INSERT INTO visits SELECT clinic, 1, 1 FROM patients", "UPDATE visits SET doctor = 1");
        assertThat(cluster.value("SELECT count(*), all_visits() FROM log")).isEqualTo("4|3");
    }

    @Test
    void leavesUnshardedWhatWouldFailAndSaysWhy() throws SQLException {
        cluster.home().execute(script("obstacles.sql"));
        assertThat(followAdvice("tenant"))
                .contains(
                        "bookings cannot be sharded: exclusion constraint",
                        "animals cannot be sharded: sharded table public.animals cannot be a foreign table or take part",
                        "invoices cannot be sharded: default",
                        "prices cannot be sharded: unique key \"prices_steps_key\"",
                        "drafts cannot be sharded: rule keep",
                        "seats cannot be sharded: a check or rule of public.plans",
                        "mails cannot be sharded: a check or rule of public.signups",
                        "shares cannot be sharded: a row-level security policy of files",
                        "notes cannot be sharded: its foreign key notes_file_fkey is marked valid, but finds no parent for 1 row");
        assertThat(cluster.rows("SELECT table_name, kind FROM shardfold.tables"))
                .containsExactly("files|sharded", "shares|reference");
        cluster.execute("INSERT INTO files VALUES (1, 1)", "INSERT INTO invoices VALUES (1)", "DELETE FROM drafts");
        cluster.execute("INSERT INTO plans VALUES (1)", "INSERT INTO signups VALUES (1)");
    }

    @Test
    void itsScriptShardsTheSpringExample() throws Exception {
        Path migration = Path.of("../examples/spring-boot/src/main/resources/db/migration/V1__create_tables.sql");
        cluster.home().execute(Files.readString(migration), """
                INSERT INTO ticket (tenant_id, version, customer_id, priority_code, subject)
                SELECT tenant_id, 0, id, 'low', 'hello' FROM customer;
                INSERT INTO reply SELECT gen_random_uuid(), tenant_id, id, 'thanks' FROM ticket""");
        String question = """
                SELECT * FROM reply r JOIN ticket t ON t.id = r.ticket_id JOIN customer c ON c.id = t.customer_id
                JOIN priority p ON p.code = t.priority_code ORDER BY r.id""";
        List<String> before = cluster.home().rows(question);
        followAdvice("tenant_id");
        assertThat(cluster.rows(question)).hasSize(6).isEqualTo(before);
        assertThat(cluster.rows("SELECT table_name, kind FROM shardfold.tables"))
                .containsExactly("customer|sharded", "priority|reference", "reply|sharded", "ticket|sharded");
    }

    @Test
    void copiesATableThatRowsOfOtherTenantsReferTo() throws SQLException {
        cluster.home().execute("""
                CREATE TABLE tenants (id int PRIMARY KEY);
                CREATE TABLE gifts (tenant_id int REFERENCES tenants, receiver int REFERENCES tenants)""");
        assertThat(Run.on(cluster, "advise", "--key", "tenant_id", "--json").ok())
                .contains("\"reference\":[\"tenants\"]", "\"obstacles\":[]");
    }

    @Test
    void saysWhenNoTableHasTheKey() {
        assertThat(Run.on(cluster, "advise", "--key", "shop_id").failure()).contains("no table has a column shop_id");
    }

    /** Runs the script twice, and returns it. */
    private String followAdvice(String key) {
        String script = Run.on(
                        cluster,
                        "advise",
                        "--key",
                        key,
                        "--node",
                        cluster.node(0).toString(),
                        "--node",
                        cluster.node(1).toString())
                .ok();
        Run.on(cluster, "sql", "--command=" + script).ok();
        Run.on(cluster, "sql", "--command=" + script).ok();
        return script;
    }

    private static String script(String name) {
        return SqlFile.read(AdviseCommandTest.class, name);
    }
}
