package io.shardfold.internal.effects.claims;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.OtherThread;
import io.shardfold.harness.Await;
import io.shardfold.harness.Database;
import io.shardfold.harness.Jdbc;
import io.shardfold.harness.ShardfoldTest;
import io.shardfold.harness.WireProxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A row whose values the driver knows claims them ahead of its commit, and must fare as if it had not. */
@ShardfoldTest(proxied = true)
class ProvisionalClaimsTest extends WithMembers {

    private static final String WAITING =
            "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'";

    /** Its claim is kept by the second node. */
    private static String id;

    @BeforeAll
    static void createTable() throws SQLException {
        id = idClaimedOn(1);
        cluster.execute(
                "CREATE TABLE member (club int, id serial PRIMARY KEY)",
                "SELECT create_distributed_table('member', 'club')");
    }

    @AfterEach
    void claimsMatchTheRows() throws SQLException {
        connection.close();
        for (Database node : cluster.nodes()) {
            node.execute("UPDATE shardfold.provisional_claim SET made = made - interval '1 minute'");
        }
        assertThat(cluster.rows("SELECT * FROM shardfold_verify()")).isEmpty();
        cluster.execute("TRUNCATE member");
    }

    private static void awaitWaiterOn(int node) {
        Await.until("somebody waits", () -> !cluster.node(node).rows(WAITING).isEmpty());
    }

