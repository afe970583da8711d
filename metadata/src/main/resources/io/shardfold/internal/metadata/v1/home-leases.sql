-- The clients that may be using the current map. A table, so that a restart of home does not forget them.
-- The holder is part of the key, so no role can end the lease of another.
CREATE TABLE shardfold.lease (
    client uuid NOT NULL,
    holder name NOT NULL,
    expires timestamptz NOT NULL,
    -- The client starts no transaction, because rows are about to move.
    drained boolean NOT NULL,
    PRIMARY KEY (client, holder)
);
GRANT SELECT ON shardfold.lease TO PUBLIC;

-- Returns the version of the map that the lease is for.
CREATE FUNCTION shardfold.renew_lease(own_id uuid, millis int, is_drained boolean) RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF current_setting('synchronous_commit') IN ('off', 'local') THEN
        PERFORM set_config('synchronous_commit', 'on', true);
    END IF;
    INSERT INTO shardfold.lease
    VALUES (own_id, session_user, clock_timestamp() + least(millis, 60000) * interval '1 ms', is_drained)
    ON CONFLICT (client, holder) DO UPDATE SET expires = excluded.expires, drained = excluded.drained;
    DELETE FROM shardfold.lease
    WHERE ctid = ANY (ARRAY(SELECT ctid FROM shardfold.lease WHERE expires < now() FOR UPDATE SKIP LOCKED));
    RETURN (SELECT map_version FROM shardfold.catalog);
END $$;

CREATE FUNCTION shardfold.release_lease(own_id uuid) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    DELETE FROM shardfold.lease WHERE client = own_id AND holder = session_user
$$;
