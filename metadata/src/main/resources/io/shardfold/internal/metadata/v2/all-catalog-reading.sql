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

-- The objects that a scoped query must read: those that the driver has named, or else all relations.
CREATE FUNCTION shardfold.scope() RETURNS oid[] LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF current_setting('shardfold.scope') <> '' THEN
        RETURN current_setting('shardfold.scope');
    END IF;
    RETURN ARRAY(SELECT oid FROM pg_class WHERE oid >= 16384);
END $$;

-- What placed_tables() says of these relations, at a cost that does not grow with the others.
CREATE FUNCTION shardfold.placed_among(relations oid[]) RETURNS TABLE (relation oid, sharded boolean, key name)
LANGUAGE plpgsql STABLE ROWS 5
SET search_path = pg_catalog, pg_temp SET jit = off SET enable_seqscan = off SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    IF (SELECT node_id FROM shardfold.member LIMIT 1) = 0 THEN
        RETURN QUERY
        SELECT DISTINCT c.oid, p.kind = 'sharded', p.key_column
        FROM pg_class c, LATERAL (
            SELECT * FROM shardfold.placement own
            WHERE own.relation = ANY (c.oid || ARRAY(SELECT relid::oid FROM pg_partition_ancestors(c.oid))) OFFSET 0) p
        WHERE c.oid = ANY (relations);
    ELSE
        RETURN QUERY
        SELECT conrelid, true, (SELECT attname FROM pg_attribute WHERE attrelid = conrelid AND attnum = conkey[1])
        FROM pg_constraint WHERE conrelid = ANY (relations) AND conname::text = 'shardfold_bucket'
        UNION ALL
        SELECT tgrelid, false, NULL FROM pg_trigger WHERE tgrelid = ANY (relations) AND tgname = 'shardfold_reference';
    END IF;
END $$;

-- The rows outside the system catalogs that are part of a definition: home's placements, and a node's notes on its copies.
DO $$ BEGIN
    IF to_regclass('shardfold.placement') IS NOT NULL THEN
        CREATE VIEW shardfold.noted_rows (object, source, place, writer) AS
        SELECT relation::oid, 21, ctid, xmin FROM shardfold.placement
        UNION ALL SELECT relation::oid, 22, ctid, xmin FROM shardfold.claimed_index
        UNION ALL SELECT relation::oid, 23, ctid, xmin FROM shardfold.crossing_key
        UNION ALL SELECT relation::oid, 24, ctid, xmin FROM shardfold.doubted_key;
    ELSE
        CREATE VIEW shardfold.noted_rows (object, source, place, writer) AS
        SELECT objoid, 21, ctid, xmin FROM pg_description WHERE objoid >= 16384;
    END IF;
END $$;

-- Each stored row that belongs to a relation, a type or a routine. One row of an object is "listed" if the driver reads it.
CREATE VIEW shardfold.definition_rows (object, listed, source, place, writer) AS
WITH ignored AS NOT MATERIALIZED (
    SELECT oid FROM pg_namespace WHERE nspname IN ('pg_toast', 'shardfold', 'shardfold_owners') OR pg_is_other_temp_schema(oid))
SELECT * FROM (
    SELECT oid, relpersistence <> 't' AND relnamespace NOT IN (TABLE ignored), 1, ctid, xmin FROM pg_class
    UNION ALL SELECT oid, (typelem = 0 OR typarray <> 0) AND typnamespace NOT IN (TABLE ignored)
            AND (typrelid = 0 OR (SELECT relkind = 'c' FROM pg_class c WHERE c.oid = typrelid)), 2, ctid, xmin FROM pg_type
    UNION ALL SELECT oid, pronamespace NOT IN (TABLE ignored), 3, ctid, xmin FROM pg_proc
    UNION ALL SELECT attrelid, false, 4, ctid, xmin FROM pg_attribute WHERE attnum > 0
    UNION ALL SELECT adrelid, false, 5, ctid, xmin FROM pg_attrdef
    UNION ALL SELECT conrelid, false, 6, ctid, xmin FROM pg_constraint
    UNION ALL SELECT contypid, false, 7, ctid, xmin FROM pg_constraint
    UNION ALL SELECT indrelid, false, 8, ctid, xmin FROM pg_index
    UNION ALL SELECT tgrelid, false, 9, ctid, xmin FROM pg_trigger
    UNION ALL SELECT polrelid, false, 10, ctid, xmin FROM pg_policy
    UNION ALL SELECT ev_class, false, 11, ctid, xmin FROM pg_rewrite
    UNION ALL SELECT stxrelid, false, 12, ctid, xmin FROM pg_statistic_ext
    UNION ALL SELECT seqrelid, false, 13, ctid, xmin FROM pg_sequence
    UNION ALL SELECT enumtypid, false, 14, ctid, xmin FROM pg_enum
    UNION ALL SELECT inhrelid, false, 15, ctid, xmin FROM pg_inherits
    UNION ALL SELECT inhparent, false, 16, ctid, xmin FROM pg_inherits
    UNION ALL SELECT object, false, source, place, writer FROM shardfold.noted_rows
) stored (object) WHERE object >= 16384;

