-- While tables are copied to other servers, a trigger logs what clients change in them.
--
-- The mover holds an advisory lock for as long as it needs the log. If it dies the trigger logs no more, and any client
-- may remove it. That is why the trigger's function exists only meanwhile: dropping it takes the triggers off all tables,
-- whoever owns them.

-- An UPDATE removes one row (-1) and adds another (1), so the sum for each content says all, in any order.
CREATE UNLOGGED TABLE shardfold.change_log (
    writer xid8 NOT NULL DEFAULT pg_catalog.pg_current_xact_id(),
    relation oid NOT NULL,
    delta int NOT NULL,
    content text COLLATE "C" NOT NULL
);
CREATE INDEX ON shardfold.change_log (writer);

-- Equal rows must have equal text, whatever their writers' settings.
CREATE FUNCTION shardfold.open_change_log() RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    CREATE OR REPLACE FUNCTION shardfold.log_row() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET datestyle = 'ISO' SET timezone = 'UTC'
    SET intervalstyle = 'postgres' SET extra_float_digits = 3 SET bytea_output = 'hex' SET lc_monetary = 'C'
    SET quote_all_identifiers = off AS $body$
    BEGIN
        IF pg_try_advisory_xact_lock_shared(1397115972, 70) THEN
            RETURN NULL;
        END IF;
        IF TG_OP <> 'INSERT' THEN
            INSERT INTO shardfold.change_log (relation, delta, content) VALUES (TG_RELID, -1, shardfold.faithful_text(OLD));
        END IF;
        IF TG_OP <> 'DELETE' THEN
            INSERT INTO shardfold.change_log (relation, delta, content) VALUES (TG_RELID, 1, shardfold.faithful_text(NEW));
        END IF;
        RETURN NULL;
    END $body$
$$;

-- It does nothing while another session is moving tables, and gives up rather than keep a table's clients waiting.
CREATE FUNCTION shardfold.close_change_log() RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET lock_timeout = '50ms'
SET client_min_messages = warning AS $$
BEGIN
    IF pg_try_advisory_xact_lock_shared(1397115972, 70) THEN
        DROP FUNCTION IF EXISTS shardfold.log_row() CASCADE;
        TRUNCATE shardfold.change_log;
    END IF;
END $$;

-- These tables and all partitions below them.
CREATE FUNCTION shardfold.with_partitions(roots regclass[]) RETURNS SETOF pg_class
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    WITH RECURSIVE tree (id) AS (
        SELECT unnest(roots)::oid UNION SELECT inhrelid FROM tree JOIN pg_inherits ON inhparent = id)
    SELECT c.* FROM tree JOIN pg_class c ON c.oid = id
$$;

CREATE PROCEDURE shardfold.log_changes_of(root regclass)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    part regclass;
BEGIN
    EXECUTE format('LOCK TABLE %s IN SHARE ROW EXCLUSIVE MODE', root);
    FOR part IN SELECT oid FROM shardfold.with_partitions(ARRAY[root]) WHERE relkind = 'r' LOOP
        EXECUTE format('CREATE OR REPLACE TRIGGER shardfold_log AFTER INSERT OR UPDATE OR DELETE ON %s FOR EACH ROW'
            ' EXECUTE FUNCTION shardfold.log_row(); ALTER TABLE %1$s ENABLE ALWAYS TRIGGER shardfold_log', part);
    END LOOP;
END $$;

-- The net changes of the transactions that committed between two snapshots. "number" is the table's place in the list.
CREATE FUNCTION shardfold.changes_between(tables regclass[], since pg_snapshot, until pg_snapshot)
RETURNS TABLE (number bigint, delta bigint, content text)
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET jit = off AS $$
    SELECT shardfold.require_owner(t) FROM unnest(tables) t;
    SELECT t.number, c.delta, c.content
    FROM (SELECT relation, sum(delta) AS delta, content FROM shardfold.change_log
          WHERE (writer >= pg_snapshot_xmax(since) OR writer = ANY (ARRAY(SELECT pg_snapshot_xip(since))))
            AND pg_visible_in_snapshot(writer, until)
          GROUP BY relation, content HAVING sum(delta) <> 0) c
    JOIN unnest(tables) WITH ORDINALITY t (id, number) ON t.id = c.relation;
$$;
