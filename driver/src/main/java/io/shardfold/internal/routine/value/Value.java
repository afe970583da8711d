package io.shardfold.internal.routine.value;

import io.shardfold.internal.metadata.Quote;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A value in the text that PostgreSQL gives it, or NULL. */
public record Value(Type type, @Nullable String text) {
    public static Value of(boolean truth) {
        return new Value(Type.BOOLEAN, truth ? "t" : "f");
    }

    public static Value of(@Nullable String text) {
        return new Value(Type.TEXT, text);
    }

    public static Value nullOf(Type type) {
        return new Value(type, null);
    }

    /** A row with these texts in its fields. */
    public static Value row(Type type, List<@Nullable String> fields) {
        StringJoiner text = new StringJoiner(",", "(", ")");
        for (String field : fields) {
            boolean quoted = field != null
                    && (field.isEmpty() || field.chars().anyMatch(c -> "\"\\(), \t\n\r\f\013".indexOf(c) >= 0));
            text.add(
                    field == null
                            ? ""
                            : quoted ? '"' + field.replace("\\", "\\\\").replace("\"", "\"\"") + '"' : field);
        }
        return new Value(type, text.toString());
    }

    public boolean isNull() {
        return text == null;
    }

    public boolean isTrue() {
        return "t".equals(text);
    }

    /** The texts of a row's fields. Those of a NULL row are NULL. */
    public List<@Nullable String> texts() {
        if (text == null) {
            return new ArrayList<>(
                    Collections.<@Nullable String>nCopies(type.fields().size(), null));
        }
        List<@Nullable String> fields = new ArrayList<>();
        StringBuilder field = new StringBuilder();
        boolean quoted = false;
        for (int i = 1, start = 1; i < text.length(); i++) {
            char c = text.charAt(i);
            if (c == '\\' || (quoted && text.startsWith("\"\"", i))) {
                field.append(text.charAt(++i));
            } else if (c == '"') {
                quoted = !quoted;
            } else if (!quoted && (c == ',' || c == ')')) {
                fields.add(i == start ? null : field.toString());
                field.setLength(0);
                start = i + 1;
            } else {
                field.append(c);
            }
        }
        return fields;
    }

    /** The fields of a row. Where their types are not known, they are as literals would be. */
    public List<Value> fields() {
        List<@Nullable String> texts = texts();
        return IntStream.range(0, texts.size())
                .mapToObj(i -> new Value(
                        i < type.fields().size() ? type.fields().get(i).type() : Type.UNKNOWN, texts.get(i)))
                .toList();
    }

    public Value withField(int position, @Nullable String value) {
        List<@Nullable String> texts = texts();
        texts.set(position, value);
        return row(type, texts);
    }

    /** SQL for it that needs no parameter. */
    public String literal() {
        return type.equals(Type.UNKNOWN)
                ? Quote.literal(text)
                : "CAST(%s AS %s)".formatted(Quote.literal(text), type.sql());
    }
}
