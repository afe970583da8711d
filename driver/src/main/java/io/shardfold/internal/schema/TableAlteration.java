package io.shardfold.internal.schema;

import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.lex.Lexer;
import io.shardfold.internal.sql.lex.Token;
import io.shardfold.internal.sql.parse.TokenCursor;
import java.sql.SQLException;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * What an ALTER TABLE does to rows and leaves no trace of in the catalogs, so that it must be read from its text, which home has already accepted.
 *
 * @param conversions for each column whose type it sets, the USING expression or else the empty string
 * @param changesDefaults whether it sets or drops a default, which hides the one that filled a new column
 * @param certain whether it is known to have run, which in a DO block it is not
 */
public record TableAlteration(Map<String, String> conversions, boolean changesDefaults, boolean certain) {
    public static Map<String, TableAlteration> ofStatement(Source source) throws SQLException {
        return read(source.cursor(), true);
    }

    /**
     * For the body of a DO block. A USING expression is run later on the nodes than it was on home, so nothing is said
     * about a table if the block may have changed the meaning of a name in between, or converts a column twice.
     */
    public static Map<String, TableAlteration> ofBlock(String body) throws SQLException {
        List<Token> tokens = Lexer.lex(body);
        boolean renames = tokens.stream().anyMatch(token -> token.is("rename"));
        Map<String, TableAlteration> found = read(new TokenCursor(body, tokens), false);
        found.values().removeIf(table -> table.conversions().entrySet().stream()
                .anyMatch(using -> (renames && !using.getValue().isEmpty())
                        || readsAnother(using.getKey(), using.getValue(), table)));
        return found;
    }

    private static boolean readsAnother(String column, String using, TableAlteration table) {
        return Lexer.lex(using).stream()
                .anyMatch(token -> token.isName()
                        && !token.value().equals(column)
                        && table.conversions().containsKey(token.value()));
    }

    private static Map<String, TableAlteration> read(TokenCursor in, boolean certain) throws SQLException {
        Map<String, TableAlteration> found = new HashMap<>();
        Set<String> unclear = new HashSet<>();
        while (!in.atEnd()) {
            if (!in.accept("alter", "table")) {
                in.next();
                continue;
            }
            in.accept("if", "exists");
            in.accept("only");
            in.accept("(");
            if (in.peek().isName()) {
                List<String> name = in.qualifiedName();
                in.acceptAny("*", ")");
                String table = name.get(name.size() - 1);
                TableAlteration next = actions(in, certain);
                found.merge(
                        table, next, (earlier, later) -> merge(earlier, later).orElseGet(() -> {
                            unclear.add(table);
                            return later;
                        }));
            }
        }
        found.keySet().removeAll(unclear);
        return found;
    }

    private static Optional<TableAlteration> merge(TableAlteration a, TableAlteration b) {
        if (!Collections.disjoint(a.conversions().keySet(), b.conversions().keySet())) {
            return Optional.empty();
        }
        Map<String, String> conversions = new HashMap<>(a.conversions());
        conversions.putAll(b.conversions());
        return Optional.of(new TableAlteration(conversions, a.changesDefaults() || b.changesDefaults(), false));
    }

    private static TableAlteration actions(TokenCursor in, boolean certain) throws SQLException {
        Map<String, String> conversions = new HashMap<>();
        boolean changesDefaults = false;
        do {
            if (in.accept("alter")) {
                in.accept("column");
                String column = in.next().value();
                changesDefaults |= in.at("set", "default") || in.at("drop", "default");
                if (in.accept("type") || in.accept("set", "data", "type")) {
                    conversions.put(column, conversion(in));
                }
            }
        } while (in.skipTo(",", ";") && in.accept(","));
        return new TableAlteration(conversions, changesDefaults, certain);
    }

    private static String conversion(TokenCursor in) {
        if (!in.skipTo("using", ",", ";") || !in.accept("using")) {
            return "";
        }
        int start = in.offset();
        in.skipTo(",", ";");
        return in.textFrom(start);
    }
}
