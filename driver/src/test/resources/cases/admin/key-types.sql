-- Shard keys whose equal values need not look alike, or whose column stores another value than it is given.
-- case: char ignores trailing spaces
CREATE TABLE visit (id char(8) PRIMARY KEY, code int UNIQUE);
CREATE TABLE page (visit char(12) REFERENCES visit, n int);
CREATE TABLE alias (name varchar(12));
SELECT create_distributed_table('visit', 'id'), create_distributed_table('page', 'visit'), create_distributed_table('alias', 'name');
INSERT INTO visit SELECT 'v' || n, n FROM generate_series(1, 12) n;
INSERT INTO visit VALUES ('w           ', 20), (77, 21);
INSERT INTO page SELECT id, code FROM visit;
INSERT INTO alias SELECT 'v' || n || ' ' FROM generate_series(1, 12) n;
-- nodes: 1
SELECT code, n FROM visit JOIN page ON visit = id WHERE id = 'v7  ';
SELECT id FROM visit WHERE code = 5;
SELECT count(*) FROM visit JOIN alias ON id = name;
SELECT count(*) FROM visit JOIN alias ON id = name::text;
SELECT code FROM visit WHERE id = 'v12'::char(2);
-- fails: 23505
INSERT INTO visit VALUES ('v3 ', 99);

-- case: citext ignores case
CREATE EXTENSION citext;
CREATE TABLE account (mail citext PRIMARY KEY, pin int UNIQUE);
INSERT INTO account SELECT 'Ann' || n, n FROM generate_series(1, 9) n;
SELECT create_distributed_table('account', 'mail');
INSERT INTO account VALUES ('ÉMILE', 10), ('Bob', 11);
-- nodes: 1
SELECT pin FROM account WHERE mail = 'aNN4'::citext;
SELECT pin FROM account WHERE mail IN ('éMILE', 'BOB');
SELECT pin FROM account WHERE mail = 'ann4'::text;
SELECT mail FROM account WHERE pin = 6;
UPDATE account SET mail = upper(mail) || '!';
DELETE FROM account WHERE ctid IN (SELECT ctid FROM account ORDER BY pin LIMIT 2);
TABLE account;

-- case: numeric ignores scale, and a column rounds
CREATE TABLE exact (k numeric);
CREATE DOMAIN tenths AS numeric(5, 1);
CREATE TABLE rounded (k numeric(5, 1));
CREATE TABLE in_domain (k tenths);
SELECT shardfold_distribute('k', 'exact', 'rounded', 'in_domain');
INSERT INTO exact VALUES (1), (1.00), (1.26), (2.349), (3.55), (4.01), (-5e2), ('NaN'), (NULL);
-- nodes: 1
SELECT k FROM exact WHERE k = 1.0;
SELECT count(*) FROM exact GROUP BY k;
INSERT INTO rounded VALUES (1.26), (2.349), (3.55), (4.01), (5.5);
INSERT INTO in_domain VALUES (1.26), (2.349), (3.55), (4.01), (5.5);
INSERT INTO rounded SELECT k FROM exact;
INSERT INTO rounded SELECT 7.77 FROM exact WHERE k = 1;
MERGE INTO rounded r USING exact e ON r.k = e.k WHEN NOT MATCHED THEN INSERT VALUES (e.k);
UPDATE rounded SET k = 8.88 WHERE k = 1.3;
SELECT * FROM rounded LEFT JOIN in_domain USING (k);

-- case: dates and times
CREATE TABLE day (at date PRIMARY KEY);
CREATE TABLE second (at timestamp(0));
CREATE TABLE moment (at timestamptz);
SELECT shardfold_distribute('at', 'day', 'second', 'moment');
SET TimeZone = 'Asia/Kolkata';
INSERT INTO day VALUES ('2024-03-01'), ('March 2, 2024'), ('2024-03-03 23:00'), ('infinity'), (timestamp '2024-03-04 05:00');
INSERT INTO second VALUES ('2024-03-01 00:00:00.4'), ('2024-03-01 23:59:59.7'), ('2024-03-03 00:00+09'), ('2024-03-04 00:00:00.1');
INSERT INTO moment VALUES ('2024-03-01'), ('2024-03-01 18:30Z'), ('2024-03-03 00:00 Asia/Kolkata'), ('-infinity');
-- nodes: 1
SELECT * FROM day WHERE at = date '2024-03-02';
-- nodes: 1
SELECT * FROM second WHERE at = '2024-03-02';
-- nodes: 1
SELECT count(*) FROM moment WHERE at = '2024-03-02 03:30+09';
SELECT count(*) FROM moment WHERE at = '2024-03-02';
SELECT count(*) FROM day JOIN second USING (at) JOIN moment USING (at);
SELECT at::date, count(*) FROM second GROUP BY 1;
RESET TimeZone;
-- fails: 0A001 hashes differently
ALTER TABLE second ALTER at TYPE timestamptz;

-- case: bytea
CREATE TABLE chunk (hash bytea PRIMARY KEY, n int);
SELECT create_distributed_table('chunk', 'hash');
INSERT INTO chunk SELECT int4send(n), n FROM generate_series(1, 9) n;
INSERT INTO chunk VALUES ('abc', 10), ('a\000b', 11);
-- nodes: 1
SELECT n FROM chunk WHERE hash = '\x616263';
SELECT n FROM chunk WHERE hash = '\000\000\000\007';

-- case: an enum goes by its label
CREATE TYPE region AS ENUM ('north', 'south', 'east', 'west');
CREATE DOMAIN market AS region;
CREATE TABLE shop (region region, n int UNIQUE);
CREATE TABLE stall (region market);
SELECT shardfold_distribute('region', 'shop', 'stall');
ALTER TYPE region ADD VALUE 'centre' BEFORE 'north';
INSERT INTO shop SELECT r, n FROM unnest(enum_range(NULL::region)) WITH ORDINALITY u (r, n);
INSERT INTO shop VALUES (NULL, 0);
INSERT INTO stall VALUES ('west'), ('centre');
-- nodes: 1
SELECT n FROM shop WHERE region = 'east'::region;
SELECT n FROM shop JOIN stall ON shop.region = stall.region::region;
-- fails: 0A001 label renamed shop
ALTER TYPE region RENAME VALUE 'east' TO 'orient';
-- fails: 0A001 hashes differently
DO $$ BEGIN CREATE FUNCTION to_region(text) RETURNS region LANGUAGE sql RETURN 'north'::region; CREATE CAST (text AS region) WITH FUNCTION to_region AS IMPLICIT; END $$;

-- case: rows move with their buckets
-- plain: nothing
SELECT shardfold_isolate_key('account', 'bob!');
-- nodes: 1
SELECT pin FROM account WHERE mail = 'bob!';
-- plain: SELECT 0::bigint AS count
SELECT count(*) FROM shardfold_verify();
