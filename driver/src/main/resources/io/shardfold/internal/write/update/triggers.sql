-- The user's enabled triggers on a table and its partitions, but for those listed.
-- In tgtype, 4 is INSERT, 8 is DELETE and 16 is UPDATE.
SELECT t.tgname, t.tgtype & (4 | 8) <> 0, pg_catalog.pg_get_triggerdef(t.oid)
FROM CAST(? AS oid) root, pg_catalog.pg_trigger t
JOIN pg_catalog.pg_proc f ON f.oid = t.tgfoid
WHERE t.tgrelid IN (SELECT root UNION SELECT relid FROM pg_catalog.pg_partition_tree(root))
  AND t.tgtype & (4 | 8 | 16) <> 0 AND NOT t.tgisinternal AND t.tgenabled <> 'D'
  AND f.pronamespace <> 'shardfold'::regnamespace AND t.oid <> ALL (CAST(? AS oid[]))
ORDER BY t.tgname
