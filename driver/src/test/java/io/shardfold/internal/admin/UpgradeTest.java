package io.shardfold.internal.admin;

import static io.shardfold.internal.admin.Failures.assertFails;
import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.Database;
import io.shardfold.harness.Jdbc;
import io.shardfold.harness.TestCluster;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Opens clusters that the release of format 1 made, as a database owner who is no superuser. */
class UpgradeTest {
    private static final String SCHEMA = """
            CREATE TABLE plans (name text PRIMARY KEY)
            SELECT create_reference_table('plans')
            INSERT INTO plans VALUES ('free')
            CREATE TABLE members (id bigserial PRIMARY KEY, team int NOT NULL, plan text REFERENCES plans)
            SELECT create_distributed_table('members', 'team')
            INSERT INTO members (team, plan) SELECT n, 'free' FROM generate_series(1, 40) n
            CREATE VIEW teams AS SELECT team, count(*) FROM members GROUP BY team
            CREATE TABLE wages (team int NOT NULL, amount int)
            SELECT create_distributed_table('wages', 'team')
            CREATE VIEW payroll AS SELECT sum(amount) FROM wages
            CREATE FUNCTION top_wage() RETURNS int SECURITY DEFINER RETURN (SELECT max(amount) FROM wages)
            CREATE TABLE events (team int NOT NULL, made timestamptz DEFAULT now() CHECK (made <= now()), seen timestamptz)
            SELECT create_distributed_table('events', 'team')
            CREATE FUNCTION see() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.seen := current_timestamp; RETURN NEW; END'
            CREATE TRIGGER see BEFORE INSERT ON events FOR EACH ROW EXECUTE FUNCTION see()
            CREATE TRIGGER unused BEFORE UPDATE ON events FOR EACH ROW WHEN (OLD.made < now()) EXECUTE FUNCTION see()
            ALTER TABLE events DISABLE TRIGGER unused
            CREATE VIEW recent AS SELECT count(*) FROM events WHERE made > now() - interval '1 day'
            CREATE SEQUENCE ticket
            CREATE TABLE claims (team int NOT NULL, ticket bigint, earlier bigint)
            SELECT create_distributed_table('claims', 'team')
            CREATE FUNCTION file() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN NEW.ticket := nextval('ticket'); NEW.earlier := (SELECT count(*) FROM claims); RETURN NEW; END$$
            CREATE TRIGGER file BEFORE INSERT ON claims FOR EACH ROW EXECUTE FUNCTION file()
            INSERT INTO claims SELECT generate_series(1, 6)
            CREATE DOMAIN instant AS timestamptz DEFAULT now() CHECK (VALUE >= now())
            CREATE TABLE ticks (team int NOT NULL, at instant, made timestamptz DEFAULT now() CHECK (made >= now())) PARTITION BY LIST (team)
            CREATE TABLE other_ticks PARTITION OF ticks DEFAULT
            SELECT create_distributed_table('ticks', 'team')
            INSERT INTO ticks (team) VALUES (3)
            GRANT SELECT ON members, payroll, recent TO PUBLIC""";
    private static final String COUNT = "SELECT count(*) FROM members";

    private TestCluster cluster;
    private String owner;

    @BeforeEach
    void makeWithTheRelease() throws Exception {
        cluster = TestCluster.builder().nodes(2).unattached().start();
        owner = cluster.createRole("LOGIN");
        List<String> statements = new ArrayList<>();
        for (Database database : List.of(cluster.home(), cluster.node(0), cluster.node(1))) {
            database.execute("ALTER DATABASE %s OWNER TO %s".formatted(database.name(), owner));
        }
        cluster.nodes().forEach(node -> statements.add("SELECT shardfold_add_node(%s)".formatted(Failures.at(node))));
        statements.addAll(SCHEMA.lines().toList());
        assertThat(Release.FORMAT_1.run(urlFor(owner), statements)).isEmpty();
    }

    @AfterEach
    void close() throws SQLException {
        cluster.close();
    }

    @Test
    void theOwnersFirstConnectionUpgradesEveryServer() throws Exception {
        String application = cluster.createRole("LOGIN");
        assertFails(() -> DriverManager.getConnection(urlFor(application)), "55000", "has format 1", owner);
        try (Connection connection = DriverManager.getConnection(urlFor(owner) + "&readOnly=true")) {
            assertThat(Jdbc.value(connection, COUNT)).isEqualTo("40");
        }
        try (Connection connection = DriverManager.getConnection(urlFor(application))) {
            assertThat(Jdbc.value(connection, COUNT)).isEqualTo("40");
        }
        assertWorks(cluster);
        assertThat(Release.FORMAT_1.run(cluster.url(), List.of(COUNT))).contains("has format 2");
    }

