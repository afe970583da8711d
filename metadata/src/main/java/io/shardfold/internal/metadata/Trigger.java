package io.shardfold.internal.metadata;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An enabled trigger of the user's. A partition has a copy of each row trigger of its parent.
 *
 * @param type the bits of {@code pg_trigger.tgtype}
 * @param state O, R or A, for the values of {@code session_replication_role} under which it fires
 * @param definer the owner whose rights its function has, or null if that has its caller's
 * @param columns those of UPDATE OF
 * @param conditionCalls the functions that its WHEN calls
 */
public record Trigger(
        long oid,
        long relation,
        String name,
        int type,
        String state,
        boolean inherited,
        long functionOid,
        String functionSchema,
        String function,
        @Nullable String definer,
        List<String> arguments,
        List<String> columns,
        @Nullable String oldTable,
        @Nullable String newTable,
        boolean deferrable,
        boolean initiallyDeferred,
        boolean mayHaveCondition,
        List<String> conditionCalls) {

    public static final int FOR_EACH_ROW = 1;

    public enum Operation {
        INSERT(4),
        DELETE(8),
        UPDATE(16),
        TRUNCATE(32);

        private final int bit;

        Operation(int bit) {
            this.bit = bit;
        }
    }

    public enum Timing {
        BEFORE,
        AFTER,
        INSTEAD_OF
    }

    public boolean isForEachRow() {
        return (type & FOR_EACH_ROW) != 0;
    }

    public Timing timing() {
        return (type & 2) != 0 ? Timing.BEFORE : (type & 64) != 0 ? Timing.INSTEAD_OF : Timing.AFTER;
    }

    public boolean firesOn(Operation operation) {
        return (type & operation.bit) != 0;
    }

    /** The bits of {@link #type} that say which operations fire it. */
    public int operations() {
        return type & 60;
    }

    public boolean hasTransitionTables() {
        return oldTable != null || newTable != null;
    }
}
