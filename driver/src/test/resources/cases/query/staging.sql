-- Queries whose parts must travel, and the ways in which a rewrite could change their meaning.
CREATE TYPE mood AS ENUM ('sad', 'fine', 'glad');
CREATE TYPE pair AS (a int, b text);
CREATE DOMAIN positive AS int NOT NULL CHECK (VALUE > 0);
CREATE TABLE ship (ship_id int PRIMARY KEY, name text, port int, tons numeric(6,1), crew positive, code char(4), sorted text COLLATE "C", mood mood, stops int[], seal bytea, cargo pair, log json, flags bit(3));
CREATE TABLE trip (ship_id int NOT NULL, leg int, port int, miles int, note varchar(12));
CREATE TABLE port (port int PRIMARY KEY, name text);
CREATE TABLE memo (port int, body text);
INSERT INTO port VALUES (1, 'Oslo'), (2, 'ápia'), (3, 'Bari'), (9, 'dry');
INSERT INTO memo VALUES (1, 'ice'), (1, 'fog'), (4, NULL);
INSERT INTO ship SELECT n, (ARRAY['a "b"', 'Back\slash', 'NULL', NULL, '', '{x,y}', 'É'])[1 + n % 7], nullif(n % 5, 0), n * 1.5, n, 'c' || n % 3, (ARRAY['a', 'B', 'é'])[1 + n % 3], (enum_range(NULL::mood))[1 + n % 3], ARRAY[[n, NULL], [1, 2]], decode('00ff5c22', 'hex'), (n, 'p,"' || n)::pair, json_build_object('n', n), (n % 8)::bit(3) FROM generate_series(1, 15) n;
INSERT INTO trip SELECT 1 + n % 13, n, nullif(n % 6, 0), n * 17 % 40, 'n' || n % 4 FROM generate_series(1, 50) n;
SELECT create_distributed_table('ship', 'ship_id');
SELECT create_distributed_table('trip', 'ship_id');
SELECT create_reference_table('port');

-- case: values-survive-the-journey
SELECT * FROM ship ORDER BY name, ship_id;
SELECT * FROM ship ORDER BY sorted, mood DESC, ship_id LIMIT 7;
SELECT s.*, p.name FROM port p LEFT JOIN ship s USING (port) ORDER BY p.port, ship_id;
SELECT pg_typeof(crew), pg_typeof(code), octet_length(code), max(sorted) OVER () FROM ship s JOIN trip t ON t.leg = s.ship_id ORDER BY leg LIMIT 2;
SELECT min(sorted), max(sorted), max(name), min(mood), max(stops) FROM ship;
SELECT name FROM ship ORDER BY name COLLATE "C" DESC NULLS LAST, ship_id LIMIT 5;
SELECT ship_id FROM ship ORDER BY tons USING >;

-- case: whole-rows-and-records
SELECT s FROM ship s ORDER BY name, ship_id LIMIT 3;
SELECT row_to_json(t), t.* FROM port p LEFT JOIN trip t ON t.port = p.port AND leg < 4 ORDER BY p.port, leg;
SELECT (ship_id, name) FROM ship ORDER BY name, ship_id LIMIT 4;
SELECT r FROM (SELECT port, count(*) FROM trip GROUP BY port) r ORDER BY r;
SELECT x FROM (SELECT (leg, miles) AS x FROM trip ORDER BY miles, leg LIMIT 3) s;
SELECT array_agg((leg, note) ORDER BY leg), json_agg(t ORDER BY leg)::text FROM trip t WHERE leg < 6;
SELECT count(t.*), count(DISTINCT t) FROM trip t;
SELECT (cargo).* FROM ship ORDER BY 2 LIMIT 3;
SELECT count(*) FROM (SELECT FROM trip LIMIT 7) s;
SELECT FROM trip LIMIT 2;

-- case: grouping-by-a-primary-key
SELECT p.port, p.name, count(*) FROM port p JOIN trip USING (port) GROUP BY p.port ORDER BY 1;
SELECT p.*, string_agg(note, '' ORDER BY leg) FROM port p JOIN trip t ON t.port = p.port GROUP BY p.port ORDER BY 1;
SELECT s.ship_id, s.name, count(*) FROM ship s JOIN trip t ON t.leg = s.port GROUP BY s.ship_id ORDER BY 1;
SELECT s.ship_id, s.log, count(*) FROM ship s JOIN trip t ON t.leg = s.port GROUP BY s.ship_id ORDER BY 1;
SELECT s.*, count(t.leg) FROM memo m LEFT JOIN ship s ON s.port = m.port LEFT JOIN trip t ON t.leg = s.ship_id GROUP BY s.ship_id ORDER BY 1;

