-- The routines that a name could mean, in the order of the search path.
SELECT p.oid::int8, n.nspname::text, p.proname::text, p.oid::regprocedure::text, l.lanname::text,
    CASE WHEN p.prosqlbody IS NULL THEN p.prosrc ELSE pg_catalog.pg_get_function_sqlbody(p.oid) END,
    p.prokind = 'p', p.proretset, shardfold.type_name(p.prorettype, -1), p.proisstrict, p.provolatile = 'v',
    CASE WHEN p.prosecdef THEN pg_catalog.pg_get_userbyid(p.proowner)::text END,
    coalesce(p.proconfig, '{}'), coalesce(a.names, '{}'), coalesce(a.modes, '{}'), coalesce(a.types, '{}'), coalesce(a.defaults, '{}')
FROM pg_catalog.pg_proc p
JOIN pg_catalog.pg_namespace n ON n.oid = p.pronamespace
JOIN pg_catalog.pg_language l ON l.oid = p.prolang
CROSS JOIN (SELECT CAST(? AS name)) wanted (schema)
CROSS JOIN LATERAL (
    SELECT array_agg(coalesce(name, '') ORDER BY i) AS names, array_agg(coalesce(mode::text, 'i') ORDER BY i) AS modes,
        array_agg(shardfold.type_name(type, -1) ORDER BY i) AS types,
        array_agg(coalesce(pg_catalog.pg_get_function_arg_default(p.oid, i::int), '') ORDER BY i) AS defaults
    FROM unnest(coalesce(p.proallargtypes, p.proargtypes::oid[]), p.proargmodes, p.proargnames) WITH ORDINALITY u (type, mode, name, i)) a
WHERE p.proname = CAST(? AS name) AND coalesce(n.nspname = wanted.schema, n.nspname = ANY (pg_catalog.current_schemas(true)))
ORDER BY pg_catalog.array_position(pg_catalog.current_schemas(true), n.nspname)
