package io.shardfold.internal.metadata;

import java.sql.ResultSet;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** One user function, aggregate or operator: a row of {@code routines.sql}. */
record RoutineRow(
        String name,
        boolean aggregate,
        boolean returnsSet,
        boolean isVolatile,
        boolean immutable,
        String language,
        String body,
        boolean takesRow,
        int keyArgument,
        @Nullable KeyKind keyKind) {

    static RoutineRow read(ResultSet row) throws SQLException {
        String keyKind = row.getString("key_kind");
        return new RoutineRow(
                row.getString("name"),
                row.getBoolean("aggregate"),
                row.getBoolean("proretset"),
                row.getString("provolatile").equals("v"),
                row.getString("provolatile").equals("i"),
                row.getString("language"),
                row.getString("body"),
                row.getBoolean("takes_row"),
                keyKind == null ? -1 : row.getInt("key_argument"),
                keyKind == null ? null : KeyKind.named(keyKind));
    }

    Routine toRoutine(Reach reach) {
        return new Routine(name, false, aggregate, returnsSet, isVolatile, reach, keyArgument, keyKind);
    }
}
