package io.shardfold.internal.plan;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.plan.bind.Block;
import io.shardfold.internal.plan.bind.Range;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Write;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Runs each WITH entry that writes as a statement of its own, and puts the rows that it returns in its place.
 *
 * <p>On one server, all parts of a statement see the tables as they were before it. Steps that run one after another
 * would see each other's changes, so whatever a later step reads of a changed table is staged before the first.
 */
final class WritingCtes {
    private WritingCtes() {}

    static Optional<Plan> apply(Draft draft) throws SQLException {
        List<Block> writers = draft.top.children().stream()
                .filter(block -> block.role() == Block.Role.WRITING_CTE)
                .toList();
        if (writers.isEmpty()) {
            return Optional.empty();
        }
        draft.planner.validate();
        Block first = writers.get(0);
        Set<Relation> changed = changedBy(draft, Objects.requireNonNull(first.target()));
        List<Range> stale = new ArrayList<>();
        for (Range range : draft.top.allRanges()) {
            if (range.kind() == Range.Kind.TABLE
                    && changed.contains(range.relation())
                    && !range.block().path().contains(first)) {
                Optional<Block> writer = range.block().path().stream()
                        .filter(step -> step.target() != null
                                && (range.equals(step.target()) || isInside(range, step.target())))
                        .findFirst();
                if (writer.isEmpty()) {
                    stale.add(range);
                } else if (!(writer.get().tree() instanceof Write.Insert)
                        && tablesOf(Objects.requireNonNull(first.target())).contains(range.relation())) {
                    throw Errors.refusal(
                            "two parts of this statement change %s, and the second would see the rows that the first has changed"
                                    .formatted(range.title()),
                            "Run them as two statements in one transaction, or use MERGE.");
                }
            }
        }
        if (!stale.isEmpty()) {
            return Optional.of(Staging.apply(
                    draft, Obstacles.ofTables(draft, stale, "it must be read before the statement changes it")));
        }
        Optional<Plan> prepared =
                Staging.prepare(draft, instance -> instance.path().contains(first));
        return Optional.of(prepared.isPresent() ? prepared.get() : runFirst(draft, first));
    }

    private static Plan runFirst(Draft draft, Block writer) throws SQLException {
        Source write = Source.canonical(Ctes.standalone(writer, draft.splice()));
        List<ColumnType> columns = draft.planner.describe(write.canonical());
        if (!Stages.canTravel(columns)) {
            throw Errors.refusal(
                    "a WITH query that writes returns an anonymous record", "Return its fields as columns.");
        }
        Stages stages = new Stages(draft);
        StagedTable rows = stages.add(
                "WITH query %s writes"
                        .formatted(Objects.requireNonNull(writer.cte()).syntax().name()),
                new Plan.Delegated(write),
                columns,
                false);
        String rest =
                draft.splice().replace(writer.tree().span(), rows.select()).text();
        Source next = Source.canonical(rest);
        return stages.then(next.kind().isWrite() ? new Plan.Delegated(next) : stages.plan(rest));
    }

    private static boolean isInside(Range range, Range view) {
        Block body = view.body();
        return body != null && range.block().path().contains(body);
    }

    private static List<Relation> tablesOf(Range target) {
        Block body = target.body();
        return (body == null ? List.of(target) : body.allRanges())
                .stream().map(Range::relation).filter(Objects::nonNull).toList();
    }

    /** The target's tables and those that refer to them. A trigger can change any table. */
    private static Set<Relation> changedBy(Draft draft, Range target) {
        Collection<Relation> all = draft.planner.map.relations();
        Set<Relation> changed = Collections.newSetFromMap(new IdentityHashMap<>());
        changed.addAll(tablesOf(target));
        boolean cascades = !(target.block().tree() instanceof Write.Insert);
        for (int size = -1; cascades && size != changed.size(); ) {
            size = changed.size();
            Set<Long> parents = changed.stream().map(Relation::oid).collect(Collectors.toSet());
            all.stream()
                    .filter(table -> table.foreignKeys().stream().anyMatch(key -> parents.contains(key.parent())))
                    .forEach(changed::add);
        }
        Relation written = target.relation();
        if ((written != null && !written.triggers().isEmpty())
                || changed.stream().anyMatch(table -> !table.triggers().isEmpty())) {
            changed.addAll(all);
        }
        return changed;
    }
}
