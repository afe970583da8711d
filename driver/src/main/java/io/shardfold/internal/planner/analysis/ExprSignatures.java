package io.shardfold.internal.planner.analysis;

import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Exprs;
import io.shardfold.internal.planner.bind.Input;
import io.shardfold.internal.planner.bind.Output;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.planner.bind.Var;
import io.shardfold.internal.sql.lex.Token;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Query;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Tells by their text which expressions of a block are the same, and when that is all that PostgreSQL needs to know.
 *
 * <p>Two expressions have one signature if they differ only in spacing, case and how they name a column. A rewrite treats
 * those alike. PostgreSQL goes further: {@code date(t)} and {@code t::date} are one to it, and a query may be valid, or
 * have its rows, only for that reason. We cannot see such pairs, so a rewrite asks here whether the block has a shape in
 * which they cannot matter, and otherwise leaves the block as it is.
 */
public record ExprSignatures(BoundStatement statement, Block block) {
    /** Functions that are no cast in disguise, so that a call of one is the same only as a call of the same. */
    private static final Set<String> PLAIN_FUNCTIONS = Set.of(
            "extract", "date_part", "date_trunc", "to_char", "lower", "upper", "left", "right", "substr", "substring");

    public String of(Expr expr) {
        Map<Integer, Block.Use> columns = new HashMap<>();
        columnsIn(expr).forEach(use -> columns.put(use.span().start(), use));
        StringBuilder signature = new StringBuilder();
        int done = 0;
        for (Token token : statement.tokens(expr.span())) {
            Block.Use use = columns.get(token.start());
            if (use != null) {
                signature.append(of(Objects.requireNonNull(use.var())));
                done = use.span().end();
            } else if (token.start() >= done) {
                signature.append(token.kind() + ":" + token.value() + "\0");
            }
        }
        return signature.toString();
    }

    /** A column that the binder could only guess is a new variable each time, so columns go by position and name. */
    public String of(Var var) {
        Range range = var.range();
        Stream<Var> merged =
                block.joins().stream().flatMap(join -> join.merged().stream()).map(Input.Merged::var);
        int position = (range == null ? merged.toList() : range.vars()).indexOf(var);
        return block.ranges().indexOf(range) + " " + position + " " + var.name() + "\0";
    }

    public String of(Output output) {
        Var var = output.var();
        return output.expr() != null ? of(output.expr()) : var != null ? of(var) : output.name();
    }

    public String of(Block.Key key) {
        boolean isOutput = key.output() >= 0 && key.output() < block.outputs().size();
        return isOutput ? of(block.outputs().get(key.output())) : of(key.written());
    }

    /**
     * Whether each sort key that must equal another expression has its signature. Those are: an output under DISTINCT, a
     * key of DISTINCT ON, an argument of an aggregate with DISTINCT, and all outputs of the name that it goes by.
     */
    public boolean sortKeysMatchByText() {
        Query.Distinct distinct = block.distinct();
        List<String> sorted = block.sortKeys().stream().map(this::of).toList();
        List<String> distinctOn = block.distinctKeys().stream().map(this::of).toList();
        return (distinct == null
                        || (distinct.on().isEmpty() ? outputs().containsAll(sorted) : leads(distinctOn, sorted)))
                && Stream.concat(block.sortKeys().stream(), block.distinctKeys().stream())
                        .allMatch(this::namesOneOutput)
                && block.aggregates().stream().filter(Expr.Call::distinct).allMatch(this::sortsByArguments);
    }

    /** What PostgreSQL demands of DISTINCT ON: ORDER BY starts with its keys, or has no others. */
    public static <T> boolean leads(List<T> distinctOn, List<T> sorted) {
        List<T> leading = sorted.stream().takeWhile(distinctOn::contains).toList();
        return leading.size() == sorted.size() || leading.containsAll(distinctOn);
    }

    private boolean namesOneOutput(Block.Key key) {
        return !(key.written() instanceof Expr.Name name)
                || block.outputs().stream()
                        .filter(output -> name.parts().equals(List.of(output.name())))
                        .allMatch(output -> of(output).equals(of(key)));
    }

    private boolean sortsByArguments(Expr.Call call) {
        List<String> arguments = call.arguments().stream().map(this::of).toList();
        return call.orderBy().stream().allMatch(key -> arguments.contains(of(key.expr())));
    }