-- case: grouping-by-the-primary-key-of-a-temporary-table
CREATE TEMP TABLE berth (berth_id int PRIMARY KEY, port int, quay text);
CREATE TEMP TABLE slot (port int, day int, quay text, PRIMARY KEY (port, day));
INSERT INTO berth VALUES (1, 1, 'north'), (2, 1, 'south'), (3, 2, NULL), (4, 77, 'dry');
INSERT INTO slot VALUES (1, 1, 'north'), (1, 2, 'south');
SELECT b.berth_id, b.quay, count(*) FROM berth b JOIN trip t ON t.port = b.port GROUP BY b.berth_id;
SELECT berth_id, upper(quay), sum(miles) FROM berth JOIN trip USING (port) GROUP BY berth_id HAVING quay > 'a' ORDER BY quay;
SELECT b.*, count(leg) FROM trip t LEFT JOIN pg_temp.berth b ON t.port = b.port GROUP BY b.berth_id;
SELECT s.quay, count(*) FROM slot s JOIN trip USING (port) GROUP BY s.port, s.day;
SELECT s.port, max(s.quay), count(*) FROM slot s JOIN trip USING (port) GROUP BY s.port;
SELECT berth_id, count(quay), count(*) FROM berth JOIN trip USING (port) GROUP BY ROLLUP (berth_id);
SELECT s.quay, count(*) FROM slot s JOIN trip USING (port) GROUP BY s.port;

-- case: names-keep-their-meaning
SELECT miles AS leg, leg AS miles FROM trip ORDER BY miles LIMIT 3;
SELECT miles % 3 AS port, count(*) FROM trip GROUP BY miles % 3, port ORDER BY 1, 2;
SELECT public.trip.leg, public.ship.name FROM public.trip JOIN public.ship ON public.ship.port = public.trip.leg ORDER BY 1, 2;
SELECT j.a, j.name FROM (trip JOIN port USING (port)) j (a, b) ORDER BY b, a, leg LIMIT 4;
SELECT x, z FROM port LEFT JOIN trip t (x, y, z) ON z = port.port ORDER BY y LIMIT 4;
SELECT count(*) FROM ship s WHERE EXISTS (SELECT FROM unnest(stops) u, memo WHERE u = crew AND memo.port = s.port);
WITH trip AS (SELECT port FROM trip GROUP BY 1) SELECT count(*) FROM trip WHERE port IN (WITH trip AS (SELECT * FROM trip LIMIT 99) SELECT port FROM trip);
WITH idle AS (SELECT 1 / 0 FROM memo, trip) SELECT count(*) FROM ship;
WITH a AS MATERIALIZED (SELECT * FROM trip), b AS (SELECT * FROM a) SELECT count(*) FROM memo;
TABLE ship ORDER BY name, ship_id LIMIT 2;
SELECT port, (SELECT count(*) FROM memo m WHERE m.port = t.port), (SELECT sum(t.miles)) FROM trip t GROUP BY port ORDER BY 1;
SELECT port, (SELECT port FROM (SELECT t.port) i) FROM trip t GROUP BY port ORDER BY 1;
SELECT * FROM trip t JOIN (SELECT port::bigint FROM port) p USING (port) GROUP BY 1, 2, 3, 4, 5 ORDER BY leg LIMIT 2;
SELECT DISTINCT (miles + 1) * 2 FROM trip ORDER BY ((miles + 1)) * 2 LIMIT 3;
SELECT tableoid::regclass, count(*) FROM trip GROUP BY 1;
SELECT miles + (SELECT max(port) FROM ship) FROM trip GROUP BY miles + (select MAX(port) from ship) ORDER BY 1;
SELECT EXISTS (SELECT 1 / 0 FROM trip);
SELECT pg_sleep(0), leg FROM trip ORDER BY note, leg LIMIT 1;

-- case: untyped-constants-take-their-type-from-outside
SELECT port, NULL, '2020-01-01' FROM trip UNION SELECT 7, 8, current_date - current_date + date '2021-01-01' ORDER BY 1, 2;

-- case: the-order-of-a-subquery-is-kept
SELECT string_agg(leg::text, ',') FROM (SELECT leg FROM trip ORDER BY miles, leg) s;
SELECT ARRAY(SELECT leg FROM trip ORDER BY miles DESC, leg);
SELECT leg FROM (SELECT leg FROM trip ORDER BY miles, leg) s LIMIT 5;
SELECT leg, generate_series(3, 1, -1) FROM trip ORDER BY note, leg LIMIT 8;

