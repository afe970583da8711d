-- A partition is made on its own and then attached, which keeps the order of its columns. It must then bring the
-- checks of its parent along.
SELECT c.oid, 0, 0::oid, c.relnamespace, quote_ident(c.relname), c.oid::regclass::text,
    format('CREATE TABLE %s (%s)%s%s', c.oid::regclass,
        concat_ws(', ',
            (SELECT string_agg(concat_ws(' ', quote_ident(a.attname), format_type(a.atttypid, a.atttypmod),
                        'COLLATE ' || nullif(a.attcollation, 0)::regcollation,
                        -- From version 18 on it has a name, which a partition takes from its parent.
                        (SELECT format('CONSTRAINT %I', conname) FROM pg_constraint
                         WHERE conrelid = c.oid AND contype = 'n' AND conkey[1] = a.attnum AND coninhcount > 0),
                        CASE WHEN a.attnotnull THEN 'NOT NULL' END,
                        (SELECT format('GENERATED ALWAYS AS (%s) %s', pg_get_expr(adbin, adrelid),
                                    CASE a.attgenerated WHEN 's' THEN 'STORED' ELSE 'VIRTUAL' END)
                         FROM pg_attrdef WHERE adrelid = c.oid AND adnum = a.attnum AND a.attgenerated <> '')),
                    ', ' ORDER BY a.attnum)
             FROM pg_attribute a WHERE a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped),
            (SELECT string_agg(format('CONSTRAINT %I %s', conname, pg_get_constraintdef(oid)), ', ' ORDER BY conname)
             FROM pg_constraint
             WHERE conrelid = c.oid AND contype = 'c' AND coninhcount > 0 AND oid NOT IN (TABLE declaration))),
        ' PARTITION BY ' || pg_get_partkeydef(c.oid),
        (SELECT ' USING ' || quote_ident(amname) FROM pg_am WHERE oid = c.relam AND c.relkind = 'r')),
    NULL,
    ARRAY[[CASE WHEN c.relpersistence = 'u' THEN format('ALTER TABLE %s SET UNLOGGED', c.oid::regclass) END,
           format('ALTER TABLE %s SET LOGGED', c.oid::regclass)],
          [CASE WHEN c.relreplident = 'f' THEN format('ALTER TABLE %s REPLICA IDENTITY FULL', c.oid::regclass) END,
           format('ALTER TABLE %s REPLICA IDENTITY DEFAULT', c.oid::regclass)],
          [format('CALL shardfold.replace_old_guards(NULL, ARRAY[pg_catalog.pg_partition_root(%1$L), %2$L]); '
                  'ALTER TABLE %1$s ATTACH PARTITION %2$s ', i.inhparent::regclass, c.oid::regclass)
               || pg_get_expr(c.relpartbound, c.oid),
           format('ALTER TABLE %s DETACH PARTITION %s', i.inhparent::regclass, c.oid::regclass)]]
    || (SELECT array_agg(ARRAY[format('ALTER TABLE %s SET (%I = %L)', c.oid::regclass, option_name, option_value),
                               format('ALTER TABLE %s RESET (%I)', c.oid::regclass, option_name)])
        FROM pg_options_to_table(c.reloptions))
FROM placed JOIN pg_class c USING (oid) LEFT JOIN pg_inherits i ON i.inhrelid = c.oid AND c.relispartition
