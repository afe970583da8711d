-- Which foreign keys cross servers.

-- The keys between sharded tables that cross, though their columns would let each node check them alone.
CREATE TABLE shardfold.crossing_key (
    relation regclass NOT NULL,
    name name NOT NULL,
    PRIMARY KEY (relation, name)
);

-- Adds a key to that table. With a former name, it only follows a rename.
CREATE FUNCTION shardfold.let_cross(target regclass, key name, former_name name) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    SELECT shardfold.require_owner(target);
    INSERT INTO shardfold.crossing_key SELECT target, key
    WHERE former_name IS NULL OR (target, former_name) IN (TABLE shardfold.crossing_key) ON CONFLICT DO NOTHING;
$$;

CREATE FUNCTION shardfold.forget_crossing_keys() RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    DELETE FROM shardfold.crossing_key WHERE NOT EXISTS (
        SELECT FROM pg_constraint
        JOIN shardfold.wanted_placement p ON p.relation = coalesce(pg_partition_root(conrelid), conrelid) AND p.kind = 'sharded'
        WHERE conrelid = crossing_key.relation AND conname = name AND contype = 'f');
$$;

-- The checked foreign keys as they were written. Home would check a key to a sharded table against its empty shell, so
-- where the child has rows on home, a declaration stands in for the constraint. A partition's copy of a key is "inherited",
-- and "top" is the original.
CREATE VIEW shardfold.written_foreign_keys AS
SELECT k.oid AS id, top, top <> k.oid AS inherited, false AS stands_in, k.conrelid AS relation, k.conname::text AS name,
    shardfold.column_names(k.conrelid, k.conkey) AS columns,
    k.confrelid AS parent, shardfold.column_names(k.confrelid, k.confkey) AS parent_columns, k.confmatchtype = 'f' AS match_full,
    actions ->> k.confupdtype::text AS on_update, actions ->> k.confdeltype::text AS on_delete,
    -- to_jsonb finds the columns that came with PostgreSQL 15 and 18. It is slow, so it comes last.
    ARRAY(SELECT attname::text FROM pg_attribute
          WHERE k.confdeltype IN ('n', 'd') AND attrelid = k.conrelid AND to_jsonb(k) -> 'confdelsetcols' @> to_jsonb(attnum)) AS set_columns,
    k.condeferrable AS is_deferrable, k.condeferred AS is_deferred, k.convalidated AS validated,
    k.convalidated OR to_jsonb(k) ->> 'conenforced' IS DISTINCT FROM 'false' AS enforced
FROM pg_constraint k, LATERAL (
    WITH RECURSIVE above (top, relation, next) AS (
        SELECT k.oid, k.conrelid, k.conparentid
        UNION ALL
        -- A key to a partitioned table also has a copy for each of that table's partitions, which says nothing true by itself.
        SELECT p.* FROM above, LATERAL (
            SELECT oid, conrelid, conparentid FROM pg_constraint WHERE oid = next AND conrelid <> relation OFFSET 0) p)
    SELECT top FROM above WHERE next = 0 LIMIT 1) original,
    CAST('{"a": "NO ACTION", "r": "RESTRICT", "c": "CASCADE", "n": "SET NULL", "d": "SET DEFAULT"}' AS jsonb) actions
WHERE k.contype = 'f'
UNION ALL
SELECT id, id, NOT k.conislocal, true, relation, name, columns, parent, parent_columns, words ~ 'MATCH FULL',
    coalesce(substring(words FROM 'ON UPDATE (RESTRICT|CASCADE|SET NULL|SET DEFAULT)'), 'NO ACTION'),
    coalesce(substring(words FROM 'ON DELETE (RESTRICT|CASCADE|SET NULL|SET DEFAULT)'), 'NO ACTION'),
    ARRAY(SELECT (parse_ident(written[1]))[1]
          FROM regexp_matches(substring(options FROM '\((.*)\)'), '(?:"[^"]*")+|[^\s,"]+', 'g') written),
    words ~ '(?<!NOT )DEFERRABLE|INITIALLY DEFERRED', words ~ 'INITIALLY DEFERRED', words !~ 'NOT VALID', true
FROM shardfold.declarations JOIN pg_constraint k ON k.oid = id JOIN pg_class c ON c.oid = relation,
    upper(regexp_replace(options, '\s*\(.*\)\s*|\s+', ' ', 'g')) words
WHERE type = 'FOREIGN KEY' AND enabled AND enforced AND applies AND c.relpersistence <> 't';

-- Where a table or a partition is, with its shard key. No row if it is local. OFFSET 0 keeps it a look-up in an index.
CREATE FUNCTION shardfold.placement_of(target oid) RETURNS TABLE (sharded boolean, key text, not_null boolean, type oid)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT p.kind = 'sharded', p.key_column::text, a.attnotnull, a.atttypid
    FROM shardfold.placement p LEFT JOIN pg_attribute a ON a.attrelid = target AND a.attname = p.key_column
    WHERE p.relation = coalesce(pg_partition_root(target), target) OFFSET 0;
END;

