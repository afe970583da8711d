package io.shardfold.internal.effects;

import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.ShardMap;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.stream.Collectors;

/** The changes to one reference table that the session's role may neither read nor repeat, so that a node must. */
record SealedChanges(Relation table, List<RowChange> changes) {
    /** Leaves out changes that have no seal, and those to tables that are no longer copied. */
    static List<SealedChanges> among(List<RowChange> changes, ShardMap map) {
        List<SealedChanges> all = new ArrayList<>();
        changes.stream()
                .filter(RowChange::isSealed)
                .collect(Collectors.groupingBy(RowChange::relation, LinkedHashMap::new, Collectors.toList()))
                .forEach((oid, own) -> map.relation(oid)
                        .filter(table -> table.placement() == Relation.Placement.REFERENCE)
                        .ifPresent(table -> all.add(new SealedChanges(table, own))));
        return all;
    }

    void applyTo(Connection node) throws SQLException {
        Object sealed = changes.stream().map(RowChange::after).toArray(String[]::new);
        Rows.run(node, "SELECT shardfold.apply_sealed_changes(?)", sealed);
    }
}
