package io.shardfold.internal.write.insert;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.exec.Queries;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.UniqueKey;
import io.shardfold.internal.session.LockOrder;
import io.shardfold.internal.sql.Routines;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.lex.Span;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.From;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Walk;
import io.shardfold.internal.sql.tree.Write;
import io.shardfold.internal.write.common.Assignments;
import io.shardfold.internal.write.common.BaseClauses;
import io.shardfold.internal.write.common.BoundWrite;
import io.shardfold.internal.write.common.ExpressionNeeds;
import io.shardfold.internal.write.common.InsertColumns;
import io.shardfold.internal.write.common.InterleavedResults;
import io.shardfold.internal.write.common.KeyRouter;
import io.shardfold.internal.write.common.WriteContext;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The user's INSERT with a gap where its rows were, to be filled with each node's share.
 *
 * <p>It names the user's relation if it can, so that PostgreSQL applies the views' checks and privileges. It names the
 * table under the views if one of them hides a column that we supply, or if a node alone cannot evaluate it.
 */
public final class InsertTemplate {
    private final BoundWrite bound;
    private final InsertColumns columns;
    private final BaseClauses baseClauses;
    private final ExpressionNeeds tailNeeds;
    private final boolean throughViews;
    private final String with;
    private final String head;
    private final String tail;
    private final String doNothing;

    public InsertTemplate(BoundWrite bound, Write.Insert insert, InsertColumns wanted) throws SQLException {
        Splice text = bound.splice();
        this.bound = bound;
        this.baseClauses = new BaseClauses(bound, text);
        ExpressionNeeds views = baseClauses.viewNeeds(insert.returning() != null || insert.onConflict() != null);
        this.throughViews = !views.central()
                && !bound.isHomeTable()
                && bound.layers().stream().allMatch(layer -> layer.definition().onNodes())
                && wanted.supplied().stream()
                        .allMatch(column -> bound.visibleName(column).isPresent());
        this.columns = throughViews ? wanted : withViewDefaults(wanted);
        Write.OnConflict conflict = conflictForNodes(bound, insert);
        this.tailNeeds = views.and(ownNeeds(insert, conflict, text));
        this.with = with(bound, insert);
        String into = throughViews ? text.text(insert.target().span()) : bound.intoBase();
        this.head = "INSERT INTO " + into + columnList() + overriding();
        int tailStart = (conflict == null && insert.onConflict() != null
                        ? insert.onConflict().span()
                        : insert.sourceSpan())
                .end();
        this.tail = throughViews
                ? " " + text.text(new Span(tailStart, insert.span().end()))
                : baseClauses.onConflict(conflict) + baseClauses.returning(true);
        this.doNothing = insert.onConflict() == null
                ? ""
                : new BaseClauses(bound).conflictTarget(insert.onConflict(), !throughViews) + " DO NOTHING";
    }

    /** An INSERT into the base that is a step of some other write. */
    public InsertTemplate(BoundWrite bound, InsertColumns wanted, BaseClauses baseClauses) {
        this.bound = bound;
        this.baseClauses = baseClauses;
        this.throughViews = false;
        this.columns = withViewDefaults(wanted);
        this.tailNeeds = baseClauses.needs();
        this.with = "";
        this.head = "INSERT INTO " + bound.intoBase() + columnList() + overriding();
        this.tail = baseClauses.returning(true);
        this.doNothing = "";
    }

    /** May supply more than was asked for: past the views, nobody else applies their defaults. */
    public InsertColumns columns() {
        return columns;
    }

    /** Whether a node can run the statement just as the user wrote it. */
    boolean isVerbatim() {
        return throughViews && !tailNeeds.central();
    }

    KeyRouter router() {
        return bound.router();
    }

    boolean passesViews() {
        return !throughViews;
    }

    /** The statement for some rows, which are a VALUES list or a query. */
    String sql(String rows) {
        return sql(with, rows);
    }

    public String sql(String withClause, String rows) {
        return withClause + head + " " + rows + tail;
    }

