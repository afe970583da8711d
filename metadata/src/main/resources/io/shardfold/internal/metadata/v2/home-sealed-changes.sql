-- Home's half of all-sealed-changes.sql.

CREATE FUNCTION shardfold.is_under_policies(role name, relation oid) RETURNS boolean LANGUAGE sql STABLE
RETURN (
    SELECT relrowsecurity AND (relforcerowsecurity OR NOT pg_has_role(role, relowner, 'USAGE'))
        AND NOT (SELECT rolsuper OR rolbypassrls FROM pg_roles WHERE rolname = role)
    FROM pg_class WHERE oid = relation);

-- Whether the caller cannot repeat a change itself. Policies that bind the owner as well are best met as the caller.
CREATE FUNCTION shardfold.needs_seal(relation oid, operation text) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    caller name := shardfold.caller();
BEGIN
    IF NOT (has_table_privilege(caller, relation, 'SELECT') AND has_table_privilege(caller, relation, operation)) THEN
        RETURN true;
    END IF;
    RETURN (SELECT relrowsecurity AND shardfold.is_under_policies(caller, relation)
                AND NOT shardfold.is_under_policies(pg_get_userbyid(relowner), relation)
            FROM pg_class WHERE oid = relation);
END $$;

-- Any role can call this function with rows of its own making, so it leaves what needs a seal to the trigger's body.
CREATE OR REPLACE FUNCTION shardfold.log_change(relation oid, old_row anycompatible, new_row anycompatible) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp SET extra_float_digits = 3 SET DateStyle = 'ISO' AS $$
BEGIN
    IF shardfold.needs_seal(relation, CASE num_nulls(old_row, new_row) WHEN 0 THEN 'UPDATE' WHEN 2 THEN 'TRUNCATE'
            ELSE CASE num_nulls(old_row) WHEN 1 THEN 'INSERT' ELSE 'DELETE' END END) THEN
        RETURN true;
    END IF;
    INSERT INTO shardfold.reference_change (relation, old_row, new_row)
    VALUES (relation, shardfold.faithful_text(old_row), shardfold.faithful_text(new_row));
    RETURN false;
END $$;

-- Fires for a change that log_change has not logged. It is sealed if the driver is watching, and logged as a new row that
-- is all hexadecimal digits: a signature, a nonce, and the encrypted table, old row and new row.
-- Schema changes and moves bring the copies up to date themselves.
CREATE OR REPLACE FUNCTION shardfold.reject_uncopied_write() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET extra_float_digits = 3 SET DateStyle = 'ISO'
SET IntervalStyle = 'postgres' SET lc_monetary = 'C' AS $$
DECLARE
    maintenance boolean := current_setting('shardfold.maintenance', true) IS NOT DISTINCT FROM 'on';
    secret uuid;
    message bytea;
BEGIN
    IF current_setting('shardfold.capture', true) = 'on' AND NOT maintenance
        AND TG_WHEN = 'AFTER' AND (TG_LEVEL = 'ROW' OR TG_OP = 'TRUNCATE') THEN
        secret := (SELECT c.secret FROM shardfold.clock c);
        message := uuid_send(gen_random_uuid());
        message := message || shardfold.cipher(secret, message, convert_to(ARRAY[TG_RELID::regclass::text,
            CASE WHEN TG_OP IN ('UPDATE', 'DELETE') THEN shardfold.faithful_text(OLD) END,
            CASE WHEN TG_OP IN ('UPDATE', 'INSERT') THEN shardfold.faithful_text(NEW) END]::text, getdatabaseencoding()));
        INSERT INTO shardfold.reference_change (relation, new_row)
        VALUES (coalesce(pg_partition_root(TG_RELID), TG_RELID), encode(shardfold.signature(secret, message) || message, 'hex'));
    ELSIF pg_trigger_depth() > 1 OR NOT maintenance THEN
        RAISE EXCEPTION 'this % of reference table % would not reach its copies on the nodes', TG_OP, TG_RELID::regclass
        USING ERRCODE = '0A001', SCHEMA = TG_TABLE_SCHEMA, TABLE = TG_TABLE_NAME,
            HINT = 'Write it through the Shardfold driver, and not from a deferred trigger or an open cursor.';
    END IF;
    RETURN NULL;
END $$;
