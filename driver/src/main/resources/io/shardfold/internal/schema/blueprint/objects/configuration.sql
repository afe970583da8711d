SELECT c.oid, 0, 0::oid, c.cfgnamespace, quote_ident(c.cfgname), c.oid::regconfig::text,
    format('CREATE TEXT SEARCH CONFIGURATION %s (PARSER = %s.%I)', c.oid::regconfig,
        p.prsnamespace::regnamespace, p.prsname),
    NULL,
    (SELECT array_agg(ARRAY[
            format('ALTER TEXT SEARCH CONFIGURATION %s ADD MAPPING FOR %I WITH %s', c.oid::regconfig, t.alias, m.list),
            format('ALTER TEXT SEARCH CONFIGURATION %s DROP MAPPING FOR %I', c.oid::regconfig, t.alias)]
            ORDER BY t.tokid)
     FROM ts_token_type(c.cfgparser) t
     JOIN (SELECT maptokentype, string_agg(mapdict::regdictionary::text, ', ' ORDER BY mapseqno) AS list
           FROM pg_ts_config_map WHERE mapcfg = c.oid GROUP BY maptokentype) m ON m.maptokentype = t.tokid)
FROM pg_ts_config c JOIN pg_ts_parser p ON p.oid = c.cfgparser
WHERE c.oid >= 16384 AND c.cfgnamespace IN (SELECT oid FROM user_schema)
    AND ('pg_ts_config'::regclass, c.oid) NOT IN (TABLE implied)
