package io.shardfold.internal.pg;

import java.sql.SQLException;
import java.sql.Savepoint;
import org.postgresql.jdbc.PSQLSavepoint;

/** pgjdbc's savepoint objects, whose names and errors applications know. */
public final class Savepoints {
    private Savepoints() {}

    public static Savepoint numbered(int id) {
        return new PSQLSavepoint(id);
    }

    public static Savepoint named(String name) {
        return new PSQLSavepoint(name);
    }

    /** The name by which SQL refers to it, quoted if need be. Fails if it has been released. */
    public static String sqlName(Savepoint savepoint) throws SQLException {
        return ((PSQLSavepoint) savepoint).getPGName();
    }

    public static void invalidate(Savepoint savepoint) {
        ((PSQLSavepoint) savepoint).invalidate();
    }
}
