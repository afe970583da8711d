package io.shardfold.internal.write.upsert;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.exec.rows.TextRows;
import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.SqlText;
import io.shardfold.internal.sql.parse.Parser;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Walk;
import io.shardfold.internal.sql.tree.Write;
import io.shardfold.internal.write.common.Assignments;
import io.shardfold.internal.write.common.BoundWrite;
import io.shardfold.internal.write.common.ColumnDefaults;
import io.shardfold.internal.write.common.WriteContext;
import io.shardfold.internal.write.insert.InsertTemplate;
import io.shardfold.internal.write.insert.RowInsert;
import io.shardfold.internal.write.update.RowLocator;
import io.shardfold.internal.write.update.UpdatePlanner;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * DO UPDATE as an UPDATE of one known row. That is needed if the clause uses a sequence, computes a new shard key, or
 * reads what depends on a proposed shard key that differs from that row's.
 *
 * <p>It is refused through a view, on a table with an INSERT trigger, if it reads a generated column of {@code excluded},
 * or if it reads an omitted column with a volatile default twice.
 */
final class ConflictUpdate {
    private static final String EXCLUDED = "excluded";

    private final BoundWrite bound;
    private final Write.Insert insert;
    private final Write.OnConflict clause;

    /** The clause's references to the proposed row, or to its columns. */
    private final List<Expr> references = new ArrayList<>();

    private final boolean always;
    private final boolean readsProposedKey;

    ConflictUpdate(BoundWrite bound, Write.Insert insert, Write.OnConflict clause) throws SQLException {
        this.bound = bound;
        this.insert = insert;
        this.clause = clause;
        Stream.concat(clause.assignments().stream().map(Write.Assignment::value), Stream.ofNullable(clause.where()))
                .flatMap(expr -> Walk.all(expr, Expr.class).stream())
                .filter(ConflictUpdate::isExcluded)
                .forEach(references::add);
        Column key = bound.key();
        Assignments assignments = new Assignments(bound, clause.assignments());
        this.always = assignments.needHomeForEachRow()
                || assignments
                        .toKey()
                        .filter(item -> !isExcluded(item.written())
                                || column(item.written()).filter(key::equals).isEmpty())
                        .isPresent();
        // A generated column may be computed from the key.
        this.readsProposedKey = references.stream().anyMatch(reference -> column(reference)
                .map(read -> read.equals(key) || read.isComputed())
                .orElse(true));
    }

    /** Whether no node can run the clause: it calls for home, or sets a key that is neither the old nor the proposed. */
    boolean isAlwaysNeeded() {
        return always;
    }

    /** The same, or whether giving the proposed row its holder's key would change the outcome. */
    boolean isNeeded(boolean sameKey) {
        return always || (readsProposedKey && !sameKey);
    }

    boolean isPossible() {
        return bound.layers().isEmpty() && !bound.base().triggers().contains(Relation.Event.INSERT);
    }

    Result run(WriteContext context, RowInsert sink, @Nullable String[] row, RowLocator holder) throws SQLException {
        if (!isPossible()) {
            throw Errors.refusal(
                    "this DO UPDATE must run as an UPDATE of %s, which cannot stand in for a view or an INSERT trigger"
                            .formatted(bound.base().name()),
                    "Leave the shard key and sequences out of DO UPDATE, and set them with an UPDATE of their own.");
        }
        refuseUnknownValues(sink);
        IntFunction<String> value = position -> Quote.literal(row[position]);
        Splice text = bound.splice();
        for (Expr reference : references) {
            text.replace(
                    reference.span(),
                    column(reference)
                            .map(column -> proposed(sink, column, value))
                            .orElseGet(() -> wholeRow(sink, value) + (spreads(reference) ? ".*" : "")));
        }
        List<Write.Assignment> assignments = clause.assignments();
        String sql = "%sUPDATE %s SET %s WHERE %s%s%s"
                .formatted(
                        InsertTemplate.with(bound, insert),
                        bound.baseAsLabel(),
                        text.text(assignments
                                .get(0)
                                .span()
                                .through(assignments.get(assignments.size() - 1).span())),
                        holder.condition(bound),
                        clause.where() == null
                                ? ""
                                : " AND (" + text.text(clause.where().span()) + ")",
                        insert.returning() == null
                                ? ""
                                : " " + bound.text(insert.returning().span()));
        WriteContext step = context.with(context.rewritten(sql));
        return UpdatePlanner.plan(step.bind()).run(step);
    }

    /** The proposed row never reaches a node, so nobody computes its generated columns, and each use draws a default anew. */
    private void refuseUnknownValues(RowInsert sink) throws SQLException {
        for (Column column : bound.base().columns()) {
            long uses = references.stream()
                    .filter(reference -> column(reference).map(column::equals).orElse(true))
                    .count();
            String cannot = "this DO UPDATE must run as an UPDATE of %s, so it cannot read excluded.%s"
                    .formatted(bound.base().name(), column.name());
            if (uses > 0 && column.isComputed()) {
                throw Errors.refusal(
                        cannot + ", which is generated", "Use its expression over the other columns of excluded.");
            }
            if (uses > 1
                    && sink.columns().indexOf(column.name()) < 0
                    && !bound.isRepeatable(Parser.expression(
                            Source.canonical(ColumnDefaults.sql(column)).cursor()))) {
                throw Errors.refusal(
                        cannot + " twice, as its default is volatile", "Give the column a value in the INSERT.");
            }
        }
    }

    /** A column of the proposed row. {@code text} gives SQL for the text of an inserted column by its position. */
    String proposed(RowInsert sink, Column column, IntFunction<String> text) {
        int position = sink.columns().indexOf(column.name());
        Column inserted = bound.forInsert(column);
        if (position < 0 && inserted.defaultSql() == null) {
            return TextRows.cast("NULL", column);
        }
        String value = position < 0 ? ColumnDefaults.sql(inserted) : sink.value(position, text.apply(position));
        return "(CAST(%s AS %s)%s)".formatted(value, column.type(), column.collateSql());
    }

    private String wholeRow(RowInsert sink, IntFunction<String> text) {
        return "(ROW(%s)::%s)"
                .formatted(
                        SqlText.list(bound.base().columns(), column -> proposed(sink, column, text)),
                        bound.base().sqlName());
    }

    /** {@code excluded.*} is a list of values inside a ROW, and one record anywhere else. */
    private boolean spreads(Expr reference) {
        return reference instanceof Expr.Star
                && Walk.all(insert, Expr.Operation.class).stream()
                        .anyMatch(parent -> parent.operator().equals("ROW")
                                && parent.operands().contains(reference));
    }

    private static boolean isExcluded(Expr expr) {
        return expr instanceof Expr.Name name
                ? name.parts().size() <= 2 && name.parts().get(0).equals(EXCLUDED)
                : expr instanceof Expr.Star star && star.qualifier().equals(List.of(EXCLUDED));
    }

    /** Empty for the whole row. */
    private Optional<Column> column(Expr reference) {
        return reference instanceof Expr.Name name && name.parts().size() == 2
                ? bound.baseColumn(name.parts().get(1))
                : Optional.empty();
    }
}
