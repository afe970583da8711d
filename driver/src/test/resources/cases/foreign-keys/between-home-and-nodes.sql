-- Foreign keys between sharded tables and those whose rows are on home.
CREATE TABLE school (id int PRIMARY KEY);
CREATE TABLE pupil (id int PRIMARY KEY, class int NOT NULL, school int REFERENCES school ON DELETE CASCADE);
CREATE TABLE prize (title text, winner int CONSTRAINT won_by REFERENCES pupil ON UPDATE CASCADE ON DELETE CASCADE DEFERRABLE);
CREATE TABLE club (name text PRIMARY KEY, captain int REFERENCES pupil ON DELETE SET NULL);
COMMENT ON CONSTRAINT won_by ON prize IS 'one each';
INSERT INTO school VALUES (1), (2), (3);
INSERT INTO pupil SELECT n, n % 8, 1 + n % 3 FROM generate_series(1, 24) n;
INSERT INTO prize SELECT 'prize ' || n, n FROM generate_series(1, 9) n;
INSERT INTO club VALUES ('chess', 3), ('choir', 4);
SELECT create_distributed_table('pupil', 'class'), create_reference_table('club');

-- case: both-directions
INSERT INTO pupil VALUES (30, 1, 4);
-- fails: 23503 won_by (winner)=(30)
INSERT INTO prize VALUES ('none', 30);
INSERT INTO club VALUES ('rowing', 30);
UPDATE school SET id = 9 WHERE id = 1;
DO $$BEGIN INSERT INTO prize VALUES ('none', 31); END$$;
SELECT count(*) FROM prize;

-- case: actions-pass-from-home-to-the-nodes-and-back
DELETE FROM school WHERE id = 1;
UPDATE pupil SET id = 40 WHERE id = 5;
SELECT * FROM prize ORDER BY 1;
SELECT name, captain FROM club, pupil WHERE class = 1 AND id = 1 ORDER BY 1;

-- case: a-local-tables-key-can-be-altered
BEGIN;
SET CONSTRAINTS won_by DEFERRED;
INSERT INTO prize VALUES ('early', 50);
INSERT INTO pupil VALUES (50, 2, 2);
COMMIT;
ALTER TABLE prize ALTER CONSTRAINT won_by NOT DEFERRABLE;
ALTER TABLE prize RENAME CONSTRAINT won_by TO awarded;
ALTER TABLE prize RENAME winner TO holder;
ALTER TABLE pupil ALTER id TYPE bigint;
INSERT INTO prize VALUES ('none', 51);
ALTER TABLE prize ADD runner_up int NOT NULL DEFAULT 51 REFERENCES pupil;
ALTER TABLE prize ADD runner_up int NOT NULL DEFAULT 50 REFERENCES pupil;
DELETE FROM pupil WHERE id = 50;
ALTER TABLE prize DROP CONSTRAINT prize_runner_up_fkey;
INSERT INTO prize VALUES ('none', 1, NULL);
INSERT INTO prize VALUES ('odd', 1, 51);
ALTER TABLE prize ADD CONSTRAINT second FOREIGN KEY (runner_up) REFERENCES pupil NOT VALID;
ALTER TABLE prize VALIDATE CONSTRAINT second;
DELETE FROM prize WHERE title = 'odd';
ALTER TABLE prize VALIDATE CONSTRAINT second;
ALTER TABLE pupil DROP CONSTRAINT pupil_pkey;
DROP TABLE pupil;
DO $$BEGIN ALTER TABLE prize ADD CONSTRAINT again FOREIGN KEY (runner_up) REFERENCES pupil; END$$;
ALTER TABLE prize DROP CONSTRAINT again;
CREATE TABLE spare (LIKE prize INCLUDING ALL);
INSERT INTO spare VALUES ('free', 99, 99);

-- case: the-way-back
SELECT undistribute_table('pupil');
SELECT conname, pg_get_constraintdef(oid), obj_description(oid) FROM pg_constraint WHERE confrelid = 'pupil'::regclass ORDER BY 1;
SELECT count(*) FROM pg_namespace WHERE nspname = 'shardfold_owners';
SELECT create_distributed_table('pupil', 'id');
SELECT create_distributed_table('prize', 'title');
INSERT INTO prize VALUES ('none', 52, 1);
SELECT undistribute_table('prize');
INSERT INTO prize VALUES ('none', 52, 1);
SELECT * FROM prize ORDER BY 1;

-- case: truncate
TRUNCATE pupil;
TRUNCATE school CASCADE;
SELECT count(*), (SELECT count(*) FROM club), (SELECT count(*) FROM pupil) FROM prize;
