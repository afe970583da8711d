DROP FUNCTION shardfold.register_claimed_indexes(regclass[]);

-- Makes shardfold.claimed_index list these indexes and no others of the tables "among", or with NULL of any table. It says
-- whether that changes the map. An index whose claims may no longer fit its rows gets a new id, and so new claims. Only a
-- table's owner can add or remove one that still exists.
CREATE FUNCTION shardfold.register_claimed_indexes(wanted regclass[], among oid[] DEFAULT NULL) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    changed boolean;
    added regclass;
    tables oid[] := coalesce(among, ARRAY(SELECT relation::oid FROM shardfold.claimed_index));
BEGIN
    UPDATE shardfold.claimed_index x SET index_name = c.relname
    FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid
    WHERE x.relation = ANY (tables) AND i.indexrelid = x.last_oid AND i.indrelid = x.relation AND c.relname <> x.index_name
      AND NOT EXISTS (SELECT FROM shardfold.claimed_indexes WHERE key_id = x.key_id)
      AND NOT EXISTS (SELECT FROM shardfold.claimed_indexes WHERE index = c.oid);
    changed := FOUND;

    -- A new OID from this transaction means a new definition or a change of type, which may have rewritten the values.
    -- One from an earlier transaction means a restore or REINDEX CONCURRENTLY.
    DELETE FROM shardfold.claimed_index WHERE relation = ANY (tables) AND key_id NOT IN (
        SELECT x.key_id
        FROM shardfold.claimed_index x
        JOIN shardfold.claimed_indexes k USING (key_id)
        JOIN pg_index i ON i.indexrelid = k.index
        JOIN pg_class t ON t.oid = x.relation
        WHERE x.relation = ANY (tables) AND (i.indexrelid = x.last_oid OR age(i.xmin) > 0)
          AND (x.enum_labels = '{}' OR x.enum_labels <@ shardfold.enum_labels(k.index))
          AND (k.index = ANY (wanted) OR NOT pg_has_role(shardfold.caller(), t.relowner, 'USAGE')));
    changed := changed OR FOUND;

    UPDATE shardfold.claimed_index x SET last_oid = k.index, enum_labels = shardfold.enum_labels(k.index)
    FROM shardfold.claimed_indexes k
    WHERE x.relation = ANY (tables) AND k.key_id = x.key_id
      AND (x.last_oid, x.enum_labels) <> (k.index, shardfold.enum_labels(k.index));

    FOR added IN SELECT unnest(wanted) EXCEPT SELECT index FROM shardfold.claimed_indexes WHERE index = ANY (wanted) LOOP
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