-- case: limits
SELECT miles FROM trip ORDER BY miles OFFSET 1 FETCH FIRST 2 ROWS WITH TIES;
SELECT leg FROM trip ORDER BY leg LIMIT 9223372036854775807 OFFSET 47;
SELECT leg FROM trip ORDER BY leg LIMIT NULL OFFSET 48;
SELECT leg FROM trip ORDER BY leg LIMIT (SELECT count(*) FROM memo) OFFSET (SELECT min(miles) + 1 FROM trip);
SELECT leg FROM trip LIMIT 1 OFFSET -5;
SELECT leg FROM trip LIMIT -1;
(SELECT leg FROM trip ORDER BY miles, leg) LIMIT 3;

-- case: what-is-evaluated-once-stays-so
WITH luck AS (SELECT random() AS r) SELECT count(DISTINCT r) FROM trip, luck;
SELECT count(DISTINCT (SELECT random())) FROM trip;
SELECT count(DISTINCT r) FROM trip, random() r;
WITH luck AS (SELECT leg, random() AS r FROM trip) SELECT count(*) FROM luck a JOIN luck b ON a.r = b.r;
SELECT count(DISTINCT now()), count(DISTINCT current_timestamp(6)), count(DISTINCT statement_timestamp()) FROM trip;
SELECT now() - now(), localtimestamp - leg * interval '1 day' < localtimestamp FROM trip GROUP BY localtimestamp - leg * interval '1 day' LIMIT 1;
CREATE VIEW stamped AS SELECT leg, now() AS at FROM trip;
SELECT count(DISTINCT at) FROM stamped;

-- case: functions-that-need-home
CREATE SEQUENCE ticket;
SELECT count(DISTINCT n), max(n) FROM (SELECT nextval('ticket') AS n FROM trip) s;
CREATE FUNCTION memos(int) RETURNS bigint LANGUAGE sql STABLE AS 'SELECT count(*) FROM memo WHERE port = $1';
SELECT leg, memos(port) FROM trip WHERE leg < 9 ORDER BY 1;
SELECT count(*) FROM trip WHERE memos(port) > 0;
-- rows: 15
SELECT count(*) FROM trip WHERE port = memos(1) AND leg < currval('ticket');
SELECT count(*) FROM trip t JOIN pg_class c ON c.relname = 'ship' AND t.leg = c.relnatts;
SELECT leg, nextval('ticket'::regclass) > 0 FROM trip WHERE leg = 4;
SELECT count(*) FROM trip t JOIN pg_attribute a ON a.attrelid = 'ship'::regclass AND a.attnum = t.leg;
SELECT count(*) FROM trip WHERE tableoid = 'trip'::regclass;
CREATE TEMP TABLE wanted AS SELECT 3 AS port;
SELECT count(*) FROM trip JOIN wanted USING (port);

-- case: user-defined-aggregates
CREATE AGGREGATE product(numeric) (sfunc = numeric_mul, stype = numeric, initcond = 1);
SELECT port, product(leg), mode() WITHIN GROUP (ORDER BY note), rank(9) WITHIN GROUP (ORDER BY miles) FROM trip GROUP BY port ORDER BY 1;

-- case: errors-are-about-the-users-text
SELECT name, count(*) FROM ship;
SELECT port FROM ship JOIN trip ON trip.leg = ship.ship_id;
SELECT (SELECT leg FROM trip) FROM ship;
SELECT leg FROM trip ORDER BY 7;

-- case: writing-ctes-see-one-snapshot
WITH gone AS (DELETE FROM trip WHERE leg > 47 RETURNING leg) SELECT (SELECT count(*) FROM gone), count(*) FROM trip;
WITH moved AS (DELETE FROM trip WHERE leg > 45 RETURNING *) INSERT INTO trip SELECT ship_id + 1, leg, port, miles, note FROM moved;
WITH a AS (UPDATE trip SET miles = 0 WHERE leg = 1), b AS (INSERT INTO memo VALUES (8, 'x') RETURNING port) SELECT miles, b.port FROM trip, b WHERE leg = 1;
WITH debit AS (UPDATE trip SET miles = miles - 5 WHERE leg = 2 RETURNING miles), credit AS (UPDATE trip SET miles = miles + 5 WHERE leg = 3 RETURNING miles) SELECT * FROM debit, credit;
WITH added AS (INSERT INTO trip VALUES (1, 60, 1, 1, 'n1'), (2, 61, 1, 1, 'n1'), (3, 62, 1, 1, 'n1')) UPDATE trip SET note = 'old' WHERE note = 'n1';
WITH up AS (UPDATE trip SET note = 'n2' WHERE leg < 5 RETURNING leg) DELETE FROM trip WHERE note = 'n2' AND leg NOT IN (SELECT leg * 2 FROM up) RETURNING leg;
SELECT * FROM trip ORDER BY leg;
-- fails: 0A001 trip
WITH a AS (UPDATE trip SET miles = miles + 1) DELETE FROM trip WHERE miles = 1;

