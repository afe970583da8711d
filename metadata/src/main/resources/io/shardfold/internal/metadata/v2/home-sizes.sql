-- The size functions for a whole cluster. The driver calls these in place of PostgreSQL's own, and passes what the nodes
-- hold: for each function and fork, the bytes of each sharded table or index, by its OID on home.
CREATE FUNCTION shardfold.pg_relation_size(on_nodes jsonb, relation regclass, fork text DEFAULT 'main') RETURNS bigint LANGUAGE sql STRICT
    RETURN coalesce((on_nodes -> fork -> relation::oid::text)::bigint, pg_relation_size(relation, fork));
CREATE FUNCTION shardfold.pg_table_size(on_nodes jsonb, relation regclass) RETURNS bigint LANGUAGE sql STRICT
    RETURN coalesce((on_nodes -> 'table' -> relation::oid::text)::bigint, pg_table_size(relation));
CREATE FUNCTION shardfold.pg_indexes_size(on_nodes jsonb, relation regclass) RETURNS bigint LANGUAGE sql STRICT
    RETURN coalesce((on_nodes -> 'indexes' -> relation::oid::text)::bigint, pg_indexes_size(relation));
CREATE FUNCTION shardfold.pg_total_relation_size(on_nodes jsonb, relation regclass) RETURNS bigint LANGUAGE sql STRICT
    RETURN shardfold.pg_table_size(on_nodes, relation) + shardfold.pg_indexes_size(on_nodes, relation);

CREATE FUNCTION shardfold.pg_database_size(on_nodes jsonb, database name) RETURNS bigint LANGUAGE sql STRICT
    RETURN pg_database_size(database) + CASE WHEN database = current_database() THEN (on_nodes -> 'database' -> '0')::bigint ELSE 0 END;
CREATE FUNCTION shardfold.pg_database_size(on_nodes jsonb, database oid) RETURNS bigint LANGUAGE sql STRICT
    RETURN coalesce(shardfold.pg_database_size(on_nodes, (SELECT datname FROM pg_database WHERE oid = database)), pg_database_size(database));
