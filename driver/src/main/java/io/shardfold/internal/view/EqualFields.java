package io.shardfold.internal.view;

import io.shardfold.internal.view.Member.Field;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The columns that a view's conditions make equal in each of its rows, to one another or to a constant. */
final class EqualFields {
    private final Map<Field, Set<Field>> classes = new HashMap<>();
    private final Set<Field> pinned = new HashSet<>();

    /** A side that is no plain column is null, and tells nothing. */
    void equate(@Nullable Field left, @Nullable Field right) {
        if (left != null && right != null) {
            Set<Field> merged = new LinkedHashSet<>(classOf(left));
            merged.addAll(classOf(right));
            merged.forEach(field -> classes.put(field, merged));
        }
    }

    void pin(@Nullable Field field) {
        if (field != null) {
            pinned.add(field);
        }
    }

    /** The field and all that equal it. */
    Set<Field> classOf(Field field) {
        return classes.getOrDefault(field, Set.of(field));
    }

    /** Whether the rows of some members leave only one value for a field. */
    boolean isFixedBy(Set<Member> members, Field field) {
        return classOf(field).stream().anyMatch(equal -> pinned.contains(equal) || members.contains(equal.member()));
    }
}
