package io.shardfold.internal.sql.tree;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Visits the parts of a tree, parents first and in text order, without recursion. A part is a {@link Tree}, a
 * {@link Query.Cte}, a {@link Query.Body}, a {@link From} or an {@link Expr}; any of them can be the root.
 */
public final class Walk {
    private final List<Object> parts = new ArrayList<>();

    private Walk() {}

    /** Shows the visitor each part, and goes inside those for which it returns true. */
    public static void visit(Object root, Predicate<Object> visitor) {
        walk(root, visitor);
    }

    /** The number of levels in a tree. */
    public static int height(Object root) {
        return walk(root, part -> true);
    }

    /** Gives the greatest depth that it has reached. It holds no list of its own, since that of VALUES may be huge. */
    private static int walk(Object root, Predicate<Object> visitor) {
        Deque<Iterator<Object>> levels = new ArrayDeque<>();
        levels.push(List.of(root).iterator());
        int height = 0;
        while (!levels.isEmpty()) {
            Iterator<Object> level = levels.element();
            if (!level.hasNext()) {
                levels.pop();
                continue;
            }
            height = Math.max(height, levels.size());
            Object part = level.next();
            List<Object> children = visitor.test(part) ? children(part) : List.of();
            if (!children.isEmpty()) {
                levels.push(children.iterator());
            }
        }
        return height;
    }

    /** All parts of a type, the root and the insides of subqueries included. */
    public static <T> List<T> all(Object root, Class<T> type) {
        List<T> found = new ArrayList<>();
        visit(root, part -> {
            if (type.isInstance(part)) {
                found.add(type.cast(part));
            }
            return true;
        });
        return found;
    }

    /** The calls of an expression or a write, without those in its subqueries, its WITH clause and its FROM. */
    public static List<Expr.Call> ownCalls(Object root) {
        List<Expr.Call> calls = new ArrayList<>();
        visit(root, part -> {
            if (part instanceof Expr.Call call) {
                calls.add(call);
            }
            return !(part instanceof Query || part instanceof Query.Cte || part instanceof From);
        });
        return calls;
    }

    /** The parts directly inside one. */
    public static List<Object> children(Object part) {
        if (part instanceof Query.Values values) {
            return Collections.unmodifiableList(values.rows());
        }
        if (part instanceof Expr expr && !(part instanceof Expr.Subquery)) {
            return Collections.unmodifiableList(expr.operands());
        }
        Walk walk = new Walk();
        if (part instanceof Expr.Subquery subquery) {
            walk.addAll(subquery.left(), subquery.query());
        } else if (part instanceof From from) {
            walk.addInside(from);
        } else if (part instanceof Query.Body body) {
            walk.addInside(body);
        } else if (part instanceof Query.Cte cte) {
            walk.add(cte.body());
        } else {
            walk.addInside((Tree) part);
        }
        return walk.parts;
    }

    private void addInside(From from) {
        if (from instanceof From.Table table) {
            add(table.sample());
        } else if (from instanceof From.Derived derived) {
            add(derived.query());
        } else if (from instanceof From.Functions functions) {
            add(functions.calls());
        } else if (from instanceof From.Join join) {
            addAll(join.left(), join.right(), join.on());
        }
    }

    private void addInside(Query.Body body) {
        if (body instanceof Query.Select select) {
            addAll(select.distinct(), select.items(), select.from(), select.where(), select.groupBy(), select.having());
            select.windows().values().forEach(window -> add(window.expressions()));
        } else if (body instanceof Query.SetOperation operation) {
            addAll(operation.left(), operation.right());
        } else if (body instanceof Query.Nested nested) {
            add(nested.query());
        }
    }

    private void addInside(Tree tree) {
        add(tree.with());
        if (tree instanceof Query query) {
            addAll(query.body(), query.orderBy(), query.limit());
        } else if (tree instanceof Write.Insert insert) {
            addAll(insert.target(), insert.columns(), insert.source(), insert.onConflict(), insert.returning());
        } else if (tree instanceof Write.Update update) {
            addAll(update.target(), update.assignments(), update.from(), update.where(), update.returning());
        } else if (tree instanceof Write.Delete delete) {
            addAll(delete.target(), delete.using(), delete.where(), delete.returning());
        } else if (tree instanceof Write.Merge merge) {
            addAll(merge.target(), merge.source(), merge.on(), merge.clauses(), merge.returning());
        }
    }

    private void addAll(@Nullable Object... pieces) {
        for (Object piece : pieces) {
            add(piece);
        }
    }

    /** Adds a part, or the parts that a list or a clause holds. */
    private void add(@Nullable Object piece) {
        if (piece instanceof Collection<?> list) {
            list.forEach(this::add);
        } else if (piece instanceof Query.With with) {
            add(with.ctes());
        } else if (piece instanceof Query.Distinct distinct) {
            add(distinct.on());
        } else if (piece instanceof Query.Item item) {
            add(item.expr());
        } else if (piece instanceof Query.GroupBy groupBy) {
            add(groupBy.keys());
        } else if (piece instanceof Query.SortKey key) {
            add(key.expr());
        } else if (piece instanceof Query.Limit limit) {
            addAll(limit.count(), limit.offset());
        } else if (piece instanceof Write.Returning returning) {
            add(returning.items());
        } else if (piece instanceof Write.Assignment assignment) {
            addAll(assignment.targets(), assignment.value());
        } else if (piece instanceof Write.Target target) {
            add(target.subscripts());
        } else if (piece instanceof Write.OnConflict conflict) {
            addAll(conflict.keys(), conflict.keyFilter(), conflict.assignments(), conflict.where());
        } else if (piece instanceof Write.When when) {
            addAll(when.condition(), when.assignments(), when.columns(), when.values());
        } else if (piece != null) {
            parts.add(piece);
        }
    }
}
