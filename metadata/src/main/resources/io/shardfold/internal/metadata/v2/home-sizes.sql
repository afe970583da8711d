-- The size functions for a whole cluster. The driver calls these in place of PostgreSQL's own, and passes what the nodes
-- hold: for each function and fork, the bytes of each sharded table or index, by its OID on home.
CREATE FUNCTION shardfold.pg_relation_size(on_nodes jsonb, regclass, text DEFAULT 'main') RETURNS bigint LANGUAGE sql STRICT
    RETURN coalesce((on_nodes -> $3 -> $2::oid::text)::bigint, pg_relation_size($2, $3));
CREATE FUNCTION shardfold.pg_table_size(on_nodes jsonb, regclass) RETURNS bigint LANGUAGE sql STRICT
    RETURN coalesce((on_nodes -> 'table' -> $2::oid::text)::bigint, pg_table_size($2));
CREATE FUNCTION shardfold.pg_indexes_size(on_nodes jsonb, regclass) RETURNS bigint LANGUAGE sql STRICT
    RETURN coalesce((on_nodes -> 'indexes' -> $2::oid::text)::bigint, pg_indexes_size($2));
CREATE FUNCTION shardfold.pg_total_relation_size(on_nodes jsonb, regclass) RETURNS bigint LANGUAGE sql STRICT
    RETURN shardfold.pg_table_size(on_nodes, $2) + shardfold.pg_indexes_size(on_nodes, $2);

CREATE FUNCTION shardfold.pg_database_size(on_nodes jsonb, name) RETURNS bigint LANGUAGE sql STRICT
    RETURN pg_database_size($2) + CASE WHEN $2 = current_database() THEN (on_nodes -> 'database' -> '0')::bigint ELSE 0 END;
CREATE FUNCTION shardfold.pg_database_size(on_nodes jsonb, oid) RETURNS bigint LANGUAGE sql STRICT
    RETURN coalesce(shardfold.pg_database_size(on_nodes, (SELECT datname FROM pg_database WHERE oid = $2)), pg_database_size($2));
