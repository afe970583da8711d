package io.shardfold.internal.metadata;

import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * What decides the meaning of a name in a session. Plans are cached by it.
 *
 * @param searchPath the schemas in order, with {@code $user} resolved
 * @param role the current role
 * @param temporary the names of the session's temporary relations
 */
public record NameScope(List<String> searchPath, String role, Set<String> temporary) {
    /** The name by which a session knows its own temporary schema. */
    public static final String TEMPORARY = "pg_temp";

    /** For the map's own SQL, whose names are qualified and so need no search path. */
    public static final NameScope QUALIFIED = new NameScope(List.of(), "", Set.of());

    /** The schemas in which to look for a relation. The temporary one comes first, unless the path gives it a place. */
    List<String> schemasFor(String relation) {
        if (!temporary.contains(relation)) {
            return searchPath;
        }
        List<String> before = searchPath.stream()
                .takeWhile(schema -> !schema.startsWith(TEMPORARY))
                .toList();
        return before.equals(searchPath)
                ? List.of(TEMPORARY)
                : Stream.concat(before.stream(), Stream.of(TEMPORARY)).toList();
    }
}
