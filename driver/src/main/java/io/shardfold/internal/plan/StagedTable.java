package io.shardfold.internal.plan;

import io.shardfold.internal.metadata.KeyKind;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.plan.bind.Block;
import io.shardfold.internal.plan.bind.Range;
import io.shardfold.internal.plan.bind.Var;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.From;
import io.shardfold.internal.sql.tree.Walk;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Rows that a stage has made, as the steps after it read them: from one array parameter for each column. */
public record StagedTable(List<ColumnType> columns, int firstParameter) {
    private static final String TEXT = "(text|character varying(\\(\\d+\\))?)";

    /** A query that gives them, in their order, under the names of their columns. */
    public String select() {
        return select(Map.of(), List.of());
    }

    /** Whether a range has the form in which {@link #select} reads staged rows. */
    static boolean isReadBy(Range range) {
        return range.syntax() instanceof From.Functions from
                && from.calls().get(0) instanceof Expr.Call call
                && call.function().equals("unnest")
                && range.label().equals("u")
                && call.arguments().stream()
                        .allMatch(
                                array -> array instanceof Expr.Cast cast && cast.operand() instanceof Expr.Placeholder);
    }

    /** A column's kind. The binder gives a cast to text none, but a staged one without COLLATE has the default collation. */
    static @Nullable KeyKind kindOf(Var var) {
        Range range = var.range();
        Block body = range == null ? null : range.body();
        boolean stagedText =
                range != null && body != null && givesText(body, range.vars().indexOf(var));
        return stagedText ? KeyKind.TEXT : var.kind();
    }

    /** The array's own type is checked too, since an application can write this form over a domain with a collation. */
    private static boolean givesText(Block block, int position) {
        if (!(block.input() instanceof Range input
                && isReadBy(input)
                && position >= 0
                && position < block.outputs().size()
                && block.outputs().get(position).expr() instanceof Expr.Cast cast
                && cast.type().matches(TEXT))) {
            return false;
        }
        List<Expr.Cast> arrays = Walk.all(input.syntax(), Expr.Cast.class);
        int column = input.vars().indexOf(block.var(cast.operand()));
        return column >= 0
                && column < arrays.size()
                && arrays.get(column).type().matches(TEXT + "\\[]");
    }

    /** A query that gives the columns at these positions, and does not carry the others. */
    String select(List<Integer> positions) {
        return select(positions, Map.of(), List.of());
    }

    /** {@code constants} stand in place of some columns, by position, and {@code more} are further items. */
    String select(Map<Integer, String> constants, List<String> more) {
        return select(IntStream.range(0, columns.size()).boxed().toList(), constants, more);
    }

    /** Only the columns that pass the test name their collation. The others have theirs as a table's columns do. */
    String selectInsisting(Map<Integer, String> constants, IntPredicate insists) {
        StringJoiner items = new StringJoiner(", ");
        for (int i = 0; i < columns.size(); i++) {
            String collation = Objects.requireNonNullElse(columns.get(i).collation(), "pg_catalog.\"default\"");
            items.add(constants.getOrDefault(i, Remainder.column(i) + (insists.test(i) ? " COLLATE " + collation : ""))
                    + " AS " + Quote.name(columns.get(i).name()));
        }
        return "SELECT %s FROM (%s) AS %s"
                .formatted(
                        items, new StagedTable(Remainder.numbered(columns), firstParameter).select(), Remainder.LABEL);
    }

    private String select(List<Integer> positions, Map<Integer, String> constants, List<String> more) {
        List<String> items = new ArrayList<>();
        StringJoiner arrays = new StringJoiner(", ").setEmptyValue("CAST($" + firstParameter + " AS text[])");
        StringJoiner names = new StringJoiner(", ", " (", ")").setEmptyValue("");
        for (int i : positions) {
            ColumnType column = columns.get(i);
            String name = "c" + items.size();
            items.add(constants.getOrDefault(i, column.read("u." + name)) + " AS " + Quote.name(column.name()));
            arrays.add("CAST($%d AS %s)"
                    .formatted(firstParameter + i, column.array() == null ? "text[]" : column.array()));
            names.add(name);
        }
        items.addAll(more);
        return "SELECT %s FROM unnest(%s)%s u%s"
                .formatted(String.join(", ", items), arrays, more.isEmpty() ? "" : " WITH ORDINALITY", names);
    }
}
