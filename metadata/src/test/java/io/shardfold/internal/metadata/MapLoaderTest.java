package io.shardfold.internal.metadata;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardfold.harness.Jdbc;
import io.shardfold.harness.TestCluster;
import io.shardfold.internal.metadata.Relation.Event;
import io.shardfold.internal.metadata.Relation.Placement;
import io.shardfold.internal.metadata.code.CodeGraph;
import io.shardfold.internal.metadata.code.Reach;
import io.shardfold.internal.metadata.code.SettingUses;
import io.shardfold.internal.metadata.code.Uses;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each test changes the schema in a transaction, loads the map inside it, and rolls back. */
class MapLoaderTest {
    private static TestCluster cluster;
    private static Connection home;

    @BeforeAll
    static void start() throws Exception {
        cluster = TestCluster.builder().nodes(0).unattached().start();
        home = cluster.home().connect();
        Catalog.install(home);
        Jdbc.execute(home, """
                INSERT INTO shardfold.node VALUES (1, 'localhost', 1, 'a'), (2, 'localhost', 1, 'b'), (5, 'localhost', 1, 'c');
                INSERT INTO shardfold.bucket_range VALUES (0, 9, 1), (10, 19, 2), (20, 4095, 1);
                CREATE TABLE orders (id bigint PRIMARY KEY, tenant int NOT NULL, note text);
                CREATE TABLE countries (code text PRIMARY KEY);
                CREATE TABLE audit (entry text);
                CREATE SEQUENCE ticket;
                INSERT INTO shardfold.placement VALUES ('orders', 'sharded', 'tenant'), ('countries', 'reference', NULL);
                CREATE VIEW all_orders AS SELECT * FROM orders;
                CREATE FUNCTION order_count() RETURNS bigint RETURN (SELECT count(*) FROM all_orders);
                CREATE FUNCTION of_row(countries) RETURNS bigint LANGUAGE sql AS 'SELECT order_count()';
                CREATE FUNCTION step(bigint, bigint) RETURNS bigint LANGUAGE sql AS $$ SELECT nextval('ticket') $$;
                CREATE AGGREGATE tickets(bigint) (SFUNC = step, STYPE = bigint);
                CREATE OPERATOR <~> (LEFTARG = bigint, RIGHTARG = bigint, FUNCTION = step);
                CREATE TABLE secrets (code text);
                INSERT INTO shardfold.placement VALUES ('secrets', 'reference', NULL);
                ALTER TABLE secrets ENABLE ROW LEVEL SECURITY;
                CREATE POLICY recent ON secrets USING (current_date > '2000-01-01');
                """);
        home.setAutoCommit(false);
    }

    @AfterEach
    void undo() throws SQLException {
        home.rollback();
    }

    @AfterAll
    static void stop() throws Exception {
        home.close();
        cluster.close();
    }

    @Test
    void bucketsHaveTheirOwners() throws SQLException {
        ShardMap map = load();
        assertThat(map.nodes()).extracting(Node::id).containsExactly(1, 2, 5);
        assertThat(map.nodesWithRows()).extracting(Node::id).containsExactly(1, 2);
        assertThat(IntStream.of(0, 9, 10, 19, 20, 4095)
                        .map(bucket -> map.owner(bucket).id()))
                .containsExactly(1, 1, 2, 2, 1, 1);
        assertThatThrownBy(() -> load("DELETE FROM shardfold.bucket_range WHERE node_id = 2"))
                .hasMessageContaining("exactly one node");
    }

    @Test
    void theCallersTransactionIsLeftAsItWas() throws SQLException {
        load("SET LOCAL search_path = \"odd, path\"");
        assertThat(Jdbc.value(home, "SHOW search_path")).isEqualTo("\"odd, path\"");
        assertThat(
                        Jdbc.rows(
                                home,
                                "SELECT mode FROM pg_locks WHERE pid = pg_backend_pid() AND relation = 'public.orders'::regclass"))
                .isEmpty();
    }

