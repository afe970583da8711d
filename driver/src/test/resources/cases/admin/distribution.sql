-- case: rows that were there first
CREATE TABLE ports (code text PRIMARY KEY, depth int);
INSERT INTO ports VALUES ('HAM', 15), ('RTM', 24);
CREATE TABLE ships (ship bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, port text REFERENCES ports, tons int);
INSERT INTO ships (port, tons) SELECT (ARRAY['HAM', 'RTM', NULL])[1 + n % 3], n FROM generate_series(1, 90) n;
CREATE TABLE crates (ship bigint REFERENCES ships ON DELETE CASCADE, label text);
INSERT INTO crates SELECT nullif(n % 91, 0), 'crate ' || n FROM generate_series(1, 300) n;
CREATE VIEW loads AS SELECT ship, count(*) AS crates FROM crates GROUP BY ship;
SELECT create_reference_table('ports');
SELECT shardfold_distribute('ship', 'crates', 'ships');
SELECT * FROM ships JOIN loads USING (ship) LEFT JOIN ports ON code = port;
SELECT label FROM crates WHERE ship IS NULL;
INSERT INTO ships (tons) VALUES (0) RETURNING ship;
DELETE FROM ships WHERE tons < 10;
SELECT count(*) FROM crates;

-- case: bad arguments name the cause
CREATE TABLE logs (id int, at interval, name text, twice int GENERATED ALWAYS AS (id * 2) STORED);
-- fails: 42P01 absent
SELECT create_distributed_table('absent', 'id');
-- fails: 42703 nope logs
SELECT create_distributed_table('logs', 'nope');
-- fails: 0A001 interval uuid
SELECT create_distributed_table('logs', 'at');
-- fails: 0A001 generated
SELECT create_distributed_table('logs', 'twice');
-- fails: 22004 distribution_column
SELECT create_distributed_table('logs', NULL);
-- fails: 42804 colocate ships
SELECT create_distributed_table('logs', 'name', colocate_with => 'ships');
-- fails: 22023 ports sharded
SELECT create_distributed_table('logs', 'id', colocate_with => 'ports');
-- fails: 0A001 append
SELECT create_distributed_table('logs', 'id', 'append');
-- fails: 42809 loads
SELECT create_reference_table('loads');
-- fails: 42P16 ships
SELECT create_distributed_table('ships', 'tons');
-- fails: 22023 logs
SELECT undistribute_table('logs');
-- fails: 42883 create_distributed_table
SELECT create_distributed_table('logs');
-- fails: 22P02 abc
SELECT shardfold_isolate_key('ships', 'abc');
-- fails: 42704 shardfold.nodes
SELECT shardfold_drain_node('127.0.0.1', 1);
-- fails: 22023 batch_rows
SELECT shardfold_rebalance(0);

-- case: a distributed function runs where its key is
CREATE FUNCTION crates_on(OUT total bigint, vessel bigint) LANGUAGE sql AS 'SELECT count(*) FROM crates WHERE ship = vessel';
-- fails: 22023 total
SELECT create_distributed_function('crates_on(bigint)', 'total');
SELECT create_distributed_function('crates_on(bigint)', 'vessel', colocate_with => 'crates');
SELECT crates_on(42);

-- case: and back to home
SELECT undistribute_table('ports', cascade_via_foreign_keys => true);
-- plain: SELECT 0::bigint AS count
SELECT count(*) FROM shardfold.tables;
-- nodes: 0
SELECT * FROM ships JOIN loads USING (ship) LEFT JOIN ports ON code = port;
INSERT INTO crates VALUES (1000, 'lost');
DELETE FROM ships WHERE tons < 20;
SELECT count(*) FROM crates;

-- case: again, by another key
ALTER TABLE crates DROP CONSTRAINT crates_ship_fkey;
SELECT create_distributed_table('crates', 'label');
SELECT * FROM loads;

-- case: a new shard key
-- plain: nothing
SELECT alter_distributed_table('crates', 'ship');
-- nodes: 1
SELECT * FROM crates WHERE ship = 42;
-- fails: 42703 nope crates
SELECT alter_distributed_table('crates', 'nope');
-- fails: 22023 logs
SELECT alter_distributed_table('logs', 'id');
SELECT * FROM loads;

-- case: calls in one statement are made together
CREATE TABLE docks (id int PRIMARY KEY, port text REFERENCES ports);
CREATE TABLE cranes (dock int NOT NULL REFERENCES docks, lift int);
INSERT INTO docks SELECT n, 'HAM' FROM generate_series(1, 20) n;
INSERT INTO cranes SELECT 1 + n % 20, n FROM generate_series(1, 50) n;
ALTER TABLE ships DROP CONSTRAINT ships_port_fkey;
SELECT create_distributed_table('cranes', 'dock'), create_distributed_table('docks', 'id'), create_reference_table('ports');
SELECT * FROM cranes JOIN docks ON id = dock JOIN ports ON code = port;
DELETE FROM docks WHERE id = 3;

-- case: deferred checks that are pending
CREATE TABLE tugs (id int PRIMARY KEY);
CREATE TABLE tows (id int REFERENCES tugs INITIALLY DEFERRED);
BEGIN;
INSERT INTO tows VALUES (1);
INSERT INTO tugs VALUES (1);
SELECT shardfold_distribute('id', 'tugs', 'tows');
INSERT INTO tows VALUES (2);
INSERT INTO tugs VALUES (2);
SELECT undistribute_table('tugs', true);
COMMIT;
SELECT * FROM tows;

-- case: a table without columns
CREATE TABLE marks ();
INSERT INTO marks DEFAULT VALUES;
SELECT create_reference_table('marks');
SELECT count(*) FROM marks, docks;
