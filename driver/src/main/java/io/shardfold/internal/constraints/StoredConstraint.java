package io.shardfold.internal.constraints;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.parse.TokenCursor;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;

/** A constraint that a table has: a row of {@code shardfold.all_constraints}. */
record StoredConstraint(
        String name, String type, List<String> columns, Qualifiers qualifiers, String sql, Storage storage, long id) {
    /** What keeps it, in the order in which a name is looked up. */
    enum Storage {
        /** A constraint of PostgreSQL's. */
        CONSTRAINT,
        /** Our stand-in on home. */
        DECLARATION,
        /** Only the column's NOT NULL flag, which has no name of its own before PostgreSQL 18. */
        COLUMN
    }

    boolean is(ConstraintType wanted) {
        return type.equals(wanted.listedAs());
    }

    ConstraintSpec definition() throws SQLException {
        TokenCursor tokens = Source.canonical(sql).cursor();
        Optional<ConstraintSpec> parsed = new ConstraintParser(tokens).ofTable(name);
        if (parsed.isEmpty() || !tokens.atEnd()) {
            throw Errors.refusal(
                    "constraint \"%s\" cannot be switched on or off".formatted(name),
                    "Only PRIMARY KEY, UNIQUE, FOREIGN KEY, CHECK and NOT NULL constraints can. Drop it instead.");
        }
        return parsed.get().with(qualifiers);
    }
}
