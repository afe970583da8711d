SELECT a.attrelid, a.attnum, a.attrelid, 0::oid, quote_ident(a.attname), a.attrelid::regclass::text, NULL,
    format('ALTER TABLE %s ALTER COLUMN %I SET EXPRESSION AS (%s)', a.attrelid::regclass, a.attname,
        pg_get_expr(d.adbin, d.adrelid)),
    NULL::text[]
FROM placed JOIN pg_attrdef d ON d.adrelid = placed.oid
    JOIN pg_attribute a ON a.attrelid = d.adrelid AND a.attnum = d.adnum
WHERE a.attgenerated <> '' AND a.attinhcount = 0
