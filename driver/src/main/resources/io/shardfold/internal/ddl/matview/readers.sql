-- The statements that define anew whatever names one of these materialized views, other than such views themselves.
WITH reader AS (
    SELECT DISTINCT classid, objid FROM pg_depend
    WHERE refclassid = 'pg_class'::regclass AND refobjid = ANY (?::oid[]) AND deptype = 'n'
)
SELECT CASE WHEN r.ev_type = '1' THEN
        format('CREATE OR REPLACE VIEW %s%s AS %s', c.oid::regclass,
            (SELECT ' WITH (' || string_agg(format('%I = %L', option_name, option_value), ', ') || ')'
             FROM pg_options_to_table(c.reloptions)),
            pg_get_viewdef(c.oid))
    ELSE regexp_replace(pg_get_ruledef(r.oid), '^CREATE', 'CREATE OR REPLACE') END
FROM reader JOIN pg_rewrite r ON (r.tableoid, r.oid) = (classid, objid) JOIN pg_class c ON c.oid = r.ev_class
WHERE c.relkind <> 'm'
UNION ALL
SELECT pg_get_functiondef(f.oid) FROM reader JOIN pg_proc f ON (f.tableoid, f.oid) = (classid, objid)
UNION ALL
SELECT concat(format('ALTER POLICY %I ON %s', polname, polrelid::regclass),
    ' USING (' || pg_get_expr(polqual, polrelid) || ')', ' WITH CHECK (' || pg_get_expr(polwithcheck, polrelid) || ')')
FROM reader JOIN pg_policy p ON (p.tableoid, p.oid) = (classid, objid)
