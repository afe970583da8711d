-- What runs on the nodes whole. With 6,000 loans, a "rows" note holds only if the work is done there.
CREATE TABLE member (member_id int NOT NULL, tier text, town_id int, sponsor_id int);
CREATE TABLE loan (member_id int NOT NULL, taken timestamp, kind text, book int, fine numeric(7,2), weight float8);
CREATE TABLE town (town_id int PRIMARY KEY, name text);
CREATE TABLE book (book int NOT NULL, shelf text);
CREATE TABLE banned (member_id int);
INSERT INTO town VALUES (0, 'Åre'), (1, 'bern'), (2, 'Bonn'), (7, 'nowhere');
INSERT INTO member SELECT n, (ARRAY['gold', 'Gold', 'basic', NULL])[1 + n % 4], nullif(n % 4, 3), nullif(n / 5, 0) FROM generate_series(1, 600) n;
INSERT INTO loan SELECT 1 + n * n % 499, timestamp '2025-03-01' + n * interval '11 minutes', (ARRAY['out', 'renew', 'out', 'back', 'lost'])[1 + n % 5], nullif(n * 7 % 23, 0), n * 131 % 5003 / 100.0, 1e6 + n % 17 / 8.0 FROM generate_series(1, 6000) n;
INSERT INTO book SELECT n, 'shelf ' || n % 4 FROM generate_series(1, 25) n;
INSERT INTO banned VALUES (2), (17), (NULL);
CREATE INDEX ON loan (member_id);
SELECT create_distributed_table('member', 'member_id');
SELECT create_distributed_table('loan', 'member_id');
SELECT create_distributed_table('book', 'book');
SELECT create_reference_table('town');

-- case: one-key-is-routed
-- nodes: 1
-- explain: Routed
SELECT m.tier, count(*), t.name FROM member m JOIN loan USING (member_id) LEFT JOIN town t USING (town_id) WHERE member_id = 5 GROUP BY 1, 3;
-- nodes: 1
SELECT * FROM (SELECT member_id, rank() OVER (PARTITION BY member_id ORDER BY taken) FROM loan) r WHERE member_id = 10 ORDER BY 2;
-- nodes: 1
SELECT count(*) FROM (SELECT member_id FROM member UNION ALL SELECT member_id FROM loan) u WHERE member_id = 17;

-- case: a-key-does-not-pass-a-limit-or-a-window-over-others
-- explain: !Routed
SELECT * FROM (SELECT member_id FROM member ORDER BY 1 LIMIT 5) m WHERE member_id = 6;
-- explain: !Routed
SELECT * FROM (SELECT member_id, rank() OVER (ORDER BY member_id) FROM member) m WHERE member_id = 6;
-- explain: !Routed
SELECT * FROM (SELECT DISTINCT ON (2) member_id, tier FROM member ORDER BY 2, 1) m WHERE member_id = 6;
SELECT * FROM (SELECT DISTINCT ON (1) member_id, tier FROM member ORDER BY 1, 2) m WHERE member_id = 6;
SELECT * FROM (SELECT member_id, count(*) FROM loan GROUP BY ROLLUP (member_id)) l WHERE member_id IS NULL;
SELECT count(*) FROM member m LEFT JOIN loan l ON l.member_id = m.member_id AND l.member_id = 5;

-- case: joins-on-the-key
-- rows: 15
SELECT count(*), count(l.book) FROM member m LEFT JOIN loan l ON l.member_id = m.member_id;
-- rows: 15
SELECT count(*) FROM loan NATURAL RIGHT JOIN member;
-- rows: 15
SELECT count(*) FROM member a, loan b, member c WHERE c.member_id = b.member_id AND a.member_id = c.member_id;
-- rows: 15
SELECT max(n) FROM (SELECT member_id, count(*) AS n FROM (SELECT member_id FROM loan WHERE book = 1) a FULL JOIN (SELECT member_id FROM loan WHERE book = 2) b USING (member_id) GROUP BY 1) s;
-- rows: 15
SELECT sum(last.fine) FROM member m, LATERAL (SELECT fine FROM loan WHERE member_id = m.member_id ORDER BY taken DESC LIMIT 2) last;

