package io.shardfold.internal.schema;

import io.shardfold.harness.Database;
import io.shardfold.harness.TestCluster;
import io.shardfold.internal.schema.blueprint.NodeBlueprint;
import io.shardfold.internal.schema.blueprint.ObjectKind;
import io.shardfold.internal.schema.blueprint.ObjectReader;
import io.shardfold.internal.schema.blueprint.SchemaObject;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** Compares nodes with home in both directions, which {@link SchemaSync#differences} does not. */
final class Drift {
    private Drift() {}

    static List<String> of(TestCluster cluster, List<Database> nodes) throws SQLException {
        Set<String> wanted;
        try (Connection home = cluster.home().connect()) {
            home.setAutoCommit(false);
            wanted = describe(NodeBlueprint.read(home).objects());
        }
        List<String> drift = new ArrayList<>();
        for (Database database : nodes) {
            try (Connection node = database.connect()) {
                node.setAutoCommit(false);
                Set<String> held = describe(ObjectReader.read(node, object -> true));
                wanted.stream().filter(line -> !held.contains(line)).forEach(line -> drift.add("lacks " + line));
                held.stream().filter(line -> !wanted.contains(line)).forEach(line -> drift.add("has " + line));
            }
        }
        return drift;
    }

    private static Set<String> describe(List<SchemaObject> objects) {
        return objects.stream()
                .filter(object -> !object.name().startsWith("shardfold_")
                        && !object.target().startsWith("shardfold."))
                .map(object -> "%s %s %s %s"
                        .formatted(
                                object,
                                isComparable(object) ? object.definition() : "",
                                object.alteration(),
                                object.properties()))
                .collect(Collectors.toSet());
    }

    /** A foreign key may be widened, a label's definition goes by OIDs, and a partition inherits its guard. */
    private static boolean isComparable(SchemaObject object) {
        return object.kind() != ObjectKind.FOREIGN_KEY
                && object.kind() != ObjectKind.LABEL
                && !String.valueOf(object.definition()).contains("PARTITION")
                && !(object.kind() == ObjectKind.TABLE
                        && object.properties().toString().contains("ATTACH"));
    }
}
