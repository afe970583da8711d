-- The users' tables that hold rows, and whether those are on the nodes.
SELECT format('"%s"."%s"', replace(nspname, '"', '""'), replace(relname, '"', '""')),
    c.oid IN (SELECT relation FROM shardfold.placed_tables() WHERE sharded)
FROM pg_class c JOIN pg_namespace s ON s.oid = relnamespace
WHERE relkind = 'r' AND c.oid >= 16384 AND relpersistence <> 't' AND nspname NOT IN ('shardfold', 'shardfold_owners', 'information_schema')
    AND (c.tableoid, c.oid) NOT IN (SELECT classid, objid FROM pg_depend WHERE deptype = 'e')
ORDER BY 1
