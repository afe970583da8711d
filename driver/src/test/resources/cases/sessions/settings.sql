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

-- case: computed-name-is-learned-where-it-is-read
RESET SESSION AUTHORIZATION;
CREATE TABLE readings (id int PRIMARY KEY, unit text DEFAULT current_setting('meter.unit', true),
    amount int CHECK (amount <= coalesce(current_setting('meter.most', true)::int, 1000)));
SELECT create_distributed_table('readings', 'id');
CREATE VIEW scaled AS SELECT id, amount * current_setting('meter.scale')::int AS amount FROM readings;
CREATE FUNCTION offset_of(amount int) RETURNS int LANGUAGE plpgsql STABLE
    AS $$ BEGIN RETURN amount + current_setting('meter.offset')::int; END $$;
SELECT set_config('meter' || '.' || name, value, false)
FROM (VALUES ('unit', 'bar'), ('most', '8'), ('scale', '3'), ('offset', '100'), ('floor', '5')) wanted(name, value);
INSERT INTO readings (id, amount) SELECT n, n FROM generate_series(1, 8) n;
INSERT INTO readings (id, amount) VALUES (9, 9);
SELECT id, unit, offset_of(scaled.amount) FROM readings JOIN scaled USING (id);
SELECT id FROM readings WHERE amount > current_setting('meter.floor')::int;

-- case: computed-name-is-read-on-home
SELECT set_config('meter' || '.peak', '7', false);
SELECT id FROM readings WHERE amount = current_setting('meter' || '.peak')::int;
CREATE FUNCTION meter(name text) RETURNS int LANGUAGE sql STABLE AS $$ SELECT current_setting('meter.' || name)::int $$;
SELECT id, meter('peak') FROM readings WHERE id = 2;
INSERT INTO readings (id, amount) VALUES (10, current_setting('meter' || '.peak')::int);
UPDATE readings SET amount = meter('peak') WHERE id = 1;
SELECT id, amount FROM readings;

-- case: policy-with-a-computed-name-is-refused
BEGIN;
ALTER TABLE readings ENABLE ROW LEVEL SECURITY;
CREATE POLICY below_peak ON readings USING (amount < meter('peak'));
-- fails: 0A001 policy readings
SELECT count(*) FROM readings;
ROLLBACK;

-- case: set-by-an-extension
CREATE EXTENSION pg_trgm;
UPDATE readings SET unit = (ARRAY['kilopascal', 'kilopascals', 'megapascal'])[id % 3 + 1];
SELECT id FROM readings WHERE unit % 'kilopascal';
SELECT set_limit(0.9);
SELECT id FROM readings WHERE unit % 'kilopascal';

-- case: set-through-the-view-of-settings
UPDATE pg_settings SET setting = 'Pacific/Auckland' WHERE name = 'TimeZone';
SELECT DISTINCT read_at::text FROM gauges;

-- case: set-by-a-trigger-on-home
CREATE TABLE logins (name text);
CREATE FUNCTION note_login() RETURNS trigger LANGUAGE plpgsql
    AS $$ BEGIN PERFORM set_config('plant.site', NEW.name, false); RETURN NEW; END $$;
CREATE TRIGGER note BEFORE INSERT ON logins FOR EACH ROW EXECUTE FUNCTION note_login();
SELECT DISTINCT site FROM seen;
INSERT INTO logins VALUES ('quay');
SELECT DISTINCT site FROM seen;
SELECT create_reference_table('logins');
INSERT INTO logins VALUES ('yard');
SELECT DISTINCT site FROM seen;

-- case: name-that-is-computed-at-both-ends
CREATE FUNCTION stamp_unit() RETURNS trigger LANGUAGE plpgsql
    AS $$ BEGIN NEW.unit := current_setting('meter.' || TG_ARGV[0], true); RETURN NEW; END $$;
CREATE TRIGGER stamp BEFORE UPDATE ON readings FOR EACH ROW EXECUTE FUNCTION stamp_unit('peak');
UPDATE readings SET amount = 1 WHERE id = 1 RETURNING unit;
CREATE OR REPLACE FUNCTION stamp_unit() RETURNS trigger LANGUAGE plpgsql
    AS $$ BEGIN NEW.unit := current_setting('meter.peak', true); RETURN NEW; END $$;
UPDATE readings SET amount = 1 WHERE id = 1;
SELECT unit FROM readings WHERE id = 1;
