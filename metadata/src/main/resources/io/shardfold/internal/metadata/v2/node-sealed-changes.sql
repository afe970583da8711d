-- A node's half of all-sealed-changes.sql.

-- Rows are in text form. An insert has no old row, a delete no new one, and a TRUNCATE neither.
CREATE TYPE shardfold.row_change AS (copy regclass, old_row text, new_row text);

-- The statement that makes a change, with the old row as $1 and the new as $2. An update stays an update of only what
-- changed, so that foreign keys act as they would on one server. It depends on no search path.
CREATE FUNCTION shardfold.change_sql(change shardfold.row_change) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    name text := change.copy;
    columns name[] := ARRAY(SELECT attname FROM pg_attribute
        WHERE attrelid = change.copy AND attnum > 0 AND NOT attisdropped AND attgenerated = '' ORDER BY attnum);
    writer text := CASE WHEN shardfold.holds_xml((SELECT reltype FROM pg_class WHERE oid = change.copy))
        THEN 'shardfold.faithful_text' ELSE 'pg_catalog.concat' END;
    place text := format('ctid OPERATOR(pg_catalog.=) (SELECT r.ctid FROM %1$s r WHERE %2$s'
        ' %3$s(r.*) OPERATOR(pg_catalog.=) %3$s($1::%1$s) LIMIT 1)', name,
        (SELECT string_agg(format('r.%1$I OPERATOR(pg_catalog.=) ($1::%2$s).%1$I AND ', attname, name), '')
         FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY (conkey)
         WHERE conrelid = change.copy AND contype = 'p' AND atttypid < 16384), writer);
    targets text;
    sources text;
BEGIN
    IF change.new_row IS NULL THEN
        RETURN CASE WHEN change.old_row IS NULL THEN 'TRUNCATE ' || name ELSE format('DELETE FROM %s WHERE %s', name, place) END;
    END IF;
    IF change.old_row IS NOT NULL THEN
        EXECUTE format('SELECT array_remove(ARRAY[%s]::name[], NULL) FROM (SELECT $1::%2$s, $2::%2$s) c (was, becomes)',
            (SELECT string_agg(format('CASE WHEN concat(ROW((was).%1$I), %2$s((was).%1$I))'
                ' <> concat(ROW((becomes).%1$I), %2$s((becomes).%1$I)) THEN %1$L END', c, writer), ', ')
             FROM unnest(columns) c), name)
        INTO columns USING change.old_row, change.new_row;
    END IF;
    SELECT string_agg(quote_ident(c), ', '), string_agg(format('($2::%s).%I', name, c), ', ') INTO targets, sources
    FROM unnest(columns) c;
    RETURN CASE
        WHEN change.old_row IS NULL THEN format('INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE VALUES (%s)', name, targets, sources)
        WHEN targets IS NULL THEN 'SELECT'
        ELSE format('UPDATE %s SET (%s) = ROW(%s) WHERE %s', name, targets, sources, place) END;
END $$;

-- Makes changes with the caller's rights. Home logs them from an AFTER trigger, so one that another trigger made can come
-- before the change that it follows. It then finds no row, or a taken key, and waits for the next round.
CREATE FUNCTION shardfold.repeat_changes(changes shardfold.row_change[], trigger_path text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET extra_float_digits = 3 SET DateStyle = 'ISO'
SET IntervalStyle = 'postgres' SET lc_monetary = 'C' SET xmloption = content SET array_nulls = on AS $$
DECLARE
    change shardfold.row_change;
    waiting shardfold.row_change[];
    statement text;
    changed bigint;
BEGIN
    WHILE cardinality(changes) > 0 LOOP
        waiting := '{}';
        FOREACH change IN ARRAY changes LOOP
            statement := shardfold.change_sql(change);
            BEGIN
                PERFORM set_config('search_path', trigger_path, true);
                EXECUTE statement USING change.old_row, change.new_row;
                GET DIAGNOSTICS changed = ROW_COUNT;
                PERFORM pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);
            EXCEPTION WHEN unique_violation THEN
                changed := 0;
            END;
            IF changed = 0 AND num_nulls(change.old_row, change.new_row) < 2 THEN
                waiting := array_append(waiting, change);
            END IF;
        END LOOP;
        IF cardinality(waiting) = cardinality(changes) THEN
            RAISE object_not_in_prerequisite_state USING
                MESSAGE = format('a change cannot be repeated row by row on the copy of reference table %s', change.copy),
                HINT = 'Make it as a role that may read and write the whole table.';
        END IF;
        changes := waiting;
    END LOOP;
