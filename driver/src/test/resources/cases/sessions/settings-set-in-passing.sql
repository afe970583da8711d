-- A setting follows to the nodes whichever part of a statement has set it.
CREATE TABLE tenant (k int NOT NULL, note text);
CREATE TABLE region (n int PRIMARY KEY, zone text);
SELECT create_distributed_table('tenant', 'k');
SELECT create_reference_table('region');
INSERT INTO tenant SELECT generate_series(1, 8);
CREATE VIEW mine AS SELECT k FROM tenant WHERE k::text = current_setting('app.tenant');
SET app.tenant = 1;
TABLE mine;

-- case: in-a-stage
WITH chosen AS (SELECT set_config('app.tenant', '2', false) AS v) SELECT k FROM tenant, chosen WHERE k = v::int;
TABLE mine;
SELECT k FROM tenant WHERE k = (SELECT set_config('app.tenant', '3', false)::int);
TABLE mine;

-- case: for-the-rest-of-the-same-statement
WITH chosen AS MATERIALIZED (SELECT set_config('app.tenant', '4', true) AS v)
SELECT k FROM chosen, tenant WHERE k::text = CASE WHEN v > '' THEN current_setting('app.tenant') END;
TABLE mine;

-- case: in-a-new-row
INSERT INTO tenant VALUES (20, set_config('app.tenant', '5', false));
TABLE mine;
INSERT INTO region VALUES (1, set_config('timezone', 'Asia/Tokyo', false));
SELECT (timestamptz '2020-01-01 00:00Z' + k * interval '1 hour')::text FROM tenant WHERE k = 1;

-- case: in-an-argument-of-execute
PREPARE find(text) AS SELECT k FROM tenant WHERE note = $1;
EXECUTE find(set_config('app.tenant', '6', false));
TABLE mine;
