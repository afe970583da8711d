-- Dependencies between users' objects. OIDs below 16384 are PostgreSQL's own; 2200 is the schema public.
SELECT DISTINCT d.classid::regclass::text, d.objid, d.refclassid::regclass::text, d.refobjid,
    CASE WHEN d.deptype IN ('i', 'e', 'P') AND d.objsubid = 0 THEN 'PART'
         WHEN d.deptype = 'a' AND d.refclassid = d.classid AND d.objid IN (SELECT seqrelid FROM pg_sequence)
             THEN 'OWNED'
         ELSE 'USES' END
FROM pg_depend d
WHERE d.objid >= 16384 AND (d.refobjid >= 16384 OR d.refobjid = 2200) AND d.deptype <> 'S'
    -- Every node has these.
    AND (d.refclassid, d.refobjid) NOT IN (
        SELECT tableoid, oid FROM pg_proc WHERE proname IN ('bucket', 'left_to_driver') AND pronamespace = 'shardfold'::regnamespace)
ORDER BY d.objid, d.refobjid
