package io.shardfold.internal.write;

import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.exec.Shortcut;
import io.shardfold.internal.exec.TextRows;
import io.shardfold.internal.metadata.KeyKind;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.plan.Route;
import io.shardfold.internal.plan.keys.Pins;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Walk;
import io.shardfold.internal.sql.tree.Write;
import io.shardfold.internal.tx.Access;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * INSERT ... VALUES and DEFAULT VALUES. Home first evaluates the cells that no node can, and the keys that are not
 * constants. Then each node gets its rows as the user wrote them; if they all belong to one, it gets the user's own
 * statement.
 */
final class ValuesInsert implements WritePlan {
    private final ValuesGrid grid;
    private final InsertForm form;
    private final KeyRouter router;
    private final @Nullable Evaluation evaluation;

    /** Whether one node could run the user's statement, were all of its rows to belong there. */
    private final boolean verbatim;

    /** The statement for a single row, with a further parameter for each evaluated cell. */
    private final @Nullable Source single;

    private final boolean foldable;

    ValuesInsert(BoundWrite bound, Write.Insert insert, ValuesGrid grid) {
        this.foldable = isFoldable(bound, insert);
        this.grid = grid;
        this.form = grid.form();
        this.router = bound.router();
        this.evaluation = grid.evaluation();
        this.verbatim = evaluation == null && grid.isVerbatim();
        if (grid.size() > 1 || !form.isVerbatim()) {
            this.single = null;
        } else if (evaluation == null) {
            this.single = bound.source();
        } else {
            int known = bound.source().parameterCount();
            boolean simple =
                    !evaluation.demands().planner() && !evaluation.demands().clock();
            this.single = simple ? Source.canonical(form.sql("VALUES " + grid.rowWithParameters(known + 1))) : null;
        }
    }

    /** Whether a batch of this statement means the same when several of its rows go in one statement. */
    boolean canFold() {
        return single != null && foldable;
    }

    /** No row may be skipped, and nothing may look at the rows that came before: a trigger, a function, a foreign key. */
    private static boolean isFoldable(BoundWrite bound, Write.Insert insert) {
        Relation table = bound.relation();
        Query values = insert.source();
        return values != null
                && values.span().equals(insert.sourceSpan())
                && insert.onConflict() == null
                && insert.returning() == null
                && table.view() == null
                && table.triggers().isEmpty()
                && table.policies() == null
                && table.foreignKeys().stream().noneMatch(key -> key.parent() == table.oid())
                && Walk.all(values, Expr.class).stream()
                        .noneMatch(expr -> expr instanceof Expr.Subquery
                                || Demands.routine(bound.map(), expr)
                                        .filter(routine -> !routine.builtIn())
                                        .isPresent());
    }

    @Override
    public Result run(Writer writer, Request request) throws SQLException {
        if (evaluation == null) {
            return runConstant(writer, request);
        }
        if (single == null) {
            return writer.session().atomically(() -> {
                List<@Nullable String[]> values = evaluation.run(writer, request);
                return split(writer, request, values, owners(writer, request, values));
            });
        }
        List<@Nullable String[]> values = evaluation.run(writer, request);
        return writer.on(owners(writer, request, values).get(0), withValues(single, request, values.get(0)));
    }

    private Result runConstant(Writer writer, Request request) throws SQLException {
        List<Node> owners = owners(writer, request, List.of());
        if (verbatim && owners.stream().allMatch(owners.get(0)::equals)) {
            return writer.on(owners.get(0), request);
        }
        return writer.session().atomically(() -> split(writer, request, List.of(), owners));
    }

    @Override
    public Optional<Shortcut> shortcut(Writer writer, Request request) {
        Constant key = verbatim && grid.size() == 1 ? grid.key(0) : null;
        return Optional.ofNullable(key).map(known -> new Shortcut(known.source(), router::bucket, Access.WRITE));
    }

    @Override
    public Optional<WritePlan> forAnyLiterals() {
        Constant key = grid.key(0);
        return single == null || evaluation != null || key == null
                ? Optional.empty()
                : Pins.value(key.expr(), router.kind(), single).map(value -> new LiteralInsert(router, value));
    }

