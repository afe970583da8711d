package io.shardfold.internal.exec.cache;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.metadata.NameScope;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.Source;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * All that has been worked out about statements under one map: their plans, and what they may do beside giving rows.
 * Connections share it, and it goes when the map does. An entry also expires, since a plan reflects the sizes of tables.
 */
public final class StatementCache {
    private static final long MAX_CHARACTERS = 8_000_000;
    private static final int ENTRY_WEIGHT = 200;
    private static final int LONGEST_TEXT = 200_000;
    private static final AtomicInteger CACHES = new AtomicInteger();

    /** {@code details} is whatever else the value depends on. */
    private record Key(Class<?> type, String text, NameScope scope, boolean useConstraints, List<Object> details) {}

    /** The place for one value of one statement. */
    public final class Slot<T> {
        private final Class<T> type;
        private final Key key;

        private Slot(Class<T> type, Key key) {
            this.type = type;
            this.key = key;
        }

        public @Nullable T get() {
            return type.cast(values.getIfPresent(key));
        }

        public T getOr(SqlWork<T> workOut) throws SQLException {
            T value = get();
            if (value == null) {
                value = workOut.run();
                put(value);
            }
            return value;
        }

        public void put(T value) {
            if (key.text.length() <= LONGEST_TEXT) {
                values.put(key, value);
            }
        }
    }

    /** Upkeep runs on a caller that finds the lock free, so a hit neither waits nor wakes another thread. */
    private final Cache<Key, Object> values = Caffeine.newBuilder()
            .executor(Runnable::run)
            .expireAfterWrite(Duration.ofMinutes(5))
            .maximumWeight(MAX_CHARACTERS)
            .weigher((Key key, Object value) -> key.text.length() + ENTRY_WEIGHT)
            .build();

    private final long serial = CACHES.incrementAndGet();

    private StatementCache() {}

    private static StatementCache of(StatementContext context) throws SQLException {
        return context.map().derived(StatementCache.class, map -> new StatementCache());
    }

    /** The place for the value of this type that the text has, in the session's scope and with these details. */
    public static <T> Slot<T> slot(StatementContext context, Class<T> type, String text, Object... details)
            throws SQLException {
        Key key = new Key(type, text, context.scope(), context.settings().constraintRules(), List.of(details));
        return of(context).new Slot<>(type, key);
    }

    /** The place for a value that holds for a prepared text, or for all plain texts with this one's fingerprint. */
    public static <T> Slot<T> ofShape(StatementContext context, Class<T> type, Source source) throws SQLException {
        return slot(context, type, source.prepared() ? source.canonical() : source.fingerprint(), source.prepared());
    }

    /** Works a value out once for a prepared statement. A plain statement's text seldom comes again, and is not kept. */
    public static <T> T ofPrepared(StatementContext context, Class<T> type, Source source, SqlWork<T> workOut)
            throws SQLException {
        return source.prepared()
                ? slot(context, type, source.text(), source.canonical()).getOr(workOut)
                : workOut.run();
    }

    /** Works a value out once for an object of home's catalog. */
    public static <T> T remember(StatementContext context, Class<T> type, long oid, SqlWork<T> workOut)
            throws SQLException {
        return slot(context, type, "", oid).getOr(workOut);
    }

    /** A positive number that differs whenever the same text may have come to give other columns, temporary tables apart. */
    public static long schemaEdition(StatementContext context) throws SQLException {
        return of(context).serial << Integer.SIZE
                | Integer.toUnsignedLong(context.scope().searchPath().hashCode());
    }
}
