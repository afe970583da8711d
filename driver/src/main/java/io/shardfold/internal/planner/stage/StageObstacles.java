package io.shardfold.internal.planner.stage;

import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.planner.analysis.BoundStatement;
import io.shardfold.internal.planner.analysis.ColumnType;
import io.shardfold.internal.planner.analysis.Obstacles;
import io.shardfold.internal.planner.analysis.Rule;
import io.shardfold.internal.planner.analysis.WithClauses;
import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Cte;
import io.shardfold.internal.planner.bind.Exprs;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.planner.normalize.GroupByPrimaryKey;
import io.shardfold.internal.planner.normalize.Normalize;
import io.shardfold.internal.planner.normalize.ViewInliner;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.lex.Span;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Query;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Runs the parts that are in a statement's way first, and puts their rows in their place. */
public final class StageObstacles {
    private static final Set<String> COMPARISONS = Set.of("=", "<>", "<", "<=", ">", ">=");

    private final BoundStatement statement;
    final StageBuilder stages;
    final Splice text;
    private final List<Span> replaced = new ArrayList<>();

    StageObstacles(BoundStatement statement) {
        this.statement = statement;
        this.stages = new StageBuilder(statement);
        this.text = statement.splice();
    }

    /** Stages the obstacles, after any rewrite that makes them smaller. */
    public static Optional<Plan> apply(BoundStatement statement, Obstacles obstacles) throws SQLException {
        Predicate<Block> leaves = instance ->
                instance.path().stream().anyMatch(step -> !step.equals(instance) && obstacles.blocks.containsKey(step));
        return Rule.first(
                statement,
                same -> prepare(statement, leaves),
                same -> ViewInliner.open(statement, obstacles.views),
                same -> FirstRows.ifNoneIsDropped(statement, obstacles),
                same -> SemiJoinReduction.apply(statement, obstacles),
                same -> ListedRows.apply(statement, obstacles),
                same -> FirstRows.withSurplus(statement, obstacles),
                same -> LookUpAggregates.apply(statement, obstacles.ranges.keySet()),
                same -> AggregateBeforeJoin.apply(statement, obstacles.ranges),
                same -> Optional.of(new StageObstacles(statement).run(obstacles)));
    }

    private static boolean canTravel(BoundStatement statement, Block block) throws SQLException {
        return StageBuilder.canTravel(statement.describe(WithClauses.standalone(block, statement.splice())));
    }

    /**
     * Rewrites what would change its meaning if the statement were cut into steps; empty if nothing would.
     *
     * @param leaves which instances of WITH entries go into another step than the rest
     */
    public static Optional<Plan> prepare(BoundStatement statement, Predicate<Block> leaves) throws SQLException {
        return Rule.first(
                statement, Normalize::renameCtes, GroupByPrimaryKey::spellOut, same -> evaluateOnce(statement, leaves));
    }

    /**
     * A stage takes a copy of each WITH entry that it names. If the entry is named twice and could give other rows the
     * second time, it is staged first, so that it is evaluated once.
     */
    private static Optional<Plan> evaluateOnce(BoundStatement statement, Predicate<Block> leaves) throws SQLException {
        // An entry that another names is staged by the same test, and must come first.
        List<Block> innerFirst = new ArrayList<>(statement.ownBlocks());
        Collections.reverse(innerFirst);
        for (Block block : innerFirst) {
            Cte cte = block.cte();
            if (cte != null
                    && cte.instances().size() > 1
                    && leaves.test(block)
                    && Obstacles.canRunAlone(block)
                    && !Obstacles.isRepeatable(block)
                    && canTravel(statement, block)) {
                StageObstacles once = new StageObstacles(statement);
                once.stageBlock(block, "WITH query " + cte.syntax().name() + " is evaluated once");
                return Optional.of(once.stages.then(once.text.text()));
            }
        }
        return Optional.empty();
    }

    private Plan run(Obstacles obstacles) throws SQLException {
        List<Block> blocks = new ArrayList<>(obstacles.blocks.keySet());
        blocks.sort(Comparator.comparingInt(block -> block.path().size()));
        for (Block block : blocks) {
            stageBlock(block, obstacles.blocks.getOrDefault(block, ""));
        }
        for (Map.Entry<Range, String> entry : obstacles.ranges.entrySet()) {
            stageRange(entry.getKey(), entry.getValue());
        }
        for (Block.Call call : obstacles.calls) {
            stageCall(call);
        }
        return stages.then(text.text());
    }

