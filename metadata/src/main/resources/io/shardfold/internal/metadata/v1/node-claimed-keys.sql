-- How a table's owner sets up, inspects and removes the claims of one key on a node.

-- What this node has of each key. The relation is NULL once its table is dropped.
CREATE VIEW shardfold.claimed_keys AS
SELECT k.id, c.oid::regclass AS relation,
       (SELECT prosrc FROM pg_proc
        WHERE pronamespace = 'shardfold'::regnamespace AND proname = ('claim_' || k.id)::name) AS capture,
       (SELECT count(*) = 3 FROM pg_trigger
        WHERE tgrelid = c.oid AND tgname ^@ ('shardfold_claims_' || k.id) AND tgenabled = 'A') AS armed
FROM shardfold.claimed_key k
LEFT JOIN pg_class c ON c.oid = k.relation;
GRANT SELECT ON shardfold.claimed_keys TO PUBLIC;

CREATE FUNCTION shardfold.key_secret(key bigint) RETURNS uuid
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    SELECT shardfold.require_owner(relation) FROM shardfold.claimed_key WHERE id = key;
    SELECT secret FROM shardfold.claimed_key WHERE id = key;
$$;

-- Records a key and creates its trigger function, which runs with the rights of whoever writes the table. Functions
-- in an index often rely on the search path, so it has the usual schemas.
CREATE FUNCTION shardfold.define_key(key bigint, target regclass, key_secret uuid, capture text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM shardfold.require_owner(target);
    IF NOT EXISTS (SELECT FROM shardfold.claimed_key WHERE id = key AND relation = target) THEN
        INSERT INTO shardfold.claimed_key VALUES (key, target, key_secret);
    END IF;
    EXECUTE format(
        'CREATE OR REPLACE FUNCTION shardfold.%I() RETURNS trigger LANGUAGE plpgsql
         SET search_path = pg_catalog, %s, public, pg_temp AS %L',
        'claim_' || key, (SELECT relnamespace::regnamespace FROM pg_class WHERE oid = target), capture);
END $$;

-- Triggers fire in the order of their names. They fire always, as a unique index is checked in a replica session too.
CREATE FUNCTION shardfold.arm_key(key bigint, target regclass) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    EXECUTE format($sql$
        CREATE OR REPLACE TRIGGER shardfold_claims_%1$s_1 AFTER INSERT OR UPDATE OR DELETE ON %2$s
            FOR EACH ROW EXECUTE FUNCTION shardfold.claim_%1$s();
        CREATE OR REPLACE TRIGGER shardfold_claims_%1$s_2 AFTER INSERT OR UPDATE OR DELETE ON %2$s
            FOR EACH ROW EXECUTE FUNCTION shardfold.log_claims('%1$s');
        CREATE OR REPLACE TRIGGER shardfold_claims_%1$s_3 BEFORE TRUNCATE ON %2$s
            EXECUTE FUNCTION shardfold.log_claims('%1$s');
        ALTER TABLE %2$s ENABLE ALWAYS TRIGGER shardfold_claims_%1$s_1,
            ENABLE ALWAYS TRIGGER shardfold_claims_%1$s_2, ENABLE ALWAYS TRIGGER shardfold_claims_%1$s_3
        $sql$, key, target);
END $$;

CREATE FUNCTION shardfold.disarm_key(key bigint) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    statement text;
BEGIN
    FOR statement IN
        SELECT format('DROP TRIGGER %I ON %s', tgname, k.relation)
        FROM shardfold.claimed_keys k JOIN pg_trigger ON tgrelid = k.relation
        WHERE k.id = key AND tgname ^@ ('shardfold_claims_' || key)
    LOOP
        EXECUTE statement;
    END LOOP;
END $$;

-- Once the table is dropped, anyone may clean up after it.
CREATE FUNCTION shardfold.forget_key(key bigint) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM shardfold.require_owner(relation) FROM shardfold.claimed_keys WHERE id = key AND relation IS NOT NULL;
    DELETE FROM shardfold.claimed_key WHERE id = key;
    IF FOUND THEN
        DELETE FROM shardfold.claim WHERE key_id = key;
        DELETE FROM shardfold.claim_log WHERE batch = shardfold.deferred_batch(key);
        EXECUTE format('DROP FUNCTION IF EXISTS shardfold.%I()', 'claim_' || key);
    END IF;
END $$;

-- Evaluates an expression of type claim_value for every row of a table, past row-level security, as CREATE INDEX would.
CREATE FUNCTION shardfold.claim_values(target regclass, expression text) RETURNS SETOF shardfold.claim_value
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET row_security = off AS $$
DECLARE
    forced boolean := row_security_active(target);
BEGIN
    IF forced THEN
        EXECUTE format('ALTER TABLE %s NO FORCE ROW LEVEL SECURITY', target);
    END IF;
    PERFORM set_config('search_path', format('pg_catalog, %s, public, pg_temp', relnamespace::regnamespace), true)
    FROM pg_class WHERE oid = target;
    RETURN QUERY EXECUTE format(
        'SELECT (v).* FROM (SELECT %s AS v FROM ONLY %s OFFSET 0) t WHERE (v).digest IS NOT NULL', expression, target);
    IF forced THEN
        EXECUTE format('ALTER TABLE %s FORCE ROW LEVEL SECURITY', target);
    END IF;
END $$;

-- The claims of the rows that were there before the key.
CREATE FUNCTION shardfold.first_claims(key bigint, target regclass, expression text) RETURNS SETOF shardfold.claim_change
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    secret uuid := shardfold.key_secret(key);
BEGIN
    IF pg_relation_size(target) > 0 THEN
        PERFORM shardfold.require_read_committed('adding a key that spans nodes');
        RETURN QUERY SELECT key, 1, digest, holder, shown, shardfold.seal(secret, 1, digest, holder)
        FROM shardfold.claim_values(target, expression);
    END IF;
END $$;

-- A checksum of this node's claims in each bucket, to compare with the rows'.
CREATE FUNCTION shardfold.claim_sums(key bigint) RETURNS TABLE (bucket int, total numeric)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    SELECT shardfold.require_owner(relation) FROM shardfold.claimed_key WHERE id = key;
    SELECT bucket, sum(uuid_hash_extended(digest, holder)) FROM shardfold.claim WHERE key_id = key GROUP BY bucket;
$$;
