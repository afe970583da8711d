package io.shardfold.internal.write.batch;

import io.shardfold.internal.core.Result;

/**
 * What a batch gave.
 *
 * @param counts the rows that each entry changed
 * @param keys the rows that the entries returned, in their order
 */
@SuppressWarnings("ArrayRecordComponent")
public record BatchResult(long[] counts, Result keys) {}
