package io.shardfold.internal.schema.blueprint;

import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.schema.blueprint.SchemaObject.Property;
import io.shardfold.internal.sql.ClockCalls;
import io.shardfold.internal.sql.StatementTimeCalls;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Makes the nodes' stored code read the time at which the transaction or the statement began, on whichever server that was. */
public final class NodeClocks {

    private static final String TIME = "shardfold.transaction_time()";

    /** A policy meets every row, so it asks once, in a subquery. */
    private static final String TIME_ONCE = "( SELECT " + TIME + " AS transaction_time)";

    private static final String NOT_VALID = " NOT VALID";

    private static final Pattern READABLE_BODY = Pattern.compile("\n LANGUAGE (sql|plpgsql)\n");

    private final Set<String> taken;

    public NodeClocks(List<SchemaObject> all) {
        this.taken = all.stream()
                .filter(object -> object.kind() == ObjectKind.ROUTINE)
                .map(SchemaObject::plainName)
                .collect(Collectors.toSet());
    }

    /** Gives a node the secret with which a time is sealed. It takes the rights of the catalog's owner. */
    public static void shareSecret(Connection home, Connection node) throws SQLException {
        Object secret = Rows.one(home, "SELECT secret FROM shardfold.clock", row -> row.getObject(1));
        Rows.run(node, "UPDATE shardfold.clock SET secret = ?", secret);
    }

    /** Whether a statement makes something read that clock. */
    public static boolean isReadBy(String sql) {
        return sql.contains(TIME) || sql.contains(StatementTimeCalls.SHARED);
    }

    /**
     * The statements that replace a node's check which is the wanted one but for the clock; none for any other object.
     * Old rows need not pass such a check today, so they are not looked at, and a comment says that they did pass.
     */
    public static List<String> replaceOldCheck(SchemaObject wanted, SchemaObject held) {
        String definition = wanted.definition();
        boolean ofDomain = wanted.kind() == ObjectKind.DOMAIN_CONSTRAINT;
        if (!(ofDomain || wanted.kind() == ObjectKind.CONSTRAINT)
                || definition == null
                || definition.equals(held.definition())
                || !definition.equals(new NodeClocks(List.of()).onNode(held).definition())) {
            return List.of();
        }
        String drop = wanted.drop().orElseThrow();
        return definition.endsWith(NOT_VALID)
                ? List.of(drop, definition)
                : List.of(
                        drop,
                        definition + NOT_VALID,
                        "COMMENT ON CONSTRAINT %s ON %s%s IS 'shardfold: validated'"
                                .formatted(wanted.name(), ofDomain ? "DOMAIN " : "", wanted.target()));
    }

    /** A table's definition counts for the checks that a partition has from its parent. */
    public SchemaObject onNode(SchemaObject object) {
        ClockCalls calls = new ClockCalls(object.kind() == ObjectKind.POLICY ? TIME_ONCE : TIME, unused -> false);
        return switch (object.kind()) {
            case TABLE, CONSTRAINT, DEFAULT, TYPE, DOMAIN_CONSTRAINT, VIEW, RULE, POLICY, TRIGGER ->
                rewrite(object, calls::inDefinition);
            case ROUTINE ->
                READABLE_BODY.matcher(String.valueOf(object.definition())).find()
                        ? rewrite(object, sql -> new ClockCalls(TIME, taken::contains).inBody(calls.inDefinition(sql)))
                        : object;
            default -> object;
        };
    }

    private static SchemaObject rewrite(SchemaObject object, UnaryOperator<String> change) {
        return new SchemaObject(
                object.id(),
                object.parent(),
                object.schema(),
                object.name(),
                object.target(),
                ifAny(object.definition(), change),
                ifAny(object.alteration(), change),
                object.kind() != ObjectKind.TYPE
                        ? object.properties()
                        : object.properties().stream()
                                .map(property -> new Property(change.apply(property.set()), property.undo()))
                                .toList());
    }

    private static @Nullable String ifAny(@Nullable String sql, UnaryOperator<String> change) {
        return sql == null ? null : change.apply(sql);
    }
}
