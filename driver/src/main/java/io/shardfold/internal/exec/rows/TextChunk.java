package io.shardfold.internal.exec.rows;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Some rows, as one text for each column. Each value has a control character before it, which a server splits at several
 * times faster than it reads an array. {@code shardfold.chunk_values} is the other side of this form.
 */
record TextChunk(int rows, List<String> columns) {
    /** The garbage collector of a small heap is slow to free larger objects. */
    static final int USUAL_BYTES = 128 << 10;

    private static final char NEXT = '\1';
    private static final char NULL = '\2';

    /** Stands before a letter that takes the place of one of these three characters. */
    private static final char ESCAPE = '\3';

    /** Among the takers of {@link #divide}. */
    static final int NOBODY = -1;

    static final int EVERYBODY = -2;

    static final class Builder {
        private final StringBuilder[] columns;
        private int rows;
        private long bytes;

        Builder(int width) {
            this.columns = new StringBuilder[width];
            Arrays.setAll(columns, column -> new StringBuilder());
        }

        void add(@Nullable String[] row) {
            for (int i = 0; i < columns.length; i++) {
                bytes += append(columns[i], row[i]);
            }
            // Rows without columns must fill a chunk too.
            bytes += columns.length == 0 ? 1 : 0;
            rows++;
        }

        long bytes() {
            return bytes;
        }

        /** The rows so far. It then starts again, with the room that it has. */
        TextChunk build() {
            TextChunk chunk = new TextChunk(
                    rows, Stream.of(columns).map(StringBuilder::toString).toList());
            Stream.of(columns).forEach(column -> column.setLength(0));
            rows = 0;
            bytes = 0;
            return chunk;
        }
    }

    /** Gives the length of what it has added. */
    private static int append(StringBuilder column, @Nullable String value) {
        int before = column.length();
        column.append(NEXT);
        if (value == null) {
            column.append(NULL);
        } else if (needsEscapes(value)) {
            column.append(value.replace("\3", "\3c").replace("\1", "\3a").replace("\2", "\3b"));
        } else {
            column.append(value);
        }
        return column.length() - before;
    }

    private static boolean needsEscapes(String value) {
        return value.indexOf(NEXT) >= 0 || value.indexOf(NULL) >= 0 || value.indexOf(ESCAPE) >= 0;
    }

    /** The rows whose columns are these arrays. */
    static TextChunk of(List<TextArray> arrays) {
        int rows = 0;
        List<String> columns = new ArrayList<>();
        for (TextArray array : arrays) {
            List<@Nullable String> values = array.elements();
            StringBuilder column = new StringBuilder();
            values.forEach(value -> append(column, value));
            columns.add(column.toString());
            rows = values.size();
        }
        return new TextChunk(rows, columns);
    }

    /** The rows of all, of which there is at least one, in their order. */
    static TextChunk concat(List<TextChunk> parts) {
        return parts.size() == 1
                ? parts.get(0)
                : new TextChunk(
                        parts.stream().mapToInt(TextChunk::rows).sum(),
                        IntStream.range(0, parts.get(0).columns.size())
                                .mapToObj(i -> parts.stream()
                                        .map(part -> part.columns.get(i))
                                        .collect(Collectors.joining()))
                                .toList());
    }

    /** About how many it takes. Each character counts as one. */
    long bytes() {
        return columns.stream().mapToLong(String::length).sum();
    }

    List<@Nullable String> values(int position) {
        String column = columns.get(position);
        boolean escaped = column.indexOf(ESCAPE) >= 0;
        List<@Nullable String> values = new ArrayList<>(rows);
        for (int start = 0, end; start < column.length(); start = end) {
            end = endOfValue(column, start);
            String value = column.substring(start + 1, end);
            if (!value.isEmpty() && value.charAt(0) == NULL) {
                values.add(null);
            } else {
                values.add(
                        escaped
                                ? value.replace("\3a", "\1")
                                        .replace("\3b", "\2")
                                        .replace("\3c", "\3")
                                : value);
            }
        }
        return values;
    }

    /** About how many a row adds. */
    static long bytesOf(@Nullable String[] row) {
        long bytes = row.length;
        for (String value : row) {
            bytes += value == null ? 1 : value.length();
        }
        return bytes;
    }

    List<@Nullable String[]> asRows() {
        List<@Nullable String[]> all = Stream.<@Nullable String[]>generate(() -> new String[columns.size()])
                .limit(rows)
                .toList();
        for (int column = 0; column < columns.size(); column++) {
            List<@Nullable String> values = values(column);
            for (int row = 0; row < rows; row++) {
                all.get(row)[column] = values.get(row);
            }
        }
        return all;
    }

    /** The same rows with nothing in the columns that fail the test. */
    TextChunk keeping(IntPredicate used) {
        return new TextChunk(
                rows,
                IntStream.range(0, columns.size())
                        .mapToObj(i -> used.test(i) ? columns.get(i) : "")
                        .toList());
    }

    /** Deals the rows out to so many chunks. {@code takers} has the position of the one for each row. */
    List<TextChunk> divide(int shares, int[] takers) {
        List<List<String>> divided =
                columns.stream().map(column -> divide(column, shares, takers)).toList();
        int[] counts = new int[shares];
        int forAll = 0;
        for (int taker : takers) {
            if (taker >= 0) {
                counts[taker]++;
            } else if (taker == EVERYBODY) {
                forAll++;
            }
        }
        List<TextChunk> chunks = new ArrayList<>();
        for (int share = 0; share < shares; share++) {
            int own = share;
            chunks.add(new TextChunk(
                    counts[share] + forAll,
                    divided.stream().map(column -> column.get(own)).toList()));
        }
        return chunks;
    }

    private static List<String> divide(String column, int shares, int[] takers) {
        StringBuilder[] parts = new StringBuilder[shares];
        Arrays.setAll(parts, share -> new StringBuilder(column.length() / shares * 5 / 4));
        for (int start = 0, row = 0, end; start < column.length(); start = end, row++) {
            end = endOfValue(column, start);
            if (takers[row] >= 0) {
                // A whole string is copied in one go, and a part of one a character at a time.
                parts[takers[row]].append(column.substring(start, end));
            } else if (takers[row] == EVERYBODY) {
                for (StringBuilder part : parts) {
                    part.append(column, start, end);
                }
            }
        }
        return Stream.of(parts).map(StringBuilder::toString).toList();
    }

    private static int endOfValue(String column, int start) {
        int next = column.indexOf(NEXT, start + 1);
        return next < 0 ? column.length() : next;
    }
}
