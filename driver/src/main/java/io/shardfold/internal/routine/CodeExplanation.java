package io.shardfold.internal.routine;

import io.shardfold.internal.metadata.NameScope;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Routine;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.metadata.Trigger;
import io.shardfold.internal.planner.CodePlacement;
import io.shardfold.internal.routine.trigger.TriggerRunner;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.tree.Walk;
import io.shardfold.internal.sql.tree.Write;
import io.shardfold.internal.write.view.ViewRules;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** The lines of EXPLAIN that say where a statement's functions and triggers run, and why. */
final class CodeExplanation {
    private CodeExplanation() {}

    static List<String> of(ShardMap map, NameScope scope, Source statement, List<Routine> routines)
            throws SQLException {
        CodePlacement placement = CodePlacement.of(map);
        List<String> lines = new ArrayList<>();
        for (Routine routine : routines) {
            lines.add("Function %s: %s"
                    .formatted(
                            routine.name(),
                            placement
                                    .keyOf(routine, scope)
                                    .map(key -> "on the node of argument %d, since it keeps to that key"
                                            .formatted(key.position() + 1))
                                    .orElseGet(() -> "in the driver, since it " + placement.whyNotKeyed(routine))));
        }
        for (Write write : map.triggers().isEmpty() ? List.<Write>of() : Walk.all(statement.tree(), Write.class)) {
            Relation table = map.resolve(write.target().name(), scope).orElse(null);
            boolean mayDoAny = write instanceof Write.Merge
                    || (write instanceof Write.Insert insert && insert.onConflict() != null);
            if (table == null) {
                continue;
            }
            for (Trigger trigger : placement.triggersOf(table)) {
                if (mayDoAny
                        || trigger.firesOn(Trigger.Operation.valueOf(
                                ViewRules.eventOf(write).name()))) {
                    lines.add("Trigger %s: %s".formatted(trigger.name(), placeOf(placement, trigger, table)));
                }
            }
        }
        return lines;
    }

    private static String placeOf(CodePlacement placement, Trigger trigger, Relation table) {
        boolean sharded = table.placement() == Relation.Placement.SHARDED;
        return placement
                .whyDriverFires(trigger)
                .map(reason -> (sharded && TriggerRunner.fitsHome(placement, trigger) ? "on home" : "in the driver")
                        + ", since it " + reason)
                .orElse(
                        sharded
                                ? "on the row's node, since it keeps to that row's key"
                                : "on home, since it uses no sharded table");
    }
}
