-- Apart from the table, because COPY cannot load a table whose policies apply.
SELECT c.oid, 0, c.oid, 0::oid, '', c.oid::regclass::text, NULL, NULL,
    ARRAY[[CASE WHEN c.relrowsecurity THEN format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY', c.oid::regclass) END,
           format('ALTER TABLE %s DISABLE ROW LEVEL SECURITY', c.oid::regclass)],
          [CASE WHEN c.relforcerowsecurity THEN format('ALTER TABLE %s FORCE ROW LEVEL SECURITY', c.oid::regclass) END,
           format('ALTER TABLE %s NO FORCE ROW LEVEL SECURITY', c.oid::regclass)]]
FROM placed JOIN pg_class c USING (oid)
