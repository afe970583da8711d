-- DDL inside DO blocks, procedures and functions.
CREATE TYPE size AS ENUM ('s', 'l');
CREATE TABLE parcel (depot int NOT NULL, n int, size size, weight text);
SELECT create_distributed_table('parcel', 'depot');
INSERT INTO parcel SELECT n % 9, n, 's', n FROM generate_series(1, 30) n;
CREATE TABLE carrier (name text PRIMARY KEY);
SELECT create_reference_table('carrier');
CREATE TABLE journal (line serial, note text);

-- case: a-block-runs-once
DO $$ BEGIN
  INSERT INTO journal (note) VALUES ('migrating');
  ALTER TABLE parcel ADD sent timestamptz DEFAULT now(), ADD carrier text REFERENCES carrier;
  CREATE INDEX parcel_by_carrier ON parcel (carrier);
  ALTER TABLE carrier ADD fee int;
  INSERT INTO carrier VALUES ('post', 3);
END $$;
UPDATE parcel SET carrier = 'post';
SELECT count(DISTINCT sent), sum(fee) FROM parcel JOIN carrier ON name = carrier;
SELECT * FROM journal;

-- case: a-reference-table-is-filled-and-constrained
DO $$ BEGIN
  INSERT INTO carrier VALUES ('bike', 1);
  ALTER TABLE carrier ADD speed int;
  UPDATE carrier SET speed = fee * 10;
  ALTER TABLE carrier ALTER speed SET NOT NULL;
END $$;
DO $$ BEGIN
  INSERT INTO carrier VALUES ('none', 0, 0);
  ALTER TABLE parcel ADD backup text DEFAULT 'none' REFERENCES carrier;
END $$;
SELECT DISTINCT name, speed FROM parcel, carrier ORDER BY 1;

-- case: what-a-block-rolls-back-stays-undone
DO $$ BEGIN
  ALTER TABLE parcel ADD lost int;
  ALTER TABLE parcel ADD n int;
EXCEPTION WHEN duplicate_column THEN
  ALTER TABLE parcel ADD found int DEFAULT 1;
END $$;
SELECT lost FROM parcel;
SELECT sum(found) FROM parcel;

-- case: a-type-is-swapped
DO $$ BEGIN
  CREATE TYPE grade AS ENUM ('xs', 's', 'm');
  ALTER TABLE parcel ALTER size TYPE grade USING size::text::grade;
  DROP TYPE size;
  CREATE DOMAIN size AS grade;
END $$;
DO $$ BEGIN
  ALTER TABLE parcel ALTER weight TYPE int USING n;
  ALTER TABLE parcel RENAME n TO m;
END $$;
SELECT sum(weight), sum(m) FROM parcel;
ALTER TABLE parcel RENAME m TO n;
SELECT count(*) FROM parcel WHERE size > 'xs'::size::grade;

-- case: names-are-handed-on
DO $$ BEGIN
  ALTER TABLE parcel RENAME found TO old_found;
  ALTER TABLE parcel RENAME n TO found;
  ALTER TABLE parcel ADD n int DEFAULT 0;
END $$;
DO $$ BEGIN
  ALTER TABLE parcel RENAME n TO spare;
  ALTER TABLE parcel RENAME found TO n;
  ALTER TABLE parcel RENAME spare TO found;
END $$;
SELECT sum(n), sum(found), sum(old_found) FROM parcel;
CREATE SCHEMA live;
ALTER TABLE parcel SET SCHEMA live;
DO $$ BEGIN
  ALTER SCHEMA live RENAME TO retired;
  CREATE SCHEMA live;
  ALTER TABLE retired.parcel SET SCHEMA live;
  ALTER TABLE live.parcel RENAME TO box;
END $$;
SELECT count(*) FROM live.box;
ALTER TABLE live.box RENAME TO parcel;
ALTER TABLE live.parcel SET SCHEMA public;

-- case: dynamic-ddl
CREATE FUNCTION add_flag(tab text, col text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE format('ALTER TABLE %I ADD %I boolean DEFAULT true', tab, col);
  RETURN col;
END $$;
CREATE PROCEDURE drop_flag(col text) LANGUAGE plpgsql AS $$ BEGIN EXECUTE 'ALTER TABLE parcel DROP ' || col; END $$;
SELECT add_flag('parcel', 'fragile');
DO $$ BEGIN PERFORM add_flag('carrier', 'fast'); END $$;
SELECT count(*) FROM parcel, carrier WHERE fragile AND fast;
CALL drop_flag('fragile');
CREATE TABLE added AS SELECT add_flag('parcel', 'insured');
SELECT count(insured) FROM parcel;
SELECT depot, fast FROM parcel, carrier WHERE depot = 1;

-- case: blocks-reach-the-rows
DO $$ BEGIN EXECUTE 'ALTER TABLE parcel ALTER weight TYPE int USING weight::int + 1'; END $$;
SELECT sum(weight) FROM parcel;
DO $$ BEGIN TRUNCATE parcel; END $$;
DO $$ BEGIN INSERT INTO parcel VALUES (1); EXCEPTION WHEN OTHERS THEN NULL; END $$;
DO $$ BEGIN ALTER TABLE parcel ADD extra int; UPDATE parcel SET extra = 1; END $$;
SELECT depot, extra FROM parcel;

-- case: a-default-cannot-reach-the-rows
CREATE FUNCTION parcels() RETURNS bigint LANGUAGE plpgsql STABLE AS $$ BEGIN RETURN (SELECT count(*) FROM parcel); END $$;
-- fails: 0A001 parcel
ALTER TABLE journal ADD parcels bigint DEFAULT parcels();

-- case: a-block-that-changes-nothing-writes-nothing
BEGIN READ ONLY;
DO $$ BEGIN IF false THEN DROP TABLE parcel; END IF; END $$;
COMMIT;

-- case: code-that-commits
CREATE PROCEDURE in_steps() LANGUAGE plpgsql AS $$ BEGIN DELETE FROM journal; COMMIT; END $$;
CALL in_steps();
SELECT count(*) FROM journal;
DO $$ BEGIN ALTER TABLE parcel ADD half int; COMMIT; ALTER TABLE parcel ADD rest int; ROLLBACK; END $$;
SELECT count(half) FROM parcel;
SELECT count(rest) FROM parcel;
