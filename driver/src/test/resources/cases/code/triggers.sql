-- Triggers that need more than their row's node, under each way of writing.
CREATE TABLE fleet (id int PRIMARY KEY, ships int NOT NULL DEFAULT 0);
CREATE TABLE ship (fleet int NOT NULL REFERENCES fleet ON DELETE CASCADE, id int NOT NULL, name text, version bigint,
    shout text GENERATED ALWAYS AS (upper(name)) STORED, PRIMARY KEY (fleet, id));
SELECT create_distributed_table('fleet', 'id'), create_distributed_table('ship', 'fleet');
INSERT INTO fleet SELECT generate_series(1, 9);
CREATE TABLE log (n serial, entry text);
CREATE SEQUENCE version;
CREATE FUNCTION logged() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO log (entry) VALUES (concat_ws(' ', TG_NAME, TG_WHEN, TG_LEVEL, TG_OP, TG_TABLE_NAME, TG_RELID::regclass, TG_ARGV[1], OLD, NEW));
  RETURN coalesce(NEW, OLD);
END $$;
CREATE FUNCTION heard() RETURNS SETOF text LANGUAGE sql AS 'WITH gone AS (DELETE FROM log RETURNING *) SELECT entry FROM gone ORDER BY n';
CREATE FUNCTION versioned() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  NEW.version := nextval('version');
  RETURN CASE WHEN NEW.name <> 'ghost' THEN NEW END;
END $$;

-- case: they-fire-in-postgresqls-order
CREATE TRIGGER a BEFORE INSERT OR UPDATE ON ship FOR EACH ROW EXECUTE FUNCTION versioned();
CREATE TRIGGER b BEFORE INSERT OR UPDATE OR DELETE OR TRUNCATE ON ship EXECUTE FUNCTION logged('x', 'é''s');
CREATE TRIGGER c AFTER INSERT OR UPDATE OF name OR DELETE ON ship FOR EACH ROW EXECUTE FUNCTION logged();
CREATE TRIGGER d AFTER UPDATE ON ship FOR EACH ROW WHEN (OLD.name IS DISTINCT FROM NEW.name) EXECUTE FUNCTION logged();
CREATE TRIGGER e AFTER INSERT OR UPDATE OR DELETE OR TRUNCATE ON ship EXECUTE FUNCTION logged();
-- explain: Trigger home
INSERT INTO ship (fleet, id, name) VALUES (1, 1, 'a'), (2, 2, 'ghost'), (3, 3, 'c'), (4, 4, 'd'), (1, 5, 'e') RETURNING *;
SELECT array_agg(h) FROM heard() h;
UPDATE ship SET name = name WHERE id = 3 RETURNING version;
UPDATE ship s SET name = 'f' || f.id FROM fleet f WHERE f.id = s.fleet AND s.id = 4 RETURNING *;
UPDATE ship SET version = 0 WHERE id = 5;
DELETE FROM ship WHERE id = 99 RETURNING id;
SELECT array_agg(h) FROM heard() h;
SELECT pg_get_triggerdef(oid) FROM pg_trigger WHERE tgname = 'd';

-- case: upserts
INSERT INTO ship (fleet, id, name) VALUES (1, 1, 'again'), (5, 6, 'new')
ON CONFLICT (fleet, id) DO UPDATE SET name = ship.name || excluded.name || excluded.version RETURNING *;
INSERT INTO ship (fleet, id, name) VALUES (1, 1, 'x') ON CONFLICT ON CONSTRAINT ship_pkey DO UPDATE SET name = 'y' WHERE ship.id < 0;
INSERT INTO ship (fleet, id, name) VALUES (1, 1, 'x'), (6, 7, 'y') ON CONFLICT DO NOTHING;
SELECT array_agg(h) FROM heard() h;

-- case: a-row-that-moves-is-updated
UPDATE ship SET fleet = 2, name = 'moved' WHERE id = 1;
UPDATE ship SET fleet = 7, name = 'moved again' WHERE id = 1 RETURNING *;
SELECT array_agg(h) FROM heard() h;

