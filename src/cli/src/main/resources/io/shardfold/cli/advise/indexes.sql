-- Indexes that forbid something. INCLUDE columns and expressions are not among their columns.
SELECT indexrelid::regclass::text AS name, indrelid::regclass::text AS relation, indisexclusion AS exclusion,
       ARRAY(SELECT attname::text FROM pg_attribute
             WHERE attrelid = indrelid AND attnum = ANY ((indkey::int2[])[0 : indnkeyatts - 1])) AS columns
FROM pg_index
WHERE indisunique OR indisexclusion
ORDER BY indexrelid::regclass::text COLLATE "C"
