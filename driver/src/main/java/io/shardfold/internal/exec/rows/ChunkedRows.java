package io.shardfold.internal.exec.rows;

import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.plan.LargeStage;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The rows of a stage that are too many to be parameters. Its columns share one such object. */
public final class ChunkedRows {
    private static final int SAMPLED_CHUNKS = 4;
    private static final int SAMPLED_IN_A_CHUNK = 500;

    final List<KeptChunk> chunks;
    final long rows;
    final StagingBudget budget;

    /** Its size if it may be divided among the nodes, and otherwise 0. */
    private final long divisibleBytes;

    private @Nullable List<Double> skews;

    ChunkedRows(List<KeptChunk> chunks, long rows, long divisibleBytes, StagingBudget budget) {
        this.chunks = chunks;
        this.rows = rows;
        this.divisibleBytes = divisibleBytes;
        this.budget = budget;
    }

    /** The stages among these parameters that may be divided among the nodes. */
    public static List<LargeStage> divisibleAmong(List<Parameter> parameters) throws SQLException {
        List<LargeStage> large = new ArrayList<>();
        for (int i = 0; i < parameters.size(); i++) {
            if (parameters.get(i) instanceof SpilledColumn column
                    && column.position() == 0
                    && column.rows().divisibleBytes > 0) {
                large.add(new LargeStage(
                        i + 1, column.rows().divisibleBytes, column.rows().skews()));
            }
        }
        return large;
    }

    List<Parameter> columns(int width) {
        return IntStream.range(0, width)
                .<Parameter>mapToObj(position -> new SpilledColumn(this, position))
                .toList();
    }

    /** For each column, the share of a sample of the rows that has its commonest value. */
    private List<Double> skews() throws SQLException {
        if (skews != null) {
            return skews;
        }
        List<TextChunk> sample = new ArrayList<>();
        int taken = Math.min(SAMPLED_CHUNKS, chunks.size());
        for (int i = 0; i < taken; i++) {
            TextChunk chunk = chunks.get(i * chunks.size() / taken).read();
            int stride = 1 + chunk.rows() / SAMPLED_IN_A_CHUNK;
            sample.addAll(chunk.divide(
                    1,
                    IntStream.range(0, chunk.rows())
                            .map(row -> row % stride == 0 ? 0 : TextChunk.NOBODY)
                            .toArray()));
        }
        TextChunk all = TextChunk.concat(sample);
        skews = IntStream.range(0, all.columns().size())
                .mapToObj(column -> skew(all.values(column)))
                .toList();
        return skews;
    }

    private static double skew(List<@Nullable String> values) {
        Map<@Nullable String, Integer> counts = new HashMap<>();
        values.forEach(value -> counts.merge(value, 1, Integer::sum));
        return (double) Collections.max(counts.values()) / values.size();
    }
}
