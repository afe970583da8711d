package io.shardfold.internal.engine;

import io.shardfold.internal.core.Result;

/** The update count of each entry of a batch, and the generated keys of all, in the caller's order. */
public record BatchAnswer(long[] counts, Result keys) {}
