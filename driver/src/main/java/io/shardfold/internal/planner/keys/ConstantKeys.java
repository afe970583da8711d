package io.shardfold.internal.planner.keys;

import io.shardfold.internal.metadata.KeyKind;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.plan.Route;
import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Condition;
import io.shardfold.internal.planner.bind.Exprs;
import io.shardfold.internal.planner.bind.KeyTypes;
import io.shardfold.internal.planner.bind.Output;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.planner.bind.Var;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.tree.Expr;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The constants that bound a statement's shard keys, and so the route that it can take.
 *
 * <p>A column is bounded by {@code =}, {@code IN}, {@code = ANY} and {@code IS NULL}, and by an OR that bounds it in every
 * arm. The value is a literal, a parameter or a setting, perhaps cast to the key's type. No expression is evaluated. {@link KeyFlow}
 * carries the bound on to other columns.
 */
public final class ConstantKeys {
    /** Values that a column is compared to, before its kind is known to make them shard keys. */
    private record Compared(Var var, Set<Route.Key> keys) {}

    private final Source sql;
    private final ShardMap map;
    private final KeyFlow flow;
    private final Map<Object, Set<Route.Key>> bounds = new HashMap<>();

    /** Keys that are found through a claim cost a round trip, so they are used only where no shard key is given. */
    public ConstantKeys(
            Source sql, ShardMap map, Block top, KeyFlow flow, boolean useClaims, Map<Var, Set<Route.Key>> byPolicy) {
        this.sql = sql;
        this.map = map;
        this.flow = flow;
        List<Compared> direct = new ArrayList<>();
        List<Compared> claimed = new ArrayList<>();
        for (Block block : top.all()) {
            for (Filter filter : Filter.allOf(block)) {
                for (Condition condition : filter.conditions()) {
                    pins(condition.expr(), filter).forEach((var, keys) -> direct.add(new Compared(var, keys)));
                }
                if (useClaims) {
                    filter.narrowed().forEach(range -> uniqueRow(range, filter).ifPresent(claimed::add));
                }
            }
        }
        direct.sort(Comparator.comparingInt(ConstantKeys::breadth));
        direct.forEach(pin -> spread(pin.var, pin.keys));
        top.all().forEach(this::spreadConstantOutputs);
        byPolicy.forEach(this::spread);
        claimed.forEach(pin -> spread(pin.var, pin.keys));
    }

    public ConstantKeys(Source sql, ShardMap map, Block top, KeyFlow flow) {
        this(sql, map, top, flow, false, Map.of());
    }

    private void spread(Object start, Set<Route.Key> keys) {
        flow.spread(start, keys, bounds, to -> true);
    }

    private static int breadth(Compared pin) {
        return pin.keys.stream()
                .mapToInt(key -> key instanceof Route.ShardKey one && !one.many() ? 1 : 100)
                .sum();
    }

    private void spreadConstantOutputs(Block block) {
        for (int i = 0; i < block.outputs().size(); i++) {
            Output output = block.outputs().get(i);
            KeyFlow.OutputAt position = new KeyFlow.OutputAt(block, i);
            if (output.expr() != null && output.kind() != null) {
                key(output.expr(), output.kind(), block).ifPresent(key -> spread(position, Set.of(key)));
            }
        }
    }

    /** The keys that bound all these tables; empty if one of them has no bound. */
    public Optional<Set<Route.Key>> of(Collection<Range> tables) {
        Set<Route.Key> keys = new LinkedHashSet<>();
        for (Range table : tables) {
            Set<Route.Key> bound = bounds.get(table.key());
            if (bound == null || table.isShare()) {
                return Optional.empty();
            }
            keys.addAll(bound);
        }
        return Optional.of(keys);
    }

    /** The keys that bound an expression in a block's text. */
    public Optional<Set<Route.Key>> of(Expr expr, KeyKind kind, Block block) {
        Var var = block.var(expr);
        if (var != null) {
            return var.kind() == kind ? Optional.ofNullable(bounds.get(var)) : Optional.empty();
        }
        return key(expr, kind, block).map(Set::of);
    }

