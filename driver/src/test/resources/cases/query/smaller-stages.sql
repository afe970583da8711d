-- Two rules that make a stage smaller: grouping before a join, and staging only the keys that are needed.
CREATE COLLATION anycase (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
-- For a server that was built without ICU.
CREATE COLLATION IF NOT EXISTS anycase FROM "C";
CREATE TABLE maker (maker_id int PRIMARY KEY, land text);
CREATE TABLE tool (tool_id int PRIMARY KEY, maker_id int, kind text, code varchar(8), brand text COLLATE anycase, size text, twin bigint, weight numeric);
CREATE TABLE hire (shop_id int NOT NULL, seq int NOT NULL, tool_id int, maker_id int, code varchar(8), brand text COLLATE anycase, days int, fee numeric, wear float8, day date, PRIMARY KEY (shop_id, seq));
CREATE TABLE shop (shop_id int PRIMARY KEY, tool_id int, name text);
CREATE TABLE wish (tool_id int, who text);
INSERT INTO maker SELECT n, 'l' || n FROM generate_series(1, 20) n;
INSERT INTO tool SELECT n, 1 + n % 20, 'k' || n % 25, 'c' || n, 'b' || n, CASE WHEN n <= 10 THEN n::text ELSE 'big' END, nullif(n % 7, 0), n % 4 FROM generate_series(1, 100) n;
INSERT INTO hire SELECT 1 + n % 11, n, nullif(n % 61, 0), 1 + n % 61 % 20, 'c' || n % 61, 'B' || n % 61, nullif(n % 9, 0), round(n % 4, n % 3), n / 8.0, date '2024-01-01' + n % 2 FROM generate_series(1, 900) n;
INSERT INTO shop SELECT n, n * 3, 's' || n FROM generate_series(1, 11) n;
INSERT INTO wish SELECT nullif(n % 70, 3), 'w' || n % 20 FROM generate_series(1, 80) n;
SELECT create_reference_table('maker');
SELECT create_reference_table('tool');
SELECT create_distributed_table('hire', 'shop_id');
SELECT create_distributed_table('shop', 'shop_id');
ANALYZE;

-- A table that must travel, and whose rows are only aggregated, is grouped on the nodes first.

-- case: a-copied-table-on-the-preserved-side
-- rows: 190
-- explain: grouped
SELECT n, count(*) FROM (SELECT t.tool_id, count(seq) FROM tool t LEFT JOIN hire h ON h.tool_id = t.tool_id AND h.code NOT LIKE '%7' GROUP BY 1) g (id, n) GROUP BY n;
-- rows: 190
SELECT kind, count(*), count(1), count(days), sum(days), sum(fee), avg(days), avg(fee), avg(wear), min(h.code), max(day), stddev(days), var_pop(wear), bit_xor(days) FROM tool LEFT JOIN hire h USING (tool_id) GROUP BY kind;
-- rows: 190
SELECT count(*), sum(days) FROM hire h FULL JOIN wish w ON w.tool_id = h.tool_id;
-- rows: 190
SELECT who, count(seq) FILTER (WHERE days > 4 OR days IS NULL), max(kind), count(DISTINCT kind) FROM wish w JOIN tool t USING (tool_id) LEFT JOIN hire h ON h.tool_id = w.tool_id GROUP BY ROLLUP (who);

-- case: two-spellings-of-one-aggregate
-- explain: grouped
SELECT count(days), count(h.days) FROM tool t LEFT JOIN hire h ON h.tool_id = t.tool_id GROUP BY kind ORDER BY count;
SELECT sum(days), sum((days)) FROM tool t LEFT JOIN hire h ON h.tool_id = t.tool_id GROUP BY kind ORDER BY sum;

-- case: partial-aggregates-hide-no-name
-- explain: grouped
SELECT "#1", count(*), sum(days) FROM tool t (tool_id, maker, "#1") LEFT JOIN hire USING (tool_id) GROUP BY 1;
-- explain: grouped
SELECT "#2", count(*), sum(days) FROM tool LEFT JOIN hire h (shop_id, seq, tool_id, "#2") USING (tool_id) GROUP BY 1;

-- case: bit-strings-that-the-join-drops-are-not-combined
CREATE TABLE mask (shop_id int, tool_id int, bits varbit);
SELECT create_distributed_table('mask', 'shop_id');
INSERT INTO mask VALUES (1, 1, '01'), (2, 1, '11'), (1, 0, '1'), (1, 0, '111');
SELECT kind, bit_and(bits), bit_xor(bits) FROM tool LEFT JOIN mask USING (tool_id) GROUP BY 1;
-- explain: grouped
SELECT kind, bit_and(days), bit_xor(days) FROM tool LEFT JOIN hire USING (tool_id) GROUP BY 1;

-- case: other-columns-become-keys
-- rows: 370
SELECT kind, day, count(*) FROM tool t LEFT JOIN hire h ON h.tool_id = t.tool_id WHERE day IS NULL OR day > '2024-01-01' GROUP BY 1, 2;
SELECT kind, sum(days), count(DISTINCT days) FROM tool t LEFT JOIN hire h ON h.tool_id = t.tool_id AND h.maker_id < t.twin GROUP BY 1;
-- explain: grouped
SELECT tool_id, (SELECT count(*) FROM hire h WHERE h.tool_id < t.twin) FROM tool t;

-- case: no-rows
SELECT count(*), count(seq), sum(days), avg(days) FROM tool t LEFT JOIN hire h ON h.tool_id = t.tool_id AND days > 99;
SELECT count(*), count(seq), sum(days) FROM tool t LEFT JOIN hire h ON h.tool_id = t.tool_id WHERE t.tool_id + 0 < days - 99;
-- explain: !grouped
SELECT count(*), count(seq) FROM maker LEFT JOIN hire ON days > 99;

-- case: aggregates-that-count-duplicates-or-padded-rows
-- explain: !grouped
SELECT kind, sum(twin), count(twin), count(seq) FROM tool t LEFT JOIN hire h USING (tool_id) GROUP BY 1;
-- explain: !grouped
SELECT kind, sum(coalesce(days, 1)) FROM tool t LEFT JOIN hire h USING (tool_id) GROUP BY 1;
-- explain: !grouped
SELECT kind, count(*) FILTER (WHERE days IS NULL) FROM tool t LEFT JOIN hire h USING (tool_id) GROUP BY 1;
-- explain: !grouped
SELECT kind, array_agg(days ORDER BY days) FROM tool t LEFT JOIN hire h USING (tool_id) GROUP BY 1;
-- explain: !grouped
SELECT kind, count(h.*) FROM tool t LEFT JOIN hire h USING (tool_id) GROUP BY 1;
-- explain: !grouped
SELECT kind, count(h.xmin) FROM tool t LEFT JOIN hire h USING (tool_id) GROUP BY 1;

-- case: equal-values-that-differ
-- explain: !grouped
SELECT fee::text, count(*) FROM tool t LEFT JOIN hire h ON h.fee = t.weight GROUP BY 1;
SELECT count(*), count(seq) FROM tool t LEFT JOIN hire h ON h.brand = t.brand;

-- case: rows-without-a-match-raise-no-error
-- explain: !grouped
SELECT sum(100 / (h.tool_id - 50)) FROM maker m LEFT JOIN hire h ON h.tool_id = m.maker_id;
-- explain: !grouped
SELECT count(seq) FILTER (WHERE 100 / (h.tool_id - 50) < -2) FROM maker m LEFT JOIN hire h ON h.tool_id = m.maker_id;

-- case: names-and-later-clauses
SELECT kind, count(seq), count(seq)::int, -sum(days), rank() OVER (ORDER BY sum(days)) FROM tool LEFT JOIN hire USING (tool_id) GROUP BY 1 HAVING count(*) > 31 ORDER BY count(hire.seq), 1 LIMIT 9;
-- explain: !grouped
SELECT DISTINCT count(seq) FROM tool LEFT JOIN hire USING (tool_id) GROUP BY kind ORDER BY count(hire.seq);
SELECT kind, (SELECT sum(h.days) FROM maker LIMIT 1) FROM tool LEFT JOIN hire h USING (tool_id) GROUP BY 1;
SELECT CASE WHEN false THEN 0 ELSE count(seq) END FROM tool LEFT JOIN hire USING (tool_id);
SELECT t.*, sum(c) FROM tool t LEFT JOIN hire h (a, c, b) ON b = t.tool_id GROUP BY t.tool_id;
SELECT count(public.hire.seq) FROM maker NATURAL LEFT JOIN public.hire GROUP BY public.hire.maker_id;

-- case: two-tables-and-one-key
SELECT kind, count(*), max(name), sum(days) FROM tool t LEFT JOIN hire h USING (tool_id) LEFT JOIN shop s USING (tool_id) GROUP BY 1;
-- nodes: 1
SELECT kind, sum(days) FROM tool t LEFT JOIN hire h ON h.tool_id = t.tool_id AND shop_id = 4 JOIN wish w ON w.tool_id = t.tool_id GROUP BY 1;

-- A stage is kept to the keys that a filtered table can ask for, and never to fewer.

-- case: a-correlated-aggregate
-- rows: 20
-- explain: needed jsonb_object_agg
SELECT tool_id, (SELECT avg(fee) FROM hire h WHERE h.tool_id = t.tool_id) FROM tool t WHERE kind = 'k3';
-- rows: 20
SELECT sum(fee) FROM hire h, tool t WHERE t.tool_id = h.tool_id AND kind = 'k3' AND days < (SELECT 0.8 * avg(days) FROM hire WHERE tool_id = t.tool_id);
-- rows: 20
-- explain: needed jsonb_object_agg
SELECT tool_id, (SELECT count(*) FROM hire h WHERE h.code = t.code AND h.maker_id = t.maker_id) FROM tool t WHERE kind LIKE 'k13%';
-- rows: 20
SELECT tool_id FROM tool t WHERE maker_id IN (SELECT maker_id FROM maker WHERE land = 'l4') AND 5 < (SELECT sum(days) FROM hire h WHERE h.tool_id = t.tool_id);
-- rows: 20
SELECT sum(fee) FROM hire h, tool t WHERE t.tool_id = h.tool_id AND kind = 'k3' AND days < (SELECT 0.8 * avg(days) FROM hire WHERE tool_id = h.tool_id);

-- case: several-keys
-- explain: needed own
SELECT t.tool_id, seq FROM tool t LEFT JOIN hire h ON h.shop_id = t.maker_id AND h.days = t.twin WHERE kind IN ('k1', 'k2', 'k3', 'k4', 'k5');
SELECT tool_id, (SELECT count(*) FROM hire h WHERE h.tool_id = t.tool_id AND h.maker_id = t.tool_id) FROM tool t WHERE kind = 'k3';
-- rows: 10
SELECT t.tool_id, n FROM tool t JOIN (SELECT tool_id, maker_id, count(*) AS n FROM hire GROUP BY 1, 2) g USING (tool_id, maker_id) WHERE kind = 'k3';
SELECT t.tool_id, seq FROM tool t LEFT JOIN hire h ON h.tool_id = t.tool_id LEFT JOIN maker m ON m.maker_id = t.twin AND h.days = t.twin WHERE kind = 'k3';

-- case: tests-and-joins
-- rows: 10
SELECT tool_id FROM tool t WHERE substr(kind, 2) = '3' AND tool_id > (SELECT min(tool_id) FROM tool) AND NOT EXISTS (SELECT FROM hire h WHERE h.tool_id = t.tool_id);
-- rows: 10
SELECT tool_id FROM tool WHERE kind = 'k3' AND tool_id IN (SELECT tool_id FROM hire);
-- rows: 50
SELECT t.tool_id, seq FROM tool t LEFT JOIN hire h ON h.tool_id = t.tool_id OR h.tool_id = t.tool_id AND days > 1 WHERE kind = 'k3';
-- rows: 10
SELECT t.tool_id, total FROM tool t JOIN (SELECT tool_id, sum(fee) AS total FROM hire GROUP BY 1) g USING (tool_id) WHERE kind = 'k3';
-- rows: 50
SELECT who, w.tool_id, seq FROM hire h RIGHT JOIN wish w ON h.tool_id = w.tool_id WHERE who = 'w3';
-- rows: 50
SELECT t.tool_id, l.seq FROM tool t, LATERAL (SELECT seq FROM hire h WHERE h.tool_id = t.tool_id ORDER BY seq LIMIT 2) l WHERE kind = 'k3';

-- case: a-filter-further-away
-- rows: 20
SELECT tool_id, (SELECT max(days) FROM hire h WHERE h.tool_id = t.tool_id) FROM tool t JOIN maker m USING (maker_id) WHERE land = 'l4';
CREATE TABLE part (part_id int, tool_id int, maker_id int, grade int);
INSERT INTO part SELECT n, n % 61, 1 + n % 61 % 20, n % 10 FROM generate_series(1, 3000) n;
ANALYZE part;
-- rows: 20
SELECT land FROM maker WHERE land = 'l4' AND maker_id IN (SELECT maker_id FROM part p WHERE grade = 3 AND 5 < (SELECT sum(days) FROM hire h WHERE h.tool_id = p.tool_id AND h.maker_id = p.maker_id));

-- case: a-table-that-is-mostly-needed-stays
-- explain: !needed
SELECT count(*) FROM tool t WHERE kind <> 'k3' AND NOT EXISTS (SELECT FROM hire h WHERE h.tool_id = t.tool_id);
-- explain: !needed jsonb_object_agg
SELECT name, (SELECT count(*) FROM hire h JOIN tool t ON t.tool_id = h.tool_id AND kind = 'k3' WHERE h.tool_id = s.tool_id) FROM shop s;

-- case: outer-joins
SELECT t.tool_id, count(seq) FROM tool t LEFT JOIN hire h ON h.tool_id = t.tool_id AND kind = 'k3' GROUP BY 1;
SELECT count(*), count(seq), count(kind) FROM (SELECT * FROM tool WHERE kind = 'k3') t FULL JOIN hire h ON h.tool_id = t.tool_id;
SELECT m.maker_id, t.tool_id, (SELECT count(*) FROM hire h WHERE h.tool_id = t.tool_id), (SELECT count(*) FROM hire h WHERE h.maker_id = m.maker_id) FROM maker m LEFT JOIN tool t ON t.maker_id = m.maker_id AND kind = 'k3';
SELECT m.maker_id, (SELECT count(*) FROM hire h WHERE h.maker_id = m.maker_id) FROM maker m LEFT JOIN tool t ON t.twin = m.maker_id WHERE t.kind IS NULL;
SELECT g.*, kind FROM (SELECT tool_id, count(*) FROM hire GROUP BY 1) g LEFT JOIN tool t ON t.tool_id = g.tool_id AND kind = 'k3';

-- case: nulls
SELECT tool_id FROM tool WHERE kind = 'k3' AND tool_id NOT IN (SELECT tool_id FROM hire);
SELECT tool_id, tool_id IN (SELECT tool_id FROM hire) FROM tool WHERE kind = 'k3';
SELECT tool_id, twin, (SELECT count(*) FROM hire h WHERE h.tool_id = t.twin) FROM tool t WHERE kind = 'k3';
SELECT tool_id, (SELECT count(*) FROM hire h WHERE h.tool_id IS NOT DISTINCT FROM t.twin) FROM tool t WHERE kind = 'k3';
SELECT tool_id, (SELECT count(*) FROM hire h WHERE h.tool_id = t.tool_id) FROM tool t WHERE kind = 'none';

-- case: rows-with-other-keys-still-count
SELECT t.tool_id FROM tool t JOIN (SELECT tool_id FROM hire ORDER BY seq LIMIT 30) h USING (tool_id) WHERE kind = 'k3';
SELECT t.tool_id, place FROM tool t JOIN (SELECT tool_id, rank() OVER (ORDER BY seq) AS place FROM hire) h USING (tool_id) WHERE kind = 'k3';
WITH g AS (SELECT tool_id, count(*) AS n FROM hire GROUP BY 1) SELECT t.tool_id, n, (SELECT sum(n) FROM g) FROM tool t JOIN g USING (tool_id) WHERE kind = 'k3';
SELECT tool_id FROM tool t WHERE kind = 'k3' OR EXISTS (SELECT FROM hire h WHERE h.tool_id = t.tool_id);

-- case: other-equalities
SELECT tool_id, (SELECT count(*) FROM hire h WHERE h.brand = t.brand) FROM tool t WHERE kind = 'k3';
SELECT tool_id, (SELECT count(*) FROM hire h WHERE h.brand = t.brand AND h.tool_id = t.tool_id) FROM tool t WHERE kind = 'k3';
SELECT tool_id, (SELECT count(*) FROM hire h WHERE h.fee = t.weight) FROM tool t WHERE kind = 'k3';

-- case: a-staged-column-keeps-its-collation-under-another-name
WITH w AS (UPDATE shop SET name = name RETURNING name AS a, ('C' || shop_id) COLLATE anycase AS b) SELECT a, (SELECT count(*) FROM hire h WHERE h.code = s.a) FROM w s (b, a);

-- case: no-new-errors
-- explain: !needed
SELECT tool_id FROM tool t WHERE tool_id <= 10 AND CASE WHEN tool_id <= 10 THEN size::int = 3 END AND EXISTS (SELECT FROM hire h WHERE h.tool_id = t.tool_id);
SELECT tool_id FROM tool t WHERE tool_id IN (SELECT maker_id FROM maker WHERE land = 'l4') AND 100 / (SELECT count(*) FROM hire h WHERE h.tool_id = t.tool_id) > 1;
-- explain: !needed
SELECT seq FROM hire h JOIN tool t USING (tool_id) WHERE kind = 'k3' AND h.tool_id IS NOT NULL AND 100 / (SELECT count(*) FROM hire o WHERE o.tool_id = h.tool_id) > 1;
-- explain: needed
SELECT seq FROM hire h JOIN tool t ON t.tool_id = h.tool_id WHERE kind = 'k3' AND t.tool_id < 60 AND 100 / (SELECT count(*) FROM hire o WHERE o.tool_id = t.tool_id) > 1;

-- case: locks-and-volatile-filters
-- explain: !needed
SELECT tool_id FROM tool t WHERE kind = 'k3' AND random() < 2 AND EXISTS (SELECT FROM hire h WHERE h.tool_id = t.tool_id);
-- explain: !needed
SELECT tool_id FROM tool t WHERE kind = 'k3' AND EXISTS (SELECT FROM hire h WHERE h.tool_id = t.tool_id) FOR UPDATE;

-- case: names-keep-their-meaning
SELECT t.*, count(seq) FROM tool t LEFT JOIN hire h ON h.tool_id = t.tool_id WHERE kind = 'k3' GROUP BY t.tool_id;
SELECT t, t.ctid IS NULL FROM tool t WHERE kind = 'k3' AND EXISTS (SELECT FROM hire h WHERE h.tool_id = t.tool_id);
SELECT a FROM tool t (a, b, c) WHERE c = 'k3' AND EXISTS (SELECT FROM hire u (x, y, c0) WHERE c0 = a);
SELECT public.tool.tool_id FROM public.tool WHERE (public.tool.kind = 'k3') AND EXISTS (SELECT FROM (hire JOIN shop USING (shop_id, tool_id)) j WHERE j.tool_id = public.tool.tool_id);
SELECT tool_id, seq FROM tool LEFT JOIN hire USING (tool_id) WHERE kind = 'k3';

-- case: writes
UPDATE shop s SET name = (SELECT count(*) FROM hire h WHERE h.tool_id = t.tool_id) FROM tool t WHERE t.tool_id = s.tool_id AND kind = 'k3' RETURNING s.*, kind;
UPDATE tool t SET kind = 'idle' WHERE kind = 'k4' AND NOT EXISTS (SELECT FROM hire h WHERE h.tool_id = t.tool_id);
INSERT INTO shop SELECT 100 + tool_id, tool_id FROM tool t WHERE kind = 'k5' AND EXISTS (SELECT FROM hire h WHERE h.tool_id = t.tool_id) RETURNING *;
WITH changed AS (UPDATE tool SET kind = 'k6' WHERE kind = 'k7') SELECT tool_id, (SELECT count(*) FROM hire h WHERE h.tool_id = t.tool_id) FROM tool t WHERE kind = 'k6';

-- case: returning-sees-the-new-value
UPDATE shop s SET tool_id = 9 FROM tool t WHERE t.tool_id = s.tool_id AND kind = 'k3' RETURNING (SELECT count(*) FROM hire h WHERE h.tool_id = s.tool_id);

-- case: each-arm-of-an-or-narrows-the-stage
-- rows: 40
SELECT seq, who FROM hire h JOIN wish w ON w.tool_id = h.tool_id WHERE (h.seq < 5 AND who <> 'w1') OR (who = 'w9' AND (h.seq = 9 OR h.seq = 70 AND who > ''));
SELECT count(*) FROM hire h JOIN wish w USING (tool_id) WHERE (h.seq < 5 AND who <> 'w1') OR who = 'w9';
SELECT count(*) FROM hire h JOIN wish w USING (tool_id) WHERE NOT ((h.seq < 5 AND who <> 'w1') OR (h.seq = 9 AND who = 'w9'));
SELECT who, seq FROM wish w LEFT JOIN hire h USING (tool_id) WHERE (h.seq IS NULL AND who = 'w3') OR (h.seq = 9 AND who = 'w9');
SELECT who, seq FROM wish w LEFT JOIN hire h ON h.tool_id = w.tool_id AND ((h.seq < 5 AND who <> 'w1') OR (h.seq = 9 AND who = 'w9'));
SELECT count(*), count(who) FROM hire h FULL JOIN wish w ON h.tool_id = w.tool_id AND ((h.seq < 5 AND who <> 'w1') OR (h.seq = 9 AND who = 'w9'));
SELECT who FROM wish w WHERE NOT EXISTS (SELECT FROM hire h WHERE (h.seq = 1 AND who = 'w1') OR (h.seq = 0 AND who = 'w2'));
SELECT count(*) FROM hire h JOIN wish w USING (tool_id) WHERE (who = 'none' AND 1 / (h.seq - 61) = 0) OR (who = 'w9' AND h.seq = 9);

-- case: columns-that-nothing-reads
-- unsent: wear
SELECT n, count(*) FROM (SELECT tool_id, count(*) AS n, max(wear) FROM hire GROUP BY tool_id) g GROUP BY n;
SELECT tool_id FROM (SELECT tool_id, 1 / (count(*) - count(*)) AS ratio FROM hire GROUP BY tool_id) g;
SELECT seq FROM (SELECT seq, 1 / (seq - 2) FROM hire ORDER BY seq LIMIT 3) g;
SELECT count(*) FROM (SELECT max(wear), 1 + 1 FROM hire) g;
SELECT count(*) FROM (SELECT seq % 5, tool_id % 2 AS odd FROM hire GROUP BY 1, odd) g;
SELECT a FROM (SELECT tool_id, sum(seq) AS total, max(seq) FROM hire GROUP BY 1 ORDER BY total, 3 LIMIT 4) g (a, b);
SELECT b FROM (SELECT tool_id, sum(seq) AS total, max(seq) FROM hire GROUP BY 1) g (a, b);
SELECT count(*) FROM (SELECT tool_id, generate_series(1, 2) FROM hire GROUP BY 1) g;
SELECT count(*) FROM (SELECT DISTINCT seq % 5, seq % 2 FROM hire) g;
SELECT who FROM (SELECT max(tool_id) AS tool_id FROM hire GROUP BY days) g NATURAL JOIN wish;
SELECT to_json(g)::text, g.count FROM (SELECT max(tool_id), count(*) FROM hire GROUP BY days) g;
SELECT g.to_json::text FROM (SELECT max(tool_id), count(*) FROM hire GROUP BY days) g;
SELECT (SELECT count(*) FROM wish WHERE tool_id < top) FROM (SELECT max(tool_id) AS top FROM hire GROUP BY days) g;
SELECT days FROM (SELECT days, seq + 1 FROM hire GROUP BY days) g;

-- case: addresses-that-a-with-entry-returns
WITH made AS (INSERT INTO hire (shop_id, seq) SELECT tool_id, -seq FROM hire WHERE seq < 60 RETURNING ctid) SELECT count(DISTINCT ctid) FROM made;

-- A staged table inherits the constants of the columns that it is joined to.

-- case: constants-carry-over-a-join
-- nodes: 1
SELECT who, name FROM wish w LEFT JOIN shop s ON s.shop_id = w.tool_id WHERE w.tool_id = 5 AND s.shop_id IS DISTINCT FROM 4;
-- rows: 15
SELECT name, seq FROM shop s LEFT JOIN hire h ON h.tool_id = s.tool_id WHERE s.tool_id = 18 AND (s.name > '' OR seq > 0) AND seq IS NULL;
-- explain: "hire"."tool_id"
SELECT who, seq FROM wish w LEFT JOIN hire ON hire.tool_id = w.tool_id WHERE w.tool_id IN (5, '6') OR w.tool_id = 7;
SELECT who, seq FROM wish w LEFT JOIN hire h ON h.tool_id = w.tool_id WHERE w.tool_id = ANY ('{5,6}');
SELECT who, seq FROM wish w LEFT JOIN hire h ON h.tool_id = w.tool_id WHERE 5 IN (w.tool_id, 5);

-- case: constants-that-say-nothing-of-the-staged-table
SELECT w.tool_id, seq FROM wish w FULL JOIN hire h ON h.tool_id = w.tool_id AND w.tool_id = 5;
SELECT w.tool_id, seq FROM wish w RIGHT JOIN hire h ON h.tool_id = w.tool_id AND w.tool_id = 5 WHERE seq < 80;
SELECT kind, seq FROM tool t LEFT JOIN hire h ON h.tool_id = t.twin WHERE t.twin IN ('3000000000', '4') OR random() < 0;
SELECT kind, seq FROM tool t LEFT JOIN hire h ON h.tool_id = t.twin WHERE t.twin IN ('3000000000', '4') AND random() < 2;
WITH h AS (SELECT tool_id, seq FROM hire) SELECT count(*), (SELECT count(*) FROM h) FROM wish w LEFT JOIN h USING (tool_id) WHERE w.tool_id = 5;
UPDATE shop s SET tool_id = 12 WHERE tool_id = 15 RETURNING (SELECT array_agg(seq ORDER BY seq) FROM hire h WHERE h.tool_id = s.tool_id);

-- case: an-index-is-asked-for-each-key
CREATE INDEX ON hire (tool_id, maker_id);
CREATE INDEX ON hire (code) WHERE days > 1;
-- explain: WHERE EXISTS "#"."#0"
SELECT tool_id FROM tool t WHERE kind = 'k3' AND NOT EXISTS (SELECT FROM hire h WHERE h.tool_id = t.tool_id AND days > 7);
-- explain: "#"."#1"
SELECT tool_id FROM tool t WHERE kind = 'k3' AND EXISTS (SELECT FROM hire h WHERE h.maker_id = t.maker_id AND h.tool_id = t.tool_id);
-- explain: "#"."#0"
SELECT tool_id FROM tool t WHERE kind = 'k3' AND EXISTS (SELECT FROM hire h WHERE h.tool_id = t.twin);

-- case: keys-that-no-index-finds-and-columns-beside-them
-- explain: needed !"#"."#0"
SELECT tool_id FROM tool t WHERE kind = 'k3' AND EXISTS (SELECT FROM hire h WHERE h.maker_id = t.maker_id);
-- explain: needed !"#"."#0"
SELECT tool_id FROM tool t WHERE kind = 'k3' AND EXISTS (SELECT FROM hire h WHERE h.code = t.code);
-- explain: needed !"#"."#0"
SELECT tool_id FROM tool t WHERE kind = 'k3' AND EXISTS (SELECT FROM hire h WHERE h.tool_id = t.tool_id AND h.days > t.twin);
