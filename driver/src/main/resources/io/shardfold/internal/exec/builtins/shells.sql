-- The sharded tables, their indexes and their TOAST tables, by the names that they have on a node. Only those in the
-- array are wanted, unless it has a NULL. A TOAST table has another name on each server, so it goes by its table's.
WITH shell AS (
    SELECT c.oid, c.reltoastrelid FROM shardfold.placed_tables() p JOIN pg_catalog.pg_class c ON c.oid = p.relation
    WHERE p.sharded),
part (oid, named) AS (
    SELECT oid, oid FROM shell
    UNION ALL SELECT reltoastrelid, oid FROM shell WHERE reltoastrelid <> 0
    UNION ALL SELECT indexrelid, indexrelid FROM pg_catalog.pg_index WHERE indrelid IN (SELECT oid FROM shell))
SELECT coalesce(pg_catalog.json_agg(pg_catalog.json_build_object(
    'id', part.oid::int8, 'schema', s.nspname, 'name', c.relname, 'toast', part.oid <> named)), '[]')
FROM part JOIN pg_catalog.pg_class c ON c.oid = named JOIN pg_catalog.pg_namespace s ON s.oid = c.relnamespace
WHERE EXISTS (
    SELECT FROM pg_catalog.unnest(?::text[]) wanted WHERE wanted IS NULL OR pg_catalog.to_regclass(wanted) = part.oid)
