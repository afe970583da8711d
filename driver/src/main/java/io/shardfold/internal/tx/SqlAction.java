package io.shardfold.internal.tx;

import java.sql.SQLException;

/** Work that talks to a database and gives no result. */
interface SqlAction {
    void run() throws SQLException;
}
