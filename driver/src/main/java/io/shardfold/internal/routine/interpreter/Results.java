package io.shardfold.internal.routine.interpreter;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.exec.rows.StagingBudget;
import io.shardfold.internal.routine.value.Evaluator;
import io.shardfold.internal.routine.value.HeldValues;
import io.shardfold.internal.routine.value.Type;
import io.shardfold.internal.routine.value.Value;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Collects what a routine returns. */
public final class Results {
    private final Evaluator sql;
    private final Type type;
    private final boolean isSet;
    private final List<Variables.Slot> outputs;
    private final StagingBudget budget;
    /** Null until a routine that returns no set has its value, whose type may say more than the routine's. */
    private @Nullable HeldValues values;

    /** With several outputs, the type is a record of them. */
    public Results(Evaluator sql, Type type, boolean isSet, List<Variables.Slot> outputs, StagingBudget budget) {
        this.sql = sql;
        this.type = type;
        this.isSet = isSet;
        this.outputs = outputs;
        this.budget = budget;
        this.values = isSet ? new HeldValues(budget, type) : null;
    }

    /** For code whose one value is used at once, or not at all. */
    public static Results ofOne(Evaluator sql, Type type) {
        return new Results(sql, type, false, List.of(), StagingBudget.of(sql.context));
    }

    /** Whether the last query of a SQL routine runs to its end, which matters if it has effects. */
    boolean needsAllRows() {
        return isSet || type.name().equals("void");
    }

    /** Whether it has a result even if it ends without RETURN. */
    boolean needsNoValue() {
        return isSet || !outputs.isEmpty() || type.name().equals("void");
    }

    void add(Value value) throws SQLException {
        if (type.isRow() && !value.isNull() && !value.type().isRow()) {
            throw Errors.server("42804", "cannot return non-composite value from function returning composite type");
        }
        if (value.type().isRow() && !value.isNull()) {
            requireShape(value.type(), "returned record type does not match expected record type");
        }
        // In a set, a NULL row is one of NULLs.
        keep(
                isSet && type.isRow() && value.isNull()
                        ? Value.row(type, Value.nullOf(type).texts())
                        : sql.convert(value, type));
    }

    /** Adds the present values of the outputs. */
    void addOutputs() throws SQLException {
        boolean asRow = type.isRecord() && !type.fields().isEmpty();
        keep(
                asRow
                        ? Value.row(
                                type,
                                outputs.stream()
                                        .<@Nullable String>map(slot -> slot.value.text())
                                        .toList())
                        : outputs.isEmpty() ? new Value(type, "") : outputs.get(0).value);
    }

    /** For RETURN QUERY. */
    void addExactly(HeldValues rows) throws SQLException {
        String mismatch = "structure of query does not match function result type";
        if (type.isRow()) {
            requireShape(rows.type(), mismatch);
        } else if (rows.type().fields().size() != 1
                || differ(rows.type().fields().get(0).type(), type)) {
            throw Errors.server("42804", mismatch);
        }
        rows.forEach(row -> keep(sql.convert(type.isRow() ? row : row.fields().get(0), type)));
    }

    /** For the last statement of a SQL routine, whose one column may be a whole row. */
    void addLast(@Nullable HeldValues rows) throws SQLException {
        if (rows == null || type.name().equals("void")) {
            keep(Value.nullOf(type));
            return;
        }
        List<Type.Field> columns = rows.type().fields();
        boolean whole = !type.isRow()
                || (columns.size() == 1
                        && columns.get(0).type().isRow()
                        && !type.equals(Type.RECORD)
                        && !(type.fields().size() == 1
                                && type.fields().get(0).type().isRow()));
        rows.forEach(row -> {
            if (isSet || values == null) {
                keep(sql.convert(whole ? row.fields().get(0) : row, type));
            }
        });
        if (values == null) {
            keep(Value.nullOf(type));
        }
    }

    private void requireShape(Type given, String otherwise) throws SQLException {
        List<Type.Field> wanted = type.fields();
        boolean same = given.fields().size() == wanted.size()
                && IntStream.range(0, wanted.size())
                        .noneMatch(i -> differ(
                                given.fields().get(i).type(), wanted.get(i).type()));
        if (!same && !wanted.isEmpty()) {
            throw Errors.server("42804", otherwise);
        }
    }

    private static boolean differ(Type given, Type wanted) {
        return !given.base().equals(wanted.base()) && !given.equals(Type.UNKNOWN);
    }

    private void keep(Value value) throws SQLException {
        if (values == null) {
            values = new HeldValues(budget, value.type());
        }
        values.add(value);
    }

    /** One value, unless it returns a set. */
    HeldValues finish() throws SQLException {
        if (values == null) {
            addOutputs();
        }
        return Objects.requireNonNull(values);
    }
}
