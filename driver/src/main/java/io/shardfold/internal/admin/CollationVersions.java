package io.shardfold.internal.admin;

import io.shardfold.internal.metadata.Rows;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/** Two versions of libc or ICU can give one collation two orders, and two ideas of which texts are equal. */
final class CollationVersions {
    /** ICU has hundreds of predefined collations. The root's version and one language's stand for all. */
    private static final String NAMED = """
            SELECT pg_catalog.format('collation %I', collname), pg_catalog.pg_collation_actual_version(oid)
            FROM pg_catalog.pg_collation
            WHERE collencoding IN (-1, pg_catalog.pg_char_to_encoding(pg_catalog.getdatabaseencoding()))
                AND (collprovider = 'c' OR collname IN ('und-x-icu', 'es-x-icu') OR oid >= 16384)""";

    /** From PostgreSQL 15 on. */
    private static final String DEFAULT = """
            SELECT 'the default collation', pg_catalog.pg_database_collation_actual_version(oid)
            FROM pg_catalog.pg_database WHERE datname = pg_catalog.current_database()
            UNION ALL
            SELECT 'the collation that its indexes were built with', datcollversion
            FROM pg_catalog.pg_database WHERE datname = pg_catalog.current_database() AND datcollversion IS NOT NULL""";

    private CollationVersions() {}

    /** Describes a collation that both servers have, in different versions. */
    static Optional<String> difference(Connection home, Connection server) throws SQLException {
        Map<String, String> ours = read(home);
        return read(server).entrySet().stream()
                .filter(its -> !its.getValue().equals(ours.getOrDefault(its.getKey(), its.getValue())))
                .map(its -> "has version %s of %s, and home has version %s"
                        .formatted(its.getValue(), its.getKey(), ours.get(its.getKey())))
                .findFirst();
    }

    private static Map<String, String> read(Connection server) throws SQLException {
        String query = server.getMetaData().getDatabaseMajorVersion() < 15 ? NAMED : DEFAULT + " UNION ALL " + NAMED;
        Map<String, String> versions = new LinkedHashMap<>();
        Rows.query(
                        server,
                        query,
                        row -> Map.entry(row.getString(1), Objects.requireNonNullElse(row.getString(2), "none")))
                .forEach(version -> versions.put(version.getKey(), version.getValue()));
        return versions;
    }
}
