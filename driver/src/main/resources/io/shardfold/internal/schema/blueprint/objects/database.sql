-- Each node has a name of its own, so alter_database fills it in. A list such as search_path is stored quoted.
SELECT 0::oid, 0, 0::oid, 0::oid, '', 'this database', NULL, NULL,
    (SELECT array_agg(ARRAY[format('CALL shardfold.alter_database(%L, %L)', head, tail),
                            format('CALL shardfold.alter_database(%L, %L)', undo_head, undo_tail)] ORDER BY head, tail)
     FROM (
        SELECT head, format('SET %I = %s', name,
                   CASE WHEN name IN ('search_path', 'temp_tablespaces') AND value <> '""' THEN value
                        ELSE quote_literal(value) END),
               head, format('RESET %I', name)
        FROM pg_db_role_setting s, unnest(s.setconfig) setting, split_part(setting, '=', 1) name,
            substr(setting, length(name) + 2) value,
            concat('ALTER ', CASE WHEN s.setrole <> 0 THEN format('ROLE %s IN ', s.setrole::regrole) END) head
        WHERE s.setdatabase = d.oid
        UNION ALL
        SELECT format('GRANT %s ON ', a.privilege_type), 'TO ' || a.grantee::regrole,
               format('REVOKE %s ON ', a.privilege_type), 'FROM ' || a.grantee::regrole
        FROM aclexplode(d.datacl) a WHERE a.grantee NOT IN (0, d.datdba)
     ) p (head, tail, undo_head, undo_tail))
FROM pg_database d WHERE d.datname = current_database()
