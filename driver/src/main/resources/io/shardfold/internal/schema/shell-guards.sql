-- The statements that leave guards on exactly the shells, in the scope and among the session's temporary tables, as
-- far as the current role may run them. CREATE TABLE ... LIKE copies a tripwire, and DISABLE TRIGGER USER turns the row
-- guard off. A tripwire follows its table's schema and owner, so that it never keeps a schema or a role from being dropped.
WITH scope (oid) AS MATERIALIZED (
    SELECT unnest({scope})
    UNION SELECT objid FROM pg_depend
    WHERE refclassid = 'pg_namespace'::regclass AND refobjid = pg_my_temp_schema() AND classid = 'pg_class'::regclass),
shell AS (SELECT relation AS oid FROM shardfold.placed_among(ARRAY(TABLE scope)) WHERE sharded),
tripwire AS (
    SELECT s.* FROM pg_statistic_ext s
    WHERE stxrelid = ANY (ARRAY(TABLE scope)) AND 'shardfold.trip(regclass)'::regprocedure IN (
        SELECT refobjid FROM pg_depend WHERE classid = s.tableoid AND objid = s.oid AND refclassid = 'pg_proc'::regclass)),
row_guard AS (SELECT * FROM pg_trigger WHERE tgrelid = ANY (ARRAY(TABLE scope)) AND tgname = 'shardfold_shell'),
change (adds, relation, statement) AS (
    SELECT false, stxrelid, format('DROP STATISTICS %s.%I', stxnamespace::regnamespace, stxname)
    FROM tripwire WHERE stxrelid NOT IN (TABLE shell)
    UNION ALL
    SELECT false, tgrelid, format('DROP TRIGGER shardfold_shell ON %s', tgrelid::regclass)
    FROM row_guard WHERE tgrelid NOT IN (TABLE shell)
    UNION ALL
    SELECT true, oid, format('CREATE STATISTICS %s ON (shardfold.trip(%L)) FROM %2$s; ALTER STATISTICS %1$s OWNER TO %3$s',
        format('%s.shardfold_%s', relnamespace::regnamespace, left(md5(gen_random_uuid()::text), 16)),
        oid::regclass, relowner::regrole)
    FROM shell JOIN pg_class USING (oid) WHERE oid NOT IN (SELECT stxrelid FROM tripwire)
    UNION ALL
    SELECT true, c.oid, format('ALTER STATISTICS %s.%I SET SCHEMA %s; ALTER STATISTICS %3$s.%2$I OWNER TO %4$s',
        stxnamespace::regnamespace, stxname, relnamespace::regnamespace, relowner::regrole)
    FROM shell JOIN pg_class c USING (oid) JOIN tripwire ON stxrelid = c.oid
    WHERE (stxnamespace, stxowner) <> (relnamespace, relowner)
    UNION ALL
    SELECT true, oid, format('CREATE OR REPLACE TRIGGER shardfold_shell BEFORE INSERT OR TRUNCATE ON %s EXECUTE'
        ' FUNCTION shardfold.reject_write(); ALTER TABLE %1$s ENABLE ALWAYS TRIGGER shardfold_shell', oid::regclass)
    FROM shell WHERE oid NOT IN (SELECT tgrelid FROM row_guard WHERE tgenabled = 'A'))
SELECT c.oid::regclass::text AS sql_name, statement
FROM change JOIN pg_class c ON c.oid = relation
WHERE {which} AND pg_has_role(c.relowner, 'USAGE') AND NOT pg_is_other_temp_schema(c.relnamespace)
ORDER BY adds
