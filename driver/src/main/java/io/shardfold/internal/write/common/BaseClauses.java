package io.shardfold.internal.write.common;

import io.shardfold.internal.core.Refusal;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.lex.Span;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.From;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Walk;
import io.shardfold.internal.sql.tree.Write;
import io.shardfold.internal.write.view.ViewLayer;
import io.shardfold.internal.write.view.ViewRules;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The clauses of a statement that we address to the base table in place of the user's views. They do what the views
 * would have done: enforce their CHECK OPTION, and give RETURNING and ON CONFLICT their columns.
 */
public final class BaseClauses {
    private final BoundWrite bound;
    private final Splice text;
    private final Write.@Nullable Returning returning;

    public BaseClauses(BoundWrite bound) {
        this(bound, bound.splice());
    }

    /** {@code text} may hold edits of the user's statement. */
    public BaseClauses(BoundWrite bound, Splice text) {
        this.bound = bound;
        this.text = text;
        this.returning = bound.write().returning();
    }

    /** The RETURNING clause with a space before it, or nothing. {@code checked} is false for a DELETE. */
    public String returning(boolean checked) {
        String checks = checked ? checks() : "";
        if (returning == null) {
            return checks.isEmpty() ? "" : " RETURNING " + checks;
        }
        StringJoiner items = new StringJoiner(", ", " RETURNING ", "");
        for (String item : items(returning)) {
            String value = bound.layers().isEmpty() ? item : overBase(item);
            items.add(checks.isEmpty() ? value : "(SELECT " + value + " WHERE " + checks + ")");
            checks = "";
        }
        return items.toString();
    }

    /** Turns the rows that were returned only for the sake of a check back into a count. */
    public Result asUserExpects(Result result) throws SQLException {
        if (returning != null || !result.hasRows()) {
            return result;
        }
        return Result.ofCount(result.drain());
    }

    /** What the views ask of the node: their checked filters, and with {@code readsRow} their select lists. */
    public ExpressionNeeds viewNeeds(boolean readsRow) {
        Stream<Object> filters = bound.layers().stream()
                .filter(ViewLayer::checksFilter)
                .map(layer -> layer.select().where());
        Stream<Object> items = bound.layers().stream()
                .filter(layer -> readsRow)
                .flatMap(layer -> layer.select().items().stream())
                .map(Query.Item::expr);
        return Stream.concat(filters, items).map(bound::needs).reduce(ExpressionNeeds.NONE, ExpressionNeeds::and);
    }

    /** What {@link #returning} asks of the node. */
    public ExpressionNeeds needs() {
        return returning == null
                ? viewNeeds(false)
                : returning.items().stream()
                        .map(item -> bound.needs(item.expr()))
                        .reduce(viewNeeds(true), ExpressionNeeds::and);
    }

    /** Whether a subquery of RETURNING may read the table that is written, by its name or through a view. */
    public boolean rereadsTable() {
        return returning != null
                && returning.items().stream()
                        .flatMap(item -> Walk.all(item.expr(), From.Table.class).stream())
                        .flatMap(table -> bound.map().resolve(table.name(), bound.scope()).stream())
                        .anyMatch(read -> read.placement() == Relation.Placement.SHARDED
                                && (read.view() != null
                                        || read.root() == bound.base().root()));
    }

    /** Our statement has none of the other tables that the user's joins, so RETURNING cannot read them. */
    public Optional<Refusal> whyNotReturn() {
        boolean joins =
                bound.write() instanceof Write.Merge || !bound.write().joined().isEmpty();
        if (!joins || returning == null || returning.items().stream().allMatch(item -> readsOnlyTarget(item.expr()))) {
            return Optional.empty();
        }
        String name = bound.relation().name();
        return Optional.of(new Refusal(
                "this write to %s is done in steps, so its RETURNING can read no other table".formatted(name),
                "Return only columns of %s, and read the others with a SELECT.".formatted(name)));
    }

    private boolean readsOnlyTarget(Expr expr) {
        if (expr instanceof Expr.Name name) {
            List<String> parts = name.parts();
            return parts.size() > 1
                    ? isTarget(parts.subList(0, parts.size() - 1))
                    : isTarget(parts) || bound.relation().column(parts.get(0)).isPresent();
        }
        if (expr instanceof Expr.Star star) {
            return !star.qualifier().isEmpty() && isTarget(star.qualifier());
        }
        return expr.operands().stream().allMatch(this::readsOnlyTarget);
    }

