-- Printing a condition would wait for a lock on its table, so its calls are read from the stored tree.
SELECT t.oid::int8, t.tgrelid::int8, t.tgname::text, t.tgtype::int, t.tgenabled::text, t.tgparentid <> 0,
    f.oid::int8, s.nspname::text, f.proname::text,
    CASE WHEN f.prosecdef THEN pg_get_userbyid(f.proowner)::text END,
    shardfold.trigger_arguments(t.tgargs),
    ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = t.tgrelid AND attnum = ANY (t.tgattr)),
    t.tgoldtable::text, t.tgnewtable::text, t.tgdeferrable, t.tginitdeferred, t.tgqual IS NOT NULL,
    ARRAY(SELECT c.proname::text FROM regexp_matches(t.tgqual::text, 'funcid (\d+)', 'g') call
          JOIN pg_proc c ON c.oid = call[1]::oid AND c.pronamespace <> 'shardfold'::regnamespace)
FROM pg_trigger t JOIN pg_proc f ON f.oid = t.tgfoid JOIN pg_namespace s ON s.oid = f.pronamespace
WHERE NOT t.tgisinternal AND t.tgenabled <> 'D' AND s.nspname <> 'shardfold'
ORDER BY t.tgname COLLATE "C"
