-- It can be renamed and granted.
SELECT a.attrelid, a.attnum, a.attrelid, 0::oid, quote_ident(a.attname), a.attrelid::regclass::text,
    NULL, NULL, NULL::text[]
FROM user_view JOIN pg_attribute a ON a.attrelid = user_view.oid
