-- The roles that a node needs: those named, those that own or were granted something in this database if the second
-- parameter says so, their members at any depth, and all that any of these are members of.
WITH RECURSIVE member (oid) AS (
    SELECT oid FROM pg_roles
    WHERE rolname = ANY (?::text[]) OR (? AND oid IN (
        SELECT s.refobjid FROM pg_shdepend s, pg_database d
        WHERE d.datname = current_database() AND s.refclassid = 'pg_authid'::regclass
            AND (s.dbid = d.oid OR (s.classid = d.tableoid AND s.objid = d.oid AND s.deptype = 'a'))))
    UNION SELECT m.member FROM member JOIN pg_auth_members m ON m.roleid = member.oid),
needed (oid) AS (
    TABLE member UNION SELECT m.roleid FROM needed JOIN pg_auth_members m ON m.member = needed.oid)
SELECT r.rolname, r.rolcanlogin,
    concat_ws(' ', CASE WHEN r.rolcanlogin THEN 'LOGIN' END, CASE WHEN r.rolsuper THEN 'SUPERUSER' END,
        CASE WHEN NOT r.rolinherit THEN 'NOINHERIT' END, CASE WHEN r.rolcreaterole THEN 'CREATEROLE' END,
        CASE WHEN r.rolcreatedb THEN 'CREATEDB' END, CASE WHEN r.rolreplication THEN 'REPLICATION' END,
        CASE WHEN r.rolbypassrls THEN 'BYPASSRLS' END, 'CONNECTION LIMIT ' || r.rolconnlimit,
        'VALID UNTIL ' || quote_literal(r.rolvaliduntil)) AS attributes,
    ARRAY(SELECT format('ALTER ROLE %I SET %I = %s', r.rolname, name,
                CASE WHEN name IN ('search_path', 'temp_tablespaces') AND value <> '""' THEN value
                     ELSE quote_literal(value) END)
          FROM unnest(r.rolconfig) setting, split_part(setting, '=', 1) name, substr(setting, length(name) + 2) value
    ) AS settings,
    -- Only PostgreSQL 16 and later have these options. A grant that has neither is the creator's own, and automatic.
    ARRAY(SELECT DISTINCT format('GRANT %s TO %I%s', m.roleid::regrole, r.rolname, ' WITH ' || nullif(concat_ws(', ',
                CASE WHEN m.admin_option THEN 'ADMIN OPTION' END,
                CASE WHEN j ->> 'inherit_option' <> r.rolinherit::text THEN 'INHERIT ' || (j ->> 'inherit_option') END,
                CASE WHEN j ->> 'set_option' = 'false' THEN 'SET false' END), ''))
          FROM pg_auth_members m, to_jsonb(m) j
          WHERE m.member = r.oid AND NOT j @> '{"inherit_option": false, "set_option": false}' ORDER BY 1) AS memberships
FROM needed JOIN pg_roles r USING (oid)
WHERE r.rolname !~ '^pg_'
ORDER BY r.rolname
