package io.shardfold.internal.metadata;

import java.lang.ref.SoftReference;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Remembers what was last read from each database's catalogs, so that the next reading costs what has changed.
 *
 * <p>Each row belongs to one relation, type or routine, and is reused while {@code shardfold.object_versions} shows no
 * change to that object or to anything that it uses. So nobody has to report a change or a rollback, and all sessions
 * can share the memory. The versions are read before the rows, so a change in between is noticed the next time.
 *
 * @param <T> an immutable value that holds the rows
 */
public final class CatalogMemory<T> {
    /** The object of rows that are read in full each time. A change to it outdates all others too. */
    public static final long DATABASE = 0;

    private static final String SCOPE =
            "CAST((SELECT pg_catalog.current_setting('shardfold.scope')::pg_catalog.oid[]) AS pg_catalog.oid[])";
    private static final int MOST_DATABASES = 64;

    private record Versions(String database, Map<Long, Long> byObject) {
        static Versions read(ResultSet row) throws SQLException {
            Long[] objects = (Long[]) row.getArray("objects").getArray();
            Long[] versions = (Long[]) row.getArray("versions").getArray();
            Map<Long, Long> byObject = new HashMap<>(2 * objects.length);
            for (int i = 0; i < objects.length; i++) {
                byObject.put(objects[i], versions[i]);
            }
            return new Versions(row.getString("database"), byObject);
        }

        /** The objects that are new, different or gone. */
        Set<Long> changedSince(Versions earlier) {
            return Stream.concat(byObject.keySet().stream(), earlier.byObject.keySet().stream())
                    .filter(object -> !Objects.equals(byObject.get(object), earlier.byObject.get(object)))
                    .collect(Collectors.toSet());
        }
    }

    private record Snapshot<T>(Versions versions, T value) {}

    /** Reads a value with {@link #scoped} queries. */
    public interface Reader<T> {
        T read(Earlier<T> earlier) throws SQLException;
    }

    /** What is still true of the value that was read before. */
    public static final class Earlier<T> {
        private final @Nullable T value;
        private final Set<Long> outdated;
        private final List<Long> scope;

        private Earlier(@Nullable T value, Set<Long> outdated, Versions now) {
            this.scope = outdated.stream()
                    .filter(object -> object != DATABASE && now.byObject().containsKey(object))
                    .toList();
            this.value = value;
            this.outdated = outdated;
        }

        /** If so, a query that reads nothing but the scope need not be planned. */
        public boolean hasEmptyScope() {
            return scope.isEmpty();
        }

        /** The rows that are still true, and then the fresh ones. */
        public <R> List<R> with(List<R> fresh, Function<T, List<R>> rows, ToLongFunction<R> object) {
            List<R> all = new ArrayList<>();
            for (R row : value == null ? List.<R>of() : rows.apply(value)) {
                if (!outdated.contains(object.applyAsLong(row))) {
                    all.add(row);
                }
            }
            all.addAll(fresh);
            return all;
        }
    }

    private final Map<String, SoftReference<Snapshot<T>>> leastRecentFirst = new LinkedHashMap<>();

    /** A query in which {@code {scope}} is the array of the objects that must be read. */
    public static KeptQuery scoped(String sql) {
        return new KeptQuery(sql.replace("{scope}", SCOPE));
    }

    /** The value as this connection sees it. Call it inside a savepoint that will be rolled back. */
    public T read(Connection server, Reader<T> reader) throws SQLException {
        Versions now = Rows.one(server, "SELECT * FROM shardfold.object_versions()", Versions::read);
        Snapshot<T> known = recall(now.database());
        Set<Long> changed = known == null ? Set.of(DATABASE) : now.changedSince(known.versions());
        if (known != null && changed.isEmpty()) {
            return known.value();
        }
        Earlier<T> earlier = known == null || changed.contains(DATABASE)
                ? new Earlier<>(null, now.byObject().keySet(), now)
                : new Earlier<>(known.value(), affectedBy(server, changed), now);
        Rows.run(server, "SELECT pg_catalog.set_config('shardfold.scope', ?, true)", array(earlier.scope));
        T value = reader.read(earlier);
        remember(new Snapshot<>(now, value));
        return value;
    }

    private static Set<Long> affectedBy(Connection server, Set<Long> changed) throws SQLException {
        Set<Long> affected = new HashSet<>(Rows.query(
                server, "SELECT shardfold.affected_by(?::pg_catalog.oid[])", row -> row.getLong(1), array(changed)));
        affected.add(DATABASE);
        return affected;
    }

    private static String array(Collection<Long> objects) {
        return objects.stream().map(String::valueOf).collect(Collectors.joining(",", "{", "}"));
    }

    private synchronized @Nullable Snapshot<T> recall(String database) {
        SoftReference<Snapshot<T>> known = leastRecentFirst.get(database);
        return known == null ? null : known.get();
    }

    private synchronized void remember(Snapshot<T> snapshot) {
        leastRecentFirst.remove(snapshot.versions().database());
        leastRecentFirst.put(snapshot.versions().database(), new SoftReference<>(snapshot));
        if (leastRecentFirst.size() > MOST_DATABASES) {
            leastRecentFirst.remove(leastRecentFirst.keySet().iterator().next());
        }
    }
}
