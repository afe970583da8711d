package io.shardfold.internal.core;

import io.shardfold.internal.metadata.Node;
import java.net.SocketTimeoutException;
import java.sql.BatchUpdateException;
import java.sql.SQLException;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.PSQLException;
import org.postgresql.util.PSQLState;
import org.postgresql.util.ServerErrorMessage;

/** Reads and restates errors. */
public final class Failures {
    public static final String LOCK_TIMEOUT = "55P03";
    public static final String UNKNOWN_OUTCOME = "08007";
    static final String SERIALIZATION = "40001";
    private static final String PROTOCOL_VIOLATION = "08P01";

    private static final String RETRY = "Retry the transaction.";

    private static final System.Logger LOG = System.getLogger("io.shardfold");

    private Failures() {}

    public static boolean is(SQLException error, String statePrefix) {
        return error.getSQLState() != null && error.getSQLState().startsWith(statePrefix);
    }

    public static boolean isLostConnection(SQLException error) {
        return (is(error, "08") && !is(error, PROTOCOL_VIOLATION)) || is(error, "57P") || isFromPooler(error);
    }

    /** PgBouncer has that state for all its errors, and hangs up after each. Unlike a server, it names no routine. */
    private static boolean isFromPooler(SQLException error) {
        ServerErrorMessage sent = Errors.sent(error);
        return is(error, PROTOCOL_VIOLATION) && sent != null && sent.getRoutine() == null;
    }

    public static boolean isNetworkTimeout(SQLException error) {
        return Stream.iterate((Throwable) error, Objects::nonNull, Throwable::getCause)
                .anyMatch(SocketTimeoutException.class::isInstance);
    }

    /** Whether a server would have raised this. pgjdbc's own errors, a missing parameter say, abort no transaction. */
    public static boolean abortsTransaction(SQLException error) {
        if (error instanceof BatchUpdateException && error.getCause() instanceof SQLException cause) {
            return abortsTransaction(cause);
        }
        return is(error, Refusal.STATE) || isLostConnection(error) || Errors.sent(error) != null;
    }

    /** pgjdbc's messages do not say which server they are about. */
    public static SQLException naming(Node node, SQLException error) {
        return node.isHome() || String.valueOf(error.getMessage()).contains(node.toString())
                ? error
                : unavailable(node, error);
    }

    /** The same for home. Where there are no nodes, its errors stay pgjdbc's own. */
    public static SQLException namingHome(SQLException error) {
        return String.valueOf(error.getMessage()).contains(" is not available") ? error : unavailable(Node.HOME, error);
    }

    private static SQLException unavailable(Node node, SQLException error) {
        String message = node + " is not available: " + error.getMessage();
        PSQLState state = Stream.of(PSQLState.values())
                .filter(known -> known.getState().equals(error.getSQLState()) && !isFromPooler(error))
                .findFirst()
                .orElse(PSQLState.CONNECTION_FAILURE);
        return replace(error, new PSQLException(message, state, error));
    }

    /** A batch's error must stay one, for the sake of its counts. */
    public static SQLException replace(SQLException error, SQLException better) {
        if (error instanceof BatchUpdateException batch) {
            SQLException replaced = new BatchUpdateException(
                    better.getMessage(), better.getSQLState(), 0, batch.getLargeUpdateCounts(), better);
            replaced.setNextException(better);
            return replaced;
        }
        return better;
    }

    public static SQLException retryTransaction(String reason) {
        return Errors.server(SERIALIZATION, "could not serialize access: " + reason, RETRY);
    }

    /** Whether {@link #retryTransaction} made it. */
    public static boolean isDriversRetry(SQLException error) {
        ServerErrorMessage sent = Errors.sent(error);
        return sent != null && is(error, SERIALIZATION) && RETRY.equals(sent.getHint());
    }

    public static SQLException connectionClosed() {
        return new PSQLException("This connection has been closed.", PSQLState.CONNECTION_DOES_NOT_EXIST);
    }

    /** For a failure that a later attempt or the server itself will make good. */
    public static void tolerate(String work, Throwable error) {
        LOG.log(
                error instanceof SQLException ? System.Logger.Level.DEBUG : System.Logger.Level.WARNING,
                "could not " + work,
                error);
    }

    /** Throws what another thread has caught, if anything. */
    public static void rethrow(@Nullable Throwable thrown) throws SQLException {
        if (thrown instanceof SQLException e) {
            throw e;
        }
        if (thrown instanceof Error e) {
            throw e;
        }
        if (thrown != null) {
            throw thrown instanceof RuntimeException e ? e : new IllegalStateException(thrown);
        }
    }

    /** Closes a result that will not reach its caller. */
    public static void discard(@Nullable Object result) {
        if (result instanceof AutoCloseable closeable) {
            try {
                closeable.close();
            } catch (Exception e) {
                tolerate("close a resource", e);
            }
        }
    }
}
