-- The unique indexes of a table, with their keys as expressions that compare as the index does.
SELECT c.relname AS name, k.stored, k.proposed,
    coalesce(pg_get_expr(i.indpred, i.indrelid), 'true') AS predicate,
    -- PostgreSQL 14 does not have this column.
    coalesce((to_jsonb(i) ->> 'indnullsnotdistinct')::boolean, false) AS nulls_clash
FROM pg_catalog.pg_index i
JOIN pg_catalog.pg_class c ON c.oid = i.indexrelid
CROSS JOIN LATERAL (
    SELECT array_agg(format('((%s)%s)', e.sql, e.collating) ORDER BY n) AS stored,
        array_agg(format('((%s)%s)', coalesce(pg_get_expr(d.adbin, d.adrelid), e.sql), e.collating) ORDER BY n) AS proposed
    FROM generate_series(1, i.indnkeyatts) n
    CROSS JOIN LATERAL (SELECT pg_get_indexdef(i.indexrelid, n, false) AS sql,
        ' COLLATE ' || nullif(i.indcollation[n - 1], 0)::regcollation AS collating) e
    LEFT JOIN pg_catalog.pg_attribute a ON a.attrelid = i.indrelid AND a.attnum = i.indkey[n - 1] AND a.attgenerated <> ''
    LEFT JOIN pg_catalog.pg_attrdef d ON d.adrelid = a.attrelid AND d.adnum = a.attnum
) k
WHERE i.indrelid = ?::oid AND i.indisunique AND i.indisvalid AND i.indimmediate
