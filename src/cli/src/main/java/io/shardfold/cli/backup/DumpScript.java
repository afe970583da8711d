package io.shardfold.cli.backup;

import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.lex.Lexer;
import io.shardfold.internal.sql.lex.Token;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.postgresql.copy.CopyIn;

/** Reads the SQL that pg_restore writes. */
final class DumpScript {
    /** Newer releases enclose a script in two commands for psql, which share a random key. */
    private static final Pattern RESTRICT = Pattern.compile("\\A(?:(?:--.*)?\\n)*\\\\restrict (\\w+)\\n");

    private static final int CHARACTERS_AT_A_TIME = 1 << 16;

    private final BufferedReader lines;

    /** For a script with rows in it, which is read a piece at a time. */
    DumpScript(BufferedReader lines) {
        this.lines = lines;
    }

    /** The statements of a script without rows. */
    static List<Source> statements(String script) {
        Matcher restrict = RESTRICT.matcher(script);
        String sql = restrict.find()
                ? script.substring(restrict.end()).replace("\\unrestrict " + restrict.group(1), "")
                : script;
        return Source.split(sql, false).stream()
                .filter(statement -> !statement.tokens().isEmpty())
                .map(statement -> statement.withText(statement
                        .canonical()
                        .substring(statement.tokens().get(0).start())))
                .toList();
    }

    /** The next statement, if any. After a COPY, {@link #copyRows} must follow. */
    Optional<Source> next() throws IOException {
        StringBuilder text = new StringBuilder();
        for (String line = lines.readLine(); line != null; line = lines.readLine()) {
            if (text.isEmpty() && (line.isEmpty() || line.startsWith("--") || line.startsWith("\\"))) {
                continue;
            }
            text.append(line).append('\n');
            List<Token> tokens = Lexer.lex(text.toString());
            if (tokens.get(tokens.size() - 1).is(";")) {
                return Optional.of(statements(text.toString()).get(0));
            }
        }
        return Optional.empty();
    }

    void copyRows(CopyIn copy) throws IOException, SQLException {
        try {
            StringBuilder rows = new StringBuilder();
            for (String line = lines.readLine(); !"\\.".equals(line); line = lines.readLine()) {
                if (line == null) {
                    throw new IOException("pg_restore stopped in the middle of a table");
                }
                rows.append(line).append('\n');
                if (rows.length() >= CHARACTERS_AT_A_TIME) {
                    send(rows, copy);
                }
            }
            send(rows, copy);
            copy.endCopy();
        } finally {
            if (copy.isActive()) {
                copy.cancelCopy();
            }
        }
    }

    private static void send(StringBuilder rows, CopyIn copy) throws SQLException {
        byte[] bytes = rows.toString().getBytes(StandardCharsets.UTF_8);
        copy.writeToCopy(bytes, 0, bytes.length);
        rows.setLength(0);
    }
}
