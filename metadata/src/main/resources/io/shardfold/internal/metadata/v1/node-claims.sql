-- Claims keep a unique index that lacks the shard key unique across nodes. Each indexed row claims the digest of its
-- value on the node that the digest hashes to, so two equal values meet in one primary key.
--
--   1. Triggers log what each changed row claims or releases.
--   2. Before the statement ends, the driver drains the log and applies it on the nodes that hold the claims.
--   3. A transaction that leaves anything in the log cannot commit.
--
-- The functions on this path pin their plans: the log looks empty to the planner, and planning costs more than they do.
--
-- A role may change a table through a view or a cascade without any right on it, so rights cannot decide who may apply
-- a change. Instead the node that drains a change seals it with the key's secret, and the other node checks the seal.

CREATE TABLE shardfold.claimed_key (
    id bigint PRIMARY KEY,
    relation regclass NOT NULL,
    secret uuid NOT NULL
);

-- "bucket" is the digest's and places the claim; "holder" is the row's.
CREATE TABLE shardfold.claim (
    key_id bigint NOT NULL,
    digest uuid NOT NULL,
    bucket smallint NOT NULL,
    holder smallint NOT NULL,
    PRIMARY KEY (key_id, digest)
);

-- Holds only uncommitted rows. A delta of 1 claims, -1 releases, and 0 says that the table was truncated.
CREATE UNLOGGED TABLE shardfold.claim_log (
    batch uuid NOT NULL,
    opens_batch boolean NOT NULL,
    key_id bigint NOT NULL,
    delta int NOT NULL,
    digest uuid NOT NULL,
    holder int NOT NULL,
    shown text
);
CREATE INDEX ON shardfold.claim_log (batch);

-- "shown" is the value as an error's detail gives it.
CREATE TYPE shardfold.claim_value AS (digest uuid, holder int, shown text);
CREATE TYPE shardfold.claim_change AS (key_id bigint, delta int, digest uuid, holder int, shown text, seal uuid);

CREATE FUNCTION shardfold.digest(bytes bytea) RETURNS uuid LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN encode(substr(sha256(bytes), 1, 16), 'hex')::uuid;

-- One column's share of what is digested. Neither byte occurs in UTF-8 text.
CREATE FUNCTION shardfold.key_bytes(canonical text) RETURNS bytea LANGUAGE sql STABLE PARALLEL SAFE
    RETURN coalesce(convert_to(canonical, 'UTF8'), decode('ff', 'hex')) || decode('00', 'hex');

CREATE FUNCTION shardfold.seal(secret uuid, delta int, digest uuid, holder int) RETURNS uuid LANGUAGE sql IMMUTABLE
    RETURN shardfold.digest(uuid_send(secret) || int4send(delta) || uuid_send(digest) || int4send(holder));

-- A value's text, whatever the session's settings are.
CREATE FUNCTION shardfold.exact_text(value anyelement) RETURNS text LANGUAGE sql STABLE STRICT
SET search_path = pg_catalog, pg_temp SET datestyle = 'ISO' SET timezone = 'UTC' SET intervalstyle = 'postgres'
SET extra_float_digits = 3 SET bytea_output = 'hex' SET lc_monetary = 'C' AS $$
    SELECT value::text
$$;

-- Equal jsonb values differ only in the trailing zeros of their numbers.
CREATE FUNCTION shardfold.trim_jsonb(value jsonb) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN CASE jsonb_typeof(value)
        WHEN 'number' THEN to_jsonb(trim_scale(value::numeric))
        WHEN 'array' THEN (SELECT coalesce(jsonb_agg(shardfold.trim_jsonb(e) ORDER BY n), '[]')
                           FROM jsonb_array_elements(value) WITH ORDINALITY elements (e, n))
        WHEN 'object' THEN (SELECT coalesce(jsonb_object_agg(k, shardfold.trim_jsonb(v)), '{}')
                            FROM jsonb_each(value) fields (k, v))
        ELSE value
    END;
END $$;

-- Where this transaction's changes to a key wait while the key is deferred.
CREATE FUNCTION shardfold.deferred_batch(key bigint) RETURNS uuid LANGUAGE sql STABLE
    RETURN shardfold.digest(int8send(key) || xid8send(pg_current_xact_id()));

