-- The application's tables. A partitioned table stands for its partitions.
SELECT c.oid::regclass::text AS name,
       (SELECT coalesce(sum(pg_table_size(relid)), pg_table_size(c.oid)) FROM pg_partition_tree(c.oid)) AS bytes,
       c.relkind = 'r' AND EXISTS (SELECT FROM pg_inherits WHERE c.oid IN (inhrelid, inhparent)) AS inherits,
       a.names, a.types, a.key_kinds, a.required
FROM pg_class c
JOIN pg_namespace s ON s.oid = c.relnamespace,
LATERAL (
    SELECT array_agg(attname::text ORDER BY attnum) AS names,
           array_agg(format_type(atttypid, atttypmod) ORDER BY attnum) AS types,
           array_agg(CASE WHEN attgenerated <> '' OR NOT coalesce(collisdeterministic, true) THEN ''
                          WHEN base IN ('int2', 'int4', 'int8') THEN 'integer'
                          WHEN base IN ('text', 'varchar') THEN 'text'
                          WHEN base = 'bpchar' THEN 'char'
                          WHEN base IN ('uuid', 'citext') THEN base::text
                          ELSE '' END ORDER BY attnum) AS key_kinds,
           coalesce(array_agg(attname::text) FILTER (WHERE attnotnull), '{}') AS required
    FROM pg_attribute
    LEFT JOIN pg_collation ON pg_collation.oid = attcollation,
    LATERAL (SELECT b.typname AS base FROM pg_type t JOIN pg_type b ON b.oid = coalesce(nullif(t.typbasetype, 0), t.oid)
             WHERE t.oid = atttypid) AS under_domain
    WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped) a
WHERE c.relkind IN ('r', 'p') AND NOT c.relispartition AND a.names IS NOT NULL
  AND s.nspname NOT IN ('information_schema', 'shardfold', 'shardfold_owners') AND s.nspname !~ '^pg_'
  AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')
ORDER BY c.oid::regclass::text COLLATE "C"
