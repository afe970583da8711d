package io.shardfold.internal.frameworks;

import io.shardfold.internal.jdbc.Urls;
import java.sql.Connection;
import java.sql.Types;
import org.flywaydb.core.api.ResourceProvider;
import org.flywaydb.core.api.configuration.Configuration;
import org.flywaydb.core.internal.database.base.BaseDatabaseType;
import org.flywaydb.core.internal.database.base.Database;
import org.flywaydb.core.internal.jdbc.JdbcConnectionFactory;
import org.flywaydb.core.internal.jdbc.StatementInterceptor;
import org.flywaydb.core.internal.parser.Parser;
import org.flywaydb.core.internal.parser.ParsingContext;

/**
 * Tells Flyway which driver takes our URL. It claims no connection: once connected, Flyway sees PostgreSQL and uses its
 * own support for that. It does not extend that support, which is a separate jar and may be absent.
 */
public final class FlywayUrl extends BaseDatabaseType {
    @Override
    public String getName() {
        return "Shardfold";
    }

    @Override
    public boolean handlesJDBCUrl(String url) {
        return Urls.isOurs(url);
    }

    @Override
    public String getDriverClass(String url, ClassLoader classLoader) {
        return Urls.DRIVER;
    }

    @Override
    public int getNullType() {
        return Types.NULL;
    }

    @Override
    public boolean handlesDatabaseProductNameAndVersion(String name, String version, Connection connection) {
        return false;
    }

    @Override
    public Database<?> createDatabase(
            Configuration configuration, JdbcConnectionFactory connections, StatementInterceptor interceptor) {
        throw needsPostgresSupport();
    }

    @Override
    public Parser createParser(Configuration configuration, ResourceProvider resources, ParsingContext context) {
        throw needsPostgresSupport();
    }

    private static IllegalStateException needsPostgresSupport() {
        return new IllegalStateException("Add org.flywaydb:flyway-database-postgresql to the class path.");
    }
}
