-- A constraint that PostgreSQL has no form for is declared by a CHECK on home that is always true:
--
--     CONSTRAINT one_serial CHECK (true OR shardfold.declared('UNIQUE', 'DISABLED RELY ENFORCED', '', num_nulls(serial) = 0))
--
-- So PostgreSQL itself keeps its name unique, checks who may change it, follows renames and drops, and dumps it. The
-- subject names a key's columns, is a foreign key's "a = (NULL::parent).b", or is a CHECK's own condition. The options
-- are the clauses, such as ON DELETE CASCADE, that apply again when it becomes checked.
CREATE FUNCTION shardfold.declared(type text, qualifiers text, options text, subject boolean) RETURNS boolean
    LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN true;

CREATE FUNCTION shardfold.column_names(relation oid, numbers int2[]) RETURNS text[] LANGUAGE sql STABLE
    RETURN ARRAY(SELECT (SELECT attname::text FROM pg_attribute WHERE attrelid = relation AND attnum = number)
                 FROM unnest(numbers) number);

CREATE FUNCTION shardfold.column_list(names text[]) RETURNS text LANGUAGE sql IMMUTABLE
    RETURN array_to_string(ARRAY(SELECT quote_ident(name) FROM unnest(names) name), ', ');

-- The declarations, taken apart. A table that merely inherits one is not bound by it, but a partition is.
CREATE VIEW shardfold.declarations AS
SELECT k.oid AS id, k.conrelid AS relation, k.conname::text AS name, part[1] AS type,
       shardfold.column_names(k.conrelid, k.conkey) AS columns,
       part[2] LIKE 'ENABLED%' AS enabled, part[2] NOT LIKE '%NOT RELY%' AS rely, part[2] NOT LIKE '%NOT ENFORCED' AS enforced,
       replace(part[3], '''''', '''') AS options, part[4] AS subject,
       parent.relation AS parent, shardfold.column_names(parent.relation, parent.numbers) AS parent_columns,
       k.conislocal OR (SELECT relispartition FROM pg_class WHERE oid = k.conrelid) AS applies
FROM pg_depend d
JOIN pg_constraint k ON k.oid = d.objid
LEFT JOIN LATERAL regexp_match(
    pg_get_expr(k.conbin, k.conrelid),
    $$^[^']*'([A-Z ]*)'::"?text"?, '([A-Z ]*)'::"?text"?, E?'((?:[^']|'')*)'::"?text"?, (.*)\)\)$$ || '$') part ON true
LEFT JOIN LATERAL (
    SELECT min(t.typrelid) AS relation, array_agg(field[2]::int2 ORDER BY n) AS numbers
    FROM regexp_matches(k.conbin::text, 'FIELDSELECT :arg \{CONST :consttype (\d+)[^}]*\} :fieldnum (\d+)', 'g')
        WITH ORDINALITY fields (field, n)
    JOIN pg_type t ON t.oid = field[1]::oid
    WHERE part[1] = 'FOREIGN KEY') parent ON true
WHERE d.refclassid = 'pg_proc'::regclass AND d.refobjid = 'shardfold.declared'::regproc
  AND d.classid = 'pg_constraint'::regclass;

-- All constraints of users' tables, in the form that the driver reads. "storage" says what keeps one: a constraint of
-- PostgreSQL's, a declaration, or only the column's NOT NULL flag. A checked constraint is trusted either way, so its
-- NOT RELY is no more than a note at the end of its comment.
CREATE VIEW shardfold.all_constraints AS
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
-- A checked declaration only gives a name to a column's NOT NULL flag.
WHERE applies AND NOT (enabled AND enforced AND NOT EXISTS (
    SELECT FROM pg_attribute WHERE attrelid = relation AND attname = columns[1]::name AND attnotnull))
UNION ALL
SELECT c.oid, format('%s_%s_not_null', c.relname, a.attname)::name::text, 'NOT NULL', ARRAY[a.attname::text], true, true, true,
       NULL, '{}', format('NOT NULL %I', a.attname), 'COLUMN', 0
FROM pg_class c
JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND a.attnotnull
WHERE c.oid >= 16384 AND c.relkind IN ('r', 'p', 'f') AND current_setting('server_version_num')::int < 180000
  AND (c.oid, a.attname::text) NOT IN (SELECT relation, columns[1] FROM shardfold.declarations WHERE enabled AND enforced);

CREATE VIEW shardfold.constraints AS
SELECT s.nspname::text AS table_schema, c.relname::text AS table_name, k.name AS constraint_name,
       k.type AS constraint_type, k.columns, k.enabled, k.rely, k.enforced,
       ps.nspname::text AS referenced_schema, p.relname::text AS referenced_table,
       nullif(k.parent_columns, '{}') AS referenced_columns, k.definition
FROM shardfold.all_constraints k
JOIN pg_class c ON c.oid = k.relation
JOIN pg_namespace s ON s.oid = c.relnamespace
LEFT JOIN pg_class p ON p.oid = k.parent
LEFT JOIN pg_namespace ps ON ps.oid = p.relnamespace
WHERE s.nspname <> 'shardfold' AND NOT pg_is_other_temp_schema(s.oid)
ORDER BY s.nspname, c.relname, k.type, k.name;

GRANT SELECT ON shardfold.declarations, shardfold.all_constraints, shardfold.constraints TO PUBLIC;
