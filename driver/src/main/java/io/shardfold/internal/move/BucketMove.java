package io.shardfold.internal.move;

import io.shardfold.internal.metadata.Node;
import java.util.ArrayList;
import java.util.List;

/** Buckets that go from one node to another, with their size when the move was planned. */
public record BucketMove(Node source, Node target, List<Integer> buckets, long rows, long bytes) {

    static BucketMove of(Node source, Node target, List<Integer> buckets, BucketSizes sizes) {
        return new BucketMove(source, target, List.copyOf(buckets), sizes.rows(buckets), sizes.bytes(buckets));
    }

    /** The buckets from one position up to another. */
    BucketMove part(int from, int to, BucketSizes sizes) {
        return of(source, target, buckets.subList(from, to), sizes);
    }

    /** Parts of at most this many rows each, except that a larger bucket is a part by itself. */
    List<BucketMove> batches(long maxRows, BucketSizes sizes) {
        List<BucketMove> batches = new ArrayList<>();
        int start = 0;
        long taken = 0;
        for (int i = 0; i < buckets.size(); i++) {
            long next = sizes.rows(List.of(buckets.get(i)));
            if (taken > 0 && next > 0 && taken + next > maxRows) {
                batches.add(part(start, i, sizes));
                start = i;
                taken = 0;
            }
            taken += next;
        }
        batches.add(part(start, buckets.size(), sizes));
        return batches;
    }
}
