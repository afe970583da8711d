-- A table that must travel, and whose rows are only aggregated, is grouped on the nodes first.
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

-- case: other-columns-become-keys
-- rows: 370
SELECT kind, day, count(*) FROM tool t LEFT JOIN hire h ON h.tool_id = t.tool_id WHERE day IS NULL OR day > '2024-01-01' GROUP BY 1, 2;
SELECT kind, sum(days), count(DISTINCT days) FROM tool t LEFT JOIN hire h ON h.tool_id = t.tool_id AND h.maker_id < t.twin GROUP BY 1;
-- explain: grouped
SELECT tool_id, (SELECT count(*) FROM hire h WHERE h.tool_id < t.twin) FROM tool t;

-- case: no-rows
SELECT count(*), count(seq), sum(days), avg(days) FROM tool t LEFT JOIN hire h ON h.tool_id = t.tool_id AND days > 99;
SELECT count(*), count(seq), sum(days) FROM tool t LEFT JOIN hire h ON h.tool_id = t.tool_id WHERE t.tool_id + 0 < days - 99;
SELECT count(*), count(seq) FROM maker LEFT JOIN hire ON days > 99;

-- case: aggregates-that-count-duplicates-or-padded-rows
SELECT kind, sum(twin), count(twin), count(seq) FROM tool t LEFT JOIN hire h USING (tool_id) GROUP BY 1;
SELECT kind, sum(coalesce(days, 1)) FROM tool t LEFT JOIN hire h USING (tool_id) GROUP BY 1;
SELECT kind, count(*) FILTER (WHERE days IS NULL) FROM tool t LEFT JOIN hire h USING (tool_id) GROUP BY 1;
SELECT kind, array_agg(days ORDER BY days) FROM tool t LEFT JOIN hire h USING (tool_id) GROUP BY 1;
SELECT kind, count(h.*) FROM tool t LEFT JOIN hire h USING (tool_id) GROUP BY 1;
SELECT kind, count(h.xmin) FROM tool t LEFT JOIN hire h USING (tool_id) GROUP BY 1;

-- case: equal-values-that-differ
SELECT fee::text, count(*) FROM tool t LEFT JOIN hire h ON h.fee = t.weight GROUP BY 1;
SELECT count(*), count(seq) FROM tool t LEFT JOIN hire h ON h.brand = t.brand;

-- case: rows-without-a-match-raise-no-error
SELECT sum(100 / (h.tool_id - 50)) FROM maker m LEFT JOIN hire h ON h.tool_id = m.maker_id;
SELECT count(seq) FILTER (WHERE 100 / (h.tool_id - 50) < -2) FROM maker m LEFT JOIN hire h ON h.tool_id = m.maker_id;

-- case: names-and-later-clauses
SELECT kind, count(seq), count(seq)::int, -sum(days), rank() OVER (ORDER BY sum(days)) FROM tool LEFT JOIN hire USING (tool_id) GROUP BY 1 HAVING count(*) > 31 ORDER BY count(hire.seq), 1 LIMIT 9;
SELECT DISTINCT count(seq) FROM tool LEFT JOIN hire USING (tool_id) GROUP BY kind ORDER BY count(hire.seq);
SELECT kind, (SELECT sum(h.days) FROM maker LIMIT 1) FROM tool LEFT JOIN hire h USING (tool_id) GROUP BY 1;
SELECT CASE WHEN false THEN 0 ELSE count(seq) END FROM tool LEFT JOIN hire USING (tool_id);
SELECT t.*, sum(c) FROM tool t LEFT JOIN hire h (a, c, b) ON b = t.tool_id GROUP BY t.tool_id;
SELECT count(public.hire.seq) FROM maker NATURAL LEFT JOIN public.hire GROUP BY public.hire.maker_id;

-- case: two-tables-and-one-key
SELECT kind, count(*), max(name), sum(days) FROM tool t LEFT JOIN hire h USING (tool_id) LEFT JOIN shop s USING (tool_id) GROUP BY 1;
-- nodes: 1
SELECT kind, sum(days) FROM tool t LEFT JOIN hire h ON h.tool_id = t.tool_id AND shop_id = 4 JOIN wish w ON w.tool_id = t.tool_id GROUP BY 1;
