-- A node's views and routines: each one's name, the digest of its form if it is withheld, and whether we may replace it.
SELECT target, coalesce(w.digest, ''), pg_has_role(owner, 'USAGE')
FROM (SELECT tableoid, oid, oid::regclass::text, relowner FROM pg_class WHERE oid >= 16384 AND relkind = 'v'
      UNION ALL
      SELECT tableoid, oid, oid::regprocedure::text, proowner FROM pg_proc WHERE oid >= 16384) o (classoid, objoid, target, owner)
LEFT JOIN shardfold.withheld w USING (classoid, objoid)
