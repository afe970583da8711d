package io.shardfold.internal.planner.stage;

import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.plan.Plan;
import io.shardfold.internal.planner.analysis.BoundStatement;
import io.shardfold.internal.planner.analysis.ColumnType;
import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.ColumnNames;
import io.shardfold.internal.planner.bind.Condition;
import io.shardfold.internal.planner.bind.Exprs;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.planner.bind.Var;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Query;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/**
 * Computes a correlated aggregate once for all keys.
 *
 * <p>In {@code (SELECT avg(price) FROM sale WHERE sale.part = outer.part)}, a table that is not beside the outer row
 * would be staged whole, and then scanned without an index for each outer row. Instead the nodes group it by
 * {@code part}, the groups are staged as one JSON object, and each outer row looks its own up. A key without rows is not
 * in the object, and gives NULL, or 0 for a count, as an aggregate over no rows does.
 */
final class LookUpAggregates {
    private static final Set<String> AGGREGATES = Set.of("count", "sum", "avg", "min", "max");

    private final BoundStatement statement;
    private final Block block;
    private final List<String> innerKeys = new ArrayList<>();
    private final List<String> outerKeys = new ArrayList<>();
    private final List<String> filters = new ArrayList<>();

    private LookUpAggregates(BoundStatement statement, Block block) {
        this.statement = statement;
        this.block = block;
    }

    /** Rewrites the first subquery that one of these tables would be staged for. */
    static Optional<Plan> apply(BoundStatement statement, Collection<Range> staged) throws SQLException {
        for (Range table : staged) {
            LookUpAggregates rule = new LookUpAggregates(statement, table.block());
            if (rule.hasShape() && rule.splitWhere()) {
                return rule.rewrite();
            }
        }
        return Optional.empty();
    }

    /**
     * Rows of keys that nobody asks for are now read too, so nothing that can fail on a row is allowed in the
     * aggregates or in FROM. Conditions are fine, since PostgreSQL does not promise their order either.
     */
    private boolean hasShape() {
        Query.Select select = block.select();
        return select != null
                && block.subquery() != null
                && select.items().size() == 1
                && select.groupBy() == null
                && select.having() == null
                && select.distinct() == null
                && select.windows().isEmpty()
                && block.tree().with() == null
                && block.children().stream()
                        .allMatch(child -> child.subquery() != null && TableFilters.runsAnywhere(child))
                && block.ranges().stream().allMatch(range -> range.cte() == null && range.kind() != Range.Kind.FUNCTION)
                && block.sortKeys().isEmpty()
                && !block.isUncertain()
                && !block.isInView()
                && !block.aggregates().isEmpty()
                && !block.callsVolatile()
                && block.aggregates().stream().allMatch(this::isPlain)
                && select.from().stream().allMatch(this::isOwn);
    }

    /** A user's aggregate of the same name may give anything for no rows, and {@code t.f} may call a function. */
    private boolean isPlain(Expr.Call aggregate) {
        return AGGREGATES.contains(aggregate.function())
                && aggregate.operands().stream().allMatch(operand -> operand instanceof Expr.Name && isOwn(operand))
                && block.callsIn(aggregate.span())
                        .allMatch(call -> call.routine().builtIn());
    }

    private boolean isOwn(Object part) {
        return Exprs.outsideSubqueries(part).stream().allMatch(expr -> {
            Var var = block.var(expr);
            return !(expr instanceof Expr.Name || expr instanceof Expr.Star)
                    || (var != null && var.block().equals(block));
        });
    }

    /** The keys must be of a kind whose equal values have equal text. */
    private boolean splitWhere() {
        for (Condition condition : block.where()) {
            Expr test = Objects.requireNonNull(condition.expr());
            if (isOwn(test)) {
                filters.add("(" + statement.text(test) + ")");
                continue;
            }
            List<Expr> sides = test.operands();
            if (!Exprs.is(test, "=")
                    || !sides.stream().allMatch(Expr.Name.class::isInstance)
                    || condition.equalities().isEmpty()
                    || !condition.equalities().get(0).hashesAlike()
                    || isOwn(sides.get(0)) == isOwn(sides.get(1))) {
                return false;
            }
            int inner = isOwn(sides.get(0)) ? 0 : 1;
            innerKeys.add(statement.text(sides.get(inner)));
            outerKeys.add(statement.text(sides.get(1 - inner)));
            filters.add(statement.text(sides.get(inner)) + " IS NOT NULL");
        }
        return !innerKeys.isEmpty();
    }

    private Optional<Plan> rewrite() throws SQLException {
        Query.Select select = Objects.requireNonNull(block.select());
        String from = " FROM " + statement.text(select.fromSpan());
        List<String> aggregates = statement.texts(block.aggregates());

        List<ColumnType> types = statement.describe("SELECT " + String.join(", ", aggregates) + from);
        // A cast to text would take the padding off a char(n).
        if (types.stream()
                .anyMatch(type -> !type.canTravel() || type.collation() != null || "bpchar".equals(type.sql()))) {
            return Optional.empty();
        }
        for (Range table : block.ranges()) {
            filters.addAll(
                    table.isPaddedIn(block.input()) || block.hasAliasedJoin()
                            ? List.of()
                            : ImpliedConstants.of(statement, table));
        }
        String keys = String.join(", ", innerKeys);
        String values = "CAST(" + String.join(" AS text), CAST(", aggregates) + " AS text)";
        String grouped = "SELECT CAST(ROW(%1$s) AS text), ARRAY[%2$s]%3$s WHERE %4$s GROUP BY %1$s"
                .formatted(keys, values, from, String.join(" AND ", filters));
        String groups = "(SELECT jsonb_object_agg(key, value) FROM (" + grouped + ") AS groups (key, value))";
        Splice item = statement.splice();
        String found = statement.context.names().invent("found");
        for (int i = 0; i < aggregates.size(); i++) {
            Expr.Call call = block.aggregates().get(i);
            String value = types.get(i).read(found + " ->> " + i);
            item.replace(
                    call.span(), call.function().equals("count") ? " coalesce(" + value + ", 0) " : " " + value + " ");
        }
        Query.Item only = select.items().get(0);
        String output = item.text(only.expr().span()) + " AS " + Quote.name(ColumnNames.of(only));
        String lookup = "SELECT %s FROM (SELECT %s -> CAST(ROW(%s) AS text) OFFSET 0) AS %4$s (%4$s) "
                .formatted(output, groups, String.join(", ", outerKeys), found);
        return statement.replan(statement.splice().replace(select.span(), lookup));
    }
}
