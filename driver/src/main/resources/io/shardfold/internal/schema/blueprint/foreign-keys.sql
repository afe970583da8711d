-- The foreign keys from or to a sharded or reference table, as the components of a PlacedForeignKey.
SELECT k.id, k.name, k.relation, k.relation::regclass::text AS child, k.columns,
    k.parent, k.parent::regclass::text, k.parent_columns, k.enforcement, k.on_update, k.on_delete, k.set_columns,
    concat_ws(' ', CASE WHEN is_deferred THEN 'INITIALLY DEFERRED' WHEN is_deferrable THEN 'DEFERRABLE' END,
        CASE WHEN NOT validated THEN 'NOT VALID' END) AS attributes,
    i.oid, i.relnamespace::regnamespace::text AS index_schema, 'shardfold_' || left(md5(i.relname), 16) AS wide_index
FROM shardfold.foreign_keys k JOIN pg_constraint c ON c.oid = k.id LEFT JOIN pg_class i ON i.oid = c.conindid
WHERE k.relation = ANY ({scope}) AND NOT k.inherited AND ARRAY[k.relation, k.parent] && ARRAY(SELECT relation FROM shardfold.placed_tables())
