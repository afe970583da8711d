CREATE TABLE team (team_id int PRIMARY KEY, name text);
SELECT create_distributed_table('team', 'team_id');
CREATE TABLE task (id int PRIMARY KEY, team_id int NOT NULL REFERENCES team, title varchar(8), points int CHECK (points < 100), double int GENERATED ALWAYS AS (points * 2) STORED, marks int[]);
SELECT create_distributed_table('task', 'team_id');
INSERT INTO team SELECT n, 'team ' || n FROM generate_series(1, 12) n;
INSERT INTO task SELECT n, 1 + n % 10, 't' || n, n FROM generate_series(1, 40) n;
ANALYZE;

-- An unchanged key costs nothing
UPDATE task SET team_id = 2, points = 0 WHERE team_id = 2;
--| Routed to node 3
--|   SQL: (the statement)
UPDATE task SET team_id = '3', title = 'orm' WHERE id = 2 RETURNING *;
--| Routed to node 3
--|   SQL: UPDATE task SET title = 'orm' WHERE (id = 2) AND "task"."team_id" = ('3') AND shardfold.may_update('"public"."task"', 'team_id') RETURNING *
UPDATE task SET team_id = coalesce(NULL, team_id), points = 1 WHERE team_id = 4;
--| Routed to node 3
--|   SQL: (the statement)
UPDATE task SET team_id = team_id, points = points + 1;
--| Pushed down to nodes 1, 2, 3
--|   SQL: (the statement)
UPDATE task SET team_id = abs(team_id), marks[1] = 5;
--| Each new row is sent to the node of its key: the rows are locked and read first, since no node can update them by itself
UPDATE task SET team_id = 3 WHERE id = 999 RETURNING id;
--| Routed to node 3
--|   SQL: UPDATE task SET team_id = 3 WHERE (id = 999) AND "task"."team_id" = (3) RETURNING id

-- Rows move to their new parents
UPDATE task SET team_id = 11 WHERE id = 5 RETURNING *;
--| Routed to node 1
--|   SQL: UPDATE task SET team_id = 11 WHERE (id = 5) AND "task"."team_id" = (11) RETURNING *
UPDATE task SET team_id = coalesce(12, team_id), points = 7 WHERE id = 6;
--| Routed to node 1
--|   SQL: UPDATE task SET team_id = coalesce(12, team_id), points = 7 WHERE (id = 6) AND "task"."team_id" = (12)
UPDATE task t SET (team_id, title) = (11 - team_id, title || '!') WHERE team_id <= 10 RETURNING t.id, team_id, double, marks;
--| Each new row is sent to the node of its key: the rows are locked and read first, since no node can update them by itself
UPDATE task SET (points, team_id) = (SELECT 3, min(team_id) FROM team) WHERE id > 35;
--| Each new row is sent to the node of its key: the rows are locked and read first, since no node can update them by itself
UPDATE task SET team_id = m.team_id FROM team m WHERE m.name = 'team ' || task.id;
--| Each new row is sent to the node of its key: the rows are locked and read first, since no node can update them by itself
UPDATE task SET team_id = 2.6 WHERE team_id = 5;
--| Each new row is sent to the node of its key: the rows are locked and read first, since no node can update them by itself
SELECT id FROM task WHERE team_id = 3 ORDER BY 1;
--| Routed to node 3
--|   SQL: (the statement)
INSERT INTO task VALUES (5, 1);
--| Routed to node 2
--|   SQL: (the statement)

