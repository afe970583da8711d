package io.shardfold.internal.planner.keys;

import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.ForeignKey;
import io.shardfold.internal.metadata.KeyKind;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.planner.bind.Block;
import io.shardfold.internal.planner.bind.Condition;
import io.shardfold.internal.planner.bind.Exprs;
import io.shardfold.internal.planner.bind.Input;
import io.shardfold.internal.planner.bind.Output;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.planner.bind.Var;
import io.shardfold.internal.sql.tree.Expr;
import io.shardfold.internal.sql.tree.From;
import io.shardfold.internal.sql.tree.Query;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Derives from trusted constraints which columns tell a block's rows apart, and so also when it has at most one row.
 *
 * <p>It asks what two rows have in common if they agree on some columns. If those hold a table's primary key, the two
 * came from one row of that table, and agree on all its columns. If {@code o.customer_id = c.id} is a condition, they
 * then agree on {@code c.id} too, and so came from one customer. When that is so for every range, they are one row.
 *
 * <p>A UNIQUE column can hold many NULLs, so it counts only where it is NOT NULL or an equality has removed them.
 */
public final class Uniqueness {
    private final Block block;
    private final Set<Var> agreed = new HashSet<>();
    private final Set<Var> notNull = new HashSet<>();
    private final Set<Range> settled = new HashSet<>();
    private final Set<String> used;

    private Uniqueness(Block block, Collection<Var> columns, Set<String> used) {
        this.block = block;
        this.agreed.addAll(columns);
        this.used = used;
    }

    /** The trusted unique keys of a table, with their names. */
    static Map<Set<Var>, String> declared(Range table) {
        Relation relation = table.relation();
        Map<Set<Var>, String> keys = new LinkedHashMap<>();
        if (relation != null && table.kind() == Range.Kind.TABLE) {
            relation.uniqueKeys().stream()
                    .filter(key -> key.trusted() && !key.columns().isEmpty())
                    .forEach(key -> keys.putIfAbsent(Set.copyOf(table.varsOf(key.columns())), key.name()));
        }
        return keys;
    }

    /**
     * The constraints by which no two rows that pass FROM and WHERE agree on these columns, if that can be shown.
     *
     * @param ignoringNullsIn columns whose NULLs do not matter to the caller
     */
    public static Optional<Set<String>> ofInput(Block block, Collection<Var> columns, Collection<Var> ignoringNullsIn) {
        Uniqueness proof = new Uniqueness(block, columns, new LinkedHashSet<>());
        proof.notNull.addAll(ignoringNullsIn);
        return proof.inputIsUnique() ? Optional.of(proof.used) : Optional.empty();
    }

    /** The same for the rows of a SELECT before its DISTINCT and LIMIT. */
    public static Optional<Set<String>> ofRows(Block block, Collection<Var> columns) {
        Uniqueness proof = new Uniqueness(block, columns, new LinkedHashSet<>());
        return proof.rowsAreUnique() ? Optional.of(proof.used) : Optional.empty();
    }

    /** The constraints by which at most one row of a range matches any row of the other side of a join. */
    public static Optional<Set<String>> ofMatch(Input.Join join, Range range) {
        Uniqueness proof = new Uniqueness(range.block(), List.of(), new LinkedHashSet<>());
        join.ranges().stream()
                .filter(other -> !other.equals(range))
                .forEach(other -> proof.agreed.addAll(other.vars()));
        proof.apply(join.conditions(), true);
        return proof.hasAgreedKey(range) || proof.hasUniqueBody(range) ? Optional.of(proof.used) : Optional.empty();
    }

    /** The foreign key by which every row of the other side of an inner join has exactly one match in this range. */
    public static Optional<ForeignKey> ofExactMatch(Input.Join join, Range parent) {
        List<Condition.Equality> stated = Condition.bothWays(join.conditions());
        boolean onlyEqualities = join.conditions().stream()
                .allMatch(condition -> condition.expr() == null
                        || (Exprs.is(condition.expr(), "=")
                                && condition.expr().operands().stream().allMatch(Expr.Name.class::isInstance)
                                && condition.equalities().size() == 1));
        for (Range child : join.ranges()) {
            Optional<ForeignKey> key = child.equals(parent) || child.isPaddedIn(join) || !onlyEqualities
                    ? Optional.empty()
                    : Equalities.joining(child, parent, stated);
            if (key.isPresent()
                    && key.get().columns().size() == join.conditions().size()
                    && child.varsOf(key.get().columns()).stream().allMatch(Nulls::isNeverInRange)) {
                return key;
            }
        }
        return Optional.empty();
    }

