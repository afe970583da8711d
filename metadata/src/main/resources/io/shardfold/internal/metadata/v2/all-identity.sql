-- On a node, the one database that may use it as its home, as shardfold.identity() names it. NULL on home.
ALTER TABLE shardfold.member ADD COLUMN home text;

-- Tells this database from its copies. A restored dump, a copy of a template and the result of pg_upgrade are all on
-- another server or have another OID, whereas a promoted standby keeps both.
CREATE FUNCTION shardfold.identity() RETURNS text LANGUAGE sql STABLE
    RETURN (SELECT concat_ws('/', cluster_id, system_identifier, d.oid)
            FROM shardfold.member, pg_control_system(), pg_database d WHERE d.datname = current_database());
