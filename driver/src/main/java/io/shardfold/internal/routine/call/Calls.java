package io.shardfold.internal.routine.call;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.core.ResultOptions;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.exec.Queries;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.exec.rows.StagingBudget;
import io.shardfold.internal.metadata.Routine;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.metadata.code.Uses;
import io.shardfold.internal.planner.CodePlacement;
import io.shardfold.internal.planner.analysis.WithClauses;
import io.shardfold.internal.planner.bind.Binder;
import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.routine.catalog.Overloads;
import io.shardfold.internal.routine.catalog.Signature;
import io.shardfold.internal.routine.value.Evaluator;
import io.shardfold.internal.routine.value.HeldValues;
import io.shardfold.internal.routine.value.Rewrite;
import io.shardfold.internal.routine.value.Type;
import io.shardfold.internal.routine.value.Value;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.SqlText;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Walk;
import io.shardfold.internal.sql.tree.Write;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Runs a statement that calls routines which need more than one server. It takes the first way that fits each call:
 *
 * <ol>
 *   <li>One whose arguments depend on no row is made first, and its result is put in its place.
 *   <li>A volatile one in a select list is made {@linkplain RowByRowQuery for each row}.
 *   <li>One without effects is {@linkplain Lookups looked up}.
 * </ol>
 */
public final class Calls {
    /** The rows of a query that has run. Volatile calls in its select list are made only as each row is taken. */
    public interface OpenRows {
        void forEach(HeldValues.Action<Value> action) throws SQLException;
    }

    private final Evaluator sql;
    private final Queries queries;

    /** Runs a statement of {@link #queries} that has no such calls left. */
    private final Evaluator.Runner plain;
    /** Holds the rows that the statement and its calls give, until it has run. */
    public final StagingBudget budget;

    public Calls(Evaluator sql, Queries queries, Evaluator.Runner plain, StagingBudget budget) {
        this.budget = budget;
        this.sql = sql;
        this.queries = queries;
        this.plain = plain;
    }

    /** The routines that concern the driver, among those that a text or the views under it call. */
    public static List<Routine> calledBy(ShardMap map, Uses uses) {
        return map.code().withViews(uses).stream()
                .flatMap(map::calledBy)
                .filter(CodePlacement::concernsDriver)
                .distinct()
                .toList();
    }

    /** Whether the statement's own text has such a call in it. */
    public boolean hasAny(Request statement) throws SQLException {
        return !sites(statement).isEmpty();
    }

    private List<Site> sites(Request statement) throws SQLException {
        return Site.allIn(Binder.bind(statement.source().queryTree(), sql.context.map(), sql.context.scope()));
    }

    public Result callProcedure(Request call) throws SQLException {
        Expr.Call written = Walk.all(call.source().queryTree(), Expr.Call.class).get(0);
        Signature signature = Overloads.resolve(sql, call, written);
        List<String> arguments = signature.values(i -> "("
                + Overloads.valueOf(written.arguments().get(i))
                        .span()
                        .in(call.source().canonical()) + ")");
        HeldValues outputs = new Invoker(sql).invoke(signature, evaluate(new Rewrite(call), arguments), budget);
        return signature.result().isRecord() ? give(call, signature.result(), outputs::forEach) : Result.ofCount(-1);
    }

    private List<Value> evaluate(Rewrite text, List<String> expressions) throws SQLException {
        return expressions.isEmpty() ? List.of() : sql.values(text.request("SELECT " + String.join(", ", expressions)));
    }

    /** A result with these rows, as the request wants them. */
    private Result give(Request request, Type columns, OpenRows given) throws SQLException {
        HeldValues rows = HeldValues.table(budget, columns);
        given.forEach(row -> rows.addRows(List.of(row)));
        Rewrite text = Rewrite.empty();
        return plain.run(text.request(text.select(rows, false)).with(request.options()));
    }

    public Result query(Request written) throws SQLException {
        Request request = queries.withViewsOpened(written, CodePlacement::concernsDriver);
        List<Site> sites = sites(request);
        SqlWork<Result> work = () -> finish(withConstantCallsMade(request));
        if (sites.isEmpty()
                || sql.stack.isReading()
                || !onlyReads(sites.get(0).block().path().get(0))) {
            return work.run();
        }
        if (sites.stream().noneMatch(site -> site.routine().isVolatile())) {
            // Such functions see the snapshot of the statement that calls them.
            return queries.snapshots().forReads(() -> sql.stack.reading(queries, work));
        }
        // The statement does not see what its functions change.
        boolean readsTables =
                sql.context.map().namedBy(request.source().uses()).findAny().isPresent();
        return readsTables && sites.stream().anyMatch(site -> site.hasEffects() && site.from() != null)
                ? queries.snapshots().forReads(work)
                : work.run();
    }

