-- Triggers that the driver fires, because no one server has all that they use.
--
--   1. Such a trigger's condition is wrapped in left_to_driver, so the server that has the rows never fires it.
--   2. The triggers shardfold_rows and shardfold_statements log what has changed.
--   3. Before the statement ends, the driver takes the log and fires the triggers.
--   4. A transaction that leaves anything in the log cannot commit.

CREATE FUNCTION shardfold.left_to_driver(condition boolean) RETURNS boolean LANGUAGE sql IMMUTABLE RETURN false;

CREATE FUNCTION shardfold.table_name(relation oid) RETURNS text LANGUAGE sql STABLE SET search_path = pg_catalog
RETURN relation::regclass::text;

-- Whether a trigger's condition is wrapped in left_to_driver.
CREATE FUNCTION shardfold.is_left_to_driver(tgqual pg_node_tree) RETURNS boolean LANGUAGE sql STABLE
RETURN coalesce(strpos(tgqual::text, format('{FUNCEXPR :funcid %s ', 'shardfold.left_to_driver'::regproc::oid)) = 1, false);

-- A trigger's definition as the user gave it.
CREATE FUNCTION shardfold.trigger_definition(trigger oid) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog SET quote_all_identifiers = off
RETURN regexp_replace(replace(pg_get_triggerdef(trigger), ' WHEN (shardfold.left_to_driver(true))', ''),
    ' WHEN \(shardfold\.left_to_driver\((.*?)\)\) EXECUTE FUNCTION ', ' WHEN (\1) EXECUTE FUNCTION ');

CREATE FUNCTION shardfold.trigger_condition(trigger oid) RETURNS text LANGUAGE sql STABLE
RETURN substring(shardfold.trigger_definition(trigger) FROM '(?:.*?) FOR EACH \w+ WHEN \((.*?)\) EXECUTE FUNCTION ');

