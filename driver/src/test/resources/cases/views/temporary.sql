CREATE TABLE pond (id int PRIMARY KEY, name text);
CREATE TABLE fish (pond int NOT NULL, tag int NOT NULL, grams int DEFAULT 5, PRIMARY KEY (pond, tag));
SELECT create_distributed_table('pond', 'id'), create_distributed_table('fish', 'pond');
INSERT INTO pond SELECT n, 'pond ' || n FROM generate_series(1, 8) n;
INSERT INTO fish SELECT 1 + n % 8, n, 10 * n FROM generate_series(1, 40) n;

-- case: read
CREATE TEMP VIEW big AS SELECT * FROM fish WHERE grams > 200;
SELECT count(*) FROM big;
-- nodes: 1
SELECT * FROM big WHERE pond = 3;
TABLE pg_temp.big;
SELECT name, sum(grams) FROM pond JOIN big ON big.pond = id GROUP BY name;
WITH twice AS (SELECT * FROM big) SELECT count(*) FROM twice a JOIN twice b ON a.grams = b.grams + 10;
SELECT id FROM pond WHERE EXISTS (SELECT FROM big b (p) WHERE p = id AND grams > 380);
CREATE TABLE caught AS SELECT * FROM big;
SELECT count(*) FROM caught JOIN big USING (tag);

-- case: nested-and-over-temporary-tables
CREATE TEMP TABLE wanted AS SELECT generate_series(20, 30) AS tag;
CREATE VIEW prize (place, weight) AS SELECT pond, max(grams) FROM big JOIN wanted USING (tag) GROUP BY pond;
SELECT * FROM prize;
WITH big AS (SELECT 1 AS one), wanted AS (SELECT 2 AS two) SELECT * FROM prize, big, wanted;
CREATE TEMP VIEW mixed AS WITH big AS (SELECT tag FROM big WHERE tag > 35) SELECT * FROM big JOIN pg_temp.big b USING (tag);
SELECT * FROM mixed;
CREATE TEMP VIEW few AS SELECT * FROM wanted WHERE tag < 23;
SELECT * FROM few JOIN fish USING (tag);
ALTER TABLE wanted RENAME tag TO mark;
SELECT * FROM prize;

-- case: follows-changes
BEGIN;
CREATE OR REPLACE TEMP VIEW big AS SELECT * FROM fish WHERE grams > 300;
SELECT count(*) FROM big;
SAVEPOINT before;
CREATE OR REPLACE TEMP VIEW big AS SELECT * FROM fish WHERE grams > 350;
SELECT count(*) FROM big;
-- fails: 22012
SELECT 1 / 0;
ROLLBACK TO before;
SELECT count(*) FROM big;
ROLLBACK;
SELECT count(*) FROM big;
ALTER TABLE fish RENAME grams TO weight;
SELECT sum(grams) FROM big;
ALTER TABLE fish RENAME weight TO grams;

-- case: hides-a-table
CREATE TEMP VIEW pond AS SELECT * FROM public.pond WHERE id < 3;
SELECT * FROM pond;
SET search_path = public, pg_temp;
SELECT * FROM pond;
RESET search_path;
DROP VIEW pond;
SELECT * FROM pond;

-- case: write
BEGIN;
INSERT INTO big VALUES (1, 100, 900), (2, 101, DEFAULT), (3, 102, 901) RETURNING *;
INSERT INTO big SELECT pond, tag + 200, grams FROM big WHERE grams > 390;
INSERT INTO big VALUES (1, 100, 1) ON CONFLICT (pond, tag) DO UPDATE SET grams = big.grams + 1;
UPDATE big SET grams = grams + 1 WHERE tag % 2 = 0 RETURNING tag, grams;
UPDATE big SET pond = 5 WHERE tag = 102;
DELETE FROM big WHERE pond = 2;
UPDATE pond SET name = 'stocked' FROM big WHERE big.pond = id AND grams > 800;
WITH gone AS (DELETE FROM big WHERE tag > 200 RETURNING *) SELECT count(*) FROM gone;
COMMIT;
SELECT * FROM fish JOIN pond ON id = fish.pond;
CREATE TEMP VIEW small AS SELECT * FROM fish WHERE grams < 50 WITH CHECK OPTION;
-- fails: 44000
INSERT INTO small VALUES (1, 300, 60);
-- fails: 44000
UPDATE small SET grams = 60;
-- fails: 55000
DELETE FROM prize;

-- case: other-statements
BEGIN;
DECLARE heavy CURSOR FOR SELECT tag FROM big ORDER BY tag;
FETCH 3 FROM heavy;
SELECT tag FROM big WHERE tag < 30 FOR UPDATE;
COMMIT;
CREATE TABLE species (name text PRIMARY KEY);
SELECT create_reference_table('species');
CREATE TEMP VIEW kinds AS TABLE species;
INSERT INTO kinds VALUES ('carp');
SELECT count(*) FROM fish, kinds, species;
MERGE INTO pond USING (SELECT DISTINCT pond FROM big) b ON b.pond = id WHEN MATCHED THEN UPDATE SET name = 'fished';
SELECT * FROM pond;

-- case: a-trigger-that-the-nodes-lack
CREATE FUNCTION ignore() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
CREATE TRIGGER ignore INSTEAD OF INSERT OR DELETE ON small FOR EACH ROW EXECUTE FUNCTION ignore();
DELETE FROM small;
INSERT INTO small VALUES (1, 400, 1);
INSERT INTO small SELECT pond, tag + 400, 1 FROM fish;

-- case: discarded
DISCARD TEMP;
-- fails: 42P01
SELECT * FROM big;
SELECT count(*) FROM fish;
