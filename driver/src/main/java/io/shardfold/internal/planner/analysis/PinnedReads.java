package io.shardfold.internal.planner.analysis;

import io.shardfold.internal.metadata.NameScope;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Routine;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.planner.bind.Binder;
import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.sql.Routines;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.SqlText;
import io.shardfold.internal.sql.lex.Token;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.From;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Walk;
import io.shardfold.internal.sql.tree.Write;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * Has the subqueries and functions in a write's VALUES, DO UPDATE and RETURNING read in an earlier snapshot than the
 * write's own. They depend on rows that are not yet written, so they can be neither checked nor staged beforehand.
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

    /** The same, or whether VALUES may. */
    static boolean mayBeIn(Write write, ShardMap map) {
        return expressions(write).stream().anyMatch(expr -> mayRead(expr, map));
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
        Block top = Binder.bind(write, map, scope);
        // Where a name may or may not be a column of the row, there is no telling which values to pass.
        return top.isUncertain() ? sql : sql.withText(new PinnedReads(sql, write, top, pin).text());
    }

    private String text() {
        Splice text = new Splice(sql.canonical());
        for (Expr expression : expressions(write)) {
            Walk.visit(expression, part -> {
                boolean reads = part instanceof Expr expr && reads(expr);
                if (reads) {
                    text.replace(((Expr) part).span(), inPlaceOf((Expr) part));
                }
                return !reads && part instanceof Expr;
            });
        }
        return text.text();
    }

    private boolean reads(Expr expr) {
        if (expr instanceof Expr.Subquery subquery) {
            return top.all().stream()
                    .filter(block -> subquery.equals(block.subquery()))
                    .anyMatch(block -> block.allRanges().stream().anyMatch(range -> range.kind() == Range.Kind.TABLE)
                            || block.allCalls().anyMatch(call -> call.routine().readsWithCaller()));
        }
        return top.all().stream()
                .flatMap(block -> block.callsIn(expr.span()))
                .anyMatch(call -> call.expr().equals(expr)
                        && call.routine().readsWithCaller()
                        && !call.routine().returnsSet());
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
        boolean isNameless = reader instanceof Expr.Operation
                || (reader instanceof Expr.Subquery subquery && subquery.left() != null);
        String call = call(reader, query -> query);
        return isNameless
                ? "(SELECT %s AS \"?column?\")".formatted(call)
                : "(CASE WHEN true THEN %s ELSE %s END)"
                        .formatted(
                                reader instanceof Expr.Subquery ? "(SELECT " + call + ")" : call,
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
        for (Block.Use use : top.uses()) {
            if (reader.span().contains(use.span())) {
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
        Query.With with = write.with();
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
}
