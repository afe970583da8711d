-- How an end of a crossing foreign key answers the events of the other end: it locks parents, searches for children, or
-- applies an action to them.
--
-- PostgreSQL does such work as the table's owner, past forced row-level security, and sees rows that are newer than a
-- REPEATABLE READ snapshot. SQL has no words for that, so we let PostgreSQL's own foreign key do it. Each owner has an empty
-- "errand" table in schema shardfold_owners that refers to itself ON DELETE SET NULL. Deleting a row from it makes PostgreSQL
-- run an UPDATE in just that way, and the UPDATE's statement trigger does our work.

-- A transaction's lock on a parent ends when it commits on the parent's server. On this one its rows may then still be
-- prepared, where a search would neither see them nor wait for them.
CREATE FUNCTION shardfold.await_prepared_writers(target regclass) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    deadline timestamptz := clock_timestamp() + '15 s';
    earlier text[];
BEGIN
    WHILE EXISTS (SELECT FROM pg_prepared_xacts WHERE database = current_database()) LOOP
        earlier := ARRAY(
            SELECT virtualtransaction FROM pg_locks
            WHERE pid IS NULL AND mode = 'RowExclusiveLock' AND (earlier IS NULL OR virtualtransaction = ANY (earlier))
              AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
              AND relation IN (SELECT target UNION SELECT relid FROM pg_partition_tree(target)));
        EXIT WHEN earlier = '{}';
        IF clock_timestamp() > deadline THEN
            RAISE serialization_failure USING HINT = 'Run the transaction again.',
                MESSAGE = format('could not check a foreign key: an earlier write to %s is still committing', target);
        END IF;
        PERFORM pg_sleep(0.002);
    END LOOP;
END $$;

-- Runs an end's statement. The triggers that an action fires get the session's search path, so nothing may follow the
-- change of path but the statement, in which every name is qualified.
CREATE FUNCTION shardfold.run_key_request(end_id bigint, request text, tokens text[], path text, OUT answer bigint[])
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    statement text := (SELECT statements ->> request FROM shardfold.key_ends WHERE id = end_id);
    messages text[] := shardfold.open_events(end_id, request, tokens);
    changed bigint;
BEGIN
    IF request IN ('DELETED', 'UPDATED') THEN
        PERFORM set_config('search_path', path, true);
        EXECUTE statement USING messages;
        GET DIAGNOSTICS changed = ROW_COUNT;
        answer := ARRAY[changed];
    ELSE
        EXECUTE statement INTO answer USING messages;
    END IF;
END $$;

-- An errand table's trigger. Being STABLE, it reads in the snapshot of PostgreSQL's UPDATE, which is the latest.
CREATE FUNCTION shardfold.run_errand() RETURNS trigger LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    errand text[] := current_setting('shardfold.errand');
    answer bigint[];
BEGIN
    IF errand[2] = 'SEARCH_LATEST' THEN
        EXECUTE (SELECT statements ->> errand[2] FROM shardfold.key_ends WHERE id = errand[1]::bigint) INTO answer
            USING shardfold.open_events(errand[1]::bigint, errand[2], errand[4:]);
    ELSE
        answer := shardfold.run_key_request(errand[1]::bigint, errand[2], errand[4:], errand[3]);
    END IF;
    PERFORM set_config('shardfold.errand_answer', answer::text, true);
    RETURN NULL;
END $$;

CREATE VIEW shardfold.errand_tables AS
SELECT c.oid::regclass AS relation, c.relowner AS owner
FROM pg_namespace s JOIN pg_class c ON c.relnamespace = s.oid
WHERE s.nspname = 'shardfold_owners' AND c.relkind = 'r';
GRANT SELECT ON shardfold.errand_tables TO PUBLIC;

-- The positions of the tokens whose rows were found, or the number of rows that an action changed.
CREATE FUNCTION shardfold.ask_key_end(
    of_key text, of_side text, in_schema name, in_table name, request text, tokens text[], patient boolean, path text)
RETURNS bigint[] LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    asked record;
    errands regclass;
    errand uuid;
BEGIN
    SELECT id, relation, owner INTO asked FROM shardfold.key_ends
    WHERE key = of_key AND side = of_side AND schema_name = in_schema AND table_name = in_table;
    IF NOT FOUND THEN
        RAISE serialization_failure USING MESSAGE = format('foreign key %s changed after this transaction began', of_key);
    ELSIF patient THEN
        PERFORM shardfold.await_prepared_writers(asked.relation);
    END IF;
    IF request <> 'SEARCH_LATEST' AND pg_get_userbyid(asked.owner) = current_user AND NOT row_security_active(asked.relation) THEN
        RETURN shardfold.run_key_request(asked.id, request, tokens, path);
    END IF;
    errands := (SELECT min(relation::oid) FROM shardfold.errand_tables WHERE owner = asked.owner);
    PERFORM set_config('shardfold.errand', (ARRAY[asked.id::text, request, path] || tokens)::text, true),
        set_config('shardfold.errand_answer', '', true);
    IF errands IS NOT NULL THEN
        errand := gen_random_uuid();
        EXECUTE format('INSERT INTO %s (id) VALUES ($1)', errands) USING errand;
        EXECUTE format('DELETE FROM %s WHERE id = $1', errands) USING errand;
    END IF;
    IF current_setting('shardfold.errand_answer') = '' THEN
        RAISE SQLSTATE '0A001' USING
            MESSAGE = format('foreign key %s cannot be checked with the rights of the owner of %s', of_key, asked.relation),
            HINT = 'Leave session_replication_role as it is until the commit. If the owner was changed without the driver,'
                ' repeat that ALTER TABLE through it.';
    END IF;
    RETURN current_setting('shardfold.errand_answer');
END $$;

-- The references of the rows that a table has already, for its owner.
CREATE FUNCTION shardfold.existing_references(of_key text, target regclass) RETURNS SETOF shardfold.sealed_key_event
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET row_security = off AS $$
DECLARE
    own record;
    forced boolean := row_security_active(target);
BEGIN
    PERFORM shardfold.require_owner(target);
    IF current_setting('transaction_isolation') IN ('repeatable read', 'serializable') AND EXISTS (
        SELECT FROM (SELECT target UNION SELECT relid FROM pg_partition_tree(target)) tree (part) WHERE pg_relation_size(part) > 0)
    THEN
        RAISE SQLSTATE '0A001' USING HINT = 'Run it in a READ COMMITTED transaction.',
            MESSAGE = format('foreign key %s cannot be validated under %s', of_key, upper(current_setting('transaction_isolation')));
    END IF;
    SELECT secret, statements INTO STRICT own FROM shardfold.key_ends WHERE key = of_key AND side = 'CHILD' AND relation = target;
    IF forced THEN
        EXECUTE format('ALTER TABLE %s NO FORCE ROW LEVEL SECURITY', target);
    END IF;
    RETURN QUERY EXECUTE format(
        'SELECT $1, (event).kind, (event).step, (event).bucket, (event).shown, shardfold.seal_event($2, event) FROM (%s OFFSET 0) e (event)',
        own.statements ->> 'EXISTING') USING of_key, own.secret;
    IF forced THEN
        EXECUTE format('ALTER TABLE %s FORCE ROW LEVEL SECURITY', target);
    END IF;
END $$;
