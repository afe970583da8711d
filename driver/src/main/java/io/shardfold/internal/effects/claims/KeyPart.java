package io.shardfold.internal.effects.claims;

import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One column or expression of an index: a row of {@code shardfold.index_parts}.
 *
 * @param label how an error's detail names it
 * @param looseCollation its collation, if that is not deterministic
 * @param ownEquality whether its operator class compares as its type does
 */
record KeyPart(
        String expression,
        String label,
        String type,
        @Nullable String element,
        @Nullable String looseCollation,
        boolean ownEquality) {

    /** Types whose values are equal exactly when their text is. */
    private static final Set<String> PLAIN = Set.of(
            "int2",
            "int4",
            "int8",
            "oid",
            "bool",
            "uuid",
            "text",
            "varchar",
            "name",
            "char",
            "anyenum",
            "inet",
            "cidr",
            "macaddr",
            "macaddr8",
            "bit",
            "varbit",
            "pg_lsn");

    /** The same, once the settings that shape their text are fixed. */
    private static final Set<String> STYLED =
            Set.of("date", "time", "timetz", "timestamp", "timestamptz", "bytea", "money");

    /** SQL for a text that two values share exactly when the index finds them equal; empty if we know of none. */
    Optional<String> canonicalText() {
        return Optional.ofNullable(ownEquality ? template() : null)
                .map(sql -> sql.replace("$value", "(" + expression + ")"));
    }

    private @Nullable String template() {
        if (element != null) {
            boolean exact = looseCollation == null && (PLAIN.contains(element) || STYLED.contains(element));
            return exact ? "shardfold.exact_text($value)" : null;
        }
        if (type.equals("citext")) {
            return looseCollation == null ? "lower($value::text COLLATE \"default\")" : null;
        }
        String text = type.equals("bpchar") ? "$value::bpchar::text" : "$value::text";
        if (looseCollation != null) {
            // SQL cannot get at the collation's sort key, but these hash it.
            String collated = text + " COLLATE " + looseCollation;
            return "hashtextextended(%1$s, 1)::text || ':' || hashtextextended(%1$s, 2)::text".formatted(collated);
        }
        if (PLAIN.contains(type) || type.equals("bpchar")) {
            return text;
        }
        return switch (type) {
            case "numeric" -> "trim_scale($value)::text";
            // Adding zero turns -0 into 0.
            case "float4", "float8" -> "shardfold.exact_text($value::float8 + 0)";
            case "interval" -> "shardfold.exact_text(justify_interval($value))";
            case "jsonb" -> "shardfold.trim_jsonb($value)::text";
            default -> STYLED.contains(type) ? "shardfold.exact_text($value)" : null;
        };
    }

    /** SQL for the value as an error's detail shows it. */
    String shownText() {
        return "CASE WHEN num_nulls(%1$s) = 0 THEN concat(%1$s) ELSE 'null' END".formatted(expression);
    }
}
