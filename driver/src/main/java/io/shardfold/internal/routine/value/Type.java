package io.shardfold.internal.routine.value;

import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The type of a value.
 *
 * @param name its name as SQL, whatever the search path
 * @param sql the same with any modifier, as in {@code numeric(12,2)}
 * @param base the name of the type under its domains
 * @param element the name of an array's elements, or of a range's bounds
 * @param fields those of a row; an anonymous record has those of the query that gave it
 */
public record Type(
        String name, String sql, String base, @Nullable String element, List<Field> fields) {
    public static final Type TEXT = plain("text");
    public static final Type BOOLEAN = plain("boolean");
    public static final Type INTEGER = plain("integer");
    public static final Type BIGINT = plain("bigint");
    public static final Type VOID = plain("void");
    public static final Type CURSOR = plain("refcursor");
    public static final Type RECORD = plain("record");

    /** That of a quoted literal, which takes the type that its place asks for. */
    public static final Type UNKNOWN = plain("unknown");

    public record Field(String name, Type type) {}

    public static Type plain(String name) {
        return new Type(name, name, name, null, List.of());
    }

    public static Type record(List<Field> fields) {
        return new Type("record", "record", "record", null, fields);
    }

    public boolean isRecord() {
        return name.equals("record");
    }

    public boolean isRow() {
        return isRecord() || !fields.isEmpty();
    }

    /** Whether it is or holds an anonymous record that came from a server, which does not say what is in one. */
    public boolean hasUntypedFields() {
        return fields.stream().map(Field::type).anyMatch(type -> type.equals(UNKNOWN) || type.hasUntypedFields());
    }

    public boolean isString() {
        return Set.of("text", "character varying", "bpchar", "character").contains(base);
    }

    public boolean isDomain() {
        return !name.equals(base);
    }

    /** The position of a field, or -1. */
    public int indexOf(String field) {
        return fields.stream().map(Field::name).toList().indexOf(field);
    }

    Type spelled(String other) {
        return new Type(name, other, base, element, fields);
    }
}
