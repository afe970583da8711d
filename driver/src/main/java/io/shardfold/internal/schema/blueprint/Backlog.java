package io.shardfold.internal.schema.blueprint;

import io.shardfold.internal.metadata.CatalogMemory;
import io.shardfold.internal.metadata.CatalogScope;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a change of the schema must look at when it sets guards, claims and the like right. Beside what it changes itself,
 * that is all that has changed since this process last did so: another client may have added a partition, say, or
 * disabled a guard. Each role has its own backlog, since it can set right only what it owns.
 */
public final class Backlog {
    /** Work on the nodes is put off until a change concerns them. */
    private record Job(String role, boolean onNodes) {}

    private final Job job;
    private final HomeDefinitions before;
    private final @Nullable HomeDefinitions settled;

    /** @param before the definitions as the change found them */
    public Backlog(HomeDefinitions before, String role, boolean onNodes) {
        this.job = new Job(role, onNodes);
        this.before = before;
        this.settled = before.lastSettled(job).orElse(null);
    }

    /** The definitions when all was last in order. Empty if that is not known. */
    public Optional<HomeDefinitions> settled() {
        return Optional.ofNullable(settled);
    }

    public CatalogScope upTo(HomeDefinitions now) {
        if (settled == null) {
            return CatalogScope.EVERYTHING;
        }
        Set<Long> owners = now.changedSince(before);
        owners.addAll(now.changedSince(settled));
        owners.remove(CatalogMemory.DATABASE);
        return new CatalogScope(owners);
    }

    /**
     * Notes that all up to {@code now} is in order. Repairs of older changes are noted with it, so that those return to
     * the backlog if the transaction is rolled back.
     */
    public void clear(Connection home, HomeDefinitions now) throws SQLException {
        HomeDefinitions repaired =
                settled != null && before.changedSince(settled).isEmpty() ? now : HomeDefinitions.read(home);
        repaired.settle(job);
        repaired.settle(new Job(job.role, false));
    }
}
