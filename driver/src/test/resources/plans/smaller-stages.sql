CREATE COLLATION anycase (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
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
ANALYZE;

-- A copied table on the preserved side
SELECT n, count(*) FROM (SELECT t.tool_id, count(seq) FROM tool t LEFT JOIN hire h ON h.tool_id = t.tool_id AND h.code NOT LIKE '%7' GROUP BY 1) g (id, n) GROUP BY n;
--| Stage $1..$2: the rest of the query needs its rows from all nodes
--|     Stage $1..$2: the rest of the query needs its rows from all nodes, so it is grouped before it travels
--|         Pushed down to nodes 1, 2, 3
--|           SQL: SELECT "h"."tool_id", count(seq) FROM hire h WHERE (h.code NOT LIKE '%7') GROUP BY "h"."tool_id"
--|     On home
--|       SQL: SELECT t.tool_id, CAST(coalesce(sum("h"."#partial 1"), 0) AS bigint) AS "count" FROM tool t LEFT JOIN (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "h" ("tool_id", "#partial 1") ON h.tool_id = t.tool_id AND true GROUP BY 1
--| On home
--|   SQL: SELECT n, count(*) FROM ( SELECT CAST(c0 AS integer) AS "tool_id", CAST(c1 AS bigint) AS "count" FROM unnest(CAST($1 AS integer[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1) ) g (id, n) GROUP BY n
SELECT kind, count(*), count(1), count(days), sum(days), sum(fee), avg(days), avg(fee), avg(wear), min(h.code), max(day), stddev(days), var_pop(wear), bit_xor(days) FROM tool LEFT JOIN hire h USING (tool_id) GROUP BY kind;
--| Stage $1..$19: the rest of the query needs its rows from all nodes, so it is grouped before it travels
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "h"."tool_id", count(*), count(1), count(days), sum(days), sum(fee), count((days)), sum((days)), count((fee)), sum((fee)), count((wear)), sum(CAST((wear) AS float8)), min(h.code), max(day), sum(CAST((days) AS numeric)), sum(CAST((days) AS numeric) * CAST((days) AS numeric)), avg((wear)), var_pop((wear)), bit_xor(days) FROM hire h GROUP BY "h"."tool_id"
--| On home
--|   SQL: SELECT kind, CAST(coalesce(sum(coalesce("h"."#partial 1", 1)), 0) AS bigint) AS "count" , CAST(coalesce(sum(coalesce("h"."#partial 2", 1)), 0) AS bigint) AS "count" , CAST(coalesce(sum("h"."#partial 3"), 0) AS bigint) AS "count" , CAST(sum("h"."#partial 4") AS bigint) AS "sum" , CAST(sum("h"."#partial 5") AS numeric) AS "sum" , (sum("h"."#partial 7") / sum("h"."#partial 6")) AS "avg" , (sum("h"."#partial 9") / sum("h"."#partial 8")) AS "avg" , ((0 + sum("h"."#partial 11")) / CAST(sum("h"."#partial 10") AS float8)) AS "avg" , min("h"."#partial 12") AS "min" , max("h"."#partial 13") AS "max" , round(sqrt(round((CASE WHEN sum("h"."#partial 6") > 1 THEN CASE WHEN (sum("h"."#partial 6") * sum("h"."#partial 15") - sum("h"."#partial 14") * sum("h"."#partial 14")) <= 0 THEN 0 ELSE (sum("h"."#partial 6") * sum("h"."#partial 15") - sum("h"."#partial 14") * sum("h"."#partial 14")) / (sum("h"."#partial 6") * (sum("h"."#partial 6") - 1)) END END), coalesce(scale((CASE WHEN sum("h"."#partial 6") > 1 THEN CASE WHEN (sum("h"."#partial 6") * sum("h"."#partial 15") - sum("h"."#partial 14") * sum("h"."#partial 14")) <= 0 THEN 0 ELSE (sum("h"."#partial 6") * sum("h"."#partial 15") - sum("h"."#partial 14") * sum("h"."#partial 14")) / (sum("h"."#partial 6") * (sum("h"."#partial 6") - 1)) END END)), 0) + 30)), coalesce(scale((CASE WHEN sum("h"."#partial 6") > 1 THEN CASE WHEN (sum("h"."#partial 6") * sum("h"."#partial 15") - sum("h"."#partial 14") * sum("h"."#partial 14")) <= 0 THEN 0 ELSE (sum("h"."#partial 6") * sum("h"."#partial 15") - sum("h"."#partial 14") * sum("h"."#partial 14")) / (sum("h"."#partial 6") * (sum("h"."#partial 6") - 1)) END END)), 0)) AS "stddev" , CAST((CASE WHEN sum("h"."#partial 10") > 0 THEN CASE WHEN (sum("h"."#partial 10") * sum("h"."#partial 10" * (CAST(pg_catalog.numeric_in(pg_catalog.textout(CAST("h"."#partial 17" AS text)), 0, -1) AS numeric) + CAST(pg_catalog.numeric_in(pg_catalog.textout(CAST("h"."#partial 16" AS text)), 0, -1) AS numeric) * CAST(pg_catalog.numeric_in(pg_catalog.textout(CAST("h"."#partial 16" AS text)), 0, -1) AS numeric))) - sum("h"."#partial 10" * CAST(pg_catalog.numeric_in(pg_catalog.textout(CAST("h"."#partial 16" AS text)), 0, -1) AS numeric)) * sum("h"."#partial 10" * CAST(pg_catalog.numeric_in(pg_catalog.textout(CAST("h"."#partial 16" AS text)), 0, -1) AS numeric))) <= 0 THEN 0 ELSE (sum("h"."#partial 10") * sum("h"."#partial 10" * (CAST(pg_catalog.numeric_in(pg_catalog.textout(CAST("h"."#partial 17" AS text)), 0, -1) AS numeric) + CAST(pg_catalog.numeric_in(pg_catalog.textout(CAST("h"."#partial 16" AS text)), 0, -1) AS numeric) * CAST(pg_catalog.numeric_in(pg_catalog.textout(CAST("h"."#partial 16" AS text)), 0, -1) AS numeric))) - sum("h"."#partial 10" * CAST(pg_catalog.numeric_in(pg_catalog.textout(CAST("h"."#partial 16" AS text)), 0, -1) AS numeric)) * sum("h"."#partial 10" * CAST(pg_catalog.numeric_in(pg_catalog.textout(CAST("h"."#partial 16" AS text)), 0, -1) AS numeric))) / (sum("h"."#partial 10") * (sum("h"."#partial 10") - 0)) END END) AS float8) AS "var_pop" , bit_xor("h"."#partial 18") AS "bit_xor" FROM tool LEFT JOIN (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bigint) AS "#1", CAST(c2 AS bigint) AS "#2", CAST(c3 AS bigint) AS "#3", CAST(c4 AS bigint) AS "#4", CAST(c5 AS numeric) AS "#5", CAST(c6 AS bigint) AS "#6", CAST(c7 AS bigint) AS "#7", CAST(c8 AS bigint) AS "#8", CAST(c9 AS numeric) AS "#9", CAST(c10 AS bigint) AS "#10", CAST(c11 AS double precision) AS "#11", CAST(c12 AS text) AS "#12", CAST(c13 AS date) AS "#13", CAST(c14 AS numeric) AS "#14", CAST(c15 AS numeric) AS "#15", CAST(c16 AS double precision) AS "#16", CAST(c17 AS double precision) AS "#17", CAST(c18 AS integer) AS "#18" FROM unnest(CAST($1 AS integer[]), CAST($2 AS bigint[]), CAST($3 AS bigint[]), CAST($4 AS bigint[]), CAST($5 AS bigint[]), CAST($6 AS numeric[]), CAST($7 AS bigint[]), CAST($8 AS bigint[]), CAST($9 AS bigint[]), CAST($10 AS numeric[]), CAST($11 AS bigint[]), CAST($12 AS double precision[]), CAST($13 AS text[]), CAST($14 AS date[]), CAST($15 AS numeric[]), CAST($16 AS numeric[]), CAST($17 AS double precision[]), CAST($18 AS double precision[]), CAST($19 AS integer[])) shardfold_stage (c0, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10, c11, c12, c13, c14, c15, c16, c17, c18)) AS "h" ("tool_id", "#partial 1", "#partial 2", "#partial 3", "#partial 4", "#partial 5", "#partial 6", "#partial 7", "#partial 8", "#partial 9", "#partial 10", "#partial 11", "#partial 12", "#partial 13", "#partial 14", "#partial 15", "#partial 16", "#partial 17", "#partial 18") USING (tool_id) GROUP BY kind
SELECT count(*), sum(days) FROM hire h FULL JOIN wish w ON w.tool_id = h.tool_id;
--| Stage $1..$3: the rest of the query needs its rows from all nodes, so it is grouped before it travels
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "h"."tool_id", count(*), sum(days) FROM hire h GROUP BY "h"."tool_id"
--| On home
--|   SQL: SELECT CAST(coalesce(sum(coalesce("h"."#partial 1", 1)), 0) AS bigint) AS "count" , CAST(sum("h"."#partial 2") AS bigint) AS "sum" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bigint) AS "#1", CAST(c2 AS bigint) AS "#2" FROM unnest(CAST($1 AS integer[]), CAST($2 AS bigint[]), CAST($3 AS bigint[])) shardfold_stage (c0, c1, c2)) AS "h" ("tool_id", "#partial 1", "#partial 2") FULL JOIN wish w ON w.tool_id = h.tool_id
SELECT who, count(seq) FILTER (WHERE days > 4 OR days IS NULL), max(kind), count(DISTINCT kind) FROM wish w JOIN tool t USING (tool_id) LEFT JOIN hire h ON h.tool_id = w.tool_id GROUP BY ROLLUP (who);
--| Stage $1..$2: the rest of the query needs its rows from all nodes, so it is grouped before it travels
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "h"."tool_id", count(seq) FILTER (WHERE days > 4 OR days IS NULL) FROM hire h GROUP BY "h"."tool_id"
--| On home
--|   SQL: SELECT who, CAST(coalesce(sum("h"."#partial 1"), 0) AS bigint) AS "count" , max(kind), count(DISTINCT kind) FROM wish w JOIN tool t USING (tool_id) LEFT JOIN (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "h" ("tool_id", "#partial 1") ON h.tool_id = w.tool_id GROUP BY ROLLUP (who)

-- Two spellings of one aggregate
SELECT count(days), count(h.days) FROM tool t LEFT JOIN hire h ON h.tool_id = t.tool_id GROUP BY kind ORDER BY count;
--| Stage $1..$2: the rest of the query needs its rows from all nodes, so it is grouped before it travels
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "h"."tool_id", count(days) FROM hire h GROUP BY "h"."tool_id"
--| On home
--|   SQL: SELECT CAST(coalesce(sum("h"."#partial 1"), 0) AS bigint) AS "count" , CAST(coalesce(sum("h"."#partial 1"), 0) AS bigint) AS "count" FROM tool t LEFT JOIN (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "h" ("tool_id", "#partial 1") ON h.tool_id = t.tool_id GROUP BY kind ORDER BY count
SELECT sum(days), sum((days)) FROM tool t LEFT JOIN hire h ON h.tool_id = t.tool_id GROUP BY kind ORDER BY sum;
--| Stage $1..$2: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "h"."tool_id", "h"."days" FROM hire h
--| On home
--|   SQL: SELECT sum(days), sum((days)) FROM tool t LEFT JOIN (SELECT CAST(c0 AS integer) AS "tool_id", CAST(c1 AS integer) AS "days" FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[])) shardfold_stage (c0, c1)) AS "h" ON h.tool_id = t.tool_id GROUP BY kind ORDER BY sum

-- Partial aggregates hide no name
SELECT "#1", count(*), sum(days) FROM tool t (tool_id, maker, "#1") LEFT JOIN hire USING (tool_id) GROUP BY 1;
--| Stage $1..$3: the rest of the query needs its rows from all nodes, so it is grouped before it travels
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "hire"."tool_id", count(*), sum(days) FROM hire GROUP BY "hire"."tool_id"
--| On home
--|   SQL: SELECT "#1", CAST(coalesce(sum(coalesce("hire"."#1#partial 1", 1)), 0) AS bigint) AS "count" , CAST(sum("hire"."#1#partial 2") AS bigint) AS "sum" FROM tool t (tool_id, maker, "#1") LEFT JOIN (SELECT CAST(c0 AS integer) AS "#1#0", CAST(c1 AS bigint) AS "#1#1", CAST(c2 AS bigint) AS "#1#2" FROM unnest(CAST($1 AS integer[]), CAST($2 AS bigint[]), CAST($3 AS bigint[])) shardfold_stage (c0, c1, c2)) AS "hire" ("tool_id", "#1#partial 1", "#1#partial 2") USING (tool_id) GROUP BY 1
SELECT "#2", count(*), sum(days) FROM tool LEFT JOIN hire h (shop_id, seq, tool_id, "#2") USING (tool_id) GROUP BY 1;
--| Stage $1..$4: the rest of the query needs its rows from all nodes, so it is grouped before it travels
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "h"."tool_id", "h"."#2", count(*), sum(days) FROM hire h (shop_id, seq, tool_id, "#2") GROUP BY "h"."tool_id", "h"."#2"
--| On home
--|   SQL: SELECT "#2", CAST(coalesce(sum(coalesce("h"."#1#partial 1", 1)), 0) AS bigint) AS "count" , CAST(sum("h"."#1#partial 2") AS bigint) AS "sum" FROM tool LEFT JOIN (SELECT CAST(c0 AS integer) AS "#1#0", CAST(c1 AS integer) AS "#1#1", CAST(c2 AS bigint) AS "#1#2", CAST(c3 AS bigint) AS "#1#3" FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[]), CAST($3 AS bigint[]), CAST($4 AS bigint[])) shardfold_stage (c0, c1, c2, c3)) AS "h" ("tool_id", "#2", "#1#partial 1", "#1#partial 2") USING (tool_id) GROUP BY 1