    /** The columns that a predicate allows only some constant values in. */
    private Map<Var, Set<Route.Key>> pins(@Nullable Expr predicate, Filter filter) {
        Map<Var, Set<Route.Key>> pins = new LinkedHashMap<>();
        if (!(predicate instanceof Expr.Operation operation)) {
            return pins;
        }
        List<Expr> operands = operation.operands();
        switch (operation.operator()) {
            case "=" -> {
                pins.putAll(among(operands.get(0), operands.subList(1, 2), filter));
                pins.putAll(among(operands.get(1), operands.subList(0, 1), filter));
            }
            case "IN" -> pins.putAll(among(operands.get(0), operands.subList(1, operands.size()), filter));
            case "= ANY" -> pins.putAll(inArray(operands.get(0), operands.get(1), filter));
            case "IS NULL" -> {
                Var var = filter.block().var(operands.get(0));
                Range range = var == null ? null : var.range();
                if (var != null && range != null && var.equals(range.key()) && filter.appliesEarlyTo(range)) {
                    KeyKind kind = Objects.requireNonNull(var.kind());
                    pins.put(var, Set.of(new Route.ShardKey(kind, new Route.Fixed(null), false)));
                }
            }
            case "AND" -> operands.forEach(operand -> pins(operand, filter).forEach(pins::putIfAbsent));
            case "OR" -> pins.putAll(inEveryArm(operands, filter));
            default -> {}
        }
        return pins;
    }

    private Map<Var, Set<Route.Key>> inEveryArm(List<Expr> arms, Filter filter) {
        Map<Var, Set<Route.Key>> common = null;
        List<Route.Key> switches = new ArrayList<>();
        for (Expr arm : arms) {
            if (Exprs.is(arm, "IS NULL") && uncast(arm.operands().get(0)) instanceof Expr.Placeholder parameter) {
                switches.add(new Route.UnlessNull(new Route.Bound(parameter.number())));
                continue;
            }
            Map<Var, Set<Route.Key>> pins = pins(arm, filter);
            if (common == null) {
                common = pins;
                common.replaceAll((var, keys) -> new LinkedHashSet<>(keys));
            } else {
                common.keySet().retainAll(pins.keySet());
                common.forEach((var, keys) -> keys.addAll(pins.getOrDefault(var, Set.of())));
            }
        }
        if (common == null) {
            return Map.of();
        }
        common.values().forEach(keys -> keys.addAll(switches));
        return common;
    }

    private static Expr uncast(Expr expr) {
        return expr instanceof Expr.Cast cast ? uncast(cast.operand()) : expr;
    }

    /** A column, or a row of them, is among these values or rows. */
    private Map<Var, Set<Route.Key>> among(Expr left, List<Expr> values, Filter filter) {
        Map<Var, Set<Route.Key>> pins = new LinkedHashMap<>();
        List<Expr> fields = Exprs.fields(left);
        for (int i = 0; i < fields.size(); i++) {
            Var var = filter.block().var(fields.get(i));
            KeyKind kind = var == null ? null : var.kind();
            if (var == null || kind == null || !filter.narrows(var)) {
                continue;
            }
            List<Route.Key> keys = new ArrayList<>();
            for (Expr value : values) {
                List<Expr> row = Exprs.fields(value);
                if (row.size() == fields.size()) {
                    key(row.get(i), kind, filter.block()).ifPresent(keys::add);
                }
            }
            if (keys.size() == values.size()) {
                pins.put(var, new LinkedHashSet<>(keys));
            }
        }
        return pins;
    }

    private Map<Var, Set<Route.Key>> inArray(Expr left, Expr array, Filter filter) {
        Var var = filter.block().var(left);
        KeyKind kind = var == null ? null : var.kind();
        if (var == null || kind == null || !filter.narrows(var)) {
            return Map.of();
        }
        Expr bare =
                array instanceof Expr.Cast cast && KeyTypes.keeps(cast.type().replaceFirst(" ?\\[]$", ""), kind)
                        ? cast.operand()
                        : array;
        if (bare instanceof Expr.Placeholder parameter) {
            return Map.of(var, Set.of(new Route.ShardKey(kind, new Route.Bound(parameter.number()), true)));
        }
        return Exprs.is(bare, "ARRAY") && !bare.operands().isEmpty() ? among(left, bare.operands(), filter) : Map.of();
    }