    /** The ON CONFLICT clause with a space before it, or nothing. */
    public String onConflict(Write.@Nullable OnConflict conflict) {
        if (conflict == null) {
            return "";
        }
        for (Write.Assignment assignment : conflict.assignments()) {
            for (Write.Target assigned : assignment.targets()) {
                bound.baseColumn(assigned.column())
                        .ifPresent(column -> text.replace(
                                assigned.span(),
                                Quote.name(column.name()) + InsertColumns.suffix(bound.source(), assigned)));
            }
        }
        // A bare name would be ambiguous in DO UPDATE, so each column of the view has one of these two qualifiers.
        for (Expr.Name name : names(conflict.assignments().stream().map(Write.Assignment::value), conflict.where())) {
            List<String> parts = name.parts();
            if (parts.size() == 2 && (parts.get(0).equals("excluded") || isTarget(parts.subList(0, 1)))) {
                text.replace(name.span(), column(parts.get(1), Quote.name(parts.get(0))));
            }
        }
        renameKeys(conflict);
        return " " + text.text(conflict.span());
    }

    /** The ON CONFLICT clause up to the word DO, with the names of the base's columns if {@code onBase}. */
    public String conflictTarget(Write.OnConflict conflict, boolean onBase) {
        if (onBase) {
            renameKeys(conflict);
        }
        return text.text(new Span(
                conflict.span().start(), bound.keyword(conflict.span(), "do").start()));
    }

    private void renameKeys(Write.OnConflict conflict) {
        for (Expr.Name name : names(conflict.keys().stream(), conflict.keyFilter())) {
            bound.baseColumn(name).ifPresent(column -> text.replace(name.span(), Quote.name(column.name())));
        }
    }

    private static List<Expr.Name> names(Stream<Expr> list, @Nullable Expr filter) {
        return Stream.concat(list, Stream.ofNullable(filter))
                .flatMap(expr -> Walk.all(expr, Expr.Name.class).stream())
                .toList();
    }

    /** A column of the relation, for the base row that goes by {@code label}. */
    private String column(String name, String label) {
        return bound.baseColumn(name)
                .map(column -> label + "." + Quote.name(column.name()))
                .orElseGet(() -> select(Quote.name(name), label));
    }

    /** A star is spelled out, since the statement's FROM may hold more than the target. */
    private List<String> items(Write.Returning clause) {
        List<String> items = new ArrayList<>();
        for (Query.Item item : clause.items()) {
            if (item.expr() instanceof Expr.Star star && isTarget(star.qualifier())) {
                bound.relation().columnNames().forEach(name -> items.add(bound.qualified(name)));
            } else {
                items.add(text.text(item.span()));
            }
        }
        return items;
    }

    private boolean isTarget(List<String> qualifier) {
        return qualifier.isEmpty()
                || qualifier
                        .get(qualifier.size() - 1)
                        .equals(bound.write().target().label());
    }

    /** An expression over the relation's columns, as one over the base's. */
    public String overBase(String expression) {
        return select(expression, bound.label());
    }

    /** A scalar subquery takes the name of its column, so the result's labels are the user's. */
    private String select(String item, String label) {
        return "(SELECT %s FROM (%s) %s)".formatted(item, rowAt(0, label), bound.label());
    }

    /** Innermost first, as PostgreSQL checks them. */
    private String checks() {
        StringJoiner checks = new StringJoiner(" AND ");
        for (int depth = bound.layers().size() - 1; depth >= 0; depth--) {
            ViewLayer layer = bound.layers().get(depth);
            if (layer.checksFilter()) {
                String row = rowAt(depth, bound.label()) + layer.filter();
                checks.add(ViewRules.checkOption(
                        "EXISTS (" + row + ")", layer.view().name()));
            }
        }
        return checks.toString();
    }

    /**
     * A query for the row that the statement around it is at. The condition always holds. Without it, a subquery that
     * uses no column, such as one for {@code random()}, would be evaluated once for all rows.
     */
    public static String current(String label) {
        return "SELECT %1$s.* WHERE pg_catalog.num_nulls(%1$s.*) = 0".formatted(label);
    }

    /** A query for the base row as the view at some depth shows it, whether or not it passes the filters. */
    private String rowAt(int depth, String label) {
        return depth == bound.layers().size()
                ? current(label)
                : bound.layers().get(depth).project(rowAt(depth + 1, label), List.of());
    }
}
