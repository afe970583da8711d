SELECT d.oid, 0, 0::oid, d.dictnamespace, quote_ident(d.dictname), d.oid::regdictionary::text,
    format('CREATE TEXT SEARCH DICTIONARY %s (TEMPLATE = %s.%I%s)', d.oid::regdictionary,
        t.tmplnamespace::regnamespace, t.tmplname, ', ' || d.dictinitoption),
    format('ALTER TEXT SEARCH DICTIONARY %s (', d.oid::regdictionary) || d.dictinitoption || ')', NULL::text[]
FROM pg_ts_dict d JOIN pg_ts_template t ON t.oid = d.dicttemplate
WHERE d.oid >= 16384 AND d.dictnamespace IN (SELECT oid FROM user_schema)
    AND ('pg_ts_dict'::regclass, d.oid) NOT IN (TABLE implied)
