package io.shardfold.internal.planner.bind;

import io.shardfold.internal.metadata.KeyKind;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Query;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Binds the clauses of one query. */
final class QueryBinder {
    private static final Set<String> GROUPINGS = Set.of("ROW", "ROLLUP", "CUBE", "GROUPING SETS");

    private final Binder binder;
    private final Block block;
    private final Scope outer;
    private Scope scope;

    QueryBinder(Binder binder, Block block, Scope outer) {
        this.binder = binder;
        this.block = block;
        this.outer = outer;
        this.scope = outer;
    }

    void bind(Query query) throws SQLException {
        Query.Body body = query.body();
        if (body instanceof Query.Select select) {
            select(select);
        } else if (body instanceof Query.SetOperation operation) {
            branches(List.of(operation.left(), operation.right()));
        } else if (body instanceof Query.Nested nested) {
            branches(List.of(nested.query()));
        } else {
            values((Query.Values) body);
        }
        for (Query.SortKey key : query.orderBy()) {
            block.sortKeys.add(term(key.expr(), true));
        }
        Query.Limit limit = query.limit();
        if (limit != null) {
            exprs().bind(limit.count());
            exprs().bind(limit.offset());
        }
    }

    private ExprBinder exprs() {
        return new ExprBinder(binder, block, scope);
    }

    private void select(Query.Select select) throws SQLException {
        scope = outer.with(block, new FromBinder(binder, block, outer).bindAll(select.from()));
        block.where.addAll(exprs().conditions(select.where()));
        OutputBinder outputs = new OutputBinder(block, scope);
        for (Query.Item item : select.items()) {
            outputs.add(item, exprs());
        }
        if (select.groupBy() != null) {
            for (Expr key : select.groupBy().keys()) {
                block.keysOfEverySet.addAll(groupKey(key, block.groupKeys));
            }
        }
        exprs().bind(select.having());
        for (Query.Window window : select.windows().values()) {
            exprs().bindAll(window.expressions());
        }
        if (select.distinct() != null) {
            for (Expr key : select.distinct().on()) {
                block.distinctKeys.add(term(key, true));
            }
        }
    }

    /** Binds an entry of GROUP BY, and returns the keys that all of its sets have. */
    private List<Block.Key> groupKey(Expr key, List<Block.Key> keys) throws SQLException {
        if (!(key instanceof Expr.Operation operation && GROUPINGS.contains(operation.operator()))) {
            Block.Key term = term(key, false);
            keys.add(term);
            return List.of(term);
        }
        boolean sets = !Exprs.is(key, "ROW") || key.operands().isEmpty();
        block.groupingSets |= sets;
        List<List<Block.Key>> parts = new ArrayList<>();
        for (Expr operand : operation.operands()) {
            parts.add(groupKey(operand, sets ? block.groupingSetKeys : keys));
        }
        return parts.stream()
                .flatMap(List::stream)
                .filter(one -> !sets
                        || (Exprs.is(key, "GROUPING SETS") && parts.stream().allMatch(set -> hasColumn(set, one))))
                .toList();
    }

    private static boolean hasColumn(List<Block.Key> set, Block.Key key) {
        return set.stream()
                .anyMatch(other -> (key.var() != null && key.var().equals(other.var()))
                        || (key.expr() instanceof Expr.Name one
                                && other.expr() instanceof Expr.Name two
                                && one.parts().equals(two.parts())));
    }

    /** A bare name in ORDER BY is an output's if one has it. In GROUP BY, a column of FROM comes first. */
    private Block.Key term(Expr key, boolean outputsFirst) throws SQLException {
        int position = Exprs.smallNumber(key) - 1;
        if (key instanceof Expr.Name name && name.parts().size() == 1) {
            String bare = name.parts().get(0);
            List<String> names = block.outputs.stream().map(Output::name).toList();
            if (outputsFirst || scope.column(bare) == null) {
                position = names.indexOf(bare);
                boolean mayBeOutput = position < 0 && (block.open || names.contains(OutputBinder.DOUBTFUL));
                boolean mayBeColumn = position >= 0 && !outputsFirst && scope.isUnnamed();
                if (mayBeOutput || mayBeColumn) {
                    exprs().bind(key);
                    block.uncertain = true;
                    return new Block.Key(key, -1, key, null);
                }
            }
        }
        if (position >= block.outputs.size()) {
            return new Block.Key(key, position, null, null);
        }
        if (position >= 0) {
            Output output = block.outputs.get(position);
            return new Block.Key(key, position, output.expr(), output.var());
        }
        exprs().bind(key);
        return new Block.Key(key, -1, key, block.var(key));
    }

    private void branches(List<Query> queries) throws SQLException {
        for (Query query : queries) {
            block.branches.add(binder.bind(query, Block.Role.BRANCH, block, outer));
        }
        Block first = block.branches.get(0);
        block.open = first.open;
        for (int i = 0; i < first.outputs.size(); i++) {
            block.outputs.add(new Output(first.outputs.get(i).name(), null, null, commonKind(i), null));
        }
    }

    private @Nullable KeyKind commonKind(int position) {
        KeyKind kind = block.branches.get(0).outputs.get(position).kind();
        boolean same = block.branches.stream()
                .allMatch(branch -> position < branch.outputs.size()
                        && branch.outputs.get(position).kind() == kind);
        return same ? kind : null;
    }

    private void values(Query.Values values) throws SQLException {
        exprs().bindAll(values.rows());
        Expr.Operation first = values.rows().get(0);
        block.open = !Exprs.fields(first).equals(first.operands());
        for (int i = 1; i <= first.operands().size() && !block.open; i++) {
            block.outputs.add(new Output("column" + i, null, null, null, null));
        }
    }
}
