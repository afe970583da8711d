SELECT has_schema_privilege(relowner, relnamespace, 'CREATE') AND NOT EXISTS (
    SELECT FROM pg_depend
    WHERE deptype = 'n' AND refobjid IN (c.oid, c.reltype, t.typarray)
        AND refclassid IN ('pg_class'::regclass, 'pg_type'::regclass)
        AND (classid, objid) NOT IN (SELECT tableoid, oid FROM pg_rewrite WHERE ev_class = c.oid))
FROM pg_class c JOIN pg_type t ON t.oid = c.reltype
WHERE c.oid = ?::oid
