package io.shardfold.internal.schema;

import io.shardfold.internal.sql.Source;
import io.shardfold.internal.sql.parse.TokenCursor;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * What an ALTER TABLE does to rows and leaves no trace of in the catalogs, so that it must be read from its text, which home has already accepted.
 *
 * @param conversions for each column whose type it sets, the USING expression or else the empty string
 * @param changesDefaults whether it sets or drops a default, which hides the one that filled a new column
 */
public record TableAlteration(Map<String, String> conversions, boolean changesDefaults) {
    /** By the table's plain name. It is empty for any other statement. */
    public static Map<String, TableAlteration> ofStatement(Source source) throws SQLException {
        TokenCursor in = source.cursor();
        if (!in.accept("alter", "table")) {
            return Map.of();
        }
        in.accept("if", "exists");
        in.accept("only");
        in.accept("(");
        List<String> name = in.qualifiedName();
        in.acceptAny("*", ")");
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
        } while (in.skipTo(",") && in.accept(","));
        return Map.of(name.get(name.size() - 1), new TableAlteration(conversions, changesDefaults));
    }

    private static String conversion(TokenCursor in) {
        if (!in.skipTo("using", ",") || !in.accept("using")) {
            return "";
        }
        int start = in.offset();
        in.skipTo(",");
        return in.textFrom(start);
    }
}
