package io.shardfold.internal.planner.keys;

import io.shardfold.internal.planner.bind.Range;
import io.shardfold.internal.planner.bind.Var;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * A way to split rows among the nodes: each node starts from its own share of the anchor tables, and so makes each row
 * exactly once. That is the true result provided that every other sharded table is bounded by those shares, which
 * {@link KeyFlow} tells.
 *
 * @param <C> how columns are named: a {@code Var} inside a block, or a position among its outputs
 * @param tables one table, or one for each side of a set operation or full join
 * @param keys the columns that say which node made a row, also where they are NULL
 * @param uniques other sets of columns such that rows that agree on one were made on one node, with the constraint
 * @param ordered whether a subquery has sorted the rows, an order that the nodes' rows lose when put together
 */
public record Anchor<C>(List<Range> tables, Set<C> keys, Map<Set<C>, String> uniques, boolean ordered) {
    /** The shard keys of the anchor tables. */
    public List<Var> shardKeys() {
        return tables.stream().map(table -> Objects.requireNonNull(table.key())).toList();
    }

    /** The same anchor under other names. A column may get several, or none. */
    <D> Anchor<D> renamed(Function<C, List<D>> names) {
        Set<D> newKeys = keys.stream()
                .flatMap(key -> names.apply(key).stream())
                .collect(Collectors.toCollection(LinkedHashSet::new));
        Map<Set<D>, String> newUniques = new LinkedHashMap<>();
        uniques.forEach((columns, constraint) -> {
            if (columns.stream().noneMatch(column -> names.apply(column).isEmpty())) {
                newUniques.put(
                        columns.stream()
                                .map(column -> names.apply(column).get(0))
                                .collect(Collectors.toSet()),
                        constraint);
            }
        });
        return new Anchor<>(tables, newKeys, newUniques, ordered);
    }

    Anchor<C> withOrder(boolean sorted) {
        return new Anchor<>(tables, keys, uniques, sorted);
    }
}
