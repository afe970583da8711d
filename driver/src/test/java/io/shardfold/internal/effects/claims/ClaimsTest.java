package io.shardfold.internal.effects.claims;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.shardfold.OtherThread;
import io.shardfold.harness.Await;
import io.shardfold.harness.Database;
import io.shardfold.harness.Fault;
import io.shardfold.harness.Jdbc;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.WireProxy;
import java.io.StringReader;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyManager;
import org.postgresql.util.ServerErrorMessage;

/** What the case files cannot show: roles, other clients, races and round trips. */
@ShardfoldTest(proxied = true)
class ClaimsTest extends WithMembers {
    @BeforeEach
    void createTable() throws SQLException {
        run(
                "CREATE TABLE member (club int NOT NULL, id int PRIMARY KEY, login text UNIQUE, note text)",
                "SELECT create_distributed_table('member', 'club')");
    }

    @AfterEach
    void noClaimOutlivesItsTable() throws SQLException {
        connection.close();
        cluster.execute("DROP TABLE member CASCADE");
        for (Database node : cluster.nodes()) {
            assertThat(node.value("""
                    SELECT (SELECT count(*) FROM shardfold.claim) + (SELECT count(*) FROM shardfold.claim_log)
                         + (SELECT count(*) FROM pg_proc WHERE proname ~ '^claim_[0-9]')""")).isEqualTo("0");
        }
    }

    @Test
    void aViolationIsPostgresOwn() throws SQLException {
        run(insert(0, "1, 'ann'"));
        ServerErrorMessage sameNode = failure(() -> run(insert(0, "2, 'ann'")));
        ServerErrorMessage otherNode = failure(() -> run(insert(1, "2, 'ann'")));
        assertThat(otherNode)
                .extracting("SQLState", "message", "detail", "schema", "table", "constraint")
                .containsExactly(
                        "23505", sameNode.getMessage(), sameNode.getDetail(), "public", "member", "member_login_key");
    }

    @Test
    void ofClientsThatInsertTheSameValuesOneWins() throws Exception {
        int rounds = 25;
        CyclicBarrier together = new CyclicBarrier(clubs.length);
        List<Future<Integer>> wins = new ArrayList<>();
        for (int i = 0; i < clubs.length; i++) {
            int node = i;
            wins.add(threads.submit(() -> {
                int won = 0;
                try (Connection client = cluster.connect()) {
                    for (int n = 0; n < rounds; n++) {
                        together.await(60, TimeUnit.SECONDS);
                        try {
                            Jdbc.execute(client, insert(node, n + ", 'login " + n + "'"));
                            won++;
                        } catch (SQLException e) {
                            assertThat(e.getSQLState()).isEqualTo("23505");
                        }
                    }
                }
                return won;
            }));
        }
        int total = 0;
        for (Future<Integer> won : wins) {
            total += won.get();
        }
        assertThat(total).isEqualTo(rounds);
        assertThat(problems()).isEmpty();
    }

    /** The row's node writes first, and so decides. The claim's node prepares. */
    @ParameterizedTest(name = "cut {0} {1}")
    @CsvSource({
        "before, PREPARE TRANSACTION,            1, false",
        "after,  PREPARE TRANSACTION,            1, false",
        "before, INSERT INTO shardfold.decision, 0, false",
        "after,  INSERT INTO shardfold.decision, 0, true",
        "before, COMMIT PREPARED,                1, true"
    })
    void aRowAndItsClaimSurviveALostConnectionTogether(String when, String step, int node, boolean committed)
            throws SQLException {
        String id = idClaimedOn(1);
        WireProxy proxy = cluster.node(node).proxy();
        Fault fault = when.equals("before") ? proxy.cutBefore(step) : proxy.cutAfter(step);
        run("BEGIN", insert(0, id));
        catchThrowableOfType(SQLException.class, () -> run("COMMIT"));
        assertThat(fault.reached()).isTrue();

        // The rival waits for a claim that is still prepared, until recovery has settled it.
        SQLException rival = catchThrowableOfType(SQLException.class, () -> cluster.execute(insert(2, id)));

        assertThat(rival == null ? "inserted" : rival.getSQLState()).isEqualTo(committed ? "23505" : "inserted");
        assertThat(cluster.rows("SELECT club FROM member")).containsExactly(String.valueOf(clubs[committed ? 0 : 2]));
        assertThat(cluster.rows("SELECT * FROM shardfold_verify()")).isEmpty();
    }

