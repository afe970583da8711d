package io.shardfold.internal.plan;

import io.shardfold.internal.plan.bind.Block;
import io.shardfold.internal.plan.bind.Output;
import io.shardfold.internal.plan.bind.Term;
import io.shardfold.internal.plan.bind.Use;
import io.shardfold.internal.plan.bind.Var;
import io.shardfold.internal.sql.lex.Span;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Walk;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the blocks whose meaning may rest on two spellings of one expression.
 *
 * <p>PostgreSQL compares expressions once it has analysed them, so {@code date(t)}, {@code t::date} and
 * {@code CAST((t) AS date)} are one to it. A rewrite that gives each {@link Remainder#signature signature} its own column
 * would make three of them. Only a server could tell for sure, so any two with the same columns are in doubt, unless
 * their {@link WrittenConstants constants} tell them apart.
 */
final class Spellings {
    private final Draft draft;
    private final Block block;

    Spellings(Draft draft, Block block) {
        this.draft = draft;
        this.block = block;
    }

    /** Whether an aggregate may have to be recognized in another spelling. */
    boolean aggregatesAreInDoubt() {
        List<Expr.Call> calls = block.aggregates();
        return comparesOutputs()
                && calls.stream().anyMatch(first -> calls.stream()
                        .anyMatch(second -> first.function().equals(second.function())
                                && first.distinct() == second.distinct()
                                && mayBeOne(first, second)));
    }

    /** With DISTINCT, each of an aggregate's sort keys is one of its arguments. Whether one is spelled another way. */
    boolean sortKeysAreInDoubt(Expr.Call distinct) {
        List<String> arguments =
                distinct.arguments().stream().map(this::signature).toList();
        return distinct.orderBy().stream().anyMatch(key -> !arguments.contains(signature(key.expr())));
    }

    /**
     * Whether a column may go by two names where they are compared. If the sides of USING differ in type, the merged column
     * is that of whichever side needs no cast.
     */
    boolean columnsAreInDoubt() {
        List<Span> uncompared = block.aggregates().stream()
                .filter(call -> !comparesOutputs()
                        && !(call.distinct() && !call.orderBy().isEmpty()))
                .map(Expr::span)
                .toList();
        Stream<@Nullable Var> named = block.uses().stream()
                .filter(use -> !block.isInInput(use.expr().span())
                        && uncompared.stream()
                                .noneMatch(call -> call.contains(use.expr().span())))
                .map(Use::var);
        List<Var> used = Stream.concat(named, block.outputs().stream().map(Output::var))
                .filter(Objects::nonNull)
                .distinct()
                .toList();
        return used.stream().filter(var -> var.range() == null).anyMatch(merged -> used.stream()
                .anyMatch(side -> !side.equals(merged) && merged.mayBe(side)));
    }

    /**
     * Whether a key of GROUP BY may be spelled another way there, or in these expressions after it. Computing that from
     * the other keys gives its value, but not the NULL of a grouping set that leaves it out.
     */
    boolean keysAreInDoubt(List<Expr> later) {
        boolean matters = block.hasGroupingSets()
                || comparesOutputs()
                || later.stream().flatMap(expr -> Walk.ownCalls(expr).stream()).anyMatch(Spellings::isGrouping);
        if (!matters) {
            return false;
        }
        List<Expr> keys = keys().map(Term::expr).filter(Objects::nonNull).toList();
        List<Expr> others = partsBesideKeys(later, keys);
        List<Expr> computed =
                keys.stream().filter(key -> !(key instanceof Expr.Name)).toList();
        return columnsAreInDoubt()
                || equalOutputsAreTwoKeys()
                || block.groupingSetKeys().stream().map(Term::expr).anyMatch(key -> mayHideIn(others, key))
                || computed.stream()
                        .anyMatch(key -> keys.stream()
                                        .anyMatch(other -> mayBeOne(key, other)
                                                && !computesFrom(key, other)
                                                && !computesFrom(other, key))
                                || others.stream().anyMatch(other -> mayRespell(other, key, computed)));
    }

    /** The reverse doubt: in {@code SELECT a, a ... GROUP BY ROLLUP (1, 2)}, one spelling stands for two keys. */
    private boolean equalOutputsAreTwoKeys() {
        List<String> outputs = block.outputs().stream().map(this::signature).toList();
        return block.groupingSetKeys().stream()
                .map(key -> key.output() < 0 ? signature(key.written()) : outputs.get(key.output()))
                .anyMatch(key -> Collections.frequency(outputs, key) > 1);
    }

    /**
     * PostgreSQL looks for keys after it has expanded BETWEEN, IN and functions, so {@code a >= 1} is part of
     * {@code a BETWEEN 1 AND b}. A constant key is not even found in its own spelling.
     */
    private boolean mayHideIn(List<Expr> others, @Nullable Expr key) {
        if (key == null || key instanceof Expr.Name) {
            return false;
        }
        Set<String> columns = columns(key);
        return columns.isEmpty()
                || (key.operands().stream().allMatch(this::followsFromKeys)
                        && others.stream().anyMatch(other -> columns(other).containsAll(columns)));
    }

    private boolean followsFromKeys(Expr expr) {
        Var var = block.var(expr);
        if (expr instanceof Expr.Name) {
            return var == null || keys().anyMatch(key -> var.equals(key.var()));
        }
        return expr.operands().stream().allMatch(this::followsFromKeys)
                || keys().map(Term::expr)
                        .filter(Objects::nonNull)
                        .anyMatch(key -> signature(key).equals(signature(expr)) || mayBeOne(key, expr));
    }

    private Stream<Term> keys() {
        return Stream.concat(block.groupKeys().stream(), block.groupingSetKeys().stream());
    }

    /** Constants have spellings too. They are trusted only in an expression that is built on another computed key. */
    private boolean mayRespell(Expr expr, Expr key, List<Expr> computed) {
        return computed.stream().anyMatch(other -> contains(expr, other))
                ? mayBeOne(key, expr) && !contains(expr, key)
                : !columns(key).isEmpty() && columns(key).equals(columns(expr));
    }

    /** DISTINCT must find the sort keys among the outputs, and the outputs that a sort key names must be equal. */
    private boolean comparesOutputs() {
        return block.distinct() != null
                || block.sortKeys().stream()
                        .anyMatch(key -> key.written() instanceof Expr.Name name
                                && block.outputs().stream()
                                                .filter(output -> name.parts().equals(List.of(output.name())))
                                                .count()
                                        > 1);
    }

    private List<Expr> partsBesideKeys(List<Expr> roots, List<Expr> keys) {
        List<String> known = keys.stream().map(this::signature).toList();
        List<Expr> parts = new ArrayList<>();
        for (Expr root : roots) {
            Walk.visit(root, part -> {
                if (!(part instanceof Expr expr)
                        || block.aggregates().contains(expr)
                        || known.contains(signature(expr))) {
                    return false;
                }
                parts.add(expr);
                return true;
            });
        }
        parts.removeIf(Spellings::isGrouping);
        return parts;
    }

    private static boolean isGrouping(Expr expr) {
        return expr instanceof Expr.Call call && call.function().equals("grouping");
    }

    private boolean mayBeOne(Expr first, Expr second) {
        return columns(first).equals(columns(second))
                && WrittenConstants.mayAgree(first, second)
                && !signature(first).equals(signature(second));
    }

    /** Then the two differ. Casts do not count, since one to the same type does nothing. */
    private boolean computesFrom(Expr outer, Expr inner) {
        return outer instanceof Expr.Cast cast
                ? computesFrom(cast.operand(), inner)
                : outer.operands().stream().anyMatch(operand -> contains(operand, inner));
    }

    private boolean contains(Expr outer, Expr inner) {
        return Walk.all(outer, Expr.class).stream().map(this::signature).anyMatch(signature(inner)::equals);
    }

    private Set<String> columns(Expr expr) {
        return Walk.all(expr, Expr.Name.class).stream()
                .map(block::var)
                .filter(Objects::nonNull)
                .map(var -> Remainder.signature(draft, var))
                .collect(Collectors.toSet());
    }

    private String signature(Output output) {
        if (output.expr() != null) {
            return signature(output.expr());
        }
        return output.var() == null ? "" : Remainder.signature(draft, output.var());
    }

    private String signature(Expr expr) {
        return Remainder.signature(draft, block, expr);
    }
}
