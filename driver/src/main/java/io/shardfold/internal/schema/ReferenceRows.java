package io.shardfold.internal.schema;

import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.tx.Access;
import io.shardfold.internal.tx.Session;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyIn;
import org.postgresql.copy.CopyManager;
import org.postgresql.copy.CopyOut;

/** Fills empty copies of a reference table from home. */
final class ReferenceRows {
    /** With row security off, a policy that would hide rows is an error. */
    private static final Map<String, String> EXACT = Map.of("row_security", "off", "extra_float_digits", "3");

    private ReferenceRows() {}

    static void copy(Session session, PlacedTable table, List<Node> nodes) throws SQLException {
        if (table.storage() == 0) {
            return; // Its partitions have the rows.
        }
        Connection home = session.use(Node.HOME, Access.WRITE);
        for (Node node : nodes) {
            Connection copy = session.use(node, Access.WRITE);
            SchemaSql.execute(home, "LOCK TABLE %s IN SHARE MODE".formatted(table.sqlName()));
            SchemaSql.with(home, EXACT, () -> Guards.maintenance(copy, () -> stream(table.sqlName(), home, copy)));
        }
    }

    /** After a failure both connections are taken out of their COPY, in which they could not even roll back. */
    private static long stream(String table, Connection from, Connection to) throws SQLException {
        CopyOut out = copier(from).copyOut("COPY %s TO STDOUT".formatted(table));
        CopyIn in = null;
        try {
            in = copier(to).copyIn("COPY %s FROM STDIN".formatted(table));
            for (byte[] row = out.readFromCopy(); row != null; row = out.readFromCopy()) {
                in.writeToCopy(row, 0, row.length);
            }
            return in.endCopy();
        } finally {
            while (out.isActive()) {
                out.readFromCopy();
            }
            if (in != null && in.isActive()) {
                in.cancelCopy();
            }
        }
    }

    private static CopyManager copier(Connection connection) throws SQLException {
        return connection.unwrap(PGConnection.class).getCopyAPI();
    }
}
