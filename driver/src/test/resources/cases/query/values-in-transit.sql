-- Values that pass between servers as text come back as they were.
CREATE TYPE state AS ENUM ('on', 'off');
CREATE TYPE pair AS (a int, b int);
CREATE DOMAIN known_state AS state;
CREATE FUNCTION state_of(text) RETURNS state LANGUAGE sql IMMUTABLE RETURN CASE $1 WHEN 'Y' THEN state 'on' ELSE 'off' END;
CREATE FUNCTION pair_of(text) RETURNS pair LANGUAGE sql IMMUTABLE RETURN CAST(ROW(0, length($1)) AS pair);
CREATE CAST (text AS state) WITH FUNCTION state_of(text) AS ASSIGNMENT;
CREATE CAST (text AS pair) WITH FUNCTION pair_of(text);
CREATE TABLE lamp (room int, state state, known known_state, place pair, code text);
SELECT create_distributed_table('lamp', 'room');
INSERT INTO lamp VALUES (1, 'on', 'on', '(1,2)', 'Y'), (2, 'on', 'off', '(3,4)', 'on'), (3, 'off', NULL, NULL, 'Y'), (4, NULL, 'on', '(,)', NULL);
CREATE TABLE reading (room int, day int) PARTITION BY RANGE (day);
CREATE TABLE early PARTITION OF reading FOR VALUES FROM (0) TO (10);
CREATE TABLE late PARTITION OF reading DEFAULT;
SELECT create_distributed_table('reading', 'room');
INSERT INTO reading SELECT n % 7, n FROM generate_series(1, 20) n;

-- case: a-cast-from-text-is-not-applied-to-staged-values
SELECT room, state, known, place, count(*) OVER () FROM lamp ORDER BY room;

-- case: a-cast-from-text-is-not-applied-to-written-values
INSERT INTO lamp SELECT room + 10, state, known, place FROM lamp;
INSERT INTO lamp SELECT n, 'on', 'on', '(5,6)' FROM generate_series(21, 24) n;
UPDATE lamp SET room = room + 100, state = 'on' WHERE room > 2;
SELECT * FROM lamp ORDER BY room;

-- case: a-cast-from-text-is-applied-to-text
INSERT INTO lamp (room, state) SELECT room + 1000, code FROM lamp WHERE code IS NOT NULL;
SELECT room, state FROM lamp WHERE room > 1000 ORDER BY room;

-- case: a-cast-from-text-is-not-applied-to-what-a-function-returns
CREATE FUNCTION lamps() RETURNS SETOF lamp LANGUAGE plpgsql AS 'BEGIN RETURN QUERY SELECT * FROM lamp; END';
SELECT * FROM lamps() ORDER BY room;

-- case: values-that-a-domain-has-not-checked-can-be-read
CREATE DOMAIN amount AS numeric(6, 2);
CREATE DOMAIN price AS amount;
CREATE TABLE offer (room int, price price);
SELECT create_distributed_table('offer', 'room');
INSERT INTO offer VALUES (1, -1), (2, 1), (3, 1), (4, NULL);
ALTER DOMAIN amount ADD CHECK (VALUE >= 0) NOT VALID;
SELECT price, count(*) OVER (PARTITION BY price) FROM offer ORDER BY price, room;
SELECT count(*) FROM offer a JOIN offer b USING (price);

-- case: a-table-is-known-by-its-name-on-every-server
SELECT tableoid::regclass::text, array_agg(day ORDER BY day) FROM reading GROUP BY 1 ORDER BY 1;
SELECT tableoid::regclass::text, count(*) FROM reading GROUP BY tableoid ORDER BY 1;
SELECT tableoid::regclass, day, count(*) OVER (PARTITION BY tableoid) FROM reading ORDER BY day;
SELECT a.tableoid::regclass, b.tableoid::regclass, a.day, b.day FROM reading a JOIN reading b ON a.day = b.room ORDER BY 3, 4;
-- fails: 0A001 tableoid regclass
SELECT tableoid::regclass, tableoid, ctid, count(*) OVER () FROM reading;

-- case: a-column-of-table-names-meets-the-catalog
CREATE TABLE mention (room int, relation regclass);
SELECT create_distributed_table('mention', 'room');
INSERT INTO mention VALUES (1, 'lamp'), (2, 'early'), (3, 'lamp'), (4, NULL);
INSERT INTO mention SELECT 5, '-'::regclass;
SELECT room, relname FROM mention LEFT JOIN pg_class c ON c.oid = relation ORDER BY room;
SELECT room FROM mention WHERE EXISTS (SELECT FROM pg_class c WHERE c.oid = relation) ORDER BY room;
SELECT room, relname FROM mention JOIN pg_class c ON c.oid = relation WHERE room = 2;

-- case: a-cast-from-text-is-not-applied-to-a-foreign-key
CREATE TABLE mode (state state PRIMARY KEY);
CREATE TABLE switch (room int, state state REFERENCES mode ON DELETE CASCADE);
SELECT create_distributed_table('switch', 'room');
INSERT INTO mode VALUES ('on'), ('off');
INSERT INTO switch VALUES (1, 'on'), (2, 'off');
DELETE FROM mode WHERE state = 'on';
SELECT * FROM switch;
-- fails: 23503
INSERT INTO switch VALUES (3, 'on');

-- case: a-null-row-in-a-set-is-a-row-of-nulls
CREATE DOMAIN required AS int NOT NULL;
CREATE TYPE tally AS (room required, lamps bigint);
CREATE FUNCTION tallies() RETURNS SETOF tally LANGUAGE plpgsql AS
    'BEGIN PERFORM * FROM lamp; RETURN NEXT NULL; END';
CREATE FUNCTION pairs() RETURNS SETOF pair LANGUAGE plpgsql AS
    'BEGIN PERFORM * FROM lamp; RETURN NEXT NULL; END';
SELECT * FROM tallies();
SELECT pairs();
