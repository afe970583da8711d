-- What the rows that were there get in a column that was just added: the value that PostgreSQL noted for them, if it
-- did not rewrite the table; the column's default or its domain's; whether that is volatile; and its sequence.
SELECT format_type(a.atttypid, a.atttypmod) AS type, a.attgenerated <> '' AS generated,
    (SELECT array_to_string(m.attmissingval, '') FROM pg_attribute m
     WHERE m.attname = a.attname AND m.atthasmissing
        AND (m.attrelid = a.attrelid OR m.attrelid IN (SELECT relid FROM pg_partition_tree(a.attrelid)))
     LIMIT 1) AS noted,
    CASE WHEN a.attidentity <> '' THEN draw.call ELSE pg_get_expr(e.tree, a.attrelid) END AS expression,
    a.attidentity <> '' OR EXISTS (
        SELECT FROM regexp_matches(e.tree::text, 'funcid ([0-9]+)', 'g') f JOIN pg_proc p ON p.oid = f[1]::oid
        WHERE p.provolatile = 'v') AS volatile,
    draw.call, draw.seqincrement
FROM pg_attribute a JOIN pg_type t ON t.oid = a.atttypid
    LEFT JOIN pg_attrdef d ON d.adrelid = a.attrelid AND d.adnum = a.attnum
    CROSS JOIN LATERAL (SELECT coalesce(d.adbin, t.typdefaultbin) AS tree) e
    LEFT JOIN LATERAL (
        SELECT format('nextval(%L::regclass)', s.seqrelid::regclass) AS call, s.seqincrement
        FROM pg_sequence s
        WHERE s.seqrelid = ANY (ARRAY(
            SELECT refobjid FROM pg_depend WHERE classid = 'pg_attrdef'::regclass AND objid = d.oid AND refclassid = 'pg_class'::regclass
            UNION ALL
            SELECT objid FROM pg_depend
            WHERE refclassid = 'pg_class'::regclass AND refobjid = a.attrelid AND refobjsubid = a.attnum AND classid = refclassid AND deptype = 'i'))
        LIMIT 1) draw ON true
WHERE a.attrelid = ?::oid AND a.attnum = ?
