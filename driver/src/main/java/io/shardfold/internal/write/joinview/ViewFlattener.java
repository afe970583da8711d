package io.shardfold.internal.write.joinview;

import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.NameScope;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Relation.CheckOption;
import io.shardfold.internal.metadata.Relation.Event;
import io.shardfold.internal.metadata.Relation.Placement;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.From;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Walk;
import io.shardfold.internal.write.common.ExpressionNeeds;
import io.shardfold.internal.write.joinview.JoinView.Condition;
import io.shardfold.internal.write.joinview.JoinView.Term;
import io.shardfold.internal.write.joinview.Member.Field;
import io.shardfold.internal.write.view.ViewLayer;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Takes a view apart into a {@link JoinView}, or says why it cannot be written.
 *
 * <p>It reads what {@code pg_get_viewdef} prints, which is easier than SQL at large: there is no {@code *} or NATURAL,
 * a subquery qualifies every column, and it never reuses a name of the query around it.
 */
final class ViewFlattener {
    private final ShardMap map;
    private final Relation top;
    private final Event event;
    private final List<Member> members = new ArrayList<>();
    private final List<Condition> conditions = new ArrayList<>();
    private final JoinShape shape = new JoinShape();

    private ViewFlattener(ShardMap map, Relation top, Event event) {
        this.map = map;
        this.top = top;
        this.event = event;
    }

    static JoinView flatten(ShardMap map, Relation view, Event event) throws SQLException {
        ViewFlattener flattener = new ViewFlattener(map, view, event);
        Map<String, Term> columns = flattener.new Layer(view, CheckOption.NONE).columns();
        JoinShape shape = flattener.shape.complete(flattener.members);
        if (!shape.isColocated()) {
            throw ViewErrors.notWritable(view, event, "It does not join its sharded tables on their shard keys.");
        }
        return new JoinView(view, List.copyOf(flattener.members), List.copyOf(flattener.conditions), columns, shape);
    }

    /** An entry of FROM by which expressions can name columns. {@code row} stands for all of them, if anything can. */
    private record Range(
            String label,
            Map<String, Term> columns,
            @Nullable Term row) {}

    /** One view of the stack. */
    private final class Layer {
        private final Relation view;
        private final ViewLayer query;
        private final List<Range> ranges = new ArrayList<>();

        Layer(Relation view, CheckOption above) throws SQLException {
            this.view = view;
            this.query = ViewLayer.of(map, view, above)
                    .filter(ViewLayer::rowForRow)
                    .orElseThrow(
                            () -> notWritable(
                                    "uses WITH, DISTINCT, grouping, LIMIT, a set operation, or an aggregate, window or set-returning function"));
        }

        Map<String, Term> columns() throws SQLException {
            Query.Select select = query.select();
            if (view.triggers().contains(event)) {
                throw notWritable("has an INSTEAD OF trigger or a rule, which a write through the join would bypass");
            }
            for (From from : select.from()) {
                add(from);
            }
            addConditions(select.where());
            Map<String, Term> columns = new LinkedHashMap<>();
            for (int i = 0; i < view.columns().size(); i++) {
                Column column = view.columns().get(i);
                columns.put(column.name(), term(select.items().get(i).expr()).withDefault(column.defaultSql()));
            }
            return columns;
        }

        private void add(From from) throws SQLException {
            if (from instanceof From.Table table && table.sample() == null) {
                ranges.add(range(table));
            } else if (from instanceof From.Join join && join.kind() != From.Join.Kind.INNER) {
                throw notWritable("has an outer join");
            } else if (from instanceof From.Join join && join.alias() == null && join.usingAlias() == null) {
                addJoin(join);
            } else {
                throw notWritable("reads a subquery, a function, a sample or a join with an alias");
            }
        }

        private void addJoin(From.Join join) throws SQLException {
            int left = ranges.size();
            add(join.left());
            int right = ranges.size();
            add(join.right());
            addConditions(join.on());
            for (String name : join.using()) {
                Term a = find(ranges.subList(left, right), name).orElseThrow();
                Term b = find(ranges.subList(right, ranges.size()), name).orElseThrow();
                Set<Field> reads = new HashSet<>(a.reads());
                reads.addAll(b.reads());
                addCondition(new Term(a.sql() + " = " + b.sql(), reads, null, null, a.central() || b.central()));
                shape.equate(a.field(), b.field());
            }
        }