    /** Stages one entry of FROM. Null, with nothing done, if one of its columns cannot travel. */
    @Nullable
    StagedTable stageWhole(Range range, String reason) throws SQLException {
        Block body = range.body();
        if (body != null) {
            return canTravel(statement, body) ? stageBlock(body, reason) : null;
        }
        return range.isWholeTable() || StageBuilder.canTravel(statement.describe("SELECT *" + statement.from(range)))
                ? new TableStage(statement, range).apply(stages, text, reason)
                : null;
    }

    /** Takes a part of the text for one stage. A WITH entry that is named twice has two blocks but one text. */
    private boolean claim(Span span) {
        return replaced.stream().noneMatch(done -> done.contains(span)) && replaced.add(span);
    }

    /** Null if it is in another stage, or if only its parts can be staged. */
    private @Nullable StagedTable stageBlock(Block block, String reason) throws SQLException {
        Span span = block.tree().span();
        if (replaced.stream().anyMatch(done -> done.contains(span))) {
            return null;
        }
        Splice query = statement.splice();
        ImpliedConstants.addWithin(statement, block, query);
        Query.Select select = block.select();
        if (select != null && !select.items().isEmpty() && block.ignoresItsOutputs()) {
            query.remove(select.itemsSpan());
        }
        List<ColumnType> columns = statement.describe(WithClauses.standalone(block, query));
        if (!StageBuilder.canTravel(columns)) {
            stageWithin(block, reason);
            return null;
        }
        claim(span);
        if (onlyValuesMatter(block) && columns.stream().allMatch(ColumnType::groupable)) {
            query.insert(
                    statement.firstToken(Objects.requireNonNull(select).span()).end(), " DISTINCT ");
        }
        String limit = rowsNeeded(block);
        boolean small = block.limit() != null || block.isAggregated() || !limit.isEmpty();
        String sql = WithClauses.standalone(block, query) + limit + inheritedLock(block);
        StagedTable rows =
                stages.add(reason, sql, columns, small, block.allCalls().noneMatch(Block.Call::isVolatile));
        IntPredicate insists = i -> insistsOnCollation(block, i, columns.get(i));
        boolean ranksCollations = block.role() == Block.Role.BRANCH
                && IntStream.range(0, columns.size())
                        .anyMatch(insists.or(i -> columns.get(i).collation() != null));
        String staged = ranksCollations
                ? rows.selectInsisting(untypedOutputs(block), insists, statement.context.names())
                : rows.select(untypedOutputs(block), List.of());
        text.replace(span, " " + staged + " ");
        return rows;
    }

    /** Whether COLLATE gives a column's collation precedence over those of the other branches. */
    private boolean insistsOnCollation(Block branch, int position, ColumnType column) {
        Expr expr = position < branch.outputs().size()
                ? branch.outputs().get(position).expr()
                : null;
        return expr != null
                && (column.collation() != null || "text".equals(column.sql()) || Exprs.is(expr, "COLLATE"))
                && statement.saysCollate(expr.span());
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
                openView(child);
            } else if (Obstacles.canRunAlone(child)) {
                stageBlock(child, reason);
            } else {
                stageWithin(child, reason);
            }
        }
        if (replaced.size() == before && Obstacles.isCopied(block)) {
            // Only home can run it, so the other tables must go there.
            for (Range table : statement.top.shardedTables()) {
                stageRange(table, reason);
            }
        }
    }

    /** Whether the block is a plain SELECT whose user ignores duplicates: IN, or a set operation without ALL. */
    private boolean onlyValuesMatter(Block block) {
        Query.Select select = block.select();
        if (select == null
                || select.items().isEmpty()
                || select.distinct() != null
                || statement.tokens(select.span()).get(1).is("all")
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
                    constants.put(i, statement.text(expr));
                }
            }
        }
        return constants;
    }

    private void stageRange(Range range, String reason) throws SQLException {
        if (range.block().isInView()) {
            openView(range.block());
        } else if (claim(range.syntax().span())) {
            new TableStage(statement, range).apply(stages, text, reason);
        }
    }

    /** A part of a view has no text to replace until the view is open, so it is left for the next round. */
    private void openView(Block inside) throws SQLException {
        Range view = ViewInliner.outermost(inside);
        if (claim(view.syntax().span())) {
            ViewInliner.open(statement, view, text);
        }
    }

    private void stageCall(Block.Call call) throws SQLException {
        if (claim(call.span())) {
            String query = "SELECT " + statement.text(call.span());
            String reason = call.title() + " must run on home";
            StagedTable value = stages.add(reason, query, statement.describe(query), true, true);
            text.replace(call.span(), "(" + value.select() + ")");
        }
    }
}
