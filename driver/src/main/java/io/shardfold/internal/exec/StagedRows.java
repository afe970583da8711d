package io.shardfold.internal.exec;

import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.metadata.Node;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The rows of a stage, kept column by column in the text of PostgreSQL's arrays, ready to be sent on. */
final class StagedRows {
    private final int columns;
    private final Budget budget;

    /** By server, so that the same rows come in the same order each time. */
    private final Map<Integer, Share> shares = new ConcurrentSkipListMap<>();

    private static final class Share {
        private final List<StringBuilder> arrays = new ArrayList<>();
        private long rows;
        private long bytes;
    }

    StagedRows(int columns, Budget budget) {
        this.columns = columns;
        this.budget = budget;
    }

    /** Reads and closes a result whose values are text, and gives its number of rows as a count. */
    Result add(Node server, Result result) throws SQLException {
        if (!result.hasRows()) {
            return result;
        }
        Share share = new Share();
        for (int i = 0; i < Math.max(1, columns); i++) {
            share.arrays.add(new StringBuilder());
        }
        try (result) {
            Result.Order cursor = result.cursor();
            for (ResultSet row = cursor.next(); row != null; row = cursor.next()) {
                long bytes = 0;
                for (int i = 0; i < share.arrays.size(); i++) {
                    bytes += append(share.arrays.get(i), columns == 0 ? null : row.getString(i + 1));
                }
                share.rows++;
                share.bytes += bytes;
                budget.take(1, bytes);
            }
        }
        shares.put(server.id(), share);
        return Result.ofCount(share.rows);
    }

    /** Adds one element and the comma after it, and gives their length. */
    static int append(StringBuilder array, @Nullable String value) {
        int before = array.length();
        if (value == null) {
            array.append("NULL,");
        } else if (value.indexOf('"') < 0 && value.indexOf('\\') < 0) {
            array.append('"').append(value).append("\",");
        } else {
            array.append('"')
                    .append(value.replace("\\", "\\\\").replace("\"", "\\\""))
                    .append("\",");
        }
        return array.length() - before;
    }

    /** The array of these values. */
    static Parameter array(List<String> values) {
        StringBuilder elements = new StringBuilder();
        values.forEach(value -> append(elements, value));
        return close(List.of(elements));
    }

    private static Parameter close(List<StringBuilder> parts) {
        StringBuilder array =
                new StringBuilder(parts.stream().mapToInt(StringBuilder::length).sum() + 2).append('{');
        parts.forEach(array::append);
        array.setLength(Math.max(1, array.length() - 1));
        return new Parameter.Untyped(array.append('}').toString());
    }

    long mostFromOneServer() {
        return shares.values().stream().mapToLong(share -> share.rows).max().orElse(0);
    }

    /** One array for each column. */
    List<Parameter> parameters() {
        return IntStream.range(0, Math.max(1, columns))
                .mapToObj(i -> close(shares.values().stream()
                        .map(share -> share.arrays.get(i))
                        .toList()))
                .toList();
    }

    void release() {
        shares.values().forEach(share -> budget.giveBack(share.rows, share.bytes));
        shares.clear();
    }
}
