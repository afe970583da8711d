CREATE TABLE hive (id int PRIMARY KEY, keeper varchar(12) COLLATE "C" NOT NULL);
CREATE TABLE jar (hive int NOT NULL, grams numeric(6, 1) NOT NULL, blossom text);
SELECT create_distributed_table('hive', 'id'), create_distributed_table('jar', 'hive');
INSERT INTO hive SELECT n, 'keeper ' || n % 4 FROM generate_series(1, 12) n;
INSERT INTO jar SELECT 1 + n % 12, n, (ARRAY['lime', 'he\ath', NULL])[1 + n % 3] FROM generate_series(1, 60) n;

-- case: create-and-refresh
CREATE MATERIALIZED VIEW harvest (who) WITH (fillfactor = 80) AS
    SELECT keeper, max(grams)::numeric(6, 1) AS most, array_agg(DISTINCT blossom) AS blossoms
    FROM hive JOIN jar ON hive = id WHERE blossom IS DISTINCT FROM 'x\y?' GROUP BY keeper WITH DATA;
CREATE MATERIALIZED VIEW IF NOT EXISTS harvest AS SELECT * FROM jar;
DELETE FROM jar WHERE grams > 50;
SELECT * FROM harvest;
-- fails: 55000 concurrently
REFRESH MATERIALIZED VIEW CONCURRENTLY harvest;
CREATE UNIQUE INDEX ON harvest (who);
REFRESH MATERIALIZED VIEW CONCURRENTLY harvest;
SELECT h.*, id FROM harvest h JOIN hive ON keeper = who;
SELECT attname, format_type(atttypid, atttypmod), attcollation::regcollation::text, reloptions
FROM pg_attribute JOIN pg_class c ON c.oid = attrelid WHERE relname = 'harvest' AND attnum > 0;
REFRESH MATERIALIZED VIEW harvest WITH NO DATA;
-- fails: 55000
SELECT * FROM harvest;
REFRESH MATERIALIZED VIEW harvest WITH DATA;
SELECT * FROM harvest;
SELECT matviewname, hasindexes, ispopulated FROM pg_matviews;

-- case: follows-renames-and-keeps-dependencies
ALTER TABLE jar RENAME grams TO weight;
ALTER MATERIALIZED VIEW harvest RENAME most TO heaviest;
UPDATE jar SET weight = weight + 1;
REFRESH MATERIALIZED VIEW harvest;
SELECT * FROM harvest;
-- fails: 2BP01
ALTER TABLE jar DROP weight;
ALTER TABLE jar RENAME weight TO grams;

-- case: in-a-transaction
BEGIN;
DELETE FROM jar WHERE grams > 20;
REFRESH MATERIALIZED VIEW harvest;
REFRESH MATERIALIZED VIEW CONCURRENTLY harvest;
SELECT * FROM harvest;
ROLLBACK;
SELECT * FROM harvest;
BEGIN ISOLATION LEVEL REPEATABLE READ;
UPDATE jar SET grams = grams + 1;
REFRESH MATERIALIZED VIEW harvest;
COMMIT;
SELECT * FROM harvest;
BEGIN READ ONLY;
-- fails: 25006
REFRESH MATERIALIZED VIEW harvest;
ROLLBACK;
DROP MATERIALIZED VIEW harvest;

-- case: errors
-- fails: 22012
CREATE MATERIALIZED VIEW broken AS SELECT 1 / (hive - 3) FROM jar;
-- fails: 42P01
REFRESH MATERIALIZED VIEW broken;
-- fails: 0A000
REFRESH MATERIALIZED VIEW jar;
-- fails: 42601
REFRESH MATERIALIZED VIEW;

-- case: order-domains-and-no-columns
CREATE DOMAIN label AS text NOT NULL;
CREATE TABLE sticker (hive int, words label);
CREATE MATERIALIZED VIEW shelf AS
    WITH heavy AS (SELECT * FROM jar ORDER BY grams DESC LIMIT 9 OFFSET 1)
    SELECT grams, words, heavy::text AS whole FROM heavy LEFT JOIN sticker USING (hive) ORDER BY grams WITH NO DATA;
CREATE FUNCTION shelved() RETURNS SETOF shelf LANGUAGE sql AS 'TABLE shelf';
REFRESH MATERIALIZED VIEW shelf;
CREATE MATERIALIZED VIEW IF NOT EXISTS shelf AS TABLE jar WITH NO DATA;
SELECT array_agg(grams), count(words), min(whole) FROM shelf;
CREATE MATERIALIZED VIEW tally AS SELECT FROM jar;
CREATE MATERIALIZED VIEW kinds AS SELECT blossom FROM jar UNION SELECT keeper FROM hive;
REFRESH MATERIALIZED VIEW kinds;
SELECT (SELECT count(*) FROM tally), * FROM kinds;

