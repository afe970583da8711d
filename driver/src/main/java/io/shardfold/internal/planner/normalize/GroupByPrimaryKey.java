package io.shardfold.internal.planner.normalize;

import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.planner.analysis.BoundStatement;
import io.shardfold.internal.planner.analysis.ColumnType;
import io.shardfold.internal.planner.analysis.Rule;
import io.shardfold.internal.planner.analysis.TextEdits;
import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Input;
import io.shardfold.internal.planner.bind.Output;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.planner.bind.Var;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.lex.Span;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.From;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Walk;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Spells out PostgreSQL's rule that grouping by a table's primary key also groups by its other columns. Staged rows have
 * no key, so such a column must be added to GROUP BY, which splits no group. If its type has no equality, it is taken from
 * any row of the group.
 */
public final class GroupByPrimaryKey {
    private final BoundStatement statement;
    private final Block block;
    private final Query.Select select;
    private final Span groupBy;
    private final Splice text;

    private GroupByPrimaryKey(BoundStatement statement, Block block, Query.Select select, Span groupBy) {
        this.statement = statement;
        this.block = block;
        this.select = select;
        this.groupBy = groupBy;
        this.text = statement.splice();
    }

    public static Optional<Plan> spellOut(BoundStatement statement) throws SQLException {
        return Rule.firstOf(statement.ownBlocks(), block -> {
            Query.Select select = block.select();
            return select == null || select.groupBy() == null
                    ? Optional.empty()
                    : statement.replan(new GroupByPrimaryKey(
                                    statement, block, select, select.groupBy().span())
                            .edit());
        });
    }

    private Splice edit() throws SQLException {
        Map<Var, String> anyValues = new LinkedHashMap<>();
        for (Range table : block.ranges()) {
            if (!isGroupedByKey(table)) {
                continue;
            }
            for (String name : table.relation() == null ? unknownColumns(table) : List.<String>of()) {
                text.insert(groupBy.end(), ", " + table.column(name) + " ");
            }
            for (Var var : dependentColumns(table)) {
                String column = table.column(var.name());
                ColumnType type = statement
                        .describe("SELECT " + column + statement.from(table))
                        .get(0);
                if (type.groupable()) {
                    text.insert(groupBy.end(), ", " + column + " ");
                } else {
                    anyValues.put(var, " (" + type.read("min(shardfold.faithful_text(" + column + "))") + ") ");
                }
            }
            takeAnyRow(table);
        }
        if (anyValues.isEmpty()) {
            TextEdits.keepOutputNames(statement, block.tree(), text);
        } else {
            replaceColumns(anyValues);
        }
        return text;
    }

    /** For a table that the map does not know, such as a temporary one, home says what the key is. */
    private boolean isGroupedByKey(Range table) throws SQLException {
        if (table.relation() != null) {
            List<Var> grouped = Block.Key.columns(block.keysOfEverySet());
            return table.knownRelation().uniqueKeys().stream()
                    .filter(key -> key.primary() && !key.columns().isEmpty())
                    .map(key -> table.varsOf(key.columns()))
                    .anyMatch(key ->
                            key.stream().allMatch(column -> grouped.stream().anyMatch(var -> var.mayBe(column))));
        }
        if (table.kind() != Range.Kind.TABLE || !table.vars().isEmpty() || block.hasAliasedJoin()) {
            return false;
        }
        String name =
                ((From.Table) table.syntax()).name().stream().map(Quote::name).collect(Collectors.joining("."));
        List<String> key = statement.context.ask(() -> statement.context.catalog.primaryKey(name));
        return !key.isEmpty() && key.stream().allMatch(column -> isGroupedByName(table, column));
    }

    /** In GROUP BY, a bare name that a table has is that table's, unless USING has merged it with another's. */
    private boolean isGroupedByName(Range table, String column) {
        boolean merged = block.joins().stream()
                .map(Input.Join::syntax)
                .anyMatch(
                        join -> join != null && (join.natural() || join.using().contains(column)));
        return block.keysOfEverySet().stream()
                .anyMatch(key -> key.expr() instanceof Expr.Name name
                        && (name.parts().equals(List.of(table.label(), column))
                                || (!merged && name.parts().equals(List.of(column)))));
    }

    /** The columns of a table that the map does not know that may be in use, and are not grouped by. */
    private List<String> unknownColumns(Range table) throws SQLException {
        return statement.describe("SELECT *" + statement.from(table)).stream()
                .filter(ColumnType::groupable)
                .map(ColumnType::name)
                .filter(name ->
                        (table.isStarred() || table.usedNames().contains(name)) && !isGroupedByName(table, name))
                .toList();
    }

    /** The columns of a known table that the block uses after grouping only by virtue of its primary key. */
    private Set<Var> dependentColumns(Range table) {
        Set<Var> vars = new LinkedHashSet<>(Output.columns(block.outputs()));
        usesAfterGrouping().map(Block.Use::var).filter(Objects::nonNull).forEach(vars::add);
        Block.Key.columns(block.allGroupKeys()).forEach(vars::remove);
        vars.removeIf(var -> var.column() == null || !table.equals(var.range()));
        return vars;
    }

    private Stream<Block.Use> usesAfterGrouping() {
        return block.uses().stream()
                .filter(use -> !block.isInInput(use.span())
                        && !groupBy.contains(use.span())
                        && !block.isInAggregate(use.span()))
                .filter(use -> block.groupKeys().stream()
                        .map(Block.Key::expr)
                        .noneMatch(key -> key != null && key.span().contains(use.span())));
    }

    /** The rule covers a table's whole row too, as in {@code to_json(t)}. */
    private void takeAnyRow(Range table) {
        List<Expr> arguments = Walk.all(block.tree(), Expr.Call.class).stream()
                .flatMap(call -> call.arguments().stream())
                .toList();
        usesAfterGrouping()
                .filter(use -> use.var() == null && table.relation() != null)
                .map(Block.Use::expr)
                .filter(row -> table.mentions().contains(row) && (row instanceof Expr.Name || arguments.contains(row)))
                .forEach(row -> text.replace(row.span(), " ((array_agg(%s))[1]) ".formatted(statement.text(row))));
    }

    /** A star may stand for such a column, so the select list is written out. */
    private void replaceColumns(Map<Var, String> values) throws SQLException {
        if (!block.knowsAllColumns()) {
            String column = values.keySet().iterator().next().name();
            throw statement.context.refuse(
                    "column %s has no equality, and is used after grouping by its table's key next to columns that are not known"
                            .formatted(column),
                    "Name the columns instead of using a star.");
        }
        usesAfterGrouping()
                .filter(use -> values.containsKey(use.var()))
                .forEach(use -> text.replace(use.span(), values.getOrDefault(use.var(), "")));
        StringJoiner items = new StringJoiner(", ", " ", " ");
        for (Output output : block.outputs()) {
            String value = output.expr() != null
                    ? text.text(output.expr().span())
                    : values.getOrDefault(output.var(), output.sql());
            items.add(value + (output.name().isEmpty() ? "" : " AS " + Quote.name(output.name())));
        }
        text.replace(select.itemsSpan(), items.toString());
    }
}
