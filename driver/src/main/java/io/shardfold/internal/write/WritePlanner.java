package io.shardfold.internal.write;

import io.shardfold.internal.effects.Effects;
import io.shardfold.internal.effects.foreignkeys.CrossingKeys;
import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.NameScope;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.planner.normalize.ViewInliner;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.tree.Write;
import io.shardfold.internal.write.common.BoundWrite;
import io.shardfold.internal.write.common.InPlaceWrite;
import io.shardfold.internal.write.common.RefusedWrite;
import io.shardfold.internal.write.common.WritePlan;
import io.shardfold.internal.write.insert.InsertPlanner;
import io.shardfold.internal.write.merge.MergePlan;
import io.shardfold.internal.write.update.UpdatePlanner;
import io.shardfold.internal.write.upsert.CrossNodeUpsert;
import io.shardfold.internal.write.upsert.LocalUpsertFirst;
import java.sql.SQLException;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Chooses the plan for a write. It does no I/O. */
final class WritePlanner {
    private WritePlanner() {}

    static Writes.Prepared prepare(Source source, ShardMap map, NameScope scope) throws SQLException {
        Write write;
        try {
            write = (Write) source.tree();
        } catch (SQLException unreadable) {
            // The query planner sends it to home if it needs no node, and otherwise says what is wrong with it.
            return new Writes.Prepared(InPlaceWrite.AS_WRITTEN, Effects.Need.COPIES, false);
        }
        Effects effects = Effects.of(map);
        Effects.Need calls = effects.ofCalls(source);
        BoundWrite bound = BoundWrite.of(source, map, scope).orElse(null);
        if (bound == null) {
            Optional<Relation> named = map.resolve(write.target().name(), scope);
            Effects.Need need = named.isEmpty() ? calls : calls.and(effects.ofWrite(named.get(), !onlyAdds(write)));
            return new Writes.Prepared(
                    InPlaceWrite.AS_WRITTEN,
                    need,
                    named.filter(WritePlanner::isSharded).isPresent());
        }
        Effects.Need need = calls.and(
                write instanceof Write.Update
                        ? effects.ofUpdate(bound.base(), assignedApartFromKey(bound))
                        : effects.ofWrite(bound.base(), !onlyAdds(write)));
        if (HomeViewWrite.isNeeded(bound)) {
            return new Writes.Prepared(new HomeViewWrite(bound), need, false);
        }
        boolean sharded = isSharded(bound.base());
        boolean alone = CrossingKeys.of(map)
                .orderWrites(bound.base(), assignedApartFromKey(bound), !(write instanceof Write.Update));
        return new Writes.Prepared(sharded ? plan(bound) : InPlaceWrite.AS_WRITTEN, need, sharded, alone);
    }

    private static boolean isSharded(Relation relation) {
        return relation.placement() == Relation.Placement.SHARDED;
    }

    private static boolean onlyAdds(Write write) {
        return write instanceof Write.Insert insert
                && (insert.onConflict() == null
                        || insert.onConflict().assignments().isEmpty());
    }

    /** {@code LockThenWrite} answers for a key that changes, so that one which does not costs nothing. */
    private static Set<String> assignedApartFromKey(BoundWrite bound) {
        return bound.write().assignedColumns().stream()
                .flatMap(name -> bound.baseColumn(name).stream())
                .filter(column -> !bound.isShardedTable() || !bound.router().isKey(column))
                .map(Column::name)
                .collect(Collectors.toSet());
    }

    private static WritePlan plan(BoundWrite bound) throws SQLException {
        Write write = bound.write();
        if (bound.base().isTemporary() || (bound.relation().isTemporary() && write instanceof Write.Merge)) {
            return new RefusedWrite(ViewInliner.needsViewOnNodes(bound.relation()));
        }
        if (write instanceof Write.Insert insert) {
            return bound.routedBy().isPresent()
                    ? insert(bound, insert)
                    : new RefusedWrite(
                            "the INSTEAD OF trigger or rule of view %s runs on one node, but no column of the view is a shard key"
                                    .formatted(bound.base().name()),
                            "Add the shard key to the view, or insert into its tables.");
        }
        if (!bound.isShardedTable()) {
            return InPlaceWrite.AS_WRITTEN;
        }
        return write instanceof Write.Merge ? new MergePlan(bound) : UpdatePlanner.plan(bound);
    }

    private static WritePlan insert(BoundWrite bound, Write.Insert insert) throws SQLException {
        CrossNodeUpsert conflicts = CrossNodeUpsert.of(bound, insert);
        Optional<WritePlan> localFirst =
                conflicts == null ? Optional.empty() : LocalUpsertFirst.of(bound, insert, conflicts);
        return localFirst.isPresent() ? localFirst.get() : InsertPlanner.plan(bound, conflicts);
    }
}
