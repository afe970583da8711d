package io.shardfold.internal.frameworks;

import io.shardfold.internal.jdbc.Urls;
import liquibase.database.DatabaseConnection;
import liquibase.database.core.PostgresDatabase;
import org.jspecify.annotations.Nullable;

/**
 * Tells Liquibase which driver takes our URL. It claims no connection, so that the database stays {@code postgresql}
 * for the {@code dbms} conditions of a change log.
 */
public final class LiquibaseUrl extends PostgresDatabase {
    @Override
    public String getShortName() {
        return "shardfold";
    }

    @Override
    public @Nullable String getDefaultDriver(String url) {
        return Urls.isOurs(url) ? Urls.DRIVER : null;
    }

    @Override
    public boolean isCorrectDatabaseImplementation(DatabaseConnection connection) {
        return false;
    }
}