    /** Runs a write so that the functions which read along with it see the tables as its other parts do. */
    public Result inWriteSnapshot(Request write, SqlWork<Result> steps) throws SQLException {
        return sites(write).stream().anyMatch(site -> site.routine().readsWithCaller())
                        && !queries.snapshots().serversOfParts(write).isEmpty()
                ? inWriteSnapshot(steps)
                : steps.run();
    }

    public Result inWriteSnapshot(SqlWork<Result> steps) throws SQLException {
        return queries.snapshots().forWrite(steps);
    }

    /** Runs queries that are parts of a write, in its snapshot if it has one. */
    public <T> T reading(SqlWork<T> parts) throws SQLException {
        return queries.snapshots().areOfWrite() ? sql.stack.reading(queries, parts) : parts.run();
    }

    private static boolean onlyReads(Block top) {
        return top.all().stream()
                        .allMatch(block ->
                                block.tree() instanceof Query && block.locks().isEmpty())
                && top.allCalls()
                        .noneMatch(call ->
                                Site.hasEffects(call.routine()) && !CodePlacement.concernsDriver(call.routine()));
    }

    private Result finish(Request request) throws SQLException {
        List<Site> sites = sites(request);
        if (sites.isEmpty()) {
            return plain.run(request);
        }
        Optional<RowByRowQuery> rowByRow = rowByRow(request, sites);
        if (rowByRow.isPresent()) {
            return give(request, sql.describe(request), rowByRow.get().open(budget));
        }
        Optional<Block> inner = sites.stream()
                .filter(site -> site.hasEffects() && site.itemForEachRow().isPresent())
                .map(Site::block)
                .filter(block -> !block.isCorrelated() && !block.isRecursive() && !WithClauses.readsWrittenRows(block))
                .findFirst();
        if (inner.isPresent()) {
            Rewrite text = new Rewrite(request);
            HeldValues rows = sql.hold(
                    text.request(WithClauses.standalone(
                            inner.get(), new Splice(request.source().canonical()))),
                    budget);
            text.replace(inner.get().tree().span(), text.select(rows, false));
            return finish(text.request(request.source().tree()));
        }
        if (canRepeat(sites)) {
            return new Lookups(sql, plain).run(request, sites);
        }
        // Dynamic SQL mostly keeps to home, and the guards there stop it if it does not.
        Site first = sites.stream()
                .filter(site -> CodePlacement.usesShardedRows(site.routine().reach()))
                .findFirst()
                .orElse(null);
        if (first == null) {
            return plain.run(request);
        }
        throw Errors.refusal(
                "function %s uses a sharded table, and the driver cannot call it from this place in a statement with effects"
                        .formatted(first.call().function()),
                "Call functions that write only in a select list, which may be that of a subquery in FROM.");
    }

    private static boolean canRepeat(List<Site> sites) {
        Block top = sites.get(0).block().path().get(0);
        return top.all().stream().noneMatch(block -> block.tree() instanceof Write)
                && top.allCalls().noneMatch(call -> Site.hasEffects(call.routine()))
                && sites.stream().allMatch(site -> site.block()
                        .callsIn(site.call().span())
                        .noneMatch(call -> call.isVolatile() && call.routine().builtIn()));
    }

