CREATE TABLE countries (code text PRIMARY KEY, country text);
SELECT create_reference_table('countries');
INSERT INTO countries VALUES ('fr', 'France'), ('pe', 'Peru');
CREATE TABLE shops (shop_id serial PRIMARY KEY, shop varchar(8), code text DEFAULT 'fr' REFERENCES countries);
SELECT create_distributed_table('shops', 'shop_id');
CREATE TABLE goods (shop_id int REFERENCES shops, sku int, price numeric(6, 2) CHECK (price > 0), tags text[], PRIMARY KEY (shop_id, sku));
SELECT create_distributed_table('goods', 'shop_id');
INSERT INTO shops (shop) SELECT 'shop ' || n FROM generate_series(1, 9) n;
INSERT INTO goods SELECT shop, sku, 10 * sku FROM generate_series(1, 9) shop, generate_series(1, 3) sku;
CREATE VIEW offers AS SELECT shop_id, shop, s.code, country, sku, price, tags, price * 2 AS gross
  FROM shops s JOIN goods USING (shop_id) JOIN countries c ON c.code = s.code;
ANALYZE;

-- Update counts view rows and returns any column
UPDATE offers SET shop = 'one' WHERE shop_id = 1 RETURNING shop, country, sku, gross;
--| Routed to node 2
--|   SQL: (the statement)
UPDATE offers o SET (shop, price) = (upper(o.shop), price + length(shop));
--| Pushed down to nodes 1, 2, 3
--|   SQL: (the statement)
UPDATE public.offers SET tags[2] = 'new', price = 1.005, shop_id = shop_id WHERE public.offers.sku = 1 RETURNING tags, price;
--| Pushed down to nodes 1, 2, 3
--|   SQL: (the statement)

-- A changed join column returns the new partner
UPDATE offers SET code = 'pe' WHERE shop_id = 2 AND sku = 1 RETURNING code, country;
--| Routed to node 3
--|   SQL: (the statement)

