package io.shardfold.internal.sql;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;

/** Statements that between them use every rule of the grammar. */
final class Grammar {
    private Grammar() {}

    /** Those that this major version of PostgreSQL can parse. */
    static List<String> statements(int version) {
        try (InputStream file = Grammar.class.getResourceAsStream("grammar.sql")) {
            return new String(file.readAllBytes(), UTF_8)
                    .lines()
                    .filter(line -> !line.startsWith("--"))
                    .filter(line -> !Character.isDigit(line.charAt(0)) || Integer.parseInt(line, 0, 2, 10) <= version)
                    .map(line -> line.replaceFirst("^\\d+ ", ""))
                    .toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static List<String> statements() {
        return statements(Integer.MAX_VALUE);
    }
}
