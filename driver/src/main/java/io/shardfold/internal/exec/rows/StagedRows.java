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

/** The rows of a stage, which the client need not look at, so they go straight from {@link TextRows} into arrays. */
public final class StagedRows {
    private final int columns;
    private final StagingBudget budget;
    private final boolean roundsFloats;

    /** By server, so that the same rows come in the same order each time. */
    private final Map<Integer, Share> shares = new ConcurrentSkipListMap<>();

    private static final class Share {
        private final List<StringBuilder> arrays = new ArrayList<>();
        private long rows;
        private long bytes;
    }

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
        Share share = new Share();
        for (int i = 0; i < Math.max(1, columns); i++) {
            share.arrays.add(new StringBuilder());
        }
        try (TextRows rows = TextRows.exact(result, roundsFloats)) {
            for (@Nullable String[] row = rows.next(); row != null; row = rows.next()) {
                long bytes = 0;
                for (int i = 0; i < share.arrays.size(); i++) {
                    bytes += TextArray.append(share.arrays.get(i), columns == 0 ? null : row[i]);
                }
                share.rows++;
                share.bytes += bytes;
                budget.take(1, bytes);
            }
        }
        shares.put(server.id(), share);
        return Result.ofCount(share.rows);
    }

    public long mostFromOneServer() {
        return shares.values().stream().mapToLong(share -> share.rows).max().orElse(0);
    }

    public boolean cameFromSeveralServers() {
        return shares.values().stream().filter(share -> share.rows > 0).count() > 1;
    }

    /** One array for each column. */
    public List<Parameter> parameters() {
        return IntStream.range(0, Math.max(1, columns))
                .<Parameter>mapToObj(i -> TextArray.joining(shares.values().stream()
                        .map(share -> share.arrays.get(i))
                        .toList()))
                .toList();
    }

    public void release() {
        shares.values().forEach(share -> budget.giveBack(share.rows, share.bytes));
        shares.clear();
    }
}
