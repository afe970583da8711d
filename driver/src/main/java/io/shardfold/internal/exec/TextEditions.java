package io.shardfold.internal.exec;

import io.shardfold.internal.metadata.NameScope;
import io.shardfold.internal.metadata.ShardMap;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Counts from 1 the changes that can give a connection's texts other columns. A change of role alone cannot. */
final class TextEditions {
    private @Nullable ShardMap map;
    private List<String> searchPath = List.of();
    private long number;

    @SuppressWarnings("ReferenceEquality") // A map is replaced, never changed.
    long numberFor(ShardMap currentMap, NameScope scope) {
        if (currentMap != map || !scope.searchPath().equals(searchPath)) {
            map = currentMap;
            searchPath = scope.searchPath();
            number++;
        }
        return number;
    }
}
