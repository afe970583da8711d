package io.shardfold.internal.planner.keys;

import io.shardfold.internal.metadata.ForeignKey;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.planner.bind.Condition;
import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.planner.bind.Var;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The equalities that conditions state, and those that foreign keys add to them.
 *
 * <p>The nodes widen a foreign key between colocated tables to include the shard key. So where {@code o.customer_id =
 * c.id} pairs an order with the one customer that it refers to, {@code o.tenant = c.tenant} holds as well.
 */
final class Equalities {
    private final boolean useConstraints;
    private final Set<String> notes = new LinkedHashSet<>();

    Equalities(boolean useConstraints) {
        this.useConstraints = useConstraints;
    }

    /** The equalities under which both sides have the same bucket, each in both directions. */
    List<Condition.Equality> of(List<Condition> conditions) {
        List<Condition.Equality> stated = Condition.bothWays(conditions);
        List<Condition.Equality> all = new ArrayList<>(
                stated.stream().filter(Condition.Equality::hashesAlike).toList());
        if (useConstraints) {
            for (Condition.Equality equality : stated) {
                addImplied(equality.left().range(), equality.right().range(), stated, all);
            }
        }
        return all;
    }

    private void addImplied(
            @Nullable Range child,
            @Nullable Range parent,
            List<Condition.Equality> stated,
            List<Condition.Equality> all) {
        if (child == null || parent == null) {
            return;
        }
        Var childKey = child.key();
        Var parentKey = parent.key();
        if (childKey == null || parentKey == null || all.contains(new Condition.Equality(childKey, parentKey))) {
            return;
        }
        joining(child, parent, stated).filter(ForeignKey::widened).ifPresent(key -> {
            all.add(new Condition.Equality(childKey, parentKey));
            all.add(new Condition.Equality(parentKey, childKey));
            notes.add(
                    "foreign key %s keeps %s and %s on one node".formatted(key.name(), child.title(), parent.title()));
        });
    }

    /** The trusted foreign key all of whose column pairs are among the equalities. */
    static Optional<ForeignKey> joining(Range child, Range parent, List<Condition.Equality> equalities) {
        Relation from = child.relation();
        Relation to = parent.relation();
        if (from == null || to == null) {
            return Optional.empty();
        }
        return from.foreignKeys().stream()
                .filter(key -> key.trusted() && key.parent() == to.oid())
                .filter(key -> Uniqueness.declared(parent).containsKey(Set.copyOf(parent.varsOf(key.parentColumns()))))
                .filter(key -> equalities.containsAll(pairs(key, child, parent)))
                .findFirst();
    }

    static List<Condition.Equality> pairs(ForeignKey key, Range child, Range parent) {
        List<Var> from = child.varsOf(key.columns());
        List<Var> to = parent.varsOf(key.parentColumns());
        return IntStream.range(0, from.size())
                .mapToObj(i -> new Condition.Equality(from.get(i), to.get(i)))
                .toList();
    }

    /** The given columns, and all that these conditions make equal to one of them. */
    Set<Var> closure(Set<Var> vars, List<Condition> conditions) {
        Set<Var> closed = new LinkedHashSet<>(vars);
        List<Condition.Equality> equalities = of(conditions);
        for (int size = -1; size != closed.size(); ) {
            size = closed.size();
            equalities.stream()
                    .filter(equality -> closed.contains(equality.left()))
                    .forEach(equality -> closed.add(equality.right()));
        }
        return closed;
    }

    boolean useConstraints() {
        return useConstraints;
    }

    Set<String> notes() {
        return notes;
    }
}
