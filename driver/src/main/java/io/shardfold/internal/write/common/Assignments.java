package io.shardfold.internal.write.common;

import io.shardfold.internal.core.Refusal;
import io.shardfold.internal.exec.rows.TextRows;
import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.sql.Routines;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.SqlText;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Walk;
import io.shardfold.internal.sql.tree.Write;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** The SET list of an UPDATE, a DO UPDATE or a MERGE, taken apart into one value for each column of the table. */
public final class Assignments {
    /**
     * @param column null if the relation has no such column to write
     * @param written the value as the user wrote it, which for {@code (a, b) = (SELECT ...)} is the whole subquery
     * @param partial whether only an element or a field is assigned
     */
    public record Item(@Nullable Column column, Expr written, String sql, ExpressionNeeds needs, boolean partial) {}

    public static final Refusal PARTIAL = new Refusal(
            "this write is done in steps, and cannot assign to an element or a field of a column",
            "Assign the column's whole value, or do it in a statement of its own.");

    private final BoundWrite bound;
    private final List<Item> items = new ArrayList<>();

    /** Whether {@link #values} evaluates a row once for each of its columns, and might get another each time. */
    private boolean splitsVolatileRow;

    public Assignments(BoundWrite bound, List<Write.Assignment> written) throws SQLException {
        this.bound = bound;
        for (Write.Assignment assignment : written) {
            for (int i = 0; i < assignment.targets().size(); i++) {
                items.add(item(assignment, i));
            }
        }
    }

    private Item item(Write.Assignment assignment, int position) throws SQLException {
        Write.Target assigned = assignment.targets().get(position);
        Column column = bound.baseColumn(assigned.column()).orElse(null);
        Expr value = assignment.value();
        if (assignment.multiple()) {
            if (!(value instanceof Expr.Operation row
                    && row.operands().size() == assignment.targets().size()
                    && row.operands().stream().noneMatch(Expr.Star.class::isInstance))) {
                splitsVolatileRow |= position > 0 && !bound.isRepeatable(value);
                return new Item(column, value, field(assignment, position), bound.needs(value), assigned.partial());
            }
            value = row.operands().get(position);
        }
        // Unlike an INSERT, an UPDATE of a view never falls back on the default of the table below.
        Optional<Column> own = bound.relation().column(assigned.column());
        if (value instanceof Expr.Default && own.isPresent()) {
            return new Item(
                    column,
                    value,
                    ColumnDefaults.sql(own.get()),
                    ExpressionNeeds.ofDefault(bound.map(), own.get()),
                    assigned.partial());
        }
        return new Item(column, value, bound.text(value), bound.needs(value), assigned.partial());
    }

    private String field(Write.Assignment assignment, int position) {
        String names = SqlText.list(assignment.targets().size(), i -> "f" + i);
        Expr value = assignment.value();
        String query = value instanceof Expr.Subquery subquery
                ? bound.text(subquery.query().span())
                : "SELECT " + SqlText.list(value.operands(), operand -> bound.text(operand.span()));
        return "(SELECT shardfold_fields.f%d FROM (%s) shardfold_fields (%s))".formatted(position, query, names);
    }

    /** False if a column cannot be written, or not with that value. */
    public boolean isValid() {
        return items.stream()
                .allMatch(item -> item.column() != null
                        && (item.written() instanceof Expr.Default
                                || !item.column().isComputed()));
    }

    /** The columns that are assigned whole. */
    public List<Column> columns() {
        return items.stream()
                .filter(item -> !item.partial())
                .map(item -> Objects.requireNonNull(item.column()))
                .toList();
    }

    /** The new value of each of those, as an expression over the statement's tables. */
    public List<String> values() {
        return items.stream()
                .filter(item -> !item.partial())
                .map(item -> TextRows.cast(item.sql(), Objects.requireNonNull(item.column())))
                .toList();
    }

    /** What keeps these assignments from being made with values that the client holds. */
    public Optional<Refusal> whyNotStore() {
        if (items.stream().anyMatch(Item::partial)) {
            return Optional.of(PARTIAL);
        }
        if (splitsVolatileRow) {
            return Optional.of(new Refusal(
                    "this write is done in steps, and cannot assign several columns from a subquery with a volatile function",
                    "Assign each column its own value, or join the subquery in FROM."));
        }
        return columns().stream()
                .filter(column -> column.generation() == Column.Generation.IDENTITY_ALWAYS)
                .findFirst()
                .map(column -> new Refusal(
                        "column %s is GENERATED ALWAYS, so a node cannot be given a new value for it"
                                .formatted(column.name()),
                        "Alter it to GENERATED BY DEFAULT for this update."));
    }

    /** False if the key is not assigned, or gets what a condition on the row says that it already has. */
    public boolean mayChangeKey(@Nullable Expr condition) {
        Optional<Item> assigned = toKey();
        if (assigned.isEmpty()) {
            return false;
        }
        List<String> known = new ArrayList<>();
        equalities(bound, condition, (column, value) -> {
            if (column.equals(assigned.get().column()) && bound.isRepeatable(value)) {
                known.add(bound.text(value));
            }
        });
        return !known.contains(assigned.get().sql());
    }

    /** Reports each column of the target that a condition requires to equal some value. */
    public static void equalities(BoundWrite bound, @Nullable Expr condition, BiConsumer<Column, Expr> found) {
        if (condition instanceof Expr.Operation and && and.operator().equals("AND")) {
            and.operands().forEach(operand -> equalities(bound, operand, found));
        } else if (condition instanceof Expr.Operation equal
                && equal.operator().equals("=")
                && equal.operands().size() == 2) {
            for (int side = 0; side < 2; side++) {
                Expr other = equal.operands().get(1 - side);
                bound.baseColumn(equal.operands().get(side)).ifPresent(column -> found.accept(column, other));
            }
        }
    }

    /** The assignment that may change the shard key. */
    public Optional<Item> toKey() {
        if (!bound.isShardedTable()) {
            return Optional.empty();
        }
        Column key = bound.key();
        return items.stream()
                .filter(item -> key.equals(item.column())
                        && bound.baseColumn(item.written()).filter(key::equals).isEmpty())
                .findFirst();
    }

    /** Whether a value calls for home row by row, as {@code nextval} does. The planner can stage only what is read. */
    public boolean needHomeForEachRow() {
        return items.stream()
                .anyMatch(item -> item.written() instanceof Expr.Default
                        ? item.needs().central() || item.needs().hiddenClock()
                        : callsHome(bound.map(), item.written()));
    }

    public static boolean callsHome(ShardMap map, Expr value) {
        return Walk.all(value, Object.class).stream().anyMatch(part -> Routines.of(map, part)
                .filter(routine -> routine.reach().home() && routine.isVolatile())
                .isPresent());
    }

    /** Replaces each DEFAULT that needs more than its node by its expression, where the planner sees it, and gives those needs. */
    public ExpressionNeeds spellOutDefaults(Splice text) {
        ExpressionNeeds all = ExpressionNeeds.NONE;
        for (Item item : items) {
            if (item.written() instanceof Expr.Default && !item.needs().equals(ExpressionNeeds.NONE)) {
                text.replace(item.written().span(), "(" + item.sql() + ")");
                all = all.and(item.needs());
            }
        }
        return all;
    }
}
