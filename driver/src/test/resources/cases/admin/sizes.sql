-- The size functions describe whole tables. Each node rounds up to a page, so the cases compare with bounds.
CREATE TABLE scroll (k int PRIMARY KEY, body text);
CREATE TABLE shelf (k int NOT NULL, body text) PARTITION BY RANGE (k);
CREATE TABLE shelf_low PARTITION OF shelf FOR VALUES FROM (0) TO (100000);
CREATE TABLE memo (n int);
SELECT create_distributed_table('scroll', 'k');
SELECT create_distributed_table('shelf', 'k');
INSERT INTO scroll SELECT n, md5(n::text) FROM generate_series(1, 30000) n;
INSERT INTO shelf TABLE scroll;
INSERT INTO memo VALUES (1);

-- case: by-name
SELECT pg_relation_size('scroll') BETWEEN 1900000 AND 2200000, pg_catalog.pg_table_size('public.scroll') BETWEEN 1900000 AND 2400000;
SELECT pg_relation_size('scroll_pkey') BETWEEN 600000 AND 900000, pg_indexes_size('scroll') = pg_relation_size('scroll_pkey');
SELECT pg_total_relation_size('scroll') = pg_table_size('scroll') + pg_indexes_size('scroll'), pg_relation_size('scroll', 'fsm') > 0;
SELECT pg_relation_size('shelf'), pg_relation_size('shelf_low') > 1900000, pg_relation_size('memo'), pg_relation_size(NULL);
-- fails: 42P01
SELECT pg_table_size('nothing');
-- fails: 22023
SELECT pg_relation_size('scroll', 'spoon');

-- case: by-column
SELECT relname FROM pg_class WHERE relnamespace = 'public'::regnamespace AND pg_total_relation_size(oid) > 500000 ORDER BY 1;
SELECT sum(pg_relation_size(relid)) > 1900000 FROM pg_partition_tree('shelf');
CREATE TABLE measured AS SELECT pg_relation_size('scroll'::regclass) > 1900000 AS large;
TABLE measured;

-- case: the-database
CREATE TABLE before AS SELECT pg_database_size(current_database()) AS bytes;
INSERT INTO shelf TABLE scroll;
SELECT pg_database_size(oid) - bytes > 1900000 FROM pg_database, before WHERE datname = current_database();

-- case: stored-code
CREATE VIEW bulk AS SELECT pg_table_size('scroll') AS bytes;
CREATE FUNCTION bulk_now() RETURNS bigint LANGUAGE sql AS 'SELECT bytes FROM bulk';
-- fails: 0A001 bulk size
SELECT * FROM bulk;
-- fails: 0A001 bulk_now
SELECT bulk_now();
-- fails: 0A001 DO
DO $$ BEGIN PERFORM pg_relation_size('scroll'); END $$;
CREATE FUNCTION bulk_of(t text) RETURNS bigint LANGUAGE plpgsql AS $$ DECLARE bytes bigint; BEGIN EXECUTE format('SELECT pg_table_size(%L)', t) INTO bytes; RETURN bytes; END $$;
SELECT bulk_of('scroll') > 1900000;
-- fails: 0A001 materialized
CREATE MATERIALIZED VIEW weighed AS SELECT pg_table_size('scroll');

-- case: as-an-argument-of-execute
PREPARE is_large(bigint) AS SELECT $1 > 1900000;
EXECUTE is_large(pg_relation_size('scroll'));
