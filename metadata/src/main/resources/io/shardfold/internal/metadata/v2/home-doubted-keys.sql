-- The pairs of tables between which a foreign key's triggers have been off, so that rows may lack their parents. The planner
-- draws nothing from those keys. A partition goes by the top of its tree.
CREATE TABLE shardfold.doubted_key (
    relation regclass NOT NULL,
    parent regclass NOT NULL,
    PRIMARY KEY (relation, parent)
);
GRANT SELECT ON shardfold.doubted_key TO PUBLIC;

-- The pairs between which such triggers are off now.
CREATE VIEW shardfold.suspended_keys (relation, parent) AS
SELECT DISTINCT coalesce(pg_partition_root(k.conrelid), k.conrelid), coalesce(pg_partition_root(k.confrelid), k.confrelid)
FROM pg_trigger t JOIN pg_constraint k ON k.oid = t.tgconstraint AND k.contype = 'f' JOIN pg_class c ON c.oid = k.conrelid
WHERE t.tgisinternal AND t.tgenabled IN ('D', 'R') AND c.relpersistence <> 't';
GRANT SELECT ON shardfold.suspended_keys TO PUBLIC;

-- Open to all, since it records only what the catalogs show.
CREATE FUNCTION shardfold.doubt_suspended_keys() RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    DELETE FROM shardfold.doubted_key WHERE NOT EXISTS (SELECT FROM pg_class WHERE oid = relation)
        OR NOT EXISTS (SELECT FROM pg_class WHERE oid = parent);
    INSERT INTO shardfold.doubted_key TABLE shardfold.suspended_keys ON CONFLICT DO NOTHING;
$$;

-- Open to all, since anybody may call code that sets session_replication_role, and a doubt changes no result.
CREATE FUNCTION shardfold.doubt_unchecked_keys(child regclass, referenced regclass) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    INSERT INTO shardfold.doubted_key VALUES (child, referenced) ON CONFLICT DO NOTHING;
$$;

CREATE FUNCTION shardfold.trust_keys(child regclass, referenced regclass) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    SELECT shardfold.require_owner(child);
    DELETE FROM shardfold.doubted_key WHERE relation = child AND parent = referenced;
$$;
