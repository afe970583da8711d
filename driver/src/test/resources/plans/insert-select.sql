CREATE TABLE reading (meter int NOT NULL, day int NOT NULL, used numeric, kind char(3), ok boolean);
SELECT create_distributed_table('reading', 'meter');
INSERT INTO reading SELECT n % 25, n, n / 4.0, 'k' || n % 2, n % 3 = 0 FROM generate_series(1, 200) n;
CREATE TABLE digest (k int, total int, label text, at date, made timestamptz DEFAULT now());
SELECT create_distributed_table('digest', 'k');
ANALYZE;

-- A carried key keeps rows on the nodes
INSERT INTO digest (k, total, label, at) SELECT meter, sum(used), NULL, '2024-02-29' FROM reading GROUP BY meter;
--| Pushed down to nodes 1, 2, 3
--|   SQL: (the statement)
SELECT count(*), sum(total), max(at), count(DISTINCT made) FROM digest;
--| Stage $1..$4: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT made, count(*), sum(total), max(at) FROM digest GROUP BY 1
--| On home
--|   SQL: SELECT CAST(coalesce(sum("#"."#1"), 0) AS bigint) AS "count", CAST(sum("#"."#2") AS bigint) AS "sum", max("#"."#3") AS "max", count(DISTINCT "#"."#0" ) AS "count" FROM (SELECT CAST(c0 AS timestamp with time zone) AS "#0", CAST(c1 AS bigint) AS "#1", CAST(c2 AS bigint) AS "#2", CAST(c3 AS date) AS "#3" FROM unnest(CAST($1 AS timestamp with time zone[]), CAST($2 AS bigint[]), CAST($3 AS bigint[]), CAST($4 AS date[])) shardfold_stage (c0, c1, c2, c3)) AS "#"
DELETE FROM digest;
--| Pushed down to nodes 1, 2, 3
--|   SQL: (the statement)
INSERT INTO digest SELECT meter, day FROM reading UNION ALL SELECT meter, 0 FROM reading;
--| Pushed down to nodes 1, 2, 3
--|   SQL: (the statement)
SELECT count(*), sum(total), count(DISTINCT made) FROM digest;
--| Stage $1..$3: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT made, count(*), sum(total) FROM digest GROUP BY 1
--| On home
--|   SQL: SELECT CAST(coalesce(sum("#"."#1"), 0) AS bigint) AS "count", CAST(sum("#"."#2") AS bigint) AS "sum", count(DISTINCT "#"."#0" ) AS "count" FROM (SELECT CAST(c0 AS timestamp with time zone) AS "#0", CAST(c1 AS bigint) AS "#1", CAST(c2 AS bigint) AS "#2" FROM unnest(CAST($1 AS timestamp with time zone[]), CAST($2 AS bigint[]), CAST($3 AS bigint[])) shardfold_stage (c0, c1, c2)) AS "#"

-- Values are assigned from their own types
INSERT INTO digest SELECT used, used, ok, '2024-03-01' FROM reading WHERE day <= 12;
--| Each new row is sent to the node of its key: its key or a default does not come from rows on that node
INSERT INTO digest SELECT day + 100, NULL, kind FROM reading WHERE day <= 3 RETURNING k, label;
--| Each new row is sent to the node of its key: its key or a default does not come from rows on that node
SELECT k, total, label, at FROM digest ORDER BY 1, 2, 3;
--| Stage $1..$4: home sorts and limits the rows of all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: (the statement)
--| On home
--|   SQL: SELECT "#"."#0" AS "k", "#"."#1" AS "total", "#"."#2" AS "label", "#"."#3" AS "at" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS integer) AS "#1", CAST(c2 AS text) AS "#2", CAST(c3 AS date) AS "#3" FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[]), CAST($3 AS text[]), CAST($4 AS date[])) shardfold_stage (c0, c1, c2, c3)) AS "#" ORDER BY "#"."#0", "#"."#1", "#"."#2"
SELECT count(*) FROM digest WHERE k = 2;
--| Routed to node 3
--|   SQL: (the statement)
INSERT INTO digest SELECT kind FROM reading;
--| Each new row is sent to the node of its key: its key or a default does not come from rows on that node
INSERT INTO digest (k) SELECT day, day FROM reading;
--| Each new row is sent to the node of its key: its key or a default does not come from rows on that node
INSERT INTO digest SELECT day FROM reading WHERE false RETURNING k, total;
--| Each new row is sent to the node of its key: its key or a default does not come from rows on that node

