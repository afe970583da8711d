-- Shapes on which running the same SQL on each node, and putting the rows together, gives a wrong answer.
CREATE TABLE dish (dish_id int PRIMARY KEY, name text);
CREATE TABLE cook (cook_id int PRIMARY KEY, name text, mentor_id int, station text);
CREATE TABLE plate (cook_id int NOT NULL, seq int NOT NULL, dish_id int, grams int, cost numeric(6,2), mark text, taster_id int);
INSERT INTO dish VALUES (1, 'soup'), (2, 'Tarte'), (3, 'éclair'), (30, 'unmade'), (31, NULL);
INSERT INTO cook SELECT n, (ARRAY['ida', 'Ida', 'Émile', NULL, 'zoe'])[1 + n % 5], nullif(n / 2, 0), (ARRAY['grill', 'Grill', NULL])[1 + n % 3] FROM generate_series(1, 18) n;
INSERT INTO plate SELECT 1 + n * n % 14, n, nullif(n % 5, 0), nullif(n * 11 % 17, 3), n * 7 % 19 / 4.0, (ARRAY['a', 'A', 'é', NULL])[1 + n % 4], nullif(n * 5 % 23, 0) FROM generate_series(1, 90) n;
SELECT create_reference_table('dish');
SELECT create_distributed_table('cook', 'cook_id');
SELECT create_distributed_table('plate', 'cook_id');

-- case: a-copied-table-on-the-preserved-side
SELECT d.dish_id, count(p.seq) FROM dish d LEFT JOIN plate p ON p.dish_id = d.dish_id AND grams > 14 GROUP BY 1 ORDER BY 1;
SELECT count(*) FROM dish d FULL JOIN cook c ON c.cook_id = d.dish_id WHERE 77 NOT IN (SELECT dish_id FROM dish);
SELECT dish_id FROM dish d WHERE NOT EXISTS (SELECT FROM plate p WHERE p.dish_id = d.dish_id) ORDER BY 1;
SELECT d.dish_id, top.seq FROM dish d LEFT JOIN LATERAL (SELECT seq FROM plate p WHERE p.dish_id = d.dish_id ORDER BY cost, seq OFFSET 1 LIMIT 2) top ON true ORDER BY 1, 2;

-- case: on-does-not-filter-the-preserved-side
SELECT c.cook_id, p.seq FROM cook c LEFT JOIN plate p ON p.cook_id = c.cook_id AND c.cook_id = 2 ORDER BY 1, 2;
SELECT seq FROM plate p LEFT JOIN cook c ON c.cook_id = p.taster_id WHERE c.cook_id IS NULL ORDER BY 1;

-- case: a-padded-key-is-no-key
SELECT p.cook_id, count(*) FROM cook c LEFT JOIN plate p USING (cook_id) GROUP BY p.cook_id ORDER BY 1;
SELECT count(*) FROM (SELECT DISTINCT p.cook_id FROM cook c LEFT JOIN plate p ON p.cook_id = c.cook_id) s;

-- case: several-keys-and-none
SELECT cook_id, count(*) FROM plate WHERE cook_id IN (1, 2, 9, 2) GROUP BY 1 ORDER BY 1;
SELECT count(*) FROM plate WHERE cook_id = ANY (ARRAY[NULL, 5, 10]) OR cook_id = 2;
SELECT count(*), sum(grams) FROM plate WHERE cook_id = 1 AND cook_id = 2;
SELECT count(*) FROM plate WHERE cook_id = NULL;
SELECT cook_id FROM cook WHERE cook_id IN (2.0, 3.5, 'NaN') OR cook_id = 4::float8 OR cook_id = 6000000000 ORDER BY 1;

-- case: the-nodes-get-other-constants-than-the-text-has
SELECT round(avg(cost), 2) FROM plate WHERE cook_id IN (1, 2, 3, 5);
SELECT count(*) + 1 FROM cook WHERE cook_id IN (1, 2) AND mentor_id IS DISTINCT FROM 2;
SELECT cook_id FROM cook WHERE cook_id IN (1, 2) ORDER BY cook_id * 1 LIMIT 9;
-- nodes: 2
SELECT avg(cook_id * 2) FROM cook WHERE cook_id IN (1, 2);

-- case: groups-that-span-nodes
SELECT avg(grams) FROM plate GROUP BY mark ORDER BY mark;
SELECT taster_id, sum(grams) AS s FROM plate GROUP BY 1 ORDER BY s DESC NULLS LAST, 1 LIMIT 3 OFFSET 2;
SELECT DISTINCT count(grams) FROM plate GROUP BY cook_id ORDER BY 1;
SELECT mark, count(*) FROM plate GROUP BY mark ORDER BY mark COLLATE "C";
SELECT * FROM (SELECT cook_id, mark, count(*) FROM plate GROUP BY GROUPING SETS ((cook_id), (mark), ())) s ORDER BY 1, 2, 3;
SELECT round(money / mass, 6) FROM (SELECT sum(cost) AS money, sum(grams) AS mass FROM plate GROUP BY dish_id) s ORDER BY 1;

-- case: arms-that-are-not-sharded
SELECT dish_id FROM dish UNION ALL SELECT cook_id FROM cook ORDER BY 1;
SELECT count(*) FROM (SELECT cook_id FROM plate UNION ALL VALUES (0), (0)) u;
SELECT cook_id FROM cook EXCEPT SELECT taster_id FROM plate ORDER BY 1;

-- case: subqueries-see-every-node
SELECT cook_id FROM cook WHERE station = (SELECT station FROM cook WHERE cook_id = 3) ORDER BY 1;
SELECT count(*) FROM plate WHERE grams = (SELECT mentor_id FROM cook WHERE cook_id IN (4, 7));
WITH RECURSIVE line AS (SELECT cook_id, 0 AS depth FROM cook WHERE cook_id = 1 UNION ALL SELECT c.cook_id, depth + 1 FROM line JOIN cook c ON c.mentor_id = line.cook_id) SELECT * FROM line ORDER BY 1;

-- case: writes-that-read
UPDATE cook SET (station, mentor_id) = (SELECT max(mark), min(grams) FROM plate p WHERE p.cook_id = cook.cook_id) WHERE cook_id > 9;
UPDATE plate SET grams = 0 WHERE true OR grams IN (SELECT mentor_id FROM cook WHERE false);
UPDATE cook c SET name = p.mark FROM plate p WHERE p.seq = c.cook_id;
DELETE FROM plate WHERE taster_id > (SELECT max(cook_id) FROM cook);
UPDATE dish SET name = (SELECT count(*) FROM plate p WHERE p.dish_id = dish.dish_id);
SELECT * FROM cook LEFT JOIN plate USING (cook_id) LEFT JOIN dish USING (dish_id) ORDER BY 1, 2, seq;

-- case: returning-sees-values-that-where-did-not-test
UPDATE cook SET mentor_id = cook_id;
UPDATE cook c SET mentor_id = cook_id + 1 WHERE mentor_id = cook_id RETURNING cook_id, (SELECT count(*) FROM plate p WHERE p.cook_id = c.mentor_id);
UPDATE cook c SET mentor_id = 5 WHERE cook_id = 1 AND mentor_id = 2 RETURNING EXISTS (SELECT FROM plate p WHERE p.cook_id IN (SELECT c.mentor_id));
UPDATE plate p SET seq = cook_id;
UPDATE plate p SET seq = seq + 1 WHERE seq = cook_id RETURNING seq IN (SELECT cook_id FROM cook);
