-- Values pass between servers as text. The output function of xml rewrites a value's declaration, or drops it or a leading
-- line break, though a cast to text shows that the value has them. So what holds xml is written out by faithful_text.

-- Whether a type is xml, or is made of it at any depth. 142 and 143 are xml and xml[], and users' types start at 16384.
CREATE FUNCTION shardfold.holds_xml(type oid) RETURNS boolean
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF type < 16384 THEN
        RETURN type IN (142, 143);
    END IF;
    RETURN EXISTS (
        SELECT FROM (SELECT coalesce(atttypid, greatest(typelem, typbasetype))
                     FROM pg_type t LEFT JOIN pg_attribute ON attrelid = typrelid AND attnum > 0
                     WHERE t.oid = type OFFSET 0) parts (part)
        WHERE CASE WHEN part < 16384 THEN part IN (142, 143) ELSE shardfold.holds_xml(part) END);
END $$;

-- The text from which the input function of a value's type makes that same value. It runs no cast that a user has defined.
-- Triggers call it for each row, so the last type that had no xml is noted, for as long as the statement runs.
CREATE FUNCTION shardfold.faithful_text(value anyelement) RETURNS text LANGUAGE plpgsql STABLE STRICT AS $$
DECLARE
    note pg_catalog.text := pg_catalog.concat(
        pg_catalog.pg_typeof(value)::pg_catalog.oid, pg_catalog.timestamptz_send(pg_catalog.statement_timestamp()));
BEGIN
    IF pg_catalog.current_setting('shardfold.without_xml', true) OPERATOR(pg_catalog.=) note THEN
        RETURN pg_catalog.concat(value);
    ELSIF shardfold.holds_xml(pg_catalog.pg_typeof(value)) THEN
        RETURN shardfold.text_with_xml(value);
    END IF;
    PERFORM pg_catalog.set_config('shardfold.without_xml', note, true);
    RETURN pg_catalog.concat(value);
END $$;

-- The same for a value that is known to hold xml.
CREATE FUNCTION shardfold.text_with_xml(value anyelement) RETURNS text
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    base pg_type := (SELECT t FROM pg_type t WHERE t.oid = shardfold.base_type(pg_typeof(value)));
    result text;
BEGIN
    IF base.typrelid <> 0 THEN
        EXECUTE (
            SELECT format('SELECT concat(ROW(%s))', string_agg(format(
                CASE WHEN shardfold.holds_xml(atttypid) THEN 'shardfold.text_with_xml(($1).%I)' ELSE '($1).%I' END, attname),
                ', ' ORDER BY attnum))
            FROM pg_attribute WHERE attrelid = base.typrelid AND attnum > 0 AND NOT attisdropped)
        INTO result USING value;
        RETURN result;
    ELSIF base.typelem = 0 THEN
        RETURN value::text;
    ELSIF cardinality(value) = 0 THEN
        RETURN '{}';
    END IF;
    -- An array of the same shape, such as [0:1]={%s,%s}, is the pattern for the elements, each quoted as in an array.
    RETURN format(
        (SELECT concat(array_fill('%s'::text, array_agg(array_length(value, d) ORDER BY d), array_agg(array_lower(value, d) ORDER BY d)))
         FROM generate_series(1, array_ndims(value)) d),
        VARIADIC ARRAY(SELECT left(right(concat(ARRAY[shardfold.text_with_xml(element)]), -1), -1) FROM (SELECT unnest(value)) e (element)));
END $$;