    @Override
    public Optional<Plan> explain(Writer writer, Request request) throws SQLException {
        writer.validate(request);
        if (evaluation != null) {
            return Optional.of(
                    new Plan.Reroute(request.source(), "home first evaluates its key, a sequence or a subquery"));
        }
        List<Node> nodes = owners(writer, request, List.of()).stream()
                .distinct()
                .sorted(Comparator.comparingInt(Node::id))
                .toList();
        return Optional.of(
                verbatim && nodes.size() == 1
                        ? new Plan.Routed(new Route(List.of(new Route.At(nodes.get(0)))), request.source(), true)
                        : new Plan.Reroute(
                                request.source(),
                                nodes.stream()
                                        .map(node -> String.valueOf(node.id()))
                                        .collect(Collectors.joining(", ", "the rows go to nodes ", ""))));
    }

    @Override
    public List<@Nullable Dispatch> dispatch(Writer writer, List<Request> entries) throws SQLException {
        if (single == null) {
            return WritePlan.super.dispatch(writer, entries);
        }
        List<@Nullable String[]> values = evaluation == null ? List.of() : evaluation.runForEach(writer, entries);
        List<@Nullable Dispatch> all = new ArrayList<>(entries.size());
        for (int i = 0; i < entries.size(); i++) {
            Request entry = entries.get(i);
            Node node = ownerOfConstant(writer, entry, 0);
            if (node == null) {
                node = owners(writer, entry, evaluation == null ? values : values.subList(i, i + 1))
                        .get(0);
            }
            all.add(new Dispatch(
                    List.of(node), evaluation == null ? entry : withValues(single, entry, values.get(i)), false));
        }
        return all;
    }

    private static Request withValues(Source source, Request request, @Nullable String[] values) {
        List<Parameter> parameters =
                new ArrayList<>(request.parameters().subList(0, request.source().parameterCount()));
        Arrays.stream(values).map(Parameter.Untyped::new).forEach(parameters::add);
        return new Request(source, parameters, request.options());
    }

    /** Evaluated cells go as quoted literals, which the node assigns to their columns like any other. */
    private Result split(Writer writer, Request request, List<@Nullable String[]> values, List<Node> owners)
            throws SQLException {
        List<String> rows = IntStream.range(0, grid.size())
                .mapToObj(row -> grid.row(row, i -> Quote.literal(values.get(row)[i])))
                .toList();
        Map<Node, Request> statements = new LinkedHashMap<>();
        for (Map.Entry<Node, List<String>> share : TextRows.byNode(rows, owners).entrySet()) {
            String list =
                    form.columns().size() == 0 ? "DEFAULT VALUES" : "VALUES " + String.join(", ", share.getValue());
            Source source = Source.canonical(form.sql(list));
            Request statement = request.with(source);
            statements.put(
                    share.getKey(), grid.pinsClock() ? Writer.withOneClock(writer.session(), statement) : statement);
        }
        return form.send(writer, statements, owners);
    }

    private @Nullable Node ownerOfConstant(Writer writer, Request request, int row) throws SQLException {
        Constant key = grid.key(row);
        return key == null ? null : router.owner(writer.session().map(), key.value(request));
    }

    /** The node of each row. Only PostgreSQL may say that 103.6 becomes 104, so home hashes constants like that one. */
    private List<Node> owners(Writer writer, Request request, List<@Nullable String[]> values) throws SQLException {
        ShardMap map = writer.session().map();
        int[] buckets = new int[grid.size()];
        Map<Integer, String> unknown = new LinkedHashMap<>();
        for (int row = 0; row < buckets.length; row++) {
            Constant constant = grid.key(row);
            String evaluated = constant == null ? values.get(row)[grid.evaluatedKey()] : null;
            buckets[row] = router.bucket(constant == null ? evaluated : constant.value(request));
            if (buckets[row] == KeyKind.UNKNOWN) {
                unknown.put(
                        row,
                        "(" + router.bucketSql(constant == null ? Quote.literal(evaluated) : grid.keySql(row)) + ")");
            }
        }
        if (!unknown.isEmpty()) {
            writer.validate(request);
            Iterator<@Nullable String[]> answers = writer.askHome(
                            request.with(Source.canonical("VALUES " + String.join(", ", unknown.values()))))
                    .iterator();
            unknown.keySet().forEach(row -> buckets[row] = Integer.parseInt(answers.next()[0]));
        }
        return Arrays.stream(buckets).mapToObj(map::owner).toList();
    }
}
