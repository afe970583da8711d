package io.shardfold.internal.metadata;

import org.jspecify.annotations.Nullable;

/**
 * All functions and procedures of one name, in any schema, taken at their most demanding.
 *
 * @param builtIn whether all of them are PostgreSQL's own
 * @param keyArgument the argument, from 0, that {@code create_distributed_function} declared to be the shard key
 * @param keyKind that key's kind, or null if the function is not distributed
 */
public record Routine(String name, boolean builtIn, boolean aggregate, boolean returnsSet, boolean isVolatile,
        Reach reach, int keyArgument, @Nullable KeyKind keyKind) {}
