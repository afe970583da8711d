package io.shardfold.internal.routine.interpreter;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.routine.value.Type;
import io.shardfold.internal.routine.value.Value;
import io.shardfold.internal.sql.plpgsql.Instruction.Cursor;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The variables of one block, inside those of the blocks around it. */
public final class Variables {
    /** A variable. A record's value has a type of its own. */
    public static final class Slot {
        final String name;
        final Type type;
        Value value;
        String collation = "";
        boolean notNull;

        /** The declaration of a cursor with a query, and the variables that the query sees. */
        @Nullable
        Cursor cursor;

        @Nullable
        Variables around;

        private Slot(String name, Type type, Value value) {
            this.name = name;
            this.type = type;
            this.value = value;
        }

        public Value value() {
            return value;
        }
    }

    /** A variable and the fields to follow in it. */
    record Reference(Slot slot, List<String> fields) {
        Value value() throws SQLException {
            Value value = slot.value;
            for (String field : fields) {
                value = value.fields().get(position(value, field));
            }
            return value;
        }

        int position(Value row, String field) throws SQLException {
            if (row.type().equals(Type.RECORD)) {
                throw Errors.server("55000", "record \"%s\" is not assigned yet".formatted(slot.name));
            }
            int position = row.type().indexOf(field);
            if (position < 0) {
                throw Errors.server("42703", "record \"%s\" has no field \"%s\"".formatted(slot.name, field));
            }
            return position;
        }
    }

    private final @Nullable Variables outer;
    private final @Nullable String label;
    private final String collation;
    private final Map<String, Slot> slots = new HashMap<>();

    /** The outermost, which the routine's name qualifies. */
    public Variables(String label) {
        this(label, "");
    }

    /** The same with a COLLATE clause for the strings that have none of their own. */
    public Variables(String label, String collation) {
        this.outer = null;
        this.label = label;
        this.collation = collation;
    }

    Variables(@Nullable Variables outer, @Nullable String label) {
        this.outer = outer;
        this.collation = outer == null ? "" : outer.collation;
        this.label = label;
    }

    public Slot declare(String name, Type type, Value value) {
        Slot slot = new Slot(name, type, value);
        slot.collation = type.isString() ? collation : "";
        slots.put(name, slot);
        return slot;
    }

    public Slot declare(String name, Value value) {
        return declare(name, value.type(), value);
    }

    public void alias(String name, Slot slot) {
        slots.put(name, slot);
    }

    /** What a dotted name means, if it is a variable's. One that is no row has no fields, so the name is then a column's. */
    Optional<Reference> find(List<String> names) {
        for (Variables block = this; block != null; block = block.outer) {
            for (int length = 1; length <= (names.size() > 1 && names.get(0).equals(block.label) ? 2 : 1); length++) {
                Slot slot = block.slots.get(names.get(length - 1));
                if (slot != null && (names.size() == length || slot.type.isRow())) {
                    return Optional.of(new Reference(slot, names.subList(length, names.size())));
                }
            }
        }
        return Optional.empty();
    }

    Reference get(List<String> names) throws SQLException {
        return find(names)
                .orElseThrow(() ->
                        Errors.server("42601", "\"%s\" is not a known variable".formatted(String.join(".", names))));
    }
}
