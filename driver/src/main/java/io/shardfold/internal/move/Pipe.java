package io.shardfold.internal.move;

import io.shardfold.internal.metadata.Quote;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntUnaryOperator;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyIn;
import org.postgresql.copy.CopyManager;
import org.postgresql.copy.CopyOut;

/**
 * Streams a table's rows from one server's COPY into others', holding one row at a time. The rows travel as text,
 * since the binary form of an array or a composite holds OIDs, which differ between servers.
 */
final class Pipe implements AutoCloseable {
    private final PGConnection source;
    private final List<CopyIn> targets = new ArrayList<>();
    private final CopyOut rows;

    private Pipe(Connection source, String query) throws SQLException {
        this.source = source.unwrap(PGConnection.class);
        this.rows = this.source.getCopyAPI().copyOut("COPY (" + query + ") TO STDOUT");
    }

    /** Gives the target the rows that {@code from} selects, and returns how many there were. */
    static long copy(Table table, Connection source, String from, Connection target) throws SQLException {
        try (Pipe pipe = new Pipe(source, "SELECT " + Quote.names(table.columns()) + " " + from)) {
            pipe.open(table, List.of(target));
            for (byte[] row = pipe.rows.readFromCopy(); row != null; row = pipe.rows.readFromCopy()) {
                pipe.targets.get(0).writeToCopy(row, 0, row.length);
            }
            return pipe.finish();
        }
    }

    /** Gives each row to one target, chosen by the bucket that the source computes and sends as a first column. */
    static long split(Table table, Connection source, List<Connection> targets, IntUnaryOperator targetOfBucket)
            throws SQLException {
        String query = "SELECT %s, %s %s".formatted(table.bucketSql(), Quote.names(table.columns()), table.allRows());
        try (Pipe pipe = new Pipe(source, query)) {
            pipe.open(table, targets);
            for (byte[] row = pipe.rows.readFromCopy(); row != null; row = pipe.rows.readFromCopy()) {
                int bucket = 0;
                int tab = 0;
                while (row[tab] != '\t') {
                    bucket = bucket * 10 + row[tab++] - '0';
                }
                pipe.targets.get(targetOfBucket.applyAsInt(bucket)).writeToCopy(row, tab + 1, row.length - tab - 1);
            }
            return pipe.finish();
        }
    }

    private void open(Table table, List<Connection> servers) throws SQLException {
        String columns = table.columns().isEmpty() ? "" : "(" + Quote.names(table.columns()) + ")";
        for (Connection server : servers) {
            CopyManager copies = server.unwrap(PGConnection.class).getCopyAPI();
            targets.add(copies.copyIn("COPY %s %s FROM STDIN".formatted(table.name(), columns)));
        }
    }

    private long finish() throws SQLException {
        for (CopyIn target : targets) {
            target.endCopy();
        }
        return rows.getHandledRowCount();
    }

    /** After a failure, takes each connection out of its COPY so that it can roll back. */
    @Override
    public void close() {
        for (CopyIn target : targets) {
            try {
                if (target.isActive()) {
                    target.cancelCopy();
                }
            } catch (SQLException lost) {
                // The connection is broken, and the server has rolled back.
            }
        }
        try {
            if (rows.isActive()) {
                // Not cancelCopy, which leaves the server's reply unread for the next statement to trip over.
                source.cancelQuery();
            }
            while (rows.isActive()) {
                rows.readFromCopy();
            }
        } catch (SQLException cancelled) {
            // What was asked for. The failure that led here is the one to report.
        }
    }
}
