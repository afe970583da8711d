package io.shardfold.internal.exec.rows;

import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.metadata.Node;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The rows of a stage, which the client need not look at, so they go straight from {@link TextRows} into arrays. Those
 * are cut into chunks, of which any that the {@link StagingBudget} has no memory for go to disk.
 */
public final class StagedRows {
    private static final int BYTES_IN_A_CHUNK = 512 << 10;

    /** Some rows, with one array for each column. */
    private interface Chunk {
        List<TextArray> read() throws SQLException;
    }

    /** What one server has given. */
    private static final class Share {
        private final List<Chunk> chunks = new ArrayList<>();
        private long rows;
        private long bytes;
    }

    private final int columns;
    private final StagingBudget budget;
    private final boolean roundsFloats;

    /** By server, so that the same rows come in the same order each time. */
    private final Map<Integer, Share> shares = new ConcurrentSkipListMap<>();

    private volatile boolean spilled;

    public StagedRows(int columns, StagingBudget budget, boolean roundsFloats) {
        this.roundsFloats = roundsFloats;
        this.columns = columns;
        this.budget = budget;
    }

    /** Reads and closes a result whose values are text, and gives its number of rows as a count. */
    public Result add(Node server, Result result) throws SQLException {
        if (!result.hasRows()) {
            return result;
        }
        Share share = shares.computeIfAbsent(server.id(), id -> new Share());
        long before = share.rows;
        try (TextRows rows = TextRows.exact(result, roundsFloats)) {
            while (!rows.exhausted()) {
                readChunk(rows, share);
            }
        }
        return Result.ofCount(share.rows - before);
    }

    private void readChunk(TextRows rows, Share share) throws SQLException {
        List<StringBuilder> elements =
                Stream.generate(StringBuilder::new).limit(Math.max(1, columns)).toList();
        long count = 0;
        long bytes = 0;
        for (@Nullable String[] row; bytes < BYTES_IN_A_CHUNK && (row = rows.next()) != null; count++) {
            for (int i = 0; i < elements.size(); i++) {
                bytes += TextArray.append(elements.get(i), columns == 0 ? null : row[i]);
            }
        }
        share.rows += count;
        share.bytes += bytes;
        budget.take(count, bytes);
        List<TextArray> arrays = elements.stream().map(TextArray::ofElements).toList();
        // A stage's last few rows are not worth a file.
        if (budget.mayHold(bytes) || (!spilled && bytes < BYTES_IN_A_CHUNK / 8)) {
            share.chunks.add(() -> arrays);
        } else {
            SpillFile file = budget.file();
            SpillFile.Chunk place = file.write(arrays);
            share.chunks.add(() -> file.read(place));
            spilled = true;
        }
    }

    public long mostFromOneServer() {
        return shares.values().stream().mapToLong(share -> share.rows).max().orElse(0);
    }

    public boolean cameFromSeveralServers() {
        return shares.values().stream().filter(share -> share.rows > 0).count() > 1;
    }

    /** One for each column. */
    public List<Parameter> parameters() throws SQLException {
        List<Chunk> chunks =
                shares.values().stream().flatMap(share -> share.chunks.stream()).toList();
        if (spilled) {
            return SpilledColumn.allOf(
                    new SpilledColumn.Chunks(
                            chunks.size(), index -> chunks.get(index).read()),
                    Math.max(1, columns));
        }
        List<List<TextArray>> all = new ArrayList<>();
        for (Chunk chunk : chunks) {
            all.add(chunk.read());
        }
        return IntStream.range(0, Math.max(1, columns))
                .<Parameter>mapToObj(i ->
                        TextArray.concat(all.stream().map(chunk -> chunk.get(i)).toList()))
                .toList();
    }

    public void release() {
        shares.values().forEach(share -> budget.giveBack(share.rows, share.bytes));
        shares.clear();
        spilled = false;
    }
}
