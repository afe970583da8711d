-- Rows between the steps of a statement that are too many to be parameters. They come in chunks, each with one text
-- for each column, and a chunk is kept in a cursor that has written it to a temporary file. Unlike a table,
-- that works in a read-only transaction and in one that will be prepared, is visible to no other session, and goes
-- with the transaction.

CREATE FUNCTION shardfold.hand_over_chunk(given refcursor) RETURNS SETOF text[] LANGUAGE plpgsql SET work_mem = '64kB' AS $$
DECLARE
    chunk text[];
BEGIN
    FETCH given INTO chunk;
    CLOSE given;
    RETURN NEXT chunk;
END $$;

-- A cursor keeps its parameters in memory, so the chunk passes through one that is closed at once.
CREATE PROCEDURE shardfold.keep_chunk(name text, chunk text[]) LANGUAGE plpgsql AS $$
DECLARE
    given refcursor;
    kept refcursor := name;
BEGIN
    OPEN given FOR SELECT chunk;
    OPEN kept SCROLL FOR SELECT * FROM shardfold.hand_over_chunk(given);
    MOVE FORWARD ALL IN kept;
END $$;

CREATE FUNCTION shardfold.kept_chunk(spill text, number int) RETURNS text[] LANGUAGE plpgsql STABLE PARALLEL RESTRICTED AS $$
DECLARE
    kept refcursor := spill || number;
    chunk text[];
BEGIN
    FETCH FIRST FROM kept INTO chunk;
    MOVE FORWARD ALL IN kept;
    RETURN chunk;
END $$;

-- One column of a chunk, in the form of the driver's class TextChunk.
CREATE FUNCTION shardfold.chunk_values(packed text) RETURNS text[] LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
BEGIN
    IF pg_catalog.strpos(packed COLLATE "C", E'\003') = 0 THEN
        RETURN (pg_catalog.string_to_array(packed COLLATE "C", E'\001', E'\002'))[2:];
    END IF;
    RETURN ARRAY(
        SELECT pg_catalog.replace(pg_catalog.replace(pg_catalog.replace(value, E'\003a', E'\001'), E'\003b', E'\002'), E'\003c', E'\003')
        FROM pg_catalog.string_to_table(packed COLLATE "C", E'\001', E'\002') value OFFSET 1);
END $$;

-- The planner expects few values of each chunk, so it is told to expect many chunks, and a LIMIT says how many.
CREATE FUNCTION shardfold.chunk_numbers(chunks int) RETURNS SETOF int LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 1e9 AS $$
BEGIN
    RETURN QUERY SELECT pg_catalog.generate_series(1, chunks);
END $$;

-- Chunks have no statistics. So the planner fears that all keys are alike and would sort where it should hash, its costs
-- call for compiling, and it may scan all chunks for each row of a result that it takes to be tiny. Loops stay allowed
-- where there are tables, which may have an index. Gives the settings as they were.
CREATE FUNCTION shardfold.plan_for_chunks(reads_tables boolean) RETURNS text[] LANGUAGE plpgsql AS $$
DECLARE
    usual text[] := ARRAY[
        pg_catalog.current_setting('enable_mergejoin'), pg_catalog.current_setting('jit'), pg_catalog.current_setting('enable_nestloop')];
BEGIN
    CALL shardfold.plan_with(ARRAY['off', 'off', CASE WHEN reads_tables THEN usual[3] ELSE 'off' END]);
    RETURN usual;
END $$;

CREATE PROCEDURE shardfold.plan_with(settings text[]) LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_catalog.set_config('enable_mergejoin', settings[1], true), pg_catalog.set_config('jit', settings[2], true),
        pg_catalog.set_config('enable_nestloop', settings[3], true);
END $$;

-- A rollback to a savepoint may have closed them already.
CREATE PROCEDURE shardfold.drop_chunks(prefix text) LANGUAGE plpgsql AS $$
DECLARE
    kept refcursor;
BEGIN
    FOR kept IN SELECT name FROM pg_catalog.pg_cursors WHERE pg_catalog.starts_with(name, prefix) LOOP
        CLOSE kept;
    END LOOP;
END $$;
