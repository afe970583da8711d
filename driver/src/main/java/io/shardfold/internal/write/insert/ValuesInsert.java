package io.shardfold.internal.write.insert;

import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.effects.claims.RowClaims;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.metadata.KeyKind;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.plan.Route;
import io.shardfold.internal.plan.SoleBucket;
import io.shardfold.internal.planner.keys.ConstantKeys;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Write;
import io.shardfold.internal.write.common.BoundWrite;
import io.shardfold.internal.write.common.ConstantValue;
import io.shardfold.internal.write.common.KeyRouter;
import io.shardfold.internal.write.common.WriteContext;
import io.shardfold.internal.write.common.WritePlan;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * INSERT ... VALUES and DEFAULT VALUES. Home first evaluates the cells that no node can, and the keys that are not
 * constants. Then each node gets its rows as the user wrote them; if they all belong to one, it gets the user's own
 * statement.
 */
public final class ValuesInsert implements WritePlan {
    /** The text of each row, and its node. */
    private record RoutedRows(List<String> texts, List<Node> owners) {}

    private final ValuesGrid grid;
    private final InsertTemplate template;
    private final KeyRouter router;
    private final @Nullable CellEvaluation evaluation;

    /** With one node of two down, the last of so many values is in vain once in a million times. */
    private static final int MOST_DRAWS = 20;

    /** Whether one node could run the user's statement, were all of its rows to belong there. */
    private final boolean verbatim;

    /** The statement for a single row, with a further parameter for each evaluated cell. */
    private final @Nullable Source single;

    private final boolean foldable;
    private final @Nullable ClaimingInsert claiming;

    ValuesInsert(BoundWrite bound, Write.Insert insert, ValuesGrid grid) {
        this.foldable = grid.size() == 1 && isFoldable(bound, insert);
        this.grid = grid;
        this.template = grid.template();
        this.router = bound.router();
        this.evaluation = grid.evaluation();
        this.verbatim = evaluation == null && grid.isVerbatim();
        if (grid.size() > 1 || !template.isVerbatim()) {
            this.single = null;
        } else if (evaluation == null) {
            this.single = bound.source();
        } else {
            boolean simple =
                    !evaluation.needs().planner() && !evaluation.needs().clock();
            this.single = simple ? grid.sqlWithParameters() : null;
        }
        this.claiming = single != null || isPlainList(bound, insert) ? ClaimingInsert.of(bound, insert, grid) : null;
    }

    /** Whether it has several rows that read no table, so that each node needs only its own. */
    private boolean isPlainList(BoundWrite bound, Write.Insert insert) {
        return grid.size() > 1
                && grid.size() <= ValuesGrid.MOST_KNOWN_ROWS
                && (evaluation == null || !evaluation.needs().planner())
                && !template.hasCentralTail()
                && InsertTemplate.isDivisible(bound, insert);
    }

    /** The statement with a parameter for each cell that home evaluates. Null unless it is one row for one node. */
    public @Nullable Source completedSql() {
        return single;
    }

    /** Entries of a batch as that statement, with those cells evaluated. */
    public List<Request> completed(WriteContext context, List<Request> entries) throws SQLException {
        if (evaluation == null) {
            return entries;
        }
        List<@Nullable String[]> values = evaluation.runForEach(context, entries);
        return IntStream.range(0, entries.size())
                .mapToObj(i -> withValues(Objects.requireNonNull(single), entries.get(i), values.get(i)))
                .toList();
    }

    /** Whether a batch of this statement means the same when several of its rows go in one statement. */
    public boolean canFold() {
        return single != null && foldable;
    }

    /** No row may be skipped, and each must fare as it would by itself. */
    private static boolean isFoldable(BoundWrite bound, Write.Insert insert) {
        Query values = insert.source();
        return values != null
                && values.span().equals(insert.sourceSpan())
                && insert.onConflict() == null
                && insert.returning() == null
                && InsertTemplate.isDivisible(bound, insert);
    }

    @Override
    public boolean settlesClaims() {
        return claiming != null;
    }

    @Override
    public Result run(WriteContext context) throws SQLException {
        if (claiming != null) {
            return single == null ? runClaimingList(context, claiming) : runClaiming(context, claiming, single);
        }
        if (evaluation == null) {
            return runConstant(context);
        }
        if (single == null) {
            return inSteps(context, () -> evaluated(context, evaluation));
        }
        List<@Nullable String[]> values = evaluation.run(context);
        return context.on(owners(context, values).get(0), withValues(single, context.request(), values.get(0)));
    }

