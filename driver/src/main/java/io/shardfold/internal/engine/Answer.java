package io.shardfold.internal.engine;

import io.shardfold.internal.core.Outcome;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.exec.Request;
import org.jspecify.annotations.Nullable;

/**
 * What one statement gave.
 *
 * @param request the statement, or null for rows that pgjdbc made itself
 * @param rewritten whether the rows came from other SQL than the user's, and so may not know their tables
 * @param staged whether rows passed between servers on their way
 */
public record Answer(Result result, @Nullable Request request, boolean rewritten, boolean staged) implements Outcome {
    /** Rows or a count that need no statement to explain them. */
    public static Answer of(Result result) {
        return new Answer(result, null, false, false);
    }
}
