-- The statements that give a newly made materialized view all that this one has beside its query and its rows.
WITH view AS (
    SELECT *, oid::regclass::text AS name FROM pg_class WHERE oid = ?::oid
), columns AS (
    SELECT a.*, view.name FROM view JOIN pg_attribute a ON a.attrelid = view.oid AND a.attnum > 0
), indexes AS (
    SELECT i.*, c.relname, c.reltablespace, view.name
    FROM view JOIN pg_index i ON i.indrelid = view.oid AND i.indisvalid JOIN pg_class c ON c.oid = i.indexrelid
), statistics AS (
    SELECT x.*, format('%s.%I', stxnamespace::regnamespace, stxname) AS name
    FROM view JOIN pg_statistic_ext x ON x.stxrelid = view.oid
), grantee (oid, name) AS (
    SELECT oid, quote_ident(rolname) FROM pg_roles UNION ALL SELECT 0, 'PUBLIC'
), step (position, sql) AS (
    SELECT 1, format('ALTER MATERIALIZED VIEW %s ALTER %I ', name, attname) || setting
    FROM columns JOIN pg_type t ON t.oid = atttypid, LATERAL (VALUES
        ('SET STATISTICS ' || nullif(attstattarget, -1)),
        ('SET (' || array_to_string(attoptions, ', ') || ')'),
        ('SET STORAGE ' || CASE nullif(attstorage, typstorage)
            WHEN 'p' THEN 'PLAIN' WHEN 'e' THEN 'EXTERNAL' WHEN 'm' THEN 'MAIN' WHEN 'x' THEN 'EXTENDED' END),
        ('SET COMPRESSION ' || CASE attcompression WHEN 'p' THEN 'pglz' WHEN 'l' THEN 'lz4' END)) s (setting)
    UNION ALL
    SELECT 1, pg_get_indexdef(indexrelid) FROM indexes
    UNION ALL
    SELECT 1, pg_get_statisticsobjdef(oid) FROM statistics
    UNION ALL
    SELECT 2, format('ALTER INDEX %s SET TABLESPACE %I', indexrelid::regclass, spcname)
    FROM indexes JOIN pg_tablespace t ON t.oid = reltablespace
    UNION ALL
    SELECT 2, format('ALTER MATERIALIZED VIEW %s CLUSTER ON %I', name, relname) FROM indexes WHERE indisclustered
    UNION ALL
    SELECT 2, format('ALTER STATISTICS %s SET STATISTICS %s', name, stxstattarget) FROM statistics WHERE stxstattarget >= 0
    UNION ALL
    SELECT 2, format('COMMENT ON %s IS %L', object, comment) FROM (
        SELECT 'MATERIALIZED VIEW ' || name, obj_description(oid, 'pg_class') FROM view
        UNION ALL SELECT format('COLUMN %s.%I', name, attname), col_description(attrelid, attnum) FROM columns
        UNION ALL SELECT 'INDEX ' || indexrelid::regclass, obj_description(indexrelid, 'pg_class') FROM indexes
        UNION ALL SELECT 'STATISTICS ' || name, obj_description(oid, 'pg_statistic_ext') FROM statistics) c (object, comment)
    WHERE comment IS NOT NULL
    UNION ALL
    SELECT 3, format('ALTER STATISTICS %s OWNER TO %s', name, stxowner::regrole) FROM statistics
    UNION ALL
    -- The new view may have got default privileges.
    SELECT 4, format('REVOKE ALL ON %s FROM %s', view.name, grantee.name)
    FROM view, grantee
    WHERE (grantee.oid = relowner AND relacl IS NOT NULL) OR (grantee.oid <> relowner AND grantee.oid IN (
        SELECT (aclexplode(defaclacl)).grantee FROM pg_default_acl WHERE defaclobjtype = 'r'))
    UNION ALL
    SELECT 5, format('GRANT %s%s ON %s TO %s%s', privilege_type, target, granted.name, grantee.name,
        CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)
    FROM (SELECT name, '', relacl FROM view UNION ALL SELECT name, format(' (%I)', attname), attacl FROM columns)
        granted (name, target, acl),
        aclexplode(acl) a JOIN grantee ON grantee.oid = a.grantee
)
SELECT sql FROM step WHERE sql IS NOT NULL ORDER BY position
