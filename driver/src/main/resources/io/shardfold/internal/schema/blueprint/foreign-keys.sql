-- The foreign keys from or to a sharded or reference table. Only PostgreSQL 15 and later have confdelsetcols.
SELECT c.oid, quote_ident(c.conname) AS name, c.conrelid, c.conrelid::regclass::text AS child,
    ARRAY(SELECT attname::text FROM unnest(c.conkey) WITH ORDINALITY k (attnum, n)
          JOIN pg_attribute a ON a.attrelid = c.conrelid AND a.attnum = k.attnum ORDER BY n) AS columns,
    c.confrelid, c.confrelid::regclass::text AS parent,
    ARRAY(SELECT attname::text FROM unnest(c.confkey) WITH ORDINALITY k (attnum, n)
          JOIN pg_attribute a ON a.attrelid = c.confrelid AND a.attnum = k.attnum ORDER BY n) AS parent_columns,
    c.confmatchtype = 'f' AS match_full,
    actions ->> c.confupdtype::text AS on_update, actions ->> c.confdeltype::text AS on_delete,
    ARRAY(SELECT attname::text FROM pg_attribute
          WHERE attrelid = c.conrelid AND to_jsonb(c) -> 'confdelsetcols' @> to_jsonb(attnum)) AS set_columns,
    concat_ws(' ', CASE WHEN c.condeferred THEN 'INITIALLY DEFERRED' WHEN c.condeferrable THEN 'DEFERRABLE' END,
        CASE WHEN to_jsonb(c) ->> 'conenforced' = 'false' THEN 'NOT ENFORCED'
             WHEN NOT c.convalidated THEN 'NOT VALID' END) AS attributes,
    c.conindid, i.relnamespace::regnamespace::text AS index_schema, 'shardfold_' || left(md5(i.relname), 16) AS wide_index
FROM pg_constraint c JOIN pg_class i ON i.oid = c.conindid,
    CAST('{"a": "NO ACTION", "r": "RESTRICT", "c": "CASCADE", "n": "SET NULL", "d": "SET DEFAULT"}' AS jsonb) actions
WHERE c.contype = 'f' AND c.conparentid = 0
    AND ARRAY[c.conrelid, c.confrelid] && ARRAY(SELECT relation FROM shardfold.placed_tables())
ORDER BY c.oid
