-- An aggregate or an operator is given as a body that calls its functions.
SELECT f.proname::text AS name, f.prokind = 'a' AS aggregate, f.proretset, f.provolatile::text,
       CASE WHEN f.prokind = 'a' THEN 'sql' ELSE l.lanname::text END AS language,
       coalesce(pg_get_expr(f.proargdefaults, 0), '') AS defaults,
       coalesce(CASE
           WHEN f.prokind = 'a' THEN
               (SELECT string_agg(support::text || '()', ' ')
                FROM pg_aggregate, unnest(ARRAY[aggtransfn, aggfinalfn, aggcombinefn, aggmtransfn, aggminvtransfn, aggmfinalfn]) support
                WHERE aggfnoid = f.oid AND support <> 0)
           WHEN f.prosqlbody IS NOT NULL THEN pg_get_function_sqlbody(f.oid)
           ELSE f.prosrc
       END, '') AS body,
       f.pronargs - f.pronargdefaults <= 1
           AND EXISTS (SELECT FROM pg_type WHERE oid = f.proargtypes[0] AND typtype = 'c') AS takes_row,
       f.oid::int8, f.prokind = 'p' AS is_procedure,
       f.prosecdef AND f.prorettype NOT IN ('trigger'::regtype, 'event_trigger'::regtype) AS definer,
       EXISTS (SELECT FROM unnest(f.proconfig) setting WHERE setting ~ '^[^=]*[.]') AS sets_settings,
       EXISTS (SELECT FROM unnest(f.proconfig) setting WHERE lower(setting) = 'session_replication_role=replica') AS acts_as_replica,
       coalesce(a.names, '{}') AS argument_names, coalesce(a.modes, '{}') AS argument_modes,
       coalesce(a.kinds, '{}') AS argument_kinds
FROM pg_proc f
JOIN pg_language l ON l.oid = f.prolang
-- Only code that can be read needs its arguments' kinds, and an extension may bring a thousand functions in C.
CROSS JOIN LATERAL (
    SELECT array_agg(coalesce(name, '') ORDER BY n) AS names, array_agg(coalesce(mode::text, 'i') ORDER BY n) AS modes,
           array_agg(kind ORDER BY n) AS kinds
    FROM unnest(coalesce(f.proallargtypes, f.proargtypes::oid[]), f.proargmodes, f.proargnames) WITH ORDINALITY u (type, mode, name, n),
         coalesce(CASE WHEN l.lanname IN ('sql', 'plpgsql') THEN shardfold.key_kind(type) END, '') kind) a
WHERE f.oid = ANY ({scope})
UNION ALL
SELECT o.oprname::text, false, f.proretset, f.provolatile::text, 'sql', '', quote_ident(f.proname) || '()', false,
       0, false, false, false, false, '{}', '{}', '{}'
FROM pg_operator o
JOIN pg_proc f ON f.oid = o.oprcode
WHERE o.oid >= 16384
