-- A reader's side of a node's gate, which the driver's class Gate explains. The turnstile is advisory lock
-- (1397115972, 7), and the commits inside hold (1397115972, 1).

-- Lets go of whatever an interrupted entry has left behind.
CREATE FUNCTION shardfold.clear_gate() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM CASE mode
        WHEN 'ShareLock' THEN pg_catalog.pg_advisory_unlock_shared(1397115972, 7)
        ELSE pg_catalog.pg_advisory_unlock(1397115972, 7) END
    FROM pg_catalog.pg_locks
    WHERE pid = pg_catalog.pg_backend_pid() AND locktype = 'advisory' AND classid = 1397115972 AND objid = 7 AND objsubid = 2;
    PERFORM pg_catalog.set_config('idle_in_transaction_session_timeout', usual, true)
    FROM pg_catalog.current_setting('shardfold.usual_idle_timeout', true) usual WHERE usual <> '';
END $$;

-- Whether the caller is now inside. It waits for the commits that are there, but no longer than it is told.
CREATE FUNCTION shardfold.enter_gate(wait_millis int) RETURNS boolean LANGUAGE plpgsql SET lock_timeout = 0 AS $$
BEGIN
    IF wait_millis = 0 THEN
        RETURN CASE
            WHEN NOT pg_catalog.pg_try_advisory_lock_shared(1397115972, 7) THEN false
            WHEN pg_catalog.pg_try_advisory_lock(1397115972, 1) THEN pg_catalog.pg_advisory_unlock(1397115972, 1)
            ELSE NOT pg_catalog.pg_advisory_unlock_shared(1397115972, 7) END;
    END IF;
    PERFORM pg_catalog.set_config('lock_timeout', wait_millis::text, true);
    PERFORM pg_catalog.pg_advisory_lock_shared(1397115972, 7);
    PERFORM pg_catalog.pg_advisory_xact_lock(1397115972, 1);
    -- Only an error releases that lock before the transaction ends.
    RAISE SQLSTATE 'SF000';
EXCEPTION
    WHEN SQLSTATE 'SF000' THEN
        RETURN true;
    WHEN lock_not_available OR deadlock_detected THEN
        PERFORM shardfold.clear_gate();
        RETURN false;
END $$;

-- The server ends the session of a reader that freezes inside, since commits are waiting for it.
CREATE FUNCTION shardfold.limit_stay() RETURNS boolean LANGUAGE sql RETURN concat(
    set_config('shardfold.usual_idle_timeout', current_setting('idle_in_transaction_session_timeout'), true),
    set_config('idle_in_transaction_session_timeout', '3s', true)) IS NOT NULL;

CREATE FUNCTION shardfold.leave_gate() RETURNS boolean LANGUAGE sql RETURN concat(
    pg_advisory_unlock_shared(1397115972, 7),
    set_config('idle_in_transaction_session_timeout', current_setting('shardfold.usual_idle_timeout'), true),
    set_config('shardfold.usual_idle_timeout', '', true)) IS NOT NULL;

-- Under READ COMMITTED each statement takes a snapshot of its own, but a cursor keeps one, and a STABLE function uses
-- its caller's. So each FETCH from a pin opens the cursor shardfold_step, for the query in the setting shardfold.step,
-- on the rows as they were when the pin was made.
CREATE FUNCTION shardfold.open_step() RETURNS refcursor LANGUAGE plpgsql STABLE SET cursor_tuple_fraction = 1 AS $$
DECLARE
    step refcursor := 'shardfold_step';
BEGIN
    OPEN step NO SCROLL FOR EXECUTE pg_catalog.current_setting('shardfold.step');
    RETURN step;
END $$;

CREATE FUNCTION shardfold.pin_snapshot(pin refcursor) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    IF EXISTS (SELECT FROM pg_catalog.pg_cursors WHERE name = pin::text) THEN
        CLOSE pin;
    END IF;
    OPEN pin NO SCROLL FOR
        WITH RECURSIVE steps (n) AS (SELECT 1 UNION ALL SELECT n FROM steps) SELECT shardfold.open_step() FROM steps;
    RETURN true;
END $$;

