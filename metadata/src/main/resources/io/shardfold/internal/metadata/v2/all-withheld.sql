-- What keeps a node from showing its part of a view's or a SECURITY DEFINER function's result. The driver puts calls of
-- these functions into the node's copies. They go by the catalogs alone, so no setting gets around them.

-- Whether the current role could read all rows of these tables anyway.
CREATE FUNCTION shardfold.may_read(VARIADIC tables regclass[]) RETURNS boolean
LANGUAGE sql STABLE PARALLEL RESTRICTED
RETURN (SELECT bool_and(has_table_privilege(t, 'SELECT') AND NOT row_security_active(t)) FROM unnest(tables) t);

-- The buckets of which this node has the rows.
CREATE FUNCTION shardfold.buckets_here() RETURNS int4multirange LANGUAGE sql STABLE PARALLEL SAFE
RETURN (SELECT buckets FROM shardfold.share);

CREATE FUNCTION shardfold.withhold_unless(allowed boolean, object text) RETURNS boolean
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF allowed THEN
        RETURN true;
    END IF;
    RAISE insufficient_privilege USING
        MESSAGE = format('permission denied for %s on this node: its result needs rows of other nodes', object),
        HINT = 'Use it through the Shardfold driver, for one shard key or as a role that may read its tables.';
END $$;

-- The copies that the driver has changed so. Each has a comment with a digest of its form here, and home's definition.
CREATE VIEW shardfold.withheld AS
SELECT d.classoid, d.objoid, note[1] AS digest, note[2] AS definition
FROM pg_description d, regexp_match(d.description, '^shardfold (\S+) (.*)$') note
WHERE d.classoid IN ('pg_class'::regclass, 'pg_proc'::regclass) AND d.objoid >= 16384 AND note IS NOT NULL
    AND (SELECT node_id FROM shardfold.member) <> 0
    AND CASE d.classoid
        WHEN 'pg_class'::regclass THEN pg_get_viewdef(d.objoid) ~ 'shardfold"?\."?withhold_unless'
        ELSE (SELECT NOT prosecdef OR pg_get_functiondef(oid) ~ 'shardfold"?\."?withhold_unless' FROM pg_proc WHERE oid = d.objoid)
    END;
GRANT SELECT ON shardfold.withheld TO PUBLIC;
