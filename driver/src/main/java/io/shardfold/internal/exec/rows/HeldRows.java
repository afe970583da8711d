package io.shardfold.internal.exec.rows;

import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.sql.Source;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Rows as text that the client must keep, and go through more than once. A few stay as they are. More become chunks under
 * a {@link StagingBudget}, and are then read a batch at a time. It is for one thread.
 */
public final class HeldRows {
    /** Work on some of the rows. */
    public interface BatchAction {
        void accept(List<@Nullable String[]> batch) throws SQLException;
    }

    /** Gives the rows in their order. */
    public interface Batches {
        /** Empty after the last. */
        List<@Nullable String[]> next() throws SQLException;
    }

    private final StagingBudget budget;
    private final int width;
    private final List<@Nullable String[]> few = new ArrayList<>();
    private final List<KeptChunk> chunks = new ArrayList<>();
    private TextChunk.@Nullable Builder tail;
    private final long mostHeapOfFew;
    private long size;
    private long heap;

    private HeldRows(StagingBudget budget, int width, long mostHeapOfFew) {
        this.budget = budget;
        this.width = width;
        this.mostHeapOfFew = mostHeapOfFew;
    }

    /** They last as long as the budget. */
    public static HeldRows empty(StagingBudget budget, int width) {
        return new HeldRows(budget, width, budget.settings().bytesAtATime());
    }

    /** Reads and closes the rows. */
    public static HeldRows of(TextRows given, StagingBudget budget) throws SQLException {
        try (TextRows rows = given) {
            HeldRows held = empty(budget, rows.width());
            while (!rows.exhausted()) {
                held.addCounted(rows.nextFew());
            }
            return held;
        }
    }

    /** The same for other rows that are to last as long as these. */
    public HeldRows alongWith(TextRows others) throws SQLException {
        return of(others, budget);
    }

    /** For rows that are made of these. If these are many, none of those stay as they are, however many sets they go to. */
    public HeldRows derived(int otherWidth) {
        return new HeldRows(budget, otherWidth, areFew() ? Long.MAX_VALUE : -1);
    }

    public HeldRows derived() {
        return derived(width);
    }

    /** Adds rows that count against the limit that the user has set on bytes. */
    public void addCounted(List<@Nullable String[]> rows) throws SQLException {
        budget.count(rows);
        addAll(rows);
    }

    public void add(@Nullable String[] row) throws SQLException {
        size++;
        heap += TextRows.heapOf(row);
        few.add(row);
        if (!areFew()) {
            for (@Nullable String[] each : few) {
                addToTail(each);
            }
            few.clear();
        }
    }

    public void addAll(List<@Nullable String[]> rows) throws SQLException {
        for (@Nullable String[] row : rows) {
            add(row);
        }
    }

    private void addToTail(@Nullable String[] row) throws SQLException {
        if (tail == null) {
            tail = new TextChunk.Builder(width);
        }
        tail.add(row);
        if (tail.bytes() >= TextChunk.USUAL_BYTES) {
            keepTail();
        }
    }

    /** Frees the buffer for new rows, for a caller that has many such sets at once. */
    public void keepTail() throws SQLException {
        if (tail != null) {
            chunks.add(budget.keep(tail.build()));
            tail = null;
        }
    }

    public long size() {
        return size;
    }

    public boolean isEmpty() {
        return size == 0;
    }

    /** Whether they all come in one batch, as the same arrays that were added. */
    public boolean areFew() {
        return heap <= mostHeapOfFew;
    }

    public Batches batches() throws SQLException {
        keepTail();
        Iterator<KeptChunk> rest = List.copyOf(chunks).iterator();
        Iterator<List<@Nullable String[]>> whole = List.of(few).iterator();
        return () -> {
            budget.checkNotCancelled();
            return rest.hasNext() ? rest.next().read().asRows() : whole.hasNext() ? whole.next() : List.of();
        };
    }

    public void forEachBatch(BatchAction action) throws SQLException {
        Batches all = batches();
        for (List<@Nullable String[]> batch = all.next(); !batch.isEmpty(); batch = all.next()) {
            action.accept(batch);
        }
    }

    /** For a caller that cannot take them a batch at a time. */
    public List<@Nullable String[]> all() throws SQLException {
        requireFitInMemory();
        List<@Nullable String[]> all = new ArrayList<>();
        forEachBatch(all::addAll);
        return all;
    }

    public void requireFitInMemory() throws SQLException {
        if (heap > budget.settings().mostBytesToHold()) {
            throw TextRows.tooManyToHold();
        }
    }

    /** Adds those that pass the test to other rows. */
    public void copyTo(HeldRows other, Predicate<@Nullable String[]> test) throws SQLException {
        forEachBatch(batch -> other.addAll(batch.stream().filter(test).toList()));
    }

    public HeldRows filter(Predicate<@Nullable String[]> test) throws SQLException {
        HeldRows passed = derived();
        copyTo(passed, test);
        return passed;
    }

    /** Like {@link TextRows#statement}, for any number of rows. It must run inside a transaction. */
    public Request statement(Request model, int columns, UnaryOperator<String> sql) throws SQLException {
        List<Parameter> parameters = new ArrayList<>(model.parameters());
        String from = TextRows.unnest(columns(columns), parameters);
        return new Request(Source.canonical(sql.apply(from)), parameters, model.options());
    }

    /** The first columns, each as an array. */
    public List<Parameter> columns(int count) throws SQLException {
        keepTail();
        return chunks.isEmpty()
                ? TextRows.columns(few, count)
                : new ChunkedRows(List.copyOf(chunks), size, 0, budget).columns(count);
    }
}
