package io.shardfold.internal.move;

import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.pg.ServerCopy;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntUnaryOperator;

/**
 * Streams a table's rows from one server's COPY into others', holding one row at a time. The rows travel as text,
 * since the binary form of an array or a composite holds OIDs, which differ between servers.
 */
final class RowPipe implements AutoCloseable {
    private final List<ServerCopy.In> targets = new ArrayList<>();
    private final ServerCopy.Out rows;

    private RowPipe(Connection source, String query) throws SQLException {
        this.rows = new ServerCopy.Out(source, "COPY (" + query + ") TO STDOUT");
    }

    /** Gives the target the rows that {@code from} selects. */
    static void copy(MovableTable table, Connection source, String from, Connection target) throws SQLException {
        try (RowPipe pipe = new RowPipe(source, "SELECT " + Quote.names(table.columns()) + " " + from)) {
            pipe.open(table, List.of(target));
            for (byte[] row = pipe.rows.read(); row != null; row = pipe.rows.read()) {
                pipe.targets.get(0).write(row, 0);
            }
            pipe.finish();
        }
    }

    /** Gives each row to one target, chosen by the bucket that the source computes and sends as a first column. */
    static void split(MovableTable table, Connection source, List<Connection> targets, IntUnaryOperator targetOfBucket)
            throws SQLException {
        String query = "SELECT %s, %s %s".formatted(table.bucketSql(), Quote.names(table.columns()), table.allRows());
        try (RowPipe pipe = new RowPipe(source, query)) {
            pipe.open(table, targets);
            for (byte[] row = pipe.rows.read(); row != null; row = pipe.rows.read()) {
                int bucket = 0;
                int tab = 0;
                while (row[tab] != '\t') {
                    bucket = bucket * 10 + row[tab++] - '0';
                }
                pipe.targets.get(targetOfBucket.applyAsInt(bucket)).write(row, tab + 1);
            }
            pipe.finish();
        }
    }

    private void open(MovableTable table, List<Connection> servers) throws SQLException {
        String columns = table.columns().isEmpty() ? "" : "(" + Quote.names(table.columns()) + ")";
        for (Connection server : servers) {
            targets.add(new ServerCopy.In(server, "COPY %s %s FROM STDIN".formatted(table.name(), columns)));
        }
    }

    private void finish() throws SQLException {
        for (ServerCopy.In target : targets) {
            target.finish();
        }
    }

    @Override
    public void close() {
        targets.forEach(ServerCopy::close);
        rows.close();
    }
}
