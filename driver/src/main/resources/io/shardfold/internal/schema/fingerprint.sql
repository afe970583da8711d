-- A number that changes with any definition that is not temporary: every change leaves a new row version or removes one.
WITH relation AS (SELECT oid, ctid, xmin FROM pg_catalog.pg_class WHERE oid >= 16384 AND relpersistence <> 't'),
schema AS (SELECT oid, ctid, xmin FROM pg_catalog.pg_namespace WHERE nspname !~ '^pg_(toast_)?temp_')
SELECT coalesce(sum(pg_catalog.hashtextextended(ctid::text || xmin::text, 0)), 0)::text FROM (
    SELECT ctid, xmin FROM relation
    UNION ALL SELECT ctid, xmin FROM schema
    UNION ALL SELECT ctid, xmin FROM pg_catalog.pg_attribute
        WHERE attrelid >= 16384 AND attnum > 0 AND attrelid IN (SELECT oid FROM relation)
    UNION ALL SELECT ctid, xmin FROM pg_catalog.pg_attrdef WHERE adrelid IN (SELECT oid FROM relation)
    UNION ALL SELECT ctid, xmin FROM pg_catalog.pg_constraint WHERE connamespace IN (SELECT oid FROM schema) AND oid >= 16384
    UNION ALL SELECT ctid, xmin FROM pg_catalog.pg_trigger WHERE tgrelid IN (SELECT oid FROM relation)
    UNION ALL SELECT ctid, xmin FROM pg_catalog.pg_policy WHERE polrelid IN (SELECT oid FROM relation)
    UNION ALL SELECT ctid, xmin FROM pg_catalog.pg_rewrite WHERE ev_class IN (SELECT oid FROM relation)
    UNION ALL SELECT ctid, xmin FROM pg_catalog.pg_sequence WHERE seqrelid IN (SELECT oid FROM relation)
    UNION ALL SELECT ctid, xmin FROM pg_catalog.pg_type WHERE oid >= 16384 AND typnamespace IN (SELECT oid FROM schema)
    UNION ALL SELECT ctid, xmin FROM pg_catalog.pg_proc WHERE oid >= 16384 AND pronamespace IN (SELECT oid FROM schema)
    UNION ALL SELECT ctid, xmin FROM pg_catalog.pg_database WHERE datname = pg_catalog.current_database()
    UNION ALL SELECT s.ctid, s.xmin FROM pg_catalog.pg_db_role_setting s JOIN pg_catalog.pg_database d ON d.oid = setdatabase
        WHERE datname = pg_catalog.current_database()
    UNION ALL SELECT ctid, xmin FROM pg_catalog.pg_enum
    UNION ALL SELECT ctid, xmin FROM pg_catalog.pg_extension
    UNION ALL SELECT ctid, xmin FROM pg_catalog.pg_statistic_ext
    UNION ALL SELECT ctid, xmin FROM pg_catalog.pg_operator WHERE oid >= 16384
    UNION ALL SELECT ctid, xmin FROM pg_catalog.pg_cast WHERE oid >= 16384
    UNION ALL SELECT ctid, xmin FROM pg_catalog.pg_collation WHERE oid >= 16384
    UNION ALL SELECT ctid, xmin FROM pg_catalog.pg_ts_dict WHERE oid >= 16384
    UNION ALL SELECT ctid, xmin FROM pg_catalog.pg_ts_config WHERE oid >= 16384
    UNION ALL SELECT ctid, xmin FROM pg_catalog.pg_ts_config_map WHERE mapcfg >= 16384
) versions
