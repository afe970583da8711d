-- A reference table is written on home. Its changed rows are logged here, and the driver copies them to the nodes before
-- the statement returns. A transaction deletes all that it logs, so nobody else ever sees its rows.
-- A TRUNCATE has neither an old row nor a new one.
CREATE UNLOGGED TABLE shardfold.reference_change (
    writer xid8 NOT NULL DEFAULT pg_catalog.pg_current_xact_id(),
    position bigint GENERATED ALWAYS AS IDENTITY,
    relation oid NOT NULL,
    old_row text,
    new_row text,
    PRIMARY KEY (writer, position)
);

-- Called from the WHEN clause of a trigger, which PostgreSQL evaluates as it changes the row. The body of an AFTER
-- trigger would run too late: another trigger can change the row again first, and the log would be out of order.
CREATE FUNCTION shardfold.log_change(relation oid, old_row anycompatible, new_row anycompatible) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp SET extra_float_digits = 3 SET DateStyle = 'ISO' AS $$
BEGIN
    INSERT INTO shardfold.reference_change (relation, old_row, new_row) VALUES (relation, old_row::text, new_row::text);
    RETURN false;
END $$;

-- Removes and returns this transaction's oldest changes.
CREATE FUNCTION shardfold.take_changes(most integer) RETURNS TABLE (relation oid, old_row text, new_row text)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    me xid8 := pg_current_xact_id_if_assigned();
BEGIN
    IF me IS NULL OR current_setting('transaction_read_only')::boolean THEN
        RETURN;
    END IF;
    RETURN QUERY
    WITH taken AS (
        DELETE FROM shardfold.reference_change c
        WHERE c.writer = me AND c.position = ANY (ARRAY(
            SELECT o.position FROM shardfold.reference_change o WHERE o.writer = me ORDER BY o.position LIMIT most))
        RETURNING c.*)
    SELECT t.relation, t.old_row, t.new_row FROM taken t ORDER BY t.position;
END $$;

-- Forgets this transaction's changes to a table that a schema change is about to copy whole, and says if there were any.
CREATE FUNCTION shardfold.discard_changes(copied oid) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    DELETE FROM shardfold.reference_change WHERE writer = pg_current_xact_id() AND relation = copied;
    RETURN FOUND;
END $$;

-- Fires for a change that nobody is going to copy. Schema changes and moves bring the copies up to date themselves.
CREATE FUNCTION shardfold.reject_uncopied_write() RETURNS trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF pg_trigger_depth() > 1 OR current_setting('shardfold.maintenance', true) IS DISTINCT FROM 'on' THEN
        RAISE EXCEPTION 'this % of reference table % would not reach its copies on the nodes', TG_OP, TG_RELID::regclass
        USING ERRCODE = '0A001', SCHEMA = TG_TABLE_SCHEMA, TABLE = TG_TABLE_NAME, 
            HINT = 'Write it through the Shardfold driver, and not from a deferred trigger or an open cursor.';
    END IF;
    RETURN NULL;
END $$;

-- Gives each reference table its capture triggers, enabled, and takes them from all other tables.
CREATE FUNCTION shardfold.reconcile_capture() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    fault record;
BEGIN
    FOR fault IN
        WITH wanted AS (
            SELECT p.relation::oid AS relation, 'shardfold_capture_' || e.event AS name, e.event, e.versions
            FROM shardfold.placement p
            JOIN pg_class c ON c.oid = p.relation
            CROSS JOIN (VALUES ('insert', 'NULL, NEW'), ('update', 'OLD, NEW'), ('delete', 'OLD, NULL'),
                ('truncate', 'NULL::text, NULL')) e (event, versions)
            WHERE p.kind = 'reference'
        ), present AS (
            SELECT tgrelid AS relation, tgname::text AS name, tgenabled FROM pg_trigger
            WHERE tgfoid = 'shardfold.reject_uncopied_write'::regproc AND tgparentid = 0
        )
        SELECT relation::regclass, name, event, versions, tgenabled FROM wanted FULL JOIN present USING (relation, name)
        WHERE event IS NULL OR tgenabled IS DISTINCT FROM 'A'
    LOOP
        IF fault.event IS NULL THEN
            EXECUTE format('DROP TRIGGER %I ON %s', fault.name, fault.relation);
            CONTINUE;
        END IF;
        IF fault.tgenabled IS NULL THEN
            EXECUTE format($trigger$
                CREATE TRIGGER %1$I AFTER %2$s ON %3$s FOR EACH %4$s
                WHEN (CASE WHEN current_setting('shardfold.capture', true) = 'on'
                        AND current_setting('shardfold.maintenance', true) IS DISTINCT FROM 'on'
                    THEN shardfold.log_change(%3$L::regclass, %5$s) ELSE true END)
                EXECUTE FUNCTION shardfold.reject_uncopied_write()$trigger$,
                fault.name, fault.event, fault.relation,
                CASE fault.event WHEN 'truncate' THEN 'STATEMENT' ELSE 'ROW' END, fault.versions);
        END IF;
        -- ALWAYS, or session_replication_role would let the copies drift.
        EXECUTE format('ALTER TABLE %s ENABLE ALWAYS TRIGGER %I', fault.relation, fault.name);
    END LOOP;
END $$;
