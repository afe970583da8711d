-- A key of one partition counts as a key of the partitioned table.
SELECT id::int8, name, coalesce(pg_partition_root(relation), relation)::regclass::text, columns,
       coalesce(pg_partition_root(parent), parent)::regclass::text, parent_columns,
       relation::regclass::text, validated
FROM shardfold.written_foreign_keys
WHERE enforced AND NOT inherited
ORDER BY relation::regclass::text COLLATE "C", name COLLATE "C"
