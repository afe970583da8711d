package io.shardfold.internal.exec.rows;

import io.shardfold.internal.core.Errors;
import io.shardfold.internal.pg.ServerColumn;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The exact text of a result's xml, which its output function does not give, as {@code all-xml.sql} explains. Each column
 * that holds xml stays, for its type, and has a companion at the end of the row with the text, or NULL if that is the same.
 */
public final class XmlText {
    private static final String COMPANION = "shardfold_exact_";
    private static final int XML = 142;
    private static final int XML_ARRAY = 143;

    private final List<ServerColumn> columns;

    /** For each column, the number of its companion, or 0. */
    private final int[] companions;

    public XmlText(List<ServerColumn> all) {
        this.columns = all.stream()
                .filter(column -> !column.label().startsWith(COMPANION))
                .toList();
        this.companions = new int[columns.size()];
        for (int i = columns.size(); i < all.size(); i++) {
            companions[Integer.parseInt(all.get(i).label().substring(COMPANION.length()))] = i + 1;
        }
    }

    /** The item of a select list that is the companion of a value at this position, counted from 0. */
    public static String companion(String value, int position) {
        return "nullif(shardfold.text_with_xml(%1$s), pg_catalog.concat(%1$s)) AS %2$s%3$d"
                .formatted(value, COMPANION, position);
    }

    public static boolean isXml(ServerColumn column) {
        return column.typeOid() == XML || column.typeOid() == XML_ARRAY;
    }

    /** Those that are no companions. */
    public List<ServerColumn> columns() {
        return columns;
    }

    @Nullable
    String read(ResultSet row, int position) throws SQLException {
        String exact = companions[position] == 0 ? null : row.getString(companions[position]);
        return exact == null ? row.getString(position + 1) : exact;
    }

    /** A statement such as CALL or FETCH has no room for companions. */
    void requireCompanions() throws SQLException {
        for (int i = 0; i < companions.length; i++) {
            if (companions[i] == 0 && isXml(columns.get(i))) {
                throw Errors.refusal(
                        "the xml in column %s cannot pass between servers from this place, as it could lose its declaration"
                                .formatted(columns.get(i).label()),
                        "Return it as text, and cast it to xml where it is used.");
            }
        }
    }
}
