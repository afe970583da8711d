-- Home's stored code is the user's own, and reads the time at which home got its part of the statement.
CREATE TABLE sale (shop int, at timestamptz DEFAULT statement_timestamp());
SELECT create_distributed_table('sale', 'shop');
CREATE TABLE entry (own timestamptz, given timestamptz DEFAULT statement_timestamp());
CREATE TABLE receipt (own timestamptz, fired timestamptz);
CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.fired := statement_timestamp(); RETURN NEW; END';
CREATE TRIGGER stamp BEFORE INSERT ON receipt FOR EACH ROW EXECUTE FUNCTION stamp();
CREATE FUNCTION home_time() RETURNS timestamptz LANGUAGE sql STABLE AS 'SELECT statement_timestamp() FROM (SELECT count(*) FROM entry) e';
INSERT INTO sale SELECT generate_series(1, 6);

-- case: a-statement-that-home-runs-whole
BEGIN;
INSERT INTO entry (own) VALUES (statement_timestamp()) RETURNING own = given;
INSERT INTO receipt (own) VALUES (statement_timestamp()) RETURNING own = fired;
SELECT home_time() = statement_timestamp();
COMMIT;

-- case: a-default-needs-no-privilege
CREATE ROLE entry_clerk;
GRANT INSERT (own) ON entry TO entry_clerk;
BEGIN;
SET LOCAL ROLE entry_clerk;
INSERT INTO entry (own) VALUES (NULL);
COMMIT;

-- case: a-default
TRUNCATE entry;
WITH sold AS (INSERT INTO sale VALUES (7), (8) RETURNING at) INSERT INTO entry (own) SELECT at FROM sold;
SELECT count(*), bool_and(own = given) FROM entry;
TRUNCATE entry;
DO $$ BEGIN
    INSERT INTO entry DEFAULT VALUES;
    INSERT INTO entry SELECT statement_timestamp() FROM sale;
    UPDATE entry SET given = DEFAULT WHERE own IS NULL;
END $$;
SELECT count(DISTINCT given), bool_and(own = given) FROM entry;

-- case: code-that-alone-reads-the-time
INSERT INTO receipt (own) SELECT at FROM sale;
SELECT count(DISTINCT home_time()) FROM sale;

-- case: code-that-runs-in-several-steps
TRUNCATE receipt;
DO $$ BEGIN INSERT INTO receipt DEFAULT VALUES; PERFORM count(*) FROM sale; INSERT INTO receipt DEFAULT VALUES; END $$;
SELECT count(fired) FROM receipt;

-- case: a-trigger-of-a-sharded-table
TRUNCATE receipt;
CREATE TABLE audit (own timestamptz, fired timestamptz);
CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS
    'BEGIN INSERT INTO audit VALUES (NEW.at, statement_timestamp()); RETURN NEW; END';
CREATE TRIGGER first BEFORE INSERT ON sale FOR EACH ROW EXECUTE FUNCTION audit();
CREATE TRIGGER last AFTER INSERT ON sale FOR EACH ROW EXECUTE FUNCTION audit();
INSERT INTO sale SELECT generate_series(11, 16);
SELECT count(*), count(DISTINCT fired), bool_and(own = fired) FROM audit;

-- case: a-trigger-that-reads-the-time-through-a-default
DROP TRIGGER first ON sale;
TRUNCATE entry;
CREATE OR REPLACE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS
    'BEGIN INSERT INTO entry (own) VALUES (NEW.at); RETURN NEW; END';
INSERT INTO sale SELECT generate_series(21, 26);
SELECT count(*), count(DISTINCT given), bool_and(own = given) FROM entry;

-- case: an-upsert-that-clashes-on-another-node
CREATE TABLE login (shop int, name text UNIQUE, at timestamptz DEFAULT statement_timestamp());
SELECT create_distributed_table('login', 'shop');
INSERT INTO login VALUES (1, 'a');
INSERT INTO login VALUES (2, 'a'), (3, 'a'), (4, 'b'), (5, 'c') ON CONFLICT (name) DO NOTHING;
SELECT count(*), count(DISTINCT at) FROM login;
