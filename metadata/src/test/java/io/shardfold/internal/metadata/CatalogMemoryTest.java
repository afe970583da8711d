package io.shardfold.internal.metadata;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.Jdbc;
import io.shardfold.harness.TestCluster;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CatalogMemoryTest {
    private static TestCluster cluster;
    private static Connection home;

    @BeforeAll
    static void start() throws SQLException {
        cluster = TestCluster.builder().nodes(0).unattached().start();
        home = cluster.home().connect();
        Catalog.install(home);
        Jdbc.execute(home, """
                CREATE TABLE bystander (id int PRIMARY KEY);
                CREATE TYPE mood AS ENUM ('glad', 'sad');
                CREATE FUNCTION is_fine(int) RETURNS boolean LANGUAGE sql IMMUTABLE RETURN true;
                CREATE DOMAIN amount AS int DEFAULT 1 CHECK (is_fine(VALUE));
                CREATE TABLE guest (id serial PRIMARY KEY, mood mood DEFAULT 'glad', tip amount);
                CREATE TABLE visit (guest int REFERENCES guest, day int) PARTITION BY RANGE (day);
                CREATE TABLE early PARTITION OF visit FOR VALUES FROM (0) TO (9);
                CREATE POLICY known ON visit USING (guest IN (SELECT id FROM guest));
                ALTER TABLE visit ENABLE ROW LEVEL SECURITY;
                CREATE VIEW moods AS SELECT DISTINCT mood FROM guest;
                CREATE VIEW all_moods AS TABLE moods;
                CREATE FUNCTION pass() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
                CREATE TRIGGER passed BEFORE INSERT ON early FOR EACH ROW EXECUTE FUNCTION pass();
                """);
        home.setAutoCommit(false);
    }

    @AfterEach
    void undo() throws SQLException {
        home.rollback();
    }

    @AfterAll
    static void stop() throws SQLException {
        home.close();
        cluster.close();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "ALTER TABLE guest RENAME id TO number",
                "ALTER SEQUENCE guest_id_seq RENAME TO numbers",
                "ALTER INDEX guest_pkey RENAME TO guest_key",
                "ALTER TYPE mood RENAME VALUE 'glad' TO 'happy'",
                "ALTER DOMAIN amount SET DEFAULT 2",
                "ALTER FUNCTION is_fine RENAME TO is_good",
                "ALTER FUNCTION pass RENAME TO let_pass",
                "ALTER TABLE early DISABLE TRIGGER ALL",
                "DROP TABLE early",
                "DROP TABLE guest CASCADE",
                "CREATE OR REPLACE VIEW moods AS SELECT mood FROM guest",
                "INSERT INTO shardfold.placement VALUES ('visit', 'sharded', 'guest')"
            })
    void readsAgainWhatAChangeAffectsAndNothingElse(String change) throws SQLException {
        MapRows before = read();
        Jdbc.execute(home, "SAVEPOINT unchanged", change);
        MapRows after = read();
        assertThat(Set.copyOf(rows(after))).isNotEqualTo(Set.copyOf(rows(before)));
        assertThat(bystander(after)).isSameAs(bystander(before));

        Jdbc.execute(home, "ROLLBACK TO unchanged");
        assertSameRows(read(), before);

        // Nothing that was printed under another setting is reused.
        Jdbc.execute(home, change);
        MapRows remembered = read();
        Jdbc.execute(home, "SET bytea_output = escape");
        MapRows fresh = read();
        assertThat(bystander(fresh)).isNotSameAs(bystander(before));
        assertSameRows(remembered, fresh);
    }

    /** A dropped row leaves no recent one behind, and neither does a rollback. */
    @Test
    void noticesWhatOnlyTheChecksumShows() throws SQLException {
        cluster.home().execute("CREATE TABLE doomed ()");
        read();
        Jdbc.execute(home, "SAVEPOINT unchanged", "DROP TABLE bystander");
        assertThat(read().relations()).extracting(RelationRow::name).doesNotContain("bystander");
        Jdbc.execute(home, "ROLLBACK TO unchanged");
        assertThat(read().relations()).extracting(RelationRow::name).contains("bystander", "doomed");

        cluster.home().execute("DROP TABLE doomed");

        assertThat(read().relations()).extracting(RelationRow::name).doesNotContain("doomed");
    }

    @Test
    void survivesTheLossOfItsPlans() throws SQLException {
        read();
        Jdbc.execute(home, "DEALLOCATE ALL", "CREATE TABLE late ()");
        assertThat(read().relations()).extracting(RelationRow::name).contains("late");
    }

    private static void assertSameRows(MapRows actual, MapRows expected) {
        assertThat(rows(actual)).containsExactlyInAnyOrderElementsOf(rows(expected));
    }

    private static List<Object> rows(MapRows map) {
        return Stream.of(
                        map.relations(),
                        map.columns(),
                        map.indexes(),
                        map.foreignKeys(),
                        map.routines(),
                        map.triggers())
                .<Object>flatMap(List::stream)
                .toList();
    }

    private static RelationRow bystander(MapRows rows) {
        return rows.relations().stream()
                .filter(row -> row.name().equals("bystander"))
                .findAny()
                .orElseThrow();
    }

    private static MapRows read() throws SQLException {
        return MapLoader.readSchema(home, Map.of(), query -> query).rows();
    }
}