-- Bit strings that the join drops are not combined
CREATE TABLE mask (shop_id int, tool_id int, bits varbit);
SELECT create_distributed_table('mask', 'shop_id');
INSERT INTO mask VALUES (1, 1, '01'), (2, 1, '11'), (1, 0, '1'), (1, 0, '111');
--| Each new row is sent to the node of its key: the rows go to nodes 2, 3
SELECT kind, bit_and(bits), bit_xor(bits) FROM tool LEFT JOIN mask USING (tool_id) GROUP BY 1;
--| Stage $1..$2: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "mask"."tool_id", "mask"."bits" FROM mask
--| On home
--|   SQL: SELECT kind, bit_and(bits), bit_xor(bits) FROM tool LEFT JOIN (SELECT CAST(c0 AS integer) AS "tool_id", CAST(c1 AS bit varying) AS "bits" FROM unnest(CAST($1 AS integer[]), CAST($2 AS bit varying[])) shardfold_stage (c0, c1)) AS "mask" USING (tool_id) GROUP BY 1
SELECT kind, bit_and(days), bit_xor(days) FROM tool LEFT JOIN hire USING (tool_id) GROUP BY 1;
--| Stage $1..$3: the rest of the query needs its rows from all nodes, so it is grouped before it travels
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "hire"."tool_id", bit_and(days), bit_xor(days) FROM hire GROUP BY "hire"."tool_id"
--| On home
--|   SQL: SELECT kind, bit_and("hire"."#partial 1") AS "bit_and" , bit_xor("hire"."#partial 2") AS "bit_xor" FROM tool LEFT JOIN (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS integer) AS "#1", CAST(c2 AS integer) AS "#2" FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[]), CAST($3 AS integer[])) shardfold_stage (c0, c1, c2)) AS "hire" ("tool_id", "#partial 1", "#partial 2") USING (tool_id) GROUP BY 1

-- Other columns become keys
SELECT kind, day, count(*) FROM tool t LEFT JOIN hire h ON h.tool_id = t.tool_id WHERE day IS NULL OR day > '2024-01-01' GROUP BY 1, 2;
--| Stage $1..$3: the rest of the query needs its rows from all nodes, so it is grouped before it travels
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "h"."tool_id", "h"."day", count(*) FROM hire h GROUP BY "h"."tool_id", "h"."day"
--| On home
--|   SQL: SELECT kind, day, CAST(coalesce(sum(coalesce("h"."#partial 1", 1)), 0) AS bigint) AS "count" FROM tool t LEFT JOIN (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS date) AS "#1", CAST(c2 AS bigint) AS "#2" FROM unnest(CAST($1 AS integer[]), CAST($2 AS date[]), CAST($3 AS bigint[])) shardfold_stage (c0, c1, c2)) AS "h" ("tool_id", "day", "#partial 1") ON h.tool_id = t.tool_id WHERE day IS NULL OR day > '2024-01-01' GROUP BY 1, 2
SELECT kind, sum(days), count(DISTINCT days) FROM tool t LEFT JOIN hire h ON h.tool_id = t.tool_id AND h.maker_id < t.twin GROUP BY 1;
--| Stage $1..$4: the rest of the query needs its rows from all nodes, so it is grouped before it travels
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "h"."tool_id", "h"."maker_id", "h"."days", sum(days) FROM hire h GROUP BY "h"."tool_id", "h"."maker_id", "h"."days"
--| On home
--|   SQL: SELECT kind, CAST(sum("h"."#partial 1") AS bigint) AS "sum" , count(DISTINCT days) FROM tool t LEFT JOIN (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS integer) AS "#1", CAST(c2 AS integer) AS "#2", CAST(c3 AS bigint) AS "#3" FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[]), CAST($3 AS integer[]), CAST($4 AS bigint[])) shardfold_stage (c0, c1, c2, c3)) AS "h" ("tool_id", "maker_id", "days", "#partial 1") ON h.tool_id = t.tool_id AND h.maker_id < t.twin GROUP BY 1
SELECT tool_id, (SELECT count(*) FROM hire h WHERE h.tool_id < t.twin) FROM tool t;
--| Stage $1..$2: the rest of the query needs its rows from all nodes, so it is grouped before it travels
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "h"."tool_id", count(*) FROM hire h GROUP BY "h"."tool_id"
--| On home
--|   SQL: SELECT tool_id, (SELECT CAST(coalesce(sum(coalesce("h"."#partial 1", 1)), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "h" ("tool_id", "#partial 1") WHERE h.tool_id < t.twin) FROM tool t

-- No rows
SELECT count(*), count(seq), sum(days), avg(days) FROM tool t LEFT JOIN hire h ON h.tool_id = t.tool_id AND days > 99;
--| Stage $1..$6: the rest of the query needs its rows from all nodes, so it is grouped before it travels
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "h"."tool_id", count(*), count(seq), sum(days), count((days)), sum((days)) FROM hire h WHERE (days > 99) GROUP BY "h"."tool_id"
--| On home
--|   SQL: SELECT CAST(coalesce(sum(coalesce("h"."#partial 1", 1)), 0) AS bigint) AS "count" , CAST(coalesce(sum("h"."#partial 2"), 0) AS bigint) AS "count" , CAST(sum("h"."#partial 3") AS bigint) AS "sum" , (sum("h"."#partial 5") / sum("h"."#partial 4")) AS "avg" FROM tool t LEFT JOIN (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bigint) AS "#1", CAST(c2 AS bigint) AS "#2", CAST(c3 AS bigint) AS "#3", CAST(c4 AS bigint) AS "#4", CAST(c5 AS bigint) AS "#5" FROM unnest(CAST($1 AS integer[]), CAST($2 AS bigint[]), CAST($3 AS bigint[]), CAST($4 AS bigint[]), CAST($5 AS bigint[]), CAST($6 AS bigint[])) shardfold_stage (c0, c1, c2, c3, c4, c5)) AS "h" ("tool_id", "#partial 1", "#partial 2", "#partial 3", "#partial 4", "#partial 5") ON h.tool_id = t.tool_id AND true
SELECT count(*), count(seq), sum(days) FROM tool t LEFT JOIN hire h ON h.tool_id = t.tool_id WHERE t.tool_id + 0 < days - 99;
--| Stage $1..$5: the rest of the query needs its rows from all nodes, so it is grouped before it travels
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "h"."tool_id", "h"."days", count(*), count(seq), sum(days) FROM hire h GROUP BY "h"."tool_id", "h"."days"
--| On home
--|   SQL: SELECT CAST(coalesce(sum(coalesce("h"."#partial 1", 1)), 0) AS bigint) AS "count" , CAST(coalesce(sum("h"."#partial 2"), 0) AS bigint) AS "count" , CAST(sum("h"."#partial 3") AS bigint) AS "sum" FROM tool t LEFT JOIN (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS integer) AS "#1", CAST(c2 AS bigint) AS "#2", CAST(c3 AS bigint) AS "#3", CAST(c4 AS bigint) AS "#4" FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[]), CAST($3 AS bigint[]), CAST($4 AS bigint[]), CAST($5 AS bigint[])) shardfold_stage (c0, c1, c2, c3, c4)) AS "h" ("tool_id", "days", "#partial 1", "#partial 2", "#partial 3") ON h.tool_id = t.tool_id WHERE t.tool_id + 0 < days - 99
SELECT count(*), count(seq) FROM maker LEFT JOIN hire ON days > 99;
--| Stage $1: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "hire"."seq" FROM hire WHERE (days > 99)
--| On home
--|   SQL: SELECT count(*), count(seq) FROM maker LEFT JOIN (SELECT CAST(c0 AS integer) AS "seq" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "hire" ON true

-- Aggregates that count duplicates or padded rows
SELECT kind, sum(twin), count(twin), count(seq) FROM tool t LEFT JOIN hire h USING (tool_id) GROUP BY 1;
--| Stage $1..$2: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "h"."seq", "h"."tool_id" FROM hire h
--| On home
--|   SQL: SELECT kind, sum(twin), count(twin), count(seq) FROM tool t LEFT JOIN (SELECT CAST(c0 AS integer) AS "seq", CAST(c1 AS integer) AS "tool_id" FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[])) shardfold_stage (c0, c1)) AS "h" USING (tool_id) GROUP BY 1
SELECT kind, sum(coalesce(days, 1)) FROM tool t LEFT JOIN hire h USING (tool_id) GROUP BY 1;
--| Stage $1..$2: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "h"."tool_id", "h"."days" FROM hire h
--| On home
--|   SQL: SELECT kind, sum(coalesce(days, 1)) FROM tool t LEFT JOIN (SELECT CAST(c0 AS integer) AS "tool_id", CAST(c1 AS integer) AS "days" FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[])) shardfold_stage (c0, c1)) AS "h" USING (tool_id) GROUP BY 1
SELECT kind, count(*) FILTER (WHERE days IS NULL) FROM tool t LEFT JOIN hire h USING (tool_id) GROUP BY 1;
--| Stage $1..$2: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "h"."tool_id", "h"."days" FROM hire h
--| On home
--|   SQL: SELECT kind, count(*) FILTER (WHERE days IS NULL) FROM tool t LEFT JOIN (SELECT CAST(c0 AS integer) AS "tool_id", CAST(c1 AS integer) AS "days" FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[])) shardfold_stage (c0, c1)) AS "h" USING (tool_id) GROUP BY 1
SELECT kind, array_agg(days ORDER BY days) FROM tool t LEFT JOIN hire h USING (tool_id) GROUP BY 1;
--| Stage $1..$2: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "h"."tool_id", "h"."days" FROM hire h
--| On home
--|   SQL: SELECT kind, array_agg(days ORDER BY days) FROM tool t LEFT JOIN (SELECT CAST(c0 AS integer) AS "tool_id", CAST(c1 AS integer) AS "days" FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[])) shardfold_stage (c0, c1)) AS "h" USING (tool_id) GROUP BY 1
SELECT kind, count(h.*) FROM tool t LEFT JOIN hire h USING (tool_id) GROUP BY 1;
--| Stage $1: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT COALESCE("h".*) FROM hire h
--| On home
--|   SQL: SELECT kind, count(h.*) FROM tool t LEFT JOIN unnest(CAST($1 AS hire[])) AS "h" ("shop_id", "seq", "tool_id", "maker_id", "code", "brand", "days", "fee", "wear", "day") USING (tool_id) GROUP BY 1
SELECT kind, count(h.xmin) FROM tool t LEFT JOIN hire h USING (tool_id) GROUP BY 1;
--| Stage $1..$2: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "h"."tool_id", "h"."xmin" FROM hire h
--| On home
--|   SQL: SELECT kind, count(h.xmin) FROM tool t LEFT JOIN (SELECT CAST(c0 AS integer) AS "tool_id", CAST(c1 AS xid) AS "xmin" FROM unnest(CAST($1 AS integer[]), CAST($2 AS xid[])) shardfold_stage (c0, c1)) AS "h" USING (tool_id) GROUP BY 1

-- Equal values that differ
SELECT fee::text, count(*) FROM tool t LEFT JOIN hire h ON h.fee = t.weight GROUP BY 1;
--| Stage $1: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "h"."fee" FROM hire h
--| On home
--|   SQL: SELECT fee::text, count(*) FROM tool t LEFT JOIN (SELECT CAST(c0 AS numeric) AS "fee" FROM unnest(CAST($1 AS numeric[])) shardfold_stage (c0)) AS "h" ON h.fee = t.weight GROUP BY 1
SELECT count(*), count(seq) FROM tool t LEFT JOIN hire h ON h.brand = t.brand;
--| Stage $1..$2: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "h"."seq", "h"."brand" FROM hire h
--| On home
--|   SQL: SELECT count(*), count(seq) FROM tool t LEFT JOIN (SELECT CAST(c0 AS integer) AS "seq", CAST(c1 AS text) COLLATE anycase AS "brand" FROM unnest(CAST($1 AS integer[]), CAST($2 AS text[])) shardfold_stage (c0, c1)) AS "h" ON h.brand = t.brand

-- Rows without a match raise no error
SELECT sum(100 / (h.tool_id - 50)) FROM maker m LEFT JOIN hire h ON h.tool_id = m.maker_id;
--| Stage $1: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "h"."tool_id" FROM hire h
--| On home
--|   SQL: SELECT sum(100 / (h.tool_id - 50)) FROM maker m LEFT JOIN (SELECT CAST(c0 AS integer) AS "tool_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "h" ON h.tool_id = m.maker_id
SELECT count(seq) FILTER (WHERE 100 / (h.tool_id - 50) < -2) FROM maker m LEFT JOIN hire h ON h.tool_id = m.maker_id;
--| Stage $1..$2: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "h"."seq", "h"."tool_id" FROM hire h
--| On home
--|   SQL: SELECT count(seq) FILTER (WHERE 100 / (h.tool_id - 50) < -2) FROM maker m LEFT JOIN (SELECT CAST(c0 AS integer) AS "seq", CAST(c1 AS integer) AS "tool_id" FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[])) shardfold_stage (c0, c1)) AS "h" ON h.tool_id = m.maker_id

