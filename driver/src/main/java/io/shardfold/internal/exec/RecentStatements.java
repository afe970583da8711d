package io.shardfold.internal.exec;

import io.shardfold.internal.core.CacheLimit;
import io.shardfold.internal.metadata.NameScope;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.sql.Source;
import java.util.IdentityHashMap;
import org.jspecify.annotations.Nullable;

/**
 * What one connection has found out about its prepared statements under the present map and scope. They are found by
 * identity, so a hit hashes no text and touches nothing that another thread does.
 */
public final class RecentStatements<T> {
    private final IdentityHashMap<Source, T> known = new IdentityHashMap<>();
    private final Edition edition = new Edition();

    public @Nullable T get(Source source, ShardMap map, NameScope scope) {
        if (edition.advance(map, scope)) {
            known.clear();
        }
        return source.prepared() ? known.get(source) : null;
    }

    /** For a statement that {@link #get} has just missed. A plain statement's text seldom comes again, so it is not kept. */
    public void put(Source source, T value) {
        if (source.prepared()) {
            CacheLimit.put(known, source, value);
        }
    }
}
