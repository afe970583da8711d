-- The foreign keys from or to a sharded or reference table, as the components of a KeyRow.
SELECT k.id, k.name,
    k.relation, k.relation::regclass::text AS child, k.columns,
    ARRAY(SELECT relid::oid::text FROM pg_partition_tree(k.relation) WHERE level > 0 ORDER BY 1) AS child_parts,
    k.parent, k.parent::regclass::text, k.parent_columns,
    ARRAY(SELECT relid::oid::text FROM pg_partition_tree(k.parent) WHERE level > 0 ORDER BY 1) AS parent_parts,
    k.enforcement, k.validated, k.on_update, k.on_delete, k.set_columns,
    concat_ws(' ', CASE WHEN is_deferred THEN 'INITIALLY DEFERRED' WHEN is_deferrable THEN 'DEFERRABLE' END,
        CASE WHEN NOT validated THEN 'NOT VALID' END) AS attributes,
    i.oid, i.relnamespace::regnamespace::text AS index_schema, 'shardfold_' || left(md5(i.relname), 16) AS wide_index
FROM shardfold.foreign_keys k
    LEFT JOIN LATERAL (SELECT * FROM pg_class WHERE oid = (SELECT conindid FROM pg_constraint WHERE oid = k.id) OFFSET 0) i ON true
WHERE k.relation = ANY ({scope}) AND NOT k.inherited
    AND EXISTS (SELECT FROM shardfold.placement_of(k.relation) UNION ALL SELECT FROM shardfold.placement_of(k.parent))
ORDER BY k.id