    @Test
    void aDeleteWaitsForAClaimThatIsStillPrepared() throws Exception {
        assertReleasedWhilePrepared("DELETE FROM member WHERE club = " + clubs[0]);
    }

    @Test
    void truncateWaitsForAClaimThatIsStillPrepared() throws Exception {
        assertReleasedWhilePrepared("TRUNCATE member");
    }

    private void assertReleasedWhilePrepared(String removal) throws Exception {
        String id = idClaimedOn(1);
        Fault commit = cluster.node(1).proxy().holdBefore("COMMIT PREPARED");
        // Since home writes too, it decides, and both nodes prepare.
        Future<?> writer =
                OtherThread.execute(cluster, "BEGIN", "INSERT INTO journal VALUES (1)", insert(0, id), "COMMIT");
        try {
            commit.awaitReached();
            Await.until(
                    "the row is committed",
                    () -> !cluster.node(0).rows("TABLE member").isEmpty());
            Future<?> remover = OtherThread.execute(cluster, removal);
            Await.until(
                    "the removal waits",
                    () -> remover.isDone()
                            || !cluster.node(1)
                                    .rows(
                                            "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'")
                                    .isEmpty());
            commit.release();
            writer.get();
            remover.get();
        } finally {
            commit.release();
        }
        run(insert(2, id));
        assertThat(problems()).isEmpty();
    }

    @Test
    void moreChangesThanFitInOneDeliveryAreSettled() throws SQLException {
        run(
                "ALTER TABLE member DROP login",
                "INSERT INTO member SELECT %s, n FROM generate_series(1, 20100) n".formatted(clubs[0]));
        assertThat(problems()).isEmpty();
        assertThat(failure(() -> run(insert(1, "20100"))).getSQLState()).isEqualTo("23505");
    }

    @Test
    void aWriteThatBypassesTheDriverCannotCommit() throws SQLException {
        assertThat(failure(() -> cluster.node(0).execute(insert(0, "1"))).getSQLState())
                .isEqualTo("0A001");
        assertThat(cluster.node(0).rows("TABLE member")).isEmpty();
    }

    @Test
    void anUpdateOfOtherColumnsIsOneRoundTrip() throws SQLException {
        assertThat(roundTrips("UPDATE member SET note = 'n' WHERE club = " + clubs[0]))
                .isEqualTo(1);
    }

    @Test
    void anInsertCostsTheRoundTripsThatTheManualSays() throws SQLException {

        assertThat(roundTrips(insert(0, idClaimedOn(0)))).isEqualTo(4);
        assertThat(roundTrips(insert(0, idClaimedOn(1)))).isEqualTo(6);
    }

    /** The least of a few tries, since a statement may have to open a connection, or be repeated if a lease lapses. */
    private long roundTrips(String sql) throws SQLException {
        long least = Long.MAX_VALUE;
        for (int i = 0; i < 4; i++) {
            run("DELETE FROM member", insert(0, "-1"));
            cluster.resetTraffic();
            run(sql);
            least = Math.min(
                    least,
                    cluster.nodes().stream()
                            .mapToLong(node -> node.proxy().roundTrips())
                            .sum());
        }
        return least;
    }

    @Test
    void aBatchOfUpsertsCostsNoRoundTripForEachEntry() throws SQLException {
        run("INSERT INTO member SELECT n % 7, n, NULL, 'old' FROM generate_series(1, 300, 2) n");
        try (PreparedStatement upsert = connection.prepareStatement("""
                INSERT INTO member (club, id, note) VALUES (?, ?, 'new')
                ON CONFLICT (id) DO UPDATE SET note = member.note || ?""")) {
            for (int shift : new int[] {0, 1}) {
                for (int id = 1; id <= 300; id++) {
                    // In the second round, a few rows are proposed with another club than they have.
                    upsert.setInt(1, (id % 100 == 0 ? id + shift : id) % 7);
                    upsert.setInt(2, id);
                    upsert.setString(3, "+" + shift);
                    upsert.addBatch();
                }
                cluster.resetTraffic();
                assertThat(upsert.executeBatch()).hasSize(300).containsOnly(1);
                assertThat(cluster.node(0).proxy().roundTrips()).isLessThan(shift == 0 ? 40 : 60);
            }
        }

        assertThat(cluster.rows("SELECT note || count(*) FROM member WHERE club = id % 7 GROUP BY note"))
                .containsExactlyInAnyOrder("old+0+1150", "new+1150");
        assertThat(problems()).isEmpty();
    }

