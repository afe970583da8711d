package io.shardfold.internal.planner.analysis;

import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Exprs;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.SqlText;
import io.shardfold.internal.sql.lex.Span;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.From;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Walk;
import io.shardfold.internal.sql.tree.Write;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * What a statement that changes or locks rows reads besides those rows. PostgreSQL can run no write in an earlier
 * snapshot, so one that belongs to such a snapshot must either show that its inputs are still the same, or have them
 * staged.
 */
public final class WriteInputs {

    private final BoundStatement statement;
    private final Block top;

    public WriteInputs(BoundStatement statement) {
        this.statement = statement;
        this.top = statement.top;
    }

    /** The other tables that it reads. Those of an INSERT are its query's, and the rest is left to {@link PinnedReads}. */
    public List<Range> tables() {
        Range target = top.target();
        Block ownView = target == null ? null : target.body();
        return readingPart().stream()
                .flatMap(block -> block.allRanges().stream())
                .filter(range ->
                        range.kind() == Range.Kind.TABLE && range.locks().isEmpty())
                .filter(range -> !range.equals(range.block().target())
                        && !range.block().path().contains(ownView))
                .toList();
    }

    private Optional<Block> readingPart() {
        if (top.tree() instanceof Write.Insert) {
            return top.branches().stream()
                    .filter(source -> !(source.tree() instanceof Query query && query.body() instanceof Query.Values))
                    .findFirst();
        }
        return Optional.of(top).filter(block -> statement.changesRows());
    }

    /** Whether it calls a function that reads in its snapshot, and that is not among the {@link PinnedReads}. */
    boolean callsReader() {
        return readingPart().stream().flatMap(part -> part.all().stream()).anyMatch(block -> block.calls().stream()
                .anyMatch(call -> call.routine().readsWithCaller()
                        && !(top.tree() instanceof Write && PinnedReads.covers(block, call))));
    }

    public boolean hasAny() {
        return !tables().isEmpty() || callsReader();
    }

    /** Whether it has parts that write, and reads any table. Each part must then be kept to the snapshot by itself. */
    public boolean areInSeveralWrites() {
        return top.children().stream().anyMatch(block -> block.role() == Block.Role.WRITING_CTE)
                && !StatementParts.tablesRead(top).isEmpty();
    }

    /** Whether a plan that stages its inputs has anything left to do. */
    public boolean canBeStaged() {
        return !tables().isEmpty() || areInSeveralWrites();
    }

    /**
     * A query for a number that changes whenever the inputs change what the statement does. Empty if no query would give
     * the same number twice.
     *
     * @param text the statement without its locking clauses, which this edits further
     * @param identity gives the columns that tell one row of a write's target from the others
     */
    Optional<String> digest(Splice text, Function<Range, List<String>> identity) {
        Optional<String> rows = top.tree() instanceof Write write && !(write instanceof Write.Insert)
                ? rowsOfChange(write, text, identity.apply(statement.target()))
                : readingPart()
                        .filter(query -> query.allCalls().noneMatch(Block.Call::isVolatile))
                        .map(query -> rowsOfQuery(query, text));
        return rows.map(query -> """
                SELECT pg_catalog.sum(pg_catalog.hashtextextended(CAST(ROW(shardfold_input.*) AS text), 0))
                FROM (%s
                ) shardfold_input""".formatted(query));
    }

    /** A bare parameter is left out, since it may take its type from the column that it fills. */
    private static String rowsOfQuery(Block query, Splice text) {
        Stream.ofNullable(query.select())
                .flatMap(select -> select.items().stream())
                .filter(item -> item.expr() instanceof Expr.Placeholder)
                .forEach(item -> text.replace(item.expr().span(), "NULL"));
        return WithClauses.standalone(query, text);
    }

    /** A row is taken apart for the same reason. Subscripts say where its values go. */
    private static Stream<Expr> partsOf(Write.Assignment assignment) {
        return Stream.concat(
                fieldsOf(assignment.value()),
                assignment.targets().stream().flatMap(target -> target.subscripts().stream()));
    }

    private static Stream<Expr> fieldsOf(Expr value) {
        return Exprs.fields(value).stream()
                .flatMap(field -> field.span().equals(value.span()) ? Stream.of(field) : fieldsOf(field));
    }

    /** For each row that an UPDATE or DELETE finds: its place, what it is assigned, and what it returns of others. */
    private Optional<String> rowsOfChange(Write write, Splice text, List<String> identity) {
        Write.Returning returning = write.returning();
        List<Expr> returned = returning == null
                ? List.of()
                : returning.items().stream()
                        .flatMap(item -> Walk.all(item.expr(), Expr.class).stream())
                        .toList();
        List<Expr> assigned = write.assignments().stream()
                .flatMap(WriteInputs::partsOf)
                .filter(value -> !Exprs.isClosed(value)
                        || top.callsIn(value.span())
                                .anyMatch(call -> call.routine().readsWithCaller()))
                .toList();
        List<Span> repeated = new ArrayList<>(assigned.stream().map(Expr::span).toList());
        write.joined().forEach(entry -> repeated.add(entry.span()));
        Stream.ofNullable(write.where()).forEach(where -> repeated.add(where.span()));
        top.ctes().forEach(cte -> repeated.add(cte.syntax().span()));
        if (write instanceof Write.Merge
                || Exprs.is(write.where(), "CURRENT OF")
                || returned.stream().anyMatch(Expr.Subquery.class::isInstance)
                || assigned.stream()
                        .anyMatch(value -> !Walk.all(value, Expr.Default.class).isEmpty())
                || !repeated.stream().allMatch(statement::isRepeatable)) {
            return Optional.empty();
        }
        List<String> items = new ArrayList<>(identity);
        assigned.forEach(value -> items.add(asValue(value)));
        returned.stream()
                .filter(part -> !write.joined().isEmpty() && (part instanceof Expr.Name || part instanceof Expr.Star))
                .forEach(part -> items.add(statement.text(part)));
        List<From> from = new ArrayList<>(List.of(write.target()));
        from.addAll(write.joined());
        Expr where = write.where();
        return Optional.of("%sSELECT %s FROM %s%s"
                .formatted(
                        WithClauses.neededBy(top, text),
                        String.join(", ", items),
                        SqlText.list(from, entry -> text.text(entry.span())),
                        where == null ? "" : " WHERE " + text.text(where.span())));
    }

    /** A subquery may give a value for several columns at once. */
    private String asValue(Expr value) {
        return value instanceof Expr.Subquery subquery && subquery.kind() == Expr.Subquery.Kind.SCALAR
                ? "(SELECT CAST(ROW(shardfold_values.*) AS text) FROM (%s) shardfold_values)"
                        .formatted(statement.text(subquery.query().span()))
                : "(" + statement.text(value) + ")";
    }
}
