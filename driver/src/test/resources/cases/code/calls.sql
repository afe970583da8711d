-- Calls, in each place of a statement, of functions that use sharded tables.
CREATE TABLE farm (id int PRIMARY KEY, name text);
CREATE TABLE cow (farm int NOT NULL, tag int NOT NULL, breed text, litres int);
SELECT create_distributed_table('farm', 'id'), create_distributed_table('cow', 'farm');
INSERT INTO farm SELECT n, 'farm ' || n FROM generate_series(1, 6) n;
INSERT INTO cow SELECT 1 + n % 6, n, 'breed ' || n % 4, n FROM generate_series(1, 24) n;
CREATE TABLE breed (name text, cows bigint);
INSERT INTO breed SELECT 'breed ' || n FROM generate_series(0, 4) n;
CREATE FUNCTION herd(breed text) RETURNS bigint LANGUAGE sql STABLE AS 'SELECT sum(litres) FROM cow WHERE breed = herd.breed';
CREATE FUNCTION common(b text) RETURNS boolean LANGUAGE plpgsql AS $$ BEGIN RETURN (SELECT sum(litres) > 75 FROM cow WHERE breed = b); END $$;
CREATE FUNCTION best(b text, n int DEFAULT 2) RETURNS SETOF cow LANGUAGE sql STABLE
BEGIN ATOMIC SELECT * FROM cow WHERE breed = b ORDER BY litres DESC LIMIT n; END;
CREATE FUNCTION next_tag() RETURNS int LANGUAGE sql AS 'SELECT max(tag) + 1 FROM cow';
CREATE FUNCTION buy(f int) RETURNS int LANGUAGE sql AS 'INSERT INTO cow VALUES (f, next_tag()) RETURNING tag';

-- case: a-function-that-keeps-to-one-key-runs-on-its-node
CREATE FUNCTION milk(unit int, f int) RETURNS bigint LANGUAGE plpgsql STABLE AS $$
BEGIN RETURN (SELECT sum(litres) * unit FROM cow WHERE farm = f); END $$;
-- nodes: 1
-- unsent: litres
-- explain: milk argument
SELECT name, milk(10, 3) FROM farm WHERE id = 3;
-- unsent: litres
SELECT id, milk(1, id) FROM farm ORDER BY 2 DESC, 1 LIMIT 3;
-- unsent: litres
SELECT milk(1, 1), milk(f => 2, unit => 1), milk(1, 3);
SELECT n, milk(1, n) FROM generate_series(0, 3) n ORDER BY n;
SELECT max(milk(1, 7 - id)), milk(1, min(id)) FROM farm;

-- case: without-effects-anywhere
-- explain: herd driver
SELECT tag FROM cow WHERE herd(breed) > 75 AND tag < 9 ORDER BY herd(breed), tag;
SELECT name FROM breed WHERE common(name) ORDER BY 1;
SELECT herd(breed), count(*), sum(herd(breed)) FROM cow GROUP BY 1 HAVING herd(min(breed)) > 0 ORDER BY 1;
SELECT name, CASE WHEN common(name) THEN herd(name) ELSE herd('breed ' || herd(name) % 4) END FROM breed ORDER BY 1;
SELECT b.name, c.tag, c.n FROM breed b LEFT JOIN LATERAL best(b.name) WITH ORDINALITY c (farm, tag, breed, litres, n) ON true ORDER BY 1, 3;
SELECT name, best(name, 1) FROM breed ORDER BY 1;
SELECT (best('breed 1')).tag;
SELECT best.tag, f.name FROM best(n => 3, b => 'breed 2') JOIN farm f ON f.id = farm ORDER BY 1;
SELECT id FROM farm WHERE EXISTS (SELECT FROM cow WHERE farm = id AND common(breed) AND tag > 22) ORDER BY 1;
CREATE VIEW herds AS SELECT name, herd(name) FROM breed;
SELECT * FROM herds WHERE herd > 75 ORDER BY 1;
CREATE TABLE kept AS SELECT name, herd(name) FROM breed;
TABLE kept;
BEGIN;
DECLARE c CURSOR FOR SELECT herd(name) FROM breed ORDER BY name;
FETCH 2 FROM c;
COMMIT;

