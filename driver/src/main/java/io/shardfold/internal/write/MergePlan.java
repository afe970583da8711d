package io.shardfold.internal.write;

import io.shardfold.internal.core.Refusal;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.exec.TextRows;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.From;
import io.shardfold.internal.sql.tree.Walk;
import io.shardfold.internal.sql.tree.Write;
import io.shardfold.internal.sql.tree.Write.When.Action;
import io.shardfold.internal.sql.tree.Write.When.Match;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * MERGE. If each source row is on the node of its target row, the query planner runs it there. Otherwise queries find
 * the rows that each clause acts on, and the client applies the clauses. A row whose concurrent DELETE those queries
 * waited for is unmatched, as in PostgreSQL.
 */
final class MergePlan implements WritePlan {
    /** Keys are freed before they are taken. */
    private static final List<Action> WRITE_ORDER = List.of(Action.DELETE, Action.UPDATE, Action.INSERT);

    private final BoundWrite bound;
    private final Write.Merge merge;
    private final List<MergeAction> actions = new ArrayList<>();

    /** The statement for the planner, with its defaults spelled out, or null if no node could run it. */
    private final @Nullable Source inPlace;

    /** The shard key of every row that it can touch, if that is a constant. */
    private final @Nullable Constant onlyKey;

    MergePlan(BoundWrite bound, Write.Merge merge) throws SQLException {
        this.bound = bound;
        this.merge = merge;
        Splice text = bound.splice();
        for (Write.When when : merge.clauses()) {
            MergeAction.of(bound, merge, when, text).ifPresent(actions::add);
        }

        actions.sort(
                Comparator.comparing(action -> WRITE_ORDER.indexOf(action.when().action())));
        this.inPlace = actions.stream().allMatch(MergeAction::fitsNode) ? bound.edited(text) : null;
        this.onlyKey = inPlace == null ? null : MergeKey.of(bound, merge);
    }

    @Override
    public Result run(Writer writer, Request request) throws SQLException {
        Node owner = onlyKey == null ? null : bound.router().owner(bound.map(), onlyKey.value(request));
        if (owner != null) {
            return writer.on(owner, request);
        }
        return inPlace == null ? reroute(writer, request) : writer.planned(request.with(inPlace));
    }

    @Override
    public Result reroute(Writer writer, Request request) throws SQLException {
        writer.validate(request);
        if (merge.source() instanceof From.Derived source
                && !bound.isRepeatable(source)
                && bound.isRepeatable(merge.with())) {
            return writer.session().atomically(() -> withFixedSource(writer, request, source));
        }
        Refusal.throwIfPresent(whyNotInSteps());
        return writer.session().atomically(() -> {
            Map<MergeAction, List<@Nullable String[]>> rows = search(writer, request);
            if (rows.isEmpty()) {
                return actions.isEmpty() ? Result.ofCount(0) : apply(writer, request, actions.get(0), List.of());
            }
            List<Result> results = new ArrayList<>();
            for (MergeAction action : actions) {
                if (rows.containsKey(action)) {
                    results.add(apply(writer, request, action, rows.get(action)));
                }
            }
            return Results.inSequence(results);
        });
    }

    /**
     * The rows of each action. The queries have different snapshots, and no source row may fall between them.
     *
     * <p>Unmatched rows are read before matched ones, so a target row that is inserted meanwhile fails a unique key, as
     * in PostgreSQL. Matched rows are locked before that, so none can be deleted meanwhile.
     */
    private Map<MergeAction, List<@Nullable String[]>> search(Writer writer, Request request) throws SQLException {
        Optional<MergeQuery> unmatched = query(Match.NOT_MATCHED);
        Optional<MergeQuery> matched = query(Match.MATCHED);
        if (unmatched.isPresent() && matched.isPresent()) {
            matched.get().lock(writer, request);
        }
        Map<MergeAction, List<@Nullable String[]>> rows = new HashMap<>();
        for (Optional<MergeQuery> query : List.of(unmatched, matched, query(Match.NOT_MATCHED_BY_SOURCE))) {
            if (query.isPresent()) {
                rows.putAll(query.get().run(writer, request));
            }
        }
        return rows;
    }

    private Optional<MergeQuery> query(Match match) {
        List<MergeAction> acting = actions.stream()
                .filter(action -> action.when().match() == match)
                .toList();
        return acting.isEmpty() ? Optional.empty() : Optional.of(new MergeQuery(bound, merge, acting));
    }

    /** The queries each read the source, so one that would not give the same rows again is read once, and replaced by them. */
    private Result withFixedSource(Writer writer, Request request, From.Derived source) throws SQLException {
        String alias =
                source.alias() == null ? "" : " " + Quote.name(source.alias().name());
        Source read = Source.canonical(bound.with() + "SELECT * FROM " + bound.text(source.span()));
        Request fixed;
        try (TextRows rows = writer.stream(request.with(read))) {
            fixed = rows.asQuery(writer.session().settings(), request, query -> bound.splice()
                    .replace(source.span(), "(" + query + ")" + alias)
                    .text());
        }
        return writer.runAfresh(fixed);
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
                .flatMap(action -> action.obstacle().or(() -> baseWrite(action).whyNotReturn()).stream())
                .findFirst();
    }

    private Result apply(Writer writer, Request request, MergeAction action, List<@Nullable String[]> rows)
            throws SQLException {
        Action kind = action.when().action();
        if (kind == Action.INSERT) {
            InsertForm form = new InsertForm(
                    bound, InsertColumns.whole(action.columns()).withKey(bound.router()), baseWrite(action));
            List<Integer> drawn = IntStream.range(
                            action.columns().size(), form.columns().size())
                    .boxed()
                    .toList();
            return new RowInsert(form, List.of())
                    .insert(writer, request, Defaults.fill(writer.session(), rows, form.columns(), drawn));
        }
        writer.requirePrivilege(bound, kind.name());
        RowEdits edits = new RowEdits(writer, request, bound, baseWrite(action));
        return kind == Action.DELETE ? edits.delete(rows) : edits.update(action.columns(), rows);
    }

    /** Each action is a statement of its own, for which {@code merge_action()} is a constant. */
    private BaseWrite baseWrite(MergeAction action) {
        Splice text = bound.splice();
        for (Expr.Call call : Walk.all(merge, Expr.Call.class)) {
            if (call.function().equals("merge_action")) {
                text.replace(
                        call.span(),
                        "(SELECT '%s'::text AS merge_action)"
                                .formatted(action.when().action()));
            }
        }
        return new BaseWrite(bound, text);
    }
}
