-- Nothing checks a key while one of its triggers is off. Those on partitions belong to the key's copies there.
WITH RECURSIVE suspended (oid) AS (
    SELECT tgconstraint FROM pg_trigger WHERE tgisinternal AND tgenabled IN ('D', 'R')
    UNION SELECT conparentid FROM suspended JOIN pg_constraint USING (oid))
SELECT k.conrelid::int8, k.conname, k.confrelid::int8,
       k.convalidated AND NOT k.condeferrable AND k.oid NOT IN (TABLE suspended) AS dependable,
       k.confdeltype NOT IN ('a', 'r') OR k.confupdtype NOT IN ('a', 'r') AS cascades,
       ARRAY(SELECT (SELECT attname::text FROM pg_attribute WHERE attrelid = k.conrelid AND attnum = n)
             FROM unnest(k.conkey) n) AS columns,
       ARRAY(SELECT (SELECT attname::text FROM pg_attribute WHERE attrelid = k.confrelid AND attnum = n)
             FROM unnest(k.confkey) n) AS parent_columns
FROM pg_constraint k
-- A key that refers to a partitioned table has a copy for each partition, which says nothing true by itself.
WHERE k.contype = 'f' AND NOT EXISTS (SELECT FROM pg_constraint p WHERE p.oid = k.conparentid AND p.conrelid = k.conrelid)
ORDER BY k.oid
