SELECT oid, 0, 0::oid, 0::oid, quote_ident(nspname), quote_ident(nspname),
    format('CREATE SCHEMA %I', nspname), NULL, NULL::text[]
FROM user_schema
WHERE ('pg_namespace'::regclass, oid) NOT IN (TABLE implied)
