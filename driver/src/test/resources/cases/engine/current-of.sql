-- WHERE CURRENT OF on sharded tables.
-- case: the row under a cursor that spans nodes
CREATE TABLE bin (aisle int, shelf int, items int);
CREATE TABLE aisle (id int PRIMARY KEY, name text);
SELECT create_distributed_table('bin', 'aisle'), create_distributed_table('aisle', 'id');
INSERT INTO bin SELECT nullif(n % 4, 0), n, 0 FROM generate_series(1, 8) n;
INSERT INTO aisle SELECT n, 'aisle ' || n FROM generate_series(1, 3) n;
BEGIN;
DECLARE walk NO SCROLL CURSOR FOR SELECT shelf FROM bin ORDER BY shelf FOR UPDATE;
FETCH walk;
UPDATE bin SET items = items + 1 WHERE CURRENT OF walk;
UPDATE bin b SET items = b.items + 10 WHERE CURRENT OF walk RETURNING *;
SAVEPOINT early;
FETCH 3 IN walk;
ROLLBACK TO early;
UPDATE bin SET items = 4 WHERE CURRENT OF walk;
MOVE walk;
DELETE FROM bin WHERE CURRENT OF walk;
DELETE FROM bin WHERE CURRENT OF walk;
FETCH walk;
UPDATE bin SET aisle = 7 WHERE CURRENT OF walk;
FETCH ALL IN walk;
COMMIT;
TABLE bin;

-- case: each table of a join
BEGIN;
DECLARE pairs CURSOR FOR SELECT * FROM bin JOIN aisle a ON a.id = bin.aisle WHERE shelf > 2 ORDER BY 2 FOR UPDATE;
FETCH pairs;
UPDATE aisle SET name = 'seen' WHERE CURRENT OF pairs;
DELETE FROM bin WHERE CURRENT OF pairs;
COMMIT;
SELECT * FROM bin FULL JOIN aisle ON id = aisle;

-- case: errors
BEGIN;
DECLARE walk CURSOR FOR SELECT shelf FROM bin WHERE shelf = 2 FOR UPDATE;
DECLARE loose CURSOR FOR SELECT shelf FROM bin WHERE shelf = 2;
SAVEPOINT clean;
-- fails: 24000 positioned
DELETE FROM bin WHERE CURRENT OF walk;
ROLLBACK TO clean;
FETCH walk;
-- fails: 24000 aisle
DELETE FROM aisle WHERE CURRENT OF walk;
ROLLBACK TO clean;
-- fails: 34000
DELETE FROM bin WHERE CURRENT OF absent;
ROLLBACK TO clean;
FETCH loose;
-- fails: 0A001 FOR UPDATE
DELETE FROM bin WHERE CURRENT OF loose;
ROLLBACK;