    /** A sequence may have gaps, so a value whose claim belongs on a node that is down is left for the next. */
    private Result runClaiming(WriteContext context, ClaimingInsert row, Source sql) throws SQLException {
        List<@Nullable String[]> values;
        Optional<RowClaims> claims;
        int draws = 0;
        do {
            values = evaluation == null ? List.<@Nullable String[]>of(new String[0]) : evaluation.run(context);
            claims = row.claims(context, 0, values.get(0));
        } while (evaluation != null
                && evaluation.onlyDrawsDefaults()
                && ++draws < MOST_DRAWS
                && claims.isPresent()
                && claims.get().needLostNode());
        Request insert = evaluation == null ? context.request() : withValues(sql, context.request(), values.get(0));
        if (claims.isPresent()) {
            return claims.get().insert((node, trailer) -> context.queries().send(node, insert, trailer));
        }
        Node owner = owners(context, values).get(0);
        return row.insertAll(context, values, sending -> sending.on(owner, insert));
    }

    private Result runClaimingList(WriteContext context, ClaimingInsert rows) throws SQLException {
        if (evaluation == null) {
            return rows.insertAll(context, List.of(), this::runConstant);
        }
        List<@Nullable String[]> values = evaluation.run(context);
        RoutedRows routed = new RoutedRows(texts(values), owners(context, values));
        return rows.insertAll(context, values, sending -> split(sending, routed));
    }

    private Result runConstant(WriteContext context) throws SQLException {
        Node only = verbatim && grid.size() == 1 ? ownerOfFirstRow(context) : null;
        if (only != null) {
            return context.on(only, context.request());
        }
        List<Node> owners = owners(context, List.of());
        if (verbatim && owners.stream().allMatch(owners.get(0)::equals)) {
            if (grid.size() == 1) {
                context.statement().writesOneBucket();
            }
            return context.on(owners.get(0), context.request());
        }
        return inSteps(context, () -> new RoutedRows(texts(List.of()), owners));
    }

    /** A lone row that is made without reading any table needs no snapshot but that of its own statement. */
    private Result inSteps(WriteContext context, SqlWork<RoutedRows> rows) throws SQLException {
        SqlWork<Result> steps = () -> split(context, rows.run());
        return grid.size() == 1 && (evaluation == null || !evaluation.needs().planner())
                ? context.statement().atomically(steps)
                : context.atomically(steps);
    }

    @Override
    public Optional<SoleBucket> soleBucket(WriteContext context) {
        return verbatim && grid.size() == 1 ? Optional.ofNullable(grid.key(0)).map(router::ofNewRow) : Optional.empty();
    }

    @Override
    public Optional<WritePlan> forAnyLiterals() {
        ConstantValue key = grid.key(0);
        return single == null || evaluation != null || key == null
                ? Optional.empty()
                : ConstantKeys.value(key.expr(), router.kind(), single)
                        .map(value -> new LiteralInsert(router, new ConstantValue(key.expr(), value), settlesClaims()));
    }

    /** An INSERT of one row that a node can run as it is, known by its fingerprint so that it need not even be parsed. */
    private record LiteralInsert(KeyRouter router, ConstantValue key, boolean settlesClaims) implements WritePlan {
        @Override
        public Result run(WriteContext context) throws SQLException {
            Node owner = settlesClaims ? null : owner(context);
            return owner == null
                    ? InsertPlanner.plan(context.bind(), null).run(context)
                    : context.on(owner, context.request());
        }

        @Override
        public Optional<SoleBucket> soleBucket(WriteContext context) {
            return Optional.of(router.ofNewRow(key));
        }

        @Override
        public @Nullable Dispatch dispatchOne(WriteContext context) throws SQLException {
            Node owner = owner(context);
            return owner == null ? null : new Dispatch(List.of(owner), context.request(), false);
        }

        private @Nullable Node owner(WriteContext context) throws SQLException {
            return router.owner(context.map(), key.value(context));
        }
    }

