package io.shardfold.internal.metadata;

import java.util.List;

/**
 * A foreign key, held by the table that refers.
 *
 * @param parent the OID of the table referred to
 * @param trusted whether the planner may rely on it: validated, not deferrable and with its triggers on, or RELY
 * @param widened whether the nodes add the shard key to it, so that a row and its parent have equal shard keys
 * @param checked whether writes are checked against it; if not, it has no actions either
 * @param cascades whether it has an action that changes the rows that refer
 */
public record ForeignKey(
        String name,
        List<String> columns,
        long parent,
        List<String> parentColumns,
        boolean trusted,
        boolean widened,
        boolean checked,
        boolean cascades) {}
