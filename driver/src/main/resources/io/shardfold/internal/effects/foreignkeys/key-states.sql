-- The components of a KeyState.
SELECT k.id, k.enforcement = 'CROSSING', concat_ws(' ', c.relnamespace::regnamespace, c.relname, k.name), k.validated,
    ARRAY(SELECT relid::oid::text FROM pg_partition_tree(k.parent) ORDER BY 1) AS parent_parts,
    ARRAY(SELECT relid::oid::text FROM pg_partition_tree(k.relation) WHERE level > 0 ORDER BY 1) AS child_parts,
    ARRAY(SELECT oid::text FROM pg_class
          WHERE c.relkind = 'p' AND oid >= 16384 AND relkind IN ('r', 'p') AND NOT relispartition ORDER BY 1) AS attachable
FROM shardfold.foreign_keys k JOIN pg_class c ON c.oid = k.relation
WHERE k.child_sharded OR k.parent_sharded
ORDER BY k.id
