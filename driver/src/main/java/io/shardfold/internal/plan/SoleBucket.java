package io.shardfold.internal.plan;

import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.sql.Source;
import java.util.List;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Says that a statement, as it was written, reads and changes the rows of one bucket only.
 *
 * @param key where its shard key is
 * @param hash gives that value's bucket, or {@link KeyKind#UNKNOWN}
 * @param writes whether it changes or locks rows
 */
public record SoleBucket(Route.Value key, ToIntFunction<@Nullable Object> hash, boolean writes) {
    public int of(Source statement, List<Parameter> parameters) {
        return hash.applyAsInt(key.in(statement, parameters));
    }
}
