package io.shardfold.internal.plan;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.plan.bind.Block;
import io.shardfold.internal.plan.bind.ColumnNames;
import io.shardfold.internal.plan.bind.Output;
import io.shardfold.internal.plan.bind.Range;
import io.shardfold.internal.plan.bind.Term;
import io.shardfold.internal.plan.bind.Use;
import io.shardfold.internal.plan.bind.Var;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.lex.Span;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Walk;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * PostgreSQL's rule that grouping by a table's primary key also groups by its other columns. Staged rows have no key,
 * so such a column must be added to GROUP BY, or if its type has no equality, be taken from any row of the group.
 */
final class GroupedKeys {
    private GroupedKeys() {}

    private static boolean hasPrimaryKey(Block block, @Nullable Range table) {
        Relation relation = table == null ? null : table.relation();
        if (table == null || relation == null) {
            return false;
        }
        List<Var> grouped = block.groupKeys().stream()
                .map(Term::var)
                .filter(Objects::nonNull)
                .toList();
        return relation.uniqueKeys().stream()
                .anyMatch(key -> key.primary()
                        && !key.columns().isEmpty()
                        && table.varsOf(key.columns()).stream()
                                .allMatch(column -> grouped.stream().anyMatch(var -> var.mayBe(column))));
    }

    /** Spells the rule out before anything is staged, so that no later rewrite needs to know of it. */
    static Optional<Plan> spellOut(Draft draft) throws SQLException {
        for (Block block : draft.ownBlocks()) {
            Query.Select select = block.select();
            Set<Var> dependent = select == null || select.groupBy() == null ? Set.of() : dependentColumns(block);
            if (select != null && !dependent.isEmpty()) {
                return Optional.of(draft.replan(spelledOut(draft, block, select, dependent)));
            }
            Optional<Plan> plan = select == null || select.groupBy() == null
                    ? Optional.empty()
                    : Normalize.ifChanged(draft, withAnyRow(draft, block, select));
            if (plan.isPresent()) {
                return plan;
            }
        }
        return Optional.empty();
    }

    /** The rule covers a table's whole row too, as in {@code to_json(t)}. */
    private static Splice withAnyRow(Draft draft, Block block, Query.Select select) {
        Splice text = draft.splice();
        List<Expr> arguments = Walk.all(block.tree(), Expr.Call.class).stream()
                .flatMap(call -> call.arguments().stream())
                .toList();
        List<Expr> rows = usesAfterGrouping(block)
                .filter(use -> use.var() == null && (use.expr() instanceof Expr.Name || arguments.contains(use.expr())))
                .map(Use::expr)
                .toList();
        for (Range table : block.ranges()) {
            if (hasPrimaryKey(block, table)) {
                table.mentions().stream()
                        .filter(rows::contains)
                        .forEach(row ->
                                text.replace(row.span(), " ((array_agg(%s))[1]) ".formatted(draft.text(row.span()))));
            }
        }
        for (Query.Item item : select.items()) {
            String name = ColumnNames.of(item);
            if (item.alias() == null
                    && !name.equals(ColumnNames.NONE)
                    && !text.text(item.span()).equals(draft.text(item.span()))) {
                text.insert(item.span().end(), " AS " + Quote.name(name) + " ");
            }
        }
        return text;
    }

    /** The columns that a block uses after grouping only by virtue of a primary key. */
    private static Set<Var> dependentColumns(Block block) {
        Set<Var> vars = new LinkedHashSet<>();
        block.outputs().stream().map(Output::var).filter(Objects::nonNull).forEach(vars::add);
        usesAfterGrouping(block).map(Use::var).filter(Objects::nonNull).forEach(vars::add);
        Stream.concat(block.groupKeys().stream(), block.groupingSetKeys().stream())
                .forEach(key -> vars.remove(key.var()));
        vars.removeIf(var -> var.column() == null || !hasPrimaryKey(block, var.range()));
        return vars;
    }

    private static Stream<Use> usesAfterGrouping(Block block) {
        Span groupBy = Objects.requireNonNull(
                        Objects.requireNonNull(block.select()).groupBy())
                .span();
        return block.uses().stream().filter(use -> {
            Span span = use.expr().span();
            return !block.isInInput(span)
                    && !groupBy.contains(span)
                    && block.aggregates().stream().noneMatch(call -> call.span().contains(span))
                    && block.groupKeys().stream()
                            .noneMatch(key ->
                                    key.expr() != null && key.expr().span().contains(span));
        });
    }

    private static String spelledOut(Draft draft, Block block, Query.Select select, Set<Var> dependent)
            throws SQLException {
        Splice text = draft.splice();
        Map<Var, String> anyValues = new HashMap<>();
        for (Var var : dependent) {
            Range table = Objects.requireNonNull(var.range());
            String column = Quote.name(table.label(), var.name());
            if (draft.planner
                    .describe("SELECT " + column + " FROM "
                            + draft.text(table.syntax().span()))
                    .get(0)
                    .groupable()) {
                text.insert(Objects.requireNonNull(select.groupBy()).span().end(), ", " + column + " ");
            } else {
                anyValues.put(var, " CAST(min(CAST(%s AS text)) AS %s) ".formatted(column, var.type()));
            }
        }
        usesAfterGrouping(block)
                .filter(use -> anyValues.containsKey(use.var()))
                .forEach(use -> text.replace(use.expr().span(), anyValues.getOrDefault(use.var(), "")));
        if (!anyValues.isEmpty() && Remainder.isPossible(block)) {
            StringJoiner items = new StringJoiner(", ", " ", " ");
            for (Output output : block.outputs()) {
                items.add((output.expr() != null
                                ? text.text(output.expr().span())
                                : anyValues.getOrDefault(output.var(), output.sql()))
                        + (output.name().isEmpty() ? "" : " AS " + Quote.name(output.name())));
            }
            text.replace(
                    select.items()
                            .get(0)
                            .span()
                            .through(select.items()
                                    .get(select.items().size() - 1)
                                    .span()),
                    items.toString());
        } else if (!anyValues.isEmpty()) {
            throw Errors.refusal(
                    "column %s has no equality, and is used after grouping by its table's key next to columns that are not known"
                            .formatted(anyValues.keySet().iterator().next().name()),
                    "Name the columns instead of using a star.");
        }
        return text.text();
    }
}
