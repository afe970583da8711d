SELECT oid, 0, 0::oid, 0::oid, '', target,
    concat_ws(' ', 'CREATE CAST', target,
        CASE castmethod WHEN 'f' THEN 'WITH FUNCTION ' || castfunc::regprocedure WHEN 'i' THEN 'WITH INOUT'
            ELSE 'WITHOUT FUNCTION' END,
        CASE castcontext WHEN 'a' THEN 'AS ASSIGNMENT' WHEN 'i' THEN 'AS IMPLICIT' END),
    NULL, NULL::text[]
FROM pg_cast, format('(%s AS %s)', castsource::regtype, casttarget::regtype) target
WHERE oid >= 16384 AND ('pg_cast'::regclass, oid) NOT IN (TABLE implied)