-- A failed move leaves nothing
UPDATE task SET team_id = team_id + 5;
--| Each new row is sent to the node of its key: the rows are locked and read first, since no node can update them by itself
UPDATE task SET team_id = 1, points = 100;
--| Each new row is sent to the node of its key: the rows are locked and read first, since no node can update them by itself
UPDATE task SET team_id = 1, title = title || ' is too long';
--| Each new row is sent to the node of its key: the rows are locked and read first, since no node can update them by itself
UPDATE task SET team_id = NULL WHERE id = 1;
--| Each new row is sent to the node of its key: the rows are locked and read first, since no node can update them by itself
UPDATE task SET team_id = 'one' WHERE id = 1;
--| Fails with 22P02
UPDATE task SET team_id = title;
--| Fails with 42804
UPDATE task SET team_id = 1, double = 4;
--| Fails with 428C9
SELECT count(*), sum(team_id) FROM task;
--| Stage $1..$2: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: (the statement)
--| On home
--|   SQL: SELECT CAST(coalesce(sum("#"."#0"), 0) AS bigint) AS "count", CAST(sum("#"."#1") AS bigint) AS "sum" FROM (SELECT CAST(c0 AS bigint) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS bigint[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "#"

-- Rows that are referred to stay
UPDATE team SET team_id = team_id + 100;
--| Each new row is sent to the node of its key: the rows are locked and read first, since no node can update them by itself
CREATE TABLE remark (team_id int NOT NULL, task_id int REFERENCES task ON DELETE CASCADE ON UPDATE CASCADE);
SELECT create_distributed_table('remark', 'team_id');
INSERT INTO remark SELECT team_id, id FROM task;
--| Pushed down to nodes 1, 2, 3
--|   SQL: (the statement)
UPDATE task SET team_id = 1 WHERE id = 7;
--| Routed to node 2
--|   SQL: UPDATE task SET team_id = 1 WHERE (id = 7) AND "task"."team_id" = (1)
UPDATE task SET team_id = 2 WHERE id = 7;
--| Routed to node 3
--|   SQL: UPDATE task SET team_id = 2 WHERE (id = 7) AND "task"."team_id" = (2)
UPDATE task SET team_id = 3 WHERE id = 7;
--| Routed to node 3
--|   SQL: UPDATE task SET team_id = 3 WHERE (id = 7) AND "task"."team_id" = (3)
UPDATE task SET team_id = 4 WHERE id = 7;
--| Routed to node 3
--|   SQL: UPDATE task SET team_id = 4 WHERE (id = 7) AND "task"."team_id" = (4)
SELECT count(*), sum(team_id) FROM remark;
--| Stage $1..$2: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: (the statement)
--| On home
--|   SQL: SELECT CAST(coalesce(sum("#"."#0"), 0) AS bigint) AS "count", CAST(sum("#"."#1") AS bigint) AS "sum" FROM (SELECT CAST(c0 AS bigint) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS bigint[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "#"
DROP TABLE remark;

-- What a move cannot do is refused
UPDATE task SET team_id = m.team_id FROM team m WHERE m.team_id = 1 RETURNING m.name;
--| Each new row is sent to the node of its key: the rows are locked and read first, since no node can update them by itself
UPDATE task SET team_id = 1, marks[2] = 1;
--| Each new row is sent to the node of its key: the rows are locked and read first, since no node can update them by itself
CREATE FUNCTION keep() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TRIGGER keep BEFORE INSERT OR UPDATE ON task FOR EACH ROW EXECUTE FUNCTION keep();
UPDATE task SET team_id = 1;
--| Trigger keep: on the row's node, since it keeps to that row's key
--| Each new row is sent to the node of its key: the rows are locked and read first, since no node can update them by itself
UPDATE task SET team_id = team_id + 0;
--| Trigger keep: on the row's node, since it keeps to that row's key
--| Each new row is sent to the node of its key: the rows are locked and read first, since no node can update them by itself
DROP TRIGGER keep ON task;

-- A move escapes no privilege or policy
CREATE ROLE writes_mover;
GRANT SELECT, INSERT, DELETE, UPDATE (title) ON task TO writes_mover;
SET ROLE writes_mover;
UPDATE task SET team_id = 1 WHERE id = 8;
--| Fails with 42501
UPDATE task SET team_id = 2 WHERE id = 8;
--| Fails with 42501
UPDATE task SET team_id = 3 WHERE id = 8;
--| Fails with 42501
RESET ROLE;
GRANT UPDATE ON task TO writes_mover;
ALTER TABLE task ENABLE ROW LEVEL SECURITY;
CREATE POLICY all_rows ON task USING (true);
SET ROLE writes_mover;
RESET ROLE;
ALTER TABLE task DISABLE ROW LEVEL SECURITY;

-- Tables without a key
CREATE TABLE scrap (k text, n int);
SELECT create_distributed_table('scrap', 'k');
INSERT INTO scrap SELECT nullif('k' || n % 5, 'k0'), n % 2 FROM generate_series(1, 30) n;
--| Each new row is sent to the node of its key: its key or a default does not come from rows on that node
UPDATE scrap SET k = CASE WHEN k IS NULL THEN 'was null' WHEN n = 1 THEN NULL ELSE upper(k) END;
--| Each new row is sent to the node of its key: the rows are locked and read first, since no node can update them by itself
SELECT k, n, count(*) FROM scrap GROUP BY 1, 2 ORDER BY 1, 2;
--| Stage $1..$3: home sorts and limits the rows of all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: (the statement)
--| On home
--|   SQL: SELECT "#"."#0" AS "k", "#"."#1" AS "n", "#"."#2" AS "count" FROM (SELECT CAST(c0 AS text) AS "#0", CAST(c1 AS integer) AS "#1", CAST(c2 AS bigint) AS "#2" FROM unnest(CAST($1 AS text[]), CAST($2 AS integer[]), CAST($3 AS bigint[])) shardfold_stage (c0, c1, c2)) AS "#" ORDER BY "#"."#0", "#"."#1"
SELECT count(*) FROM scrap WHERE k IS NULL;
--| Routed to node 1
--|   SQL: (the statement)
WITH moved AS (UPDATE scrap SET k = 'all' RETURNING n) SELECT sum(n) FROM moved;
--| Stage $1: WITH query moved writes
--|     Run as a statement of its own: UPDATE scrap SET k = 'all' RETURNING n
--| On home
--|   SQL: WITH moved AS (SELECT CAST(c0 AS integer) AS "n" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) SELECT sum(n) FROM moved

-- A backfill draws from home
CREATE SEQUENCE numbers;
ALTER TABLE task ADD COLUMN number int, ADD COLUMN at timestamptz;
UPDATE task SET number = nextval('numbers') WHERE number IS NULL;
--| Each new row is sent to the node of its key: the rows are locked and read first, since no node can update them by itself
SELECT count(DISTINCT number), min(number), max(number) FROM task;
--| Stage $1..$3: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT number, min(number), max(number) FROM task GROUP BY 1
--| On home
--|   SQL: SELECT count(DISTINCT "#"."#0" ) AS "count", min("#"."#1") AS "min", max("#"."#2") AS "max" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS integer) AS "#1", CAST(c2 AS integer) AS "#2" FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[]), CAST($3 AS integer[])) shardfold_stage (c0, c1, c2)) AS "#"
ALTER TABLE task ALTER number SET DEFAULT nextval('numbers'), ALTER at SET DEFAULT now();
UPDATE task SET number = DEFAULT, title = 'n' || nextval('numbers') % 1 WHERE id = 3 RETURNING title;
--| Each new row is sent to the node of its key: the rows are locked and read first, since no node can update them by itself
UPDATE task SET at = DEFAULT;
--| Pushed down to nodes 1, 2, 3
--|   SQL: (the statement)
SELECT count(DISTINCT at), currval('numbers') FROM task;
--| Stage $1: function currval must run on home
--|     On home
--|       SQL: SELECT currval('numbers')
--| Stage $2: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT at FROM task GROUP BY 1
--| On home
--|   SQL: SELECT count(DISTINCT "#"."#0" ) AS "count", (SELECT CAST(c0 AS bigint) AS "currval" FROM unnest(CAST($1 AS bigint[])) shardfold_stage (c0)) AS "currval" FROM (SELECT CAST(c0 AS timestamp with time zone) AS "#0" FROM unnest(CAST($2 AS timestamp with time zone[])) shardfold_stage (c0)) AS "#"

