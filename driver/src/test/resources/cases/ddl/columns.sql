-- Adding, changing, renaming and dropping the columns of tables that have rows.
CREATE TABLE boat (port_id int NOT NULL, boat_no int NOT NULL, name varchar(10), tons text, PRIMARY KEY (port_id, boat_no));
SELECT create_distributed_table('boat', 'port_id');
INSERT INTO boat SELECT n % 12, n, 'boat ' || n, (n * 7)::text FROM generate_series(1, 60) n;
CREATE TABLE flag (code text PRIMARY KEY, rank text);
SELECT create_reference_table('flag');
INSERT INTO flag VALUES ('no', '1'), ('fi', '2'), ('is', '3');

-- case: a-new-column-has-one-value-everywhere
ALTER TABLE boat ADD seen timestamptz NOT NULL DEFAULT now(), ADD marks int[] DEFAULT '{1,NULL}', ADD flag text DEFAULT 'no' REFERENCES flag;
SELECT count(DISTINCT seen), min(marks::text), min(flag) FROM boat;
ALTER TABLE boat ADD crew int DEFAULT 3, ALTER crew SET DEFAULT 4, ADD cook text, ALTER cook SET DEFAULT 'none';
INSERT INTO boat (port_id, boat_no) VALUES (1, 100);
SELECT crew, cook, count(*) FROM boat GROUP BY 1, 2 ORDER BY 1;

-- case: a-volatile-default-is-computed-for-each-row
ALTER TABLE boat ADD token uuid DEFAULT gen_random_uuid(), ADD launched timestamptz DEFAULT now();
SELECT count(DISTINCT token), count(DISTINCT launched) FROM boat;
ALTER TABLE flag ADD token uuid DEFAULT gen_random_uuid(), ADD n serial;
SELECT count(DISTINCT f.token), count(DISTINCT n), max(n) FROM boat, flag f;
INSERT INTO boat (port_id, boat_no, flag) VALUES (1, 101, 'xx');
-- fails: 0A001 boat
ALTER TABLE boat ADD luck float DEFAULT random(), ALTER luck SET DEFAULT 0;

-- case: a-new-serial-numbers-the-rows-from-home
ALTER TABLE boat ADD id serial;
ALTER TABLE boat ADD tag bigint GENERATED ALWAYS AS IDENTITY (START 100 INCREMENT 10);
CREATE SEQUENCE licence;
ALTER TABLE boat ADD licence text DEFAULT 'L-' || nextval('licence');
INSERT INTO boat (port_id, boat_no) VALUES (2, 102) RETURNING id, tag, licence;
SELECT count(DISTINCT id), min(id), max(id), count(DISTINCT tag), max(tag), count(DISTINCT licence), max(licence) FROM boat;
ALTER TABLE boat ALTER tag TYPE int;
ALTER TABLE boat ALTER tag DROP IDENTITY, DROP id, DROP licence;

-- case: the-rows-on-the-nodes-are-checked
ALTER TABLE boat ADD owner text NOT NULL;
ALTER TABLE boat ALTER name SET NOT NULL;
ALTER TABLE boat ADD CONSTRAINT small CHECK (boat_no < 50);
ALTER TABLE boat ADD CONSTRAINT small CHECK (boat_no < 50) NOT VALID;
INSERT INTO boat (port_id, boat_no, tag) VALUES (3, 103, 0);
ALTER TABLE boat VALIDATE CONSTRAINT small;
ALTER TABLE boat RENAME CONSTRAINT small TO tiny;
ALTER TABLE boat DROP CONSTRAINT tiny;
ALTER TABLE boat ALTER name TYPE varchar(3);
CREATE UNIQUE INDEX ON boat (port_id, crew);

