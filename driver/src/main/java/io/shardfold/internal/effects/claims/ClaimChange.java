package io.shardfold.internal.effects.claims;

import java.sql.ResultSet;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * A change to a claim, as the row's node reported and sealed it: a {@code shardfold.claim_change}.
 *
 * @param delta 1 to claim, -1 to release, or 0 to release all of the key's claims
 * @param holder the row's bucket
 * @param shown the value, if the role may see it
 * @param seal null for a claim that the driver has worked out itself
 */
record ClaimChange(
        long key,
        int delta,
        String digest,
        int holder,
        @Nullable String shown,
        @Nullable String seal) {
    static ClaimChange read(ResultSet row) throws SQLException {
        return new ClaimChange(
                row.getLong("key_id"),
                row.getInt("delta"),
                row.getString("digest"),
                row.getInt("holder"),
                row.getString("shown"),
                row.getString("seal"));
    }

    boolean isClaim() {
        return delta > 0;
    }

    boolean isTruncation() {
        return delta == 0;
    }
}
