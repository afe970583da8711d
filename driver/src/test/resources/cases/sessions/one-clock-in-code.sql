-- One now() where a statement's own words do not show that it reads the clock. Each transaction begins on a node.
CREATE TABLE stamp (k int NOT NULL, at timestamptz DEFAULT now());
CREATE TABLE plain (k int NOT NULL, at timestamptz, note text);
CREATE TABLE diary (n int, at timestamptz DEFAULT now());
SELECT create_distributed_table('stamp', 'k');
SELECT create_distributed_table('plain', 'k');
INSERT INTO plain SELECT k, NULL, 'today' FROM generate_series(1, 8) k;

-- case: the-arguments-of-execute
PREPARE put(timestamptz) AS INSERT INTO stamp VALUES (2, $1) RETURNING at = now();
EXECUTE put(now());
DELETE FROM stamp;
BEGIN;
INSERT INTO stamp VALUES (1);
EXECUTE put(now());
ROLLBACK;

-- case: a-query-that-leaves-a-column-to-its-default
BEGIN;
INSERT INTO stamp VALUES (1);
INSERT INTO diary SELECT 1 UNION SELECT 2;
WITH few AS (SELECT 3) INSERT INTO diary SELECT * FROM few;
INSERT INTO diary TABLE diary;
INSERT INTO diary SELECT * FROM (SELECT k FROM plain) keys;
SELECT count(*), bool_and(at = now()) FROM diary;
ROLLBACK;

-- case: a-temporary-table
BEGIN;
INSERT INTO stamp VALUES (1);
CREATE TEMP TABLE scrap (n serial, twice int GENERATED ALWAYS AS (n * 2) STORED, at timestamptz DEFAULT now());
INSERT INTO scrap DEFAULT VALUES;
INSERT INTO pg_temp.scrap (n) SELECT k FROM plain;
DO $$ BEGIN INSERT INTO scrap VALUES (9); END $$;
SELECT count(*), bool_and(at = now()) FROM scrap;
ROLLBACK;

-- case: a-temporary-view
CREATE TEMP VIEW instant AS SELECT now() AS at;
BEGIN;
INSERT INTO stamp VALUES (1);
SELECT instant.at = stamp.at FROM instant, stamp;
SELECT at = now() FROM instant;
ROLLBACK;
DROP VIEW instant;

-- case: a-function-that-is-newer-than-the-time
BEGIN;
INSERT INTO stamp VALUES (1);
CREATE FUNCTION late() RETURNS void LANGUAGE sql AS 'INSERT INTO diary VALUES (1)';
INSERT INTO diary VALUES (2);
-- fails: 0A001 late clock
SELECT late();
ROLLBACK;

-- case: a-do-block-stores-the-call-and-not-the-time
BEGIN;
INSERT INTO stamp VALUES (1);
DO $$ DECLARE got timestamptz := now(); BEGIN
    IF got = now() THEN CREATE TABLE made (at timestamptz DEFAULT now()); END IF; -- it's kept
    CREATE VIEW lately AS SELECT current_date; CREATE TABLE noted AS SELECT now() AS at; END $$;
SELECT column_default, pg_get_viewdef('lately') FROM information_schema.columns WHERE table_name = 'made';
SELECT at = now() FROM noted;
ROLLBACK;

-- case: the-writes-of-a-do-block
BEGIN;
INSERT INTO stamp VALUES (1);
DO $$ DECLARE got int; BEGIN FOR i IN 1..2 LOOP INSERT INTO diary VALUES (i) RETURNING n INTO got; END LOOP; -- two
    EXECUTE 'INSERT INTO diary VALUES (' || got || ', now())'; END $$;
SELECT count(*), bool_and(at = now()) FROM diary;
ROLLBACK;

-- case: literals-whose-type-only-home-can-tell
BEGIN;
INSERT INTO stamp SELECT k FROM plain;
UPDATE plain SET at = coalesce(at, 'now') WHERE k < 5;
UPDATE plain SET at = 'now'::text::timestamptz WHERE k >= 5;
SELECT count(*) FROM plain WHERE at = now();
SELECT count(*) FROM (SELECT note AS at FROM plain) renamed WHERE at = 'today';
SELECT count(*) FROM (SELECT at AS note FROM plain) renamed WHERE note = 'now';
INSERT INTO diary VALUES (1);
SELECT concat('now', k), 'today' FROM plain ORDER BY k;
DECLARE fresh CURSOR FOR SELECT count(*) FROM stamp WHERE at = 'now';
FETCH fresh;
ROLLBACK;

-- case: a-default-from-an-old-dump
CREATE TABLE relic (k int NOT NULL, at timestamp DEFAULT ('now'::text)::timestamp(6) with time zone);
SELECT create_distributed_table('relic', 'k');
BEGIN;
INSERT INTO relic VALUES (1);
INSERT INTO relic VALUES (2);
INSERT INTO relic VALUES (3), (4), (5);
SELECT count(*) FROM relic WHERE at = localtimestamp;
ROLLBACK;

