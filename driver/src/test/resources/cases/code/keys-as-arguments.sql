-- Code that keeps to the node of one argument, and code that only seems to.
CREATE TABLE seat (hall int NOT NULL, number int, price int DEFAULT 5, PRIMARY KEY (hall, number));
CREATE TABLE sale (hall int NOT NULL, number int, buyer text UNIQUE);
CREATE TABLE ticket (hall int NOT NULL, id bigserial);
CREATE TABLE tax (percent int);
CREATE TABLE diary (line text);
SELECT create_distributed_table('seat', 'hall'), create_distributed_table('sale', 'hall');
SELECT create_distributed_table('ticket', 'hall'), create_reference_table('tax');
INSERT INTO seat SELECT n % 9, n, n FROM generate_series(1, 45) n;
INSERT INTO tax VALUES (10);

-- case: SQL bodies of each form keep to their key
CREATE FUNCTION quoted(h int) RETURNS bigint LANGUAGE sql AS 'SELECT sum(price * percent) FROM seat, tax WHERE hall = $1';
CREATE FUNCTION returned(hall int) RETURNS bigint RETURN (SELECT count(*) FROM seat s WHERE s.hall = returned.hall);
CREATE FUNCTION nested(x int, h int) RETURNS bigint LANGUAGE sql AS 'SELECT quoted(h) + returned(h) + x';
SELECT create_distributed_function('quoted(int)', 'h'), create_distributed_function('returned(int)', 'hall');
SELECT create_distributed_function('nested(int, int)', 'h');
-- nodes: 1
SELECT quoted(1), returned(1), nested(7, 1);

-- case: PL/pgSQL that keeps to its key
CREATE FUNCTION sell(OUT total int, h int, wanted jsonb) LANGUAGE plpgsql AS $$
<<main>> DECLARE -- a comment
    r seat%ROWTYPE; -- one row
    free int := (SELECT count(*) FROM seat WHERE hall = h); -- before the sale
    dear CURSOR (least int) FOR SELECT * FROM seat WHERE hall = h AND price > least; -- bound
BEGIN total := 0; FOR r IN SELECT * FROM seat WHERE hall = h ORDER BY number LOOP total = total + r.price; END LOOP; --
    FOR i IN REVERSE 3..1 BY 2 LOOP CONTINUE WHEN i = 2; INSERT INTO seat VALUES (h, 100 + i), (h, 200 + i); END LOOP; --
    FOR d IN dear(20) LOOP total := total + 1; END LOOP; --
    INSERT INTO sale SELECT h, e::int, 'b' || e FROM jsonb_array_elements_text(wanted) e; --
    IF NOT EXISTS (SELECT FROM sale JOIN seat USING (hall) WHERE sale.hall = h) THEN RAISE EXCEPTION 'no sale in %', h USING HINT = 'seat'; --
    ELSIF free > 0 THEN UPDATE seat SET price = price + 1 WHERE hall = h AND number = 101 RETURNING * INTO STRICT r; END IF; --
    CASE WHEN r.price > 0 THEN PERFORM quoted(h); ELSE NULL; END CASE; --
    SELECT total + count(*) INTO total FROM sale WHERE hall = $2; --
END main $$;
SELECT create_distributed_function('sell(int, jsonb)', 'h');
SELECT sell(2, '[2, 11]');
SELECT * FROM seat WHERE hall = 2 ORDER BY number;

-- case: a procedure's output may come before its key
CREATE PROCEDURE tally(OUT n text, h int) LANGUAGE plpgsql AS 'BEGIN n := count(*) FROM seat WHERE hall = h; END';
SELECT create_distributed_function('tally(int)', 'h');
CALL tally(NULL, 4);

-- case: a body that is replaced is judged anew
CREATE FUNCTION f(h int, other int DEFAULT 0) RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM seat WHERE hall = h';
SELECT create_distributed_function('f(int, int)', 'h');
SELECT f(1);
CREATE OR REPLACE FUNCTION f(h int, other int DEFAULT 0) RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM seat WHERE hall <> h';
SELECT f(1);
INSERT INTO seat VALUES (1, 900, f(1));
UPDATE seat SET price = f(1) WHERE hall = 1;

-- case: so is one that it calls
CREATE OR REPLACE FUNCTION quoted(h int) RETURNS bigint LANGUAGE sql AS 'SELECT sum(price) FROM seat';
SELECT nested(7, 1);

