-- The unique indexes that are kept across nodes by claims. An index is known by its name, since a restore loads this
-- table before it creates any index. The OID that it last had only helps to notice a rename or a rebuild.
CREATE TABLE shardfold.claimed_index (
    key_id bigint PRIMARY KEY,
    relation regclass NOT NULL,
    index_name name NOT NULL,
    last_oid oid NOT NULL,
    enum_labels text[] NOT NULL,
    UNIQUE (relation, index_name)
);

CREATE VIEW shardfold.claimed_indexes AS
SELECT x.key_id, i.indexrelid::regclass AS index
FROM shardfold.claimed_index x
JOIN pg_index i ON i.indrelid = x.relation
JOIN pg_class c ON c.oid = i.indexrelid AND c.relname = x.index_name;
GRANT SELECT ON shardfold.claimed_index, shardfold.claimed_indexes TO PUBLIC;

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

-- Makes the table above list these indexes, and says whether that changes the map. An index whose claims may no longer
-- fit its rows gets a new id, and so new claims. Only a table's owner can add or remove one that still exists.
CREATE FUNCTION shardfold.register_claimed_indexes(wanted regclass[]) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    changed boolean;
    added regclass;
BEGIN
    UPDATE shardfold.claimed_index x SET index_name = c.relname
    FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid
    WHERE i.indexrelid = x.last_oid AND i.indrelid = x.relation
      AND NOT EXISTS (SELECT FROM shardfold.claimed_indexes WHERE key_id = x.key_id OR index = c.oid);
    changed := FOUND;

    -- A new OID from this transaction means a new definition or a change of type, which may have rewritten the values.
    -- One from an earlier transaction means a restore or REINDEX CONCURRENTLY.
    DELETE FROM shardfold.claimed_index WHERE key_id NOT IN (
        SELECT x.key_id
        FROM shardfold.claimed_index x
        JOIN shardfold.claimed_indexes k USING (key_id)
        JOIN pg_index i ON i.indexrelid = k.index
        JOIN pg_class t ON t.oid = x.relation
        WHERE (i.indexrelid = x.last_oid OR age(i.xmin) > 0)
          AND (x.enum_labels = '{}' OR x.enum_labels <@ shardfold.enum_labels(k.index))
          AND (k.index = ANY (wanted) OR NOT pg_has_role(shardfold.caller(), t.relowner, 'USAGE')));
    changed := changed OR FOUND;

    UPDATE shardfold.claimed_index x SET last_oid = k.index, enum_labels = shardfold.enum_labels(k.index)
    FROM shardfold.claimed_indexes k
    WHERE k.key_id = x.key_id AND (x.last_oid, x.enum_labels) <> (k.index, shardfold.enum_labels(k.index));

    FOR added IN SELECT unnest(wanted) EXCEPT SELECT index FROM shardfold.claimed_indexes LOOP
        PERFORM shardfold.require_owner(added);
        -- The id is random, so that nobody can take it on a node first.
        INSERT INTO shardfold.claimed_index
        SELECT (uuid_hash_extended(gen_random_uuid(), 0) & 9223372036854775807) | 1, indrelid, relname, added,
               shardfold.enum_labels(added)
        FROM pg_index JOIN pg_class ON oid = indexrelid WHERE indexrelid = added;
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
