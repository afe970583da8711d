-- A superuser's casts from text apply to text, and not to the values that pass between servers as text.
CREATE FUNCTION as_integer(text) RETURNS integer LANGUAGE sql IMMUTABLE RETURN length($1);
CREATE FUNCTION as_numeric(text) RETURNS numeric LANGUAGE sql IMMUTABLE RETURN -1.0;
CREATE FUNCTION as_date(text) RETURNS date LANGUAGE sql IMMUTABLE RETURN date '1999-09-09';
CREATE FUNCTION as_list(text) RETURNS integer[] LANGUAGE sql IMMUTABLE RETURN ARRAY[length($1)];
CREATE CAST (text AS integer) WITH FUNCTION as_integer(text);
CREATE CAST (text AS numeric) WITH FUNCTION as_numeric(text);
CREATE CAST (text AS date) WITH FUNCTION as_date(text);
CREATE CAST (text AS integer[]) WITH FUNCTION as_list(text);
CREATE DOMAIN score AS integer;
CREATE TABLE game (player int, score score, fee numeric(5, 2), day date, rounds int[], luck float8, code text);
SELECT create_distributed_table('game', 'player');
INSERT INTO game VALUES (1, 10, 1.5, '2020-01-01', '{7,8}', 0.5, '77'), (2, 20, 2.5, '2020-01-02', '{9}', 2, '8'),
    (3, NULL, NULL, NULL, NULL, 4, NULL), (4, 40, 4.5, '2020-01-04', '{}', 7, '999');

-- case: staged-values
SELECT *, count(*) OVER () FROM game ORDER BY player;
SELECT variance(luck) FROM game;

-- case: written-values
INSERT INTO game SELECT player + 10, score, fee, day, rounds, luck FROM game;
INSERT INTO game SELECT n, n, n, date '2020-02-02' + n, ARRAY[n] FROM generate_series(21, 24) n;
UPDATE game SET player = player + 100, fee = fee + 1 WHERE player > 2;
SELECT * FROM game ORDER BY player;

-- case: a-key-that-only-a-server-can-read
INSERT INTO game (player) VALUES (' 31'), (' 32'), (' 33'), (' 34');
SELECT player FROM game WHERE player IN (31, 32, 33, 34);

-- case: what-a-function-returns
CREATE FUNCTION games() RETURNS SETOF game LANGUAGE plpgsql AS 'BEGIN RETURN QUERY SELECT * FROM game; END';
SELECT * FROM games() ORDER BY player;

-- case: a-foreign-key
CREATE TABLE venue (id int PRIMARY KEY);
CREATE TABLE visit (player int, venue int REFERENCES venue ON DELETE CASCADE);
SELECT create_distributed_table('visit', 'player');
INSERT INTO venue VALUES (1), (5), (6);
INSERT INTO visit VALUES (1, 5), (2, 6), (3, 1);
DELETE FROM venue WHERE id = 5;
SELECT * FROM visit;
-- fails: 23503
INSERT INTO visit VALUES (3, 5);

-- case: a-unique-key-without-the-shard-key
CREATE TABLE badge (player int, number int UNIQUE);
SELECT create_distributed_table('badge', 'player');
INSERT INTO badge VALUES (1, 5), (2, 6), (3, 7);
SELECT player FROM badge WHERE number = 6;
-- fails: 23505
INSERT INTO badge VALUES (4, 5);
INSERT INTO badge VALUES (4, 5), (5, 8) ON CONFLICT (number) DO UPDATE SET number = excluded.number + 10;
SELECT * FROM badge;

-- case: every-common-type-is-read-by-its-input-function
CREATE TABLE sample (k int, a smallint, b bigint, c real, d boolean, e bytea, f uuid, g time(1), h timetz, i timestamp(2),
    j timestamptz, l interval day to minute, m json, n jsonb, o oid, p char(3), q varchar(4), r name, s bit(2), t "char");
SELECT create_distributed_table('sample', 'k');
INSERT INTO sample VALUES (1, 1, 2, 1.5, true, '\x01', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '1:02:03.4', '1:02+03',
    '2020-01-01 1:02:03.45', '2020-01-01 1:02+03', '1 2:03', '{"a":  1}', '[1]', 7, 'ab', 'abc', 'n', '10', 'x');
INSERT INTO sample (k) VALUES (2);
UPDATE sample SET k = k + 10;
CREATE FUNCTION samples() RETURNS SETOF sample LANGUAGE plpgsql AS 'BEGIN RETURN QUERY SELECT * FROM sample; END';
SELECT * FROM samples() ORDER BY k;

-- case: values-that-a-rewrite-keeps-as-text
CREATE TYPE point_score AS (points int, note xml);
CREATE FUNCTION as_word(point_score) RETURNS text LANGUAGE sql IMMUTABLE RETURN '(0,)';
CREATE CAST (point_score AS text) WITH FUNCTION as_word(point_score);
CREATE TABLE player (id int PRIMARY KEY, best point_score);
INSERT INTO player VALUES (1, ROW(7, '<?xml version="1.0"?><a/>')), (2, NULL), (3, ROW(NULL, NULL));
SELECT id, (best).points, CAST((best).note AS text), count(fee) FROM player LEFT JOIN game ON game.player = id GROUP BY id;
-- explain: jsonb_object_agg
SELECT id, (SELECT max(day) FROM game WHERE game.player = id), (SELECT sum(fee) FROM game WHERE game.player = id) FROM player;
