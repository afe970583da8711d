-- Deferrable keys without the shard key.
CREATE TABLE seat (hall int NOT NULL, guest int, number int CONSTRAINT one_number UNIQUE DEFERRABLE, badge int CONSTRAINT one_badge UNIQUE INITIALLY DEFERRED);
SELECT create_distributed_table('seat', 'hall');
INSERT INTO seat SELECT n, n, n, n FROM generate_series(1, 9) n;

-- case: checked-when-the-statement-ends
UPDATE seat SET number = number + 1;
UPDATE seat SET badge = 10 - badge;
UPDATE seat SET badge = 1 WHERE hall < 4;
BEGIN;
UPDATE seat SET number = 10 WHERE hall < 4;
ROLLBACK;

-- case: checked-at-commit
BEGIN;
UPDATE seat SET badge = 1 WHERE hall < 4;
SELECT guest FROM seat WHERE badge = 1 ORDER BY 1;
UPDATE seat SET badge = 20 + hall WHERE hall < 4;
COMMIT;
BEGIN;
UPDATE seat SET badge = 21 WHERE hall = 2;
UPDATE seat SET badge = 21 WHERE hall = 3;
COMMIT;
SELECT * FROM seat ORDER BY guest;

-- case: set-constraints
BEGIN;
SET CONSTRAINTS one_number DEFERRED;
UPDATE seat SET number = 2 WHERE hall = 2;
SAVEPOINT a;
SET CONSTRAINTS ALL IMMEDIATE;
ROLLBACK TO a;
UPDATE seat SET number = 3 WHERE hall = 1;
SAVEPOINT b;
SET CONSTRAINTS ALL IMMEDIATE;
UPDATE seat SET badge = 23 WHERE hall < 3;
ROLLBACK TO b;
COMMIT;
INSERT INTO seat (hall, number) VALUES (5, 2);
INSERT INTO seat (hall, number) VALUES (5, 3);
SELECT * FROM seat ORDER BY guest;

-- case: changes-that-no-longer-count
BEGIN;
INSERT INTO seat (hall, badge) VALUES (1, 50);
TRUNCATE seat;
INSERT INTO seat (hall, badge) VALUES (2, 50);
COMMIT;
BEGIN;
INSERT INTO seat (hall, badge) VALUES (3, 51);
ALTER TABLE seat DROP CONSTRAINT one_badge;
INSERT INTO seat (hall, badge) VALUES (4, 51);
COMMIT;
SELECT hall, badge FROM seat ORDER BY 1;
-- plain: SELECT 0::bigint AS count
SELECT count(*) FROM shardfold_verify();
