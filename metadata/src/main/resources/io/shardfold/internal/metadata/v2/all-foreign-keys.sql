-- A foreign key "crosses" if a row and its parent can be on different servers. Each server that has rows of one of its two
-- tables keeps that end of the key.
--
--   1. Triggers log each reference that they cannot confirm on the spot, and each key that a parent gives up.
--   2. Before the statement ends, the driver drains the log and takes these events to the other end.
--   3. A transaction that leaves anything in the log cannot commit.
--
-- The other end works with its table's owner's rights, as PostgreSQL's own checks do. So an event travels sealed with the
-- key's secret: the client can neither forge it nor read it.

-- "key" names the child table and the constraint. "statements" has the SQL for each kind of request.
CREATE TABLE shardfold.key_end (
    id bigint PRIMARY KEY,
    key text NOT NULL,
    side text NOT NULL,
    relation regclass NOT NULL,
    secret uuid NOT NULL,
    statements jsonb NOT NULL,
    UNIQUE (key, side, relation)
);

-- The relation is NULL once its table is dropped.
CREATE VIEW shardfold.key_ends AS
SELECT e.id, e.key, e.side, c.oid::regclass AS relation, s.nspname AS schema_name, c.relname AS table_name,
    c.relowner AS owner, CASE WHEN pg_has_role(c.relowner, 'USAGE') THEN e.secret END AS secret, e.statements,
    (SELECT prosrc FROM pg_proc
        WHERE pronamespace = 'shardfold'::regnamespace AND proname = ('key_' || e.id)::name) AS capture,
    (SELECT count(*) > 0 AND bool_and(tgenabled = 'O') FROM pg_trigger
        WHERE tgrelid = c.oid AND tgname ^@ ('shardfold_key_' || e.id || '_')) AS armed
FROM shardfold.key_end e
LEFT JOIN pg_class c ON c.oid = e.relation
LEFT JOIN pg_namespace s ON s.oid = c.relnamespace;
GRANT SELECT ON shardfold.key_ends TO PUBLIC;

-- The kinds are those of the driver's KeyEvent. The step is ACT, RESTRICT or CHECK, of which only the last can be
-- deferred. The bucket is that of the rows at the other end, if it is known, and "shown" is the value for an error's detail.
CREATE TYPE shardfold.key_event AS (kind text, step text, value text[], replacement text[], bucket int, shown text);
CREATE TYPE shardfold.sealed_key_event AS (key text, kind text, step text, bucket int, shown text, token text);

-- Holds only uncommitted rows. Those that are "waiting" belong to a deferred key.
CREATE UNLOGGED TABLE shardfold.key_log (
    writer xid8 NOT NULL,
    waiting boolean NOT NULL,
    position bigint GENERATED ALWAYS AS IDENTITY,
    statement timestamptz NOT NULL DEFAULT statement_timestamp(),
    opens_batch boolean NOT NULL,
    end_id bigint NOT NULL,
    key text NOT NULL,
    event shardfold.key_event NOT NULL
);
CREATE INDEX ON shardfold.key_log (writer, waiting);

-- Nodes have had this since format 1.
CREATE OR REPLACE FUNCTION shardfold.exact_text(value anyelement) RETURNS text LANGUAGE sql STABLE STRICT
SET search_path = pg_catalog, pg_temp SET datestyle = 'ISO' SET timezone = 'UTC' SET intervalstyle = 'postgres'
SET extra_float_digits = 3 SET bytea_output = 'hex' SET lc_monetary = 'C' AS $$
    SELECT value::text
$$;

-- A token is a tag that proves the message, followed by the message under a cipher stream that the tag starts.
CREATE FUNCTION shardfold.token_tag(secret uuid, message bytea) RETURNS bytea LANGUAGE sql IMMUTABLE
    RETURN substr(sha256(uuid_send(secret) || int4send(-1) || message), 1, 16);

