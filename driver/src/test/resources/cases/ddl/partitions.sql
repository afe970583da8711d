-- A partitioned table that is sharded has all its partitions on every node.
CREATE TABLE reading (meter int NOT NULL, day int NOT NULL CHECK (day >= 0), kwh int, PRIMARY KEY (meter, day)) PARTITION BY RANGE (day);
CREATE TABLE reading_0 PARTITION OF reading FOR VALUES FROM (0) TO (10);
INSERT INTO reading SELECT m, d, m + d FROM generate_series(1, 9) m, generate_series(0, 9) d;
SELECT create_distributed_table('reading', 'meter');

-- case: new-partitions
INSERT INTO reading VALUES (1, 15);
CREATE TABLE reading_1 PARTITION OF reading FOR VALUES FROM (10) TO (20);
CREATE TABLE reading_2 (kwh int, day int NOT NULL CONSTRAINT reading_day_check CHECK (day >= 0), meter int NOT NULL);
ALTER TABLE reading ATTACH PARTITION reading_2 FOR VALUES FROM (20) TO (30);
INSERT INTO reading SELECT m, d, m FROM generate_series(1, 9) m, generate_series(15, 24) d;
SELECT * FROM reading_2 WHERE meter = 4 ORDER BY day;

-- case: changes-reach-the-partitions
ALTER TABLE reading ADD noted timestamptz DEFAULT now(), ADD unit text DEFAULT 'kWh';
ALTER TABLE reading RENAME meter TO meter_id;
ALTER TABLE reading ALTER kwh TYPE bigint USING kwh * 2;
CREATE INDEX ON reading (kwh);
SELECT count(DISTINCT noted), count(unit), sum(kwh) FROM reading;

-- case: a-trigger-is-disabled-on-one-partition
CREATE FUNCTION zero() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.kwh := 0; RETURN NEW; END $$;
CREATE TRIGGER zero BEFORE UPDATE ON reading FOR EACH ROW EXECUTE FUNCTION zero();
ALTER TABLE reading_1 DISABLE TRIGGER zero;
UPDATE reading SET kwh = 1;
SELECT sum(kwh) FROM reading;

-- case: a-detached-partition-stays-sharded
ALTER TABLE reading DETACH PARTITION reading_0 CONCURRENTLY;
SELECT count(*), (SELECT count(*) FROM reading_0) FROM reading;
ALTER TABLE reading ATTACH PARTITION reading_0 FOR VALUES FROM (0) TO (10);
TRUNCATE reading_1;
DROP TABLE reading_2;
SELECT count(*) FROM reading;

-- case: a-block-attaches-rows-of-home
CREATE TABLE reading_3 (LIKE reading INCLUDING ALL);
INSERT INTO reading_3 VALUES (1, 35);
DO $$ BEGIN ALTER TABLE reading ATTACH PARTITION reading_3 FOR VALUES FROM (30) TO (40); END $$;
SELECT count(*) FROM reading WHERE day = 35;

-- case: a-partition-cannot-go-to-a-local-parent
CREATE TABLE archive (LIKE reading) PARTITION BY RANGE (day);
-- fails: 0A001 reading_0
DO $$ BEGIN
  ALTER TABLE reading DETACH PARTITION reading_0;
  ALTER TABLE archive ATTACH PARTITION reading_0 DEFAULT;
END $$;
SELECT count(*) FROM reading_0;

-- case: an-enum-hashes-differently-on-each-server
CREATE TYPE weather AS ENUM ('sun', 'rain', 'snow');
CREATE TABLE forecast (station int, sky weather, skies weather[], days int[]) PARTITION BY HASH (sky);
-- fails: 0A001 forecast enum
SELECT create_distributed_table('forecast', 'station');
CREATE TABLE outlook (LIKE forecast) PARTITION BY LIST (sky);
SELECT create_distributed_table('outlook', 'station');
-- fails: 0A001 outlook_sun enum
CREATE TABLE outlook_sun PARTITION OF outlook FOR VALUES IN ('sun') PARTITION BY HASH (skies);
CREATE TABLE outlook_rain PARTITION OF outlook FOR VALUES IN ('rain') PARTITION BY HASH (days);
