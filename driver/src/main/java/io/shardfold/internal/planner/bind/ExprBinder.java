package io.shardfold.internal.planner.bind;

import io.shardfold.internal.metadata.Routine;
import io.shardfold.internal.metadata.code.Reach;
import io.shardfold.internal.sql.Routines;
import io.shardfold.internal.sql.tree.Expr;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Binds the expressions of one block: their names, subqueries and calls. */
final class ExprBinder {
    /**
     * An OID means something else on each server, so these casts are done on home, unless the statement deals in the
     * nodes' own OIDs. They count as volatile, so that their values are not sent to a node either.
     */
    static final Pattern OID_TYPE = Pattern.compile(
            "(pg_catalog\\.)?reg(class|type|proc|procedure|oper|operator|role|namespace|collation)(\\[])?");

    static final Routine OID_LOOKUP = Routine.scalar("regclass", true, Reach.of(Reach.Trait.HOME));

    private final Binder binder;
    private final Block block;
    private final Scope scope;

    ExprBinder(Binder binder, Block block, Scope scope) {
        this.binder = binder;
        this.block = block;
        this.scope = scope;
    }

    void bindAll(List<? extends Expr> exprs) throws SQLException {
        for (Expr expr : exprs) {
            bind(expr);
        }
    }

    /** Without recursion, since a chain of operators can be thousands deep. */
    void bind(@Nullable Expr root) throws SQLException {
        if (root == null) {
            return;
        }
        List<Expr.Call> aggregates = new ArrayList<>();
        Deque<Expr> pending = new ArrayDeque<>(List.of(root));
        while (!pending.isEmpty()) {
            Expr expr = pending.pop();
            List<Expr> operands = expr.operands();
            for (int i = operands.size() - 1; i >= 0; i--) {
                pending.push(operands.get(i));
            }
            bindOne(expr, aggregates);
        }
        for (Expr.Call call : aggregates) {
            Block level = levelOf(call);
            // In FROM and WHERE, it can only be a plain function that shares its name with an aggregate.
            if (!level.isInInput(call.span())) {
                level.aggregates.add(call);
            }
        }
    }

    private void bindOne(Expr expr, List<Expr.Call> aggregates) throws SQLException {
        if (expr instanceof Expr.Name name) {
            scope.resolve(name, block);
            noteOidColumn(name);
            if (name.parts().size() > 1) {
                noteFieldCall(name, name.parts().get(name.parts().size() - 1));
            }
        } else if (expr instanceof Expr.Star star && !star.qualifier().isEmpty()) {
            bindRow(star);
        } else if (expr instanceof Expr.Subquery subquery) {
            Block inner = binder.bind(subquery.query(), Block.Role.SUBQUERY, block, scope);
            inner.subquery = subquery;
            block.subqueries.put(subquery, inner);
            noteOperator(expr, subquery.operator());
        } else if (expr instanceof Expr.Call call) {
            Optional<Routine> routine = Routines.of(binder.map(), call);
            routine.ifPresent(found -> block.calls.add(new Block.Call(call, found)));
            if (call.over() != null) {
                block.windowCalls.add(call);
            } else if (isAggregate(call, routine)) {
                aggregates.add(call);
            }
            if (routine.isEmpty() && call.name().get(0).equals("pg_temp")) {
                block.calls.add(new Block.Call(call, OID_LOOKUP));
            }
        } else if (expr instanceof Expr.Operation operation
                && operation.operator().startsWith(".")) {
            noteFieldCall(expr, operation.operator().substring(1));
        } else if (expr instanceof Expr.Operation operation) {
            noteOperator(expr, operation.operator());
        } else if (expr instanceof Expr.Cast cast
                && OID_TYPE.matcher(cast.type()).matches()
                && !binder.namesTableOid()) {
            block.calls.add(new Block.Call(cast, OID_LOOKUP));
        }
    }

    private static boolean isAggregate(Expr.Call call, Optional<Routine> routine) {
        return routine.filter(Routine::aggregate).isPresent()
                || Set.of("json_arrayagg", "json_objectagg").contains(call.function());
    }

    /** A column of an {@link #OID_TYPE} can meet the catalogs only on home. */
    private void noteOidColumn(Expr.Name name) {
        if (binder.oidColumnsBesideCatalog()
                .contains(name.parts().get(name.parts().size() - 1))) {
            block.calls.add(new Block.Call(name, OID_LOOKUP));
        }
    }

    private void noteOperator(Expr expr, String operator) {
        binder.map()
                .routine(operator.replaceFirst(" (ANY|ALL)$", ""))
                .filter(routine -> !routine.builtIn())
                .ifPresent(routine -> block.calls.add(new Block.Call(expr, routine)));
    }

    /** {@code t.f} and {@code (t).f} call {@code f(t)}, unless there is such a column. */
    private void noteFieldCall(Expr expr, String field) {
        binder.map()
                .routine(field)
                .filter(routine -> !routine.builtIn() && !scope.mayHaveField(field))
                .ifPresent(routine -> block.calls.add(new Block.Call(expr, routine)));
    }

    private void bindRow(Expr.Star star) {
        Scope.Found found = scope.labelled(star.qualifier(), star);
        if (found != null) {
            found.entry().useWholeRow();
            found.block().uses.add(new Block.Use(star, null));
            block.dependOn(found.block());
        }
    }

    /** An aggregate belongs to the nearest block whose columns it names. */
    private Block levelOf(Expr.Call aggregate) {
        for (Block level = block; level != null; level = level.role() == Block.Role.VIEW ? null : level.parent()) {
            if (level.uses.stream().anyMatch(use -> aggregate.span().contains(use.span()))) {
                return level;
            }
        }
        return block;
    }

    /** Binds a predicate and splits it at AND. */
    List<Condition> conditions(@Nullable Expr predicate) throws SQLException {
        bind(predicate);
        return predicate == null
                ? List.of()
                : Exprs.conjuncts(predicate)
                        .map(part -> new Condition(part, equalities(part)))
                        .toList();
    }

    private List<Condition.Equality> equalities(Expr predicate) {
        if (!(predicate instanceof Expr.Operation operation)) {
            return List.of();
        }
        List<Expr> operands = operation.operands();
        return switch (operation.operator()) {
            case "=" -> equalities(Exprs.fields(operands.get(0)), Exprs.fields(operands.get(1)));
            case "AND" ->
                operands.stream()
                        .flatMap(operand -> equalities(operand).stream())
                        .toList();
            case "OR" -> commonEqualities(operands);
            default -> List.of();
        };
    }

    /** What holds in every arm of an OR holds for the whole. */
    private List<Condition.Equality> commonEqualities(List<Expr> arms) {
        List<Condition.Equality> common = new ArrayList<>(equalities(arms.get(0)));
        for (int i = 1; i < arms.size() && !common.isEmpty(); i++) {
            List<Condition.Equality> next = equalities(arms.get(i));
            common.removeIf(equality -> !next.contains(equality) && !next.contains(equality.flipped()));
        }
        return common;
    }

    private List<Condition.Equality> equalities(List<Expr> left, List<Expr> right) {
        List<Condition.Equality> equalities = new ArrayList<>();
        for (int i = 0; i < left.size() && left.size() == right.size(); i++) {
            Var first = block.var(left.get(i));
            Var second = block.var(right.get(i));
            if (first != null && second != null) {
                equalities.add(new Condition.Equality(first, second));
            }
        }
        return equalities;
    }
}
