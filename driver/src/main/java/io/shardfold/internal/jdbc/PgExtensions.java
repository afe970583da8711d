package io.shardfold.internal.jdbc;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.core.Forwarding.Receives;
import io.shardfold.internal.engine.Engine;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.pg.DetachedArray;
import io.shardfold.internal.session.Session;
import java.sql.Array;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyManager;
import org.postgresql.fastpath.Fastpath;
import org.postgresql.jdbc.AutoSave;
import org.postgresql.largeobject.LargeObjectManager;
import org.postgresql.replication.PGReplicationConnection;
import org.postgresql.util.PGobject;
import org.postgresql.util.PSQLException;
import org.postgresql.util.PSQLState;

/**
 * The part of {@link ShardfoldConnection} that implements {@link PGConnection}, which is what pgjdbc adds to JDBC.
 * Notifications and large objects are home's; settings reach every server.
 */
abstract class PgExtensions implements Connection, PGConnection {
    final Engine engine;
    final Session session;

    private int timeoutSeconds;

    PgExtensions(Engine engine) throws SQLException {
        this.engine = engine;
        this.session = engine.session();
        // Only a statement shows the property queryTimeout in every version of pgjdbc.
        try (Statement statement = engine.home().createStatement()) {
            this.timeoutSeconds = statement.getQueryTimeout();
        }
    }

    /** For what needs no transaction: settings of pgjdbc's, types and encodings. */
    @Receives("""
            getNetworkTimeout getTypeMap nativeSQL setCatalog getCatalog getClientInfo createClob createBlob
            createNClob createSQLXML createStruct""")
    final Connection home() {
        return engine.home();
    }

    @Receives("""
            getNotifications getBackendPID escapeIdentifier escapeLiteral getPreferQueryMode getParameterStatuses
            getParameterStatus getPrepareThreshold getAdaptiveFetch getAutosave""")
    final PGConnection pgHome() {
        return (PGConnection) home();
    }

    /** Home as a writer in the current transaction, since whoever holds a large object can change it. */
    final Connection largeObjectHost() throws SQLException {
        return session.betweenStatements().use(Node.HOME, Access.WRITE);
    }

    final void checkOpen() throws SQLException {
        if (isClosed()) {
            throw new PSQLException("This connection has been closed.", PSQLState.CONNECTION_DOES_NOT_EXIST);
        }
    }

    private void configure(String setting, PgSetting change) throws SQLException {
        session.configure(setting, server -> change.apply(server.unwrap(PGConnection.class)));
    }

    /** For the setters that declare no exception: they fail only on a closed connection. */
    private void configureUnchecked(String setting, PgSetting change) {
        try {
            configure(setting, change);
        } catch (SQLException e) {
            throw new IllegalStateException("cannot set " + setting, e);
        }
    }

    private interface PgSetting {
        void apply(PGConnection server) throws SQLException;
    }

    @Override
    public PGReplicationConnection getReplicationAPI() {
        throw new UnsupportedOperationException(
                "Each server has its own replication stream. Connect to it with a jdbc:postgresql: URL.");
    }

    @Override
    public CopyManager getCopyAPI() throws SQLException {
        checkOpen();
        return engine.copyManager();
    }

    @Override
    public LargeObjectManager getLargeObjectAPI() throws SQLException {
        return largeObjectHost().unwrap(PGConnection.class).getLargeObjectAPI();
    }

    @Override
    @Deprecated
    public Fastpath getFastpathAPI() throws SQLException {
        return largeObjectHost().unwrap(PGConnection.class).getFastpathAPI();
    }

    @Override
    public Array createArrayOf(String typeName, @Nullable Object elements) throws SQLException {
        return detach(pgHome().createArrayOf(typeName, elements));
    }

    /** An array of pgjdbc's, as the application may have it. */
    final Array detach(Array array) throws SQLException {
        return new DetachedArray(home(), array, rows -> ShardfoldResultSet.ofDriver((ShardfoldConnection) this, rows));
    }

    @Override
    public void cancelQuery() throws SQLException {
        checkOpen();
        session.cancel();
    }

    @Override
    public void addDataType(String type, Class<? extends PGobject> implementation) throws SQLException {
        configure("data type " + type, server -> server.addDataType(type, implementation));
    }

    @Override
    @Deprecated
    public void addDataType(String type, String className) {
        configureUnchecked("data type " + type, server -> server.addDataType(type, className));
    }

    @Override
    public void setPrepareThreshold(int threshold) {
        // With a negative one, pgjdbc fails on the texts of several statements that the driver prepares for itself.
        configureUnchecked("prepareThreshold", server -> server.setPrepareThreshold(threshold < 0 ? 1 : threshold));
    }

    @Override
    public void setAdaptiveFetch(boolean adaptive) {
        configureUnchecked("adaptiveFetch", server -> server.setAdaptiveFetch(adaptive));
    }

    @Override
    public void setAutosave(AutoSave autosave) {
        configureUnchecked("autosave", server -> server.setAutosave(autosave));
    }

    @Override
    public void setQueryTimeout(int seconds) throws SQLException {
        timeoutSeconds = JdbcErrors.requireNotNegative(seconds, "Query timeout");
    }

    @Override
    public int getQueryTimeout() {
        return timeoutSeconds;
    }
}