-- case: cascades-merge-and-with
DROP TRIGGER a ON ship;
DROP TRIGGER b ON ship;
CREATE TRIGGER a BEFORE DELETE ON ship FOR EACH ROW EXECUTE FUNCTION logged();
DELETE FROM fleet WHERE id = 3;
MERGE INTO ship USING (VALUES (4, 4), (8, 8)) s (f, i) ON fleet = f AND id = i
WHEN MATCHED THEN UPDATE SET name = 'merged' WHEN NOT MATCHED THEN INSERT VALUES (f, i, 'added');
SELECT h FROM heard() h ORDER BY 1;
WITH one AS (INSERT INTO ship VALUES (9, 9, 'i') RETURNING id) SELECT id, (SELECT count(*) FROM log) FROM one;
TRUNCATE fleet CASCADE;
SELECT array_agg(h) FROM heard() h;
INSERT INTO fleet SELECT generate_series(1, 9);

-- case: disabled-and-replica
ALTER TABLE ship DISABLE TRIGGER e, ENABLE REPLICA TRIGGER d;
INSERT INTO ship VALUES (1, 1, 'a');
UPDATE ship SET name = 'b';
SET session_replication_role = replica;
UPDATE ship SET name = 'c';
RESET session_replication_role;
SELECT array_agg(h) FROM heard() h;
ALTER TABLE ship DISABLE TRIGGER USER;

-- case: a-trigger-follows-its-function-between-node-and-driver
CREATE FUNCTION tally() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN UPDATE fleet SET ships = ships + 1 WHERE id = coalesce(NEW.fleet, OLD.fleet); RETURN NULL; END $$;
CREATE TRIGGER tallied AFTER INSERT ON ship FOR EACH ROW EXECUTE FUNCTION tally();
-- unsent: ships
-- explain: tallied node
INSERT INTO ship VALUES (2, 2), (3, 3);
CREATE OR REPLACE FUNCTION tally() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN UPDATE fleet SET ships = ships + 1 WHERE id = NEW.id; RETURN NULL; END $$;
INSERT INTO ship VALUES (2, 4), (3, 5);
CREATE OR REPLACE FUNCTION tally() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN UPDATE fleet SET ships = ships + 10 WHERE id = NEW.fleet; RETURN NULL; END $$;
INSERT INTO ship VALUES (2, 6), (3, 7);
SELECT * FROM fleet ORDER BY id;
-- plain: SELECT 0::bigint AS count
SELECT count(*) FROM shardfold_verify();

-- case: a-before-trigger-sees-the-rows-before-its-own
CREATE TABLE berth (port int NOT NULL, number int);
SELECT create_distributed_table('berth', 'port');
CREATE FUNCTION numbered() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN SELECT coalesce(max(number), 0) + 1 INTO NEW.number FROM berth; RETURN NEW; END $$;
CREATE TRIGGER numbered BEFORE INSERT ON berth FOR EACH ROW EXECUTE FUNCTION numbered();
INSERT INTO berth SELECT id FROM fleet ORDER BY id DESC LIMIT 4;
INSERT INTO berth VALUES (1), (2);
SELECT * FROM berth ORDER BY number;

-- case: deferred
CREATE FUNCTION balanced() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  IF (SELECT sum(amount) FROM booking) <> 0 THEN RAISE check_violation; END IF;
  RETURN NULL;
END $$;
CREATE TABLE booking (account int NOT NULL, amount int);
SELECT create_distributed_table('booking', 'account');
CREATE CONSTRAINT TRIGGER balanced AFTER INSERT ON booking INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION balanced();
INSERT INTO booking VALUES (1, 5);
BEGIN;
INSERT INTO booking VALUES (1, 5);
INSERT INTO booking VALUES (2, -5);
COMMIT;
DO $$ BEGIN INSERT INTO booking VALUES (3, 1); INSERT INTO booking VALUES (4, -1); END $$;
BEGIN;
INSERT INTO booking VALUES (1, 7);
SAVEPOINT s;
INSERT INTO booking VALUES (2, -7);
SET CONSTRAINTS balanced IMMEDIATE;
ROLLBACK TO s;
COMMIT;
SELECT count(*) FROM booking;

