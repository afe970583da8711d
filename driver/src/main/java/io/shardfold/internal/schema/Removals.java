package io.shardfold.internal.schema;

import io.shardfold.internal.schema.blueprint.NodeBlueprint;
import io.shardfold.internal.schema.blueprint.ObjectKind;
import io.shardfold.internal.schema.blueprint.SchemaObject;
import io.shardfold.internal.schema.blueprint.SchemaObject.FullName;
import io.shardfold.internal.schema.blueprint.SchemaObject.ObjectId;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * The drops and {@link Renames} that lead from one blueprint to the next. Only home can tell a rename from a drop and a
 * create, by the OID, so these are worked out there and are the same for every node.
 */
final class Removals {
    private final NodeBlueprint before;
    private final NodeBlueprint after;
    private final Map<FullName, SchemaObject> afterByName = new HashMap<>();
    private final List<String> first = new ArrayList<>();
    private final List<String> last = new ArrayList<>();

    Removals(NodeBlueprint before, NodeBlueprint after) {
        this.before = before;
        this.after = after;
        after.objects().forEach(object -> afterByName.put(object.fullName(), object));
        List<SchemaObject> survivors =
                before.objects().stream().filter(this::survives).toList();
        List<SchemaObject> gone = new ArrayList<>(
                before.objects().stream().filter(this::mustBeDropped).toList());
        Collections.reverse(gone);
        // A column may have been changed to a new type before the old type was dropped.
        Set<ObjectId> stillInUse =
                gone.isEmpty() ? Set.of() : before.dependencies().closure(survivors);
        List<SchemaObject> lingering = gone.stream()
                .filter(object -> !object.isPart() && stillInUse.contains(object.id()))
                .toList();
        gone.stream().filter(object -> !lingering.contains(object)).forEach(object -> object.drop()
                .ifPresent(first::add));
        Renames renames = new Renames(before, after, lingering);
        first.addAll(renames.statements());
        lingering.forEach(object -> renames.setAside(object).drop().ifPresent(last::add));
        survivors.stream()
                .filter(object -> object.kind() == ObjectKind.DATABASE)
                .forEach(this::undoLostProperties);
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
        boolean rebuilt = Set.of(ObjectKind.INDEX, ObjectKind.CONSTRAINT, ObjectKind.FOREIGN_KEY)
                .contains(object.kind());
        return !(rebuilt && twin != null && Objects.equals(twin.definition(), object.definition()));
    }

    private void undoLostProperties(SchemaObject old) {
        old.properties().stream()
                .filter(property ->
                        !after.object(old.id()).orElseThrow().properties().contains(property))
                .map(SchemaObject.Property::undo)
                .filter(Objects::nonNull)
                .forEach(first::add);
    }
}
