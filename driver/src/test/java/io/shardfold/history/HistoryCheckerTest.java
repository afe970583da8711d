package io.shardfold.history;

import static io.shardfold.history.History.Level.READ_COMMITTED;
import static io.shardfold.history.History.Level.REPEATABLE_READ;
import static io.shardfold.history.History.Level.SERIALIZABLE;
import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.history.Anomaly.Kind;
import io.shardfold.history.History.Level;
import io.shardfold.history.History.Read;
import io.shardfold.history.History.Transaction;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** Each history is reported from the level that forbids it upwards, and at no lower one. */
class HistoryCheckerTest {
    private static final int X = 10;
    private static final int Y = 20;
    private static final long COMMIT_TIME = 5;
    private static final List<Integer> EMPTY = List.of();

    private static Transaction committed(int id, Set<Integer> written, Read... reads) {
        return new Transaction(id, List.of(reads), written, true, COMMIT_TIME);
    }

    private static Transaction failed(int id, Set<Integer> written) {
        return new Transaction(id, List.of(), written, false, COMMIT_TIME);
    }

    private static Read read(Map<Integer, List<Integer>> rows) {
        return new Read(rows, Set.of(), COMMIT_TIME + 1);
    }

    private static void assertForbidden(
            Kind kind, Level from, Map<Integer, List<Integer>> end, Transaction... transactions) {
        for (Level level : Level.values()) {
            List<Anomaly> found = HistoryChecker.check(new History(level, List.of(transactions), end));
            if (level.compareTo(from) < 0) {
                assertThat(found).as(level.name()).isEmpty();
            } else {
                assertThat(found).as(level.name()).extracting(Anomaly::kind).contains(kind);
            }
        }
    }

    @Test
    void serialHistoryPasses() {
        List<Transaction> transactions = List.of(
                committed(1, Set.of(X, Y), read(Map.of(X, EMPTY, Y, EMPTY))),
                failed(2, Set.of(X)),
                committed(3, Set.of(X), new Read(Map.of(X, List.of(1, 3), Y, List.of(1)), Set.of(X), COMMIT_TIME)));
        for (Level level : Level.values()) {
            assertThat(HistoryChecker.check(new History(level, transactions, Map.of(X, List.of(1, 3), Y, List.of(1)))))
                    .isEmpty();
        }
    }

    @Test
    void readBeforeTheCommit() {
        Read early = new Read(Map.of(X, List.of(1)), Set.of(), COMMIT_TIME - 1);
        assertForbidden(
                Kind.DIRTY_READ,
                READ_COMMITTED,
                Map.of(X, List.of(1)),
                committed(1, Set.of(X)),
                committed(2, Set.of(), early));
    }

    @Test
    void writeOfAFailedTransaction() {
        Transaction reader = committed(2, Set.of(), read(Map.of(X, List.of(1))));
        assertForbidden(Kind.ABORTED_READ, READ_COMMITTED, Map.of(X, EMPTY), failed(1, Set.of(X)), reader);
        assertForbidden(Kind.ABORTED_READ, READ_COMMITTED, Map.of(X, List.of(1)), failed(1, Set.of(X)));
    }

    @Test
    void readThatSkipsAWrite() {
        Transaction reader = committed(3, Set.of(), read(Map.of(X, List.of(2))));
        assertForbidden(
                Kind.IMPOSSIBLE_READ,
                READ_COMMITTED,
                Map.of(X, List.of(1, 2)),
                committed(1, Set.of(X)),
                committed(2, Set.of(X)),
                reader);
    }

    @Test
    void readThatLacksItsOwnWrite() {
        Read blind = new Read(Map.of(X, EMPTY), Set.of(X), COMMIT_TIME);
        assertForbidden(Kind.IMPOSSIBLE_READ, READ_COMMITTED, Map.of(X, List.of(1)), committed(1, Set.of(X), blind));
    }

    @Test
    void partOfACommit() {
        Map<Integer, List<Integer>> end = Map.of(X, List.of(1), Y, List.of(1));
        Transaction writer = committed(1, Set.of(X, Y));
        Transaction inOneStatement = committed(2, Set.of(), read(Map.of(X, List.of(1), Y, EMPTY)));
        Transaction inTwo = committed(2, Set.of(), read(Map.of(Y, EMPTY)), read(Map.of(X, List.of(1))));
        assertForbidden(Kind.TORN_READ, READ_COMMITTED, end, writer, inOneStatement);
        assertForbidden(Kind.TORN_READ, REPEATABLE_READ, end, writer, inTwo);
    }

    @Test
    void committedWriteThatIsMissingOrDoubled() {
        assertForbidden(Kind.LOST_UPDATE, READ_COMMITTED, Map.of(X, EMPTY), committed(1, Set.of(X)));
        assertForbidden(Kind.LOST_UPDATE, READ_COMMITTED, Map.of(X, List.of(1, 1)), committed(1, Set.of(X)));
    }

    @Test
    void writeOverOneThatTheSnapshotLacked() {
        Transaction late = committed(2, Set.of(X), read(Map.of(X, EMPTY)));
        assertForbidden(Kind.LOST_UPDATE, REPEATABLE_READ, Map.of(X, List.of(1, 2)), committed(1, Set.of(X)), late);
    }

    @Test
    void rowThatChangesBetweenTwoReads() {
        Transaction reader = committed(2, Set.of(), read(Map.of(X, EMPTY)), read(Map.of(X, List.of(1))));
        assertForbidden(
                Kind.NON_REPEATABLE_READ, REPEATABLE_READ, Map.of(X, List.of(1)), committed(1, Set.of(X)), reader);
    }

    @Test
    void writeSkew() {
        Read neither = read(Map.of(X, EMPTY, Y, EMPTY));
        assertForbidden(
                Kind.DEPENDENCY_CYCLE,
                SERIALIZABLE,
                Map.of(X, List.of(1), Y, List.of(2)),
                committed(1, Set.of(X), neither),
                committed(2, Set.of(Y), neither));
    }
}
