package io.shardfold.internal.metadata;

import java.lang.ref.SoftReference;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A value for each of the databases that were used last, for as long as there is room for it. */
final class ByDatabase<T> {
    private static final int MOST_DATABASES = 64;

    private final Map<String, SoftReference<T>> leastRecentFirst = new LinkedHashMap<>();

    synchronized @Nullable T get(String database) {
        SoftReference<T> known = leastRecentFirst.get(database);
        return known == null ? null : known.get();
    }

    synchronized void put(String database, T value) {
        leastRecentFirst.remove(database);
        leastRecentFirst.put(database, new SoftReference<>(value));
        if (leastRecentFirst.size() > MOST_DATABASES) {
            leastRecentFirst.remove(leastRecentFirst.keySet().iterator().next());
        }
    }
}