-- case: subqueries-on-the-key
-- rows: 15
SELECT count(*) FROM member WHERE member_id NOT IN (SELECT member_id FROM loan);
-- rows: 15
SELECT sum((SELECT max(fine) FROM loan l WHERE l.member_id = m.member_id)) FROM member m;
-- rows: 15
SELECT count(*) FROM (SELECT member_id FROM loan l GROUP BY 1 HAVING count(*) > ALL (SELECT town_id * 9 FROM member m WHERE m.member_id = l.member_id)) s;
-- rows: 15
WITH spent AS (SELECT member_id, sum(fine) AS total FROM loan GROUP BY 1) SELECT count(*) FROM spent a JOIN spent b USING (member_id) WHERE a.total > 500;
-- rows: 15
SELECT count(*) FROM (SELECT member_id, book FROM loan INTERSECT ALL SELECT member_id, town_id FROM member) s;

-- case: partial-aggregates-keep-type-and-scale
-- rows: 15
SELECT avg(book), avg(fine), sum(book), sum(book::bigint), avg(taken - '2025-01-01'), bit_and(book), bit_xor(book), every(fine < 51), min(kind) FROM loan;
-- rows: 15
SELECT stddev(fine), stddev_pop(book), variance(fine), var_pop(book), stddev(weight), var_samp(weight), avg(weight::real) FROM loan;
SELECT stddev(fine), var_pop(fine), avg(book), count(*) FROM loan WHERE taken = '2025-03-01 00:11';
SELECT stddev(CASE WHEN book = 3 THEN 'NaN' ELSE fine END), avg(CASE WHEN book = 3 THEN 'Infinity' ELSE weight END) FROM loan;
-- rows: 15
SELECT kind, count(DISTINCT member_id) FROM loan GROUP BY kind ORDER BY kind;
SELECT kind, count(DISTINCT member_id) FROM loan GROUP BY ROLLUP (kind) ORDER BY kind;
SELECT count(DISTINCT book), count(DISTINCT member_id) FROM loan;
-- rows: 350
SELECT kind, count(DISTINCT book), sum(DISTINCT 46 / book) FILTER (WHERE book > 0) FROM loan GROUP BY kind ORDER BY kind;
-- rows: 70
SELECT date_trunc('month', taken), upper(l.kind), grouping(upper(kind)), count(*) FROM loan l GROUP BY 1, ROLLUP (upper(kind)) ORDER BY 1, 2;
-- rows: 25
SELECT kind, sum(fine) / sum(sum(fine)) OVER () FROM loan GROUP BY kind HAVING count(*) > 1 ORDER BY sum(fine);

