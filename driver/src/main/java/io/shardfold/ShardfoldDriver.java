package io.shardfold;

import io.shardfold.internal.admin.FormatUpgrade;
import io.shardfold.internal.core.DriverProperty;
import io.shardfold.internal.core.Settings;
import io.shardfold.internal.engine.Engine;
import io.shardfold.internal.jdbc.ShardfoldConnection;
import io.shardfold.internal.jdbc.Urls;
import io.shardfold.internal.metrics.Metrics;
import io.shardfold.internal.session.Session;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.DriverManager;
import java.sql.DriverPropertyInfo;
import java.sql.SQLException;
import java.util.Properties;
import java.util.logging.Logger;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGProperty;

/**
 * The JDBC driver for {@code jdbc:shardfold:postgresql://host:port/database}. The rest of the URL, and every property
 * that does not start with {@code shardfold.}, is pgjdbc's. It registers itself with {@link DriverManager}.
 */
public final class ShardfoldDriver implements Driver {
    static {
        try {
            DriverManager.registerDriver(new ShardfoldDriver(), Metrics::unpublish);
        } catch (SQLException e) {
            throw new ExceptionInInitializerError(e);
        }
    }

    /** For {@link java.util.ServiceLoader} and connection pools. */
    public ShardfoldDriver() {}

    @Override
    public boolean acceptsURL(@Nullable String url) {
        return Urls.isOurs(url);
    }

    @Override
    public @Nullable Connection connect(String url, @Nullable Properties info) throws SQLException {
        return acceptsURL(url) ? open(url, info == null ? new Properties() : info) : null;
    }

    static Connection open(String url, Properties info) throws SQLException {
        Settings settings = Settings.of(Urls.properties(url, info));
        Session session = Session.open(Urls.toPgjdbc(url), info, settings);
        try {
            FormatUpgrade.ifOutdated(session);
            return ShardfoldConnection.of(new Engine(session), url);
        } catch (SQLException | RuntimeException e) {
            session.close();
            throw e;
        }
    }

    @Override
    public DriverPropertyInfo[] getPropertyInfo(String url, @Nullable Properties info) throws SQLException {
        Properties given = info == null ? new Properties() : info;
        Properties all = acceptsURL(url) ? Urls.properties(url, given) : given;
        return Stream.concat(
                        Stream.of(DriverProperty.values()).map(property -> describe(property, all)),
                        Stream.of(PGProperty.values()).map(property -> property.toDriverPropertyInfo(all)))
                .toArray(DriverPropertyInfo[]::new);
    }

    private static DriverPropertyInfo describe(DriverProperty property, Properties values) {
        DriverPropertyInfo info =
                new DriverPropertyInfo(property.key(), values.getProperty(property.key(), property.defaultValue()));
        info.description = property.description();
        info.choices = property.isFlag() ? new String[] {"true", "false"} : null;
        return info;
    }

    @Override
    public int getMajorVersion() {
        return 0;
    }

    @Override
    public int getMinorVersion() {
        return 1;
    }

    @Override
    public boolean jdbcCompliant() {
        return false;
    }

    @Override
    public Logger getParentLogger() {
        return Logger.getLogger("io.shardfold");
    }
}
