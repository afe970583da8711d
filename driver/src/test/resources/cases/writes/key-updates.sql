-- UPDATE that sets the shard key, or draws from a sequence.
CREATE TABLE team (team_id int PRIMARY KEY, name text);
SELECT create_distributed_table('team', 'team_id');
CREATE TABLE task (id int PRIMARY KEY, team_id int NOT NULL REFERENCES team, title varchar(8), points int CHECK (points < 100), double int GENERATED ALWAYS AS (points * 2) STORED, marks int[]);
SELECT create_distributed_table('task', 'team_id');
INSERT INTO team SELECT n, 'team ' || n FROM generate_series(1, 12) n;
INSERT INTO task SELECT n, 1 + n % 10, 't' || n, n FROM generate_series(1, 40) n;

-- case: an-unchanged-key-costs-nothing
-- nodes: 1
UPDATE task SET team_id = 2, points = 0 WHERE team_id = 2;
-- nodes: 1
UPDATE task SET team_id = '3', title = 'orm' WHERE id = 2 RETURNING *;
-- nodes: 1
UPDATE task SET team_id = coalesce(NULL, team_id), points = 1 WHERE team_id = 4;
-- rows: 10
UPDATE task SET team_id = team_id, points = points + 1;
UPDATE task SET team_id = abs(team_id), marks[1] = 5;
UPDATE task SET team_id = 3 WHERE id = 999 RETURNING id;

-- case: rows-move-to-their-new-parents
UPDATE task SET team_id = 11 WHERE id = 5 RETURNING *;
UPDATE task SET team_id = coalesce(12, team_id), points = 7 WHERE id = 6;
UPDATE task t SET (team_id, title) = (11 - team_id, title || '!') WHERE team_id <= 10 RETURNING t.id, team_id, double, marks;
UPDATE task SET (points, team_id) = (SELECT 3, min(team_id) FROM team) WHERE id > 35;
UPDATE task SET team_id = m.team_id FROM team m WHERE m.name = 'team ' || task.id;
UPDATE task SET team_id = 2.6 WHERE team_id = 5;
SELECT * FROM task ORDER BY id;
SELECT id FROM task WHERE team_id = 3 ORDER BY 1;
INSERT INTO task VALUES (5, 1);

-- case: a-failed-move-leaves-nothing
UPDATE task SET team_id = team_id + 5;
UPDATE task SET team_id = 1, points = 100;
UPDATE task SET team_id = 1, title = title || ' is too long';
UPDATE task SET team_id = NULL WHERE id = 1;
UPDATE task SET team_id = 'one' WHERE id = 1;
UPDATE task SET team_id = title;
UPDATE task SET team_id = 1, double = 4;
SELECT count(*), sum(team_id) FROM task;

-- case: rows-that-are-referred-to-stay
UPDATE team SET team_id = team_id + 100;
CREATE TABLE remark (team_id int NOT NULL, task_id int REFERENCES task ON DELETE CASCADE ON UPDATE CASCADE);
SELECT create_distributed_table('remark', 'team_id');
INSERT INTO remark SELECT team_id, id FROM task;
-- fails: 0A001 remark
UPDATE task SET team_id = 1 WHERE id = 7;
-- fails: 0A001 remark
UPDATE task SET team_id = 2 WHERE id = 7;
-- fails: 0A001 remark
UPDATE task SET team_id = 3 WHERE id = 7;
-- fails: 0A001 remark
UPDATE task SET team_id = 4 WHERE id = 7;
SELECT count(*), sum(team_id) FROM remark;
DROP TABLE remark;

-- case: what-a-move-cannot-do-is-refused
-- fails: 0A001 RETURNING
UPDATE task SET team_id = m.team_id FROM team m WHERE m.team_id = 1 RETURNING m.name;
-- fails: 0A001 element
UPDATE task SET team_id = 1, marks[2] = 1;
CREATE FUNCTION keep() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TRIGGER keep BEFORE INSERT OR UPDATE ON task FOR EACH ROW EXECUTE FUNCTION keep();
-- fails: 0A001 triggers
UPDATE task SET team_id = 1;
UPDATE task SET team_id = team_id + 0;
DROP TRIGGER keep ON task;

-- case: a-move-escapes-no-privilege-or-policy
CREATE ROLE writes_mover;
GRANT SELECT, INSERT, DELETE, UPDATE (title) ON task TO writes_mover;
SET ROLE writes_mover;
UPDATE task SET team_id = 1 WHERE id = 8;
UPDATE task SET team_id = 2 WHERE id = 8;
UPDATE task SET team_id = 3 WHERE id = 8;
RESET ROLE;
GRANT UPDATE ON task TO writes_mover;
ALTER TABLE task ENABLE ROW LEVEL SECURITY;
CREATE POLICY all_rows ON task USING (true);
SET ROLE writes_mover;
-- fails: 0A001 policies
UPDATE task SET team_id = 1;
RESET ROLE;
ALTER TABLE task DISABLE ROW LEVEL SECURITY;

-- case: tables-without-a-key
CREATE TABLE scrap (k text, n int);
SELECT create_distributed_table('scrap', 'k');
INSERT INTO scrap SELECT nullif('k' || n % 5, 'k0'), n % 2 FROM generate_series(1, 30) n;
UPDATE scrap SET k = CASE WHEN k IS NULL THEN 'was null' WHEN n = 1 THEN NULL ELSE upper(k) END;
SELECT k, n, count(*) FROM scrap GROUP BY 1, 2 ORDER BY 1, 2;
SELECT count(*) FROM scrap WHERE k IS NULL;
WITH moved AS (UPDATE scrap SET k = 'all' RETURNING n) SELECT sum(n) FROM moved;