    private static String outcome(Future<?> work) throws InterruptedException {
        try {
            work.get();
            return "inserted";
        } catch (ExecutionException e) {
            return ((SQLException) e.getCause()).getSQLState();
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void theTransactionStaysOnOneNode(int keeper) throws SQLException {
        String insert = insert(0, idClaimedOn(keeper));
        cluster.resetTraffic();
        run("BEGIN", insert, "COMMIT");

        assertThat(cluster.nodes())
                .flatMap(node -> node.proxy().statements())
                .noneMatch(sql -> sql.contains("PREPARE TRANSACTION") || sql.contains("drain_claims"));
        assertThat(failure(() -> run(insert(2, idClaimedOn(keeper)))).getDetail())
                .isEqualTo("Key (id)=(%s) already exists.".formatted(idClaimedOn(keeper)));
    }

    @ParameterizedTest
    @CsvSource({
        "COMMIT,   'VALUES (%s, %s)', 23505",
        "ROLLBACK, 'VALUES (%s, %s)', inserted",
        "COMMIT,   'SELECT %s, %s',   23505",
        "ROLLBACK, 'SELECT %s, %s',   inserted"
    })
    void aRivalWaitsForTheRowsTransaction(String end, String rows, String expected) throws Exception {
        run("BEGIN", insert(0, id));
        Future<?> rival = OtherThread.execute(cluster, "INSERT INTO member " + rows.formatted(clubs[2], id));
        awaitWaiterOn(0);
        run(end);

        assertThat(outcome(rival)).isEqualTo(expected);
        assertThat(cluster.rows("SELECT club FROM member WHERE id = " + id))
                .containsExactly(String.valueOf(clubs[end.equals("COMMIT") ? 0 : 2]));
    }

    @Test
    void aTransactionMeetsItsOwnClaims() throws SQLException {
        run("BEGIN", "SAVEPOINT s", insert(0, id), "ROLLBACK TO s", insert(2, id), "SAVEPOINT t");
        assertThat(failure(() -> run(insert(0, id))).getSQLState()).isEqualTo("23505");
        run("ROLLBACK TO t", "DELETE FROM member", insert(0, id), "COMMIT");

        assertThat(cluster.rows("SELECT club FROM member")).containsExactly(String.valueOf(clubs[0]));
    }

    @ParameterizedTest
    @ValueSource(strings = {"INSERT INTO member VALUES (%s, %s)", "TRUNCATE member"})
    void aRowThatComesLateClaimsAgain(String overtaking) throws Exception {
        run("BEGIN", "LOCK member");
        Future<?> slow = OtherThread.execute(cluster, insert(0, id));
        Await.until(
                "the claim is made",
                () -> !cluster.node(1).rows("TABLE shardfold.claim").isEmpty());
        run(overtaking.formatted(clubs[2], id), "COMMIT");

        assertThat(outcome(slow)).isEqualTo(overtaking.startsWith("INSERT") ? "23505" : "inserted");
        assertThat(cluster.value("SELECT count(*) FROM member WHERE id = " + id))
                .isEqualTo("1");
    }

    @Test
    void anOldSnapshotIsToldOfARowOnlyOnceItHasCommitted() throws SQLException {
        try (Connection old = cluster.connect()) {
            Jdbc.execute(old, "BEGIN ISOLATION LEVEL REPEATABLE READ", "TABLE member", "SAVEPOINT s");
            run("BEGIN", insert(0, id));
            assertThat(failure(() -> Jdbc.execute(old, insert(2, id))).getSQLState())
                    .isEqualTo("40001");
            run("COMMIT");
            assertThat(failure(() -> Jdbc.execute(old, "ROLLBACK TO s", insert(2, id)))
                            .getSQLState())
                    .isEqualTo("23505");
        }
    }

    @Test
    void aClaimStandsOnceItsReceiptIsForgotten() throws SQLException {
        try (Connection old = cluster.connect()) {
            run("BEGIN", insert(0, id));
            Jdbc.execute(old, "BEGIN ISOLATION LEVEL REPEATABLE READ", "TABLE member");
            run("COMMIT");
            Await.until("the receipt is gone", () -> cluster.node(0)
                    .rows("SELECT 1 FROM shardfold.claim_receipt WHERE stands")
                    .isEmpty());

            assertThat(failure(() -> Jdbc.execute(old, insert(2, id))).getSQLState())
                    .isEqualTo("23505");
        }
    }

    @Test
    void aRowThatWaitsForANewKeyClaimsThatToo() throws Exception {
        cluster.execute(
                "CREATE TABLE guest (club int, id int PRIMARY KEY, seat int)",
                "SELECT create_distributed_table('guest', 'club')",
                "INSERT INTO guest VALUES (%s, 1, 7)".formatted(clubs[2]));
        run("BEGIN", "ALTER TABLE guest ADD UNIQUE (seat)");
        Future<?> late = OtherThread.execute(cluster, "INSERT INTO guest VALUES (%s, 2, 7)".formatted(clubs[0]));
        Await.until(
                "it waits",
                () -> !cluster.node(0).rows(WAITING).isEmpty()
                        || !cluster.home().rows(WAITING).isEmpty());
        run("COMMIT");

        assertThat(outcome(late)).isEqualTo("23505");
        run("DROP TABLE guest");
    }

    @Test
    void aLaterRowOfTheSameTransactionIsClaimedToo() throws SQLException {
        run(insert(0, id));

        assertThat(failure(() -> run("BEGIN", insert(2, id + "0"), insert(2, "0 + " + id)))
                        .getSQLState())
                .isEqualTo("23505");
        run("ROLLBACK");
    }

    @Test
    void clientsCloseClaimsAndForgetReceipts() throws SQLException {
        run(insert(0, id));
        for (int abandoned = 1000; abandoned < 1010; abandoned++) {
            run("BEGIN", insert(0, String.valueOf(abandoned)), "ROLLBACK");
        }
        assertThat(problems()).isEmpty();
        for (Database node : cluster.nodes()) {
            node.execute("UPDATE shardfold.provisional_claim SET made = made - interval '1 minute'");
        }

        for (Database node : cluster.nodes()) {
            Await.until("nothing is open", () -> node.rows("""
                    SELECT ticket FROM shardfold.provisional_claim
                    UNION ALL SELECT ticket FROM shardfold.claim_receipt WHERE stands""").isEmpty());
        }
        assertThat(cluster.nodes())
                .flatMap(node -> node.rows("TABLE shardfold.claim"))
                .hasSize(1);
        assertThat(failure(() -> run(insert(2, id))).getSQLState()).isEqualTo("23505");
    }

    @Test
    void aRoleWithoutRightsCanNeitherMakeNorCloseOne() throws SQLException {
        run("BEGIN", insert(0, id));
        try (Connection node = cluster.node(1).connect()) {
            String[] claim = Jdbc.value(node, "SELECT key_id || ' ' || ticket FROM shardfold.claim")
                    .split(" ");
            Jdbc.execute(node, "SET SESSION AUTHORIZATION " + cluster.createRole(""));

            assertThat(Jdbc.rows(node, "SELECT shardfold.provisional_claims()")).isEmpty();
            assertThat(Jdbc.value(
                            node,
                            "SELECT shardfold.claim_ahead(%s, gen_random_uuid(), 0, NULL, NULL)".formatted(claim[0])))
                    .isEqualTo("f");
            Jdbc.execute(node, "SELECT shardfold.close_claims('{}', '{%s}')".formatted(claim[1]));
        }
        run("COMMIT");
        assertThat(failure(() -> run(insert(2, id))).getSQLState()).isEqualTo("23505");
    }

    @Test
    void valuesFromASequenceAvoidANodeThatIsDown() throws SQLException {
        WireProxy down = cluster.node(1).proxy();
        down.refuseConnections(true);
        down.cutAll();
        try {
            for (int i = 0; i < 12; i++) {
                run("INSERT INTO member VALUES (%s)".formatted(clubs[0]));
            }
        } finally {
            down.refuseConnections(false);
        }
        assertThat(cluster.value("SELECT count(*) FROM member")).isEqualTo("12");
    }
}