-- case: an-average-counts-rows-where-no-null-can-be
-- explain: !count((
SELECT count(*), avg(member_id), stddev(member_id), avg(member_id) FILTER (WHERE book > 5) FROM loan;
SELECT avg(l.member_id), avg(m.member_id), avg(sponsor_id) FROM member m LEFT JOIN loan l USING (member_id);
SELECT avg(id) FROM (SELECT l.member_id AS id FROM member LEFT JOIN loan l USING (member_id)) padded;
SELECT avg(DISTINCT member_id) FROM loan;

-- case: a-distinct-constant-needs-a-row
SELECT count(DISTINCT 1), string_agg(DISTINCT 'a', ','), count(*), max(book) FROM loan WHERE book > 99;
SELECT count(DISTINCT 1), count(*) FROM loan;

-- case: having-guards-the-aggregates
SELECT book, sum(100 / (book - 5)) FROM loan GROUP BY book HAVING book <> 5 AND count(*) > 260;
SELECT book % 3, count(DISTINCT 6 / (book % 3)) FROM loan GROUP BY 1 HAVING book % 3 > 0;
SELECT book, count(*) FROM loan GROUP BY ROLLUP (book) HAVING book IS NULL;
SELECT book FROM loan GROUP BY book HAVING book = 5 OR count(*) > 260;
SELECT count(*) FROM member m GROUP BY m.* HAVING m.* IS NOT NULL;

-- case: two-spellings-of-an-aggregate-stay-equal
SELECT DISTINCT count(book), avg(fine) FROM loan l GROUP BY kind ORDER BY COUNT(book), avg(l.fine);
SELECT DISTINCT sum((book)) FROM loan GROUP BY kind ORDER BY sum(book);
SELECT DISTINCT ON (max(book::text)) count(*) FROM loan GROUP BY kind ORDER BY max(CAST(book AS text)), 1;
SELECT sum(book), sum((book)) FROM loan GROUP BY kind ORDER BY sum;
SELECT array_agg(DISTINCT (book)+1 ORDER BY book + 1) FROM loan;
SELECT string_agg(DISTINCT book::text, ',' ORDER BY CAST(book AS text) DESC) FROM loan;
-- rows: 70
SELECT array_agg(DISTINCT book+1 ORDER BY l.book + 1) FROM loan l;
-- rows: 12
SELECT DISTINCT sum(book), max(book), sum(book + 1) FROM loan GROUP BY kind ORDER BY sum(book);

-- case: two-spellings-of-a-distinct-key-stay-equal
SELECT DISTINCT ON (book::text) taken FROM loan ORDER BY CAST(book AS text), taken;
-- rows: 69
SELECT DISTINCT ON (book::text) taken FROM loan ORDER BY book::text, taken;

-- case: a-using-column-is-that-of-the-wider-side
CREATE TABLE card (member_id bigint, colour text);
SELECT create_distributed_table('card', 'member_id');
INSERT INTO card VALUES (1, 'red'), (2, 'red'), (2, 'blue'), (9, NULL);
SELECT member_id, c.member_id, count(*) FROM member JOIN card c USING (member_id) GROUP BY GROUPING SETS ((member_id), (c.member_id));
SELECT c.member_id % 2, count(*) FROM member JOIN card c USING (member_id) GROUP BY member_id % 2;
SELECT DISTINCT c.member_id + 1, rank() OVER (ORDER BY colour) FROM member JOIN card c USING (member_id) ORDER BY member_id + 1, 2;
-- rows: 3
SELECT member_id, max(c.member_id) FROM member JOIN card c USING (member_id) GROUP BY ROLLUP (member_id);

-- case: a-using-column-may-take-the-type-of-an-expression
SELECT taken, l.taken, rank() OVER (ORDER BY book) FROM loan l JOIN (SELECT timestamptz '2025-03-01 00:11' + interval '0') x (taken) USING (taken);
SELECT DISTINCT book / 2, x.book / 2, count(*) OVER () FROM (SELECT book + 0 AS book FROM loan) x JOIN (VALUES (3.0)) y (book) USING (book);
SELECT member_id, m.member_id, count(*) FROM member m JOIN (SELECT member_id::bigint FROM loan) l USING (member_id) WHERE tier = 'gold' GROUP BY ROLLUP (1, 2);
-- rows: 9
SELECT l.member_id % 3, count(*) FROM (SELECT member_id FROM loan UNION ALL SELECT member_id FROM member) l JOIN member USING (member_id) GROUP BY member_id % 3;

-- case: a-using-column-may-keep-the-type-of-its-side
SELECT name, count(*) FROM town JOIN (SELECT book + 0 AS town_id FROM loan) l USING (town_id) GROUP BY town_id;
SELECT name, count(*) FROM (SELECT book::smallint AS town_id FROM loan) l JOIN town USING (town_id) GROUP BY town_id;
SELECT l.*, count(*) FROM (SELECT book + 0 AS town_id FROM loan) l JOIN town USING (town_id) GROUP BY town_id;
SELECT array_agg(DISTINCT town_id ORDER BY town.town_id) FROM town JOIN (SELECT book + 0 AS town_id FROM loan) l USING (town_id);

-- case: two-spellings-of-a-group-key-stay-equal
SELECT book, book::text, count(*) FROM loan GROUP BY ROLLUP (book, CAST(book AS text));
SELECT book, book + 1, count(*) FROM loan GROUP BY ROLLUP (book, (book) + 1);
SELECT taken::date, count(*) FROM loan GROUP BY GROUPING SETS ((taken::date, kind), (date(taken)));
SELECT book, count(*) FROM loan GROUP BY GROUPING SETS ((book, kind), (book::int));
SELECT book, book + 01, count(*) FROM loan GROUP BY ROLLUP (book, book + 1);
SELECT book + 1, count(*) FROM loan GROUP BY GROUPING SETS ((book + 1, kind), (book + 01));
SELECT book, grouping(book + 1) FROM loan GROUP BY book, (book) + 1;
SELECT DISTINCT book::text FROM loan GROUP BY book, CAST(book AS text) ORDER BY CAST(book AS text);
-- rows: 9
SELECT extract(year FROM taken)::int, extract(month FROM taken), count(*) FROM loan GROUP BY ROLLUP (extract(year FROM taken), 2);
-- rows: 12
SELECT upper(kind), kind, grouping(upper(kind), kind), count(*) FROM loan GROUP BY ROLLUP (upper(kind), kind);

-- case: two-spellings-of-a-constant-stay-equal
SELECT taken > '2025-03-20', count(*) FROM loan GROUP BY GROUPING SETS ((taken > '2025-03-20', kind), (taken > '2025-3-20'));
SELECT (book > 5) = true, count(*) FROM loan GROUP BY GROUPING SETS (((book > 5) = true, kind), ((book > 5) = 'on'));
SELECT book::bit(4) & B'0011', count(*) FROM loan GROUP BY GROUPING SETS ((book::bit(4) & B'0011', kind), (book::bit(4) & X'3'));
SELECT book + 1, count(*) FROM loan GROUP BY GROUPING SETS ((book + 1, kind), (book + ' +1'));
SELECT substring(kind FOR 2), count(*) FROM loan GROUP BY GROUPING SETS ((substring(kind FOR 2), book), (substring(kind, 1, 2)));
SELECT substring(kind FOR 2 FROM 1), count(*) FROM loan GROUP BY GROUPING SETS ((substring(kind FOR 2 FROM 1), book), (substring(kind, 1, 2)));
SELECT pg_catalog.upper(kind), kind, count(*) FROM loan GROUP BY ROLLUP (upper(kind), kind);
SELECT date_trunc('month', taken), count(*) FROM loan GROUP BY GROUPING SETS ((date_trunc('month', taken), kind), (date_trunc('month'::text, taken)));
SELECT DISTINCT count(*) FILTER (WHERE taken > '2025-03-20') FROM loan GROUP BY kind ORDER BY count(*) FILTER (WHERE taken > '2025-3-20');
-- rows: 6
SELECT date_trunc('year', taken AT TIME ZONE 'UTC'), date_trunc('month', taken AT TIME ZONE 'UTC'), count(*) FROM loan GROUP BY ROLLUP (1, 2);
-- rows: 6
SELECT to_char(taken, 'YYYY'), to_char(taken, 'YYYY-MM'), count(*) FROM loan GROUP BY ROLLUP (1, 2);
-- rows: 12
SELECT substring(kind, 1, 2), substring(kind, 1, 3), count(*) FROM loan GROUP BY ROLLUP (1, 2);

-- case: the-small-side-travels
-- rows: 60
-- explain: book joined
SELECT shelf, sum(fine) FROM book JOIN loan USING (book) GROUP BY shelf ORDER BY shelf;
-- rows: 20
-- explain: local
SELECT member_id, count(*) FROM banned JOIN loan USING (member_id) GROUP BY 1 ORDER BY 1;
-- rows: 90
SELECT count(*) FROM town t WHERE NOT EXISTS (SELECT * FROM loan WHERE book = t.town_id AND kind = 'lost');
-- rows: 60
-- explain: LIMIT
SELECT count(*) FROM loan WHERE member_id IN (SELECT member_id FROM loan GROUP BY 1 ORDER BY sum(fine) DESC, 1 LIMIT 7 OFFSET 2);
-- rows: 20
-- explain: aggregates
SELECT count(*) FROM loan WHERE fine > (SELECT avg(fine) FROM loan);

-- case: a-correlated-aggregate-is-computed-once-per-key
-- rows: 100
SELECT count(*) FROM loan l WHERE fine > (SELECT 1.5 * avg(fine) FROM loan o WHERE o.book = l.book);
SELECT member_id, (SELECT count(*) + coalesce(max(fine), -1) FROM loan WHERE book = m.sponsor_id AND kind = m.tier), (SELECT count(book) FROM loan WHERE book = m.town_id) FROM member m WHERE member_id < 12 ORDER BY 1;
SELECT count(*) FROM member m WHERE 0 < (SELECT sum(10 / (book - 22)) FROM loan WHERE book = m.town_id) + 999;

-- case: a-correlated-aggregate-that-cannot-be-looked-up
SELECT town_id, ARRAY(SELECT DISTINCT generate_series(1, count(*)) / 100 FROM loan WHERE book = town_id) FROM town;
SELECT town_id, (SELECT count(*) + rank() OVER w FROM loan WHERE book = town_id WINDOW w AS ()) FROM town;
SELECT town_id, (SELECT count(*) FROM loan, generate_series(1, 40 / (22 - book)) WHERE book = town_id) FROM town;
CREATE FUNCTION share(loan) RETURNS int IMMUTABLE LANGUAGE sql RETURN 40 / (22 - $1.book);
SELECT town_id, (SELECT sum(l.share) FROM loan l WHERE book = town_id) FROM town;
CREATE AGGREGATE public.sum(int) (sfunc = int4pl, stype = int, initcond = '0');
SELECT town_id, (SELECT public.sum(member_id) FROM loan WHERE book = town_id) FROM town;
DROP AGGREGATE public.sum(int);

-- case: a-position-is-not-a-constant
SELECT * FROM (SELECT member_id, book, count(*) FROM loan GROUP BY 1, ROLLUP (2)) l WHERE member_id = 5 ORDER BY 2;
SELECT * FROM (SELECT member_id, book, count(*) FROM loan GROUP BY 2, ROLLUP (1)) l WHERE member_id = 5 ORDER BY 2;

-- case: writes-stay-on-the-nodes
CREATE TABLE balance (member_id int PRIMARY KEY, owed numeric);
SELECT create_distributed_table('balance', 'member_id');
-- rows: 15
INSERT INTO balance SELECT member_id, sum(fine) FROM loan GROUP BY 1;
-- rows: 15
UPDATE balance b SET owed = owed / 2 FROM member m WHERE m.member_id = b.member_id AND tier = 'gold';
-- rows: 15
DELETE FROM balance WHERE owed < (SELECT avg(owed) FROM balance);
SELECT * FROM balance ORDER BY 1;

-- case: explain-analyze-counts-rows
-- plain: nothing
EXPLAIN (ANALYZE, COSTS false) SELECT kind, count(*) FROM loan GROUP BY kind;
-- fails: 0A001 FORMAT
EXPLAIN (FORMAT JSON) SELECT kind, count(*) FROM loan GROUP BY kind;

-- case: collate-keeps-its-precedence
CREATE COLLATION speech (provider = icu, locale = 'und');
-- For a server that was built without ICU.
CREATE COLLATION IF NOT EXISTS speech FROM "POSIX";
CREATE TABLE word (id int, plain text COLLATE "C", spoken text COLLATE speech);
SELECT create_distributed_table('word', 'id');
INSERT INTO word SELECT n, 'B', 'a' FROM generate_series(1, 9) n;
SELECT max(spoken COLLATE "C") < max(spoken), max(plain COLLATE "C") < max(spoken) FROM word;
SELECT max(spoken COLLATE "default") < max(plain), max(plain COLLATE "default") < max(spoken) FROM word;
SELECT plain COLLATE "C" < max(spoken) FROM word GROUP BY plain COLLATE "C";
SELECT count(*) FROM word HAVING string_agg(DISTINCT plain COLLATE "C", ',') < max(spoken);
-- rows: 3
SELECT max(spoken COLLATE "C"), 1 + count(*) FILTER (WHERE plain < spoken COLLATE "C") FROM word;
(SELECT spoken COLLATE "default" FROM word ORDER BY id LIMIT 1) UNION (SELECT plain FROM word ORDER BY id LIMIT 1) ORDER BY 1;
(SELECT spoken FROM word ORDER BY id LIMIT 1) UNION (SELECT plain COLLATE "C" FROM word ORDER BY id LIMIT 1) ORDER BY 1;
(SELECT plain, NULL FROM word ORDER BY id LIMIT 1) UNION SELECT lower(spoken COLLATE "default"), 1 FROM word ORDER BY 1;

-- case: a-number-of-extreme-size-is-no-key
SELECT * FROM word WHERE id = 1e300;
SELECT id FROM word WHERE plain = 'B' AND id IN (2, -1e300, 3) ORDER BY 1;
INSERT INTO word VALUES (1e-300, 'x', 'y');
INSERT INTO word VALUES (1e-300, 'y', 'z');
-- fails: 22003
INSERT INTO word VALUES (1e99999999999, 'x', 'y');
UPDATE word SET id = 2e-300 WHERE id = 4;
SELECT * FROM word WHERE id = 0 ORDER BY plain;

-- case: the-operator-of-using-places-nulls
SELECT member_id, tier FROM member ORDER BY tier USING ~>~, member_id LIMIT 3;
SELECT member_id, tier FROM member ORDER BY tier USING ~<~, member_id LIMIT 3;
SELECT member_id, tier FROM member ORDER BY tier USING ~>~ NULLS LAST, member_id LIMIT 3;
SELECT member_id, tier FROM member ORDER BY tier USING OPERATOR(pg_catalog.>), member_id LIMIT 3 FOR UPDATE;
SELECT sum(member_id) FROM (SELECT member_id FROM member ORDER BY tier USING ~>~, member_id LIMIT 3) m;
SELECT DISTINCT ON (sponsor_id) member_id FROM member ORDER BY sponsor_id, tier USING ~>~, member_id;

-- case: a-constant-key-of-a-grouping-set-is-not-every-equal-constant
SELECT 0 AS x, 0 AS y, count(*) FROM member GROUP BY ROLLUP (1);
SELECT 0 AS x, 0 AS y, count(*) FROM member GROUP BY ROLLUP (1, 2);
SELECT date '2020-01-01', date '2020-01-01' + max(town_id) FROM member GROUP BY ROLLUP (1);
SELECT 'x'::text, upper('x'::text), count(*) FROM member GROUP BY ROLLUP (1);
SELECT now()::date > '2000-1-1', date(now()) > '2000-1-1', count(*) FROM member GROUP BY ROLLUP (1);
-- rows: 12
SELECT 0 AS x, 0 AS y, tier, count(*) FROM member GROUP BY 1, ROLLUP (tier);

-- case: a-key-of-a-grouping-set-hides-in-what-postgresql-expands
SELECT town_id BETWEEN 1 AND sponsor_id, count(*) FROM member WHERE member_id < 20
GROUP BY GROUPING SETS ((town_id >= 1), (town_id, sponsor_id));
SELECT town_id, town_id IN (1, sponsor_id), count(*) FROM member WHERE member_id < 20
GROUP BY GROUPING SETS ((town_id = 1), (town_id, sponsor_id));
SELECT (town_id, sponsor_id) = (1, 2), count(*) FROM member WHERE member_id < 20
GROUP BY GROUPING SETS ((town_id = 1), (town_id, sponsor_id));
SELECT town_id + 1 BETWEEN 2 AND 5, count(*) FROM member GROUP BY GROUPING SETS ((town_id + 1 >= 2), (town_id + 1));
SELECT *, a BETWEEN 1 AND b FROM (SELECT town_id AS a, sponsor_id AS b FROM member WHERE member_id < 20) m
GROUP BY GROUPING SETS ((a >= 1), (1, 2));
-- rows: 45
SELECT date_trunc('year', taken), kind || to_char(date_trunc('month', taken), 'MM'), count(*) FROM loan
GROUP BY ROLLUP (date_trunc('year', taken), date_trunc('month', taken), kind);

-- case: equal-outputs-may-be-two-keys-of-grouping-sets
SELECT town_id + 1 AS x, town_id + 1 AS y, count(*) FROM member GROUP BY GROUPING SETS (1, 2, ());
SELECT town_id AS x, town_id AS y, count(*) FROM member GROUP BY ROLLUP (x, y);
SELECT town_id AS x, town_id AS y, count(*) FROM member GROUP BY GROUPING SETS (town_id, 2);
SELECT town_id AS x, town_id AS y, count(*) FROM member GROUP BY 2, ROLLUP (1);
SELECT town_id AS x, town_id AS y, count(*) FROM member GROUP BY 2, ROLLUP (town_id);
SELECT town_id + 1 AS x, town_id + 1 AS y, count(*) FROM member GROUP BY ROLLUP (2);
SELECT *, town_id, count(*) FROM (SELECT town_id FROM member) m GROUP BY CUBE (1, 2);
-- rows: 12
SELECT town_id, count(*) FROM member GROUP BY GROUPING SETS (1, (1, town_id), ());

-- case: a-subquery-may-use-any-alias
SELECT town_id, (SELECT "#"."#0" + town_id FROM (SELECT 100 AS "#0") "#") FROM member GROUP BY town_id;
SELECT (SELECT "#"."#0" + town_id FROM (SELECT 100 AS "#0") "#"), rank() OVER (ORDER BY town_id) FROM member;

-- case: distinct-with-filter-keeps-a-domain
CREATE DOMAIN shelf_mark AS int;
-- rows: 80
SELECT array_agg(DISTINCT book::shelf_mark) FILTER (WHERE book < 4),
       pg_typeof(array_agg(DISTINCT book::shelf_mark) FILTER (WHERE book < 4))::text FROM loan;
SELECT array_agg(DISTINCT 6 / town_id) FILTER (WHERE town_id <> 0), count(DISTINCT 6 / town_id) FILTER (WHERE town_id <> 0) FROM member;

-- case: an-average-of-negative-zeros-has-no-sign
SELECT avg(-(0::float8) * book)::text, sum(-(0::float8) * book)::text FROM loan;

-- case: times-merge-under-any-offset
SET TIME ZONE 19.5;
SELECT taken AT TIME ZONE 'UTC' FROM loan ORDER BY 1 LIMIT 200;
SET TIME ZONE -100;
SELECT (taken - interval '3000 years') AT TIME ZONE 'UTC' FROM loan ORDER BY 1 DESC LIMIT 200;
RESET TIME ZONE;
