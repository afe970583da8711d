package io.shardfold.internal.planner.analysis;

import io.shardfold.internal.metadata.NameScope;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Routine;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.planner.bind.Binder;
import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Exprs;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.sql.Routines;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.SqlText;
import io.shardfold.internal.sql.lex.Span;
import io.shardfold.internal.sql.lex.Token;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.From;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Walk;
import io.shardfold.internal.sql.tree.Write;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * Has a write's functions, and the subqueries in its VALUES, DO UPDATE and RETURNING, read in an earlier snapshot than the
 * write's own. They may depend on rows that are not yet written, so they can be neither checked nor staged beforehand.
 * Instead the server makes a query of each, with the row's values in it, and runs that through the cursor that keeps the
 * snapshot.
 */
public final class PinnedReads {
    private final Source sql;
    private final Write write;
    private final Block top;
    private final String pin;

    private PinnedReads(Source sql, Write write, Block top, String pin) {
        this.sql = sql;
        this.write = write;
        this.top = top;
        this.pin = pin;
    }

    /** Whether DO UPDATE or RETURNING may read a table. */
    public static boolean mayTrail(Write write, ShardMap map) {
        return write.trailing().stream().anyMatch(expr -> mayRead(expr, map));
    }

    /** Whether it may have any such part. */
    static boolean mayBeIn(Write write, ShardMap map) {
        return expressions(write).stream().anyMatch(expr -> mayRead(expr, map))
                || Routines.within(map, write).anyMatch(Routine::readsWithCaller);
    }

    /** Whether a call in a write is pinned wherever it stands. Its arguments must come from one row. */
    static boolean covers(Block block, Block.Call call) {
        return call.routine().readsWithCaller()
                && !call.routine().returnsSet()
                && !block.isInView()
                && block.path().stream().noneMatch(Block::isUncertain)
                && Walk.all(call.expr(), Expr.class).stream()
                        .noneMatch(part -> part instanceof Expr.Subquery
                                || block.windowCalls().contains(part)
                                || block.path().stream()
                                        .anyMatch(step -> step.aggregates().contains(part)))
                && Walk.all(block.tree(), Object.class).stream().noneMatch(part -> needsItsShape(part, call.expr()));
    }

    /** A record that has passed through a function has no fields to list. */
    private static boolean needsItsShape(Object user, Expr value) {
        return user instanceof From.Functions from
                ? from.calls().contains(value)
                : user instanceof Expr.Operation all
                        && all.expands()
                        && all.operands().contains(value);
    }

    private static boolean mayRead(Expr expr, ShardMap map) {
        return !Walk.all(expr, From.Table.class).isEmpty()
                || Routines.within(map, expr).anyMatch(Routine::readsWithCaller);
    }

    private static List<Expr> expressions(Write write) {
        List<Expr> all = write.trailing();
        if (write instanceof Write.Insert insert
                && insert.source() != null
                && insert.source().with() == null
                && insert.source().body() instanceof Query.Values values) {
            all.addAll(values.rows());
        }
        return all;
    }

    /** The write, with those parts reading through the cursor of this name. */
    public static Source through(String pin, Source sql, ShardMap map, NameScope scope) throws SQLException {
        Write write = (Write) sql.tree();
        if (!mayBeIn(write, map)) {
            return sql;
        }
        return sql.withText(new PinnedReads(sql, write, Binder.bind(write, map, scope), pin).text());
    }

    private String text() {
        // Where a name may or may not be a column of the row, there is no telling which values to pass.
        List<Span> besideRows = top.isUncertain()
                ? List.of()
                : expressions(write).stream().map(Expr::span).toList();
        Set<Expr> calls = new HashSet<>();
        top.all().forEach(block -> block.calls().stream()
                .filter(call -> covers(block, call))
                .forEach(call -> calls.add(call.expr())));
        Splice text = new Splice(sql.canonical());
        Walk.visit(write, part -> {
            if (!(part instanceof Expr expr)) {
                return true;
            }
            Predicate<Expr> reads = each -> calls.contains(each)
                    || (each instanceof Expr.Subquery subquery
                            && besideRows.stream().anyMatch(span -> span.contains(each.span()))
                            && readsTables(subquery));
            boolean isReader = reads.test(expr)
                    || (mustComeAlong(expr) && expr.operands().stream().anyMatch(reads));
            if (isReader) {
                text.replace(expr.span(), inPlaceOf(expr));
            }
            return !isReader;
        });
        return text.text();
    }

    /** Whether it may take something of an operand that no function can return: a row to compare, a field, or an array of records. */
    private boolean mustComeAlong(Expr expr) {
        if (expr instanceof Expr.Operation operation) {
            return (operation.operator().startsWith(".") && !operation.expands())
                    || (operation.operands().size() == 2
                            && Exprs.is(operation.operands().get(0), "ROW"));
        }
        return expr instanceof Expr.Call call
                && call.arguments().stream().anyMatch(Expr.Subquery.class::isInstance)
                && top.calls().stream()
                        .anyMatch(
                                own -> own.expr().equals(call) && !own.routine().returnsSet())
                && top.callsIn(call.span()).noneMatch(Block.Call::isVolatile);
    }

