package io.shardfold.cli.csv;

import io.shardfold.cli.csv.CsvRows.Row;
import io.shardfold.cli.text.TextFile;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Rows;
import java.io.IOException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.sql.Types;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.function.LongConsumer;

/** Inserts a file's rows in one transaction. It uses INSERT, since COPY works neither on views nor under policies. */
public final class CsvImport {
    /** How many rows went in, and what was left out of the file. */
    public record Summary(long rows, List<String> notes) {}

    private static final int BATCH = 5000;

    private final Connection connection;
    private final Notation notation;
    private final boolean skipUnknown;

    public CsvImport(Connection connection, Notation notation, boolean skipUnknown) {
        this.connection = connection;
        this.notation = notation;
        this.skipUnknown = skipUnknown;
    }

    /** Commits on success. After a failure, closing the connection undoes everything. */
    public Summary load(TextFile file, String table, LongConsumer progress) throws IOException, SQLException {
        String name = Rows.one(connection, "SELECT ?::regclass::text", row -> row.getString(1), table);
        CsvRows rows = new CsvRows(file, TargetColumn.of(connection, name), notation, skipUnknown);
        long loaded = 0;
        connection.setAutoCommit(false);
        try (PreparedStatement insert = connection.prepareStatement(insertSql(name, rows.columns()))) {
            for (List<Row> batch = rows.next(BATCH); !batch.isEmpty(); batch = rows.next(BATCH)) {
                insert(insert, batch, rows);
                loaded += batch.size();
                progress.accept(loaded);
            }
        }
        connection.commit();
        return new Summary(loaded, rows.notes());
    }

    private static String insertSql(String table, List<TargetColumn> columns) {
        return "INSERT INTO %s (%s) %sVALUES (%s)"
                .formatted(
                        table,
                        Quote.names(columns.stream().map(TargetColumn::name).toList()),
                        columns.stream().anyMatch(TargetColumn::alwaysIdentity) ? "OVERRIDING SYSTEM VALUE " : "",
                        String.join(", ", Collections.nCopies(columns.size(), "?")));
    }

    /** A batch does not say which of its rows failed, so a failed one is halved until the row stands alone. */
    private void insert(PreparedStatement insert, List<Row> batch, CsvRows source) throws SQLException, IOException {
        Savepoint before = connection.setSavepoint();
        try {
            for (Row row : batch) {
                for (int i = 0; i < row.values().size(); i++) {
                    insert.setObject(i + 1, row.values().get(i), Types.OTHER);
                }
                insert.addBatch();
            }
            insert.executeBatch();
            connection.releaseSavepoint(before);
        } catch (SQLException e) {
            SQLException cause = Objects.requireNonNullElse(e.getNextException(), e);
            if (!blamesARow(cause)) {
                throw cause;
            }
            if (batch.size() == 1) {
                throw source.problem(
                        batch.get(0).line(), String.valueOf(cause.getMessage()).replaceFirst("(?s)\n  Where: .*", ""));
            }
            connection.rollback(before);
            insert.clearBatch();
            insert(insert, batch.subList(0, batch.size() / 2), source);
            insert(insert, batch.subList(batch.size() / 2, batch.size()), source);
        }
    }

    /** Bad data, a constraint, a view's check option, or a trigger's own error. */
    private static boolean blamesARow(SQLException error) {
        return String.valueOf(error.getSQLState()).matches("(22|23|44|P0).*");
    }
}
