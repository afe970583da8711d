-- The column that holds an ICU locale changed its name in PostgreSQL 15 and again in 17.
SELECT c.oid, 0, 0::oid, c.collnamespace, quote_ident(c.collname), c.oid::regcollation::text,
    format('CREATE COLLATION %s (%s)', c.oid::regcollation, concat_ws(', ',
        'PROVIDER = ' || CASE c.collprovider WHEN 'c' THEN 'libc' WHEN 'i' THEN 'icu' ELSE 'builtin' END,
        CASE WHEN c.collprovider = 'c' THEN format('LC_COLLATE = %L, LC_CTYPE = %L', c.collcollate, c.collctype)
             ELSE format('LOCALE = %L', coalesce(j ->> 'colllocale', j ->> 'colliculocale', j ->> 'collcollate')) END,
        'RULES = ' || quote_literal(j ->> 'collicurules'),
        'DETERMINISTIC = ' || c.collisdeterministic)),
    NULL, NULL::text[]
FROM pg_collation c, to_jsonb(c) j
WHERE c.oid >= 16384 AND c.collnamespace IN (SELECT oid FROM user_schema)
    AND ('pg_collation'::regclass, c.oid) NOT IN (TABLE implied)
