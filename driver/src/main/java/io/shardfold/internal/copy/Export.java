package io.shardfold.internal.copy;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.copy.format.BinaryFormat;
import io.shardfold.internal.copy.format.CopyStatement;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.core.ResultColumn;
import io.shardfold.internal.exec.rows.TextArray;
import io.shardfold.internal.exec.rows.TextRows;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.pg.ServerCopy;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.SqlText;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/**
 * Makes the output of several COPY TO statements look like that of one, with one header and one end. A table, or a query
 * that the nodes can answer by themselves, comes straight from each node. Any other query runs as a SELECT would.
 */
final class Export {
    private static final int BYTES_AT_A_TIME = 1 << 20;
    private static final byte[] BINARY_END = {-1, -1};

    private final StatementContext context;
    private final CopyStatement statement;
    private final Download output;
    private boolean started;
    private long count;

    /** The server sends a binary header in one message with what follows it, and so do we. */
    private byte[] binaryHeader = {};

    Export(StatementContext context, CopyStatement statement, Download output) {
        this.context = context;
        this.statement = statement;
        this.output = output;
    }

    /** Runs the statement itself on each server. All begin at once, so that their snapshots are close in time. */
    long from(List<Node> servers) throws SQLException {
        Queue<ServerCopy.Out> parts = new ConcurrentLinkedQueue<>();
        try {
            List<ServerCopy.Out> inOrder = context.onEach(servers, Access.READ, (node, connection) -> {
                ServerCopy.Out part = new ServerCopy.Out(connection, statement.sql());
                parts.add(part);
                return part;
            });
            for (ServerCopy.Out part : inOrder) {
                append(part);
            }
            return finish();
        } finally {
            parts.forEach(ServerCopy::close);
        }
    }

    /** Has home write the rows of a result, a batch at a time, so that every option means what it does there. */
    long of(Result result) throws SQLException {
        try (TextRows rows = new TextRows(result)) {
            List<ResultColumn> columns = ResultColumn.of(result);
            while (!rows.exhausted()) {
                String sql = statement.withQuery(query(columns, rows.next(BYTES_AT_A_TIME)));
                try (ServerCopy.Out part = new ServerCopy.Out(context.describer(), sql)) {
                    append(part);
                } catch (SQLException error) {
                    throw Errors.withoutPosition(error);
                }
            }
            return finish();
        }
    }

    /** COPY takes no parameters. Types matter only in binary, since the other formats write a value's text. */
    private String query(List<ResultColumn> columns, List<@Nullable String[]> rows) {
        if (columns.isEmpty()) {
            return "SELECT FROM pg_catalog.generate_series(1, " + rows.size() + ')';
        }
        return "SELECT "
                + SqlText.list(columns.size(), i -> {
                    String texts = "pg_catalog.unnest(%s::text[])"
                            .formatted(Quote.literal(
                                    TextArray.of(TextRows.values(rows, i)).value()));
                    ResultColumn column = columns.get(i);
                    return (statement.isBinary() ? SqlText.read(texts, column.type()) : texts) + " AS "
                            + Quote.name(column.name());
                });
    }

    private void append(ServerCopy.Out part) throws SQLException {
        boolean first = !started;
        if (first) {
            output.start(statement.isBinary(), part.columns());
            started = true;
        }
        byte[] message = part.read();
        if (message != null && statement.isBinary()) {
            binaryHeader = first ? Arrays.copyOf(message, BinaryFormat.HEADER_BYTES) : binaryHeader;
            message = Arrays.copyOfRange(message, BinaryFormat.HEADER_BYTES, message.length);
        } else if (message != null && statement.hasHeader() && !first) {
            message = part.read();
        }
        for (; message != null; message = part.read()) {
            if (!statement.isBinary() || !Arrays.equals(message, BINARY_END)) {
                write(message);
            }
        }
        count += part.count();
    }

    private long finish() throws SQLException {
        if (statement.isBinary()) {
            write(BINARY_END);
        }
        output.flush();
        return count;
    }

    private void write(byte[] message) throws SQLException {
        output.write(
                binaryHeader.length == 0
                        ? message
                        : ByteBuffer.allocate(binaryHeader.length + message.length)
                                .put(binaryHeader)
                                .put(message)
                                .array());
        binaryHeader = new byte[0];
    }
}