    @Test
    void columnsAreDescribedWithQualifiedNames() throws SQLException {
        Relation table = relation(load("""
                CREATE DOMAIN code AS varchar(3) DEFAULT 'x';
                CREATE DOMAIN short_code AS code;
                CREATE TABLE "T" (gone int, id int GENERATED ALWAYS AS IDENTITY, k short_code COLLATE "C", twice int GENERATED ALWAYS AS (id * 2) STORED);
                ALTER TABLE "T" DROP gone;
                INSERT INTO shardfold.placement VALUES ('"T"', 'sharded', 'k')"""), "T");
        assertThat(table.key()).isEqualTo(new Relation.Key("k", 1, KeyKind.TEXT));
        assertThat(table.columns())
                .containsExactly(
                        new Column(
                                "id",
                                "integer",
                                "integer",
                                null,
                                true,
                                "nextval('public.\"T_id_seq\"'::regclass)",
                                Column.Generation.IDENTITY_ALWAYS),
                        new Column(
                                "k",
                                "public.short_code",
                                "character varying",
                                "pg_catalog.\"C\"",
                                false,
                                "'x'::character varying",
                                Column.Generation.NONE),
                        new Column("twice", "integer", "integer", null, false, null, Column.Generation.COMPUTED));
    }

    @Test
    void aKeyIsClaimedUnlessItComparesTheShardKey() throws SQLException {
        Relation orders = relation(load("""
                CREATE UNIQUE INDEX with_key ON orders (note, tenant);
                CREATE UNIQUE INDEX partial ON orders (tenant) WHERE note IS NULL;
                CREATE UNIQUE INDEX only_includes ON orders (note) INCLUDE (tenant);
                CREATE UNIQUE INDEX computed ON orders ((tenant % 2), lower(note));
                ALTER TABLE orders ADD CONSTRAINT later UNIQUE (tenant, id) DEFERRABLE;
                SELECT shardfold.register_claimed_indexes('{orders_pkey, computed}')"""), "orders");
        assertThat(orders.uniqueKeys())
                .extracting(key -> key.name()
                        + key.columns()
                        + (key.claimed() ? " claimed" : "")
                        + (key.trusted() ? " trusted" : ""))
                .containsExactly(
                        "orders_pkey[id] claimed trusted",
                        "with_key[note, tenant] trusted",
                        "partial[] trusted",
                        "only_includes[note] claimed",
                        "computed[] claimed trusted",
                        "later[tenant, id]");
        assertThat(orders.uniqueKeys().get(4).claim().inputs()).containsExactlyInAnyOrder("tenant", "note");
    }

    @Test
    void aForeignKeyIsWidenedIfItOmitsTheShardKeys() throws SQLException {
        Relation lines = relation(load("""
                ALTER TABLE orders ADD UNIQUE (id, tenant);
                CREATE TABLE lines (tenant int NOT NULL, id bigint REFERENCES orders, code text REFERENCES countries DEFERRABLE,
                    FOREIGN KEY (tenant, id) REFERENCES orders (tenant, id));
                INSERT INTO shardfold.placement VALUES ('lines', 'sharded', 'tenant')"""), "lines");
        assertThat(lines.foreignKeys()).extracting(ForeignKey::widened).containsExactly(true, false, false);
        assertThat(lines.foreignKeys()).extracting(ForeignKey::trusted).containsExactly(true, false, true);
    }

    @Test
    void declaredConstraintsAreTrustedOnlyIfRely() throws SQLException {
        ShardMap map = load("""
                CREATE TABLE t (a int, b bigint, c int,
                    CONSTRAINT k CHECK (true OR shardfold.declared('PRIMARY KEY', 'DISABLED RELY ENFORCED', '', num_nulls(b, a) = 0)),
                    CONSTRAINT n CHECK (true OR shardfold.declared('NOT NULL', 'DISABLED NOT RELY ENFORCED', '', num_nulls(c) = 0)),
                    CONSTRAINT f CHECK (true OR shardfold.declared('FOREIGN KEY', 'ENABLED RELY NOT ENFORCED', '',
                        c = (NULL::orders).tenant AND b = (NULL::orders).id)));
                ALTER TABLE orders RENAME id TO number""");
        Relation table = relation(map, "t");
        assertThat(table.uniqueKeys())
                .containsExactly(new UniqueKey("k", true, List.of("b", "a"), false, true, false, null));
        assertThat(table.columns()).extracting(Column::notNull).containsExactly(true, true, false);
        assertThat(table.foreignKeys())
                .containsExactly(new ForeignKey(
                        "f",
                        List.of("c", "b"),
                        relation(map, "orders").oid(),
                        List.of("tenant", "number"),
                        true,
                        ForeignKey.Enforcement.NONE,
                        ForeignKey.Definition.UNCHECKED));
    }

