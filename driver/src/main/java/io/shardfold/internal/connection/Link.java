package io.shardfold.internal.connection;

import io.shardfold.internal.connection.settings.Modes;
import io.shardfold.internal.connection.settings.SettingValues;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.threads.DetachedCall;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.pg.Wire;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Statement;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A session's open connection to one server, and what has been done on it. One thread uses it at a time; any thread
 * may cancel or abort it.
 */
public final class Link {
    private static final int TICKS_TO_TAKE_CANCEL = 10;

    private final Node node;
    private final Connection connection;
    private final int tag;
    private final Patience patience;

    /** Null unless it is in a pool. */
    volatile @Nullable Loan loan;

    private long openedIn;
    private volatile int borrowings;
    private volatile boolean named;
    private boolean isPrivate;
    private boolean lostItsTransaction;
    private Options options = Options.NONE;

    private volatile long lastUsedIn;
    private long lastWrittenIn = -1;
    private boolean autoCommit = true;
    private boolean readOnly;
    private volatile boolean enlisted;
    private boolean hasLocalSettings;
    private @Nullable Access access;
    private @Nullable String attempt;

    // As they were before the latest write.
    private long earlierWrittenIn = -1;
    private @Nullable Access earlierAccess;

    // Null where we do not know.
    private @Nullable SettingValues sessionSettings;
    private @Nullable SettingValues currentSettings;

    /** The last that it was given, in a transaction or for the session. */
    private @Nullable SettingValues latestSettings;

    /** Whether the session's settings are those of an earlier borrower. */
    private boolean hasOthersSettings;

    Link(Node node, Connection connection, int tag, Patience patience, long statement) {
        this.tag = tag;
        this.patience = patience;
        this.node = node;
        this.connection = connection;

        this.openedIn = statement;
        this.lastUsedIn = statement;
    }

    /** For a new connection to home. */
    public static Link aside(Connection home) {
        return new Link(Node.HOME, home, 0, new Patience(), -1);
    }

    public Node node() {
        return node;
    }

    @SuppressWarnings("ReferenceEquality") // While the map stays, so do its objects.
    boolean isTo(Node other) {
        return node == other || (node.id() == other.id() && node.equals(other));
    }

    public boolean isHome() {
        return node.isHome();
    }

    public Connection connection() {
        return connection;
    }

    /** The number by which a node {@linkplain SessionNames knows} this connection. */
    public int tag() {
        return tag;
    }

    /** Whether its node {@linkplain SessionNames shows} which session has borrowed it. */
    public boolean isNamed() {
        return named;
    }

    void setNamed(boolean value) {
        named = value;
    }

    int borrowings() {
        return borrowings;
    }

    /** Each session numbers its own statements. */
    @SuppressWarnings("NonAtomicVolatileUpdate") // Other threads only read it.
    void borrowed() {
        if (borrowings++ > 0) {
            openedIn = -1;
            lastWrittenIn = -1;
        }
    }

    /** For when another session than the last borrows it. */
    void handOver(Patience borrower, @Nullable SettingValues wanted) {
        patience.follow(borrower);
        hasOthersSettings = !hasSettings(wanted);
        Wire.takeWarnings(connection);
    }

    void keepPrivate() {
        isPrivate = true;
    }

    /** Whether all that its session has left in it are settings that we know. */
    boolean isFitToShare() {
        return !isPrivate && isIdle() && (sessionSettings != null || latestSettings == null);
    }

    @SuppressWarnings("ReferenceEquality") // Equal settings are one object.
    boolean hasSettings(@Nullable SettingValues wanted) {
        SettingValues latest = latestSettings;
        return wanted != null && wanted == sessionSettings && (wanted == latest || wanted.canReplace(latest));
    }

    boolean canTakeSettings(@Nullable SettingValues wanted) {
        return wanted != null && wanted.canReplace(latestSettings);
    }

    boolean hasOnlyOptions(Set<String> names) {
        return names.containsAll(options.names());
    }

    void hasOptions(Options given) {
        options = given;
    }

    @SuppressWarnings("ReferenceEquality")
    void follow(Options wanted) throws SQLException {
        if (options != wanted) {
            wanted.applyTo(connection, options);
            options = wanted;
        }
    }

