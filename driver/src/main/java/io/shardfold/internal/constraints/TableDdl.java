package io.shardfold.internal.constraints;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A CREATE TABLE or ALTER TABLE, taken apart into what PostgreSQL understands and what is ours.
 *
 * @param name the table's name
 * @param head the text before the columns or actions
 * @param plain those of them that PostgreSQL can be given as they are now
 * @param tail the text after them
 * @param steps what cannot be decided or done without the catalog
 */
record TableDdl(Kind kind, List<String> name, String head, List<String> plain, String tail, List<Step> steps) {
    enum Kind {
        CREATE,
        CREATE_TEMPORARY,
        ALTER
    }

    sealed interface Step {}

    /**
     * A new constraint.
     *
     * @param inPlain whether the plain text creates it; if not, it is added afterwards
     * @param newColumn the column that must not exist yet, under ADD COLUMN IF NOT EXISTS
     */
    record Add(
            Definition definition,
            boolean inPlain,
            @Nullable String newColumn) implements Step {}

    /** CHANGE COLUMN, which replaces the column's NOT NULL. */
    record Change(Definition notNull) implements Step {}

    record Qualify(String name, Qualifiers qualifiers) implements Step {}

    /** In this and the next two, {@code action} is the text for PostgreSQL if the constraint is its own. */
    record Drop(String name, boolean ifExists, String action) implements Step {}

    record Rename(String name, String newName, String action) implements Step {}

    record Validate(String name, String action) implements Step {}

    /** The plain text drops a column's NOT NULL, and our declarations of it go too. */
    record AllowNull(String column) implements Step {}

    /** The statement with these in place of its columns or actions. */
    String text(List<String> items) {
        return head + " " + String.join(", ", items) + " " + tail;
    }
}
