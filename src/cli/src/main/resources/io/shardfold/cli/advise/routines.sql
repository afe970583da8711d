-- The application's functions and procedures, apart from those of triggers.
SELECT f.oid::int8, f.oid::regprocedure::text, f.proname::text, f.prokind = 'p'
FROM pg_proc f
JOIN pg_namespace s ON s.oid = f.pronamespace
WHERE f.prokind IN ('f', 'p') AND f.prorettype NOT IN ('trigger'::regtype, 'event_trigger'::regtype)
  AND s.nspname NOT IN ('information_schema', 'shardfold', 'shardfold_owners') AND s.nspname !~ '^pg_'
  AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_proc'::regclass AND objid = f.oid AND deptype IN ('e', 'i'))
ORDER BY f.oid::regprocedure::text COLLATE "C"