    /** The same rows, skipped where they conflict whatever the clause says, and with nothing returned. */
    String skipping(String rows) {
        return head + " " + rows + " " + doNothing;
    }

    /** Has each node run the statement for its share of the rows. Returned rows come in the order of those. */
    <T> Result send(WriteContext context, List<T> rows, List<Node> owners, WriteContext.ShareStatement<T> statement)
            throws SQLException {
        if (!throughViews) {
            context.requirePrivilege(bound, "INSERT");
        }
        Result result = send(context, rows, owners, statement, true);
        return throughViews ? result : baseClauses.asUserExpects(result);
    }

    /** The same for statements that are not to be cut in halves. {@code owners} may be empty if no rows are returned. */
    Result send(WriteContext context, Map<Node, Request> statements, List<Node> owners) throws SQLException {
        if (!throughViews) {
            context.requirePrivilege(bound, "INSERT");
        }
        Result result = context.send(
                Access.WRITE, tailNeeds.central() ? staged(context.queries(), statements) : statements, owners);
        return throughViews ? result : baseClauses.asUserExpects(result);
    }

    boolean returnsRows() {
        return bound.write().returning() != null;
    }

    /** Sends the rows at once, or if one must wait for a lock, each half in turn. {@code whole} is false for a half. */
    private <T> Result send(
            WriteContext context,
            List<T> rows,
            List<Node> owners,
            WriteContext.ShareStatement<T> statement,
            boolean whole)
            throws SQLException {
        Map<Node, Request> statements = context.split(rows, owners, statement);
        if (tailNeeds.central() && statements.size() == 1) {
            Node node = statements.keySet().iterator().next();
            Request insert = WriteContext.unstreamed(Objects.requireNonNull(statements.get(node)));
            context.statement().rowsWentTo(owners);
            return context.queries().run(context.queries().planOn(node, insert), insert);
        }
        LockOrder<Result> order =
                context.lockOrder(tailNeeds.central() ? staged(context.queries(), statements) : statements);
        Optional<List<Result>> results = order.atOnce();
        if (results.isPresent() || (whole && !canBeHalved())) {
            return context.interleaved(results.isPresent() ? results.get() : order.inTurns(), statements, owners);
        }
        if (whole && updatesOnConflict()) {
            // It must fail if two of its rows meet, which a node can see only within one statement.
            order.rehearse();
        }
        int half = rows.size() / 2;
        int end = rows.size();
        return InterleavedResults.inSequence(List.of(
                send(context, rows.subList(0, half), owners.subList(0, half), statement, false),
                send(context, rows.subList(half, end), owners.subList(half, end), statement, false)));
    }

    /** Whether its RETURNING or ON CONFLICT needs other servers than the row's. */
    boolean hasCentralTail() {
        return tailNeeds.central();
    }

    /** A key that is checked when the statement ends lets DO UPDATE exchange the values of two rows. */
    private boolean canBeHalved() {
        return isVerbatim()
                && bound.write() instanceof Write.Insert insert
                && isDivisible(bound, insert)
                && (!updatesOnConflict() || bound.base().uniqueKeys().stream().allMatch(UniqueKey::trusted));
    }

    private boolean updatesOnConflict() {
        return bound.write() instanceof Write.Insert insert
                && insert.onConflict() != null
                && !insert.onConflict().assignments().isEmpty();
    }

    /**
     * Whether several statements do what one does. Nothing may look at the other rows, as a subquery, a function or a
     * policy can, or act when the statement ends, as a trigger or a foreign key does.
     */
    public static boolean isDivisible(BoundWrite bound, Write.Insert insert) {
        Relation table = bound.relation();
        return table.view() == null
                && table.triggers().isEmpty()
                && table.policies() == null
                && table.foreignKeys().stream().noneMatch(key -> key.parent() == table.oid())
                && Stream.concat(ValuesGrid.written(insert).stream().flatMap(List::stream), tailParts(insert).stream())
                        .flatMap(part -> Walk.all(part, Expr.class).stream())
                        .noneMatch(expr -> expr instanceof Expr.Subquery
                                || Routines.of(bound.map(), expr)
                                        .filter(routine -> !routine.builtIn())
                                        .isPresent());
    }

