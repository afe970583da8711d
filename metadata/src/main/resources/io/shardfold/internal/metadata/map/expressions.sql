-- The stored SQL, other than functions, views and policies, that may read or change a setting. Printing is slow, so
-- only a tree with a call of current_setting, set_config or a user's function is printed.
WITH calls(pattern) AS (
    SELECT ':funcid (\d{5,}|' || string_agg(oid::text, '|') || ') '
    FROM pg_proc WHERE proname IN ('current_setting', 'set_config')
)
SELECT object::int8, sql FROM (
    SELECT adrelid, pg_get_expr(adbin, adrelid) FROM calls, pg_attrdef WHERE adrelid = ANY ({scope}) AND adbin::text ~ pattern
    UNION ALL
    SELECT conrelid, pg_get_constraintdef(oid) FROM calls, pg_constraint
    WHERE conrelid = ANY ({scope}) AND contype = 'c' AND NOT conname ^@ 'shardfold' AND conbin::text ~ pattern
    UNION ALL
    SELECT contypid, pg_get_constraintdef(oid) FROM calls, pg_constraint WHERE contypid = ANY ({scope}) AND conbin::text ~ pattern
    UNION ALL
    SELECT oid, pg_get_expr(typdefaultbin, 0) FROM calls, pg_type WHERE oid = ANY ({scope}) AND typdefaultbin::text ~ pattern
    UNION ALL
    SELECT tgrelid, pg_get_triggerdef(oid) FROM calls, pg_trigger
    WHERE tgrelid = ANY ({scope}) AND NOT tgname ^@ 'shardfold' AND tgqual::text ~ pattern
    UNION ALL
    SELECT ev_class, pg_get_ruledef(oid) FROM calls, pg_rewrite
    WHERE ev_class = ANY ({scope}) AND ev_type <> '1' AND concat(ev_qual, ev_action) ~ pattern
    -- Or else the test below would be moved in here, and have every row printed.
    OFFSET 0
) printed(object, sql)
WHERE sql IS NOT NULL
