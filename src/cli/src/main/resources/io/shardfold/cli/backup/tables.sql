-- The users' tables that hold rows, the patterns by which pg_dump finds them, and whether the rows are on the nodes.
-- A pattern gives characters beyond ASCII by their codes, since the locale, such as cron's, may keep them out of arguments.
SELECT name,
    (SELECT string_agg(CASE WHEN letter ~ '[^[:ascii:]]' AND (getdatabaseencoding() = 'UTF8' OR octet_length(letter) = 1)
                THEN format(E'"(\\x%s)"', to_hex(ascii(letter))) ELSE letter END, '' ORDER BY place)
     FROM string_to_table(name, NULL) WITH ORDINALITY letters (letter, place)),
    sharded
FROM (SELECT tableoid, *, oid IN (SELECT relation FROM shardfold.placed_tables() WHERE sharded) AS sharded FROM pg_class) c
    JOIN pg_namespace s ON s.oid = relnamespace,
    format('"%s"."%s"', replace(nspname, '"', '""'), replace(relname, '"', '""')) name
WHERE relkind = 'r' AND c.oid >= 16384 AND relpersistence <> 't' AND nspname NOT IN ('shardfold', 'shardfold_owners', 'information_schema')
    AND (sharded OR (c.tableoid, c.oid) NOT IN (SELECT classid, objid FROM pg_depend WHERE deptype = 'e'))
ORDER BY 1
