package io.shardfold.internal.cluster.standby;

import io.shardfold.internal.metadata.Rows;
import java.sql.Connection;
import java.sql.SQLException;

/**
 * A place in a server's write-ahead log.
 *
 * @param history the system identifier and the timeline. After a failover, the same offset can lie in two logs.
 */
record LogPosition(String history, long offset) {
    /** The snapshot is taken first, so every commit that it shows lies before the place, flushed or not. */
    private static final String OF_PRIMARY = """
            SELECT system_identifier || '/' || ('x' || left(pg_walfile_name(lsn), 8))::bit(32)::int, (lsn - '0/0')::int8,
                pg_size_bytes(current_setting('wal_segment_size')), current_setting('wal_block_size')::int,
                pg_postmaster_start_time() || ' ' || pg_current_snapshot()
            FROM pg_control_system(), pg_current_wal_insert_lsn() lsn""";

    /** The control file learns of a new timeline some time after replay has reached it, and never sooner. */
    private static final String HISTORY_OF_STANDBY = """
            SELECT system_identifier || '/' || greatest(timeline_id, min_recovery_end_timeline)
            FROM pg_catalog.pg_control_system(), pg_catalog.pg_control_checkpoint(), pg_catalog.pg_control_recovery()""";

    private static final String REPLAYED = """
            SELECT CASE WHEN pg_catalog.pg_is_in_recovery()
                THEN (pg_catalog.pg_last_wal_replay_lsn() - '0/0')::int8 ELSE -1 END""";

    private static final int SEGMENT_HEADER_BYTES = 40;
    private static final int PAGE_HEADER_BYTES = 24;

    /**
     * The end of a primary's log.
     *
     * @param commits the same for as long as no transaction that has written ends
     */
    record End(LogPosition position, String commits) {}

    static End ofPrimary(Connection service) throws SQLException {
        return Rows.one(
                service,
                OF_PRIMARY,
                row -> new End(
                        new LogPosition(row.getString(1), endOfRecord(row.getLong(2), row.getLong(3), row.getLong(4))),
                        row.getString(5)));
    }

    /** On an empty page the primary reports the place after the header, and a standby that before it. */
    private static long endOfRecord(long next, long segmentBytes, long pageBytes) {
        if (next % segmentBytes == SEGMENT_HEADER_BYTES) {
            return next - SEGMENT_HEADER_BYTES;
        }
        return next % pageBytes == PAGE_HEADER_BYTES ? next - PAGE_HEADER_BYTES : next;
    }

    static String historyOf(Connection standby) throws SQLException {
        return Rows.text(standby, HISTORY_OF_STANDBY);
    }

    /** Negative if it has been promoted. */
    static long replayedBy(Connection standby) throws SQLException {
        return Rows.one(standby, REPLAYED, row -> row.getLong(1));
    }
}
