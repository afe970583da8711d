package io.shardfold.internal.cluster.lease;

import io.shardfold.internal.core.threads.Deadline;
import io.shardfold.internal.metadata.ShardMap;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Home's promise that no new map commits before a given time, unless this client has first let go of the old one.
 *
 * @param map null if it could not be read without waiting for a lock
 * @param clientsHeld whether rows are about to move, so that new transactions should wait
 * @param changeComing whether a schema change has begun, for whose locks a statement may have to wait
 * @param configuration changes when home reloads its configuration
 */
public record Lease(
        long version,
        @Nullable ShardMap map,
        Deadline end,
        boolean clientsHeld,
        boolean changeComing,
        String configuration) {
    /** Also the longest that a frozen or dead client can delay a change. */
    static final Duration LENGTH = Duration.ofSeconds(3);

    /** Where a client hears that it should renew at once. */
    static final String CHANNEL = "shardfold_map";
}