-- Step 1. A key's own trigger function evaluates the index's expressions with the writer's rights, as the index does,
-- and leaves the old and the new value in a setting. This trigger fires next, and logs them with the catalog's rights.
CREATE FUNCTION shardfold.log_claims() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    key bigint := TG_ARGV[0];
    batch_id uuid := nullif(current_setting('shardfold.claim_batch', true), '');
    opening boolean := batch_id IS NULL;
    pair shardfold.claim_value[];
BEGIN
    IF TG_LEVEL = 'ROW' THEN
        pair := nullif(current_setting('shardfold.claim_pair'), '');
    END IF;
    IF TG_LEVEL = 'ROW' AND pair IS NULL OR current_setting('shardfold.moving', true) = 'on' THEN
        RETURN NULL;
    END IF;
    IF NOT EXISTS (SELECT FROM shardfold.claimed_key WHERE id = key AND relation = TG_RELID) THEN
        RAISE serialization_failure USING MESSAGE = format('the keys of %s changed after this transaction began', TG_RELID::regclass);
    END IF;
    IF opening THEN
        -- The application may have run SET CONSTRAINTS ALL IMMEDIATE.
        SET CONSTRAINTS shardfold.claims_are_settled DEFERRED;
        batch_id := set_config('shardfold.claim_batch', gen_random_uuid()::text, true);
    END IF;
    IF TG_LEVEL = 'ROW' THEN
        FOR i IN 1 .. 2 LOOP
            CONTINUE WHEN pair[i].digest IS NULL;
            INSERT INTO shardfold.claim_log
            VALUES (batch_id, opening, key, CASE i WHEN 1 THEN -1 ELSE 1 END, pair[i].digest, pair[i].holder, pair[i].shown);
        END LOOP;
    ELSE
        -- Earlier changes to the table no longer count. They stay, since one of them may have opened the batch.
        UPDATE shardfold.claim_log SET delta = 0, digest = batch_id, holder = 0 WHERE batch = batch_id AND key_id = key;
        DELETE FROM shardfold.claim_log WHERE batch = shardfold.deferred_batch(key);
        INSERT INTO shardfold.claim_log VALUES (batch_id, opening, key, 0, batch_id, 0, NULL);
    END IF;
    RETURN NULL;
END $$;

-- Step 2. The net changes since the last call, releases before claims. Those of deferred keys are set aside until a
-- call lists the key as due. As in PostgreSQL, only a role that may read every row is shown values.
CREATE FUNCTION shardfold.drain_claims(deferred bigint[], due bigint[]) RETURNS SETOF shardfold.claim_change
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    batch_id uuid := nullif(current_setting('shardfold.claim_batch', true), '');
    batches uuid[] := ARRAY[batch_id];
    caller name := shardfold.caller();
BEGIN
    IF batch_id IS NULL AND due = '{}' THEN
        RETURN;
    END IF;
    PERFORM set_config('shardfold.claim_batch', '', true);
    IF deferred <> '{}' THEN
        UPDATE shardfold.claim_log SET batch = shardfold.deferred_batch(key_id)
        WHERE batch = batch_id AND key_id = ANY (deferred) AND delta <> 0;
    END IF;
    IF due <> '{}' THEN
        batches := batches || ARRAY(SELECT shardfold.deferred_batch(key) FROM unnest(due) key);
    END IF;
    RETURN QUERY
    WITH drained AS (DELETE FROM shardfold.claim_log WHERE batch = ANY (batches) RETURNING *),
    net AS (
        SELECT key_id, sum(delta)::int AS delta, digest, holder, max(shown) AS shown
        FROM drained GROUP BY key_id, digest, holder HAVING sum(delta) <> 0 OR bool_or(delta = 0))
    SELECT n.key_id, n.delta, n.digest, n.holder,
           CASE WHEN n.delta > 0 AND has_table_privilege(caller, k.relation, 'SELECT') AND (
               SELECT NOT relrowsecurity OR NOT relforcerowsecurity AND pg_has_role(caller, relowner, 'USAGE')
               FROM pg_class WHERE oid = k.relation) THEN n.shown END,
           shardfold.seal(k.secret, n.delta, n.digest, n.holder)
    FROM net n
    JOIN shardfold.claimed_key k ON k.id = n.key_id
    ORDER BY n.delta > 0;
