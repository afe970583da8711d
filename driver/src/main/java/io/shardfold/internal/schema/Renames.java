package io.shardfold.internal.schema;

import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.schema.blueprint.NodeBlueprint;
import io.shardfold.internal.schema.blueprint.ObjectKind;
import io.shardfold.internal.schema.blueprint.SchemaObject;
import io.shardfold.internal.schema.blueprint.SchemaObject.ObjectId;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The renames and moves between two blueprints. A block may have swapped two names, or given a dropped object's name to
 * a new one, so everything first takes a passing name and only then its new one.
 *
 * <p>Names contain other names: a column's has its table's, a function's has its arguments' types. On the way out the
 * containing names go first, so that each statement can use the old blueprint's. On the way back they come last.
 */
final class Renames {
    private static final Comparator<SchemaObject> CONTAINING_FIRST =
            Comparator.comparingInt(object -> switch (object.kind()) {
                case SCHEMA -> 3;
                case TABLE, VIEW, TYPE, EXTENSION -> 2;
                case COLUMN -> 1;
                default -> 0;
            });

    private final NodeBlueprint before;
    private final NodeBlueprint after;
    private final List<String> statements = new ArrayList<>();

    /** What has a passing name, as the new blueprint has it. */
    private final Map<ObjectId, SchemaObject> away = new LinkedHashMap<>();

    /** {@code lingering} are dropped at the very end, and keep their passing names until then. */
    Renames(NodeBlueprint before, NodeBlueprint after, List<SchemaObject> lingering) {
        this.before = before;
        this.after = after;
        for (SchemaObject old :
                before.objects().stream().sorted(CONTAINING_FIRST).toList()) {
            Optional<SchemaObject> now = after.object(old.id());
            if (now.isPresent()) {
                leave(old, now.get());
            } else if (lingering.contains(old)) {
                old.renameTo(passingName(old)).ifPresent(statements::add);
            }
        }
        away.values().stream()
                .sorted(CONTAINING_FIRST.reversed())
                .forEach(now -> now.named(passingName(now)).renameTo(now.name()).ifPresent(statements::add));
    }

    List<String> statements() {
        return statements;
    }

    /** What a lingering object is called after these statements. A passing name is unique, and needs no arguments. */
    SchemaObject setAside(SchemaObject lingering) {
        String name = passingName(lingering);
        if (lingering.renameTo(name).isEmpty()) {
            return lingering;
        }
        Optional<String> schema = before.object(schemaId(lingering))
                .map(old -> after.object(old.id()).map(SchemaObject::name).orElse(passingName(old)));
        return lingering.at(name, schema.map(prefix -> prefix + "." + name).orElse(name));
    }

    private void leave(SchemaObject old, SchemaObject now) {
        if (old.name().equals(now.name()) && old.schema() == now.schema()) {
            return;
        }
        SchemaObject current = old;
        Optional<String> rename = old.renameTo(passingName(old));
        if (rename.isPresent()) {
            statements.add(rename.get());
            current = old.named(passingName(old));
            away.put(now.id(), now);
        }
        if (old.schema() != now.schema() && !movesWithItsTable(old)) {
            String destination = destination(now);
            statements.add("ALTER %s %s SET SCHEMA %s".formatted(old.kind().keyword(), current.target(), destination));
        }
    }

    private boolean movesWithItsTable(SchemaObject object) {
        return object.kind() == ObjectKind.SEQUENCE
                && before.dependencies().of(object).stream().anyMatch(needed -> needed.kind() == ObjectKind.TABLE);
    }

    /** The name that an object's new schema has on the way out. One that is itself new is made now. */
    private String destination(SchemaObject moved) {
        Optional<SchemaObject> old = before.object(schemaId(moved));
        Optional<SchemaObject> made = after.object(schemaId(moved));
        if (old.isPresent() || made.isEmpty()) {
            return old.map(SchemaObject::name).orElse("pg_catalog");
        }
        if (away.putIfAbsent(made.get().id(), made.get()) == null) {
            statements.add("CREATE SCHEMA " + passingName(made.get()));
        }
        return passingName(made.get());
    }

    private static ObjectId schemaId(SchemaObject object) {
        return new ObjectId(ObjectKind.SCHEMA, object.schema(), 0);
    }

    private static String passingName(SchemaObject object) {
        String name = "shardfold_%d_%d".formatted(object.id().oid(), object.id().sub());
        return object.kind() == ObjectKind.LABEL ? Quote.literal(name) : name;
    }
}