-- Other tables and subqueries
UPDATE offers o SET price = v.price FROM (VALUES (3, 5), (4, 6), (4, 6)) v (id, price) WHERE v.id = o.shop_id RETURNING v.id, o.price;
--| Pushed down to nodes 1, 2, 3
--|   SQL: (the statement)
WITH mean AS (SELECT avg(price) FROM offers) UPDATE offers SET price = (SELECT max(price) FROM goods) WHERE price > (TABLE mean);
--| Stage $1: it aggregates over all rows
--|     Stage $1..$2: it aggregates over all rows, so home combines the nodes' partial aggregates
--|         Pushed down to nodes 1, 2, 3
--|           SQL: SELECT max(price), count(*) FROM goods
--|     On home
--|       SQL: SELECT max("#"."#0") AS "max" FROM (SELECT CAST(c0 AS numeric) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS numeric[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "#"
--| Stage $2: shops is not joined to the rest on its shard key
--|     Stage $2: it aggregates over all rows
--|         Stage $2..$4: it aggregates over all rows, so home combines the nodes' partial aggregates
--|             Pushed down to nodes 1, 2, 3
--|               SQL: SELECT count((price)), sum((price)), count(*) FROM offers
--|         On home
--|           SQL: SELECT (sum("#"."#1") / sum("#"."#0")) AS "avg" FROM (SELECT CAST(c0 AS bigint) AS "#0", CAST(c1 AS numeric) AS "#1", CAST(c2 AS bigint) AS "#2" FROM unnest(CAST($2 AS bigint[]), CAST($3 AS numeric[]), CAST($4 AS bigint[])) shardfold_stage (c0, c1, c2)) AS "#"
--|     On home
--|       SQL: WITH mean AS ( SELECT CAST(c0 AS numeric) AS "avg" FROM unnest(CAST($2 AS numeric[])) shardfold_stage (c0) ) SELECT * FROM mean LIMIT 2
--| Pushed down to nodes 1, 2, 3
--|   SQL: UPDATE offers SET price = ( SELECT CAST(c0 AS numeric) AS "max" FROM unnest(CAST($1 AS numeric[])) shardfold_stage (c0) ) WHERE price > ( SELECT CAST(c0 AS numeric) AS "avg" FROM unnest(CAST($2 AS numeric[])) shardfold_stage (c0) )
DELETE FROM offers o USING shops s WHERE s.shop_id = o.shop_id + 1 AND s.code = 'pe' AND sku = 3 RETURNING sku, s.shop;
--| Stage $1..$2: shops is not joined to the rest on its shard key
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "s"."shop_id", "s"."shop" FROM shops s WHERE (s.code = 'pe')
--| Pushed down to nodes 1, 2, 3
--|   SQL: DELETE FROM offers o USING (SELECT CAST(c0 AS integer) AS "shop_id", CAST(c1 AS character varying(8)) AS "shop" FROM unnest(CAST($1 AS integer[]), CAST($2 AS character varying[])) shardfold_stage (c0, c1)) AS "s" WHERE s.shop_id = o.shop_id + 1 AND true AND sku = 3 RETURNING sku, s.shop
UPDATE offers SET (tags, price) = (SELECT ARRAY[shop], length(shop) FROM shops WHERE shop_id = offers.shop_id) WHERE sku = 2;
--| Pushed down to nodes 1, 2, 3
--|   SQL: (the statement)

-- Insert passes a parents new key to its child
INSERT INTO offers (shop, sku, price) VALUES ('a', 1, 2), ('b', 1, 2), ('c', 1, 2) RETURNING shop_id, shop, country, gross;
--| Each new row is sent to the node of its key: its key or a default does not come from rows on that node
INSERT INTO offers (shop_id, shop, sku, price) VALUES (50, 'twin', 1, 1), (50, 'twin', 2, 1);
--| Each new row is sent to the node of its key: its key or a default does not come from rows on that node
INSERT INTO offers (shop_id, sku, price) SELECT shop_id, 9, avg(price) FROM offers GROUP BY shop_id RETURNING shop_id, shop;
--| Each new row is sent to the node of its key: its key or a default does not come from rows on that node
INSERT INTO offers (shop_id, sku) SELECT 1, 1 WHERE false RETURNING sku;
--| Each new row is sent to the node of its key: its key or a default does not come from rows on that node

-- A failure leaves nothing behind
INSERT INTO offers (shop_id, shop, sku, price) VALUES (60, 'x', 1, 1), (61, 'y', 1, 1), (62, 'z', 1, -1);
--| Each new row is sent to the node of its key: its key or a default does not come from rows on that node
INSERT INTO offers (shop_id, sku, price) VALUES (1, 20, 1), (404, 1, 1);
--| Each new row is sent to the node of its key: its key or a default does not come from rows on that node
UPDATE offers SET price = 1, shop = shop || ' and sons';
--| Pushed down to nodes 1, 2, 3
--|   SQL: (the statement)
UPDATE offers SET shop = sku::text;
--| Pushed down to nodes 1, 2, 3
--|   SQL: (the statement)
SELECT * FROM shops LEFT JOIN goods USING (shop_id) ORDER BY shop_id, sku;
--| Pushed down to nodes 1, 2, 3, merged in order
--|   SQL: (the statement)

-- Views on a join view with check option
CREATE VIEW cheap (id, item, cost) AS SELECT shop_id, sku, price FROM offers WHERE price < 7 AND country = 'France' WITH CHECK OPTION;
ALTER VIEW cheap ALTER cost SET DEFAULT 3;
UPDATE cheap SET cost = cost + 1.5;
--| Pushed down to nodes 1, 2, 3
--|   SQL: (the statement)
INSERT INTO cheap VALUES (2, 30, 1);
--| Each new row is sent to the node of its key: its key or a default does not come from rows on that node
INSERT INTO cheap (id, item) VALUES (1, 30), (3, 30);
--| Each new row is sent to the node of its key: its key or a default does not come from rows on that node
UPDATE cheap SET cost = DEFAULT WHERE id = 4;
--| Routed to node 3
--|   SQL: (the statement)
DELETE FROM cheap WHERE cost = 3 RETURNING *;
--| Pushed down to nodes 1, 2, 3
--|   SQL: (the statement)

-- One to one writes both tables
CREATE TABLE owners (shop_id int PRIMARY KEY REFERENCES shops, owner text DEFAULT 'nobody');
SELECT create_distributed_table('owners', 'shop_id');
CREATE VIEW deeds AS SELECT o.shop_id, owner, shop FROM owners o, shops s WHERE o.shop_id = s.shop_id;
INSERT INTO deeds (shop_id, shop) VALUES (70, 'p'), (71, 'q') RETURNING owner;
--| Each new row is sent to the node of its key: its key or a default does not come from rows on that node
DELETE FROM deeds WHERE shop = 'p';
--| Pushed down to nodes 1, 2, 3
--|   SQL: (the statement)
SELECT * FROM shops LEFT JOIN owners USING (shop_id) WHERE shop_id >= 70;
--| Pushed down to nodes 1, 2, 3
--|   SQL: (the statement)

-- Tables without keys
CREATE TABLE names (id varchar(5), name text);
CREATE TABLE roles (id varchar(5), role text);
SELECT create_distributed_table('names', 'id');
SELECT create_distributed_table('roles', 'id');
CREATE VIEW cast_list AS SELECT n.id, name, role FROM names n, roles r WHERE n.id = r.id;
INSERT INTO cast_list VALUES ('a', 'Al', 'hero'), ('b', 'Bea', 'spy');
--| Each new row is sent to the node of its key: its key or a default does not come from rows on that node
INSERT INTO cast_list (id, role) VALUES ('a', 'twin'), ('c', 'extra');
--| Each new row is sent to the node of its key: its key or a default does not come from rows on that node
DELETE FROM cast_list WHERE role = 'twin';
--| Pushed down to nodes 1, 2, 3
--|   SQL: (the statement)
DELETE FROM cast_list WHERE name = 'Al';
--| Pushed down to nodes 1, 2, 3
--|   SQL: (the statement)
SELECT * FROM names FULL JOIN roles USING (id) ORDER BY id;
--| Stage $1..$3: home sorts and limits the rows of all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: (the statement)
--| On home
--|   SQL: SELECT "#"."#0" AS "id", "#"."#1" AS "name", "#"."#2" AS "role" FROM (SELECT CAST(c0 AS character varying(5)) AS "#0", CAST(c1 AS text) AS "#1", CAST(c2 AS text) AS "#2" FROM unnest(CAST($1 AS character varying[]), CAST($2 AS text[]), CAST($3 AS text[])) shardfold_stage (c0, c1, c2)) AS "#" ORDER BY "#"."#0"

-- A foreign key stands in for the shard key
CREATE TABLE buyers (tenant int NOT NULL, id serial PRIMARY KEY, buyer text, seen timestamptz DEFAULT now());
SELECT create_distributed_table('buyers', 'tenant');
CREATE TABLE bills (tenant int NOT NULL, id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, buyer_id int NOT NULL REFERENCES buyers, "sum?" int);
SELECT create_distributed_table('bills', 'tenant');
CREATE VIEW billing AS SELECT c.tenant, buyer, seen, b.id, "sum?", to_jsonb(b.*) AS whole FROM bills b JOIN buyers c ON c.id = b.buyer_id;
INSERT INTO billing (tenant, buyer, "sum?") SELECT n, 'b', 5 FROM generate_series(1, 6) n RETURNING whole;
--| Each new row is sent to the node of its key: its key or a default does not come from rows on that node
UPDATE billing SET "sum?" = u.v FROM unnest(ARRAY[1, 2], ARRAY[7, 8]) u (i, v), abs(3) WHERE i = id RETURNING whole, u.v, abs;
--| Constraint: foreign key bills_buyer_id_fkey keeps bills and buyers on one node
--| Pushed down to nodes 1, 2, 3
--|   SQL: (the statement)
UPDATE billing SET seen = DEFAULT;
--| Constraint: foreign key bills_buyer_id_fkey keeps bills and buyers on one node
--| Pushed down to nodes 1, 2, 3
--|   SQL: (the statement)
SELECT count(DISTINCT seen) FROM buyers;
--| Stage $1: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT seen FROM buyers GROUP BY 1
--| On home
--|   SQL: SELECT count(DISTINCT "#"."#0" ) AS "count" FROM (SELECT CAST(c0 AS timestamp with time zone) AS "#0" FROM unnest(CAST($1 AS timestamp with time zone[])) shardfold_stage (c0)) AS "#"
UPDATE billing SET "sum?" = sum("sum?");
--| Constraint: foreign key bills_buyer_id_fkey keeps bills and buyers on one node
--| Pushed down to nodes 1, 2, 3
--|   SQL: (the statement)
DELETE FROM billing RETURNING count(*);
--| Constraint: foreign key bills_buyer_id_fkey keeps bills and buyers on one node
--| Pushed down to nodes 1, 2, 3
--|   SQL: (the statement)
DELETE FROM billing WHERE id = 3;
--| Constraint: foreign key bills_buyer_id_fkey keeps bills and buyers on one node
--| Pushed down to nodes 1, 2, 3
--|   SQL: (the statement)
INSERT INTO bills OVERRIDING SYSTEM VALUE VALUES (6, 3, 6, 0);
--| Routed to node 1
--|   SQL: (the statement)
SELECT id, buyer, whole FROM billing ORDER BY id;
--| Constraint: foreign key bills_buyer_id_fkey keeps bills and buyers on one node
--| Pushed down to nodes 1, 2, 3, merged in order
--|   SQL: (the statement)

-- Partitions and dropped columns
CREATE TABLE visits (gone int, shop_id int, day int, guests int) PARTITION BY RANGE (day);
CREATE TABLE early_visits PARTITION OF visits FOR VALUES FROM (0) TO (10);
ALTER TABLE visits DROP COLUMN gone;
CREATE TABLE late_visits PARTITION OF visits FOR VALUES FROM (10) TO (20);
SELECT create_distributed_table('visits', 'shop_id');
INSERT INTO visits SELECT shop, day, 1 FROM generate_series(1, 4) shop, unnest(ARRAY[1, 11]) day;
--| Each new row is sent to the node of its key: its key or a default does not come from rows on that node
CREATE VIEW traffic AS SELECT shop_id, code, day, guests FROM shops JOIN visits USING (shop_id);
UPDATE traffic SET guests = 2, day = day + 12 WHERE day = 1 AND shop_id < 3 RETURNING day, guests;
--| Pushed down to nodes 1, 2, 3
--|   SQL: (the statement)
DELETE FROM traffic WHERE day = 11 RETURNING shop_id;
--| Pushed down to nodes 1, 2, 3
--|   SQL: (the statement)

-- The tables triggers fire once for each of their rows
CREATE FUNCTION mark_or_skip() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  NEW.shop := left(OLD.shop, 3) || NEW.shop;
  RETURN CASE WHEN NEW.shop_id <> 7 THEN NEW END;
END $$;
CREATE TRIGGER mark_or_skip BEFORE UPDATE ON shops FOR EACH ROW EXECUTE FUNCTION mark_or_skip();
UPDATE offers SET shop = '!' WHERE shop_id IN (6, 7) RETURNING shop, sku;
--| Pushed down to nodes 1, 3
--|   SQL: (the statement)
DROP TRIGGER mark_or_skip ON shops;

-- The views privileges count
CREATE ROLE join_view_clerk;
GRANT ALL ON shops, goods, countries TO join_view_clerk;
GRANT SELECT (shop_id), UPDATE (price) ON offers TO join_view_clerk;
SET ROLE join_view_clerk;
UPDATE offers SET price = 8 WHERE shop_id = 5;
--| Routed to node 2
--|   SQL: (the statement)
UPDATE offers SET price = price + 1;
--| Pushed down to nodes 1, 2, 3
--|   SQL: (the statement)
UPDATE offers SET shop = 'mine';
--| Pushed down to nodes 1, 2, 3
--|   SQL: (the statement)
DELETE FROM offers;
--| Pushed down to nodes 1, 2, 3
--|   SQL: (the statement)
INSERT INTO offers (shop_id, sku, price) VALUES (1, 40, 1);
--| Each new row is sent to the node of its key: its key or a default does not come from rows on that node
RESET ROLE;

-- What cannot be written says why
UPDATE offers SET country = 'Gaul';
--| Pushed down to nodes 1, 2, 3
--|   SQL: (the statement)
UPDATE offers SET gross = 1;
--| Pushed down to nodes 1, 2, 3
--|   SQL: (the statement)
UPDATE offers SET price = missing;
--| Pushed down to nodes 1, 2, 3
--|   SQL: (the statement)
UPDATE offers SET shop_id = 99 WHERE shop_id = 1;
--| Routed to node 2
--|   SQL: (the statement)
INSERT INTO offers (shop_id, sku) VALUES (1, 1) ON CONFLICT DO NOTHING;
--| Each new row is sent to the node of its key: its key or a default does not come from rows on that node
CREATE VIEW maybe_goods AS SELECT shop, price FROM shops LEFT JOIN goods USING (shop_id);
DELETE FROM maybe_goods;
--| Pushed down to nodes 1, 2, 3
--|   SQL: (the statement)
CREATE VIEW by_sku AS SELECT shop, price FROM shops s JOIN goods g ON g.sku = s.shop_id;
DELETE FROM by_sku;
--| Fails with 55000
CREATE VIEW takings AS SELECT shop, sum(price) FROM shops JOIN goods USING (shop_id) GROUP BY shop;
UPDATE takings SET shop = 'x';
--| Fails with 55000
