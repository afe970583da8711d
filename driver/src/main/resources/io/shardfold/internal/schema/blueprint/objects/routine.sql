SELECT oid, 0, 0::oid, pronamespace, quote_ident(proname), oid::regprocedure::text,
    definition, definition, NULL::text[]
FROM pg_proc, coalesce((SELECT w.definition FROM withheld w WHERE (classoid, objoid) = (pg_proc.tableoid, oid)),
    CASE WHEN oid >= 16384 AND prokind <> 'a' THEN pg_get_functiondef(oid) END) definition
WHERE oid = ANY ({scope}) AND prokind <> 'a' AND pronamespace IN (SELECT oid FROM user_schema)
    AND ('pg_proc'::regclass, oid) NOT IN (TABLE implied)
