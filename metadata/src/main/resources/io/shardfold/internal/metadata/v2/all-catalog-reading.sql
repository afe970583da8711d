-- Lets the driver read again only those definitions that have changed, with plans that it has made before.

-- Prepares a query unless the session has it already, with a plan for catalogs of about their present size.
CREATE FUNCTION shardfold.prepare_once(label text, query text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    head pg_catalog.text := pg_catalog.format('PREPARE %I /* %s */ AS ',
        label, pg_catalog.round(pg_catalog.ln(pg_catalog.pg_relation_size('pg_catalog.pg_depend'))));
    fits boolean := (SELECT pg_catalog.starts_with(statement, head) FROM pg_catalog.pg_prepared_statements
                     WHERE name OPERATOR(pg_catalog.=) label);
BEGIN
    IF NOT fits THEN
        EXECUTE pg_catalog.format('DEALLOCATE %I', label);
    END IF;
    IF fits IS NOT TRUE THEN
        EXECUTE pg_catalog.concat(head, query);
    END IF;
END $$;

-- Every change to a row gives it another place or another writer.
CREATE FUNCTION shardfold.row_version(source oid, place tid, writer xid) RETURNS int8 LANGUAGE sql STABLE
RETURN hashtidextended(place, (source::int8 << 32) + writer::text::int8);

-- For each of the users' relations, types and routines, a number that changes with its definition or that of a part.
-- Object 0 stands for all else that a printed definition depends on. "database" tells this database from any other.
CREATE FUNCTION shardfold.object_versions(OUT database text, OUT objects int8[], OUT versions int8[])
LANGUAGE plpgsql STABLE SECURITY DEFINER
SET search_path = pg_catalog, pg_temp SET jit = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    here oid := (SELECT oid FROM pg_database WHERE datname = current_database());
    ignored oid[] := ARRAY(SELECT oid FROM pg_namespace
        WHERE nspname IN ('pg_toast', 'shardfold', 'shardfold_owners') OR pg_is_other_temp_schema(oid));
    chance int8 := uuid_hash_extended(gen_random_uuid(), 0);
    noted oid[];
    notes int8[];
BEGIN
    database := concat_ws(':', extract(epoch FROM pg_postmaster_start_time()), current_setting('port'), here);
    IF (SELECT node_id FROM shardfold.member) = 0 THEN
        SELECT array_agg(relation::oid), array_agg(shardfold.row_version(tableoid, ctid, xmin)) INTO noted, notes
        FROM (SELECT relation, tableoid, ctid, xmin FROM shardfold.placement
              UNION ALL SELECT relation, tableoid, ctid, xmin FROM shardfold.claimed_index
              UNION ALL SELECT relation, tableoid, ctid, xmin FROM shardfold.crossing_key) own;
    ELSE
        SELECT array_agg(objoid), array_agg(shardfold.row_version(tableoid, ctid, xmin)) INTO noted, notes
        FROM pg_description WHERE objoid >= 16384;
    END IF;
    WITH stored (object, listed, source, place, writer) AS (
        SELECT oid, true, tableoid, ctid, xmin FROM pg_class
            WHERE oid >= 16384 AND relpersistence <> 't' AND relnamespace <> ALL (ignored)
        UNION ALL SELECT oid, true, tableoid, ctid, xmin FROM pg_type
            WHERE oid >= 16384 AND (typelem = 0 OR typarray <> 0) AND typnamespace <> ALL (ignored)
                AND (typrelid = 0 OR typrelid IN (SELECT oid FROM pg_class WHERE relkind = 'c' AND oid >= 16384))
        UNION ALL SELECT oid, true, tableoid, ctid, xmin FROM pg_proc WHERE oid >= 16384 AND pronamespace <> ALL (ignored)
        UNION ALL SELECT attrelid, false, tableoid, ctid, xmin FROM pg_attribute WHERE attnum > 0 AND attrelid >= 16384
        UNION ALL SELECT adrelid, false, tableoid, ctid, xmin FROM pg_attrdef
        UNION ALL SELECT greatest(conrelid, contypid), false, tableoid, ctid, xmin FROM pg_constraint WHERE oid >= 16384
        UNION ALL SELECT indrelid, false, tableoid, ctid, xmin FROM pg_index WHERE indrelid >= 16384
        UNION ALL SELECT tgrelid, false, tableoid, ctid, xmin FROM pg_trigger
        UNION ALL SELECT polrelid, false, tableoid, ctid, xmin FROM pg_policy
        UNION ALL SELECT ev_class, false, tableoid, ctid, xmin FROM pg_rewrite WHERE ev_class >= 16384
        UNION ALL SELECT stxrelid, false, tableoid, ctid, xmin FROM pg_statistic_ext
        UNION ALL SELECT seqrelid, false, tableoid, ctid, xmin FROM pg_sequence
        UNION ALL SELECT enumtypid, false, tableoid, ctid, xmin FROM pg_enum
        UNION ALL SELECT unnest(ARRAY[inhrelid, inhparent]), false, tableoid, ctid, xmin FROM pg_inherits
        UNION ALL SELECT 0::oid, true, * FROM (
            SELECT tableoid, ctid, xmin FROM pg_database WHERE oid = here
            UNION ALL SELECT tableoid, ctid, xmin FROM pg_db_role_setting WHERE setdatabase = here
            UNION ALL SELECT tableoid, ctid, xmin FROM pg_namespace WHERE nspname !~ '^pg_'
            UNION ALL SELECT tableoid, ctid, xmin FROM pg_extension
            UNION ALL SELECT tableoid, ctid, xmin FROM pg_depend WHERE refclassid = 'pg_extension'::regclass
            UNION ALL SELECT tableoid, ctid, xmin FROM pg_language
            UNION ALL SELECT tableoid, ctid, xmin FROM pg_am
            UNION ALL SELECT tableoid, ctid, xmin FROM pg_cast WHERE oid >= 16384
            UNION ALL SELECT tableoid, ctid, xmin FROM pg_collation WHERE oid >= 16384
            UNION ALL SELECT tableoid, ctid, xmin FROM pg_operator WHERE oid >= 16384
            UNION ALL SELECT tableoid, ctid, xmin FROM pg_opclass WHERE oid >= 16384
            UNION ALL SELECT tableoid, ctid, xmin FROM pg_ts_parser
            UNION ALL SELECT tableoid, ctid, xmin FROM pg_ts_template
            UNION ALL SELECT tableoid, ctid, xmin FROM pg_ts_dict
            UNION ALL SELECT tableoid, ctid, xmin FROM pg_ts_config
            UNION ALL SELECT tableoid, ctid, xmin FROM pg_ts_config_map WHERE mapcfg >= 16384) rest
    ), part (object, listed, version) AS (
        SELECT object, listed, shardfold.row_version(source, place, writer) FROM stored
        UNION ALL SELECT unnest(noted), false, unnest(notes)
        UNION ALL SELECT 0::oid, true, hashtextextended(rolname, oid::int8) FROM pg_roles
        UNION ALL SELECT 0::oid, true, hashtextextended(setting || current_setting(setting), 0)
            FROM unnest('{quote_all_identifiers, standard_conforming_strings, IntervalStyle, bytea_output, lc_monetary}'::text[]) setting
        -- What the names in a temporary view mean can change while the view does not.
        UNION ALL SELECT oid, true, chance FROM pg_class
            WHERE pg_my_temp_schema() <> 0 AND relnamespace = pg_my_temp_schema() AND relkind = 'v'
    )
    SELECT array_agg(object::int8), array_agg(version) INTO objects, versions
    FROM (SELECT object, bit_xor(version) AS version FROM part GROUP BY object HAVING bool_or(listed)) whole;
END $$;

-- These objects, and all other tables of their partition trees. It locks none.
CREATE FUNCTION shardfold.with_partition_trees(objects oid[]) RETURNS oid[]
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    roots oid[] := ARRAY(SELECT DISTINCT root FROM unnest(objects) object, pg_partition_root(object) root WHERE root IS NOT NULL);
BEGIN
    IF roots = '{}' THEN
        RETURN objects;
    END IF;
    RETURN objects || roots || ARRAY(SELECT oid FROM pg_class WHERE relispartition AND pg_partition_root(oid) = ANY (roots));
END $$;

-- The objects whose printed definitions may have changed along with these: whatever uses them at any depth, and the
-- relations that those are parts of. OFFSET 0 keeps each step a look-up in an index.
CREATE FUNCTION shardfold.affected_by(changed oid[]) RETURNS SETOF oid
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET jit = off SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN QUERY
    WITH RECURSIVE reached (class, id) AS (
        SELECT class::oid, id
        FROM unnest(shardfold.with_partition_trees(changed)) id, unnest('{pg_class, pg_type, pg_proc}'::regclass[]) class
        UNION
        SELECT step.* FROM reached, LATERAL (
            SELECT classid, objid FROM pg_depend WHERE refclassid = class AND refobjid = id
            UNION ALL
            SELECT refclassid, refobjid FROM pg_depend
            WHERE classid = class AND objid = id AND (deptype = 'i' OR deptype = 'a' AND refclassid = 'pg_type'::regclass)
            OFFSET 0) step)
    SELECT unnest(shardfold.with_partition_trees(array_agg(DISTINCT object)))
    FROM reached, LATERAL (
        SELECT id
        UNION ALL
        SELECT refobjid FROM pg_depend WHERE classid = class AND objid = id AND deptype = 'a' AND refclassid = 'pg_class'::regclass
        OFFSET 0) wholes (object);
END $$;
