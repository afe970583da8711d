-- What the driver asks of a server when it runs PL/pgSQL itself.

CREATE FUNCTION shardfold.type_name(type oid, modifier int) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog RETURN format_type(type, modifier);

-- Whether an argument of one type can be given to a parameter of another.
CREATE FUNCTION shardfold.is_coercible(given oid, wanted oid) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN given = wanted
        OR EXISTS (SELECT FROM pg_cast WHERE castsource = given AND casttarget = wanted AND castcontext = 'i')
        OR (SELECT CASE WHEN g.typtype = 'd' THEN shardfold.is_coercible(g.typbasetype, wanted)
                        WHEN w.typtype = 'd' THEN shardfold.is_coercible(given, w.typbasetype)
                        WHEN g.typcategory = 'A' AND w.typcategory = 'A' THEN shardfold.is_coercible(g.typelem, w.typelem)
                        ELSE g.typname = 'record' AND w.typtype = 'c' END
            FROM pg_type g, pg_type w WHERE g.oid = given AND w.oid = wanted);
END $$;

-- The value as an assignment in PL/pgSQL converts it to the type of the model.
CREATE FUNCTION shardfold.assigned_value(value anycompatible, model anyelement) RETURNS anyelement
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN value;
END $$;

-- The text as the input function of the model's type reads it, whatever cast from text there may be.
CREATE FUNCTION shardfold.text_as(value text, model anyelement) RETURNS anyelement LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
BEGIN
    model := pg_catalog.textout(value);
    RETURN model;
END $$;

-- The same, and NULL for a text that is no such value.
CREATE OR REPLACE FUNCTION shardfold.read_or_null(value text, sample anyelement) RETURNS anyelement
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN shardfold.text_as(value, sample);
EXCEPTION WHEN data_exception THEN
    RETURN NULL;
END $$;

-- Whether a domain, or one under it, has a check that is NOT VALID.
CREATE FUNCTION shardfold.has_unchecked_values(domain oid) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN domain <> 0 AND (EXISTS (SELECT FROM pg_constraint WHERE contypid = domain AND NOT convalidated)
        OR shardfold.has_unchecked_values((SELECT typbasetype FROM pg_type WHERE oid = domain)));
END $$;

CREATE FUNCTION shardfold.array_slices(whole anyarray, dimensions int) RETURNS SETOF anyarray
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    part whole%TYPE;
BEGIN
    CASE dimensions
        WHEN 1 THEN FOREACH part SLICE 1 IN ARRAY whole LOOP RETURN NEXT part; END LOOP;
        WHEN 2 THEN FOREACH part SLICE 2 IN ARRAY whole LOOP RETURN NEXT part; END LOOP;
        WHEN 3 THEN FOREACH part SLICE 3 IN ARRAY whole LOOP RETURN NEXT part; END LOOP;
        WHEN 4 THEN FOREACH part SLICE 4 IN ARRAY whole LOOP RETURN NEXT part; END LOOP;
        WHEN 5 THEN FOREACH part SLICE 5 IN ARRAY whole LOOP RETURN NEXT part; END LOOP;
        ELSE FOREACH part SLICE 6 IN ARRAY whole LOOP RETURN NEXT part; END LOOP;
    END CASE;
END $$;

-- The SQLSTATE of a condition such as unique_violation.
CREATE FUNCTION shardfold.condition_state(condition text) RETURNS text LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    RAISE USING ERRCODE = condition;
EXCEPTION WHEN OTHERS OR query_canceled OR assert_failure THEN
    RETURN SQLSTATE;
END $$;

CREATE FUNCTION shardfold.unused_cursor_name() RETURNS refcursor LANGUAGE plpgsql AS $$
DECLARE
    unnamed refcursor;
BEGIN
    OPEN unnamed FOR SELECT;
    CLOSE unnamed;
    RETURN unnamed;
END $$;

-- Stands for a call whose result the driver has yet to supply, and tells it so: once for the same arguments, and at
-- most a thousand times in a round. It is STABLE as the calls that it stands for are.
CREATE FUNCTION shardfold.request_call(round text, site int, arguments text) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    requested text := current_setting('shardfold.requested', true);
    mark text := ' ' || to_hex(hashtextextended(arguments, site));
BEGIN
    IF starts_with(requested, round) IS NOT TRUE THEN
        requested := round;
    END IF;
    IF length(requested) < 17000 AND strpos(requested, mark) = 0 THEN
        PERFORM set_config('shardfold.requested', requested || mark, true);
        RAISE INFO SQLSTATE 'SF001' USING MESSAGE = site, DETAIL = arguments;
    END IF;
    RETURN NULL;
END $$;
