package io.shardfold.internal.copy;

import io.shardfold.internal.copy.format.ByteBuilder;
import io.shardfold.internal.copy.format.CopyErrors;
import io.shardfold.internal.copy.format.CopyFormat;
import io.shardfold.internal.copy.format.CopyFormat.InputRow;
import io.shardfold.internal.pg.ServerCopy;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;

/** The COPY that takes one node's share of the rows. */
final class NodeCopy implements AutoCloseable {
    private final ServerCopy.In copy;
    private final String table;
    private final ByteBuilder pending = new ByteBuilder();
    private final LineNumbers lines = new LineNumbers();

    NodeCopy(Connection node, String sql, String table) throws SQLException {
        this.copy = new ServerCopy.In(node, sql);
        this.table = table;
    }

    void addHeader(CopyFormat format, List<String> added, InputRow header) throws SQLException {
        format.writeHeader(added, header, pending);
        lines.add(header.line() == 0 ? 0 : format.linesOnNode(new byte[0], header, true), header.line());
    }

    void add(CopyFormat format, byte[] addedFields, int addedCount, InputRow row) throws SQLException {
        format.write(addedFields, addedCount, row, pending);
        lines.add(format.linesOnNode(addedFields, row, lines.isEmpty()), row.line());
    }

    void flush() throws SQLException {
        copy.write(pending.take(), 0);
        copy.flush();
    }

    /** The number of rows stored. An error has the line number of the whole input. */
    long finish() throws SQLException {
        try {
            return copy.finish();
        } catch (SQLException error) {
            throw CopyErrors.moved(error, table, table, lines.find(CopyErrors.line(error, table)));
        }
    }

    @Override
    public void close() throws SQLException {
        copy.close();
        lines.close();
    }
}
