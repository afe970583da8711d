-- The stored SQL, other than functions, views and policies, that may read or change a setting. Printing is slow, so
-- only a tree with a call of current_setting, set_config or a user's function is printed.
WITH calls(pattern) AS (
    SELECT ':funcid (\d{5,}|' || string_agg(oid::text, '|') || ') '
    FROM pg_proc WHERE proname IN ('current_setting', 'set_config')
), tables AS (
    SELECT oid FROM pg_class WHERE oid >= 16384 AND relpersistence <> 't' AND relnamespace <> 'shardfold'::regnamespace
)
SELECT sql FROM (
    SELECT pg_get_expr(adbin, adrelid) FROM calls, pg_attrdef WHERE adrelid IN (TABLE tables) AND adbin::text ~ pattern
    UNION ALL
    SELECT pg_get_constraintdef(oid) FROM calls, pg_constraint
    WHERE oid >= 16384 AND (conrelid = 0 OR conrelid IN (TABLE tables)) AND conname !~ '^shardfold' AND conbin::text ~ pattern
    UNION ALL
    SELECT pg_get_expr(typdefaultbin, 0) FROM calls, pg_type WHERE oid >= 16384 AND typdefaultbin::text ~ pattern
    UNION ALL
    SELECT pg_get_triggerdef(oid) FROM calls, pg_trigger
    WHERE tgrelid IN (TABLE tables) AND tgname !~ '^shardfold' AND tgqual::text ~ pattern
    UNION ALL
    SELECT pg_get_ruledef(oid) FROM calls, pg_rewrite
    WHERE ev_type <> '1' AND ev_class IN (TABLE tables) AND concat(ev_qual, ev_action) ~ pattern
) printed(sql)
WHERE sql IS NOT NULL
