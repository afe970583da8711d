package io.shardfold.internal.move;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.TestCluster;
import java.sql.SQLException;

/** A schema with foreign keys and claims, and checks that hold wherever its rows are. */
final class Shop {
    static final int TENANTS = 300;

    private Shop() {}

    /** Fills the tables on home, and leaves them local. */
    static void create(TestCluster cluster, int orders) throws SQLException {
        cluster.execute("""
                CREATE TABLE tenants (tenant int PRIMARY KEY, balance int NOT NULL DEFAULT 0);
                CREATE TABLE orders (id int PRIMARY KEY, tenant int NOT NULL REFERENCES tenants ON DELETE CASCADE, note text);
                INSERT INTO tenants SELECT generate_series(1, %d);
                INSERT INTO orders SELECT n, 1 + n %% %1$d, repeat('x', 300) FROM generate_series(1, %d) n;
                """.formatted(TENANTS, orders));
    }

    static String distribute() {
        return "SELECT shardfold_distribute('tenant', 'tenants', 'orders')";
    }

    static void assertWhole(TestCluster cluster, int orders) throws SQLException {
        assertThat(cluster.rows("SELECT * FROM shardfold_verify()")).isEmpty();
        assertThat(cluster.value("SELECT count(*), sum(balance) FROM tenants")).isEqualTo(TENANTS + "|0");
        assertThat(cluster.value("SELECT count(*), count(DISTINCT id) FROM orders"))
                .isEqualTo(orders + "|" + orders);
    }
}
