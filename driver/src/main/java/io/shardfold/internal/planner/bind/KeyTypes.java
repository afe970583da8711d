package io.shardfold.internal.planner.bind;

import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.KeyKind;
import io.shardfold.internal.metadata.Relation;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Tells which kind of key a type holds. */
public final class KeyTypes {
    private static final Set<String> INTEGERS = Set.of("smallint", "integer", "bigint", "int", "int2", "int4", "int8");
    private static final Set<String> TEXTS = Set.of("text", "varchar", "character varying");

    private KeyTypes() {}

    /** The kind whose values a cast to this type keeps as they are. So not {@code varchar(3)}, which cuts them. */
    public static @Nullable KeyKind of(String type) {
        if (INTEGERS.contains(type)) {
            return KeyKind.INTEGER;
        }
        if (TEXTS.contains(type)) {
            return KeyKind.TEXT;
        }
        return type.equals("uuid") ? KeyKind.UUID : null;
    }

    /** A column with a collation of its own has no kind, since that collation may find different strings equal. */
    static @Nullable KeyKind of(Relation relation, Column column) {
        Relation.Key key = relation.key();
        if (key != null && key.column().equals(column.name())) {
            return key.kind();
        }
        return column.collation() != null ? null : ofValues(column.type());
    }

    /** The kind of the values that a type holds, whatever its length. */
    static @Nullable KeyKind ofValues(String type) {
        return of(type.replaceFirst("^(character varying)\\(\\d+\\)$", "$1"));
    }
}