-- Names with their schema
UPDATE public.scrap SET k = public.scrap.k || public.scrap.n WHERE public.scrap.n = 1 RETURNING public.scrap.k;
--| Each new row is sent to the node of its key: the rows are locked and read first, since no node can update them by itself
CREATE VIEW odd_scrap AS SELECT * FROM scrap WHERE n = 1;
UPDATE public.odd_scrap SET k = public.odd_scrap.k || '!' RETURNING public.odd_scrap.k;
--| Each new row is sent to the node of its key: the rows are locked and read first, since no node can update them by itself

-- A move fires update triggers once
CREATE TABLE card (id int PRIMARY KEY, team_id int REFERENCES team, edits int DEFAULT 0, trail text, twice int GENERATED ALWAYS AS (edits * 2) STORED);
SELECT create_distributed_table('card', 'team_id');
INSERT INTO card SELECT n, n FROM generate_series(1, 10) n;
--| Each new row is sent to the node of its key: its key or a default does not come from rows on that node
CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  NEW.edits := OLD.edits + 1;
  NEW.trail := concat(OLD.trail, ' ', TG_OP, ' ', OLD.team_id, '>', NEW.team_id);
  IF OLD.id = 4 THEN NEW.team_id := OLD.team_id; END IF;
  RETURN CASE WHEN OLD.id <> 3 THEN NEW END;
