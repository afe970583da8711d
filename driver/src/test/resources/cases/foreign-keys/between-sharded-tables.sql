-- Foreign keys between tables that are sharded by different keys.
CREATE TABLE port (code text PRIMARY KEY, country int NOT NULL, berth int, UNIQUE (country, berth));
CREATE TABLE ship (id int PRIMARY KEY, flag int DEFAULT 1);
CREATE TABLE voyage (
    id bigint PRIMARY KEY, line int NOT NULL,
    ship int8 DEFAULT 1 REFERENCES ship ON UPDATE CASCADE ON DELETE SET DEFAULT,
    origin varchar(9) REFERENCES port ON UPDATE SET NULL ON DELETE CASCADE);
CREATE TABLE cargo (owner text NOT NULL, voyage int REFERENCES voyage ON UPDATE RESTRICT ON DELETE CASCADE);
INSERT INTO port SELECT 'p' || n, n % 4, n FROM generate_series(1, 12) n;
INSERT INTO ship SELECT generate_series(1, 12);
INSERT INTO voyage SELECT n, n % 7, 1 + n % 12, 'p' || 1 + n % 9 FROM generate_series(1, 36) n;
SELECT create_distributed_table('voyage', 'line');
SELECT create_distributed_table('port', 'country'), create_distributed_table('ship', 'id'), create_distributed_table('cargo', 'owner');
INSERT INTO cargo SELECT 'o' || n, 1 + n % 30 FROM generate_series(1, 60) n;

-- case: a-row-needs-its-parent
-- fails: 23503 voyage_ship_fkey (ship)=(13) present
INSERT INTO voyage VALUES (100, 1, 12, 'p1'), (101, 2, 13, 'p1');
INSERT INTO voyage VALUES (100, 1, 5000000000, NULL);
UPDATE voyage SET origin = 'nowhere' WHERE id = 7;
INSERT INTO voyage VALUES (100, 1, NULL, NULL), (101, 2, 12, 'p12');
INSERT INTO voyage VALUES (101, 2, 12, 'p12') ON CONFLICT (id) DO UPDATE SET ship = 99;
MERGE INTO voyage v USING (VALUES (102, 77)) s (id, ship) ON v.id = s.id WHEN NOT MATCHED THEN INSERT VALUES (s.id, 3, s.ship);
WITH added AS (INSERT INTO voyage VALUES (103, 4, 78) RETURNING id) SELECT * FROM added;
SELECT count(*), count(ship) FROM voyage;

-- case: a-join-along-the-key-finds-parents-on-other-nodes
SELECT v.id, s.flag, p.berth FROM voyage v JOIN ship s ON s.id = v.ship JOIN port p ON p.code = v.origin ORDER BY 1;

-- case: every-action
DELETE FROM port WHERE code IN ('p2', 'p3');
UPDATE port SET code = 'q4' WHERE code = 'p4';
DELETE FROM ship WHERE id = 5;
-- fails: 23503 still referenced
DELETE FROM ship WHERE id = 1;
UPDATE voyage SET id = 500 WHERE id = 4;
UPDATE voyage SET id = 500 WHERE id = 100;
SELECT * FROM voyage ORDER BY id;
SELECT count(*), sum(voyage) FROM cargo;

-- case: a-parent-that-moves-is-not-deleted
UPDATE port SET country = country + 11;
UPDATE ship SET id = id + 20 WHERE id > 1;
SELECT * FROM voyage ORDER BY id;

-- case: match-full
CREATE TABLE mooring (day int NOT NULL, country int, berth int,
    FOREIGN KEY (country, berth) REFERENCES port (country, berth) MATCH FULL ON DELETE SET NULL ON UPDATE CASCADE);
SELECT create_distributed_table('mooring', 'day');
INSERT INTO mooring SELECT berth, country, berth FROM port;
-- fails: 23503 mixing
INSERT INTO mooring VALUES (1, 11, NULL);
INSERT INTO mooring VALUES (1, NULL, NULL);
UPDATE port SET berth = berth + 100 WHERE berth > 8;
DELETE FROM port WHERE code = 'p11';
SELECT * FROM mooring ORDER BY 1, 2;

-- case: rows-that-change-nodes-keep-their-keys
-- plain: nothing
SELECT shardfold_drain_node(host, port, database) FROM (SELECT * FROM shardfold.nodes ORDER BY port LIMIT 1) first;
DELETE FROM port WHERE code = 'p5';
INSERT INTO cargo VALUES ('late', 4);
SELECT count(*), sum(voyage) FROM cargo;

-- case: deferral
ALTER TABLE voyage ALTER CONSTRAINT voyage_ship_fkey DEFERRABLE;
BEGIN;
SET CONSTRAINTS voyage_ship_fkey DEFERRED;
INSERT INTO voyage VALUES (200, 1, 90), (201, 2, 91);
DELETE FROM voyage WHERE id = 201;
SAVEPOINT before_ship;
SET CONSTRAINTS ALL IMMEDIATE;
ROLLBACK TO before_ship;
INSERT INTO ship VALUES (90);
COMMIT;
BEGIN;
SET CONSTRAINTS ALL DEFERRED;
INSERT INTO voyage VALUES (202, 1, 92);
COMMIT;
SELECT id FROM voyage WHERE id >= 200 ORDER BY 1;