    /**
     * It also takes the items that have effects of their own, so that the rest of the query can be repeated. Under a LIMIT
     * it takes all calls, which the nodes would ask for with rows that the limit then drops.
     */
    private Optional<RowByRowQuery> rowByRow(Request request, List<Site> sites) {
        Block top = sites.get(0).block().path().get(0);
        List<Site> others = top.calls().stream()
                .filter(call -> call.expr() instanceof Expr.Call && Site.hasEffects(call.routine()))
                .map(call -> Site.at(top, top, (Expr.Call) call.expr(), call.routine()))
                .toList();
        boolean writes = top.all().stream().anyMatch(block -> block.tree() instanceof Write);
        List<Site> each = Stream.concat(
                        sites.stream()
                                .filter(site -> site.block().equals(top)
                                        && (site.routine().isVolatile()
                                                || writes
                                                || !others.isEmpty()
                                                || (top.limit() != null
                                                        && !site.routine().returnsSet()))),
                        others.stream())
                .filter(site -> site.itemForEachRow().isPresent())
                .toList();
        List<Query.Item> items = each.stream()
                .flatMap(site -> site.itemForEachRow().stream())
                .distinct()
                .sorted(Comparator.comparingInt(item -> item.span().start()))
                .toList();
        return each.isEmpty() ? Optional.empty() : Optional.of(new RowByRowQuery(sql, request, each.get(0), items));
    }

    public OpenRows open(Request written) throws SQLException {
        Request query = queries.withViewsOpened(written.with(ResultOptions.asText(0)), CodePlacement::concernsDriver);
        List<Site> sites = sites(query);
        Optional<RowByRowQuery> rowByRow = sites.isEmpty() ? Optional.empty() : rowByRow(query, sites);
        return rowByRow.isPresent() ? rowByRow.get().open(budget) : sql.hold(query, budget)::forEach;
    }

    /** The statement with the results of the calls that can be made ahead of it. */
    public Request withConstantCallsMade(Request statement) throws SQLException {
        Request request = statement;
        for (List<Site> sites = sites(request); ; sites = sites(request)) {
            List<Site> all = sites;
            Site next = sites.stream()
                    .filter(site -> canGoFirst(site, all))
                    .findFirst()
                    .orElse(null);
            if (next == null) {
                return request;
            }
            CallResults call = CallResults.of(sql, request, next);
            Rewrite text = new Rewrite(request);
            Optional<Expr> condition = next.isEvaluatedOnce() ? next.condition(true) : Optional.empty();
            if (next.from() != null && isRuledOut(next, text)) {
                call.replace(text, new HeldValues(budget, call.signature().result()));
            } else if (condition.isEmpty()
                    || new Lookups(sql, plain)
                            .reaches(request, condition.get(), sites.subList(sites.indexOf(next), sites.size()))) {
                call.replace(
                        text,
                        new Invoker(sql)
                                .invoke(
                                        call.signature(),
                                        evaluate(text, next.arguments(call.signature(), text)),
                                        budget));
            } else {
                call.replace(
                        text,
                        HeldValues.of(budget, Value.nullOf(call.signature().result())));
            }
            request = text.request(request.source().queryTree());
        }
    }

    /** PostgreSQL reads no entry of FROM under {@code WHERE 1 = 0} or {@code LIMIT 0}, with which tools ask for a query's columns. */
    private boolean isRuledOut(Site site, Rewrite text) throws SQLException {
        List<String> conditions = site.constantConditions(text);
        return !conditions.isEmpty()
                && sql.run(text.request("SELECT 1 WHERE " + SqlText.all(conditions)))
                                .count()
                        == 0;
    }

    private static boolean canGoFirst(Site site, List<Site> all) {
        if (!site.isConstant()) {
            return false;
        }
        Block top = site.block().path().get(0);
        if (site.isEvaluatedOnce()) {
            // A subquery must be read before the call can change what it gives.
            boolean seesEffects = site.hasEffects()
                    && site.block().equals(top)
                    && top.select() != null
                    && top.children().stream()
                            .anyMatch(child ->
                                    !site.call().span().contains(child.tree().span()));
            boolean afterAnother = all.stream()
                    .takeWhile(other -> !other.equals(site))
                    .anyMatch(
                            other -> other.hasEffects() || site.condition(true).isPresent());
            return !seesEffects
                    && !afterAnother
                    && (site.condition(true).isEmpty() || top.ctes().isEmpty());
        }
        if (site.from() != null
                && site.block().path().stream().noneMatch(Block::isCorrelated)
                && site.condition(false).isEmpty()) {
            return true;
        }
        boolean forEachRow = site.routine().isVolatile()
                && (site.hasEffects() || !site.block().isInInput(site.call().span()));
        return !forEachRow
                && site.condition(false).isEmpty()
                && site.block()
                        .callsIn(site.call().span())
                        .noneMatch(call -> call.isVolatile() && !call.expr().equals(site.call()));
    }
}
