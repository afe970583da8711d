package io.shardfold.internal.effects.foreignkeys;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.Refusal;
import io.shardfold.internal.metadata.ForeignKey;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.schema.blueprint.SchemaSql;
import io.shardfold.internal.session.Session;
import io.shardfold.internal.session.SideConnections;
import io.shardfold.internal.sql.SqlText;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.postgresql.util.ServerErrorMessage;

/** Tells the rows that break a foreign key from those that break only its widened form on the nodes. */
public final class WidenedKeys {
    private static final Pattern VALUES = Pattern.compile("\\)=\\((.*)\\)", Pattern.DOTALL);

    /** A key that a node has found broken, by a row that refers or else by a change of the parent. */
    record Violated(Relation child, ForeignKey key, boolean byChild) {}

    private WidenedKeys() {}

    /** The refusal for a change that the key as written allows, and that a node cannot check alone. */
    public static Refusal crossing(String change, Relation child, ForeignKey key) {
        return new Refusal(
                "%s, but foreign key %s of %s keeps a row and its parent under one shard key"
                        .formatted(change, key.name(), child.name()),
                "To let it refer across shard keys, run once: " + call(child, key));
    }

    /**
     * A refusal if a widened key has rejected a row whose parent has another shard key. A parent that is not committed cannot
     * be seen from outside the failed transaction, so the error that stays names the remedy too.
     */
    public static SQLException explain(SQLException error, Session session) {
        ShardMap map = session.latestMap();
        Violated violated = violated(error, map)
                .filter(found -> found.key().widened() && found.byChild())
                .orElse(null);
        if (violated == null) {
            return error;
        }
        ForeignKey key = violated.key();
        Relation parent = map.relation(key.parent()).orElseThrow();
        List<String> values = valuesIn(error, key);
        if (!values.isEmpty() && exists(session.betweenStatements().side(), map, parent, key.parentColumns(), values)) {
            return crossing(
                            "a row would refer to a row of %s with another shard key".formatted(parent.name()),
                            violated.child(),
                            key)
                    .toException();
        }
        SQLException asWritten = values.isEmpty()
                ? error
                : Errors.withField(
                        error,
                        'D',
                        "Key (%s)=(%s) is not present in table \"%s\"."
                                .formatted(String.join(", ", key.columns()), String.join(", ", values), parent.name()));
        return Errors.withField(
                asWritten, 'H', "If the parent has another shard key, run once: " + call(violated.child(), key));
    }

    static Optional<Violated> violated(SQLException error, ShardMap map) {
        ServerErrorMessage sent = Errors.sent(error);
        if (sent == null || !"23503".equals(sent.getSQLState()) || sent.getRoutine() == null) {
            return Optional.empty();
        }
        // In any language, only the message about a parent names two tables.
        boolean byChild = String.valueOf(sent.getMessage())
                        .chars()
                        .filter(c -> "\"\u00ab\u00bb".indexOf(c) >= 0)
                        .count()
                <= 4;
        return map.named(String.valueOf(sent.getTable())).stream()
                .filter(table -> table.schema().equals(sent.getSchema()))
                .map(table -> map.relation(table.root()).orElse(table))
                .flatMap(table -> table.foreignKeys().stream()
                        .filter(key -> key.name().equals(sent.getConstraint()))
                        .map(key -> new Violated(table, key, byChild)))
                .findFirst();
    }

    private static String call(Relation child, ForeignKey key) {
        return "SELECT shardfold_allow_crossing(%s, %s)"
                .formatted(Quote.literal(child.sqlName()), Quote.literal(key.name()));
    }

    /** The key's values in the error's detail, where the shard key follows them. Empty if they are hidden, or hold commas. */
    private static List<String> valuesIn(SQLException error, ForeignKey key) {
        Matcher detail = VALUES.matcher(
                String.valueOf(Objects.requireNonNull(Errors.sent(error)).getDetail()));
        List<String> values = detail.find() ? List.of(detail.group(1).split(", ", -1)) : List.of();
        return values.size() == key.columns().size() + 1
                ? values.subList(0, key.columns().size())
                : List.of();
    }

    private static boolean exists(
            SideConnections side, ShardMap map, Relation parent, List<String> columns, List<String> values) {
        String query = "SELECT EXISTS (SELECT FROM %s WHERE ROW(%s) = ROW(%s))"
                .formatted(parent.sqlName(), Quote.names(columns), SqlText.list(values, Quote::literal));
        try {
            return side.inParallel(
                            map.nodesWithRows(),
                            node -> side.callAsLoggedIn(node, server -> {
                                // The failed transaction may still have the table locked.
                                SchemaSql.execute(server, "SET lock_timeout = '200ms'");
                                return SchemaSql.row(server, query).get(0);
                            }))
                    .contains("t");
        } catch (SQLException e) {
            Failures.tolerate("look for a parent in " + parent.name(), e);
            return false;
        }
    }
}
