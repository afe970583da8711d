package io.shardfold.internal.constraints;

import static java.util.stream.Collectors.joining;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.schema.blueprint.SchemaSql;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * Records what PostgreSQL has no way to say. A constraint that nothing checks is <em>declared</em> on home as a CHECK that
 * is always true and names it, so that it follows renames, drops and dumps; see {@code home-constraints.sql}. What
 * PostgreSQL would reject in a checked constraint is rejected here, in its words.
 */
record StandInChecks(HomeTable table) {
    private static final String NOT_RELY = "[NOT RELY]";

    private static final String UNIQUE_INDEXES = """
            SELECT shardfold.column_names(indrelid, indkey[:indnkeyatts - 1]) AS columns FROM pg_catalog.pg_index
            WHERE indrelid = ?::oid AND indisunique AND indpred IS NULL AND indexprs IS NULL""";

    /** Adds the constraint's stand-in. */
    void declare(ConstraintSpec constraint) throws SQLException {
        String subject = subject(constraint);
        String name = constraint.name();
        // PostgreSQL names a CHECK by the columns in it, which the stand-in shares.
        if (name == null && constraint.type() != ConstraintType.CHECK) {
            name = DefaultNames.choose(table, constraint);
        }
        table.alter("ADD %s CHECK (true OR shardfold.declared(%s, %s, %s, (%s))) NOT VALID"
                .formatted(
                        name == null ? "" : "CONSTRAINT " + Quote.name(name),
                        Quote.literal(constraint.type().sql()),
                        Quote.literal(constraint.qualifiers().sql()),
                        Quote.literal(constraint.options()),
                        subject));
    }

    /** Declares a constraint anew, and keeps its comment. */
    void replace(StoredConstraint old, ConstraintSpec replacement) throws SQLException {
        String comment = commentOn(old);
        table.alter("DROP CONSTRAINT " + Quote.name(old.name()));
        declare(replacement);
        comment(old, comment);
    }

    /** Says at the end of a checked constraint's comment whether it is NOT RELY. */
    void noteRely(StoredConstraint checked, boolean rely) throws SQLException {
        String own = commentOn(checked).replaceFirst("\\s*" + Pattern.quote(NOT_RELY) + "\\z", "");
        comment(checked, rely ? own : (own + " " + NOT_RELY).strip());
    }

    private String commentOn(StoredConstraint constraint) throws SQLException {
        return Rows.text(
                table.home(),
                "SELECT pg_catalog.concat(pg_catalog.obj_description(?::oid, 'pg_constraint'))",
                constraint.id());
    }

    private void comment(StoredConstraint constraint, String text) throws SQLException {
        SchemaSql.execute(
                table.home(),
                "COMMENT ON CONSTRAINT %s ON %s IS %s"
                        .formatted(Quote.name(constraint.name()), table.sqlName(), Quote.literal(text)));
    }

    private String subject(ConstraintSpec constraint) throws SQLException {
        if (constraint.type() == ConstraintType.CHECK) {
            return constraint.condition();
        }
        if (constraint.columns().isEmpty()) {
            throw Errors.refusal(
                    "a constraint USING INDEX is always checked", "List its columns instead of the index.");
        }
        if (constraint.type() == ConstraintType.FOREIGN_KEY) {
            return reference(constraint);
        }
        requireColumns(
                table,
                constraint.columns(),
                constraint.type().isKey() ? "named in key" : "of relation \"%s\"".formatted(table.name()));
        requireDistinct(constraint);
        return "pg_catalog.num_nulls(%s) = 0".formatted(Quote.names(constraint.columns()));
    }

    private String reference(ConstraintSpec key) throws SQLException {
        HomeTable parent = HomeTable.require(table.home(), key.parent());
        requireColumns(table, key.columns(), "referenced in foreign key constraint");
        requireColumns(parent, key.parentColumns(), "referenced in foreign key constraint");
        requireDistinct(key);
        List<String> referenced = referencedColumns(parent, key.parentColumns());
        if (referenced.size() != key.columns().size()) {
            throw Errors.server("42830", "number of referencing and referenced columns for foreign key disagree");
        }
        return IntStream.range(0, referenced.size())
                .mapToObj(i -> "%s = (NULL::%s).%s"
                        .formatted(Quote.name(key.columns().get(i)), parent.sqlName(), Quote.name(referenced.get(i))))
                .collect(joining(" AND "));
    }

    /** The parent's key may itself be unchecked. */
    private List<String> referencedColumns(HomeTable parent, List<String> given) throws SQLException {
        List<StoredConstraint> constraints = parent.constraints();
        if (given.isEmpty()) {
            return constraints.stream()
                    .filter(stored -> stored.is(ConstraintType.PRIMARY_KEY))
                    .findFirst()
                    .orElseThrow(() -> Errors.server(
                            "42704", "there is no primary key for referenced table \"%s\"".formatted(parent.name())))
                    .columns();
        }
        List<List<String>> keys = new ArrayList<>(
                Rows.query(parent.home(), UNIQUE_INDEXES, row -> Rows.strings(row, "columns"), parent.oid()));
        constraints.stream()
                .filter(stored -> stored.is(ConstraintType.PRIMARY_KEY) || stored.is(ConstraintType.UNIQUE))
                .forEach(stored -> keys.add(stored.columns()));
        if (keys.stream().noneMatch(key -> key.size() == given.size() && given.containsAll(key))) {
            throw Errors.server(
                    "42830",
                    "there is no unique constraint matching given keys for referenced table \"%s\""
                            .formatted(parent.name()));
        }
        return given;
    }

    private static void requireColumns(HomeTable owner, List<String> columns, String where) throws SQLException {
        for (String column : columns) {
            if (!owner.columns().contains(column)) {
                throw Errors.server("42703", "column \"%s\" %s does not exist".formatted(column, where));
            }
        }
    }

    private static void requireDistinct(ConstraintSpec constraint) throws SQLException {
        Set<String> seen = new HashSet<>();
        for (String column : constraint.columns()) {
            if (!seen.add(column)) {
                throw Errors.server(
                        "42701",
                        "column \"%s\" appears twice in %s constraint"
                                .formatted(column, constraint.type().listedAs().toLowerCase(Locale.ROOT)));
            }
        }
    }
}
