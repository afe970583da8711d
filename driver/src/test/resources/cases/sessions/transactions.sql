-- case: setup
CREATE TABLE jars (id int PRIMARY KEY, sweets int NOT NULL);
SELECT create_distributed_table('jars', 'id');
INSERT INTO jars SELECT n, 0 FROM generate_series(1, 12) n;
CREATE TABLE diary (line text, CONSTRAINT one_line UNIQUE (line) DEFERRABLE);
CREATE TABLE lids (id int, CONSTRAINT one_lid UNIQUE (id) DEFERRABLE);
SELECT create_distributed_table('lids', 'id');

-- case: commit-and-rollback-in-all-spellings
START TRANSACTION;
UPDATE jars SET sweets = 1;
INSERT INTO diary VALUES ('kept');
END WORK;
BEGIN TRANSACTION;
UPDATE jars SET sweets = 2;
INSERT INTO diary VALUES ('lost');
ABORT;
SELECT sum(sweets), (SELECT string_agg(line, ',') FROM diary) FROM jars;

-- case: outside-a-transaction
COMMIT;
ROLLBACK;
COMMIT AND CHAIN;
SAVEPOINT nowhere;
RELEASE nowhere;
ROLLBACK TO nowhere;
SET TRANSACTION READ ONLY;
SET CONSTRAINTS ALL DEFERRED;
UPDATE jars SET sweets = 0;

-- case: bad-syntax-begins-nothing
BEGIN ISOLATION LEVEL SLOPPY;
BEGIN READ ONLY,;
START;
SAVEPOINT nowhere;

-- case: second-begin-only-warns
BEGIN;
UPDATE jars SET sweets = 5;
BEGIN;
ROLLBACK;
SELECT sum(sweets) FROM jars;

-- case: failure-on-one-node-fails-all
BEGIN;
UPDATE jars SET sweets = 3;
INSERT INTO jars VALUES (1, 0);
SELECT 1;
SELECT * FROM jars WHERE id = 2;
SET work_mem = '8MB';
SAVEPOINT late;
BEGIN;
COMMIT;
SELECT sum(sweets) FROM jars;

-- case: savepoints-with-one-name
BEGIN;
SAVEPOINT s;
UPDATE jars SET sweets = 1 WHERE id = 1;
SAVEPOINT s;
UPDATE jars SET sweets = sweets + 10;
ROLLBACK TO s;
SELECT sum(sweets) FROM jars;
RELEASE s;
ROLLBACK TO SAVEPOINT s;
SELECT sum(sweets) FROM jars;
SAVEPOINT savepoint;
SELECT 1 / 0;
RELEASE savepoint;
ROLLBACK TO "S";
ROLLBACK TO savepoint;
UPDATE jars SET sweets = 2;
COMMIT;
SELECT sum(sweets) FROM jars;

-- case: unknown-savepoint-fails-the-transaction
BEGIN;
UPDATE jars SET sweets = 7;
RELEASE missing;
COMMIT;
SELECT sum(sweets) FROM jars;

-- case: modes-reach-late-joiners
BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY;
SELECT DISTINCT current_setting('transaction_isolation'), current_setting('transaction_read_only') FROM jars;
COMMIT AND CHAIN;
SHOW transaction_isolation;
UPDATE jars SET sweets = 9 WHERE id = 3;
ROLLBACK;
BEGIN;
SET transaction_read_only = on;
DELETE FROM jars WHERE id = 4;
ROLLBACK;

-- case: modes-cannot-change-after-a-query
BEGIN;
SELECT sweets FROM jars WHERE id = 1;
SET TRANSACTION ISOLATION LEVEL SERIALIZABLE;
ROLLBACK;

-- case: default-modes-apply-from-the-next-transaction
BEGIN;
SET SESSION CHARACTERISTICS AS TRANSACTION READ ONLY;
UPDATE jars SET sweets = 4;
COMMIT;
UPDATE jars SET sweets = 5 WHERE id = 1;
BEGIN READ WRITE;
UPDATE jars SET sweets = sweets + 2;
COMMIT;
RESET default_transaction_read_only;
SELECT sum(sweets) FROM jars;

-- case: read-only-after-writing
BEGIN;
UPDATE jars SET sweets = 8;
SET TRANSACTION READ ONLY;
COMMIT;
SELECT sum(sweets) FROM jars;

-- case: constraint-timing
BEGIN;
SET CONSTRAINTS one_line, public.one_lid DEFERRED;
INSERT INTO lids VALUES (1), (1), (2), (3);
INSERT INTO diary VALUES ('kept');
SAVEPOINT early;
SET CONSTRAINTS one_lid IMMEDIATE;
ROLLBACK TO early;
DELETE FROM lids WHERE id = 1;
COMMIT;
SELECT count(*) FROM lids;
BEGIN;
SET CONSTRAINTS no_such DEFERRED;
ROLLBACK;

-- case: temporary-table-and-notify-beside-sharded-writes
BEGIN;
CREATE TEMP TABLE scratch (n int) ON COMMIT DROP;
INSERT INTO scratch VALUES (1);
NOTIFY refilled;
UPDATE jars SET sweets = 20;
COMMIT;
SELECT sum(sweets) FROM jars;

-- case: prepared-by-hand
BEGIN;
UPDATE jars SET sweets = 0;
-- fails: 0A001 COMMIT
PREPARE TRANSACTION 'by hand';
ROLLBACK;
