package io.shardfold.internal.write.update;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Routine;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.metadata.SqlFile;
import io.shardfold.internal.metadata.Trigger;
import io.shardfold.internal.metadata.code.Uses;
import io.shardfold.internal.planner.CodePlacement;
import io.shardfold.internal.write.common.WriteContext;
import java.sql.SQLException;
import java.util.List;

/**
 * Whether rows of a table may move between nodes, which takes a DELETE and an INSERT where the user wrote an UPDATE.
 */
final class RowMoveRules {
    private static final String RULES =
            "SELECT rulename FROM pg_catalog.pg_rewrite WHERE ev_class = ?::oid AND ev_enabled <> 'D'";

    private record NodeTrigger(String name, boolean onInsertOrDelete, String definition) {}

    private RowMoveRules() {}

    /**
     * Throws if a trigger, a rule, a policy or a privilege could tell the move from an UPDATE of these columns. Otherwise
     * says whether the table or one of its partitions has UPDATE triggers, which the move must fire.
     */
    static boolean check(WriteContext context, Relation table, List<Column> assigned) throws SQLException {
        // The driver fires its triggers for the UPDATE alone.
        CodePlacement placement = CodePlacement.of(context.map());
        long[] firedByDriver = context.map().triggers().stream()
                .filter(trigger -> placement.whyDriverFires(trigger).isPresent())
                .mapToLong(Trigger::oid)
                .toArray();
        List<NodeTrigger> triggers = Rows.records(
                context.statement().describer(),
                SqlFile.read(RowMoveRules.class, "triggers.sql"),
                NodeTrigger.class,
                table.oid(),
                firedByDriver);
        for (NodeTrigger trigger : triggers) {
            String hint = "Delete the row and insert it with its new key, or disable the trigger for the change.";
            if (trigger.onInsertOrDelete()) {
                throw refusal(table, "which would fire INSERT or DELETE triggers, such as " + trigger.name(), hint);
            }
            if (mayUseShardedRows(context.map(), trigger)) {
                throw refusal(
                        table, "and trigger %s may use sharded rows of both nodes".formatted(trigger.name()), hint);
            }
        }
        List<String> rules = Rows.texts(context.statement().describer(), RULES, table.oid());
        if (!rules.isEmpty()) {
            throw refusal(
                    table,
                    "which rule %s would not see as an UPDATE".formatted(rules.get(0)),
                    "Delete the row and insert it with its new key, or disable the rule for the change.");
        }
        if (table.policies() != null && context.holdsOnHome("row_security_active(?::oid)", table.oid())) {
            throw refusal(
                    table,
                    "where its row-level security policies would not see an UPDATE",
                    "Delete the row and insert it with its new key, or make the change as the table's owner.");
        }
        String[] names = assigned.stream().map(Column::name).toArray(String[]::new);
        if (!context.holdsOnHome(
                "bool_and(has_column_privilege(?::oid, name, 'UPDATE')) FROM unnest(?::text[]) name",
                table.oid(),
                names)) {
            throw Errors.server("42501", "permission denied for table " + table.name());
        }
        return !triggers.isEmpty() || placement.mayFire(table);
    }

    /** A trigger fires on the old node, where a search for the rows of the new key would quietly find none. */
    private static boolean mayUseShardedRows(ShardMap map, NodeTrigger trigger) {
        return map.calledBy(Uses.of(trigger.definition()))
                .map(Routine::reach)
                .anyMatch(reach -> reach.dynamic() || !reach.sharded().isEmpty());
    }

    private static SQLException refusal(Relation table, String fault, String hint) {
        return Errors.refusal(
                "changing the shard key moves a row of %s to another node, %s".formatted(table.name(), fault), hint);
    }
}
