package io.shardfold.internal.write.joinview;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation.Event;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.SqlText;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Write;
import io.shardfold.internal.write.common.ExpressionNeeds;
import io.shardfold.internal.write.joinview.JoinView.Term;
import io.shardfold.internal.write.joinview.Member.Field;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** UPDATE changes the rows behind the matching view rows, in each table that has an assigned column. */
final class JoinUpdate extends JoinRewrite {
    /** {@code suffix} is a subscript or a field. {@code computed} says that the value is a column of the matching rows. */
    private record Change(Field field, String suffix, String value, boolean computed) {
        String valueIn(String query) {
            return computed ? query + '.' + value : value;
        }
    }

    private final ShardMap map;

    private final List<Change> changes = new ArrayList<>();

    JoinUpdate(ShardMap map, JoinView view, Source source, Write update) throws SQLException {
        super(view, source, update);
        this.map = map;
        for (Write.Assignment assignment : update.assignments()) {
            assign(assignment);
        }
        List<Member> written = view.sharded().stream()
                .filter(member -> !changesOf(member).isEmpty())
                .toList();
        // One statement cannot update a row twice, and the second change would be lost without a word.
        if (Member.repeatsTable(written)) {
            throw ViewErrors.notWritable(
                    view.relation(), Event.UPDATE, "The statement changes both sides of a self-join.");
        }
        written.forEach(this::writeChanges);
        if (changesAJoinColumn()) {
            lookUpAgain(view.members().stream()
                    .filter(member -> !written.contains(member)
                            && (!member.isSharded() || view.shape().isOneSide(member)))
                    .toList());
        }
    }

    /** The statement with each DEFAULT spelled out, so that the planner sees whether it needs home. */
    static Source withDefaults(JoinView view, Source source, Write.Update update) throws SQLException {
        Splice text = new Splice(source.canonical());
        for (Write.Assignment assignment : update.assignments()) {
            List<Expr> values = assignment.values();
            for (int i = 0; i < Math.min(values.size(), assignment.targets().size()); i++) {
                Term term = view.writtenColumn(assignment.targets().get(i).column(), Event.UPDATE);
                Column column = Objects.requireNonNull(term.field()).column();
                if (values.get(i) instanceof Expr.Default && !column.isComputed()) {
                    String sql = term.defaultSql() == null ? column.defaultSql() : term.defaultSql();
                    text.replace(values.get(i).span(), sql == null ? "NULL" : '(' + sql + ')');
                }
            }
        }
        String spelled = text.text();
        return spelled.equals(source.canonical()) ? source : Source.canonical(spelled);
    }

    private void assign(Write.Assignment assignment) throws SQLException {
        List<Write.Target> targets = assignment.targets();
        Expr value = assignment.value();
        if (assignment.multiple() && value instanceof Expr.Subquery subquery) {
            assignRow(targets, subquery.query());
            return;
        }
        List<Expr> values = assignment.values();
        if (assignment.multiple()
                && !(value instanceof Expr.Operation row && row.operator().equals("ROW"))) {
            throw Errors.server(
                    "0A000", "source for a multiple-column UPDATE item must be a sub-SELECT or ROW() expression");
        }
        if (values.size() != targets.size()) {
            throw Errors.server("42601", "number of columns does not match number of values");
        }
        for (int i = 0; i < values.size(); i++) {
            assign(targets.get(i), values.get(i));
        }
    }

    /** The subquery runs once for each column. MATERIALIZED gives it the same plan, and so the same row, each time. */
    private void assignRow(List<Write.Target> targets, Query query) throws SQLException {
        if (ExpressionNeeds.isVolatile(map, query)) {
            throw ViewErrors.unsupported(
                    view.relation(),
                    "assigning several columns from a subquery with a volatile function",
                    "Assign each column its own value, or join the subquery in FROM.");
        }
        String columns = SqlText.list(targets.size(), i -> "shardfold_column_" + i);
        for (int i = 0; i < targets.size(); i++) {
            String value =
                    "(WITH shardfold_row (%s) AS MATERIALIZED (%s) SELECT shardfold_column_%s FROM shardfold_row)"
                            .formatted(columns, user.of(query.span()), i);
            changes.add(new Change(fieldOf(targets.get(i)), user.suffix(targets.get(i)), compute(value), true));
        }
    }

    private Field fieldOf(Write.Target target) throws SQLException {
        Field field = Objects.requireNonNull(
                view.writtenColumn(target.column(), Event.UPDATE).field());
        if (!field.member().isSharded()) {
            throw ViewErrors.referenceColumn(view.relation(), Event.UPDATE, target.column(), field.member());
        }
        return field;
    }

    private void assign(Write.Target target, Expr value) throws SQLException {
        Field field = fieldOf(target);
        String suffix = user.suffix(target);
        // Only in the SET clause itself does a constant take the column's type.
        boolean constant =
                value instanceof Expr.Literal || value instanceof Expr.Placeholder || value instanceof Expr.Default;
        changes.add(new Change(field, suffix, constant ? user.of(value) : compute(user.of(value)), !constant));
    }

    private void writeChanges(Member member) {
        List<Change> own = changesOf(member);
        own.stream().filter(change -> change.field().isShardKey()).forEach(this::forbidMove);
        List<Change> computed = own.stream().filter(Change::computed).toList();
        if (!computed.isEmpty() && !view.shape().identifiesViewRow(member)) {
            // Compared as text, since not every type has an equality.
            forbid(
                    "SELECT FROM %s GROUP BY %s HAVING pg_catalog.count(DISTINCT ROW(%s)::text) > 1"
                            .formatted(MATCHED, member.addressColumns(), SqlText.list(computed, Change::value)),
                    "21000",
                    "UPDATE on view \"%s\" gives one row of \"%s\" two different values"
                            .formatted(view.name(), member.relation().name()),
                    "Several rows of the view share that row, so the new value must be the same for all of them.");
        }
        String assignments = SqlText.list(
                own,
                change ->
                        Quote.name(change.field().column().name()) + change.suffix() + " = " + change.valueIn(CHECKED));
        write(member, "UPDATE " + member.target() + " SET " + assignments + " FROM");
    }

    /** Setting the key to the value that it has is fine, and ORMs do it all the time. */
    private void forbidMove(Change key) {
        Member member = key.field().member();
        forbid(
                "SELECT FROM %s WHERE (%s).%s IS DISTINCT FROM %s"
                        .formatted(
                                MATCHED,
                                member.rowColumn(),
                                Quote.name(key.field().column().name()),
                                key.valueIn(MATCHED)),
                "0A001",
                "the shard key of \"%s\" cannot be changed through join view \"%s\""
                        .formatted(member.relation().name(), view.name()),
                "Update the tables themselves.");
    }

    private boolean changesAJoinColumn() {
        return view.conditions().stream()
                .map(JoinView.Condition::term)
                .filter(Term::joins)
                .anyMatch(term -> changes.stream()
                        .map(Change::field)
                        .anyMatch(field -> !field.isShardKey() && term.reads().contains(field)));
    }

    private List<Change> changesOf(Member member) {
        return changes.stream()
                .filter(change -> change.field().member().equals(member))
                .toList();
    }
}
