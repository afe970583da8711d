package io.shardfold.internal.routine.call;

import io.shardfold.internal.metadata.Routine;
import io.shardfold.internal.metadata.code.Reach;
import io.shardfold.internal.planner.CodePlacement;
import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Exprs;
import io.shardfold.internal.routine.catalog.Overloads;
import io.shardfold.internal.routine.catalog.Signature;
import io.shardfold.internal.routine.value.Rewrite;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.lex.Lexer;
import io.shardfold.internal.sql.parse.TokenCursor;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.From;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Walk;
import io.shardfold.internal.sql.tree.Write;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A call in a statement that the driver makes.
 *
 * @param from the entry of FROM that is this call, if it is one
 * @param around the expressions that it is inside of, the outermost first
 */
record Site(Expr.Call call, Routine routine, Block block, From.@Nullable Functions from, List<Expr> around) {
    /** In the order of the text. */
    static List<Site> allIn(Block top) {
        List<Site> sites = new ArrayList<>();
        for (Block block : top.all()) {
            for (Block.Call each :
                    block.isInView() || block.role() == Block.Role.UNUSED_CTE ? List.<Block.Call>of() : block.calls()) {
                if (each.expr() instanceof Expr.Call call
                        && CodePlacement.concernsDriver(each.routine())
                        && !call.name().get(0).equals("shardfold")
                        && sites.stream().noneMatch(site -> site.call.span().equals(call.span()))) {
                    sites.add(at(top, block, call, each.routine()));
                }
            }
        }
        sites.sort(Comparator.comparingInt(site -> site.call.span().start()));
        return sites;
    }

    static Site at(Block top, Block block, Expr.Call call, Routine routine) {
        From.Functions from = Walk.all(block.tree(), From.Functions.class).stream()
                .filter(functions -> functions.calls().size() == 1
                        && functions.calls().get(0).span().equals(call.span()))
                .findFirst()
                .orElse(null);
        List<Expr> around = Walk.all(top.tree(), Expr.class).stream()
                .filter(expr ->
                        expr.span().contains(call.span()) && !expr.span().equals(call.span()))
                .toList();
        return new Site(call, routine, block, from, around);
    }

    boolean hasEffects() {
        return hasEffects(routine);
    }

    static boolean hasEffects(Routine routine) {
        return routine.isVolatile()
                && (routine.reach().has(Reach.Trait.EFFECTS) || routine.reach().dynamic());
    }

    /** Whether its arguments depend on no row. */
    boolean isConstant() {
        boolean hasWith = block.path().stream().anyMatch(step -> !step.ctes().isEmpty());
        boolean[] constant = {true};
        for (Expr argument : call.arguments()) {
            Walk.visit(argument, part -> {
                constant[0] &= part instanceof Expr.Subquery subquery
                        ? !hasWith
                                && subquery.left() == null
                                && !block.blockOf(subquery).isCorrelated()
                        : !dependsOnRow(part);
                return !(part instanceof Expr.Subquery);
            });
        }
        return constant[0];
    }

    /** Whether a part of its block is a column, or is computed from several rows or for several. */
    boolean dependsOnRow(Object part) {
        return part instanceof Expr.Name
                || part instanceof Expr.Star
                || (part instanceof Expr.Call other
                        && (other.over() != null
                                || other.function().equals("grouping")
                                || block.path().stream()
                                        .anyMatch(step -> step.aggregates().contains(other))
                                || block.calls().stream()
                                        .anyMatch(each -> each.expr().equals(other)
                                                && each.routine().returnsSet()
                                                && !CodePlacement.concernsDriver(each.routine()))));
    }

    /** The outermost expression that may leave it out, as CASE does. AND and OR count only if {@code orBoolean}. */
    Optional<Expr> condition(boolean orBoolean) {
        return around.stream()
                .filter(expr -> Exprs.is(expr, "CASE")
                        || (expr instanceof Expr.Call other && other.function().equals("coalesce"))
                        || (orBoolean && (Exprs.is(expr, "AND") || Exprs.is(expr, "OR"))))
                .filter(expr -> !expr.operands().get(0).span().contains(call.span()))
                .findFirst();
    }

    /** Whether no block around it has a number of rows other than one. */
    boolean isEvaluatedOnce() {
        return block.path().stream().allMatch(step -> {
            if (step.tree() instanceof Write.Insert insert) {
                return step.parent() == null && insert.sourceSpan().contains(call.span());
            }
            Query.Select select = step.select();
            boolean oneRow = select != null
                    ? select.from().isEmpty()
                            && select.where() == null
                            && select.having() == null
                            && step.calls().stream()
                                    .noneMatch(each -> each.routine().returnsSet()
                                            && !each.expr().equals(call))
                    : step.tree() instanceof Query query
                            && query.body() instanceof Query.Values values
                            && (values.rows().size() == 1 || step.parent() == null);
            return oneRow && step.limit() == null;
        });
    }

    /** The item of its block's select list that computes it anew for each row that the block gives. */
    Optional<Query.Item> itemForEachRow() {
        Query.Select select = block.select();
        boolean decidesRows = block.distinct() != null
                || Stream.concat(block.sortKeys().stream(), block.allGroupKeys().stream())
                        .anyMatch(key -> key.expr() != null && key.expr().span().contains(call.span()));
        boolean nested = around.stream()
                .filter(expr -> block.tree().span().contains(expr.span()))
                .anyMatch(expr -> expr instanceof Expr.Subquery || dependsOnRow(expr));
        return select == null || decidesRows || nested
                ? Optional.empty()
                : select.items().stream()
                        .filter(item -> item.span().contains(call.span()))
                        .findFirst();
    }

    /** SQL for the conditions that depend on no row, and without which the blocks around it read nothing. */
    List<String> constantConditions(Rewrite text) {
        List<String> conditions = new ArrayList<>();
        for (Block step = block; step != null; step = step.role() == Block.Role.DERIVED ? step.parent() : null) {
            Query.Select select = step.select();
            Query.Limit limit = step.limit();
            Stream.ofNullable(select == null ? null : select.where())
                    .flatMap(Exprs::conjuncts)
                    .filter(part -> Exprs.isClosed(part) && !Exprs.contains(part, Expr.Call.class))
                    .forEach(part -> conditions.add("(" + text.text(part.span()) + ")"));
            if (limit != null && Exprs.smallNumber(limit.count()) == 0) {
                conditions.add("false");
            }
        }
        return conditions;
    }

    /** The COLLATE clause that its arguments give to the strings in the routine, or nothing. */
    String collation(Source statement) {
        for (Expr part : Walk.all(call, Expr.class)) {
            if (Exprs.is(part, "COLLATE")) {
                String clause = statement
                        .canonical()
                        .substring(
                                part.operands().get(0).span().end(), part.span().end());
                TokenCursor in = new TokenCursor(clause, Lexer.lex(clause));
                while (!in.at("collate")) {
                    in.next();
                }
                return " " + clause.substring(in.offset());
            }
        }
        return call.arguments().stream()
                .flatMap(argument -> Stream.ofNullable(block.var(Overloads.valueOf(argument))))
                .flatMap(var -> Stream.ofNullable(var.column()))
                .flatMap(column -> Stream.ofNullable(column.collation()))
                .map(name -> " COLLATE " + name)
                .findFirst()
                .orElse("");
    }

    /** An expression for each parameter. */
    List<String> arguments(Signature signature, Rewrite text) {
        return signature.values(i -> {
            Expr value = Overloads.valueOf(call.arguments().get(i));
            return (value instanceof Expr.Star ? "COALESCE(" : "(") + text.text(value.span()) + ")";
        });
    }
}
