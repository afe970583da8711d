-- The guards that make a misplaced row or a read of an empty shell loud, and what copying a schema needs on a node.
-- A guard raises P0004 because WHEN OTHERS does not catch it. The driver knows each by its CONSTRAINT field.

-- Whether the driver is moving rows. That is no licence for a trigger that the move sets off.
CREATE FUNCTION shardfold.in_maintenance() RETURNS boolean
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
    RETURN current_setting('shardfold.maintenance', true) IS NOT DISTINCT FROM 'on' AND pg_trigger_depth() = 0;

-- The tripwire. Each shell has statistics on trip(shell), and the planner folds that call whenever it plans a scan.
-- It claims to be IMMUTABLE for that reason alone.
CREATE FUNCTION shardfold.trip(shell regclass) RETURNS boolean
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    stack text;
    caller text;
BEGIN
    IF current_setting('shardfold.driver', true) IS DISTINCT FROM 'on' OR shardfold.in_maintenance() THEN
        RETURN true;
    END IF;
    GET DIAGNOSTICS stack = PG_CONTEXT;
    caller := coalesce(substring(stack FROM E'\n(.*)'), '');
    -- These rightly find a shell empty: the driver's own DDL, DDL in a DO block or function, the first check of a new
    -- foreign key, and a foreign key's search for the rows that refer to a changed one.
    IF (caller = '' AND current_setting('shardfold.maintenance', true) = 'ddl')
        OR caller ~* '^\w+\W+\w+\W+(alter\s+table|create\s+(unique\s+)?(index|table\s+\S+\s+partition)|analy[sz]e|reindex)\s'
        OR caller ~ '^\w+\W+\w+\W+SELECT fk\."'
        OR split_part(caller, E'\n', 1) ~ ' WHERE \$\d+\S* OPERATOR\(' THEN
        RETURN true;
    END IF;
    RAISE assert_failure USING MESSAGE = format('the rows of sharded table %s are not on this server', shell),
        CONSTRAINT = 'shardfold_tripwire', TABLE = (SELECT relname FROM pg_class WHERE oid = shell);
END $$;

-- The trigger shardfold_shell on home, and shardfold_reference on a node.
CREATE FUNCTION shardfold.reject_write() RETURNS trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF pg_trigger_depth() = 1 AND (current_setting('shardfold.maintenance', true) = 'on'
            OR (TG_NAME = 'shardfold_reference' AND current_setting('shardfold.copying', true) = 'on')) THEN
        RETURN NULL;
    END IF;
    RAISE assert_failure USING CONSTRAINT = TG_NAME, SCHEMA = TG_TABLE_SCHEMA, TABLE = TG_TABLE_NAME,
        MESSAGE = format(CASE TG_NAME WHEN 'shardfold_shell' THEN 'the rows of sharded table %s are not on this server'
            ELSE 'this server holds only a copy of reference table %s' END, TG_RELID::regclass),
        HINT = 'Write it through the Shardfold driver.';
END $$;

-- The sharded and reference tables, with their partitions. A node knows them by their guards.
CREATE FUNCTION shardfold.placed_tables() RETURNS TABLE (relation oid, sharded boolean, key name)
LANGUAGE plpgsql STABLE ROWS 20 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF (SELECT node_id FROM shardfold.member) = 0 THEN
        RETURN QUERY
        WITH RECURSIVE tree AS (
            SELECT c.oid, p.kind = 'sharded', p.key_column
            FROM shardfold.placement p JOIN pg_class c ON c.oid = p.relation
            UNION
            SELECT i.inhrelid, tree.is_sharded, tree.key_column
            FROM tree AS tree (oid, is_sharded, key_column) JOIN pg_inherits i ON i.inhparent = tree.oid
                JOIN pg_class c ON c.oid = i.inhrelid AND c.relispartition)
        SELECT * FROM tree;
    ELSE
        RETURN QUERY
        SELECT conrelid, true, attname
        FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid AND attnum = conkey[1]
        WHERE conname = 'shardfold_bucket'
        UNION ALL
        SELECT tgrelid, false, NULL FROM pg_trigger WHERE tgname = 'shardfold_reference';
    END IF;
END $$;

