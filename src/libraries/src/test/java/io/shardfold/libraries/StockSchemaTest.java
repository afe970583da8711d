package io.shardfold.libraries;

import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import io.shardfold.harness.TestCluster;
import java.util.List;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;

/** Runs a library on its own schema, once on one PostgreSQL and once on a cluster, with only the URL changed. */
abstract class StockSchemaTest {
    private static final String CONSTRAINTS = """
            SELECT table_name, constraint_name FROM shardfold.constraints
            WHERE constraint_type IN ('PRIMARY KEY', 'UNIQUE', 'FOREIGN KEY') AND enabled AND enforced""";
    private static final String STOCK_CONSTRAINTS = """
            SELECT conrelid::regclass, conname FROM pg_constraint
            WHERE contype IN ('p', 'u', 'f') AND connamespace = 'public'::regnamespace""";

    /** Creates the tables in the library's own way. */
    abstract void createSchema(DataSource source) throws Exception;

    /** The statement that distributes them. */
    abstract String distribution();

    /** Uses the library, and returns what its user would have seen. */
    abstract List<String> work(DataSource source, String round) throws Exception;

    @Test
    void behavesAsOnOnePostgres() throws Exception {
        try (TestCluster cluster = TestCluster.start();
                HikariDataSource plain = pool(cluster.plain().url());
                HikariDataSource sharded = pool(cluster.url())) {
            createSchema(plain);
            createSchema(sharded);
            assertThat(work(sharded, "before")).isEqualTo(work(plain, "before"));

            cluster.execute(distribution());
            assertThat(cluster.rows("SELECT kind FROM shardfold.tables")).contains("sharded");
            assertThat(cluster.rows(CONSTRAINTS))
                    .containsExactlyInAnyOrderElementsOf(cluster.plain().rows(STOCK_CONSTRAINTS));

            assertThat(work(sharded, "after")).isEqualTo(work(plain, "after"));
            assertThat(cluster.rows("SELECT * FROM shardfold_verify()")).isEmpty();
        }
    }

    private static HikariDataSource pool(String url) {
        HikariDataSource pool = new HikariDataSource();
        pool.setJdbcUrl(url);
        pool.setMinimumIdle(1);
        return pool;
    }
}
