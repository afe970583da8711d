-- The tripwire stops every client, and so needs no setting that a pooler could drop.

-- Whether a client's text holds only statements that rightly find a shell empty: upkeep, DDL that fills no table from a
-- query, and the cursor of pg_dump --inserts. The server does not tell which statement of several is running, so all count.
CREATE FUNCTION shardfold.is_upkeep(query text) RETURNS boolean
LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp
RETURN NOT EXISTS (
    SELECT
    FROM string_to_table(regexp_replace(query,
        $re$--[^\n]*|/\*(?:[^*]|\*+[^*/])*\*+/|\m[eE]'(?:[^'\\]|\\.|'')*'|'[^']*'|"[^"]*"$re$, ' ', 'g'), ';') statement
    WHERE statement !~* $re$(?x)^\s*($|declare\s+_pg_dump_cursor\M|(vacuum|analy[sz]e|reindex|cluster|create|alter|drop
            |comment|grant|revoke|lock|set|reset|begin|start|savepoint|release|commit|end|rollback)\M)$re$
        OR statement ~* $re$^\s*create\s+(\w+\s+){0,2}(table|materialized)\M.*\mas[\s(]+(select|with|table|values|execute)\M$re$);

-- Only a role with rights to a shell may find it empty. To any other, a view would show the rows that an anti-join hides.
CREATE FUNCTION shardfold.may_scan(reader name, shell regclass) RETURNS boolean LANGUAGE sql STABLE
RETURN EXISTS (
    SELECT FROM pg_class
    WHERE oid IN (shell, pg_partition_root(shell))
        AND (pg_has_role(reader, relowner, 'USAGE') OR has_table_privilege(reader, oid, 'SELECT')));

CREATE OR REPLACE FUNCTION shardfold.trip(shell regclass) RETURNS boolean
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    stack text;
    caller text;
BEGIN
    -- Autovacuum has no query.
    IF current_query() IS NULL OR (shardfold.in_maintenance() AND shardfold.may_scan(shardfold.caller(), shell)) THEN
        RETURN true;
    END IF;
    GET DIAGNOSTICS stack = PG_CONTEXT;
    caller := coalesce(substring(stack FROM E'\n(.*)'), '');
    -- These rightly find a shell empty: a client's DDL, DDL in a DO block or function, the first check of a new foreign
    -- key, and a foreign key's search for the rows that refer to a changed one.
    IF shardfold.may_scan(current_user, shell) AND (
        (caller = '' AND (current_setting('shardfold.maintenance', true) = 'ddl' OR shardfold.is_upkeep(current_query())))
        OR caller ~* $re$^\w+\W+\w+\W+(alter\s+table|create\s+(unique\s+)?(index|table\s+\S+\s+partition)|analy[sz]e|reindex)\s$re$
        OR caller ~ $re$^\w+\W+\w+\W+SELECT fk\."$re$
        OR split_part(caller, E'\n', 1) ~ $re$ WHERE \$\d+\S* OPERATOR\($re$) THEN
        RETURN true;
    END IF;
    RAISE assert_failure USING MESSAGE = format('the rows of sharded table %s are not on this server', shell),
        CONSTRAINT = 'shardfold_tripwire', TABLE = (SELECT relname FROM pg_class WHERE oid = shell),
        HINT = 'Shardfold keeps them on its nodes. Connect with a jdbc:shardfold: URL, or with the shardfold command.';
END $$;
