SELECT oid, 0, 0::oid, pronamespace, quote_ident(proname), oid::regprocedure::text,
    pg_get_functiondef(oid), pg_get_functiondef(oid), NULL::text[]
FROM pg_proc
WHERE oid >= 16384 AND prokind <> 'a' AND pronamespace IN (SELECT oid FROM user_schema)
    AND ('pg_proc'::regclass, oid) NOT IN (TABLE implied)
