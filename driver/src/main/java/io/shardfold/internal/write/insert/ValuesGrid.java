package io.shardfold.internal.write.insert;

import io.shardfold.internal.exec.rows.TextRows;
import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.KeyKind;
import io.shardfold.internal.planner.bind.KeyTypes;
import io.shardfold.internal.planner.keys.ConstantKeys;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.lex.LazyList;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Walk;
import io.shardfold.internal.sql.tree.Write;
import io.shardfold.internal.write.common.Assignments;
import io.shardfold.internal.write.common.BoundWrite;
import io.shardfold.internal.write.common.ColumnDefaults;
import io.shardfold.internal.write.common.ConstantValue;
import io.shardfold.internal.write.common.ExpressionNeeds;
import io.shardfold.internal.write.common.InsertColumns;
import io.shardfold.internal.write.common.WriteContext;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The cells of an INSERT's VALUES list, with a further column for each default that the driver supplies. A cell is
 * <em>evaluated</em> if its value must be known before its row is sent, as that of {@code nextval} or of a computed
 * shard key must. The others go to the node as the user wrote them.
 */
public final class ValuesGrid {
    /**
     * @param constant its value, if it needs no evaluation and has a type that keys have
     * @param own whether the user wrote its expression
     * @param readsRows whether it has a subquery
     */
    private record Cell(
            String sql, ExpressionNeeds needs, @Nullable ConstantValue constant, boolean own, boolean readsRows) {}

    /** In a longer list, only the shard key is examined for a constant. */
    static final int MOST_KNOWN_ROWS = 5_000;

    private final BoundWrite bound;
    private final Write.Insert insert;
    private final boolean evaluateAll;
    private final List<List<Cell>> rows;
    private final InsertTemplate template;
    private final boolean verbatim;
    private final int key;

    /** Whether its subqueries would otherwise run on several servers, and so in several snapshots. */
    private final boolean readsTogether;

    /** The positions of the columns that have an evaluated cell, in the table's order, which is PostgreSQL's. */
    private final List<Integer> evaluated;

    /** With {@code evaluateAll}, every cell is evaluated and the key is always among them. */
    ValuesGrid(BoundWrite bound, Write.Insert insert, InsertColumns given, boolean evaluateAll) throws SQLException {
        this.bound = bound;
        this.insert = insert;
        this.evaluateAll = evaluateAll;
        List<List<Expr>> written = written(insert);
        InsertColumns wanted =
                given.supplying(ColumnDefaults.toSupply(bound, given, written.size() > 1 || evaluateAll));
        this.template = new InsertTemplate(bound, insert, evaluateAll ? wanted.withKey(bound.router()) : wanted);
        this.verbatim = insert.with() == null
                && (wanted.supplied().isEmpty() ? template : new InsertTemplate(bound, insert, given)).isVerbatim();
        this.key = template.columns().indexOf(bound.key().name());
        this.rows = cells(written);
        this.readsTogether = rows.size() > 1
                || rows.get(0).stream().anyMatch(cell -> cell.needs().planner());
        this.evaluated = evaluatedColumns(bound.base().columnNames());
    }

    private List<List<Cell>> cells(List<List<Expr>> written) throws SQLException {
        InsertColumns columns = template.columns();
        List<Cell> defaults = new ArrayList<>();
        for (int i = 0; i < columns.size(); i++) {
            defaults.add(defaultCell(columns.get(i), i));
        }
        return LazyList.map(written, row -> {
            List<Cell> cells = new ArrayList<>(defaults);
            for (int i = 0; i < row.size(); i++) {
                if (!ColumnDefaults.replaces(row.get(i), columns.get(i), insert.overriding())) {
                    cells.set(i, ownCell(row.get(i), i == key, columns.get(i), written.size() <= MOST_KNOWN_ROWS));
                }
            }
            return cells;
        });
    }

    private List<Integer> evaluatedColumns(List<String> tableOrder) throws SQLException {
        InsertColumns columns = template.columns();
        BitSet found = new BitSet();
        for (List<Cell> row : rows) {
            for (int i = 0; i < row.size(); i++) {
                if (isEvaluated(row.get(i), i)) {
                    found.set(i);
                }
            }
        }
        List<Integer> positions = new ArrayList<>(found.stream().boxed().toList());
        if (positions.stream().anyMatch(position -> !columns.suffix(position).isEmpty())) {
            throw Assignments.PARTIAL.toException();
        }
        if (!evaluateAll) {
            positions.sort(Comparator.comparing(
                    position -> tableOrder.indexOf(columns.get(position).name())));
        }
        return positions;
    }

    /** The rows of an INSERT whose source is a bare VALUES list, or nothing. DEFAULT VALUES is one empty row. */
    public static List<List<Expr>> written(Write.Insert insert) {
        Query source = insert.source();
        if (source == null) {
            return List.of(List.of());
        }
        if (source.body() instanceof Query.Values values
                && source.with() == null
                && source.orderBy().isEmpty()
                && source.limit() == null
                && source.locks().isEmpty()) {
            return LazyList.map(values.rows(), Expr::operands);
        }
        return List.of();
    }

