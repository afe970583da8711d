-- Each object's owner, and how its privileges differ from those of a new object: a row for each that was granted or
-- revoked. A column's owner is null.
WITH object (catalog, oid, sub, owner, acl, initial) AS (
    SELECT tableoid, oid, 0, nspowner, nspacl, acldefault('n', nspowner) FROM pg_namespace
    UNION ALL SELECT tableoid, oid, 0, relowner, relacl,
        acldefault(CASE relkind WHEN 'S' THEN 's' ELSE 'r' END::"char", relowner)
        FROM pg_class WHERE relkind IN ('r', 'p', 'v', 'S') AND oid = ANY ({scope} || ARRAY(
            -- An identity's sequence is read with its table.
            SELECT objid FROM pg_depend WHERE refclassid = 'pg_class'::regclass AND refobjid = ANY ({scope}) AND deptype = 'i'))
    UNION ALL SELECT 'pg_class'::regclass, attrelid, attnum, NULL, attacl, NULL
        FROM pg_attribute WHERE attrelid = ANY ({scope}) AND attacl IS NOT NULL
    UNION ALL SELECT tableoid, oid, 0, typowner, typacl, acldefault('T', typowner)
        FROM pg_type WHERE oid = ANY ({scope}) AND typtype <> 'b'
    UNION ALL SELECT tableoid, oid, 0, proowner, proacl, acldefault('f', proowner) FROM pg_proc WHERE oid = ANY ({scope})
    UNION ALL SELECT tableoid, oid, 0, collowner, NULL, NULL FROM pg_collation WHERE oid >= 16384
    UNION ALL SELECT tableoid, oid, 0, oprowner, NULL, NULL FROM pg_operator WHERE oid >= 16384
    UNION ALL SELECT tableoid, oid, 0, dictowner, NULL, NULL FROM pg_ts_dict WHERE oid >= 16384
    UNION ALL SELECT tableoid, oid, 0, cfgowner, NULL, NULL FROM pg_ts_config WHERE oid >= 16384
    UNION ALL SELECT tableoid, oid, 0, stxowner, NULL, NULL FROM pg_statistic_ext WHERE stxrelid = ANY ({scope})
)
SELECT o.catalog::regclass::text, o.oid, o.sub, o.owner::regrole::text,
    p.granted, p.privilege_type, coalesce(nullif(p.grantee, 0)::regrole::text, 'PUBLIC') AS grantee, p.is_grantable
FROM object o LEFT JOIN LATERAL (
    (SELECT true AS granted, privilege_type, grantee, is_grantable FROM aclexplode(o.acl)
     EXCEPT SELECT true, privilege_type, grantee, is_grantable FROM aclexplode(o.initial))
    UNION ALL
    (SELECT false, privilege_type, grantee, false FROM aclexplode(o.initial) WHERE o.acl IS NOT NULL
     EXCEPT SELECT false, privilege_type, grantee, false FROM aclexplode(o.acl))
) p ON true
ORDER BY p.privilege_type, grantee, p.is_grantable
