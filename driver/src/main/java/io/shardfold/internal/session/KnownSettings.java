package io.shardfold.internal.session;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.shardfold.internal.cluster.Cluster;
import io.shardfold.internal.connection.Endpoint;
import io.shardfold.internal.connection.settings.SettingValues;
import io.shardfold.internal.metadata.NameScope;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.ShardMap;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGProperty;

/**
 * A session's settings as home last told them outside a transaction. They serve while home is away, and its next
 * connection is given them.
 *
 * @param asked the names of settings that home was asked for, so that it lacks those that are not among the values
 */
record KnownSettings(SettingValues values, NameScope scope, Set<String> asked, IdleWatch.Limits idleLimits) {
    /** Those that a session starts with, for one that opens while home is away or has not read its own. */
    static final class Defaults {
        /** The properties of a JVM's sessions differ only in the schema, which is the key, and in the application's name. */
        private final Cache<String, KnownSettings> bySchema =
                Caffeine.newBuilder().maximumSize(1000).executor(Runnable::run).build();

        static Defaults of(Cluster cluster) {
            return cluster.shared(Defaults.class, Defaults::new);
        }

        @Nullable
        KnownSettings get(Endpoint endpoint) {
            KnownSettings known = bySchema.getIfPresent(endpoint.get(PGProperty.CURRENT_SCHEMA));
            return known == null
                    ? null
                    : known.with(SettingValues.APPLICATION_NAME, endpoint.get(PGProperty.APPLICATION_NAME));
        }

        /** Of a session that has changed its settings, we learn only which ones home lacks. */
        void learn(Endpoint endpoint, KnownSettings read, boolean changed) {
            String schema = endpoint.get(PGProperty.CURRENT_SCHEMA);
            KnownSettings old = bySchema.getIfPresent(schema);
            if (!changed) {
                bySchema.put(schema, old == null ? read : read.lackingToo(old));
            } else if (old != null && !old.asked.containsAll(read.asked)) {
                bySchema.put(schema, old.lackingToo(read));
            }
        }
    }

    /** These, with the knowledge of which settings home lacked for the others. */
    KnownSettings lackingToo(KnownSettings other) {
        Set<String> names = new HashSet<>(asked);
        other.asked.stream()
                .filter(name -> !other.values.values().containsKey(name))
                .forEach(names::add);
        return new KnownSettings(values, scope, names, idleLimits);
    }

    KnownSettings with(String name, String value) {
        return new KnownSettings(values.with(name, value), scope, asked, idleLimits);
    }

    KnownSettings in(NameScope changed) {
        return new KnownSettings(values, changed, asked, idleLimits);
    }

    /** Whether a node with these values answers for this setting as home would. */
    boolean cover(String name) {
        return !name.contains(".") || asked.contains(name) || values.values().containsKey(name);
    }

    /** False if the search path may name a schema that has been made since. */
    boolean resolveNamesIn(ShardMap map) {
        String path =
                values.values().getOrDefault(SettingValues.SEARCH_PATH, "").toLowerCase(Locale.ROOT);
        List<String> entries =
                Stream.of(path.replace("\"", "").split(",")).map(String::strip).toList();
        return map.relations().stream()
                .map(Relation::schema)
                .distinct()
                .filter(schema -> !scope.searchPath().contains(schema))
                .noneMatch(schema -> entries.contains(schema.toLowerCase(Locale.ROOT))
                        || (schema.equals(scope.role()) && entries.contains("$user")));
    }

    void restoreOn(Connection home) throws SQLException {
        values.with(SettingValues.IDLE_TIMEOUT, String.valueOf(idleLimits.sessionMillis()))
                .restoreOn(home);
    }
}
