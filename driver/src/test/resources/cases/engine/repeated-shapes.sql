-- Statements that differ only in their constants share a route. Each case first sends one the short way.
CREATE TABLE meter (site int, code varchar(3), seen timestamptz, made timestamptz DEFAULT now());
CREATE TABLE label (code varchar(3), n int);
SELECT create_distributed_table('meter', 'site'), create_distributed_table('label', 'code');

-- case: a-constant-that-is-a-time
BEGIN;
INSERT INTO meter (site, seen) VALUES (1, '2020-01-01');
INSERT INTO meter (site, seen) VALUES (2, 'now');
INSERT INTO meter (site, seen) VALUES (3, 'now');
INSERT INTO meter (site, seen) VALUES (4, 'now');
INSERT INTO meter (site, seen) VALUES (5, 'now');
SELECT count(*) FILTER (WHERE seen = now()), count(*) FILTER (WHERE made = now()) FROM meter;
COMMIT;

-- case: a-call-of-the-clock
BEGIN;
UPDATE meter SET seen = now() WHERE site = 1;
UPDATE meter SET seen = now() WHERE site = 2;
UPDATE meter SET seen = now() WHERE site = 3;
UPDATE meter SET seen = now() WHERE site = 4;
SELECT count(*) FROM meter WHERE seen = now();
COMMIT;

-- case: a-key-that-only-a-server-can-read
-- nodes: 1
SELECT site FROM meter WHERE site = '1';
SELECT site FROM meter WHERE site = ' 2 ';
SELECT site FROM meter WHERE site = ' 3 ';
INSERT INTO label VALUES ('abc', 1);
INSERT INTO label VALUES ('def   ', 2);
INSERT INTO label VALUES ('ghi   ', 3);
SELECT n FROM label WHERE code IN ('def', 'ghi');

-- case: a-trigger-that-comes-later
UPDATE meter SET code = 'a' WHERE site = 1;
CREATE TABLE meter_log (site int);
CREATE FUNCTION log_meter() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO meter_log VALUES (NEW.site); RETURN NULL; END';
CREATE TRIGGER logged AFTER UPDATE ON meter FOR EACH ROW EXECUTE FUNCTION log_meter();
UPDATE meter SET code = 'b' WHERE site = 2;
TABLE meter_log;

-- case: another-table-of-the-same-name
SELECT n FROM label WHERE code = 'abc';
CREATE TEMPORARY TABLE label AS SELECT 'abc' AS code, 7 AS n;
SELECT n FROM label WHERE code = 'abc';

-- case: a-setting-that-the-nodes-have-yet-to-get
SET app.first = 'one';
SET app.second = 'two';
SELECT current_setting('app.first') FROM meter WHERE site = 1;
SELECT current_setting('app.second') FROM meter WHERE site = 1;
