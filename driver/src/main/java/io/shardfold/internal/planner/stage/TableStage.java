package io.shardfold.internal.planner.stage;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.planner.analysis.BoundStatement;
import io.shardfold.internal.planner.analysis.ColumnType;
import io.shardfold.internal.planner.analysis.TableOids;
import io.shardfold.internal.planner.analysis.TextEdits;
import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.KeyTypes;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.planner.bind.Var;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.tree.Expr;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Stages one table, view or function: only the columns that are used, and only the rows that pass its own filters. */
public final class TableStage {
    private final BoundStatement statement;
    private final Range range;
    private final Block block;
    private final String label;
    private final TableFilters filters;

    public TableStage(BoundStatement statement, Range range) {
        this.statement = statement;
        this.range = range;
        this.block = range.block();
        this.label = Quote.name(range.label());
        this.filters = TableFilters.of(range);
    }

    /** Adds the stage, and puts its rows in the place of the range. */
    public StagedTable apply(StageBuilder stages, Splice text, String reason) throws SQLException {
        return first("", stages, text, reason);
    }

    /** The same for those of its rows that the {@code cut}, an ORDER BY and a LIMIT, leaves. */
    StagedTable first(String cut, StageBuilder stages, Splice text, String reason) throws SQLException {
        String from = statement.from(range);
        String rest = from + filters.where(statement) + cut + lockClause(range);
        List<String> all = statement.columnNames(range);
        List<String> system = range.usedNames().stream()
                .filter(name -> Column.isSystem(name) && !all.contains(name) && range.kind() != Range.Kind.FUNCTION)
                .toList();
        if (needsAllColumns() && !system.isEmpty()) {
            throw Errors.refusal(
                    "%s must be copied between servers, which its system columns and its whole row cannot be together"
                            .formatted(range.title()),
                    "Name its columns instead of using a star or its row.");
        }
        List<String> columns = columns(all);
        StagedTable rows;
        // The nodes lack the row type of a local table, so there its row is an anonymous record.
        if (range.isUsedAsRow() && range.kind() != Range.Kind.FUNCTION && !range.isLocal()) {
            // unnest takes a composite value apart, and keeps its type for the whole row.
            String query = "SELECT COALESCE(" + label + ".*)" + rest;
            rows = stages.add(reason, query, statement.describe(query), false, false);
            String array = "CAST($%d AS %s[])"
                    .formatted(rows.firstParameter(), rows.columns().get(0).sql());
            TextEdits.replace(range, "unnest(%s) AS %s (%s)".formatted(array, label, Quote.names(columns)), text);
        } else {
            List<String> selected =
                    new ArrayList<>(columns.stream().map(range::column).toList());
            for (String name : range.kind() == Range.Kind.TABLE ? system : List.<String>of()) {
                selected.add(TableOids.staged(statement, range, name, range.column(name)));
            }
            String items = String.join(", ", selected);
            List<ColumnType> types = statement.describe("SELECT " + items + from);
            if (!StageBuilder.canTravel(types)) {
                throw Errors.refusal(
                        "%s has a column of a type that cannot be sent between servers".formatted(range.title()),
                        "Cast that column to text in a subquery.");
            }
            boolean distinct = !types.isEmpty()
                    && duplicatesAreIgnored()
                    && types.stream().allMatch(TableStage::isExact)
                    && !range.hasUniqueKeyAmong(columns)
                    && !(rest.equals(from) && statement.context.rarelyRepeats(range, columns));
            String query = (distinct ? "SELECT DISTINCT " : "SELECT ") + items + rest;
            rows = distinct && range.isSharded() && range.isWholeTable() && stages.isSpreadOverNodes(rest)
                    ? stages.addFromEachNode(
                            reason, KeyProbe.of(statement, filters, selected).orElse(query), types)
                    : stages.add(reason, query, types, false, range.isWholeTable());
            TextEdits.replace(range, "(" + rows.select() + ") AS " + label, text);
        }
        filters.removeFrom(text);
        return rows;
    }

    /** Whether equal values of the type are the same value, unlike 1.0 and 1.00. */
    private static boolean isExact(ColumnType type) {
        return type.collation() == null && KeyTypes.of(String.valueOf(type.sql())) != null;
    }

    /** In {@code t.f}, what is no column of an open range is a function of its row. */
    private List<String> columns(List<String> all) {
        boolean mayPassItsRow = range.isOpen()
                && range.usedNames().stream().anyMatch(name -> !all.contains(name) && !Column.isSystem(name));
        return needsAllColumns() || mayPassItsRow || range.kind() == Range.Kind.FUNCTION
                ? all
                : all.stream()
                        .filter(name -> range.usedNames().contains(name) && !isOnlyFiltered(name))
                        .toList();
    }

    private boolean needsAllColumns() {
        return range.isStarred() && !(range.isOnlySelected() && block.ignoresItsOutputs());
    }

    /** Whether the filters that move into the stage are all that needs a column. */
    private boolean isOnlyFiltered(String column) {
        List<Block.Use> uses =
                block.uses().stream().filter(use -> isColumn(use.var(), column)).toList();
        return !block.isUncertain()
                && !uses.isEmpty()
                && !range.isOpen()
                && uses.stream().allMatch(use -> filters.contain(use.span()))
                && block.joinedColumns().stream().noneMatch(var -> isColumn(var, column));
    }

    private boolean isColumn(@Nullable Var var, String column) {
        return var != null && range.equals(var.range()) && var.name().equals(column);
    }

    /** The locking clauses of a range's block that apply to it. */
    static String lockClause(Range range) {
        return range.locks().stream()
                .map(lock -> " FOR " + lock.strength()
                        + (lock.skipLocked() ? " SKIP LOCKED" : lock.noWait() ? " NOWAIT" : ""))
                .collect(Collectors.joining());
    }

    /** EXISTS and IN ask only whether there is a row. */
    private boolean duplicatesAreIgnored() {
        Expr.Subquery subquery = block.subquery();
        return subquery != null
                && subquery.kind() != Expr.Subquery.Kind.SCALAR
                && subquery.kind() != Expr.Subquery.Kind.ARRAY
                && block.goesRowByRow()
                && block.limit() == null
                && block.locks().isEmpty()
                && !block.callsVolatile();
    }
}
