-- The outcome of each transaction that this server decided, for as long as a participant may ask.
-- The owner is part of the key and cannot be chosen, so no role can decide for another.
CREATE TABLE shardfold.decision (
    serial text COLLATE "C" NOT NULL,
    owner name NOT NULL DEFAULT session_user,
    committed boolean NOT NULL DEFAULT true,
    PRIMARY KEY (serial, owner)
);
GRANT SELECT, INSERT (serial) ON shardfold.decision TO PUBLIC;

-- Whether a transaction committed. If it has not yet, it now never will: its own row would violate the key.
CREATE FUNCTION shardfold.settle(wanted_serial text, wanted_owner name) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT pg_has_role(session_user, wanted_owner, 'MEMBER') THEN
        RAISE insufficient_privilege USING MESSAGE = format('must be a member of role %I', wanted_owner);
    END IF;
    IF current_setting('synchronous_commit') IN ('off', 'local') THEN
        PERFORM set_config('synchronous_commit', 'on', true);
    END IF;
    INSERT INTO shardfold.decision VALUES (wanted_serial, wanted_owner, false) ON CONFLICT DO NOTHING;
    RETURN (SELECT committed FROM shardfold.decision WHERE serial = wanted_serial AND owner = wanted_owner);
END $$;

-- Rows that another client is already deleting are left to it.
CREATE FUNCTION shardfold.forget_decisions(serials text[]) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    DELETE FROM shardfold.decision
    WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM shardfold.decision
        WHERE serial = ANY (serials) AND owner = session_user AND committed
        FOR UPDATE SKIP LOCKED))
$$;
