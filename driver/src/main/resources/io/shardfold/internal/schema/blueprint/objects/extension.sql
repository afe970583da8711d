SELECT oid, 0, 0::oid, extnamespace, quote_ident(extname), quote_ident(extname),
    format('CREATE EXTENSION %I SCHEMA %s VERSION %L', extname, extnamespace::regnamespace, extversion),
    format('ALTER EXTENSION %I UPDATE TO %L', extname, extversion), NULL::text[]
FROM pg_extension WHERE oid >= 16384
