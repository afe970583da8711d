package io.shardfold.internal.exec;

import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.core.Result;
import io.shardfold.internal.core.ResultOptions;
import io.shardfold.internal.sql.NodeSql;
import io.shardfold.internal.sql.Source;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Statement;
import java.util.List;
import java.util.function.Consumer;
import org.postgresql.PGConnection;
import org.postgresql.PGStatement;
import org.postgresql.jdbc.PreferQueryMode;

/** Binds and runs one statement on one server. */
public final class Statements {
    private Statements() {}

    /** Runs the request's text as it is. The server's notices go to {@code warnings}, also if it fails. */
    public static Result execute(Connection connection, Request request, Consumer<SQLWarning> warnings)
            throws SQLException {
        Source source = request.source();
        ResultOptions options = request.options();
        Statement statement = source.prepared()
                ? prepare(connection, request)
                : connection.createStatement(options.type(), options.concurrency(), options.holdability());
        boolean keep = false;
        try {
            if (options.fetchSize() != statement.getFetchSize()) {
                statement.setFetchSize(options.fetchSize());
            }
            if (options.maxRows() > 0) {
                statement.setMaxRows((int) Math.min(options.maxRows(), Integer.MAX_VALUE));
            }
            if (options.maxFieldSize() > 0) {
                statement.setMaxFieldSize(options.maxFieldSize());
            }
            if (options.text()) {
                // Unnamed statements also get exact row estimates for their array parameters.
                ((PGStatement) statement).setPrepareThreshold(0);
            }
            keep = statement instanceof PreparedStatement prepared ? prepared.execute() : run(statement, source);
            return keep ? Result.ofRows(statement.getResultSet()) : Result.ofCount(statement.getLargeUpdateCount());
        } finally {
            if (!statement.isClosed()) {
                SQLWarning notices = statement.getWarnings();
                if (notices != null) {
                    warnings.accept(notices);
                }
                if (!keep) {
                    statement.close();
                }
            }
        }
    }

    private static boolean run(Statement statement, Source source) throws SQLException {
        statement.setEscapeProcessing(false);
        return statement.execute(source.text());
    }

    /** A statement with the request's parameters bound. The caller closes it. */
    public static PreparedStatement prepare(Connection connection, Request request) throws SQLException {
        ResultOptions options = request.options();
        Source source = request.source();
        // In this mode pgjdbc writes the values into the text, and a parameter cannot be named twice.
        NodeSql sql = ((PGConnection) connection).getPreferQueryMode() == PreferQueryMode.SIMPLE
                ? NodeSql.repeating(source.canonical())
                : null;
        PreparedStatement statement = connection.prepareStatement(
                sql == null ? source.text() : sql.text(), options.type(), options.concurrency(), options.holdability());
        try {
            bind(statement, sql == null ? source.slots() : sql.slots(), request.parameters());
            return statement;
        } catch (SQLException e) {
            statement.close();
            throw e;
        }
    }

    private static void bind(PreparedStatement statement, List<Integer> slots, List<Parameter> parameters)
            throws SQLException {
        for (int i = 0; i < slots.size(); i++) {
            parameters.get(slots.get(i) - 1).bind(statement, i + 1);
        }
    }
}
