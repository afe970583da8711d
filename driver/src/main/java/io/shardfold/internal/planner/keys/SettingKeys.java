package io.shardfold.internal.planner.keys;

import io.shardfold.internal.metadata.KeyKind;
import io.shardfold.internal.metadata.Routine;
import io.shardfold.internal.metadata.RoutineBody;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.metadata.code.SettingUses;
import io.shardfold.internal.plan.Route;
import io.shardfold.internal.planner.bind.KeyTypes;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.plpgsql.Program;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.Query;
import io.shardfold.internal.sql.tree.Tree;
import io.shardfold.internal.sql.tree.Walk;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** Recognizes the ways in which applications take their tenant from a setting. */
final class SettingKeys {
    private SettingKeys() {}

    /**
     * The setting whose value an expression is, or else NULL: {@code current_setting} under casts that keep a key,
     * NULLIF, a subquery, or a function that does nothing else.
     */
    static Optional<Route.Key> of(Expr expr, KeyKind kind, ShardMap map) {
        return nameOf(expr, kind, map, kind == KeyKind.TEXT)
                .map(name -> new Route.Setting(kind, name.toLowerCase(Locale.ROOT)));
    }

    private static Optional<String> nameOf(Expr expr, KeyKind kind, ShardMap map, boolean isCast) {
        if (expr instanceof Expr.Cast cast) {
            return KeyTypes.keeps(cast.type(), kind) ? nameOf(cast.operand(), kind, map, true) : Optional.empty();
        }
        if (expr instanceof Expr.Subquery subquery && subquery.kind() == Expr.Subquery.Kind.SCALAR) {
            return onlyItem(subquery.query()).flatMap(item -> nameOf(item, kind, map, isCast));
        }
        if (!(expr instanceof Expr.Call call)) {
            return Optional.empty();
        }
        if (call.arguments().isEmpty()) {
            return resultOf(call, map)
                    .filter(result -> Walk.all(result, Expr.Call.class).stream()
                            .noneMatch(inner -> inner.arguments().isEmpty()))
                    .flatMap(result -> nameOf(result, kind, map, kind == KeyKind.TEXT));
        }
        Expr first = call.arguments().get(0);
        if (call.function().equals("nullif")) {
            return nameOf(first, kind, map, isCast);
        }
        boolean reads = isCast
                && call.function().equals(SettingUses.READER)
                && map.routine(SettingUses.READER).filter(Routine::builtIn).isPresent();
        return reads
                        && (first instanceof Expr.Cast cast ? cast.operand() : first) instanceof Expr.Literal name
                        && name.value().contains(".")
                ? Optional.of(name.value())
                : Optional.empty();
    }

    private static Optional<Expr> onlyItem(Tree tree) {
        return tree instanceof Query query
                        && query.body() instanceof Query.Select select
                        && select.from().isEmpty()
                        && select.items().size() == 1
                ? Optional.of(select.items().get(0).expr())
                : Optional.empty();
    }

    /** The expression that is all of a function's body. */
    private static Optional<Expr> resultOf(Expr.Call call, ShardMap map) {
        List<RoutineBody> bodies = map.routine(call.function())
                .filter(routine -> !routine.builtIn())
                .map(Routine::bodies)
                .orElse(List.of());
        if (bodies.size() != 1
                || !bodies.get(0).language().equals("sql")
                || bodies.get(0).setsSettings()) {
            return Optional.empty();
        }
        try {
            List<String> statements = Program.parse("sql", bodies.get(0).text()).statements();
            return statements.size() == 1
                    ? onlyItem(Source.canonical(statements.get(0)).tree())
                    : Optional.empty();
        } catch (SQLException unreadable) {
            return Optional.empty();
        }
    }
}
