package io.shardfold.internal.metadata;

import java.util.List;
import java.util.Set;

/**
 * What decides the meaning of a name in a session. Plans are cached by it.
 *
 * @param searchPath the schemas in order, with {@code $user} resolved
 * @param role the current role
 * @param temporary the names of the session's temporary relations, which hide all others
 */
public record NameScope(List<String> searchPath, String role, Set<String> temporary) {
    /** For the map's own SQL, whose names are qualified and so need no search path. */
    public static final NameScope QUALIFIED = new NameScope(List.of(), "", Set.of());
}