    @Test
    void aLongBatchMakesItsClaimsWithoutTheNodesLogs() throws SQLException {
        try (PreparedStatement insert = connection.prepareStatement("INSERT INTO member VALUES (?, ?, ?)")) {
            addMembers(insert, 1, 2, 3, 4, 5, 6);
            cluster.resetTraffic();
            assertThat(insert.executeBatch()).hasSize(6).containsOnly(1);
            assertThat(cluster.node(0).proxy().statements()).noneMatch(sql -> sql.contains("drain_claims"));

            for (int[] ids : new int[][] {{7, 8, 9, 10, 1}, {7, 7, 8, 9, 10}}) {
                addMembers(insert, ids);
                assertThat(catchThrowableOfType(SQLException.class, insert::executeBatch)
                                .getSQLState())
                        .isEqualTo("23505");
            }
        }
        assertThat(cluster.value("SELECT count(*) FROM member")).isEqualTo("6");
        assertThat(problems()).isEmpty();
    }

    /** Each goes to the next node. */
    private static void addMembers(PreparedStatement insert, int... ids) throws SQLException {
        for (int i = 0; i < ids.length; i++) {
            insert.setInt(1, clubs[i % clubs.length]);
            insert.setInt(2, ids[i]);
            insert.setString(3, "login " + ids[i] + " at " + i);
            insert.addBatch();
        }
    }

    @Test
    void aShortBatchClaimsAhead() throws SQLException {
        try (PreparedStatement insert = connection.prepareStatement("INSERT INTO member VALUES (?, ?, 'ann')")) {
            insert.setInt(1, clubs[0]);
            insert.setInt(2, Integer.parseInt(idClaimedOn(1)));
            insert.addBatch();
            cluster.resetTraffic();
            assertThat(insert.executeBatch()).containsExactly(1);
        }
        assertThat(cluster.node(0).proxy().statements()).noneMatch(sql -> sql.contains("drain_claims"));
        assertThat(failure(() -> run(insert(2, "-1, 'ann'"))).getConstraint()).isEqualTo("member_login_key");
    }

    @Test
    void aLookupAsksTheClaimsNodeAndTheRowsNode() throws SQLException {
        String id = idClaimedOn(1);
        run(insert(0, id + ", 'ann'"));
        cluster.resetTraffic();
        assertThat(Jdbc.rows(connection, "SELECT login FROM member WHERE id = ?", Integer.valueOf(id)))
                .containsExactly("ann");
        assertThat(cluster.node(2).proxy().statements()).noneMatch(sql -> sql.contains("member"));
    }

    @Test
    void aRoleWithoutRightsCanNeitherReadNorChangeClaims() throws SQLException {
        String id = idClaimedOn(1);
        run(insert(0, id));
        try (Connection node = cluster.node(1).connect()) {
            String claim = Jdbc.value(node, "SELECT format('%s, %L', key_id, digest) FROM shardfold.claim");
            String key = claim.substring(0, claim.indexOf(','));
            Jdbc.execute(node, "SET ROLE " + cluster.createRole(""));
            assertThat(Jdbc.value(node, "SELECT shardfold.claim_holder(" + claim + ")"))
                    .isEqualTo("-1");
            for (String attempt : List.of(
                    "TABLE shardfold.claim",
                    "TABLE shardfold.claimed_key",
                    "TABLE shardfold.claim_log",
                    "SELECT shardfold.key_secret(%s)",
                    "SELECT shardfold.claim_sums(%s, '{}')",
                    "SELECT shardfold.forget_key(%s)",
                    "SELECT shardfold.define_key(%s, 'member', gen_random_uuid(), 'BEGIN RETURN NULL; END')",
                    "SELECT shardfold.apply_claims(%s, '{0}', ARRAY[gen_random_uuid()], '{0}', ARRAY[gen_random_uuid()], '{}')",
                    "SELECT shardfold.apply_claims(%s, '{1}', ARRAY[gen_random_uuid()], '{0}', NULL, '{}')")) {
                assertThat(failure(() -> Jdbc.execute(node, attempt.replace("%s", key)))
                                .getSQLState())
                        .as(attempt)
                        .isEqualTo("42501");
            }
        }
    }

