package io.shardfold.internal.metadata;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The relations, types and routines that some work must look at.
 *
 * @param objects their OIDs, with those of objects that are gone; null for all
 */
public record CatalogScope(@Nullable Set<Long> objects) {
    public static final CatalogScope EVERYTHING = new CatalogScope(null);

    private static final String IN_QUERY = "CAST((SELECT shardfold.scope()) AS pg_catalog.oid[])";

    /** A query in which {@code {scope}} is the array of the objects that must be read. */
    public static KeptQuery query(String sql) {
        return new KeptQuery(sql.replace("{scope}", IN_QUERY));
    }

    public boolean contains(long object) {
        return objects == null || objects.contains(object);
    }

    /** As the text of an {@code oid[]}, or null for all. */
    public @Nullable String array() {
        return objects == null ? null : array(objects);
    }

    /** Makes it the scope of each {@link #query} until the transaction or its savepoint ends. */
    public void apply(Connection server) throws SQLException {
        Rows.run(server, "SELECT pg_catalog.set_config('shardfold.scope', ?, true)", objects == null ? "" : array());
    }

    static String array(Collection<Long> objects) {
        return objects.stream().map(String::valueOf).collect(Collectors.joining(",", "{", "}"));
    }
}
