SELECT c.oid, 0, 0::oid, c.relnamespace, quote_ident(c.relname), c.oid::regclass::text,
    definition, definition, NULL::text[]
FROM user_view JOIN pg_class c USING (oid),
    coalesce((SELECT w.definition FROM withheld w WHERE (classoid, objoid) = (c.tableoid, c.oid)), format('CREATE OR REPLACE VIEW %s%s AS %s', c.oid::regclass,
        (SELECT ' WITH (' || string_agg(option, ', ' ORDER BY option) || ')' FROM unnest(c.reloptions) option),
        pg_get_viewdef(c.oid))) definition
WHERE ('pg_class'::regclass, c.oid) NOT IN (TABLE implied)
