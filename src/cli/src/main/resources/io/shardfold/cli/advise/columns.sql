SELECT attrelid::regclass::text, attname::text, format_type(atttypid, atttypmod),
       CASE WHEN attgenerated = '' AND coalesce(collisdeterministic, true) THEN shardfold.key_kind(atttypid) END, attnotnull
FROM pg_attribute
JOIN pg_class c ON c.oid = attrelid AND c.oid >= 16384 AND c.relkind IN ('r', 'p') AND NOT c.relispartition
LEFT JOIN pg_collation ON pg_collation.oid = attcollation
WHERE attnum > 0 AND NOT attisdropped
ORDER BY attrelid, attnum