-- The written keys, with who checks each, as the driver's ForeignKey.Enforcement explains.
CREATE VIEW shardfold.foreign_keys AS
SELECT k.*, child.sharded IS TRUE AS child_sharded, parent.sharded IS TRUE AS parent_sharded,
    CASE
        WHEN NOT enforced THEN 'NONE'
        WHEN stands_in THEN 'CROSSING'
        WHEN parent.sharded IS FALSE OR parent.sharded IS NULL AND child.sharded IS NOT TRUE THEN 'NATIVE'
        WHEN (child.type = parent.type OR shardfold.key_kind(child.type) = shardfold.key_kind(parent.type)) IS NOT TRUE THEN 'CROSSING'
        WHEN EXISTS (SELECT FROM pg_constraint JOIN shardfold.crossing_key x ON x.relation = conrelid AND x.name = conname
                     WHERE oid = top) THEN 'CROSSING'
        WHEN (child.key, parent.key) IN (SELECT * FROM unnest(columns, parent_columns)) THEN 'NATIVE'
        -- Adding the shard keys must not change what NULL means, nor what an action sets.
        WHEN child.key <> ALL (columns) AND parent.key <> ALL (parent_columns) AND child.not_null AND parent.not_null
            AND NOT (match_full AND cardinality(columns) > 1) AND on_update NOT LIKE 'SET %'
            AND (on_delete NOT LIKE 'SET %' OR current_setting('server_version_num')::int >= 150000) THEN 'WIDENED'
        ELSE 'CROSSING'
    END AS enforcement
FROM shardfold.written_foreign_keys k
LEFT JOIN LATERAL shardfold.placement_of(k.relation) child ON true
LEFT JOIN LATERAL shardfold.placement_of(k.parent) parent ON true;

GRANT SELECT ON shardfold.foreign_keys TO PUBLIC;

-- As in format 1, but a checked declaration can now be a foreign key.
CREATE OR REPLACE VIEW shardfold.all_constraints AS
SELECT k.conrelid AS relation, k.conname::text AS name,
       CASE k.contype WHEN 'p' THEN 'PRIMARY KEY' WHEN 'u' THEN 'UNIQUE' WHEN 'f' THEN 'FOREIGN KEY'
                      WHEN 'c' THEN 'CHECK' WHEN 'n' THEN 'NOT NULL' WHEN 'x' THEN 'EXCLUDE' END AS type,
       shardfold.column_names(k.conrelid, k.conkey) AS columns, true AS enabled,
       e.enforced AND coalesce(obj_description(k.oid, 'pg_constraint'), '') NOT LIKE '%[NOT RELY]' AS rely, e.enforced,
       nullif(k.confrelid, 0) AS parent, shardfold.column_names(k.confrelid, k.confkey) AS parent_columns,
       pg_get_constraintdef(k.oid) AS definition, 'CONSTRAINT' AS storage, k.oid AS id
FROM pg_constraint k,
     -- The column came with PostgreSQL 18.
     LATERAL (SELECT coalesce((to_jsonb(k) ->> 'conenforced')::boolean, true) AS enforced) e
WHERE k.conrelid >= 16384 AND k.contype <> 't' AND k.oid NOT IN (SELECT id FROM shardfold.declarations)
UNION ALL
SELECT relation, name, split_part(type, ' NULLS', 1), columns, enabled, rely, enforced, parent, parent_columns,
       rtrim(CASE type
           WHEN 'CHECK' THEN format('CHECK (%s)', subject)
           WHEN 'NOT NULL' THEN 'NOT NULL ' || shardfold.column_list(columns)
           WHEN 'FOREIGN KEY' THEN format('FOREIGN KEY (%s) REFERENCES %s(%s)', shardfold.column_list(columns),
                                          parent::regclass, shardfold.column_list(parent_columns))
           ELSE format('%s (%s)', type, shardfold.column_list(columns))
       END || ' ' || options), 'DECLARATION', id
FROM shardfold.declarations d
-- A checked NOT NULL only gives a name to a column's flag.
WHERE applies AND NOT (type = 'NOT NULL' AND enabled AND enforced AND NOT EXISTS (
    SELECT FROM pg_attribute WHERE attrelid = relation AND attname = columns[1]::name AND attnotnull))
UNION ALL
SELECT c.oid, format('%s_%s_not_null', c.relname, a.attname)::name::text, 'NOT NULL', ARRAY[a.attname::text], true, true, true,
       NULL, '{}', format('NOT NULL %I', a.attname), 'COLUMN', 0
FROM pg_class c
JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND a.attnotnull
WHERE c.oid >= 16384 AND c.relkind IN ('r', 'p', 'f') AND current_setting('server_version_num')::int < 180000
  AND (c.oid, a.attname::text) NOT IN (SELECT relation, columns[1] FROM shardfold.declarations
                                      WHERE type = 'NOT NULL' AND enabled AND enforced);

CREATE OR REPLACE VIEW shardfold.constraints AS
SELECT s.nspname::text AS table_schema, c.relname::text AS table_name, k.name AS constraint_name,
       k.type AS constraint_type, k.columns, k.enabled, k.rely, k.enforced,
       ps.nspname::text AS referenced_schema, p.relname::text AS referenced_table,
       nullif(k.parent_columns, '{}') AS referenced_columns, k.definition
FROM shardfold.all_constraints k
JOIN pg_class c ON c.oid = k.relation
JOIN pg_namespace s ON s.oid = c.relnamespace
LEFT JOIN pg_class p ON p.oid = k.parent
LEFT JOIN pg_namespace ps ON ps.oid = p.relnamespace
WHERE s.nspname NOT IN ('shardfold', 'shardfold_owners') AND NOT pg_is_other_temp_schema(s.oid)
ORDER BY s.nspname, c.relname, k.type, k.name;

CREATE FUNCTION shardfold.shardfold_allow_crossing(table_name regclass, constraint_name text) RETURNS void
RETURN shardfold.admin_command('shardfold_allow_crossing', table_name::oid::text, constraint_name);
