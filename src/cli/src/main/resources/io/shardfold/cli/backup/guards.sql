-- What Shardfold has added to users' tables, as the table of contents of a dump names it.
SELECT t.tableoid || ' ' || t.oid FROM pg_trigger t JOIN pg_proc f ON f.oid = tgfoid
WHERE tgname ^@ 'shardfold_' AND pronamespace = 'shardfold'::regnamespace
UNION ALL
SELECT tableoid || ' ' || oid FROM pg_statistic_ext WHERE stxname ^@ 'shardfold_'
UNION ALL
SELECT 'pg_constraint'::regclass::oid || ' ' || id FROM shardfold.foreign_keys WHERE stands_in
