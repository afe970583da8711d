package io.shardfold.internal.schema.blueprint;

import io.shardfold.internal.metadata.CatalogMemory;
import io.shardfold.internal.metadata.CatalogScope;
import io.shardfold.internal.metadata.ForeignKey;
import io.shardfold.internal.sql.ClockCalls;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The blueprints before and after a change, cut down to the same owners: those in its scope, and all that these need at
 * any depth. Whatever uses a changed object is in the scope itself, so the two differ just as the whole blueprints do.
 *
 * <p>What is merely needed comes without its foreign keys, which could lead through the whole schema.
 */
public record Excerpts(NodeBlueprint before, NodeBlueprint after) {

    public static Excerpts of(HomeDefinitions before, HomeDefinitions after, CatalogScope scope) {
        Set<Long> changed = scope.objects();
        // A function such as now() changes how all others are written for the nodes.
        Set<Long> clocks = clockFunctions(after);
        if (changed == null || !clocks.equals(clockFunctions(before))) {
            return new Excerpts(before.whole(), after.whole());
        }
        Set<Long> owners = new HashSet<>();
        Deque<Long> open = new ArrayDeque<>(changed);
        open.addAll(clocks);
        open.add(CatalogMemory.DATABASE);
        while (!open.isEmpty()) {
            long owner = open.pop();
            if (owners.add(owner)) {
                open.addAll(neededBy(before, owner, changed.contains(owner)));
                open.addAll(neededBy(after, owner, changed.contains(owner)));
            }
        }
        return new Excerpts(of(before, owners, changed), of(after, owners, changed));
    }

    static NodeBlueprint of(HomeDefinitions definitions, Set<Long> owners, Set<Long> withKeys) {
        List<HomeDefinitions.Owned> rows =
                owners.stream().sorted().map(definitions::of).toList();
        Set<Long> indexes = new HashSet<>();
        // All keys to the same columns share one index, which stays while any of them does.
        List<SchemaObject> wideIndexes = definitions.all().stream()
                .flatMap(owned -> owned.keys().stream())
                .filter(key -> key.enforcement() == ForeignKey.Enforcement.WIDENED
                        && owners.contains(key.parent().table()))
                .sorted(Comparator.comparingLong(PlacedForeignKey.KeyRow::oid))
                .filter(key -> indexes.add(Objects.requireNonNull(key.index()).narrowOid()))
                .map(key -> definitions.place(key).supportingIndex())
                .toList();
        return new NodeBlueprint(
                rows.stream().flatMap(owned -> owned.tables().stream()).toList(),
                definitions.foreignKeys(withKeys),
                ObjectReader.select(
                        rows.stream().map(HomeDefinitions.Owned::objects).toList(),
                        object -> object.kind() != ObjectKind.FOREIGN_KEY || withKeys.contains(object.parent())),
                wideIndexes,
                rows.stream()
                        .flatMap(owned -> owned.edges().stream())
                        .sorted(Comparator.<Dependencies.Dependency>comparingLong(
                                        edge -> edge.from().oid())
                                .thenComparingLong(edge -> edge.to().oid()))
                        .toList());
    }

    private static List<Long> neededBy(HomeDefinitions definitions, long owner, boolean withKeys) {
        HomeDefinitions.Owned rows = definitions.of(owner);
        Set<Long> keys = withKeys
                ? Set.of()
                : rows.keys().stream().map(PlacedForeignKey.KeyRow::oid).collect(Collectors.toSet());
        Set<Long> own = rows.edges().stream().map(edge -> edge.from().oid()).collect(Collectors.toSet());
        Stream<Long> used = rows.edges().stream()
                .filter(edge -> !keys.contains(edge.from().oid()) && !edge.isOfKeyTrigger())
                .map(Dependencies.Dependency::to)
                .filter(to -> !own.contains(to.oid()) && !to.catalog().equals("pg_namespace"))
                .map(definitions::ownerOf);
        // An index and the attributes of a type have their edges under OIDs of their own.
        Stream<Long> parts =
                rows.objects().stream().map(object -> object.id().oid()).filter(definitions::has);
        return Stream.concat(used, parts).toList();
    }

    private static Set<Long> clockFunctions(HomeDefinitions definitions) {
        return definitions.all().stream()
                .filter(owned -> !owned.objects().isEmpty())
                .map(owned -> owned.objects().get(0))
                .filter(object -> object.kind() == ObjectKind.ROUTINE && ClockCalls.isClockFunction(object.plainName()))
                .map(routine -> routine.id().oid())
                .collect(Collectors.toSet());
    }
}
