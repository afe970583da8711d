package io.shardfold.internal.claims;

import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.UniqueKey;
import io.shardfold.internal.tx.Session;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** The ids of the deferrable claimed keys, by whether the transaction is putting them off at this moment. */
record Deferrals(List<Long> deferred, List<Long> due) {
    static Deferrals of(Session session) throws SQLException {
        Deferrals keys = new Deferrals(new ArrayList<>(), new ArrayList<>());
        for (Relation table : session.map().withDeferrableClaims()) {
            for (UniqueKey key : table.uniqueKeys()) {
                UniqueKey.Claim claim = key.claim();
                if (claim != null && key.hasDeferrableClaims()) {
                    boolean initially = claim.timing() == UniqueKey.Timing.INITIALLY_DEFERRED;
                    (session.isDeferred(table.schema(), key.name(), initially) ? keys.deferred : keys.due)
                            .add(claim.id());
                }
            }
        }
        return keys;
    }
}
