package io.shardfold.internal.write.merge;

import io.shardfold.internal.core.Refusal;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.exec.rows.HeldRows;
import io.shardfold.internal.exec.rows.StagingBudget;
import io.shardfold.internal.exec.rows.TextRows;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.planner.analysis.ColumnType;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.SqlText;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.From;
import io.shardfold.internal.sql.tree.Walk;
import io.shardfold.internal.sql.tree.Write;
import io.shardfold.internal.sql.tree.Write.When.Action;
import io.shardfold.internal.write.common.BaseClauses;
import io.shardfold.internal.write.common.BoundWrite;
import io.shardfold.internal.write.common.ConstantValue;
import io.shardfold.internal.write.common.InterleavedResults;
import io.shardfold.internal.write.common.WriteContext;
import io.shardfold.internal.write.common.WritePlan;
import io.shardfold.internal.write.update.LocatedRows;
import io.shardfold.internal.write.update.RowEdits;
import io.shardfold.internal.write.update.RowLocator;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * MERGE. If each source row is on the node of its target row, the query planner runs it there. Otherwise queries find
 * the rows that each clause acts on, and the client applies the clauses. A row whose concurrent DELETE those queries
 * waited for is unmatched, as in PostgreSQL.
 */
public final class MergePlan implements WritePlan {
    /** Keys are freed before they are taken. */
    private static final List<Action> WRITE_ORDER = List.of(Action.DELETE, Action.UPDATE, Action.INSERT);

    private final BoundWrite bound;
    private final Write.Merge merge;
    private final List<MergeAction> actions = new ArrayList<>();

    /** The statement for the planner, with its defaults spelled out, or null if no node could run it. */
    private final @Nullable Source inPlace;

    /** The shard key of every row that it can touch, if that is a constant. */
    private final @Nullable ConstantValue onlyKey;

    public MergePlan(BoundWrite bound) throws SQLException {
        this.bound = bound;
        this.merge = (Write.Merge) bound.write();
        Splice text = bound.splice();
        for (Write.When when : merge.clauses()) {
            MergeAction.of(bound, merge, when, text).ifPresent(actions::add);
        }

        actions.sort(
                Comparator.comparing(action -> WRITE_ORDER.indexOf(action.when().action())));
        this.inPlace = actions.stream().allMatch(MergeAction::fitsNode) ? bound.edited(text) : null;
        this.onlyKey = inPlace == null ? null : SingleRowMerge.of(bound, merge);
    }

    @Override
    public Result run(WriteContext context) throws SQLException {
        Node owner = onlyKey == null ? null : bound.router().owner(bound.map(), onlyKey.value(context));
        if (owner != null) {
            return context.on(owner, context.request());
        }
        return inPlace == null ? reroute(context) : context.planned(context.rewritten(inPlace));
    }

    @Override
    public Result reroute(WriteContext context) throws SQLException {
        context.validate();
        if (merge.source() instanceof From.Derived source
                && !bound.isRepeatable(source)
                && bound.isRepeatable(merge.with())) {
            return context.atomically(() -> withFixedSource(context, source));
        }
        Refusal.throwIfPresent(whyNotInSteps());
        return context.atomically(() -> {
            try (StagingBudget budget = StagingBudget.of(context.statement())) {
                Map<MergeAction, HeldRows> rows = search(context, budget);
                if (rows.isEmpty()) {
                    return actions.isEmpty()
                            ? Result.ofCount(0)
                            : apply(context, actions.get(0), HeldRows.empty(budget, 0));
                }
                List<Result> results = new ArrayList<>();
                for (MergeAction action : actions) {
                    if (rows.containsKey(action)) {
                        results.add(apply(context, action, rows.get(action)));
                    }
                }
                return InterleavedResults.inSequence(results);
            }
        });
    }

