-- What the queries in objects/ have in common. Each gives oid, sub, parent, schema, name, target, definition,
-- alteration and properties, as SchemaObject describes them. OIDs below 16384 are PostgreSQL's own.
WITH placed (oid) AS (SELECT DISTINCT relation FROM shardfold.placed_among({scope})),
user_schema AS (
    SELECT oid, nspname FROM pg_namespace WHERE nspname !~ '^pg_' AND nspname NOT IN ('shardfold', 'shardfold_owners', 'information_schema')),
user_view AS (
    SELECT oid FROM pg_class
    WHERE oid = ANY ({scope}) AND relkind = 'v' AND relnamespace IN (SELECT oid FROM user_schema)),
held AS (SELECT oid FROM placed UNION ALL SELECT oid FROM user_view),
-- A node's copy that withholds its result counts as what it was made from.
withheld AS MATERIALIZED (SELECT * FROM shardfold.withheld WHERE objoid = ANY ({scope})),
declaration AS (
    SELECT d.objid FROM pg_proc p JOIN pg_depend d ON d.refclassid = p.tableoid AND d.refobjid = p.oid
    WHERE p.proname = 'declared' AND p.pronamespace = 'shardfold'::regnamespace AND d.classid = 'pg_constraint'::regclass),
-- A node's check that was replaced by one which reads the transaction's clock counts as validated, if the old one was.
printed_constraint AS NOT MATERIALIZED (
    SELECT c.*, convalidated OR vouched AS validated,
        CASE WHEN vouched THEN left(pg_get_constraintdef(oid), -length(' NOT VALID')) ELSE pg_get_constraintdef(oid) END AS definition
    FROM pg_constraint c, LATERAL (
        SELECT NOT convalidated AND obj_description(oid, 'pg_constraint') IS NOT DISTINCT FROM 'shardfold: validated') v (vouched)),
-- Objects that come and go with another: the members of an extension, the constructors of a range.
implied (classid, objid) AS (
    SELECT classid, objid FROM pg_depend WHERE refclassid = 'pg_extension'::regclass AND deptype = 'e'
    UNION ALL
    SELECT classid, objid FROM pg_depend WHERE classid = 'pg_cast'::regclass AND deptype = 'i'
    UNION ALL
    SELECT classid, objid FROM pg_depend
    WHERE classid = ANY ('{pg_class, pg_type, pg_proc}'::regclass[]::oid[]) AND objsubid = 0 AND deptype = 'i'
        AND objid = ANY ({scope} || ARRAY(SELECT indexrelid FROM pg_index WHERE indrelid = ANY ({scope}))))
