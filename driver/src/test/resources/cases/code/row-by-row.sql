-- Writes whose rows the driver passes through a BEFORE trigger or a function.
CREATE TABLE guest (id int PRIMARY KEY, name varchar(8), credit numeric(6,2) DEFAULT 0, tags text[], stamp text);
CREATE TABLE part (kit int NOT NULL, id int, parent int, PRIMARY KEY (kit, id), FOREIGN KEY (kit, parent) REFERENCES part);
SELECT create_distributed_table('guest', 'id'), create_distributed_table('part', 'kit');
DO $do$ BEGIN
  INSERT INTO guest (id, name) SELECT n, 'g' || n FROM generate_series(1, 9) n;
  CREATE TABLE log (entry text);
  CREATE FUNCTION heard() RETURNS SETOF text LANGUAGE sql AS 'DELETE FROM log RETURNING entry';
  CREATE FUNCTION stamped() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    INSERT INTO log VALUES (concat(TG_OP, NEW));
    NEW.name := trim(NEW.name); NEW.stamp := TG_OP; RETURN NEW;
  END $$;
  CREATE FUNCTION logged() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    INSERT INTO log VALUES (concat(TG_WHEN, TG_OP, OLD, NEW)); RETURN coalesce(NEW, OLD);
  END $$;
  CREATE FUNCTION parts(above int) RETURNS bigint LANGUAGE plpgsql AS $$ BEGIN RETURN (SELECT count(*) FROM part WHERE id > above); END $$;
  CREATE TRIGGER stamped BEFORE INSERT OR UPDATE ON guest FOR EACH ROW EXECUTE FUNCTION stamped();
  CREATE TRIGGER logged BEFORE INSERT OR UPDATE OR DELETE ON part FOR EACH ROW EXECUTE FUNCTION logged();
  CREATE VIEW regular AS SELECT id AS number, name FROM guest WHERE id < 100 WITH CHECK OPTION;
END $do$;

-- case: a-trigger-sees-values-as-their-columns-hold-them
INSERT INTO guest (id, credit) VALUES (10, 1.239) RETURNING *;
INSERT INTO guest (id, name) VALUES (11, '     too long');
UPDATE guest SET tags[id] = name, tags[1] = 'first' WHERE id < 4 RETURNING *;
SELECT heard();

-- case: keys-are-checked-when-all-rows-are-written
INSERT INTO part VALUES (1, 1, NULL), (1, 2, 1), (2, 2, 1), (2, 1, NULL), (3, 1, NULL), (4, 1, NULL);
UPDATE part SET id = id + 10, parent = parent + 10;
DELETE FROM part WHERE kit = 1;
SELECT heard();

-- case: through-a-view
INSERT INTO regular VALUES (12, ' v ') RETURNING *;
UPDATE regular SET name = name || 'x ' WHERE number < 4 RETURNING *;
UPDATE regular SET name = 'none' WHERE number < 0;
UPDATE regular SET number = 500 WHERE number = 6;
TABLE guest;

-- case: merge
MERGE INTO guest g USING (SELECT generate_series(7, 15) AS id) s ON g.id = s.id
WHEN MATCHED AND s.id = 7 THEN DELETE WHEN MATCHED AND s.id = 8 THEN DO NOTHING WHEN MATCHED THEN UPDATE SET credit = parts(s.id)
WHEN NOT MATCHED AND id > 13 THEN INSERT VALUES (id, 'new', DEFAULT) WHEN NOT MATCHED THEN DO NOTHING;
MERGE INTO guest USING (VALUES (1, true), (1, false)) s (i, keep) ON id = i WHEN MATCHED AND keep THEN UPDATE SET name = '' WHEN MATCHED THEN DELETE;
TABLE guest;
SELECT heard();

-- case: a-row-that-merge-moves-is-not-inserted
BEGIN;
DROP TRIGGER stamped ON guest;
CREATE TRIGGER logged AFTER INSERT ON guest FOR EACH ROW EXECUTE FUNCTION logged();
MERGE INTO guest USING generate_series(1, 7) i ON id = i WHEN MATCHED THEN UPDATE SET id = id + 20 WHEN NOT MATCHED THEN INSERT VALUES (i);
SELECT heard();
ROLLBACK;