    /**
     * Whether it is safe to look for the keys of GROUP BY by signature.
     *
     * <p>In a plain GROUP BY it is: a key in another spelling is computed from the other keys, which gives its value, or
     * names a column that is no key, which the rewrite notices. But a grouping set blanks a key, and GROUPING asks about
     * one. There no key may be another, or be used to compute another. That holds if each has columns of its own, and for
     * keys as simple as in {@code ROLLUP (date_trunc('year', t), date_trunc('month', t))}.
     */
    public boolean groupKeysMatchByText() {
        List<Expr.Call> groupings = block.groupingCalls();
        if (!block.hasGroupingSets() && groupings.isEmpty()) {
            return true;
        }
        List<Block.Key> keys = block.allGroupKeys();
        return columnsHaveOneName(false)
                && groupings.stream().flatMap(call -> call.arguments().stream()).noneMatch(Exprs::isClosed)
                && block.groupingSetKeys().stream()
                        .allMatch(key -> !columns(key).isEmpty() && Collections.frequency(outputs(), of(key)) <= 1)
                && keys.stream()
                        .allMatch(first -> keys.stream().allMatch(second -> areSameOrApart(first, second, groupings)));
    }

    private boolean areSameOrApart(Block.Key first, Block.Key second, List<Expr.Call> groupings) {
        if (of(first).equals(of(second)) || Collections.disjoint(columns(first), columns(second))) {
            return true;
        }
        PlainCall one = plainCall(first.expr());
        PlainCall other = plainCall(second.expr());
        if (one != null && other != null) {
            return one.varying.equals(other.varying) && !one.fixed.equals(other.fixed);
        }
        return ((one != null && second.expr() instanceof Expr.Name)
                        || (other != null && first.expr() instanceof Expr.Name))
                && computesNothingFromKeys(groupings);
    }

    /** {@code fixed} is the function and its arguments that have one spelling: whole numbers and words. */
    private record PlainCall(List<String> fixed, List<String> varying) {}

    /** FOR lets {@code substring} take its arguments in another order. */
    private @Nullable PlainCall plainCall(@Nullable Expr key) {
        if (!(key instanceof Expr.Call call)
                || !PLAIN_FUNCTIONS.contains(call.function())
                || !block.callsIn(call.span()).allMatch(used -> used.routine().builtIn())
                || statement.tokens(call.span()).stream().anyMatch(token -> token.is("for"))) {
            return null;
        }
        PlainCall parts = new PlainCall(new ArrayList<>(List.of(call.function())), new ArrayList<>());
        for (Expr argument : call.arguments()) {
            if (argument instanceof Expr.Literal constant && constant.value().matches("0|[1-9]\\d*|\\p{Alpha}.*")) {
                parts.fixed.add(constant.value());
            } else {
                parts.varying.add(of(argument));
            }
        }
        return parts;
    }

    /** Whether each column after grouping stands in an output, a sort key or an argument of GROUPING that is a whole key. */
    private boolean computesNothingFromKeys(List<Expr.Call> groupings) {
        List<String> keys = block.allGroupKeys().stream().map(this::of).toList();
        List<Expr> wholeKeys = new ArrayList<>();
        block.outputs().stream().map(Output::expr).filter(Objects::nonNull).forEach(wholeKeys::add);
        Stream.concat(block.allGroupKeys().stream(), block.sortKeys().stream())
                .forEach(key -> wholeKeys.add(key.written()));
        groupings.forEach(call -> wholeKeys.addAll(call.arguments()));
        wholeKeys.removeIf(expr -> !keys.contains(of(expr)));
        return block.uses().stream()
                .map(Block.Use::span)
                .allMatch(use -> block.isInInput(use)
                        || block.isInAggregate(use)
                        || wholeKeys.stream().anyMatch(key -> key.span().contains(use)));
    }

    /**
     * Whether no column goes by two names after WHERE. A whole row is a second name for each of its columns, and so is a
     * column of USING for the side whose type it has.
     */
    public boolean columnsHaveOneName(boolean alsoInAggregates) {
        List<Block.Use> uses = block.uses().stream()
                .filter(use -> !block.isInInput(use.span()) && (alsoInAggregates || !block.isInAggregate(use.span())))
                .toList();
        Set<Var> used = Stream.concat(
                        uses.stream().map(Block.Use::var),
                        block.outputs().stream().map(Output::var))
                .filter(Objects::nonNull)
                .collect(Collectors.toSet());
        return uses.stream().allMatch(use -> use.var() != null)
                && used.stream().filter(var -> var.range() == null).allMatch(merged -> used.stream()
                        .noneMatch(side -> !side.equals(merged) && merged.mayBe(side)));
    }

    private List<String> outputs() {
        return block.outputs().stream().map(this::of).toList();
    }

    private List<String> columns(Block.Key key) {
        Stream<@Nullable Var> columns = key.expr() == null
                ? Stream.of(key.var())
                : columnsIn(key.expr()).map(Block.Use::var);
        return columns.filter(Objects::nonNull).map(this::of).toList();
    }

    private Stream<Block.Use> columnsIn(Expr expr) {
        return block.uses().stream()
                .filter(use -> use.var() != null && expr.span().contains(use.span()));
    }
}
