package io.shardfold.internal.effects;

import io.shardfold.internal.effects.claims.Claims;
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

/** What can follow from a write, judged from the map alone so that most writes pay nothing for it. */
public final class Effects {
    /** Each includes those before it. */
    public enum Need {
        NOTHING,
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
    private final Map<Long, List<Relation>> children = new HashMap<>();

    private Effects(ShardMap map) {
        this.map = map;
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
                childrenOf(reached).stream()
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
                ? Need.NOTHING
                : ofWrite(target, cascades);
    }

    private static boolean isComputed(Relation table, String column) {
        return table.column(column).filter(Column::isComputed).isPresent();
    }

    /** For the user-defined functions that a statement may call. */
    public Need ofCalls(Source source) {
        return hasReferenceTables || hasClaims
                ? map.possiblyCalledBy(source.uses()).map(this::ofCall).reduce(Need.NOTHING, Need::and)
                : Need.NOTHING;
    }

    private Need ofCall(Routine routine) {
        if (routine.builtIn() || !routine.isVolatile()) {
            return Need.NOTHING;
        }
        Reach reach = routine.reach();
        if (routine.keyKind() != null) {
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
        return isClaimed(relation) ? Need.CLAIMS : Need.NOTHING;
    }

    /** Code on a node can write only sharded tables, and code on home only the others. */
    private Need ofUnknownCode(boolean onNodes) {
        if (onNodes) {
            return hasClaims ? Need.CLAIMS : Need.NOTHING;
        }
        return hasReferenceTables ? Need.COPIES : Need.NOTHING;
    }

    private static boolean isReferenceTable(Relation relation) {
        return relation.view() == null && relation.placement() == Relation.Placement.REFERENCE;
    }

    private static boolean isClaimed(Relation relation) {
        return relation.uniqueKeys().stream().anyMatch(UniqueKey::claimed);
    }
}
