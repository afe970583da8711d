-- With extra_float_digits below 1, a float's text is rounded, so none may pass from one server to another.
CREATE DOMAIN ratio AS float8;
CREATE TYPE sample AS (label text, ratios ratio[]);
CREATE TABLE probe (probe_id int, value float8, one sample, area box);
SELECT create_distributed_table('probe', 'probe_id');
CREATE TABLE probe_name (probe_id int PRIMARY KEY, name text);
SELECT create_distributed_table('probe_name', 'probe_id');
CREATE VIEW named_probe AS SELECT probe_id, name, value FROM probe_name JOIN probe USING (probe_id);
INSERT INTO probe SELECT n, 0.1::float8 + n * 2e-17::float8, ROW('s', ARRAY[n / 3.0::float8])::sample, box(point(0, 0), point(n / 3.0, 1)) FROM generate_series(1, 12) n;

-- case: exact-by-default
SELECT probe_id FROM probe WHERE value = (SELECT max(value) FROM probe);
SELECT probe_id, value FROM probe ORDER BY value DESC, probe_id LIMIT 2;

-- case: refused-where-rounding-would-show
SET extra_float_digits = 0;
-- fails: 0A001 extra_float_digits
SELECT probe_id FROM probe WHERE value = (SELECT max(value) FROM probe);
-- fails: 0A001 extra_float_digits
SELECT probe_id, value FROM probe ORDER BY value DESC, probe_id LIMIT 2;
-- fails: 0A001 extra_float_digits
SELECT probe_id FROM probe WHERE one IN (SELECT one FROM probe ORDER BY probe_id LIMIT 1);
-- fails: 0A001 extra_float_digits
INSERT INTO probe (probe_id, one) SELECT probe_id + 1, one FROM probe;
-- fails: 0A001 extra_float_digits
INSERT INTO probe (probe_id, area) SELECT probe_id + 1, area FROM probe;
-- fails: 0A001 extra_float_digits
UPDATE probe SET probe_id = probe_id + 1;
-- fails: 0A001 extra_float_digits
UPDATE probe SET probe_id = probe_id + 0, value = value / 3;
-- fails: 0A001 extra_float_digits
INSERT INTO named_probe SELECT 20, 'third', 1 / 3::float8;

-- case: floats-that-go-straight-to-the-application
SELECT value::text, one FROM probe WHERE probe_id = 3;
SELECT probe_id, value, area FROM probe ORDER BY probe_id LIMIT 3;
SELECT count(*), max(value::text) FROM probe WHERE value > 0.1;
RESET extra_float_digits;
SELECT probe_id FROM probe WHERE one IN (SELECT one FROM probe ORDER BY probe_id LIMIT 1);
