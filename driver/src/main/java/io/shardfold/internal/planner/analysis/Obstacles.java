package io.shardfold.internal.planner.analysis;

import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Routine;
import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Exprs;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.planner.bind.Var;
import io.shardfold.internal.planner.keys.Anchor;
import io.shardfold.internal.planner.keys.Anchors;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.From;
import io.shardfold.internal.sql.tree.Query;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * What keeps a statement from running on the nodes as it is, each with the part that must be staged for it.
 *
 * <p>That part is the largest subquery around the obstacle that can run alone and holds no table that is already in the
 * right place. It is the largest because a subquery mostly returns fewer rows than it reads. Where there is none, it is
 * the table itself.
 */
public final class Obstacles {
    /** These give the same answer each time that one statement calls them, though PostgreSQL does not say so. */
    private static final Set<String> STEADY = Set.of("currval", "lastval");

    /** Aggregates whose result does not depend on the order of their input. */
    private static final Set<String> ORDERLESS =
            Set.of("count", "sum", "avg", "min", "max", "bool_and", "bool_or", "every");

    /** The subqueries to stage, the tables, functions and views to stage whole, and the views to open, with reasons. */
    public final Map<Block, String> blocks = new LinkedHashMap<>();

    public final Map<Range, String> ranges = new LinkedHashMap<>();
    public final Set<Range> views = new LinkedHashSet<>();

    /** The calls to make once, on home. */
    public final Set<Block.Call> calls = new LinkedHashSet<>();

    /** The calls that need home for each row. While there is one, the rows must go there. */
    public final Map<Block.Call, Block> stuck = new LinkedHashMap<>();

    /** The sharded tables that are in the right place. */
    public final Set<Range> reached;

    private final Block top;
    private final Anchors anchors;

    private Obstacles(Block top, Anchors anchors, Set<Range> reached) {
        this.top = top;
        this.anchors = anchors;
        this.reached = reached;
    }

    /** The obstacles when each node starts from its share of the tables with these shard keys. */
    public static Obstacles onNodes(BoundStatement statement, List<Var> anchorKeys) {
        return onNodes(statement.top, statement.anchors, anchorKeys);
    }

    private static Obstacles onNodes(Block top, Anchors anchors, List<Var> anchorKeys) {
        Obstacles obstacles = new Obstacles(top, anchors, anchors.flow().reached(top, anchorKeys));
        for (Block block : top.all()) {
            for (Range range : block.ranges()) {
                if (range.isLocal()) {
                    obstacles.add(range, "local table %s is only on home".formatted(range.title()));
                } else if (range.isSharded() && !obstacles.reached.contains(range)) {
                    obstacles.add(range, "%s is not joined to the rest on its shard key".formatted(range.title()));
                }
            }
            obstacles.addCalls(block, anchorKeys);
            if (!block.equals(top)
                    && !obstacles.stuck.containsValue(block)
                    && canRunAlone(block)
                    && isCopied(block)
                    && !isRepeatable(block)) {
                String reason = "each node could get other rows from it";
                if (!obstacles.addAround(block, reason)) {
                    obstacles.blocks.putIfAbsent(block, reason);
                }
            }
        }
        return obstacles;
    }

    /** The obstacles to running on home: every sharded table. */
    public static Obstacles onHome(BoundStatement statement, String reason) {
        return ofTables(statement, statement.top.shardedTables(), reason);
    }

    public static Obstacles ofTables(BoundStatement statement, List<Range> tables, String reason) {
        Obstacles obstacles = new Obstacles(statement.top, statement.anchors, Set.of());
        tables.forEach(table -> obstacles.add(table, reason));
        return obstacles;
    }

    /** Whether each node can compute its share of a query from its own rows. */
    static boolean isSelfContained(Block query, Anchors anchors) {
        return anchors.of(query).stream()
                .map(anchor -> onNodes(query, anchors, anchor.shardKeys()))
                .anyMatch(found -> !found.needsStaging() && found.stuck.isEmpty());
    }

    public boolean needsStaging() {
        return !blocks.isEmpty() || !ranges.isEmpty() || !views.isEmpty() || !calls.isEmpty();
    }

    /** The sharded tables, and the views of those, that are staged by themselves or in a subquery. */
    public List<Range> stagedTables() {
        return Stream.concat(
                        ranges.keySet().stream(), blocks.keySet().stream().flatMap(block -> block.allRanges().stream()))
                .filter(range -> range.relation() != null && range.relation().placement() == Relation.Placement.SHARDED)
                .toList();
    }

    private void add(Range range, String reason) {
        if (!addAround(range.block(), reason)) {
            ranges.putIfAbsent(range, reason);
        }
    }

