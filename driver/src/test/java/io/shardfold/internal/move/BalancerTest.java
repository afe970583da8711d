package io.shardfold.internal.move;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardfold.internal.metadata.KeyKind;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class BalancerTest {
    private static final int BUCKETS = KeyKind.BUCKETS;

    @Test
    void aNewNodeGetsItsShareInFewRunsAndNothingElseMoves() {
        int[] before = spreadOver(3);
        int[] after =
                new Balancer(before, filled(1000), List.of(1, 2, 3, 4)).even().owners();

        assertThat(IntStream.range(0, BUCKETS)
                        .filter(b -> after[b] != before[b])
                        .map(b -> after[b]))
                .hasSize(BUCKETS / 4)
                .containsOnly(4);
        assertThat(IntStream.range(1, BUCKETS).filter(b -> after[b] != after[b - 1]))
                .hasSizeLessThan(8);
    }

    @Test
    void anEmptyClusterIsEvenedOutByTheNumberOfBuckets() {
        int[] after =
                new Balancer(spreadOver(1), filled(0), List.of(1, 2)).even().owners();

        assertThat(IntStream.of(after).filter(node -> node == 2)).hasSize(BUCKETS / 2);
    }

    @Test
    void aHugeBucketStaysAndTheRestIsSharedAmongTheOtherNodes() {
        long[] bytes = filled(1000);
        bytes[7] = 20_000L * BUCKETS;
        int[] after =
                new Balancer(spreadOver(2), bytes, List.of(1, 2, 3)).even().owners();

        assertThat(IntStream.range(0, BUCKETS).filter(b -> after[b] == 1)).containsExactly(7);
        assertThat(IntStream.of(after).filter(node -> node == 3).count()).isBetween(1900L, 2200L);
    }

    @Test
    void evictionFillsTheEmptiestNodesAndMovesNothingElse() {
        int[] before = spreadOver(2);
        List<Integer> leaving =
                IntStream.range(0, BUCKETS).filter(b -> before[b] == 1).boxed().toList();
        int[] after = new Balancer(before, filled(1000), List.of(2, 3, 4))
                .evict(leaving)
                .owners();

        assertThat(IntStream.of(after).boxed().collect(Collectors.groupingBy(node -> node, Collectors.counting())))
                .isEqualTo(Map.of(2, 2048L, 3, 1024L, 4, 1024L));
    }

    @Test
    void skewedSizesEndEvenAndASecondRunMovesNothing() {
        for (int seed = 0; seed < 50; seed++) {
            Random random = new Random(seed);
            int old = 1 + random.nextInt(5);
            List<Integer> nodes = IntStream.rangeClosed(1, old + 1 + random.nextInt(3))
                    .boxed()
                    .toList();
            long[] bytes = new long[BUCKETS];
            Arrays.setAll(bytes, b -> random.nextInt(3) == 0 ? (long) Math.exp(random.nextDouble() * 14) : 0);

            int[] after = new Balancer(spreadOver(old), bytes, nodes).even().owners();

            long mean = Arrays.stream(bytes).sum() / nodes.size();
            for (int node : nodes) {
                assertThat(IntStream.range(0, BUCKETS)
                                .filter(b -> after[b] == node)
                                .mapToLong(b -> bytes[b])
                                .sum())
                        .as("seed %d, node %d", seed, node)
                        .isBetween(mean * 85 / 100, mean * 115 / 100);
            }
            assertThat(new Balancer(after, bytes, nodes).even().owners())
                    .as("seed %d", seed)
                    .isEqualTo(after);
        }
    }

    private static int[] spreadOver(int nodes) {
        return IntStream.range(0, BUCKETS)
                .map(bucket -> 1 + bucket * nodes / BUCKETS)
                .toArray();
    }

    private static long[] filled(long bytes) {
        long[] all = new long[BUCKETS];
        Arrays.fill(all, bytes);
        return all;
    }
}
