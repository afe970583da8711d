-- Lets the rewrite of a write through a join view fail from inside a query. NULL counts as false.
CREATE FUNCTION shardfold.require(holds boolean, state text, message text, hint text) RETURNS boolean
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF holds IS NOT TRUE THEN
        RAISE USING ERRCODE = state, MESSAGE = message, HINT = hint;
    END IF;
    RETURN true;
END $$;