-- Its definition with the condition wrapped.
CREATE FUNCTION shardfold.trigger_left_to_driver(trigger oid) RETURNS text LANGUAGE sql STABLE
RETURN regexp_replace(shardfold.trigger_definition(trigger), '(.*? FOR EACH \w+)(?: WHEN \(.*?\))? EXECUTE FUNCTION ',
    format('\1 WHEN (shardfold.left_to_driver(%s)) EXECUTE FUNCTION ',
        replace(coalesce(shardfold.trigger_condition(trigger), 'true'), '\', '\\')));

CREATE FUNCTION shardfold.trigger_arguments(tgargs bytea) RETURNS text[] LANGUAGE sql STABLE
RETURN ARRAY(SELECT convert_from(decode(argument[1], 'hex'), getdatabaseencoding())
             FROM regexp_matches(encode(tgargs, 'hex'), '((?:[^0].|0[^0])*)00', 'g') argument);

-- Holds only uncommitted rows. That of a whole statement has neither an old row nor a new one.
CREATE UNLOGGED TABLE shardfold.trigger_log (
    writer xid8 NOT NULL DEFAULT pg_catalog.pg_current_xact_id(),
    position bigint GENERATED ALWAYS AS IDENTITY (CACHE 1000),
    is_first boolean NOT NULL,
    relation regclass NOT NULL,
    event text NOT NULL,
    old_row text,
    new_row text
);
CREATE INDEX ON shardfold.trigger_log (writer);

CREATE FUNCTION shardfold.log_for_triggers() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp SET extra_float_digits = 3 SET DateStyle = 'ISO' AS $$
DECLARE
    is_first boolean := current_setting('shardfold.trigger_log', true) IS DISTINCT FROM 'open';
BEGIN
    -- The driver is moving rows. Only the UPDATE that gives a row another shard key is the user's.
    IF TG_OP <> 'UPDATE' AND 'on' IN (current_setting('shardfold.maintenance', true), current_setting('shardfold.arriving', true)) THEN
        RETURN NULL;
    END IF;
    IF is_first THEN
        -- The application may have run SET CONSTRAINTS ALL IMMEDIATE.
        SET CONSTRAINTS shardfold.triggers_have_fired DEFERRED;
        PERFORM set_config('shardfold.trigger_log', 'open', true);
    END IF;
    INSERT INTO shardfold.trigger_log (is_first, relation, event, old_row, new_row)
    VALUES (is_first, TG_RELID, TG_OP, shardfold.faithful_text(OLD), shardfold.faithful_text(NEW));
    RETURN NULL;
END $$;

-- Shows home that a server has seen this change, as a trigger with its owner's rights requires.
CREATE FUNCTION shardfold.seal_change(secret uuid, relation text, event text, old_row text, new_row text) RETURNS text
LANGUAGE sql STABLE
RETURN left(encode(sha256(uuid_send(secret)
    || convert_to(ARRAY[session_user::text, relation, event, old_row, new_row]::text, 'UTF8')), 'hex'), 32);

-- Removes and returns this transaction's log, oldest first. A role that could not read the stored rows does not get them.
CREATE FUNCTION shardfold.take_trigger_log(sealed boolean)
RETURNS TABLE (relation text, event text, old_row text, new_row text, seal text)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET jit = off AS $$
DECLARE
    me xid8 := pg_current_xact_id_if_assigned();
    secret uuid;
    hidden regclass;
BEGIN
    IF current_setting('shardfold.trigger_log', true) IS DISTINCT FROM 'open' THEN
        RETURN;
    END IF;
    PERFORM set_config('shardfold.trigger_log', '', true);
    SELECT c.secret INTO secret FROM shardfold.clock c WHERE sealed;
    SELECT changed INTO hidden
    FROM (SELECT DISTINCT l.relation FROM shardfold.trigger_log l WHERE l.writer = me AND l.old_row IS NOT NULL OFFSET 0) l (changed)
    WHERE NOT shardfold.may_scan(shardfold.caller(), changed);
    IF FOUND THEN
        RAISE SQLSTATE '0A001' USING
            MESSAGE = format('the driver fires the triggers of %s, and role %s may not read its rows', hidden, shardfold.caller()),
            HINT = 'Grant the role SELECT on the table.';
    END IF;
    RETURN QUERY
    WITH taken AS (DELETE FROM shardfold.trigger_log l WHERE l.writer = me RETURNING l.*)
    SELECT t.relation::text, t.event, t.old_row, t.new_row,
        CASE WHEN sealed THEN shardfold.seal_change(secret, t.relation::text, t.event, t.old_row, t.new_row) END
    FROM taken t ORDER BY t.position;
END $$;

CREATE FUNCTION shardfold.require_fired() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
BEGIN
    IF EXISTS (SELECT FROM shardfold.trigger_log WHERE writer = NEW.writer AND position = NEW.position) THEN
        RAISE SQLSTATE '0A001' USING
            MESSAGE = format('%s has changed without its triggers, which need other servers', NEW.relation),
            HINT = 'Change it through the Shardfold driver, with a statement or with code in SQL or PL/pgSQL.';
    END IF;
    RETURN NULL;
END $$;

CREATE CONSTRAINT TRIGGER triggers_have_fired AFTER INSERT ON shardfold.trigger_log
    INITIALLY DEFERRED FOR EACH ROW WHEN (NEW.is_first) EXECUTE FUNCTION shardfold.require_fired();
ALTER TABLE shardfold.trigger_log ENABLE ALWAYS TRIGGER triggers_have_fired;

-- Gives a trigger another definition, and keeps its comment and whether it and its partitions' copies are enabled.
CREATE PROCEDURE shardfold.redefine_trigger(trigger oid, definition text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    t pg_trigger := (SELECT stored FROM pg_trigger stored WHERE stored.oid = trigger);
    note text := obj_description(trigger, 'pg_trigger');
    states text := (
        SELECT string_agg(format('ALTER TABLE ONLY %s %s TRIGGER %I', tgrelid::regclass,
            CASE tgenabled WHEN 'D' THEN 'DISABLE' WHEN 'R' THEN 'ENABLE REPLICA' ELSE 'ENABLE ALWAYS' END, tgname), ';')
        FROM pg_trigger
        WHERE tgname = t.tgname AND tgenabled <> 'O' AND t.tgrelid IN (tgrelid, pg_partition_root(tgrelid)));
BEGIN
    EXECUTE format('DROP TRIGGER %I ON %s; %s; COMMENT ON TRIGGER %1$I ON %2$s IS %4$L; %5$s',
        t.tgname, t.tgrelid::regclass, definition, note, states);
END $$;

-- On the tables "among", leaves exactly the listed triggers to the driver, and logs exactly the listed events. Those are
-- in the bits of tgtype, and "always" says that some of the triggers fire even on a replica. It locks no table on which
-- all is as it should be.
CREATE PROCEDURE shardfold.leave_triggers_to_driver(among text[], tables text[], names text[], logged text[], types int[], always boolean[])
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    relations oid[] := ARRAY(
        SELECT (SELECT oid FROM pg_class WHERE relname = part[2]::name AND relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = part[1]))
        FROM unnest(among) name, parse_ident(name) part
        UNION SELECT to_regclass(name) FROM unnest(tables || logged) name);
    fault record;
BEGIN
    FOR fault IN
        SELECT t.oid, wanted.name IS NOT NULL AS wanted
        FROM pg_trigger t
        LEFT JOIN unnest(tables, names) wanted (relation, name) ON to_regclass(relation) = tgrelid AND name = tgname
        WHERE tgrelid = ANY (relations) AND tgparentid = 0 AND NOT tgisinternal AND wanted.name IS NOT NULL
            <> shardfold.is_left_to_driver(tgqual)
    LOOP
        CALL shardfold.redefine_trigger(fault.oid, CASE WHEN NOT fault.wanted THEN shardfold.trigger_definition(fault.oid)
            ELSE shardfold.trigger_left_to_driver(fault.oid) END);
    END LOOP;
    FOR fault IN
        WITH wanted AS (
            SELECT to_regclass(relation)::oid AS relation, type, (CASE WHEN is_always THEN 'A' ELSE 'O' END)::"char" AS state,
                CASE type & 1 WHEN 1 THEN 'shardfold_rows' ELSE 'shardfold_statements' END AS name
            FROM unnest(logged, types, always) u (relation, type, is_always) JOIN pg_class c ON c.oid = to_regclass(relation)
            WHERE c.relkind <> 'p' OR type & 1 = 0
        ), present AS (
            SELECT tgrelid AS relation, tgname::text AS name, tgtype, tgenabled FROM pg_trigger
            WHERE tgrelid = ANY (relations) AND tgfoid = 'shardfold.log_for_triggers'::regproc
        )
        SELECT relation::regclass, name, type, state FROM wanted FULL JOIN present USING (relation, name)
        WHERE (type, state) IS DISTINCT FROM (tgtype, tgenabled)
    LOOP
        IF fault.type IS NULL THEN
            EXECUTE format('DROP TRIGGER %I ON %s', fault.name, fault.relation);
            CONTINUE;
        END IF;
        EXECUTE format('CREATE OR REPLACE TRIGGER %1$I AFTER %3$s ON %2$s FOR EACH %4$s EXECUTE FUNCTION shardfold.log_for_triggers();'
                       'ALTER TABLE %2$s ENABLE %5$s TRIGGER %1$I',
            fault.name, fault.relation,
            (SELECT string_agg(event, ' OR ') FROM (VALUES (4, 'INSERT'), (8, 'DELETE'), (16, 'UPDATE'), (32, 'TRUNCATE')) e (bit, event)
             WHERE fault.type & e.bit <> 0),
            CASE fault.type & 1 WHEN 1 THEN 'ROW' ELSE 'STATEMENT' END, CASE fault.state WHEN 'A' THEN 'ALWAYS' END);
    END LOOP;
END $$;

-- In format 1, a trigger on node n drew from n * 2^48 on. Home's sequences stay far below those values.
CREATE PROCEDURE shardfold.end_sequence_ranges() LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    copy regclass;
BEGIN
    FOR copy IN
        SELECT seqrelid FROM pg_sequence JOIN pg_class c ON c.oid = seqrelid
        WHERE seqmin = (SELECT node_id FROM shardfold.member)::bigint << 48 AND pg_has_role(relowner, 'USAGE')
    LOOP
        CALL shardfold.confine_sequence(copy, 'bigint', NULL);
    END LOOP;
END $$;