-- Every change to a row gives it another place or another writer. "origin" is age('3'), which turns an age into a
-- transaction's number far faster than a cast through text.
CREATE FUNCTION shardfold.row_version(source int, place tid, writer xid, origin int8) RETURNS int8 LANGUAGE sql STABLE
RETURN hashtidextended(place, (source::int8 << 34) + origin - age(writer));

-- For each of these objects, or with NULL for all, a number that changes with its definition or that of a part.
CREATE FUNCTION shardfold.object_versions(among oid[]) RETURNS TABLE (object oid, listed boolean, version int8)
LANGUAGE plpgsql STABLE SECURITY DEFINER
SET search_path = pg_catalog, pg_temp SET jit = off SET enable_seqscan = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    origin int8 := age('3'::xid);
BEGIN
    IF among IS NULL THEN
        RETURN QUERY SELECT r.object, bool_or(r.listed), bit_xor(shardfold.row_version(source, place, writer, origin))
        FROM shardfold.definition_rows r GROUP BY 1;
    ELSE
        RETURN QUERY SELECT r.object, bool_or(r.listed), bit_xor(shardfold.row_version(source, place, writer, origin))
        FROM shardfold.definition_rows r WHERE r.object = ANY (among) GROUP BY 1;
    END IF;
END $$;

-- What tells this database from any other.
CREATE FUNCTION shardfold.database_key() RETURNS text LANGUAGE sql STABLE
RETURN concat_ws(':', extract(epoch FROM pg_postmaster_start_time()), current_setting('port'), current_database());

-- One pass over the definitions, which groups nothing.
--   checksum: the exclusive or of all objects' versions.
--   recent:   the objects with a row that was written at or after the transaction "since".
--   horizon:  the "since" that will find whatever this call has not seen written.
--   common:   a version of all else that a printed definition depends on.
-- The pass is left out if this transaction has made it before, has written no definition since, and has seen no other
-- transaction end. The note of that is a local setting, so a rollback to a savepoint takes it along.
CREATE FUNCTION shardfold.survey_definitions(since xid,
    OUT checksum int8, OUT recent int8[], OUT horizon text, OUT common int8, OUT temporary_views int8[])
LANGUAGE plpgsql STABLE SECURITY DEFINER
SET search_path = pg_catalog, pg_temp SET jit = off SET max_parallel_workers_per_gather = 0 SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    here oid := (SELECT oid FROM pg_database WHERE datname = current_database());
    origin int8 := age('3'::xid);
    oldest int := age(since);
    moment text := CASE WHEN current_setting('track_counts')::boolean THEN pg_current_snapshot() || '/' || (
        SELECT sum(pg_stat_get_xact_tuples_inserted(t) + pg_stat_get_xact_tuples_updated(t) + pg_stat_get_xact_tuples_deleted(t))
        FROM unnest('{pg_class, pg_type, pg_proc, pg_attribute, pg_attrdef, pg_constraint, pg_index, pg_trigger, pg_policy,
                pg_rewrite, pg_statistic_ext, pg_sequence, pg_enum, pg_inherits, pg_description}'::regclass[]
            || ARRAY(SELECT to_regclass('shardfold.' || name) FROM unnest('{placement, claimed_index, crossing_key, doubted_key}'::text[]) name)) t) END;
    note text[] := string_to_array(current_setting('shardfold.surveyed', true), ' ');
BEGIN
    IF note[1] = moment THEN
        checksum := note[2];
    ELSE
        SELECT bit_xor(shardfold.row_version(source, place, writer, origin)),
            array_agg(DISTINCT object::int8) FILTER (WHERE age(writer) <= oldest)
        INTO checksum, recent FROM shardfold.definition_rows;
        PERFORM set_config('shardfold.surveyed', moment || ' ' || checksum, true);
    END IF;
    recent := coalesce(recent, '{}');
    horizon := pg_snapshot_xmin(pg_current_snapshot())::xid;

    SELECT bit_xor(version) INTO common FROM (
        SELECT hashtidextended(ctid, (tableoid::int8 << 32) + xmin::text::int8) FROM (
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
            UNION ALL SELECT tableoid, ctid, xmin FROM pg_ts_config_map WHERE mapcfg >= 16384) stored
        UNION ALL SELECT hashtextextended(rolname, oid::int8) FROM pg_roles
        UNION ALL SELECT hashtextextended(setting || current_setting(setting), 0)
            FROM unnest('{quote_all_identifiers, standard_conforming_strings, IntervalStyle, bytea_output, lc_monetary}'::text[]) setting
    ) parts (version);

    temporary_views := ARRAY(
        SELECT objid FROM pg_depend
        WHERE refclassid = 'pg_namespace'::regclass AND refobjid = pg_my_temp_schema() AND classid = 'pg_class'::regclass
            AND (SELECT relkind = 'v' FROM pg_class WHERE oid = objid));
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
    RETURN objects || ARRAY(
        WITH RECURSIVE tree (part) AS (
            SELECT unnest(roots)
            UNION SELECT inhrelid FROM tree, LATERAL (SELECT inhrelid FROM pg_inherits WHERE inhparent = part OFFSET 0) below)
        TABLE tree);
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
