package io.shardfold.internal.schema;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Refusal;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.ShardMap;
import java.sql.SQLException;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.ServerErrorMessage;

/** Recognizes the errors by which a server says that it holds only part of the database. */
final class GuardErrors {
    static final String TRIPWIRE = "shardfold_tripwire";

    private static final Pattern QUOTED = Pattern.compile("\"(.+)\"");

    /** The limit that {@code confine_sequence} gives a copy that must not be drawn from. */
    private static final String USED_UP = "(-32767)";

    private GuardErrors() {}

    static Optional<ServerErrorMessage> sent(SQLException error) {
        return Optional.ofNullable(Errors.sent(error));
    }

    static Optional<Refusal> explain(ServerErrorMessage sent, ShardMap map) {
        String table = String.valueOf(sent.getTable());
        return Optional.ofNullable(
                switch (String.valueOf(sent.getConstraint())) {
                    case TRIPWIRE ->
                        new Refusal(
                                "sharded table %s was used on home, which has none of its rows".formatted(table),
                                "A function, DO block, cursor, temporary view, or a local table's trigger or foreign key runs there."
                                        + " Name the table in a statement of its own, call create_distributed_function, or distribute the table that refers to it.");
                    case "shardfold_shell" ->
                        new Refusal(
                                "sharded table %s was written on home, which has none of its rows".formatted(table),
                                "A function, DO block or a trigger of a local or reference table runs there."
                                        + " Write the table with a statement of its own, or call create_distributed_function.");
                    case "shardfold_bucket" ->
                        new Refusal(
                                "a row of sharded table %s would end up on a node that does not own its shard key"
                                        .formatted(table),
                                "A trigger, function, cascade or conversion can write only rows whose shard key belongs to its own node."
                                        + " Write other rows with an INSERT or UPDATE of their own.");
                    case "shardfold_reference" ->
                        new Refusal(
                                "reference table %s was written on a node, which has only a copy".formatted(table),
                                "A sharded table's trigger runs there. Write the table with a statement of its own.");
                    default -> missingOnNode(sent, map);
                });
    }

    private static @Nullable Refusal missingOnNode(ServerErrorMessage sent, ShardMap map) {
        String message = String.valueOf(sent.getMessage());
        Matcher quoted = QUOTED.matcher(message);
        if (!quoted.find()) {
            return null;
        }
        String name = quoted.group(1);
        if ("2200H".equals(sent.getSQLState()) && message.contains(USED_UP)) {
            return new Refusal(
                    "sequence %s cannot be used on a node, where its values could collide with another node's"
                            .formatted(name),
                    "A sharded table's trigger runs there. Make the sequence and its column bigint, ascending and without a MAXVALUE.");
        }
        if ("42P01".equals(sent.getSQLState()) && sent.getWhere() != null && isLocal(name, map)) {
            return new Refusal(
                    "local table %s was used on a node, which does not have it".formatted(name),
                    "A sharded table's trigger runs there, so distribute %s, or make it a reference table if it is only read."
                            .formatted(name));
        }
        return null;
    }

    private static boolean isLocal(String name, ShardMap map) {
        return map.relations().stream()
                .anyMatch(relation -> relation.placement() == Relation.Placement.LOCAL
                        && (name.equals(relation.name()) || name.equals(relation.schema() + "." + relation.name())));
    }
}
