SELECT s.oid, 0, s.stxrelid, s.stxnamespace, quote_ident(s.stxname),
    format('%s.%I', s.stxnamespace::regnamespace, s.stxname), pg_get_statisticsobjdef(s.oid), NULL, NULL::text[]
FROM placed JOIN pg_statistic_ext s ON s.stxrelid = placed.oid
WHERE s.stxnamespace IN (SELECT oid FROM user_schema) AND s.stxname !~ '^shardfold_' -- A shell's tripwire.