        private Range range(From.Table table) throws SQLException {
            Relation relation = map.resolve(table.name(), NameScope.QUALIFIED)
                    .filter(found -> found.placement() != Placement.LOCAL)
                    .orElseThrow(() ->
                            notWritable("reads \"" + String.join(".", table.name()) + "\", which is only on home"));
            if (relation.view() != null && relation.placement() == Placement.SHARDED) {
                return range(
                        table,
                        relation,
                        List.copyOf(new Layer(relation, query.check()).columns().values()),
                        null);
            }
            Member member = new Member(members.size() + 1, relation, table.only());
            members.add(member);
            Term row = new Term(member.alias(), Set.copyOf(member.fields()), null, null, false);
            return range(table, relation, member.fields().stream().map(Term::of).toList(), row);
        }

        private static Range range(From.Table table, Relation relation, List<Term> terms, @Nullable Term row) {
            List<String> names = ViewLayer.columnNames(table, relation);
            Map<String, Term> columns = new HashMap<>();
            for (int i = 0; i < names.size(); i++) {
                columns.putIfAbsent(names.get(i), terms.get(i));
            }
            return new Range(table.label(), columns, row);
        }

        private void addConditions(@Nullable Expr expr) throws SQLException {
            if (expr instanceof Expr.Operation and && and.operator().equals("AND")) {
                for (Expr operand : and.operands()) {
                    addConditions(operand);
                }
            } else if (expr != null) {
                addCondition(term(expr));
                if (expr instanceof Expr.Operation equal && equal.operator().equals("=")) {
                    noteEquality(equal.operands().get(0), equal.operands().get(1));
                    noteEquality(equal.operands().get(1), equal.operands().get(0));
                }
            }
        }

        private void addCondition(Term term) {
            conditions.add(new Condition(term, query.check() == CheckOption.NONE ? null : view.name()));
        }

        private void noteEquality(Expr left, Expr right) throws SQLException {
            Field field = comparedField(left);
            if ((right instanceof Expr.Cast cast ? cast.operand() : right) instanceof Expr.Literal) {
                shape.pin(field);
            } else {
                shape.equate(field, comparedField(right));
            }
        }

        /** Looks past the casts that PostgreSQL adds to compare a varchar or a domain. */
        private @Nullable Field comparedField(Expr expr) throws SQLException {
            if (!(expr instanceof Expr.Cast cast)) {
                return term(expr).field();
            }
            Field field = term(cast.operand()).field();
            String type = field == null ? "" : field.column().plainType();
            return cast.type().equals(type) || (cast.type().equals("text") && type.equals("character varying"))
                    ? field
                    : null;
        }

        private Term term(Expr expr) throws SQLException {
            if (expr instanceof Expr.Name name) {
                return resolve(name, false).orElseThrow(() -> notWritable("reads a system column"));
            }
            Splice text = new Splice(query.sql());
            Set<Field> reads = new HashSet<>();
            boolean central = ExpressionNeeds.of(map, NameScope.QUALIFIED, expr).central();
            List<Query> subqueries = Walk.all(expr, Query.class);
            for (Expr part : Walk.all(expr, Expr.class)) {
                Term inner = resolve(part, subqueries.stream().anyMatch(subquery -> subquery.span()
                                .contains(part.span())))
                        .orElse(null);
                if (inner != null) {
                    text.replace(part.span(), inner.sql());
                    reads.addAll(inner.reads());
                    central |= inner.central();
                }
            }
            return new Term('(' + text.text(expr.span()) + ')', reads, null, null, central);
        }

        /** What an expression names among this view's ranges, if it is such a name. */
        private Optional<Term> resolve(Expr expr, boolean inSubquery) throws SQLException {
            if (expr instanceof Expr.Name name && name.parts().size() == 1) {
                return inSubquery ? Optional.empty() : find(ranges, name.parts().get(0));
            }
            List<String> parts = expr instanceof Expr.Name name
                    ? name.parts()
                    : expr instanceof Expr.Star star ? star.qualifier() : List.of();
            for (Range range : ranges) {
                if (!parts.isEmpty() && range.label().equals(parts.get(0))) {
                    Term found = expr instanceof Expr.Star
                            ? range.row()
                            : range.columns().get(parts.get(1));
                    if (found == null) {
                        throw notWritable("reads a system column, or a whole row of another view");
                    }
                    return Optional.of(found);
                }
            }
            return Optional.empty();
        }

        private static Optional<Term> find(List<Range> among, String name) {
            return among.stream()
                    .flatMap(range -> Stream.ofNullable(range.columns().get(name)))
                    .findFirst();
        }

        private SQLException notWritable(String fault) {
            return ViewErrors.notWritable(top, event, "View \"%s\" %s.".formatted(view.name(), fault));
        }
    }
}
