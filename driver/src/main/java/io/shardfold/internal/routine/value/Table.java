package io.shardfold.internal.routine.value;

import io.shardfold.internal.sql.SqlText;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * What a statement gave, read whole.
 *
 * @param type a record with its columns, or null if it gives no rows
 * @param count the rows that it gave or changed
 */
public record Table(@Nullable Type type, List<Value> rows, long count) {
    /** A server does not describe the fields of an anonymous record, so their number is taken from the rows. */
    public static Table of(Type type, List<Value> rows) {
        List<Type.Field> columns = new ArrayList<>(type.fields());
        for (int i = 0; i < columns.size(); i++) {
            int position = i;
            if (columns.get(i).type().equals(Type.RECORD)) {
                int width = rows.stream()
                        .mapToInt(row -> row.fields().get(position).texts().size())
                        .max()
                        .orElse(0);
                List<Type.Field> fields = IntStream.rangeClosed(1, width)
                        .mapToObj(n -> new Type.Field("f" + n, Type.UNKNOWN))
                        .toList();
                columns.set(i, new Type.Field(columns.get(i).name(), Type.record(fields)));
            }
        }
        Type known = Type.record(columns);
        return new Table(
                known, rows.stream().map(row -> new Value(known, row.text())).toList(), rows.size());
    }

    /** One column of these values. */
    public static Table column(String name, Type type, List<Value> values) {
        Type row = Type.record(List.of(new Type.Field(name, type)));
        return of(
                row,
                values.stream()
                        .map(value -> Value.row(row, Collections.singletonList(value.text())))
                        .toList());
    }

    /** The type of its rows, for a statement that is known to give some. */
    public Type rowType() {
        return Objects.requireNonNull(type);
    }

    /** Its rows as JSON. A row, and an anonymous record in it, is an array of texts. */
    public String json() {
        return "[" + SqlText.list(rows, Table::json) + "]";
    }

    private static String json(Value row) {
        return "["
                + SqlText.list(
                        row.fields(),
                        field -> field.type().isRecord() && !field.isNull() ? json(field) : json(field.text()))
                + "]";
    }

    public static String json(@Nullable String text) {
        if (text == null) {
            return "null";
        }
        StringBuilder quoted = new StringBuilder("\"");
        text.chars()
                .forEach(c -> quoted.append(
                        c < ' ' || c == '"' || c == '\\' ? "\\u%04x".formatted(c) : String.valueOf((char) c)));
        return quoted.append('"').toString();
    }
}
