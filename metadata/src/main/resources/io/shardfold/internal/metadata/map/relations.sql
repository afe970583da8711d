-- Printing a check, a trigger's condition or a materialized query would wait for a lock on its table. So their calls are
-- read from the stored trees, in which the first nine operations of a SQLVALUEFUNCTION read the clock.
WITH trees(relation, tree) AS (
    SELECT conrelid, conbin FROM pg_constraint WHERE contype = 'c' AND conrelid = ANY ({scope}) AND conname !~ '^shardfold'
    UNION ALL
    SELECT attrelid, conbin FROM pg_constraint JOIN pg_attribute ON atttypid = contypid WHERE contypid >= 16384 AND attrelid = ANY ({scope})
    UNION ALL
    SELECT tgrelid, tgqual FROM pg_trigger WHERE tgrelid = ANY ({scope}) AND tgqual IS NOT NULL AND tgname !~ '^shardfold'
    UNION ALL
    SELECT ev_class, ev_action FROM pg_rewrite JOIN pg_class m ON m.oid = ev_class WHERE m.oid = ANY ({scope}) AND m.relkind = 'm'
), rules_and_checks(relation, sql) AS (
    SELECT relation, coalesce(quote_ident(f.proname), 'now') || '()'
    FROM trees CROSS JOIN regexp_matches(tree::text, 'funcid (\d+)|SQLVALUEFUNCTION :op [0-8] ', 'g') call
    LEFT JOIN pg_proc f ON f.oid = call[1]::oid
    WHERE call[1] IS NULL OR f.oid >= 16384 OR f.proname IN ('now', 'transaction_timestamp', 'statement_timestamp', 'age')
    UNION
    SELECT ev_class, pg_get_ruledef(r.oid) FROM pg_rewrite r JOIN pg_class t ON t.oid = ev_class
    WHERE ev_type <> '1' AND ev_class = ANY ({scope}) AND (t.relpersistence <> 't' OR t.relnamespace = pg_my_temp_schema())
)
SELECT c.oid::int8, CASE WHEN c.relispartition THEN pg_partition_root(c.oid)::oid ELSE c.oid END::int8 AS root,
       CASE WHEN c.relpersistence = 't' THEN 'pg_temp' ELSE s.nspname END AS nspname,
    c.relname, c.relkind::text, p.kind, p.key_column, p.rows_move_since IS NOT NULL AS rows_move,
       (SELECT shardfold.key_kind(atttypid) FROM pg_attribute
        WHERE attrelid = c.oid AND attname = p.key_column) AS key_kind,
       c.relkind = 'r' AND c.relhassubclass AND EXISTS (SELECT FROM pg_inherits WHERE inhparent = c.oid) AS inherited,
       triggers.trigger_types,
       -- In the bits of tgtype.
       CASE WHEN c.relhasrules THEN
           (SELECT bit_or(CASE ev_type WHEN '3' THEN 4 WHEN '2' THEN 16 WHEN '4' THEN 8 END)
            FROM pg_rewrite WHERE ev_class = c.oid)
       END AS rule_types,
       triggers.trigger_functions,
       CASE WHEN c.relrowsecurity THEN
           (SELECT coalesce(string_agg('(' || condition || ')', ' AND ' ORDER BY polname), 'true')
            FROM pg_policy, unnest(ARRAY[pg_get_expr(polqual, polrelid), pg_get_expr(polwithcheck, polrelid)]) condition
            WHERE polrelid = c.oid)
       END AS policies,
       attached.sql AS rules_and_checks,
       CASE WHEN c.relkind = 'v' THEN pg_get_viewdef(c.oid) END AS view_sql,
       CASE WHEN c.relkind = 'v' THEN pg_relation_is_updatable(c.oid, false) END AS updatable,
       pg_get_userbyid(c.relowner) AS owner,
       ARRAY(SELECT CASE WHEN option_name = 'check_option' THEN lower(option_value)
                         WHEN option_value::boolean THEN option_name ELSE '' END
             FROM pg_options_to_table(c.reloptions) WHERE c.relkind = 'v') AS view_options
FROM pg_class c
JOIN pg_namespace s ON s.oid = c.relnamespace
LEFT JOIN shardfold.placement p ON p.relation = CASE WHEN c.relispartition THEN pg_partition_root(c.oid) ELSE c.oid END
LEFT JOIN (SELECT relation, string_agg(sql, '; ') AS sql FROM rules_and_checks GROUP BY 1) attached ON attached.relation = c.oid
-- A write to a partitioned table fires the triggers of its partitions too.
CROSS JOIN LATERAL (
    SELECT bit_or(tgtype::int) FILTER (WHERE c.relkind <> 'v' OR tgtype & 64 <> 0) AS trigger_types,
           coalesce(array_agg(f.proname::text), '{}') AS trigger_functions
    FROM (SELECT * FROM pg_trigger WHERE c.relhastriggers AND tgrelid = c.oid
          UNION ALL
          SELECT * FROM pg_trigger
          WHERE c.relkind = 'p' AND NOT tgisinternal AND c.oid IN (SELECT pg_partition_ancestors(tgrelid))) t
    JOIN pg_proc f ON f.oid = t.tgfoid
    WHERE NOT tgisinternal AND tgenabled <> 'D' AND f.pronamespace <> 'shardfold'::regnamespace) triggers
WHERE c.oid = ANY ({scope}) AND c.relkind IN ('r', 'p', 'v', 'm', 'f', 'S')
  AND (c.relpersistence <> 't' OR (c.relkind = 'v' AND c.relnamespace = pg_my_temp_schema()))
  AND s.nspname NOT IN ('shardfold', 'shardfold_owners', 'information_schema')
