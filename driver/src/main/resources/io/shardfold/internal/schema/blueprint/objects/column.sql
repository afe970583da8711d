-- A partition's columns are added, changed and dropped through its parent.
SELECT a.attrelid, a.attnum, a.attrelid, 0::oid, quote_ident(a.attname), a.attrelid::regclass::text,
    CASE WHEN a.attinhcount = 0 THEN
        concat_ws(' ', 'ALTER TABLE', a.attrelid::regclass, 'ADD COLUMN', quote_ident(a.attname), type,
            (SELECT format('GENERATED ALWAYS AS (%s) %s', pg_get_expr(adbin, adrelid),
                        CASE a.attgenerated WHEN 's' THEN 'STORED' ELSE 'VIRTUAL' END)
             FROM pg_attrdef WHERE adrelid = a.attrelid AND adnum = a.attnum AND a.attgenerated <> '')) END,
    CASE WHEN a.attinhcount = 0 THEN alter_column || 'TYPE ' || type END,
    ARRAY[[CASE WHEN a.attnotnull THEN alter_column || 'SET NOT NULL' END, alter_column || 'DROP NOT NULL'],
          [alter_column || 'SET STATISTICS ' || nullif(a.attstattarget, -1), alter_column || 'SET STATISTICS -1'],
          [alter_column || 'SET COMPRESSION ' || CASE a.attcompression WHEN 'p' THEN 'pglz' WHEN 'l' THEN 'lz4' END,
           alter_column || 'SET COMPRESSION DEFAULT'],
          [alter_column || 'SET STORAGE ' || (storages ->> nullif(a.attstorage, t.typstorage)::text),
           alter_column || 'SET STORAGE ' || (storages ->> t.typstorage::text)]]
FROM placed JOIN pg_attribute a ON a.attrelid = placed.oid AND a.attnum > 0 AND NOT a.attisdropped
    JOIN pg_type t ON t.oid = a.atttypid,
    concat(format_type(a.atttypid, a.atttypmod), ' COLLATE ' || nullif(a.attcollation, 0)::regcollation) type,
    format('ALTER TABLE %s ALTER COLUMN %I ', a.attrelid::regclass, a.attname) alter_column,
    CAST('{"p": "PLAIN", "e": "EXTERNAL", "m": "MAIN", "x": "EXTENDED"}' AS jsonb) storages
