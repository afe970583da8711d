package io.shardfold.internal.routine.value;

import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.exec.rows.HeldRows;
import io.shardfold.internal.exec.rows.StagingBudget;
import io.shardfold.internal.exec.rows.TextRows;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Values of one type in their order, however many. They last as long as their budget, and wait on disk if they must. */
public final class HeldValues {
    /** Work on one value, or on a batch of them. */
    public interface Action<T> {
        void take(T next) throws SQLException;
    }

    /** Gives the values one by one. */
    public interface Cursor {
        /** Null after the last. */
        @Nullable
        Value next() throws SQLException;
    }

    private final StagingBudget budget;
    private final HeldRows texts;
    private Type type;
    private @Nullable HeldRows asJson;

    public HeldValues(StagingBudget budget, Type type) {
        this.budget = budget;
        this.type = type;
        this.texts = HeldRows.empty(budget, 1);
    }

    public static HeldValues of(StagingBudget budget, Value only) throws SQLException {
        HeldValues values = new HeldValues(budget, only.type());
        values.add(only);
        return values;
    }

    /** Reads and closes the rows of a result. */
    static HeldValues ofRows(StagingBudget budget, Type columns, TextRows given) throws SQLException {
        try (TextRows rows = given) {
            HeldValues values = table(budget, columns);
            while (!rows.exhausted()) {
                List<@Nullable String[]> batch = rows.nextFew();
                budget.count(batch);
                values.addRows(batch.stream()
                        .map(row -> Value.row(columns, Arrays.<@Nullable String>asList(row)))
                        .toList());
            }
            return values;
        }
    }

    /** For rows with these columns, which are to be given to {@link #addRows}. */
    public static HeldValues table(StagingBudget budget, Type columns) {
        return new HeldValues(budget, Type.record(columns.fields()));
    }

    public void add(Value value) throws SQLException {
        texts.add(new String[] {value.text()});
    }

    /** Also learns from them how many fields their anonymous records have. */
    public void addRows(List<Value> rows) throws SQLException {
        type = Table.fitted(type, rows);
        for (Value row : rows) {
            add(row);
        }
    }

    public Type type() {
        return type;
    }

    public long size() {
        return texts.size();
    }

    public void forEachBatch(Action<List<Value>> action) throws SQLException {
        texts.forEachBatch(batch -> action.take(values(batch)));
    }

    public void forEach(Action<Value> action) throws SQLException {
        Cursor rest = cursor();
        for (Value value = rest.next(); value != null; value = rest.next()) {
            action.take(value);
        }
    }

    public Cursor cursor() throws SQLException {
        HeldRows.Batches batches = texts.batches();
        Deque<Value> batch = new ArrayDeque<>();
        return () -> {
            if (batch.isEmpty()) {
                batch.addAll(values(batches.next()));
            }
            return batch.poll();
        };
    }

    /** For a caller that cannot take them a few at a time, and so fails if they are too many. */
    public List<Value> all() throws SQLException {
        return values(texts.all());
    }

    private List<Value> values(List<@Nullable String[]> batch) {
        return batch.stream().map(text -> new Value(type, text[0])).toList();
    }

    boolean areFew() {
        return texts.areFew();
    }

    /** An array with the {@linkplain Table#json(Value) JSON} of each row. None may be added afterwards. */
    Parameter jsonOfRows() throws SQLException {
        if (asJson == null) {
            HeldRows encoded = texts.derived();
            forEach(row -> encoded.add(new String[] {Table.json(row)}));
            asJson = encoded;
        }
        return asJson.columns(1).get(0);
    }

    /** Other rows that last as long as these. */
    public HeldValues derivedTable(Type columns) {
        return table(budget, columns);
    }
}
