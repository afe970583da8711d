-- Tables with rows become partitions of sharded tables, and partitions come back to home.
-- case: a filled table is attached
CREATE TABLE meter (id int PRIMARY KEY);
CREATE TABLE usage (meter int NOT NULL REFERENCES meter, year int NOT NULL, serial int, UNIQUE (serial, year)) PARTITION BY LIST (year);
SELECT create_distributed_table('meter', 'id'), create_distributed_table('usage', 'meter');
INSERT INTO meter SELECT generate_series(1, 9);
CREATE TABLE usage_1 (serial int, year int NOT NULL, meter int NOT NULL);
INSERT INTO usage_1 SELECT n, 1, n FROM generate_series(1, 9) n;
-- fails: 23514
ALTER TABLE usage ATTACH PARTITION usage_1 FOR VALUES IN (2);
-- nodes: 0
SELECT count(*) FROM usage_1;
ALTER TABLE usage ATTACH PARTITION usage_1 FOR VALUES IN (1);
-- nodes: 1
SELECT * FROM usage WHERE meter = 4;
-- fails: 23505
INSERT INTO usage VALUES (2, 1, 7);

-- case: one with partitions of its own, whose rows must meet the keys
CREATE TABLE usage_2 (LIKE usage) PARTITION BY HASH (serial);
CREATE TABLE usage_2_all PARTITION OF usage_2 FOR VALUES WITH (MODULUS 1, REMAINDER 0);
INSERT INTO usage_2 SELECT n, 2, n FROM generate_series(1, 10) n;
-- fails: 23503
ALTER TABLE usage ATTACH PARTITION usage_2 FOR VALUES IN (2);
UPDATE usage_2 SET meter = 2, serial = 1 WHERE meter = 10;
-- fails: 23505
ALTER TABLE usage ATTACH PARTITION usage_2 FOR VALUES IN (2);
DELETE FROM usage_2 WHERE meter = 2;
ALTER TABLE usage ATTACH PARTITION usage_2 FOR VALUES IN (2);
SELECT year, count(*) FROM usage GROUP BY 1;

-- case: a foreign key of one partition brings the whole table home
CREATE TABLE site (id int PRIMARY KEY);
SELECT create_distributed_table('site', 'id');
INSERT INTO site SELECT generate_series(1, 9);
ALTER TABLE usage_1 ADD FOREIGN KEY (meter) REFERENCES site;
-- plain: nothing
SELECT undistribute_table('site', cascade_via_foreign_keys => true);
-- nodes: 0
SELECT count(*) FROM usage JOIN site ON id = meter;
