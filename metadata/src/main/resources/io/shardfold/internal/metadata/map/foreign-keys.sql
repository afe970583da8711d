-- Nothing checks a key while one of its triggers is off. Those on partitions belong to the key's copies there.
WITH RECURSIVE suspended (oid) AS (
    SELECT tgconstraint FROM pg_trigger WHERE tgisinternal AND tgenabled IN ('D', 'R')
    UNION SELECT conparentid FROM suspended JOIN pg_constraint USING (oid))
SELECT relation::int8, name, columns, parent::int8, parent_columns,
    validated AND NOT is_deferrable AND id NOT IN (TABLE suspended)
        AND (coalesce(pg_partition_root(relation), relation), coalesce(pg_partition_root(parent), parent))
            NOT IN (TABLE shardfold.doubted_key) AS dependable, enforcement,
    id::int8, inherited, stands_in, match_full, replace(on_update, ' ', '_'), replace(on_delete, ' ', '_'), set_columns,
    is_deferrable, is_deferred, validated
FROM shardfold.foreign_keys
WHERE relation = ANY ({scope})
ORDER BY id
