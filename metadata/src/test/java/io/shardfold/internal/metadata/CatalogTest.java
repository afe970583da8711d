package io.shardfold.internal.metadata;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardfold.harness.Await;
import io.shardfold.harness.Jdbc;
import io.shardfold.harness.TestCluster;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class CatalogTest {
    private TestCluster cluster;
    private Connection home;

    @BeforeEach
    void start() throws Exception {
        cluster = TestCluster.builder().nodes(0).unattached().start();
        home = cluster.home().connect();
    }

    @AfterEach
    void stop() throws Exception {
        home.close();
        cluster.close();
    }

    @Test
    void installingIsPartOfTheCallersTransaction() throws SQLException {
        home.setAutoCommit(false);
        Jdbc.execute(home, "SET search_path = elsewhere", "SET standard_conforming_strings = off");
        Catalog.install(home);
        assertThat(Catalog.version(home)).isEqualTo(Catalog.FORMAT_VERSION);
        assertThat(Jdbc.value(home, "SHOW search_path")).isEqualTo("elsewhere");
        assertThat(Jdbc.value(home, "SHOW standard_conforming_strings")).isEqualTo("off");
        home.rollback();
        assertThat(Catalog.version(home)).isZero();
        assertThat(MapLoader.load(home)).isSameAs(ShardMap.EMPTY);
    }

    @Test
    void aSecondInstallerWaitsAndKeepsTheCluster() throws Exception {
        home.setAutoCommit(false);
        Catalog.install(home);
        Future<UUID> second = elsewhere(other -> {
            Catalog.install(other);
            return Catalog.member(other).orElseThrow().cluster();
        });
        home.commit();
        assertThat(second.get()).isEqualTo(Catalog.member(home).orElseThrow().cluster());
    }

    @Test
    void loadingTheMapGivesWayToAMigration() throws Exception {
        Catalog.install(home);
        Jdbc.execute(home, "CREATE TABLE a (); CREATE TABLE b (); CREATE VIEW v AS SELECT FROM a, b");
        home.setAutoCommit(false);
        Jdbc.execute(home, "LOCK b");
        Future<ShardMap> map = elsewhere(MapLoader::load);
        Jdbc.execute(home, "DROP TABLE a CASCADE");
        Jdbc.execute(home, "SELECT shardfold.bump_map_version()");
        home.commit();
        assertThat(map.get().relations()).extracting(Relation::name).containsExactly("b");
    }

    private interface Work<T> {
        T run(Connection connection) throws SQLException;
    }

    /** Starts work on another connection, and returns once it waits for a lock of ours. */
    private <T> Future<T> elsewhere(Work<T> work) {
        FutureTask<T> task = new FutureTask<>(() -> {
            try (Connection other = cluster.home().connect()) {
                return work.run(other);
            }
        });
        new Thread(task).start();
        Await.until(
                "the other connection waits",
                () -> Rows.test(
                        home,
                        "SELECT EXISTS (SELECT FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY (pg_blocking_pids(pid)))"));
        return task;
    }

    @Test
    void aNewerCatalogIsRefused() throws SQLException {
        Catalog.install(home);
        Jdbc.execute(home, "UPDATE shardfold.member SET format_version = 99");
        assertThatThrownBy(() -> MapLoader.load(home)).hasMessageContaining("has format 99");
        assertThatThrownBy(() -> Catalog.install(home)).hasMessageContaining("has format 99");
    }

    @Test
    void aDatabaseIsOneMemberOfOneCluster() throws SQLException {
        UUID id = UUID.randomUUID();
        Catalog.installOnNode(home, node(3, id));
        Catalog.installOnNode(home, node(3, id));
        assertThat(Catalog.member(home)).contains(new Catalog.Member(Catalog.FORMAT_VERSION, id, 3));
        assertThatThrownBy(() -> Catalog.installOnNode(home, node(4, id))).hasMessageContaining("already node 3");
        assertThatThrownBy(() -> Catalog.installOnNode(home, node(3, UUID.randomUUID())))
                .hasMessageContaining("already node 3");
        assertThatThrownBy(() -> MapLoader.load(home)).hasMessageContaining("home database in the URL");
    }

    @Test
    void anyRoleReadsTheMapButOnlyTheOwnerChangesIt() throws SQLException {
        String owner = cluster.createRole("");
        String stranger = cluster.createRole("");
        Jdbc.execute(
                home,
                "GRANT CREATE ON DATABASE %s TO %s".formatted(cluster.home().name(), owner),
                "CREATE TABLE t (k int)",
                "SET ROLE " + owner,
                "ALTER DEFAULT PRIVILEGES REVOKE EXECUTE ON FUNCTIONS FROM PUBLIC");
        Catalog.install(home);
        Jdbc.execute(home, "INSERT INTO shardfold.placement VALUES ('t', 'sharded', 'k')", "SET ROLE " + stranger);

        assertThat(Jdbc.rows(home, "SELECT * FROM shardfold.tables")).containsExactly("public|t|sharded|k|integer");
        long version = MapLoader.load(home).version();
        assertThat(Jdbc.value(home, "SELECT shardfold.bump_map_version()")).isEqualTo(String.valueOf(version + 1));
        for (String change : List.of(
                "DELETE FROM shardfold.placement",
                "INSERT INTO shardfold.node VALUES (1, 'localhost', 1, 'd')",
                "DELETE FROM shardfold.bucket_range",
                "UPDATE shardfold.catalog SET map_version = 0",
                "SELECT shardfold.follow_key_rename('t', 'other')")) {
            assertThatThrownBy(() -> Jdbc.execute(home, change)).hasFieldOrPropertyWithValue("SQLState", "42501");
        }
    }

    @Test
    void everyFunctionPinsItsNames() throws SQLException {
        Catalog.install(home);
        try (Connection node = cluster.newDatabase().connect()) {
            Catalog.installOnNode(
                    node, node(1, Catalog.member(home).orElseThrow().cluster()));
            for (Connection server : List.of(home, node)) {
                assertThat(Jdbc.rows(server, """
                        SELECT proname FROM pg_proc
                        WHERE pronamespace = 'shardfold'::regnamespace AND prosecdef AND prosqlbody IS NULL
                          AND coalesce(proconfig::text, '') NOT LIKE '%search_path=%pg_temp%'""")).isEmpty();
            }
        }
    }

    private static Node node(int id, UUID cluster) {
        return new Node(id, "localhost", 1, "d", cluster + "/1/1");
    }
}
