package io.shardfold.history;

import io.shardfold.history.Anomaly.Kind;
import io.shardfold.history.History.Level;
import io.shardfold.history.History.Read;
import io.shardfold.history.History.Transaction;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * Finds the anomalies in a {@link History}. It asks for no common order of commits that share no row, which those on
 * different servers do not have.
 */
final class HistoryChecker {
    private final History history;
    private final Map<Integer, Transaction> byId = new HashMap<>();
    private final List<Anomaly> found = new ArrayList<>();

    /** For each committed transaction, those that any serial order must put after it. */
    private final Map<Integer, Set<Integer>> successors = new HashMap<>();

    private HistoryChecker(History history) {
        this.history = history;
        history.transactions().forEach(transaction -> byId.put(transaction.id(), transaction));
    }

    static List<Anomaly> check(History history) {
        HistoryChecker checker = new HistoryChecker(history);
        for (Transaction transaction : history.transactions()) {
            checker.checkWrites(transaction);
            transaction.reads().forEach(read -> checker.checkStatement(transaction, read));
            if (history.level() != Level.READ_COMMITTED) {
                checker.checkSnapshot(transaction);
            }
        }
        if (history.level() == Level.SERIALIZABLE) {
            checker.checkSerialOrder();
        }
        return checker.found;
    }

    private void checkWrites(Transaction writer) {
        for (int row : writer.written()) {
            int times = Collections.frequency(end(row), writer.id());
            if (times != (writer.committed() ? 1 : 0)) {
                Kind kind = writer.committed() ? Kind.LOST_UPDATE : Kind.ABORTED_READ;
                report(kind, writer, "row %d ends with its write %d times".formatted(row, times));
            }
        }
    }

    private void checkStatement(Transaction reader, Read read) {
        read.rows().forEach((row, list) -> {
            List<Integer> others = withoutOwn(reader, list);
            String evidence = "read row %d as %s".formatted(row, list);
            if (others.stream().anyMatch(id -> !transaction(id).committed())) {
                report(Kind.ABORTED_READ, reader, evidence);
            } else if (others.stream().anyMatch(id -> transaction(id).endedAt() > read.returnedAt())) {
                report(Kind.DIRTY_READ, reader, evidence);
            } else if (Collections.indexOfSubList(end(row), others) != 0
                    || list.contains(reader.id()) != read.ownWrites().contains(row)) {
                report(Kind.IMPOSSIBLE_READ, reader, evidence);
            }
        });
        if (history.level() == Level.READ_COMMITTED) {
            checkWhole(reader, read.rows());
        }
    }

    /** All statements of the transaction must have seen the same, and its writes must follow on just that. */
    private void checkSnapshot(Transaction reader) {
        Map<Integer, List<Integer>> snapshot = new HashMap<>();
        for (Read read : reader.reads()) {
            read.rows().forEach((row, list) -> {
                List<Integer> now = withoutOwn(reader, list);
                List<Integer> before = snapshot.putIfAbsent(row, now);
                if (before != null && !before.equals(now)) {
                    report(Kind.NON_REPEATABLE_READ, reader, "read row %d as %s, then %s".formatted(row, before, now));
                }
            });
        }
        checkWhole(reader, snapshot);
        snapshot.forEach((row, seen) -> {
            if (end(row).indexOf(reader.id()) > seen.size()) {
                report(Kind.LOST_UPDATE, reader, "read row %d as %s, and it became %s".formatted(row, seen, end(row)));
            }
        });
    }

    private void checkWhole(Transaction reader, Map<Integer, List<Integer>> snapshot) {
        Set<Integer> writers = new HashSet<>();
        snapshot.values().forEach(writers::addAll);
        writers.remove(reader.id());
        for (int writer : writers) {
            snapshot.forEach((row, list) -> {
                if (transaction(writer).written().contains(row) && !list.contains(writer)) {
                    report(Kind.TORN_READ, reader, "saw transaction %d, but not in row %d".formatted(writer, row));
                }
            });
        }
    }

    /** A write follows the one before it, and a read comes between the last write that it saw and the next. */
    private void checkSerialOrder() {
        for (List<Integer> writers : history.end().values()) {
            for (int i = 1; i < writers.size(); i++) {
                order(writers.get(i - 1), writers.get(i));
            }
        }
        history.transactions().stream().filter(Transaction::committed).forEach(this::orderReads);
        history.transactions().stream()
                .filter(transaction -> followsItself(transaction.id()))
                .forEach(transaction -> report(Kind.DEPENDENCY_CYCLE, transaction, "must come after itself"));
    }

    private void orderReads(Transaction reader) {
        for (Read read : reader.reads()) {
            read.rows().forEach((row, list) -> {
                List<Integer> seen = withoutOwn(reader, list);
                if (!seen.isEmpty()) {
                    order(seen.get(seen.size() - 1), reader.id());
                }
                if (seen.size() < end(row).size()) {
                    order(reader.id(), end(row).get(seen.size()));
                }
            });
        }
    }

    private void order(int earlier, int later) {
        if (earlier != later) {
            successors.computeIfAbsent(earlier, id -> new HashSet<>()).add(later);
        }
    }

    private boolean followsItself(int start) {
        Set<Integer> reached = new HashSet<>();
        for (Deque<Integer> pending = new ArrayDeque<>(List.of(start)); !pending.isEmpty(); ) {
            for (int next : successors.getOrDefault(pending.pop(), Set.of())) {
                if (reached.add(next)) {
                    pending.push(next);
                }
            }
        }
        return reached.contains(start);
    }

    private static List<Integer> withoutOwn(Transaction reader, List<Integer> list) {
        return list.stream().filter(id -> id != reader.id()).toList();
    }

    private Transaction transaction(int id) {
        return Objects.requireNonNull(byId.get(id), "a row names an unknown transaction");
    }

    private List<Integer> end(int row) {
        return Objects.requireNonNull(history.end().get(row), "a row has vanished");
    }

    private void report(Kind kind, Transaction transaction, String evidence) {
        found.add(new Anomaly(kind, transaction.id(), evidence));
    }
}
