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
ANALYZE;

-- One key is routed
SELECT m.tier, count(*), t.name FROM member m JOIN loan USING (member_id) LEFT JOIN town t USING (town_id) WHERE member_id = 5 GROUP BY 1, 3;
--| Routed to node 2
--|   SQL: (the statement)
SELECT * FROM (SELECT member_id, rank() OVER (PARTITION BY member_id ORDER BY taken) FROM loan) r WHERE member_id = 10 ORDER BY 2;
--| Routed to node 2
--|   SQL: (the statement)
SELECT count(*) FROM (SELECT member_id FROM member UNION ALL SELECT member_id FROM loan) u WHERE member_id = 17;
--| Routed to node 1
--|   SQL: (the statement)

-- A key does not pass a limit or a window over others
SELECT * FROM (SELECT member_id FROM member ORDER BY 1 LIMIT 5) m WHERE member_id = 6;
--| Stage $1: its LIMIT or OFFSET needs the rows of all nodes
--|     Pushed down to nodes 1, 2, 3, merged in order, first 5 taken
--|       SQL: SELECT member_id FROM member ORDER BY 1 LIMIT 5
--| On home
--|   SQL: SELECT * FROM ( SELECT CAST(c0 AS integer) AS "member_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0) ) m WHERE member_id = 6
SELECT * FROM (SELECT member_id, rank() OVER (ORDER BY member_id) FROM member) m WHERE member_id = 6;
--| Stage $1..$2: a window is not partitioned by the shard key
--|     Stage $1: a window is not partitioned by the shard key
--|         Pushed down to nodes 1, 2, 3
--|           SQL: SELECT member_id FROM member
--|     On home
--|       SQL: SELECT "#"."#0" AS "member_id", rank() OVER (ORDER BY "#"."#0" ) AS "rank" FROM (SELECT CAST(c0 AS integer) AS "#0" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "#"
--| On home
--|   SQL: SELECT * FROM ( SELECT CAST(c0 AS integer) AS "member_id", CAST(c1 AS bigint) AS "rank" FROM unnest(CAST($1 AS integer[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1) ) m WHERE member_id = 6
SELECT * FROM (SELECT DISTINCT ON (2) member_id, tier FROM member ORDER BY 2, 1) m WHERE member_id = 6;
--| Stage $1..$2: its DISTINCT lacks the shard key
--|     Stage $1..$2: its DISTINCT lacks the shard key
--|         Pushed down to nodes 1, 2, 3
--|           SQL: SELECT DISTINCT ON (2) member_id, tier FROM member ORDER BY 2, 1
--|     On home
--|       SQL: SELECT DISTINCT ON ("#"."#1") "#"."#0" AS "member_id", "#"."#1" AS "tier" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS text) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS text[])) shardfold_stage (c0, c1)) AS "#" ORDER BY "#"."#1", "#"."#0"
--| On home
--|   SQL: SELECT * FROM ( SELECT CAST(c0 AS integer) AS "member_id", CAST(c1 AS text) AS "tier" FROM unnest(CAST($1 AS integer[]), CAST($2 AS text[])) shardfold_stage (c0, c1) ) m WHERE member_id = 6
SELECT * FROM (SELECT DISTINCT ON (1) member_id, tier FROM member ORDER BY 1, 2) m WHERE member_id = 6;
--| Routed to node 1
--|   SQL: (the statement)
SELECT * FROM (SELECT member_id, count(*) FROM loan GROUP BY ROLLUP (member_id)) l WHERE member_id IS NULL;
--| Stage $1..$2: it aggregates over all rows
--|     Stage $1..$2: it aggregates over all rows, so home combines the nodes' partial aggregates
--|         Pushed down to nodes 1, 2, 3
--|           SQL: SELECT member_id, count(*) FROM loan GROUP BY 1
--|     On home
--|       SQL: SELECT "#"."#0" AS "member_id", CAST(coalesce(sum("#"."#1"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "#" GROUP BY ROLLUP ( "#"."#0" )
--| On home
--|   SQL: SELECT * FROM ( SELECT CAST(c0 AS integer) AS "member_id", CAST(c1 AS bigint) AS "count" FROM unnest(CAST($1 AS integer[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1) ) l WHERE member_id IS NULL
SELECT count(*) FROM member m LEFT JOIN loan l ON l.member_id = m.member_id AND l.member_id = 5;
--| Stage $1: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: (the statement)
--| On home
--|   SQL: SELECT CAST(coalesce(sum("#"."#0"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS bigint) AS "#0" FROM unnest(CAST($1 AS bigint[])) shardfold_stage (c0)) AS "#"

-- Joins on the key
SELECT count(*), count(l.book) FROM member m LEFT JOIN loan l ON l.member_id = m.member_id;
--| Stage $1..$2: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: (the statement)
--| On home
--|   SQL: SELECT CAST(coalesce(sum("#"."#0"), 0) AS bigint) AS "count", CAST(coalesce(sum("#"."#1"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS bigint) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS bigint[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "#"
SELECT count(*) FROM loan NATURAL RIGHT JOIN member;
--| Stage $1: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: (the statement)
--| On home
--|   SQL: SELECT CAST(coalesce(sum("#"."#0"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS bigint) AS "#0" FROM unnest(CAST($1 AS bigint[])) shardfold_stage (c0)) AS "#"
SELECT count(*) FROM member a, loan b, member c WHERE c.member_id = b.member_id AND a.member_id = c.member_id;
--| Stage $1: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: (the statement)
--| On home
--|   SQL: SELECT CAST(coalesce(sum("#"."#0"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS bigint) AS "#0" FROM unnest(CAST($1 AS bigint[])) shardfold_stage (c0)) AS "#"
SELECT max(n) FROM (SELECT member_id, count(*) AS n FROM (SELECT member_id FROM loan WHERE book = 1) a FULL JOIN (SELECT member_id FROM loan WHERE book = 2) b USING (member_id) GROUP BY 1) s;
--| Stage $1..$2: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT max(n), count(*) FROM (SELECT member_id, count(*) AS n FROM (SELECT member_id FROM loan WHERE book = 1) a FULL JOIN (SELECT member_id FROM loan WHERE book = 2) b USING (member_id) GROUP BY 1) s
--| On home
--|   SQL: SELECT max("#"."#0") AS "max" FROM (SELECT CAST(c0 AS bigint) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS bigint[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "#"
SELECT sum(last.fine) FROM member m, LATERAL (SELECT fine FROM loan WHERE member_id = m.member_id ORDER BY taken DESC LIMIT 2) last;
--| Stage $1..$2: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT sum(last.fine), count(*) FROM member m, LATERAL (SELECT fine FROM loan WHERE member_id = m.member_id ORDER BY taken DESC LIMIT 2) last
--| On home
--|   SQL: SELECT CAST(sum("#"."#0") AS numeric) AS "sum" FROM (SELECT CAST(c0 AS numeric) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS numeric[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "#"

-- Subqueries on the key
SELECT count(*) FROM member WHERE member_id NOT IN (SELECT member_id FROM loan);
--| Stage $1: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: (the statement)
--| On home
--|   SQL: SELECT CAST(coalesce(sum("#"."#0"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS bigint) AS "#0" FROM unnest(CAST($1 AS bigint[])) shardfold_stage (c0)) AS "#"
SELECT sum((SELECT max(fine) FROM loan l WHERE l.member_id = m.member_id)) FROM member m;
--| Stage $1..$2: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT sum((SELECT max(fine) FROM loan l WHERE l.member_id = m.member_id)), count(*) FROM member m
--| On home
--|   SQL: SELECT CAST(sum("#"."#0") AS numeric) AS "sum" FROM (SELECT CAST(c0 AS numeric) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS numeric[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "#"
SELECT count(*) FROM (SELECT member_id FROM loan l GROUP BY 1 HAVING count(*) > ALL (SELECT town_id * 9 FROM member m WHERE m.member_id = l.member_id)) s;
--| Stage $1: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: (the statement)
--| On home
--|   SQL: SELECT CAST(coalesce(sum("#"."#0"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS bigint) AS "#0" FROM unnest(CAST($1 AS bigint[])) shardfold_stage (c0)) AS "#"
WITH spent AS (SELECT member_id, sum(fine) AS total FROM loan GROUP BY 1) SELECT count(*) FROM spent a JOIN spent b USING (member_id) WHERE a.total > 500;
--| Stage $1: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: (the statement)
--| On home
--|   SQL: SELECT CAST(coalesce(sum("#"."#0"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS bigint) AS "#0" FROM unnest(CAST($1 AS bigint[])) shardfold_stage (c0)) AS "#"
SELECT count(*) FROM (SELECT member_id, book FROM loan INTERSECT ALL SELECT member_id, town_id FROM member) s;
--| Stage $1: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: (the statement)
--| On home
--|   SQL: SELECT CAST(coalesce(sum("#"."#0"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS bigint) AS "#0" FROM unnest(CAST($1 AS bigint[])) shardfold_stage (c0)) AS "#"

-- Partial aggregates keep type and scale
SELECT avg(book), avg(fine), sum(book), sum(book::bigint), avg(taken - '2025-01-01'), bit_and(book), bit_xor(book), every(fine < 51), min(kind) FROM loan;
--| Stage $1..$13: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT count((book)), sum((book)), count((fine)), sum((fine)), sum(book), sum(book::bigint), count((taken - '2025-01-01')), sum((taken - '2025-01-01')), bit_and(book), bit_xor(book), every(fine < 51), min(kind), count(*) FROM loan
--| On home
--|   SQL: SELECT (sum("#"."#1") / sum("#"."#0")) AS "avg", (sum("#"."#3") / sum("#"."#2")) AS "avg", CAST(sum("#"."#4") AS bigint) AS "sum", CAST(sum("#"."#5") AS numeric) AS "sum", (sum("#"."#7") / CAST(sum("#"."#6") AS float8)) AS "avg", bit_and("#"."#8") AS "bit_and", bit_xor("#"."#9") AS "bit_xor", every("#"."#10") AS "every", min("#"."#11") AS "min" FROM (SELECT CAST(c0 AS bigint) AS "#0", CAST(c1 AS bigint) AS "#1", CAST(c2 AS bigint) AS "#2", CAST(c3 AS numeric) AS "#3", CAST(c4 AS bigint) AS "#4", CAST(c5 AS numeric) AS "#5", CAST(c6 AS bigint) AS "#6", CAST(c7 AS interval) AS "#7", CAST(c8 AS integer) AS "#8", CAST(c9 AS integer) AS "#9", CAST(c10 AS boolean) AS "#10", CAST(c11 AS text) AS "#11", CAST(c12 AS bigint) AS "#12" FROM unnest(CAST($1 AS bigint[]), CAST($2 AS bigint[]), CAST($3 AS bigint[]), CAST($4 AS numeric[]), CAST($5 AS bigint[]), CAST($6 AS numeric[]), CAST($7 AS bigint[]), CAST($8 AS interval[]), CAST($9 AS integer[]), CAST($10 AS integer[]), CAST($11 AS boolean[]), CAST($12 AS text[]), CAST($13 AS bigint[])) shardfold_stage (c0, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10, c11, c12)) AS "#"
SELECT stddev(fine), stddev_pop(book), variance(fine), var_pop(book), stddev(weight), var_samp(weight), avg(weight::real) FROM loan;
--| Stage $1..$12: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT count((fine)), sum(CAST((fine) AS numeric)), sum(CAST((fine) AS numeric) * CAST((fine) AS numeric)), count((book)), sum(CAST((book) AS numeric)), sum(CAST((book) AS numeric) * CAST((book) AS numeric)), count((weight)), avg((weight)), var_pop((weight)), count((weight::real)), sum(CAST((weight::real) AS float8)), count(*) FROM loan
--| On home
--|   SQL: SELECT round(sqrt(round((CASE WHEN sum("#"."#0") > 1 THEN CASE WHEN (sum("#"."#0") * sum("#"."#2") - sum("#"."#1") * sum("#"."#1")) <= 0 THEN 0 ELSE (sum("#"."#0") * sum("#"."#2") - sum("#"."#1") * sum("#"."#1")) / (sum("#"."#0") * (sum("#"."#0") - 1)) END END), coalesce(scale((CASE WHEN sum("#"."#0") > 1 THEN CASE WHEN (sum("#"."#0") * sum("#"."#2") - sum("#"."#1") * sum("#"."#1")) <= 0 THEN 0 ELSE (sum("#"."#0") * sum("#"."#2") - sum("#"."#1") * sum("#"."#1")) / (sum("#"."#0") * (sum("#"."#0") - 1)) END END)), 0) + 30)), coalesce(scale((CASE WHEN sum("#"."#0") > 1 THEN CASE WHEN (sum("#"."#0") * sum("#"."#2") - sum("#"."#1") * sum("#"."#1")) <= 0 THEN 0 ELSE (sum("#"."#0") * sum("#"."#2") - sum("#"."#1") * sum("#"."#1")) / (sum("#"."#0") * (sum("#"."#0") - 1)) END END)), 0)) AS "stddev", round(sqrt(round((CASE WHEN sum("#"."#3") > 0 THEN CASE WHEN (sum("#"."#3") * sum("#"."#5") - sum("#"."#4") * sum("#"."#4")) <= 0 THEN 0 ELSE (sum("#"."#3") * sum("#"."#5") - sum("#"."#4") * sum("#"."#4")) / (sum("#"."#3") * (sum("#"."#3") - 0)) END END), coalesce(scale((CASE WHEN sum("#"."#3") > 0 THEN CASE WHEN (sum("#"."#3") * sum("#"."#5") - sum("#"."#4") * sum("#"."#4")) <= 0 THEN 0 ELSE (sum("#"."#3") * sum("#"."#5") - sum("#"."#4") * sum("#"."#4")) / (sum("#"."#3") * (sum("#"."#3") - 0)) END END)), 0) + 30)), coalesce(scale((CASE WHEN sum("#"."#3") > 0 THEN CASE WHEN (sum("#"."#3") * sum("#"."#5") - sum("#"."#4") * sum("#"."#4")) <= 0 THEN 0 ELSE (sum("#"."#3") * sum("#"."#5") - sum("#"."#4") * sum("#"."#4")) / (sum("#"."#3") * (sum("#"."#3") - 0)) END END)), 0)) AS "stddev_pop", (CASE WHEN sum("#"."#0") > 1 THEN CASE WHEN (sum("#"."#0") * sum("#"."#2") - sum("#"."#1") * sum("#"."#1")) <= 0 THEN 0 ELSE (sum("#"."#0") * sum("#"."#2") - sum("#"."#1") * sum("#"."#1")) / (sum("#"."#0") * (sum("#"."#0") - 1)) END END) AS "variance", (CASE WHEN sum("#"."#3") > 0 THEN CASE WHEN (sum("#"."#3") * sum("#"."#5") - sum("#"."#4") * sum("#"."#4")) <= 0 THEN 0 ELSE (sum("#"."#3") * sum("#"."#5") - sum("#"."#4") * sum("#"."#4")) / (sum("#"."#3") * (sum("#"."#3") - 0)) END END) AS "var_pop", sqrt(CAST((CASE WHEN sum("#"."#6") > 1 THEN CASE WHEN (sum("#"."#6") * sum("#"."#6" * (CAST(pg_catalog.numeric_in(pg_catalog.textout(CAST("#"."#8" AS text)), 0, -1) AS numeric) + CAST(pg_catalog.numeric_in(pg_catalog.textout(CAST("#"."#7" AS text)), 0, -1) AS numeric) * CAST(pg_catalog.numeric_in(pg_catalog.textout(CAST("#"."#7" AS text)), 0, -1) AS numeric))) - sum("#"."#6" * CAST(pg_catalog.numeric_in(pg_catalog.textout(CAST("#"."#7" AS text)), 0, -1) AS numeric)) * sum("#"."#6" * CAST(pg_catalog.numeric_in(pg_catalog.textout(CAST("#"."#7" AS text)), 0, -1) AS numeric))) <= 0 THEN 0 ELSE (sum("#"."#6") * sum("#"."#6" * (CAST(pg_catalog.numeric_in(pg_catalog.textout(CAST("#"."#8" AS text)), 0, -1) AS numeric) + CAST(pg_catalog.numeric_in(pg_catalog.textout(CAST("#"."#7" AS text)), 0, -1) AS numeric) * CAST(pg_catalog.numeric_in(pg_catalog.textout(CAST("#"."#7" AS text)), 0, -1) AS numeric))) - sum("#"."#6" * CAST(pg_catalog.numeric_in(pg_catalog.textout(CAST("#"."#7" AS text)), 0, -1) AS numeric)) * sum("#"."#6" * CAST(pg_catalog.numeric_in(pg_catalog.textout(CAST("#"."#7" AS text)), 0, -1) AS numeric))) / (sum("#"."#6") * (sum("#"."#6") - 1)) END END) AS float8)) AS "stddev", CAST((CASE WHEN sum("#"."#6") > 1 THEN CASE WHEN (sum("#"."#6") * sum("#"."#6" * (CAST(pg_catalog.numeric_in(pg_catalog.textout(CAST("#"."#8" AS text)), 0, -1) AS numeric) + CAST(pg_catalog.numeric_in(pg_catalog.textout(CAST("#"."#7" AS text)), 0, -1) AS numeric) * CAST(pg_catalog.numeric_in(pg_catalog.textout(CAST("#"."#7" AS text)), 0, -1) AS numeric))) - sum("#"."#6" * CAST(pg_catalog.numeric_in(pg_catalog.textout(CAST("#"."#7" AS text)), 0, -1) AS numeric)) * sum("#"."#6" * CAST(pg_catalog.numeric_in(pg_catalog.textout(CAST("#"."#7" AS text)), 0, -1) AS numeric))) <= 0 THEN 0 ELSE (sum("#"."#6") * sum("#"."#6" * (CAST(pg_catalog.numeric_in(pg_catalog.textout(CAST("#"."#8" AS text)), 0, -1) AS numeric) + CAST(pg_catalog.numeric_in(pg_catalog.textout(CAST("#"."#7" AS text)), 0, -1) AS numeric) * CAST(pg_catalog.numeric_in(pg_catalog.textout(CAST("#"."#7" AS text)), 0, -1) AS numeric))) - sum("#"."#6" * CAST(pg_catalog.numeric_in(pg_catalog.textout(CAST("#"."#7" AS text)), 0, -1) AS numeric)) * sum("#"."#6" * CAST(pg_catalog.numeric_in(pg_catalog.textout(CAST("#"."#7" AS text)), 0, -1) AS numeric))) / (sum("#"."#6") * (sum("#"."#6") - 1)) END END) AS float8) AS "var_samp", ((0 + sum("#"."#10")) / CAST(sum("#"."#9") AS float8)) AS "avg" FROM (SELECT CAST(c0 AS bigint) AS "#0", CAST(c1 AS numeric) AS "#1", CAST(c2 AS numeric) AS "#2", CAST(c3 AS bigint) AS "#3", CAST(c4 AS numeric) AS "#4", CAST(c5 AS numeric) AS "#5", CAST(c6 AS bigint) AS "#6", CAST(c7 AS double precision) AS "#7", CAST(c8 AS double precision) AS "#8", CAST(c9 AS bigint) AS "#9", CAST(c10 AS double precision) AS "#10", CAST(c11 AS bigint) AS "#11" FROM unnest(CAST($1 AS bigint[]), CAST($2 AS numeric[]), CAST($3 AS numeric[]), CAST($4 AS bigint[]), CAST($5 AS numeric[]), CAST($6 AS numeric[]), CAST($7 AS bigint[]), CAST($8 AS double precision[]), CAST($9 AS double precision[]), CAST($10 AS bigint[]), CAST($11 AS double precision[]), CAST($12 AS bigint[])) shardfold_stage (c0, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10, c11)) AS "#"
SELECT stddev(fine), var_pop(fine), avg(book), count(*) FROM loan WHERE taken = '2025-03-01 00:11';
--| Stage $1..$6: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT count((fine)), sum(CAST((fine) AS numeric)), sum(CAST((fine) AS numeric) * CAST((fine) AS numeric)), count((book)), sum((book)), count(*) FROM loan WHERE taken = '2025-03-01 00:11'
--| On home
--|   SQL: SELECT round(sqrt(round((CASE WHEN sum("#"."#0") > 1 THEN CASE WHEN (sum("#"."#0") * sum("#"."#2") - sum("#"."#1") * sum("#"."#1")) <= 0 THEN 0 ELSE (sum("#"."#0") * sum("#"."#2") - sum("#"."#1") * sum("#"."#1")) / (sum("#"."#0") * (sum("#"."#0") - 1)) END END), coalesce(scale((CASE WHEN sum("#"."#0") > 1 THEN CASE WHEN (sum("#"."#0") * sum("#"."#2") - sum("#"."#1") * sum("#"."#1")) <= 0 THEN 0 ELSE (sum("#"."#0") * sum("#"."#2") - sum("#"."#1") * sum("#"."#1")) / (sum("#"."#0") * (sum("#"."#0") - 1)) END END)), 0) + 30)), coalesce(scale((CASE WHEN sum("#"."#0") > 1 THEN CASE WHEN (sum("#"."#0") * sum("#"."#2") - sum("#"."#1") * sum("#"."#1")) <= 0 THEN 0 ELSE (sum("#"."#0") * sum("#"."#2") - sum("#"."#1") * sum("#"."#1")) / (sum("#"."#0") * (sum("#"."#0") - 1)) END END)), 0)) AS "stddev", (CASE WHEN sum("#"."#0") > 0 THEN CASE WHEN (sum("#"."#0") * sum("#"."#2") - sum("#"."#1") * sum("#"."#1")) <= 0 THEN 0 ELSE (sum("#"."#0") * sum("#"."#2") - sum("#"."#1") * sum("#"."#1")) / (sum("#"."#0") * (sum("#"."#0") - 0)) END END) AS "var_pop", (sum("#"."#4") / sum("#"."#3")) AS "avg", CAST(coalesce(sum("#"."#5"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS bigint) AS "#0", CAST(c1 AS numeric) AS "#1", CAST(c2 AS numeric) AS "#2", CAST(c3 AS bigint) AS "#3", CAST(c4 AS bigint) AS "#4", CAST(c5 AS bigint) AS "#5" FROM unnest(CAST($1 AS bigint[]), CAST($2 AS numeric[]), CAST($3 AS numeric[]), CAST($4 AS bigint[]), CAST($5 AS bigint[]), CAST($6 AS bigint[])) shardfold_stage (c0, c1, c2, c3, c4, c5)) AS "#"
SELECT stddev(CASE WHEN book = 3 THEN 'NaN' ELSE fine END), avg(CASE WHEN book = 3 THEN 'Infinity' ELSE weight END) FROM loan;
--| Stage $1..$6: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT count((CASE WHEN book = 3 THEN 'NaN' ELSE fine END)), sum(CAST((CASE WHEN book = 3 THEN 'NaN' ELSE fine END) AS numeric)), sum(CAST((CASE WHEN book = 3 THEN 'NaN' ELSE fine END) AS numeric) * CAST((CASE WHEN book = 3 THEN 'NaN' ELSE fine END) AS numeric)), count((CASE WHEN book = 3 THEN 'Infinity' ELSE weight END)), sum(CAST((CASE WHEN book = 3 THEN 'Infinity' ELSE weight END) AS float8)), count(*) FROM loan
--| On home
--|   SQL: SELECT round(sqrt(round((CASE WHEN sum("#"."#0") > 1 THEN CASE WHEN (sum("#"."#0") * sum("#"."#2") - sum("#"."#1") * sum("#"."#1")) <= 0 THEN 0 ELSE (sum("#"."#0") * sum("#"."#2") - sum("#"."#1") * sum("#"."#1")) / (sum("#"."#0") * (sum("#"."#0") - 1)) END END), coalesce(scale((CASE WHEN sum("#"."#0") > 1 THEN CASE WHEN (sum("#"."#0") * sum("#"."#2") - sum("#"."#1") * sum("#"."#1")) <= 0 THEN 0 ELSE (sum("#"."#0") * sum("#"."#2") - sum("#"."#1") * sum("#"."#1")) / (sum("#"."#0") * (sum("#"."#0") - 1)) END END)), 0) + 30)), coalesce(scale((CASE WHEN sum("#"."#0") > 1 THEN CASE WHEN (sum("#"."#0") * sum("#"."#2") - sum("#"."#1") * sum("#"."#1")) <= 0 THEN 0 ELSE (sum("#"."#0") * sum("#"."#2") - sum("#"."#1") * sum("#"."#1")) / (sum("#"."#0") * (sum("#"."#0") - 1)) END END)), 0)) AS "stddev", ((0 + sum("#"."#4")) / CAST(sum("#"."#3") AS float8)) AS "avg" FROM (SELECT CAST(c0 AS bigint) AS "#0", CAST(c1 AS numeric) AS "#1", CAST(c2 AS numeric) AS "#2", CAST(c3 AS bigint) AS "#3", CAST(c4 AS double precision) AS "#4", CAST(c5 AS bigint) AS "#5" FROM unnest(CAST($1 AS bigint[]), CAST($2 AS numeric[]), CAST($3 AS numeric[]), CAST($4 AS bigint[]), CAST($5 AS double precision[]), CAST($6 AS bigint[])) shardfold_stage (c0, c1, c2, c3, c4, c5)) AS "#"
SELECT kind, count(DISTINCT member_id) FROM loan GROUP BY kind ORDER BY kind;
--| Stage $1..$2: it does not group by the shard key, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT kind, count(DISTINCT member_id) FROM loan GROUP BY 1
--| On home
--|   SQL: SELECT "#"."#0" AS "kind", CAST(coalesce(sum("#"."#1"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS text) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS text[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "#" GROUP BY "#"."#0" ORDER BY kind
SELECT kind, count(DISTINCT member_id) FROM loan GROUP BY ROLLUP (kind) ORDER BY kind;
--| Stage $1..$2: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT kind, member_id FROM loan GROUP BY 1, 2
--| On home
--|   SQL: SELECT "#"."#0" AS "kind", count(DISTINCT "#"."#1" ) AS "count" FROM (SELECT CAST(c0 AS text) AS "#0", CAST(c1 AS integer) AS "#1" FROM unnest(CAST($1 AS text[]), CAST($2 AS integer[])) shardfold_stage (c0, c1)) AS "#" GROUP BY ROLLUP ( "#"."#0" ) ORDER BY kind
SELECT count(DISTINCT book), count(DISTINCT member_id) FROM loan;
--| Stage $1..$2: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT book, member_id FROM loan GROUP BY 1, 2
--| On home
--|   SQL: SELECT count(DISTINCT "#"."#0" ) AS "count", count(DISTINCT "#"."#1" ) AS "count" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS integer) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[])) shardfold_stage (c0, c1)) AS "#"
SELECT kind, count(DISTINCT book), sum(DISTINCT 46 / book) FILTER (WHERE book > 0) FROM loan GROUP BY kind ORDER BY kind;
--| Stage $1..$4: it does not group by the shard key, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT kind, book, CASE WHEN book > 0 THEN 46 / book END, book > 0 FROM loan GROUP BY 1, 2, 3, 4
--| On home
--|   SQL: SELECT "#"."#0" AS "kind", count(DISTINCT "#"."#1" ) AS "count", sum(DISTINCT "#"."#2" ) FILTER (WHERE "#"."#3" ) AS "sum" FROM (SELECT CAST(c0 AS text) AS "#0", CAST(c1 AS integer) AS "#1", CAST(c2 AS integer) AS "#2", CAST(c3 AS boolean) AS "#3" FROM unnest(CAST($1 AS text[]), CAST($2 AS integer[]), CAST($3 AS integer[]), CAST($4 AS boolean[])) shardfold_stage (c0, c1, c2, c3)) AS "#" GROUP BY "#"."#0" ORDER BY kind
SELECT date_trunc('month', taken), upper(l.kind), grouping(upper(kind)), count(*) FROM loan l GROUP BY 1, ROLLUP (upper(kind)) ORDER BY 1, 2;
--| Stage $1..$3: it does not group by the shard key, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT date_trunc('month', taken), upper(kind), count(*) FROM loan l GROUP BY 1, 2
--| On home
--|   SQL: SELECT "#"."#0" AS "date_trunc", "#"."#1" AS "upper", grouping( "#"."#1" ) AS "grouping", CAST(coalesce(sum("#"."#2"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS timestamp without time zone) AS "#0", CAST(c1 AS text) AS "#1", CAST(c2 AS bigint) AS "#2" FROM unnest(CAST($1 AS timestamp without time zone[]), CAST($2 AS text[]), CAST($3 AS bigint[])) shardfold_stage (c0, c1, c2)) AS "#" GROUP BY "#"."#0" , ROLLUP ( "#"."#1" ) ORDER BY 1, 2
SELECT kind, sum(fine) / sum(sum(fine)) OVER () FROM loan GROUP BY kind HAVING count(*) > 1 ORDER BY sum(fine);
--| Stage $1..$3: it does not group by the shard key, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT kind, sum(fine), count(*) FROM loan GROUP BY 1
--| On home
--|   SQL: SELECT "#"."#0" AS "kind", CAST(sum("#"."#1") AS numeric) / sum( CAST(sum("#"."#1") AS numeric) ) OVER () AS "?column?" FROM (SELECT CAST(c0 AS text) AS "#0", CAST(c1 AS numeric) AS "#1", CAST(c2 AS bigint) AS "#2" FROM unnest(CAST($1 AS text[]), CAST($2 AS numeric[]), CAST($3 AS bigint[])) shardfold_stage (c0, c1, c2)) AS "#" GROUP BY "#"."#0" HAVING CAST(coalesce(sum("#"."#2"), 0) AS bigint) > 1 ORDER BY CAST(sum("#"."#1") AS numeric)

-- An average counts rows where no null can be
SELECT count(*), avg(member_id), stddev(member_id), avg(member_id) FILTER (WHERE book > 5) FROM loan;
--| Stage $1..$6: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT count(*), sum((member_id)), sum(CAST((member_id) AS numeric)), sum(CAST((member_id) AS numeric) * CAST((member_id) AS numeric)), count(*) FILTER (WHERE book > 5), sum((member_id)) FILTER (WHERE book > 5) FROM loan
--| On home
--|   SQL: SELECT CAST(coalesce(sum("#"."#0"), 0) AS bigint) AS "count", (sum("#"."#1") / sum("#"."#0")) AS "avg", round(sqrt(round((CASE WHEN sum("#"."#0") > 1 THEN CASE WHEN (sum("#"."#0") * sum("#"."#3") - sum("#"."#2") * sum("#"."#2")) <= 0 THEN 0 ELSE (sum("#"."#0") * sum("#"."#3") - sum("#"."#2") * sum("#"."#2")) / (sum("#"."#0") * (sum("#"."#0") - 1)) END END), coalesce(scale((CASE WHEN sum("#"."#0") > 1 THEN CASE WHEN (sum("#"."#0") * sum("#"."#3") - sum("#"."#2") * sum("#"."#2")) <= 0 THEN 0 ELSE (sum("#"."#0") * sum("#"."#3") - sum("#"."#2") * sum("#"."#2")) / (sum("#"."#0") * (sum("#"."#0") - 1)) END END)), 0) + 30)), coalesce(scale((CASE WHEN sum("#"."#0") > 1 THEN CASE WHEN (sum("#"."#0") * sum("#"."#3") - sum("#"."#2") * sum("#"."#2")) <= 0 THEN 0 ELSE (sum("#"."#0") * sum("#"."#3") - sum("#"."#2") * sum("#"."#2")) / (sum("#"."#0") * (sum("#"."#0") - 1)) END END)), 0)) AS "stddev", (sum("#"."#5") / sum("#"."#4")) AS "avg" FROM (SELECT CAST(c0 AS bigint) AS "#0", CAST(c1 AS bigint) AS "#1", CAST(c2 AS numeric) AS "#2", CAST(c3 AS numeric) AS "#3", CAST(c4 AS bigint) AS "#4", CAST(c5 AS bigint) AS "#5" FROM unnest(CAST($1 AS bigint[]), CAST($2 AS bigint[]), CAST($3 AS numeric[]), CAST($4 AS numeric[]), CAST($5 AS bigint[]), CAST($6 AS bigint[])) shardfold_stage (c0, c1, c2, c3, c4, c5)) AS "#"
SELECT avg(l.member_id), avg(m.member_id), avg(sponsor_id) FROM member m LEFT JOIN loan l USING (member_id);
--| Stage $1..$6: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT count((l.member_id)), sum((l.member_id)), count(*), sum((m.member_id)), count((sponsor_id)), sum((sponsor_id)) FROM member m LEFT JOIN loan l USING (member_id)
--| On home
--|   SQL: SELECT (sum("#"."#1") / sum("#"."#0")) AS "avg", (sum("#"."#3") / sum("#"."#2")) AS "avg", (sum("#"."#5") / sum("#"."#4")) AS "avg" FROM (SELECT CAST(c0 AS bigint) AS "#0", CAST(c1 AS bigint) AS "#1", CAST(c2 AS bigint) AS "#2", CAST(c3 AS bigint) AS "#3", CAST(c4 AS bigint) AS "#4", CAST(c5 AS bigint) AS "#5" FROM unnest(CAST($1 AS bigint[]), CAST($2 AS bigint[]), CAST($3 AS bigint[]), CAST($4 AS bigint[]), CAST($5 AS bigint[]), CAST($6 AS bigint[])) shardfold_stage (c0, c1, c2, c3, c4, c5)) AS "#"
SELECT avg(id) FROM (SELECT l.member_id AS id FROM member LEFT JOIN loan l USING (member_id)) padded;
--| Stage $1..$3: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT count((id)), sum((id)), count(*) FROM (SELECT l.member_id AS id FROM member LEFT JOIN loan l USING (member_id)) padded
--| On home
--|   SQL: SELECT (sum("#"."#1") / sum("#"."#0")) AS "avg" FROM (SELECT CAST(c0 AS bigint) AS "#0", CAST(c1 AS bigint) AS "#1", CAST(c2 AS bigint) AS "#2" FROM unnest(CAST($1 AS bigint[]), CAST($2 AS bigint[]), CAST($3 AS bigint[])) shardfold_stage (c0, c1, c2)) AS "#"
SELECT avg(DISTINCT member_id) FROM loan;
--| Stage $1..$3: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT count(DISTINCT (member_id)), sum(DISTINCT (member_id)), count(*) FROM loan
--| On home
--|   SQL: SELECT (sum("#"."#1") / sum("#"."#0")) AS "avg" FROM (SELECT CAST(c0 AS bigint) AS "#0", CAST(c1 AS bigint) AS "#1", CAST(c2 AS bigint) AS "#2" FROM unnest(CAST($1 AS bigint[]), CAST($2 AS bigint[]), CAST($3 AS bigint[])) shardfold_stage (c0, c1, c2)) AS "#"

-- A distinct constant needs a row
SELECT count(DISTINCT 1), string_agg(DISTINCT 'a', ','), count(*), max(book) FROM loan WHERE book > 99;
--| Stage $1..$2: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT count(*), max(book) FROM loan WHERE book > 99 HAVING count(*) > 0
--| On home
--|   SQL: SELECT count(DISTINCT 1) AS "count", string_agg(DISTINCT 'a', ',') AS "string_agg", CAST(coalesce(sum("#"."#0"), 0) AS bigint) AS "count", max("#"."#1") AS "max" FROM (SELECT CAST(c0 AS bigint) AS "#0", CAST(c1 AS integer) AS "#1" FROM unnest(CAST($1 AS bigint[]), CAST($2 AS integer[])) shardfold_stage (c0, c1)) AS "#"
SELECT count(DISTINCT 1), count(*) FROM loan;
--| Stage $1: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT count(*) FROM loan HAVING count(*) > 0
--| On home
--|   SQL: SELECT count(DISTINCT 1) AS "count", CAST(coalesce(sum("#"."#0"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS bigint) AS "#0" FROM unnest(CAST($1 AS bigint[])) shardfold_stage (c0)) AS "#"

-- Having guards the aggregates
SELECT book, sum(100 / (book - 5)) FROM loan GROUP BY book HAVING book <> 5 AND count(*) > 260;
--| Stage $1..$3: it does not group by the shard key, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT book, sum(100 / (book - 5)), count(*) FROM loan GROUP BY 1 HAVING (book <> 5)
--| On home
--|   SQL: SELECT "#"."#0" AS "book", CAST(sum("#"."#1") AS bigint) AS "sum" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bigint) AS "#1", CAST(c2 AS bigint) AS "#2" FROM unnest(CAST($1 AS integer[]), CAST($2 AS bigint[]), CAST($3 AS bigint[])) shardfold_stage (c0, c1, c2)) AS "#" GROUP BY "#"."#0" HAVING "#"."#0" <> 5 AND CAST(coalesce(sum("#"."#2"), 0) AS bigint) > 260
SELECT book % 3, count(DISTINCT 6 / (book % 3)) FROM loan GROUP BY 1 HAVING book % 3 > 0;
--| Stage $1..$2: it does not group by the shard key, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT book % 3, 6 / (book % 3) FROM loan GROUP BY 1, 2 HAVING (book % 3 > 0)
--| On home
--|   SQL: SELECT "#"."#0" AS "?column?", count(DISTINCT "#"."#1" ) AS "count" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS integer) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[])) shardfold_stage (c0, c1)) AS "#" GROUP BY "#"."#0" HAVING "#"."#0" > 0
SELECT book, count(*) FROM loan GROUP BY ROLLUP (book) HAVING book IS NULL;
--| Stage $1..$2: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT book, count(*) FROM loan GROUP BY 1
--| On home
--|   SQL: SELECT "#"."#0" AS "book", CAST(coalesce(sum("#"."#1"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "#" GROUP BY ROLLUP ( "#"."#0" ) HAVING "#"."#0" IS NULL
SELECT book FROM loan GROUP BY book HAVING book = 5 OR count(*) > 260;
--| Stage $1..$2: it does not group by the shard key, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT book, count(*) FROM loan GROUP BY 1
--| On home
--|   SQL: SELECT "#"."#0" AS "book" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "#" GROUP BY "#"."#0" HAVING "#"."#0" = 5 OR CAST(coalesce(sum("#"."#1"), 0) AS bigint) > 260
SELECT count(*) FROM member m GROUP BY m.* HAVING m.* IS NOT NULL;
--| Stage $1..$2: it does not group by the shard key, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT COALESCE(m.*), count(*) FROM member m GROUP BY 1
--| On home
--|   SQL: SELECT CAST(coalesce(sum("#"."#1"), 0) AS bigint) AS "count" FROM (SELECT CAST(shardfold.text_as(c0, CAST(NULL AS member)) AS member) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS text[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "#" GROUP BY "#"."#0" HAVING "#"."#0" IS NOT NULL

-- Two spellings of an aggregate stay equal
SELECT DISTINCT count(book), avg(fine) FROM loan l GROUP BY kind ORDER BY COUNT(book), avg(l.fine);
--| Stage $1..$4: it does not group by the shard key, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT kind, count(book), count((fine)), sum((fine)) FROM loan l GROUP BY 1
--| On home
--|   SQL: SELECT DISTINCT CAST(coalesce(sum("#"."#1"), 0) AS bigint) AS "count", (sum("#"."#3") / sum("#"."#2")) AS "avg" FROM (SELECT CAST(c0 AS text) AS "#0", CAST(c1 AS bigint) AS "#1", CAST(c2 AS bigint) AS "#2", CAST(c3 AS numeric) AS "#3" FROM unnest(CAST($1 AS text[]), CAST($2 AS bigint[]), CAST($3 AS bigint[]), CAST($4 AS numeric[])) shardfold_stage (c0, c1, c2, c3)) AS "#" GROUP BY "#"."#0" ORDER BY CAST(coalesce(sum("#"."#1"), 0) AS bigint) , (sum("#"."#3") / sum("#"."#2"))
SELECT DISTINCT sum((book)) FROM loan GROUP BY kind ORDER BY sum(book);
--| Stage $1..$2: it does not group by the shard key
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT book, kind FROM loan
--| On home
--|   SQL: SELECT DISTINCT sum(( "#"."#0" )) AS "sum" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS text) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS text[])) shardfold_stage (c0, c1)) AS "#" GROUP BY "#"."#1" ORDER BY sum( "#"."#0" )
SELECT DISTINCT ON (max(book::text)) count(*) FROM loan GROUP BY kind ORDER BY max(CAST(book AS text)), 1;
--| Stage $1..$2: it does not group by the shard key
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT kind, book FROM loan
--| On home
--|   SQL: SELECT DISTINCT ON (max( "#"."#1" ::text)) count(*) AS "count" FROM (SELECT CAST(c0 AS text) AS "#0", CAST(c1 AS integer) AS "#1" FROM unnest(CAST($1 AS text[]), CAST($2 AS integer[])) shardfold_stage (c0, c1)) AS "#" GROUP BY "#"."#0" ORDER BY max(CAST( "#"."#1" AS text)), 1
SELECT sum(book), sum((book)) FROM loan GROUP BY kind ORDER BY sum;
--| Stage $1..$2: it does not group by the shard key
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT book, kind FROM loan
--| On home
--|   SQL: SELECT sum( "#"."#0" ) AS "sum", sum(( "#"."#0" )) AS "sum" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS text) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS text[])) shardfold_stage (c0, c1)) AS "#" GROUP BY "#"."#1" ORDER BY sum
SELECT array_agg(DISTINCT (book)+1 ORDER BY book + 1) FROM loan;
--| Stage $1: it aggregates over all rows
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT book FROM loan
--| On home
--|   SQL: SELECT array_agg(DISTINCT ( "#"."#0" )+1 ORDER BY "#"."#0" + 1) AS "array_agg" FROM (SELECT CAST(c0 AS integer) AS "#0" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "#"
SELECT string_agg(DISTINCT book::text, ',' ORDER BY CAST(book AS text) DESC) FROM loan;
--| Stage $1: it aggregates over all rows
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT book FROM loan
--| On home
--|   SQL: SELECT string_agg(DISTINCT "#"."#0" ::text, ',' ORDER BY CAST( "#"."#0" AS text) DESC) AS "string_agg" FROM (SELECT CAST(c0 AS integer) AS "#0" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "#"
SELECT array_agg(DISTINCT book+1 ORDER BY l.book + 1) FROM loan l;
--| Stage $1: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT book+1 FROM loan l GROUP BY 1
--| On home
--|   SQL: SELECT array_agg(DISTINCT "#"."#0" ORDER BY "#"."#0" ) AS "array_agg" FROM (SELECT CAST(c0 AS integer) AS "#0" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "#"
SELECT DISTINCT sum(book), max(book), sum(book + 1) FROM loan GROUP BY kind ORDER BY sum(book);
--| Stage $1..$4: it does not group by the shard key, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT kind, sum(book), max(book), sum(book + 1) FROM loan GROUP BY 1
--| On home
--|   SQL: SELECT DISTINCT CAST(sum("#"."#1") AS bigint) AS "sum", max("#"."#2") AS "max", CAST(sum("#"."#3") AS bigint) AS "sum" FROM (SELECT CAST(c0 AS text) AS "#0", CAST(c1 AS bigint) AS "#1", CAST(c2 AS integer) AS "#2", CAST(c3 AS bigint) AS "#3" FROM unnest(CAST($1 AS text[]), CAST($2 AS bigint[]), CAST($3 AS integer[]), CAST($4 AS bigint[])) shardfold_stage (c0, c1, c2, c3)) AS "#" GROUP BY "#"."#0" ORDER BY CAST(sum("#"."#1") AS bigint)

-- Two spellings of a distinct key stay equal
SELECT DISTINCT ON (book::text) taken FROM loan ORDER BY CAST(book AS text), taken;
--| Stage $1..$2: its rows hold a record
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT taken, book FROM loan
--| On home
--|   SQL: SELECT DISTINCT ON ( "#"."#1" ::text) "#"."#0" AS "taken" FROM (SELECT CAST(c0 AS timestamp without time zone) AS "#0", CAST(c1 AS integer) AS "#1" FROM unnest(CAST($1 AS timestamp without time zone[]), CAST($2 AS integer[])) shardfold_stage (c0, c1)) AS "#" ORDER BY CAST( "#"."#1" AS text), taken
SELECT DISTINCT ON (book::text) taken FROM loan ORDER BY book::text, taken;
--| Stage $1..$2: its DISTINCT lacks the shard key
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT DISTINCT ON (book::text) taken, book::text AS "#key" FROM loan ORDER BY book::text, taken
--| On home
--|   SQL: SELECT DISTINCT ON ("#"."#1") "#"."#0" AS "taken" FROM (SELECT CAST(c0 AS timestamp without time zone) AS "#0", CAST(c1 AS text) AS "#1" FROM unnest(CAST($1 AS timestamp without time zone[]), CAST($2 AS text[])) shardfold_stage (c0, c1)) AS "#" ORDER BY "#"."#1", "#"."#0"

-- A using column is that of the wider side
CREATE TABLE card (member_id bigint, colour text);
SELECT create_distributed_table('card', 'member_id');
INSERT INTO card VALUES (1, 'red'), (2, 'red'), (2, 'blue'), (9, NULL);
--| Each new row is sent to the node of its key: the rows go to nodes 2, 3
SELECT member_id, c.member_id, count(*) FROM member JOIN card c USING (member_id) GROUP BY GROUPING SETS ((member_id), (c.member_id));
--| Stage $1..$2: the rest of the query needs its rows from all nodes, so it is grouped before it travels
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "member"."member_id", count(*) FROM member GROUP BY "member"."member_id"
--| Stage $3: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "c"."member_id" FROM card c
--| On home
--|   SQL: SELECT member_id, c.member_id, CAST(coalesce(sum(coalesce("member"."#partial 1", 1)), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "member" ("member_id", "#partial 1") JOIN (SELECT CAST(c0 AS bigint) AS "member_id" FROM unnest(CAST($3 AS bigint[])) shardfold_stage (c0)) AS "c" USING (member_id) GROUP BY GROUPING SETS ((member_id), (c.member_id))
SELECT c.member_id % 2, count(*) FROM member JOIN card c USING (member_id) GROUP BY member_id % 2;
--| Stage $1..$2: the rest of the query needs its rows from all nodes, so it is grouped before it travels
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "member"."member_id", count(*) FROM member GROUP BY "member"."member_id"
--| Stage $3: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "c"."member_id" FROM card c
--| On home
--|   SQL: SELECT c.member_id % 2, CAST(coalesce(sum(coalesce("member"."#partial 1", 1)), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "member" ("member_id", "#partial 1") JOIN (SELECT CAST(c0 AS bigint) AS "member_id" FROM unnest(CAST($3 AS bigint[])) shardfold_stage (c0)) AS "c" USING (member_id) GROUP BY member_id % 2
SELECT DISTINCT c.member_id + 1, rank() OVER (ORDER BY colour) FROM member JOIN card c USING (member_id) ORDER BY member_id + 1, 2;
--| Stage $1: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "member"."member_id" FROM member
--| Stage $2..$3: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "c"."member_id", "c"."colour" FROM card c
--| On home
--|   SQL: SELECT DISTINCT c.member_id + 1, rank() OVER (ORDER BY colour) FROM (SELECT CAST(c0 AS integer) AS "member_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "member" JOIN (SELECT CAST(c0 AS bigint) AS "member_id", CAST(c1 AS text) AS "colour" FROM unnest(CAST($2 AS bigint[]), CAST($3 AS text[])) shardfold_stage (c0, c1)) AS "c" USING (member_id) ORDER BY member_id + 1, 2
SELECT member_id, max(c.member_id) FROM member JOIN card c USING (member_id) GROUP BY ROLLUP (member_id);
--| Stage $1..$2: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT member_id, max(c.member_id) FROM member JOIN card c USING (member_id) GROUP BY 1
--| On home
--|   SQL: SELECT "#"."#0" AS "member_id", max("#"."#1") AS "max" FROM (SELECT CAST(c0 AS bigint) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS bigint[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "#" GROUP BY ROLLUP ( "#"."#0" )

-- A using column may take the type of an expression
SELECT taken, l.taken, rank() OVER (ORDER BY book) FROM loan l JOIN (SELECT timestamptz '2025-03-01 00:11' + interval '0') x (taken) USING (taken);
--| Stage $1..$3: a window is not partitioned by the shard key
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT taken, l.taken, book FROM loan l JOIN (SELECT timestamptz '2025-03-01 00:11' + interval '0') x (taken) USING (taken)
--| On home
--|   SQL: SELECT "#"."#0" AS "taken", "#"."#1" AS "taken", rank() OVER (ORDER BY "#"."#2" ) AS "rank" FROM (SELECT CAST(c0 AS timestamp with time zone) AS "#0", CAST(c1 AS timestamp without time zone) AS "#1", CAST(c2 AS integer) AS "#2" FROM unnest(CAST($1 AS timestamp with time zone[]), CAST($2 AS timestamp without time zone[]), CAST($3 AS integer[])) shardfold_stage (c0, c1, c2)) AS "#"
SELECT DISTINCT book / 2, x.book / 2, count(*) OVER () FROM (SELECT book + 0 AS book FROM loan) x JOIN (VALUES (3.0)) y (book) USING (book);
--| Stage $1..$2: a window is not partitioned by the shard key
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT book, x.book FROM (SELECT book + 0 AS book FROM loan) x JOIN (VALUES (3.0)) y (book) USING (book)
--| On home
--|   SQL: SELECT DISTINCT "#"."#0" / 2 AS "?column?", "#"."#1" / 2 AS "?column?", count(*) OVER () AS "count" FROM (SELECT CAST(c0 AS numeric) AS "#0", CAST(c1 AS integer) AS "#1" FROM unnest(CAST($1 AS numeric[]), CAST($2 AS integer[])) shardfold_stage (c0, c1)) AS "#"
SELECT member_id, m.member_id, count(*) FROM member m JOIN (SELECT member_id::bigint FROM loan) l USING (member_id) WHERE tier = 'gold' GROUP BY ROLLUP (1, 2);
--| Stage $1..$2: the rest of the query needs its rows from all nodes, so it is grouped before it travels
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "m"."member_id", count(*) FROM member m WHERE (tier = 'gold') GROUP BY "m"."member_id"
--| Stage $3: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT member_id::bigint FROM loan
--| On home
--|   SQL: SELECT member_id, m.member_id, CAST(coalesce(sum(coalesce("m"."#partial 1", 1)), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "m" ("member_id", "#partial 1") JOIN ( SELECT CAST(c0 AS bigint) AS "member_id" FROM unnest(CAST($3 AS bigint[])) shardfold_stage (c0) ) l USING (member_id) WHERE true GROUP BY ROLLUP (1, 2)
SELECT l.member_id % 3, count(*) FROM (SELECT member_id FROM loan UNION ALL SELECT member_id FROM member) l JOIN member USING (member_id) GROUP BY member_id % 3;
--| Stage $1..$2: it does not group by the shard key, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT member_id % 3, count(*) FROM (SELECT member_id FROM loan UNION ALL SELECT member_id FROM member) l JOIN member USING (member_id) GROUP BY 1
--| On home
--|   SQL: SELECT "#"."#0" AS "?column?", CAST(coalesce(sum("#"."#1"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "#" GROUP BY "#"."#0"

-- A using column may keep the type of its side
SELECT name, count(*) FROM town JOIN (SELECT book + 0 AS town_id FROM loan) l USING (town_id) GROUP BY town_id;
--| Stage $1..$3: it does not group by the shard key, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT town_id, "town"."name", count(*) FROM town JOIN (SELECT book + 0 AS town_id FROM loan) l USING (town_id) GROUP BY 1, 2
--| On home
--|   SQL: SELECT "#"."#1" AS "name", CAST(coalesce(sum("#"."#2"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS text) AS "#1", CAST(c2 AS bigint) AS "#2" FROM unnest(CAST($1 AS integer[]), CAST($2 AS text[]), CAST($3 AS bigint[])) shardfold_stage (c0, c1, c2)) AS "#" GROUP BY "#"."#0" , "#"."#1"
SELECT name, count(*) FROM (SELECT book::smallint AS town_id FROM loan) l JOIN town USING (town_id) GROUP BY town_id;
--| Stage $1..$3: it does not group by the shard key, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT town_id, "town"."name", count(*) FROM (SELECT book::smallint AS town_id FROM loan) l JOIN town USING (town_id) GROUP BY 1, 2
--| On home
--|   SQL: SELECT "#"."#1" AS "name", CAST(coalesce(sum("#"."#2"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS text) AS "#1", CAST(c2 AS bigint) AS "#2" FROM unnest(CAST($1 AS integer[]), CAST($2 AS text[]), CAST($3 AS bigint[])) shardfold_stage (c0, c1, c2)) AS "#" GROUP BY "#"."#0" , "#"."#1"
SELECT l.*, count(*) FROM (SELECT book + 0 AS town_id FROM loan) l JOIN town USING (town_id) GROUP BY town_id;
--| Stage $1: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT book + 0 AS town_id FROM loan
--| On home
--|   SQL: SELECT l.*, count(*) FROM ( SELECT CAST(c0 AS integer) AS "town_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0) ) l JOIN town USING (town_id) GROUP BY town_id
SELECT array_agg(DISTINCT town_id ORDER BY town.town_id) FROM town JOIN (SELECT book + 0 AS town_id FROM loan) l USING (town_id);
--| Stage $1: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT book + 0 AS town_id FROM loan
--| On home
--|   SQL: SELECT array_agg(DISTINCT town_id ORDER BY town.town_id) FROM town JOIN ( SELECT CAST(c0 AS integer) AS "town_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0) ) l USING (town_id)

-- Two spellings of a group key stay equal
SELECT book, book::text, count(*) FROM loan GROUP BY ROLLUP (book, CAST(book AS text));
--| Stage $1: it aggregates over all rows
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT book FROM loan
--| On home
--|   SQL: SELECT "#"."#0" AS "book", "#"."#0" ::text AS "book", count(*) AS "count" FROM (SELECT CAST(c0 AS integer) AS "#0" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "#" GROUP BY ROLLUP ( "#"."#0" , CAST( "#"."#0" AS text))
SELECT book, book + 1, count(*) FROM loan GROUP BY ROLLUP (book, (book) + 1);
--| Stage $1: it aggregates over all rows
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT book FROM loan
--| On home
--|   SQL: SELECT "#"."#0" AS "book", "#"."#0" + 1 AS "?column?", count(*) AS "count" FROM (SELECT CAST(c0 AS integer) AS "#0" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "#" GROUP BY ROLLUP ( "#"."#0" , ( "#"."#0" ) + 1)
SELECT taken::date, count(*) FROM loan GROUP BY GROUPING SETS ((taken::date, kind), (date(taken)));
--| Stage $1..$2: it aggregates over all rows
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT taken, kind FROM loan
--| On home
--|   SQL: SELECT "#"."#0" ::date AS "taken", count(*) AS "count" FROM (SELECT CAST(c0 AS timestamp without time zone) AS "#0", CAST(c1 AS text) AS "#1" FROM unnest(CAST($1 AS timestamp without time zone[]), CAST($2 AS text[])) shardfold_stage (c0, c1)) AS "#" GROUP BY GROUPING SETS (( "#"."#0" ::date, "#"."#1" ), (date( "#"."#0" )))
SELECT book, count(*) FROM loan GROUP BY GROUPING SETS ((book, kind), (book::int));
--| Stage $1..$2: it aggregates over all rows
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT book, kind FROM loan
--| On home
--|   SQL: SELECT "#"."#0" AS "book", count(*) AS "count" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS text) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS text[])) shardfold_stage (c0, c1)) AS "#" GROUP BY GROUPING SETS (( "#"."#0" , "#"."#1" ), ( "#"."#0" ::int))
SELECT book, book + 01, count(*) FROM loan GROUP BY ROLLUP (book, book + 1);
--| Stage $1: it aggregates over all rows
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT book FROM loan
--| On home
--|   SQL: SELECT "#"."#0" AS "book", "#"."#0" + 01 AS "?column?", count(*) AS "count" FROM (SELECT CAST(c0 AS integer) AS "#0" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "#" GROUP BY ROLLUP ( "#"."#0" , "#"."#0" + 1)
SELECT book + 1, count(*) FROM loan GROUP BY GROUPING SETS ((book + 1, kind), (book + 01));
--| Stage $1..$2: it aggregates over all rows
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT book, kind FROM loan
--| On home
--|   SQL: SELECT "#"."#0" + 1 AS "?column?", count(*) AS "count" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS text) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS text[])) shardfold_stage (c0, c1)) AS "#" GROUP BY GROUPING SETS (( "#"."#0" + 1, "#"."#1" ), ( "#"."#0" + 01))
SELECT book, grouping(book + 1) FROM loan GROUP BY book, (book) + 1;
--| Stage $1: it does not group by the shard key
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT book FROM loan
--| On home
--|   SQL: SELECT "#"."#0" AS "book", grouping( "#"."#0" + 1) AS "grouping" FROM (SELECT CAST(c0 AS integer) AS "#0" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "#" GROUP BY "#"."#0" , ( "#"."#0" ) + 1
SELECT DISTINCT book::text FROM loan GROUP BY book, CAST(book AS text) ORDER BY CAST(book AS text);
--| Stage $1: it does not group by the shard key
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT book FROM loan
--| On home
--|   SQL: SELECT DISTINCT "#"."#0" ::text AS "book" FROM (SELECT CAST(c0 AS integer) AS "#0" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "#" GROUP BY "#"."#0" , CAST( "#"."#0" AS text) ORDER BY CAST( "#"."#0" AS text)
SELECT extract(year FROM taken)::int, extract(month FROM taken), count(*) FROM loan GROUP BY ROLLUP (extract(year FROM taken), 2);
--| Stage $1..$3: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT extract(year FROM taken), extract(month FROM taken), count(*) FROM loan GROUP BY 1, 2
--| On home
--|   SQL: SELECT "#"."#0" ::int AS "extract", "#"."#1" AS "extract", CAST(coalesce(sum("#"."#2"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS numeric) AS "#0", CAST(c1 AS numeric) AS "#1", CAST(c2 AS bigint) AS "#2" FROM unnest(CAST($1 AS numeric[]), CAST($2 AS numeric[]), CAST($3 AS bigint[])) shardfold_stage (c0, c1, c2)) AS "#" GROUP BY ROLLUP ( "#"."#0" , "#"."#1" )
SELECT upper(kind), kind, grouping(upper(kind), kind), count(*) FROM loan GROUP BY ROLLUP (upper(kind), kind);
--| Stage $1..$3: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT upper(kind), kind, count(*) FROM loan GROUP BY 1, 2
--| On home
--|   SQL: SELECT "#"."#0" AS "upper", "#"."#1" AS "kind", grouping( "#"."#0" , "#"."#1" ) AS "grouping", CAST(coalesce(sum("#"."#2"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS text) AS "#0", CAST(c1 AS text) AS "#1", CAST(c2 AS bigint) AS "#2" FROM unnest(CAST($1 AS text[]), CAST($2 AS text[]), CAST($3 AS bigint[])) shardfold_stage (c0, c1, c2)) AS "#" GROUP BY ROLLUP ( "#"."#0" , "#"."#1" )

-- Two spellings of a constant stay equal
SELECT taken > '2025-03-20', count(*) FROM loan GROUP BY GROUPING SETS ((taken > '2025-03-20', kind), (taken > '2025-3-20'));
--| Stage $1..$2: it aggregates over all rows
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT taken, kind FROM loan
--| On home
--|   SQL: SELECT "#"."#0" > '2025-03-20' AS "?column?", count(*) AS "count" FROM (SELECT CAST(c0 AS timestamp without time zone) AS "#0", CAST(c1 AS text) AS "#1" FROM unnest(CAST($1 AS timestamp without time zone[]), CAST($2 AS text[])) shardfold_stage (c0, c1)) AS "#" GROUP BY GROUPING SETS (( "#"."#0" > '2025-03-20', "#"."#1" ), ( "#"."#0" > '2025-3-20'))
SELECT (book > 5) = true, count(*) FROM loan GROUP BY GROUPING SETS (((book > 5) = true, kind), ((book > 5) = 'on'));
--| Stage $1..$2: it aggregates over all rows
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT book, kind FROM loan
--| On home
--|   SQL: SELECT ( "#"."#0" > 5) = true AS "?column?", count(*) AS "count" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS text) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS text[])) shardfold_stage (c0, c1)) AS "#" GROUP BY GROUPING SETS ((( "#"."#0" > 5) = true, "#"."#1" ), (( "#"."#0" > 5) = 'on'))
SELECT book::bit(4) & B'0011', count(*) FROM loan GROUP BY GROUPING SETS ((book::bit(4) & B'0011', kind), (book::bit(4) & X'3'));
--| Stage $1..$2: it aggregates over all rows
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT book, kind FROM loan
--| On home
--|   SQL: SELECT "#"."#0" ::bit(4) & B'0011' AS "?column?", count(*) AS "count" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS text) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS text[])) shardfold_stage (c0, c1)) AS "#" GROUP BY GROUPING SETS (( "#"."#0" ::bit(4) & B'0011', "#"."#1" ), ( "#"."#0" ::bit(4) & X'3'))
SELECT book + 1, count(*) FROM loan GROUP BY GROUPING SETS ((book + 1, kind), (book + ' +1'));
--| Stage $1..$2: it aggregates over all rows
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT book, kind FROM loan
--| On home
--|   SQL: SELECT "#"."#0" + 1 AS "?column?", count(*) AS "count" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS text) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS text[])) shardfold_stage (c0, c1)) AS "#" GROUP BY GROUPING SETS (( "#"."#0" + 1, "#"."#1" ), ( "#"."#0" + ' +1'))
SELECT substring(kind FOR 2), count(*) FROM loan GROUP BY GROUPING SETS ((substring(kind FOR 2), book), (substring(kind, 1, 2)));
--| Stage $1..$2: it aggregates over all rows
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT kind, book FROM loan
--| On home
--|   SQL: SELECT substring( "#"."#0" FOR 2) AS "substring", count(*) AS "count" FROM (SELECT CAST(c0 AS text) AS "#0", CAST(c1 AS integer) AS "#1" FROM unnest(CAST($1 AS text[]), CAST($2 AS integer[])) shardfold_stage (c0, c1)) AS "#" GROUP BY GROUPING SETS ((substring( "#"."#0" FOR 2), "#"."#1" ), (substring( "#"."#0" , 1, 2)))
SELECT date_trunc('month', taken), count(*) FROM loan GROUP BY GROUPING SETS ((date_trunc('month', taken), kind), (date_trunc('month'::text, taken)));
--| Stage $1..$2: it aggregates over all rows
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT taken, kind FROM loan
--| On home
--|   SQL: SELECT date_trunc('month', "#"."#0" ) AS "date_trunc", count(*) AS "count" FROM (SELECT CAST(c0 AS timestamp without time zone) AS "#0", CAST(c1 AS text) AS "#1" FROM unnest(CAST($1 AS timestamp without time zone[]), CAST($2 AS text[])) shardfold_stage (c0, c1)) AS "#" GROUP BY GROUPING SETS ((date_trunc('month', "#"."#0" ), "#"."#1" ), (date_trunc('month'::text, "#"."#0" )))
SELECT DISTINCT count(*) FILTER (WHERE taken > '2025-03-20') FROM loan GROUP BY kind ORDER BY count(*) FILTER (WHERE taken > '2025-3-20');
--| Stage $1..$2: it does not group by the shard key
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT taken, kind FROM loan
--| On home
--|   SQL: SELECT DISTINCT count(*) FILTER (WHERE "#"."#0" > '2025-03-20') AS "count" FROM (SELECT CAST(c0 AS timestamp without time zone) AS "#0", CAST(c1 AS text) AS "#1" FROM unnest(CAST($1 AS timestamp without time zone[]), CAST($2 AS text[])) shardfold_stage (c0, c1)) AS "#" GROUP BY "#"."#1" ORDER BY count(*) FILTER (WHERE "#"."#0" > '2025-3-20')
SELECT date_trunc('year', taken AT TIME ZONE 'UTC'), date_trunc('month', taken AT TIME ZONE 'UTC'), count(*) FROM loan GROUP BY ROLLUP (1, 2);
--| Stage $1..$3: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT date_trunc('year', taken AT TIME ZONE 'UTC'), date_trunc('month', taken AT TIME ZONE 'UTC'), count(*) FROM loan GROUP BY 1, 2
--| On home
--|   SQL: SELECT "#"."#0" AS "date_trunc", "#"."#1" AS "date_trunc", CAST(coalesce(sum("#"."#2"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS timestamp with time zone) AS "#0", CAST(c1 AS timestamp with time zone) AS "#1", CAST(c2 AS bigint) AS "#2" FROM unnest(CAST($1 AS timestamp with time zone[]), CAST($2 AS timestamp with time zone[]), CAST($3 AS bigint[])) shardfold_stage (c0, c1, c2)) AS "#" GROUP BY ROLLUP ( "#"."#0" , "#"."#1" )
SELECT to_char(taken, 'YYYY'), to_char(taken, 'YYYY-MM'), count(*) FROM loan GROUP BY ROLLUP (1, 2);
--| Stage $1..$3: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT to_char(taken, 'YYYY'), to_char(taken, 'YYYY-MM'), count(*) FROM loan GROUP BY 1, 2
--| On home
--|   SQL: SELECT "#"."#0" AS "to_char", "#"."#1" AS "to_char", CAST(coalesce(sum("#"."#2"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS text) AS "#0", CAST(c1 AS text) AS "#1", CAST(c2 AS bigint) AS "#2" FROM unnest(CAST($1 AS text[]), CAST($2 AS text[]), CAST($3 AS bigint[])) shardfold_stage (c0, c1, c2)) AS "#" GROUP BY ROLLUP ( "#"."#0" , "#"."#1" )
SELECT substring(kind, 1, 2), substring(kind, 1, 3), count(*) FROM loan GROUP BY ROLLUP (1, 2);
--| Stage $1..$3: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT substring(kind, 1, 2), substring(kind, 1, 3), count(*) FROM loan GROUP BY 1, 2
--| On home
--|   SQL: SELECT "#"."#0" AS "substring", "#"."#1" AS "substring", CAST(coalesce(sum("#"."#2"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS text) AS "#0", CAST(c1 AS text) AS "#1", CAST(c2 AS bigint) AS "#2" FROM unnest(CAST($1 AS text[]), CAST($2 AS text[]), CAST($3 AS bigint[])) shardfold_stage (c0, c1, c2)) AS "#" GROUP BY ROLLUP ( "#"."#0" , "#"."#1" )

-- The small side travels
SELECT shelf, sum(fine) FROM book JOIN loan USING (book) GROUP BY shelf ORDER BY shelf;
--| Stage $1..$2: book is not joined to the rest on its shard key
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "book"."book", "book"."shelf" FROM book
--| Stage $3..$4: it does not group by the shard key, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT shelf, sum(fine) FROM (SELECT CAST(c0 AS integer) AS "book", CAST(c1 AS text) AS "shelf" FROM unnest(CAST($1 AS integer[]), CAST($2 AS text[])) shardfold_stage (c0, c1)) AS "book" JOIN loan USING (book) GROUP BY 1
--| On home
--|   SQL: SELECT "#"."#0" AS "shelf", CAST(sum("#"."#1") AS numeric) AS "sum" FROM (SELECT CAST(c0 AS text) AS "#0", CAST(c1 AS numeric) AS "#1" FROM unnest(CAST($3 AS text[]), CAST($4 AS numeric[])) shardfold_stage (c0, c1)) AS "#" GROUP BY "#"."#0" ORDER BY shelf
SELECT member_id, count(*) FROM banned JOIN loan USING (member_id) GROUP BY 1 ORDER BY 1;
--| Stage $1: local table banned is only on home
--|     On home
--|       SQL: SELECT "banned"."member_id" FROM banned
--| Pushed down to nodes 1, 2, 3, each with its own keys of $1, merged in order
--|   SQL: SELECT member_id, count(*) FROM (SELECT CAST(c0 AS integer) AS "member_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "banned" JOIN loan USING (member_id) GROUP BY 1 ORDER BY 1
SELECT count(*) FROM town t WHERE NOT EXISTS (SELECT * FROM loan WHERE book = t.town_id AND kind = 'lost');
--| Stage $1: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT DISTINCT "loan"."book" FROM loan WHERE (kind = 'lost')
--| On home
--|   SQL: SELECT count(*) FROM town t WHERE NOT EXISTS (SELECT * FROM (SELECT CAST(c0 AS integer) AS "book" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "loan" WHERE book = t.town_id AND true )
SELECT count(*) FROM loan WHERE member_id IN (SELECT member_id FROM loan GROUP BY 1 ORDER BY sum(fine) DESC, 1 LIMIT 7 OFFSET 2);
--| Stage $1: its LIMIT or OFFSET needs the rows of all nodes
--|     Stage $1..$2: home sorts and limits the rows of all nodes
--|         Pushed down to nodes 1, 2, 3
--|           SQL: SELECT member_id, sum(fine) AS "#key" FROM loan GROUP BY 1 ORDER BY sum(fine) DESC, 1 LIMIT 9
--|     On home
--|       SQL: SELECT "#"."#0" AS "member_id" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS numeric) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS numeric[])) shardfold_stage (c0, c1)) AS "#" ORDER BY "#"."#1" DESC, "#"."#0" LIMIT 7 OFFSET 2
--| Stage $2: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3, each with its own keys of $1
--|       SQL: SELECT count(*) FROM loan WHERE member_id IN ( SELECT CAST(c0 AS integer) AS "member_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0) )
--| On home
--|   SQL: SELECT CAST(coalesce(sum("#"."#0"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS bigint) AS "#0" FROM unnest(CAST($2 AS bigint[])) shardfold_stage (c0)) AS "#"
SELECT count(*) FROM loan WHERE fine > (SELECT avg(fine) FROM loan);
--| Stage $1: it aggregates over all rows
--|     Stage $1..$3: it aggregates over all rows, so home combines the nodes' partial aggregates
--|         Pushed down to nodes 1, 2, 3
--|           SQL: SELECT count((fine)), sum((fine)), count(*) FROM loan
--|     On home
--|       SQL: SELECT (sum("#"."#1") / sum("#"."#0")) AS "avg" FROM (SELECT CAST(c0 AS bigint) AS "#0", CAST(c1 AS numeric) AS "#1", CAST(c2 AS bigint) AS "#2" FROM unnest(CAST($1 AS bigint[]), CAST($2 AS numeric[]), CAST($3 AS bigint[])) shardfold_stage (c0, c1, c2)) AS "#"
--| Stage $2: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT count(*) FROM loan WHERE fine > ( SELECT CAST(c0 AS numeric) AS "avg" FROM unnest(CAST($1 AS numeric[])) shardfold_stage (c0) )
--| On home
--|   SQL: SELECT CAST(coalesce(sum("#"."#0"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS bigint) AS "#0" FROM unnest(CAST($2 AS bigint[])) shardfold_stage (c0)) AS "#"

-- A correlated aggregate is computed once per key
SELECT count(*) FROM loan l WHERE fine > (SELECT 1.5 * avg(fine) FROM loan o WHERE o.book = l.book);
--| Stage $1: loan is not joined to the rest on its shard key
--|     Stage $1..$2: it does not group by the shard key
--|         Stage $1..$3: it does not group by the shard key, so home combines the nodes' partial aggregates
--|             Pushed down to nodes 1, 2, 3
--|               SQL: SELECT o.book, count((fine)), sum((fine)) FROM loan o WHERE o.book IS NOT NULL GROUP BY 1
--|         On home
--|           SQL: SELECT CAST(ROW( "#"."#0" ) AS text) AS "row", ARRAY[CAST( (sum("#"."#2") / sum("#"."#1")) AS text)] AS "array" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bigint) AS "#1", CAST(c2 AS numeric) AS "#2" FROM unnest(CAST($1 AS integer[]), CAST($2 AS bigint[]), CAST($3 AS numeric[])) shardfold_stage (c0, c1, c2)) AS "#" GROUP BY "#"."#0"
--|     On home
--|       SQL: SELECT jsonb_object_agg(key, value) FROM ( SELECT CAST(c0 AS text) AS "row", CAST(shardfold.text_as(c1, CAST(NULL AS text[])) AS text[]) AS "array" FROM unnest(CAST($1 AS text[]), CAST($2 AS text[])) shardfold_stage (c0, c1) ) AS groups (key, value)
--| Stage $2: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT count(*) FROM loan l WHERE fine > (SELECT 1.5 * CAST(pg_catalog.numeric_in(pg_catalog.textout("#found" ->> 0), 0, -1) AS numeric) AS "?column?" FROM (SELECT ( SELECT CAST(c0 AS jsonb) AS "jsonb_object_agg" FROM unnest(CAST($1 AS jsonb[])) shardfold_stage (c0) ) -> CAST(ROW(l.book) AS text) OFFSET 0) AS "#found" ("#found") )
--| On home
--|   SQL: SELECT CAST(coalesce(sum("#"."#0"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS bigint) AS "#0" FROM unnest(CAST($2 AS bigint[])) shardfold_stage (c0)) AS "#"
SELECT member_id, (SELECT count(*) + coalesce(max(fine), -1) FROM loan WHERE book = m.sponsor_id AND kind = m.tier), (SELECT count(book) FROM loan WHERE book = m.town_id) FROM member m WHERE member_id < 12 ORDER BY 1;
--| Stage $1: loan is not joined to the rest on its shard key
--|     Stage $1..$2: it does not group by the shard key
--|         Stage $1..$4: it does not group by the shard key, so home combines the nodes' partial aggregates
--|             Pushed down to nodes 1, 2, 3
--|               SQL: SELECT book, kind, count(*), max(fine) FROM loan WHERE book IS NOT NULL AND kind IS NOT NULL GROUP BY 1, 2
--|         On home
--|           SQL: SELECT CAST(ROW( "#"."#0" , "#"."#1" ) AS text) AS "row", ARRAY[CAST( CAST(coalesce(sum("#"."#2"), 0) AS bigint) AS text), CAST( max("#"."#3") AS text)] AS "array" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS text) AS "#1", CAST(c2 AS bigint) AS "#2", CAST(c3 AS numeric) AS "#3" FROM unnest(CAST($1 AS integer[]), CAST($2 AS text[]), CAST($3 AS bigint[]), CAST($4 AS numeric[])) shardfold_stage (c0, c1, c2, c3)) AS "#" GROUP BY "#"."#0" , "#"."#1"
--|     On home
--|       SQL: SELECT jsonb_object_agg(key, value) FROM ( SELECT CAST(c0 AS text) AS "row", CAST(shardfold.text_as(c1, CAST(NULL AS text[])) AS text[]) AS "array" FROM unnest(CAST($1 AS text[]), CAST($2 AS text[])) shardfold_stage (c0, c1) ) AS groups (key, value)
--| Stage $2: loan is not joined to the rest on its shard key
--|     Stage $2..$3: it does not group by the shard key
--|         Stage $2..$3: it does not group by the shard key, so home combines the nodes' partial aggregates
--|             Pushed down to nodes 1, 2, 3
--|               SQL: SELECT book, count(book) FROM loan WHERE book IS NOT NULL GROUP BY 1
--|         On home
--|           SQL: SELECT CAST(ROW( "#"."#0" ) AS text) AS "row", ARRAY[CAST( CAST(coalesce(sum("#"."#1"), 0) AS bigint) AS text)] AS "array" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($2 AS integer[]), CAST($3 AS bigint[])) shardfold_stage (c0, c1)) AS "#" GROUP BY "#"."#0"
--|     On home
--|       SQL: SELECT jsonb_object_agg(key, value) FROM ( SELECT CAST(c0 AS text) AS "row", CAST(shardfold.text_as(c1, CAST(NULL AS text[])) AS text[]) AS "array" FROM unnest(CAST($2 AS text[]), CAST($3 AS text[])) shardfold_stage (c0, c1) ) AS groups (key, value)
--| Pushed down to nodes 1, 2, 3, merged in order
--|   SQL: SELECT member_id, (SELECT coalesce(CAST(pg_catalog.int8in(pg_catalog.textout("#found" ->> 0)) AS bigint), 0) + coalesce( CAST(pg_catalog.numeric_in(pg_catalog.textout("#found" ->> 1), 0, -1) AS numeric) , -1) AS "?column?" FROM (SELECT ( SELECT CAST(c0 AS jsonb) AS "jsonb_object_agg" FROM unnest(CAST($1 AS jsonb[])) shardfold_stage (c0) ) -> CAST(ROW(m.sponsor_id, m.tier) AS text) OFFSET 0) AS "#found" ("#found") ), (SELECT coalesce(CAST(pg_catalog.int8in(pg_catalog.textout("#found" ->> 0)) AS bigint), 0) AS "count" FROM (SELECT ( SELECT CAST(c0 AS jsonb) AS "jsonb_object_agg" FROM unnest(CAST($2 AS jsonb[])) shardfold_stage (c0) ) -> CAST(ROW(m.town_id) AS text) OFFSET 0) AS "#found" ("#found") ) FROM member m WHERE member_id < 12 ORDER BY 1
SELECT count(*) FROM member m WHERE 0 < (SELECT sum(10 / (book - 22)) FROM loan WHERE book = m.town_id) + 999;
--| Stage $1: loan is not joined to the rest on its shard key
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "loan"."book" FROM loan
--| Stage $2: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT count(*) FROM member m WHERE 0 < (SELECT sum(10 / (book - 22)) FROM (SELECT CAST(c0 AS integer) AS "book" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "loan" WHERE book = m.town_id) + 999
--| On home
--|   SQL: SELECT CAST(coalesce(sum("#"."#0"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS bigint) AS "#0" FROM unnest(CAST($2 AS bigint[])) shardfold_stage (c0)) AS "#"

-- A correlated aggregate that cannot be looked up
SELECT town_id, ARRAY(SELECT DISTINCT generate_series(1, count(*)) / 100 FROM loan WHERE book = town_id) FROM town;
--| Stage $1: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "loan"."book" FROM loan
--| On home
--|   SQL: SELECT town_id, ARRAY(SELECT DISTINCT generate_series(1, count(*)) / 100 FROM (SELECT CAST(c0 AS integer) AS "book" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "loan" WHERE book = town_id) FROM town
SELECT town_id, (SELECT count(*) + rank() OVER w FROM loan WHERE book = town_id WINDOW w AS ()) FROM town;
--| Stage $1..$2: the rest of the query needs its rows from all nodes, so it is grouped before it travels
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "loan"."book", count(*) FROM loan GROUP BY "loan"."book"
--| On home
--|   SQL: SELECT town_id, (SELECT CAST(coalesce(sum(coalesce("loan"."#partial 1", 1)), 0) AS bigint) + rank() OVER w FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "loan" ("book", "#partial 1") WHERE book = town_id WINDOW w AS ()) FROM town
SELECT town_id, (SELECT count(*) FROM loan, generate_series(1, 40 / (22 - book)) WHERE book = town_id) FROM town;
--| Stage $1..$2: the rest of the query needs its rows from all nodes, so it is grouped before it travels
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "loan"."book", count(*) FROM loan GROUP BY "loan"."book"
--| On home
--|   SQL: SELECT town_id, (SELECT CAST(coalesce(sum(coalesce("loan"."#partial 1", 1)), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "loan" ("book", "#partial 1") , generate_series(1, 40 / (22 - book)) WHERE book = town_id) FROM town
CREATE FUNCTION share(loan) RETURNS int IMMUTABLE LANGUAGE sql RETURN 40 / (22 - $1.book);
SELECT town_id, (SELECT sum(l.share) FROM loan l WHERE book = town_id) FROM town;
--| Stage $1: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT COALESCE("l".*) FROM loan l
--| On home
--|   SQL: SELECT town_id, (SELECT sum(l.share) FROM unnest(CAST($1 AS loan[])) AS "l" ("member_id", "taken", "kind", "book", "fine", "weight") WHERE book = town_id) FROM town
CREATE AGGREGATE public.sum(int) (sfunc = int4pl, stype = int, initcond = '0');
SELECT town_id, (SELECT public.sum(member_id) FROM loan WHERE book = town_id) FROM town;
--| Stage $1..$2: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "loan"."member_id", "loan"."book" FROM loan
--| On home
--|   SQL: SELECT town_id, (SELECT public.sum(member_id) FROM (SELECT CAST(c0 AS integer) AS "member_id", CAST(c1 AS integer) AS "book" FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[])) shardfold_stage (c0, c1)) AS "loan" WHERE book = town_id) FROM town
DROP AGGREGATE public.sum(int);

-- A position is not a constant
SELECT * FROM (SELECT member_id, book, count(*) FROM loan GROUP BY 1, ROLLUP (2)) l WHERE member_id = 5 ORDER BY 2;
--| Routed to node 2
--|   SQL: (the statement)
SELECT * FROM (SELECT member_id, book, count(*) FROM loan GROUP BY 2, ROLLUP (1)) l WHERE member_id = 5 ORDER BY 2;
--| Stage $1..$3: it does not group by the shard key
--|     Stage $1..$3: it does not group by the shard key, so home combines the nodes' partial aggregates
--|         Pushed down to nodes 1, 2, 3
--|           SQL: SELECT book, member_id, count(*) FROM loan GROUP BY 1, 2
--|     On home
--|       SQL: SELECT "#"."#1" AS "member_id", "#"."#0" AS "book", CAST(coalesce(sum("#"."#2"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS integer) AS "#1", CAST(c2 AS bigint) AS "#2" FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[]), CAST($3 AS bigint[])) shardfold_stage (c0, c1, c2)) AS "#" GROUP BY "#"."#0" , ROLLUP ( "#"."#1" )
--| On home
--|   SQL: SELECT * FROM ( SELECT CAST(c0 AS integer) AS "member_id", CAST(c1 AS integer) AS "book", CAST(c2 AS bigint) AS "count" FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[]), CAST($3 AS bigint[])) shardfold_stage (c0, c1, c2) ) l WHERE member_id = 5 ORDER BY 2

-- Writes stay on the nodes
CREATE TABLE balance (member_id int PRIMARY KEY, owed numeric);
SELECT create_distributed_table('balance', 'member_id');
INSERT INTO balance SELECT member_id, sum(fine) FROM loan GROUP BY 1;
--| Pushed down to nodes 1, 2, 3
--|   SQL: (the statement)
UPDATE balance b SET owed = owed / 2 FROM member m WHERE m.member_id = b.member_id AND tier = 'gold';
--| Pushed down to nodes 1, 2, 3
--|   SQL: (the statement)
DELETE FROM balance WHERE owed < (SELECT avg(owed) FROM balance);
--| Stage $1: it aggregates over all rows
--|     Stage $1..$3: it aggregates over all rows, so home combines the nodes' partial aggregates
--|         Pushed down to nodes 1, 2, 3
--|           SQL: SELECT count((owed)), sum((owed)), count(*) FROM balance
--|     On home
--|       SQL: SELECT (sum("#"."#1") / sum("#"."#0")) AS "avg" FROM (SELECT CAST(c0 AS bigint) AS "#0", CAST(c1 AS numeric) AS "#1", CAST(c2 AS bigint) AS "#2" FROM unnest(CAST($1 AS bigint[]), CAST($2 AS numeric[]), CAST($3 AS bigint[])) shardfold_stage (c0, c1, c2)) AS "#"
--| Pushed down to nodes 1, 2, 3
--|   SQL: DELETE FROM balance WHERE owed < ( SELECT CAST(c0 AS numeric) AS "avg" FROM unnest(CAST($1 AS numeric[])) shardfold_stage (c0) )

-- Explain analyze counts rows

-- Collate keeps its precedence
CREATE COLLATION speech (provider = icu, locale = 'und');
CREATE COLLATION IF NOT EXISTS speech FROM "POSIX";
CREATE TABLE word (id int, plain text COLLATE "C", spoken text COLLATE speech);
SELECT create_distributed_table('word', 'id');
INSERT INTO word SELECT n, 'B', 'a' FROM generate_series(1, 9) n;
--| Each new row is sent to the node of its key: its key or a default does not come from rows on that node
SELECT max(spoken COLLATE "C") < max(spoken), max(plain COLLATE "C") < max(spoken) FROM word;
--| Stage $1..$2: it aggregates over all rows
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT spoken, plain FROM word
--| On home
--|   SQL: SELECT max( "#"."#0" COLLATE "C") < max( "#"."#0" ) AS "?column?", max( "#"."#1" COLLATE "C") < max( "#"."#0" ) AS "?column?" FROM (SELECT CAST(c0 AS text) COLLATE speech AS "#0", CAST(c1 AS text) COLLATE "C" AS "#1" FROM unnest(CAST($1 AS text[]), CAST($2 AS text[])) shardfold_stage (c0, c1)) AS "#"
SELECT max(spoken COLLATE "default") < max(plain), max(plain COLLATE "default") < max(spoken) FROM word;
--| Stage $1..$2: it aggregates over all rows
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT spoken, plain FROM word
--| On home
--|   SQL: SELECT max( "#"."#0" COLLATE "default") < max( "#"."#1" ) AS "?column?", max( "#"."#1" COLLATE "default") < max( "#"."#0" ) AS "?column?" FROM (SELECT CAST(c0 AS text) COLLATE speech AS "#0", CAST(c1 AS text) COLLATE "C" AS "#1" FROM unnest(CAST($1 AS text[]), CAST($2 AS text[])) shardfold_stage (c0, c1)) AS "#"
SELECT plain COLLATE "C" < max(spoken) FROM word GROUP BY plain COLLATE "C";
--| Stage $1..$2: it does not group by the shard key
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT plain, spoken FROM word
--| On home
--|   SQL: SELECT "#"."#0" COLLATE "C" < max( "#"."#1" ) AS "?column?" FROM (SELECT CAST(c0 AS text) COLLATE "C" AS "#0", CAST(c1 AS text) COLLATE speech AS "#1" FROM unnest(CAST($1 AS text[]), CAST($2 AS text[])) shardfold_stage (c0, c1)) AS "#" GROUP BY "#"."#0" COLLATE "C"
SELECT count(*) FROM word HAVING string_agg(DISTINCT plain COLLATE "C", ',') < max(spoken);
--| Stage $1..$2: it aggregates over all rows
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT plain, spoken FROM word
--| On home
--|   SQL: SELECT count(*) AS "count" FROM (SELECT CAST(c0 AS text) COLLATE "C" AS "#0", CAST(c1 AS text) COLLATE speech AS "#1" FROM unnest(CAST($1 AS text[]), CAST($2 AS text[])) shardfold_stage (c0, c1)) AS "#" HAVING string_agg(DISTINCT "#"."#0" COLLATE "C", ',') < max( "#"."#1" )
SELECT max(spoken COLLATE "C"), 1 + count(*) FILTER (WHERE plain < spoken COLLATE "C") FROM word;
--| Stage $1..$3: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT max(spoken COLLATE "C"), count(*) FILTER (WHERE plain < spoken COLLATE "C"), count(*) FROM word
--| On home
--|   SQL: SELECT max("#"."#0") AS "max", 1 + CAST(coalesce(sum("#"."#1"), 0) AS bigint) AS "?column?" FROM (SELECT CAST(c0 AS text) COLLATE "C" AS "#0", CAST(c1 AS bigint) AS "#1", CAST(c2 AS bigint) AS "#2" FROM unnest(CAST($1 AS text[]), CAST($2 AS bigint[]), CAST($3 AS bigint[])) shardfold_stage (c0, c1, c2)) AS "#"
(SELECT spoken COLLATE "default" FROM word ORDER BY id LIMIT 1) UNION (SELECT plain FROM word ORDER BY id LIMIT 1) ORDER BY 1;
--| Stage $1: its LIMIT or OFFSET needs the rows of all nodes
--|     Stage $1..$2: home sorts and limits the rows of all nodes
--|         Pushed down to nodes 1, 2, 3
--|           SQL: SELECT spoken COLLATE "default", id AS "#key" FROM word ORDER BY id LIMIT 1
--|     On home
--|       SQL: SELECT "#"."#0" AS "spoken" FROM (SELECT CAST(c0 AS text) AS "#0", CAST(c1 AS integer) AS "#1" FROM unnest(CAST($1 AS text[]), CAST($2 AS integer[])) shardfold_stage (c0, c1)) AS "#" ORDER BY "#"."#1" LIMIT 1
--| Stage $2: its LIMIT or OFFSET needs the rows of all nodes
--|     Stage $2..$3: home sorts and limits the rows of all nodes
--|         Pushed down to nodes 1, 2, 3
--|           SQL: SELECT plain, id AS "#key" FROM word ORDER BY id LIMIT 1
--|     On home
--|       SQL: SELECT "#"."#0" AS "plain" FROM (SELECT CAST(c0 AS text) COLLATE "C" AS "#0", CAST(c1 AS integer) AS "#1" FROM unnest(CAST($2 AS text[]), CAST($3 AS integer[])) shardfold_stage (c0, c1)) AS "#" ORDER BY "#"."#1" LIMIT 1
--| On home
--|   SQL: ( SELECT "#"."#0" COLLATE pg_catalog."default" AS "spoken" FROM (SELECT CAST(c0 AS text) AS "#0" FROM unnest(CAST($1 AS text[])) shardfold_stage (c0)) AS "#" ) UNION ( SELECT "#"."#0" AS "plain" FROM (SELECT CAST(c0 AS text) COLLATE "C" AS "#0" FROM unnest(CAST($2 AS text[])) shardfold_stage (c0)) AS "#" ) ORDER BY 1
(SELECT spoken FROM word ORDER BY id LIMIT 1) UNION (SELECT plain COLLATE "C" FROM word ORDER BY id LIMIT 1) ORDER BY 1;
--| Stage $1: its LIMIT or OFFSET needs the rows of all nodes
--|     Stage $1..$2: home sorts and limits the rows of all nodes
--|         Pushed down to nodes 1, 2, 3
--|           SQL: SELECT spoken, id AS "#key" FROM word ORDER BY id LIMIT 1
--|     On home
--|       SQL: SELECT "#"."#0" AS "spoken" FROM (SELECT CAST(c0 AS text) COLLATE speech AS "#0", CAST(c1 AS integer) AS "#1" FROM unnest(CAST($1 AS text[]), CAST($2 AS integer[])) shardfold_stage (c0, c1)) AS "#" ORDER BY "#"."#1" LIMIT 1
--| Stage $2: its LIMIT or OFFSET needs the rows of all nodes
--|     Stage $2..$3: home sorts and limits the rows of all nodes
--|         Pushed down to nodes 1, 2, 3
--|           SQL: SELECT plain COLLATE "C", id AS "#key" FROM word ORDER BY id LIMIT 1
--|     On home
--|       SQL: SELECT "#"."#0" AS "plain" FROM (SELECT CAST(c0 AS text) COLLATE "C" AS "#0", CAST(c1 AS integer) AS "#1" FROM unnest(CAST($2 AS text[]), CAST($3 AS integer[])) shardfold_stage (c0, c1)) AS "#" ORDER BY "#"."#1" LIMIT 1
--| On home
--|   SQL: ( SELECT "#"."#0" AS "spoken" FROM (SELECT CAST(c0 AS text) COLLATE speech AS "#0" FROM unnest(CAST($1 AS text[])) shardfold_stage (c0)) AS "#" ) UNION ( SELECT "#"."#0" COLLATE "C" AS "plain" FROM (SELECT CAST(c0 AS text) COLLATE "C" AS "#0" FROM unnest(CAST($2 AS text[])) shardfold_stage (c0)) AS "#" ) ORDER BY 1
(SELECT plain, NULL FROM word ORDER BY id LIMIT 1) UNION SELECT lower(spoken COLLATE "default"), 1 FROM word ORDER BY 1;
--| Stage $1..$2: its LIMIT or OFFSET needs the rows of all nodes
--|     Stage $1..$3: home sorts and limits the rows of all nodes
--|         Pushed down to nodes 1, 2, 3
--|           SQL: SELECT plain, NULL, id AS "#key" FROM word ORDER BY id LIMIT 1
--|     On home
--|       SQL: SELECT "#"."#0" AS "plain", "#"."#1" AS "?column?" FROM (SELECT CAST(c0 AS text) COLLATE "C" AS "#0", CAST(c1 AS text) AS "#1", CAST(c2 AS integer) AS "#2" FROM unnest(CAST($1 AS text[]), CAST($2 AS text[]), CAST($3 AS integer[])) shardfold_stage (c0, c1, c2)) AS "#" ORDER BY "#"."#2" LIMIT 1
--| Stage $3..$4: the rest of the query needs its rows from all nodes
--|     Stage $3..$4: its DISTINCT lacks the shard key
--|         Pushed down to nodes 1, 2, 3
--|           SQL: SELECT DISTINCT lower(spoken COLLATE "default"), 1 FROM word
--|     On home
--|       SQL: SELECT DISTINCT "#"."#0" AS "lower", "#"."#1" AS "?column?" FROM (SELECT CAST(c0 AS text) AS "#0", CAST(c1 AS integer) AS "#1" FROM unnest(CAST($3 AS text[]), CAST($4 AS integer[])) shardfold_stage (c0, c1)) AS "#"
--| On home
--|   SQL: ( SELECT "#"."#0" AS "plain", NULL AS "?column?" FROM (SELECT CAST(c0 AS text) COLLATE "C" AS "#0", CAST(c1 AS text) AS "#1" FROM unnest(CAST($1 AS text[]), CAST($2 AS text[])) shardfold_stage (c0, c1)) AS "#" ) UNION SELECT "#"."#0" COLLATE pg_catalog."default" AS "lower", "#"."#1" AS "?column?" FROM (SELECT CAST(c0 AS text) AS "#0", CAST(c1 AS integer) AS "#1" FROM unnest(CAST($3 AS text[]), CAST($4 AS integer[])) shardfold_stage (c0, c1)) AS "#" ORDER BY 1

-- A number of extreme size is no key
SELECT * FROM word WHERE id = 1e300;
--| Pushed down to nodes 1, 2, 3
--|   SQL: (the statement)
SELECT id FROM word WHERE plain = 'B' AND id IN (2, -1e300, 3) ORDER BY 1;
--| Pushed down to nodes 1, 2, 3, merged in order
--|   SQL: (the statement)
INSERT INTO word VALUES (1e-300, 'x', 'y');
--| Each new row is sent to the node of its key: home first evaluates its key, a sequence or a subquery
INSERT INTO word VALUES (1e-300, 'y', 'z');
--| Each new row is sent to the node of its key: home first evaluates its key, a sequence or a subquery
INSERT INTO word VALUES (1e99999999999, 'x', 'y');
--| Fails with 22003
UPDATE word SET id = 2e-300 WHERE id = 4;
--| Each new row is sent to the node of its key: the rows are locked and read first, since no node can update them by itself
SELECT * FROM word WHERE id = 0 ORDER BY plain;
--| Routed to node 1
--|   SQL: (the statement)

-- The operator of using places nulls
SELECT member_id, tier FROM member ORDER BY tier USING ~>~, member_id LIMIT 3;
--| Stage $1..$2: home sorts and limits the rows of all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: (the statement)
--| On home
--|   SQL: SELECT "#"."#0" AS "member_id", "#"."#1" AS "tier" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS text) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS text[])) shardfold_stage (c0, c1)) AS "#" ORDER BY "#"."#1" USING ~>~, "#"."#0" LIMIT 3
SELECT member_id, tier FROM member ORDER BY tier USING ~<~, member_id LIMIT 3;
--| Stage $1..$2: home sorts and limits the rows of all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: (the statement)
--| On home
--|   SQL: SELECT "#"."#0" AS "member_id", "#"."#1" AS "tier" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS text) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS text[])) shardfold_stage (c0, c1)) AS "#" ORDER BY "#"."#1" USING ~<~, "#"."#0" LIMIT 3
SELECT member_id, tier FROM member ORDER BY tier USING ~>~ NULLS LAST, member_id LIMIT 3;
--| Stage $1..$2: home sorts and limits the rows of all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: (the statement)
--| On home
--|   SQL: SELECT "#"."#0" AS "member_id", "#"."#1" AS "tier" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS text) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS text[])) shardfold_stage (c0, c1)) AS "#" ORDER BY "#"."#1" USING ~>~ NULLS LAST, "#"."#0" LIMIT 3
SELECT member_id, tier FROM member ORDER BY tier USING OPERATOR(pg_catalog.>), member_id LIMIT 3 FOR UPDATE;
--| Find the next rows without a lock:
--|     Stage $4..$7: home sorts and limits the rows of all nodes
--|         Pushed down to nodes 1, 2, 3
--|           SQL: SELECT "member"."ctid" AS "#mark", CAST(ROW("member"."ctid", "member"."tableoid", "member"."member_id") AS text) AS "#mark", tier AS "#key", member_id AS "#key" FROM member WHERE CAST(ROW("member"."ctid", "member"."tableoid", "member"."member_id") AS text) <> ALL (CAST($3 AS text[])) ORDER BY (tier) USING OPERATOR(pg_catalog.>), (member_id) LIMIT CAST($1 AS bigint)
--|     On home
--|       SQL: SELECT "#"."#0" AS "#mark", "#"."#1" AS "#mark" FROM (SELECT CAST(c0 AS tid) AS "#0", CAST(c1 AS text) AS "#1", CAST(c2 AS text) AS "#2", CAST(c3 AS integer) AS "#3" FROM unnest(CAST($4 AS tid[]), CAST($5 AS text[]), CAST($6 AS text[]), CAST($7 AS integer[])) shardfold_stage (c0, c1, c2, c3)) AS "#" ORDER BY "#"."#2" USING >, "#"."#3" LIMIT CAST($1 AS bigint)
--| Lock them, and repeat until there are enough:
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "member"."ctid" AS "#mark", CAST(ROW("member"."ctid", "member"."tableoid", "member"."member_id") AS text) AS "#mark" FROM member WHERE "member"."ctid" = ANY (CAST($2 AS tid[])) AND CAST(ROW("member"."ctid", "member"."tableoid", "member"."member_id") AS text) = ANY (CAST($3 AS text[])) ORDER BY (tier) USING OPERATOR(pg_catalog.>), (member_id) FOR UPDATE
--| Stage $4..$5: home sorts and limits the rows of all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT member_id, tier FROM member WHERE "member"."ctid" = ANY (CAST($2 AS tid[])) AND CAST(ROW("member"."ctid", "member"."tableoid", "member"."member_id") AS text) = ANY (CAST($3 AS text[])) ORDER BY tier USING OPERATOR(pg_catalog.>), member_id LIMIT 3
--| On home
--|   SQL: SELECT "#"."#0" AS "member_id", "#"."#1" AS "tier" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS text) AS "#1" FROM unnest(CAST($4 AS integer[]), CAST($5 AS text[])) shardfold_stage (c0, c1)) AS "#" ORDER BY "#"."#1" USING >, "#"."#0" LIMIT 3
SELECT sum(member_id) FROM (SELECT member_id FROM member ORDER BY tier USING ~>~, member_id LIMIT 3) m;
--| Stage $1: its LIMIT or OFFSET needs the rows of all nodes
--|     Stage $1..$2: home sorts and limits the rows of all nodes
--|         Pushed down to nodes 1, 2, 3
--|           SQL: SELECT member_id, tier AS "#key" FROM member ORDER BY tier USING ~>~, member_id LIMIT 3
--|     On home
--|       SQL: SELECT "#"."#0" AS "member_id" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS text) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS text[])) shardfold_stage (c0, c1)) AS "#" ORDER BY "#"."#1" USING ~>~, "#"."#0" LIMIT 3
--| On home
--|   SQL: SELECT sum(member_id) FROM ( SELECT CAST(c0 AS integer) AS "member_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0) ) m
SELECT DISTINCT ON (sponsor_id) member_id FROM member ORDER BY sponsor_id, tier USING ~>~, member_id;
--| Stage $1..$3: its DISTINCT lacks the shard key
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT DISTINCT ON (sponsor_id) member_id, sponsor_id AS "#key", tier AS "#key" FROM member ORDER BY sponsor_id, tier USING ~>~, member_id
--| On home
--|   SQL: SELECT DISTINCT ON ("#"."#1") "#"."#0" AS "member_id" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS integer) AS "#1", CAST(c2 AS text) AS "#2" FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[]), CAST($3 AS text[])) shardfold_stage (c0, c1, c2)) AS "#" ORDER BY "#"."#1", "#"."#2" USING ~>~, "#"."#0"

