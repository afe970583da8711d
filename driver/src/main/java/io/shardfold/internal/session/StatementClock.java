package io.shardfold.internal.session;

import io.shardfold.internal.connection.Link;
import io.shardfold.internal.metadata.Quote;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.sql.Source;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * One {@code statement_timestamp()} for a statement, though its parts reach the servers at many moments. Each server is
 * told the time in a local setting, which {@code shardfold.statement_timestamp()} reads. A statement that needs no
 * transaction runs on one server and at once, and so needs no telling.
 *
 * <p>Home's stored code is the user's own, and reads the time at which home got its part.
 */
public final class StatementClock {
    /** The time is that of the server, less what has passed since the statement began here. */
    private static final String ASK = "SELECT began::text, sealed FROM shardfold.seal_statement_time(?)";

    private record Reading(String time, String sealed) {}

    private final long startNanos = System.nanoTime();
    private final StandIn standIn;
    private boolean isRead;
    private @Nullable Reading reading;
    private @Nullable Source statement;

    StatementClock(StandIn standIn) {
        this.standIn = standIn;
    }

    /** Says which statement of the application is running. */
    public void isOf(Source written) {
        statement = written;
    }

    /** Whether this canonical text is all of that statement. */
    public boolean isWhole(String text) {
        return statement != null && statement.canonical().equals(text);
    }

    /** Says that the running statement, or a part of it, reads this clock. */
    public void willBeRead() {
        isRead = true;
    }

    public boolean isRead() {
        return isRead;
    }

    /** As the text of a {@code timestamptz}. */
    public String time() throws SQLException {
        if (reading == null) {
            long micros = (System.nanoTime() - startNanos) / 1_000;
            reading = Rows.records(standIn.connection(), ASK, Reading.class, micros)
                    .get(0);
        }
        return reading.time;
    }

    /** Learns the time before any server is busy with the statement, and after the transaction's, which must not be later. */
    void prepare(@Nullable Transaction transaction, Clock ofTransaction) throws SQLException {
        if (isRead && transaction != null && reading == null) {
            ofTransaction.now(transaction);
            time();
        }
    }

    /** Threads may tell different servers at once. */
    void tell(@Nullable Transaction transaction, Link link) throws SQLException {
        Reading known = reading;
        if (isRead
                && known != null
                && transaction != null
                && !known.sealed.equals(transaction.statementTimes.put(link, known.sealed))) {
            link.execute("SET LOCAL shardfold.statement_time = " + Quote.literal(known.sealed));
        }
    }
}