END $$;

-- Applies sealed changes to one key's claims: truncation, releases, then claims. A taken value is a unique violation.
CREATE FUNCTION shardfold.apply_claims(key bigint, deltas int[], digests uuid[], holders int[], seals uuid[]) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    key_secret uuid := (SELECT secret FROM shardfold.claimed_key WHERE id = key);
BEGIN
    FOR i IN 1 .. cardinality(deltas) LOOP
        IF (seals[i] = shardfold.seal(key_secret, deltas[i], digests[i], holders[i])) IS NOT TRUE THEN
            RAISE insufficient_privilege USING MESSAGE = 'a claim can change only together with its row';
        END IF;
        IF deltas[i] = 0 THEN
            PERFORM shardfold.require_read_committed('TRUNCATE of a table with a key that spans nodes');
            -- The table is locked on every node, but a writer that has committed there may still be prepared here.
            PERFORM pg_advisory_xact_lock(key);
            DELETE FROM shardfold.claim WHERE key_id = key;
        ELSIF deltas[i] < 0 THEN
            DELETE FROM shardfold.claim WHERE key_id = key AND digest = digests[i] AND holder = holders[i];
            IF NOT FOUND THEN
                -- Likewise the row's writer may still be prepared here. DELETE cannot see its claim; INSERT waits for it.
                INSERT INTO shardfold.claim VALUES (key, digests[i], 0, holders[i]) ON CONFLICT DO NOTHING;
                DELETE FROM shardfold.claim WHERE key_id = key AND digest = digests[i] AND holder = holders[i];
            END IF;
        END IF;
    END LOOP;
    PERFORM pg_advisory_xact_lock_shared(key);
    INSERT INTO shardfold.claim
    SELECT key, digest, shardfold.bucket(digest), holder
    FROM unnest(deltas, digests, holders) changes (delta, digest, holder) WHERE delta > 0 ORDER BY digest;
END $$;

-- Step 3.
CREATE FUNCTION shardfold.require_settled() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
BEGIN
    IF EXISTS (SELECT FROM shardfold.claim_log WHERE batch = NEW.batch) THEN
        RAISE SQLSTATE '0A001' USING
            MESSAGE = format('rows of %s changed without a check of its unique keys on the other nodes',
                             (SELECT relation FROM shardfold.claimed_key WHERE id = NEW.key_id)),
            HINT = 'Change the table through the Shardfold driver, and not from a deferred trigger.';
    END IF;
    RETURN NULL;
END $$;

CREATE CONSTRAINT TRIGGER claims_are_settled AFTER INSERT ON shardfold.claim_log
    INITIALLY DEFERRED FOR EACH ROW WHEN (NEW.opens_batch) EXECUTE FUNCTION shardfold.require_settled();
ALTER TABLE shardfold.claim_log ENABLE ALWAYS TRIGGER claims_are_settled;

-- The bucket of the row that holds a value: NULL if there is none, and -1 if the caller may not know.
CREATE FUNCTION shardfold.claim_holder(key bigint, value uuid) RETURNS int
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM shardfold.claimed_key
                   WHERE id = key AND has_table_privilege(shardfold.caller(), relation, 'SELECT')) THEN
        RETURN -1;
    END IF;
    RETURN (SELECT holder FROM shardfold.claim WHERE key_id = key AND digest = value);
END $$;

-- An older snapshot would miss rows and claims that were committed before the table's lock was granted.
CREATE FUNCTION shardfold.require_read_committed(work text) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF current_setting('transaction_isolation') IN ('repeatable read', 'serializable') THEN
        RAISE SQLSTATE '0A001' USING
            MESSAGE = format('%s cannot run under %s', work, upper(current_setting('transaction_isolation'))),
            HINT = 'Run it in a READ COMMITTED transaction.';
    END IF;
END $$;
