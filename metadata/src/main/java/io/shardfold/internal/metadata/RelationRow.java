package io.shardfold.internal.metadata;

import io.shardfold.internal.metadata.Relation.CheckOption;
import io.shardfold.internal.metadata.Relation.Event;
import io.shardfold.internal.metadata.Relation.Placement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One table, view or sequence: a row of {@code relations.sql}.
 *
 * @param placement what the catalog says, which is LOCAL for every view
 * @param inherited whether other tables inherit from it, and add rows that its constraints do not cover
 * @param policies the conditions of all its policies, joined by AND; null if row-level security is off
 * @param rulesAndChecks its rules, and the calls in its checks, its triggers' conditions and its materialized query
 */
public record RelationRow(
        long oid,
        long root,
        String schema,
        String name,
        boolean sequence,
        Placement placement,
        @Nullable String keyColumn,
        @Nullable String keyKind,
        boolean rowsMove,
        boolean inherited,
        Set<Event> triggers,
        List<String> triggerFunctions,
        @Nullable String policies,
        @Nullable String rulesAndChecks,
        @Nullable String viewSql,
        Set<Event> updatable,
        String owner,
        List<String> viewOptions) {

    static RelationRow read(ResultSet row, MapLoader.Qualifier qualifier) throws SQLException {
        String kind = row.getString("kind");
        return new RelationRow(
                row.getLong("oid"),
                row.getLong("root"),
                row.getString("nspname"),
                row.getString("relname"),
                row.getString("relkind").equals("S"),
                kind == null ? Placement.LOCAL : Placement.valueOf(kind.toUpperCase(Locale.ROOT)),
                row.getString("key_column"),
                row.getString("key_kind"),
                row.getBoolean("rows_move"),
                row.getBoolean("inherited"),
                events(row.getInt("trigger_types") | row.getInt("rule_types"), 4, 16, 8),
                Rows.strings(row, "trigger_functions"),
                row.getString("policies"),
                row.getString("rules_and_checks"),
                row.getString("nspname").equals(NameScope.TEMPORARY)
                        ? qualifier.qualify(row.getString("view_sql"))
                        : row.getString("view_sql"),
                events(row.getInt("updatable"), 8, 4, 16),
                row.getString("owner"),
                Rows.strings(row, "view_options"));
    }

    public boolean isView() {
        return viewSql != null;
    }

    boolean isTemporary() {
        return schema.equals(NameScope.TEMPORARY);
    }

    Relation.@Nullable View view(boolean onNodes) {
        if (viewSql == null) {
            return null;
        }
        CheckOption check = viewOptions.contains("cascaded")
                ? CheckOption.CASCADED
                : viewOptions.contains("local") ? CheckOption.LOCAL : CheckOption.NONE;
        return new Relation.View(
                viewSql.substring(0, viewSql.lastIndexOf(';')).strip(),
                owner,
                viewOptions.contains("security_invoker"),
                check,
                onNodes,
                updatable);
    }

    /** {@code pg_trigger} and {@code pg_relation_is_updatable} give the events different bits. */
    private static Set<Event> events(int mask, int insertBit, int updateBit, int deleteBit) {
        Set<Event> events = EnumSet.noneOf(Event.class);
        if ((mask & insertBit) != 0) {
            events.add(Event.INSERT);
        }
        if ((mask & updateBit) != 0) {
            events.add(Event.UPDATE);
        }
        if ((mask & deleteBit) != 0) {
            events.add(Event.DELETE);
        }
        return Set.copyOf(events);
    }
}