-- Awkward values survive the client
CREATE TYPE pair AS (a int, b text);
CREATE TABLE awkward (k text, bytes bytea, list text[], doc json, ratio float8, two pair, span interval, short varchar(2));
SELECT create_distributed_table('awkward', 'k');
INSERT INTO awkward SELECT n, '\x00ff5c', ARRAY['NULL', NULL, 'a"b\c', ''], '{"a":  1}', 1 / 3.0::float8 * n, ROW(n, 'x,y'), '-1 day 2 hours' FROM generate_series(1, 6) n;
--| Each new row is sent to the node of its key: its key or a default does not come from rows on that node
INSERT INTO awkward SELECT k || '!', bytes, list, doc, ratio, two, span FROM awkward;
--| Each new row is sent to the node of its key: its key or a default does not come from rows on that node
SELECT k, bytes, list, doc::text, ratio::text, two, span FROM awkward ORDER BY k;
--| Stage $1..$7: home sorts and limits the rows of all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: (the statement)
--| On home
--|   SQL: SELECT "#"."#0" AS "k", "#"."#1" AS "bytes", "#"."#2" AS "list", "#"."#3" AS "doc", "#"."#4" AS "ratio", "#"."#5" AS "two", "#"."#6" AS "span" FROM (SELECT CAST(c0 AS text) AS "#0", CAST(c1 AS bytea) AS "#1", CAST(shardfold.text_as(c2, CAST(NULL AS text[])) AS text[]) AS "#2", CAST(c3 AS text) AS "#3", CAST(c4 AS text) AS "#4", CAST(shardfold.text_as(c5, CAST(NULL AS pair)) AS pair) AS "#5", CAST(c6 AS interval) AS "#6" FROM unnest(CAST($1 AS text[]), CAST($2 AS bytea[]), CAST($3 AS text[]), CAST($4 AS text[]), CAST($5 AS text[]), CAST($6 AS text[]), CAST($7 AS interval[])) shardfold_stage (c0, c1, c2, c3, c4, c5, c6)) AS "#" ORDER BY "#"."#0"
SET extra_float_digits = 0;
INSERT INTO awkward (k, ratio) SELECT k || '~', ratio FROM awkward;
--| Each new row is sent to the node of its key: its key or a default does not come from rows on that node
RESET extra_float_digits;
INSERT INTO awkward (k, short) SELECT k || '?', 'abc' || k FROM awkward;
--| Each new row is sent to the node of its key: its key or a default does not come from rows on that node

-- Sequences follow the order of the query
CREATE TABLE ranked (place serial, id int GENERATED ALWAYS AS IDENTITY, meter int);
SELECT create_distributed_table('ranked', 'meter');
INSERT INTO ranked (meter) SELECT meter FROM reading GROUP BY meter ORDER BY sum(used) DESC LIMIT 9 RETURNING *;
--| Each new row is sent to the node of its key: its key or a default does not come from rows on that node
INSERT INTO ranked (id, meter) SELECT 1, meter FROM reading;
--| Each new row is sent to the node of its key: its key or a default does not come from rows on that node
INSERT INTO ranked (id, meter) OVERRIDING USER VALUE SELECT 1, n FROM generate_series(1, 4) n RETURNING *;
--| Each new row is sent to the node of its key: its key or a default does not come from rows on that node
INSERT INTO ranked (id, meter) OVERRIDING SYSTEM VALUE SELECT 1, n FROM generate_series(1, 4) n RETURNING *;
--| Each new row is sent to the node of its key: its key or a default does not come from rows on that node

-- A query does not see its own rows
INSERT INTO reading SELECT meter + 1, day FROM reading;
--| Each new row is sent to the node of its key: its key or a default does not come from rows on that node
WITH few AS (SELECT * FROM reading WHERE day < 3) INSERT INTO reading (WITH more AS (SELECT day, meter FROM few) TABLE more);
--| Each new row is sent to the node of its key: its key or a default does not come from rows on that node
WITH gone AS (DELETE FROM reading WHERE day = 7 RETURNING *) INSERT INTO reading SELECT day * 3, meter FROM gone;
--| Stage $1..$5: WITH query gone writes
--|     Run as a statement of its own: DELETE FROM reading WHERE day = 7 RETURNING *
--| Run as a statement of its own: WITH gone AS (SELECT CAST(c0 AS integer) AS "meter", CAST(c1 AS integer) AS "day", CAST(c2 AS numeric) AS "used", CAST(c3 AS character(3)) AS "kind", CAST(c4 AS boolean) AS "ok" FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[]), CAST($3 AS numeric[]), CAST($4 AS bpchar[]), CAST($5 AS boolean[])) shardfold_stage (c0, c1, c2, c3, c4)) INSERT INTO reading SELECT day * 3, meter FROM gone
SELECT count(*), sum(meter), sum(day) FROM reading;
--| Stage $1..$3: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: (the statement)
--| On home
--|   SQL: SELECT CAST(coalesce(sum("#"."#0"), 0) AS bigint) AS "count", CAST(sum("#"."#1") AS bigint) AS "sum", CAST(sum("#"."#2") AS bigint) AS "sum" FROM (SELECT CAST(c0 AS bigint) AS "#0", CAST(c1 AS bigint) AS "#1", CAST(c2 AS bigint) AS "#2" FROM unnest(CAST($1 AS bigint[]), CAST($2 AS bigint[]), CAST($3 AS bigint[])) shardfold_stage (c0, c1, c2)) AS "#"

-- A late failure leaves nothing
INSERT INTO reading SELECT nullif(day, 199), day FROM reading;
--| Each new row is sent to the node of its key: its key or a default does not come from rows on that node
SELECT count(*) FROM reading;
--| Stage $1: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: (the statement)
--| On home
--|   SQL: SELECT CAST(coalesce(sum("#"."#0"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS bigint) AS "#0" FROM unnest(CAST($1 AS bigint[])) shardfold_stage (c0)) AS "#"
