-- The processes of this database, each with its session and those that it waits for. A process of home has its session's id.
WITH here (node_id, standby, is_home) AS (SELECT ?::int, ?::text, ?::bool),
held AS MATERIALIZED (SELECT * FROM pg_locks),
names AS MATERIALIZED ({names}),
process AS (
    SELECT a.*, coalesce(names.session, CASE WHEN is_home THEN pid END) AS session
    FROM here, pg_stat_activity a LEFT JOIN names USING (pid)
    WHERE datname = current_database() AND leader_pid IS NULL AND pid <> pg_backend_pid())
SELECT p.session, node_id, standby, p.pid, usename, application_name, state, xact_start::text, query_start::text,
    wait_event_type, wait_event, awaited.mode,
    -- Whoever waits for a row waits for its writer, and holds a lock on the row's place meanwhile.
    coalesce(awaited.relation, (SELECT min(relation) FROM held WHERE held.pid = p.pid AND locktype = 'tuple'))::regclass::text,
    ARRAY(
        SELECT session FROM process WHERE pid = ANY (blocking.pids) AND session IS NOT NULL
        UNION
        SELECT session FROM pg_prepared_xacts JOIN names ON tag::text = split_part(gid, ':', 4)
        WHERE transaction = awaited.transactionid AND gid LIKE 'shardfold:%'
        ORDER BY 1)::text,
    blocking.pids::text, query
FROM here, process p
LEFT JOIN held awaited ON awaited.pid = p.pid AND NOT awaited.granted,
LATERAL (SELECT CASE WHEN awaited.pid IS NULL THEN '{}' ELSE pg_blocking_pids(p.pid) END AS pids) blocking
-- The driver's own connections matter only while they do something.
WHERE application_name <> 'Shardfold' OR state <> 'idle'
