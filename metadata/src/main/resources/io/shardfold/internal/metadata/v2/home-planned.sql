-- Until there is a node, a call that distributes a table only notes it here. Adding a node carries the notes out.
-- DDL is not watched meanwhile, so the key is known both by its name, which a dump keeps, and by its number, which a
-- rename keeps.
CREATE TABLE shardfold.planned_placement (
    relation regclass PRIMARY KEY,
    kind text NOT NULL CHECK (kind IN ('sharded', 'reference')),
    key_column name,
    key_number smallint
);

-- What is distributed, or is going to be.
CREATE VIEW shardfold.wanted_placement AS
SELECT relation, kind, key_column FROM shardfold.placement
UNION ALL
SELECT p.relation, p.kind, coalesce(
    (SELECT attname FROM pg_attribute
     WHERE attrelid = p.relation AND NOT attisdropped AND (attname = p.key_column OR attnum = p.key_number)
     ORDER BY attname = p.key_column DESC LIMIT 1), p.key_column)
FROM shardfold.planned_placement p JOIN pg_class c ON c.oid = p.relation AND NOT c.relispartition;

GRANT SELECT ON shardfold.planned_placement, shardfold.wanted_placement TO PUBLIC;

CREATE OR REPLACE VIEW shardfold.tables AS
SELECT s.nspname::text AS table_schema, c.relname::text AS table_name, p.kind,
       p.key_column::text AS shard_key, shardfold.key_kind(a.atttypid) AS key_kind
FROM shardfold.wanted_placement p
JOIN pg_class c ON c.oid = p.relation
JOIN pg_namespace s ON s.oid = c.relnamespace
LEFT JOIN pg_attribute a ON a.attrelid = c.oid AND a.attname = p.key_column
ORDER BY s.nspname, c.relname;

-- How often each table's placement has changed. Two maps can agree on a table that has left and come back between them,
-- but a snapshot from the time of the first does not see its rows.
CREATE TABLE shardfold.last_placing (
    relation regclass PRIMARY KEY,
    number bigint NOT NULL DEFAULT 1
);
GRANT SELECT ON shardfold.last_placing TO PUBLIC;

CREATE OR REPLACE FUNCTION shardfold.place(target regclass, new_kind text, key text) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    SELECT shardfold.require_owner(target);
    DELETE FROM shardfold.last_placing WHERE NOT EXISTS (SELECT FROM pg_class WHERE oid = relation);
    INSERT INTO shardfold.last_placing (relation)
    SELECT target FROM (SELECT) one LEFT JOIN shardfold.placement ON relation = target
    WHERE (coalesce(kind, 'local'), key_column) IS DISTINCT FROM (new_kind, key::name) AND EXISTS (SELECT FROM shardfold.node)
    ON CONFLICT (relation) DO UPDATE SET number = last_placing.number + 1;
    DELETE FROM shardfold.placement WHERE relation = target;
    DELETE FROM shardfold.planned_placement WHERE relation = target OR NOT EXISTS (SELECT FROM pg_class WHERE oid = relation);
    INSERT INTO shardfold.placement (relation, kind, key_column)
    SELECT target, new_kind, key WHERE new_kind <> 'local' AND EXISTS (SELECT FROM shardfold.node);
    INSERT INTO shardfold.planned_placement
    SELECT target, new_kind, key, (SELECT attnum FROM pg_attribute WHERE attrelid = target AND attname = key)
    WHERE new_kind <> 'local' AND NOT EXISTS (SELECT FROM shardfold.node);
$$;
