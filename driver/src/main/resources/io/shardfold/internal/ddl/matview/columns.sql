SELECT a.attname, format_type(a.atttypid, a.atttypmod), NULL,
    (SELECT format('%s.%I', collnamespace::regnamespace, collname) FROM pg_collation WHERE oid = a.attcollation),
    false, CASE t.typtype WHEN 'd' THEN format_type(shardfold.base_type(t.oid), -1) END
FROM pg_attribute a JOIN pg_type t ON t.oid = a.atttypid
WHERE a.attrelid = ?::oid AND a.attnum > 0
ORDER BY a.attnum
