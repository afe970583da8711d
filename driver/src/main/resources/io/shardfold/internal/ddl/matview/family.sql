-- A materialized view, and those that name it or one of these in their own query. Each comes after all that it names.
WITH RECURSIVE family (oid, depth) AS (
    SELECT ?::oid, 0
    UNION
    SELECT r.ev_class, depth + 1
    FROM family
    JOIN pg_depend d ON d.refclassid = 'pg_class'::regclass AND d.refobjid = family.oid AND d.classid = 'pg_rewrite'::regclass
    JOIN pg_rewrite r ON r.oid = d.objid AND r.ev_class <> family.oid
    JOIN pg_class c ON c.oid = r.ev_class AND c.relkind = 'm'
)
SELECT oid::int8 FROM family GROUP BY oid ORDER BY max(depth), oid
