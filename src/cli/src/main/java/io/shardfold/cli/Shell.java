package io.shardfold.cli;

import io.shardfold.internal.metadata.Catalog;
import io.shardfold.internal.metadata.Quote;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import org.jline.reader.EOFError;
import org.jline.reader.EndOfFileException;
import org.jline.reader.LineReader;
import org.jline.reader.LineReaderBuilder;
import org.jline.reader.ParsedLine;
import org.jline.reader.Parser;
import org.jline.reader.UserInterruptException;
import org.jline.reader.impl.DefaultParser;
import org.jline.terminal.Terminal;

/** Reads statements from a terminal, with editing and history. */
final class Shell {
    private static final String HELP = """
            End a statement with a semicolon. EXPLAIN shows its route. Ctrl-C cancels it.
              \\d         list the tables and views
              \\d NAME    list the columns of one
              \\?         show this help
              \\q         quit""";
    private static final String RELATIONS = """
            SELECT table_schema AS schema, table_name AS name, %s
            WHERE table_schema NOT IN ('pg_catalog', 'information_schema', 'shardfold', 'shardfold_owners') ORDER BY 1, 2""";
    private static final String KINDS = "lower(table_type) AS kind FROM information_schema.tables";
    private static final String PLACEMENTS = """
            coalesce(kind, CASE table_type WHEN 'VIEW' THEN 'view' ELSE 'local' END) AS kind, shard_key
            FROM information_schema.tables LEFT JOIN shardfold.tables AS placed USING (table_schema, table_name)""";
    private static final String COLUMNS = """
            SELECT attname AS name, format_type(atttypid, atttypmod) AS type, attnotnull AS required
            FROM pg_attribute WHERE attrelid = %s::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum""";

    private final Terminal terminal;
    private final Connection connection;
    private final ScriptRunner runner;
    private final LineReader reader;

    Shell(Terminal terminal, Connection connection, Path history, boolean json) {
        this.terminal = terminal;
        this.connection = connection;
        this.runner = new ScriptRunner(connection, terminal.writer(), terminal.writer(), json);
        this.reader = LineReaderBuilder.builder()
                .terminal(terminal)
                .parser(Shell::parse)
                .variable(LineReader.HISTORY_FILE, history)
                .variable(LineReader.HISTORY_IGNORE, "*password*:*PASSWORD*")
                .variable(LineReader.SECONDARY_PROMPT_PATTERN, "%P > ")
                .option(LineReader.Option.DISABLE_EVENT_EXPANSION, true)
                .option(LineReader.Option.INSERT_TAB, true)
                .build();
    }

    void run() throws SQLException {
        terminal.handle(Terminal.Signal.INT, signal -> runner.cancel());
        terminal.writer().println("Type \\? for help.");
        String prompt = connection.getCatalog() + "> ";
        for (String input = read(prompt); !input.equals("\\q"); input = read(prompt)) {
            if (input.equals("\\d")) {
                runner.run(RELATIONS.formatted(Catalog.version(connection) > 0 ? PLACEMENTS : KINDS), null);
            } else if (input.startsWith("\\d ")) {
                runner.run(COLUMNS.formatted(Quote.literal(input.substring(3).strip())), null);
            } else if (input.startsWith("\\")) {
                terminal.writer().println(HELP);
            } else {
                runner.run(input, null);
            }
            terminal.flush();
        }
    }

    private String read(String prompt) {
        try {
            return reader.readLine(prompt).strip();
        } catch (UserInterruptException abandonedLine) {
            return "";
        } catch (EndOfFileException end) {
            return "\\q";
        }
    }

    /** JLine asks for another line as long as its parser reports an early end. */
    private static ParsedLine parse(String text, int cursor, Parser.ParseContext context) {
        if (context == Parser.ParseContext.ACCEPT_LINE
                && !text.strip().startsWith("\\")
                && !ScriptRunner.isComplete(text)) {
            throw new EOFError(-1, cursor, "unfinished statement");
        }
        return new DefaultParser().parse(text, cursor, Parser.ParseContext.COMPLETE);
    }
}
