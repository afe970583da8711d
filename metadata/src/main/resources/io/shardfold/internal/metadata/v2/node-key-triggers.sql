-- Where only an assignment can change a key, its triggers name its columns, and other updates do not fire them.

DROP FUNCTION shardfold.arm_key;

-- Triggers fire in the order of their names. They fire always, as a unique index is checked in a replica session too.
-- Where the driver has claimed ahead, their condition costs less than a call that returns at once.
CREATE FUNCTION shardfold.arm_key(key bigint, target regclass, columns text[]) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    EXECUTE format($sql$
        CREATE OR REPLACE TRIGGER shardfold_claims_%1$s_1 AFTER INSERT OR DELETE OR %3$s ON %2$s
            FOR EACH ROW WHEN (%4$s) EXECUTE FUNCTION shardfold.claim_%1$s();
        CREATE OR REPLACE TRIGGER shardfold_claims_%1$s_2 AFTER INSERT OR DELETE OR %3$s ON %2$s
            FOR EACH ROW WHEN (%4$s) EXECUTE FUNCTION shardfold.log_claims('%1$s');
        CREATE OR REPLACE TRIGGER shardfold_claims_%1$s_3 BEFORE TRUNCATE ON %2$s
            EXECUTE FUNCTION shardfold.log_claims('%1$s');
        ALTER TABLE %2$s ENABLE ALWAYS TRIGGER shardfold_claims_%1$s_1,
            ENABLE ALWAYS TRIGGER shardfold_claims_%1$s_2, ENABLE ALWAYS TRIGGER shardfold_claims_%1$s_3
        $sql$, key, target, shardfold.update_of(columns), $when$current_setting('shardfold.claimed_ahead', true) IS DISTINCT FROM 'on'$when$);
END $$;

-- PostgreSQL cannot change the type of a column that a trigger names, so those are made to fire for any update.
CREATE PROCEDURE shardfold.free_columns(target regclass, columns text[])
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    naming text[] := ARRAY(
        SELECT tgname FROM pg_trigger JOIN pg_attribute ON attrelid = tgrelid AND attnum = ANY (tgattr)
        WHERE attname = ANY (columns) AND (tgrelid = target OR tgrelid IN (SELECT relid FROM pg_partition_tree(target))));
BEGIN
    PERFORM shardfold.arm_key(id, relation, '{}') FROM shardfold.claimed_keys
    WHERE format('shardfold_claims_%s_1', id) = ANY (naming);
    PERFORM shardfold.arm_key_end(id, '{}') FROM shardfold.key_ends WHERE format('shardfold_key_%s_1', id) = ANY (naming);
END $$;
