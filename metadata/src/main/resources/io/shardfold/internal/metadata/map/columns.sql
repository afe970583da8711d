-- A default names no column, so pg_get_expr is given no table, and waits for no lock on it.
SELECT a.attrelid::int8, a.attname, format_type(a.atttypid, a.atttypmod) AS type,
       format_type(CASE WHEN a.atttypid >= 12000 THEN shardfold.base_type(a.atttypid) ELSE a.atttypid END, -1) AS plain_type,
       CASE WHEN a.attcollation NOT IN (0, 100) THEN
           (SELECT format('%s.%I', collnamespace::regnamespace, collname) FROM pg_collation WHERE oid = a.attcollation)
       END AS collation,
       a.attnotnull AND (a.attrelid, a.attnum) NOT IN
           (SELECT conrelid, conkey[1] FROM pg_constraint WHERE contype = 'n' AND conrelid <> 0 AND NOT convalidated) AS not_null,
       CASE WHEN a.attgenerated <> '' THEN NULL
            WHEN a.attidentity <> '' THEN
                (SELECT format('nextval(%L::regclass)', objid::regclass) FROM pg_depend
                 WHERE refclassid = 'pg_class'::regclass AND refobjid = a.attrelid AND refobjsubid = a.attnum
                   AND classid = 'pg_class'::regclass AND deptype = 'i')
            WHEN a.atthasdef THEN
                (SELECT pg_get_expr(adbin, 0) FROM pg_attrdef WHERE adrelid = a.attrelid AND adnum = a.attnum)
            WHEN a.atttypid >= 16384 AND c.relkind <> 'v' THEN
                (SELECT pg_get_expr(typdefaultbin, 0) FROM pg_type WHERE oid = a.atttypid)
       END AS default_sql,
       CASE WHEN a.attgenerated <> '' THEN 'COMPUTED'
            WHEN a.attidentity = 'a' THEN 'IDENTITY_ALWAYS'
            WHEN a.attidentity = 'd' THEN 'IDENTITY_BY_DEFAULT'
            ELSE 'NONE'
       END AS generation
FROM pg_class c
JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
WHERE c.oid = ANY ({scope}) AND c.relkind IN ('r', 'p', 'v', 'm', 'f')
  AND (c.relpersistence <> 't' OR (c.relkind = 'v' AND c.relnamespace = pg_my_temp_schema()))
  AND c.relnamespace::regnamespace::text NOT IN ('shardfold', 'shardfold_owners')
ORDER BY a.attrelid, a.attnum