CREATE FUNCTION shardfold.token_cipher(secret uuid, tag bytea, bytes bytea) RETURNS bytea LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    stream bytea := '';
BEGIN
    FOR block IN 0 .. length(bytes) / 32 LOOP
        stream := stream || sha256(uuid_send(secret) || int4send(block) || tag);
    END LOOP;
    RETURN substr(varbit_send(
        ('x' || encode(bytes, 'hex'))::varbit # ('x' || encode(substr(stream, 1, length(bytes)), 'hex'))::varbit), 5);
END $$;

-- The message is an array of the kind, the value and its replacement.
CREATE FUNCTION shardfold.seal_event(secret uuid, event shardfold.key_event) RETURNS text LANGUAGE plpgsql STABLE AS $$
DECLARE
    message bytea := convert_to((event.kind || event.value || event.replacement)::text, 'UTF8');
    tag bytea := shardfold.token_tag(secret, message);
BEGIN
    RETURN encode(tag || shardfold.token_cipher(secret, tag, message), 'hex');
END $$;

-- The messages of tokens, for the owner of the end's table. An action takes only events of its own kind.
CREATE FUNCTION shardfold.open_events(end_id bigint, request text, tokens text[]) RETURNS text[]
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    key_secret uuid := (SELECT secret FROM shardfold.key_ends WHERE id = end_id);
    messages text[] := '{}';
    token bytea;
    message bytea;
BEGIN
    FOR i IN 1 .. cardinality(tokens) LOOP
        token := decode(tokens[i], 'hex');
        message := shardfold.token_cipher(key_secret, substr(token, 1, 16), substr(token, 17));
        IF shardfold.token_tag(key_secret, message) = substr(token, 1, 16) THEN
            messages[i] := convert_from(message, 'UTF8');
            CONTINUE WHEN request NOT IN ('DELETED', 'UPDATED') OR request = (messages[i]::text[])[1];
        END IF;
        RAISE insufficient_privilege USING MESSAGE = 'a foreign key acts only on a change that a server has sealed';
    END LOOP;
    RETURN messages;
END $$;

-- Step 1. An end's own trigger function runs with the writer's rights, and leaves its event in a setting. This trigger
-- fires next, and logs it with the catalog's rights. The notice spares the driver from asking after every write.
CREATE FUNCTION shardfold.log_key_event() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    noted text := current_setting('shardfold.key_event');
    opening boolean := coalesce(current_setting('shardfold.keys_logged', true), '') = '';
    event shardfold.key_event;
    own_key text;
BEGIN
    IF noted = '' THEN
        RETURN NULL;
    END IF;
    event := noted;
    SELECT key INTO own_key FROM shardfold.key_end
    WHERE id = TG_ARGV[0]::bigint AND (relation = TG_RELID OR relation IN (SELECT pg_partition_ancestors(TG_RELID)));
    IF NOT FOUND THEN
        RAISE serialization_failure USING MESSAGE = format('the keys of %s changed after this transaction began', TG_RELID::regclass);
    END IF;
    IF opening THEN
        -- The application may have run SET CONSTRAINTS ALL IMMEDIATE.
        SET CONSTRAINTS shardfold.keys_are_settled DEFERRED;
        RAISE INFO USING ERRCODE = 'SF002', MESSAGE = 'a foreign key must be checked on another server',
            DETAIL = (SELECT node_id FROM shardfold.member);
    END IF;
    IF opening OR event.step = 'ACT' THEN
        PERFORM set_config('shardfold.keys_logged', event.step, true);
    END IF;
    INSERT INTO shardfold.key_log (writer, waiting, opens_batch, end_id, key, event)
    VALUES (pg_current_xact_id(), false, opening, TG_ARGV[0]::bigint, own_key, event);
    RETURN NULL;
END $$;

-- Actions come late, and all at once. That would be wrong for code that goes on to use a key which it has just given up,
-- or changes one twice. The steps in which the driver moves rows are statements of their own, and use nothing anew.
CREATE FUNCTION shardfold.refuse_reused_keys() RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    reused text;
BEGIN
    SELECT key INTO reused
    FROM shardfold.key_log,
        LATERAL (VALUES ((event).value, CASE WHEN (event).step = 'ACT' THEN 'given up' ELSE (event).kind END),
                        ((event).replacement, 'taken')) uses (value, use)
    WHERE writer = pg_current_xact_id() AND NOT waiting AND value IS NOT NULL
    GROUP BY statement, key, value
    HAVING min(position) FILTER (WHERE use = 'given up') < max(position) FILTER (WHERE use = 'REFERS')
        OR min(position) FILTER (WHERE use = 'taken') < max(position) FILTER (WHERE use = 'given up');
    IF FOUND THEN
        RAISE SQLSTATE '0A001' USING
            MESSAGE = format('a value of foreign key %s was used again before the other servers could follow its change', reused),
            HINT = 'Make the two changes in separate statements.';
    END IF;
END $$;

-- Step 2. The events since the last call, actions first. The checks of deferred keys wait until a call says that some have
-- fallen due. As in PostgreSQL, only a role that may read every row is shown values.
CREATE FUNCTION shardfold.drain_key_events(deferred text[], due boolean) RETURNS SETOF shardfold.sealed_key_event
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    me xid8 := pg_current_xact_id_if_assigned();
    logged text := coalesce(current_setting('shardfold.keys_logged', true), '');
    caller name := shardfold.caller();
BEGIN
    IF me IS NULL OR logged = '' AND NOT (due AND EXISTS (SELECT FROM shardfold.key_log WHERE writer = me)) THEN
        RETURN;
    ELSIF logged = 'ACT' THEN
        PERFORM shardfold.refuse_reused_keys();
    END IF;
    PERFORM set_config('shardfold.keys_logged', '', true);
    IF due THEN
        UPDATE shardfold.key_log SET waiting = false WHERE writer = me AND waiting AND key <> ALL (deferred);
    END IF;
    IF deferred <> '{}' THEN
        UPDATE shardfold.key_log SET waiting = true
        WHERE writer = me AND NOT waiting AND key = ANY (deferred) AND (event).step = 'CHECK';
    END IF;
    RETURN QUERY
    WITH drained AS (DELETE FROM shardfold.key_log WHERE writer = me AND NOT waiting RETURNING *),
    once AS (SELECT end_id, event, min(position) AS position FROM drained GROUP BY end_id, event)
    SELECT e.key, (event).kind, (event).step, (event).bucket,
        CASE WHEN has_table_privilege(caller, c.oid, 'SELECT')
            AND (NOT relrowsecurity OR NOT relforcerowsecurity AND pg_has_role(caller, relowner, 'USAGE'))
            THEN (event).shown END,
        shardfold.seal_event(e.secret, event)
    FROM once JOIN shardfold.key_end e ON e.id = end_id JOIN pg_class c ON c.oid = e.relation
    ORDER BY (event).step <> 'ACT', position;
END $$;

-- Step 3.
CREATE FUNCTION shardfold.require_keys_settled() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
BEGIN
    IF EXISTS (SELECT FROM shardfold.key_log WHERE writer = NEW.writer AND NOT waiting) THEN
        RAISE SQLSTATE '0A001' USING
            MESSAGE = format('rows changed without a check of foreign key %s on the other servers', NEW.key),
            HINT = 'Change the table through the Shardfold driver, and not from a deferred trigger.';
    END IF;
    RETURN NULL;
END $$;

CREATE CONSTRAINT TRIGGER keys_are_settled AFTER INSERT ON shardfold.key_log
    INITIALLY DEFERRED FOR EACH ROW WHEN (NEW.opens_batch) EXECUTE FUNCTION shardfold.require_keys_settled();
ALTER TABLE shardfold.key_log ENABLE ALWAYS TRIGGER keys_are_settled;

-- While an action changes shard keys, rows may be on the wrong node. The driver moves them before the statement ends.
CREATE OR REPLACE FUNCTION shardfold.in_maintenance() RETURNS boolean
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
    RETURN current_setting('shardfold.maintenance', true) IS NOT DISTINCT FROM 'on' AND pg_trigger_depth() = 0
        OR current_setting('shardfold.rekeying', true) IS NOT DISTINCT FROM 'on';
