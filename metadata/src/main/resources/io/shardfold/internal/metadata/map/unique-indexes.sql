-- "compared" has the columns that the index compares as = does: by the default operator class, and by a collation
-- that is the column's own or, like it, deterministic.
SELECT i.indexrelid, i.indrelid::int8, c.relname, i.indisprimary, i.indisvalid AND i.indimmediate AS dependable,
       c.relkind = 'I' AS partitioned, x.key_id,
       CASE WHEN i.indimmediate THEN 'NOT_DEFERRABLE'
            WHEN (SELECT condeferred FROM pg_constraint WHERE conrelid = i.indrelid AND conindid = i.indexrelid AND contype IN ('p', 'u'))
                THEN 'INITIALLY_DEFERRED'
            ELSE 'INITIALLY_IMMEDIATE'
       END AS timing,
       ARRAY(SELECT attname::text FROM pg_attribute
             WHERE x.key_id IS NOT NULL AND attrelid = i.indrelid
               AND (attnum = ANY (i.indkey[:i.indnkeyatts - 1]) OR attnum IN (
                   SELECT refobjsubid FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = i.indexrelid))) AS inputs,
       i.indpred IS NOT NULL AS partial, i.indnkeyatts,
       ARRAY(SELECT a.attname::text
             FROM generate_series(0, i.indnkeyatts - 1) k
             JOIN pg_attribute a ON a.attrelid = i.indrelid AND a.attnum = i.indkey[k]
             WHERE (SELECT (opcdefault OR opcname LIKE '%\_pattern\_ops')
                       AND (opcintype NOT IN ('text'::regtype, 'bpchar'::regtype)
                            OR shardfold.base_type(a.atttypid) IN (opcintype, 'varchar'::regtype))
                    FROM pg_opclass WHERE oid = i.indclass[k])
               AND (a.attcollation = i.indcollation[k] OR NOT EXISTS (
                   SELECT FROM pg_collation WHERE oid IN (a.attcollation, i.indcollation[k]) AND NOT collisdeterministic))
             ORDER BY k) AS compared
FROM pg_index i
JOIN pg_class c ON c.oid = i.indexrelid
LEFT JOIN shardfold.claimed_index x ON x.relation = i.indrelid AND x.index_name = c.relname
WHERE i.indrelid = ANY ({scope}) AND i.indisunique AND i.indisready
UNION ALL
-- A partition's own claimed index is listed under the tables above it too, as a key that promises nothing, since a
-- write to one of them can change its claims.
SELECT c.oid, above::oid::int8, c.relname, false, false, true, NULL, 'NOT_DEFERRABLE', '{}', true, 0, '{}'
FROM shardfold.claimed_indexes x
JOIN pg_class c ON c.oid = x.index AND NOT c.relispartition
JOIN pg_index i ON i.indexrelid = c.oid
JOIN pg_partition_ancestors(i.indrelid) above ON above <> i.indrelid
WHERE i.indrelid = ANY ({scope})
ORDER BY indexrelid
