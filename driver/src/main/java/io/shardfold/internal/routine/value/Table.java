package io.shardfold.internal.routine.value;

import io.shardfold.internal.sql.SqlText;
import java.util.ArrayList;
import java.util.HexFormat;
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
    public static Table of(Type type, List<Value> rows) {
        Type known = fitted(type, rows);
        return new Table(
                known, rows.stream().map(row -> new Value(known, row.text())).toList(), rows.size());
    }

    /** A server does not describe the fields of an anonymous record, so their number is taken from the rows. */
    static Type fitted(Type type, List<Value> rows) {
        List<Type.Field> columns = new ArrayList<>(type.fields());
        for (int i = 0; i < columns.size(); i++) {
            int position = i;
            Type column = columns.get(i).type();
            if (column.equals(untyped(column.fields().size()))) {
                int width = rows.stream()
                        .mapToInt(row -> row.fields().get(position).texts().size())
                        .reduce(column.fields().size(), Math::max);
                columns.set(i, new Type.Field(columns.get(i).name(), untyped(width)));
            }
        }
        return Type.record(columns);
    }

    private static Type untyped(int width) {
        return Type.record(IntStream.rangeClosed(1, width)
                .mapToObj(n -> new Type.Field("f" + n, Type.UNKNOWN))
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

    static String json(Value row) {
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
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            if (c < ' ' || c == '"' || c == '\\') {
                quoted.append("\\u").append(HexFormat.of().toHexDigits(c));
            } else {
                quoted.append(c);
            }
        }
        return quoted.append('"').toString();
    }
}
