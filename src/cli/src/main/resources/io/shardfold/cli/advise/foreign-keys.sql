SELECT quote_ident(conname) AS name, conrelid::regclass::text AS child, confrelid::regclass::text AS parent,
       ARRAY(SELECT attname::text FROM unnest(conkey) WITH ORDINALITY k(number, place)
             JOIN pg_attribute ON attrelid = conrelid AND attnum = number ORDER BY place) AS child_columns,
       ARRAY(SELECT attname::text FROM unnest(confkey) WITH ORDINALITY k(number, place)
             JOIN pg_attribute ON attrelid = confrelid AND attnum = number ORDER BY place) AS parent_columns
FROM pg_constraint
WHERE contype = 'f' AND conparentid = 0
ORDER BY conname, conrelid
