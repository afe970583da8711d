package io.shardfold.internal.metadata;

import java.util.List;

/**
 * A foreign key, held by the table that refers.
 *
 * @param parent the OID of the table referred to
 * @param trusted whether the planner may rely on it: validated, not deferrable and with its triggers on, or RELY
 */
public record ForeignKey(
        String name,
        List<String> columns,
        long parent,
        List<String> parentColumns,
        boolean trusted,
        Enforcement enforcement,
        Definition definition) {

    /** Who checks writes against a key. Home's view {@code shardfold.foreign_keys} decides it. */
    public enum Enforcement {
        /** Nobody, and it has no actions either. */
        NONE,
        /** The server that has the row, which is sure to have its parent too. */
        NATIVE,
        /** The row's node, which adds the shard key to it. So a row and its parent have equal shard keys. */
        WIDENED,
        /** The driver, since a row and its parent can be on different servers. */
        CROSSING
    }

    public enum Action {
        NO_ACTION,
        RESTRICT,
        CASCADE,
        SET_NULL,
        SET_DEFAULT;

        public boolean changesRows() {
            return this != NO_ACTION && this != RESTRICT;
        }
    }

    /**
     * @param oid that of its constraint on home
     * @param inherited whether it is a partition's copy of a key
     * @param standsIn whether home has a declaration in the constraint's place
     * @param setColumns those that ON DELETE sets; empty for all
     */
    public record Definition(
            long oid,
            boolean inherited,
            boolean standsIn,
            boolean matchFull,
            Action onUpdate,
            Action onDelete,
            List<String> setColumns,
            boolean deferrable,
            boolean initiallyDeferred,
            boolean validated) {
        public static final Definition UNCHECKED = new Definition(
                0, false, true, false, Action.NO_ACTION, Action.NO_ACTION, List.of(), false, false, false);
    }

    public boolean widened() {
        return enforcement == Enforcement.WIDENED;
    }

    public boolean crosses() {
        return enforcement == Enforcement.CROSSING;
    }

    /** Whether it has an action that changes the rows that refer. */
    public boolean cascades() {
        return definition.onUpdate().changesRows() || definition.onDelete().changesRows();
    }

    /** The columns that its action assigns in the rows that refer to a deleted parent, or else to an updated one. */
    public List<String> assigns(boolean onDelete) {
        Action action = onDelete ? definition.onDelete() : definition.onUpdate();
        if (!action.changesRows() || (onDelete && action == Action.CASCADE)) {
            return List.of();
        }
        return onDelete && !definition.setColumns().isEmpty() ? definition.setColumns() : columns;
    }
}
