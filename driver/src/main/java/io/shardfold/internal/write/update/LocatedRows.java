package io.shardfold.internal.write.update;

import io.shardfold.internal.exec.rows.HeldRows;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Compares rows by the {@link RowLocator} that they start with. Where the locators are too many for one set in memory,
 * the rows are first cut into parts by a hash, and so lose their order.
 */
public final class LocatedRows {
    /** A set of so many takes about a thirtieth of the heap. */
    private static final long MOST_IN_A_SET = Runtime.getRuntime().maxMemory() / 30 / 250;

    private static final int BITS_OF_A_CUT = 4;

    private interface PartAction {
        void accept(HeldRows rows, HeldRows others) throws SQLException;
    }

    private LocatedRows() {}

    /** One row for each locator. A row that joins several others is changed once, for any one of them. */
    public static HeldRows distinct(HeldRows rows) throws SQLException {
        HeldRows kept = rows.derived();
        inParts(rows, rows, 0, (part, same) -> {
            Set<RowLocator> seen = new HashSet<>();
            part.copyTo(kept, row -> seen.add(RowLocator.of(row)));
        });
        return kept;
    }

    /** The rows whose locator one of the others has. */
    public static HeldRows among(HeldRows rows, HeldRows others) throws SQLException {
        return whose(rows, others, true);
    }

    /** The rows whose locator none of the others has. */
    public static HeldRows except(HeldRows rows, HeldRows others) throws SQLException {
        return whose(rows, others, false);
    }

    private static HeldRows whose(HeldRows rows, HeldRows others, boolean isAmong) throws SQLException {
        HeldRows kept = rows.derived();
        inParts(rows, others, 0, (part, othersOfPart) -> {
            Set<RowLocator> set = new HashSet<>();
            othersOfPart.forEachBatch(batch -> batch.forEach(row -> set.add(RowLocator.of(row))));
            part.copyTo(kept, row -> set.contains(RowLocator.of(row)) == isAmong);
        });
        return kept;
    }

    /** Rows that agree in all bits of the hash have few locators among them. */
    private static void inParts(HeldRows rows, HeldRows others, int usedBits, PartAction action) throws SQLException {
        if (rows.isEmpty()) {
            return;
        }
        if (others.areFew() || others.size() <= MOST_IN_A_SET || usedBits == Integer.SIZE) {
            action.accept(rows, others);
            return;
        }
        List<HeldRows> parts = cut(rows, usedBits);
        List<HeldRows> otherParts = others.equals(rows) ? parts : cut(others, usedBits);
        for (int i = 0; i < parts.size(); i++) {
            inParts(parts.get(i), otherParts.get(i), usedBits + BITS_OF_A_CUT, action);
        }
    }

    private static List<HeldRows> cut(HeldRows rows, int usedBits) throws SQLException {
        List<HeldRows> parts =
                Stream.generate(rows::derived).limit(1 << BITS_OF_A_CUT).toList();
        rows.forEachBatch(batch -> {
            for (@Nullable String[] row : batch) {
                // The product spreads the hash of similar texts over its high bits.
                int hash = RowLocator.of(row).hashCode() * 0x9E3779B9;
                parts.get((hash << usedBits) >>> (Integer.SIZE - BITS_OF_A_CUT)).add(row);
            }
        });
        for (HeldRows part : parts) {
            part.keepTail();
        }
        return parts;
    }
}
