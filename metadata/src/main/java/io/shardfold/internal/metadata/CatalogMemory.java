package io.shardfold.internal.metadata;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Remembers what was last read from each database's catalogs, so that the next reading costs what has changed.
 *
 * <p>Each row belongs to one relation, type or routine, and is reused while {@link CatalogVersions} shows no change to
 * that object or to anything that it uses. So nobody has to report a change or a rollback, and all sessions can share the
 * memory. The versions are read before the rows, so a change in between is noticed the next time.
 *
 * @param <T> an immutable value that holds the rows
 */
public final class CatalogMemory<T> {
    /** The object of rows that are read in full each time. */
    public static final long DATABASE = 0;

    private record Snapshot<T>(CatalogVersions versions, T value) {}

    /** Reads a value with {@linkplain CatalogScope#query scoped} queries. */
    public interface Reader<T> {
        T read(Earlier<T> earlier) throws SQLException;
    }

    /**
     * What is still true of the value that was read before.
     *
     * @param value null if nothing is
     * @param outdated the objects whose rows are not
     * @param scope those of them that exist, other than {@link #DATABASE}
     */
    public record Earlier<T>(@Nullable T value, Set<Long> outdated, Set<Long> scope) {
        <U> Earlier<U> map(Function<T, U> part) {
            return new Earlier<>(value == null ? null : part.apply(value), outdated, scope);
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

        /** The same for what is kept by object. */
        public <R> Map<Long, R> with(Map<Long, R> fresh, Function<T, Map<Long, R>> rows) {
            Map<Long, R> all = new HashMap<>(value == null ? Map.of() : rows.apply(value));
            outdated.forEach(all::remove);
            all.putAll(fresh);
            return all;
        }
    }

    private final ByDatabase<Snapshot<T>> snapshots = new ByDatabase<>();

    /** The value that was read last, if it is still true. */
    public Optional<T> recall(CatalogVersions now) {
        return Optional.ofNullable(usable(now))
                .filter(known -> now.changedSince(known.versions()).isEmpty())
                .map(Snapshot::value);
    }

    /** The value as this connection sees it. Call it inside a savepoint that will be rolled back. */
    public T read(Connection server, CatalogVersions now, Reader<T> reader) throws SQLException {
        Snapshot<T> known = usable(now);
        Set<Long> outdated = known == null ? now.objects() : now.changedSince(known.versions());
        if (known != null) {
            if (outdated.isEmpty()) {
                return known.value();
            }
            outdated.addAll(Rows.query(
                    server,
                    "SELECT shardfold.affected_by(?::pg_catalog.oid[])",
                    row -> row.getLong(1),
                    CatalogScope.array(outdated)));
        }
        outdated.add(DATABASE);
        Set<Long> scope = outdated.stream().filter(now::has).collect(Collectors.toSet());
        new CatalogScope(scope).apply(server);
        T value = reader.read(new Earlier<>(known == null ? null : known.value(), outdated, scope));
        snapshots.put(now.database(), new Snapshot<>(now, value));
        return value;
    }

    private @Nullable Snapshot<T> usable(CatalogVersions now) {
        Snapshot<T> known = snapshots.get(now.database());
        return known != null && now.printsAs(known.versions()) ? known : null;
    }
}
