package io.shardfold.internal.write.merge;

import io.shardfold.internal.core.Refusal;
import io.shardfold.internal.exec.rows.TextRows;
import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.lex.Span;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Write;
import io.shardfold.internal.write.common.Assignments;
import io.shardfold.internal.write.common.BoundWrite;
import io.shardfold.internal.write.common.ColumnDefaults;
import io.shardfold.internal.write.common.ExpressionNeeds;
import io.shardfold.internal.write.common.InsertColumns;
import io.shardfold.internal.write.common.RefusedWrite;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A clause of MERGE that changes rows.
 *
 * @param values the new value of each column, as an expression over the statement's tables
 * @param fitsNode whether a node could run the clause by itself, given the rows
 * @param obstacle what keeps the client from running it instead
 */
record MergeAction(
        Write.When when, List<Column> columns, List<String> values, boolean fitsNode, Optional<Refusal> obstacle) {

    /** Empty for DO NOTHING. Spells out in {@code text} the defaults that a node must not evaluate for itself. */
    static Optional<MergeAction> of(BoundWrite bound, Write.Merge merge, Write.When when, Splice text)
            throws SQLException {
        return switch (when.action()) {
            case UPDATE -> Optional.of(update(bound, merge, when, text));
            case INSERT -> Optional.of(insert(bound, when, text));
            case DELETE -> Optional.of(new MergeAction(when, List.of(), List.of(), true, Optional.empty()));
            case NOTHING -> Optional.empty();
        };
    }

    private static MergeAction invalid(Write.When when) {
        return new MergeAction(when, List.of(), List.of(), false, Optional.of(RefusedWrite.INVALID.refusal()));
    }

    private static MergeAction update(BoundWrite bound, Write.Merge merge, Write.When when, Splice text)
            throws SQLException {
        Assignments assignments = new Assignments(bound, when.assignments());
        if (!assignments.isValid()) {
            return invalid(when);
        }
        assignments.spellOutDefaults(text);
        Expr known = when.match() == Write.When.Match.MATCHED ? merge.on() : null;
        boolean fitsNode = !assignments.needHomeForEachRow() && !assignments.mayChangeKey(known);
        return new MergeAction(when, assignments.columns(), assignments.values(), fitsNode, assignments.whyNotStore());
    }

    private static MergeAction insert(BoundWrite bound, Write.When when, Splice text) throws SQLException {
        Optional<InsertColumns> given =
                InsertColumns.of(bound, when.columns(), when.values().size());
        if (given.isEmpty()) {
            return invalid(when);
        }
        InsertColumns all = given.get().supplying(ColumnDefaults.toSupply(bound, given.get(), true));
        String overriding = overriding(bound, when);
        boolean partial = when.columns().stream().anyMatch(Write.Target::partial);
        Map<Column, String> values = new LinkedHashMap<>();
        ExpressionNeeds defaults = ExpressionNeeds.NONE;
        boolean fitsNode = true;
        for (int i : all.sent().toArray()) {
            Column column = all.get(i);
            Expr own = i < when.values().size() ? when.values().get(i) : null;
            if (own == null || ColumnDefaults.replaces(own, column, overriding)) {
                values.put(column, ColumnDefaults.sql(column));
                defaults = defaults.and(ExpressionNeeds.ofDefault(bound.map(), column));
                fitsNode &= !bound.router().isKey(column);
            } else {
                values.put(column, bound.text(own));
                fitsNode &= !Assignments.callsHome(bound.map(), own);
            }
        }
        if (!defaults.equals(ExpressionNeeds.NONE)) {
            List<String> names = values.keySet().stream()
                    .flatMap(column -> bound.visibleName(column).stream())
                    .toList();
            fitsNode &= !defaults.central() && !defaults.hiddenClock() && !partial && names.size() == values.size();
            text.replace(
                    verb(bound, when).through(when.span()),
                    "INSERT (%s)%s VALUES (%s)"
                            .formatted(
                                    Quote.names(names),
                                    "SYSTEM".equals(overriding) ? " OVERRIDING SYSTEM VALUE" : "",
                                    String.join(", ", values.values())));
        }
        List<String> cast = values.entrySet().stream()
                .map(value -> TextRows.cast(value.getValue(), value.getKey()))
                .toList();
        return new MergeAction(
                when,
                List.copyOf(values.keySet()),
                cast,
                fitsNode,
                partial ? Optional.of(Assignments.PARTIAL) : Optional.empty());
    }

    /** The word INSERT. */
    private static Span verb(BoundWrite bound, Write.When when) {
        int from = when.condition() == null
                ? when.span().start()
                : when.condition().span().end();
        return bound.keyword(new Span(from, when.span().end()), "insert");
    }

    /** SYSTEM, USER or null. */
    private static @Nullable String overriding(BoundWrite bound, Write.When when) {
        return bound.tokens(verb(bound, when).through(when.span()))
                .takeWhile(token -> !token.is("values"))
                .dropWhile(token -> !token.is("overriding"))
                .skip(1)
                .findFirst()
                .map(token -> token.value().toUpperCase(Locale.ROOT))
                .orElse(null);
    }
}
