-- What one node holds of the relations that shells.sql has listed, and of the database if that is wanted.
SELECT measure, part.id, bytes
FROM pg_catalog.json_to_recordset(?::json) part (id int8, schema name, name name, toast boolean)
JOIN pg_catalog.pg_namespace s ON s.nspname = part.schema
JOIN pg_catalog.pg_class c ON c.relnamespace = s.oid AND c.relname = part.name,
    CAST(CASE WHEN toast THEN c.reltoastrelid ELSE c.oid END AS regclass) relation,
    LATERAL (
        SELECT fork, pg_catalog.pg_relation_size(relation, fork) FROM pg_catalog.unnest('{main,fsm,vm,init}'::text[]) fork
        UNION ALL SELECT 'table', pg_catalog.pg_table_size(relation)
        UNION ALL SELECT 'indexes', pg_catalog.pg_indexes_size(relation)) sizes (measure, bytes)
UNION ALL
SELECT 'database', 0, pg_catalog.pg_database_size(pg_catalog.current_database()) WHERE ?
