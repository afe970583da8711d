-- What home and every node have in common.
CREATE SCHEMA shardfold;
GRANT USAGE ON SCHEMA shardfold TO PUBLIC;

-- PostgreSQL's own defaults, which a careful administrator may have revoked. Our functions check their callers.
ALTER DEFAULT PRIVILEGES IN SCHEMA shardfold GRANT EXECUTE ON FUNCTIONS TO PUBLIC;
ALTER DEFAULT PRIVILEGES IN SCHEMA shardfold GRANT USAGE ON TYPES TO PUBLIC;

-- Which member of which cluster this database is. Home is 0.
CREATE TABLE shardfold.member (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    format_version int NOT NULL,
    cluster_id uuid NOT NULL,
    node_id int NOT NULL
);
GRANT SELECT ON shardfold.member TO PUBLIC;

-- The bucket of a shard key. A SET clause would prevent inlining; these bodies are bound when they are created.
-- guard_shard copies what is inside coalesce, and puts a column in the place of "key".
CREATE FUNCTION shardfold.bucket(key int8) RETURNS int LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN coalesce(hashint8(key) & 4095, 0);
CREATE FUNCTION shardfold.bucket(key text) RETURNS int LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN coalesce(hashtext(key COLLATE "C") & 4095, 0);
CREATE FUNCTION shardfold.bucket(key uuid) RETURNS int LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN coalesce(uuid_hash(key) & 4095, 0);

-- The type under all layers of domains.
CREATE FUNCTION shardfold.base_type(type oid) RETURNS oid
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    base oid := (SELECT typbasetype FROM pg_type WHERE oid = type);
BEGIN
    RETURN CASE WHEN base <> 0 THEN shardfold.base_type(base) ELSE type END;
END $$;

-- 'integer', 'text' or 'uuid'; NULL if the type cannot be a shard key. The driver hashes text as UTF-8.
CREATE FUNCTION shardfold.key_kind(type oid) RETURNS text LANGUAGE sql STABLE STRICT
    RETURN CASE
        WHEN shardfold.base_type(type) IN ('int2'::regtype, 'int4'::regtype, 'int8'::regtype) THEN 'integer'
        WHEN shardfold.base_type(type) = 'uuid'::regtype THEN 'uuid'
        WHEN shardfold.base_type(type) IN ('text'::regtype, 'varchar'::regtype)
            AND getdatabaseencoding() IN ('UTF8', 'SQL_ASCII') THEN 'text'
    END;

-- The role that the session acts as. Inside a SECURITY DEFINER function, current_user is the function's owner.
CREATE FUNCTION shardfold.caller() RETURNS name LANGUAGE sql STABLE
    RETURN coalesce(nullif(current_setting('role'), 'none')::name, session_user);

CREATE FUNCTION shardfold.require_owner(relation regclass) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM pg_class WHERE oid = relation AND pg_has_role(shardfold.caller(), relowner, 'USAGE')) THEN
        RAISE insufficient_privilege USING MESSAGE = format('must be owner of table %s', relation);
    END IF;
END $$;
