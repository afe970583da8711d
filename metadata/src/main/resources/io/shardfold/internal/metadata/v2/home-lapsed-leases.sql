-- A lease that runs out keeps its row, since its client may be going on with the nodes' consent. The next change of the
-- map revokes it there.
CREATE OR REPLACE FUNCTION shardfold.renew_lease(own_id uuid, millis int, is_drained boolean) RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF current_setting('synchronous_commit') IN ('off', 'local') THEN
        PERFORM set_config('synchronous_commit', 'on', true);
    END IF;
    INSERT INTO shardfold.lease
    VALUES (own_id, session_user, clock_timestamp() + least(millis, 60000) * interval '1 ms', is_drained)
    ON CONFLICT (client, holder) DO UPDATE SET expires = excluded.expires, drained = excluded.drained;
    RETURN (SELECT map_version FROM shardfold.catalog);
END $$;

-- For a lease that every node has revoked. Only its holder and the catalog's owner are believed.
CREATE FUNCTION shardfold.forget_lease(client_id uuid, role_name name, ended numeric) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    DELETE FROM shardfold.lease
    WHERE client = client_id AND holder = role_name AND extract(epoch FROM expires) = ended AND expires < clock_timestamp()
        AND (holder = session_user OR pg_has_role(session_user, current_user, 'MEMBER'))
$$;
