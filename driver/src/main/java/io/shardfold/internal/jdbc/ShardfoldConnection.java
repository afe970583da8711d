package io.shardfold.internal.jdbc;

import io.shardfold.internal.connection.settings.SettingValues;
import io.shardfold.internal.core.Errors;
import io.shardfold.internal.core.Forwarding;
import io.shardfold.internal.core.ResultOptions;
import io.shardfold.internal.core.SqlAction;
import io.shardfold.internal.effects.foreignkeys.WidenedKeys;
import io.shardfold.internal.engine.Engine;
import io.shardfold.internal.engine.GeneratedKeys;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.pg.BaseConnectionView;
import io.shardfold.internal.pg.Wire;
import io.shardfold.internal.session.TransactionControl;
import java.sql.Array;
import java.sql.CallableStatement;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLClientInfoException;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Savepoint;
import java.sql.Statement;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import org.postgresql.copy.CopyOperation;

/** A connection to the whole cluster. */
public abstract class ShardfoldConnection extends PgExtensions implements BaseConnectionView.Viewed {

    private static final Forwarding<ShardfoldConnection> FACTORY = Forwarding.of(ShardfoldConnection.class);

    /** As the application gave it. */
    final String url;

    /** Shared by the statements that ask for nothing else, which nearly all do. */
    private ResultOptions defaults;

    private @Nullable SQLWarning warnings;
    private volatile boolean statementRuns;
    private int networkTimeout;
    private Map<String, Class<?>> typeMap = new HashMap<>();

    public static Connection of(Engine engine, String url) throws SQLException {
        return FACTORY.create(engine, url);
    }

    ShardfoldConnection(Engine engine, String url) throws SQLException {
        super(engine);
        this.url = url;

        this.defaults = ResultOptions.DEFAULT.withFetchSize(pgjdbc().getDefaultFetchSize());
        this.networkTimeout = session.localCalls().networkTimeout();
    }

    /** Keeps what the servers have said outside any statement: at a commit, say. */
    private void collectWarnings() {
        synchronized (session.notices()) {
            if (!statementRuns) {
                addWarning(engine.takeWarnings());
            }
        }
    }

    private void addWarning(@Nullable SQLWarning more) {
        if (warnings == null) {
            warnings = more;
        } else if (more != null) {
            warnings.setNextWarning(more);
        }
    }

    /** Until {@link #statementEnds}, what the servers say belongs to a statement. */
    void statementBegins() {
        collectWarnings();
        statementRuns = true;
    }

    /** Gives the statement's warnings. */
    @Nullable
    SQLWarning statementEnds() {
        SQLWarning own = engine.takeWarnings();
        statementRuns = false;
        return own;
    }

    private TransactionControl transactions() throws SQLException {
        checkOpen();
        return session.transactions();
    }

    private ResultOptions options() throws SQLException {
        checkOpen();
        return defaults;
    }

    private ResultOptions options(int type, int concurrency, int holdability) throws SQLException {
        checkOpen();
        if (type < ResultSet.TYPE_FORWARD_ONLY || type > ResultSet.TYPE_SCROLL_SENSITIVE) {
            throw JdbcErrors.invalid("Unknown value for ResultSet type");
        }
        if (concurrency != ResultSet.CONCUR_READ_ONLY && concurrency != ResultSet.CONCUR_UPDATABLE) {
            throw JdbcErrors.invalid("Unknown value for ResultSet concurrency");
        }
        if (holdability != ResultSet.CLOSE_CURSORS_AT_COMMIT && holdability != ResultSet.HOLD_CURSORS_OVER_COMMIT) {
            throw JdbcErrors.invalid("Unknown value for ResultSet holdability");
        }
        return defaults.withCursor(type, concurrency, holdability);
    }

    /** For rows that take the place of an updatable result's, and so must be scrollable and text as those are. */
    PreparedStatement prepareEdit(String sql) throws SQLException {
        return prepare(
                sql, GeneratedKeys.NONE, UpdatableResultSet.fetching(options().withFetchSize(0)));
    }

    private PreparedStatement prepare(String sql, GeneratedKeys keys, ResultOptions options) throws SQLException {
        return ShardfoldPreparedStatement.FACTORY.create(this, engine.scripts().prepared(sql, keys), options);
    }

    @Override
    public void setHoldability(int holdability) throws SQLException {
        defaults = options(defaults.type(), defaults.concurrency(), holdability);
    }

