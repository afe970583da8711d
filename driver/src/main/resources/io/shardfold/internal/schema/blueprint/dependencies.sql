-- Dependencies between users' objects. OIDs below 16384 are PostgreSQL's own; 2200 is the schema public.
-- Each comes with the relation, type or routine that the dependent object is or belongs to, or else with 0.
WITH own (object, classid, objid) AS (
    SELECT oid, tableoid, oid FROM pg_class WHERE oid = ANY ({scope})
    UNION ALL SELECT c.oid, t.tableoid, unnest(ARRAY[t.oid, t.typarray]) FROM pg_class c JOIN pg_type t ON t.oid = c.reltype
        WHERE c.oid = ANY ({scope}) AND c.relkind <> 'c'
    UNION ALL SELECT oid, tableoid, unnest(ARRAY[oid, typarray]) FROM pg_type WHERE oid = ANY ({scope})
    UNION ALL SELECT oid, tableoid, oid FROM pg_proc WHERE oid = ANY ({scope})
    UNION ALL SELECT conrelid, tableoid, oid FROM pg_constraint WHERE conrelid = ANY ({scope})
    UNION ALL SELECT contypid, tableoid, oid FROM pg_constraint WHERE contypid = ANY ({scope})
    UNION ALL SELECT adrelid, tableoid, oid FROM pg_attrdef WHERE adrelid = ANY ({scope})
    UNION ALL SELECT tgrelid, tableoid, oid FROM pg_trigger WHERE tgrelid = ANY ({scope})
    UNION ALL SELECT polrelid, tableoid, oid FROM pg_policy WHERE polrelid = ANY ({scope})
    UNION ALL SELECT ev_class, tableoid, oid FROM pg_rewrite WHERE ev_class = ANY ({scope})
    UNION ALL SELECT stxrelid, tableoid, oid FROM pg_statistic_ext WHERE stxrelid = ANY ({scope})
), dependency AS (
    SELECT object, d.* FROM own, LATERAL (SELECT * FROM pg_depend WHERE classid = own.classid AND objid = own.objid OFFSET 0) d
    UNION ALL
    SELECT 0, d.* FROM pg_class c, LATERAL (SELECT * FROM pg_depend WHERE classid = c.oid AND objid >= 16384 OFFSET 0) d
    WHERE c.oid < 10000 AND c.relkind = 'r' AND c.oid <> ALL (
        '{pg_class, pg_type, pg_proc, pg_constraint, pg_attrdef, pg_trigger, pg_policy, pg_rewrite, pg_statistic_ext}'::regclass[]::oid[]))
SELECT DISTINCT d.object, d.classid::regclass::text, d.objid, d.refclassid::regclass::text, d.refobjid,
    CASE WHEN d.deptype IN ('i', 'e', 'P') AND d.objsubid = 0 THEN 'PART'
         WHEN d.deptype = 'a' AND d.refclassid = d.classid AND (SELECT true FROM pg_sequence WHERE seqrelid = d.objid)
             THEN 'OWNED'
         ELSE 'USES' END
FROM dependency d
WHERE d.objid >= 16384 AND (d.refobjid >= 16384 OR d.refobjid = 2200) AND d.deptype <> 'S'
    -- Every node has these.
    AND (d.refclassid, d.refobjid) NOT IN (
        SELECT tableoid, oid FROM pg_proc WHERE proname IN ('bucket', 'left_to_driver') AND pronamespace = 'shardfold'::regnamespace)
