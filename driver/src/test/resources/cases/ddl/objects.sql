-- Types, functions, views and schemas, and statements that concern local and sharded tables at once.
CREATE TYPE ripeness AS ENUM ('green', 'ripe');
CREATE TABLE tree (orchard int NOT NULL, n int, state ripeness);
SELECT create_distributed_table('tree', 'orchard');
INSERT INTO tree SELECT n % 10, n, (ARRAY['green', 'ripe']::ripeness[])[1 + n % 2] FROM generate_series(1, 40) n;
CREATE TABLE diary (day int PRIMARY KEY, entry text);
INSERT INTO diary VALUES (1, 'rain');

-- case: enums-domains-and-composites
ALTER TYPE ripeness ADD VALUE 'bud' BEFORE 'green';
ALTER TYPE ripeness RENAME VALUE 'ripe' TO 'ready';
UPDATE tree SET state = 'bud' WHERE n < 5;
SELECT state, count(*) FROM tree WHERE state < 'ready' GROUP BY 1 ORDER BY 1;
CREATE DOMAIN height AS int DEFAULT 2;
CREATE TYPE spot AS (x int, y int);
ALTER TABLE tree ADD height height, ADD spot spot DEFAULT '(1,2)';
ALTER DOMAIN height ADD CONSTRAINT tall CHECK (VALUE > 5);
ALTER DOMAIN height ADD CONSTRAINT positive CHECK (VALUE > 0);
UPDATE tree SET height = 0;
ALTER TYPE spot RENAME ATTRIBUTE y TO north;
ALTER TYPE spot ADD ATTRIBUTE up int;
SELECT sum(height), sum((spot).north), count((spot).up) FROM tree;
DROP TYPE spot CASCADE;
SELECT * FROM tree WHERE orchard = 3 ORDER BY n;

-- case: functions
CREATE FUNCTION weigh(n int) RETURNS int LANGUAGE sql IMMUTABLE AS 'SELECT n * 2';
CREATE OR REPLACE FUNCTION weigh(n int) RETURNS int LANGUAGE sql IMMUTABLE AS 'SELECT n * 3';
ALTER FUNCTION weigh RENAME TO "Weigh It";
SELECT sum("Weigh It"(n)) FROM tree;
CREATE FUNCTION last_entry() RETURNS text LANGUAGE sql AS 'SELECT max(entry) FROM diary';
DROP FUNCTION "Weigh It", last_entry;

-- case: views-come-and-go-with-what-they-read
CREATE VIEW picked AS SELECT orchard, n FROM tree WHERE state = 'ready';
CREATE VIEW few AS SELECT * FROM picked WHERE n < 20;
ALTER VIEW picked RENAME COLUMN n TO number;
SELECT * FROM picked WHERE orchard = 1 ORDER BY number;
CREATE OR REPLACE VIEW picked AS SELECT orchard, n AS number, entry FROM tree, diary;
SELECT count(*) FROM few WHERE orchard = 1;
CREATE OR REPLACE VIEW picked AS SELECT orchard, n AS number, 'none'::text AS entry FROM tree;
-- nodes: 1
SELECT count(*) FROM few WHERE orchard = 1;
DROP VIEW picked CASCADE;

-- case: a-sharded-table-cannot-depend-on-a-local-one
-- fails: 0A001 diary
CREATE POLICY by_day ON tree USING (n IN (SELECT day FROM diary));
-- fails: 0A001 diary
ALTER TABLE tree ADD page diary;
-- fails: 0A001 inheritance
CREATE TABLE sapling () INHERITS (tree);
-- fails: 0A001 exclusion
ALTER TABLE tree ADD EXCLUDE (n WITH =);
ALTER TABLE tree ADD EXCLUDE (orchard WITH =, n WITH =);
INSERT INTO tree VALUES (1, 1);

-- case: a-copy-of-a-shell-is-an-ordinary-table
CREATE TABLE spare (LIKE tree INCLUDING ALL);
CREATE TEMP TABLE scratch (LIKE tree INCLUDING ALL);
INSERT INTO spare VALUES (1, 1);
SELECT count(*), (SELECT count(*) FROM scratch) FROM spare;
DROP TABLE scratch;

-- case: a-temporary-table-hides-a-sharded-one-while-it-lasts
CREATE TEMP TABLE tree (n int);
ALTER TABLE tree ADD m int;
TRUNCATE tree;
SELECT count(*) FROM tree;
DROP TABLE tree;
SELECT count(*) FROM tree;

-- case: tables-from-queries
CREATE TABLE yield AS SELECT orchard, count(*) AS trees FROM tree GROUP BY orchard;
CREATE TABLE IF NOT EXISTS yield AS SELECT orchard, 0::bigint FROM tree;
CREATE TEMP TABLE tallest (a, b) AS SELECT n, state FROM tree ORDER BY n DESC LIMIT 3 WITH DATA;
CREATE TABLE bare AS TABLE tree WITH NO DATA;
SELECT n, entry INTO noted FROM tree JOIN diary ON day = orchard;
SELECT (SELECT sum(trees) FROM yield), (SELECT sum(a) FROM tallest), (SELECT count(*) FROM bare), sum(n) FROM noted;
CREATE MATERIALIZED VIEW days AS SELECT day FROM diary;
REFRESH MATERIALIZED VIEW days;
SELECT count(*) FROM tree JOIN days ON day = orchard;

-- case: schemas
CREATE SCHEMA "old.farm";
ALTER TABLE tree ADD id bigserial;
ALTER TABLE tree SET SCHEMA "old.farm";
ALTER TYPE ripeness SET SCHEMA "old.farm";
ALTER SCHEMA "old.farm" RENAME TO farm;
CREATE SCHEMA shed;
ALTER TABLE farm.tree SET SCHEMA shed;
ALTER TABLE shed.tree SET SCHEMA farm;
DROP SCHEMA shed;
SELECT count(*) FROM farm.tree WHERE state = 'ready'::farm.ripeness;

-- case: mixed-drops
CREATE TABLE farm.hedge (orchard int);
SELECT create_distributed_table('farm.hedge', 'orchard');
DROP TABLE spare, farm.hedge;
ALTER TABLE yield SET SCHEMA farm;
DROP SCHEMA farm CASCADE;
CREATE SCHEMA farm CREATE TABLE tree (orchard text);
SELECT create_distributed_table('farm.tree', 'orchard');
SELECT * FROM farm.tree;
