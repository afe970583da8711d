package io.shardfold.internal.jdbc;

import java.sql.Driver;
import java.sql.DriverManager;
import java.sql.SQLException;

/**
 * Pools ask {@link DriverManager#getDriver} for the first driver that accepts a URL, and pgjdbc accepts the one that we
 * {@link Urls#forTools report}. No other URL has two takers, so their order matters to nobody else.
 */
final class DriverOrder {
    private static final System.Logger LOG = System.getLogger(DriverOrder.class.getName());

    private static boolean done;

    private DriverOrder() {}

    /** Moves pgjdbc behind our driver, once. A spare one serves other threads meanwhile. */
    static synchronized void putOursFirst(String url) {
        if (done) {
            return;
        }
        done = true;
        try {
            if (DriverManager.getDriver(url) instanceof org.postgresql.Driver && org.postgresql.Driver.isRegistered()) {
                Driver spare = new org.postgresql.Driver();
                DriverManager.registerDriver(spare);
                org.postgresql.Driver.deregister();
                org.postgresql.Driver.register();
                DriverManager.deregisterDriver(spare);
            }
        } catch (SQLException | IllegalStateException e) {
            LOG.log(System.Logger.Level.DEBUG, "pgjdbc keeps its place among the drivers", e);
        }
    }
}
