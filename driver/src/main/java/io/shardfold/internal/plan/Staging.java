package io.shardfold.internal.plan;

import io.shardfold.internal.plan.bind.Block;
import io.shardfold.internal.plan.bind.Cte;
import io.shardfold.internal.plan.bind.Exprs;
import io.shardfold.internal.plan.bind.Range;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.lex.Span;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Query;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** Runs the parts that are in a statement's way first, and puts their rows in their place. */
final class Staging {
    private static final Set<String> COMPARISONS = Set.of("=", "<>", "<", "<=", ">", ">=");

    private final Draft draft;
    private final Obstacles obstacles;
    private final Stages stages;
    private final Splice text;
    private final List<Span> replaced = new ArrayList<>();

    private Staging(Draft draft, Obstacles obstacles) {
        this.draft = draft;
        this.obstacles = obstacles;
        this.stages = new Stages(draft);
        this.text = draft.splice();
    }

    static Plan apply(Draft draft, Obstacles obstacles) throws SQLException {
        Optional<Plan> prepared = prepare(draft, instance -> instance.path().stream()
                .anyMatch(step -> !step.equals(instance) && obstacles.blocks.containsKey(step)));
        if (prepared.isEmpty() && obstacles.views.isEmpty()) {
            prepared = NeededKeys.apply(draft, obstacles);
            prepared = prepared.isPresent() ? prepared : LookUpAggregates.apply(draft, obstacles.ranges.keySet());
            prepared = prepared.isPresent() ? prepared : AggregateBeforeJoin.apply(draft, obstacles.ranges);
        }
        return prepared.isPresent() ? prepared.get() : new Staging(draft, obstacles).run();
    }

    /**
     * Rewrites what would change its meaning if the statement were cut into steps; empty if nothing would.
     *
     * @param leaves which instances of WITH entries go into another step than the rest
     */
    static Optional<Plan> prepare(Draft draft, Predicate<Block> leaves) throws SQLException {
        for (Rule rule : List.<Rule>of(
                Normalize::renameCtes,
                GroupedKeys::spellOut,
                TemporaryKeys::spellOut,
                same -> evaluateOnce(same, leaves))) {
            Optional<Plan> plan = rule.apply(draft);
            if (plan.isPresent()) {
                return plan;
            }
        }
        return Optional.empty();
    }

    /**
     * A stage takes a copy of each WITH entry that it names. If the entry is named twice and could give other rows the
     * second time, it is staged first, so that it is evaluated once.
     */
    private static Optional<Plan> evaluateOnce(Draft draft, Predicate<Block> leaves) throws SQLException {
        Obstacles once = Obstacles.none(draft);
        for (Block block : draft.ownBlocks()) {
            Cte cte = block.cte();
            if (cte != null
                    && cte.instances().size() > 1
                    && leaves.test(block)
                    && once.canRunAlone(block)
                    && Obstacles.isUnsteady(block)
                    && Stages.canTravel(draft.planner.describe(Ctes.standalone(block, draft.splice())))) {
                // An entry that this one names is staged by the same test, and must come first.
                once.blocks.clear();
                once.blocks.put(
                        block,
                        "WITH query %s is evaluated once".formatted(cte.syntax().name()));
            }
        }
        return once.blocks.isEmpty() ? Optional.empty() : Optional.of(new Staging(draft, once).run());
    }

    private Plan run() throws SQLException {
        if (!obstacles.views.isEmpty()) {
            for (Range view : obstacles.views) {
                Views.open(draft, view, text);
            }
            return draft.replan(text.text());
        }
        List<Block> blocks = new ArrayList<>(obstacles.blocks.keySet());
        blocks.sort(Comparator.comparingInt(block -> block.path().size()));
        for (Block block : blocks) {
            stageBlock(block, obstacles.blocks.getOrDefault(block, ""));
        }
        for (Map.Entry<Range, String> entry : obstacles.ranges.entrySet()) {
            stageRange(entry.getKey(), entry.getValue());
        }
        stageCalls();
        return stages.then(text.text());
    }

    /** Takes a part of the text for one stage. A WITH entry that is named twice has two blocks but one text. */
    private boolean claim(Span span) {
        return replaced.stream().noneMatch(done -> done.contains(span)) && replaced.add(span);
    }

    private void stageBlock(Block block, String reason) throws SQLException {
        Span span = block.tree().span();
        if (replaced.stream().anyMatch(done -> done.contains(span))) {
            return;
        }
        Splice query = draft.splice();
        Query.Select select = block.select();
        if (select != null && !select.items().isEmpty() && block.ignoresItsOutputs()) {
            query.remove(select.items()
                    .get(0)
                    .span()
                    .through(select.items().get(select.items().size() - 1).span()));
        }
        List<ColumnType> columns = draft.planner.describe(Ctes.standalone(block, query));
        if (!Stages.canTravel(columns)) {
            stageWithin(block, reason);
            return;
        }
        claim(span);
        if (onlyValuesMatter(block) && columns.stream().allMatch(ColumnType::groupable)) {
            query.insert(
                    draft.tokens(Objects.requireNonNull(block.select()).span())
                            .get(0)
                            .end(),
                    " DISTINCT ");
        }
        String limit = rowsNeeded(block);
        boolean small = block.limit() != null || block.isAggregated() || !limit.isEmpty();
        String sql = Ctes.standalone(block, query) + limit + inheritedLock(block);
        boolean steady = block.all().stream()
                .flatMap(part -> part.calls().stream())
                .noneMatch(call -> call.routine().isVolatile());
        StagedTable rows =
                steady ? stages.addOnce(reason, sql, columns, small) : stages.add(reason, sql, columns, small);
        boolean ranksCollations = block.role() == Block.Role.BRANCH
                && IntStream.range(0, columns.size())
                        .anyMatch(i ->
                                columns.get(i).collation() != null || insistsOnCollation(block, i, columns.get(i)));
        String staged = ranksCollations
                ? rows.selectInsisting(
                        untypedOutputs(block), i -> insistsOnCollation(block, i, columns.get(i)), draft.names())
                : rows.select(untypedOutputs(block), List.of());
        text.replace(span, " " + staged + " ");
    }

