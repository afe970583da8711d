-- Keys without the shard key hold across nodes.
CREATE TABLE member (id bigint PRIMARY KEY, club int NOT NULL, login text CONSTRAINT one_login UNIQUE, visits int DEFAULT 0);
INSERT INTO member SELECT n, n % 12, 'm' || n FROM generate_series(1, 60) n;
SELECT create_distributed_table('member', 'club');

-- case: rows-that-were-there-first
-- fails: 23505 member_pkey (id)=(7)
INSERT INTO member VALUES (7, 1, 'new'), (8, 100, NULL);
-- fails: 23505 one_login (login)=(m9)
INSERT INTO member SELECT 100 + n, n, CASE WHEN n = 4 THEN 'm9' END FROM generate_series(1, 8) n;
INSERT INTO member SELECT 100 + n, n, NULL FROM generate_series(1, 8) n;
INSERT INTO member SELECT 200 + n, n, 'twins' FROM generate_series(1, 2) n;
SELECT count(*), count(login) FROM member;

-- case: updates-release-and-claim
UPDATE member SET login = 'renamed' WHERE id = 1;
UPDATE member SET login = 'm1' WHERE id = 2;
UPDATE member SET login = 'renamed' WHERE id = 3;
UPDATE member SET login = NULL WHERE id = 1;
UPDATE member SET login = 'renamed' WHERE id = 3;
UPDATE member SET id = id + 1000 WHERE id BETWEEN 20 AND 40;
INSERT INTO member SELECT n, 0 FROM generate_series(20, 40) n;
INSERT INTO member VALUES (1030, 5);
SELECT id, club, login FROM member ORDER BY id;

-- case: a-moved-row-keeps-its-claims
UPDATE member SET club = club + 50 WHERE id BETWEEN 4 AND 9;
SELECT club FROM member WHERE login = 'm5';
SELECT club FROM member WHERE id = 6;
INSERT INTO member VALUES (5, 5);
DELETE FROM member WHERE login = 'm5';
INSERT INTO member VALUES (5, 6, 'm5');

-- case: savepoints
BEGIN;
INSERT INTO member VALUES (300, 1, 'kept');
SAVEPOINT a;
DELETE FROM member WHERE id = 10;
INSERT INTO member VALUES (301, 2, 'undone'), (10, 3, 'm10');
INSERT INTO member VALUES (302, 4, 'kept');
SELECT 1;
ROLLBACK TO a;
INSERT INTO member VALUES (301, 5, 'undone');
COMMIT;
INSERT INTO member VALUES (303, 7, 'm10');
SELECT id, club FROM member WHERE login IN ('kept', 'undone', 'm10') ORDER BY id;

-- case: all-constraints-immediate
BEGIN;
SET CONSTRAINTS ALL IMMEDIATE;
INSERT INTO member VALUES (310, 1, 'prompt');
SET CONSTRAINTS ALL IMMEDIATE;
INSERT INTO member VALUES (311, 2, 'prompter');
COMMIT;

-- case: cascades-release
CREATE TABLE tier (name text PRIMARY KEY);
SELECT create_reference_table('tier');
INSERT INTO tier VALUES ('gold'), ('tin');
CREATE TABLE card (number int PRIMARY KEY, club int NOT NULL, member_id bigint REFERENCES member ON DELETE CASCADE, tier text REFERENCES tier ON DELETE CASCADE);
SELECT create_distributed_table('card', 'club');
INSERT INTO card SELECT id, club, id, CASE WHEN id % 2 = 0 THEN 'gold' ELSE 'tin' END FROM member WHERE id BETWEEN 41 AND 60;
DELETE FROM member WHERE id = 41;
INSERT INTO card VALUES (41, 0);
DELETE FROM tier WHERE name = 'gold';
INSERT INTO card SELECT n, 1 FROM generate_series(42, 60, 2) n;
INSERT INTO card VALUES (43, 2);

-- case: triggers-claim
CREATE FUNCTION name_by_visits() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.login := 'visitor ' || NEW.visits; RETURN NEW; END $$;
CREATE TRIGGER name_by_visits BEFORE UPDATE OF visits ON member FOR EACH ROW EXECUTE FUNCTION name_by_visits();
UPDATE member SET visits = 1 WHERE club = 1 AND id = 13;
UPDATE member SET visits = 1 WHERE club = 2 AND id = 14;
UPDATE member SET visits = 1 WHERE club = 3 AND id = 15;
DROP TRIGGER name_by_visits ON member;