    /** One that locks rows is a target, and a WITH entry that may give other rows each time must not be copied. */
    private boolean readsTables(Expr.Subquery subquery) {
        return top.all().stream()
                .filter(block -> subquery.equals(block.subquery()))
                .anyMatch(block -> block.allRanges().stream().anyMatch(range -> range.kind() == Range.Kind.TABLE)
                        && block.all().stream()
                                .allMatch(inner -> inner.locks().isEmpty()
                                        && (inner.cte() == null
                                                || !top.ctes().contains(inner.cte())
                                                || inner.allCalls().noneMatch(Block.Call::isVolatile)))
                        && block.path().stream()
                                .noneMatch(step -> !step.equals(block) && step.role() == Block.Role.SUBQUERY));
    }

    /** The arm that is never taken gives a column of RETURNING its name. A subquery that needs no row still runs once. */
    private String inPlaceOf(Expr reader) {
        int columns = columnsAssignedBy(reader);
        if (columns > 0) {
            String names = SqlText.list(columns, i -> "c" + i);
            return "ROW(%s)"
                    .formatted(SqlText.list(
                            columns,
                            i -> call(reader, query -> "(SELECT c%d FROM %s shardfold_row (%s))"
                                    .formatted(i, query, names))));
        }
        boolean isNameless = (reader instanceof Expr.Operation operation
                        && !operation.operator().startsWith("."))
                || (reader instanceof Expr.Subquery subquery && subquery.left() != null);
        String call = call(reader, query -> query);
        return isNameless
                ? "(SELECT %s AS \"?column?\")".formatted(call)
                : "(CASE WHEN true THEN %s ELSE %s END)"
                        .formatted(
                                reader instanceof Expr.Subquery
                                                || reader.operands().isEmpty()
                                        ? "(SELECT " + call + ")"
                                        : call,
                                reader.span().in(sql.canonical()));
    }

    /** 0 unless it is the subquery of {@code SET (a, b) = (SELECT ...)}. */
    private int columnsAssignedBy(Expr reader) {
        Write.OnConflict conflict = write instanceof Write.Insert insert ? insert.onConflict() : null;
        return Stream.ofNullable(conflict)
                .flatMap(clause -> clause.assignments().stream())
                .filter(assignment ->
                        assignment.multiple() && assignment.value().equals(reader))
                .mapToInt(assignment -> assignment.targets().size())
                .sum();
    }

    /** {@code value} makes the expression to evaluate of the reader's text. */
    private String call(Expr reader, UnaryOperator<String> value) {
        Splice template = new Splice(sql.canonical());
        List<String> arguments = new ArrayList<>();
        UnaryOperator<String> hole = argument -> {
            arguments.add(argument);
            return " \0%d$s ".formatted(arguments.size());
        };
        StringJoiner row = new StringJoiner(", ", " FROM ", "").setEmptyValue("");
        Set<Span> seen = new HashSet<>();
        for (Block.Use use : usesAround(reader)) {
            if (seen.add(use.span())) {
                String label = "shardfold_outer_" + arguments.size();
                String given = hole.apply("shardfold.typed_literal(COALESCE(%s))"
                        .formatted(use.span().in(sql.canonical())));
                if (use.expr() instanceof Expr.Name name) {
                    String column = Quote.name(name.parts().get(name.parts().size() - 1));
                    row.add("(SELECT %s AS %s) %s".formatted(given, column, label));
                    template.replace(use.span(), label + "." + column);
                } else {
                    row.add("pg_catalog.unnest(ARRAY[%s]) %s".formatted(given, label));
                    template.replace(use.span(), label + ".*");
                }
            }
        }
        Query.With with = Walk.all(reader, From.Table.class).isEmpty() ? null : write.with();
        for (Token token : sql.tokens()) {
            if (token.kind() == Token.Kind.PARAMETER
                    && (reader.span().contains(token.span())
                            || (with != null && with.span().contains(token.span())))) {
                template.replace(token.span(), hole.apply("shardfold.literal(COALESCE($%s))".formatted(token.value())));
            }
        }
        String query = "%s SELECT CASE WHEN true THEN %s END AS value%s"
                .formatted(
                        with == null ? "" : template.text(with.span()), value.apply(template.text(reader.span())), row);
        arguments.add(0, Quote.literal(query.replace("%", "%%").replace('\0', '%')));
        return "shardfold.read_pinned(CASE WHEN false THEN %s END, %s, pg_catalog.to_json(pg_catalog.format(%s)))"
                .formatted(
                        value.apply(reader.span().in(sql.canonical())),
                        Quote.literal(pin),
                        String.join(", ", arguments));
    }

    /** Where it names columns of the blocks around it. Those of a WITH entry come once for each use of the entry. */
    private List<Block.Use> usesAround(Expr reader) {
        return top.all().stream()
                .filter(block -> !block.isInView()
                        && !reader.span().contains(block.tree().span()))
                .flatMap(block -> block.uses().stream())
                .filter(use -> reader.span().contains(use.span()))
                .toList();
    }
}
