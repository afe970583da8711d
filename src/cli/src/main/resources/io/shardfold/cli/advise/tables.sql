-- The application's tables. A partitioned table stands for its partitions.
SELECT c.oid::int8, c.oid::regclass::text,
       (SELECT coalesce(sum(pg_table_size(relid)), pg_table_size(c.oid)) FROM pg_partition_tree(c.oid))::int8,
       pg_has_role(c.relowner, 'USAGE'),
       has_table_privilege(c.oid, 'SELECT') AND NOT row_security_active(c.oid),
       ARRAY(SELECT condition
             FROM pg_policy, unnest(ARRAY[pg_get_expr(polqual, polrelid), pg_get_expr(polwithcheck, polrelid)]) condition
             WHERE polrelid = c.oid AND c.relrowsecurity AND condition IS NOT NULL
             UNION ALL
             SELECT pg_get_expr(conbin, conrelid) FROM pg_constraint WHERE conrelid = c.oid AND contype = 'c')
FROM pg_class c
JOIN pg_namespace s ON s.oid = c.relnamespace
WHERE c.relkind IN ('r', 'p') AND NOT c.relispartition
  AND s.nspname NOT IN ('information_schema', 'shardfold', 'shardfold_owners') AND s.nspname !~ '^pg_'
  AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')
ORDER BY c.oid::regclass::text COLLATE "C"
