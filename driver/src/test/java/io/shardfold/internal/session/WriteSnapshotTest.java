package io.shardfold.internal.session;

import static io.shardfold.harness.Jdbc.execute;
import static io.shardfold.internal.session.Attempts.inBackground;
import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.harness.Fault;
import io.shardfold.harness.ShardfoldTest;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Under READ COMMITTED all steps of a write see one snapshot, whatever commits between them. */
@ShardfoldTest(proxied = true)
class WriteSnapshotTest extends WithBank {
    private static final String CLERK = "clerk_" + Long.toHexString(System.nanoTime());

    /** Each write stores or returns how far two of these numbers are apart, and the commit raises all of them alike. */
    private static final String[] RAISE = {
        "BEGIN", "UPDATE accounts SET balance = 7", "UPDATE levels SET level = 7", "UPDATE rates SET rate = 7", "COMMIT"
    };

    @BeforeAll
    static void createTables() throws SQLException {
        cluster.execute(
                "CREATE TABLE cards (id int PRIMARY KEY, account int, gap int DEFAULT 0)",
                "SELECT create_distributed_table('cards', 'id')",
                "CREATE VIEW own_cards AS SELECT id, account, gap FROM cards",
                "CREATE VIEW card_accounts AS SELECT account FROM cards",
                "CREATE TABLE notes (id int PRIMARY KEY, account int, gap int DEFAULT 0)",
                "CREATE TABLE levels AS SELECT 0 AS level",
                "CREATE TABLE rates (rate int PRIMARY KEY); INSERT INTO rates VALUES (0)",
                "SELECT create_reference_table('rates')",
                "CREATE FUNCTION top() RETURNS int STABLE LANGUAGE sql AS 'SELECT max(balance) FROM accounts'",
                "CREATE FUNCTION rate() RETURNS int STABLE LANGUAGE plpgsql AS 'BEGIN RETURN (SELECT rate FROM rates); END'",
                "CREATE FUNCTION same(n int) RETURNS int VOLATILE LANGUAGE plpgsql AS 'BEGIN RETURN n; END'",
                "CREATE ROLE " + CLERK,
                "GRANT SELECT ON accounts TO " + CLERK);
    }

    @BeforeEach
    void resetTables() throws SQLException {
        cluster.execute(
                "DELETE FROM accounts WHERE id > 30; DELETE FROM cards; DELETE FROM notes",
                "UPDATE levels SET level = 0; UPDATE rates SET rate = 0",
                "INSERT INTO cards SELECT id, id FROM accounts; INSERT INTO notes TABLE cards");
    }

