SELECT p.oid, 0, 0::oid, p.pronamespace, quote_ident(p.proname), p.oid::regprocedure::text,
    definition, definition, NULL::text[]
FROM pg_proc p JOIN pg_aggregate a ON a.aggfnoid = p.oid,
    format('CREATE OR REPLACE AGGREGATE %s.%I (%s) (%s)', p.pronamespace::regnamespace, p.proname,
        coalesce(nullif(pg_get_function_arguments(p.oid), ''), '*'),
        concat_ws(', ',
            'SFUNC = ' || a.aggtransfn,
            'STYPE = ' || a.aggtranstype::regtype,
            'SSPACE = ' || nullif(a.aggtransspace, 0),
            'INITCOND = ' || quote_literal(a.agginitval),
            'FINALFUNC = ' || nullif(a.aggfinalfn::oid, 0)::regproc,
            CASE WHEN a.aggfinalextra THEN 'FINALFUNC_EXTRA' END,
            'FINALFUNC_MODIFY = '
                || CASE a.aggfinalmodify WHEN 'r' THEN 'READ_ONLY' WHEN 's' THEN 'SHAREABLE' ELSE 'READ_WRITE' END,
            'COMBINEFUNC = ' || nullif(a.aggcombinefn::oid, 0)::regproc,
            'SERIALFUNC = ' || nullif(a.aggserialfn::oid, 0)::regproc,
            'DESERIALFUNC = ' || nullif(a.aggdeserialfn::oid, 0)::regproc,
            'MSFUNC = ' || nullif(a.aggmtransfn::oid, 0)::regproc,
            'MINVFUNC = ' || nullif(a.aggminvtransfn::oid, 0)::regproc,
            'MSTYPE = ' || nullif(a.aggmtranstype, 0)::regtype,
            'MINITCOND = ' || quote_literal(a.aggminitval),
            'MFINALFUNC = ' || nullif(a.aggmfinalfn::oid, 0)::regproc,
            CASE WHEN a.aggmfinalextra THEN 'MFINALFUNC_EXTRA' END,
            (SELECT format('SORTOP = OPERATOR(%s.%s)', oprnamespace::regnamespace, oprname)
             FROM pg_operator WHERE oid = a.aggsortop),
            CASE WHEN a.aggkind = 'h' THEN 'HYPOTHETICAL' END,
            'PARALLEL = ' || CASE p.proparallel WHEN 's' THEN 'SAFE' WHEN 'r' THEN 'RESTRICTED' ELSE 'UNSAFE' END)
    ) definition
WHERE p.oid = ANY ({scope}) AND p.pronamespace IN (SELECT oid FROM user_schema)
    AND ('pg_proc'::regclass, p.oid) NOT IN (TABLE implied)
