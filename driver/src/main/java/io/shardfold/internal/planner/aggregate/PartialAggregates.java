package io.shardfold.internal.planner.aggregate;

import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.planner.analysis.AggregateSplitter;
import io.shardfold.internal.planner.analysis.BoundStatement;
import io.shardfold.internal.planner.analysis.ColumnType;
import io.shardfold.internal.planner.analysis.ExprSignatures;
import io.shardfold.internal.planner.analysis.NameAllocator;
import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Exprs;
import io.shardfold.internal.planner.bind.Var;
import io.shardfold.internal.planner.keys.Anchor;
import io.shardfold.internal.planner.stage.StageBuilder;
import io.shardfold.internal.planner.stage.StagedTable;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.lex.Span;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Walk;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Each node groups its own rows, and home combines the groups.
 *
 * <p>An aggregate with DISTINCT cannot be combined, since two nodes may have the same value. Its arguments become
 * further keys of the nodes' groups instead, so that each value travels once per node and group, and home applies the
 * aggregate to those.
 */
final class PartialAggregates {
    private final BoundStatement statement;
    private final Block top;
    private final Anchor<Var> anchor;
    private final SplitSelect rest;
    private final ExprSignatures signatures;
    private final Set<Integer> nodeKeys = new LinkedHashSet<>();

    private final List<Span> sent = new ArrayList<>();

    /** The uses of keys after grouping, which home reads from staged columns. */
    private final List<Expr> usedKeys = new ArrayList<>();

    private PartialAggregates(BoundStatement statement, Anchor<Var> anchor) {
        this.statement = statement;
        this.top = statement.top;
        this.anchor = anchor;
        this.rest = new SplitSelect(statement);
        this.signatures = rest.signatures;
    }

    static Optional<Plan> apply(BoundStatement statement, Anchor<Var> anchor, String reason) throws SQLException {
        boolean possible = statement.top.isAggregated() && statement.top.knowsAllColumns();
        return possible ? new PartialAggregates(statement, anchor).plan(reason) : Optional.empty();
    }

    private Optional<Plan> plan(String reason) throws SQLException {
        if (!signatures.sortKeysMatchByText()
                || !signatures.groupKeysMatchByText()
                || !sendKeys()
                || !sendAggregates()
                || !replaceKeys()
                || !nodesCanEvaluate()
                || losesCollation()) {
            return Optional.empty();
        }

        if (nodeKeys.isEmpty()) {
            // Without an aggregate the nodes would send every row.
            rest.send("count(*)", "count(*)");
        }
        String onNodes = rest.onNodes() + groupingOnNodes();
        List<ColumnType> columns = statement.describe(onNodes);
        if (!StageBuilder.canTravel(columns)) {
            return Optional.empty();
        }
        StageBuilder stages = new StageBuilder(statement);
        StagedTable rows = stages.add(
                reason + ", so home combines the nodes' partial aggregates",
                statement.onNodes(Source.canonical(onNodes)),
                columns,
                true);
        return Optional.of(stages.then(rest.onHome(rows)));
    }

    private String groupingOnNodes() {
        if (nodeKeys.isEmpty()) {
            // A node without rows would still send one, in which count(DISTINCT 1) would find its constant.
            return top.aggregates().stream().anyMatch(Expr.Call::distinct) && !distinctIsDoneOnNodes()
                    ? " HAVING count(*) > 0"
                    : "";
        }
        StringJoiner having = new StringJoiner(") AND (", " HAVING (", ")").setEmptyValue("");
        Expr condition = Objects.requireNonNull(top.select()).having();
        if (condition != null && !top.groupKeys().isEmpty() && !top.hasGroupingSets()) {
            Exprs.conjuncts(condition)
                    .filter(this::testsOnlyKeys)
                    .map(statement::text)
                    .forEach(having::add);
        }
        return nodeKeys.stream()
                        .map(position -> String.valueOf(position + 1))
                        .collect(Collectors.joining(", ", " GROUP BY ", ""))
                + having;
    }

    /**
     * Whether PostgreSQL tests this part of HAVING before it aggregates. The nodes must too, or {@code HAVING n <> 0} would
     * no longer keep {@code sum(1 / n)} from failing.
     */
    private boolean testsOnlyKeys(Expr condition) {
        return !Exprs.contains(condition, Expr.Subquery.class)
                && !Exprs.contains(condition, Expr.Star.class)
                && top.aggregates().stream().noneMatch(call -> condition.span().contains(call.span()))
                && top.callsIn(condition.span()).noneMatch(call -> call.isVolatile() || call.needsHome());
    }

    private boolean sendKeys() {
        for (Block.Key key : top.allGroupKeys()) {
            Expr expr = key.expr();
            if (expr != null) {
                sent.add(expr.span());
            }
            String sql = expr != null
                    ? statement.asItem(expr)
                    : top.outputs().get(key.output()).sql();
            sendAsKey(key.written().span(), signatures.of(key), Objects.requireNonNull(sql));
        }
        return top.calls().stream().noneMatch(call -> call.routine().returnsSet() && isSent(call.span()));
    }

    private void sendAsKey(Span replaced, String signature, String sql) {
        nodeKeys.add(rest.send(signature, sql));
        rest.replace(replaced, signature);
    }