    /** Runs the commit once the write has opened its snapshots, and gives the write's rows or its count. */
    private static List<String> overtaken(String opening, String write, String... commit) throws Exception {
        try (Connection writer = cluster.connect();
                Statement statement = writer.createStatement()) {
            execute(writer, opening);
            Fault opened = cluster.node(0).proxy().holdAfter("leave_gate");
            Future<String> written = inBackground(() -> statement.execute(write));
            opened.awaitReached();
            cluster.execute(commit);
            opened.release();
            assertThat(written.get()).isEqualTo(Attempts.OK);
            List<String> values = new ArrayList<>();
            for (ResultSet rows = statement.getResultSet(); rows != null && rows.next(); ) {
                values.add(rows.getString(1));
            }
            return statement.getResultSet() == null ? List.of(String.valueOf(statement.getUpdateCount())) : values;
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "INSERT INTO cards SELECT id, 0, balance - (SELECT max(balance) FROM accounts) FROM accounts ON CONFLICT (id) DO UPDATE SET gap = excluded.gap RETURNING gap",
                "INSERT INTO cards SELECT id + 100, 0, balance - (SELECT max(balance) FROM accounts) + 0 * random() FROM accounts RETURNING gap",
                "UPDATE cards c SET gap = a.balance - (SELECT max(balance) FROM accounts) FROM accounts a WHERE a.id = c.id RETURNING gap",
                "UPDATE cards c SET gap = (SELECT balance FROM accounts WHERE id = c.id) - (SELECT max(balance) FROM accounts) RETURNING gap",
                "UPDATE cards SET gap = (SELECT max(balance) FROM accounts) RETURNING gap - rate()",
                "UPDATE cards c SET gap = top() - balance FROM accounts a WHERE a.id = c.id RETURNING gap",
                "UPDATE notes SET gap = (SELECT level FROM levels) - (SELECT max(balance) FROM accounts) RETURNING gap",
                "INSERT INTO notes SELECT 99, 0, level - (SELECT max(balance) FROM accounts) FROM levels RETURNING gap",
                "INSERT INTO notes VALUES (99, 0, (SELECT level FROM levels) - (SELECT max(balance) FROM accounts)) RETURNING gap",
                "INSERT INTO notes VALUES (99, 0, (SELECT max(balance) FROM accounts)) RETURNING gap - (SELECT level FROM levels)",
                "INSERT INTO cards VALUES (99, 0, (SELECT max(balance) FROM accounts)) RETURNING gap - (SELECT rate FROM rates)",
                "INSERT INTO cards SELECT id + 100, 0, balance FROM accounts RETURNING gap - rate()",
                "INSERT INTO cards VALUES (1), (2), (3), (4), (5), (6) ON CONFLICT (id) DO UPDATE SET gap = (SELECT balance FROM accounts WHERE id = excluded.id) RETURNING gap",
                "INSERT INTO cards VALUES (1) ON CONFLICT (id) DO UPDATE SET (gap, account) = (SELECT balance - (SELECT max(balance) FROM accounts), id FROM accounts WHERE id = cards.id) RETURNING gap",
                "WITH added AS (INSERT INTO notes SELECT 99, 0, max(balance) FROM accounts RETURNING gap) SELECT gap - level FROM added, levels",
                "WITH changed AS (UPDATE cards c SET gap = balance FROM accounts a WHERE a.id = c.id RETURNING gap) UPDATE notes SET gap = (SELECT max(gap) FROM changed) - (SELECT level FROM levels) RETURNING gap",
                "SELECT same(balance - (SELECT max(balance) FROM accounts)) FROM accounts",
                "SELECT balance - (SELECT max(balance) FROM accounts) FROM cards JOIN accounts USING (id) FOR UPDATE OF cards",
                "SELECT level - (SELECT max(balance) FROM accounts) FROM levels FOR UPDATE",
                "SELECT balance - level FROM cards JOIN accounts USING (id), levels ORDER BY id LIMIT 3 FOR UPDATE OF cards"
            })
    void allPartsReadTheSameState(String write) throws Exception {
        assertThat(overtaken("SELECT", write, RAISE)).isNotEmpty().containsOnly("0");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "MERGE INTO cards c USING accounts a ON a.id = c.id WHEN MATCHED THEN UPDATE SET gap = balance - (SELECT max(balance) FROM accounts)",
                "DELETE FROM cards c USING accounts a WHERE a.id = c.id AND balance <> (SELECT max(balance) FROM accounts)"
            })
    void joinedTablesAreReadAsTheStagesSawThem(String write) throws Exception {
        overtaken("SELECT", write, RAISE);
        assertThat(cluster.value("SELECT count(*) || ' ' || sum(abs(gap)) FROM cards"))
                .isEqualTo("30 0");
    }

    /** The commit adds an account together with its card, so no snapshot shows that card as an orphan. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            cards | ALL                      | DELETE FROM cards WHERE %s
            notes | ALL                      | DELETE FROM notes WHERE %s
            cards | SELECT, DELETE           | DELETE FROM cards WHERE %s
            cards | SELECT (account), DELETE | DELETE FROM cards WHERE %s
            cards | ALL                      | DELETE FROM cards WHERE %s AND random() < 2
            cards | ALL                      | DELETE FROM own_cards WHERE %s
            cards | ALL                      | DELETE FROM card_accounts WHERE %s
            cards | ALL                      | WITH a AS (DELETE FROM notes WHERE id = 1) DELETE FROM cards WHERE %s
            """)
    void rowsThatTheSnapshotLacksAreLeftAlone(String table, String rights, String write) throws Exception {
        cluster.execute(
                "GRANT ALL ON cards, notes, own_cards, card_accounts TO " + CLERK,
                "REVOKE ALL ON %1$s FROM %2$s; GRANT %3$s ON %1$s TO %2$s".formatted(table, CLERK, rights),
                "INSERT INTO %s VALUES (98, 98)".formatted(table));
        List<String> count = overtaken(
                "SET ROLE " + CLERK,
                write.formatted("account NOT IN (SELECT id FROM accounts)"),
                "BEGIN",
                "INSERT INTO accounts VALUES (31, 0)",
                "INSERT INTO %s VALUES (99, 31)".formatted(table),
                "COMMIT");
        assertThat(count).containsExactly("1");
        assertThat(cluster.value("SELECT string_agg(id::text, ',') FROM %s WHERE id > 30".formatted(table)))
                .isEqualTo("99");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "UPDATE cards SET gap = gap + 1 WHERE account IN (SELECT id FROM accounts)",
                "UPDATE own_cards SET gap = gap + 1 WHERE account IN (SELECT id FROM accounts)",
                "UPDATE cards SET gap = gap + 1 WHERE account IN (SELECT id FROM accounts) AND random() < 2",
                "WITH a AS (DELETE FROM notes RETURNING id) UPDATE cards SET gap = gap + 1 WHERE account IN (TABLE a)",
                "WITH c AS (SELECT c.id, gap FROM cards c JOIN accounts USING (id) ORDER BY id LIMIT 30 FOR UPDATE OF c) UPDATE cards SET gap = c.gap + 1 FROM c WHERE c.id = cards.id"
            })
    void updatesOfItsOwnRowsAreNotLost(String write) throws Exception {
        assertThat(overtaken("SELECT", write, "UPDATE cards SET gap = 10")).containsExactly("30");
        assertThat(cluster.value("SELECT string_agg(DISTINCT gap::text, ',') FROM cards"))
                .isEqualTo("11");
    }

    @Test
    void mergeInStepsFindsEachSourceRowEitherMatchedOrNot() throws Exception {
        cluster.execute("DELETE FROM cards");
        try (Connection merger = cluster.connect()) {
            Fault searching = cluster.node(0).proxy().holdAfter("FETCH ALL");
            Future<String> merged = inBackground(() ->
                    assertThat(merger.createStatement().executeUpdate("""
                    MERGE INTO cards c USING accounts a ON c.account = a.id
                    WHEN MATCHED THEN UPDATE SET gap = gap + 1
                    WHEN NOT MATCHED THEN INSERT VALUES (a.id + 100, a.id, 0)""")).isEqualTo(30));
            searching.awaitReached();
            cluster.execute("INSERT INTO cards SELECT n, n, 0 FROM generate_series(1, 30) n");
            searching.release();
            assertThat(merged.get()).isEqualTo(Attempts.OK);
            assertThat(cluster.value("SELECT count(*) || ' ' || sum(gap) FROM cards"))
                    .isIn("60 0", "30 30");
        }
    }
}