    @Override
    public void setDefaultFetchSize(int rows) throws SQLException {
        defaults = defaults.withFetchSize(JdbcErrors.requireNotNegative(rows, "Fetch size"));
    }

    @Override
    public @Nullable String getSchema() throws SQLException {
        try (Statement statement = createStatement();
                ResultSet row = statement.executeQuery("SELECT pg_catalog.current_schema()")) {
            return row.next() ? row.getString(1) : null;
        }
    }

    @Override
    public void setSchema(@Nullable String schema) throws SQLException {
        try (Statement statement = createStatement()) {
            statement.execute("SET SESSION search_path TO " + (schema == null ? "DEFAULT" : Quote.literal(schema)));
        }
    }

    @Override
    public <T> T unwrap(Class<T> type) throws SQLException {
        checkOpen();
        if (type.isInstance(this)) {
            return type.cast(this);
        }
        if (BaseConnectionView.isFor(type)) {
            return type.cast(BaseConnectionView.of(this, session.homeOrLatest()));
        }
        if (!type.isInstance(session.pgjdbc())) {
            throw new SQLException("Cannot unwrap to " + type.getName());
        }
        if (engine.hasNodes()) {
            throw Errors.refusal(
                    "cannot unwrap to " + type.getName() + ", which would reach only the home database",
                    "Unwrap to org.postgresql.PGConnection or org.postgresql.core.BaseConnection.");
        }
        return type.cast(largeObjectHost());
    }

    @Override
    public boolean isWrapperFor(Class<?> type) throws SQLException {
        checkOpen();
        return type.isInstance(this)
                || BaseConnectionView.isFor(type)
                || (type.isInstance(session.pgjdbc()) && !engine.hasNodes());
    }

    @Override
    public boolean isInTransaction() {
        return session.transactions().isUnderWay();
    }

    @Override
    public boolean isInFailedTransaction() {
        return session.transactions().failed();
    }

    @Override
    public CopyOperation startCopy(String sql) throws SQLException {
        return engine.startCopy(sql);
    }

    @Override
    public Statement createStatement() throws SQLException {
        return new ShardfoldStatement(this, options());
    }

    @Override
    public Statement createStatement(int type, int concurrency) throws SQLException {
        return createStatement(type, concurrency, getHoldability());
    }

    @Override
    public Statement createStatement(int type, int concurrency, int holdability) throws SQLException {
        return new ShardfoldStatement(this, options(type, concurrency, holdability));
    }

    @Override
    public PreparedStatement prepareStatement(String sql) throws SQLException {
        return prepare(sql, GeneratedKeys.NONE, options());
    }

    @Override
    public PreparedStatement prepareStatement(String sql, int keys) throws SQLException {
        return prepare(sql, GeneratedKeys.of(keys), options());
    }

    @Override
    public PreparedStatement prepareStatement(String sql, int[] keys) throws SQLException {
        return prepare(sql, GeneratedKeys.of(keys), options());
    }

    @Override
    public PreparedStatement prepareStatement(String sql, String[] keys) throws SQLException {
        return prepare(sql, GeneratedKeys.of(keys), options());
    }

    @Override
    public PreparedStatement prepareStatement(String sql, int type, int concurrency) throws SQLException {
        return prepareStatement(sql, type, concurrency, getHoldability());
    }

    @Override
    public PreparedStatement prepareStatement(String sql, int type, int concurrency, int holdability)
            throws SQLException {
        return prepare(sql, GeneratedKeys.NONE, options(type, concurrency, holdability));
    }

    @Override
    public CallableStatement prepareCall(String sql) throws SQLException {
        return prepareCall(sql, defaults.type(), defaults.concurrency());
    }

    @Override
    public CallableStatement prepareCall(String sql, int type, int concurrency) throws SQLException {
        return prepareCall(sql, type, concurrency, getHoldability());
    }

    @Override
    public CallableStatement prepareCall(String sql, int type, int concurrency, int holdability) throws SQLException {
        return ShardfoldCallableStatement.FACTORY.create(
                this, engine.scripts().call(sql), options(type, concurrency, holdability));
    }

    @Override
    public int getHoldability() throws SQLException {
        return options().holdability();
    }

    @Override
    public int getDefaultFetchSize() {
        return defaults.fetchSize();
    }

    @Override
    public void setAutoCommit(boolean autoCommit) throws SQLException {
        transactions().setAutoCommit(autoCommit);
    }

