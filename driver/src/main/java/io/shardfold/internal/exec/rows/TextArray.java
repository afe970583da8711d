package io.shardfold.internal.exec.rows;

import io.shardfold.internal.core.Parameter;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One column of rows that pass from one server to another, in the text of a PostgreSQL array. Each element is NULL or is in quotes. */
public record TextArray(String value) implements Parameter {
    private static final String NULL = "NULL";

    public static TextArray of(List<? extends @Nullable String> values) {
        StringBuilder text = new StringBuilder("{");
        values.forEach(value -> append(text, value));
        return closed(text);
    }

    /** One column of the rows of all these chunks. */
    static TextArray of(List<TextChunk> chunks, int column) {
        StringBuilder text = new StringBuilder("{");
        chunks.forEach(chunk -> chunk.values(column).forEach(value -> append(text, value)));
        return closed(text);
    }

    private static void append(StringBuilder text, @Nullable String value) {
        if (text.length() > 1) {
            text.append(',');
        }
        if (value == null) {
            text.append(NULL);
        } else if (value.indexOf('"') < 0 && value.indexOf('\\') < 0) {
            text.append('"').append(value).append('"');
        } else {
            text.append('"')
                    .append(value.replace("\\", "\\\\").replace("\"", "\\\""))
                    .append('"');
        }
    }

    private static TextArray closed(StringBuilder text) {
        return new TextArray(text.append('}').toString());
    }

    List<@Nullable String> elements() {
        List<@Nullable String> elements = new ArrayList<>();
        for (int start = 1, end; start < value.length() - 1; start = end + 1) {
            if (value.charAt(start) == '"') {
                StringBuilder element = new StringBuilder();
                end = readQuoted(start, element);
                elements.add(element.toString());
            } else {
                end = start + NULL.length();
                elements.add(null);
            }
        }
        return elements;
    }

    /** Gives the offset after the closing quote. */
    private int readQuoted(int start, StringBuilder element) {
        int at = start + 1;
        while (value.charAt(at) != '"') {
            at += value.charAt(at) == '\\' ? 1 : 0;
            element.append(value.charAt(at++));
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