-- case: made-before-sharding
CREATE TABLE flight (bee int NOT NULL, day int NOT NULL) PARTITION BY RANGE (day);
CREATE TABLE early_flight PARTITION OF flight FOR VALUES FROM (0) TO (5);
CREATE TABLE late_flight PARTITION OF flight DEFAULT;
INSERT INTO flight SELECT n, n % 8 FROM generate_series(1, 40) n;
CREATE VIEW daily AS SELECT day, count(*) AS flights FROM flight GROUP BY day;
CREATE MATERIALIZED VIEW traffic AS TABLE daily;
CREATE UNIQUE INDEX traffic_day ON traffic (day) WITH (fillfactor = 70);
CREATE STATISTICS traffic_pairs ON day, flights FROM traffic;
ALTER MATERIALIZED VIEW traffic CLUSTER ON traffic_day, ALTER day SET STATISTICS 7;
COMMENT ON MATERIALIZED VIEW traffic IS 'it''s busy';
COMMENT ON COLUMN traffic.day IS 'of the week';
COMMENT ON INDEX traffic_day IS 'for refreshes';
GRANT SELECT (day) ON traffic TO PUBLIC;
GRANT SELECT ON traffic TO pg_monitor WITH GRANT OPTION;
ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO pg_signal_backend;
CREATE VIEW busy WITH (security_barrier) AS SELECT * FROM traffic WHERE flights > 5;
CREATE MATERIALIZED VIEW total AS SELECT sum(flights) AS flights FROM traffic;
CREATE MATERIALIZED VIEW shares AS SELECT day, traffic.flights / total.flights AS share FROM traffic, total;
CREATE FUNCTION busiest() RETURNS bigint LANGUAGE sql RETURN (SELECT max(flights) FROM traffic);
SELECT create_distributed_table('flight', 'bee');
INSERT INTO flight VALUES (1, 1), (2, 1), (3, 7);
REFRESH MATERIALIZED VIEW CONCURRENTLY traffic;
SELECT *, busiest() FROM busy, total;
SELECT * FROM shares;
REFRESH MATERIALIZED VIEW total;
REFRESH MATERIALIZED VIEW shares;
SELECT * FROM shares, total;
SELECT relname, relkind, relacl::text, reloptions, obj_description(oid, 'pg_class')
FROM pg_class WHERE relname IN ('traffic', 'traffic_day', 'busy', 'total') OR relname ~ '^shardfold_r';
SELECT attname, attstattarget, attacl::text, col_description(attrelid, attnum), indisclustered, stxname
FROM pg_attribute JOIN pg_index ON indrelid = attrelid JOIN pg_statistic_ext ON stxrelid = attrelid
WHERE attrelid = 'traffic'::regclass AND attnum > 0;
ALTER DEFAULT PRIVILEGES REVOKE SELECT ON TABLES FROM pg_signal_backend;

-- case: plain-again-after-undistributing
SELECT undistribute_table('flight');
DELETE FROM flight WHERE day = 1;
REFRESH MATERIALIZED VIEW CONCURRENTLY traffic;
REFRESH MATERIALIZED VIEW traffic;
SELECT *, busiest() FROM busy, total;
REFRESH MATERIALIZED VIEW total;
REFRESH MATERIALIZED VIEW shares;
SELECT matviewname, definition FROM pg_matviews WHERE matviewname IN ('traffic', 'total', 'shares');

-- case: its-row-type-is-in-use
CREATE FUNCTION all_traffic() RETURNS SETOF traffic LANGUAGE sql AS 'TABLE traffic';
SELECT create_distributed_table('flight', 'bee');
-- fails: 0A001 all_traffic
REFRESH MATERIALIZED VIEW traffic;
DROP FUNCTION all_traffic;
REFRESH MATERIALIZED VIEW traffic;
CREATE FUNCTION all_traffic() RETURNS SETOF traffic LANGUAGE sql AS 'TABLE traffic';
SELECT undistribute_table('flight');
DELETE FROM flight WHERE day = 2;
REFRESH MATERIALIZED VIEW traffic;
SELECT * FROM traffic;

-- case: runs-as-its-owner
GRANT CREATE ON SCHEMA public TO pg_monitor;
GRANT SELECT ON hive TO pg_monitor;
ALTER TABLE hive ENABLE ROW LEVEL SECURITY;
CREATE POLICY few ON hive USING (id < 6);
CREATE MATERIALIZED VIEW seen AS SELECT id, current_user::text AS reader FROM hive;
ALTER MATERIALIZED VIEW seen OWNER TO pg_monitor;
BEGIN;
REFRESH MATERIALIZED VIEW seen;
SELECT *, current_user::text, (SELECT count(*) FROM hive) FROM seen;
COMMIT;
SET ROLE pg_signal_backend;
-- fails: 42501
REFRESH MATERIALIZED VIEW seen;
RESET ROLE;
CREATE FUNCTION doubled(n int) RETURNS int LANGUAGE sql RETURN 2 * n;
CREATE MATERIALIZED VIEW doubles AS SELECT doubled(id) FROM hive;
ALTER MATERIALIZED VIEW doubles OWNER TO pg_monitor;
REFRESH MATERIALIZED VIEW doubles;
TABLE doubles;
ALTER FUNCTION doubled OWNER TO pg_monitor;
-- fails: 0A001 doubled pg_monitor
REFRESH MATERIALIZED VIEW doubles;
REVOKE SELECT ON hive FROM pg_monitor;
-- fails: 42501
REFRESH MATERIALIZED VIEW seen;