    /** Stages the largest suitable subquery or view around a block, the block included, if there is one. */
    private boolean addAround(Block block, String reason) {
        for (Block step : below(block)) {
            boolean apart = step.allRanges().stream().noneMatch(reached::contains);
            if (step.role() == Block.Role.VIEW) {
                addView(Objects.requireNonNull(step.seenAs()), apart, reason);
                return true;
            }
            if (apart && canRunAlone(step)) {
                blocks.putIfAbsent(step, whyApart(step).orElse(reason));
                return true;
            }
        }
        return false;
    }

    /** A view that the nodes can compute is staged like a table, which keeps its owner's rights. */
    private void addView(Range view, boolean apart, String reason) {
        Block body = Objects.requireNonNull(view.body());
        boolean whole = apart
                && !view.equals(top.target())
                && (isCopied(body)
                        || (anchors.of(body).stream().noneMatch(Anchor::ordered) && isSelfContained(body, anchors)));
        if (whole) {
            ranges.putIfAbsent(view, reason);
        } else {
            views.add(view);
        }
    }

    private List<Block> below(Block block) {
        List<Block> path = block.path();
        return path.subList(path.indexOf(top) + 1, path.size());
    }

    /** VALUES in an INSERT takes its types from the target, and may hold DEFAULT. */
    public static boolean canRunAlone(Block block) {
        return block.tree() instanceof Query query
                && !block.isCorrelated()
                && !block.isRecursive()
                && !(block.role() == Block.Role.INSERT_SOURCE && query.body() instanceof Query.Values)
                && !WithClauses.readsWrittenRows(block);
    }

    private Optional<String> whyApart(Block block) {
        if (isCopied(block) || !anchors.of(block).isEmpty()) {
            return Optional.empty();
        }
        return block.limit() != null
                ? Optional.of("its LIMIT or OFFSET needs the rows of all nodes")
                : anchors.ofInput(block).stream()
                        .flatMap(anchor -> anchors.obstacle(block, anchor).stream())
                        .findFirst();
    }

    private void addCalls(Block block, List<Var> anchorKeys) {
        for (Block.Call call : block.calls()) {
            Optional<Range> function = block.ranges().stream()
                    .filter(range -> range.syntax() instanceof From.Functions from
                            && from.span().contains(call.span())
                            && from.calls().stream().allMatch(Exprs::isClosed))
                    .findFirst();
            String reason = call.title() + " must run once, on home";
            boolean home = call.needsHome() || call.routine().name().equals("statement_timestamp");
            if (call.expr() instanceof Expr.Cast && home && block.stage() != null) {
                // A staged regclass is a name that only home can look up, and staging it again would not change that.
                stuck.put(call, block);
            } else if (function.isPresent() && (home || call.isVolatile())) {
                add(function.get(), reason);
            } else if (home && !addAround(block, reason)) {
                addHomeCall(block, call, anchorKeys, reason);
            }
        }
    }

    private void addHomeCall(Block block, Block.Call call, List<Var> anchorKeys, String reason) {
        Routine routine = call.routine();
        // Another call that is not steady could change what currval gives, or be an argument of this one.
        Stream<Block.Call> related = call.isVolatile() ? block.calls().stream() : block.callsIn(call.span());
        if (!routine.returnsSet()
                && !routine.aggregate()
                && Exprs.isClosed(call.expr())
                && related.allMatch(other ->
                        !other.isVolatile() || STEADY.contains(other.routine().name()))) {
            calls.add(call);
            return;
        }
        below(block).stream()
                .filter(step -> canRunAlone(step)
                        && step.allRanges().stream().noneMatch(range -> anchorKeys.contains(range.key())))
                .reduce((outer, inner) -> inner)
                .ifPresentOrElse(step -> blocks.putIfAbsent(step, reason), () -> stuck.put(call, block));
    }

    /** Whether it reads no sharded table, so that each node would compute all of it. */
    public static boolean isCopied(Block block) {
        return block.allRanges().stream().noneMatch(Range::isSharded);
    }

    /** Whether two runs of it are sure to give the same rows: nothing is left to chance, or to the order in which rows come. */
    public static boolean isRepeatable(Block block) {
        Expr.Subquery subquery = block.subquery();
        boolean onlyExistence = subquery != null && subquery.kind() == Expr.Subquery.Kind.EXISTS;
        return block.allRanges().stream()
                        .allMatch(range -> !(range.syntax() instanceof From.Table table) || table.sample() == null)
                && block.allCalls().noneMatch(Block.Call::isVolatile)
                && block.all().stream()
                        .allMatch(part -> (part.limit() == null || (onlyExistence && part.equals(block)))
                                && part.distinctKeys().isEmpty()
                                && part.windowCalls().isEmpty()
                                && part.locks().isEmpty()
                                && part.aggregates().stream().allMatch(call -> ORDERLESS.contains(call.function())));
    }
}
