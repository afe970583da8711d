-- What PostgreSQL evaluates once must not be evaluated again by each node, or for each use.
CREATE TABLE stamp (id int, own timestamptz, given timestamptz DEFAULT statement_timestamp());
SELECT create_distributed_table('stamp', 'id');
CREATE SEQUENCE ticket;
CREATE TABLE member (
    tenant int, email text UNIQUE, a bigint, b bigint,
    twice int GENERATED ALWAYS AS (2 * tenant) STORED, luck float8 DEFAULT random());
SELECT create_distributed_table('member', 'tenant');
INSERT INTO member (tenant, email) VALUES (1, 'ann'), (2, 'bob');

-- case: statement-time-in-values
INSERT INTO stamp (id, own) VALUES (1, statement_timestamp()), (2, statement_timestamp()), (3, statement_timestamp()),
    (4, statement_timestamp()), (5, statement_timestamp()), (6, statement_timestamp());
SELECT count(DISTINCT own), count(DISTINCT given) FROM stamp;

-- case: statement-time-in-an-update
UPDATE stamp SET own = statement_timestamp();
UPDATE stamp SET given = DEFAULT;
SELECT count(DISTINCT own), count(DISTINCT given) FROM stamp;

-- case: statement-time-in-insert-select
INSERT INTO stamp (id, own) SELECT id, statement_timestamp() FROM stamp;
SELECT count(DISTINCT own), count(DISTINCT given) FROM stamp;

-- case: statement-time-in-on-conflict-and-returning
CREATE TABLE punch (id int PRIMARY KEY, own timestamptz, given timestamptz DEFAULT statement_timestamp(), fired timestamptz);
SELECT create_distributed_table('punch', 'id');
INSERT INTO punch (id) SELECT generate_series(1, 6);
INSERT INTO punch (id) VALUES (1), (2), (3), (4), (5), (6) ON CONFLICT (id) DO UPDATE SET own = statement_timestamp()
RETURNING own = statement_timestamp();
SELECT count(DISTINCT own), bool_and(own > given) FROM punch;
WITH touched AS (UPDATE punch SET fired = NULL RETURNING statement_timestamp())
SELECT count(DISTINCT statement_timestamp) FROM touched;

-- case: statement-time-in-code-that-nodes-run
CREATE FUNCTION fire() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.fired := statement_timestamp(); RETURN NEW; END';
CREATE TRIGGER fire BEFORE INSERT OR UPDATE ON punch FOR EACH ROW EXECUTE FUNCTION fire();
CREATE VIEW punched AS SELECT id, statement_timestamp() AS at FROM punch;
SELECT count(DISTINCT at) FROM punched;
BEGIN;
UPDATE punch SET own = statement_timestamp();
SELECT count(DISTINCT fired), bool_and(fired = own), bool_and(fired >= now()) FROM punch;
UPDATE punch SET id = id;
SELECT count(DISTINCT fired), bool_and(fired > own), bool_and(fired < statement_timestamp()) FROM punch;
COMMIT;

-- case: statement-time-in-a-long-load
INSERT INTO punch (id) SELECT generate_series(7, 25000);
SELECT count(DISTINCT given), bool_and(given = fired) FROM punch WHERE id > 6;

-- case: several-columns-from-one-volatile-row
-- fails: 0A001 volatile
UPDATE member SET (a, b) = (SELECT n, n FROM nextval('ticket') n);
-- fails: 0A001 volatile
UPDATE member SET tenant = tenant + 1, (a, b) = (SELECT n, n FROM (SELECT (1e9 * random())::int + tenant AS n) r);
UPDATE member SET (a, b) = (SELECT n, n FROM (SELECT (1e9 * random())::int + tenant AS n) r);
SELECT bool_and(a = b) FROM member;
UPDATE member SET tenant = tenant + 1, (a, b) = (SELECT tenant, 2 * tenant);
SELECT tenant, email, a, b FROM member ORDER BY 1;

-- case: a-generated-column-of-the-proposed-row
-- fails: 0A001 twice
INSERT INTO member (tenant, email) SELECT 7, 'ann' ON CONFLICT (email) DO UPDATE SET a = excluded.twice;
INSERT INTO member (tenant, email) VALUES (7, 'ann') ON CONFLICT (email) DO UPDATE SET a = 2 * excluded.tenant;
SELECT tenant, email, a FROM member ORDER BY 1;

-- case: a-volatile-default-of-the-proposed-row
-- fails: 0A001 luck
INSERT INTO member (tenant, email) SELECT 7, 'bob' ON CONFLICT (email)
DO UPDATE SET tenant = excluded.tenant, a = 1e9 * excluded.luck, b = 1e9 * excluded.luck;
INSERT INTO member (tenant, email) VALUES (7, 'bob') ON CONFLICT (email)
DO UPDATE SET tenant = excluded.tenant, luck = excluded.luck;
SELECT tenant, email FROM member ORDER BY 1;
