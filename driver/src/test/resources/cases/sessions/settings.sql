-- case: setup
CREATE TABLE gauges (id int PRIMARY KEY, read_at timestamptz);
SELECT create_distributed_table('gauges', 'id');
INSERT INTO gauges SELECT n, '2024-05-01 12:00+00' FROM generate_series(1, 12) n;
CREATE VIEW seen AS SELECT id, coalesce(current_setting('plant.site', true), '') AS site FROM gauges;

-- case: set-and-reset
SET plant.site = 'north';
SELECT DISTINCT site FROM seen;
SET SESSION "plant"."site" TO 'it''s \ odd';
SELECT DISTINCT site FROM seen;
RESET plant.site;
SELECT DISTINCT site FROM seen;

-- case: names-that-start-with-a-keyword
SET session.owner = 'ann';
SET local.depot = 'hull';
SET SESSION schema.age = 3;
SELECT DISTINCT current_setting('session.owner'), current_setting('local.depot'), current_setting('schema.age') FROM gauges;

-- case: rejected-value-changes-nothing
SET work_mem = 'plenty';
SET no_such_setting = 1;
SELECT count(*) FROM gauges;

-- case: local-ends-with-the-transaction
SET plant.site = 'north';
BEGIN;
SELECT site FROM seen WHERE id = 1;
SET LOCAL plant.site = 'south';
SELECT DISTINCT site FROM seen;
UPDATE gauges SET read_at = read_at;
COMMIT;
SELECT DISTINCT site FROM seen;

-- case: rollback-undoes-set
BEGIN;
SET plant.site = 'east';
SAVEPOINT s;
SET plant.site = 'west';
SELECT DISTINCT site FROM seen;
ROLLBACK TO s;
SELECT DISTINCT site FROM seen;
ROLLBACK;
SELECT DISTINCT site FROM seen;

-- case: commit-keeps-set
BEGIN;
SET plant.site = 'east';
UPDATE gauges SET read_at = read_at;
COMMIT;
SELECT DISTINCT site FROM seen;

-- case: set-config
SELECT set_config('plant.site', 'dock', false), pg_catalog.set_config('timezone', 'Asia/Kolkata', false);
SELECT DISTINCT site, read_at::text FROM seen JOIN gauges USING (id);
BEGIN;
SELECT set_config(name, 'row', true) FROM (VALUES ('plant.line')) names(name);
SELECT DISTINCT current_setting('plant.line') FROM gauges;
COMMIT;

-- case: set-by-stored-code
CREATE FUNCTION enter_shift(shift text) RETURNS void LANGUAGE plpgsql
    AS $$ BEGIN PERFORM set_config('plant.shift', shift, false); END $$;
SELECT enter_shift('night');
SELECT DISTINCT current_setting('plant.shift') FROM gauges;
CREATE PROCEDURE raise_alarm() LANGUAGE sql AS $$ SET plant.alarm = 'on' $$;
CALL raise_alarm();
SELECT DISTINCT current_setting('plant.alarm') FROM gauges;
DO $$ BEGIN PERFORM set_config('plant.crew', 'blue', false); END $$;
SELECT DISTINCT current_setting('plant.crew') FROM gauges;

-- case: reset-all-and-discard
SET intervalstyle = iso_8601;
RESET ALL;
SELECT DISTINCT site, (id * interval '0 days')::text FROM seen;
SET plant.site = 'north';
SELECT DISTINCT site FROM seen;
DISCARD ALL;
SELECT DISTINCT site FROM seen;

-- case: temporary-table-hides-a-sharded-one
BEGIN;
CREATE TEMP TABLE gauges (id int) ON COMMIT DROP;
SELECT count(*) FROM gauges;
COMMIT;
SELECT count(*) FROM gauges;
CREATE TEMP TABLE gauges (id int);
SELECT count(*) FROM gauges;
DISCARD TEMP;
SELECT count(*) FROM gauges;

-- case: path-to-a-schema-that-comes-later
SET search_path = annex, public;
SELECT count(*) FROM gauges;
CREATE SCHEMA annex;
CREATE TABLE gauges (id int);
SELECT count(*) FROM gauges;
SET SCHEMA 'public';
SELECT count(*) FROM gauges;
RESET search_path;

-- case: commit-under-another-role
CREATE ROLE gauge_reader;
GRANT SELECT, UPDATE ON gauges TO gauge_reader;
SET ROLE gauge_reader;
UPDATE gauges SET read_at = NULL;
SELECT DISTINCT current_user, read_at FROM gauges;
DELETE FROM gauges;
RESET ROLE;
BEGIN;
SET LOCAL SESSION AUTHORIZATION gauge_reader;
UPDATE gauges SET read_at = 'epoch';
SELECT DISTINCT session_user FROM gauges;
COMMIT;
SELECT DISTINCT current_user = 'gauge_reader', read_at FROM gauges;
