package io.shardfold.internal.frameworks;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.Database;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import java.sql.SQLException;
import java.util.Map;
import liquibase.Liquibase;
import liquibase.Scope;
import liquibase.database.DatabaseFactory;
import liquibase.logging.core.NoOpLogService;
import liquibase.resource.ClassLoaderResourceAccessor;
import liquibase.ui.LoggerUIService;
import org.flywaydb.core.Flyway;
import org.junit.jupiter.api.Test;

/** Both tools get nothing but the URL. */
@ShardfoldTest
class MigrationToolsTest {
    @Test
    void flywayMigratesAndCleansASchemaOfItsOwn(TestCluster cluster) throws SQLException {
        Flyway flyway = Flyway.configure()
                .dataSource(cluster.url(), null, null)
                .locations("frameworks/flyway")
                .schemas("billing")
                // As on one PostgreSQL, CREATE INDEX CONCURRENTLY would wait for the transaction that holds Flyway's
                // lock.
                .configuration(Map.of("flyway.postgresql.transactional.lock", "false"))
                .cleanDisabled(false)
                .load();

        assertThat(flyway.migrate().migrationsExecuted).isEqualTo(3);
        assertThat(cluster.rows("SELECT label FROM billing.accounts WHERE tenant IN (1, 6) ORDER BY 1"))
                .containsExactly("COPIED 6", "EARLY 1");
        for (Database node : cluster.nodes()) {
            assertThat(node.value("SELECT to_regclass('billing.accounts_by_label') IS NOT NULL"))
                    .isEqualTo("t");
        }

        flyway.clean();
        assertThat(cluster.node(0).value("SELECT to_regclass('billing.accounts') IS NULL"))
                .isEqualTo("t");
    }

    @Test
    void liquibaseSeesPostgresql(TestCluster cluster) throws Exception {
        System.setProperty("liquibase.analytics.enabled", "false");
        ClassLoaderResourceAccessor resources = new ClassLoaderResourceAccessor();
        System.setProperty("liquibase.command.showSummary", "OFF");
        Scope.child(Map.of("ui", new LoggerUIService(), "logService", new NoOpLogService()), () -> {
            var database = DatabaseFactory.getInstance().openDatabase(cluster.url(), null, null, null, resources);
            assertThat(database.getShortName()).isEqualTo("postgresql");
            try (Liquibase liquibase = new Liquibase("frameworks/liquibase.xml", resources, database)) {
                liquibase.update();
            }
        });

        assertThat(cluster.value("SELECT sum(grams) FROM parcels")).isEqualTo("60");
        assertThat(cluster.home().value("SELECT pg_relation_size('parcels')")).isEqualTo("0");
    }
}
