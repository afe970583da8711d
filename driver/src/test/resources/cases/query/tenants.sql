-- Work that belongs to one tenant keeps to one node, however the tenant is named.
CREATE ROLE keeper;
CREATE TABLE kind (id int PRIMARY KEY, name text);
CREATE TABLE hive (yard bigint NOT NULL, id int PRIMARY KEY, kind int REFERENCES kind);
CREATE TABLE frame (yard bigint NOT NULL, hive int NOT NULL REFERENCES hive, grams int);
SELECT create_reference_table('kind'), create_distributed_table('hive', 'yard'), create_distributed_table('frame', 'yard');
INSERT INTO kind VALUES (1, 'box');
INSERT INTO hive SELECT n % 6, n, 1 FROM generate_series(1, 18) n;
INSERT INTO frame SELECT yard, id, id * n FROM hive, generate_series(1, 2) n;
CREATE FUNCTION my_yard() RETURNS bigint LANGUAGE sql STABLE RETURN nullif(current_setting('app.yard', true), '')::bigint;
CREATE VIEW every_hive AS SELECT * FROM hive;
GRANT ALL ON hive, frame, every_hive TO keeper;
ALTER TABLE hive ENABLE ROW LEVEL SECURITY;
ALTER TABLE frame ENABLE ROW LEVEL SECURITY;
CREATE POLICY mine ON hive USING (yard = (SELECT current_setting('app.yard')::bigint));
CREATE POLICY mine ON frame USING (yard = my_yard() AND grams > 0);

-- case: a-condition-on-a-setting
SELECT count(*) FROM hive WHERE yard = my_yard();
SET app.yard = '4';
-- nodes: 1
SELECT sum(id) FROM hive WHERE yard = current_setting('app.Yard')::bigint;
SELECT sum(id) FROM hive WHERE yard = current_setting('app.yard')::bigint + 1;
SET app.yard = ' +5';
SELECT sum(id) FROM hive WHERE yard = my_yard();
SET app.yard = 'five';
SELECT sum(id) FROM hive WHERE yard = my_yard();

-- case: a-policy-on-a-setting
SET app.yard = '2';
SELECT count(*) FROM hive;
SET ROLE keeper;
-- nodes: 1
SELECT h.id, sum(grams) FROM hive h LEFT JOIN frame f ON f.grams > h.id GROUP BY 1 ORDER BY 1;
BEGIN;
SELECT set_config('app.yard', '3', true);
-- nodes: 1
UPDATE frame SET grams = grams + 1;
-- nodes: 1
INSERT INTO frame SELECT yard, id, 1 FROM hive;
COMMIT;
-- nodes: 1
SELECT sum(grams) FROM frame;
SELECT count(*) FROM every_hive;
RESET ROLE;

-- case: a-function-with-its-own-setting-names-no-tenant
CREATE FUNCTION show_yard() RETURNS bigint LANGUAGE sql STABLE SET app.yard = '1' RETURN current_setting('app.yard')::bigint;
SET app.yard = '2';
SELECT sum(id) FROM hive WHERE yard = show_yard();
SET app.yard = '3';
SELECT sum(id) FROM hive WHERE yard = show_yard();
SET app.yard = '4';
SELECT sum(id) FROM hive WHERE yard = show_yard();

-- case: a-view-has-the-policies-of-its-owner
SET ROLE keeper;
SELECT yard, id FROM every_hive ORDER BY id;
RESET ROLE;
ALTER VIEW every_hive OWNER TO keeper;
SET ROLE keeper;
-- nodes: 1
SELECT yard, id FROM every_hive ORDER BY id;
RESET ROLE;

-- case: another-policy-may-show-more
CREATE POLICY heavy ON frame FOR SELECT TO keeper USING (grams > 30);
SET ROLE keeper;
SELECT count(*) FROM frame;
-- nodes: 1
DELETE FROM frame WHERE grams = 2;
RESET ROLE;

-- case: the-rows-that-refer-to-one-parent
SELECT id FROM hive WHERE id = 7;
-- nodes: 1
SELECT grams FROM frame WHERE hive = 7 ORDER BY grams;
SELECT count(*) FROM frame WHERE hive = 99;

-- case: the-named-tenant-is-asked-first
SET shardfold.key = '5';
-- nodes: 1
SELECT yard FROM hive WHERE id = 11;
SELECT yard FROM hive WHERE id = 12;
SELECT yard FROM hive WHERE id = 13;
RESET shardfold.key;

-- case: a-tenant-that-is-named-for-one-transaction
BEGIN;
SET LOCAL shardfold.key = 5;
-- nodes: 1
SELECT yard FROM hive WHERE id = 17;
SAVEPOINT named;
SELECT id, current_setting('shardfold.key') FROM hive ORDER BY id;
SET LOCAL shardfold.key TO '4';
ROLLBACK TO named;
SELECT id, current_setting('shardfold.key') FROM hive ORDER BY id;
COMMIT;
SELECT id, current_setting('shardfold.key') FROM hive ORDER BY id;
BEGIN;
SET LOCAL shardfold.key = '3';
SHOW shardfold.key;
COMMIT;

-- case: a-transaction-reads-reference-tables-on-its-node
BEGIN;
SELECT count(*) FROM hive WHERE yard = 1;
UPDATE kind SET name = 'skep';
SELECT name FROM kind;
COMMIT;

-- case: a-nodes-table-oid-is-not-looked-up-on-home
-- fails: 0A001 tableoid
-- plain: nothing
SELECT c.relname FROM hive h JOIN pg_class c ON c.oid = h.tableoid;
