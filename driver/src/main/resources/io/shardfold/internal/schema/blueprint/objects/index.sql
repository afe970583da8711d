-- The definition of a partitioned index says ON ONLY, which would leave the partitions without it.
SELECT c.oid, 0, i.indrelid, 0::oid, quote_ident(c.relname), c.oid::regclass::text,
    replace(pg_get_indexdef(c.oid), format(' %I ON ONLY ', c.relname), format(' %I ON ', c.relname)),
    NULL, NULL::text[]
FROM placed JOIN pg_index i ON i.indrelid = placed.oid JOIN pg_class c ON c.oid = i.indexrelid
WHERE i.indisvalid AND NOT c.relispartition AND ('pg_class'::regclass, c.oid) NOT IN (TABLE implied)
