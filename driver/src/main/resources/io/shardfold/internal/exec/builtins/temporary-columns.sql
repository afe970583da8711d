-- The columns of one of the session's temporary tables, which the map does not have.
SELECT a.attname, pg_catalog.format_type(a.atttypid, a.atttypmod),
       CASE WHEN a.attgenerated = '' THEN pg_catalog.pg_get_expr(coalesce(d.adbin, t.typdefaultbin), 0) END
FROM pg_catalog.pg_class c
JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
JOIN pg_catalog.pg_type t ON t.oid = a.atttypid
LEFT JOIN pg_catalog.pg_attrdef d ON d.adrelid = c.oid AND d.adnum = a.attnum
WHERE c.relnamespace = pg_catalog.pg_my_temp_schema() AND c.relname = ? AND c.relkind <> 'v'
ORDER BY a.attnum
