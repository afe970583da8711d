package io.shardfold.internal.copy.format;

import io.shardfold.internal.metadata.Column;
import io.shardfold.internal.metadata.Relation;
import io.shardfold.internal.sql.Splice;
import io.shardfold.internal.sql.lex.Lexer;
import io.shardfold.internal.sql.lex.Span;
import io.shardfold.internal.sql.lex.Token;
import io.shardfold.internal.sql.parse.Parser;
import io.shardfold.internal.sql.parse.TokenCursor;
import io.shardfold.internal.sql.tree.Expr;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A COPY statement, read only as far as routing needs. The server that runs it validates it.
 *
 * @param table the table's name, or empty for a query
 * @param subject the table with its column list, or the query without its parentheses
 * @param columns the column list, or empty if there is none
 * @param loads whether it is COPY FROM
 * @param viaClient whether the data passes through the connection, and not a file or program on the server
 * @param options by their names in the modern syntax, each with its values
 */
public record CopyStatement(
        String sql,
        List<String> table,
        Span subject,
        List<String> columns,
        boolean loads,
        boolean viaClient,
        Map<String, List<String>> options,
        @Nullable Expr where) {

    public static CopyStatement parse(String sql, boolean standardStrings) throws SQLException {
        TokenCursor in = new TokenCursor(sql, Lexer.lex(sql, standardStrings));
        Map<String, List<String>> options = new HashMap<>();
        in.expect("copy");
        if (in.accept("binary")) {
            options.put("format", List.of("binary"));
        }
        int start = in.offset();
        List<String> table = in.at("(") ? List.of() : in.qualifiedName();
        List<String> columns = table.isEmpty() ? List.of() : in.optionalNames();
        Span subject = table.isEmpty() ? query(in) : in.spanFrom(start);
        boolean loads = (table.isEmpty() ? in.expectAny("to") : in.expectAny("from", "to")).equals("from");
        boolean viaClient = in.acceptAny("stdin", "stdout");
        if (!viaClient) {
            in.accept("program");
            in.expect(Token.Kind.STRING);
        }
        readOptions(in, options);
        Expr where = in.accept("where") ? Parser.expression(in) : null;
        while (!in.atEnd()) {
            in.expect(";");
        }
        return new CopyStatement(sql, table, subject, columns, loads, viaClient, Map.copyOf(options), where);
    }

    private static Span query(TokenCursor in) {
        int start = in.peek().end();
        in.skip();
        return new Span(start, Math.max(start, in.peek(-1).start()));
    }

    private static void readOptions(TokenCursor in, Map<String, List<String>> options) throws SQLException {
        if (in.accept("using", "delimiters") || in.accept("delimiters")) {
            options.put("delimiter", List.of(in.next().value()));
        }
        in.accept("with");
        if (in.accept("(")) {
            do {
                options.put(in.name(), values(in));
            } while (in.accept(","));
            in.expect(")");
            return;
        }
        while (in.peek().isName() && !in.at("where")) {
            readOldOption(in, options);
        }
    }

    private static List<String> values(TokenCursor in) throws SQLException {
        if (in.at("(")) {
            return in.parenthesized(() -> in.list(() -> in.next().value()));
        }
        in.acceptAny("+", "-");
        return in.at(",") || in.at(")") ? List.of() : List.of(in.next().value());
    }

    /** The syntax from before PostgreSQL 9.0, which is still the more common. */
    private static void readOldOption(TokenCursor in, Map<String, List<String>> options) throws SQLException {
        String word = in.expectAny(
                "binary", "csv", "header", "freeze", "force", "delimiter", "null", "quote", "escape", "encoding");
        switch (word) {
            case "binary", "csv" -> options.put("format", List.of(word));
            case "header", "freeze" -> options.put(word, List.of());
            case "force" -> {
                String name = in.accept("not", "null") ? "not_null" : in.expectAny("null", "quote");
                options.put("force_" + name, in.accept("*") ? List.of("*") : in.list(in::identifier));
            }
            default -> {
                in.accept("as");
                options.put(word, List.of(in.expect(Token.Kind.STRING).value()));
            }
        }
    }

    /** The same statement for another table and columns, given as SQL. */
    public String withSubject(String other) {
        return new Splice(sql).replace(subject, ' ' + other + ' ').text();
    }

    /** The same statement for the rows of a query. */
    public String withQuery(String query) {
        return withSubject(table.isEmpty() ? query : '(' + query + ')');
    }

    /** The columns that the data has. */
    public List<String> columnsOf(Relation relation) {
        return !columns.isEmpty()
                ? columns
                : relation.givenColumns().stream().map(Column::name).toList();
    }

    String option(String name, String otherwise) {
        List<String> values = options.getOrDefault(name, List.of());
        return values.isEmpty() ? otherwise : values.get(0);
    }

    /** Whether an option such as FORCE_NULL covers a column. */
    boolean lists(String option, String column) {
        List<String> listed = options.getOrDefault(option, List.of());
        return listed.contains(column) || listed.equals(List.of("*"));
    }

    public boolean isBinary() {
        return option("format", "text").equals("binary");
    }

    public boolean isCsv() {
        return option("format", "text").equals("csv");
    }

    public boolean hasHeader() {
        return options.containsKey("header")
                && !Set.of("false", "off", "0").contains(option("header", "on").toLowerCase(Locale.ROOT));
    }

    public boolean isUtf8() {
        String encoding = option("encoding", "utf8").toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9]", "");
        return encoding.equals("utf8") || encoding.equals("unicode");
    }
}
