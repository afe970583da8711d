-- What runs on all servers, and the signals that stop it.

CREATE FUNCTION shardfold.shardfold_activity()
RETURNS TABLE (session integer, node_id integer, standby text, pid integer, usename text, application_name text,
               state text, xact_start timestamptz, query_start timestamptz, wait_event_type text, wait_event text,
               lock_mode text, lock_relation text, blocked_by integer[], blocking_pids integer[], query text)
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT (r ->> 0)::integer, (r ->> 1)::integer, r ->> 2, (r ->> 3)::integer, r ->> 4, r ->> 5,
        r ->> 6, (r ->> 7)::timestamptz, (r ->> 8)::timestamptz, r ->> 9, r ->> 10,
        r ->> 11, r ->> 12, (r ->> 13)::integer[], (r ->> 14)::integer[], r ->> 15
    FROM shardfold.admin_report('shardfold_activity') r
$$;

CREATE VIEW shardfold.activity AS SELECT * FROM shardfold.shardfold_activity() ORDER BY session, node_id, pid;
GRANT SELECT ON shardfold.activity TO PUBLIC;

-- The driver calls these two in place of PostgreSQL's own, and passes the sessions that have no process on home. Once home
-- has allowed the signal, a notice tells the driver to pass it on. A notice of this level is always sent, and outlasts a later
-- error of the statement, as the signal does.
CREATE FUNCTION shardfold.pg_cancel_backend(only_on_nodes integer[], pid integer) RETURNS boolean LANGUAGE plpgsql STRICT AS $$
DECLARE
    sent boolean := CASE WHEN pid = ANY (only_on_nodes) THEN true ELSE pg_catalog.pg_cancel_backend(pid) END;
BEGIN
    RAISE INFO SQLSTATE 'SF003' USING DETAIL = pid;
    RETURN sent;
END $$;

CREATE FUNCTION shardfold.pg_terminate_backend(only_on_nodes integer[], pid integer, timeout bigint DEFAULT 0) RETURNS boolean
LANGUAGE plpgsql STRICT AS $$
DECLARE
    sent boolean := CASE WHEN pid = ANY (only_on_nodes) THEN true ELSE pg_catalog.pg_terminate_backend(pid, timeout) END;
BEGIN
    RAISE INFO SQLSTATE 'SF003' USING DETAIL = pg_catalog.concat_ws(' ', pid, timeout);
    RETURN sent;
END $$;
