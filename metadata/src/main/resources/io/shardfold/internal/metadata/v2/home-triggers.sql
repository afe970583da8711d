-- Lets home run, for many rows at once, a sharded table's trigger that uses no sharded table. A trigger function cannot
-- be called, so each has a twin with the same code that takes NEW, OLD and the TG_ variables as arguments.
-- In place of current_query() it reads shardfold.query, which the driver sets to the application's statement, and in
-- place of statement_timestamp() the time that all servers share.

CREATE FUNCTION shardfold.twin_name(function oid) RETURNS text LANGUAGE sql STABLE SET search_path = pg_catalog
RETURN 'trigger_' || md5(function::regprocedure::text);

-- The function through which the triggers of a role's SECURITY DEFINER functions get its rights.
CREATE FUNCTION shardfold.firer_name(owner name) RETURNS text LANGUAGE sql IMMUTABLE RETURN 'fire_as_' || md5(owner);

-- One query for all firings. Each names its trigger by its position in the list.
CREATE FUNCTION shardfold.firing_query(triggers oid[]) RETURNS text LANGUAGE sql STABLE SET search_path = pg_catalog
RETURN (
    SELECT 'SELECT ARRAY(SELECT CASE' || string_agg(format(
        ' WHEN which OPERATOR(pg_catalog.=) %s THEN shardfold.faithful_text(shardfold.%I(CAST(new_row AS %3$s), CAST(old_row AS %3$s), %L, %L, %L, event, %L, %L, %8$L, %L, %s, %L))',
        n, shardfold.twin_name(tgfoid), c.reltype::regtype, tgname, CASE tgtype & 2 WHEN 2 THEN 'BEFORE' ELSE 'AFTER' END,
        CASE tgtype & 1 WHEN 1 THEN 'ROW' ELSE 'STATEMENT' END, c.oid, c.relname, s.nspname, tgnargs,
        CASE WHEN tgnargs > 0 THEN format('[0:%s]=%s', tgnargs - 1, shardfold.trigger_arguments(tgargs)) END), '')
        || ' END FROM ROWS FROM (pg_catalog.unnest($1), pg_catalog.unnest($2), pg_catalog.unnest($3), pg_catalog.unnest($4))'
        || ' firing (which, event, old_row, new_row))'
    FROM unnest(triggers) WITH ORDINALITY u (oid, n) JOIN pg_trigger t USING (oid)
    JOIN pg_class c ON c.oid = tgrelid JOIN pg_namespace s ON s.oid = c.relnamespace);

-- Gives what each firing returns. Triggers run under their caller's search path, so nothing here depends on it.
CREATE FUNCTION shardfold.fire(triggers oid[], which int[], events text[], old_rows text[], new_rows text[]) RETURNS text[]
LANGUAGE plpgsql AS $$
DECLARE
    returned pg_catalog.text[];
BEGIN
    EXECUTE shardfold.firing_query(triggers) INTO returned USING which, events, old_rows, new_rows;
    RETURN returned;
END $$;

-- Whether the caller may have these triggers fire with this role's rights. It may if a node has sealed the change, or if
-- it could make them fire like that with a statement that changes nothing.
CREATE FUNCTION shardfold.may_fire(
    owner name, triggers oid[], which int[], events text[], old_rows text[], new_rows text[], seals text[]) RETURNS boolean
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF EXISTS (
        SELECT FROM unnest(which, events, old_rows, new_rows, seals) f (which, event, old_row, new_row, seal)
        CROSS JOIN shardfold.clock
        LEFT JOIN (unnest(triggers) WITH ORDINALITY u (oid, n) JOIN pg_trigger t USING (oid) JOIN pg_proc p ON p.oid = tgfoid) ON n = f.which
        WHERE (prosecdef AND pg_get_userbyid(proowner) = owner AND tgenabled <> 'D'
            AND tgtype & CASE event WHEN 'INSERT' THEN 4 WHEN 'DELETE' THEN 8 WHEN 'UPDATE' THEN 16 WHEN 'TRUNCATE' THEN 32 END <> 0
            AND (seal = shardfold.seal_change(secret, tgrelid::regclass::text, event, old_row, new_row)
                OR pg_has_role(session_user, owner, 'MEMBER')
                OR old_row IS NULL AND CASE tgtype & 1 WHEN 1 THEN tgtype & 2 <> 0 AND event = 'INSERT' ELSE new_row IS NULL END
                    AND has_table_privilege(shardfold.caller(), coalesce(pg_partition_root(tgrelid), tgrelid), event))) IS NOT TRUE) THEN
        RAISE insufficient_privilege USING MESSAGE = format('permission denied to fire triggers as %s for these rows', owner);
    END IF;
    RETURN true;