    @Override
    public boolean getAutoCommit() throws SQLException {
        return transactions().getAutoCommit();
    }

    @Override
    public void commit() throws SQLException {
        try {
            transactions().commit();
        } catch (SQLException e) {
            throw WidenedKeys.explain(e, session);
        }
    }

    @Override
    public void rollback() throws SQLException {
        transactions().rollback();
    }

    @Override
    public void rollback(Savepoint savepoint) throws SQLException {
        transactions().rollback(savepoint);
    }

    @Override
    public Savepoint setSavepoint() throws SQLException {
        return transactions().setSavepoint();
    }

    @Override
    public Savepoint setSavepoint(String name) throws SQLException {
        return transactions().setSavepoint(name);
    }

    @Override
    public void releaseSavepoint(Savepoint savepoint) throws SQLException {
        transactions().releaseSavepoint(savepoint);
    }

    @Override
    public void setTransactionIsolation(int level) throws SQLException {
        transactions().setTransactionIsolation(level);
    }

    @Override
    public int getTransactionIsolation() throws SQLException {
        return transactions().getTransactionIsolation();
    }

    @Override
    public void setReadOnly(boolean readOnly) throws SQLException {
        transactions().setReadOnly(readOnly);
    }

    @Override
    public boolean isReadOnly() throws SQLException {
        return transactions().isReadOnly();
    }

    @Override
    public boolean isValid(int seconds) throws SQLException {
        return session.isValid(JdbcErrors.requireNotNegative(seconds, "The timeout"));
    }

    @Override
    public boolean isClosed() throws SQLException {
        return session.isClosed();
    }

    @Override
    public void close() throws SQLException {
        session.close();
    }

    @Override
    public void abort(@Nullable Executor executor) throws SQLException {
        session.abort(executor);
    }

    @Override
    public void setNetworkTimeout(@Nullable Executor executor, int milliseconds) throws SQLException {
        JdbcErrors.requireNotNegative(milliseconds, "Network timeout");
        session.configure("networkTimeout", milliseconds, server -> server.setNetworkTimeout(executor, milliseconds));
        networkTimeout = milliseconds;
    }

    @Override
    public int getNetworkTimeout() throws SQLException {
        checkOpen();
        return networkTimeout;
    }

    @Override
    public String getCatalog() throws SQLException {
        checkOpen();
        return session.database();
    }

    @Override
    public Map<String, Class<?>> getTypeMap() throws SQLException {
        checkOpen();
        return typeMap;
    }

    @Override
    public void setTypeMap(Map<String, Class<?>> map) throws SQLException {
        // The map may yet change, so it is equal to no other session's.
        session.configure("typeMap", new Object(), server -> server.setTypeMap(map));
        typeMap = map;
    }

    @Override
    public DatabaseMetaData getMetaData() throws SQLException {
        checkOpen();
        return ClusterMetaData.of(this);
    }

    @Override
    public @Nullable SQLWarning getWarnings() throws SQLException {
        checkOpen();
        collectWarnings();
        addWarning(Wire.takeWarnings(session.pgjdbc()));
        return warnings;
    }

    @Override
    public void clearWarnings() throws SQLException {
        getWarnings();
        warnings = null;
    }

    @Override
    public void setClientInfo(String name, @Nullable String value) throws SQLClientInfoException {
        setClientInfo(() -> home().setClientInfo(name, value));
    }

    @Override
    public void setClientInfo(Properties properties) throws SQLClientInfoException {
        setClientInfo(() -> home().setClientInfo(properties));
    }

    /** The one item that pgjdbc knows is the application's name, which audit triggers on the nodes read. */
    private void setClientInfo(SqlAction change) throws SQLClientInfoException {
        try {
            String before = pgjdbc().getParameterStatus(SettingValues.APPLICATION_NAME);
            change.run();
            if (!Objects.equals(before, pgjdbc().getParameterStatus(SettingValues.APPLICATION_NAME))) {
                session.settingChanged(SettingValues.APPLICATION_NAME);
            }
        } catch (SQLClientInfoException e) {
            throw e;
        } catch (SQLException e) {
            throw new SQLClientInfoException(e.getMessage(), e.getSQLState(), Map.of(), e);
        }
    }

    @Override
    public Array createArrayOf(String typeName, Object[] elements) throws SQLException {
        return createArrayOf(typeName, (Object) elements);
    }
}
