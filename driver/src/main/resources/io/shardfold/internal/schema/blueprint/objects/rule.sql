SELECT r.oid, 0, r.ev_class, 0::oid, quote_ident(r.rulename), r.ev_class::regclass::text, definition, definition,
    ARRAY[[format('ALTER TABLE %s ', r.ev_class::regclass)
               || CASE r.ev_enabled WHEN 'D' THEN 'DISABLE' WHEN 'R' THEN 'ENABLE REPLICA' WHEN 'A' THEN 'ENABLE ALWAYS' END
               || format(' RULE %I', r.rulename),
           format('ALTER TABLE %s ENABLE RULE %I', r.ev_class::regclass, r.rulename)]]
FROM held JOIN pg_rewrite r ON r.ev_class = held.oid AND r.rulename <> '_RETURN',
    regexp_replace(pg_get_ruledef(r.oid), '^CREATE', 'CREATE OR REPLACE') definition