    @Test
    void aSuperusersUpgradeLeavesTheCatalogToItsOwner() throws Exception {
        assertThat(cluster.value(COUNT)).isEqualTo("40");
        for (Database database : List.of(cluster.home(), cluster.node(0))) {
            assertThat(database.rows("""
                    SELECT relowner::regrole FROM pg_class WHERE relnamespace = 'shardfold'::regnamespace
                    UNION SELECT proowner::regrole FROM pg_proc WHERE pronamespace = 'shardfold'::regnamespace""")).containsExactly(owner);
        }
    }

    @Test
    void aCopyOfHomeDoesNotTakeTheNodesByUpgradingFirst() throws Exception {
        try (TestCluster dumped = TestCluster.builder().nodes(0).unattached().start();
                TestCluster cloned = TestCluster.builder().nodes(0).unattached().start()) {
            Dumps.copy(cluster.home(), dumped.home());
            String clone = cloned.home().name();
            cloned.home()
                    .server()
                    .execute(
                            "DROP DATABASE " + clone + " WITH (FORCE)",
                            "CREATE DATABASE " + clone + " TEMPLATE "
                                    + cluster.home().name());
            for (TestCluster copy : List.of(dumped, cloned)) {
                assertFails(() -> copy.execute("TRUNCATE members"), "08004", "shardfold_take_over_nodes");
            }
        }
        assertThat(Release.FORMAT_1.run(cluster.url(), List.of(COUNT))).isEmpty();
        assertWorks(cluster);
    }

    @Test
    void theReleasesDumpsRestoreWithOneCall() throws Exception {
        // No server could restore a row that has aged out of its check.
        assertThat(Release.FORMAT_1.run(cluster.url(), List.of("DELETE FROM ticks")))
                .isEmpty();
        try (TestCluster restored = TestCluster.builder().nodes(2).unattached().start()) {
            Dumps.copy(cluster, restored);
            restored.execute("SELECT shardfold_take_over_nodes()");
            assertWorks(restored);
        }
    }

    /** The rows of the second INSERT are made on their nodes, whose own transactions begin later than home's. */
    private static void assertHasOneClock(TestCluster upgraded) throws SQLException {
        try (Connection connection = upgraded.connect()) {
            connection.setAutoCommit(false);
            String now = Jdbc.value(connection, "SELECT now()");
            Jdbc.execute(
                    connection,
                    "INSERT INTO events (team) SELECT generate_series(1, 20)",
                    "INSERT INTO events (team) SELECT team FROM members",
                    "INSERT INTO ticks (team) SELECT team FROM members");
            assertThat(Jdbc.rows(connection, "SELECT DISTINCT made, seen FROM events"))
                    .containsExactly(now + "|" + now);
            connection.commit();
        }
    }

    private static void assertWorks(TestCluster upgraded) throws SQLException {
        // Before any schema change, which would repair what the upgrade had missed.
        assertHasOneClock(upgraded);
        assertThat(upgraded.rows("INSERT INTO claims VALUES (1), (2), (3) RETURNING ticket, earlier"))
                .containsExactly("1|6", "2|7", "3|8");
        assertFails(() -> upgraded.node(0).execute("SELECT nextval('ticket')"), "2200H", "ticket");
        assertThat(upgraded.rows("SELECT * FROM shardfold_verify()")).isEmpty();
        upgraded.execute(
                "INSERT INTO plans VALUES ('paid')",
                "ALTER TABLE members ADD note text",
                "CREATE TABLE late_ticks PARTITION OF ticks FOR VALUES IN (1000)",
                "INSERT INTO members (team, plan) SELECT n, 'paid' FROM generate_series(41, 50) n");
        assertThat(upgraded.value("SELECT count(*) FROM teams")).isEqualTo("50");
        assertFails(() -> upgraded.execute("INSERT INTO members (id, team) VALUES (1, 99)"), "23505", "members_pkey");
        assertFails(() -> upgraded.home().execute("TABLE members"), "P0004", "not on this server");
        String visitor = "SET ROLE " + upgraded.createRole("");
        for (Database node : upgraded.nodes()) {
            assertFails(() -> node.execute(visitor, "TABLE payroll"), "42501", "other nodes");
            assertFails(() -> node.execute(visitor, "SELECT top_wage()"), "42501", "wages");
            assertFails(() -> node.execute(visitor, "TABLE recent"), "42501", "other nodes");
        }
        assertThat(upgraded.rows("SELECT * FROM shardfold_verify()")).isEmpty();
    }

    private String urlFor(String role) {
        return cluster.url().replace("user=postgres", "user=" + role);
    }
}
