SELECT c.oid::int8, s.nspname, c.relname, pg_get_userbyid(c.relowner), c.relispopulated, rtrim(pg_get_viewdef(c.oid), ';'),
    concat(' USING ', (SELECT quote_ident(amname) FROM pg_am WHERE oid = c.relam),
        (SELECT ' WITH (' || string_agg(format('%s%I = %L', prefix, option_name, option_value), ', ') || ')'
         FROM (VALUES ('', c.reloptions), ('toast.', (SELECT reloptions FROM pg_class WHERE oid = c.reltoastrelid))) o (prefix, list),
            pg_options_to_table(list)),
        (SELECT ' TABLESPACE ' || quote_ident(spcname) FROM pg_tablespace WHERE oid = c.reltablespace))
FROM pg_class c JOIN pg_namespace s ON s.oid = c.relnamespace
WHERE c.oid = ?::oid
