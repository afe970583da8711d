-- Rows between the steps of a statement that are too many to be parameters. They come in chunks, each with the text of
-- one array for each column, and a chunk is kept in a cursor that has written it to a temporary file. Unlike a table,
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
CREATE PROCEDURE shardfold.keep_chunk(spill text, number int, chunk text[]) LANGUAGE plpgsql AS $$
DECLARE
    given refcursor;
    kept refcursor := spill || number;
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

-- The planner expects few rows of each array, so it is told to expect many chunks.
CREATE FUNCTION shardfold.chunk_numbers(chunks int) RETURNS SETOF int LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 50000 AS $$
BEGIN
    RETURN QUERY SELECT pg_catalog.generate_series(1, chunks);
END $$;

CREATE PROCEDURE shardfold.drop_chunks(spill text, chunks int) LANGUAGE plpgsql AS $$
DECLARE
    kept refcursor;
BEGIN
    FOR number IN 1 .. chunks LOOP
        kept := spill || number;
        CLOSE kept;
    END LOOP;
END $$;