-- case: upserts
INSERT INTO guest (id) VALUES (30), (30) ON CONFLICT (id) DO UPDATE SET name = 'twice';
CREATE FUNCTION quiet() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.name := lower(NEW.name); RETURN NEW; END $$;
CREATE TRIGGER then_quiet BEFORE INSERT OR UPDATE OF stamp ON guest FOR EACH ROW EXECUTE FUNCTION quiet();
INSERT INTO guest VALUES (1, 'LOUD'), (31, 'NEW') ON CONFLICT (id) DO UPDATE SET name = excluded.name || 'X', credit = parts(excluded.id) RETURNING *;

-- case: calls-in-returning
UPDATE guest SET credit = 1 WHERE id > 9 RETURNING id, parts(id);
INSERT INTO part VALUES (5, 20), (6, 21) RETURNING parts(0);
CREATE FUNCTION named(n text) RETURNS bigint LANGUAGE sql STABLE AS 'SELECT count(*) FROM guest WHERE name = n';
INSERT INTO log VALUES ('new'), ('g8') RETURNING named(entry);

-- case: subqueries-in-returning-and-on-conflict
WITH w AS (SELECT 5 AS x) UPDATE guest SET credit = 2 WHERE id < 4 RETURNING (SELECT x FROM w), stamp;
WITH w AS (SELECT 5 AS x) INSERT INTO guest VALUES (2), (32) ON CONFLICT (id) DO UPDATE SET credit = (SELECT x FROM w) RETURNING credit;
-- fails: 0A001 earlier
-- plain: nothing
INSERT INTO guest VALUES (33), (2) ON CONFLICT (id) DO UPDATE SET credit = (SELECT count(*) FROM guest);

-- case: values-do-not-see-the-rows-before-them
INSERT INTO part VALUES (7, parts(0)), (8, (SELECT count(*) FROM part)) RETURNING *;

-- case: where-current-of
DO $$ DECLARE c CURSOR FOR SELECT * FROM guest WHERE id < 4 FOR UPDATE; BEGIN
  FOR r IN c LOOP UPDATE guest SET credit = r.id WHERE CURRENT OF c; END LOOP;
END $$;
TABLE guest;

-- case: a-delete-is-under-its-own-privilege-and-policies
CREATE ROLE scrapper;
GRANT SELECT, INSERT, DELETE ON part, log TO scrapper;
DELETE FROM log;
SET ROLE scrapper;
DELETE FROM part WHERE kit = 3;
RESET ROLE;
DO $$ BEGIN
  GRANT UPDATE ON part TO scrapper;
  ALTER TABLE part ENABLE ROW LEVEL SECURITY;
  CREATE POLICY reading ON part FOR SELECT USING (true);
  CREATE POLICY scrapping ON part FOR DELETE USING (parent IS NOT NULL);
END $$;
SET ROLE scrapper;
DELETE FROM part;
RESET ROLE;
SELECT heard();

-- case: code-knows-the-applications-statement
CREATE OR REPLACE FUNCTION logged() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO log VALUES (current_query()); RETURN OLD; END $$;
DELETE FROM part WHERE kit = 4;
DO $$ DECLARE began timestamptz := statement_timestamp(); BEGIN
  INSERT INTO log SELECT concat(current_query(), count(*)) FROM guest WHERE statement_timestamp() = began;
END $$;
SELECT heard();

-- case: a-reference-table-is-updated-from-a-sharded-one
CREATE TABLE rate (id int PRIMARY KEY, source regclass, quotes bigint);
CREATE TABLE quote (id int, source regclass);
SELECT create_reference_table('rate'), create_distributed_table('quote', 'id');
INSERT INTO rate VALUES (1), (2);
INSERT INTO quote VALUES (1, 'rate'), (2, 'quote'), (3, 'rate');
CREATE FUNCTION count_quotes() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.quotes := (SELECT count(*) FROM quote); RETURN NEW; END';
CREATE TRIGGER count_quotes BEFORE UPDATE ON rate FOR EACH ROW EXECUTE FUNCTION count_quotes();
UPDATE rate SET source = q.source FROM quote q WHERE q.id = rate.id;
SELECT * FROM rate ORDER BY id;
