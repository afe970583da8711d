-- A transaction has one now() on all servers.
CREATE DOMAIN moment AS timestamptz DEFAULT current_timestamp;
CREATE TABLE stamp (k int NOT NULL, n int, at timestamptz DEFAULT now(), seen moment, touched timestamptz, note text, UNIQUE (k, n));
CREATE TABLE trail (k int NOT NULL, at timestamp(6) DEFAULT localtimestamp(6) CHECK (at >= localtimestamp));
CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.touched = CURRENT_TIMESTAMP; INSERT INTO trail VALUES (NEW.k); RETURN NEW; END $$;
CREATE TRIGGER touch BEFORE UPDATE ON stamp FOR EACH ROW EXECUTE FUNCTION touch();
SELECT create_distributed_table('stamp', 'k');
SELECT create_distributed_table('trail', 'k');
CREATE VIEW fresh AS SELECT k, now(), current_date, current_timestamp(2), age(at) FROM stamp WHERE at = transaction_timestamp();
CREATE TABLE diary (n int, at timestamptz DEFAULT now());
CREATE TABLE season (n int PRIMARY KEY, at timestamptz DEFAULT now());
SELECT create_reference_table('season');

-- case: defaults-and-calls
BEGIN;
INSERT INTO stamp VALUES (1, 1);
INSERT INTO stamp VALUES (2, 1);
INSERT INTO stamp VALUES (3, 1, DEFAULT);
INSERT INTO stamp VALUES (4, 1, pg_catalog.now());
INSERT INTO stamp VALUES (5, 1, localtimestamp);
INSERT INTO stamp VALUES (6, 1, current_date + current_time);
SELECT count(*), bool_and(at = now()), bool_and(seen = now()) FROM stamp;
SELECT at = now(), at::timestamptz(2) = current_timestamp(2), age(at) = age(current_date, at) FROM stamp WHERE k = 2;
SELECT at = now(), at::timestamptz(2) = current_timestamp(2), age(at) = age(current_date, at) FROM stamp WHERE k = 3;
SELECT now(), current_date, localtime(1), age(at), 'now'::date FROM stamp WHERE k = 2 AND n = 0;
SELECT now(), current_date, localtime(1), age(at), 'now'::date FROM stamp WHERE k = 3 AND n = 0;
SELECT count(*) FROM fresh WHERE k = 2;
SELECT count(*) FROM fresh WHERE k = 3;
ROLLBACK;

-- case: literals
BEGIN;
INSERT INTO stamp (k, at, note) VALUES (1, 'now', 'now');
INSERT INTO stamp (k, at, note) VALUES (2, 'now', 'today');
INSERT INTO stamp (k, at, note) VALUES (3, timestamp 'NOW', 'now');
INSERT INTO stamp (k, at) SELECT 4, 'now';
SELECT k, note FROM stamp WHERE at = 'now' AND at >= 'today' AND at < date 'tomorrow' ORDER BY k;
SELECT count(*) FROM stamp WHERE k = 2 AND at = 'now' AND note = 'today';
ROLLBACK;

-- case: triggers-and-upserts
BEGIN;
INSERT INTO stamp SELECT k, 1, '2020-01-01' FROM generate_series(1, 6) k;
SAVEPOINT s;
UPDATE stamp SET n = 1 WHERE k = 2;
ROLLBACK TO s;
UPDATE stamp SET at = DEFAULT WHERE k = 1;
UPDATE stamp SET at = DEFAULT WHERE k = 2;
INSERT INTO stamp VALUES (3, 1) ON CONFLICT (k, n) DO UPDATE SET at = excluded.at;
UPDATE stamp SET at = now() WHERE k > 3;
SELECT bool_and(at = now()), bool_and(touched = now()) FROM stamp;
SELECT count(*), bool_and(at = localtimestamp) FROM trail;
COMMIT;
UPDATE stamp SET n = 2;
SELECT count(DISTINCT touched) FROM stamp;

-- case: home-follows-a-node
BEGIN;
INSERT INTO stamp VALUES (1, 7);
INSERT INTO diary VALUES (1), (2);
INSERT INTO diary (n) SELECT 3;
INSERT INTO diary (n) SELECT 4 UNION SELECT 5;
INSERT INTO diary VALUES (6, DEFAULT), (7, now());
INSERT INTO diary DEFAULT VALUES;
INSERT INTO season (n) VALUES (1);
CREATE TEMP TABLE noted ON COMMIT DROP AS SELECT now() AS at;
DO $$ BEGIN INSERT INTO diary VALUES (8, now()); END $$;
SELECT count(*), count(DISTINCT at) FROM (SELECT at FROM diary UNION ALL SELECT at FROM season UNION ALL TABLE noted UNION ALL SELECT at FROM stamp WHERE n = 7) t;
ROLLBACK;

-- case: functions-and-policies
CREATE FUNCTION began() RETURNS timestamptz LANGUAGE sql STABLE AS 'SELECT now()';
SELECT count(DISTINCT began() + n * interval '0') FROM stamp;
CREATE ROLE timekeeper;
GRANT ALL ON stamp TO timekeeper;
ALTER TABLE stamp ENABLE ROW LEVEL SECURITY;
CREATE POLICY just_now ON stamp USING (at = now());
BEGIN;
SET LOCAL ROLE timekeeper;
INSERT INTO stamp VALUES (1, 8);
INSERT INTO stamp VALUES (2, 8);
INSERT INTO stamp VALUES (3, 8);
SELECT count(*), bool_and(at = began()) FROM stamp;
ROLLBACK;
DROP OWNED BY timekeeper;
DROP ROLE timekeeper;
DROP FUNCTION began;

-- case: a-trigger-on-home
CREATE FUNCTION redate() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.at = now(); RETURN NEW; END $$;
CREATE TRIGGER redate BEFORE INSERT ON diary FOR EACH ROW EXECUTE FUNCTION redate();
BEGIN;
INSERT INTO stamp VALUES (1, 9);
INSERT INTO diary VALUES (9, NULL);
SELECT diary.at = stamp.at FROM diary JOIN stamp USING (n);
ROLLBACK;

-- case: the-nodes-definitions-count-as-homes
-- plain: SELECT 0::bigint AS count
SELECT count(*) FROM shardfold_verify();
