package io.shardfold.internal.exec;

import io.shardfold.internal.metadata.NameScope;
import io.shardfold.internal.metadata.ShardMap;
import org.jspecify.annotations.Nullable;

/** Notices when a connection's map or scope changes, after which the same text may mean something else. */
final class Edition {
    private @Nullable ShardMap map;
    private @Nullable NameScope scope;

    /** Whether these differ from those of the last call, as they do in the first. */
    @SuppressWarnings("ReferenceEquality") // A map and a scope are replaced, never changed.
    boolean advance(ShardMap currentMap, NameScope currentScope) {
        if (currentMap == map && currentScope == scope) {
            return false;
        }
        map = currentMap;
        scope = currentScope;
        return true;
    }
}