-- case: a-backfill-draws-from-home
CREATE SEQUENCE numbers;
ALTER TABLE task ADD COLUMN number int, ADD COLUMN at timestamptz;
UPDATE task SET number = nextval('numbers') WHERE number IS NULL;
SELECT count(DISTINCT number), min(number), max(number) FROM task;
ALTER TABLE task ALTER number SET DEFAULT nextval('numbers'), ALTER at SET DEFAULT now();
UPDATE task SET number = DEFAULT, title = 'n' || nextval('numbers') % 1 WHERE id = 3 RETURNING title;
UPDATE task SET at = DEFAULT;
SELECT count(DISTINCT at), currval('numbers') FROM task;

-- case: names-with-their-schema
UPDATE public.scrap SET k = public.scrap.k || public.scrap.n WHERE public.scrap.n = 1 RETURNING public.scrap.k;
CREATE VIEW odd_scrap AS SELECT * FROM scrap WHERE n = 1;
UPDATE public.odd_scrap SET k = public.odd_scrap.k || '!' RETURNING public.odd_scrap.k;

-- case: a-move-fires-update-triggers-once
CREATE TABLE card (id int PRIMARY KEY, team_id int REFERENCES team, edits int DEFAULT 0, trail text, twice int GENERATED ALWAYS AS (edits * 2) STORED);
SELECT create_distributed_table('card', 'team_id');
INSERT INTO card SELECT n, n FROM generate_series(1, 10) n;
CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  NEW.edits := OLD.edits + 1;
  NEW.trail := concat(OLD.trail, ' ', TG_OP, ' ', OLD.team_id, '>', NEW.team_id);
  IF OLD.id = 4 THEN NEW.team_id := OLD.team_id; END IF;
  RETURN CASE WHEN OLD.id <> 3 THEN NEW END;
END $$;
CREATE TRIGGER stamp BEFORE UPDATE ON card FOR EACH ROW EXECUTE FUNCTION stamp();
UPDATE card SET team_id = team_id + 1 RETURNING *;
UPDATE card SET team_id = 12 - team_id, id = id + 100;
UPDATE card SET team_id = team_id + 50 WHERE id = 101;
INSERT INTO card VALUES (101, 7);
INSERT INTO card VALUES (1, 7);
SELECT * FROM card ORDER BY id;
SELECT id FROM card WHERE team_id = 4 ORDER BY id;
CREATE FUNCTION veto() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE division_by_zero; END';
CREATE TRIGGER veto AFTER UPDATE OF team_id ON card FOR EACH ROW EXECUTE FUNCTION veto();
UPDATE card SET team_id = 1 WHERE id = 105;
UPDATE card SET team_id = 2 WHERE id = 105;
UPDATE card SET team_id = 3 WHERE id = 105;
DROP TRIGGER veto ON card;
CREATE FUNCTION name_team() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  SELECT name INTO NEW.trail FROM team WHERE team_id = NEW.team_id;
  RETURN NEW;
END $$;
CREATE TRIGGER name_team BEFORE UPDATE ON card FOR EACH ROW EXECUTE FUNCTION name_team();
UPDATE card SET team_id = 1;
SELECT * FROM card ORDER BY id;

-- case: a-move-minds-the-triggers-of-partitions
CREATE TABLE slip (id int, team_id int, edits int DEFAULT 0, trail text) PARTITION BY RANGE (id);
CREATE TABLE slip_low PARTITION OF slip FOR VALUES FROM (0) TO (6);
CREATE TABLE slip_high PARTITION OF slip DEFAULT;
SELECT create_distributed_table('slip', 'team_id');
INSERT INTO slip SELECT n, n FROM generate_series(1, 10) n;
CREATE TRIGGER stamp BEFORE UPDATE ON slip_low FOR EACH ROW EXECUTE FUNCTION stamp();
UPDATE slip SET team_id = team_id + 1, id = id + 1;
SELECT * FROM slip ORDER BY id, team_id;
CREATE TRIGGER keep BEFORE INSERT ON slip_high FOR EACH ROW EXECUTE FUNCTION keep();
-- fails: 0A001 keep
UPDATE slip SET team_id = 1;

-- case: a-key-that-is-set-to-its-own-value
CREATE TABLE badge (id int PRIMARY KEY, team_id int, label text, edits int DEFAULT 0);
SELECT create_distributed_table('badge', 'team_id');
INSERT INTO badge SELECT n, n FROM generate_series(1, 3) n;
-- unsent: team_id = 1,
UPDATE badge SET team_id = 1, label = 'first' WHERE id = 1 RETURNING *;
UPDATE badge SET label = 'last', edits = DEFAULT, team_id = 2 WHERE id = 2 RETURNING *;
UPDATE badge SET label = 'moved', team_id = 1, edits = 1 WHERE id = 3 RETURNING *;
-- fails: 42601
UPDATE badge SET team_id = 1, team_id = 1 WHERE id = 1;
CREATE ROLE labeller;
GRANT SELECT, UPDATE (label) ON badge TO labeller;
SET ROLE labeller;
-- fails: 42501
UPDATE badge SET team_id = 1, label = 'denied' WHERE id = 1;
RESET ROLE;
CREATE FUNCTION count_edit() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.edits := OLD.edits + 1; RETURN NEW; END';
CREATE TRIGGER count_edit BEFORE UPDATE OF team_id ON badge FOR EACH ROW EXECUTE FUNCTION count_edit();
UPDATE badge SET team_id = 1, label = 'counted' WHERE id = 1;
SELECT * FROM badge ORDER BY id;