-- case: a-new-column
BEGIN;
INSERT INTO stamp VALUES (1);
ALTER TABLE plain ADD since timestamptz DEFAULT now();
ALTER TABLE diary ALTER at SET DEFAULT current_timestamp;
SELECT count(*) FROM plain WHERE since = now();
-- fails: 0A001 clock
ALTER TABLE diary ADD since timestamptz DEFAULT now();
ROLLBACK;
BEGIN;
SELECT count(*) FROM plain WHERE k = 1;
INSERT INTO diary VALUES (1, NULL);
ALTER TABLE diary ADD since timestamptz DEFAULT now();
SELECT since = now() FROM diary;
ROLLBACK;
BEGIN;
INSERT INTO stamp VALUES (1);
-- fails: 0A001 clock
ALTER TABLE plain ADD since timestamptz DEFAULT now(), ALTER since DROP DEFAULT;
ROLLBACK;

-- case: a-rule
CREATE RULE trace AS ON UPDATE TO plain DO ALSO INSERT INTO stamp VALUES (NEW.k);
BEGIN;
INSERT INTO stamp VALUES (1);
UPDATE plain SET note = 'ruled';
SELECT count(*), bool_and(at = now()) FROM stamp;
ROLLBACK;
DROP RULE trace ON plain;

-- case: a-check
CREATE DOMAIN ahead AS timestamptz CHECK (VALUE >= current_timestamp);
CREATE TABLE due (k int NOT NULL, at timestamptz CHECK (at >= now()));
CREATE TABLE due_too (k int NOT NULL, at ahead);
SELECT create_distributed_table('due', 'k');
SELECT create_distributed_table('due_too', 'k');
BEGIN;
INSERT INTO stamp VALUES (1);
INSERT INTO due SELECT n, at FROM stamp, generate_series(1, 8) n;
ROLLBACK;
BEGIN;
INSERT INTO stamp VALUES (1);
INSERT INTO due_too SELECT n, at::text::timestamptz FROM stamp, generate_series(1, 8) n;
ROLLBACK;

-- case: dynamic-sql-in-a-trigger
CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    EXECUTE format('INSERT INTO %I VALUES ($1, now())', 'stamp') USING NEW.k; EXECUTE 'INSERT INTO stamp VALUES ($1)'
    USING NEW.k; NEW.note = 'select now()'; RETURN NEW; END $$;
CREATE TRIGGER audit BEFORE UPDATE ON plain FOR EACH ROW EXECUTE FUNCTION audit();
BEGIN;
INSERT INTO stamp VALUES (1);
UPDATE plain SET at = NULL;
SELECT count(*), bool_and(at = now()), (SELECT min(note) FROM plain) FROM stamp;
ROLLBACK;
DROP FUNCTION audit CASCADE;

-- case: dynamic-sql-on-home
CREATE FUNCTION jot(target text) RETURNS void LANGUAGE plpgsql AS $$ BEGIN EXECUTE 'INSERT INTO ' || target || ' VALUES (1)'; END $$;
BEGIN;
INSERT INTO stamp VALUES (1);
SELECT jot('diary');
SELECT diary.at = stamp.at FROM diary, stamp;
ROLLBACK;
DROP FUNCTION jot;

-- case: a-materialized-view
BEGIN;
INSERT INTO stamp VALUES (1);
-- fails: 0A001 clock
CREATE MATERIALIZED VIEW taken AS SELECT now() AS at;
ROLLBACK;
CREATE MATERIALIZED VIEW taken AS SELECT now() AS at;
BEGIN;
INSERT INTO stamp VALUES (1);
REFRESH MATERIALIZED VIEW taken;
SELECT taken.at = stamp.at FROM taken, stamp;
ROLLBACK;
DROP MATERIALIZED VIEW taken;

-- case: a-function-of-the-users-named-now
CREATE SCHEMA mock;
CREATE FUNCTION mock.now() RETURNS timestamptz LANGUAGE sql STABLE AS $$ SELECT pg_catalog.now() - interval '1 day' $$;
BEGIN;
INSERT INTO stamp VALUES (1);
INSERT INTO stamp VALUES (2, now()), (3, now()), (4, now());
SELECT count(DISTINCT at) FROM stamp;
SET LOCAL search_path = public, mock, pg_catalog;
SELECT k, extract(day FROM at - now()), at - now() = interval '1 day' FROM stamp ORDER BY k;
ROLLBACK;

-- case: a-with-entry-named-age
BEGIN;
INSERT INTO stamp VALUES (1);
WITH one AS (SELECT 1), age(x) AS MATERIALIZED (SELECT k FROM plain) SELECT * FROM age ORDER BY 1;
ROLLBACK;

-- case: the-nodes-definitions-count-as-homes
-- plain: SELECT 0::bigint AS count
SELECT count(*) FROM shardfold_verify();