END $$;

-- Opens sealed changes to one reference table, and makes them. The owner's checks and triggers must not run as the
-- catalog's owner, and a SECURITY DEFINER function cannot set a role. So it makes a passing function of the owner's.
CREATE FUNCTION shardfold.apply_sealed_changes(sealed text[]) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET array_nulls = on AS $$
DECLARE
    secret uuid := (SELECT c.secret FROM shardfold.clock c);
    changes shardfold.row_change[];
    root pg_class;
    as_owner text;
BEGIN
    IF EXISTS (SELECT FROM unnest(sealed) digits, decode(digits, 'hex') bytes
               WHERE substr(bytes, 1, 32) IS DISTINCT FROM shardfold.signature(secret, substr(bytes, 33))
                  OR bytes IS NULL) THEN
        RAISE insufficient_privilege USING MESSAGE = 'a copy of a reference table can change only together with home';
    END IF;
    changes := ARRAY(
        SELECT ROW(parts[1], parts[2], parts[3])::shardfold.row_change
        FROM unnest(sealed) WITH ORDINALITY u (digits, position), decode(digits, 'hex') bytes,
            CAST(convert_from(shardfold.cipher(secret, substr(bytes, 33, 16), substr(bytes, 49)), getdatabaseencoding()) AS text[]) parts
        ORDER BY position);
    SELECT * INTO STRICT root FROM pg_class
    WHERE oid IN (SELECT coalesce(pg_partition_root(copy), copy) FROM unnest(changes))
      AND oid IN (SELECT tgrelid FROM pg_trigger WHERE tgname = 'shardfold_reference');

    IF pg_get_userbyid(root.relowner) = current_user THEN
        PERFORM shardfold.repeat_changes(changes, root.relnamespace::regnamespace || ', pg_temp');
    ELSIF NOT (pg_has_role(root.relowner, 'USAGE') AND has_schema_privilege(root.relnamespace, 'CREATE')
            AND (has_schema_privilege(root.relowner, root.relnamespace, 'CREATE')
                 OR (SELECT rolsuper FROM pg_roles WHERE rolname = current_user))) THEN
        RAISE SQLSTATE '0A001' USING
            MESSAGE = format('role %I cannot repeat its change on the copies of reference table %s, and %I cannot do so as the owner',
                shardfold.caller(), root.oid::regclass, current_user),
            HINT = format('Run GRANT %1$s TO %2$I, and GRANT CREATE ON SCHEMA %3$s TO %1$s.',
                root.relowner::regrole, current_user, root.relnamespace::regnamespace);
    ELSE
        as_owner := format('%s.shardfold_%s', root.relnamespace::regnamespace, md5(gen_random_uuid()::text));
        EXECUTE format('CREATE FUNCTION %1$s(shardfold.row_change[], text) RETURNS void LANGUAGE sql SECURITY DEFINER'
            ' RETURN shardfold.repeat_changes($1, $2); ALTER FUNCTION %1$s OWNER TO %2$s', as_owner, root.relowner::regrole);
        EXECUTE format('SELECT %s($1, $2)', as_owner) USING changes, root.relnamespace::regnamespace || ', pg_temp';
        EXECUTE 'DROP FUNCTION ' || as_owner;
    END IF;
END $$;
