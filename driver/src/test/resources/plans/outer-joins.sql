CREATE TABLE dish (dish_id int PRIMARY KEY, name text);
CREATE TABLE cook (cook_id int PRIMARY KEY, name text, mentor_id int, station text);
CREATE TABLE plate (cook_id int NOT NULL, seq int NOT NULL, dish_id int, grams int, cost numeric(6,2), mark text, taster_id int);
INSERT INTO dish VALUES (1, 'soup'), (2, 'Tarte'), (3, 'éclair'), (30, 'unmade'), (31, NULL);
INSERT INTO cook SELECT n, (ARRAY['ida', 'Ida', 'Émile', NULL, 'zoe'])[1 + n % 5], nullif(n / 2, 0), (ARRAY['grill', 'Grill', NULL])[1 + n % 3] FROM generate_series(1, 18) n;
INSERT INTO plate SELECT 1 + n * n % 14, n, nullif(n % 5, 0), nullif(n * 11 % 17, 3), n * 7 % 19 / 4.0, (ARRAY['a', 'A', 'é', NULL])[1 + n % 4], nullif(n * 5 % 23, 0) FROM generate_series(1, 90) n;
SELECT create_reference_table('dish');
SELECT create_distributed_table('cook', 'cook_id');
SELECT create_distributed_table('plate', 'cook_id');
ANALYZE;

