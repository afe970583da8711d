-- The moment whose state the latest complete backup holds.
CREATE TABLE shardfold.last_backup (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    taken_at timestamptz NOT NULL
);
GRANT SELECT ON shardfold.last_backup TO PUBLIC;

-- A role that takes backups may be one that can only read.
CREATE FUNCTION shardfold.note_backup(taken timestamptz) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT pg_has_role(shardfold.caller(), current_user, 'USAGE')
        AND NOT pg_has_role(shardfold.caller(), 'pg_read_all_data', 'USAGE') THEN
        RAISE insufficient_privilege USING MESSAGE = 'only the catalog''s owner and members of pg_read_all_data can record a backup';
    END IF;
    INSERT INTO shardfold.last_backup AS old (taken_at) VALUES (taken)
    ON CONFLICT (only_row) DO UPDATE SET taken_at = greatest(old.taken_at, excluded.taken_at);
END $$;

-- pg_dump of home would leave out every sharded row. It fails at a table whose rows a policy may hide, and its message has
-- the table's name. Nothing can stop a superuser's, or that of a role with BYPASSRLS.
CREATE TABLE shardfold."pg_dump misses the sharded rows, so use shardfold backup" ();
ALTER TABLE shardfold."pg_dump misses the sharded rows, so use shardfold backup"
    ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
GRANT SELECT ON shardfold."pg_dump misses the sharded rows, so use shardfold backup" TO PUBLIC;

CREATE FUNCTION shardfold.shardfold_create_restore_point(name text) RETURNS TABLE (node_id integer, lsn pg_lsn)
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT (r ->> 0)::integer, (r ->> 1)::pg_lsn FROM shardfold.admin_report('shardfold_create_restore_point', name) r
$$;
