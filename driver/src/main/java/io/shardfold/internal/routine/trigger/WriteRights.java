package io.shardfold.internal.routine.trigger;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.exec.cache.StatementCache;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.metadata.Trigger;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.write.common.BoundWrite;
import java.sql.SQLException;
import java.util.Set;

/** What the role may write. The driver must know that ahead of the servers, since no trigger may fire for a forbidden write. */
final class WriteRights {
    private static final String DELETABLE = """
            SELECT concat_ws(' AND ',
                '(' || coalesce(string_agg(pg_get_expr(polqual, polrelid), ') OR (') FILTER (WHERE polpermissive), 'false') || ')',
                '(' || string_agg(pg_get_expr(polqual, polrelid), ') AND (') FILTER (WHERE NOT polpermissive) || ')')
            FROM pg_catalog.pg_policy
            WHERE polrelid = CAST(? AS oid) AND polcmd IN ('*', 'd')
                AND EXISTS (SELECT FROM unnest(polroles) role WHERE CASE role WHEN 0 THEN true ELSE pg_has_role(role, 'USAGE') END)""";

    private record Granted(boolean is) {}

    private WriteRights() {}

    static void require(StatementContext context, Relation table, Set<Trigger.Operation> operations)
            throws SQLException {
        for (Trigger.Operation operation : operations) {
            if (!has(context, table, operation.name())) {
                throw Errors.server(
                        "42501",
                        "permission denied for %s %s".formatted(table.view() == null ? "table" : "view", table.name()));
            }
        }
    }

    /** Whether the role can go past a write's views, which have their owners' rights and policies. */
    static boolean reachBase(StatementContext context, BoundWrite write, Set<Trigger.Operation> operations)
            throws SQLException {
        if (write.layers().isEmpty()) {
            return true;
        }
        boolean may = write.base().policies() == null && has(context, write.base(), "SELECT");
        for (Trigger.Operation operation : operations) {
            may &= has(context, write.base(), operation.name());
        }
        return may;
    }

    /** Whether a locking query finds the rows that a DELETE would. It is under the privilege and the policies of UPDATE. */
    static boolean canLockToDelete(StatementContext context, Relation table) throws SQLException {
        return has(context, table, "UPDATE")
                && !(isUnderPolicies(context, table)
                        && Rows.test(
                                context.describer(),
                                "SELECT EXISTS (SELECT FROM pg_catalog.pg_policy WHERE polrelid = CAST(? AS oid) AND polcmd IN ('w', 'd'))",
                                table.oid()));
    }

    /** SQL for whether the policies let the role delete the row that goes by this label. */
    static String deletable(StatementContext context, Relation table, String label) throws SQLException {
        return isUnderPolicies(context, table)
                ? "(SELECT %s FROM (SELECT %s.*) %s)"
                        .formatted(
                                Rows.text(context.describer(), DELETABLE, table.oid()), label, Quote.name(table.name()))
                : "true";
    }

    private static boolean isUnderPolicies(StatementContext context, Relation table) throws SQLException {
        return table.policies() != null
                && Rows.test(context.describer(), "SELECT pg_catalog.row_security_active(CAST(? AS oid))", table.oid());
    }

    private static boolean has(StatementContext context, Relation table, String privilege) throws SQLException {
        String test =
                Set.of("INSERT", "UPDATE").contains(privilege) ? "has_any_column_privilege" : "has_table_privilege";
        return StatementCache.slot(context, Granted.class, privilege, table.oid())
                .getOr(() -> new Granted(Rows.test(
                        context.describer(),
                        "SELECT pg_catalog." + test + "(CAST(? AS oid), ?)",
                        table.oid(),
                        privilege)))
                .is;
    }
}
