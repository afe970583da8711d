package io.shardfold.internal.metadata;

import io.shardfold.internal.metadata.code.Reach;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;

/**
 * One user function, aggregate or operator: a row of {@code routines.sql}.
 *
 * @param actsAsReplica whether its SET clause gives {@code session_replication_role} that value
 */
public record RoutineRow(
        String name,
        boolean aggregate,
        boolean returnsSet,
        boolean isVolatile,
        boolean immutable,
        RoutineBody code,
        boolean takesRow,
        boolean actsAsReplica) {

    static RoutineRow read(ResultSet row) throws SQLException {

        return new RoutineRow(
                row.getString("name"),
                row.getBoolean("aggregate"),
                row.getBoolean("proretset"),
                row.getString("provolatile").equals("v"),
                row.getString("provolatile").equals("i"),
                RoutineBody.read(row),
                row.getBoolean("takes_row"),
                row.getBoolean("acts_as_replica"));
    }

    /** All that a call may run, as SQL. The code of another language is one string, as dynamic SQL would be. */
    public String sql() {
        boolean readable = code.language().equals("sql") || code.language().equals("plpgsql");
        return code.defaults() + ";" + (readable ? code.text() : Quote.literal(code.text()));
    }

    Routine toRoutine(Reach reach) {
        return new Routine(name, false, aggregate, returnsSet, isVolatile, reach, List.of(code));
    }
}