-- case: schema-changes
ALTER TABLE ship RENAME id TO number;
ALTER TABLE voyage RENAME TO trip;
ALTER TABLE trip RENAME CONSTRAINT voyage_ship_fkey TO by_ship;
ALTER TABLE cargo ALTER voyage TYPE bigint USING voyage + 1000;
ALTER TABLE cargo ALTER voyage TYPE bigint;
INSERT INTO trip VALUES (300, 1, 93);
ALTER TABLE trip DROP CONSTRAINT by_ship;
INSERT INTO trip VALUES (300, 1, 93);
ALTER TABLE trip ADD CONSTRAINT by_ship FOREIGN KEY (ship) REFERENCES ship;
ALTER TABLE trip ADD CONSTRAINT by_ship FOREIGN KEY (ship) REFERENCES ship NOT VALID;
ALTER TABLE trip VALIDATE CONSTRAINT by_ship;
UPDATE trip SET line = line WHERE id = 300;
INSERT INTO ship VALUES (93);
ALTER TABLE trip VALIDATE CONSTRAINT by_ship;
ALTER TABLE cargo DISABLE TRIGGER ALL;
INSERT INTO cargo VALUES ('lost', 9999);
ALTER TABLE cargo ENABLE TRIGGER ALL;
INSERT INTO cargo VALUES ('lost', 9998);
-- plain: SELECT 0::bigint AS count
SELECT count(*) FROM shardfold_verify();

-- case: code-cannot-use-a-key-whose-action-is-pending
CREATE FUNCTION reopen(c int, p text) RETURNS void LANGUAGE sql AS $$
    DELETE FROM port WHERE country = c AND code = p; INSERT INTO port VALUES (p, c); INSERT INTO trip VALUES (400, c, NULL, p) $$;
SELECT create_distributed_function('reopen(int, text)', 'c');
-- fails: 0A001 separate
SELECT reopen(12, 'p1');

-- case: a-table-that-refers-to-itself
CREATE TABLE rank (id int PRIMARY KEY, above int REFERENCES rank ON DELETE CASCADE ON UPDATE CASCADE);
SELECT create_distributed_table('rank', 'id');
INSERT INTO rank SELECT n, nullif(n / 2, 0) FROM generate_series(60, 1, -1) n;
DELETE FROM rank WHERE id = 3;
UPDATE rank SET id = id + 100 WHERE id < 20;
SELECT * FROM rank ORDER BY id;

-- case: partitions
CREATE TABLE season (year int PRIMARY KEY, sea int) PARTITION BY RANGE (year);
CREATE TABLE early PARTITION OF season FOR VALUES FROM (0) TO (10);
CREATE TABLE late PARTITION OF season FOR VALUES FROM (10) TO (20);
CREATE TABLE catch (boat int, year int REFERENCES season ON DELETE CASCADE) PARTITION BY LIST (boat);
CREATE TABLE other_catch PARTITION OF catch DEFAULT;
SELECT create_distributed_table('season', 'sea'), create_distributed_table('catch', 'boat');
INSERT INTO season SELECT n, n FROM generate_series(1, 15) n;
INSERT INTO catch SELECT n % 5, n FROM generate_series(1, 15) n;
INSERT INTO other_catch VALUES (1, 16);
UPDATE season SET year = 19 WHERE year = 1;
DELETE FROM late WHERE year = 12;
ALTER TABLE season DETACH PARTITION late;
SELECT count(*) FROM catch;

-- case: values-are-equal-as-their-types-say
CREATE EXTENSION citext;
CREATE TABLE pilot (mail citext PRIMARY KEY, badge char(4) UNIQUE, fee numeric UNIQUE);
CREATE TABLE shift (day int, mail citext REFERENCES pilot ON UPDATE CASCADE, badge varchar REFERENCES pilot (badge), fee int REFERENCES pilot (fee));
SELECT create_distributed_table('pilot', 'mail'), create_distributed_table('shift', 'day');
INSERT INTO pilot SELECT 'Pilot "' || n || '", {sea}', 'b' || n, n + 0.0 FROM generate_series(1, 6) n;
INSERT INTO shift SELECT n, 'PILOT "' || n || '", {SEA}', 'b' || n || ' ', n FROM generate_series(1, 6) n;
UPDATE pilot SET mail = 'NULL' WHERE fee = 2;
UPDATE pilot SET fee = fee + 0.00;
UPDATE pilot SET fee = 2.5 WHERE fee = 2;
UPDATE pilot SET badge = 'c' WHERE fee = 3;
SELECT * FROM shift ORDER BY day;

-- case: truncate-and-drop
TRUNCATE ship;
TRUNCATE port CASCADE;
DROP TABLE ship CASCADE;
INSERT INTO trip VALUES (1, 1, 1);
SELECT count(*), (SELECT count(*) FROM cargo) FROM trip;