END $$;
CREATE TRIGGER stamp BEFORE UPDATE ON card FOR EACH ROW EXECUTE FUNCTION stamp();
UPDATE card SET team_id = team_id + 1 RETURNING *;
--| Trigger stamp: in the driver, since it may change the row's shard key
--| Each new row is sent to the node of its key: the rows are locked and read first, since no node can update them by itself
UPDATE card SET team_id = 12 - team_id, id = id + 100;
--| Trigger stamp: in the driver, since it may change the row's shard key
--| Each new row is sent to the node of its key: the rows are locked and read first, since no node can update them by itself
UPDATE card SET team_id = team_id + 50 WHERE id = 101;
--| Trigger stamp: in the driver, since it may change the row's shard key
--| Each new row is sent to the node of its key: the rows are locked and read first, since no node can update them by itself
INSERT INTO card VALUES (101, 7);
--| Routed to node 3
--|   SQL: (the statement)
INSERT INTO card VALUES (1, 7);
--| Routed to node 3
--|   SQL: (the statement)
SELECT id FROM card WHERE team_id = 4 ORDER BY id;
--| Routed to node 3
--|   SQL: (the statement)
CREATE FUNCTION veto() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE division_by_zero; END';
CREATE TRIGGER veto AFTER UPDATE OF team_id ON card FOR EACH ROW EXECUTE FUNCTION veto();
UPDATE card SET team_id = 1 WHERE id = 105;
--| Trigger stamp: in the driver, since it may change the row's shard key
--| Trigger veto: in the driver, since it must keep its turn beside trigger stamp
--| Routed to node 2
--|   SQL: UPDATE card SET team_id = 1 WHERE (id = 105) AND "card"."team_id" = (1)
UPDATE card SET team_id = 2 WHERE id = 105;
--| Trigger stamp: in the driver, since it may change the row's shard key
--| Trigger veto: in the driver, since it must keep its turn beside trigger stamp
--| Routed to node 3
--|   SQL: UPDATE card SET team_id = 2 WHERE (id = 105) AND "card"."team_id" = (2)
UPDATE card SET team_id = 3 WHERE id = 105;
--| Trigger stamp: in the driver, since it may change the row's shard key
--| Trigger veto: in the driver, since it must keep its turn beside trigger stamp
--| Routed to node 3
--|   SQL: UPDATE card SET team_id = 3 WHERE (id = 105) AND "card"."team_id" = (3)
DROP TRIGGER veto ON card;
CREATE FUNCTION name_team() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  SELECT name INTO NEW.trail FROM team WHERE team_id = NEW.team_id;
  RETURN NEW;
END $$;
CREATE TRIGGER name_team BEFORE UPDATE ON card FOR EACH ROW EXECUTE FUNCTION name_team();
UPDATE card SET team_id = 1;
--| Trigger name_team: in the driver, since it must keep its turn beside trigger stamp
--| Trigger stamp: in the driver, since it may change the row's shard key
--| Each new row is sent to the node of its key: the rows are locked and read first, since no node can update them by itself

-- A move minds the triggers of partitions
CREATE TABLE slip (id int, team_id int, edits int DEFAULT 0, trail text) PARTITION BY RANGE (id);
CREATE TABLE slip_low PARTITION OF slip FOR VALUES FROM (0) TO (6);
CREATE TABLE slip_high PARTITION OF slip DEFAULT;
SELECT create_distributed_table('slip', 'team_id');
INSERT INTO slip SELECT n, n FROM generate_series(1, 10) n;
--| Each new row is sent to the node of its key: its key or a default does not come from rows on that node
CREATE TRIGGER stamp BEFORE UPDATE ON slip_low FOR EACH ROW EXECUTE FUNCTION stamp();
UPDATE slip SET team_id = team_id + 1, id = id + 1;
--| Each new row is sent to the node of its key: the rows are locked and read first, since no node can update them by itself
CREATE TRIGGER keep BEFORE INSERT ON slip_high FOR EACH ROW EXECUTE FUNCTION keep();
UPDATE slip SET team_id = 1;
--| Each new row is sent to the node of its key: the rows are locked and read first, since no node can update them by itself
