-- The clients that use this node with a map that home cannot confirm, and those that no longer may.
CREATE TABLE shardfold.node_lease (
    client uuid NOT NULL,
    holder name NOT NULL,
    expires timestamptz NOT NULL,
    -- No lease that home granted before this time is extended. It is in seconds by home's clock.
    revoked_until numeric NOT NULL DEFAULT 0,
    PRIMARY KEY (client, holder)
);

-- Whether the caller may use this node for so much longer, with the map of a lease that home granted at this time.
CREATE FUNCTION shardfold.extend_lease(own_id uuid, granted numeric, millis int) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF current_setting('synchronous_commit') IN ('off', 'local') THEN
        PERFORM set_config('synchronous_commit', 'on', true);
    END IF;
    DELETE FROM shardfold.node_lease WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM shardfold.node_lease
        WHERE revoked_until = 0 AND expires < now() - interval '1 minute' FOR UPDATE SKIP LOCKED));
    INSERT INTO shardfold.node_lease AS lease
    VALUES (own_id, session_user, clock_timestamp() + least(millis, 60000) * interval '1 ms')
    ON CONFLICT (client, holder) DO UPDATE SET expires = excluded.expires WHERE lease.revoked_until <= granted;
    RETURN FOUND;
END $$;

-- Gives the milliseconds for which the client may still use this node. That time is never cut short, so any role may call this.
CREATE FUNCTION shardfold.revoke_lease(client_id uuid, role_name name, ended numeric) RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    remaining interval;
BEGIN
    IF current_setting('synchronous_commit') IN ('off', 'local') THEN
        PERFORM set_config('synchronous_commit', 'on', true);
    END IF;
    INSERT INTO shardfold.node_lease AS lease VALUES (client_id, role_name, now(), ended)
    ON CONFLICT (client, holder) DO UPDATE SET revoked_until = greatest(lease.revoked_until, ended)
    RETURNING expires - clock_timestamp() INTO remaining;
    RETURN greatest(0, ceil(extract(epoch FROM remaining) * 1000));
END $$;
