package io.shardfold.internal.constraints;

import java.sql.SQLException;
import java.util.List;

/**
 * A CREATE TABLE or ALTER TABLE, taken apart into what PostgreSQL understands and what is ours.
 *
 * @param name the table's name
 * @param head the text before the columns or actions
 * @param plain those of them that PostgreSQL can be given as they are now
 * @param tail the text after them
 * @param actions what cannot be decided or done without the catalog
 */
record TableDdl(
        Verb kind, List<String> name, String head, List<String> plain, String tail, List<ConstraintAction> actions) {
    enum Verb {
        CREATE,
        CREATE_TEMPORARY,
        ALTER
    }

    /** An action, or a part of one, that is carried out when the table is locked and its constraints are known. */
    interface ConstraintAction {
        void prepare(ConstraintDdl change) throws SQLException;
    }

    /** The statement with these in place of its columns or actions. */
    String text(List<String> items) {
        return head + " " + String.join(", ", items) + " " + tail;
    }
}
