package io.shardfold.internal.copy.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.KeyKind;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The text and CSV formats. Nodes get every line ended by a line feed, whatever the input has. */
public final class LineFormat implements CopyFormat {
    private final FieldSyntax dialect;
    private final LineSplitter lines;
    private final boolean hasHeader;
    private final boolean keyForcedNull;
    private final boolean keyForcedNotNull;

    public LineFormat(CopyStatement statement, ByteReader in, String table, String key, int serverVersion) {
        this.dialect = FieldSyntax.of(statement);
        this.lines = new LineSplitter(in, table, dialect, serverVersion);
        this.hasHeader = statement.hasHeader();
        this.keyForcedNull = statement.lists("force_null", key);
        this.keyForcedNotNull = statement.lists("force_not_null", key);
    }

    @Override
    public @Nullable InputRow header() throws SQLException {
        return hasHeader ? lines.next() : null;
    }

    @Override
    public void writeHeader(List<String> added, InputRow header, ByteBuilder out) {
        write(encode(added.toArray(String[]::new)), added.size(), header, out);
    }

    @Override
    public @Nullable InputRow next() throws SQLException {
        return lines.next();
    }

    @Override
    public @Nullable String key(InputRow row, int position, KeyKind kind) {
        FieldSyntax.Field field = dialect.field(row.bytes(), position);
        if (field == null) {
            return null;
        }
        boolean mayBeNull = field.quoted() ? keyForcedNull : !keyForcedNotNull;
        return mayBeNull && field.asWritten().equals(dialect.nullMarker()) ? null : field.text();
    }

    @Override
    public void write(byte[] addedFields, int addedCount, InputRow row, ByteBuilder out) {
        out.add(addedFields);
        out.add(row.bytes());
        if (row.terminated()) {
            out.add('\n');
        }
    }

    /** Within a row of CSV, every line break is between quotes. */
    @Override
    public int linesOnNode(byte[] addedFields, InputRow row, boolean first) {
        char counted = LineSplitter.countedInQuotes(first ? "" : "\n");
        return dialect.csv() ? 1 + count(addedFields, counted) + count(row.bytes(), counted) : 1;
    }

    private static int count(byte[] bytes, char wanted) {
        int count = 0;
        for (byte each : bytes) {
            count += each == wanted ? 1 : 0;
        }
        return count;
    }

    @Override
    public List<byte[]> encode(List<@Nullable String[]> rows, List<Column> columns, Connection home) {
        return rows.stream().map(this::encode).toList();
    }

    private byte[] encode(@Nullable String[] values) {
        return Arrays.stream(values)
                .map(dialect::encode)
                .collect(Collectors.joining())
                .getBytes(UTF_8);
    }
}