    private boolean rowsAreUnique() {
        if (block.select() == null || block.multipliesRows() || block.hasGroupingSets()) {
            return false;
        }
        boolean unique = inputIsUnique();
        return unique
                || (block.isAggregated() && block.groupKeys().stream().allMatch(key -> agreed.contains(key.var())));
    }

    private boolean inputIsUnique() {
        for (int size = -1; size != agreed.size() + settled.size(); ) {
            size = agreed.size() + settled.size();
            apply(block.where(), true);
            for (Input.Join join : block.joins()) {
                apply(join);
            }
            block.ranges().forEach(this::settle);
        }
        return settled.containsAll(block.ranges());
    }

    private void apply(Input.Join join) {
        List<Range> preserved = new ArrayList<>(join.ranges());
        preserved.removeAll(join.padded());
        boolean padded = join.ranges().stream().anyMatch(range -> range.isPaddedIn(block.input()));
        if (join.kind() == From.Join.Kind.INNER) {
            // Where an outer join above pads this one, a column is its constant or NULL.
            apply(join.conditions(), !padded);
        } else if (join.kind() != From.Join.Kind.FULL
                && settled.containsAll(preserved)
                && join.padded().size() == 1) {
            // One preserved row has one match or none, so the two rows share that too.
            Range other = join.padded().get(0);
            ofMatch(join, other).ifPresent(constraints -> {
                used.addAll(constraints);
                settled.add(other);
                agreed.addAll(other.vars());
            });
        }
    }

    private void apply(List<Condition> conditions, boolean withConstants) {
        for (Condition.Equality equality : Condition.bothWays(conditions)) {
            notNull.add(equality.left());
            boolean sameEquality = equality.hashesAlike() || isPlain(equality.left(), equality.right());
            if (sameEquality
                    && (agreed.contains(equality.left())
                            || (withConstants && !equality.left().block().equals(block)))) {
                agreed.add(equality.right());
            }
        }
        for (Condition condition : conditions) {
            Expr test = condition.expr();
            for (int side = 0; withConstants && test != null && Exprs.is(test, "=") && side < 2; side++) {
                Var var = block.var(test.operands().get(side));
                KeyKind kind = var == null ? null : var.kind();
                if (var != null
                        && kind != null
                        && ConstantKeys.value(test.operands().get(1 - side), kind, null)
                                .isPresent()) {
                    agreed.add(var);
                    notNull.add(var);
                }
            }
        }
    }

    /** Whether both are table columns of one type and collation, which {@code =} compares as their indexes do. */
    private static boolean isPlain(Var left, Var right) {
        Column first = left.column();
        Column second = right.column();
        return first != null
                && second != null
                && first.type().equals(second.type())
                && Objects.equals(first.collation(), second.collation());
    }

    /** A padded row is all NULL, and a subquery may have such a row of its own, so only unpadded ones count. */
    private void settle(Range range) {
        if (!settled.contains(range)
                && (hasAgreedKey(range) || (!range.isPaddedIn(block.input()) && hasUniqueBody(range)))) {
            settled.add(range);
            agreed.addAll(range.vars());
        }
    }

    private boolean hasAgreedKey(Range range) {
        for (Map.Entry<Set<Var>, String> key : declared(range).entrySet()) {
            if (key.getKey().stream()
                    .allMatch(var -> agreed.contains(var) && (notNull.contains(var) || Nulls.isNeverInRange(var)))) {
                used.add(key.getValue());
                return !isFullyJoined(range);
            }
        }
        return false;
    }

    private boolean hasUniqueBody(Range range) {
        Block body = range.body();
        if (body == null || body.isCorrelated() || body.isOpen() || isFullyJoined(range)) {
            return false;
        }
        List<Output> known = IntStream.range(0, body.outputs().size())
                .filter(i -> agreed.contains(range.vars().get(i)))
                .mapToObj(body.outputs()::get)
                .toList();
        Query.SetOperation operation = body.setOperation();
        boolean distinct = operation != null
                ? !operation.all()
                : body.distinct() != null && body.distinctKeys().isEmpty();
        return (distinct && known.size() == body.outputs().size())
                || new Uniqueness(body, Output.columns(known), used).rowsAreUnique();
    }

    private boolean isFullyJoined(Range range) {
        return block.joins().stream()
                .anyMatch(join ->
                        join.kind() == From.Join.Kind.FULL && join.ranges().contains(range));
    }
}
