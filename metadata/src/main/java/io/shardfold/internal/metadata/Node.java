package io.shardfold.internal.metadata;

import java.sql.ResultSet;
import java.sql.SQLException;

/** A database of the cluster. Ids are small and never used twice. */
public record Node(int id, String host, int port, String database) {
    /** The database in the URL. Its address is the URL's, not the catalog's. */
    public static final Node HOME = new Node(0, "", 0, "");

    /** From a row that starts with the columns of {@code shardfold.node}. */
    public static Node read(ResultSet row) throws SQLException {
        return new Node(row.getInt(1), row.getString(2), row.getInt(3), row.getString(4));
    }

    public boolean isHome() {
        return id == 0;
    }

    @Override
    public String toString() {
        return isHome() ? "home" : "node %d (%s:%d/%s)".formatted(id, host, port, database);
    }
}