    InsertTemplate template() {
        return template;
    }

    int size() {
        return rows.size();
    }

    /** Whether a node can run the statement as the user wrote it, provided that no cell is evaluated. */
    boolean isVerbatim() {
        return verbatim;
    }

    /** A row's shard key, or null if it is evaluated. */
    @Nullable
    ConstantValue key(int row) {
        return key < 0 ? ConstantValue.NULL : rows.get(row).get(key).constant();
    }

    /** Whether the client has the first row's value for this column before it sends the row. */
    boolean isKnown(String column) {
        int position = template.columns().indexOf(column);
        return position >= 0
                && (evaluated.contains(position) || rows.get(0).get(position).constant() != null);
    }

    /** A row's value for such a column, given those of its evaluated cells. Null if it is NULL or not known after all. */
    @Nullable
    Object known(int row, String column, WriteContext context, @Nullable String[] values) {
        int position = template.columns().indexOf(column);
        Cell cell = rows.get(row).get(position);
        if (isEvaluated(cell, position)) {
            return values[evaluated.indexOf(position)];
        }
        return cell.constant() == null ? null : cell.constant().value(context);
    }

    String keySql(int row) {
        return rows.get(row).get(key).sql();
    }

    /** Where the key is among the evaluated values of a row. */
    int evaluatedKey() {
        return evaluated.indexOf(key);
    }

    /** A row in parentheses. {@code value} gives the SQL for an evaluated cell, by its place among the evaluated. */
    String row(int row, IntFunction<String> value) {
        List<Cell> cells = rows.get(row);
        return template.columns()
                .sent()
                .mapToObj(i -> isEvaluated(cells.get(i), i)
                        ? value.apply(evaluated.indexOf(i))
                        : cells.get(i).sql())
                .collect(Collectors.joining(", ", "(", ")"));
    }

    /**
     * The statement for the first row, with a further parameter for each evaluated cell. Their types are written out,
     * because a prepared statement would keep those that it has inferred after another connection had changed a
     * column.
     */
    Source sqlWithParameters() {
        int first = bound.source().parameterCount() + 1;
        String row =
                row(0, i -> TextRows.cast("$" + (first + i), template.columns().get(evaluated.get(i))));
        return Source.canonical(template.sql("VALUES " + row));
    }

    /** Null if there is nothing to evaluate. A WITH clause is always run, since it may write. */
    @Nullable
    CellEvaluation evaluation() {
        if (evaluated.isEmpty() && insert.with() == null) {
            return null;
        }
        ExpressionNeeds needs = insert.with() == null ? ExpressionNeeds.NONE : ExpressionNeeds.PLANNER;
        boolean own = insert.with() != null;
        List<String> lists = new ArrayList<>();
        for (List<Cell> row : rows) {
            StringJoiner values = new StringJoiner(", ").setEmptyValue("NULL");
            for (int i : evaluated) {
                Cell cell = row.get(i);
                boolean wanted = isEvaluated(cell, i);
                values.add(TextRows.cast(
                        wanted ? cell.sql() : "NULL", template.columns().get(i)));
                needs = wanted ? needs.and(cell.needs()) : needs;
                own |= wanted && cell.own();
            }
            String list = values.toString();
            // Where only defaults are evaluated, all rows can share one text.
            lists.add(!lists.isEmpty() && list.equals(lists.get(0)) ? lists.get(0) : list);
        }
        return new CellEvaluation(bound.with(), lists, needs, own);
    }

    private boolean isEvaluated(Cell cell, int position) {
        return evaluateAll
                || cell.needs().central()
                || (cell.readsRows() && readsTogether)
                || (position == key && cell.constant() == null)
                || (rows.size() > 1 && cell.needs().hiddenClock());
    }

    private Cell ownCell(Expr expr, boolean isKey, Column column, boolean isShort) {
        String sql = expr instanceof Expr.Subquery ? bound.text(expr) : bound.text(expr.span());
        KeyKind kind = isKey ? bound.router().kind() : isShort ? KeyTypes.of(column.plainType()) : null;
        ConstantValue constant = kind == null
                ? null
                : ConstantKeys.value(expr, kind, null)
                        .map(value -> new ConstantValue(expr, value))
                        .orElse(null);
        return new Cell(
                sql,
                bound.needs(expr),
                constant,
                true,
                !(expr instanceof Expr.Literal) && !Walk.all(expr, Query.class).isEmpty());
    }

    /** The word DEFAULT will do unless the value matters to us, or is a view's. */
    private Cell defaultCell(Column column, int position) throws SQLException {
        ExpressionNeeds needs = ExpressionNeeds.ofDefault(bound.map(), column);
        boolean spelledOut =
                evaluateAll || position == key || template.passesViews() || !needs.equals(ExpressionNeeds.NONE);
        return new Cell(
                spelledOut ? ColumnDefaults.sql(column) : "DEFAULT",
                needs,
                column.defaultSql() == null ? ConstantValue.NULL : null,
                false,
                false);
    }
}