    /** Each node's INSERT with what it reads elsewhere staged. None has run yet, so none sees the rows of another. */
    private static Map<Node, Request> staged(Queries queries, Map<Node, Request> inserts) throws SQLException {
        Map<Node, Request> staged = new LinkedHashMap<>();
        for (Map.Entry<Node, Request> insert : inserts.entrySet()) {
            queries.run(
                    queries.planOn(insert.getKey(), insert.getValue()), insert.getValue(), (node, connection, last) -> {
                        staged.put(node, last);
                        return Result.ofCount(0);
                    });
        }
        return staged;
    }

    private InsertColumns withViewDefaults(InsertColumns wanted) {
        return wanted.supplying(bound.base().columns().stream()
                .filter(column -> wanted.indexOf(column.name()) < 0 && bound.overridesDefault(column))
                .map(bound::forInsert)
                .toList());
    }

    /** A DO UPDATE that calls for home is left out. The {@link RowInsert.ConflictResolver} runs it, and sends only rows that clash with none. */
    private static Write.@Nullable OnConflict conflictForNodes(BoundWrite bound, Write.Insert insert)
            throws SQLException {
        Write.OnConflict conflict = insert.onConflict();
        return conflict != null
                        && bound.isShardedTable()
                        && new Assignments(bound, conflict.assignments()).needHomeForEachRow()
                ? null
                : conflict;
    }

    private ExpressionNeeds ownNeeds(Write.Insert insert, Write.@Nullable OnConflict conflict, Splice text)
            throws SQLException {
        ExpressionNeeds all = bound.base().policiesLeaveNode() ? ExpressionNeeds.PLANNER : ExpressionNeeds.NONE;
        for (Expr part : tailParts(insert)) {
            if (conflict != null
                    || (insert.returning() != null && insert.returning().span().contains(part.span()))) {
                all = all.and(bound.needs(part));
            }
        }
        return conflict == null ? all : all.and(new Assignments(bound, conflict.assignments()).spellOutDefaults(text));
    }

    /** The expressions of ON CONFLICT and RETURNING. */
    private static List<Expr> tailParts(Write.Insert insert) {
        return Walk.children(insert).stream()
                .filter(Expr.class::isInstance)
                .map(Expr.class::cast)
                .toList();
    }

    /** The rows are already computed, so the WITH clause stays only if what follows them reads it. */
    public static String with(BoundWrite bound, Write.Insert insert) throws SQLException {
        Query.With with = insert.with();
        if (with == null) {
            return "";
        }
        Set<List<String>> names =
                with.ctes().stream().map(cte -> List.of(cte.name())).collect(Collectors.toSet());
        if (tailParts(insert).stream()
                .flatMap(part -> Walk.all(part, From.Table.class).stream())
                .noneMatch(table -> names.contains(table.name()))) {
            return "";
        }
        if (!bound.isRepeatable(with)) {
            throw Errors.refusal(
                    "ON CONFLICT or RETURNING reads a WITH clause that cannot be evaluated twice",
                    "Pass what it needs in the inserted row, and read it from there.");
        }
        return bound.text(with.span()) + " ";
    }

    private String columnList() {
        StringJoiner names = new StringJoiner(", ", " (", ")").setEmptyValue("");
        columns.sent().forEach(i -> names.add(Quote.name(nameOf(columns.get(i))) + columns.suffix(i)));
        return names.toString();
    }

    private String nameOf(Column column) {
        return throughViews ? bound.visibleName(column).orElseThrow() : column.name();
    }

    /** Identity values come from home, and the node must take them. The user's own have been validated. */
    private String overriding() {
        boolean always = IntStream.range(0, columns.size())
                .mapToObj(i -> bound.base().column(columns.get(i).name()).orElseThrow())
                .anyMatch(column -> column.generation() == Column.Generation.IDENTITY_ALWAYS);
        return always ? " OVERRIDING SYSTEM VALUE" : "";
    }
}
