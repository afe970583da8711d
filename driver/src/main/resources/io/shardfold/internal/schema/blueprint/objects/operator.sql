-- An operator without code is only a placeholder for a commutator or negator.
SELECT o.oid, 0, 0::oid, o.oprnamespace, o.oprname::text, o.oid::regoperator::text,
    format('CREATE OPERATOR %s.%s (%s)', o.oprnamespace::regnamespace, o.oprname, concat_ws(', ',
        'FUNCTION = ' || o.oprcode,
        'LEFTARG = ' || nullif(o.oprleft, 0)::regtype,
        'RIGHTARG = ' || o.oprright::regtype,
        (SELECT format('COMMUTATOR = OPERATOR(%s.%s)', oprnamespace::regnamespace, oprname)
         FROM pg_operator WHERE oid = o.oprcom),
        (SELECT format('NEGATOR = OPERATOR(%s.%s)', oprnamespace::regnamespace, oprname)
         FROM pg_operator WHERE oid = o.oprnegate),
        'RESTRICT = ' || nullif(o.oprrest::oid, 0)::regproc,
        'JOIN = ' || nullif(o.oprjoin::oid, 0)::regproc,
        CASE WHEN o.oprcanhash THEN 'HASHES' END,
        CASE WHEN o.oprcanmerge THEN 'MERGES' END)),
    NULL, NULL::text[]
FROM pg_operator o
WHERE o.oid >= 16384 AND o.oprcode <> 0 AND o.oprnamespace IN (SELECT oid FROM user_schema)
    AND ('pg_operator'::regclass, o.oid) NOT IN (TABLE implied)
