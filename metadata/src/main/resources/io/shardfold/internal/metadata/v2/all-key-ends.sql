-- How a table's owner sets up and removes its end of a crossing foreign key on one server.

-- Records an end and creates its trigger function, which runs with the rights of whoever writes the table.
CREATE FUNCTION shardfold.define_key_end(
    of_key text, of_side text, target regclass, key_secret uuid, requests jsonb, capture text, OUT end_id bigint)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET check_function_bodies = off AS $$
BEGIN
    PERFORM shardfold.require_owner(target);
    INSERT INTO shardfold.key_end
    VALUES (uuid_hash_extended(gen_random_uuid(), 0) & 9223372036854775807, of_key, of_side, target, key_secret, requests)
    ON CONFLICT (key, side, relation) DO UPDATE SET secret = excluded.secret, statements = excluded.statements
    RETURNING id INTO end_id;
    EXECUTE format(
        'CREATE OR REPLACE FUNCTION shardfold.%I() RETURNS trigger LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS %L',
        'key_' || end_id, capture);
END $$;

CREATE FUNCTION shardfold.disarm_key_end(end_id bigint) RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    statement text;
BEGIN
    FOR statement IN
        SELECT format('DROP TRIGGER %I ON %s', tgname, relation)
        FROM shardfold.key_ends JOIN pg_trigger ON tgrelid = relation
        WHERE id = end_id AND tgname ^@ ('shardfold_key_' || end_id || '_')
    LOOP
        EXECUTE statement;
    END LOOP;
END $$;

CREATE FUNCTION shardfold.reject_partial_truncate() RETURNS trigger LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF current_setting('shardfold.maintenance', true) IS DISTINCT FROM 'on' THEN
        RAISE SQLSTATE '0A001' USING MESSAGE = format('rows on other servers may refer to table %s', TG_RELID::regclass),
            HINT = 'Run TRUNCATE through the Shardfold driver, as a statement of its own.';
    END IF;
    RETURN NULL;
END $$;

-- A trigger's event for updates of these columns, or of any if there are none.
CREATE FUNCTION shardfold.update_of(columns text[]) RETURNS text LANGUAGE sql STABLE
    RETURN concat('UPDATE', ' OF ' || (SELECT string_agg(quote_ident(name), ', ') FROM unnest(columns) name));

-- Triggers fire in the order of their names. Like PostgreSQL's own, they do not fire in a replica session.
CREATE FUNCTION shardfold.arm_key_end(end_id bigint, columns text[]) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    own record;
BEGIN
    SELECT relation, side INTO STRICT own FROM shardfold.key_ends WHERE id = end_id;
    PERFORM shardfold.disarm_key_end(end_id);
    EXECUTE format($sql$
        CREATE TRIGGER shardfold_key_%1$s_1 AFTER %3$s ON %2$s FOR EACH ROW EXECUTE FUNCTION shardfold.key_%1$s();
        CREATE TRIGGER shardfold_key_%1$s_2 AFTER %3$s ON %2$s FOR EACH ROW EXECUTE FUNCTION shardfold.log_key_event('%1$s')
        $sql$, end_id, own.relation, CASE own.side WHEN 'CHILD' THEN 'INSERT OR ' ELSE 'DELETE OR ' END || shardfold.update_of(columns));
    IF own.side = 'PARENT' AND (SELECT node_id FROM shardfold.member) <> 0 THEN
        EXECUTE format('CREATE TRIGGER shardfold_key_%s_3 BEFORE TRUNCATE ON %s'
            ' EXECUTE FUNCTION shardfold.reject_partial_truncate()', end_id, own.relation);
    END IF;
    -- A row that an UPDATE moves to another partition fires the AFTER triggers of a DELETE.
    IF own.side = 'PARENT' AND (SELECT relkind = 'p' OR relispartition FROM pg_class WHERE oid = own.relation) THEN
        EXECUTE format('CREATE TRIGGER shardfold_key_%1$s_4 BEFORE UPDATE ON %2$s FOR EACH ROW'
            ' EXECUTE FUNCTION shardfold.key_%1$s()', end_id, own.relation);
    END IF;
