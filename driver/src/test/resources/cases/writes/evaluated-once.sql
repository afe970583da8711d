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
