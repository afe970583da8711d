package io.shardfold.internal.copy;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyManager;

/** COPY in one call, for tests. */
final class Copies {
    private Copies() {}

    static CopyManager api(Connection connection) throws SQLException {
        return connection.unwrap(PGConnection.class).getCopyAPI();
    }

    static long in(Connection connection, String sql, String data) throws SQLException, IOException {
        return in(connection, sql, data.getBytes(UTF_8));
    }

    static long in(Connection connection, String sql, byte[] data) throws SQLException, IOException {
        return api(connection).copyIn(sql, new ByteArrayInputStream(data));
    }

    static byte[] out(Connection connection, String sql) throws SQLException, IOException {
        ByteArrayOutputStream data = new ByteArrayOutputStream();
        api(connection).copyOut(sql, data);
        return data.toByteArray();
    }

    /** The count, or the SQLSTATE and the line of the error. */
    static String outcome(Connection connection, String sql, byte[] data) throws IOException {
        try {
            return "COPY " + in(connection, sql, data);
        } catch (SQLException error) {
            Matcher line = Pattern.compile("COPY \\w+, line \\d+").matcher(error.getMessage());
            return error.getSQLState() + (line.find() ? " at " + line.group() : "");
        }
    }
}
