package io.shardfold.internal.sql;

import java.sql.SQLException;

/** Parses queries, writes and expressions. */
public final class Parser {
    private Parser() {}

    /** Parses all that is left of the tokens as one query or write. */
    public static Tree statement(TokenCursor in) throws SQLException {
        throw new UnsupportedOperationException();
    }

    /** Parses one expression and leaves the cursor after it. */
    public static Expr expression(TokenCursor in) throws SQLException {
        throw new UnsupportedOperationException();
    }
}
