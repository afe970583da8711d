-- Which buckets a node accepts rows of. Each table's guard casts the row's shard key to a domain, whose check can change
-- without a lock on any table. The server keeps that check planned, whereas it reads and plans the guard for every write.

CREATE TABLE shardfold.share (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    buckets int4multirange NOT NULL
);
INSERT INTO shardfold.share (buckets) VALUES ('{[0,4096)}');
GRANT SELECT ON shardfold.share TO PUBLIC;

-- One for each common kind of key. Guards work out the bucket of the other kinds themselves.
CREATE DOMAIN shardfold.accepted_integer AS int8 CONSTRAINT accepted CHECK (true);
CREATE DOMAIN shardfold.accepted_text AS text CONSTRAINT accepted CHECK (true);
CREATE DOMAIN shardfold.accepted_uuid AS uuid CONSTRAINT accepted CHECK (true);
CREATE DOMAIN shardfold.accepted_bucket AS int CONSTRAINT accepted CHECK (true);

-- The guarded tables that this transaction writes, for an error to name. Passing the table would slow every write down.
CREATE FUNCTION shardfold.tables_being_written() RETURNS text LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT string_agg(DISTINCT relname, ' or ')
    FROM pg_locks JOIN pg_constraint ON conrelid = relation JOIN pg_class c ON c.oid = coalesce(pg_partition_root(relation), relation)
    WHERE pid = pg_backend_pid() AND mode NOT IN ('AccessShareLock', 'RowShareLock')
      AND conname IN ('shardfold_bucket', 'shardfold_claim_bucket')
$$;

-- The slow way in, for a bucket that is about to leave or has just come. A mover takes the lock, the "fence", for itself.
-- It thereby waits for the transactions that have written such a bucket, and turns later ones back. The driver undoes their
-- statement and waits. Waiting here would keep the row that a BEFORE trigger has locked, which the mover needs.
CREATE FUNCTION shardfold.admit(bucket int) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    shard text;
BEGIN
    IF (SELECT bucket <@ buckets FROM shardfold.share) THEN
        IF NOT pg_try_advisory_xact_lock_shared(1397115972, 71) THEN
            IF NOT EXISTS (SELECT FROM pg_locks WHERE locktype = 'advisory' AND classid = 1397115972 AND objid = 71
                           AND mode = 'ExclusiveLock' AND pid IS NULL) THEN
                RAISE assert_failure USING CONSTRAINT = 'shardfold_fence', HINT = 'Retry the transaction.',
                    MESSAGE = format('bucket %s is moving to another node', bucket);
            END IF;
            -- A mover that has prepared needs no more locks, and may have died, so that only recovery ends the wait.
            PERFORM pg_advisory_xact_lock_shared(1397115972, 71);
        END IF;
        IF current_setting('transaction_isolation') <> 'read committed' THEN
            -- This fails if the snapshot is from before a move.
            PERFORM FROM shardfold.share FOR SHARE;
        END IF;
        IF (SELECT bucket <@ buckets FROM shardfold.share) THEN
            RETURN true;
        END IF;
    END IF;
    IF shardfold.in_maintenance() THEN
        RETURN true;
    END IF;
    shard := coalesce(shardfold.tables_being_written(), '');
    RAISE check_violation USING CONSTRAINT = 'shardfold_bucket', TABLE = shard,
        MESSAGE = format('new row for relation "%s" violates check constraint "shardfold_bucket"', shard),
        DETAIL = format('This node does not own bucket %s.', bucket);
END $$;

-- Lets these buckets pass at the cost of one comparison.
CREATE PROCEDURE shardfold.accept_at_once(buckets int4multirange)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    kind text;
BEGIN
    FOREACH kind IN ARRAY '{integer,text,uuid,bucket}'::text[] LOOP
        EXECUTE format('ALTER DOMAIN shardfold.accepted_%1$s DROP CONSTRAINT accepted;'
            ' ALTER DOMAIN shardfold.accepted_%1$s ADD CONSTRAINT accepted'
            ' CHECK (%2$s <@ %3$L::int4multirange OR shardfold.admit(%2$s)) NOT VALID',
            kind, CASE kind WHEN 'bucket' THEN 'VALUE' ELSE 'shardfold.bucket(VALUE)' END, buckets);
    END LOOP;
END $$;

-- While no table is sharded, home deals the buckets out anew without telling the nodes. Whoever shards the first one does.
CREATE FUNCTION shardfold.set_share(wanted int4multirange) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM pg_advisory_xact_lock(1397115972, 68);
    IF NOT pg_has_role(shardfold.caller(), current_user, 'USAGE') THEN
        PERFORM shardfold.require_read_committed('changing a node''s buckets');
        IF EXISTS (SELECT FROM shardfold.placed_tables() WHERE sharded) THEN
            RAISE insufficient_privilege USING MESSAGE = 'only the owner of schema shardfold can change a node''s buckets';
        END IF;
    END IF;
    UPDATE shardfold.share SET buckets = wanted;
    CALL shardfold.accept_at_once(wanted);
END $$;

-- Format 1 wrote the buckets into each guard. Those guards stay until they are in the way, since a new one takes a lock.
CREATE PROCEDURE shardfold.replace_old_guards(unless_for int4multirange, tables regclass[] DEFAULT NULL)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    old record;
BEGIN
    FOR old IN
        SELECT c.conrelid::regclass AS shard, a.attname AS key
        FROM pg_constraint c JOIN pg_attribute a ON a.attrelid = c.conrelid AND a.attnum = c.conkey[1]
        WHERE c.conname = 'shardfold_bucket' AND c.coninhcount = 0 AND (tables IS NULL OR c.conrelid = ANY (tables))
          AND NOT EXISTS (SELECT FROM pg_depend JOIN pg_type t ON (t.tableoid, t.oid) = (refclassid, refobjid)
                          WHERE classid = c.tableoid AND objid = c.oid AND typnamespace = 'shardfold'::regnamespace)
          AND (unless_for IS NULL OR strpos(pg_get_constraintdef(c.oid), quote_literal(unless_for)) = 0)
        ORDER BY c.conrelid::regclass::text
    LOOP
        CALL shardfold.guard_shard(old.shard, old.key);
    END LOOP;
END $$;

-- Makes this node accept the rows of exactly these buckets.
CREATE OR REPLACE PROCEDURE shardfold.own_buckets(buckets int4multirange)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF buckets <> (SELECT share.buckets FROM shardfold.share) THEN
        PERFORM shardfold.set_share(buckets);
    END IF;
    CALL shardfold.replace_old_guards(buckets);
END $$;

-- Sends the writers of these buckets the slow way. That changes no result, so it may stay if the mover dies.
CREATE PROCEDURE shardfold.announce_leaving(leaving int[])
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    staying int4multirange := (SELECT buckets FROM shardfold.share)
        - (SELECT coalesce(range_agg(int4range(b, b, '[]')), '{}') FROM unnest(leaving) b);
BEGIN
    CALL shardfold.replace_old_guards(NULL);
    CALL shardfold.accept_at_once(staying);
END $$;
