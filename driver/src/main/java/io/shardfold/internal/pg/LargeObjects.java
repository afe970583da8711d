package io.shardfold.internal.pg;

import java.sql.Blob;
import java.sql.Clob;
import java.sql.Connection;
import java.sql.SQLException;
import org.postgresql.core.BaseConnection;
import org.postgresql.jdbc.PgBlob;
import org.postgresql.jdbc.PgClob;

/** Opens a large object on another connection than the one whose row held its OID. */
public final class LargeObjects {
    private LargeObjects() {}

    public static Blob blob(Connection host, long oid) throws SQLException {
        return new PgBlob(host.unwrap(BaseConnection.class), oid);
    }

    public static Clob clob(Connection host, long oid) throws SQLException {
        return new PgClob(host.unwrap(BaseConnection.class), oid);
    }
}
