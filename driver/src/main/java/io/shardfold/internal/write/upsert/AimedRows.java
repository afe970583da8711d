package io.shardfold.internal.write.upsert;

import io.shardfold.internal.write.common.WriteContext;
import io.shardfold.internal.write.insert.RowInsert;
import io.shardfold.internal.write.update.RowLocator;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Proposed rows, changed or left out so that the node of each can settle its conflict. */
final class AimedRows {
    /** The rows to send, by their positions among the proposed ones. */
    final Map<Integer, @Nullable String[]> sent = new LinkedHashMap<>();

    private final RowInsert sink;

    /** The rows that no node gets as they were proposed, and for each the shard key of the row that it clashes with. */
    private final List<@Nullable String[]> unseen = new ArrayList<>();

    private final List<@Nullable String> rivals = new ArrayList<>();

    private AimedRows(RowInsert sink) {
        this.sink = sink;
    }

    /**
     * For DO NOTHING. A row that is skipped takes no value, so it does not stand in the way of a later one.
     *
     * @param clashes those under each arbiter
     */
    static AimedRows skippingTaken(
            RowInsert sink, List<@Nullable String[]> rows, List<Map<Integer, ArbiterIndex.Clash>> clashes) {
        AimedRows aimed = new AimedRows(sink);
        int key = sink.key();
        Map<List<Integer>, @Nullable String[]> takers = new HashMap<>();
        for (int i = 0; i < rows.size(); i++) {
            @Nullable String[] row = rows.get(i);
            List<List<Integer>> values = new ArrayList<>();
            List<@Nullable String> keysInTheWay = new ArrayList<>();
            for (int arbiter = 0; arbiter < clashes.size(); arbiter++) {
                ArbiterIndex.Clash clash = clashes.get(arbiter).get(i);
                RowLocator holder = clash == null ? null : clash.holder();
                values.add(List.of(arbiter, clash == null ? i : clash.first()));
                @Nullable String[] taker = takers.get(values.get(arbiter));
                if (holder != null) {
                    keysInTheWay.add(holder.key());
                } else if (taker != null) {
                    keysInTheWay.add(taker[key]);
                }
            }
            if (keysInTheWay.isEmpty()) {
                values.forEach(value -> takers.put(value, row));
                aimed.sent.put(i, row);
            } else if (keysInTheWay.contains(row[key])) {
                // Its own node skips it.
                aimed.sent.put(i, row);
            } else {
                aimed.addUnseen(row, keysInTheWay.get(0));
            }
        }
        return aimed;
    }

    /** For DO UPDATE of rows that come one after the other. Each takes the key of its holder, or of the row that will be. */
    static AimedRows atHolders(
            RowInsert sink, List<@Nullable String[]> rows, Map<Integer, ArbiterIndex.Clash> clashes) {
        AimedRows aimed = new AimedRows(sink);
        for (int i = 0; i < rows.size(); i++) {
            ArbiterIndex.Clash clash = clashes.get(i);
            @Nullable String[] row = rows.get(i);
            if (clash != null && !(clash.holder() != null && clash.sameKey())) {
                row = withRivalsKey(rows, i, sink.key(), clash);
                aimed.addUnseen(rows.get(i), row[sink.key()]);
            }
            aimed.sent.put(i, row);
        }
        return aimed;
    }

    /** A copy of a row with the shard key of its holder, or else of the first row that proposes its value. */
    static @Nullable String[] withRivalsKey(
            List<@Nullable String[]> rows, int position, int key, ArbiterIndex.Clash clash) {
        RowLocator holder = clash.holder();
        @Nullable String[] row = rows.get(position).clone();
        row[key] = holder == null ? rows.get(clash.first())[key] : holder.key();
        return row;
    }

    private void addUnseen(@Nullable String[] row, @Nullable String rival) {
        unseen.add(row);
        rivals.add(rival);
    }

    /**
     * For when the rows have been sent. False if one of them meets no rival: a constraint that only its node knows, such as
     * an exclusion, can have kept out the row that was to take the value.
     */
    boolean checkAsProposed(WriteContext context) throws SQLException {
        return sink.check(context, unseen, rivals);
    }
}
