package io.shardfold.internal.planner.aggregate;

import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.planner.analysis.BoundStatement;
import io.shardfold.internal.planner.analysis.Ordering;
import io.shardfold.internal.planner.analysis.PlanningContext;
import io.shardfold.internal.planner.analysis.TextEdits;
import io.shardfold.internal.planner.analysis.WithClauses;
import io.shardfold.internal.planner.analysis.WriteInputs;
import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.SqlText;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Query;
import java.sql.SQLException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * {@code FOR UPDATE} with LIMIT must lock only the rows that it returns, and with SKIP LOCKED must go on to the next
 * ones, wherever they are. With ORDER BY it must wait for them in that order. So the rows are first found, and then
 * locked by their {@link RowMarks}.
 */
public final class LockFirstRows {
    private LockFirstRows() {}

    /** For a query of which the nodes can run all but ORDER BY and LIMIT. */
    static Optional<Plan> onNodes(BoundStatement statement) throws SQLException {
        return statement.top.limit() == null ? Optional.empty() : plan(statement, true);
    }

    /** For a query with a part that would lock all its rows ahead of LIMIT, as a stage does. */
    static Optional<Plan> inSteps(BoundStatement statement) throws SQLException {
        return statement.top.limit() == null || !findsRowsRepeatably(statement.top)
                ? Optional.empty()
                : plan(statement, false);
    }

    /**
     * For a sorted query that the nodes have run at once, and found a row taken. Declines if a row that is updated
     * meanwhile would be found again, out of its turn.
     */
    public static Optional<Plan> inOrder(BoundStatement statement) throws SQLException {
        Block top = statement.top;
        return findsRowsRepeatably(top)
                        && RowMarks.of(top).filter(RowMarks::lasting).isPresent()
                ? plan(statement, true)
                : Optional.empty();
    }

    /** Whether FROM and WHERE can be evaluated several times. */
    private static boolean findsRowsRepeatably(Block top) {
        Query.Select select = top.select();
        return select != null
                && top.allCalls()
                        .noneMatch(call ->
                                call.isVolatile() && !(top.calls().contains(call) && !top.isInInput(call.span())));
    }

    private static Optional<Plan> plan(BoundStatement statement, boolean onNodes) throws SQLException {
        Block top = statement.top;
        Query query = (Query) top.tree();
        Query.Select select = top.select();
        if (select == null || query.locks().isEmpty() || top.isUncertain() || top.hasAliasedJoin()) {
            return Optional.empty();
        }
        boolean readsMore =
                query.locks().stream().noneMatch(Query.Lock::skipLocked) && new WriteInputs(statement).hasAny();
        RowMarks rows = RowMarks.of(top)
                .map(marks -> readsMore ? marks.withValues(top) : marks)
                .orElse(null);
        String order = Ordering.orderBy(statement, query.orderBy().size()).orElse(null);
        if (rows == null || order == null) {
            return Optional.empty();
        }

        int count = statement.freeParameter;
        int free = count + 1 + rows.marks().size();
        Expr where = select.where();
        String with = WithClauses.ofTop(statement);
        String name = statement.context.names().invent("mark");
        String marksWhere = with + "SELECT " + SqlText.list(rows.marks(), mark -> mark.sql() + " AS " + name)
                + " FROM " + statement.text(select.fromSpan())
                + " WHERE " + (where == null ? "" : "(" + statement.text(where) + ") AND ");
        Query.Limit limit = query.limit();
        String first = limit != null && limit.withTies()
                ? " FETCH FIRST (CAST($%d AS bigint)) ROWS WITH TIES"
                : " LIMIT CAST($%d AS bigint)";
        String candidates = marksWhere + rows.unlisted(count + 1) + order + first.formatted(count);
        String lock = marksWhere + rows.listed(count + 1) + order + statement.locks();

        Splice rest = statement.splice();
        query.locks().forEach(clause -> rest.remove(clause.span()));
        TextEdits.addCondition(where, select.fromSpan().end(), rows.listed(count + 1), rest);

        PlanningContext.Replanner planner = statement.context.replanner;
        boolean skips = onNodes && query.locks().stream().allMatch(Query.Lock::skipLocked);
        return Optional.of(new Plan.LockFirst(
                count,
                rows.marks().size(),
                planner.plan(
                        with + "SELECT " + (limit == null ? "NULL" : Ordering.rowsThrough(statement, limit)), free),
                planner.plan(candidates, free),
                skips ? poll(bind(statement, candidates + statement.locks(), free)) : null,
                onNodes ? asItIs(bind(statement, lock, free)) : planner.plan(lock, free),
                planner.plan(rest.text(), free),
                readsMore));
    }

    private static BoundStatement bind(BoundStatement statement, String text, int free) throws SQLException {
        Source sql = Source.canonical(text);
        return new BoundStatement(statement.context, sql, sql.tree(), free);
    }

    private static Plan asItIs(BoundStatement statement) throws SQLException {
        return statement.onNodes(statement.sql);
    }

    private static Plan.@Nullable Poll poll(BoundStatement query) throws SQLException {
        return SortAndLimit.apply(query, true).orElse(null) instanceof Plan.Staged freeRows
                ? new Plan.Poll(query.top.shardedTables().get(0).knownRelation().root(), freeRows)
                : null;
    }
}
