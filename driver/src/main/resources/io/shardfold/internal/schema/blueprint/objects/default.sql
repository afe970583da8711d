SELECT d.oid, 0, d.adrelid, 0::oid, quote_ident(a.attname), d.adrelid::regclass::text,
    definition, definition, NULL::text[]
FROM held JOIN pg_attrdef d ON d.adrelid = held.oid
    JOIN pg_attribute a ON a.attrelid = d.adrelid AND a.attnum = d.adnum AND a.attgenerated = '',
    format('ALTER TABLE ONLY %s ALTER COLUMN %I SET DEFAULT %s', d.adrelid::regclass, a.attname,
        pg_get_expr(d.adbin, d.adrelid)) definition
