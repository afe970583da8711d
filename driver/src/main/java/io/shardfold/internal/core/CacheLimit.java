package io.shardfold.internal.core;

import java.util.Map;

/**
 * Bounds the caches that each connection has for its statements. A full one starts again empty, so a hit is a plain
 * look-up that keeps no account of use.
 */
public final class CacheLimit {
    private static final int ENTRIES = 256;

    private CacheLimit() {}

    public static <K, V> void put(Map<K, V> cache, K key, V value) {
        if (isReachedBy(cache)) {
            cache.clear();
        }
        cache.put(key, value);
    }

    /** For a cache whose entries must be closed. */
    public static boolean isReachedBy(Map<?, ?> cache) {
        return cache.size() >= ENTRIES;
    }
}
