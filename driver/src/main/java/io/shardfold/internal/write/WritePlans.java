package io.shardfold.internal.write;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.shardfold.internal.exec.RecentStatements;
import io.shardfold.internal.metadata.NameScope;
import io.shardfold.internal.metadata.ShardMap;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.write.Writes.Prepared;
import java.sql.SQLException;
import java.util.Optional;

/** One connection's way to the plans of writes, which all connections with the same map share. */
final class WritePlans {
    private record Key(String text, boolean prepared, NameScope scope) {}

    private static final int LONGEST_KEPT = 100_000;

    /** Plans refer to their map, so a weak key alone would never let them go. */
    private static final Cache<ShardMap, Cache<Key, Prepared>> BY_MAP = Caffeine.newBuilder()
            .weakKeys()
            .softValues()
            .maximumSize(64)
            .executor(Runnable::run)
            .build();

    private final RecentStatements<Prepared> recent = new RecentStatements<>();

    Prepared get(Source source, ShardMap map, NameScope scope) throws SQLException {
        if (source.canonical().length() > LONGEST_KEPT) {
            return WritePlanner.prepare(source, map, scope);
        }
        Prepared plan = recent.get(source, map, scope);
        if (plan == null) {
            plan = shared(source, map, scope);
            recent.put(source, plan);
        }
        return plan;
    }

    /** A plain statement seldom comes again with the same literals, so it is kept by its fingerprint or not at all. */
    private static Prepared shared(Source source, ShardMap map, NameScope scope) throws SQLException {
        Cache<Key, Prepared> plans = BY_MAP.get(map, unused -> newCache());
        Key key = new Key(source.prepared() ? source.canonical() : source.fingerprint(), source.prepared(), scope);
        Prepared kept = plans.getIfPresent(key);
        if (kept != null) {
            return kept;
        }
        Prepared made = WritePlanner.prepare(source, map, scope);
        Optional<WritePlan> reusable =
                source.prepared() ? Optional.of(made.plan()) : made.plan().forAnyLiterals();
        reusable.ifPresent(plan -> plans.put(key, new Prepared(plan, made.need(), made.sharded())));
        return made;
    }

    private static Cache<Key, Prepared> newCache() {
        return Caffeine.newBuilder()
                .executor(Runnable::run)
                .maximumWeight(2_000_000)
                .<Key, Prepared>weigher((key, plan) -> 200 + key.text().length())
                .build();
    }
}