    @Test
    void aRoleWithRightsOnlyOnAViewIsCheckedButShownNoValue() throws SQLException {
        String clerk = cluster.createRole("");
        run(
                insert(0, "1"),
                "CREATE VIEW roster AS SELECT club, id FROM member",
                "GRANT INSERT ON roster TO " + clerk,
                "SET ROLE " + clerk);
        run("INSERT INTO roster VALUES (%s, 2)".formatted(clubs[1]));
        ServerErrorMessage error = failure(() -> run("INSERT INTO roster VALUES (%s, 1)".formatted(clubs[1])));
        assertThat(error.getConstraint()).isEqualTo("member_pkey");
        assertThat(error.getDetail()).isNull();
    }

    @Test
    void anOwnerWhoseRowsAreHiddenStillAddsKeysOverAllOfThem() throws SQLException {
        String owner = cluster.createRole("");
        run(
                insert(0, "1, NULL, 'same'"),
                insert(1, "2, NULL, 'same'"),
                "GRANT CREATE ON SCHEMA public TO " + owner,
                "ALTER TABLE member OWNER TO " + owner + ", ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY",
                "SET ROLE " + owner);
        assertThat(failure(() -> run("ALTER TABLE member ADD UNIQUE (note)")).getSQLState())
                .isEqualTo("23505");
        run("ALTER TABLE member ADD UNIQUE (note, id), DROP login");
        assertThat(Jdbc.rows(connection, "TABLE member")).isEmpty();
    }

    @Test
    void citextIgnoresCase() throws SQLException {
        assumeTrue(!cluster.home()
                .rows("SELECT name FROM pg_available_extensions WHERE name = 'citext'")
                .isEmpty());
        run("CREATE EXTENSION citext", insert(0, "1, 'Ann'"), "ALTER TABLE member ALTER login TYPE citext");
        assertThat(failure(() -> run(insert(1, "2, 'aNN'"))).getConstraint()).isEqualTo("member_login_key");
        assertThat(Jdbc.rows(connection, "SELECT id FROM member WHERE login = 'ANN'"))
                .containsExactly("1");
    }

    @Test
    void aNondeterministicCollationDecidesWhatIsEqual() throws SQLException {
        assumeTrue(!cluster.home()
                .rows("SELECT oid FROM pg_collation WHERE collprovider = 'i' AND collname LIKE '%-x-icu'")
                .isEmpty());
        run(
                "CREATE COLLATION folded (provider = icu, locale = 'und-u-ks-level2', deterministic = false)",
                "ALTER TABLE member ALTER login TYPE text COLLATE folded",
                insert(0, "1, 'Ann'"),
                insert(1, "2, 'Änn'"));
        assertThat(failure(() -> run(insert(2, "3, 'aNN'"))).getConstraint()).isEqualTo("member_login_key");
        assertThat(Jdbc.rows(connection, "SELECT id FROM member WHERE login = 'ANN'"))
                .containsExactly("1");
    }

    @Test
    void nullsCanBeEqual() throws SQLException {
        assumeTrue(connection.getMetaData().getDatabaseMajorVersion() >= 15);
        run("ALTER TABLE member ADD UNIQUE NULLS NOT DISTINCT (note)", insert(0, "1"), insert(1, "2, NULL, 'null'"));
        assertThat(failure(() -> run(insert(2, "3"))).getDetail()).isEqualTo("Key (note)=(null) already exists.");
    }

    @Test
    void truncateUnderAnOldSnapshotIsRefused() throws SQLException {
        run("BEGIN ISOLATION LEVEL REPEATABLE READ");
        assertThatThrownBy(() -> run("TRUNCATE member")).hasMessageContaining("READ COMMITTED");
    }

    @Test
    void copyIsChecked() throws Exception {
        CopyManager copy = connection.unwrap(PGConnection.class).getCopyAPI();
        String rows = "%s\t1\n%s\t2\n".formatted(clubs[0], clubs[1]);
        copy.copyIn("COPY member (club, id) FROM STDIN", new StringReader(rows));
        assertThat(failure(() -> copy.copyIn("COPY member (club, id) FROM STDIN", new StringReader(clubs[2] + "\t2\n")))
                        .getConstraint())
                .isEqualTo("member_pkey");
    }

    @Test
    void verifyFindsALostClaim() throws SQLException {
        run(insert(0, idClaimedOn(1)));
        cluster.node(1).execute("DELETE FROM shardfold.claim");
        assertThat(problems()).singleElement().asString().contains("member_pkey");
    }
}