END $$;

-- Once the table is dropped, anyone may clean up after it.
CREATE FUNCTION shardfold.forget_key_end(forgotten bigint) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    target regclass := (SELECT relation FROM shardfold.key_ends WHERE id = forgotten);
BEGIN
    PERFORM shardfold.require_owner(target) WHERE target IS NOT NULL;
    DELETE FROM shardfold.key_log WHERE writer = pg_current_xact_id() AND end_id = forgotten;
    IF FOUND AND target IS NOT NULL THEN
        RAISE object_in_use USING MESSAGE = format('cannot change a foreign key of %s because it has pending trigger events', target),
            HINT = 'Commit the writes first, or run SET CONSTRAINTS ALL IMMEDIATE.';
    END IF;
    DELETE FROM shardfold.key_end WHERE id = forgotten;
    EXECUTE format('DROP FUNCTION IF EXISTS shardfold.%I() CASCADE', 'key_' || forgotten);
END $$;

-- Lets the caller and the table's owner create in the schema of errand tables, or takes that back.
CREATE FUNCTION shardfold.lend_errand_schema(target regclass, lend boolean) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    borrower name;
BEGIN
    PERFORM shardfold.require_owner((SELECT oid FROM pg_class WHERE oid = target AND relpersistence <> 't'));
    IF to_regnamespace('shardfold_owners') IS NULL THEN
        CREATE SCHEMA shardfold_owners;
        GRANT USAGE ON SCHEMA shardfold_owners TO PUBLIC;
    END IF;
    FOR borrower IN
        SELECT shardfold.caller() UNION SELECT pg_get_userbyid(relowner) FROM pg_class WHERE oid = target EXCEPT SELECT current_user
    LOOP
        EXECUTE format(CASE WHEN lend THEN 'GRANT CREATE ON SCHEMA shardfold_owners TO %I'
                            ELSE 'REVOKE CREATE ON SCHEMA shardfold_owners FROM %I' END, borrower);
    END LOOP;
END $$;

CREATE FUNCTION shardfold.drop_empty_errand_schema() RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF to_regnamespace('shardfold_owners') IS NOT NULL AND NOT EXISTS (TABLE shardfold.errand_tables) THEN
        DROP SCHEMA shardfold_owners;
    END IF;
END $$;

-- The owners who lack an errand table, each with a table of theirs, and those whose errand table is no longer needed. It
-- lists only roles whose rights the caller has.
CREATE VIEW shardfold.errand_faults AS
SELECT owner, needing, relation AS surplus
FROM (SELECT owner, min(relation::oid) AS needing FROM shardfold.key_ends WHERE owner IS NOT NULL GROUP BY owner) ends
FULL JOIN shardfold.errand_tables USING (owner)
WHERE (needing IS NULL OR relation IS NULL) AND pg_has_role(owner, 'USAGE');
GRANT SELECT ON shardfold.errand_faults TO PUBLIC;

CREATE FUNCTION shardfold.reconcile_errand_tables() RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    fault record;
BEGIN
    FOR fault IN TABLE shardfold.errand_faults LOOP
        IF fault.surplus IS NOT NULL THEN
            EXECUTE format('DROP TABLE %s', fault.surplus);
            CONTINUE;
        END IF;
        PERFORM shardfold.lend_errand_schema(fault.needing, true);
        EXECUTE format($sql$
            CREATE UNLOGGED TABLE %1$s (id uuid PRIMARY KEY, next uuid UNIQUE REFERENCES %1$s ON DELETE SET NULL);
            CREATE TRIGGER shardfold_errand BEFORE UPDATE ON %1$s EXECUTE FUNCTION shardfold.run_errand();
            GRANT SELECT, INSERT (id), DELETE ON %1$s TO PUBLIC;
            ALTER TABLE %1$s OWNER TO %2$s
            $sql$, 'shardfold_owners.errand_' || left(md5(gen_random_uuid()::text), 16), fault.owner::regrole);
        PERFORM shardfold.lend_errand_schema(fault.needing, false);
    END LOOP;
    PERFORM shardfold.drop_empty_errand_schema();
END $$;
