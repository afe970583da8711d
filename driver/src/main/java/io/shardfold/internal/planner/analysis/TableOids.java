package io.shardfold.internal.planner.analysis;

import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.lex.Span;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.From;
import io.shardfold.internal.sql.tree.Walk;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Each server numbers its tables differently, so a {@code tableoid} means nothing once it has left its node. A
 * {@code regclass} travels by name, and so is right everywhere.
 */
public final class TableOids {
    private static final String COLUMN = "tableoid";

    private TableOids() {}

    /** Where the user asks for a table's name, makes all uses of its {@code tableoid} a {@code regclass}. */
    public static void byName(BoundStatement statement, Splice text) throws SQLException {
        for (Range table : statement.top.allRanges()) {
            if (!table.isSharded() || !table.usedNames().contains(COLUMN)) {
                continue;
            }
            refuseBesideCatalog(statement);
            List<Block.Use> bare = uncast(statement, table);
            // Beside a ctid it is part of a row's address, which returns to its node.
            if (bare.size() < uses(statement, table).size()
                    && !table.usedNames().contains("ctid")) {
                bare.forEach(use -> text.replace(use.span(), inPlaceOf(use, statement)));
            }
        }
    }

    private static String inPlaceOf(Block.Use use, BoundStatement statement) {
        String named = " " + asRegclass(statement.text(use.span()));
        return statement.top.outputs().stream().anyMatch(output -> use.expr().equals(output.expr()))
                ? " CAST(" + named + " AS oid) "
                : named + " ";
    }

    /** What a stage must select in place of a column. */
    public static String staged(BoundStatement statement, @Nullable Range table, String column, String sql)
            throws SQLException {
        if (table == null || !table.isSharded() || !column.equals(COLUMN)) {
            return sql;
        }
        int bare = uncast(statement, table).size();
        if (bare > 0 && bare < uses(statement, table).size()) {
            throw statement.context.refuse(
                    "the tableoid of %s must leave its node both as a name and as a number".formatted(table.title()),
                    "Write tableoid::regclass wherever the statement uses it.");
        }
        return bare < uses(statement, table).size() ? asRegclass(sql) : sql;
    }

    private static String asRegclass(String oid) {
        return "CAST(" + oid + " AS regclass)";
    }

    private static List<Block.Use> uses(BoundStatement statement, Range table) {
        return statement.ownBlocks().stream()
                .flatMap(block -> block.uses().stream())
                .filter(use -> use.var() != null
                        && table.equals(use.var().range())
                        && use.var().name().equals(COLUMN))
                .distinct()
                .toList();
    }

    private static List<Block.Use> uncast(BoundStatement statement, Range table) {
        Set<Span> cast = Walk.all(statement.top.tree(), Expr.Cast.class).stream()
                .filter(each -> each.type().endsWith("regclass"))
                .map(each -> each.operand().span())
                .collect(Collectors.toSet());
        return uses(statement, table).stream()
                .filter(use -> !cast.contains(use.span()))
                .toList();
    }

    private static void refuseBesideCatalog(BoundStatement statement) throws SQLException {
        if (statement.top.allRanges().stream()
                .anyMatch(range -> range.relation() == null
                        && range.syntax() instanceof From.Table table
                        && table.mayBeCatalog())) {
            throw statement.context.refuse(
                    "the tableoid of a sharded table is its node's, and home's catalogs do not have it",
                    "Select tableoid::regclass::text without the catalog.");
        }
    }
}
