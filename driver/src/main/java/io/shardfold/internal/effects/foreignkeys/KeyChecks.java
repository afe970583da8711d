package io.shardfold.internal.effects.foreignkeys;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.session.StatementContext;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Looks for the orphan that an event may have left: a row with its value, and no parent with it. */
final class KeyChecks {
    private KeyChecks() {}

    /** Checks events of any keys, and throws PostgreSQL's error for the first that has left one. */
    static void run(StatementContext context, List<KeyEvent> events) throws SQLException {
        record Alike(String key, KeyEvent.Kind kind, KeyEvent.Step step) {}
        Map<Alike, List<KeyEvent>> groups = events.stream()
                .collect(Collectors.groupingBy(
                        event -> new Alike(event.key(), event.kind(), event.step()),
                        LinkedHashMap::new,
                        Collectors.toList()));
        for (List<KeyEvent> alike : groups.values()) {
            CrossingKey key =
                    CrossingKeys.of(context.map()).labeled(alike.get(0).key());
            List<KeyEvent> broken = broken(new KeyEnds(context, key), alike);
            if (!broken.isEmpty()) {
                throw violation(key, broken.get(0));
            }
        }
    }

    /** Asks first the end whose answer nearly always settles it. */
    static List<KeyEvent> broken(KeyEnds ends, List<KeyEvent> alike) throws SQLException {
        KeyEvent first = alike.get(0);
        if (first.kind() == KeyEvent.Kind.MIXED) {
            return ends.withRows(KeyRequest.MIXED, List.of(first));
        }
        // A row may have gone again since it referred, and another parent may have taken a value over.
        List<KeyEvent> referred =
                ends.referredTo(first.kind() == KeyEvent.Kind.REFERS ? ends.lockParents(alike, false) : alike);
        return first.step() == KeyEvent.Step.RESTRICT ? referred : ends.lockParents(referred, true);
    }

    static SQLException violation(CrossingKey key, KeyEvent event) {
        String name = key.key().name();
        String child = key.child().name();
        String parent = key.parent().name();
        String value = event.shown() == null
                ? "Key"
                : "Key (%s)=(%s)".formatted(String.join(", ", key.columns(event.side())), event.shown());
        if (event.kind() == KeyEvent.Kind.REPARTITIONED) {
            return Errors.refusal(
                    "foreign key %s cannot cascade the update of a row that moves to another partition of %s"
                            .formatted(key.label(), parent),
                    "In one transaction, insert the row with its new key, update the rows that refer to it, and delete the old one.");
        }
        String message = event.side() == CrossingKey.Side.CHILD
                ? "insert or update on table \"%s\" violates foreign key constraint \"%s\"".formatted(child, name)
                : "update or delete on table \"%s\" violates foreign key constraint \"%s\" on table \"%s\""
                        .formatted(parent, name, child);
        String detail =
                switch (event.kind()) {
                    case MIXED -> "MATCH FULL does not allow mixing of null and nonnull key values.";
                    case REFERS -> "%s is not present in table \"%s\".".formatted(value, parent);
                    default -> "%s is still referenced from table \"%s\".".formatted(value, child);
                };
        return Errors.server(
                "23503", message, Map.of('D', detail, 's', key.child().schema(), 't', child, 'n', name));
    }
}
