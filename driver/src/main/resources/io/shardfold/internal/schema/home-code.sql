-- The checks that call a user's function, and the rules, of the tables whose rows are on home.
SELECT relation::regclass::text, definition
FROM (SELECT conrelid, pg_get_constraintdef(oid) FROM pg_constraint
      WHERE contype = 'c' AND conrelid >= 16384 AND conbin::text ~ 'funcid [0-9]{5,}' AND oid NOT IN (SELECT id FROM shardfold.declarations)
      UNION ALL
      SELECT ev_class, pg_get_ruledef(oid) FROM pg_rewrite WHERE ev_class >= 16384 AND ev_type <> '1' AND ev_enabled <> 'D'
     ) code (relation, definition)
    JOIN pg_class c ON c.oid = relation AND c.relkind IN ('r', 'p') AND c.relpersistence <> 't'
WHERE NOT EXISTS (SELECT FROM shardfold.placement_of(relation) WHERE sharded)
ORDER BY 1, 2
