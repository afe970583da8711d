package io.shardfold.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.TestCluster;
import io.shardfold.harness.Tpch;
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
            CREATE TABLE rates (tenant_id numeric);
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
                        "\"sharded\":{\"tenants\":\"id\",\"orders\":\"tenant_id\",\"\\\"Order Lines\\\"\":\"tenant_id\"}",
                        "\"reference\":[\"plans\"]",
                        "\"local\":[\"audit\",\"rates\"]",
                        "\"claims\":[\"orders_pkey\",\"\\\"Order Lines_pkey\\\"\"]",
                        "rates cannot be sharded: tenant_id is numeric",
                        "ALTER TABLE audit DROP CONSTRAINT audited;",
                        "The largest key, 7, has 48.2% of the rows");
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

    private void followAdvice(String key) {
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
    }
}