    @Test
    void constraintsDoNotCoverTablesThatInherit() throws SQLException {
        Relation parent = relation(load("CREATE TABLE p (id int PRIMARY KEY); CREATE TABLE c () INHERITS (p)"), "p");
        assertThat(parent.uniqueKeys()).extracting(UniqueKey::trusted).containsExactly(false);
    }

    @ParameterizedTest
    @CsvSource({"parent, false", "child_rest, false", "bystander, true"})
    void aForeignKeyIsNotTrustedWhileItsTriggersAreOff(String table, boolean trusted) throws SQLException {
        ShardMap map = load("""
                CREATE TABLE parent (id int PRIMARY KEY);
                CREATE TABLE child (id int REFERENCES parent) PARTITION BY LIST (id);
                CREATE TABLE child_rest PARTITION OF child DEFAULT;
                CREATE TABLE bystander (id int REFERENCES parent);
                ALTER TABLE %s DISABLE TRIGGER ALL""".formatted(table));
        assertThat(relation(map, "child").foreignKeys())
                .extracting(ForeignKey::trusted)
                .containsExactly(trusted);
    }

    @Test
    void aViewKeepsItsOptionsAndTriggers() throws SQLException {
        Relation view = relation(load("""
                CREATE VIEW v WITH (security_barrier) AS SELECT id FROM orders WITH LOCAL CHECK OPTION;
                CREATE FUNCTION nothing() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
                CREATE TRIGGER instead INSTEAD OF DELETE ON v FOR EACH ROW EXECUTE FUNCTION nothing();
                CREATE TRIGGER before BEFORE INSERT ON v EXECUTE FUNCTION nothing()"""), "v");
        assertThat(view.triggers()).containsExactly(Event.DELETE);
        assertThat(view.view().sql()).endsWith("FROM public.orders");

        assertThat(view.view().checkOption()).isEqualTo(Relation.CheckOption.LOCAL);
        assertThat(view.view().updatable()).containsExactlyInAnyOrder(Event.values());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            SELECT 1 FROM countries, LATERAL (SELECT FROM all_orders) o     | SHARDED   | true
            SELECT 1 FROM (countries JOIN ONLY orders ON true)              | SHARDED   | true
            SELECT 1 FROM orders, audit                                     | SHARDED   | false
            SELECT code AS orders, (NULL::orders).id, now() FROM countries  | REFERENCE | true
            WITH orders AS (SELECT 1 AS n) SELECT n FROM orders             | REFERENCE | true
            SELECT order_count()                                            | LOCAL     | true
            SELECT relname FROM pg_class                                    | LOCAL     | true
            SELECT entry FROM audit                                         | LOCAL     | false
            """)
    void aViewIsPlacedByWhatItReads(String query, Placement placement, boolean onNodes) throws SQLException {
        Relation view = relation(load("CREATE VIEW v AS " + query), "v");
        assertThat(view.placement()).isEqualTo(placement);
        assertThat(view.view().onNodes()).isEqualTo(onNodes);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            PERFORM FROM countries c WHERE c.orders = 'FROM orders'; /* /* */ FROM orders */ | nothing
            DECLARE o orders%ROWTYPE; n orders.id%TYPE; BEGIN END;      | nothing
            PERFORM pg_sleep(0), pg_catalog.lower(E'\\' FROM orders');   | nothing
            PERFORM FROM countries, PUBLIC."orders";                    | orders
            PERFORM $q$ ' $q$ FROM orders;                              | orders
            DELETE FROM Orders;                                         | orders
            PERFORM FROM U&"\\006Frders";                               | orders
            PERFORM order_count(), f();                                 | orders
            PERFORM c.of_row FROM countries c;                          | orders
            EXECUTE 'SELECT 1';                                         | dynamic
            PERFORM query_to_xml('SELECT 1', true, true, '');           | dynamic home
            INSERT INTO audit VALUES ('x');                             | home
            UPDATE countries SET code = code;                           | home
            DELETE FROM countries;                                      | home
            PERFORM last_value FROM ticket;                             | home
            PERFORM tickets(1);                                         | home
            PERFORM 1<~> -2;                                            | home
            PERFORM FROM pg_class;                                      | home
            PERFORM 'orders'::regclass;                                 | home
            PERFORM pg_advisory_xact_lock(1);                           | home
            NOTIFY someone;                                             | home
            CREATE TEMP TABLE scratch ();                               | home
            ALTER TABLE audit ADD n int;                                | dynamic home
            SET LOCAL app.tenant = 1;                                   | home
            PERFORM localtimestamp;                                     | clock
            PERFORM 'now'::timestamptz;                                 | clock
            PERFORM FROM secrets;                                       | clock
            """)
    void aFunctionReachesWhatItsWordsLeadTo(String statements, String expected) throws SQLException {
        ShardMap map = load("CREATE FUNCTION f() RETURNS void LANGUAGE plpgsql AS "
                + Quote.literal("BEGIN " + statements + " END"));
        assertThat(describe(map.routine("f").orElseThrow().reach())).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            home    | nextval currval lo_import pg_notify set_config txid_current pg_backend_pid pg_relation_size
            home    | has_table_privilege current_database current_catalog to_regclass obj_description setseed
            clock   | now transaction_timestamp statement_timestamp age current_timestamp current_date localtime
            nothing | lower random clock_timestamp current_setting pg_typeof pg_size_pretty regexp_replace regr_slope
            """)
    void builtInsAreClassified(String expected, String names) throws SQLException {
        ShardMap map = load();
        for (String name : names.split(" ", -1)) {
            assertThat(describe(map.routine(name).orElseThrow().reach()))
                    .as(name)
                    .isEqualTo(expected);
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '#', quoteCharacter = '`', textBlock = """
            PERFORM current_setting(CAST('App.A' AS text));                              # [app.a] # []      # false
            SET LOCAL "app"."b" = 1; /* SET app.c = 1 */                                 # []      # [app.b] # false
            PERFORM set_config('app.' || 'b', '1', true);                                # []      # []      # true
            EXECUTE 'SELECT set_config(''app.b'', current_setting(''app.a''), true)';    # [app.a] # [app.b] # false
            EXECUTE 'SELECT ''' || 1 || ''', current_setting(''app.a''), ''' || '''';    # [app.a] # []      # false
            EXECUTE format('SELECT set_config(%L, 1::text, true)', 'app.b');             # []      # []      # true
            """)
    void settingsAreFoundInCodeAndInItsStrings(String statements, String read, String written, boolean computed)
            throws SQLException {
        SettingUses uses = load("CREATE FUNCTION f() RETURNS void LANGUAGE plpgsql AS "
                        + Quote.literal("BEGIN " + statements + " END"))
                .settingUses();
        assertThat(uses.read()).hasToString(read);
        assertThat(uses.written()).hasToString(written);
        assertThat(uses.computesWrites()).isEqualTo(computed);
    }

    @Test
    void aWriteRunsTheTriggersOfAllTablesThatItCascadesTo() throws SQLException {
        CodeGraph code = load("""
                CREATE TABLE a (id int PRIMARY KEY);
                CREATE TABLE b (id int PRIMARY KEY REFERENCES a ON DELETE CASCADE);
                CREATE TABLE c (id int REFERENCES b ON DELETE CASCADE);
                CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM now(); RETURN NULL; END';
                CREATE TRIGGER stamp AFTER DELETE ON c EXECUTE FUNCTION stamp()""").code();
        assertThat(code.firstWith(Reach.Trait.CLOCK, Uses.of("DELETE FROM a"))).contains("a");
        assertThat(code.firstWith(Reach.Trait.CLOCK, Uses.of("SELECT * FROM a")))
                .isEmpty();
    }

    private static String describe(Reach reach) {
        String text = String.join(" ", reach.sharded())
                + (reach.dynamic() ? " dynamic" : "")
                + (reach.home() ? " home" : "")
                + (reach.has(Reach.Trait.CLOCK) ? " clock" : "");
        return text.isEmpty() ? "nothing" : text.strip();
    }

    private static ShardMap load(String... changes) throws SQLException {
        Jdbc.execute(home, changes);
        return MapLoader.load(home);
    }

    private static Relation relation(ShardMap map, String name) {
        return map.named(name).get(0);
    }
}
