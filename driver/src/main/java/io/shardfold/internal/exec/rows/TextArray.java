package io.shardfold.internal.exec.rows;

import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.metadata.KeyKind;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One column of rows that pass from one server to another, in the text of a PostgreSQL array. Each element is NULL or is in quotes. */
public record TextArray(String value) implements Parameter {
    private static final String NULL = "NULL";

    /** Adds one element and the comma after it, and gives their length. */
    static int append(StringBuilder elements, @Nullable String value) {
        int before = elements.length();
        if (value == null) {
            elements.append(NULL);
        } else if (value.indexOf('"') < 0 && value.indexOf('\\') < 0) {
            elements.append('"').append(value).append('"');
        } else {
            elements.append('"')
                    .append(value.replace("\\", "\\\\").replace("\"", "\\\""))
                    .append('"');
        }
        return elements.append(',').length() - before;
    }

    /** The array of the elements that {@link #append} has put there. */
    static TextArray ofElements(StringBuilder elements) {
        return new TextArray("{" + elements.substring(0, Math.max(0, elements.length() - 1)) + "}");
    }

    static TextArray concat(List<TextArray> parts) {
        return parts.size() == 1
                ? parts.get(0)
                : new TextArray(parts.stream()
                        .map(part -> part.value.substring(1, part.value.length() - 1))
                        .filter(elements -> !elements.isEmpty())
                        .collect(Collectors.joining(",", "{", "}")));
    }

    public static TextArray of(List<? extends @Nullable String> values) {
        StringBuilder elements = new StringBuilder();
        values.forEach(value -> append(elements, value));
        return ofElements(elements);
    }

    /** The bucket of each element as a key of this kind. That of one with escapes is unknown. */
    int[] buckets(KeyKind kind) {
        IntStream.Builder buckets = IntStream.builder();
        for (int start = 1; start < value.length() - 1; ) {
            int end = endOfElement(start);
            String element = value.charAt(start) == '"' ? value.substring(start + 1, end - 1) : null;
            buckets.add(element != null && element.indexOf('\\') >= 0 ? KeyKind.UNKNOWN : kind.bucket(element));
            start = end + 1;
        }
        return buckets.build().toArray();
    }

    /** Deals the elements out to so many arrays. Each goes to those that {@code takers} lists at its position. */
    List<TextArray> divide(int shares, int[][] takers) {
        List<StringBuilder> elements =
                Stream.generate(StringBuilder::new).limit(shares).toList();
        for (int start = 1, position = 0; start < value.length() - 1; position++) {
            int end = endOfElement(start);
            for (int share : takers[position]) {
                elements.get(share).append(value, start, end).append(',');
            }
            start = end + 1;
        }
        return elements.stream().map(TextArray::ofElements).toList();
    }

    private int endOfElement(int start) {
        if (value.charAt(start) != '"') {
            return start + NULL.length();
        }
        int at = start + 1;
        while (value.charAt(at) != '"') {
            at += value.charAt(at) == '\\' ? 2 : 1;
        }
        return at + 1;
    }

    @Override
    public void bind(PreparedStatement statement, int index) throws SQLException {
        new Untyped(value).bind(statement, index);
    }

    @Override
    public Object type() {
        return Untyped.class;
    }
}
