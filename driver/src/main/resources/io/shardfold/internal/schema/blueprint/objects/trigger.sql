-- A partition's copy of its parent's trigger has no definition, but can be disabled by itself.
SELECT t.oid, 0, t.tgrelid, 0::oid, quote_ident(t.tgname), t.tgrelid::regclass::text, definition,
    CASE WHEN t.tgconstraint = 0 THEN regexp_replace(definition, '^CREATE', 'CREATE OR REPLACE') END,
    ARRAY[[format('ALTER TABLE %s ', t.tgrelid::regclass)
               || CASE t.tgenabled WHEN 'D' THEN 'DISABLE' WHEN 'R' THEN 'ENABLE REPLICA' WHEN 'A' THEN 'ENABLE ALWAYS' END
               || format(' TRIGGER %I', t.tgname),
           format('ALTER TABLE %s ENABLE TRIGGER %I', t.tgrelid::regclass, t.tgname)]]
FROM held JOIN pg_trigger t ON t.tgrelid = held.oid JOIN pg_proc p ON p.oid = t.tgfoid,
    LATERAL (SELECT CASE WHEN t.tgparentid = 0 THEN shardfold.trigger_definition(t.oid) END AS definition) own
WHERE NOT t.tgisinternal AND p.pronamespace <> 'shardfold'::regnamespace
