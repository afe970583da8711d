-- The unique indexes that are kept across nodes by claims. An index that is rebuilt, as by a change of type, has a new
-- OID, and so gets a new id and new claims.
CREATE TABLE shardfold.claimed_index (
    key_id bigint PRIMARY KEY,
    index regclass NOT NULL UNIQUE,
    enum_labels text[] NOT NULL
);
GRANT SELECT ON shardfold.claimed_index TO PUBLIC;

-- Claims know an enum value by its label, so renaming a label outdates them.
CREATE FUNCTION shardfold.enum_labels(index regclass) RETURNS text[]
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT ARRAY(
        SELECT DISTINCT e.enumlabel::text
        FROM pg_attribute a
        JOIN pg_type t ON t.oid = shardfold.base_type(a.atttypid)
        JOIN pg_enum e ON e.enumtypid IN (t.oid, shardfold.base_type(t.typelem))
        WHERE a.attrelid = index ORDER BY 1)
$$;

-- Makes the table above list these indexes. It changes only what the caller owns, and says whether an id changed.
CREATE FUNCTION shardfold.register_claimed_indexes(wanted regclass[]) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    changed boolean;
    added regclass;
BEGIN
    DELETE FROM shardfold.claimed_index
    WHERE NOT enum_labels <@ shardfold.enum_labels(index)
       OR index <> ALL (wanted) AND NOT EXISTS (
           SELECT FROM pg_class WHERE oid = index AND NOT pg_has_role(shardfold.caller(), relowner, 'USAGE'));
    changed := FOUND;
    UPDATE shardfold.claimed_index SET enum_labels = shardfold.enum_labels(index)
    WHERE enum_labels <> shardfold.enum_labels(index);
    FOR added IN SELECT unnest(wanted) EXCEPT SELECT index FROM shardfold.claimed_index LOOP
        PERFORM shardfold.require_owner(added);
        -- Random, so that nobody can take the id on a node first.
        INSERT INTO shardfold.claimed_index
        VALUES ((uuid_hash_extended(gen_random_uuid(), 0) & 9223372036854775807) | 1, added, shardfold.enum_labels(added));
        changed := true;
    END LOOP;
    RETURN changed;
END $$;

-- The key columns of an index, with what decides when two of their values are equal. "type" is the type whose
-- equality applies, and "element" that of an array's or a range's elements. Names outside pg_catalog are qualified.
CREATE FUNCTION shardfold.index_parts(index regclass)
RETURNS TABLE (expression text, label text, type text, element text, loose_collation text, own_equality boolean)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET quote_all_identifiers = off
SET standard_conforming_strings = on SET intervalstyle = 'postgres' SET extra_float_digits = 3 SET timezone = 'UTC' AS $$
    SELECT pg_get_indexdef(index, a.attnum, false), pg_get_indexdef(index, a.attnum, true),
           CASE t.typtype WHEN 'e' THEN 'anyenum' ELSE t.typname END,
           CASE e.typtype WHEN 'e' THEN 'anyenum' ELSE e.typname END,
           (SELECT format('%s.%I', collnamespace::regnamespace, collname) FROM pg_collation
            WHERE oid = i.indcollation[a.attnum - 1] AND NOT collisdeterministic),
           o.oid < 16384 AND t.typtype <> 'c' OR t.typname = 'citext' AND o.opcname IN ('citext_ops', 'citext_pattern_ops')
    FROM pg_index i
    JOIN pg_attribute a ON a.attrelid = i.indexrelid AND a.attnum <= i.indnkeyatts
    JOIN pg_opclass o ON o.oid = i.indclass[a.attnum - 1]
    JOIN pg_type t ON t.oid = CASE WHEN (SELECT typtype = 'p' FROM pg_type WHERE oid = o.opcintype)
                                   THEN shardfold.base_type(a.atttypid) ELSE o.opcintype END
    LEFT JOIN pg_type e ON e.oid = shardfold.base_type(coalesce(
        (SELECT rngsubtype FROM pg_range WHERE t.oid IN (rngtypid, rngmultitypid)),
        CASE WHEN t.typcategory = 'A' THEN t.typelem END))
    WHERE i.indexrelid = index
    ORDER BY a.attnum
$$;

CREATE FUNCTION shardfold.index_predicate(index regclass) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET quote_all_identifiers = off
SET standard_conforming_strings = on SET intervalstyle = 'postgres' SET extra_float_digits = 3 SET timezone = 'UTC' AS $$
    SELECT coalesce(pg_get_expr(indpred, indrelid), 'true') FROM pg_index WHERE indexrelid = index
$$;