    /** Sends one or more statements in one round trip, and returns their notices. */
    public @Nullable SQLWarning execute(String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.setEscapeProcessing(false);
            statement.execute(sql);
            return statement.getWarnings();
        }
    }

    /**
     * Sends statements that will come again, in one round trip. Each query among them is a check, which gives a row only
     * if it fails.
     */
    public boolean passes(String sql) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            statement.setFetchSize(0);
            for (boolean rows = statement.execute();
                    rows || statement.getUpdateCount() >= 0;
                    rows = statement.getMoreResults()) {
                if (rows && statement.getResultSet().next()) {
                    return false;
                }
            }
            return true;
        }
    }

    void markUsedIn(long statement) {
        if (lastUsedIn != statement) {
            lastUsedIn = statement;
        }
    }

    long lastUsedIn() {
        return lastUsedIn;
    }

    boolean wasUsedIn(long statement) {
        return lastUsedIn == statement;
    }

    boolean wasWrittenIn(long statement) {
        return lastWrittenIn == statement;
    }

    boolean wasOpenedIn(long statement) {
        return openedIn == statement;
    }

    /** With autocommit off, pgjdbc sends BEGIN along with the next statement, so that it costs no round trip. */
    public void setAutoCommit(boolean on) throws SQLException {
        if (autoCommit != on) {
            connection.setAutoCommit(on);
            autoCommit = on;
        }
    }

    public boolean isAutoCommit() {
        return autoCommit;
    }

    public void setReadOnly(boolean on) throws SQLException {
        if (readOnly != on) {
            connection.setReadOnly(on);
            readOnly = on;
        }
    }

    public void enlist() throws SQLException {
        if (!isClosed() || isIdle()) {
            setAutoCommit(false);
        }
        enlisted = true;
    }

    public boolean isEnlisted() {
        return enlisted;
    }

    public void recordAccess(Access used) {
        if (used == Access.WRITE) {
            earlierWrittenIn = lastWrittenIn;
            earlierAccess = access;
            lastWrittenIn = lastUsedIn;
        }
        if (enlisted && access != Access.WRITE) {
            access = used;
        }
    }

    /** Counts the latest write as a read. */
    public void wroteNothing() {
        lastWrittenIn = earlierWrittenIn;
        access = earlierAccess;
        recordAccess(Access.READ);
    }

    /** Null if the transaction has sent this server only settings and savepoints. */
    public @Nullable Access access() {
        return access;
    }

    /** The savepoint of the latest attempt to lock rows without waiting, while that is still the innermost. */
    public @Nullable String attempt() {
        return attempt;
    }

    public void setAttempt(@Nullable String savepoint) {
        attempt = savepoint;
    }

    public void leaveTransaction() {
        enlisted = false;
        lostItsTransaction = isClosed();
        attempt = null;
        access = null;
        hasLocalSettings = false;
        currentSettings = sessionSettings;
    }

    /**
     * Gives the server these settings. Inside a transaction they are made local to it, so that we know what the server
     * is left with however the transaction ends.
     */
    @SuppressWarnings("ReferenceEquality") // Nearly always they are the same object.
    public void follow(SettingValues wanted) throws SQLException {
        if (wanted == currentSettings && (enlisted || wanted == sessionSettings)) {
            return;
        }
        if (!wanted.isSameAs(currentSettings)) {
            boolean leavesTrace = isPrivate || (loan != null && !wanted.canReplace(latestSettings));
            // If this fails, the server may have taken the values all the same.
            isPrivate = true;
            latestSettings = wanted;
            wanted.applyTo(connection, enlisted, currentSettings);
            isPrivate = leavesTrace;
            hasLocalSettings = enlisted;
        }
        currentSettings = wanted;
        if (!enlisted) {
            hasOthersSettings = false;
            sessionSettings = wanted;
        }
    }

    /** Whether what it falls back to after a transaction is known, and is this session's. */
    public boolean knowsSessionSettings() {
        return sessionSettings != null && !hasOthersSettings;
    }

    public boolean beginsWith(Modes modes) {
        return sessionSettings != null && sessionSettings.defaultModes().isSameAs(modes);
    }

    public boolean mayHaveSwitchedRole() {
        return currentSettings == null
                || currentSettings.switchesRole()
                || sessionSettings == null
                || sessionSettings.switchesRole();
    }

    /** After a rollback to a savepoint, we do not know which of the transaction's settings are left. */
    public void forgetLocalSettings() {
        if (hasLocalSettings) {
            currentSettings = null;
        }
    }

    void forgetSettings() {
        sessionSettings = null;
        currentSettings = null;
    }

    /** The same as {@link Wire#executeOnce}, for a text that ends the transaction and leaves the session as the login role. */
    public @Nullable SQLWarning endAsLoginRole(String sql) throws SQLException {
        SettingValues before = sessionSettings;
        forgetSettings();
        SQLWarning notices = Wire.executeOnce(connection, sql);
        sessionSettings = before == null ? null : before.asLoginRole();
        return notices;
    }

    public boolean isIdle() {
        return lostItsTransaction || Wire.isIdle(connection);
    }

    /** Whether the server's part of the transaction can no longer commit. */
    public boolean hasFailed() {
        return isClosed() || Wire.hasFailed(connection);
    }

    public boolean isClosed() {
        return Wire.isClosed(connection);
    }

    /**
     * Starts a cancel request. Running the result waits until the server has taken it. If that does not happen we hang
     * up, which ends the statement for us, and keeps a late request from hitting the next one.
     */
    public Runnable startCancel() {
        DetachedCall<Boolean> request = DetachedCall.start("shardfold-cancel", () -> {
            try {
                Wire.cancel(connection);
            } catch (SQLException e) {
                Failures.tolerate("cancel a statement on " + node, e);
            }
            return true;
        });
        return () -> {
            for (int ticks = 1; !request.endsWithin(Watchdog.TICK) && !isClosed(); ticks++) {
                if (ticks == TICKS_TO_TAKE_CANCEL) {
                    Wire.hangUp(connection);
                }
            }
        };
    }

    /** Drops the socket, even under a running statement. The server rolls back whatever is not prepared. */
    public void abort() {
        Wire.hangUp(connection);
    }

    void close() {
        Failures.discard(connection);
    }
}
