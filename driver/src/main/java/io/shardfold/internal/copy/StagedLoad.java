package io.shardfold.internal.copy;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.copy.format.CopyErrors;
import io.shardfold.internal.copy.format.CopyStatement;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.core.ResultOptions;
import io.shardfold.internal.exec.Queries;
import io.shardfold.internal.exec.Request;
import io.shardfold.internal.exec.Statements;
import io.shardfold.internal.exec.XmlQueries;
import io.shardfold.internal.exec.rows.TextRows;
import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.session.StatementContext;
import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.SqlText;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * COPY by way of INSERT, for a view and for data whose keys only a server can read. Home takes the data into a
 * temporary table, and so does all the parsing; the rows then go in batches to wherever an INSERT would put them.
 */
final class StagedLoad {
    private static final String STAGE = "shardfold_copy";
    private static final int BYTES_AT_A_TIME = 1 << 20;
    private static final int FETCH_SIZE = 1000;

    /** Bad data, a broken constraint, a CHECK OPTION, or an exception from a trigger. */
    private static final Pattern FAULT_OF_A_ROW = Pattern.compile("(22|23|44|P0)...");

    private final StatementContext context;
    private final Queries queries;
    private final CopyStatement statement;
    private final Relation target;
    private final List<Column> columns = new ArrayList<>();

    /** The lines so far that are not the first of a row: a header, and those after line breaks in CSV values. */
    private long extraLines;

    StagedLoad(StatementContext context, Queries queries, CopyStatement statement, Relation target)
            throws SQLException {
        this.context = context;
        this.queries = queries;
        this.statement = statement;
        this.target = target;
        this.extraLines = statement.hasHeader() ? 1 : 0;
        for (String name : statement.columnsOf(target)) {
            columns.add(target.column(name)
                    .orElseThrow(() -> Errors.server(
                            "42703",
                            "column \"%s\" of relation \"%s\" does not exist".formatted(name, target.name()))));
        }
    }

    long run(Upload input) throws SQLException {
        // If the view cannot be written, or not by this role, say so before the data is sent.
        insert(List.of());
        Connection home = context.use(Node.HOME, Access.WRITE);
        Rows.run(
                home,
                "CREATE TEMPORARY TABLE %s (%s, shardfold_row bigint GENERATED ALWAYS AS IDENTITY)"
                        .formatted(STAGE, definitions()));
        try {
            input.sendTo(home, statement.withSubject("pg_temp." + STAGE + " (" + names() + ") "));
        } catch (SQLException error) {
            throw CopyErrors.moved(error, STAGE, target.name(), CopyErrors.line(error, STAGE));
        }
        long count = 0;
        Source read = Source.canonical("SELECT %s, shardfold_row FROM pg_temp.%s".formatted(names(), STAGE));
        Request query = XmlQueries.withXmlText(home, new Request(read, List.of(), ResultOptions.asText(FETCH_SIZE)));
        try (TextRows rows = TextRows.exact(Statements.execute(home, query, context.notices()), context)) {
            while (!rows.exhausted()) {
                List<@Nullable String[]> batch = rows.next(BYTES_AT_A_TIME);
                count += batch.isEmpty() ? 0 : insertOrBlame(batch);
            }
        }
        Rows.run(home, "DROP TABLE pg_temp." + STAGE);
        return count;
    }

    /** The defaults serve the DEFAULT option. */
    private String definitions() {
        boolean defaults = statement.options().containsKey("default");
        return SqlText.list(
                columns,
                column -> Quote.name(column.name())
                        + ' '
                        + column.type()
                        + column.collateSql()
                        + (defaults && column.defaultSql() != null ? " DEFAULT (" + column.defaultSql() + ')' : ""));
    }

    /** An INSERT does not say which of its rows was bad, so a batch that fails is tried again in halves. */
    private long insertOrBlame(List<@Nullable String[]> rows) throws SQLException {
        command("SAVEPOINT " + STAGE);
        try {
            long count = insert(rows);
            command("RELEASE " + STAGE);
            countLineBreaks(rows);
            return count;
        } catch (SQLException error) {
            if (!FAULT_OF_A_ROW.matcher(String.valueOf(error.getSQLState())).matches()) {
                throw error;
            }
            if (rows.size() == 1) {
                countLineBreaks(rows);
                throw CopyErrors.at(
                        error,
                        target.name(),
                        Long.parseLong(Objects.requireNonNull(rows.get(0)[columns.size()])) + extraLines);
            }
            command("ROLLBACK TO " + STAGE);
            insertOrBlame(rows.subList(0, rows.size() / 2));
            insertOrBlame(rows.subList(rows.size() / 2, rows.size()));
            throw error;
        }
    }

    private long insert(List<@Nullable String[]> rows) throws SQLException {
        Request insert = TextRows.statement(
                rows, columns.size(), from -> "INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE SELECT %s FROM %s"
                        .formatted(target.sqlName(), names(), TextRows.castAll(columns), from));
        try (Result result = queries.dispatch(insert.with(ResultOptions.DEFAULT))) {
            return result.count();
        } catch (SQLException error) {
            throw Errors.withoutPosition(error);
        }
    }

    private void countLineBreaks(List<@Nullable String[]> rows) {
        if (statement.isCsv()) {
            extraLines += rows.stream()
                    .flatMap(Arrays::stream)
                    .filter(Objects::nonNull)
                    .flatMapToInt(String::chars)
                    .filter(c -> c == '\n')
                    .count();
        }
    }

    private void command(String sql) throws SQLException {
        context.control(Source.canonical(sql));
    }

    private String names() {
        return Quote.names(columns.stream().map(Column::name).toList());
    }
}
