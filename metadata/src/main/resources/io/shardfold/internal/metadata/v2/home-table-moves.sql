-- What moving tables needs on home, and the progress of any move.

CREATE FUNCTION shardfold.alter_distributed_table(
    table_name regclass, distribution_column text, shard_count integer DEFAULT NULL, colocate_with text DEFAULT 'default')
RETURNS void
RETURN shardfold.admin_command('alter_distributed_table', table_name::oid::text, distribution_column, 'hash',
    nullif(nullif(colocate_with, 'default'), 'none')::regclass::oid::text, shard_count::text);

-- Lets a shell take its rows back without a lock. Its row triggers never fire while it is a shell, so nothing is lost if
-- they stay like this. The next change of the schema restores them.
CREATE PROCEDURE shardfold.silence_row_triggers(shells regclass[])
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    trigger oid;
BEGIN
    FOR trigger IN
        SELECT t.oid FROM shardfold.with_partitions(shells) c JOIN pg_trigger t ON t.tgrelid = c.oid
        WHERE tgparentid = 0 AND NOT tgisinternal AND tgtype & 1 = 1
          AND NOT shardfold.is_left_to_driver(tgqual)
    LOOP
        CALL shardfold.redefine_trigger(trigger, shardfold.trigger_left_to_driver(trigger));
    END LOOP;
END $$;

ALTER TABLE shardfold.last_move ADD COLUMN phase text;

CREATE OR REPLACE VIEW shardfold.move_progress AS
SELECT operation, EXISTS (SELECT FROM pg_catalog.pg_stat_activity a WHERE a.pid = m.pid) AS running,
    started_at, updated_at, buckets_done, buckets_total, rows_done, rows_total, bytes_done, bytes_total,
    longest_pause_ms, phase
FROM shardfold.last_move m;

-- These are open to all, since any role may move its own tables. Only the session that started a move can report on it.
CREATE FUNCTION shardfold.start_move(operation text, buckets integer, rows bigint, bytes bigint) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    DELETE FROM shardfold.last_move;
    INSERT INTO shardfold.last_move (operation, pid, buckets_total, rows_total, bytes_total, phase)
    VALUES (operation, pg_backend_pid(), buckets, rows, bytes, 'preparing');
$$;

-- The totals are estimates, until the move is done.
CREATE FUNCTION shardfold.report_move(
    new_phase text, buckets integer, rows bigint, bytes bigint, pause_ms bigint, ended boolean) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    UPDATE shardfold.last_move
    SET phase = new_phase, buckets_done = buckets, rows_done = rows, bytes_done = bytes, longest_pause_ms = pause_ms,
        rows_total = greatest(rows, CASE WHEN new_phase <> 'done' THEN rows_total END),
        bytes_total = greatest(bytes, CASE WHEN new_phase <> 'done' THEN bytes_total END),
        pid = CASE WHEN NOT ended THEN pid END, updated_at = clock_timestamp()
    WHERE pid = pg_backend_pid()
$$;