-- A constant key of a grouping set is not every equal constant
SELECT 0 AS x, 0 AS y, count(*) FROM member GROUP BY ROLLUP (1);
--| Stage $1: it aggregates over all rows
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT FROM member
--| On home
--|   SQL: SELECT 0 AS "x", 0 AS "y", count(*) AS "count" FROM (SELECT FROM unnest(CAST($1 AS text[])) shardfold_stage) AS "#" GROUP BY ROLLUP (1)
SELECT 0 AS x, 0 AS y, count(*) FROM member GROUP BY ROLLUP (1, 2);
--| Stage $1: it aggregates over all rows
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT FROM member
--| On home
--|   SQL: SELECT 0 AS "x", 0 AS "y", count(*) AS "count" FROM (SELECT FROM unnest(CAST($1 AS text[])) shardfold_stage) AS "#" GROUP BY ROLLUP (1, 2)
SELECT date '2020-01-01', date '2020-01-01' + max(town_id) FROM member GROUP BY ROLLUP (1);
--| Stage $1: it aggregates over all rows
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT town_id FROM member
--| On home
--|   SQL: SELECT date '2020-01-01' AS "date", date '2020-01-01' + max( "#"."#0" ) AS "?column?" FROM (SELECT CAST(c0 AS integer) AS "#0" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "#" GROUP BY ROLLUP (1)
SELECT 'x'::text, upper('x'::text), count(*) FROM member GROUP BY ROLLUP (1);
--| Stage $1: it aggregates over all rows
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT FROM member
--| On home
--|   SQL: SELECT 'x'::text AS "text", upper('x'::text) AS "upper", count(*) AS "count" FROM (SELECT FROM unnest(CAST($1 AS text[])) shardfold_stage) AS "#" GROUP BY ROLLUP (1)
SELECT now()::date > '2000-1-1', date(now()) > '2000-1-1', count(*) FROM member GROUP BY ROLLUP (1);
--| Stage $1: it aggregates over all rows
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT FROM member
--| On home
--|   SQL: SELECT now()::date > '2000-1-1' AS "?column?", date(now()) > '2000-1-1' AS "?column?", count(*) AS "count" FROM (SELECT FROM unnest(CAST($1 AS text[])) shardfold_stage) AS "#" GROUP BY ROLLUP (1)
SELECT 0 AS x, 0 AS y, tier, count(*) FROM member GROUP BY 1, ROLLUP (tier);
--| Stage $1..$3: it does not group by the shard key, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT 0, tier, count(*) FROM member GROUP BY 1, 2
--| On home
--|   SQL: SELECT "#"."#0" AS "x", "#"."#0" AS "y", "#"."#1" AS "tier", CAST(coalesce(sum("#"."#2"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS text) AS "#1", CAST(c2 AS bigint) AS "#2" FROM unnest(CAST($1 AS integer[]), CAST($2 AS text[]), CAST($3 AS bigint[])) shardfold_stage (c0, c1, c2)) AS "#" GROUP BY "#"."#0" , ROLLUP ( "#"."#1" )

-- A key of a grouping set hides in what postgresql expands
SELECT town_id BETWEEN 1 AND sponsor_id, count(*) FROM member WHERE member_id < 20
GROUP BY GROUPING SETS ((town_id >= 1), (town_id, sponsor_id));
--| Stage $1..$2: it aggregates over all rows
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT town_id, sponsor_id FROM member WHERE member_id < 20
--| On home
--|   SQL: SELECT "#"."#0" BETWEEN 1 AND "#"."#1" AS "?column?", count(*) AS "count" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS integer) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[])) shardfold_stage (c0, c1)) AS "#" GROUP BY GROUPING SETS (( "#"."#0" >= 1), ( "#"."#0" , "#"."#1" ))
SELECT town_id, town_id IN (1, sponsor_id), count(*) FROM member WHERE member_id < 20
GROUP BY GROUPING SETS ((town_id = 1), (town_id, sponsor_id));
--| Stage $1..$2: it aggregates over all rows
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT town_id, sponsor_id FROM member WHERE member_id < 20
--| On home
--|   SQL: SELECT "#"."#0" AS "town_id", "#"."#0" IN (1, "#"."#1" ) AS "?column?", count(*) AS "count" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS integer) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[])) shardfold_stage (c0, c1)) AS "#" GROUP BY GROUPING SETS (( "#"."#0" = 1), ( "#"."#0" , "#"."#1" ))
SELECT (town_id, sponsor_id) = (1, 2), count(*) FROM member WHERE member_id < 20
GROUP BY GROUPING SETS ((town_id = 1), (town_id, sponsor_id));
--| Stage $1..$2: it aggregates over all rows
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT town_id, sponsor_id FROM member WHERE member_id < 20
--| On home
--|   SQL: SELECT ( "#"."#0" , "#"."#1" ) = (1, 2) AS "?column?", count(*) AS "count" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS integer) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[])) shardfold_stage (c0, c1)) AS "#" GROUP BY GROUPING SETS (( "#"."#0" = 1), ( "#"."#0" , "#"."#1" ))
SELECT town_id + 1 BETWEEN 2 AND 5, count(*) FROM member GROUP BY GROUPING SETS ((town_id + 1 >= 2), (town_id + 1));
--| Stage $1: it aggregates over all rows
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT town_id FROM member
--| On home
--|   SQL: SELECT "#"."#0" + 1 BETWEEN 2 AND 5 AS "?column?", count(*) AS "count" FROM (SELECT CAST(c0 AS integer) AS "#0" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "#" GROUP BY GROUPING SETS (( "#"."#0" + 1 >= 2), ( "#"."#0" + 1))
SELECT *, a BETWEEN 1 AND b FROM (SELECT town_id AS a, sponsor_id AS b FROM member WHERE member_id < 20) m
GROUP BY GROUPING SETS ((a >= 1), (1, 2));
--| Stage $1..$2: it aggregates over all rows
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "m"."a", "m"."b" FROM (SELECT town_id AS a, sponsor_id AS b FROM member WHERE member_id < 20) m
--| On home
--|   SQL: SELECT "#"."#0" AS "a", "#"."#1" AS "b", "#"."#0" BETWEEN 1 AND "#"."#1" AS "?column?" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS integer) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[])) shardfold_stage (c0, c1)) AS "#" GROUP BY GROUPING SETS (( "#"."#0" >= 1), (1, 2))
SELECT date_trunc('year', taken), kind || to_char(date_trunc('month', taken), 'MM'), count(*) FROM loan
GROUP BY ROLLUP (date_trunc('year', taken), date_trunc('month', taken), kind);
--| Stage $1..$4: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT date_trunc('year', taken), date_trunc('month', taken), kind, count(*) FROM loan GROUP BY 1, 2, 3
--| On home
--|   SQL: SELECT "#"."#0" AS "date_trunc", "#"."#2" || to_char( "#"."#1" , 'MM') AS "?column?", CAST(coalesce(sum("#"."#3"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS timestamp without time zone) AS "#0", CAST(c1 AS timestamp without time zone) AS "#1", CAST(c2 AS text) AS "#2", CAST(c3 AS bigint) AS "#3" FROM unnest(CAST($1 AS timestamp without time zone[]), CAST($2 AS timestamp without time zone[]), CAST($3 AS text[]), CAST($4 AS bigint[])) shardfold_stage (c0, c1, c2, c3)) AS "#" GROUP BY ROLLUP ( "#"."#0" , "#"."#1" , "#"."#2" )

-- Equal outputs may be two keys of grouping sets
SELECT town_id + 1 AS x, town_id + 1 AS y, count(*) FROM member GROUP BY GROUPING SETS (1, 2, ());
--| Stage $1: it aggregates over all rows
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT town_id FROM member
--| On home
--|   SQL: SELECT "#"."#0" + 1 AS "x", "#"."#0" + 1 AS "y", count(*) AS "count" FROM (SELECT CAST(c0 AS integer) AS "#0" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "#" GROUP BY GROUPING SETS (1, 2, ())
SELECT town_id AS x, town_id AS y, count(*) FROM member GROUP BY ROLLUP (x, y);
--| Stage $1: it aggregates over all rows
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT town_id FROM member
--| On home
--|   SQL: SELECT "#"."#0" AS "x", "#"."#0" AS "y", count(*) AS "count" FROM (SELECT CAST(c0 AS integer) AS "#0" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "#" GROUP BY ROLLUP (x, y)
SELECT town_id AS x, town_id AS y, count(*) FROM member GROUP BY GROUPING SETS (town_id, 2);
--| Stage $1: it aggregates over all rows
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT town_id FROM member
--| On home
--|   SQL: SELECT "#"."#0" AS "x", "#"."#0" AS "y", count(*) AS "count" FROM (SELECT CAST(c0 AS integer) AS "#0" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "#" GROUP BY GROUPING SETS ( "#"."#0" , 2)
SELECT town_id AS x, town_id AS y, count(*) FROM member GROUP BY 2, ROLLUP (1);
--| Stage $1: it does not group by the shard key
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT town_id FROM member
--| On home
--|   SQL: SELECT "#"."#0" AS "x", "#"."#0" AS "y", count(*) AS "count" FROM (SELECT CAST(c0 AS integer) AS "#0" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "#" GROUP BY 2, ROLLUP (1)
SELECT town_id AS x, town_id AS y, count(*) FROM member GROUP BY 2, ROLLUP (town_id);
--| Stage $1: it does not group by the shard key
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT town_id FROM member
--| On home
--|   SQL: SELECT "#"."#0" AS "x", "#"."#0" AS "y", count(*) AS "count" FROM (SELECT CAST(c0 AS integer) AS "#0" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "#" GROUP BY 2, ROLLUP ( "#"."#0" )
SELECT town_id + 1 AS x, town_id + 1 AS y, count(*) FROM member GROUP BY ROLLUP (2);
--| Stage $1: it aggregates over all rows
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT town_id FROM member
--| On home
--|   SQL: SELECT "#"."#0" + 1 AS "x", "#"."#0" + 1 AS "y", count(*) AS "count" FROM (SELECT CAST(c0 AS integer) AS "#0" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "#" GROUP BY ROLLUP (2)
SELECT *, town_id, count(*) FROM (SELECT town_id FROM member) m GROUP BY CUBE (1, 2);
--| Stage $1: it aggregates over all rows
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "m"."town_id" FROM (SELECT town_id FROM member) m
--| On home
--|   SQL: SELECT "#"."#0" AS "town_id", "#"."#0" AS "town_id", count(*) AS "count" FROM (SELECT CAST(c0 AS integer) AS "#0" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "#" GROUP BY CUBE (1, 2)
SELECT town_id, count(*) FROM member GROUP BY GROUPING SETS (1, (1, town_id), ());
--| Stage $1..$2: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT town_id, count(*) FROM member GROUP BY 1
--| On home
--|   SQL: SELECT "#"."#0" AS "town_id", CAST(coalesce(sum("#"."#1"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "#" GROUP BY GROUPING SETS ( "#"."#0" , ( "#"."#0" , "#"."#0" ), ())

-- A subquery may use any alias
SELECT town_id, (SELECT "#"."#0" + town_id FROM (SELECT 100 AS "#0") "#") FROM member GROUP BY town_id;
--| Stage $1: it does not group by the shard key, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT town_id FROM member GROUP BY 1
--| On home
--|   SQL: SELECT "#1#"."#1#0" AS "town_id", (SELECT "#"."#0" + "#1#"."#1#0" FROM (SELECT 100 AS "#0") "#") AS "?column?" FROM (SELECT CAST(c0 AS integer) AS "#1#0" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "#1#" GROUP BY "#1#"."#1#0"
SELECT (SELECT "#"."#0" + town_id FROM (SELECT 100 AS "#0") "#"), rank() OVER (ORDER BY town_id) FROM member;
--| Stage $1: a window is not partitioned by the shard key
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT town_id FROM member
--| On home
--|   SQL: SELECT (SELECT "#"."#0" + "#1#"."#1#0" FROM (SELECT 100 AS "#0") "#") AS "?column?", rank() OVER (ORDER BY "#1#"."#1#0" ) AS "rank" FROM (SELECT CAST(c0 AS integer) AS "#1#0" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "#1#"

-- Distinct with filter keeps a domain
CREATE DOMAIN shelf_mark AS int;
SELECT array_agg(DISTINCT book::shelf_mark) FILTER (WHERE book < 4),
       pg_typeof(array_agg(DISTINCT book::shelf_mark) FILTER (WHERE book < 4))::text FROM loan;
--| Stage $1..$2: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT (SELECT book::shelf_mark WHERE book < 4), book < 4 FROM loan GROUP BY 1, 2
--| On home
--|   SQL: SELECT array_agg(DISTINCT "#"."#0" ) FILTER (WHERE "#"."#1" ) AS "array_agg", pg_typeof(array_agg(DISTINCT "#"."#0" ) FILTER (WHERE "#"."#1" ))::text AS "pg_typeof" FROM (SELECT CASE WHEN c0 IS NULL THEN (CAST('{}' AS shelf_mark[]))[1] ELSE CAST(CAST(pg_catalog.int4in(pg_catalog.textout(c0)) AS integer) AS shelf_mark) END AS "#0", CAST(c1 AS boolean) AS "#1" FROM unnest(CAST($1 AS text[]), CAST($2 AS boolean[])) shardfold_stage (c0, c1)) AS "#"
SELECT array_agg(DISTINCT 6 / town_id) FILTER (WHERE town_id <> 0), count(DISTINCT 6 / town_id) FILTER (WHERE town_id <> 0) FROM member;
--| Stage $1..$3: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT (SELECT 6 / town_id WHERE town_id <> 0), town_id <> 0, CASE WHEN town_id <> 0 THEN 6 / town_id END FROM member GROUP BY 1, 2, 3
--| On home
--|   SQL: SELECT array_agg(DISTINCT "#"."#0" ) FILTER (WHERE "#"."#1" ) AS "array_agg", count(DISTINCT "#"."#2" ) FILTER (WHERE "#"."#1" ) AS "count" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS boolean) AS "#1", CAST(c2 AS integer) AS "#2" FROM unnest(CAST($1 AS integer[]), CAST($2 AS boolean[]), CAST($3 AS integer[])) shardfold_stage (c0, c1, c2)) AS "#"

-- An average of negative zeros has no sign
SELECT avg(-(0::float8) * book)::text, sum(-(0::float8) * book)::text FROM loan;
--| Stage $1..$4: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT count((-(0::float8) * book)), sum(CAST((-(0::float8) * book) AS float8)), sum(-(0::float8) * book), count(*) FROM loan
--| On home
--|   SQL: SELECT ((0 + sum("#"."#1")) / CAST(sum("#"."#0") AS float8)) ::text AS "avg", CAST(sum("#"."#2") AS double precision) ::text AS "sum" FROM (SELECT CAST(c0 AS bigint) AS "#0", CAST(c1 AS double precision) AS "#1", CAST(c2 AS double precision) AS "#2", CAST(c3 AS bigint) AS "#3" FROM unnest(CAST($1 AS bigint[]), CAST($2 AS double precision[]), CAST($3 AS double precision[]), CAST($4 AS bigint[])) shardfold_stage (c0, c1, c2, c3)) AS "#"

-- Times merge under any offset
SET TIME ZONE 19.5;
SELECT taken AT TIME ZONE 'UTC' FROM loan ORDER BY 1 LIMIT 200;
--| Pushed down to nodes 1, 2, 3, merged in order, first 200 taken
--|   SQL: (the statement)
SET TIME ZONE -100;
SELECT (taken - interval '3000 years') AT TIME ZONE 'UTC' FROM loan ORDER BY 1 DESC LIMIT 200;
--| Pushed down to nodes 1, 2, 3, merged in order, first 200 taken
--|   SQL: (the statement)
RESET TIME ZONE;
