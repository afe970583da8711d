package io.shardfold.internal.plan;

import io.shardfold.internal.metadata.Quote;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;

/** Rows that a stage has made, as the steps after it read them: from one array parameter for each column. */
public record StagedTable(List<ColumnType> columns, int firstParameter) {
    /** A query that gives them, in their order, under the names of their columns. */
    public String select() {
        return select(Map.of(), List.of());
    }

    /** {@code constants} stand in place of some columns, by position, and {@code more} are further items. */
    String select(Map<Integer, String> constants, List<String> more) {
        List<String> items = new ArrayList<>();
        StringJoiner arrays = new StringJoiner(", ").setEmptyValue("CAST($" + firstParameter + " AS text[])");
        StringJoiner names = new StringJoiner(", ", " (", ")").setEmptyValue("");
        for (int i = 0; i < columns.size(); i++) {
            ColumnType column = columns.get(i);
            items.add(constants.getOrDefault(i, column.read("u.c" + i)) + " AS " + Quote.name(column.name()));
            arrays.add("CAST($%d AS %s)"
                    .formatted(firstParameter + i, column.array() == null ? "text[]" : column.array()));
            names.add("c" + i);
        }
        items.addAll(more);
        return "SELECT %s FROM unnest(%s)%s u%s"
                .formatted(String.join(", ", items), arrays, more.isEmpty() ? "" : " WITH ORDINALITY", names);
    }
}
