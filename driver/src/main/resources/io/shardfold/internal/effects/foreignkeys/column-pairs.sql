-- The columns of a foreign key, as the components of a ColumnPair. Values are compared by the equality between their own
-- types if there is one, and otherwise as values of the parent's type.
WITH pair AS (
    SELECT n, k.parent AS parent_table, c.attname AS child, p.attname AS parent, c.atttypid AS child_declared, p.atttypid AS parent_declared,
        shardfold.base_type(c.atttypid) AS child_type, shardfold.base_type(p.atttypid) AS parent_type, p.attcollation
    FROM shardfold.foreign_keys k CROSS JOIN unnest(k.columns, k.parent_columns) WITH ORDINALITY names (child, parent, n)
    JOIN pg_attribute c ON c.attrelid = k.relation AND c.attname = names.child::name
    JOIN pg_attribute p ON p.attrelid = k.parent AND p.attname = names.parent::name
    WHERE k.id = ?::oid),
type AS NOT MATERIALIZED (SELECT oid, format('%s.%I', typnamespace::regnamespace, typname) AS name FROM pg_type),
equality AS NOT MATERIALIZED (
    SELECT DISTINCT oprleft, oprright, oprnamespace FROM pg_operator o JOIN pg_amop a ON a.amopopr = o.oid WHERE oprname = '=')
SELECT child, c.name,
    CASE WHEN mixed.oprleft IS NULL AND child_declared <> parent_type THEN '::' || p.name
         WHEN child_declared <> child_type THEN '::' || c.name ELSE '' END AS child_cast,
    parent, p.name, CASE WHEN parent_declared <> parent_type THEN '::' || p.name ELSE '' END AS parent_cast,
    format('OPERATOR(%s.=)', coalesce(mixed.oprnamespace, same.oprnamespace, 'pg_catalog'::regnamespace)::regnamespace),
    CASE WHEN l.collisdeterministic IS NOT FALSE THEN ''
         ELSE format(' COLLATE %s.%I', l.collnamespace::regnamespace, l.collname) END,
    CASE WHEN l.collisdeterministic IS NOT FALSE AND shardfold.key_kind(child_type) = shardfold.key_kind(parent_type)
         THEN shardfold.bucket_function(parent_table, parent) END
FROM pair JOIN type c ON c.oid = child_type JOIN type p ON p.oid = parent_type
LEFT JOIN equality mixed ON (mixed.oprleft, mixed.oprright) = (parent_type, child_type)
LEFT JOIN equality same ON (same.oprleft, same.oprright) = (parent_type, parent_type)
LEFT JOIN pg_collation l ON l.oid = attcollation
ORDER BY n
