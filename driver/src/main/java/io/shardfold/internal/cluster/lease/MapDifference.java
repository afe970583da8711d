package io.shardfold.internal.cluster.lease;

import io.shardfold.internal.metadata.KeyKind;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Relation.Placement;
import io.shardfold.internal.metadata.ShardMap;
import java.util.HashSet;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/** What changed between two maps, as far as it can make a statement wrong that was planned with the first. */
public record MapDifference(ShardMap before, ShardMap after) {
    /** Empty if one of the maps is not known, in which case anything may have changed. */
    public static Optional<MapDifference> between(Lease before, Lease after) {
        return before.map() == null || after.map() == null
                ? Optional.empty()
                : Optional.of(new MapDifference(before.map(), after.map()));
    }

    public boolean changedNodes() {
        return !before.nodes().equals(after.nodes());
    }

    public boolean tookBucketsFrom(Node node) {
        return before.nodesWithRows().stream().anyMatch(owner -> owner.id() == node.id())
                && (after.nodesWithRows().isEmpty()
                        || IntStream.range(0, KeyKind.BUCKETS)
                                .anyMatch(bucket -> before.owner(bucket).id() == node.id()
                                        && after.owner(bucket).id() != node.id()));
    }

    /** Whether rows are now on another server, where an older snapshot does not see them. */
    public boolean movedRows() {
        return before.nodes().stream().anyMatch(this::tookBucketsFrom)
                || after.relations().stream().anyMatch(this::changedPlacement);
    }

    private boolean changedPlacement(Relation now) {
        // Without a catalog the map lists no relation, and every table is local.
        return now.view() == null
                && before.relation(now.oid())
                        .map(old -> old.placement() != now.placement() || changedKey(old, now))
                        .orElse(before.nodes().isEmpty() && now.placement() != Placement.LOCAL);
    }

    /** Whether the rows of a table that stays sharded have been dealt out anew. */
    public boolean changedShardKey() {
        return after.relations().stream().anyMatch(now -> before.relation(now.oid())
                .filter(old -> changedKey(old, now))
                .isPresent());
    }

    /** Renaming the key's column keeps its position, and dropping an earlier one keeps its name. */
    private static boolean changedKey(Relation old, Relation now) {
        Relation.Key was = old.key();
        Relation.Key is = now.key();
        return was != null
                && is != null
                && (was.kind() != is.kind()
                        || (was.position() != is.position() && !was.column().equals(is.column())));
    }

    /** The names of the relations for which an old plan may no longer be right. */
    public Set<String> changedRelations() {
        Set<String> names = new HashSet<>();
        for (Relation now : after.relations()) {
            Optional<Relation> old = before.relation(now.oid());
            boolean local = now.placement() == Placement.LOCAL
                    && old.map(Relation::placement).orElse(Placement.LOCAL) == Placement.LOCAL;
            if (!local && !(old.isPresent() && plansAlike(old.get(), now))) {
                names.add(now.name());
            }
        }
        for (Relation old : before.relations()) {
            if (old.placement() != Placement.LOCAL && after.relation(old.oid()).isEmpty()) {
                names.add(old.name());
            }
        }
        return names;
    }

    /** A new column is the commonest change. It matters only where whole rows are copied: in a reference table. */
    private boolean plansAlike(Relation old, Relation now) {
        int kept = now.placement() == Placement.SHARDED
                ? Math.min(old.columns().size(), now.columns().size())
                : now.columns().size();
        return old.name().equals(now.name())
                && old.schema().equals(now.schema())
                && old.placement() == now.placement()
                && old.columns().equals(now.columns().subList(0, kept))
                && Objects.equals(old.key(), now.key())
                && Objects.equals(old.view(), now.view())
                && old.uniqueKeys().equals(now.uniqueKeys())
                && old.foreignKeys().equals(now.foreignKeys())
                && old.triggers().equals(now.triggers())
                && Objects.equals(old.policies(), now.policies())
                && Objects.equals(
                        before.code().policiesOf(old.oid()), after.code().policiesOf(now.oid()));
    }
}
