package io.shardfold.internal.copy.format;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.shardfold.internal.core.ResultOptions;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.exec.Statements;
import io.shardfold.internal.exec.rows.TextRows;
import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.KeyKind;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The binary format: a header, and then for each row a 16-bit count of fields, each with a 32-bit length. Reading ends
 * at the first thing that is malformed, and a node gets that as it is.
 */
public final class BinaryFormat implements CopyFormat {
    public static final int HEADER_BYTES = 19;

    private static final byte[] SIGNATURE = "PGCOPY\n\377\r\n\0".getBytes(ISO_8859_1);

    private final ByteReader in;
    private final String table;
    private final int columns;
    private long line;
    private boolean ended;

    public BinaryFormat(ByteReader in, String table, int columns) {
        this.in = in;
        this.table = table;
        this.columns = columns;
    }

    @Override
    public InputRow header() throws SQLException {
        for (byte expected : SIGNATURE) {
            ended |= (byte) in.keep() != expected;
        }
        keepInteger(Integer.BYTES);
        keepBytes(keepInteger(Integer.BYTES));
        return new InputRow(in.takeRow(), 0, true);
    }

    @Override
    public void writeHeader(List<String> added, InputRow header, ByteBuilder out) {
        out.add(header.bytes());
    }

    @Override
    public @Nullable InputRow next() throws SQLException {
        if (ended || in.peek(1) == ByteReader.END) {
            return null;
        }
        line++;
        int fields = (short) keepInteger(Short.BYTES);
        if (fields == -1) {
            ended = true;
            if (in.peek(0) != ByteReader.END) {
                throw CopyErrors.badFormat("received copy data after EOF marker", Map.of(), table, line);
            }
            return null;
        }
        ended = fields != columns;
        for (int i = 0; i < fields && !ended; i++) {
            int length = keepInteger(Integer.BYTES);
            keepBytes(length == -1 ? 0 : length);
        }
        return new InputRow(in.takeRow(), line, !ended);
    }

    private int keepInteger(int bytes) throws SQLException {
        int value = 0;
        for (int i = 0; i < bytes; i++) {
            int next = in.keep();
            ended |= next == ByteReader.END;
            value = value << 8 | (next & 0xff);
        }
        return value;
    }

    private void keepBytes(int count) throws SQLException {
        ended |= count < 0;
        for (int i = 0; i < count && !ended; i++) {
            ended = in.keep() == ByteReader.END;
        }
    }

    @Override
    public @Nullable String key(InputRow row, int position, KeyKind kind) {
        if (!row.terminated()) {
            return null;
        }
        ByteBuffer fields = ByteBuffer.wrap(row.bytes()).position(Short.BYTES);
        int length = fields.getInt();
        for (int i = 0; i < position; i++) {
            length = fields.position(fields.position() + Math.max(length, 0)).getInt();
        }
        if (length < 0) {
            return null;
        }
        return BinaryKeys.text(kind, fields.slice(fields.position(), length));
    }

    @Override
    public void write(byte[] addedFields, int addedCount, InputRow row, ByteBuilder out) {
        int fields = ByteBuffer.wrap(row.bytes()).getShort() + addedCount;
        out.add(fields >> 8);
        out.add(fields);
        out.add(addedFields);
        out.add(row.bytes(), Short.BYTES, row.bytes().length - Short.BYTES);
    }

    @Override
    public int linesOnNode(byte[] addedFields, InputRow row, boolean first) {
        return 1;
    }

    @Override
    public List<byte[]> encode(List<@Nullable String[]> rows, List<Column> added, Connection home) throws SQLException {
        Request query = TextRows.statement(rows, added.size(), from -> "SELECT pg_catalog.record_send(ROW(%s)) FROM %s"
                .formatted(TextRows.castAll(added), from));
        List<byte[]> encoded = new ArrayList<>();
        try (PreparedStatement statement = Statements.prepare(home, query.with(ResultOptions.DEFAULT));
                ResultSet records = statement.executeQuery()) {
            while (records.next()) {
                encoded.add(fieldsOf(records.getBytes(1)));
            }
        }
        return encoded;
    }

    /** A record is sent like a row, but with a 32-bit count, and the OID of its type before each field. */
    private static byte[] fieldsOf(byte[] bytes) {
        ByteBuffer record = ByteBuffer.wrap(bytes);
        ByteArrayOutputStream fields = new ByteArrayOutputStream();
        for (int left = record.getInt(); left > 0; left--) {
            int start = record.position() + Integer.BYTES;
            int length = Integer.BYTES + Math.max(record.getInt(start), 0);
            fields.write(bytes, start, length);
            record.position(start + length);
        }
        return fields.toByteArray();
    }
}
