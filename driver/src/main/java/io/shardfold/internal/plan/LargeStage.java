package io.shardfold.internal.plan;

import java.util.List;

/**
 * A stage that has turned out to be large, and whose rows have no order to lose.
 *
 * @param skews for each column, the share of the rows that have its commonest value
 */
public record LargeStage(int firstParameter, long bytes, List<Double> skews) {
    public int columns() {
        return skews.size();
    }
}
