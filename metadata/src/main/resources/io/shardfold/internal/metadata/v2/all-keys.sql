-- More kinds of shard key. Values that a type's = finds equal have one bucket, whatever the session's settings.
-- Each kind has a function of its own, since an overload of shardfold.bucket would never be chosen for citext.

-- The cast drops the trailing spaces.
CREATE FUNCTION shardfold.bucket_of_char(key bpchar) RETURNS int LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN coalesce(hashtext(key::text COLLATE "C") & 4095, 0);

-- citext folds case by the database's locale. Turkish gives I another lower case, which the driver need not know.
CREATE FUNCTION shardfold.bucket_of_citext(key text) RETURNS int LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN coalesce(hashtext(replace(lower(key COLLATE "default"), lower('I'), 'i') COLLATE "C") & 4095, 0);

CREATE FUNCTION shardfold.bucket_of_numeric(key numeric) RETURNS int LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN coalesce(hashtext(trim_scale(key)::text COLLATE "C") & 4095, 0);

CREATE FUNCTION shardfold.bucket_of_date(key date) RETURNS int LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN coalesce(CASE WHEN isfinite(key) THEN hashint4(key - make_date(2000, 1, 1)) END & 4095, 0);

CREATE FUNCTION shardfold.bucket_of_timestamp(key timestamp) RETURNS int LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN coalesce(timestamp_hash(key) & 4095, 0);

CREATE FUNCTION shardfold.bucket_of_timestamptz(key timestamptz) RETURNS int LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN coalesce(timestamp_hash(timezone(interval '0', key)) & 4095, 0);

CREATE FUNCTION shardfold.bucket_of_bytea(key bytea) RETURNS int LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN coalesce(hashtext(encode(key, 'hex') COLLATE "C") & 4095, 0);

-- Only the label is the same on every server. It is immutable because the driver refuses to rename a key's labels.
-- anyenum would not take a domain.
CREATE FUNCTION shardfold.bucket_of_enum(key anyelement) RETURNS int LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
BEGIN
    RETURN CASE WHEN key IS NULL THEN 0 ELSE shardfold.bucket(pg_catalog.concat(key)) END;
END $$;

-- NULL if the type cannot be a shard key. The driver hashes text as UTF-8, and takes a string for the label of an enum,
-- which it need not be if a function casts it.
CREATE OR REPLACE FUNCTION shardfold.key_kind(type oid) RETURNS text LANGUAGE sql STABLE STRICT
RETURN (
    SELECT CASE
        WHEN t.oid IN ('int2'::regtype, 'int4'::regtype, 'int8'::regtype) THEN 'integer'
        WHEN t.oid IN ('uuid'::regtype, 'numeric'::regtype, 'date'::regtype, 'timestamp'::regtype,
                       'timestamptz'::regtype, 'bytea'::regtype) THEN t.typname::text COLLATE "default"
        WHEN getdatabaseencoding() NOT IN ('UTF8', 'SQL_ASCII') THEN NULL
        WHEN t.oid IN ('text'::regtype, 'varchar'::regtype) THEN 'text'
        WHEN t.oid = 'bpchar'::regtype THEN 'char'
        WHEN t.typname = 'citext' AND t.typtype = 'b' THEN 'citext'
        WHEN t.typtype = 'e' AND NOT EXISTS (
            SELECT FROM pg_cast c JOIN pg_type source ON source.oid = c.castsource
            WHERE c.casttarget = t.oid AND c.castmethod = 'f' AND source.typcategory = 'S') THEN 'enum'
    END
    FROM pg_type t WHERE t.oid = CASE WHEN type < 12000 THEN type ELSE shardfold.base_type(type) END);

-- The name of the function that gives the bucket of a table's key.
CREATE FUNCTION shardfold.bucket_function(shard regclass, key name) RETURNS text LANGUAGE sql STABLE STRICT
RETURN (
    SELECT 'shardfold.bucket' || CASE WHEN kind IN ('integer', 'text', 'uuid') THEN '' ELSE '_of_' || kind END
    FROM pg_attribute, shardfold.key_kind(atttypid) kind WHERE attrelid = shard AND attname = key);

-- The text as a value of the sample's type, or NULL if it is none.
CREATE FUNCTION shardfold.read_or_null(value text, sample anyelement) RETURNS anyelement LANGUAGE plpgsql STABLE AS $$
BEGIN
    sample := value;
    RETURN sample;
EXCEPTION WHEN data_exception THEN
    RETURN NULL;
END $$;

-- A CHECK is the cheapest guard, and no later trigger can get around it. NOT VALID spares the scan.
-- The server reads and plans it anew for every write, so it is one cast, or has the body of a function in place of a call.
DROP PROCEDURE shardfold.guard_shard;
CREATE PROCEDURE shardfold.guard_shard(shard regclass, key name)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET client_min_messages = warning SET quote_all_identifiers = off AS $$
DECLARE
    kind text := (SELECT shardfold.key_kind(atttypid) FROM pg_attribute WHERE attrelid = shard AND attname = key);
    function text := shardfold.bucket_function(shard, key);
    body text := substring(pg_get_function_sqlbody(to_regproc(function)) FROM '^RETURN (.*)$');
BEGIN
    EXECUTE format('ALTER TABLE %s DROP CONSTRAINT IF EXISTS shardfold_bucket, ADD CONSTRAINT shardfold_bucket CHECK (%s) NOT VALID',
        shard,
        CASE WHEN kind IN ('integer', 'text', 'uuid')
            -- The domain checks a NULL too.
            THEN format('%1$I::shardfold.accepted_%2$s IS NOT NULL OR %1$I IS NULL', key, kind)
            ELSE format('(%s)::shardfold.accepted_bucket IS NOT NULL',
                        coalesce(replace(body, 'key', quote_ident(key)), format('%s(%I)', function, key)))
        END);
END $$;

-- For an UPDATE from which the driver has taken an assignment that changes nothing.
CREATE FUNCTION shardfold.may_update(relation regclass, name text) RETURNS boolean LANGUAGE sql STABLE
RETURN has_column_privilege(relation, name, 'UPDATE');
