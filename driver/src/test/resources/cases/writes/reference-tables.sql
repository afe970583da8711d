-- Each query joins a sharded table that has rows on every node, so it reads every copy.
CREATE TABLE probe (n int);
SELECT create_distributed_table('probe', 'n');
INSERT INTO probe SELECT generate_series(1, 12);
CREATE TABLE unit (code text PRIMARY KEY, rank int UNIQUE, id int GENERATED ALWAYS AS IDENTITY, factor float8, shout text GENERATED ALWAYS AS (upper(code)) STORED);
SELECT create_reference_table('unit');
CREATE VIEW units AS SELECT u.*, count(*) FROM unit u, probe GROUP BY u.code;

-- case: rows-are-copied
INSERT INTO unit (code, rank, factor) VALUES ('m', 1, 0.1), ('a "b", (c)', 2, 1e-300), ('', 3, NULL), (E'x\\y', 4, 'NaN');
UPDATE unit SET factor = factor / 3 WHERE rank < 3 RETURNING *;
INSERT INTO unit (code, rank) VALUES ('m', 9), ('kg', 5) ON CONFLICT (code) DO UPDATE SET factor = 7;
DELETE FROM unit WHERE code = '';
SELECT * FROM units ORDER BY rank;

-- case: updates-keep-their-order
DELETE FROM unit;
INSERT INTO unit (code, rank) SELECT 'u' || n, n FROM generate_series(1, 30) n;
UPDATE unit SET rank = rank - 1;
SELECT sum(rank), min(count) FROM units;

-- case: a-deferrable-key-lets-rows-swap
CREATE TABLE seat (number int PRIMARY KEY DEFERRABLE, guest text);
SELECT create_reference_table('seat');
INSERT INTO seat VALUES (1, 'a'), (2, 'b');
UPDATE seat SET number = 3 - number;
SELECT number, guest, count(*) FROM seat, probe GROUP BY 1, 2 ORDER BY 1;

-- case: tables-without-a-key
CREATE TABLE heap (n int, doc json);
SELECT create_reference_table('heap');
INSERT INTO heap VALUES (1, '{}'), (1, '{}'), (1, '{}'), (2, '{}'), (NULL, NULL);
UPDATE heap SET n = n + 1;
DELETE FROM heap WHERE ctid = (SELECT min(ctid) FROM heap WHERE n = 2) OR n IS NULL;
SELECT h.n, count(*) FROM heap h, probe GROUP BY 1 ORDER BY 1;

-- case: foreign-keys-act-on-the-nodes
CREATE TABLE measure (n int, code text REFERENCES unit ON UPDATE CASCADE ON DELETE SET NULL, rank int REFERENCES unit (rank));
SELECT create_distributed_table('measure', 'n');
INSERT INTO measure SELECT n, 'u' || n % 3 + 1, 20 FROM generate_series(1, 12) n;
UPDATE unit SET code = 'renamed' WHERE code = 'u1';
DELETE FROM unit WHERE code = 'u2';
DELETE FROM unit WHERE rank = 20;
SELECT code, count(*) FROM measure GROUP BY 1 ORDER BY 1;
SELECT count(*), min(count) FROM units;

-- case: cascades-and-triggers-on-home
CREATE TABLE alias (name text PRIMARY KEY, code text REFERENCES unit ON DELETE CASCADE, edits int DEFAULT 0);
SELECT create_reference_table('alias');
CREATE FUNCTION touch_all() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN UPDATE alias SET edits = edits + 1; RETURN NULL; END';
CREATE TRIGGER a_touch AFTER INSERT ON alias FOR EACH ROW EXECUTE FUNCTION touch_all();
INSERT INTO alias VALUES ('five', 'u5'), ('six', 'u6'), ('half', 'u6');
DELETE FROM unit WHERE code = 'u5';
CREATE TABLE request (name text);
CREATE TRIGGER touch AFTER INSERT ON request EXECUTE FUNCTION touch_all();
INSERT INTO request VALUES ('local');
SELECT name, edits, count(*) FROM alias, probe GROUP BY name ORDER BY 1;

-- case: functions-and-blocks
CREATE FUNCTION refill() RETURNS int LANGUAGE plpgsql AS $$
BEGIN
  TRUNCATE heap;
  INSERT INTO heap VALUES (7);
  BEGIN
    INSERT INTO heap VALUES (8);
    RAISE division_by_zero;
  EXCEPTION WHEN division_by_zero THEN
    RETURN 1;
  END;
END $$;
SELECT refill();
DO 'BEGIN INSERT INTO heap VALUES (9); END';
WITH added AS (INSERT INTO heap SELECT max(n) FROM probe RETURNING n) INSERT INTO heap SELECT n + 1 FROM added;
CREATE VIEW pile AS SELECT n FROM heap;
INSERT INTO pile VALUES (14);
SELECT h.n, count(*) FROM heap h, probe GROUP BY 1 ORDER BY 1;

-- case: a-row-made-on-the-way-can-be-referred-to
CREATE FUNCTION new_unit(n int) RETURNS text LANGUAGE sql AS $$ INSERT INTO unit (code) VALUES ('new' || n) RETURNING code $$;
INSERT INTO measure VALUES (1, new_unit(1)), (2, new_unit(2));
INSERT INTO measure SELECT n, new_unit(n) FROM generate_series(3, 5) n;
ALTER TABLE measure ALTER code SET DEFAULT new_unit(6);
INSERT INTO measure SELECT 6;
SELECT n, code FROM measure JOIN unit USING (code) WHERE code LIKE 'new%' ORDER BY 1;

-- case: savepoints
BEGIN;
INSERT INTO heap VALUES (20);
SAVEPOINT kept;
DELETE FROM heap;
SELECT count(*) FROM heap, probe;
INSERT INTO unit (code) VALUES (NULL);
ROLLBACK TO kept;
UPDATE heap SET n = n + 1 WHERE n = 20;
COMMIT;
SELECT h.n, count(*) FROM heap h, probe GROUP BY 1 ORDER BY 1;

-- case: disabled-triggers-do-not-stop-the-copies
ALTER TABLE heap DISABLE TRIGGER USER;
DELETE FROM heap WHERE n > 10;
SELECT count(*) FROM heap, probe;

-- case: a-write-that-would-be-missed-fails
CREATE CONSTRAINT TRIGGER late AFTER INSERT ON request INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION touch_all();
-- fails: 0A001 alias
INSERT INTO request VALUES ('deferred');