-- Names and later clauses
SELECT kind, count(seq), count(seq)::int, -sum(days), rank() OVER (ORDER BY sum(days)) FROM tool LEFT JOIN hire USING (tool_id) GROUP BY 1 HAVING count(*) > 31 ORDER BY count(hire.seq), 1 LIMIT 9;
--| Stage $1..$4: the rest of the query needs its rows from all nodes, so it is grouped before it travels
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "hire"."tool_id", count(seq), sum(days), count(*) FROM hire GROUP BY "hire"."tool_id"
--| On home
--|   SQL: SELECT kind, CAST(coalesce(sum("hire"."#partial 1"), 0) AS bigint) AS "count" , CAST(coalesce(sum("hire"."#partial 1"), 0) AS bigint) ::int AS "count" , - CAST(sum("hire"."#partial 2") AS bigint) , rank() OVER (ORDER BY CAST(sum("hire"."#partial 2") AS bigint) ) AS "rank" FROM tool LEFT JOIN (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bigint) AS "#1", CAST(c2 AS bigint) AS "#2", CAST(c3 AS bigint) AS "#3" FROM unnest(CAST($1 AS integer[]), CAST($2 AS bigint[]), CAST($3 AS bigint[]), CAST($4 AS bigint[])) shardfold_stage (c0, c1, c2, c3)) AS "hire" ("tool_id", "#partial 1", "#partial 2", "#partial 3") USING (tool_id) GROUP BY 1 HAVING CAST(coalesce(sum(coalesce("hire"."#partial 3", 1)), 0) AS bigint) > 31 ORDER BY CAST(coalesce(sum("hire"."#partial 1"), 0) AS bigint) , 1 LIMIT 9
SELECT DISTINCT count(seq) FROM tool LEFT JOIN hire USING (tool_id) GROUP BY kind ORDER BY count(hire.seq);
--| Stage $1..$2: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "hire"."seq", "hire"."tool_id" FROM hire
--| On home
--|   SQL: SELECT DISTINCT count(seq) FROM tool LEFT JOIN (SELECT CAST(c0 AS integer) AS "seq", CAST(c1 AS integer) AS "tool_id" FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[])) shardfold_stage (c0, c1)) AS "hire" USING (tool_id) GROUP BY kind ORDER BY count(hire.seq)
SELECT kind, (SELECT sum(h.days) FROM maker LIMIT 1) FROM tool LEFT JOIN hire h USING (tool_id) GROUP BY 1;
--| Stage $1..$2: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "h"."tool_id", "h"."days" FROM hire h
--| On home
--|   SQL: SELECT kind, (SELECT sum(h.days) FROM maker LIMIT 1) FROM tool LEFT JOIN (SELECT CAST(c0 AS integer) AS "tool_id", CAST(c1 AS integer) AS "days" FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[])) shardfold_stage (c0, c1)) AS "h" USING (tool_id) GROUP BY 1
SELECT CASE WHEN false THEN 0 ELSE count(seq) END FROM tool LEFT JOIN hire USING (tool_id);
--| Stage $1..$2: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "hire"."seq", "hire"."tool_id" FROM hire
--| On home
--|   SQL: SELECT CASE WHEN false THEN 0 ELSE count(seq) END FROM tool LEFT JOIN (SELECT CAST(c0 AS integer) AS "seq", CAST(c1 AS integer) AS "tool_id" FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[])) shardfold_stage (c0, c1)) AS "hire" USING (tool_id)
SELECT t.*, sum(c) FROM tool t LEFT JOIN hire h (a, c, b) ON b = t.tool_id GROUP BY t.tool_id;
--| Stage $1..$2: the rest of the query needs its rows from all nodes, so it is grouped before it travels
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "h"."b", sum(c) FROM hire h (a, c, b) GROUP BY "h"."b"
--| On home
--|   SQL: SELECT t.*, CAST(sum("h"."#partial 1") AS bigint) AS "sum" FROM tool t LEFT JOIN (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "h" ("b", "#partial 1") ON b = t.tool_id GROUP BY t.tool_id, "t"."maker_id" , "t"."kind" , "t"."code" , "t"."brand" , "t"."size" , "t"."twin" , "t"."weight"
SELECT count(public.hire.seq) FROM maker NATURAL LEFT JOIN public.hire GROUP BY public.hire.maker_id;
--| Stage $1..$2: the rest of the query needs its rows from all nodes, so it is grouped before it travels
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "hire"."maker_id", count(public.hire.seq) FROM public.hire GROUP BY "hire"."maker_id"
--| On home
--|   SQL: SELECT CAST(coalesce(sum("hire"."#partial 1"), 0) AS bigint) AS "count" FROM maker NATURAL LEFT JOIN (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "hire" ("maker_id", "#partial 1") GROUP BY "hire"."maker_id"

-- Two tables and one key
SELECT kind, count(*), max(name), sum(days) FROM tool t LEFT JOIN hire h USING (tool_id) LEFT JOIN shop s USING (tool_id) GROUP BY 1;
--| Stage $1..$3: the rest of the query needs its rows from all nodes, so it is grouped before it travels
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "h"."tool_id", count(*), sum(days) FROM hire h GROUP BY "h"."tool_id"
--| Stage $4..$5: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "s"."tool_id", "s"."name" FROM shop s
--| On home
--|   SQL: SELECT kind, CAST(coalesce(sum(coalesce("h"."#partial 1", 1)), 0) AS bigint) AS "count" , max(name), CAST(sum("h"."#partial 2") AS bigint) AS "sum" FROM tool t LEFT JOIN (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bigint) AS "#1", CAST(c2 AS bigint) AS "#2" FROM unnest(CAST($1 AS integer[]), CAST($2 AS bigint[]), CAST($3 AS bigint[])) shardfold_stage (c0, c1, c2)) AS "h" ("tool_id", "#partial 1", "#partial 2") USING (tool_id) LEFT JOIN (SELECT CAST(c0 AS integer) AS "tool_id", CAST(c1 AS text) AS "name" FROM unnest(CAST($4 AS integer[]), CAST($5 AS text[])) shardfold_stage (c0, c1)) AS "s" USING (tool_id) GROUP BY 1
SELECT kind, sum(days) FROM tool t LEFT JOIN hire h ON h.tool_id = t.tool_id AND shop_id = 4 JOIN wish w ON w.tool_id = t.tool_id GROUP BY 1;
--| Stage $1..$2: the rest of the query needs its rows from all nodes, so it is grouped before it travels
--|     Routed to node 3
--|       SQL: SELECT "h"."tool_id", sum(days) FROM hire h WHERE (shop_id = 4) GROUP BY "h"."tool_id"
--| On home
--|   SQL: SELECT kind, CAST(sum("h"."#partial 1") AS bigint) AS "sum" FROM tool t LEFT JOIN (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "h" ("tool_id", "#partial 1") ON h.tool_id = t.tool_id AND true JOIN wish w ON w.tool_id = t.tool_id GROUP BY 1

-- A correlated aggregate
SELECT tool_id, (SELECT avg(fee) FROM hire h WHERE h.tool_id = t.tool_id) FROM tool t WHERE kind = 'k3';
--| Stage $1: the few rows of tool tell which rows of hire are needed
--|     On home
--|       SQL: SELECT "t"."tool_id" FROM tool t WHERE (kind = 'k3')
--| Stage $2: the rest of the query needs its rows from all nodes
--|     Stage $2..$3: it does not group by the shard key
--|         Stage $2..$4: it does not group by the shard key, so home combines the nodes' partial aggregates
--|             Pushed down to nodes 1, 2, 3
--|               SQL: SELECT h.tool_id, count((fee)), sum((fee)) FROM hire h WHERE h.tool_id IS NOT NULL AND (("h"."tool_id") IN (SELECT CAST(c0 AS integer) AS "tool_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0))) GROUP BY 1
--|         On home
--|           SQL: SELECT CAST(ROW( "#"."#0" ) AS text) AS "row", ARRAY[CAST( (sum("#"."#2") / sum("#"."#1")) AS text)] AS "array" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bigint) AS "#1", CAST(c2 AS numeric) AS "#2" FROM unnest(CAST($2 AS integer[]), CAST($3 AS bigint[]), CAST($4 AS numeric[])) shardfold_stage (c0, c1, c2)) AS "#" GROUP BY "#"."#0"
--|     On home
--|       SQL: SELECT jsonb_object_agg(key, value) FROM ( SELECT CAST(c0 AS text) AS "row", CAST(shardfold.text_as(c1, CAST(NULL AS text[])) AS text[]) AS "array" FROM unnest(CAST($2 AS text[]), CAST($3 AS text[])) shardfold_stage (c0, c1) ) AS groups (key, value)
--| On home
--|   SQL: SELECT tool_id, (SELECT CAST(pg_catalog.numeric_in(pg_catalog.textout("#found" ->> 0), 0, -1) AS numeric) AS "avg" FROM (SELECT ( SELECT CAST(c0 AS jsonb) AS "jsonb_object_agg" FROM unnest(CAST($2 AS jsonb[])) shardfold_stage (c0) ) -> CAST(ROW(t.tool_id) AS text) OFFSET 0) AS "#found" ("#found") ) FROM (SELECT CAST(c0 AS integer) AS "tool_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "t" WHERE true
SELECT sum(fee) FROM hire h, tool t WHERE t.tool_id = h.tool_id AND kind = 'k3' AND days < (SELECT 0.8 * avg(days) FROM hire WHERE tool_id = t.tool_id);
--| Stage $1: the few rows of tool tell which rows of hire are needed
--|     On home
--|       SQL: SELECT "t"."tool_id" FROM tool t WHERE (kind = 'k3')
--| Stage $2: hire is not joined to the rest on its shard key
--|     Stage $2..$3: it does not group by the shard key
--|         Stage $2..$4: it does not group by the shard key, so home combines the nodes' partial aggregates
--|             Pushed down to nodes 1, 2, 3
--|               SQL: SELECT tool_id, count((days)), sum((days)) FROM hire WHERE tool_id IS NOT NULL AND (("hire"."tool_id") IN (SELECT CAST(c0 AS integer) AS "tool_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0))) GROUP BY 1
--|         On home
--|           SQL: SELECT CAST(ROW( "#"."#0" ) AS text) AS "row", ARRAY[CAST( (sum("#"."#2") / sum("#"."#1")) AS text)] AS "array" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bigint) AS "#1", CAST(c2 AS bigint) AS "#2" FROM unnest(CAST($2 AS integer[]), CAST($3 AS bigint[]), CAST($4 AS bigint[])) shardfold_stage (c0, c1, c2)) AS "#" GROUP BY "#"."#0"
--|     On home
--|       SQL: SELECT jsonb_object_agg(key, value) FROM ( SELECT CAST(c0 AS text) AS "row", CAST(shardfold.text_as(c1, CAST(NULL AS text[])) AS text[]) AS "array" FROM unnest(CAST($2 AS text[]), CAST($3 AS text[])) shardfold_stage (c0, c1) ) AS groups (key, value)
--| Stage $3..$4: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT sum(fee), count(*) FROM hire h, (SELECT CAST(c0 AS integer) AS "tool_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "t" WHERE t.tool_id = h.tool_id AND true AND days < (SELECT 0.8 * CAST(pg_catalog.numeric_in(pg_catalog.textout("#found" ->> 0), 0, -1) AS numeric) AS "?column?" FROM (SELECT ( SELECT CAST(c0 AS jsonb) AS "jsonb_object_agg" FROM unnest(CAST($2 AS jsonb[])) shardfold_stage (c0) ) -> CAST(ROW(t.tool_id) AS text) OFFSET 0) AS "#found" ("#found") )
--| On home
--|   SQL: SELECT CAST(sum("#"."#0") AS numeric) AS "sum" FROM (SELECT CAST(c0 AS numeric) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($3 AS numeric[]), CAST($4 AS bigint[])) shardfold_stage (c0, c1)) AS "#"
SELECT tool_id, (SELECT count(*) FROM hire h WHERE h.code = t.code AND h.maker_id = t.maker_id) FROM tool t WHERE kind LIKE 'k13%';
--| Stage $1..$3: the few rows of tool tell which rows of hire are needed
--|     On home
--|       SQL: SELECT "t"."tool_id", "t"."maker_id", "t"."code" FROM tool t WHERE (kind LIKE 'k13%')
--| Stage $4: the rest of the query needs its rows from all nodes
--|     Stage $4..$5: it does not group by the shard key
--|         Stage $4..$6: it does not group by the shard key, so home combines the nodes' partial aggregates
--|             Pushed down to nodes 1, 2, 3
--|               SQL: SELECT h.code, h.maker_id, count(*) FROM hire h WHERE h.code IS NOT NULL AND h.maker_id IS NOT NULL AND (("h"."maker_id", "h"."code") IN (SELECT CAST(c0 AS integer) AS "maker_id", CAST(c1 AS character varying(8)) AS "code" FROM unnest(CAST($2 AS integer[]), CAST($3 AS character varying[])) shardfold_stage (c0, c1))) GROUP BY 1, 2
--|         On home
--|           SQL: SELECT CAST(ROW( "#"."#0" , "#"."#1" ) AS text) AS "row", ARRAY[CAST( CAST(coalesce(sum("#"."#2"), 0) AS bigint) AS text)] AS "array" FROM (SELECT CAST(c0 AS character varying(8)) AS "#0", CAST(c1 AS integer) AS "#1", CAST(c2 AS bigint) AS "#2" FROM unnest(CAST($4 AS character varying[]), CAST($5 AS integer[]), CAST($6 AS bigint[])) shardfold_stage (c0, c1, c2)) AS "#" GROUP BY "#"."#0" , "#"."#1"
--|     On home
--|       SQL: SELECT jsonb_object_agg(key, value) FROM ( SELECT CAST(c0 AS text) AS "row", CAST(shardfold.text_as(c1, CAST(NULL AS text[])) AS text[]) AS "array" FROM unnest(CAST($4 AS text[]), CAST($5 AS text[])) shardfold_stage (c0, c1) ) AS groups (key, value)
--| On home
--|   SQL: SELECT tool_id, (SELECT coalesce(CAST(pg_catalog.int8in(pg_catalog.textout("#found" ->> 0)) AS bigint), 0) AS "count" FROM (SELECT ( SELECT CAST(c0 AS jsonb) AS "jsonb_object_agg" FROM unnest(CAST($4 AS jsonb[])) shardfold_stage (c0) ) -> CAST(ROW(t.code, t.maker_id) AS text) OFFSET 0) AS "#found" ("#found") ) FROM (SELECT CAST(c0 AS integer) AS "tool_id", CAST(c1 AS integer) AS "maker_id", CAST(c2 AS character varying(8)) AS "code" FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[]), CAST($3 AS character varying[])) shardfold_stage (c0, c1, c2)) AS "t" WHERE true
SELECT tool_id FROM tool t WHERE maker_id IN (SELECT maker_id FROM maker WHERE land = 'l4') AND 5 < (SELECT sum(days) FROM hire h WHERE h.tool_id = t.tool_id);
--| Stage $1: the few rows of tool tell which rows of hire are needed
--|     On home
--|       SQL: SELECT "t"."tool_id" FROM tool t WHERE (maker_id IN (SELECT maker_id FROM maker WHERE land = 'l4'))
--| Stage $2: the rest of the query needs its rows from all nodes
--|     Stage $2..$3: it does not group by the shard key
--|         Stage $2..$3: it does not group by the shard key, so home combines the nodes' partial aggregates
--|             Pushed down to nodes 1, 2, 3
--|               SQL: SELECT h.tool_id, sum(days) FROM hire h WHERE h.tool_id IS NOT NULL AND (("h"."tool_id") IN (SELECT CAST(c0 AS integer) AS "tool_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0))) GROUP BY 1
--|         On home
--|           SQL: SELECT CAST(ROW( "#"."#0" ) AS text) AS "row", ARRAY[CAST( CAST(sum("#"."#1") AS bigint) AS text)] AS "array" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($2 AS integer[]), CAST($3 AS bigint[])) shardfold_stage (c0, c1)) AS "#" GROUP BY "#"."#0"
--|     On home
--|       SQL: SELECT jsonb_object_agg(key, value) FROM ( SELECT CAST(c0 AS text) AS "row", CAST(shardfold.text_as(c1, CAST(NULL AS text[])) AS text[]) AS "array" FROM unnest(CAST($2 AS text[]), CAST($3 AS text[])) shardfold_stage (c0, c1) ) AS groups (key, value)
--| On home
--|   SQL: SELECT tool_id FROM (SELECT CAST(c0 AS integer) AS "tool_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "t" WHERE true AND 5 < (SELECT CAST(pg_catalog.int8in(pg_catalog.textout("#found" ->> 0)) AS bigint) AS "sum" FROM (SELECT ( SELECT CAST(c0 AS jsonb) AS "jsonb_object_agg" FROM unnest(CAST($2 AS jsonb[])) shardfold_stage (c0) ) -> CAST(ROW(t.tool_id) AS text) OFFSET 0) AS "#found" ("#found") )
SELECT sum(fee) FROM hire h, tool t WHERE t.tool_id = h.tool_id AND kind = 'k3' AND days < (SELECT 0.8 * avg(days) FROM hire WHERE tool_id = h.tool_id);
--| Stage $1: the few rows of tool tell which rows of hire are needed
--|     On home
--|       SQL: SELECT "t"."tool_id" FROM tool t WHERE (kind = 'k3')
--| Stage $2: hire is not joined to the rest on its shard key
--|     Stage $2..$3: it does not group by the shard key
--|         Stage $2..$4: it does not group by the shard key, so home combines the nodes' partial aggregates
--|             Pushed down to nodes 1, 2, 3
--|               SQL: SELECT tool_id, count((days)), sum((days)) FROM hire WHERE tool_id IS NOT NULL AND (("hire"."tool_id") IN (SELECT CAST(c0 AS integer) AS "tool_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0))) GROUP BY 1
--|         On home
--|           SQL: SELECT CAST(ROW( "#"."#0" ) AS text) AS "row", ARRAY[CAST( (sum("#"."#2") / sum("#"."#1")) AS text)] AS "array" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bigint) AS "#1", CAST(c2 AS bigint) AS "#2" FROM unnest(CAST($2 AS integer[]), CAST($3 AS bigint[]), CAST($4 AS bigint[])) shardfold_stage (c0, c1, c2)) AS "#" GROUP BY "#"."#0"
--|     On home
--|       SQL: SELECT jsonb_object_agg(key, value) FROM ( SELECT CAST(c0 AS text) AS "row", CAST(shardfold.text_as(c1, CAST(NULL AS text[])) AS text[]) AS "array" FROM unnest(CAST($2 AS text[]), CAST($3 AS text[])) shardfold_stage (c0, c1) ) AS groups (key, value)
--| Stage $3..$4: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT sum(fee), count(*) FROM hire h, (SELECT CAST(c0 AS integer) AS "tool_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "t" WHERE t.tool_id = h.tool_id AND true AND days < (SELECT 0.8 * CAST(pg_catalog.numeric_in(pg_catalog.textout("#found" ->> 0), 0, -1) AS numeric) AS "?column?" FROM (SELECT ( SELECT CAST(c0 AS jsonb) AS "jsonb_object_agg" FROM unnest(CAST($2 AS jsonb[])) shardfold_stage (c0) ) -> CAST(ROW(h.tool_id) AS text) OFFSET 0) AS "#found" ("#found") )
--| On home
--|   SQL: SELECT CAST(sum("#"."#0") AS numeric) AS "sum" FROM (SELECT CAST(c0 AS numeric) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($3 AS numeric[]), CAST($4 AS bigint[])) shardfold_stage (c0, c1)) AS "#"

-- Several keys
SELECT t.tool_id, seq FROM tool t LEFT JOIN hire h ON h.shop_id = t.maker_id AND h.days = t.twin WHERE kind IN ('k1', 'k2', 'k3', 'k4', 'k5');
--| Stage $1..$3: the few rows of tool tell which rows of hire are needed
--|     On home
--|       SQL: SELECT "t"."tool_id", "t"."maker_id", "t"."twin" FROM tool t WHERE (kind IN ('k1', 'k2', 'k3', 'k4', 'k5'))
--| Stage $4..$6: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3, each with its own keys of $2
--|       SQL: SELECT "h"."shop_id", "h"."seq", "h"."days" FROM hire h WHERE (("h"."shop_id", "h"."days") IN (SELECT CAST(c0 AS integer) AS "maker_id", CAST(c1 AS bigint) AS "twin" FROM unnest(CAST($2 AS integer[]), CAST($3 AS bigint[])) shardfold_stage (c0, c1)))
--| On home
--|   SQL: SELECT t.tool_id, seq FROM (SELECT CAST(c0 AS integer) AS "tool_id", CAST(c1 AS integer) AS "maker_id", CAST(c2 AS bigint) AS "twin" FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[]), CAST($3 AS bigint[])) shardfold_stage (c0, c1, c2)) AS "t" LEFT JOIN (SELECT CAST(c0 AS integer) AS "shop_id", CAST(c1 AS integer) AS "seq", CAST(c2 AS integer) AS "days" FROM unnest(CAST($4 AS integer[]), CAST($5 AS integer[]), CAST($6 AS integer[])) shardfold_stage (c0, c1, c2)) AS "h" ON (h.shop_id = t.maker_id AND h.days = t.twin) AND true WHERE true
SELECT tool_id, (SELECT count(*) FROM hire h WHERE h.tool_id = t.tool_id AND h.maker_id = t.tool_id) FROM tool t WHERE kind = 'k3';
--| Stage $1: the few rows of tool tell which rows of hire are needed
--|     On home
--|       SQL: SELECT "t"."tool_id" FROM tool t WHERE (kind = 'k3')
--| Stage $2: the rest of the query needs its rows from all nodes
--|     Stage $2..$3: it does not group by the shard key
--|         Stage $2..$4: it does not group by the shard key, so home combines the nodes' partial aggregates
--|             Pushed down to nodes 1, 2, 3
--|               SQL: SELECT h.tool_id, h.maker_id, count(*) FROM hire h WHERE h.tool_id IS NOT NULL AND h.maker_id IS NOT NULL AND (("h"."tool_id") IN (SELECT CAST(c0 AS integer) AS "tool_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0))) AND (("h"."maker_id") IN (SELECT CAST(c0 AS integer) AS "tool_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0))) GROUP BY 1, 2
--|         On home
--|           SQL: SELECT CAST(ROW( "#"."#0" , "#"."#1" ) AS text) AS "row", ARRAY[CAST( CAST(coalesce(sum("#"."#2"), 0) AS bigint) AS text)] AS "array" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS integer) AS "#1", CAST(c2 AS bigint) AS "#2" FROM unnest(CAST($2 AS integer[]), CAST($3 AS integer[]), CAST($4 AS bigint[])) shardfold_stage (c0, c1, c2)) AS "#" GROUP BY "#"."#0" , "#"."#1"
--|     On home
--|       SQL: SELECT jsonb_object_agg(key, value) FROM ( SELECT CAST(c0 AS text) AS "row", CAST(shardfold.text_as(c1, CAST(NULL AS text[])) AS text[]) AS "array" FROM unnest(CAST($2 AS text[]), CAST($3 AS text[])) shardfold_stage (c0, c1) ) AS groups (key, value)
--| On home
--|   SQL: SELECT tool_id, (SELECT coalesce(CAST(pg_catalog.int8in(pg_catalog.textout("#found" ->> 0)) AS bigint), 0) AS "count" FROM (SELECT ( SELECT CAST(c0 AS jsonb) AS "jsonb_object_agg" FROM unnest(CAST($2 AS jsonb[])) shardfold_stage (c0) ) -> CAST(ROW(t.tool_id, t.tool_id) AS text) OFFSET 0) AS "#found" ("#found") ) FROM (SELECT CAST(c0 AS integer) AS "tool_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "t" WHERE true
SELECT t.tool_id, n FROM tool t JOIN (SELECT tool_id, maker_id, count(*) AS n FROM hire GROUP BY 1, 2) g USING (tool_id, maker_id) WHERE kind = 'k3';
--| Stage $1..$2: the few rows of tool tell which rows of hire are needed
--|     On home
--|       SQL: SELECT "t"."tool_id", "t"."maker_id" FROM tool t WHERE (kind = 'k3')
--| Stage $3..$5: it does not group by the shard key
--|     Stage $3..$5: it does not group by the shard key, so home combines the nodes' partial aggregates
--|         Pushed down to nodes 1, 2, 3
--|           SQL: SELECT tool_id, maker_id, count(*) FROM hire WHERE ("hire"."tool_id") IN (SELECT CAST(c0 AS integer) AS "tool_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AND ("hire"."maker_id") IN (SELECT CAST(c0 AS integer) AS "maker_id" FROM unnest(CAST($2 AS integer[])) shardfold_stage (c0)) GROUP BY 1, 2
--|     On home
--|       SQL: SELECT "#"."#0" AS "tool_id", "#"."#1" AS "maker_id", CAST(coalesce(sum("#"."#2"), 0) AS bigint) AS "n" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS integer) AS "#1", CAST(c2 AS bigint) AS "#2" FROM unnest(CAST($3 AS integer[]), CAST($4 AS integer[]), CAST($5 AS bigint[])) shardfold_stage (c0, c1, c2)) AS "#" GROUP BY "#"."#0" , "#"."#1"
--| On home
--|   SQL: SELECT t.tool_id, n FROM (SELECT CAST(c0 AS integer) AS "tool_id", CAST(c1 AS integer) AS "maker_id" FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[])) shardfold_stage (c0, c1)) AS "t" JOIN ( SELECT CAST(c0 AS integer) AS "tool_id", CAST(c1 AS integer) AS "maker_id", CAST(c2 AS bigint) AS "n" FROM unnest(CAST($3 AS integer[]), CAST($4 AS integer[]), CAST($5 AS bigint[])) shardfold_stage (c0, c1, c2) ) g USING (tool_id, maker_id) WHERE true
SELECT t.tool_id, seq FROM tool t LEFT JOIN hire h ON h.tool_id = t.tool_id LEFT JOIN maker m ON m.maker_id = t.twin AND h.days = t.twin WHERE kind = 'k3';
--| Constraint: maker_pkey makes the join to maker redundant
--| Stage $1: the few rows of tool tell which rows of hire are needed
--|     On home
--|       SQL: SELECT "t"."tool_id" FROM tool t WHERE (kind = 'k3')
--| Stage $2..$3: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "h"."seq", "h"."tool_id" FROM hire h WHERE (("h"."tool_id") IN (SELECT CAST(c0 AS integer) AS "tool_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)))
--| On home
--|   SQL: SELECT t.tool_id, seq FROM (SELECT CAST(c0 AS integer) AS "tool_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "t" LEFT JOIN (SELECT CAST(c0 AS integer) AS "seq", CAST(c1 AS integer) AS "tool_id" FROM unnest(CAST($2 AS integer[]), CAST($3 AS integer[])) shardfold_stage (c0, c1)) AS "h" ON (h.tool_id = t.tool_id) AND true WHERE true

-- Tests and joins
SELECT tool_id FROM tool t WHERE substr(kind, 2) = '3' AND tool_id > (SELECT min(tool_id) FROM tool) AND NOT EXISTS (SELECT FROM hire h WHERE h.tool_id = t.tool_id);
--| Stage $1: the few rows of tool tell which rows of hire are needed
--|     On home
--|       SQL: SELECT "t"."tool_id" FROM tool t WHERE (substr(kind, 2) = '3') AND (tool_id > (SELECT min(tool_id) FROM tool))
--| Stage $2: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT DISTINCT "h"."tool_id" FROM hire h WHERE (("h"."tool_id") IN (SELECT CAST(c0 AS integer) AS "tool_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)))
--| On home
--|   SQL: SELECT tool_id FROM (SELECT CAST(c0 AS integer) AS "tool_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "t" WHERE true AND true AND NOT EXISTS (SELECT FROM (SELECT CAST(c0 AS integer) AS "tool_id" FROM unnest(CAST($2 AS integer[])) shardfold_stage (c0)) AS "h" WHERE (h.tool_id = t.tool_id) AND true )
SELECT tool_id FROM tool WHERE kind = 'k3' AND tool_id IN (SELECT tool_id FROM hire);
--| Stage $1: the few rows of tool tell which rows of hire are needed
--|     On home
--|       SQL: SELECT "tool"."tool_id" FROM tool WHERE (kind = 'k3')
--| Stage $2: the rest of the query needs its rows from all nodes
--|     Stage $2: its DISTINCT lacks the shard key
--|         Pushed down to nodes 1, 2, 3
--|           SQL: SELECT DISTINCT tool_id FROM hire WHERE ("hire"."tool_id") IN (SELECT CAST(c0 AS integer) AS "tool_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0))
--|     On home
--|       SQL: SELECT DISTINCT "#"."#0" AS "tool_id" FROM (SELECT CAST(c0 AS integer) AS "#0" FROM unnest(CAST($2 AS integer[])) shardfold_stage (c0)) AS "#"
--| On home
--|   SQL: SELECT tool_id FROM (SELECT CAST(c0 AS integer) AS "tool_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "tool" WHERE true AND tool_id IN ( SELECT CAST(c0 AS integer) AS "tool_id" FROM unnest(CAST($2 AS integer[])) shardfold_stage (c0) )
SELECT t.tool_id, seq FROM tool t LEFT JOIN hire h ON h.tool_id = t.tool_id OR h.tool_id = t.tool_id AND days > 1 WHERE kind = 'k3';
--| Stage $1: the few rows of tool tell which rows of hire are needed
--|     On home
--|       SQL: SELECT "t"."tool_id" FROM tool t WHERE (kind = 'k3')
--| Stage $2..$4: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "h"."seq", "h"."tool_id", "h"."days" FROM hire h WHERE (("h"."tool_id") IN (SELECT CAST(c0 AS integer) AS "tool_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)))
--| On home
--|   SQL: SELECT t.tool_id, seq FROM (SELECT CAST(c0 AS integer) AS "tool_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "t" LEFT JOIN (SELECT CAST(c0 AS integer) AS "seq", CAST(c1 AS integer) AS "tool_id", CAST(c2 AS integer) AS "days" FROM unnest(CAST($2 AS integer[]), CAST($3 AS integer[]), CAST($4 AS integer[])) shardfold_stage (c0, c1, c2)) AS "h" ON (h.tool_id = t.tool_id OR h.tool_id = t.tool_id AND days > 1) AND true WHERE true
SELECT t.tool_id, total FROM tool t JOIN (SELECT tool_id, sum(fee) AS total FROM hire GROUP BY 1) g USING (tool_id) WHERE kind = 'k3';
--| Stage $1: the few rows of tool tell which rows of hire are needed
--|     On home
--|       SQL: SELECT "t"."tool_id" FROM tool t WHERE (kind = 'k3')
--| Stage $2..$3: it does not group by the shard key
--|     Stage $2..$3: it does not group by the shard key, so home combines the nodes' partial aggregates
--|         Pushed down to nodes 1, 2, 3
--|           SQL: SELECT tool_id, sum(fee) FROM hire WHERE ("hire"."tool_id") IN (SELECT CAST(c0 AS integer) AS "tool_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) GROUP BY 1
--|     On home
--|       SQL: SELECT "#"."#0" AS "tool_id", CAST(sum("#"."#1") AS numeric) AS "total" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS numeric) AS "#1" FROM unnest(CAST($2 AS integer[]), CAST($3 AS numeric[])) shardfold_stage (c0, c1)) AS "#" GROUP BY "#"."#0"
--| On home
--|   SQL: SELECT t.tool_id, total FROM (SELECT CAST(c0 AS integer) AS "tool_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "t" JOIN ( SELECT CAST(c0 AS integer) AS "tool_id", CAST(c1 AS numeric) AS "total" FROM unnest(CAST($2 AS integer[]), CAST($3 AS numeric[])) shardfold_stage (c0, c1) ) g USING (tool_id) WHERE true
SELECT who, w.tool_id, seq FROM hire h RIGHT JOIN wish w ON h.tool_id = w.tool_id WHERE who = 'w3';
--| Stage $1..$2: the few rows of wish tell which rows of hire are needed
--|     On home
--|       SQL: SELECT "w"."tool_id", "w"."who" FROM wish w WHERE (who = 'w3')
--| Stage $3..$4: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "h"."seq", "h"."tool_id" FROM hire h WHERE (("h"."tool_id") IN (SELECT CAST(c0 AS integer) AS "tool_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)))
--| On home
--|   SQL: SELECT who, w.tool_id, seq FROM (SELECT CAST(c0 AS integer) AS "seq", CAST(c1 AS integer) AS "tool_id" FROM unnest(CAST($3 AS integer[]), CAST($4 AS integer[])) shardfold_stage (c0, c1)) AS "h" RIGHT JOIN (SELECT CAST(c0 AS integer) AS "tool_id", CAST(c1 AS text) AS "who" FROM unnest(CAST($1 AS integer[]), CAST($2 AS text[])) shardfold_stage (c0, c1)) AS "w" ON (h.tool_id = w.tool_id) AND true WHERE true
SELECT t.tool_id, l.seq FROM tool t, LATERAL (SELECT seq FROM hire h WHERE h.tool_id = t.tool_id ORDER BY seq LIMIT 2) l WHERE kind = 'k3';
--| Stage $1: the few rows of tool tell which rows of hire are needed
--|     On home
--|       SQL: SELECT "t"."tool_id" FROM tool t WHERE (kind = 'k3')
--| Stage $2..$3: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "h"."seq", "h"."tool_id" FROM hire h WHERE (("h"."tool_id") IN (SELECT CAST(c0 AS integer) AS "tool_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)))
--| On home
--|   SQL: SELECT t.tool_id, l.seq FROM (SELECT CAST(c0 AS integer) AS "tool_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "t" , LATERAL (SELECT seq FROM (SELECT CAST(c0 AS integer) AS "seq", CAST(c1 AS integer) AS "tool_id" FROM unnest(CAST($2 AS integer[]), CAST($3 AS integer[])) shardfold_stage (c0, c1)) AS "h" WHERE (h.tool_id = t.tool_id) AND true ORDER BY seq LIMIT 2) l WHERE true

-- A filter further away
SELECT tool_id, (SELECT max(days) FROM hire h WHERE h.tool_id = t.tool_id) FROM tool t JOIN maker m USING (maker_id) WHERE land = 'l4';
--| Stage $1: the few rows of maker tell which rows of tool are needed
--|     On home
--|       SQL: SELECT "m"."maker_id" FROM maker m WHERE (land = 'l4')
--| Stage $2..$3: the few rows of tool tell which rows of hire are needed
--|     On home
--|       SQL: SELECT "t"."tool_id", "t"."maker_id" FROM tool t WHERE (("t"."maker_id") IN (SELECT CAST(c0 AS integer) AS "maker_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)))
--| Stage $4: the rest of the query needs its rows from all nodes
--|     Stage $4..$5: it does not group by the shard key
--|         Stage $4..$5: it does not group by the shard key, so home combines the nodes' partial aggregates
--|             Pushed down to nodes 1, 2, 3
--|               SQL: SELECT h.tool_id, max(days) FROM hire h WHERE h.tool_id IS NOT NULL AND (("h"."tool_id") IN (SELECT CAST(c0 AS integer) AS "tool_id" FROM unnest(CAST($2 AS integer[])) shardfold_stage (c0))) GROUP BY 1
--|         On home
--|           SQL: SELECT CAST(ROW( "#"."#0" ) AS text) AS "row", ARRAY[CAST( max("#"."#1") AS text)] AS "array" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS integer) AS "#1" FROM unnest(CAST($4 AS integer[]), CAST($5 AS integer[])) shardfold_stage (c0, c1)) AS "#" GROUP BY "#"."#0"
--|     On home
--|       SQL: SELECT jsonb_object_agg(key, value) FROM ( SELECT CAST(c0 AS text) AS "row", CAST(shardfold.text_as(c1, CAST(NULL AS text[])) AS text[]) AS "array" FROM unnest(CAST($4 AS text[]), CAST($5 AS text[])) shardfold_stage (c0, c1) ) AS groups (key, value)
--| On home
--|   SQL: SELECT tool_id, (SELECT CAST(pg_catalog.int4in(pg_catalog.textout("#found" ->> 0)) AS integer) AS "max" FROM (SELECT ( SELECT CAST(c0 AS jsonb) AS "jsonb_object_agg" FROM unnest(CAST($4 AS jsonb[])) shardfold_stage (c0) ) -> CAST(ROW(t.tool_id) AS text) OFFSET 0) AS "#found" ("#found") ) FROM (SELECT CAST(c0 AS integer) AS "tool_id", CAST(c1 AS integer) AS "maker_id" FROM unnest(CAST($2 AS integer[]), CAST($3 AS integer[])) shardfold_stage (c0, c1)) AS "t" JOIN (SELECT CAST(c0 AS integer) AS "maker_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "m" USING (maker_id) WHERE ( true ) AND true
CREATE TABLE part (part_id int, tool_id int, maker_id int, grade int);
INSERT INTO part SELECT n, n % 61, 1 + n % 61 % 20, n % 10 FROM generate_series(1, 3000) n;
--| On home
--|   SQL: (the statement)
ANALYZE part;
SELECT land FROM maker WHERE land = 'l4' AND maker_id IN (SELECT maker_id FROM part p WHERE grade = 3 AND 5 < (SELECT sum(days) FROM hire h WHERE h.tool_id = p.tool_id AND h.maker_id = p.maker_id));
--| Stage $1..$2: the few rows of maker tell which rows of hire are needed
--|     On home
--|       SQL: SELECT "maker"."maker_id", "maker"."land" FROM maker WHERE (land = 'l4')
--| Stage $3: the rest of the query needs its rows from all nodes
--|     Stage $3: the rest of the query needs its rows from all nodes
--|         Stage $3..$4: it does not group by the shard key
--|             Stage $3..$5: it does not group by the shard key, so home combines the nodes' partial aggregates
--|                 Pushed down to nodes 1, 2, 3
--|                   SQL: SELECT h.tool_id, h.maker_id, sum(days) FROM hire h WHERE h.tool_id IS NOT NULL AND h.maker_id IS NOT NULL AND (("h"."maker_id") IN (SELECT CAST(c0 AS integer) AS "maker_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0))) GROUP BY 1, 2
--|             On home
--|               SQL: SELECT CAST(ROW( "#"."#0" , "#"."#1" ) AS text) AS "row", ARRAY[CAST( CAST(sum("#"."#2") AS bigint) AS text)] AS "array" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS integer) AS "#1", CAST(c2 AS bigint) AS "#2" FROM unnest(CAST($3 AS integer[]), CAST($4 AS integer[]), CAST($5 AS bigint[])) shardfold_stage (c0, c1, c2)) AS "#" GROUP BY "#"."#0" , "#"."#1"
--|         On home
--|           SQL: SELECT jsonb_object_agg(key, value) FROM ( SELECT CAST(c0 AS text) AS "row", CAST(shardfold.text_as(c1, CAST(NULL AS text[])) AS text[]) AS "array" FROM unnest(CAST($3 AS text[]), CAST($4 AS text[])) shardfold_stage (c0, c1) ) AS groups (key, value)
--|     On home
--|       SQL: SELECT DISTINCT maker_id FROM part p WHERE grade = 3 AND 5 < (SELECT CAST(pg_catalog.int8in(pg_catalog.textout("#found" ->> 0)) AS bigint) AS "sum" FROM (SELECT ( SELECT CAST(c0 AS jsonb) AS "jsonb_object_agg" FROM unnest(CAST($3 AS jsonb[])) shardfold_stage (c0) ) -> CAST(ROW(p.tool_id, p.maker_id) AS text) OFFSET 0) AS "#found" ("#found") )
--| On home
--|   SQL: SELECT land FROM (SELECT CAST(c0 AS integer) AS "maker_id", CAST(c1 AS text) AS "land" FROM unnest(CAST($1 AS integer[]), CAST($2 AS text[])) shardfold_stage (c0, c1)) AS "maker" WHERE true AND maker_id IN ( SELECT CAST(c0 AS integer) AS "maker_id" FROM unnest(CAST($3 AS integer[])) shardfold_stage (c0) )

-- A table that is mostly needed stays
SELECT count(*) FROM tool t WHERE kind <> 'k3' AND NOT EXISTS (SELECT FROM hire h WHERE h.tool_id = t.tool_id);
--| Stage $1: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT DISTINCT "h"."tool_id" FROM hire h
--| On home
--|   SQL: SELECT count(*) FROM tool t WHERE kind <> 'k3' AND NOT EXISTS (SELECT FROM (SELECT CAST(c0 AS integer) AS "tool_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "h" WHERE h.tool_id = t.tool_id)
SELECT name, (SELECT count(*) FROM hire h JOIN tool t ON t.tool_id = h.tool_id AND kind = 'k3' WHERE h.tool_id = s.tool_id) FROM shop s;
--| Stage $1: hire is not joined to the rest on its shard key
--|     Stage $1..$2: it does not group by the shard key
--|         Stage $1..$2: it does not group by the shard key, so home combines the nodes' partial aggregates
--|             Pushed down to nodes 1, 2, 3
--|               SQL: SELECT h.tool_id, count(*) FROM hire h JOIN tool t ON t.tool_id = h.tool_id AND kind = 'k3' WHERE h.tool_id IS NOT NULL GROUP BY 1
--|         On home
--|           SQL: SELECT CAST(ROW( "#"."#0" ) AS text) AS "row", ARRAY[CAST( CAST(coalesce(sum("#"."#1"), 0) AS bigint) AS text)] AS "array" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "#" GROUP BY "#"."#0"
--|     On home
--|       SQL: SELECT jsonb_object_agg(key, value) FROM ( SELECT CAST(c0 AS text) AS "row", CAST(shardfold.text_as(c1, CAST(NULL AS text[])) AS text[]) AS "array" FROM unnest(CAST($1 AS text[]), CAST($2 AS text[])) shardfold_stage (c0, c1) ) AS groups (key, value)
--| Pushed down to nodes 1, 2, 3
--|   SQL: SELECT name, (SELECT coalesce(CAST(pg_catalog.int8in(pg_catalog.textout("#found" ->> 0)) AS bigint), 0) AS "count" FROM (SELECT ( SELECT CAST(c0 AS jsonb) AS "jsonb_object_agg" FROM unnest(CAST($1 AS jsonb[])) shardfold_stage (c0) ) -> CAST(ROW(s.tool_id) AS text) OFFSET 0) AS "#found" ("#found") ) FROM shop s

-- Outer joins
SELECT t.tool_id, count(seq) FROM tool t LEFT JOIN hire h ON h.tool_id = t.tool_id AND kind = 'k3' GROUP BY 1;
--| Stage $1..$2: the rest of the query needs its rows from all nodes, so it is grouped before it travels
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "h"."tool_id", count(seq) FROM hire h GROUP BY "h"."tool_id"
--| On home
--|   SQL: SELECT t.tool_id, CAST(coalesce(sum("h"."#partial 1"), 0) AS bigint) AS "count" FROM tool t LEFT JOIN (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "h" ("tool_id", "#partial 1") ON h.tool_id = t.tool_id AND kind = 'k3' GROUP BY 1
SELECT count(*), count(seq), count(kind) FROM (SELECT * FROM tool WHERE kind = 'k3') t FULL JOIN hire h ON h.tool_id = t.tool_id;
--| Stage $1..$2: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "h"."seq", "h"."tool_id" FROM hire h
--| On home
--|   SQL: SELECT count(*), count(seq), count(kind) FROM (SELECT * FROM tool WHERE kind = 'k3') t FULL JOIN (SELECT CAST(c0 AS integer) AS "seq", CAST(c1 AS integer) AS "tool_id" FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[])) shardfold_stage (c0, c1)) AS "h" ON h.tool_id = t.tool_id
SELECT m.maker_id, t.tool_id, (SELECT count(*) FROM hire h WHERE h.tool_id = t.tool_id), (SELECT count(*) FROM hire h WHERE h.maker_id = m.maker_id) FROM maker m LEFT JOIN tool t ON t.maker_id = m.maker_id AND kind = 'k3';
--| Stage $1..$2: the few rows of tool tell which rows of hire are needed
--|     On home
--|       SQL: SELECT "t"."tool_id", "t"."maker_id" FROM tool t WHERE (kind = 'k3')
--| Stage $3: the rest of the query needs its rows from all nodes
--|     Stage $3..$4: it does not group by the shard key
--|         Stage $3..$4: it does not group by the shard key, so home combines the nodes' partial aggregates
--|             Pushed down to nodes 1, 2, 3
--|               SQL: SELECT h.tool_id, count(*) FROM hire h WHERE h.tool_id IS NOT NULL AND (("h"."tool_id") IN (SELECT CAST(c0 AS integer) AS "tool_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0))) GROUP BY 1
--|         On home
--|           SQL: SELECT CAST(ROW( "#"."#0" ) AS text) AS "row", ARRAY[CAST( CAST(coalesce(sum("#"."#1"), 0) AS bigint) AS text)] AS "array" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($3 AS integer[]), CAST($4 AS bigint[])) shardfold_stage (c0, c1)) AS "#" GROUP BY "#"."#0"
--|     On home
--|       SQL: SELECT jsonb_object_agg(key, value) FROM ( SELECT CAST(c0 AS text) AS "row", CAST(shardfold.text_as(c1, CAST(NULL AS text[])) AS text[]) AS "array" FROM unnest(CAST($3 AS text[]), CAST($4 AS text[])) shardfold_stage (c0, c1) ) AS groups (key, value)
--| Stage $4: the rest of the query needs its rows from all nodes
--|     Stage $4..$5: it does not group by the shard key
--|         Stage $4..$5: it does not group by the shard key, so home combines the nodes' partial aggregates
--|             Pushed down to nodes 1, 2, 3
--|               SQL: SELECT h.maker_id, count(*) FROM hire h WHERE h.maker_id IS NOT NULL GROUP BY 1
--|         On home
--|           SQL: SELECT CAST(ROW( "#"."#0" ) AS text) AS "row", ARRAY[CAST( CAST(coalesce(sum("#"."#1"), 0) AS bigint) AS text)] AS "array" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($4 AS integer[]), CAST($5 AS bigint[])) shardfold_stage (c0, c1)) AS "#" GROUP BY "#"."#0"
--|     On home
--|       SQL: SELECT jsonb_object_agg(key, value) FROM ( SELECT CAST(c0 AS text) AS "row", CAST(shardfold.text_as(c1, CAST(NULL AS text[])) AS text[]) AS "array" FROM unnest(CAST($4 AS text[]), CAST($5 AS text[])) shardfold_stage (c0, c1) ) AS groups (key, value)
--| On home
--|   SQL: SELECT m.maker_id, t.tool_id, (SELECT coalesce(CAST(pg_catalog.int8in(pg_catalog.textout("#found" ->> 0)) AS bigint), 0) AS "count" FROM (SELECT ( SELECT CAST(c0 AS jsonb) AS "jsonb_object_agg" FROM unnest(CAST($3 AS jsonb[])) shardfold_stage (c0) ) -> CAST(ROW(t.tool_id) AS text) OFFSET 0) AS "#found" ("#found") ), (SELECT coalesce(CAST(pg_catalog.int8in(pg_catalog.textout("#found" ->> 0)) AS bigint), 0) AS "count" FROM (SELECT ( SELECT CAST(c0 AS jsonb) AS "jsonb_object_agg" FROM unnest(CAST($4 AS jsonb[])) shardfold_stage (c0) ) -> CAST(ROW(m.maker_id) AS text) OFFSET 0) AS "#found" ("#found") ) FROM maker m LEFT JOIN (SELECT CAST(c0 AS integer) AS "tool_id", CAST(c1 AS integer) AS "maker_id" FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[])) shardfold_stage (c0, c1)) AS "t" ON t.maker_id = m.maker_id AND true
SELECT m.maker_id, (SELECT count(*) FROM hire h WHERE h.maker_id = m.maker_id) FROM maker m LEFT JOIN tool t ON t.twin = m.maker_id WHERE t.kind IS NULL;
--| Stage $1: the rest of the query needs its rows from all nodes
--|     Stage $1..$2: it does not group by the shard key
--|         Stage $1..$2: it does not group by the shard key, so home combines the nodes' partial aggregates
--|             Pushed down to nodes 1, 2, 3
--|               SQL: SELECT h.maker_id, count(*) FROM hire h WHERE h.maker_id IS NOT NULL GROUP BY 1
--|         On home
--|           SQL: SELECT CAST(ROW( "#"."#0" ) AS text) AS "row", ARRAY[CAST( CAST(coalesce(sum("#"."#1"), 0) AS bigint) AS text)] AS "array" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "#" GROUP BY "#"."#0"
--|     On home
--|       SQL: SELECT jsonb_object_agg(key, value) FROM ( SELECT CAST(c0 AS text) AS "row", CAST(shardfold.text_as(c1, CAST(NULL AS text[])) AS text[]) AS "array" FROM unnest(CAST($1 AS text[]), CAST($2 AS text[])) shardfold_stage (c0, c1) ) AS groups (key, value)
--| On home
--|   SQL: SELECT m.maker_id, (SELECT coalesce(CAST(pg_catalog.int8in(pg_catalog.textout("#found" ->> 0)) AS bigint), 0) AS "count" FROM (SELECT ( SELECT CAST(c0 AS jsonb) AS "jsonb_object_agg" FROM unnest(CAST($1 AS jsonb[])) shardfold_stage (c0) ) -> CAST(ROW(m.maker_id) AS text) OFFSET 0) AS "#found" ("#found") ) FROM maker m LEFT JOIN tool t ON t.twin = m.maker_id WHERE t.kind IS NULL
SELECT g.*, kind FROM (SELECT tool_id, count(*) FROM hire GROUP BY 1) g LEFT JOIN tool t ON t.tool_id = g.tool_id AND kind = 'k3';
--| Stage $1..$2: it does not group by the shard key
--|     Stage $1..$2: it does not group by the shard key, so home combines the nodes' partial aggregates
--|         Pushed down to nodes 1, 2, 3
--|           SQL: SELECT tool_id, count(*) FROM hire GROUP BY 1
--|     On home
--|       SQL: SELECT "#"."#0" AS "tool_id", CAST(coalesce(sum("#"."#1"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "#" GROUP BY "#"."#0"
--| On home
--|   SQL: SELECT g.*, kind FROM ( SELECT CAST(c0 AS integer) AS "tool_id", CAST(c1 AS bigint) AS "count" FROM unnest(CAST($1 AS integer[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1) ) g LEFT JOIN tool t ON t.tool_id = g.tool_id AND kind = 'k3'

-- Nulls
SELECT tool_id FROM tool WHERE kind = 'k3' AND tool_id NOT IN (SELECT tool_id FROM hire);
--| Stage $1: the rest of the query needs its rows from all nodes
--|     Stage $1: its DISTINCT lacks the shard key
--|         Pushed down to nodes 1, 2, 3
--|           SQL: SELECT DISTINCT tool_id FROM hire
--|     On home
--|       SQL: SELECT DISTINCT "#"."#0" AS "tool_id" FROM (SELECT CAST(c0 AS integer) AS "#0" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "#"
--| On home
--|   SQL: SELECT tool_id FROM tool WHERE kind = 'k3' AND tool_id NOT IN ( SELECT CAST(c0 AS integer) AS "tool_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0) )
SELECT tool_id, tool_id IN (SELECT tool_id FROM hire) FROM tool WHERE kind = 'k3';
--| Stage $1: the rest of the query needs its rows from all nodes
--|     Stage $1: its DISTINCT lacks the shard key
--|         Pushed down to nodes 1, 2, 3
--|           SQL: SELECT DISTINCT tool_id FROM hire
--|     On home
--|       SQL: SELECT DISTINCT "#"."#0" AS "tool_id" FROM (SELECT CAST(c0 AS integer) AS "#0" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "#"
--| On home
--|   SQL: SELECT tool_id, tool_id IN ( SELECT CAST(c0 AS integer) AS "tool_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0) ) FROM tool WHERE kind = 'k3'
SELECT tool_id, twin, (SELECT count(*) FROM hire h WHERE h.tool_id = t.twin) FROM tool t WHERE kind = 'k3';
--| Stage $1..$2: the few rows of tool tell which rows of hire are needed
--|     On home
--|       SQL: SELECT "t"."tool_id", "t"."twin" FROM tool t WHERE (kind = 'k3')
--| Stage $3: the rest of the query needs its rows from all nodes
--|     Stage $3..$4: it does not group by the shard key
--|         Stage $3..$4: it does not group by the shard key, so home combines the nodes' partial aggregates
--|             Pushed down to nodes 1, 2, 3
--|               SQL: SELECT h.tool_id, count(*) FROM hire h WHERE h.tool_id IS NOT NULL AND (("h"."tool_id") IN (SELECT CAST(c0 AS bigint) AS "twin" FROM unnest(CAST($2 AS bigint[])) shardfold_stage (c0))) GROUP BY 1
--|         On home
--|           SQL: SELECT CAST(ROW( "#"."#0" ) AS text) AS "row", ARRAY[CAST( CAST(coalesce(sum("#"."#1"), 0) AS bigint) AS text)] AS "array" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($3 AS integer[]), CAST($4 AS bigint[])) shardfold_stage (c0, c1)) AS "#" GROUP BY "#"."#0"
--|     On home
--|       SQL: SELECT jsonb_object_agg(key, value) FROM ( SELECT CAST(c0 AS text) AS "row", CAST(shardfold.text_as(c1, CAST(NULL AS text[])) AS text[]) AS "array" FROM unnest(CAST($3 AS text[]), CAST($4 AS text[])) shardfold_stage (c0, c1) ) AS groups (key, value)
--| On home
--|   SQL: SELECT tool_id, twin, (SELECT coalesce(CAST(pg_catalog.int8in(pg_catalog.textout("#found" ->> 0)) AS bigint), 0) AS "count" FROM (SELECT ( SELECT CAST(c0 AS jsonb) AS "jsonb_object_agg" FROM unnest(CAST($3 AS jsonb[])) shardfold_stage (c0) ) -> CAST(ROW(t.twin) AS text) OFFSET 0) AS "#found" ("#found") ) FROM (SELECT CAST(c0 AS integer) AS "tool_id", CAST(c1 AS bigint) AS "twin" FROM unnest(CAST($1 AS integer[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "t" WHERE true
SELECT tool_id, (SELECT count(*) FROM hire h WHERE h.tool_id IS NOT DISTINCT FROM t.twin) FROM tool t WHERE kind = 'k3';
--| Stage $1..$2: the rest of the query needs its rows from all nodes, so it is grouped before it travels
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "h"."tool_id", count(*) FROM hire h GROUP BY "h"."tool_id"
--| On home
--|   SQL: SELECT tool_id, (SELECT CAST(coalesce(sum(coalesce("h"."#partial 1", 1)), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "h" ("tool_id", "#partial 1") WHERE h.tool_id IS NOT DISTINCT FROM t.twin) FROM tool t WHERE kind = 'k3'
SELECT tool_id, (SELECT count(*) FROM hire h WHERE h.tool_id = t.tool_id) FROM tool t WHERE kind = 'none';
--| Stage $1: the few rows of tool tell which rows of hire are needed
--|     On home
--|       SQL: SELECT "t"."tool_id" FROM tool t WHERE (kind = 'none')
--| Stage $2: the rest of the query needs its rows from all nodes
--|     Stage $2..$3: it does not group by the shard key
--|         Stage $2..$3: it does not group by the shard key, so home combines the nodes' partial aggregates
--|             Pushed down to nodes 1, 2, 3
--|               SQL: SELECT h.tool_id, count(*) FROM hire h WHERE h.tool_id IS NOT NULL AND (("h"."tool_id") IN (SELECT CAST(c0 AS integer) AS "tool_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0))) GROUP BY 1
--|         On home
--|           SQL: SELECT CAST(ROW( "#"."#0" ) AS text) AS "row", ARRAY[CAST( CAST(coalesce(sum("#"."#1"), 0) AS bigint) AS text)] AS "array" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($2 AS integer[]), CAST($3 AS bigint[])) shardfold_stage (c0, c1)) AS "#" GROUP BY "#"."#0"
--|     On home
--|       SQL: SELECT jsonb_object_agg(key, value) FROM ( SELECT CAST(c0 AS text) AS "row", CAST(shardfold.text_as(c1, CAST(NULL AS text[])) AS text[]) AS "array" FROM unnest(CAST($2 AS text[]), CAST($3 AS text[])) shardfold_stage (c0, c1) ) AS groups (key, value)
--| On home
--|   SQL: SELECT tool_id, (SELECT coalesce(CAST(pg_catalog.int8in(pg_catalog.textout("#found" ->> 0)) AS bigint), 0) AS "count" FROM (SELECT ( SELECT CAST(c0 AS jsonb) AS "jsonb_object_agg" FROM unnest(CAST($2 AS jsonb[])) shardfold_stage (c0) ) -> CAST(ROW(t.tool_id) AS text) OFFSET 0) AS "#found" ("#found") ) FROM (SELECT CAST(c0 AS integer) AS "tool_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "t" WHERE true

-- Rows with other keys still count
SELECT t.tool_id FROM tool t JOIN (SELECT tool_id FROM hire ORDER BY seq LIMIT 30) h USING (tool_id) WHERE kind = 'k3';
--| Stage $1: its LIMIT or OFFSET needs the rows of all nodes
--|     Stage $1..$2: home sorts and limits the rows of all nodes
--|         Pushed down to nodes 1, 2, 3
--|           SQL: SELECT tool_id, seq AS "#key" FROM hire ORDER BY seq LIMIT 30
--|     On home
--|       SQL: SELECT "#"."#0" AS "tool_id" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS integer) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[])) shardfold_stage (c0, c1)) AS "#" ORDER BY "#"."#1" LIMIT 30
--| On home
--|   SQL: SELECT t.tool_id FROM tool t JOIN ( SELECT CAST(c0 AS integer) AS "tool_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0) ) h USING (tool_id) WHERE kind = 'k3'
SELECT t.tool_id, place FROM tool t JOIN (SELECT tool_id, rank() OVER (ORDER BY seq) AS place FROM hire) h USING (tool_id) WHERE kind = 'k3';
--| Stage $1..$2: a window is not partitioned by the shard key
--|     Stage $1..$2: a window is not partitioned by the shard key
--|         Pushed down to nodes 1, 2, 3
--|           SQL: SELECT tool_id, seq FROM hire
--|     On home
--|       SQL: SELECT "#"."#0" AS "tool_id", rank() OVER (ORDER BY "#"."#1" ) AS "place" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS integer) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[])) shardfold_stage (c0, c1)) AS "#"
--| On home
--|   SQL: SELECT t.tool_id, place FROM tool t JOIN ( SELECT CAST(c0 AS integer) AS "tool_id", CAST(c1 AS bigint) AS "place" FROM unnest(CAST($1 AS integer[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1) ) h USING (tool_id) WHERE kind = 'k3'
WITH g AS (SELECT tool_id, count(*) AS n FROM hire GROUP BY 1) SELECT t.tool_id, n, (SELECT sum(n) FROM g) FROM tool t JOIN g USING (tool_id) WHERE kind = 'k3';
--| Stage $1..$2: it does not group by the shard key
--|     Stage $1..$2: it does not group by the shard key, so home combines the nodes' partial aggregates
--|         Pushed down to nodes 1, 2, 3
--|           SQL: SELECT tool_id, count(*) FROM hire GROUP BY 1
--|     On home
--|       SQL: SELECT "#"."#0" AS "tool_id", CAST(coalesce(sum("#"."#1"), 0) AS bigint) AS "n" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "#" GROUP BY "#"."#0"
--| Stage $3: the rest of the query needs its rows from all nodes
--|     Stage $3..$4: it does not group by the shard key
--|         Stage $3..$4: it does not group by the shard key, so home combines the nodes' partial aggregates
--|             Pushed down to nodes 1, 2, 3
--|               SQL: SELECT tool_id, count(*) FROM hire GROUP BY 1
--|         On home
--|           SQL: SELECT "#"."#0" AS "tool_id", CAST(coalesce(sum("#"."#1"), 0) AS bigint) AS "n" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($3 AS integer[]), CAST($4 AS bigint[])) shardfold_stage (c0, c1)) AS "#" GROUP BY "#"."#0"
--|     On home
--|       SQL: WITH g AS ( SELECT CAST(c0 AS integer) AS "tool_id", CAST(c1 AS bigint) AS "n" FROM unnest(CAST($3 AS integer[]), CAST($4 AS bigint[])) shardfold_stage (c0, c1) ) SELECT sum(n) FROM g
--| On home
--|   SQL: WITH g AS ( SELECT CAST(c0 AS integer) AS "tool_id", CAST(c1 AS bigint) AS "n" FROM unnest(CAST($1 AS integer[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1) ) SELECT t.tool_id, n, ( SELECT CAST(c0 AS numeric) AS "sum" FROM unnest(CAST($3 AS numeric[])) shardfold_stage (c0) ) FROM tool t JOIN g USING (tool_id) WHERE kind = 'k3'
SELECT tool_id FROM tool t WHERE kind = 'k3' OR EXISTS (SELECT FROM hire h WHERE h.tool_id = t.tool_id);
--| Stage $1: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT DISTINCT "h"."tool_id" FROM hire h
--| On home
--|   SQL: SELECT tool_id FROM tool t WHERE kind = 'k3' OR EXISTS (SELECT FROM (SELECT CAST(c0 AS integer) AS "tool_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "h" WHERE h.tool_id = t.tool_id)

-- Other equalities
SELECT tool_id, (SELECT count(*) FROM hire h WHERE h.brand = t.brand) FROM tool t WHERE kind = 'k3';
--| Stage $1: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "h"."brand" FROM hire h
--| On home
--|   SQL: SELECT tool_id, (SELECT count(*) FROM (SELECT CAST(c0 AS text) COLLATE anycase AS "brand" FROM unnest(CAST($1 AS text[])) shardfold_stage (c0)) AS "h" WHERE h.brand = t.brand) FROM tool t WHERE kind = 'k3'
SELECT tool_id, (SELECT count(*) FROM hire h WHERE h.brand = t.brand AND h.tool_id = t.tool_id) FROM tool t WHERE kind = 'k3';
--| Stage $1..$2: the few rows of tool tell which rows of hire are needed
--|     On home
--|       SQL: SELECT "t"."tool_id", "t"."brand" FROM tool t WHERE (kind = 'k3')
--| Stage $3..$4: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "h"."tool_id", "h"."brand" FROM hire h WHERE (("h"."tool_id") IN (SELECT CAST(c0 AS integer) AS "tool_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)))
--| On home
--|   SQL: SELECT tool_id, (SELECT count(*) FROM (SELECT CAST(c0 AS integer) AS "tool_id", CAST(c1 AS text) COLLATE anycase AS "brand" FROM unnest(CAST($3 AS integer[]), CAST($4 AS text[])) shardfold_stage (c0, c1)) AS "h" WHERE (h.brand = t.brand AND h.tool_id = t.tool_id) AND true ) FROM (SELECT CAST(c0 AS integer) AS "tool_id", CAST(c1 AS text) COLLATE anycase AS "brand" FROM unnest(CAST($1 AS integer[]), CAST($2 AS text[])) shardfold_stage (c0, c1)) AS "t" WHERE true
SELECT tool_id, (SELECT count(*) FROM hire h WHERE h.fee = t.weight) FROM tool t WHERE kind = 'k3';
--| Stage $1: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "h"."fee" FROM hire h
--| On home
--|   SQL: SELECT tool_id, (SELECT count(*) FROM (SELECT CAST(c0 AS numeric) AS "fee" FROM unnest(CAST($1 AS numeric[])) shardfold_stage (c0)) AS "h" WHERE h.fee = t.weight) FROM tool t WHERE kind = 'k3'

-- A staged column keeps its collation under another name
WITH w AS (UPDATE shop SET name = name RETURNING name AS a, ('C' || shop_id) COLLATE anycase AS b) SELECT a, (SELECT count(*) FROM hire h WHERE h.code = s.a) FROM w s (b, a);
--| Stage $1..$2: WITH query w writes
--|     Run as a statement of its own: UPDATE shop SET name = name RETURNING name AS a, ('C' || shop_id) COLLATE anycase AS b
--| Stage $3..$4: the rest of the query needs its rows from all nodes, so it is grouped before it travels
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "h"."code", count(*) FROM hire h GROUP BY "h"."code"
--| On home
--|   SQL: WITH w AS (SELECT CAST(c0 AS text) AS "a", CAST(c1 AS text) COLLATE anycase AS "b" FROM unnest(CAST($1 AS text[]), CAST($2 AS text[])) shardfold_stage (c0, c1)) SELECT a, (SELECT CAST(coalesce(sum(coalesce("h"."#partial 1", 1)), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS character varying(8)) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($3 AS character varying[]), CAST($4 AS bigint[])) shardfold_stage (c0, c1)) AS "h" ("code", "#partial 1") WHERE h.code = s.a) FROM w s (b, a)

-- No new errors
SELECT tool_id FROM tool t WHERE tool_id <= 10 AND CASE WHEN tool_id <= 10 THEN size::int = 3 END AND EXISTS (SELECT FROM hire h WHERE h.tool_id = t.tool_id);
--| Stage $1: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT DISTINCT "h"."tool_id" FROM hire h
--| On home
--|   SQL: SELECT tool_id FROM tool t WHERE tool_id <= 10 AND CASE WHEN tool_id <= 10 THEN size::int = 3 END AND EXISTS (SELECT FROM (SELECT CAST(c0 AS integer) AS "tool_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "h" WHERE h.tool_id = t.tool_id)
SELECT tool_id FROM tool t WHERE tool_id IN (SELECT maker_id FROM maker WHERE land = 'l4') AND 100 / (SELECT count(*) FROM hire h WHERE h.tool_id = t.tool_id) > 1;
--| Stage $1: the few rows of tool tell which rows of hire are needed
--|     On home
--|       SQL: SELECT "t"."tool_id" FROM tool t WHERE (tool_id IN (SELECT maker_id FROM maker WHERE land = 'l4'))
--| Stage $2: the rest of the query needs its rows from all nodes
--|     Stage $2..$3: it does not group by the shard key
--|         Stage $2..$3: it does not group by the shard key, so home combines the nodes' partial aggregates
--|             Pushed down to nodes 1, 2, 3
--|               SQL: SELECT h.tool_id, count(*) FROM hire h WHERE h.tool_id IS NOT NULL AND (("h"."tool_id") IN (SELECT CAST(c0 AS integer) AS "tool_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0))) GROUP BY 1
--|         On home
--|           SQL: SELECT CAST(ROW( "#"."#0" ) AS text) AS "row", ARRAY[CAST( CAST(coalesce(sum("#"."#1"), 0) AS bigint) AS text)] AS "array" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($2 AS integer[]), CAST($3 AS bigint[])) shardfold_stage (c0, c1)) AS "#" GROUP BY "#"."#0"
--|     On home
--|       SQL: SELECT jsonb_object_agg(key, value) FROM ( SELECT CAST(c0 AS text) AS "row", CAST(shardfold.text_as(c1, CAST(NULL AS text[])) AS text[]) AS "array" FROM unnest(CAST($2 AS text[]), CAST($3 AS text[])) shardfold_stage (c0, c1) ) AS groups (key, value)
--| On home
--|   SQL: SELECT tool_id FROM (SELECT CAST(c0 AS integer) AS "tool_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "t" WHERE true AND 100 / (SELECT coalesce(CAST(pg_catalog.int8in(pg_catalog.textout("#found" ->> 0)) AS bigint), 0) AS "count" FROM (SELECT ( SELECT CAST(c0 AS jsonb) AS "jsonb_object_agg" FROM unnest(CAST($2 AS jsonb[])) shardfold_stage (c0) ) -> CAST(ROW(t.tool_id) AS text) OFFSET 0) AS "#found" ("#found") ) > 1
SELECT seq FROM hire h JOIN tool t USING (tool_id) WHERE kind = 'k3' AND h.tool_id IS NOT NULL AND 100 / (SELECT count(*) FROM hire o WHERE o.tool_id = h.tool_id) > 1;
--| Stage $1: hire is not joined to the rest on its shard key
--|     Stage $1..$2: it does not group by the shard key
--|         Stage $1..$2: it does not group by the shard key, so home combines the nodes' partial aggregates
--|             Pushed down to nodes 1, 2, 3
--|               SQL: SELECT o.tool_id, count(*) FROM hire o WHERE o.tool_id IS NOT NULL GROUP BY 1
--|         On home
--|           SQL: SELECT CAST(ROW( "#"."#0" ) AS text) AS "row", ARRAY[CAST( CAST(coalesce(sum("#"."#1"), 0) AS bigint) AS text)] AS "array" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "#" GROUP BY "#"."#0"
--|     On home
--|       SQL: SELECT jsonb_object_agg(key, value) FROM ( SELECT CAST(c0 AS text) AS "row", CAST(shardfold.text_as(c1, CAST(NULL AS text[])) AS text[]) AS "array" FROM unnest(CAST($1 AS text[]), CAST($2 AS text[])) shardfold_stage (c0, c1) ) AS groups (key, value)
--| Pushed down to nodes 1, 2, 3
--|   SQL: SELECT seq FROM hire h JOIN tool t USING (tool_id) WHERE kind = 'k3' AND h.tool_id IS NOT NULL AND 100 / (SELECT coalesce(CAST(pg_catalog.int8in(pg_catalog.textout("#found" ->> 0)) AS bigint), 0) AS "count" FROM (SELECT ( SELECT CAST(c0 AS jsonb) AS "jsonb_object_agg" FROM unnest(CAST($1 AS jsonb[])) shardfold_stage (c0) ) -> CAST(ROW(h.tool_id) AS text) OFFSET 0) AS "#found" ("#found") ) > 1
SELECT seq FROM hire h JOIN tool t ON t.tool_id = h.tool_id WHERE kind = 'k3' AND t.tool_id < 60 AND 100 / (SELECT count(*) FROM hire o WHERE o.tool_id = t.tool_id) > 1;
--| Stage $1: the few rows of tool tell which rows of hire are needed
--|     On home
--|       SQL: SELECT "t"."tool_id" FROM tool t WHERE (kind = 'k3') AND (t.tool_id < 60)
--| Stage $2: hire is not joined to the rest on its shard key
--|     Stage $2..$3: it does not group by the shard key
--|         Stage $2..$3: it does not group by the shard key, so home combines the nodes' partial aggregates
--|             Pushed down to nodes 1, 2, 3
--|               SQL: SELECT o.tool_id, count(*) FROM hire o WHERE o.tool_id IS NOT NULL AND (("o"."tool_id") IN (SELECT CAST(c0 AS integer) AS "tool_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0))) GROUP BY 1
--|         On home
--|           SQL: SELECT CAST(ROW( "#"."#0" ) AS text) AS "row", ARRAY[CAST( CAST(coalesce(sum("#"."#1"), 0) AS bigint) AS text)] AS "array" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($2 AS integer[]), CAST($3 AS bigint[])) shardfold_stage (c0, c1)) AS "#" GROUP BY "#"."#0"
--|     On home
--|       SQL: SELECT jsonb_object_agg(key, value) FROM ( SELECT CAST(c0 AS text) AS "row", CAST(shardfold.text_as(c1, CAST(NULL AS text[])) AS text[]) AS "array" FROM unnest(CAST($2 AS text[]), CAST($3 AS text[])) shardfold_stage (c0, c1) ) AS groups (key, value)
--| Pushed down to nodes 1, 2, 3
--|   SQL: SELECT seq FROM hire h JOIN (SELECT CAST(c0 AS integer) AS "tool_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "t" ON t.tool_id = h.tool_id WHERE true AND true AND 100 / (SELECT coalesce(CAST(pg_catalog.int8in(pg_catalog.textout("#found" ->> 0)) AS bigint), 0) AS "count" FROM (SELECT ( SELECT CAST(c0 AS jsonb) AS "jsonb_object_agg" FROM unnest(CAST($2 AS jsonb[])) shardfold_stage (c0) ) -> CAST(ROW(t.tool_id) AS text) OFFSET 0) AS "#found" ("#found") ) > 1

-- Locks and volatile filters
SELECT tool_id FROM tool t WHERE kind = 'k3' AND random() < 2 AND EXISTS (SELECT FROM hire h WHERE h.tool_id = t.tool_id);
--| Stage $1: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT DISTINCT "h"."tool_id" FROM hire h
--| On home
--|   SQL: SELECT tool_id FROM tool t WHERE kind = 'k3' AND random() < 2 AND EXISTS (SELECT FROM (SELECT CAST(c0 AS integer) AS "tool_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "h" WHERE h.tool_id = t.tool_id)
SELECT tool_id FROM tool t WHERE kind = 'k3' AND EXISTS (SELECT FROM hire h WHERE h.tool_id = t.tool_id) FOR UPDATE;
--| Stage $1: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT DISTINCT "h"."tool_id" FROM hire h
--| On home
--|   SQL: SELECT tool_id FROM tool t WHERE kind = 'k3' AND EXISTS (SELECT FROM (SELECT CAST(c0 AS integer) AS "tool_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "h" WHERE h.tool_id = t.tool_id) FOR UPDATE

-- Names keep their meaning
SELECT t.*, count(seq) FROM tool t LEFT JOIN hire h ON h.tool_id = t.tool_id WHERE kind = 'k3' GROUP BY t.tool_id;
--| Stage $1..$8: the few rows of tool tell which rows of hire are needed
--|     On home
--|       SQL: SELECT "t"."tool_id", "t"."maker_id", "t"."kind", "t"."code", "t"."brand", "t"."size", "t"."twin", "t"."weight" FROM tool t WHERE (kind = 'k3')
--| Stage $9..$10: the rest of the query needs its rows from all nodes, so it is grouped before it travels
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "h"."tool_id", count(seq) FROM hire h WHERE (("h"."tool_id") IN (SELECT CAST(c0 AS integer) AS "tool_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0))) GROUP BY "h"."tool_id"
--| On home
--|   SQL: SELECT t.*, CAST(coalesce(sum("h"."#partial 1"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS integer) AS "tool_id", CAST(c1 AS integer) AS "maker_id", CAST(c2 AS text) AS "kind", CAST(c3 AS character varying(8)) AS "code", CAST(c4 AS text) COLLATE anycase AS "brand", CAST(c5 AS text) AS "size", CAST(c6 AS bigint) AS "twin", CAST(c7 AS numeric) AS "weight" FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[]), CAST($3 AS text[]), CAST($4 AS character varying[]), CAST($5 AS text[]), CAST($6 AS text[]), CAST($7 AS bigint[]), CAST($8 AS numeric[])) shardfold_stage (c0, c1, c2, c3, c4, c5, c6, c7)) AS "t" LEFT JOIN (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($9 AS integer[]), CAST($10 AS bigint[])) shardfold_stage (c0, c1)) AS "h" ("tool_id", "#partial 1") ON (h.tool_id = t.tool_id) AND true WHERE true GROUP BY t.tool_id, "t"."maker_id" , "t"."kind" , "t"."code" , "t"."brand" , "t"."size" , "t"."twin" , "t"."weight"
SELECT t, t.ctid IS NULL FROM tool t WHERE kind = 'k3' AND EXISTS (SELECT FROM hire h WHERE h.tool_id = t.tool_id);
--| Stage $1: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT DISTINCT "h"."tool_id" FROM hire h
--| On home
--|   SQL: SELECT t, t.ctid IS NULL FROM tool t WHERE kind = 'k3' AND EXISTS (SELECT FROM (SELECT CAST(c0 AS integer) AS "tool_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "h" WHERE h.tool_id = t.tool_id)
SELECT a FROM tool t (a, b, c) WHERE c = 'k3' AND EXISTS (SELECT FROM hire u (x, y, c0) WHERE c0 = a);
--| Stage $1: the few rows of tool tell which rows of hire are needed
--|     On home
--|       SQL: SELECT "t"."a" FROM tool t (a, b, c) WHERE (c = 'k3')
--| Stage $2: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT DISTINCT "u"."c0" FROM hire u (x, y, c0) WHERE (("u"."c0") IN (SELECT CAST(c0 AS integer) AS "a" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)))
--| On home
--|   SQL: SELECT a FROM (SELECT CAST(c0 AS integer) AS "a" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "t" WHERE true AND EXISTS (SELECT FROM (SELECT CAST(c0 AS integer) AS "c0" FROM unnest(CAST($2 AS integer[])) shardfold_stage (c0)) AS "u" WHERE (c0 = a) AND true )
SELECT public.tool.tool_id FROM public.tool WHERE (public.tool.kind = 'k3') AND EXISTS (SELECT FROM (hire JOIN shop USING (shop_id, tool_id)) j WHERE j.tool_id = public.tool.tool_id);
--| Stage $1..$2: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT DISTINCT "hire"."shop_id", "hire"."tool_id" FROM hire
--| Stage $3..$4: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "shop"."shop_id", "shop"."tool_id" FROM shop
--| On home
--|   SQL: SELECT public.tool.tool_id FROM public.tool WHERE (public.tool.kind = 'k3') AND EXISTS (SELECT FROM ( (SELECT CAST(c0 AS integer) AS "shop_id", CAST(c1 AS integer) AS "tool_id" FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[])) shardfold_stage (c0, c1)) AS "hire" JOIN (SELECT CAST(c0 AS integer) AS "shop_id", CAST(c1 AS integer) AS "tool_id" FROM unnest(CAST($3 AS integer[]), CAST($4 AS integer[])) shardfold_stage (c0, c1)) AS "shop" USING (shop_id, tool_id)) j WHERE j.tool_id = public.tool.tool_id)
SELECT tool_id, seq FROM tool LEFT JOIN hire USING (tool_id) WHERE kind = 'k3';
--| Stage $1: the few rows of tool tell which rows of hire are needed
--|     On home
--|       SQL: SELECT "tool"."tool_id" FROM tool WHERE (kind = 'k3')
--| Stage $2..$3: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "hire"."seq", "hire"."tool_id" FROM hire WHERE (("hire"."tool_id") IN (SELECT CAST(c0 AS integer) AS "tool_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)))
--| On home
--|   SQL: SELECT tool_id, seq FROM (SELECT CAST(c0 AS integer) AS "tool_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "tool" LEFT JOIN ( (SELECT CAST(c0 AS integer) AS "seq", CAST(c1 AS integer) AS "tool_id" FROM unnest(CAST($2 AS integer[]), CAST($3 AS integer[])) shardfold_stage (c0, c1)) AS "hire" JOIN (SELECT) AS "#beside hire" ON true ) USING (tool_id) WHERE true

-- Writes
UPDATE shop s SET name = (SELECT count(*) FROM hire h WHERE h.tool_id = t.tool_id) FROM tool t WHERE t.tool_id = s.tool_id AND kind = 'k3' RETURNING s.*, kind;
--| Stage $1..$2: the few rows of tool tell which rows of hire are needed
--|     On home
--|       SQL: SELECT "t"."tool_id", "t"."kind" FROM tool t WHERE (kind = 'k3')
--| Stage $3: hire is not joined to the rest on its shard key
--|     Stage $3..$4: it does not group by the shard key
--|         Stage $3..$4: it does not group by the shard key, so home combines the nodes' partial aggregates
--|             Pushed down to nodes 1, 2, 3
--|               SQL: SELECT h.tool_id, count(*) FROM hire h WHERE h.tool_id IS NOT NULL AND (("h"."tool_id") IN (SELECT CAST(c0 AS integer) AS "tool_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0))) GROUP BY 1
--|         On home
--|           SQL: SELECT CAST(ROW( "#"."#0" ) AS text) AS "row", ARRAY[CAST( CAST(coalesce(sum("#"."#1"), 0) AS bigint) AS text)] AS "array" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($3 AS integer[]), CAST($4 AS bigint[])) shardfold_stage (c0, c1)) AS "#" GROUP BY "#"."#0"
--|     On home
--|       SQL: SELECT jsonb_object_agg(key, value) FROM ( SELECT CAST(c0 AS text) AS "row", CAST(shardfold.text_as(c1, CAST(NULL AS text[])) AS text[]) AS "array" FROM unnest(CAST($3 AS text[]), CAST($4 AS text[])) shardfold_stage (c0, c1) ) AS groups (key, value)
--| Pushed down to nodes 1, 2, 3
--|   SQL: UPDATE shop s SET name = (SELECT coalesce(CAST(pg_catalog.int8in(pg_catalog.textout("#found" ->> 0)) AS bigint), 0) AS "count" FROM (SELECT ( SELECT CAST(c0 AS jsonb) AS "jsonb_object_agg" FROM unnest(CAST($3 AS jsonb[])) shardfold_stage (c0) ) -> CAST(ROW(t.tool_id) AS text) OFFSET 0) AS "#found" ("#found") ) FROM (SELECT CAST(c0 AS integer) AS "tool_id", CAST(c1 AS text) AS "kind" FROM unnest(CAST($1 AS integer[]), CAST($2 AS text[])) shardfold_stage (c0, c1)) AS "t" WHERE t.tool_id = s.tool_id AND true RETURNING s.*, kind
UPDATE tool t SET kind = 'idle' WHERE kind = 'k4' AND NOT EXISTS (SELECT FROM hire h WHERE h.tool_id = t.tool_id);
--| Stage $1: tool is written on home
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT DISTINCT "h"."tool_id" FROM hire h
--| On home
--|   SQL: UPDATE tool t SET kind = 'idle' WHERE kind = 'k4' AND NOT EXISTS (SELECT FROM (SELECT CAST(c0 AS integer) AS "tool_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "h" WHERE h.tool_id = t.tool_id)
INSERT INTO shop SELECT 100 + tool_id, tool_id FROM tool t WHERE kind = 'k5' AND EXISTS (SELECT FROM hire h WHERE h.tool_id = t.tool_id) RETURNING *;
--| Each new row is sent to the node of its key: its key or a default does not come from rows on that node
WITH changed AS (UPDATE tool SET kind = 'k6' WHERE kind = 'k7') SELECT tool_id, (SELECT count(*) FROM hire h WHERE h.tool_id = t.tool_id) FROM tool t WHERE kind = 'k6';
--| Stage $1: it must be read before the statement changes it
--|     On home
--|       SQL: SELECT "t"."tool_id" FROM tool t WHERE (kind = 'k6')
--| Stage $2: WITH query changed writes
--|     Run as a statement of its own: UPDATE tool SET kind = 'k6' WHERE kind = 'k7'
--| Stage $3: the rest of the query needs its rows from all nodes
--|     Stage $3..$4: it does not group by the shard key
--|         Stage $3..$4: it does not group by the shard key, so home combines the nodes' partial aggregates
--|             Pushed down to nodes 1, 2, 3
--|               SQL: SELECT h.tool_id, count(*) FROM hire h WHERE h.tool_id IS NOT NULL GROUP BY 1
--|         On home
--|           SQL: SELECT CAST(ROW( "#"."#0" ) AS text) AS "row", ARRAY[CAST( CAST(coalesce(sum("#"."#1"), 0) AS bigint) AS text)] AS "array" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($3 AS integer[]), CAST($4 AS bigint[])) shardfold_stage (c0, c1)) AS "#" GROUP BY "#"."#0"
--|     On home
--|       SQL: SELECT jsonb_object_agg(key, value) FROM ( SELECT CAST(c0 AS text) AS "row", CAST(shardfold.text_as(c1, CAST(NULL AS text[])) AS text[]) AS "array" FROM unnest(CAST($3 AS text[]), CAST($4 AS text[])) shardfold_stage (c0, c1) ) AS groups (key, value)
--| On home
--|   SQL: SELECT tool_id, (SELECT coalesce(CAST(pg_catalog.int8in(pg_catalog.textout("#found" ->> 0)) AS bigint), 0) AS "count" FROM (SELECT ( SELECT CAST(c0 AS jsonb) AS "jsonb_object_agg" FROM unnest(CAST($3 AS jsonb[])) shardfold_stage (c0) ) -> CAST(ROW(t.tool_id) AS text) OFFSET 0) AS "#found" ("#found") ) FROM (SELECT CAST(c0 AS integer) AS "tool_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "t" WHERE true

-- Returning sees the new value
UPDATE shop s SET tool_id = 9 FROM tool t WHERE t.tool_id = s.tool_id AND kind = 'k3' RETURNING (SELECT count(*) FROM hire h WHERE h.tool_id = s.tool_id);
--| Stage $1: hire is not joined to the rest on its shard key
--|     Stage $1..$2: it does not group by the shard key
--|         Stage $1..$2: it does not group by the shard key, so home combines the nodes' partial aggregates
--|             Pushed down to nodes 1, 2, 3
--|               SQL: SELECT h.tool_id, count(*) FROM hire h WHERE h.tool_id IS NOT NULL GROUP BY 1
--|         On home
--|           SQL: SELECT CAST(ROW( "#"."#0" ) AS text) AS "row", ARRAY[CAST( CAST(coalesce(sum("#"."#1"), 0) AS bigint) AS text)] AS "array" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "#" GROUP BY "#"."#0"
--|     On home
--|       SQL: SELECT jsonb_object_agg(key, value) FROM ( SELECT CAST(c0 AS text) AS "row", CAST(shardfold.text_as(c1, CAST(NULL AS text[])) AS text[]) AS "array" FROM unnest(CAST($1 AS text[]), CAST($2 AS text[])) shardfold_stage (c0, c1) ) AS groups (key, value)
--| Pushed down to nodes 1, 2, 3
--|   SQL: UPDATE shop s SET tool_id = 9 FROM tool t WHERE t.tool_id = s.tool_id AND kind = 'k3' RETURNING (SELECT coalesce(CAST(pg_catalog.int8in(pg_catalog.textout("#found" ->> 0)) AS bigint), 0) AS "count" FROM (SELECT ( SELECT CAST(c0 AS jsonb) AS "jsonb_object_agg" FROM unnest(CAST($1 AS jsonb[])) shardfold_stage (c0) ) -> CAST(ROW(s.tool_id) AS text) OFFSET 0) AS "#found" ("#found") )
