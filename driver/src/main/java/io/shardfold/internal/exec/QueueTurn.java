package io.shardfold.internal.exec;

import io.shardfold.internal.connection.Access;
import io.shardfold.internal.connection.AdvisoryLock;
import io.shardfold.internal.core.Failures;
import io.shardfold.internal.core.Parameter;
import io.shardfold.internal.core.ResultOptions;
import io.shardfold.internal.core.SqlWork;
import io.shardfold.internal.metadata.Node;
import io.shardfold.internal.metadata.Rows;
import io.shardfold.internal.session.Brackets;
import io.shardfold.internal.sql.Source;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;

/**
 * One poll's turn at a table that serves as a queue. Polls that overlapped would all find the same rows free, and all but
 * one would have to look again. A turn lasts a few round trips, however long the rows are then held.
 *
 * <p>A turn is a pair of advisory locks on home: one for the present second, and one for the next. So it excludes all
 * turns near it in time, and a client that freezes in its own holds others up only for a moment.
 */
final class QueueTurn {
    private static final Brackets SAVEPOINT =
            new Brackets(List.of("SAVEPOINT shardfold_turn", "SET LOCAL lock_timeout = '1s'"), List.of());

    private static final Source TAKE = Source.canonical("""
            SELECT pg_catalog.count(pg_catalog.pg_advisory_xact_lock(%d, pg_catalog.hashint8(CAST($1 AS bigint) << 31 # slot)))
            FROM CAST(pg_catalog.date_part('epoch', pg_catalog.clock_timestamp()) AS bigint) present,
                pg_catalog.generate_series(present, present + 1) slot""".formatted(AdvisoryLock.QUEUE_KEY));

    private static final String GIVE_UP = "ROLLBACK TO shardfold_turn";
    private static final String END = GIVE_UP + "; RELEASE shardfold_turn";

    private QueueTurn() {}

    /** Runs a poll, which must leave nothing on home. If the turn does not come, it runs without. */
    static <T> T during(Queries queries, long table, SqlWork<T> poll) throws SQLException {
        Connection home = queries.context().use(Node.HOME, Access.READ);
        T result;
        try {
            take(queries, home, table);
            result = poll.run();
        } catch (SQLException e) {
            try {
                Rows.run(home, END);
            } catch (SQLException later) {
                Failures.tolerate("end the turn of a poll that has failed", later);
            }
            throw e;
        }
        Rows.run(home, END);
        return result;
    }

    private static void take(Queries queries, Connection home, long table) throws SQLException {
        Request take = new Request(TAKE, List.of(new Parameter.Untyped(String.valueOf(table))), ResultOptions.DEFAULT);
        try {
            queries.send(home, take, SAVEPOINT).close();
        } catch (SQLException e) {
            if (!Failures.is(e, Failures.LOCK_TIMEOUT)) {
                throw e;
            }
            Rows.run(home, GIVE_UP);
        }
    }
}