    /**
     * A table is bounded to one node if constants fill a key that is unique across nodes: its own, or that of a parent
     * whose shard key it shares.
     */
    private Optional<Compared> uniqueRow(Range range, Filter filter) {
        Relation table = range.relation();
        Var shardKey = range.key();
        if (table == null || shardKey == null) {
            return Optional.empty();
        }
        Stream<Route.Key> ofParents = table.foreignKeys().stream()
                .filter(key -> key.widened() && key.trusted())
                .flatMap(key -> map.relation(key.parent()).stream()
                        .flatMap(parent -> uniqueRows(range, filter, parent, key.parentColumns(), key.columns())));
        return Stream.concat(uniqueRows(range, filter, table, table.columnNames(), table.columnNames()), ofParents)
                .findFirst()
                .map(key -> new Compared(shardKey, Set.of(key)));
    }

    /** Each of {@code columns}, in the table with the key, equals the range's column in the same place of {@code own}. */
    private Stream<Route.Key> uniqueRows(
            Range range, Filter filter, Relation table, List<String> columns, List<String> own) {
        return table.uniqueKeys().stream()
                .filter(key -> key.claimed()
                        && key.trusted()
                        && !key.columns().isEmpty()
                        && columns.containsAll(key.columns()))
                .flatMap(key -> {
                    List<Var> vars = range.varsOf(key.columns().stream()
                            .map(column -> own.get(columns.indexOf(column)))
                            .toList());
                    List<Route.ShardKey> values = vars.stream()
                            .flatMap(var -> onlyValue(var, filter).stream())
                            .toList();
                    boolean sameKinds = IntStream.range(0, vars.size())
                            .allMatch(i -> vars.get(i).kind()
                                    == KeyTypes.of(
                                            table,
                                            table.column(key.columns().get(i)).orElseThrow()));
                    return values.size() == vars.size() && sameKinds
                            ? Stream.<Route.Key>of(new Route.UniqueRow(
                                    table, key, values, isPlain(filter.block(), range.knownRelation())))
                            : Stream.empty();
                });
    }

    private static boolean isPlain(Block block, Relation table) {
        return block.parent() == null
                && block.children().isEmpty()
                && block.ranges().size() == 1
                && !block.isAggregated()
                && (block.target() == null || table.triggers().isEmpty());
    }

    private Optional<Route.ShardKey> onlyValue(Var var, Filter filter) {
        return filter.conditions().stream()
                .map(condition -> List.copyOf(pins(condition.expr(), filter).getOrDefault(var, Set.of())))
                .filter(keys -> keys.size() == 1 && keys.get(0) instanceof Route.ShardKey one && !one.many())
                .map(keys -> (Route.ShardKey) keys.get(0))
                .findFirst();
    }

    private Optional<Route.Key> key(Expr expr, KeyKind kind, Block block) {
        return value(expr, kind, block.isInView() ? null : sql)
                .<Route.Key>map(value -> new Route.ShardKey(kind, value, false))
                .or(() -> SettingKeys.of(expr, kind, map));
    }

    /**
     * The constant or parameter that an expression is, looking through casts that keep a key of this kind.
     *
     * @param sql the statement whose text it is in, or null for a view's
     */
    public static Optional<Route.Value> value(Expr expr, KeyKind kind, @Nullable Source sql) {
        if (expr instanceof Expr.Cast cast) {
            boolean mayConvert = kind == KeyKind.ENUM && cast.operand() instanceof Expr.Cast;
            return KeyTypes.keeps(cast.type(), kind) && !mayConvert
                    ? value(cast.operand(), kind, sql)
                    : Optional.empty();
        }
        if (expr instanceof Expr.Placeholder parameter) {
            return Optional.of(new Route.Bound(parameter.number()));
        }
        if (!(expr instanceof Expr.Literal literal)) {
            return Optional.empty();
        }
        boolean number = literal.kind() == Expr.Literal.Kind.NUMBER;
        if (literal.kind() == Expr.Literal.Kind.NULL) {
            return Optional.of(new Route.Fixed(null));
        }
        if (!Source.isConstant(literal)) {
            return Optional.empty();
        }
        return Optional.of(
                sql == null
                        ? new Route.Fixed(number ? new BigDecimal(literal.value()) : literal.value())
                        : new Route.Constant(
                                sql.constantIndex(literal.span()),
                                number && literal.value().startsWith("-")));
    }
}