-- A parameter as SQL. One that was sent without a type arrives as text, and stays without one.
CREATE FUNCTION shardfold.literal(value anyelement) RETURNS text LANGUAGE plpgsql STABLE SET extra_float_digits = 3 AS $$
BEGIN
    RETURN pg_catalog.format(
        CASE WHEN pg_catalog.pg_typeof(value) = 'pg_catalog.text'::regtype THEN '(%L)' ELSE 'CAST(%L AS %s)' END,
        value, pg_catalog.format_type(pg_catalog.pg_typeof(value), -1));
END $$;

-- A write calls this as soon as it has its snapshot, and once more afterwards in case it never came to that.
CREATE FUNCTION shardfold.leave_gate_once() RETURNS boolean LANGUAGE sql
RETURN CASE current_setting('shardfold.usual_idle_timeout') WHEN '' THEN true ELSE shardfold.leave_gate() END;

-- The rows that a write is going to change, as the driver's class RowPinner has found them. They stay on their server.
CREATE FUNCTION shardfold.note_rows(target int, numbers bigint[]) RETURNS boolean LANGUAGE sql
RETURN set_config('shardfold.rows_' || target, numbers::text, true) IS NOT NULL;

CREATE FUNCTION shardfold.noted_rows(target int) RETURNS SETOF bigint LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT unnest(current_setting('shardfold.rows_' || target)::bigint[]);
END;

-- Likewise a digest of what else the write reads. The write computes it again, in its own snapshot, before it does any work.
CREATE FUNCTION shardfold.note_inputs(digest numeric) RETURNS boolean LANGUAGE sql
RETURN set_config('shardfold.inputs', concat(digest), true) IS NOT NULL;

CREATE FUNCTION shardfold.require_inputs(digest numeric) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
  IF pg_catalog.current_setting('shardfold.inputs') <> pg_catalog.concat(digest) THEN
    RAISE SQLSTATE 'SF001' USING MESSAGE = 'the rows that the statement reads have changed since it began';
  END IF;
  RETURN true;
END $$;

-- For rows that are noted but not locked. A new number beside a missing one may be the same row after a change, and a
-- new one that is also noted would pass for the noted row. Any other new row is left out by the write itself.
CREATE FUNCTION shardfold.require_rows(target int, numbers bigint[], leaves_out_new boolean) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
  IF (SELECT pg_catalog.bool_or(present > noted AND (noted > 0 OR NOT leaves_out_new))
          OR (pg_catalog.bool_or(present > noted) AND pg_catalog.bool_or(present < noted))
      FROM (SELECT pg_catalog.count(*) FILTER (WHERE is_noted) noted, pg_catalog.count(*) FILTER (WHERE NOT is_noted) present
            FROM (SELECT shardfold.noted_rows(target), true UNION ALL SELECT pg_catalog.unnest(numbers), false) n (number, is_noted)
            GROUP BY number) counts) THEN
    RAISE SQLSTATE 'SF001' USING MESSAGE = 'the rows that the statement changes have changed since it began';
  END IF;
  RETURN true;
END $$;

-- The one value of a query that runs through a pin, for the driver's class PinnedReads. The first argument only gives
-- the type. The query is JSON because text would pass its collation on to the result.
CREATE FUNCTION shardfold.read_pinned(model anyelement, pin refcursor, query json) RETURNS anyelement
LANGUAGE plpgsql STABLE AS $$
DECLARE
    step refcursor := 'shardfold_step';
    fetched record;
BEGIN
    PERFORM pg_catalog.set_config('shardfold.step', query #>> '{}', true);
    MOVE pin;
    FETCH step INTO fetched;
    CLOSE step;
    RETURN fetched.value;
END $$;

-- A column's value as SQL, with its type and collation.
CREATE FUNCTION shardfold.typed_literal(value anyelement) RETURNS text LANGUAGE plpgsql STABLE SET extra_float_digits = 3 AS $$
BEGIN
    RETURN (
        SELECT pg_catalog.format('CAST(%L AS %s)%s', value, pg_catalog.format_type(oid, -1),
            CASE WHEN typcollation <> 0 THEN ' COLLATE ' || pg_catalog.pg_collation_for(value) END)
        FROM pg_catalog.pg_type WHERE oid = pg_catalog.pg_typeof(value));
END $$;
