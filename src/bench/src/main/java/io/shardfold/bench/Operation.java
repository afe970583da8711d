package io.shardfold.bench;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.SplittableRandom;

/** One unit of work, such as a query or a transaction. */
interface Operation {
    void run(Connection connection, SplittableRandom random) throws SQLException;

    /** Prepares the statement anew, as ORMs do, and reads every cell. Finding no row is a failure. */
    static void call(Connection connection, String sql, long... parameters) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            for (int i = 0; i < parameters.length; i++) {
                statement.setLong(i + 1, parameters[i]);
            }
            long rows = statement.execute() ? readAll(statement.getResultSet()) : statement.getUpdateCount();
            if (rows == 0) {
                throw new SQLException("no rows for " + sql);
            }
        }
    }

    static long readAll(ResultSet result) throws SQLException {
        int columns = result.getMetaData().getColumnCount();
        long rows = 0;
        for (; result.next(); rows++) {
            for (int column = 1; column <= columns; column++) {
                result.getObject(column);
            }
        }
        return rows;
    }

    default Operation inTransaction() {
        return (connection, random) -> {
            connection.setAutoCommit(false);
            run(connection, random);
            connection.commit();
            connection.setAutoCommit(true);
        };
    }
}