END $$;

-- Makes the twins and firers that are needed, and drops the others. What it may not make, the driver does without.
CREATE PROCEDURE shardfold.reconcile_twins()
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET check_function_bodies = off SET jit = off AS $$
DECLARE
    fault record;
BEGIN
    FOR fault IN
        WITH used AS (
            SELECT * FROM pg_proc p
            WHERE oid >= 16384 AND prolang = (SELECT oid FROM pg_language WHERE lanname = 'plpgsql') AND pronamespace <> 'shardfold'::regnamespace
                AND (SELECT true FROM pg_depend d, LATERAL (SELECT tgrelid FROM pg_trigger WHERE oid = d.objid OFFSET 0) t,
                        shardfold.placement_of(t.tgrelid)
                     WHERE d.refclassid = p.tableoid AND d.refobjid = p.oid AND d.classid = 'pg_trigger'::regclass AND sharded LIMIT 1)
        ), wanted (name, owner, definition) AS (
            SELECT shardfold.twin_name(oid), current_user, format(
                '(new anyelement, old anyelement, tg_name name, tg_when text, tg_level text, tg_op text, tg_relid oid, tg_relname name,'
                ' tg_table_name name, tg_table_schema name, tg_nargs int, tg_argv text[]) RETURNS anyelement LANGUAGE plpgsql %s AS %L',
                substring(pg_get_functiondef(oid) FROM $re$\n((?: SET [^\n]*\n)+)AS $re$),
                regexp_replace(
                    regexp_replace(prosrc, $re$\m(pg_catalog\.)?current_query\s*\(\s*\)$re$, 'pg_catalog.current_setting(''shardfold.query'')', 'gi'),
                    $re$(?<!\.)\m(pg_catalog\.)?statement_timestamp\s*\(\s*\)$re$, 'shardfold.statement_timestamp()', 'gi'))
            FROM used
            UNION
            SELECT shardfold.firer_name(pg_get_userbyid(proowner)), pg_get_userbyid(proowner),
                '(triggers oid[], which int[], events text[], old_rows text[], new_rows text[], seals text[]) RETURNS text[]'
                ' LANGUAGE sql SECURITY DEFINER RETURN CASE WHEN shardfold.may_fire(current_user, $1, $2, $3, $4, $5, $6)'
                ' THEN shardfold.fire($1, $2, $3, $4, $5) END'
            FROM used WHERE prosecdef
        ), present AS (
            SELECT proname::text AS name, pg_get_userbyid(proowner) AS held_by, obj_description(oid, 'pg_proc') AS digest FROM pg_proc
            WHERE oid >= 16384 AND pronamespace = 'shardfold'::regnamespace AND proname ~ '^(trigger|fire_as)_[0-9a-f]{32}$'
        )
        SELECT * FROM wanted FULL JOIN present USING (name) WHERE (owner, md5(definition)) IS DISTINCT FROM (held_by, digest)
    LOOP
        IF fault.held_by IS NOT NULL THEN
            EXECUTE format('DROP FUNCTION shardfold.%I', fault.name);
        END IF;
        CONTINUE WHEN fault.definition IS NULL;
        BEGIN
            EXECUTE format('CREATE FUNCTION shardfold.%1$I %2$s; GRANT EXECUTE ON FUNCTION shardfold.%1$I TO PUBLIC;'
                           'COMMENT ON FUNCTION shardfold.%1$I IS %3$L', fault.name, fault.definition, md5(fault.definition));
            IF fault.owner <> current_user THEN
                EXECUTE format('GRANT CREATE ON SCHEMA shardfold TO %2$I; ALTER FUNCTION shardfold.%1$I OWNER TO %2$I;'
                               'REVOKE CREATE ON SCHEMA shardfold FROM %2$I', fault.name, fault.owner);
            END IF;
        EXCEPTION WHEN insufficient_privilege THEN
            NULL;
        END;
    END LOOP;
END $$;