-- case: disabling-triggers-leaves-keys-checked
ALTER TABLE member DISABLE TRIGGER USER;
INSERT INTO member SELECT 400 + n, n, 'sneaky' FROM generate_series(1, 2) n;
INSERT INTO member VALUES (410, 1, 'm16');
ALTER TABLE member ENABLE TRIGGER USER;

-- case: keys-follow-renames-and-new-types
ALTER TABLE member RENAME login TO "Old";
ALTER TABLE member RENAME TO person;
ALTER TABLE person RENAME CONSTRAINT one_login TO one_name;
-- fails: 23505 one_name ("Old")=(m17)
INSERT INTO person VALUES (500, 1, 'm17');
ALTER TABLE person ALTER "Old" TYPE varchar(30) USING upper("Old");
INSERT INTO person VALUES (500, 1, 'm17');
INSERT INTO person VALUES (501, 1, 'M17');
-- fails: 23505 one_name
ALTER TABLE person ALTER "Old" TYPE text USING CASE WHEN id IN (17, 18, 19) THEN 'same' END;
ALTER TABLE person DROP "Old";
INSERT INTO person VALUES (502, 1);

-- case: adding-a-key-checks-all-nodes
UPDATE person SET visits = id;
UPDATE person SET visits = 11 WHERE id = 12;
-- fails: 23505 (visits)=(11) duplicated
ALTER TABLE person ADD UNIQUE (visits);
UPDATE person SET visits = 12 WHERE id = 12;
ALTER TABLE person ADD UNIQUE (visits);
INSERT INTO person VALUES (600, 1, 12);
ALTER TABLE person DROP CONSTRAINT person_visits_key;
INSERT INTO person VALUES (600, 1, 12);

-- case: keys-outlive-a-rebuild-of-their-index
REINDEX TABLE CONCURRENTLY person;
-- fails: 23505 member_pkey
INSERT INTO person VALUES (11, 1);
CREATE UNIQUE INDEX CONCURRENTLY by_visits ON person (visits) WHERE id > 100;
INSERT INTO person VALUES (601, 2, 12);
INSERT INTO person VALUES (601, 3, 12);
DROP INDEX CONCURRENTLY by_visits;

-- case: truncate-releases
BEGIN;
TRUNCATE person CASCADE;
INSERT INTO person VALUES (11, 1);
ROLLBACK;
INSERT INTO person VALUES (12, 1);
TRUNCATE person CASCADE;
INSERT INTO person SELECT n, n % 5 FROM generate_series(1, 60) n;
INSERT INTO card VALUES (43, 2);
INSERT INTO person VALUES (60, 1);

-- case: undistributing-and-sharding-by-another-column
DROP TABLE card;
SELECT undistribute_table('person');
UPDATE person SET id = id + 100, visits = id;
SELECT create_distributed_table('person', 'visits');
INSERT INTO person VALUES (1, 1, 2);
INSERT INTO person VALUES (101, 1, 2);
SELECT visits FROM person WHERE id = 117;

-- case: a-list-of-rows-is-claimed-by-the-driver
CREATE TABLE locker (id bigserial PRIMARY KEY, gym int, code text UNIQUE);
SELECT create_distributed_table('locker', 'gym');
-- unsent: drain_claims
INSERT INTO locker (gym, code) VALUES (1, 'a'), (2, 'b'), (3, 'c'), (4, 'd') RETURNING *;
-- unsent: drain_claims
INSERT INTO locker VALUES (10, 1, 'e'), (11, 1, 'f');
INSERT INTO locker VALUES (12, 1, NULL), (DEFAULT, 2, upper('g')), (13, 3, 'h ');
-- fails: 23505 locker_pkey
INSERT INTO locker VALUES (20, 1, 'i'), (20, 2, 'j'), (20, 3, 'k');
-- fails: 23505 locker_code_key
INSERT INTO locker VALUES (21, 3, 'l'), (22, 4, 'G'), (23, 5, 'a');
SELECT * FROM locker ORDER BY id;
-- plain: SELECT 0::bigint AS count
SELECT count(*) FROM shardfold_verify();