    private boolean sendAggregates() throws SQLException {
        boolean distinctOnNodes = distinctIsDoneOnNodes();
        List<Expr.Call> combined = new ArrayList<>();
        for (Expr.Call call : top.aggregates()) {
            if (top.calls().stream().noneMatch(own -> own.span().equals(call.span()))) {
                return false;
            } else if (AggregateSplitter.knows(top, call) && (!call.distinct() || distinctOnNodes)) {
                combined.add(call);
            } else if (!call.distinct()
                    || call.operands().stream().anyMatch(operand -> Exprs.contains(operand, Expr.Star.class))) {
                return false;
            } else {
                sendDistinct(call);
            }
        }
        if (combined.isEmpty()) {
            return true;
        }
        List<ColumnType> types = statement.describe(rest.over(statement.texts(combined)));
        NameAllocator names = statement.context.names();
        AggregateSplitter.replace(
                signatures, combined, types, (call, partial) -> names.column(rest.send(partial, partial)), rest.text);
        combined.forEach(call -> sent.add(call.span()));
        return true;
    }

    /**
     * Each value of a key is on one node, so the nodes' distinct counts of it add up. But not if a node's groups are
     * finer than home's, as grouping sets and other DISTINCT aggregates make them: a value could be in two.
     */
    private boolean distinctIsDoneOnNodes() {
        return !top.hasGroupingSets()
                && top.aggregates().stream()
                        .filter(Expr.Call::distinct)
                        .allMatch(call -> AggregateSplitter.knows(top, call)
                                && statement.anchors.together(anchor, top.vars(call.arguments())));
    }

    /**
     * FILTER also guards the arguments, which may fail on the rows that it rejects. CASE does that fastest, but turns a
     * domain into its base type, which {@code array_agg} would show.
     */
    private void sendDistinct(Expr.Call call) {
        Expr filter = call.filter();
        String guard = AggregateSplitter.knows(top, call) ? "CASE WHEN %s THEN %s END" : "(SELECT %2$s WHERE %1$s)";
        for (Expr operand : call.operands()) {
            boolean constant = operand instanceof Expr.Literal || operand instanceof Expr.Placeholder;
            if (constant) {
                continue;
            }
            sent.add(operand.span());
            String value = statement.text(operand);
            if (filter == null || operand.equals(filter)) {
                sendAsKey(operand.span(), signatures.of(operand), value);
            } else {
                String signature = guard + signatures.of(operand) + signatures.of(filter);
                sendAsKey(operand.span(), signature, guard.formatted(statement.text(filter), value));
            }
        }
    }

    /** Replaces each key where it is used after grouping. Fails if a column is used in a way that was not recognized. */
    private boolean replaceKeys() {
        Set<String> keys = top.allGroupKeys().stream().map(signatures::of).collect(Collectors.toSet());
        List<Span> replaced =
                new ArrayList<>(top.aggregates().stream().map(Expr.Call::span).toList());
        top.allGroupKeys().forEach(key -> replaced.add(key.written().span()));
        for (Expr later : rest.laterExpressions()) {
            Walk.visit(later, part -> !(part instanceof Expr expr) || !replaceKey(expr, later, keys, replaced));
        }
        for (Block.Use use : top.uses()) {
            if (!top.isInInput(use.span()) && replaced.stream().noneMatch(done -> done.contains(use.span()))) {
                if (use.var() == null || !keys.contains(signatures.of(use.var()))) {
                    return false;
                }
                rest.replace(use.span(), signatures.of(use.var()));
            }
        }
        return top.outputs().stream().allMatch(output -> output.sql() == null || keys.contains(signatures.of(output)));
    }

    /** True if nothing inside the expression is left to do. In a subquery, PostgreSQL matches only plain columns. */
    private boolean replaceKey(Expr expr, Expr root, Set<String> keys, List<Span> replaced) {
        if (top.aggregates().stream().anyMatch(call -> call.span().equals(expr.span()))) {
            return true;
        }
        boolean innerConstant =
                !expr.span().equals(root.span()) && (expr instanceof Expr.Literal || expr instanceof Expr.Placeholder);
        String signature = signatures.of(expr);
        if (innerConstant || !keys.contains(signature)) {
            return expr instanceof Expr.Subquery;
        }
        rest.replace(expr.span(), signature);
        replaced.add(expr.span());
        usedKeys.add(expr);
        return true;
    }

    /** Some aggregates are sent as several, which would call a volatile function more than once for a row. */
    private boolean nodesCanEvaluate() {
        for (Block block : top.all()) {
            for (Block.Call call : block.calls()) {
                Span span = block.equals(top)
                        ? call.span()
                        : block.path().get(1).tree().span();

                if (isSent(span) && (call.needsHome() || (top.isInAggregate(span) && call.isVolatile()))) {
                    return false;
                }
            }
        }
        return true;
    }

    /**
     * A staged column keeps its collation, but not the precedence that COLLATE gave it over those of other operands. That
     * matters only to an expression around it.
     */
    private boolean losesCollation() {
        return Stream.concat(
                        top.aggregates().stream()
                                .filter(call -> !call.function().equals("count")),
                        usedKeys.stream())
                .map(Expr::span)
                .filter(statement::saysCollate)
                .anyMatch(span -> rest.laterExpressions().stream()
                        .anyMatch(later ->
                                later.span().contains(span) && !later.span().equals(span)));
    }

    private boolean isSent(Span span) {
        return sent.stream().anyMatch(part -> part.contains(span));
    }
}