    /**
     * The rows of each action, from queries that share their snapshots. Those cannot lock, so the stored rows are locked
     * first, and again if the queries then find one that is not.
     */
    private Map<MergeAction, HeldRows> search(WriteContext context, StagingBudget budget) throws SQLException {
        List<MergeQuery> queries = actions.stream()
                .collect(Collectors.groupingBy(action -> action.when().match(), TreeMap::new, Collectors.toList()))
                .values()
                .stream()
                .map(acting -> new MergeQuery(bound, merge, acting))
                .toList();
        HeldRows locked = HeldRows.empty(budget, RowLocator.WIDTH);
        HeldRows missedBefore = HeldRows.empty(budget, RowLocator.WIDTH);
        while (true) {
            for (MergeQuery query : queries) {
                query.lock(context, locked);
            }
            Optional<Map<MergeAction, HeldRows>> found = context.queries()
                    .snapshots()
                    .forReads(() -> {
                        HeldRows present = HeldRows.empty(budget, RowLocator.WIDTH);
                        for (MergeQuery query : queries) {
                            query.find(context, present);
                        }
                        // A row that is missed twice has not changed. A policy lets the role only read it.
                        HeldRows missed = LocatedRows.except(LocatedRows.except(present, locked), missedBefore);
                        if (!missed.isEmpty()) {
                            missed.forEachBatch(missedBefore::addAll);
                            return Optional.empty();
                        }
                        Map<MergeAction, HeldRows> rows = new HashMap<>();
                        for (MergeQuery query : queries) {
                            rows.putAll(query.run(context, locked));
                        }
                        return Optional.of(rows);
                    });
            if (found.isPresent()) {
                return found.get();
            }
        }
    }

    /** The queries each read the source, so one that would not give the same rows again is read once, and replaced by them. */
    private Result withFixedSource(WriteContext context, From.Derived source) throws SQLException {
        String alias =
                source.alias() == null ? "" : " " + Quote.name(source.alias().name());
        Request query = context.rewritten(bound.with() + "SELECT * FROM " + bound.text(source.span()));
        List<ColumnType> columns = context.queries().describe(query);
        String items = SqlText.list(columns.size(), i -> heldColumn(columns.get(i), i));
        WriteContext fixed = context.with(HeldRows.of(context.stream(query), StagingBudget.of(context.statement()))
                .statement(context.request(), columns.size(), from -> bound.splice()
                        .replace(source.span(), "(SELECT %s FROM %s)%s".formatted(items, from, alias))
                        .text()));
        return new MergePlan(fixed.bind()).run(fixed);
    }

    /** It has the name, type and collation that it had in the source. An anonymous record stays text. */
    private static String heldColumn(ColumnType column, int position) {
        String text = TextRows.column(position);
        return (column.canTravel() ? column.read(text) : text) + " AS " + Quote.name(column.name());
    }

    private Optional<Refusal> whyNotInSteps() {
        Stream<Object> conditions = merge.clauses().stream().flatMap(when -> Stream.ofNullable(when.condition()));
        if (!bound.isRepeatable(merge.with())
                || !Stream.concat(Stream.of(merge.source(), merge.on()), conditions)
                        .allMatch(bound::isRepeatable)) {
            return Optional.of(new Refusal(
                    "this MERGE needs rows from other nodes, and its source or a condition is volatile or writes",
                    "Join source and target on their shard keys, or store the source in a table first."));
        }
        return actions.stream()
                .flatMap(
                        action -> action.obstacle().or(() -> baseClauses(action).whyNotReturn()).stream())
                .findFirst();
    }

    private Result apply(WriteContext context, MergeAction action, HeldRows rows) throws SQLException {
        Action kind = action.when().action();
        RowEdits edits = new RowEdits(context, bound, baseClauses(action));
        if (kind == Action.INSERT) {
            return edits.insert(action.columns(), rows);
        }
        context.requirePrivilege(bound, kind.name());
        return kind == Action.DELETE ? edits.delete(rows) : edits.update(action.columns(), rows);
    }

    /** Each action is a statement of its own, for which {@code merge_action()} is a constant. */
    private BaseClauses baseClauses(MergeAction action) {
        Splice text = bound.splice();
        for (Expr.Call call : Walk.all(merge, Expr.Call.class)) {
            if (call.function().equals("merge_action")) {
                text.replace(
                        call.span(),
                        "(SELECT '%s'::text AS merge_action)"
                                .formatted(action.when().action()));
            }
        }
        return new BaseClauses(bound, text);
    }
}
