package io.shardfold.internal.metadata;

import io.shardfold.internal.metadata.code.CodeGraph;
import io.shardfold.internal.metadata.code.SettingUses;
import io.shardfold.internal.metadata.code.Uses;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** An immutable snapshot of the cluster: its nodes, who owns each bucket, and every user relation and function. */
public final class ShardMap {
    /** The map of a database without a catalog. */
    public static final ShardMap EMPTY = new ShardMap(
            0,
            List.of(),
            List.of(),
            List.of(),
            List.of(),
            List.of(),
            List.of(),
            CodeGraph.EMPTY,
            SettingUses.NONE,
            false,
            List.of());

    private final Map<Class<?>, Object> derived = new ConcurrentHashMap<>();
    private final long version;
    private final List<Node> nodes;
    private final List<Node> standbys;
    private final List<Node> owners;
    private final List<Node> nodesWithRows;
    private final Map<Long, Relation> byOid;
    private final Map<String, List<Relation>> byName;
    private final Map<String, Routine> routines;
    private final List<Trigger> triggers;
    private final SettingUses settingUses;
    private final CodeGraph code;
    private final boolean homeReadsClock;
    private final Set<String> xmlHolders;
    private final List<Relation> withDeferrableClaims;

    /** {@code owners} has the node of each bucket, or is empty when there is no node. */
    ShardMap(
            long version,
            List<Node> nodes,
            List<Node> standbys,
            List<Node> owners,
            List<Relation> relations,
            List<Routine> routines,
            List<Trigger> triggers,
            CodeGraph code,
            SettingUses settingUses,
            boolean homeReadsClock,
            List<String> xmlHolders) {
        this.version = version;
        this.nodes = List.copyOf(nodes);
        this.standbys = List.copyOf(standbys);
        this.owners = List.copyOf(owners);
        this.nodesWithRows = nodes.stream()
                .filter(node -> owners.stream().anyMatch(owner -> owner.id() == node.id()))
                .toList();
        this.byOid = relations.stream().collect(Collectors.toUnmodifiableMap(Relation::oid, relation -> relation));
        this.byName = relations.stream().collect(Collectors.groupingBy(Relation::name));
        this.routines = routines.stream().collect(Collectors.toUnmodifiableMap(Routine::name, routine -> routine));
        this.triggers = triggers;
        this.settingUses = settingUses;
        this.code = code;
        this.homeReadsClock = homeReadsClock;
        this.xmlHolders = Set.copyOf(xmlHolders);
        this.withDeferrableClaims = relations.stream()
                .filter(relation -> relation.uniqueKeys().stream().anyMatch(UniqueKey::hasDeferrableClaims))
                .toList();
    }

    public long version() {
        return version;
    }

    /** All nodes by id, home not among them. */
    public List<Node> nodes() {
        return nodes;
    }

    /** Those of home too. */
    public List<Node> standbys() {
        return standbys;
    }

    /** All servers but home on which a session may have work. */
    public List<Node> nodesAndStandbys() {
        return Stream.concat(nodes.stream(), standbys.stream()).toList();
    }

    /** The nodes that own a bucket. */
    public List<Node> nodesWithRows() {
        return nodesWithRows;
    }

    public Node owner(int bucket) {
        return owners.get(bucket);
    }

    public Collection<Relation> relations() {
        return byOid.values();
    }

    /** The tables that have a deferrable key with claims. Every write of claims asks, and there are seldom any. */
    public List<Relation> withDeferrableClaims() {
        return withDeferrableClaims;
    }

    public Optional<Relation> relation(long oid) {
        return Optional.ofNullable(byOid.get(oid));
    }

    /** The relations of this name in any schema. */
    public List<Relation> named(String name) {
        return byName.getOrDefault(name, List.of());
    }

    /** What a possibly qualified name means. Empty for a temporary table, a system relation, and for one that is not there. */
    public Optional<Relation> resolve(List<String> name, NameScope scope) {
        String last = name.get(name.size() - 1);
        List<String> schemas = name.size() == 1 ? scope.schemasFor(last) : List.of(name.get(name.size() - 2));
        for (String schema : schemas) {
            for (Relation relation : named(last)) {
                if (relation.schema().equals(schema)) {
                    return Optional.of(relation);
                }
            }
        }
        return Optional.empty();
    }

    /** In the order of their names, in which they fire. */
    public List<Trigger> triggers() {
        return triggers;
    }

    public SettingUses settingUses() {
        return settingUses;
    }

    /** Follows a text into the functions, views, policies, triggers and defaults that it runs. */
    public CodeGraph code() {
        return code;
    }

    /** Whether some stored code that may run on home reads the clock. */
    public boolean homeReadsClock() {
        return homeReadsClock;
    }

    /** The names, in any schema, of the relations and types that hold xml, and of the users' functions that return it. */
    public Set<String> xmlHolders() {
        return xmlHolders;
    }

    /** The relations, in any schema, that a text may read or write itself. */
    public Stream<Relation> namedBy(Uses uses) {
        return uses.relations().stream()
                .filter(name -> name.access() != Uses.Access.TYPE)
                .flatMap(name -> named(name.name()).stream());
    }

    /** The routines that a text calls with parentheses. */
    public Stream<Routine> calledBy(Uses uses) {
        return uses.calls().stream().map(call -> routines.get(call.function())).filter(Objects::nonNull);
    }

    /** Those, and the routines that its operators and the names after its dots could mean. */
    public Stream<Routine> possiblyCalledBy(Uses uses) {
        return Stream.concat(
                calledBy(uses), uses.implicitCalls().stream().map(routines::get).filter(Objects::nonNull));
    }

    /** What another part of the driver has made of this map. It is made once, and goes when the map does. */
    public <T> T derived(Class<T> type, Function<ShardMap, T> make) {
        Object known = derived.get(type);
        if (known == null) {
            // Not computeIfAbsent, since one derived value may need another.
            derived.putIfAbsent(type, make.apply(this));
            known = derived.get(type);
        }
        return type.cast(Objects.requireNonNull(known));
    }

    /** The functions of this name, or those behind the user-defined operators with this symbol. */
    public Optional<Routine> routine(String name) {
        return Optional.ofNullable(routines.get(name));
    }
}
