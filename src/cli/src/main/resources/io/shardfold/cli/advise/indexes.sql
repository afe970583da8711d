-- Indexes that forbid something. INCLUDE columns and expressions are not among their columns.
SELECT indexrelid::regclass::text, indrelid::regclass::text, indisprimary,
       ARRAY(SELECT attname::text FROM unnest(indkey::int2[]) WITH ORDINALITY k(number, place)
             JOIN pg_attribute ON attrelid = indrelid AND attnum = number WHERE place <= indnkeyatts ORDER BY place)
FROM pg_index
WHERE (indisunique OR indisexclusion) AND indrelid >= 16384
ORDER BY indexrelid::regclass::text COLLATE "C"
