package io.shardfold.internal.plan;

import io.shardfold.internal.metadata.Quote;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;

/** Collects the stages of one rewrite, and writes the SQL that reads their rows back. */
final class Stages {
    private final Draft draft;
    private final List<Plan.Stage> stages = new ArrayList<>();
    private int free;

    Stages(Draft draft) {
        this.draft = draft;
        this.free = draft.freeParameter;
    }

    /** Rows that a stage has made. */
    record Rows(List<ColumnType> columns, int firstParameter) {
        /** A query that gives them, in their order, under the names of their columns. */
        String select() {
            return select(Map.of(), List.of());
        }

        /** {@code constants} stand in place of some columns, by position, and {@code more} are further items. */
        String select(Map<Integer, String> constants, List<String> more) {
            List<String> items = new ArrayList<>();
            StringJoiner arrays = new StringJoiner(", ").setEmptyValue("CAST($" + firstParameter + " AS text[])");
            StringJoiner names = new StringJoiner(", ", " (", ")").setEmptyValue("");
            for (int i = 0; i < columns.size(); i++) {
                ColumnType column = columns.get(i);
                String value = "CAST(u.c%d AS %s)%s"
                        .formatted(i, column.sql(), column.collation() == null ? "" : " COLLATE " + column.collation());
                items.add(constants.getOrDefault(i, value) + " AS " + Quote.name(column.name()));
                arrays.add("CAST($%d AS %s)"
                        .formatted(firstParameter + i, column.array() == null ? "text[]" : column.array()));
                names.add("c" + i);
            }
            items.addAll(more);
            return "SELECT %s FROM unnest(%s)%s u%s"
                    .formatted(String.join(", ", items), arrays, more.isEmpty() ? "" : " WITH ORDINALITY", names);
        }
    }

    static boolean canTravel(List<ColumnType> columns) {
        return columns.stream().allMatch(ColumnType::canTravel);
    }

    /** Plans a query as a stage. */
    Rows add(String reason, String query, List<ColumnType> columns, boolean small) throws SQLException {
        return add(reason, plan(query), columns, small);
    }

    Rows add(String reason, Plan plan, List<ColumnType> columns, boolean small) {
        Rows rows = new Rows(columns, free);
        stages.add(new Plan.Stage(reason, plan, free, columns.size(), small));
        free += Math.max(1, columns.size());
        return rows;
    }

    /** Plans a text that may read the stages so far. */
    Plan plan(String text) throws SQLException {
        return draft.planner.plan(text, free);
    }

    /** The stages, and then this text. */
    Plan then(String rest) throws SQLException {
        return then(plan(rest));
    }

    Plan then(Plan rest) {
        return stages.isEmpty() ? rest : new Plan.Staged(List.copyOf(stages), rest);
    }
}
