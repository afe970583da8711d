package io.shardfold.internal.routine.trigger;

import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Trigger;
import io.shardfold.internal.routine.value.Evaluator;
import io.shardfold.internal.routine.value.Type;
import io.shardfold.internal.routine.value.Value;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * What has happened to one row, or with neither row to a table as a whole.
 *
 * @param table the table or partition, whose columns the rows have
 * @param seal a server's word that it has seen this change, if one was asked for
 */
record Change(
        Relation table,
        Trigger.Operation operation,
        Value before,
        Value after,
        @Nullable String seal) {
    static Change ofStatement(Evaluator sql, Relation table, Trigger.Operation operation) throws SQLException {
        Value none = Value.nullOf(sql.types.named(table.sqlName()));
        return new Change(table, operation, none, none, null);
    }

    boolean isOfRow() {
        return !before.isNull() || !after.isNull();
    }

    /** The row that a BEFORE trigger returns to let the change go on. */
    Value row() {
        return after.isNull() ? before : after;
    }

    Change withAfter(Value row) {
        return new Change(table, operation, before, row, null);
    }

    /** The same for another table of its partition tree, whose columns may have another order. */
    Change in(Relation other, Evaluator sql) throws SQLException {
        if (other.oid() == table.oid()) {
            return this;
        }
        Type type = sql.types.named(other.sqlName());
        return new Change(other, operation, reordered(before, type), reordered(after, type), null);
    }

    private static Value reordered(Value row, Type type) {
        List<@Nullable String> texts = row.texts();
        return row.isNull()
                ? Value.nullOf(type)
                : Value.row(
                        type,
                        type.fields().stream()
                                .<@Nullable String>map(
                                        field -> texts.get(row.type().indexOf(field.name())))
                                .toList());
    }

    Set<String> changedColumns() {
        List<@Nullable String> was = before.texts();
        List<@Nullable String> is = after.texts();
        return IntStream.range(0, was.size())
                .filter(i -> !Objects.equals(was.get(i), is.get(i))
                        && !table.columns().get(i).isComputed())
                .mapToObj(i -> table.columns().get(i).name())
                .collect(Collectors.toSet());
    }
}
