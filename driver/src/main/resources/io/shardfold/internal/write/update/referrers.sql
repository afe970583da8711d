-- The foreign keys that refer to some tables, each with the condition that joins "child" to "parent".
SELECT k.conname, k.conrelid::regclass::text, t.relname,
    (SELECT string_agg(format('child.%I = parent.%I', c.attname, p.attname), ' AND ')
     FROM unnest(k.conkey, k.confkey) pair (child, parent)
     JOIN pg_catalog.pg_attribute c ON c.attrelid = k.conrelid AND c.attnum = pair.child
     JOIN pg_catalog.pg_attribute p ON p.attrelid = k.confrelid AND p.attnum = pair.parent),
    k.confupdtype IN ('a', 'r'), row_security_active(k.conrelid)
FROM pg_catalog.pg_constraint k
JOIN pg_catalog.pg_class t ON t.oid = k.conrelid
WHERE k.contype = 'f' AND k.confrelid = ANY (?::text[]::oid[])
ORDER BY k.conname
