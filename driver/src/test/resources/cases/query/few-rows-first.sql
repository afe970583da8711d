-- A few rows are read first, so that only their partners in a large table travel.
CREATE TABLE buyer (id int PRIMARY KEY, name text NOT NULL, land int, pad text);
CREATE TABLE sale (id int PRIMARY KEY, buyer int NOT NULL REFERENCES buyer, seller int, day int, note text, pad text);
CREATE TABLE land (land int PRIMARY KEY, capital int);
INSERT INTO buyer SELECT n, md5(n::text), n % 20, repeat('x', 200) FROM generate_series(1, 9000) n;
INSERT INTO sale SELECT n, 1 + n * 7 % 9000, nullif(n * 11 % 12000, 22), n / 4, CASE WHEN n > 9 THEN 'none' ELSE n::text END, repeat('x', 100) FROM generate_series(1, 18000) n;
INSERT INTO land SELECT n, n * 100 FROM generate_series(0, 19) n;
SELECT create_reference_table('land'), create_distributed_table('buyer', 'id'), create_distributed_table('sale', 'id');
ANALYZE;

-- case: a-limit-comes-before-joins-that-drop-no-row
-- rows: 150
-- explain: first sale_buyer_fkey !few
SELECT s.id, name FROM sale s JOIN buyer b ON b.id = s.buyer ORDER BY s.id DESC LIMIT 20;
-- rows: 150
SELECT s.id, b.name, c.name FROM sale s JOIN buyer b ON b.id = s.buyer LEFT JOIN buyer c ON c.id = s.seller WHERE day > 3 ORDER BY 1 LIMIT 5 OFFSET 10;
-- rows: 150
SELECT id AS day, (SELECT name FROM buyer b WHERE b.id = seller) FROM sale ORDER BY day FETCH FIRST 3 ROWS ONLY;
-- rows: 150
SELECT name, (SELECT count(*) FROM sale WHERE buyer = b.id) FROM buyer b ORDER BY upper(name) COLLATE "C" DESC, id LIMIT 0;
-- rows: 150
SELECT b.*, n FROM (SELECT buyer AS id, count(*) AS n FROM sale GROUP BY 1) g RIGHT JOIN buyer b USING (id) ORDER BY name LIMIT 10;

-- case: later-keys-decide-between-rows-that-tie
-- rows: 150
SELECT day, name FROM sale s JOIN buyer b ON b.id = s.buyer ORDER BY day DESC, name LIMIT 6;
-- rows: 150
SELECT name, s.id FROM buyer b LEFT JOIN sale s ON s.buyer = b.id ORDER BY name, s.id DESC LIMIT 3 OFFSET 2;

-- case: the-result-is-counted-if-rows-can-be-dropped
-- rows: 1200
-- explain: first few
SELECT s.id, name FROM sale s JOIN buyer b ON b.id = s.seller WHERE name < '8' OR day < 0 ORDER BY s.id LIMIT 20;
-- rows: 1200
SELECT id FROM sale s WHERE NOT EXISTS (SELECT FROM buyer b WHERE b.id = s.seller) ORDER BY id LIMIT 1 OFFSET 0;
SELECT s.id, generate_series(1, s.id % 3 - 1) FROM sale s LEFT JOIN buyer b ON b.id = s.seller ORDER BY s.id LIMIT 4;
SELECT count(*) FROM (SELECT name FROM sale s, buyer b WHERE b.id = s.seller LIMIT 7) some_rows;

-- case: a-result-that-is-too-short-is-made-again
SELECT s.id, name FROM sale s JOIN buyer b ON b.id = s.seller WHERE b.id + day > 13000 ORDER BY s.id LIMIT 3;
SELECT s.id, name FROM sale s JOIN buyer b ON b.id = s.seller WHERE b.id + day < 40 ORDER BY s.id LIMIT 20;
SELECT count(*) FROM (SELECT s.id FROM sale s JOIN buyer b ON b.id = s.seller ORDER BY s.id LIMIT NULL) every_row;
SELECT count(name) FROM (SELECT name FROM sale s LEFT JOIN buyer b ON b.id = s.seller ORDER BY s.id LIMIT 9223372036854775807 OFFSET 5) most_rows;

-- case: a-limit-that-must-wait-for-the-join
-- explain: !first
SELECT s.id, name FROM sale s LEFT JOIN buyer b ON b.id = s.seller ORDER BY name, s.id LIMIT 3;
-- explain: !first
SELECT DISTINCT day, land > 30 FROM sale s JOIN buyer b ON b.id = s.buyer ORDER BY day LIMIT 3;
-- explain: !first
SELECT s.id, count(name) OVER () FROM sale s LEFT JOIN buyer b ON b.id = s.seller ORDER BY s.id LIMIT 3;
-- explain: !first
SELECT s.id, b.id FROM sale s FULL JOIN buyer b ON b.id = s.seller - 100 ORDER BY s.id NULLS FIRST, b.id LIMIT 3;
-- explain: !first
SELECT day, land > 30 FROM sale s JOIN buyer b ON b.id = s.buyer ORDER BY day FETCH FIRST 5 ROWS WITH TIES;
-- explain: !first
SELECT s.id, name FROM sale s JOIN buyer b ON b.id = s.buyer AND b.id + s.id < 60 ORDER BY note::int LIMIT 3;