-- case: clauses-after-parentheses-belong-to-the-query-inside
(SELECT leg FROM trip) ORDER BY miles, leg LIMIT 3;
(SELECT leg FROM trip ORDER BY leg LIMIT 3) OFFSET 1;
WITH a AS (SELECT * FROM trip) SELECT count(*) FROM ship WHERE port IN ((WITH b AS (SELECT * FROM a) SELECT port FROM b) ORDER BY 1 LIMIT 12);

-- case: a-star-as-a-key-is-the-whole-row
SELECT leg FROM trip ORDER BY trip.* DESC LIMIT 8;
SELECT count(*) FROM trip GROUP BY trip.*;

-- case: a-primary-key-groups-the-whole-row
SELECT s, to_json(s.*)::text, count(*) FROM trip t JOIN ship s ON s.ship_id = t.miles GROUP BY s.ship_id ORDER BY s.ship_id;

-- case: the-row-of-a-local-table
SELECT leg, m, to_json(m)::text FROM trip JOIN memo m USING (port) ORDER BY leg, body;
UPDATE trip SET note = to_json(m) ->> 'port' FROM memo m WHERE m.port = trip.port AND m.body IS NULL RETURNING note;

-- case: distinct-on-comes-before-a-set-is-expanded
SELECT DISTINCT ON (port) port, generate_series(1, 2) FROM trip ORDER BY port, leg;

-- case: a-looked-up-aggregate-keeps-its-padding-and-its-names
SELECT leg, (SELECT max(code) FROM ship WHERE ship.port = trip.port) FROM trip ORDER BY leg;
SELECT found, (SELECT count(*) + found FROM ship WHERE ship.port = t.port) FROM trip t (id, found) ORDER BY 1;

-- case: two-copies-of-a-subquery-stay-equal
SELECT DISTINCT (SELECT min(body) FROM memo WHERE memo.port > trip.port) FROM trip ORDER BY (SELECT min(body) FROM memo WHERE memo.port > trip.port);

-- case: a-staged-regclass-is-read-on-home
SELECT leg, to_regclass('memo') FROM trip ORDER BY leg LIMIT 2;
-- fails: 0A001 regclass value home
UPDATE trip SET note = to_regclass('memo')::text;
UPDATE trip SET note = name FROM (SELECT to_regclass('memo')::text AS name) found WHERE leg < 0;

-- case: a-refusal-names-the-cast-that-needs-home
-- fails: 0A001 cast regclass home
UPDATE trip SET note = note::regclass::text;
-- fails: 0A001 cast regtype home
UPDATE trip SET note = CAST(leg AS regtype)::text;

-- case: returned-rows-keep-their-collation
WITH changed AS (UPDATE ship SET tons = tons RETURNING sorted) SELECT * FROM changed ORDER BY sorted;

-- case: a-writing-entry-names-a-later-one
WITH RECURSIVE b AS (INSERT INTO trip (ship_id, leg) SELECT port, 99 FROM a RETURNING leg), a AS (INSERT INTO memo VALUES (77) RETURNING port) SELECT * FROM b;
SELECT count(*) FROM memo;

-- case: namesakes-in-two-schemas
CREATE SCHEMA past;
CREATE TABLE past.trip (ship_id int, leg int);
CREATE TABLE past.ship (ship_id int);
INSERT INTO past.trip SELECT n % 4, n FROM generate_series(1, 12) n;
INSERT INTO past.ship VALUES (1), (2);
SELECT create_distributed_table('past.trip', 'ship_id');
SELECT create_reference_table('past.ship');
SELECT count(*) FROM public.ship, past.ship WHERE past.ship.ship_id = 1;
SELECT past.trip.leg, public.trip.leg, count(*) FROM public.trip JOIN past.trip USING (ship_id) GROUP BY 1, 2 ORDER BY 1, 2;
SELECT past.trip.* FROM public.trip JOIN past.trip ON public.trip.miles = past.trip.leg ORDER BY 2;
SELECT count(*) FROM public.trip WHERE EXISTS (SELECT FROM past.trip WHERE past.trip.leg = public.trip.leg);
DELETE FROM past.trip USING public.trip WHERE past.trip.leg = public.trip.miles RETURNING past.trip.leg;

