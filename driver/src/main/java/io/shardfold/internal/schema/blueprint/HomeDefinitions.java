package io.shardfold.internal.schema.blueprint;

import io.shardfold.internal.metadata.CatalogMemory;
import io.shardfold.internal.metadata.CatalogVersions;
import io.shardfold.internal.metadata.ForeignKey;
import io.shardfold.internal.metadata.KeptQuery;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What {@linkplain NodeBlueprint blueprints} are made of, as home's catalogs have it at one moment. It is kept by
 * <em>owner</em>: the relation, type or routine that a row is read with. Two readings share what was not read again.
 */
public final class HomeDefinitions {
    private static final KeptQuery TABLES = SchemaSql.scoped("placed-tables");
    private static final KeptQuery FOREIGN_KEYS = SchemaSql.scoped("foreign-keys");
    private static final KeptQuery DEPENDENCIES = SchemaSql.scoped("dependencies");

    private static final CatalogMemory<HomeDefinitions> MEMORY = new CatalogMemory<>();

    /** The rows of one owner. A foreign key belongs to its child. */
    record Owned(
            List<PlacedTable> tables,
            List<PlacedForeignKey.KeyRow> keys,
            List<SchemaObject> objects,
            List<Dependencies.Dependency> edges) {

        static final Owned NOTHING = new Owned(List.of(), List.of(), List.of(), List.of());
    }

    private final Map<Long, Owned> byOwner;

    /** What {@link Backlog} has noted. All readings that build on one another share it. */
    private final Map<Object, Map<Long, Owned>> settled;

    private volatile @Nullable NodeBlueprint whole;
    private volatile @Nullable Map<Long, Long> ownersOfParts;

    private HomeDefinitions(Map<Long, Owned> byOwner, Map<Object, Map<Long, Owned>> settled) {
        this.byOwner = byOwner;
        this.settled = settled;
    }

    /** It is the same object as last time if no definition has changed. */
    public static HomeDefinitions read(Connection home) throws SQLException {
        CatalogVersions now = CatalogVersions.read(home);
        Optional<HomeDefinitions> known = MEMORY.recall(now);
        return known.isPresent()
                ? known.get()
                : SchemaSql.readingCatalogs(home, () -> MEMORY.read(home, now, earlier -> update(home, earlier)));
    }

    private static HomeDefinitions update(Connection home, CatalogMemory.Earlier<HomeDefinitions> earlier)
            throws SQLException {
        Map<Long, List<PlacedTable>> tables =
                TABLES.records(home, PlacedTable.class).stream().collect(Collectors.groupingBy(PlacedTable::oid));
        Map<Long, List<PlacedForeignKey.KeyRow>> keys =
                FOREIGN_KEYS.records(home, PlacedForeignKey.KeyRow.class).stream()
                        .collect(Collectors.groupingBy(key -> key.child().table()));
        Map<Long, List<Dependencies.Dependency>> edges =
                DEPENDENCIES.records(home, Dependencies.Dependency.class).stream()
                        .collect(Collectors.groupingBy(Dependencies.Dependency::object));
        Map<Long, List<SchemaObject>> objects = ObjectReader.inScope(home, earlier.scope());
        Map<Long, Owned> fresh = new HashMap<>();
        Stream.concat(earlier.scope().stream(), Stream.of(CatalogMemory.DATABASE))
                .forEach(owner -> fresh.put(
                        owner,
                        new Owned(
                                tables.getOrDefault(owner, List.of()),
                                keys.getOrDefault(owner, List.of()),
                                objects.getOrDefault(owner, List.of()),
                                edges.getOrDefault(owner, List.of()))));
        HomeDefinitions old = earlier.value();
        return new HomeDefinitions(
                earlier.with(fresh, known -> known.byOwner), old == null ? new ConcurrentHashMap<>() : old.settled);
    }

    /** The blueprint of everything. */
    public NodeBlueprint whole() {
        NodeBlueprint known = whole;
        if (known == null) {
            known = Excerpts.of(this, byOwner.keySet(), byOwner.keySet());
            whole = known;
        }
        return known;
    }

    public boolean has(long owner) {
        return byOwner.containsKey(owner);
    }

    /** The owners that have come, gone or changed, and those that use them. */
    @SuppressWarnings("ReferenceEquality") // Equal rows that were read again may use something that has changed.
    public Set<Long> changedSince(HomeDefinitions earlier) {
        Set<Long> changed = new HashSet<>();
        byOwner.forEach((owner, rows) -> {
            if (rows != earlier.byOwner.get(owner)) {
                changed.add(owner);
            }
        });
        earlier.byOwner.keySet().stream().filter(owner -> !has(owner)).forEach(changed::add);
        return changed;
    }

    /** The objects of these kinds in the form that home has, with those that the nodes lack. */
    public List<SchemaObject> objects(Set<ObjectKind> kinds) {
        return ObjectReader.select(
                byOwner.values().stream().map(Owned::objects).toList(), object -> kinds.contains(object.kind()));
    }

    public Optional<PlacedTable> table(long oid) {
        return of(oid).tables.stream().findAny();
    }

    /** The foreign keys of these tables. */
    public List<PlacedForeignKey> foreignKeys(Collection<Long> children) {
        return children.stream()
                .flatMap(child -> of(child).keys.stream())
                .sorted(Comparator.comparingLong(PlacedForeignKey.KeyRow::oid))
                .map(this::place)
                .toList();
    }

    public boolean hasCrossingKey() {
        return byOwner.values().stream()
                .flatMap(rows -> rows.keys.stream())
                .anyMatch(key -> key.enforcement() == ForeignKey.Enforcement.CROSSING);
    }

    /** The routines and operators that some default, constraint or cast calls. */
    public List<SchemaObject> calledUnasked() {
        Set<Long> called = new HashSet<>();
        for (Owned rows : byOwner.values()) {
            for (Dependencies.Dependency edge : rows.edges) {
                if (edge.isUnaskedCall()) {
                    called.add(edge.to().oid());
                }
            }
        }
        return Stream.concat(called.stream(), Stream.of(CatalogMemory.DATABASE))
                .flatMap(owner -> of(owner).objects.stream())
                .filter(object -> object.kind() == ObjectKind.ROUTINE || object.kind() == ObjectKind.OPERATOR)
                .filter(object -> called.contains(object.id().oid()))
                .toList();
    }

    PlacedForeignKey place(PlacedForeignKey.KeyRow key) {
        return PlacedForeignKey.of(key, oid -> table(oid).orElse(null));
    }

    Owned of(long owner) {
        return byOwner.getOrDefault(owner, Owned.NOTHING);
    }

    Collection<Owned> all() {
        return byOwner.values();
    }

    /** The owner of any object, such as a constraint or a table's row type. */
    long ownerOf(SchemaObject.ObjectAddress address) {
        long oid = address.oid();
        if (has(oid)
                || address.catalog().equals("pg_class")
                || address.catalog().equals("pg_proc")) {
            return oid;
        }
        Map<Long, Long> owners = ownersOfParts;
        if (owners == null) {
            owners = new HashMap<>();
            for (Owned rows : byOwner.values()) {
                for (Dependencies.Dependency edge : rows.edges) {
                    owners.put(edge.from().oid(), edge.object());
                }
            }
            ownersOfParts = owners;
        }
        return owners.getOrDefault(oid, CatalogMemory.DATABASE);
    }

    void settle(Object job) {
        settled.put(job, byOwner);
    }

    Optional<HomeDefinitions> lastSettled(Object job) {
        return Optional.ofNullable(settled.get(job)).map(rows -> new HomeDefinitions(rows, settled));
    }
}
