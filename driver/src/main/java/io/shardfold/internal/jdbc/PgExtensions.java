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
        this.timeoutSeconds = session.localCalls().queryTimeout();
    }

    /** For what needs no transaction, and leaves nothing on a server. */
    @Receives("nativeSQL setCatalog createClob createBlob createNClob createSQLXML createStruct")
    final Connection anyServer() throws SQLException {
        checkOpen();
        return session.anyServer();
    }

    @Receives("getClientInfo")
    final Connection home() throws SQLException {
        return session.home();
    }

    @Receives("getNotifications")
    final PGConnection pgHome() throws SQLException {
        return (PGConnection) home();
    }

    /** For pgjdbc's own options, which it keeps when a connection is closed. */
    @Receives("""
        escapeIdentifier escapeLiteral getPreferQueryMode getParameterStatuses getParameterStatus
        getPrepareThreshold getAdaptiveFetch getAutosave""")
    final PGConnection pgjdbc() {
        return (PGConnection) session.pgjdbc();
    }

    /** It is 0 if the session has no process on home, and can get none. */
    @Override
    public int getBackendPID() {
        try {
            return pgHome().getBackendPID();
        } catch (SQLException e) {
            return 0;
        }
    }

    /** Home as a writer in the current transaction, since whoever holds a large object can change it. */
    final Connection largeObjectHost() throws SQLException {
        home(); // Fails if the session lost its state there in an outage.
        return session.betweenStatements().use(Node.HOME, Access.WRITE);
    }

    final void checkOpen() throws SQLException {
        if (isClosed()) {
            throw new PSQLException("This connection has been closed.", PSQLState.CONNECTION_DOES_NOT_EXIST);
        }
    }

    private void configure(String setting, Object value, PgSetting change) throws SQLException {
        session.configure(setting, value, server -> change.apply((PGConnection) server));
    }

    /** For the setters that declare no exception: they fail only on a closed connection. */
    private void configureUnchecked(String setting, Object value, PgSetting change) {
        try {
            configure(setting, value, change);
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
        return detach(((PGConnection) anyServer()).createArrayOf(typeName, elements));
    }

    /** An array of pgjdbc's, as the application may have it. */
    final Array detach(Array array) throws SQLException {
        if (session.shares()) {
            DetachedArray.lookUpType(array);
        }
        return new DetachedArray(
                session.pgjdbc(), array, rows -> ShardfoldResultSet.ofDriver((ShardfoldConnection) this, rows));
    }

    @Override
    public void cancelQuery() throws SQLException {
        checkOpen();
        session.cancel();
    }

    @Override
    public void addDataType(String type, Class<? extends PGobject> implementation) throws SQLException {
        configure("data type " + type, implementation, server -> server.addDataType(type, implementation));
    }

    @Override
    @Deprecated
    public void addDataType(String type, String className) {
        configureUnchecked("data type " + type, className, server -> server.addDataType(type, className));
    }

    @Override
    public void setPrepareThreshold(int threshold) {
        // With a negative one, pgjdbc fails on the texts of several statements that the driver prepares for itself.
        configureUnchecked(
                "prepareThreshold", threshold, server -> server.setPrepareThreshold(threshold < 0 ? 1 : threshold));
    }

    @Override
    public void setAdaptiveFetch(boolean adaptive) {
        configureUnchecked("adaptiveFetch", adaptive, server -> server.setAdaptiveFetch(adaptive));
    }

    @Override
    public void setAutosave(AutoSave autosave) {
        configureUnchecked("autosave", autosave, server -> server.setAutosave(autosave));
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
