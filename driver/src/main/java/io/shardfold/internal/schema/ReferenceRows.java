package io.shardfold.internal.schema;

import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.pg.ServerCopy;
import io.shardfold.internal.tx.Access;
import io.shardfold.internal.tx.Session;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;

/** Fills empty copies of a reference table from home. */
final class ReferenceRows {
    /** With row security off, a policy that would hide rows is an error. The scan starts at the first row. */
    private static final Map<String, String> EXACT =
            Map.of("row_security", "off", "synchronize_seqscans", "off", "extra_float_digits", "3");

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

    private static long stream(String table, Connection from, Connection to) throws SQLException {
        try (ServerCopy.Out out = new ServerCopy.Out(from, "COPY %s TO STDOUT".formatted(table));
                ServerCopy.In in = new ServerCopy.In(to, "COPY %s FROM STDIN".formatted(table))) {
            for (byte[] row = out.read(); row != null; row = out.read()) {
                in.write(row, 0);
            }
            return in.finish();
        }
    }
}
