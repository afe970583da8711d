-- An aggregate or an operator is given as a body that calls its functions.
SELECT f.proname::text AS name, f.prokind = 'a' AS aggregate, f.proretset, f.provolatile::text,
       CASE WHEN f.prokind = 'a' THEN 'sql' ELSE l.lanname::text END AS language,
       concat_ws(' ', pg_get_expr(f.proargdefaults, 0), CASE
           WHEN f.prokind = 'a' THEN
               (SELECT string_agg(support::text || '()', ' ')
                FROM pg_aggregate, unnest(ARRAY[aggtransfn, aggfinalfn, aggcombinefn, aggmtransfn, aggminvtransfn, aggmfinalfn]) support
                WHERE aggfnoid = f.oid AND support <> 0)
           WHEN f.prosqlbody IS NOT NULL THEN pg_get_function_sqlbody(f.oid)
           ELSE f.prosrc
       END) AS body,
       f.pronargs - f.pronargdefaults <= 1
           AND EXISTS (SELECT FROM pg_type WHERE oid = f.proargtypes[0] AND typtype = 'c') AS takes_row,
       d.key_argument, shardfold.key_kind(f.proargtypes[d.key_argument]) AS key_kind
FROM pg_proc f
JOIN pg_language l ON l.oid = f.prolang
LEFT JOIN shardfold.distributed_function d ON d.function = f.oid::regprocedure::text
WHERE f.oid >= 16384 AND f.pronamespace <> 'shardfold'::regnamespace AND NOT pg_is_other_temp_schema(f.pronamespace)
UNION ALL
SELECT o.oprname::text, false, f.proretset, f.provolatile::text, 'sql', quote_ident(f.proname) || '()', false, NULL, NULL
FROM pg_operator o
JOIN pg_proc f ON f.oid = o.oprcode
WHERE o.oid >= 16384
