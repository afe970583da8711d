-- The statements that turn foreign keys into the declarations that stand in for them, or with false the reverse, as far as
-- the current role may run them.
SELECT format('ALTER TABLE %1$s DROP CONSTRAINT %2$I; ALTER TABLE %1$s ADD CONSTRAINT %2$I %3$s;'
              ' COMMENT ON CONSTRAINT %2$I ON %1$s IS %4$L',
    relation::regclass, name,
    CASE WHEN stands_in THEN
        format('FOREIGN KEY (%s) REFERENCES %s (%s) %s',
            shardfold.column_list(columns), parent::regclass, shardfold.column_list(parent_columns), options)
    ELSE
        format('CHECK (true OR shardfold.declared(''FOREIGN KEY'', ''ENABLED RELY ENFORCED'', %L, (%s))) NOT VALID', options,
            (SELECT string_agg(format('%I = (NULL::%s).%I', own, parent::regclass, other), ' AND ' ORDER BY n)
             FROM unnest(columns, parent_columns) WITH ORDINALITY pairs (own, other, n)))
    END,
    obj_description(id, 'pg_constraint'))
FROM shardfold.foreign_keys JOIN pg_class c ON c.oid = relation,
    concat_ws(' ', CASE WHEN match_full THEN 'MATCH FULL' END, 'ON UPDATE ' || nullif(on_update, 'NO ACTION'),
        'ON DELETE ' || nullif(on_delete, 'NO ACTION'), '(' || nullif(shardfold.column_list(set_columns), '') || ')',
        CASE WHEN is_deferrable THEN 'DEFERRABLE' END, CASE WHEN is_deferred THEN 'INITIALLY DEFERRED' END,
        CASE WHEN NOT validated THEN 'NOT VALID' END) options
WHERE NOT inherited AND enforced AND pg_has_role(c.relowner, 'USAGE')
  AND stands_in <> (parent_sharded AND NOT child_sharded) AND stands_in <> {adds}
ORDER BY id
