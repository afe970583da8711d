package io.shardfold.internal.effects;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One changed row of a reference table. Rows are in PostgreSQL's text form for records: {@code (1,"a b",)}.
 *
 * @param before null for an insert or a TRUNCATE
 * @param after null for a delete or a TRUNCATE
 */
record RowChange(
        long relation, @Nullable String before, @Nullable String after) {
    enum Kind {
        INSERT,
        UPDATE,
        DELETE,
        TRUNCATE
    }

    /** Whether home has encrypted it, as {@code all-sealed-changes.sql} explains. All of it is then in {@link #after}. */
    boolean isSealed() {
        return after != null && !after.startsWith("(");
    }

    Kind kind() {
        if (before == null) {
            return after == null ? Kind.TRUNCATE : Kind.INSERT;
        }
        return after == null ? Kind.DELETE : Kind.UPDATE;
    }

    /** The positions of the columns that an update changed. */
    BitSet changedColumns() {
        BitSet changed = new BitSet();
        if (before != null && after != null) {
            List<String> was = fields(before);
            List<String> is = fields(after);
            for (int i = 0; i < was.size(); i++) {
                changed.set(i, !was.get(i).equals(is.get(i)));
            }
        }
        return changed;
    }

    /** The fields as they are written. A quote inside a field is doubled, so it closes the field and opens it again. */
    private static List<String> fields(String row) {
        List<String> fields = new ArrayList<>();
        boolean quoted = false;
        int start = 1;
        for (int i = start; i < row.length(); i++) {
            char c = row.charAt(i);
            if (c == '"') {
                quoted = !quoted;
            } else if (!quoted && (c == ',' || c == ')')) {
                fields.add(row.substring(start, i));
                start = i + 1;
            }
        }
        return fields;
    }
}
