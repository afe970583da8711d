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
import org.jspecify.annotations.Nullable;

/**
 * The rows of a stage, which the client need not look at, so they go straight from {@link TextRows} into chunks. Those
 * that the {@link StagingBudget} has no memory for go to disk.
 */
public final class StagedRows {
    /** What one server has given. */
    private static final class Share {
        private final List<KeptChunk> chunks = new ArrayList<>();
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
            TextChunk.Builder builder = new TextChunk.Builder(width());
            while (!rows.exhausted()) {
                readChunk(rows, builder, share);
            }
        }
        return Result.ofCount(share.rows - before);
    }

    private void readChunk(TextRows rows, TextChunk.Builder builder, Share share) throws SQLException {
        for (@Nullable String[] row; builder.bytes() < TextChunk.USUAL_BYTES && (row = rows.next()) != null; ) {
            builder.add(columns == 0 ? new String[1] : row);
        }
        TextChunk chunk = builder.build();
        if (chunk.rows() == 0) {
            return;
        }
        long bytes = chunk.bytes();
        share.rows += chunk.rows();
        share.bytes += bytes;
        budget.take(chunk.rows(), bytes);
        // A stage's last few rows are not worth a file.
        if (budget.mayHold(bytes) || (!spilled && bytes < TextChunk.USUAL_BYTES / 2)) {
            share.chunks.add(() -> chunk);
        } else {
            share.chunks.add(budget.onDisk(chunk));
            spilled = true;
        }
    }

    /** Rows without columns travel as one column of NULLs. */
    private int width() {
        return Math.max(1, columns);
    }

    public long count() {
        return shares.values().stream().mapToLong(share -> share.rows).sum();
    }

    public long bytes() {
        return shares.values().stream().mapToLong(share -> share.bytes).sum();
    }

    public long bytesFrom(Node server) {
        Share share = shares.get(server.id());
        return share == null ? 0 : share.bytes;
    }

    /** Whether each of these servers has answered by itself, so that the rows as a whole have no order. */
    public boolean cameFromEach(List<Node> servers) {
        return servers.stream().allMatch(server -> shares.containsKey(server.id()));
    }

    public long mostFromOneServer() {
        return shares.values().stream().mapToLong(share -> share.rows).max().orElse(0);
    }

    public boolean cameFromSeveralServers() {
        return shares.values().stream().filter(share -> share.rows > 0).count() > 1;
    }

    /** One for each column. */
    public List<Parameter> parameters() throws SQLException {
        if (spilled) {
            return inChunks(0);
        }
        List<TextChunk> all = new ArrayList<>();
        for (KeptChunk chunk : chunks()) {
            all.add(chunk.read());
        }
        return IntStream.range(0, width())
                .<Parameter>mapToObj(column -> TextArray.of(all, column))
                .toList();
    }

    /** The same in a form that may be divided among the nodes. There must be rows. */
    public List<Parameter> divisibleParameters() {
        return inChunks(bytes());
    }

    private List<Parameter> inChunks(long divisibleBytes) {
        return new ChunkedRows(chunks(), count(), divisibleBytes, budget).columns(width());
    }

    private List<KeptChunk> chunks() {
        return shares.values().stream().flatMap(share -> share.chunks.stream()).toList();
    }

    public void release() {
        shares.values().forEach(share -> budget.giveBack(share.rows, share.bytes));
        shares.clear();
        spilled = false;
    }
}