-- case: types-change-by-the-users-expression
CREATE INDEX boat_by_tons ON boat (tons);
ALTER TABLE boat ALTER tons TYPE int USING coalesce(tons, '0')::int + length('a,b'), ALTER name SET DATA TYPE text;
ALTER TABLE boat ALTER tons TYPE int USING tons * 2;
SELECT sum(tons), max(name) FROM boat;
ALTER TABLE boat ALTER tons TYPE int USING crew, ALTER crew TYPE int USING tons;
SELECT sum(tons), sum(crew) FROM boat;
ALTER TABLE flag ALTER rank TYPE numeric USING rank::numeric + random();
SELECT count(DISTINCT rank) FROM boat, flag;

-- case: a-function-would-see-only-its-nodes-rows
CREATE FUNCTION fleet() RETURNS bigint LANGUAGE plpgsql AS $$ BEGIN RETURN (SELECT count(*) FROM boat); END $$;
-- fails: 0A001 fleet
ALTER TABLE boat ADD rank bigint DEFAULT fleet();
-- fails: 0A001 fleet
ALTER TABLE boat ADD CHECK (fleet() < 100);
-- fails: 0A001 fleet
ALTER TABLE boat ALTER crew TYPE bigint USING fleet();

-- case: generated-columns
ALTER TABLE boat ADD kilos int GENERATED ALWAYS AS (tons * 1000) STORED;
SELECT sum(kilos) FROM boat;
ALTER TABLE boat ALTER kilos DROP EXPRESSION;
UPDATE boat SET kilos = 1 WHERE port_id = 4;
SELECT sum(kilos) FROM boat;

-- case: the-shard-key
ALTER TABLE boat RENAME port_id TO "Home Port";
ALTER TABLE boat ALTER "Home Port" TYPE bigint USING "Home Port"::bigint;
-- nodes: 1
SELECT boat_no FROM boat WHERE "Home Port" = 5 ORDER BY 1;
-- fails: 0A001 boat
ALTER TABLE boat ALTER "Home Port" TYPE bigint USING "Home Port" + 1;
-- fails: 0A001 undistribute_table
ALTER TABLE boat ALTER "Home Port" TYPE text;
-- fails: 0A001 undistribute_table
ALTER TABLE boat DROP "Home Port";
-- fails: 0A001 undistribute_table
ALTER TABLE boat DROP "Home Port", ADD "Home Port" int;
SELECT count(*), sum("Home Port") FROM boat;

-- case: a-refusal-takes-the-change-on-home-with-it
-- plain: nothing
BEGIN;
-- fails: 0A001
ALTER TABLE boat DROP "Home Port";
-- plain: nothing
COMMIT;
SELECT * FROM boat WHERE false;

-- case: a-rollback-undoes-it-everywhere
BEGIN;
ALTER TABLE boat RENAME TO ship;
SAVEPOINT renamed;
ALTER TABLE ship DROP name;
ROLLBACK TO renamed;
SELECT count(name) FROM ship;
ROLLBACK;
SELECT count(name) FROM boat;

-- case: a reference table is copied again with the rows that break a NOT VALID check
CREATE TABLE tariff (id int PRIMARY KEY, cents int);
CREATE TABLE fare (rider int, tariff int);
SELECT create_reference_table('tariff'), create_distributed_table('fare', 'rider');
INSERT INTO tariff VALUES (1, -5), (2, 10);
INSERT INTO fare SELECT n, n % 2 + 1 FROM generate_series(1, 8) n;
ALTER TABLE tariff ADD CHECK (cents > 0) NOT VALID;
ALTER TABLE tariff ADD code uuid DEFAULT gen_random_uuid();
SELECT rider, cents, code IS NOT NULL FROM fare JOIN tariff ON id = fare.tariff ORDER BY rider;

-- case: an identity is dropped as its type changes
CREATE TABLE crossing (pier int NOT NULL, n smallint GENERATED BY DEFAULT AS IDENTITY);
SELECT create_distributed_table('crossing', 'pier');
INSERT INTO crossing (pier) SELECT generate_series(1, 4);
ALTER TABLE crossing ALTER n DROP IDENTITY, ALTER n DROP NOT NULL, ALTER n TYPE text;
INSERT INTO crossing (pier) VALUES (5);
TABLE crossing;
