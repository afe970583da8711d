-- The versions of the catalog rows that describe the session's temporary views, and the temporary relations that they read.
WITH relation AS (
    SELECT oid, xmin, ctid FROM pg_catalog.pg_class
    WHERE relnamespace = pg_catalog.pg_my_temp_schema() AND (relkind = 'v' OR EXISTS (
        SELECT FROM pg_catalog.pg_depend
        WHERE refclassid = pg_class.tableoid AND refobjid = pg_class.oid AND classid = 'pg_catalog.pg_rewrite'::regclass))
), version (xmin, place) AS (
    SELECT xmin, ctid FROM relation
    UNION ALL SELECT a.xmin, a.ctid FROM relation JOIN pg_catalog.pg_attribute a ON attrelid = relation.oid
    UNION ALL SELECT d.xmin, d.ctid FROM relation JOIN pg_catalog.pg_attrdef d ON adrelid = relation.oid
    UNION ALL SELECT r.xmin, r.ctid FROM relation JOIN pg_catalog.pg_rewrite r ON ev_class = relation.oid
    UNION ALL SELECT t.xmin, t.ctid FROM relation JOIN pg_catalog.pg_trigger t ON tgrelid = relation.oid
)
SELECT pg_catalog.sum(pg_catalog.hashtextextended(pg_catalog.concat(xmin, place), 0))::text FROM version
