package io.shardfold.internal.planner.stage;

import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.planner.analysis.ColumnType;
import io.shardfold.internal.planner.analysis.NameAllocator;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.planner.bind.ShareLabel;
import io.shardfold.internal.sql.SqlText;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/**
 * Rows that a stage has made, as the steps after it read them: from one array parameter for each column. The binder knows
 * this form as {@link Range#stageParameters a stage}. Only our own SQL is in the scope of its names.
 */
public record StagedTable(List<ColumnType> columns, int firstParameter) {

    /** The same rows under the names that a range gives their columns. */
    StagedTable namedAs(Range range) {
        return new StagedTable(
                IntStream.range(0, columns.size())
                        .mapToObj(i -> columns.get(i).named(range.vars().get(i).name()))
                        .toList(),
                firstParameter);
    }

    /** A query that gives them, in their order, under the names of their columns. */
    public String select() {
        return select(Map.of(), List.of());
    }

    /** A query that gives all but the last columns. It puts those in a setting, as an array, whenever a row is read. */
    public String selectNoting(int noted, String setting) {
        int shown = columns.size() - noted;
        return "SELECT %s FROM (%s) held (%s) WHERE pg_catalog.set_config(%s, CAST(ARRAY[%s] AS text), true) IS NOT NULL"
                .formatted(
                        SqlText.list(
                                shown,
                                i -> "c" + i + " AS "
                                        + Quote.name(columns.get(i).name())),
                        select(),
                        SqlText.list(columns.size(), i -> "c" + i),
                        Quote.literal(setting),
                        SqlText.list(noted, i -> "CAST(c" + (shown + i) + " AS text)"));
    }

    /** A query that gives the columns at these positions from a share, and does not carry the others. */
    public String select(List<Integer> positions, ShareLabel share) {
        return select(positions, Map.of(), List.of(), share.sql());
    }

    /** A query that gives the columns at these positions, and does not carry the others. */
    String select(List<Integer> positions) {
        return select(positions, Map.of(), List.of(), Range.STAGE);
    }

    /** {@code constants} stand in place of some columns, by position, and {@code more} are further items. */
    public String select(Map<Integer, String> constants, List<String> more) {
        return select(IntStream.range(0, columns.size()).boxed().toList(), constants, more, Range.STAGE);
    }

    /** Only the columns that pass the test name their collation. The others have theirs as a table's columns do. */
    String selectInsisting(Map<Integer, String> constants, IntPredicate insists, NameAllocator names) {
        StringJoiner items = new StringJoiner(", ");
        for (int i = 0; i < columns.size(); i++) {
            String collation = Objects.requireNonNullElse(columns.get(i).collation(), "pg_catalog.\"default\"");
            items.add(constants.getOrDefault(i, names.column(i) + (insists.test(i) ? " COLLATE " + collation : ""))
                    + " AS " + Quote.name(columns.get(i).name()));
        }
        return "SELECT " + items + " FROM " + numbered(names);
    }

    /** An entry of FROM whose columns are known by their position, as {@link NameAllocator#column} gives them. */
    public String numbered(NameAllocator names) {
        return "(" + new StagedTable(names.numbered(columns), firstParameter).select() + ") AS " + names.rows();
    }

    private String select(List<Integer> positions, Map<Integer, String> constants, List<String> more, String label) {
        List<String> items = new ArrayList<>();
        StringJoiner arrays = new StringJoiner(", ").setEmptyValue("CAST($" + firstParameter + " AS text[])");
        StringJoiner names = new StringJoiner(", ", " (", ")").setEmptyValue("");
        for (int i : positions) {
            ColumnType column = columns.get(i);
            String name = "c" + items.size();
            items.add(constants.getOrDefault(i, column.readElement(name)) + " AS " + Quote.name(column.name()));
            arrays.add("CAST($%d AS %s)"
                    .formatted(firstParameter + i, column.array() == null ? "text[]" : column.array()));
            names.add(name);
        }
        items.addAll(more);
        return "SELECT %s FROM unnest(%s)%s %s%s"
                .formatted(String.join(", ", items), arrays, more.isEmpty() ? "" : " WITH ORDINALITY", label, names);
    }
}