-- case: arguments-and-results-of-every-kind
CREATE FUNCTION pick(n int) RETURNS text LANGUAGE sql AS $$ SELECT 'int ' || count(*) FROM cow $$;
CREATE FUNCTION pick(n numeric) RETURNS text LANGUAGE sql AS $$ SELECT 'numeric ' || count(*) FROM cow $$;
CREATE FUNCTION pick(n text, VARIADIC more int[]) RETURNS text LANGUAGE sql AS $$ SELECT n || count(*) FROM cow WHERE tag = ANY (more) $$;
SELECT pick(1), pick(1.5), pick(2::int8), pick(1::int2), pick('a', 1, 2, 99), pick('b', VARIADIC '{3}');
SELECT pick(true);
CREATE FUNCTION repeated(x anyelement, OUT each_one anyarray, OUT n int) LANGUAGE plpgsql STRICT AS $$
BEGIN SELECT array_agg(x), count(*) INTO each_one, n FROM cow WHERE tag < 3; END $$;
SELECT * FROM repeated(date '2020-01-01');
SELECT repeated(1.5), (repeated('a'::text)).n, repeated(NULL::int) IS NULL;
SELECT (repeated(id)).* FROM farm WHERE id < 3 ORDER BY id;
CREATE FUNCTION pairs() RETURNS SETOF record LANGUAGE plpgsql AS $$
DECLARE r record;
BEGIN FOR r IN SELECT tag, breed FROM cow WHERE tag < 3 ORDER BY tag LOOP RETURN NEXT r; END LOOP; END $$;
SELECT * FROM pairs() AS p (a int, b text);
SELECT * FROM pairs() AS p (a text, b text);
CREATE FUNCTION ranks() RETURNS TABLE (place int, cows bigint) LANGUAGE plpgsql AS $$
BEGIN FOR i IN 1..2 LOOP place := i; cows := (SELECT count(*) FROM cow WHERE tag > i); RETURN NEXT; END LOOP; END $$;
SELECT * FROM ranks();
SELECT ranks();
CREATE FUNCTION label(c cow) RETURNS text LANGUAGE sql AS $$ SELECT c.tag || ' of ' || count(*) FROM cow WHERE breed = c.breed $$;
SELECT label(c), label(c.*) FROM cow c WHERE tag < 3 ORDER BY tag;
CREATE FUNCTION nothing() RETURNS void LANGUAGE plpgsql AS $$ BEGIN PERFORM FROM cow; END $$;
SELECT nothing();

-- case: recursion-ends-where-a-condition-says
CREATE FUNCTION below(t int) RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN RETURN CASE WHEN t = 0 THEN 0 ELSE (SELECT litres FROM cow WHERE tag = t) + below(t - 1) END; END $$;
SELECT below(12);

-- case: effects-happen-once-for-each-row-and-in-order
SELECT id, buy(id) FROM farm WHERE id < 4 ORDER BY id DESC;
SELECT buy(1), (SELECT count(*) FROM cow), false AND buy(2) > 0, coalesce(NULL, buy(3), buy(4));
SELECT count(*), max(t) FROM (SELECT buy(id) FROM farm WHERE id > 4) bought (t);
SELECT count(c.tag) FROM buy(6) t LEFT JOIN cow c ON c.tag = t;
WITH made AS (INSERT INTO breed VALUES ('new') RETURNING name) SELECT herd(name), buy(2) FROM made;
SELECT farm, tag FROM cow WHERE tag BETWEEN 25 AND 29 ORDER BY tag;
SELECT count(*) FROM cow;
-- fails: 0A001 buy
-- plain: nothing
SELECT id FROM farm WHERE buy(id) > 0;

-- case: in-writes
INSERT INTO cow SELECT id, next_tag(), 'calf' FROM farm ORDER BY id RETURNING farm, tag;
INSERT INTO cow VALUES (1, next_tag(), 'twin'), (2, next_tag(), 'twin') RETURNING tag;
UPDATE breed SET cows = herd(name) WHERE common(name);
UPDATE cow SET litres = herd(breed) WHERE tag < 4 RETURNING litres;
DELETE FROM cow WHERE common(breed) AND tag = 23;
CREATE TABLE ticket (tag int DEFAULT next_tag(), note text);
INSERT INTO ticket (note) VALUES ('a') RETURNING tag;
CREATE TEMP TABLE scratch (n bigint, day date);
INSERT INTO scratch SELECT herd(name), '2020-01-01' FROM breed;
SELECT (SELECT sum(n) FROM scratch), (SELECT sum(cows) FROM breed), count(*) FROM cow;

-- case: rights
CREATE ROLE milker;
CREATE FUNCTION census() RETURNS text LANGUAGE sql SECURITY DEFINER AS $$ SELECT count(*) || ' for ' || (current_user = 'milker') FROM cow $$;
REVOKE EXECUTE ON FUNCTION next_tag FROM PUBLIC;
SET ROLE milker;
SELECT census(), current_user;
SELECT herd('breed 1');
SELECT next_tag();
RESET ROLE;

-- case: calls-that-postgresql-would-not-make
SELECT * FROM buy(1) WHERE 1 = 0;
SELECT * FROM (SELECT * FROM buy(1)) bought LIMIT 0;
SELECT count(*) FROM cow;
CREATE FUNCTION share(n int) RETURNS bigint LANGUAGE sql STABLE AS 'SELECT count(*) / n FROM cow';
SELECT id, share(3 - id) FROM farm ORDER BY id LIMIT 2;

-- case: arguments-bring-their-collation
CREATE FUNCTION early(word text) RETURNS boolean LANGUAGE sql STABLE AS $$ SELECT word < 'B' FROM cow LIMIT 1 $$;
SELECT early('a' COLLATE "C"), early('a' COLLATE "und-x-icu");

-- case: a-parameter-without-a-value
DO $$ BEGIN EXECUTE 'SELECT $2 FROM cow' USING 1; END $$;

-- case: rows-from
-- fails: 0A001 best ORDINALITY
-- plain: nothing
SELECT * FROM ROWS FROM (best('breed 1'), generate_series(1, 3));

-- case: a-last-query-without-a-result-runs-to-its-end
CREATE FUNCTION buy_all() RETURNS void LANGUAGE sql AS 'SELECT buy(id) FROM farm ORDER BY id';
SELECT buy_all();
SELECT count(*) FROM cow;
