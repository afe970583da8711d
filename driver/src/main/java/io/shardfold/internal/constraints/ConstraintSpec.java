package io.shardfold.internal.constraints;

import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.sql.Source;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a constraint says.
 *
 * @param name null if PostgreSQL's default name is wanted
 * @param condition a CHECK's condition, or else empty
 * @param parent the name of a foreign key's table as SQL, or else empty
 * @param options clauses such as {@code ON DELETE CASCADE}, which matter only while the constraint is checked
 */
record ConstraintSpec(
        @Nullable String name,
        ConstraintType type,
        List<String> columns,
        String condition,
        String parent,
        List<String> parentColumns,
        String options,
        Qualifiers qualifiers) {

    static ConstraintSpec notNull(@Nullable String name, String column, Qualifiers qualifiers) {
        return new ConstraintSpec(name, ConstraintType.NOT_NULL, List.of(column), "", "", List.of(), "", qualifiers);
    }

    ConstraintSpec with(Qualifiers others) {
        return new ConstraintSpec(name, type, columns, condition, parent, parentColumns, options, others);
    }

    ConstraintSpec withOptions(String others) {
        return new ConstraintSpec(name, type, columns, condition, parent, parentColumns, others, qualifiers);
    }

    List<String> parentName() throws SQLException {
        return Source.canonical(parent).cursor().qualifiedName();
    }

    /** The action of ALTER TABLE that has PostgreSQL check it. */
    String addAction() {
        String add = name == null ? "ADD " : "ADD CONSTRAINT " + Quote.name(name) + " ";
        return switch (type) {
            case NOT_NULL -> "ALTER COLUMN " + Quote.names(columns) + " SET NOT NULL";
            case CHECK -> add + "CHECK (%s) %s".formatted(condition, options);
            case FOREIGN_KEY ->
                add
                        + "FOREIGN KEY (%s) REFERENCES %s (%s) %s"
                                .formatted(Quote.names(columns), parent, Quote.names(parentColumns), options);
            default -> add + "%s (%s) %s".formatted(type.sql(), Quote.names(columns), options);
        };
    }
}
