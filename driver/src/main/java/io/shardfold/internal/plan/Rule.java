package io.shardfold.internal.plan;

import java.sql.SQLException;
import java.util.Optional;

/**
 * One step toward a plan. It either finishes the plan, or rewrites the text and plans that, so it must not apply to its
 * own output.
 */
@FunctionalInterface
interface Rule {
    Optional<Plan> apply(Draft draft) throws SQLException;
}
