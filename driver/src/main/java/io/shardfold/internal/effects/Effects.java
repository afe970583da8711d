package io.shardfold.internal.effects;

import io.shardfold.internal.effects.claims.Claims;
import io.shardfold.internal.effects.foreignkeys.CrossingKeys;
import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.ForeignKey;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Routine;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.metadata.UniqueKey;
import io.shardfold.internal.metadata.code.Reach;
import io.shardfold.internal.sql.Source;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** What can follow from a write, judged from the map alone so that most writes pay nothing for it. */
public final class Effects {
    /** Each includes those before it. */
    public enum Need {
        NOTHING,
        /** Foreign keys that cross servers may need a check or an action. */
        KEYS,
        /** Keys that are unique across nodes may change. */
        CLAIMS,
        /** Reference tables may change. */
        COPIES;

        public Need and(Need other) {
            return compareTo(other) >= 0 ? this : other;
        }
    }

    private final ShardMap map;
    private final boolean hasReferenceTables;
    private final boolean hasClaims;
    private final CrossingKeys crossing;
    private final Map<Long, List<Relation>> children = new HashMap<>();

    private Effects(ShardMap map) {
        this.map = map;
        this.crossing = CrossingKeys.of(map);
        this.hasReferenceTables = map.relations().stream().anyMatch(Effects::isReferenceTable);
        this.hasClaims = map.relations().stream().anyMatch(Effects::isClaimed);
        for (Relation relation : map.relations()) {
            for (ForeignKey key : relation.foreignKeys()) {
                children.computeIfAbsent(key.parent(), parent -> new ArrayList<>())
                        .add(relation);
            }
        }
    }

    public static Effects of(ShardMap map) {
        return map.derived(Effects.class, Effects::new);
    }

    boolean hasReferenceTables() {
        return hasReferenceTables;
    }

    boolean hasClaims() {
        return hasClaims;
    }

    /** Whether anything at all can follow from a write. */
    boolean hasAny() {
        return hasReferenceTables || hasClaims || !crossing.isEmpty();
    }

    /** The tables that have a foreign key to this one. */
    public List<Relation> childrenOf(Relation parent) {
        return children.getOrDefault(parent.oid(), List.of());
    }

    /** For a write to a table or view. {@code cascades} is false if it only adds rows. */
    public Need ofWrite(Relation target, boolean cascades) {
        Need need = Need.NOTHING;
        Set<Long> seen = new HashSet<>(Set.of(target.oid()));
        for (Deque<Relation> pending = new ArrayDeque<>(List.of(target)); !pending.isEmpty(); ) {
            Relation reached = pending.pop();
            need = need.and(ofChangeTo(reached));
            if (cascades) {
                Stream.of(reached.oid(), reached.root())
                        .flatMap(oid -> children.getOrDefault(oid, List.of()).stream())
                        .filter(child -> seen.add(child.oid()))
                        .forEach(pending::push);
            }
        }
        return need;
    }

    /** For an UPDATE of some columns. Most change no unique key, and nothing that a foreign key refers to. */
    public Need ofUpdate(Relation target, Set<String> columns) {
        boolean cascades = !target.triggers().isEmpty()
                || childrenOf(target).stream()
                        .flatMap(child -> child.foreignKeys().stream())
                        .filter(key -> key.parent() == target.oid())
                        .flatMap(key -> key.parentColumns().stream())
                        .anyMatch(name -> columns.contains(name) || isComputed(target, name));
        return target.key() != null && !cascades && !Claims.mayChange(target, columns)
                ? (crossing.mayChange(target, columns) ? Need.KEYS : Need.NOTHING)
                : ofWrite(target, cascades);
    }

    private static boolean isComputed(Relation table, String column) {
        return table.column(column).filter(Column::isComputed).isPresent();
    }

    /** For the user-defined functions that a statement may call. */
    public Need ofCalls(Source source) {
        return hasAny()
                ? map.possiblyCalledBy(source.uses()).map(this::ofCall).reduce(Need.NOTHING, Need::and)
                : Need.NOTHING;
    }

    private Need ofCall(Routine routine) {
        if (routine.builtIn() || !routine.isVolatile()) {
            return Need.NOTHING;
        }
        Reach reach = routine.reach();
        if (!reach.sharded().isEmpty() && !reach.home() && !reach.dynamic()) {
            return ofUnknownCode(true);
        }
        return reach.home() || reach.dynamic() ? ofUnknownCode(false) : Need.NOTHING;
    }

    private Need ofChangeTo(Relation relation) {
        if (isReferenceTable(relation)) {
            return Need.COPIES;
        }
        if (relation.view() != null || !relation.triggers().isEmpty()) {
            return ofUnknownCode(relation.placement() == Relation.Placement.SHARDED);
        }
        if (isClaimed(relation)) {
            return Need.CLAIMS;
        }
        return crossing.concern(relation) ? Need.KEYS : Need.NOTHING;
    }

    /** Code on a node can write only sharded tables, and code on home only the others, unless a crossing key acts. */
    private Need ofUnknownCode(boolean onNodes) {
        if (!onNodes && hasReferenceTables) {
            return Need.COPIES;
        }
        if (hasClaims && (onNodes || !crossing.isEmpty())) {
            return Need.CLAIMS;
        }
        return crossing.isEmpty() ? Need.NOTHING : Need.KEYS;
    }

    private static boolean isReferenceTable(Relation relation) {
        return relation.view() == null && relation.placement() == Relation.Placement.REFERENCE;
    }

    private static boolean isClaimed(Relation relation) {
        return relation.uniqueKeys().stream().anyMatch(UniqueKey::claimed);
    }
}
