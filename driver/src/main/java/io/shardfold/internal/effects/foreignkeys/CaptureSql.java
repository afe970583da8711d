package io.shardfold.internal.effects.foreignkeys;

import io.shardfold.internal.effects.foreignkeys.CrossingKey.Side;
import io.shardfold.internal.effects.foreignkeys.KeyEvent.Kind;
import io.shardfold.internal.effects.foreignkeys.KeyEvent.Step;
import io.shardfold.internal.metadata.ForeignKey.Action;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.sql.SqlText;
import java.util.List;

/** The trigger functions that turn a changed row into a {@link KeyEvent}. They run with the writer's rights. */
record CaptureSql(KeySql sql) {
    /** A mover's rows are no news to any key. */
    private static final String BODY = """
            #variable_conflict use_variable
            -- For columns of type %s, and %s updates
            DECLARE
                event shardfold.key_event;
                noted text;
            BEGIN
                IF current_setting('shardfold.moving', true) = 'on'
                    OR TG_OP = 'UPDATE' AND record_image_eq(ROW(%s), ROW(%s)) THEN
                    NULL;
            %s
                END IF;
                noted := set_config('shardfold.key_event', coalesce(event::text, ''), true);
                RETURN NEW;
            END""";

    private static final String CHILD = """
                ELSIF %s THEN
                    event := %s;
                ELSIF num_nulls(%s) = 0 THEN
                    %s
                    IF NOT FOUND THEN
                        event := %s;
                    END IF;
            """;

    /**
     * Locks a parent that is on the same node, if the writer may. While an action is pending the driver must see all
     * references, since one of them may be to the value that was given up.
     */
    private static final String LOCK_OWN_PARENT = """
            IF has_schema_privilege(%1$s, 'USAGE') AND current_setting('shardfold.keys_logged', true) IS DISTINCT FROM 'ACT' THEN
                        IF has_table_privilege(%2$s, 'SELECT') AND has_table_privilege(%2$s, 'UPDATE') AND NOT row_security_active(%2$s) THEN
                            PERFORM FROM %3$s t WHERE %4$s FOR KEY SHARE;
                        END IF;
                    END IF;""";

    /**
     * A DELETE under maintenance takes an updated row off its node. One that follows a BEFORE UPDATE takes it out of its
     * partition.
     */
    private static final String PARENT = """
                ELSIF TG_WHEN = 'BEFORE' THEN
                    PERFORM set_config('shardfold.updating', %1$s, true);
                ELSIF num_nulls(%2$s) > 0 THEN
                    NULL;
                ELSIF TG_OP = 'UPDATE' THEN
                    event := %3$s;
                ELSIF current_setting('shardfold.updating', true) = %1$s THEN
                    event := %4$s;
                ELSIF current_setting('shardfold.maintenance', true) IS DISTINCT FROM 'on' THEN
                    event := %5$s;
            """;

    String body(Side side) {
        return BODY.formatted(
                types(side),
                firingColumns(sql.key(), side).isEmpty() ? "all" : "their",
                sql.columns(side, "OLD", "%s"),
                sql.columns(side, "NEW", "%s"),
                side == Side.CHILD ? child() : parent());
    }

    /** None if any update must fire the end's triggers. On home they name no column, so as not to hinder the user's DDL. */
    static List<String> firingColumns(CrossingKey key, Side side) {
        return key.isOnNodes(side) ? key.table(side).ifOnlyAssigned(key.columns(side)) : List.of();
    }

    /** A query for one event for each value that the child's rows refer to. */
    String existingReferences() {
        String columns = sql.columns(Side.CHILD, "t", "%s");
        return "SELECT CASE WHEN %s THEN %s ELSE %s END FROM (SELECT DISTINCT %s FROM %s t) t WHERE %s OR num_nulls(%s) = 0"
                .formatted(
                        isMixed("t"),
                        mixed("t"),
                        refers("t"),
                        Quote.names(sql.key().columns(Side.CHILD).stream()
                                .distinct()
                                .toList()),
                        sql.rows(Side.CHILD),
                        isMixed("t"),
                        columns);
    }

