package io.shardfold.internal.move;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Decides who should own each bucket. It does no I/O.
 *
 * <p>Buckets leave only a node that is above its share or has to give them up, and go only to one below its share, so
 * no more data moves than the imbalance calls for. They are taken in runs, not largest first: each node's guard lists
 * its ranges and is read by every write, and runs take the empty buckets along, where new keys will fall.
 */
final class Balancer {
    /** Nodes this close to their share are left alone, so that ordinary growth does not set off a move. */
    private static final double TOLERANCE = 0.05;

    private final int[] owners;
    private final long[] weights;
    private final Map<Integer, Long> loads = new HashMap<>();
    private final List<Integer> open;

    /**
     * @param owners the id of the node that owns each bucket now
     * @param bytes the size of each bucket
     * @param open the nodes that may receive buckets; at least one
     */
    Balancer(int[] owners, long[] bytes, List<Integer> open) {
        this.owners = owners.clone();
        this.open = List.copyOf(open);
        // An empty bucket weighs a tenth of an average one, so that a young cluster is evened out by their number.
        long floor = Math.max(1, Arrays.stream(bytes).sum() / bytes.length / 10);
        this.weights = Arrays.stream(bytes).map(size -> size + floor).toArray();
        for (int bucket = 0; bucket < owners.length; bucket++) {
            loads.merge(owners[bucket], weights[bucket], Long::sum);
        }
    }

    /** Hands these buckets to the open nodes, filling the emptiest first, and moves no other. */
    Balancer evict(List<Integer> buckets) {
        long level = level(buckets.stream().mapToLong(bucket -> weights[bucket]).sum());
        int receiver = emptiest();
        for (int bucket : buckets) {
            if (load(receiver) + weights[bucket] / 2 > level) {
                receiver = emptiest();
            }
            give(bucket, receiver);
        }
        return this;
    }

    /** Evens out the open nodes. Doing so again changes nothing. */
    Balancer even() {
        Set<Integer> donors = new HashSet<>();
        boolean moved = true;
        while (moved) {
            Map<Integer, Long> shares = shares();
            moved = false;
            if (open.stream()
                    .allMatch(node -> Math.abs(excess(node, shares)) <= TOLERANCE * shares.getOrDefault(node, 0L))) {
                break;
            }
            for (int donor : open) {
                for (int receiver : open) {
                    // A donor that ends a little short is not worth another move.
                    if (!donors.contains(receiver) && pour(donor, receiver, shares)) {
                        donors.add(donor);
                        moved = true;
                    }
                }
            }
        }
        return this;
    }

    int[] owners() {
        return owners.clone();
    }

    /** Each move narrows the gap between the two nodes, so the sum of the squared loads falls and the rounds end. */
    private boolean pour(int donor, int receiver, Map<Integer, Long> shares) {
        boolean moved = false;
        for (int bucket = owners.length - 1; bucket >= 0; bucket--) {
            if (owners[bucket] == donor) {
                long room = Math.min(excess(donor, shares), -excess(receiver, shares));
                if (weights[bucket] < 2 * room && weights[bucket] < load(donor) - load(receiver)) {
                    give(bucket, receiver);
                    moved = true;
                }
            }
        }
        return moved;
    }

    /** Equal shares, except that a bucket larger than a share is its node's whole share, as it cannot be split. */
    private Map<Integer, Long> shares() {
        Map<Integer, Long> largest = new HashMap<>();
        for (int bucket = 0; bucket < owners.length; bucket++) {
            largest.merge(owners[bucket], weights[bucket], Math::max);
        }
        List<Integer> nodes = new ArrayList<>(open);
        nodes.sort(Comparator.comparingLong(node -> -largest.getOrDefault(node, 0L)));
        long rest = open.stream().mapToLong(this::load).sum();
        Map<Integer, Long> shares = new HashMap<>();
        for (int node : nodes) {
            long share = Math.max(rest / (nodes.size() - shares.size()), largest.getOrDefault(node, 0L));
            shares.put(node, share);
            rest -= share;
        }
        return shares;
    }

    /** The load that the emptier nodes reach when this much more is spread over them. */
    private long level(long added) {
        long[] sorted = open.stream().mapToLong(this::load).sorted().toArray();
        long total = added + sorted[0];
        int filled = 1;
        while (filled < sorted.length && sorted[filled] < total / filled) {
            total += sorted[filled++];
        }
        return total / filled;
    }

    private void give(int bucket, int receiver) {
        loads.merge(owners[bucket], -weights[bucket], Long::sum);
        loads.merge(receiver, weights[bucket], Long::sum);
        owners[bucket] = receiver;
    }

    private int emptiest() {
        return open.stream().min(Comparator.comparingLong(this::load)).orElseThrow();
    }

    private long excess(int node, Map<Integer, Long> shares) {
        return load(node) - shares.getOrDefault(node, 0L);
    }

    private long load(int node) {
        return loads.getOrDefault(node, 0L);
    }
}