-- case: listed-rows-narrow-a-table
-- rows: 20
SELECT id, name FROM unnest(ARRAY[5, 9999, NULL, 5]) id LEFT JOIN buyer USING (id);
-- rows: 20
SELECT n, name FROM unnest('{7,3}'::bigint[]) WITH ORDINALITY u (id, n) LEFT JOIN buyer b ON b.id = u.id ORDER BY n;
-- rows: 20
WITH wanted (id) AS (VALUES (1), (0)) SELECT id, (SELECT max(day) FROM sale WHERE buyer = wanted.id) FROM wanted;
-- rows: 60
WITH page AS (SELECT id, seller FROM sale ORDER BY id LIMIT 5) SELECT page.id, name FROM page LEFT JOIN buyer b ON b.id = seller;
CREATE TEMPORARY TABLE picked (id int, why text);
INSERT INTO picked VALUES (3, 'a'), (0, 'b'), (4, NULL);
-- rows: 20
SELECT picked.*, name FROM picked LEFT JOIN buyer ON buyer.id = picked.id WHERE why IS NOT NULL;

-- case: listed-rows-that-bound-nothing-or-are-many
SELECT id FROM (VALUES (2), (12000)) v (id) WHERE id NOT IN (SELECT seller FROM sale);
SELECT n, name FROM (VALUES (2.0), (2.5)) v (n) LEFT JOIN buyer ON id = n;
SELECT count(*), count(n) FROM generate_series(1, 3) n FULL JOIN buyer ON id = n;
SELECT count(name) FROM generate_series(1, 20000) n LEFT JOIN buyer ON id = n;

-- case: listed-rows-keep-their-row-type
SELECT to_json(u)::text, name FROM unnest(ARRAY[5, 6]) u (n) LEFT JOIN buyer ON id = n;
SELECT to_json(n.*)::text, name FROM generate_series(1, 2) n LEFT JOIN buyer ON id = n;
SELECT pg_typeof(l)::text, name FROM unnest(ARRAY[(1, 5)::land]) l LEFT JOIN buyer ON id = capital;
SELECT pg_typeof(p)::text, name FROM picked p LEFT JOIN buyer ON buyer.id = p.id;
SELECT picked.to_json::text, name FROM picked LEFT JOIN buyer USING (id);
SELECT picked.to_json::text, name FROM picked JOIN buyer USING (id);
SELECT picked.*, name FROM picked LEFT JOIN buyer USING (id) ORDER BY picked.ctid;
-- fails: 0A001 picked system columns
SELECT picked.*, name FROM picked JOIN buyer USING (id) ORDER BY picked.ctid;
SELECT n, name FROM unnest(ARRAY[1, 2], ARRAY['a'], ARRAY[3]) u (n) LEFT JOIN buyer ON id = n;

-- case: a-local-table-that-is-read-first-needs-only-its-columns-granted
CREATE TABLE favourite (id int, secret text);
INSERT INTO favourite VALUES (1, 'a'), (0, 'b');
ANALYZE favourite;
CREATE ROLE favourite_reader;
GRANT SELECT (id) ON favourite TO favourite_reader;
GRANT SELECT ON buyer TO favourite_reader;
BEGIN;
SET LOCAL ROLE favourite_reader;
SELECT f.id, name FROM favourite f LEFT JOIN buyer b ON b.id = f.id;
SELECT f.id, name FROM favourite f JOIN buyer b ON b.id = f.id;
COMMIT;

-- case: a-whole-small-table-narrows-one-with-many-more-keys
-- rows: 40
SELECT l.land, name FROM land l LEFT JOIN buyer ON id = capital;
-- explain: !needed
SELECT capital, max(name || capital) FROM land LEFT JOIN buyer USING (land) GROUP BY 1;

-- case: one-row-narrows-a-chain-of-tables
-- rows: 40
SELECT b.name, o.id, c.name FROM sale s JOIN buyer b ON b.id = s.buyer JOIN sale o ON o.buyer = b.id LEFT JOIN buyer c ON c.id = o.seller WHERE s.id = 7;
-- rows: 40
SELECT o.id, p.id FROM sale s JOIN sale o ON o.seller = s.seller LEFT JOIN sale p USING (pad, note) WHERE s.id = 7 AND p.id < 9;

-- case: constants-reach-a-subquery-that-is-staged
-- rows: 10
SELECT name, (SELECT max(day) FROM sale WHERE buyer = b.id) FROM buyer b WHERE id = 10;
-- rows: 10
SELECT name, n FROM buyer b JOIN (SELECT buyer, count(*) AS n FROM sale GROUP BY 1) g ON g.buyer = b.id WHERE b.id IN (7, 8);
SELECT name, n FROM buyer b JOIN (SELECT buyer, count(*) OVER () AS n FROM sale) g ON g.buyer = b.id WHERE b.id = 7;
SELECT name FROM buyer b JOIN (SELECT buyer FROM sale ORDER BY id LIMIT 1) g ON g.buyer = b.id WHERE b.id = 15;
SELECT name, n FROM buyer b JOIN (SELECT s.buyer, count(o.id) AS n FROM sale s LEFT JOIN sale o USING (buyer) GROUP BY 1) g ON g.buyer = b.id WHERE b.id = 7;