    /** PL/pgSQL keeps its plans when a column changes type, so the function must change too. */
    private String types(Side side) {
        Relation table = sql.key().table(side);
        return SqlText.list(
                        sql.key().columns(side),
                        name -> table.column(name).orElseThrow().type())
                .replaceAll("[\\r\\n]", " ");
    }

    private String child() {
        CrossingKey key = sql.key();
        String lock = key.isOnNodes(Side.CHILD) && key.isOnNodes(Side.PARENT)
                ? LOCK_OWN_PARENT.formatted(
                        Quote.literal(key.parent().schema()),
                        Quote.literal(key.parent().sqlName()),
                        sql.rows(Side.PARENT),
                        sql.matches(
                                Side.PARENT,
                                i -> "NEW." + Quote.name(key.columns(Side.CHILD).get(i))))
                : "";
        return CHILD.formatted(isMixed("NEW"), mixed("NEW"), sql.columns(Side.CHILD, "NEW", "%s"), lock, refers("NEW"));
    }

    private String parent() {
        Action onUpdate = sql.key().definition().onUpdate();
        String repartitioned = onUpdate == Action.CASCADE
                ? event(Kind.REPARTITIONED, Step.RESTRICT, Side.PARENT, "OLD", "NULL")
                : event(Kind.UPDATED, stepOf(onUpdate), Side.PARENT, "OLD", "NULL");
        return PARENT.formatted(
                "concat(%s, extract(epoch FROM statement_timestamp()))"
                        .formatted(Quote.literal(sql.key().parent().sqlName())),
                sql.columns(Side.PARENT, "OLD", "%s"),
                event(
                        Kind.UPDATED,
                        stepOf(onUpdate),
                        Side.PARENT,
                        "OLD",
                        onUpdate == Action.CASCADE ? value(Side.PARENT, "NEW") : "NULL"),
                repartitioned,
                event(Kind.DELETED, stepOf(sql.key().definition().onDelete()), Side.PARENT, "OLD", "NULL"));
    }

    private static Step stepOf(Action action) {
        return switch (action) {
            case NO_ACTION -> Step.CHECK;
            case RESTRICT -> Step.RESTRICT;
            default -> Step.ACT;
        };
    }

    private String isMixed(String row) {
        return sql.key().definition().matchFull() ? sql.isMixed(row) : "false";
    }

    private String mixed(String row) {
        return event(Kind.MIXED, Step.CHECK, Side.CHILD, row, "NULL");
    }

    private String refers(String row) {
        return event(Kind.REFERS, Step.CHECK, Side.CHILD, row, "NULL");
    }

    private String event(Kind kind, Step step, Side side, String row, String replacement) {
        return "ROW('%s', '%s', %s, %s, %s, concat_ws(', ', %s))::shardfold.key_event"
                .formatted(kind, step, value(side, row), replacement, bucket(side, row), sql.columns(side, row, "%s"));
    }

    private String value(Side side, String row) {
        return "ARRAY[" + sql.columns(side, row, "shardfold.exact_text(%s)") + "]";
    }

    /** The bucket of the other side's rows, if their shard key is among the key's columns. */
    private String bucket(Side side, String row) {
        Side other = side == Side.CHILD ? Side.PARENT : Side.CHILD;
        Relation.Key shardKey = sql.key().table(other).key();
        return sql.pairs().stream()
                .filter(pair -> shardKey != null
                        && pair.bucketFunction() != null
                        && pair.at(other).name().equals(shardKey.column()))
                .map(pair -> "%s(%s.%s)"
                        .formatted(
                                pair.bucketFunction(),
                                row,
                                Quote.name(pair.at(side).name())))
                .findFirst()
                .orElse("NULL");
    }
}
