package io.shardfold.internal.exec;

import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.metadata.KeyKind;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.plan.Plan;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.IntPredicate;

/** Divides staged rows among the nodes by their key. */
final class StagedShares {
    private StagedShares() {}

    /** The request for each node. */
    static Function<Node, Request> of(Request request, List<Plan.Split> splits, ShardMap map, List<Node> nodes) {
        if (splits.isEmpty()) {
            return node -> request;
        }
        Map<Node, List<Parameter>> parameters = new HashMap<>();
        nodes.forEach(node -> parameters.put(node, new ArrayList<>(request.parameters())));
        for (Plan.Split split : splits) {
            int first = split.firstParameter() - 1;
            List<StagedArray> arrays = request.parameters().subList(first, first + split.columns()).stream()
                    .filter(StagedArray.class::isInstance)
                    .map(StagedArray.class::cast)
                    .toList();
            // The application's own arrays can stand in a text of the same form.
            if (arrays.size() == split.columns()) {
                int[] buckets = arrays.get(split.keyColumn()).buckets(split.kind());
                parameters.forEach((node, own) -> {
                    IntPredicate mayMatter = row -> buckets[row] == KeyKind.UNKNOWN
                            || map.owner(buckets[row]).id() == node.id();
                    for (int i = 0; i < arrays.size(); i++) {
                        own.set(first + i, arrays.get(i).only(mayMatter));
                    }
                });
            }
        }
        return node -> new Request(request.source(), Objects.requireNonNull(parameters.get(node)), request.options());
    }
}
