package io.shardfold.internal.planner.bind;

import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.KeyKind;
import io.shardfold.internal.metadata.Relation;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Tells which kind of key a type holds. */
public final class KeyTypes {
    private static final Map<String, KeyKind> KINDS = Stream.of(
                    named(KeyKind.INTEGER, "smallint", "integer", "bigint", "int", "int2", "int4", "int8"),
                    named(KeyKind.TEXT, "text", "varchar", "character varying"),
                    named(KeyKind.UUID, "uuid"),
                    named(KeyKind.CHAR, "bpchar"),
                    named(KeyKind.NUMERIC, "numeric", "decimal"),
                    named(KeyKind.DATE, "date"),
                    named(KeyKind.TIMESTAMP, "timestamp", "timestamp without time zone"),
                    named(KeyKind.TIMESTAMPTZ, "timestamptz", "timestamp with time zone"),
                    named(KeyKind.BYTEA, "bytea"))
            .flatMap(Function.identity())
            .collect(Collectors.toUnmodifiableMap(Map.Entry::getKey, Map.Entry::getValue));

    /** The kinds that any column has. The others compare inexactly with related types, so only a shard key has them. */
    private static final Set<KeyKind> OF_ANY_COLUMN = Set.of(KeyKind.INTEGER, KeyKind.TEXT, KeyKind.UUID);

    /** The types that may cut a string short. */
    private static final Pattern CUTTING = Pattern.compile(".*\\(.*|(.*[ .])?\"?(n?char|character|name)\"?");

    private KeyTypes() {}

    /** The kind whose values a cast to this type keeps as they are. So not {@code varchar(3)}, which cuts them. */
    public static @Nullable KeyKind of(String type) {
        return type.equals("citext") || type.endsWith(".citext") ? KeyKind.CITEXT : KINDS.get(type);
    }

    /**
     * Whether a cast to this type keeps a constant that stands for a key of this kind. An enum can have any name, but
     * the server accepts no other type in its place than one that holds its label.
     */
    public static boolean keeps(String type, KeyKind kind) {
        return kind == KeyKind.ENUM ? !CUTTING.matcher(type).matches() : of(type) == kind;
    }

    /** A column with a collation of its own has no kind, since that collation may find different strings equal. */
    public static @Nullable KeyKind of(Relation relation, Column column) {
        Relation.Key key = relation.key();
        if (key != null && key.column().equals(column.name())) {
            return key.kind();
        }
        KeyKind kind = column.collation() != null ? null : ofValues(column.type());
        return kind != null && OF_ANY_COLUMN.contains(kind) ? kind : null;
    }

    /** The kind of the values that a type holds, whatever its length. */
    static @Nullable KeyKind ofValues(String type) {
        return of(type.replaceFirst("^(character varying)\\(\\d+\\)$", "$1"));
    }

    private static Stream<Map.Entry<String, KeyKind>> named(KeyKind kind, String... types) {
        return Stream.of(types).map(type -> Map.entry(type, kind));
    }
}
