SELECT a.attname, format_type(a.atttypid, a.atttypmod), NULL,
    (SELECT format('%s.%I', collnamespace::regnamespace, collname) FROM pg_collation WHERE oid = a.attcollation),
    false, t.typtype = 'd'
FROM pg_attribute a JOIN pg_type t ON t.oid = a.atttypid
WHERE a.attrelid = ?::oid AND a.attnum > 0
ORDER BY a.attnum
