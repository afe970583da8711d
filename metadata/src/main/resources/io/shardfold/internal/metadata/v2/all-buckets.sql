-- Which buckets a node accepts rows of. Each table's guard casts the row's bucket to one domain, whose check can change
-- without a lock on any table. The server keeps that check planned, whereas it would plan a function for every write.

CREATE TABLE shardfold.share (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    buckets int4multirange NOT NULL
);
INSERT INTO shardfold.share (buckets) VALUES ('{[0,4096)}');
GRANT SELECT ON shardfold.share TO PUBLIC;

-- A row's bucket, plus 4096 times the OID of its table, which an error should name.
CREATE DOMAIN shardfold.accepted_bucket AS int8 CONSTRAINT accepted CHECK (true);

-- The slow way in, for a bucket that is about to leave or has just come. A mover takes the lock, the "fence", for itself.
-- It thereby waits for the transactions that have written such a bucket, and turns later ones back. The driver undoes their
-- statement and waits. Waiting here would keep the row that a BEFORE trigger has locked, which the mover needs.
CREATE FUNCTION shardfold.admit(place int8) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    bucket int := place & 4095;
    shard pg_class;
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
    SELECT * INTO shard FROM pg_class WHERE oid = (place >> 12)::oid;
    RAISE check_violation USING CONSTRAINT = 'shardfold_bucket', TABLE = coalesce(shard.relname, ''),
        MESSAGE = format('new row for relation "%s" violates check constraint "shardfold_bucket"', shard.relname),
        DETAIL = format('This node does not own bucket %s.', bucket);
END $$;

-- Lets these buckets pass at the cost of one comparison.
CREATE PROCEDURE shardfold.accept_at_once(buckets int4multirange)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    ALTER DOMAIN shardfold.accepted_bucket DROP CONSTRAINT accepted;
    EXECUTE format('ALTER DOMAIN shardfold.accepted_bucket ADD CONSTRAINT accepted'
        ' CHECK ((VALUE & 4095)::int <@ %L::int4multirange OR shardfold.admit(VALUE)) NOT VALID', buckets);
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
          AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = c.tableoid AND objid = c.oid
                          AND refclassid = 'pg_type'::regclass AND refobjid = 'shardfold.accepted_bucket'::regtype)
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
