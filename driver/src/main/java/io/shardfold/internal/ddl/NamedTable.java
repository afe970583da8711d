package io.shardfold.internal.ddl;

import io.shardfold.internal.sql.parse.TokenCursor;
import java.sql.SQLException;
import java.util.List;
import java.util.StringJoiner;

/**
 * One of the tables that TRUNCATE, LOCK, VACUUM or ANALYZE lists.
 *
 * @param text as it was written, with its ONLY and its columns
 */
record NamedTable(List<String> name, String text) {
    static List<NamedTable> list(TokenCursor in) throws SQLException {
        return in.list(() -> read(in));
    }

    /** The list again, with only what the nodes have. */
    static String onNodes(Command command, List<NamedTable> tables) throws SQLException {
        StringJoiner list = new StringJoiner(", ");
        for (NamedTable table : tables) {
            if (command.isOnNodes(table.name())) {
                list.add(table.text());
            }
        }
        return list.toString();
    }

    private static NamedTable read(TokenCursor in) throws SQLException {
        int start = in.offset();
        in.accept("only");
        List<String> name = in.at("(") ? in.parenthesized(in::qualifiedName) : in.qualifiedName();
        in.accept("*");
        in.optionalNames();
        return new NamedTable(name, in.textFrom(start));
    }
}
