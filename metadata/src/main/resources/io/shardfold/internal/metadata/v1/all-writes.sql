-- What a write needs when the driver has split it up or rewritten it.

-- The CHECK OPTION of a view, for a statement that went straight to the view's table.
CREATE FUNCTION shardfold.check_option(passes boolean, view_name text) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT passes THEN
        RAISE with_check_option_violation USING MESSAGE = format('new row violates check option for view "%s"', view_name);
    END IF;
    RETURN true;
END $$;

-- An INSERT needs no right to the sequence of an identity column, so drawing its value ahead must need none either.
CREATE FUNCTION shardfold.next_identity(sequence regclass) RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    owner regclass := (SELECT refobjid FROM pg_depend
        WHERE classid = 'pg_class'::regclass AND objid = sequence AND deptype = 'i');
BEGIN
    IF has_any_column_privilege(shardfold.caller(), owner, 'INSERT, UPDATE') IS NOT TRUE THEN
        RAISE insufficient_privilege USING MESSAGE = 'permission denied for table '
            || (SELECT relname FROM pg_class WHERE oid = coalesce(owner, sequence));
    END IF;
    RETURN nextval(sequence);
END $$;

-- Deletes the row that an UPDATE has just given a shard key of another node. It is called from that UPDATE's RETURNING.
CREATE FUNCTION shardfold.take_out(relation regclass, partition oid, place tid) RETURNS void
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    deleted bigint;
BEGIN
    EXECUTE format('DELETE FROM %s WHERE tableoid = $1 AND ctid = $2', relation) USING partition, place;
    GET DIAGNOSTICS deleted = ROW_COUNT;
    IF deleted <> 1 THEN
        RAISE SQLSTATE '0A001' USING
            MESSAGE = format('a rule kept a row of %s from moving to the node of its new shard key', relation),
            HINT = 'Delete the row and insert it with its new key.';
    END IF;
END $$;
