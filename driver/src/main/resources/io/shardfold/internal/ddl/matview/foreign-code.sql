-- A function that the view's query may run, and whose author lacks the rights of the role that has logged in.
WITH RECURSIVE part (catalog, oid, whole_catalog, whole) AS NOT MATERIALIZED (
    SELECT classid, objid, refclassid, refobjid FROM pg_depend WHERE deptype IN ('a', 'i')
        AND classid IN ('pg_rewrite'::regclass, 'pg_policy'::regclass, 'pg_constraint'::regclass)
), used (catalog, oid) AS (
    SELECT 'pg_rewrite'::regclass::oid, oid FROM pg_rewrite WHERE ev_class = ?::oid
    UNION
    SELECT next.* FROM used, LATERAL (
        SELECT refclassid, refobjid FROM pg_depend WHERE (classid, objid) = (used.catalog, used.oid)
        UNION ALL
        -- Of a relation's parts, a read runs the view's query and the policies. A cast runs a domain's checks.
        SELECT part.catalog, part.oid FROM part
        WHERE (whole_catalog, whole) = (used.catalog, used.oid)
            AND (part.catalog = 'pg_constraint'::regclass) = (used.catalog = 'pg_type'::regclass)) next
)
SELECT f.proname FROM used JOIN pg_proc f ON (f.tableoid, f.oid) = (used.catalog, used.oid)
WHERE f.pronamespace <> 'shardfold'::regnamespace AND f.prokind <> 'a' AND NOT f.prosecdef
    AND NOT pg_has_role(f.proowner, session_user, 'MEMBER')
ORDER BY 1