-- A copied table on the preserved side
SELECT d.dish_id, count(p.seq) FROM dish d LEFT JOIN plate p ON p.dish_id = d.dish_id AND grams > 14 GROUP BY 1 ORDER BY 1;
--| Stage $1..$2: the rest of the query needs its rows from all nodes, so it is grouped before it travels
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "p"."dish_id", count(p.seq) FROM plate p WHERE (grams > 14) GROUP BY "p"."dish_id"
--| On home
--|   SQL: SELECT d.dish_id, CAST(coalesce(sum("p"."#partial 1"), 0) AS bigint) AS "count" FROM dish d LEFT JOIN (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "p" ("dish_id", "#partial 1") ON p.dish_id = d.dish_id AND true GROUP BY 1 ORDER BY 1
SELECT count(*) FROM dish d FULL JOIN cook c ON c.cook_id = d.dish_id WHERE 77 NOT IN (SELECT dish_id FROM dish);
--| Stage $1: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "c"."cook_id" FROM cook c
--| On home
--|   SQL: SELECT count(*) FROM dish d FULL JOIN (SELECT CAST(c0 AS integer) AS "cook_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "c" ON c.cook_id = d.dish_id WHERE 77 NOT IN (SELECT dish_id FROM dish)
SELECT dish_id FROM dish d WHERE NOT EXISTS (SELECT FROM plate p WHERE p.dish_id = d.dish_id) ORDER BY 1;
--| Stage $1: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT DISTINCT "p"."dish_id" FROM plate p
--| On home
--|   SQL: SELECT dish_id FROM dish d WHERE NOT EXISTS (SELECT FROM (SELECT CAST(c0 AS integer) AS "dish_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "p" WHERE p.dish_id = d.dish_id) ORDER BY 1
SELECT d.dish_id, top.seq FROM dish d LEFT JOIN LATERAL (SELECT seq FROM plate p WHERE p.dish_id = d.dish_id ORDER BY cost, seq OFFSET 1 LIMIT 2) top ON true ORDER BY 1, 2;
--| Stage $1..$3: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "p"."seq", "p"."dish_id", "p"."cost" FROM plate p
--| On home
--|   SQL: SELECT d.dish_id, top.seq FROM dish d LEFT JOIN LATERAL (SELECT seq FROM (SELECT CAST(c0 AS integer) AS "seq", CAST(c1 AS integer) AS "dish_id", CAST(c2 AS numeric(6,2)) AS "cost" FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[]), CAST($3 AS numeric[])) shardfold_stage (c0, c1, c2)) AS "p" WHERE p.dish_id = d.dish_id ORDER BY cost, seq OFFSET 1 LIMIT 2) top ON true ORDER BY 1, 2

-- On does not filter the preserved side
SELECT c.cook_id, p.seq FROM cook c LEFT JOIN plate p ON p.cook_id = c.cook_id AND c.cook_id = 2 ORDER BY 1, 2;
--| Pushed down to nodes 1, 2, 3, merged in order
--|   SQL: (the statement)
SELECT seq FROM plate p LEFT JOIN cook c ON c.cook_id = p.taster_id WHERE c.cook_id IS NULL ORDER BY 1;
--| Stage $1: cook is not joined to the rest on its shard key
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "c"."cook_id" FROM cook c
--| Pushed down to nodes 1, 2, 3, merged in order
--|   SQL: SELECT seq FROM plate p LEFT JOIN (SELECT CAST(c0 AS integer) AS "cook_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "c" ON c.cook_id = p.taster_id WHERE c.cook_id IS NULL ORDER BY 1

-- A padded key is no key
SELECT p.cook_id, count(*) FROM cook c LEFT JOIN plate p USING (cook_id) GROUP BY p.cook_id ORDER BY 1;
--| Stage $1..$2: it does not group by the shard key, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT p.cook_id, count(*) FROM cook c LEFT JOIN plate p USING (cook_id) GROUP BY 1
--| On home
--|   SQL: SELECT "#"."#0" AS "cook_id", CAST(coalesce(sum("#"."#1"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "#" GROUP BY "#"."#0" ORDER BY 1
SELECT count(*) FROM (SELECT DISTINCT p.cook_id FROM cook c LEFT JOIN plate p ON p.cook_id = c.cook_id) s;
--| Stage $1: its DISTINCT lacks the shard key
--|     Stage $1: its DISTINCT lacks the shard key
--|         Pushed down to nodes 1, 2, 3
--|           SQL: SELECT DISTINCT p.cook_id FROM cook c LEFT JOIN plate p ON p.cook_id = c.cook_id
--|     On home
--|       SQL: SELECT DISTINCT "#"."#0" AS "cook_id" FROM (SELECT CAST(c0 AS integer) AS "#0" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "#"
--| On home
--|   SQL: SELECT count(*) FROM ( SELECT CAST(c0 AS integer) AS "cook_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0) ) s

-- Several keys and none
SELECT cook_id, count(*) FROM plate WHERE cook_id IN (1, 2, 9, 2) GROUP BY 1 ORDER BY 1;
--| Pushed down to nodes 2, 3, merged in order
--|   SQL: (the statement)
SELECT count(*) FROM plate WHERE cook_id = ANY (ARRAY[NULL, 5, 10]) OR cook_id = 2;
--| Stage $1: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: (the statement)
--| On home
--|   SQL: SELECT CAST(coalesce(sum("#"."#0"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS bigint) AS "#0" FROM unnest(CAST($1 AS bigint[])) shardfold_stage (c0)) AS "#"
SELECT count(*), sum(grams) FROM plate WHERE cook_id = 1 AND cook_id = 2;
--| Routed to node 2
--|   SQL: (the statement)
SELECT count(*) FROM plate WHERE cook_id = NULL;
--| Routed to node 1
--|   SQL: (the statement)
SELECT cook_id FROM cook WHERE cook_id IN (2.0, 3.5, 'NaN') OR cook_id = 4::float8 OR cook_id = 6000000000 ORDER BY 1;
--| Pushed down to nodes 1, 2, 3, merged in order
--|   SQL: (the statement)

-- The nodes get other constants than the text has
SELECT round(avg(cost), 2) FROM plate WHERE cook_id IN (1, 2, 3, 5);
--| Stage $1..$3: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 2, 3
--|       SQL: SELECT count((cost)), sum((cost)), count(*) FROM plate WHERE cook_id IN (1, 2, 3, 5)
--| On home
--|   SQL: SELECT round( (sum("#"."#1") / sum("#"."#0")) , 2) AS "round" FROM (SELECT CAST(c0 AS bigint) AS "#0", CAST(c1 AS numeric) AS "#1", CAST(c2 AS bigint) AS "#2" FROM unnest(CAST($1 AS bigint[]), CAST($2 AS numeric[]), CAST($3 AS bigint[])) shardfold_stage (c0, c1, c2)) AS "#"
SELECT count(*) + 1 FROM cook WHERE cook_id IN (1, 2) AND mentor_id IS DISTINCT FROM 2;
--| Stage $1: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 2, 3
--|       SQL: SELECT count(*) FROM cook WHERE cook_id IN (1, 2) AND mentor_id IS DISTINCT FROM 2
--| On home
--|   SQL: SELECT CAST(coalesce(sum("#"."#0"), 0) AS bigint) + 1 AS "?column?" FROM (SELECT CAST(c0 AS bigint) AS "#0" FROM unnest(CAST($1 AS bigint[])) shardfold_stage (c0)) AS "#"
SELECT cook_id FROM cook WHERE cook_id IN (1, 2) ORDER BY cook_id * 1 LIMIT 9;
--| Stage $1..$2: home sorts and limits the rows of all nodes
--|     Pushed down to nodes 2, 3
--|       SQL: SELECT cook_id, cook_id * 1 AS "#key" FROM cook WHERE cook_id IN (1, 2) ORDER BY cook_id * 1 LIMIT 9
--| On home
--|   SQL: SELECT "#"."#0" AS "cook_id" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS integer) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[])) shardfold_stage (c0, c1)) AS "#" ORDER BY "#"."#1" LIMIT 9
SELECT avg(cook_id * 2) FROM cook WHERE cook_id IN (1, 2);
--| Stage $1..$3: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 2, 3
--|       SQL: SELECT count((cook_id * 2)), sum((cook_id * 2)), count(*) FROM cook WHERE cook_id IN (1, 2)
--| On home
--|   SQL: SELECT (sum("#"."#1") / sum("#"."#0")) AS "avg" FROM (SELECT CAST(c0 AS bigint) AS "#0", CAST(c1 AS bigint) AS "#1", CAST(c2 AS bigint) AS "#2" FROM unnest(CAST($1 AS bigint[]), CAST($2 AS bigint[]), CAST($3 AS bigint[])) shardfold_stage (c0, c1, c2)) AS "#"

-- Groups that span nodes
SELECT avg(grams) FROM plate GROUP BY mark ORDER BY mark;
--| Stage $1..$3: it does not group by the shard key, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT mark, count((grams)), sum((grams)) FROM plate GROUP BY 1
--| On home
--|   SQL: SELECT (sum("#"."#2") / sum("#"."#1")) AS "avg" FROM (SELECT CAST(c0 AS text) AS "#0", CAST(c1 AS bigint) AS "#1", CAST(c2 AS bigint) AS "#2" FROM unnest(CAST($1 AS text[]), CAST($2 AS bigint[]), CAST($3 AS bigint[])) shardfold_stage (c0, c1, c2)) AS "#" GROUP BY "#"."#0" ORDER BY "#"."#0"
SELECT taster_id, sum(grams) AS s FROM plate GROUP BY 1 ORDER BY s DESC NULLS LAST, 1 LIMIT 3 OFFSET 2;
--| Stage $1..$2: it does not group by the shard key, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT taster_id, sum(grams) FROM plate GROUP BY 1
--| On home
--|   SQL: SELECT "#"."#0" AS "taster_id", CAST(sum("#"."#1") AS bigint) AS "s" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "#" GROUP BY "#"."#0" ORDER BY s DESC NULLS LAST, 1 LIMIT 3 OFFSET 2
SELECT DISTINCT count(grams) FROM plate GROUP BY cook_id ORDER BY 1;
--| Stage $1: its DISTINCT lacks the shard key
--|     Pushed down to nodes 1, 2, 3
--|       SQL: (the statement)
--| On home
--|   SQL: SELECT DISTINCT "#"."#0" AS "count" FROM (SELECT CAST(c0 AS bigint) AS "#0" FROM unnest(CAST($1 AS bigint[])) shardfold_stage (c0)) AS "#" ORDER BY "#"."#0"
SELECT mark, count(*) FROM plate GROUP BY mark ORDER BY mark COLLATE "C";
--| Stage $1..$2: it does not group by the shard key, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT mark, count(*) FROM plate GROUP BY 1
--| On home
--|   SQL: SELECT "#"."#0" AS "mark", CAST(coalesce(sum("#"."#1"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS text) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS text[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "#" GROUP BY "#"."#0" ORDER BY "#"."#0" COLLATE "C"
SELECT * FROM (SELECT cook_id, mark, count(*) FROM plate GROUP BY GROUPING SETS ((cook_id), (mark), ())) s ORDER BY 1, 2, 3;
--| Stage $1..$3: it aggregates over all rows
--|     Stage $1..$3: it aggregates over all rows, so home combines the nodes' partial aggregates
--|         Pushed down to nodes 1, 2, 3
--|           SQL: SELECT cook_id, mark, count(*) FROM plate GROUP BY 1, 2
--|     On home
--|       SQL: SELECT "#"."#0" AS "cook_id", "#"."#1" AS "mark", CAST(coalesce(sum("#"."#2"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS text) AS "#1", CAST(c2 AS bigint) AS "#2" FROM unnest(CAST($1 AS integer[]), CAST($2 AS text[]), CAST($3 AS bigint[])) shardfold_stage (c0, c1, c2)) AS "#" GROUP BY GROUPING SETS (( "#"."#0" ), ( "#"."#1" ), ())
--| On home
--|   SQL: SELECT * FROM ( SELECT CAST(c0 AS integer) AS "cook_id", CAST(c1 AS text) AS "mark", CAST(c2 AS bigint) AS "count" FROM unnest(CAST($1 AS integer[]), CAST($2 AS text[]), CAST($3 AS bigint[])) shardfold_stage (c0, c1, c2) ) s ORDER BY 1, 2, 3
SELECT round(money / mass, 6) FROM (SELECT sum(cost) AS money, sum(grams) AS mass FROM plate GROUP BY dish_id) s ORDER BY 1;
--| Stage $1..$2: it does not group by the shard key
--|     Stage $1..$3: it does not group by the shard key, so home combines the nodes' partial aggregates
--|         Pushed down to nodes 1, 2, 3
--|           SQL: SELECT dish_id, sum(cost), sum(grams) FROM plate GROUP BY 1
--|     On home
--|       SQL: SELECT CAST(sum("#"."#1") AS numeric) AS "money", CAST(sum("#"."#2") AS bigint) AS "mass" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS numeric) AS "#1", CAST(c2 AS bigint) AS "#2" FROM unnest(CAST($1 AS integer[]), CAST($2 AS numeric[]), CAST($3 AS bigint[])) shardfold_stage (c0, c1, c2)) AS "#" GROUP BY "#"."#0"
--| On home
--|   SQL: SELECT round(money / mass, 6) FROM ( SELECT CAST(c0 AS numeric) AS "money", CAST(c1 AS bigint) AS "mass" FROM unnest(CAST($1 AS numeric[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1) ) s ORDER BY 1

-- Arms that are not sharded
SELECT dish_id FROM dish UNION ALL SELECT cook_id FROM cook ORDER BY 1;
--| Stage $1: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT cook_id FROM cook
--| On home
--|   SQL: SELECT dish_id FROM dish UNION ALL SELECT CAST(c0 AS integer) AS "cook_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0) ORDER BY 1
SELECT count(*) FROM (SELECT cook_id FROM plate UNION ALL VALUES (0), (0)) u;
--| Stage $1: the rest of the query needs its rows from all nodes
--|     Stage $1: the rest of the query needs its rows from all nodes
--|         Pushed down to nodes 1, 2, 3
--|           SQL: SELECT cook_id FROM plate
--|     On home
--|       SQL: SELECT CAST(c0 AS integer) AS "cook_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0) UNION ALL VALUES (0), (0)
--| On home
--|   SQL: SELECT count(*) FROM ( SELECT CAST(c0 AS integer) AS "cook_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0) ) u
SELECT cook_id FROM cook EXCEPT SELECT taster_id FROM plate ORDER BY 1;
--| Stage $1: the rest of the query needs its rows from all nodes
--|     Constraint: cook_pkey makes DISTINCT redundant
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT cook_id FROM cook
--| Stage $2: the rest of the query needs its rows from all nodes
--|     Stage $2: its DISTINCT lacks the shard key
--|         Pushed down to nodes 1, 2, 3
--|           SQL: SELECT DISTINCT taster_id FROM plate
--|     On home
--|       SQL: SELECT DISTINCT "#"."#0" AS "taster_id" FROM (SELECT CAST(c0 AS integer) AS "#0" FROM unnest(CAST($2 AS integer[])) shardfold_stage (c0)) AS "#"
--| On home
--|   SQL: SELECT CAST(c0 AS integer) AS "cook_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0) EXCEPT SELECT CAST(c0 AS integer) AS "taster_id" FROM unnest(CAST($2 AS integer[])) shardfold_stage (c0) ORDER BY 1

-- Subqueries see every node
SELECT cook_id FROM cook WHERE station = (SELECT station FROM cook WHERE cook_id = 3) ORDER BY 1;
--| Stage $1: cook is not joined to the rest on its shard key
--|     Routed to node 3
--|       SQL: SELECT station FROM cook WHERE cook_id = 3 LIMIT 2
--| Pushed down to nodes 1, 2, 3, merged in order
--|   SQL: SELECT cook_id FROM cook WHERE station = ( SELECT CAST(c0 AS text) AS "station" FROM unnest(CAST($1 AS text[])) shardfold_stage (c0) ) ORDER BY 1
SELECT count(*) FROM plate WHERE grams = (SELECT mentor_id FROM cook WHERE cook_id IN (4, 7));
--| Stage $1: cook is not joined to the rest on its shard key
--|     Routed to node 3
--|       SQL: SELECT mentor_id FROM cook WHERE cook_id IN (4, 7) LIMIT 2
--| Stage $2: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT count(*) FROM plate WHERE grams = ( SELECT CAST(c0 AS integer) AS "mentor_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0) )
--| On home
--|   SQL: SELECT CAST(coalesce(sum("#"."#0"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS bigint) AS "#0" FROM unnest(CAST($2 AS bigint[])) shardfold_stage (c0)) AS "#"
WITH RECURSIVE line AS (SELECT cook_id, 0 AS depth FROM cook WHERE cook_id = 1 UNION ALL SELECT c.cook_id, depth + 1 FROM line JOIN cook c ON c.mentor_id = line.cook_id) SELECT * FROM line ORDER BY 1;
--| Stage $1..$2: the rest of the query needs its rows from all nodes
--|     Routed to node 2
--|       SQL: SELECT cook_id, 0 AS depth FROM cook WHERE cook_id = 1
--| Stage $3..$4: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "c"."cook_id", "c"."mentor_id" FROM cook c
--| On home
--|   SQL: WITH RECURSIVE line AS ( SELECT CAST(c0 AS integer) AS "cook_id", CAST(c1 AS integer) AS "depth" FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[])) shardfold_stage (c0, c1) UNION ALL SELECT c.cook_id, depth + 1 FROM line JOIN (SELECT CAST(c0 AS integer) AS "cook_id", CAST(c1 AS integer) AS "mentor_id" FROM unnest(CAST($3 AS integer[]), CAST($4 AS integer[])) shardfold_stage (c0, c1)) AS "c" ON c.mentor_id = line.cook_id) SELECT * FROM line ORDER BY 1

-- Writes that read
UPDATE cook SET (station, mentor_id) = (SELECT max(mark), min(grams) FROM plate p WHERE p.cook_id = cook.cook_id) WHERE cook_id > 9;
--| Pushed down to nodes 1, 2, 3
--|   SQL: (the statement)
UPDATE plate SET grams = 0 WHERE true OR grams IN (SELECT mentor_id FROM cook WHERE false);
--| Stage $1: cook is not joined to the rest on its shard key
--|     Stage $1: its DISTINCT lacks the shard key
--|         Pushed down to nodes 1, 2, 3
--|           SQL: SELECT DISTINCT mentor_id FROM cook WHERE false
--|     On home
--|       SQL: SELECT DISTINCT "#"."#0" AS "mentor_id" FROM (SELECT CAST(c0 AS integer) AS "#0" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "#"
--| Pushed down to nodes 1, 2, 3
--|   SQL: UPDATE plate SET grams = 0 WHERE true OR grams IN ( SELECT CAST(c0 AS integer) AS "mentor_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0) )
UPDATE cook c SET name = p.mark FROM plate p WHERE p.seq = c.cook_id;
--| Stage $1..$2: plate is not joined to the rest on its shard key
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "p"."seq", "p"."mark" FROM plate p
--| Pushed down to nodes 1, 2, 3, each with its own keys of $1
--|   SQL: UPDATE cook c SET name = p.mark FROM (SELECT CAST(c0 AS integer) AS "seq", CAST(c1 AS text) AS "mark" FROM unnest(CAST($1 AS integer[]), CAST($2 AS text[])) shardfold_stage (c0, c1)) AS "p" WHERE p.seq = c.cook_id
DELETE FROM plate WHERE taster_id > (SELECT max(cook_id) FROM cook);
--| Stage $1: it aggregates over all rows
--|     Stage $1..$2: it aggregates over all rows, so home combines the nodes' partial aggregates
--|         Pushed down to nodes 1, 2, 3
--|           SQL: SELECT max(cook_id), count(*) FROM cook
--|     On home
--|       SQL: SELECT max("#"."#0") AS "max" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "#"
--| Pushed down to nodes 1, 2, 3
--|   SQL: DELETE FROM plate WHERE taster_id > ( SELECT CAST(c0 AS integer) AS "max" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0) )
UPDATE dish SET name = (SELECT count(*) FROM plate p WHERE p.dish_id = dish.dish_id);
--| Stage $1: dish is written on home
--|     Stage $1..$2: it does not group by the shard key
--|         Stage $1..$2: it does not group by the shard key, so home combines the nodes' partial aggregates
--|             Pushed down to nodes 1, 2, 3
--|               SQL: SELECT p.dish_id, count(*) FROM plate p WHERE p.dish_id IS NOT NULL GROUP BY 1
--|         On home
--|           SQL: SELECT CAST(ROW( "#"."#0" ) AS text) AS "row", ARRAY[CAST( CAST(coalesce(sum("#"."#1"), 0) AS bigint) AS text)] AS "array" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "#" GROUP BY "#"."#0"
--|     On home
--|       SQL: SELECT jsonb_object_agg(key, value) FROM ( SELECT CAST(c0 AS text) AS "row", CAST(shardfold.text_as(c1, CAST(NULL AS text[])) AS text[]) AS "array" FROM unnest(CAST($1 AS text[]), CAST($2 AS text[])) shardfold_stage (c0, c1) ) AS groups (key, value)
--| On home
--|   SQL: UPDATE dish SET name = (SELECT coalesce(CAST(pg_catalog.int8in(pg_catalog.textout("#found" ->> 0)) AS bigint), 0) AS "count" FROM (SELECT ( SELECT CAST(c0 AS jsonb) AS "jsonb_object_agg" FROM unnest(CAST($1 AS jsonb[])) shardfold_stage (c0) ) -> CAST(ROW(dish.dish_id) AS text) OFFSET 0) AS "#found" ("#found") )
SELECT * FROM cook LEFT JOIN plate USING (cook_id) LEFT JOIN dish USING (dish_id) ORDER BY 1, 2, seq;
--| Pushed down to nodes 1, 2, 3, merged in order
--|   SQL: (the statement)

-- Returning sees values that where did not test
UPDATE cook SET mentor_id = cook_id;
--| Pushed down to nodes 1, 2, 3
--|   SQL: (the statement)
UPDATE cook c SET mentor_id = cook_id + 1 WHERE mentor_id = cook_id RETURNING cook_id, (SELECT count(*) FROM plate p WHERE p.cook_id = c.mentor_id);
--| Stage $1: it aggregates over all rows
--|     Stage $1..$2: it aggregates over all rows
--|         Pushed down to nodes 1, 2, 3
--|           SQL: SELECT key, value FROM (SELECT CAST(ROW(p.cook_id) AS text), ARRAY[CAST(count(*) AS text)] FROM plate p WHERE p.cook_id IS NOT NULL GROUP BY p.cook_id) AS groups (key, value)
--|     On home
--|       SQL: SELECT jsonb_object_agg( "#"."#0" , "#"."#1" ) AS "jsonb_object_agg" FROM (SELECT CAST(c0 AS text) AS "#0", CAST(shardfold.text_as(c1, CAST(NULL AS text[])) AS text[]) AS "#1" FROM unnest(CAST($1 AS text[]), CAST($2 AS text[])) shardfold_stage (c0, c1)) AS "#"
--| Pushed down to nodes 1, 2, 3
--|   SQL: UPDATE cook c SET mentor_id = cook_id + 1 WHERE mentor_id = cook_id RETURNING cook_id, (SELECT coalesce(CAST(pg_catalog.int8in(pg_catalog.textout("#found" ->> 0)) AS bigint), 0) AS "count" FROM (SELECT ( SELECT CAST(c0 AS jsonb) AS "jsonb_object_agg" FROM unnest(CAST($1 AS jsonb[])) shardfold_stage (c0) ) -> CAST(ROW(c.mentor_id) AS text) OFFSET 0) AS "#found" ("#found") )
UPDATE cook c SET mentor_id = 5 WHERE cook_id = 1 AND mentor_id = 2 RETURNING EXISTS (SELECT FROM plate p WHERE p.cook_id IN (SELECT c.mentor_id));
--| Stage $1: plate is not joined to the rest on its shard key
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT DISTINCT "p"."cook_id" FROM plate p
--| Routed to node 2
--|   SQL: UPDATE cook c SET mentor_id = 5 WHERE cook_id = 1 AND mentor_id = 2 RETURNING EXISTS (SELECT FROM (SELECT CAST(c0 AS integer) AS "cook_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "p" WHERE p.cook_id IN (SELECT c.mentor_id))
UPDATE plate p SET seq = cook_id;
--| Pushed down to nodes 1, 2, 3
--|   SQL: (the statement)
UPDATE plate p SET seq = seq + 1 WHERE seq = cook_id RETURNING seq IN (SELECT cook_id FROM cook);
--| Stage $1: cook is not joined to the rest on its shard key
--|     Constraint: cook_pkey makes DISTINCT redundant
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT cook_id FROM cook
--| Pushed down to nodes 1, 2, 3
--|   SQL: UPDATE plate p SET seq = seq + 1 WHERE seq = cook_id RETURNING seq IN ( SELECT CAST(c0 AS integer) AS "cook_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0) )
