package io.shardfold.internal.planner.normalize;

import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.planner.analysis.BoundStatement;
import io.shardfold.internal.planner.analysis.TextEdits;
import io.shardfold.internal.planner.analysis.WithClauses;
import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Cte;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.tree.From;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Walk;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;

/** Rewrites that change no meaning, and let the other rules cut and move text freely. */
public final class Normalize {
    private Normalize() {}

    /** {@code TABLE t} has no select list to edit, and takes no subquery in place of {@code t}. */
    public static Optional<Plan> spellOutTable(BoundStatement statement) throws SQLException {
        Splice text = statement.splice();
        for (Block block : statement.ownBlocks()) {
            Query.Select select = block.select();
            if (select != null && statement.tokens(select.span()).get(0).is("table")) {
                text.replace(statement.firstToken(select.span()), "SELECT * FROM ");
            }
        }
        return statement.replan(text);
    }

    /**
     * Clauses after a query in parentheses are that query's own. So {@code (SELECT a FROM t) ORDER BY b} can sort by a
     * column of {@code t}, and {@code (... LIMIT 3) OFFSET 1} gives three rows.
     */
    public static Optional<Plan> dropParentheses(BoundStatement statement) throws SQLException {
        for (Block block : statement.ownBlocks()) {
            if (block.tree() instanceof Query outer && outer.body() instanceof Query.Nested nested) {
                String merged = merged(statement, nested.query(), outer);
                return statement.replan(statement.splice().replace(outer.span(), merged));
            }
        }
        return Optional.empty();
    }

    /** PostgreSQL rejects a clause that both have, except that LIMIT pairs with OFFSET and locks add up. */
    private static String merged(BoundStatement statement, Query inner, Query outer) {
        List<Query> both = List.of(inner, outer);
        StringJoiner sql = new StringJoiner(" ", " ", " ");
        both.stream().map(Query::with).filter(Objects::nonNull).forEach(with -> sql.add(statement.text(with.span())));
        sql.add(statement.text(inner.body().span()));
        StringJoiner order = new StringJoiner(", ", "ORDER BY ", "").setEmptyValue("");
        both.forEach(query -> query.orderBy().forEach(key -> order.add(statement.text(key.span()))));
        sql.add(order.toString());
        both.stream()
                .map(Query::limit)
                .filter(Objects::nonNull)
                .forEach(limit -> sql.add(statement.text(limit.span())));
        both.forEach(query -> query.locks().forEach(lock -> sql.add(statement.text(lock.span()))));
        return sql.toString();
    }

    /**
     * PostgreSQL never runs a WITH query that nothing names, so it must not be staged either. But it does plan the
     * entries that such a query names, which home cannot.
     */
    public static Optional<Plan> dropUnusedCtes(BoundStatement statement) throws SQLException {
        Splice text = statement.splice();
        for (Block block : statement.ownBlocks()) {
            List<Cte> used = block.ctes().stream()
                    .filter(cte -> !cte.instances().stream().allMatch(instance -> isUnusedWithin(instance, block)))
                    .toList();
            if (used.size() < block.ctes().size()) {
                text.replace(Objects.requireNonNull(block.tree().with()).span(), WithClauses.clause(statement, used));
            }
        }
        return statement.replan(text);
    }

    private static boolean isUnusedWithin(Block instance, Block owner) {
        List<Block> path = instance.path();
        return path.subList(path.indexOf(owner) + 1, path.size()).stream()
                .anyMatch(step -> step.role() == Block.Role.UNUSED_CTE);
    }

    /**
     * Gives a new name to each WITH entry that shares its name with another, or with a table. A staged subquery takes
     * the entries that it needs along, all in one clause, where such names would be confused.
     */
    public static Optional<Plan> renameCtes(BoundStatement statement) throws SQLException {
        List<Range> ranges = statement.ownBlocks().stream()
                .flatMap(block -> block.ranges().stream())
                .toList();
        Set<String> taken = new HashSet<>();
        ranges.stream()
                .filter(range -> range.syntax() instanceof From.Table && range.cte() == null)
                .forEach(range -> taken.addAll(((From.Table) range.syntax()).name()));
        Splice text = statement.splice();
        for (Query.Cte entry : Walk.all(statement.top.tree(), Query.Cte.class)) {
            if (!taken.add(entry.name())) {

                String name = statement.context.names().fresh("with");
                text.replace(statement.firstToken(entry.span()), name);
                for (Range range : ranges) {
                    Cte cte = range.cte();
                    if (cte != null && cte.syntax().span().equals(entry.span())) {
                        From.Table table = (From.Table) range.syntax();
                        text.replace(
                                table.nameSpan(),
                                table.alias() == null ? name + " AS " + Quote.name(entry.name()) : name);
                    }
                }
            }
        }
        return statement.replan(text);
    }

    /** In {@code FROM live.sale, old.sale} only the schema tells the two apart, so one of them gets an alias. */
    public static Optional<Plan> tellNamesakesApart(BoundStatement statement) throws SQLException {
        for (Block block : statement.ownBlocks()) {
            for (Range range : block.ranges()) {
                if (range.syntax() instanceof From.Table table && table.alias() == null && needsSchema(range)) {
                    String alias = statement.context.names().fresh("table");
                    Splice text = statement.splice().insert(table.nameSpan().end(), " AS " + alias + " ");
                    range.mentions().forEach(mention -> TextEdits.relabel(mention, alias, text));
                    block.locks().stream()
                            .filter(lock -> lock.of().contains(range.label()))
                            .flatMap(lock ->
                                    statement.tokens(lock.span()).stream().dropWhile(token -> !token.is("of")))
                            .filter(token -> token.value().equals(range.label()))
                            .forEach(token -> text.replace(token.span(), " " + alias + " "));
                    return statement.replan(text);
                }
            }
        }
        return Optional.empty();
    }

    private static boolean needsSchema(Range range) {
        return range.block().allRanges().stream()
                .filter(other -> !other.equals(range)
                        && other.label().equals(range.label())
                        && !other.block().isInView())
                .anyMatch(other -> other.block().equals(range.block())
                        || range.mentions().stream()
                                .anyMatch(mention -> TextEdits.hasSchema(mention)
                                        && other.block().tree().span().contains(mention.span())));
    }
}
