package io.shardfold.internal.schema.blueprint;

import io.shardfold.internal.core.Refusal;
import java.sql.SQLException;
import java.util.List;

/**
 * Why a table cannot be placed as the catalog says.
 *
 * @param table the OID of the table to blame, or of the view or type that is at fault if there is none
 */
public record Obstacle(long table, Refusal refusal) {
    public Obstacle(long table, String reason, String hint) {
        this(table, new Refusal(reason, hint));
    }

    public static void refuseFirst(List<Obstacle> obstacles) throws SQLException {
        Refusal.throwIfPresent(obstacles.stream().map(Obstacle::refusal).findFirst());
    }
}
