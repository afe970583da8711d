package io.shardfold.internal.pg;

import java.sql.Connection;
import java.sql.SQLException;
import org.postgresql.copy.CopyManager;
import org.postgresql.core.BaseConnection;

/** pgjdbc's COPY API, for a subclass that decides where the rows go. */
public abstract class CopyApi extends CopyManager {
    /** Readers and writers get the encoding of this connection. */
    protected CopyApi(Connection connection) throws SQLException {
        super((BaseConnection) connection);
    }
}
