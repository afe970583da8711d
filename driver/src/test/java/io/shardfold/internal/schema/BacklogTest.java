package io.shardfold.internal.schema;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.Jdbc;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.TestCluster;
import io.shardfold.internal.metadata.CatalogScope;
import io.shardfold.internal.schema.blueprint.Excerpts;
import io.shardfold.internal.schema.blueprint.HomeDefinitions;
import io.shardfold.internal.schema.blueprint.PlacedTable;
import java.sql.Connection;
import java.sql.SQLException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** A change of the schema looks at little more than it touches, and still misses nothing. */
@ShardfoldTest
class BacklogTest {
    private static TestCluster cluster;

    /** The driver stays connected, so that it has seen the schema in order before each test. */
    private static Connection driver;

    @BeforeAll
    static void create(TestCluster shared) throws SQLException {
        cluster = shared;
        driver = cluster.connect();
        Jdbc.execute(
                driver,
                """
                CREATE TABLE farm (region int NOT NULL, id int PRIMARY KEY);
                CREATE TABLE barn (region int NOT NULL, farm int REFERENCES farm);
                CREATE TABLE field (region int NOT NULL, farm int REFERENCES farm);
                CREATE TABLE pond (region int NOT NULL, name text)""",
                "SELECT shardfold_distribute('region', 'farm', 'barn', 'field', 'pond')",
                "ALTER TABLE pond ADD depth int");
    }

    @AfterAll
    static void disconnect() throws SQLException {
        driver.close();
    }

    @Test
    void comparesOnlyWhatChangedAndWhatThatNeeds() throws SQLException {
        try (Connection home = cluster.home().connect()) {
            home.setAutoCommit(false);
            HomeDefinitions before = HomeDefinitions.read(home);
            Jdbc.execute(home, "ALTER TABLE barn ADD stalls int");
            HomeDefinitions after = HomeDefinitions.read(home);

            Excerpts change = Excerpts.of(before, after, new CatalogScope(after.changedSince(before)));

            assertThat(change.after().tables()).extracting(PlacedTable::name).containsExactly("farm", "barn");
        }
    }

    @Test
    void anIndexThatTwoWidenedKeysShareStaysWhileOneDoes() throws SQLException {
        Jdbc.execute(driver, "ALTER TABLE field DROP CONSTRAINT field_farm_fkey");

        assertThat(cluster.node(0).rows("SELECT conname FROM pg_constraint WHERE confrelid = 'farm'::regclass"))
                .containsExactly("barn_farm_fkey");
        assertThat(Drift.of(cluster, cluster.nodes())).isEmpty();
    }

    @Test
    void anyChangeRestoresAGuardThatAnotherClientDisabled() throws SQLException {
        cluster.home().execute("ALTER TABLE pond DISABLE TRIGGER USER");

        Jdbc.execute(driver, "BEGIN", "CREATE TABLE diary (line text)", "ROLLBACK", "CREATE TABLE diary (line text)");

        assertThat(cluster.home().value("SELECT tgenabled FROM pg_trigger WHERE tgrelid = 'pond'::regclass"))
                .isEqualTo("A");
    }

    @Test
    void aKeyThatAnotherClientAddedGetsItsClaimsWhenTheNodesNextChange() throws SQLException {
        cluster.home().execute("CREATE UNIQUE INDEX pond_name ON pond (name)");

        Jdbc.execute(driver, "CREATE TABLE almanac (day date)", "ALTER TABLE field ADD crop text");

        assertThat(cluster.node(0).rows("SELECT relation::text FROM shardfold.claimed_keys WHERE armed"))
                .containsExactlyInAnyOrder("farm", "pond");
        Jdbc.execute(driver, "DROP INDEX pond_name");
    }
}
