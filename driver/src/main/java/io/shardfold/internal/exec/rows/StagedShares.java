package io.shardfold.internal.exec.rows;

import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.metadata.KeyKind;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.plan.Plan;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;

/** Divides staged rows among the nodes by their key. */
public final class StagedShares {
    private StagedShares() {}

    /** The request for each node. */
    public static Function<Node, Request> of(Request request, List<Plan.Split> splits, ShardMap map, List<Node> nodes) {
        if (splits.isEmpty()) {
            return node -> request;
        }
        List<List<Parameter>> parameters = new ArrayList<>();
        nodes.forEach(node -> parameters.add(new ArrayList<>(request.parameters())));
        for (Plan.Split split : splits) {
            int first = split.firstParameter() - 1;
            List<TextArray> arrays = request.parameters().subList(first, first + split.columns()).stream()
                    .filter(TextArray.class::isInstance)
                    .map(TextArray.class::cast)
                    .toList();
            if (request.parameters().get(first) instanceof SpilledColumn spilled && spilled.position() == 0) {
                for (int node = 0; node < nodes.size(); node++) {
                    List<Parameter> share =
                            SpilledColumn.allOf(shareOf(spilled.rows(), split, map, nodes.get(node)), split.columns());
                    Collections.copy(parameters.get(node).subList(first, first + split.columns()), share);
                }
            }
            // The application's own arrays can stand in a text of the same form.
            if (arrays.size() == split.columns()) {
                int[][] takers = takers(arrays.get(split.keyColumn()).buckets(split.kind()), map, nodes);
                for (int column = 0; column < arrays.size(); column++) {
                    List<TextArray> shares = arrays.get(column).divide(nodes.size(), takers);
                    for (int node = 0; node < nodes.size(); node++) {
                        parameters.get(node).set(first + column, shares.get(node));
                    }
                }
            }
        }
        return node -> new Request(request.source(), parameters.get(nodes.indexOf(node)), request.options());
    }

    private static SpilledColumn.Chunks shareOf(SpilledColumn.Chunks all, Plan.Split split, ShardMap map, Node node) {
        return new SpilledColumn.Chunks(all.count(), index -> {
            List<TextArray> chunk = all.reader().read(index).subList(0, split.columns());
            int[][] takers = takers(chunk.get(split.keyColumn()).buckets(split.kind()), map, List.of(node));
            return chunk.stream().map(array -> array.divide(1, takers).get(0)).toList();
        });
    }

    /** For each row, the positions of the nodes that need it: its owner if that is asked, or all if it is unknown. */
    private static int[][] takers(int[] buckets, ShardMap map, List<Node> nodes) {
        int[] all = IntStream.range(0, nodes.size()).toArray();
        int[] none = {};
        Map<Integer, int[]> alone = new HashMap<>();
        Arrays.stream(all).forEach(position -> alone.put(nodes.get(position).id(), new int[] {position}));
        return Arrays.stream(buckets)
                .mapToObj(bucket -> bucket == KeyKind.UNKNOWN
                        ? all
                        : alone.getOrDefault(map.owner(bucket).id(), none))
                .toArray(int[][]::new);
    }
}
