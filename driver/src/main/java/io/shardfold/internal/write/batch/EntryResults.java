package io.shardfold.internal.write.batch;

import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.write.common.InterleavedResults;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;

/** The counts and the returned rows of a batch's entries, which arrive in any order. */
final class EntryResults {
    private final long[] counts;

    /** The rows that entries have returned, and for each entry the index there of each of its rows. */
    private final List<Result> returned = new ArrayList<>();

    private final NavigableMap<Integer, List<Integer>> turns = new TreeMap<>();

    EntryResults(int entries) {
        this.counts = new long[entries];
    }

    long count(int entry) {
        return counts[entry];
    }

    void setCount(int entry, long count) {
        counts[entry] = count;
    }

    void add(NodeBatch.Part part) {
        for (int i = 0; i < part.entries().size(); i++) {
            int entry = part.entries().get(i);
            counts[entry] += part.count(i);
            if (part.keys() != null) {
                addTurns(entry, part.count(i));
            }
        }
        if (part.keys() != null) {
            returned.add(Result.ofRows(part.keys()));
        }
    }

    /** For an entry that has run by itself. Its rows must scroll, so that they can be counted now and read later. */
    void add(int entry, Result result) throws SQLException {
        counts[entry] = Math.max(result.hasRows() ? 0 : result.count(), 0);
        for (ResultSet part : result.parts()) {
            counts[entry] += part.last() ? part.getRow() : 0;
            part.beforeFirst();
        }
        if (result.hasRows()) {
            addTurns(entry, counts[entry]);
            returned.add(result);
        }
    }

    private void addTurns(int entry, long rows) {
        turns.computeIfAbsent(entry, unused -> new ArrayList<>())
                .addAll(Collections.nCopies((int) Math.max(rows, 0), returned.size()));
    }

    /** Gives what forgets all that is added from now on, which must be for this entry and later ones. */
    Runnable undoingFrom(int entry) {
        int results = returned.size();
        return () -> forget(entry, results);
    }

    void clear() {
        forget(0, 0);
    }

    private void forget(int firstEntry, int firstResult) {
        Arrays.fill(counts, firstEntry, counts.length, 0);
        turns.tailMap(firstEntry).clear();
        List<Result> later = returned.subList(firstResult, returned.size());
        later.forEach(Failures::discard);
        later.clear();
    }

    BatchResult all() {
        int[] order = turns.values().stream()
                .flatMap(List::stream)
                .mapToInt(Integer::intValue)
                .toArray();
        return new BatchResult(
                counts, returned.isEmpty() ? Result.ofCount(-1) : InterleavedResults.interleaved(returned, order));
    }
}