    /** Whether COLLATE gives a column's collation precedence over those of the other branches. */
    private boolean insistsOnCollation(Block branch, int position, ColumnType column) {
        Expr expr = position < branch.outputs().size()
                ? branch.outputs().get(position).expr()
                : null;
        return expr != null
                && (column.collation() != null || "text".equals(column.sql()) || Exprs.is(expr, "COLLATE"))
                && draft.tokens(expr.span()).stream().anyMatch(token -> token.is("collate"));
    }

    /** An anonymous record cannot be read back from text, so what it is made of is staged instead. */
    private void stageWithin(Block block, String reason) throws SQLException {
        int before = replaced.size();
        for (Range range : block.ranges()) {
            if (range.isSharded() || range.isLocal()) {
                stageRange(range, reason);
            }
        }
        for (Block child : block.children()) {
            if (child.allRanges().stream().noneMatch(range -> range.isSharded() || range.isLocal())) {
                continue;
            }
            if (child.role() == Block.Role.VIEW) {
                Views.open(draft, Objects.requireNonNull(child.seenAs()), text);
                claim(Objects.requireNonNull(child.seenAs()).syntax().span());
            } else if (obstacles.canRunAlone(child)) {
                stageBlock(child, reason);
            } else {
                stageWithin(child, reason);
            }
        }
        if (replaced.size() == before && Obstacles.isCopied(block)) {
            // Only home can run it, so the other tables must go there.
            for (Range table : draft.shardedTables()) {
                stageTableOrView(table, reason);
            }
        }
    }

    private void stageTableOrView(Range table, String reason) throws SQLException {
        if (!table.block().isInView()) {
            stageRange(table, reason);
        } else if (claim(Views.outermost(table.block()).syntax().span())) {
            Views.open(draft, Views.outermost(table.block()), text);
        }
    }

    /** Whether the block is a plain SELECT whose user ignores duplicates: IN, or a set operation without ALL. */
    private boolean onlyValuesMatter(Block block) {
        Query.Select select = block.select();
        if (select == null
                || select.items().isEmpty()
                || select.distinct() != null
                || draft.tokens(select.span()).get(1).is("all")
                || block.limit() != null
                || !block.sortKeys().isEmpty()
                || !block.locks().isEmpty()) {
            return false;
        }
        Expr.Subquery subquery = block.subquery();
        Query.SetOperation operation = block.role() == Block.Role.BRANCH
                ? Objects.requireNonNull(block.parent()).setOperation()
                : null;
        return (subquery != null && COMPARISONS.contains(subquery.operator()))
                || (operation != null && !operation.all());
    }

    /** EXISTS needs one row, and two are enough for a scalar subquery to fail. */
    private static String rowsNeeded(Block block) {
        Expr.Subquery subquery = block.subquery();
        boolean oneRow = block.isAggregated() && block.groupKeys().isEmpty() && !block.hasGroupingSets();
        if (subquery == null || block.limit() != null || oneRow) {
            return "";
        }
        return switch (subquery.kind()) {
            case EXISTS -> " LIMIT 1";
            case SCALAR -> " LIMIT 2";
            case ARRAY, ANY, ALL -> "";
        };
    }

    /** FOR UPDATE reaches into a subquery in FROM, and has no effect on staged rows, so the stage must take it. */
    private static String inheritedLock(Block block) {
        Range range = block.role() == Block.Role.DERIVED ? block.seenAs() : null;
        return range == null ? "" : TableStage.lockClause(range);
    }

    /** In a branch of a set operation or the source of an INSERT, NULL and quoted strings get their type from outside. */
    private Map<Integer, String> untypedOutputs(Block block) {
        Map<Integer, String> constants = new HashMap<>();
        if (block.role() == Block.Role.BRANCH || block.role() == Block.Role.INSERT_SOURCE) {
            for (int i = 0; i < block.outputs().size(); i++) {
                Expr expr = block.outputs().get(i).expr();
                if (expr != null && Exprs.isUntyped(expr)) {
                    constants.put(i, draft.text(expr.span()));
                }
            }
        }
        return constants;
    }

    private void stageRange(Range range, String reason) throws SQLException {
        if (claim(range.syntax().span())) {
            new TableStage(draft, range).apply(stages, text, reason);
        }
    }

    private void stageCalls() throws SQLException {
        for (Block.Call call : obstacles.calls) {
            if (claim(call.expr().span())) {
                String query = "SELECT " + draft.text(call.expr().span());
                String reason =
                        "function %s must run on home".formatted(call.routine().name());
                text.replace(
                        call.expr().span(),
                        "("
                                + stages.addOnce(reason, query, draft.planner.describe(query), true)
                                        .select() + ")");
            }
        }
    }
}