-- case: a-function-called-as-a-field
CREATE FUNCTION memos(trip) RETURNS bigint LANGUAGE sql STABLE AS 'SELECT count(*) FROM memo WHERE port = $1.port';
CREATE FUNCTION moored(trip) RETURNS bigint LANGUAGE sql STABLE AS 'SELECT count(*) FROM ship WHERE port = $1.port';
SELECT t.memos, (t).memos FROM trip t ORDER BY leg;
-- fails: 0A001 moored ship
SELECT t.moored FROM trip t;

-- case: subqueries-in-subscripts-and-samples
SELECT count(*) FROM trip TABLESAMPLE BERNOULLI ((SELECT least(count(*) * 4, 100) FROM trip));
UPDATE ship SET stops[1][(SELECT count(DISTINCT ship_id) / 7 + 1 FROM trip)] = 0 RETURNING stops;
INSERT INTO ship (ship_id, crew) VALUES (1, 1) ON CONFLICT (ship_id) DO UPDATE SET stops[1][(SELECT count(DISTINCT ship_id) / 7 + 1 FROM trip)] = 5 RETURNING stops;
-- fails: 0A001 subscript
INSERT INTO ship (ship_id, crew, stops[(SELECT count(*) FROM trip)]) VALUES (90, 1, 1) RETURNING stops;

-- case: partitions-share-their-parents-rows
CREATE TABLE log (ship_id int, day int) PARTITION BY RANGE (day);
CREATE TABLE early PARTITION OF log FOR VALUES FROM (0) TO (10);
CREATE TABLE late PARTITION OF log FOR VALUES FROM (10) TO (20);
SELECT create_distributed_table('log', 'ship_id');
WITH added AS (INSERT INTO log VALUES (1, 1), (2, 2), (1, 11)) SELECT count(*) FROM early;
WITH added AS (INSERT INTO late VALUES (3, 12)) SELECT count(*) FROM log;
WITH moved AS (UPDATE log SET day = day + 1 RETURNING *) UPDATE early SET day = 0 WHERE (SELECT count(*) FROM moved) > 0;
SELECT * FROM log ORDER BY day LIMIT 3 FOR UPDATE;

-- case: a-cascade-would-come-before-a-later-part
CREATE TABLE deck (ship_id int PRIMARY KEY, name text);
CREATE TABLE cabin (ship_id int REFERENCES deck ON DELETE CASCADE, beds int);
SELECT create_distributed_table('deck', 'ship_id');
SELECT create_distributed_table('cabin', 'ship_id');
WITH added AS (INSERT INTO deck VALUES (1), (2) RETURNING *) INSERT INTO cabin SELECT ship_id, 2 FROM added;
WITH named AS (UPDATE deck SET name = 'top' RETURNING *) UPDATE cabin SET beds = 3 FROM named WHERE named.ship_id = cabin.ship_id;
-- fails: 0A001 foreign key cabin
WITH gone AS (DELETE FROM deck RETURNING *) DELETE FROM cabin USING gone WHERE gone.ship_id = cabin.ship_id;

-- case: a-function-with-the-name-of-an-aggregate
CREATE FUNCTION past.sum(text) RETURNS int LANGUAGE sql AS 'SELECT 1';
SELECT count(*) FROM ship WHERE ship_id IN (SELECT miles FROM trip WHERE past.sum(note) = 1);

-- case: returning-cannot-reread-rows-that-move
UPDATE public.trip SET ship_id = ship_id + 1 WHERE EXISTS (SELECT FROM past.trip WHERE past.trip.leg = public.trip.leg) RETURNING leg, (SELECT count(*) FROM ship);
-- fails: 0A001 RETURNING trip
UPDATE trip SET ship_id = ship_id + 1 RETURNING (SELECT count(*) FROM trip);

-- case: a primary key that each grouping set has
CREATE TABLE garment (id int PRIMARY KEY, size int, shade int, name text, care json);
SELECT create_distributed_table('garment', 'id');
INSERT INTO garment SELECT n, n % 2, n % 3, 'no. ' || n, '{}' FROM generate_series(1, 5) n;
SELECT name, care::text, size, shade FROM garment GROUP BY GROUPING SETS ((id, size), (garment.id, shade), id);
SELECT name, count(*) FROM garment GROUP BY ROLLUP (size), GROUPING SETS (GROUPING SETS (id, (id, name)), (shade, id));
-- fails: 42803
SELECT name FROM garment GROUP BY GROUPING SETS ((id, size), (shade));
