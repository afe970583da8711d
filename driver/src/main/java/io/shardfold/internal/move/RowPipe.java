package io.shardfold.internal.move;

import io.shardfold.internal.metadata.KeyKind;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.pg.ServerCopy;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntUnaryOperator;

/**
 * Streams rows from servers' COPY into others', holding one row at a time. The rows travel as text, since the binary form
 * of an array or a composite holds OIDs, which differ between servers.
 */
public final class RowPipe implements AutoCloseable {
    /** Hears of the rows that have passed since it last did, and may stop the copy. */
    public interface Meter {
        void count(int rows) throws SQLException;
    }

    private interface Sink {
        void take(byte[] row) throws SQLException;
    }

    private static final int ROWS_PER_COUNT = 4096;

    private final List<ServerCopy.In> targets = new ArrayList<>();
    private final Meter meter;

    /** Starts a COPY into this table on each server. */
    public RowPipe(String table, List<String> columns, List<Connection> servers, Meter meter) throws SQLException {
        this.meter = meter;
        String list = columns.isEmpty() ? "" : "(" + Quote.names(columns) + ")";
        try {
            for (Connection server : servers) {
                targets.add(new ServerCopy.In(server, "COPY %s %s FROM STDIN".formatted(table, list)));
            }
        } catch (SQLException e) {
            close();
            throw e;
        }
    }

    public RowPipe(MovableTable table, List<Connection> servers) throws SQLException {
        this(table.name(), table.columns(), servers, rows -> {});
    }

    /** Gives the target the rows that {@code from} selects. */
    static void copy(MovableTable table, Connection source, String from, Connection target) throws SQLException {
        try (RowPipe pipe = new RowPipe(table, List.of(target))) {
            pipe.send(source, table.select(from));
            pipe.finish();
        }
    }

    /** Gives each row of a query to every target, and returns their number. */
    public long send(Connection source, String query) throws SQLException {
        return read(source, query, row -> {
            for (ServerCopy.In target : targets) {
                target.write(row, 0);
            }
        });
    }

    /** Gives each row to one target, chosen by the bucket that the source computes and sends as a first column. */
    public void split(Connection source, MovableTable table, IntUnaryOperator targetOfBucket) throws SQLException {
        ServerCopy.In[] owners = new ServerCopy.In[KeyKind.BUCKETS];
        Arrays.setAll(owners, bucket -> targets.get(targetOfBucket.applyAsInt(bucket)));
        String query = "SELECT %s, %s %s".formatted(table.bucketSql(), table.exactValues(""), table.allRows());
        read(source, query, row -> {
            int bucket = 0;
            int tab = 0;
            while (row[tab] != '\t') {
                bucket = bucket * 10 + row[tab++] - '0';
            }
            owners[bucket].write(row, tab + 1);
        });
    }

    private long read(Connection source, String query, Sink sink) throws SQLException {
        long count = 0;
        try (ServerCopy.Out rows = new ServerCopy.Out(source, "COPY (" + query + ") TO STDOUT")) {
            for (byte[] row = rows.read(); row != null; row = rows.read()) {
                sink.take(row);
                if (++count % ROWS_PER_COUNT == 0) {
                    meter.count(ROWS_PER_COUNT);
                }
            }
        }
        meter.count((int) (count % ROWS_PER_COUNT));
        return count;
    }

    public void finish() throws SQLException {
        for (ServerCopy.In target : targets) {
            target.finish();
        }
    }

    @Override
    public void close() {
        targets.forEach(ServerCopy::close);
    }
}