    @Override
    public Optional<Plan> explain(WriteContext context) throws SQLException {
        context.validate();
        Source source = context.request().source();
        if (evaluation != null) {
            return Optional.of(new Plan.Reroute(source, "home first evaluates its key, a sequence or a subquery"));
        }
        List<Node> nodes = owners(context, List.of()).stream()
                .distinct()
                .sorted(Comparator.comparingInt(Node::id))
                .toList();
        return Optional.of(
                verbatim && nodes.size() == 1
                        ? new Plan.Routed(new Route(List.of(new Route.At(nodes.get(0)))), source, true)
                        : new Plan.Reroute(
                                source,
                                nodes.stream()
                                        .map(node -> String.valueOf(node.id()))
                                        .collect(Collectors.joining(", ", "the rows go to nodes ", ""))));
    }

    @Override
    public List<@Nullable Dispatch> dispatch(WriteContext context, List<Request> entries) throws SQLException {
        if (single == null) {
            return WritePlan.super.dispatch(context, entries);
        }
        List<@Nullable String[]> values = evaluation == null ? List.of() : evaluation.runForEach(context, entries);
        List<@Nullable Dispatch> all = new ArrayList<>(entries.size());
        for (int i = 0; i < entries.size(); i++) {
            Request entry = entries.get(i);
            Node node = ownerOfFirstRow(context.with(entry));
            if (node == null) {
                node = owners(context.with(entry), evaluation == null ? values : values.subList(i, i + 1))
                        .get(0);
            }
            @Nullable String[] evaluated = evaluation == null ? new String[0] : values.get(i);
            all.add(new Dispatch(
                    List.of(node),
                    evaluation == null ? entry : withValues(single, entry, evaluated),
                    false,
                    claiming == null
                            ? null
                            : claiming.claims(context.with(entry), 0, evaluated).orElse(null)));
        }
        return all;
    }

    /** A request as another statement, which has further parameters for these values. */
    public static Request withValues(Source source, Request request, @Nullable String[] values) {
        List<Parameter> parameters =
                new ArrayList<>(request.parameters().subList(0, request.source().parameterCount()));
        Arrays.stream(values).map(Parameter.Untyped::new).forEach(parameters::add);
        return new Request(source, parameters, request.options());
    }

    /** The values are not kept, since a long statement needs their memory to be sent. */
    private RoutedRows evaluated(WriteContext context, CellEvaluation cells) throws SQLException {
        List<@Nullable String[]> values = cells.run(context);
        return new RoutedRows(texts(values), owners(context, values));
    }

    /** Evaluated cells go as quoted literals, which the node assigns to their columns like any other. */
    private List<String> texts(List<@Nullable String[]> values) {
        return IntStream.range(0, grid.size())
                .mapToObj(row -> grid.row(row, i -> Quote.literal(values.get(row)[i])))
                .toList();
    }

    private Result split(WriteContext context, RoutedRows rows) throws SQLException {
        return template.send(
                context,
                rows.texts,
                rows.owners,
                share -> context.rewritten(template.sql(
                        template.columns().size() == 0 ? "DEFAULT VALUES" : "VALUES " + String.join(", ", share))));
    }

    /** Null unless its key is a constant that the client can hash. */
    private @Nullable Node ownerOfFirstRow(WriteContext context) throws SQLException {
        ConstantValue key = grid.key(0);
        return key == null ? null : router.owner(context.map(), key.value(context));
    }

    /** The node of each row. Only PostgreSQL may say that 103.6 becomes 104, so home hashes constants like that one. */
    private List<Node> owners(WriteContext context, List<@Nullable String[]> values) throws SQLException {
        ShardMap map = context.map();
        int[] buckets = new int[grid.size()];
        Map<Integer, String> unknown = new LinkedHashMap<>();
        for (int row = 0; row < buckets.length; row++) {
            ConstantValue constant = grid.key(row);
            String evaluated = constant == null ? values.get(row)[grid.evaluatedKey()] : null;
            buckets[row] = router.bucket(constant == null ? evaluated : constant.value(context));
            if (buckets[row] == KeyKind.UNKNOWN) {
                unknown.put(
                        row,
                        "(" + router.bucketSql(constant == null ? Quote.literal(evaluated) : grid.keySql(row)) + ")");
            }
        }
        if (!unknown.isEmpty()) {
            context.validate();
            Iterator<@Nullable String[]> answers = context.askHome(
                            context.rewritten("VALUES " + String.join(", ", unknown.values())))
                    .iterator();
            unknown.keySet().forEach(row -> buckets[row] = Integer.parseInt(answers.next()[0]));
        }
        return Arrays.stream(buckets).mapToObj(map::owner).toList();
    }
}
