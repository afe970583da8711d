-- The components of a PlacedTable.
SELECT c.oid, c.relname, c.oid::regclass::text AS sql_name, p.key, a.attnum, a.attnotnull,
    CASE WHEN l.collisdeterministic IS NOT FALSE THEN shardfold.key_kind(a.atttypid) END AS key_kind,
    c.relfilenode, coalesce(pg_partition_root(c.oid)::oid, c.oid) AS root,
    c.relkind = 'f' OR EXISTS (
        SELECT FROM pg_inherits WHERE inhrelid = c.oid AND NOT c.relispartition
        UNION ALL SELECT FROM pg_inherits WHERE inhparent = c.oid AND c.relkind <> 'p') AS inherits,
    (SELECT min(x.conname::text) FROM pg_constraint x
     WHERE x.conrelid = c.oid AND x.contype = 'x' AND p.sharded AND NOT EXISTS (
        SELECT FROM unnest(x.conkey, x.conexclop) k (attnum, operator) JOIN pg_operator o ON o.oid = k.operator
        WHERE k.attnum = a.attnum AND o.oprname = '=')) AS keyless_exclusion,
    EXISTS (
        SELECT FROM pg_partitioned_table, unnest(partattrs::int2[], partclass::oid[]) part (attnum, class)
            JOIN pg_opclass o ON o.oid = part.class
        WHERE partrelid = c.oid AND partstrat = 'h'
          AND o.opcintype = ANY ('{anyenum,anyarray,anyrange,anymultirange,record}'::regtype[])
          AND NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND attnum = part.attnum AND atttypid < 16384)
    ) AS hashes_enum
FROM shardfold.placed_among({scope}) p JOIN pg_class c ON c.oid = p.relation
    LEFT JOIN pg_attribute a ON a.attrelid = c.oid AND a.attname = p.key AND NOT a.attisdropped
    LEFT JOIN pg_collation l ON l.oid = a.attcollation
