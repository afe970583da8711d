package io.shardfold.internal.write.joinview;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.exec.rows.TextRows;
import io.shardfold.internal.metadata.NameScope;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.planner.analysis.WriteTargets;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.SqlText;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Walk;
import io.shardfold.internal.sql.tree.Write;
import io.shardfold.internal.write.common.ExpressionNeeds;
import io.shardfold.internal.write.common.KeyRouter;
import io.shardfold.internal.write.common.WriteContext;
import io.shardfold.internal.write.joinview.JoinView.Condition;
import io.shardfold.internal.write.joinview.JoinView.Term;
import io.shardfold.internal.write.joinview.Member.Field;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The conditions of a join view that need rows of other servers, for an UPDATE or a DELETE.
 *
 * <p>A query, for which the planner stages those rows, locks the matching view rows and gives the values that the
 * conditions read of them. On the nodes, the test for one of those values then stands for the conditions.
 *
 * <p>That is refused if the statement, a column of the view or a policy also needs other servers; if the statement's
 * WHERE is volatile; for an UPDATE, if such a condition is under a CHECK OPTION or reads several of the view's tables;
 * and for a DELETE, unless unique keys show that each deleted row is behind just one view row.
 */
final class CrossNodeFilter {
    /** The nodes that have matching rows, the view as they can evaluate it, and the statement with its parameters. */
    record Narrowed(List<Node> nodes, JoinView view, Request request) {}

    private final JoinView view;
    private final List<Condition> central;
    private final Member first;
    private final Set<Field> reads = new LinkedHashSet<>();

    private CrossNodeFilter(JoinView view, List<Condition> central) {
        this.view = view;
        this.central = central;
        this.first = view.sharded().get(0);
        reads.add(first.shardKey());
        central.forEach(condition -> reads.addAll(condition.term().reads()));
    }

    /** Empty if each node can evaluate the view's conditions, as it can a subquery that is joined by the shard key. */
    static Optional<CrossNodeFilter> of(ShardMap map, JoinView view) throws SQLException {
        List<Condition> central = view.conditions().stream()
                .filter(condition -> condition.term().central())
                .toList();
        return central.isEmpty() || (view.isOnNodes() && WriteTargets.isSelfContained(view.relation(), map))
                ? Optional.empty()
                : Optional.of(new CrossNodeFilter(view, central));
    }

    /** Call it inside a transaction. */
    Narrowed lock(WriteContext context, JoinRewrite rewrite) throws SQLException {
        StatementContext statement = context.statement();
        Request request = context.request();
        refuseWhatNodesCannotFinish(statement, (Write) request.source().tree());
        String values = "ROW(%s)::text".formatted(SqlText.list(reads, Field::sql));
        List<Member> read =
                reads.stream().map(Field::member).filter(Member::isSharded).toList();
        Request query = TextRows.query(
                rewrite.lockingQuery(values + ", " + first.shardKey().sql(), read), request.parameters());
        List<@Nullable String[]> rows = context.rowsOf(context.planned(query));
        List<Node> owners = KeyRouter.of(first.relation()).owners(statement, rows, 1);

        List<Parameter> parameters = new ArrayList<>(request.parameters());
        String test =
                "%s IN (SELECT %s FROM %s)".formatted(values, TextRows.column(0), TextRows.unnest(rows, 1, parameters));
        List<Condition> conditions = new ArrayList<>(view.conditions());
        conditions.removeAll(central);
        conditions.add(new Condition(new Term(test, Set.of(), null, null, false), null));
        return new Narrowed(
                rows.isEmpty()
                        ? List.of(statement.map().owner(0))
                        : List.copyOf(TextRows.byNode(rows, owners).keySet()),
                new JoinView(view.relation(), view.members(), conditions, view.columns(), view.shape()),
                new Request(request.source(), parameters, request.options().withFetchSize(0)));
    }

    /** The test is right only for the rows that matched, as they were, and nothing else is staged for the nodes. */
    private void refuseWhatNodesCannotFinish(StatementContext statement, Write write) throws SQLException {
        ShardMap map = statement.map();
        NameScope scope = statement.scope();
        Stream<Object> clauses = Walk.children(write).stream().filter(part -> !part.equals(write.target()));
        if (clauses.anyMatch(part -> ExpressionNeeds.of(map, scope, part).central())
                || view.columns().values().stream().anyMatch(Term::central)
                || view.members().stream().anyMatch(member -> member.relation().policiesLeaveNode())) {
            throw refusal("a statement, column or policy that needs other servers");
        }
        Expr where = write.where();
        if (where != null && ExpressionNeeds.isVolatile(map, where)) {
            throw refusal("a volatile WHERE");
        }
        if (write instanceof Write.Update
                && central.stream()
                        .anyMatch(condition -> condition.checkedBy() != null
                                || condition.term().joins())) {
            throw refusal("an UPDATE under a CHECK OPTION or a join condition that needs other servers");
        }
        if (write instanceof Write.Delete
                && !view.shape().manySide().stream().allMatch(view.shape()::identifiesViewRow)) {
            throw refusal("a DELETE of rows that several view rows may share");
        }
    }

    private SQLException refusal(String what) {
        return Errors.refusal(
                "the filter of join view \"%s\" needs rows of other servers, so %s is not supported"
                        .formatted(view.name(), what),
                "Use a view without that filter, and put its condition in the statement's WHERE.");
    }
}
