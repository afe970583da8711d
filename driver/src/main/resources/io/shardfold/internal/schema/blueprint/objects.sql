-- What the queries in objects/ have in common. Each gives oid, sub, parent, schema, name, target, definition,
-- alteration and properties, as SchemaObject describes them. OIDs below 16384 are PostgreSQL's own.
WITH placed (oid) AS (SELECT relation FROM shardfold.placed_tables()),
user_schema AS (
    SELECT oid, nspname FROM pg_namespace WHERE nspname !~ '^pg_' AND nspname NOT IN ('shardfold', 'shardfold_owners', 'information_schema')),
user_view AS (
    SELECT oid FROM pg_class
    WHERE oid >= 16384 AND relkind = 'v' AND relnamespace IN (SELECT oid FROM user_schema)),
held AS (SELECT oid FROM placed UNION ALL SELECT oid FROM user_view),
-- A node's copy that withholds its result counts as what it was made from.
withheld AS MATERIALIZED (TABLE shardfold.withheld),
declaration AS (
    SELECT d.objid FROM pg_proc p JOIN pg_depend d ON d.refclassid = p.tableoid AND d.refobjid = p.oid
    WHERE p.proname = 'declared' AND p.pronamespace = 'shardfold'::regnamespace AND d.classid = 'pg_constraint'::regclass),
-- Objects that come and go with another: the members of an extension, the constructors of a range.
implied AS (SELECT classid, objid FROM pg_depend WHERE objid >= 16384 AND objsubid = 0 AND deptype IN ('e', 'i'))