-- case: partitions-and-transition-tables
CREATE TABLE trip (port int NOT NULL, year int, miles int) PARTITION BY LIST (year);
CREATE TABLE trip_old (miles int, year int, port int NOT NULL);
ALTER TABLE trip ATTACH PARTITION trip_old FOR VALUES IN (1);
CREATE TRIGGER early BEFORE INSERT OR DELETE ON trip FOR EACH ROW EXECUTE FUNCTION logged();
SELECT create_distributed_table('trip', 'port');
CREATE TABLE trip_new PARTITION OF trip DEFAULT;
CREATE FUNCTION summed() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO log (entry) SELECT sum(n.miles - was.miles) FROM was JOIN now n USING (port);
  RETURN NULL;
END $$;
CREATE TRIGGER summed AFTER UPDATE ON trip REFERENCING OLD TABLE was NEW TABLE now EXECUTE FUNCTION summed();
INSERT INTO trip VALUES (1, 1, 10), (2, 2, 20), (3, 1, 30);
UPDATE trip SET miles = miles * 2;
DELETE FROM trip WHERE miles = 60;
SELECT array_agg(h) FROM heard() h;

-- case: instead-of
CREATE VIEW roster AS SELECT name, count(*) AS ships FROM ship GROUP BY name;
CREATE FUNCTION rostered() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  DELETE FROM ship WHERE name = OLD.name;
  INSERT INTO ship SELECT n, 100 + length(NEW.name), NEW.name FROM generate_series(1, NEW.ships) n;
  RETURN coalesce(NEW, OLD);
END $$;
CREATE TRIGGER rostered INSTEAD OF INSERT OR UPDATE OR DELETE ON roster FOR EACH ROW EXECUTE FUNCTION rostered();
INSERT INTO roster VALUES ('tug', 3), ('ferry', 2) RETURNING *;
UPDATE roster SET ships = ships + 2 WHERE name = 'tug';
DELETE FROM roster WHERE name = 'ferry' RETURNING ships;
SELECT * FROM roster ORDER BY name;

-- case: on-local-and-reference-tables
CREATE TABLE flag (name text PRIMARY KEY, ships bigint);
SELECT create_reference_table('flag');
CREATE FUNCTION flagged() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN NEW.ships := (SELECT count(*) FROM ship WHERE name = NEW.name); RETURN NEW; END $$;
CREATE TRIGGER flagged BEFORE INSERT OR UPDATE ON flag FOR EACH ROW WHEN (NEW.name <> 'c') EXECUTE FUNCTION flagged();
CREATE FUNCTION hoist(name text) RETURNS void LANGUAGE sql AS 'INSERT INTO flag VALUES (name)';
SELECT hoist('tug'), hoist('c');
UPDATE flag SET ships = 0;
SELECT DISTINCT flag.* FROM flag JOIN ship USING (name) ORDER BY 1;

-- case: depth-ends-a-recursion
CREATE TABLE echo (cave int NOT NULL);
SELECT create_distributed_table('echo', 'cave');
CREATE FUNCTION echoed() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN INSERT INTO echo VALUES (NEW.cave + pg_trigger_depth()); RETURN NULL; END $$;
CREATE TRIGGER echoed AFTER INSERT ON echo FOR EACH ROW WHEN (pg_trigger_depth() < 3) EXECUTE FUNCTION echoed();
INSERT INTO echo VALUES (1);
SELECT * FROM echo ORDER BY 1;

-- case: what-nobody-could-run-is-refused-when-it-is-made
-- fails: 0A001 rule
-- plain: nothing
CREATE RULE everywhere AS ON INSERT TO echo DO ALSO DELETE FROM berth;
-- fails: 0A001 PL/pgSQL
-- plain: nothing
CREATE TRIGGER once AFTER UPDATE ON echo EXECUTE FUNCTION suppress_redundant_updates_trigger();
