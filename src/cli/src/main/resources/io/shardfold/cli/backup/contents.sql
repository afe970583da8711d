-- Something that a database holds beside its extensions and Shardfold's catalog.
SELECT oid::regclass::text FROM pg_class
WHERE oid >= 16384 AND relkind IN ('r', 'p', 'v', 'm', 'S', 'f') AND relpersistence <> 't'
    AND relnamespace::regnamespace::text NOT IN ('shardfold', 'shardfold_owners', 'information_schema')
    AND (tableoid, oid) NOT IN (SELECT classid, objid FROM pg_depend WHERE deptype = 'e')
UNION ALL
SELECT 'large object ' || oid FROM pg_largeobject_metadata
LIMIT 1
