SELECT k.conrelid::int8, k.conname, k.confrelid::int8, k.convalidated AND NOT k.condeferrable AS dependable,
       ARRAY(SELECT (SELECT attname::text FROM pg_attribute WHERE attrelid = k.conrelid AND attnum = n)
             FROM unnest(k.conkey) n) AS columns,
       ARRAY(SELECT (SELECT attname::text FROM pg_attribute WHERE attrelid = k.confrelid AND attnum = n)
             FROM unnest(k.confkey) n) AS parent_columns
FROM pg_constraint k
-- A key that refers to a partitioned table has a copy for each partition, which says nothing true by itself.
WHERE k.contype = 'f' AND NOT EXISTS (SELECT FROM pg_constraint p WHERE p.oid = k.conparentid AND p.conrelid = k.conrelid)
ORDER BY k.oid