-- case: the argument must be the shard key
CREATE OR REPLACE FUNCTION f(h int, other int DEFAULT 0) RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM seat WHERE number = h';
SELECT f(1);
CREATE OR REPLACE FUNCTION f(h int, other int DEFAULT 0) RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM seat WHERE hall IN (h, other)';
SELECT f(1, 2);
CREATE OR REPLACE FUNCTION f(h int, other int DEFAULT 0) RETURNS bigint LANGUAGE sql AS 'SELECT returned(other)';
SELECT f(1, 2);

-- case: a column hides an argument of its name
CREATE FUNCTION hidden(hall int) RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM seat s WHERE s.hall = hall';
SELECT create_distributed_function('hidden(int)', 'hall');
SELECT hidden(1);

-- case: the key must stay what it was
CREATE FUNCTION g(h int) RETURNS bigint LANGUAGE plpgsql AS 'BEGIN h := h + 1; RETURN count(*) FROM seat WHERE hall = h; END';
SELECT create_distributed_function('g(int)', 'h');
SELECT g(1);
CREATE OR REPLACE FUNCTION g(h int) RETURNS bigint LANGUAGE plpgsql AS 'BEGIN SELECT 2 INTO h; RETURN returned(h); END';
SELECT g(1);
CREATE OR REPLACE FUNCTION g(h int) RETURNS bigint LANGUAGE plpgsql AS 'BEGIN FOR h IN 2..3 LOOP RETURN returned(h); END LOOP; END';
SELECT g(1);
CREATE OR REPLACE FUNCTION g(h int) RETURNS bigint LANGUAGE plpgsql AS 'DECLARE k ALIAS FOR $1; BEGIN k = 2; RETURN returned(h); END';
SELECT g(1);
CREATE PROCEDURE bump(INOUT n int) LANGUAGE sql AS 'SELECT n + 1';
CREATE OR REPLACE FUNCTION g(h int) RETURNS bigint LANGUAGE plpgsql AS 'BEGIN CALL bump(h); RETURN returned(h); END';
SELECT g(1);

-- case: any expression may read a table
CREATE OR REPLACE FUNCTION g(h int) RETURNS bigint LANGUAGE plpgsql AS 'BEGIN IF count(*) > 40 FROM seat THEN RETURN 1; END IF; RETURN 0; END';
SELECT g(1);
CREATE OR REPLACE FUNCTION g(h int) RETURNS bigint LANGUAGE plpgsql AS 'DECLARE n bigint DEFAULT (SELECT count(*) FROM seat); BEGIN RETURN n; END';
SELECT g(1);
CREATE OR REPLACE FUNCTION g(h int) RETURNS bigint LANGUAGE plpgsql AS $$ DECLARE n int; BEGIN EXECUTE 'SELECT count(*) FROM se' || 'at' INTO n; RETURN n; END $$;
SELECT g(1);

-- case: writes keep to the node too
CREATE OR REPLACE FUNCTION g(h int) RETURNS bigint LANGUAGE plpgsql AS 'BEGIN INSERT INTO seat VALUES (h + 1, 300); RETURN 1; EXCEPTION WHEN OTHERS THEN RETURN 0; END';
SELECT g(1);
CREATE OR REPLACE FUNCTION g(h int) RETURNS bigint LANGUAGE sql AS 'UPDATE seat SET hall = 2 WHERE hall = h RETURNING 1';
SELECT g(1);
CREATE OR REPLACE FUNCTION g(h int) RETURNS bigint LANGUAGE sql AS $$ INSERT INTO sale VALUES (h, 1, 'b2') ON CONFLICT DO NOTHING RETURNING 1 $$;
SELECT g(1);
CREATE OR REPLACE FUNCTION g(h int) RETURNS bigint LANGUAGE sql AS 'INSERT INTO ticket VALUES (h) RETURNING id';
SELECT g(1);
CREATE OR REPLACE FUNCTION g(h int) RETURNS bigint LANGUAGE sql AS 'SELECT pg_advisory_xact_lock(h); SELECT returned(h)';
SELECT g(1);

-- case: a check may call it only for the row's own key
-- fails: 0A001 returned seat
ALTER TABLE sale ADD CHECK (returned(number) > 0);
-- fails: 0A001 hidden seat
ALTER TABLE sale ADD CHECK (hidden(hall) > 0);
-- fails: 0A001 returned seat
ALTER TABLE sale ADD seats bigint DEFAULT returned(1);
ALTER TABLE sale ADD CHECK (returned(hall) > 0);
INSERT INTO sale VALUES (3, 3, 'c');
INSERT INTO sale VALUES (30, 3, 'd');
