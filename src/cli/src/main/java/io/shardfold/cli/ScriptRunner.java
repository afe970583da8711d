package io.shardfold.cli;

import io.shardfold.cli.text.Amounts;
import io.shardfold.internal.sql.Source;
import java.io.PrintWriter;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Statement;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Runs SQL statement by statement, and prints each result. */
final class ScriptRunner {
    private final Connection connection;
    private final PrintWriter out;
    private final PrintWriter err;
    private final boolean json;
    private volatile @Nullable Statement running;

    ScriptRunner(Connection connection, PrintWriter out, PrintWriter err, boolean json) {
        this.connection = connection;
        this.out = out;
        this.err = err;
        this.json = json;
    }

    /** Whether the text ends between two statements, and not inside one, a string or a comment. */
    static boolean isComplete(String text) {
        List<Source> statements = Source.split(text + "\nprobe", false);
        var lastTokens = statements.get(statements.size() - 1).tokens();
        return lastTokens.size() == 1 && lastTokens.get(0).is("probe");
    }

    /**
     * Stops at the first error and prints it.
     *
     * @param origin the name of the script's file, if it has one
     * @return whether every statement succeeded
     */
    boolean run(String script, @Nullable String origin) {
        int searchFrom = 0;
        for (Source statement : Source.split(script, false)) {
            int start = script.indexOf(statement.text(), searchFrom);
            searchFrom = start + statement.text().length();
            if (statement.kind() == Source.Kind.EMPTY) {
                continue;
            }
            try {
                execute(statement);
            } catch (SQLException e) {
                int firstToken =
                        Math.min(searchFrom, start + statement.tokens().get(0).start());
                long line = script.substring(0, firstToken)
                                .chars()
                                .filter(c -> c == '\n')
                                .count()
                        + 1;
                printError(e, origin == null ? "" : origin + ":" + line + ": ");
                return false;
            }
        }
        return true;
    }

    /** Cancels the statement that another thread is running. */
    void cancel() {
        Statement statement = running;
        try {
            if (statement != null) {
                statement.cancel();
            }
        } catch (SQLException e) {
            printError(e, "");
        }
    }

    private void execute(Source source) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            running = statement;
            boolean hasRows = statement.execute(source.text());
            for (SQLWarning notice = statement.getWarnings(); notice != null; notice = notice.getNextWarning()) {
                err.println("NOTICE: " + notice.getMessage());
            }
            if (hasRows) {
                printRows(Grid.read(statement.getResultSet()));
            } else {
                printCount(source, statement.getLargeUpdateCount());
            }
        } finally {
            running = null;
        }
    }

    private void printRows(Grid grid) {
        int count = grid.rows().size();
        out.println(
                json
                        ? Json.object("rows", grid.objects())
                        : "%s\n(%s)\n".formatted(grid.text(), Amounts.count(count, "row")));
    }

    private void printCount(Source source, long count) {
        String command = (source.kind().isWrite()
                        ? source.kind().name()
                        : source.tokens().get(0).value())
                .toUpperCase(Locale.ROOT);
        String text = source.kind().isWrite() ? command + " " + count : command;
        out.println(json ? Json.object("command", command, "count", count) : text);
    }

    private void printError(SQLException error, String place) {
        if (json) {
            out.println(Json.object("error", error.getMessage(), "sqlstate", error.getSQLState()));
        }
        err.println(place + error.getMessage() + "\n  SQLSTATE: " + error.getSQLState());
    }
}
