-- Only PostgreSQL itself can fill a materialized view, and only from its stored query. So a view over sharded tables has two
-- queries in one: the user's, and these functions for the rows that the driver has put into a temporary table. While the
-- driver refreshes the view, the setting shardfold.staged names that table.

-- It claims to be IMMUTABLE so that the planner folds it, and then does not plan the user's query against the shells.
CREATE FUNCTION shardfold.has_staged_rows() RETURNS boolean
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN coalesce(current_setting('shardfold.staged', true), '') <> '';
END $$;

-- A refresh runs as the view's owner. Any role can change a setting, and may be allowed to refresh through a SECURITY
-- DEFINER function, so the rows count only if their table is that owner's.
CREATE FUNCTION shardfold.staged_rows() RETURNS SETOF record
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    stage text := current_setting('shardfold.staged', true);
BEGIN
    IF coalesce(stage, '') = '' THEN
        RETURN;
    END IF;
    IF NOT EXISTS (
        SELECT FROM pg_class
        WHERE relname = stage AND relname ^@ 'shardfold_rows_' AND relnamespace = pg_my_temp_schema() AND relkind = 'r'
            AND pg_get_userbyid(relowner) = current_user) THEN
        RAISE insufficient_privilege USING MESSAGE = 'shardfold.staged names no rows that the owner of the view has staged',
            HINT = 'Leave the setting to the driver.';
    END IF;
    RETURN QUERY EXECUTE format('SELECT * FROM pg_temp.%I ORDER BY 1', stage);
END $$;
