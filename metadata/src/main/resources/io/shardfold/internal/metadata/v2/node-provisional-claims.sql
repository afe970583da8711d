-- Where the driver knows a new row's values, it claims them while it inserts the row, and sets shardfold.claimed_ahead so
-- that nothing is logged. A claim on a node that the transaction has not used commits at once, so that the transaction stays
-- on one node. Such a claim is provisional: it has a ticket, and stands only if the row's node, its "decider", commits a
-- receipt for that ticket.
--
--   1. Whoever meets a provisional claim tries to insert the opposite receipt. That waits for the row's transaction,
--      and if it succeeds, the claim is void for good.
--   2. Every few seconds, clients confirm the claims that have a receipt, void the abandoned ones, and delete receipts.

ALTER TABLE shardfold.claim ADD COLUMN ticket uuid;

-- A table apart, since changing the claim itself would fail a REPEATABLE READ transaction that then released it.
CREATE TABLE shardfold.provisional_claim (
    ticket uuid PRIMARY KEY,
    key_id bigint NOT NULL,
    digest uuid NOT NULL,
    bucket smallint NOT NULL,
    decider int NOT NULL,
    made timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE shardfold.claim_receipt (
    ticket uuid PRIMARY KEY,
    key_id bigint NOT NULL,
    stands boolean NOT NULL DEFAULT true,
    made timestamptz NOT NULL DEFAULT now()
);
GRANT INSERT (ticket, key_id) ON shardfold.claim_receipt TO PUBLIC;

CREATE OR REPLACE FUNCTION shardfold.log_claims() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    key bigint;
    batch_id uuid;
    opening boolean;
    pair shardfold.claim_value[];
BEGIN
    -- Most calls have nothing to log, and each expression costs them a fresh start in every transaction.
    IF TG_LEVEL = 'ROW' AND current_setting('shardfold.claim_pair', true) = '' THEN
        RETURN NEW;
    END IF;
    IF 'on' IN (current_setting('shardfold.moving', true), current_setting('shardfold.claimed_ahead', true)) THEN
        RETURN NULL;
    END IF;
    key := TG_ARGV[0];
    batch_id := nullif(current_setting('shardfold.claim_batch', true), '');
    opening := batch_id IS NULL;
    IF NOT EXISTS (SELECT FROM shardfold.claimed_key WHERE id = key AND relation = TG_RELID) THEN
        RAISE serialization_failure USING MESSAGE = format('the keys of %s changed after this transaction began', TG_RELID::regclass);
    END IF;
    IF opening THEN
        -- The application may have run SET CONSTRAINTS ALL IMMEDIATE.
        SET CONSTRAINTS shardfold.claims_are_settled DEFERRED;
        batch_id := set_config('shardfold.claim_batch', gen_random_uuid()::text, true);
    END IF;
    IF TG_LEVEL = 'ROW' THEN
        pair := current_setting('shardfold.claim_pair');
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

-- Whether the value was free, and is now claimed. Without a ticket the claim belongs to the row's own transaction.
CREATE FUNCTION shardfold.claim_ahead(key bigint, value uuid, row_bucket int, new_ticket uuid, row_node int) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    home_bucket int := shardfold.bucket(value);
    caller name := shardfold.caller();
BEGIN
    INSERT INTO shardfold.claim
    SELECT key, value, home_bucket, row_bucket, new_ticket
    FROM shardfold.claimed_key WHERE id = key AND has_any_column_privilege(caller, relation, 'INSERT')
    ON CONFLICT DO NOTHING;
    IF FOUND AND new_ticket IS NOT NULL THEN
        INSERT INTO shardfold.provisional_claim VALUES (new_ticket, key, value, home_bucket, row_node);
    END IF;
    RETURN FOUND;
END $$;

DROP FUNCTION shardfold.apply_claims;

-- Applies sealed changes to one key's claims: truncation, releases, then claims. A role that may insert into the table
-- needs no seal to claim. It first removes the claims with the tickets in "voided".
--
-- A taken value is a unique violation, unless provisional claims are in the way. Then it gives those, and claims nothing.
-- After a truncation it gives all the key's tickets, without a digest: their rows may be waiting for the table.
CREATE FUNCTION shardfold.apply_claims(key bigint, deltas int[], digests uuid[], holders int[], seals uuid[], voided uuid[])
RETURNS TABLE (open_ticket uuid, open_decider int, open_digest uuid)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    claimed shardfold.claimed_key := (SELECT k FROM shardfold.claimed_key k WHERE id = key);
BEGIN
    FOR i IN 1 .. cardinality(deltas) LOOP
        IF (CASE WHEN seals[i] IS NULL
                THEN deltas[i] = 1 AND has_any_column_privilege(shardfold.caller(), claimed.relation, 'INSERT')
                ELSE seals[i] = shardfold.seal(claimed.secret, deltas[i], digests[i], holders[i]) END) IS NOT TRUE THEN
            RAISE insufficient_privilege USING MESSAGE = 'a claim can change only together with its row';
        END IF;
        IF deltas[i] = 0 THEN
            PERFORM shardfold.require_read_committed('TRUNCATE of a table with a key that spans nodes');
            -- The table is locked on every node, but a writer that has committed there may still be prepared here.
            PERFORM pg_advisory_xact_lock(key);
            DELETE FROM shardfold.claim WHERE key_id = key;
            RETURN QUERY SELECT ticket, decider, NULL::uuid FROM shardfold.provisional_claim WHERE key_id = key;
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
    IF voided <> '{}' THEN
        -- A receipt is forgotten once its claim is closed, so only a claim that is still open can be found void.
        BEGIN
            WITH closed AS (
                DELETE FROM shardfold.provisional_claim WHERE ticket = ANY (voided) AND key_id = key AND digest = ANY (digests)
                RETURNING digest, ticket)
            DELETE FROM shardfold.claim c USING closed WHERE (c.key_id, c.digest, c.ticket) = (key, closed.digest, closed.ticket);
        EXCEPTION WHEN serialization_failure THEN
            -- One was closed after the snapshot was taken. If it stands, the index says so below.
            NULL;
        END;
    END IF;
    -- A claim that was in the way may be gone by the time that we look for it.
    FOR attempt IN 1 .. 2 LOOP
        BEGIN
            INSERT INTO shardfold.claim
            SELECT key, digest, shardfold.bucket(digest), holder
            FROM unnest(deltas, digests, holders) changes (delta, digest, holder) WHERE delta > 0 ORDER BY digest;
            RETURN;
        EXCEPTION WHEN unique_violation THEN
            RETURN QUERY
            SELECT p.ticket, p.decider, p.digest
            FROM unnest(deltas, digests) changes (delta, digest)
            JOIN shardfold.claim c ON c.key_id = key AND c.digest = changes.digest
            JOIN shardfold.provisional_claim p ON p.ticket = c.ticket
            WHERE delta > 0 AND p.ticket <> ALL (voided) ORDER BY p.digest;
            IF FOUND THEN
                RETURN;
            ELSIF attempt = 2 THEN
                RAISE;
            END IF;
        END;
    END LOOP;
END $$;

-- Step 1, on the decider. Whether the claim stands. Only those who may know a ticket can name it.
CREATE FUNCTION shardfold.decide_claim(key bigint, open_ticket uuid) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    INSERT INTO shardfold.claim_receipt VALUES (open_ticket, key, false);
    RETURN false;
EXCEPTION WHEN unique_violation THEN
    RETURN coalesce((SELECT stands FROM shardfold.claim_receipt WHERE ticket = open_ticket), true);
END $$;

-- Step 2 is open to a session that could insert into a key's table, under any of its roles.
CREATE FUNCTION shardfold.keys_of_others() RETURNS bigint[] LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN ARRAY(
        SELECT id FROM shardfold.claimed_key
        WHERE NOT has_any_column_privilege(session_user, relation, 'INSERT') AND NOT EXISTS (
            SELECT FROM pg_roles r
            WHERE pg_has_role(session_user, r.oid, 'MEMBER') AND has_any_column_privilege(r.oid, relation, 'INSERT')));
END $$;

CREATE FUNCTION shardfold.standing_tickets() RETURNS SETOF uuid
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    SELECT ticket FROM shardfold.claim_receipt
    WHERE stands AND key_id <> ALL ((SELECT shardfold.keys_of_others())::bigint[])
$$;

CREATE FUNCTION shardfold.provisional_claims() RETURNS SETOF shardfold.provisional_claim
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    SELECT * FROM shardfold.provisional_claim WHERE key_id <> ALL ((SELECT shardfold.keys_of_others())::bigint[])
$$;

-- These tables look empty to the planner, which would compare each row with each ticket.
CREATE FUNCTION shardfold.close_claims(standing uuid[], voided uuid[]) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET jit = off AS $$
    WITH closed AS (
        DELETE FROM shardfold.provisional_claim
        WHERE ticket = ANY (standing || voided) AND key_id <> ALL ((SELECT shardfold.keys_of_others())::bigint[])
        RETURNING key_id, digest, ticket)
    DELETE FROM shardfold.claim c USING closed
    WHERE closed.ticket = ANY (voided) AND (c.key_id, c.digest, c.ticket) = (closed.key_id, closed.digest, closed.ticket)
$$;

-- A receipt that voids is kept for longer than any client trusts a claim for which it has yet to write its own.
CREATE FUNCTION shardfold.forget_receipts(tickets uuid[]) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    DELETE FROM shardfold.claim_receipt
    WHERE CASE WHEN stands THEN ticket IN (SELECT unnest(tickets)) ELSE made < now() - interval '1 day' END
      AND key_id <> ALL ((SELECT shardfold.keys_of_others())::bigint[])
$$;

DROP FUNCTION shardfold.claim_sums;

-- A checksum of this node's claims in each bucket, to compare with the rows'. Provisional ones count if they are standing.
CREATE FUNCTION shardfold.claim_sums(key bigint, standing uuid[]) RETURNS TABLE (bucket int, total numeric)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    SELECT shardfold.require_owner(relation) FROM shardfold.claimed_key WHERE id = key;
    SELECT bucket, sum(uuid_hash_extended(digest, holder)) FROM shardfold.claim c
    WHERE key_id = key AND NOT EXISTS (
        SELECT FROM shardfold.provisional_claim p WHERE p.ticket = c.ticket AND p.ticket NOT IN (SELECT unnest(standing)))
    GROUP BY bucket;
$$;