-- A CHECK is the cheapest guard, and no later trigger can get around it. NOT VALID spares the scan.
-- The server reads and plans it anew for every write, so it is as short as can be: it has the hash of shardfold.bucket
-- without the call.
CREATE PROCEDURE shardfold.guard_shard(shard regclass, key name, buckets int4multirange)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET client_min_messages = warning AS $$
DECLARE
    type text := (
        SELECT CASE shardfold.key_kind(atttypid) WHEN 'integer' THEN 'int8' WHEN 'uuid' THEN 'uuid' ELSE 'text' END
        FROM pg_attribute WHERE attrelid = shard AND attname = key);
    body text := pg_get_function_sqlbody(format('shardfold.bucket(%s)', type)::regprocedure);
    hash text := replace(substring(body FROM '^RETURN COALESCE\((.*), 0\)$'), 'key', quote_ident(key));
BEGIN
    EXECUTE format('ALTER TABLE %s DROP CONSTRAINT IF EXISTS shardfold_bucket, ADD CONSTRAINT shardfold_bucket'
        ' CHECK ((%s <@ %L::int4multirange) %s OR shardfold.in_maintenance()) NOT VALID', shard, hash, buckets,
        -- A NULL key belongs to bucket 0, and a check that gives NULL passes.
        CASE WHEN NOT buckets @> 0 THEN 'IS TRUE' END);
END $$;

-- Makes this node accept the rows of exactly these buckets. It locks no table that already does.
CREATE PROCEDURE shardfold.own_buckets(buckets int4multirange)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    stale record;
BEGIN
    FOR stale IN
        SELECT p.relation, p.key FROM shardfold.placed_tables() p
            JOIN pg_constraint c ON c.conrelid = p.relation AND c.conname = 'shardfold_bucket'
        WHERE c.coninhcount = 0 AND strpos(pg_get_constraintdef(c.oid), quote_literal(buckets)) = 0
        ORDER BY p.relation::regclass::text
    LOOP
        CALL shardfold.guard_shard(stale.relation, stale.key, buckets);
    END LOOP;
END $$;

CREATE PROCEDURE shardfold.guard_reference(copy regclass)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    EXECUTE format('CREATE TRIGGER shardfold_reference BEFORE INSERT OR UPDATE OR DELETE OR TRUNCATE ON %s'
        ' EXECUTE FUNCTION shardfold.reject_write()', copy);
    EXECUTE format('ALTER TABLE %s ENABLE ALWAYS TRIGGER shardfold_reference', copy);
END $$;

-- Sequences live on home; a node's copy serves only its triggers and functions. Node n draws from n * 2^48 on.
-- The start within that range follows the clock, so that a copy that is made again does not repeat the old one.
-- A sequence that has no room for such a range, and so no step here, gets a copy that is used up.
CREATE PROCEDURE shardfold.confine_sequence(copy regclass, type regtype, step bigint)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    low bigint := (SELECT node_id FROM shardfold.member)::bigint << 48;
    first bigint := low + (extract(epoch FROM clock_timestamp() - '2025-01-01 UTC') * 64000)::bigint;
BEGIN
    IF step IS NULL THEN
        EXECUTE format('ALTER SEQUENCE %s AS %s MINVALUE -32768 MAXVALUE -32767 START -32767 RESTART', copy, type);
        PERFORM setval(copy, -32767);
    ELSIF (SELECT seqmin FROM pg_sequence WHERE seqrelid = copy) = low THEN
        EXECUTE format('ALTER SEQUENCE %s INCREMENT %s', copy, step);
    ELSE
        EXECUTE format('ALTER SEQUENCE %s AS bigint INCREMENT %s MINVALUE %s MAXVALUE %s START %s RESTART',
            copy, step, low, low + (1::bigint << 48) - 1, first);
    END IF;
END $$;

CREATE PROCEDURE shardfold.enable_key_triggers(relation regclass, enable boolean)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    internal name;
BEGIN
    FOR internal IN SELECT tgname FROM pg_trigger WHERE tgrelid = relation AND tgisinternal LOOP
        EXECUTE format('ALTER TABLE ONLY %s %s TRIGGER %I', relation,
            CASE WHEN enable THEN 'ENABLE' ELSE 'DISABLE' END, internal);
    END LOOP;
END $$;

-- Runs, with the caller's own rights, a statement that needs the name of this database between head and tail.
CREATE PROCEDURE shardfold.alter_database(head text, tail text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    EXECUTE format('%sDATABASE %I %s', head, current_database(), tail);
END $$;
