package io.shardfold.internal.schema;

import io.shardfold.internal.schema.SchemaObject.FullName;
import io.shardfold.internal.schema.SchemaObject.ObjectId;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * The drops, renames and moves that lead from one blueprint to the next. Only home can tell a rename from a drop and a
 * create, by the OID, so these are worked out there and are the same for every node.
 */
final class Removals {
    private final Blueprint before;
    private final Blueprint after;
    private final Map<FullName, SchemaObject> afterByName = new HashMap<>();
    private final List<String> first = new ArrayList<>();
    private final List<String> last = new ArrayList<>();

    Removals(Blueprint before, Blueprint after) {
        this.before = before;
        this.after = after;
        after.objects().forEach(object -> afterByName.put(object.fullName(), object));
        List<SchemaObject> survivors =
                before.objects().stream().filter(this::survives).toList();
        // A column may have been changed to a new type before the old type was dropped.
        Set<ObjectId> stillInUse = before.dependencies().closure(survivors);
        List<SchemaObject> gone = new ArrayList<>(
                before.objects().stream().filter(this::mustBeDropped).toList());
        Collections.reverse(gone);
        for (SchemaObject object : gone) {
            if (!object.isPart() && stillInUse.contains(object.id())) {
                dropLast(object);
            } else {
                object.drop().ifPresent(first::add);
            }
        }
        rename(survivors);
        survivors.stream().filter(object -> object.kind() == Kind.DATABASE).forEach(this::undoLostProperties);
    }

    /** What to run before anything is made or altered. */
    List<String> first() {
        return first;
    }

    /** What to run at the end, when nothing needs it any more. */
    List<String> last() {
        return last;
    }

    private boolean survives(SchemaObject object) {
        return after.object(object.id()).isPresent();
    }

    private boolean mustBeDropped(SchemaObject object) {
        if (survives(object)) {
            return false;
        }
        if (object.isPart()
                && !before.dependencies().parent(object).map(this::survives).orElse(false)) {
            return false;
        }
        // ALTER COLUMN TYPE makes indexes and constraints anew. The node does the same, and may keep their files.
        SchemaObject twin = afterByName.get(object.fullName());
        boolean rebuilt = Set.of(Kind.INDEX, Kind.CONSTRAINT, Kind.FOREIGN_KEY).contains(object.kind());
        return !(rebuilt && twin != null && Objects.equals(twin.definition(), object.definition()));
    }

    private void undoLostProperties(SchemaObject old) {
        old.properties().stream()
                .filter(property -> !successor(old).properties().contains(property))
                .map(SchemaObject.Property::undo)
                .filter(Objects::nonNull)
                .forEach(first::add);
    }

    /** If something else has its name by now, it steps aside until then. */
    private void dropLast(SchemaObject object) {
        SchemaObject doomed = object;
        if (afterByName.containsKey(object.fullName())) {
            String name = "shardfold_dropped_" + object.id().oid();
            object.renameTo(name).ifPresent(first::add);
            doomed = renamed(object, name);
        }
        doomed.drop().ifPresent(last::add);
    }

    /** Each statement uses the old names of all else, so whatever is named in another's name is renamed after it. */
    private void rename(List<SchemaObject> survivors) {
        Set<FullName> taken = survivors.stream().map(SchemaObject::fullName).collect(Collectors.toSet());
        Comparator<SchemaObject> order = Comparator.comparingInt(Removals::renameRank)
                .thenComparing(old -> taken.contains(successor(old).fullName()));
        for (SchemaObject old :
                survivors.stream().filter(this::isRenamedOrMoved).sorted(order).toList()) {
            SchemaObject now = successor(old);
            SchemaObject current = old;
            if (!old.name().equals(now.name())) {
                old.renameTo(now.name()).ifPresent(first::add);
                current = old.schema() == now.schema() ? old : renamed(old, now.name());
            }
            if (old.schema() != now.schema() && !movesWithItsTable(old)) {
                first.add("ALTER %s %s SET SCHEMA %s"
                        .formatted(old.kind().keyword(), current.target(), destination(now.schema())));
            }
        }
    }

    private boolean isRenamedOrMoved(SchemaObject old) {
        SchemaObject now = successor(old);
        return !old.name().equals(now.name()) || old.schema() != now.schema();
    }

    private static int renameRank(SchemaObject object) {
        return switch (object.kind()) {
            case SCHEMA -> 3;
            case TABLE, VIEW, TYPE, EXTENSION -> 2;
            case COLUMN -> 1;
            default -> 0;
        };
    }

    private boolean movesWithItsTable(SchemaObject object) {
        return object.kind() == Kind.SEQUENCE
                && before.dependencies().of(object).stream().anyMatch(needed -> needed.kind() == Kind.TABLE);
    }

    /** The name that a schema has while objects move. One that is new is made now. */
    private String destination(long oid) {
        ObjectId id = new ObjectId(Kind.SCHEMA, oid, 0);
        Optional<SchemaObject> old = before.object(id);
        if (old.isPresent()) {
            return old.get().name();
        }
        String name = after.object(id).map(SchemaObject::name).orElse("pg_catalog");
        after.object(id).ifPresent(schema -> first.add("CREATE SCHEMA IF NOT EXISTS " + name));
        return name;
    }

    private SchemaObject successor(SchemaObject old) {
        return after.object(old.id()).orElseThrow();
    }

    /** The same object under another name in the same schema. A function's target goes on with its arguments. */
    private SchemaObject renamed(SchemaObject object, String name) {
        String prefix = before.object(new ObjectId(Kind.SCHEMA, object.schema(), 0))
                .filter(schema -> object.kind() != Kind.EXTENSION)
                .map(schema -> schema.name() + ".")
                .orElse("");
        String target = prefix
                + name
                + object.target().substring(prefix.length() + object.name().length());
        return new SchemaObject(
                object.id(),
                object.parent(),
                object.schema(),
                name,
                target,
                object.definition(),
                object.alteration(),
                object.properties());
    }
}
