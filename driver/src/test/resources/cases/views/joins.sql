-- One server cannot write a join view, so a "plain" note gives it the same change to the tables.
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

-- case: update-counts-view-rows-and-returns-any-column
-- nodes: 1
-- plain: WITH s AS (UPDATE shops SET shop = 'one' WHERE shop_id = 1 RETURNING *) SELECT s.shop, country, sku, gross FROM s JOIN offers USING (shop_id)
UPDATE offers SET shop = 'one' WHERE shop_id = 1 RETURNING shop, country, sku, gross;
-- rows: 15
-- plain: WITH s AS (UPDATE shops SET shop = upper(shop)) UPDATE goods g SET price = price + length(shop) FROM shops WHERE shops.shop_id = g.shop_id
UPDATE offers o SET (shop, price) = (upper(o.shop), price + length(shop));
-- plain: UPDATE goods SET tags[2] = 'new', price = 1.005 WHERE sku = 1 RETURNING tags, price
UPDATE public.offers SET tags[2] = 'new', price = 1.005, shop_id = shop_id WHERE public.offers.sku = 1 RETURNING tags, price;
SELECT * FROM offers ORDER BY shop_id, sku;

-- case: a-changed-join-column-returns-the-new-partner
-- plain: UPDATE shops SET code = 'pe' WHERE shop_id = 2 RETURNING code, 'Peru'::text AS country
UPDATE offers SET code = 'pe' WHERE shop_id = 2 AND sku = 1 RETURNING code, country;

-- case: other-tables-and-subqueries
-- plain: UPDATE goods g SET price = v.price FROM (VALUES (3, 5), (4, 6), (4, 6)) v (id, price) WHERE v.id = g.shop_id RETURNING v.id, g.price
UPDATE offers o SET price = v.price FROM (VALUES (3, 5), (4, 6), (4, 6)) v (id, price) WHERE v.id = o.shop_id RETURNING v.id, o.price;
-- plain: UPDATE goods SET price = (SELECT max(price) FROM goods) WHERE price > (SELECT avg(price) FROM goods)
WITH mean AS (SELECT avg(price) FROM offers) UPDATE offers SET price = (SELECT max(price) FROM goods) WHERE price > (TABLE mean);
-- plain: DELETE FROM goods g USING shops s WHERE s.shop_id = g.shop_id + 1 AND s.code = 'pe' AND sku = 3 RETURNING sku, s.shop
DELETE FROM offers o USING shops s WHERE s.shop_id = o.shop_id + 1 AND s.code = 'pe' AND sku = 3 RETURNING sku, s.shop;
-- plain: UPDATE goods SET (tags, price) = (SELECT ARRAY[shop], length(shop) FROM shops WHERE shop_id = goods.shop_id) WHERE sku = 2
UPDATE offers SET (tags, price) = (SELECT ARRAY[shop], length(shop) FROM shops WHERE shop_id = offers.shop_id) WHERE sku = 2;
SELECT * FROM offers ORDER BY shop_id, sku;

-- case: insert-passes-a-parents-new-key-to-its-child
-- plain: WITH s AS (INSERT INTO shops (shop) VALUES ('a'), ('b'), ('c') RETURNING *), g AS (INSERT INTO goods SELECT shop_id, 1, 2 FROM s RETURNING *)
-- plain: SELECT shop_id, shop, 'France'::text AS country, price * 2 AS gross FROM s JOIN g USING (shop_id)
INSERT INTO offers (shop, sku, price) VALUES ('a', 1, 2), ('b', 1, 2), ('c', 1, 2) RETURNING shop_id, shop, country, gross;
-- plain: WITH s AS (INSERT INTO shops VALUES (50, 'twin')) INSERT INTO goods VALUES (50, 1, 1), (50, 2, 1)
INSERT INTO offers (shop_id, shop, sku, price) VALUES (50, 'twin', 1, 1), (50, 'twin', 2, 1);
-- plain: INSERT INTO goods SELECT shop_id, 9, avg(price) FROM goods GROUP BY shop_id RETURNING shop_id, (SELECT shop FROM shops WHERE shop_id = goods.shop_id)
INSERT INTO offers (shop_id, sku, price) SELECT shop_id, 9, avg(price) FROM offers GROUP BY shop_id RETURNING shop_id, shop;
-- plain: INSERT INTO goods SELECT * FROM goods WHERE false RETURNING sku
INSERT INTO offers (shop_id, sku) SELECT 1, 1 WHERE false RETURNING sku;
SELECT * FROM offers ORDER BY shop_id, sku;

-- case: a-failure-leaves-nothing-behind
-- fails: 23514 goods
INSERT INTO offers (shop_id, shop, sku, price) VALUES (60, 'x', 1, 1), (61, 'y', 1, 1), (62, 'z', 1, -1);
-- fails: 23503
INSERT INTO offers (shop_id, sku, price) VALUES (1, 20, 1), (404, 1, 1);
-- fails: 22001
UPDATE offers SET price = 1, shop = shop || ' and sons';
-- fails: 21000 offers shops
UPDATE offers SET shop = sku::text;
SELECT * FROM shops LEFT JOIN goods USING (shop_id) ORDER BY shop_id, sku;

-- case: views-on-a-join-view-with-check-option
CREATE VIEW cheap (id, item, cost) AS SELECT shop_id, sku, price FROM offers WHERE price < 7 AND country = 'France' WITH CHECK OPTION;
ALTER VIEW cheap ALTER cost SET DEFAULT 3;
-- fails: 44000 cheap
UPDATE cheap SET cost = cost + 1.5;
-- fails: 44000 cheap
INSERT INTO cheap VALUES (2, 30, 1);
-- plain: INSERT INTO goods VALUES (1, 30, 3), (3, 30, 3)
INSERT INTO cheap (id, item) VALUES (1, 30), (3, 30);
-- plain: UPDATE goods SET price = 3 WHERE shop_id = 4 AND price < 7
UPDATE cheap SET cost = DEFAULT WHERE id = 4;
-- plain: DELETE FROM goods WHERE price = 3 RETURNING shop_id AS id, sku AS item, price AS cost
DELETE FROM cheap WHERE cost = 3 RETURNING *;
SELECT * FROM shops LEFT JOIN goods USING (shop_id) ORDER BY shop_id, sku;

-- case: one-to-one-writes-both-tables
CREATE TABLE owners (shop_id int PRIMARY KEY REFERENCES shops, owner text DEFAULT 'nobody');
SELECT create_distributed_table('owners', 'shop_id');
CREATE VIEW deeds AS SELECT o.shop_id, owner, shop FROM owners o, shops s WHERE o.shop_id = s.shop_id;
-- plain: WITH s AS (INSERT INTO shops VALUES (70, 'p'), (71, 'q')) INSERT INTO owners VALUES (70), (71) RETURNING owner
INSERT INTO deeds (shop_id, shop) VALUES (70, 'p'), (71, 'q') RETURNING owner;
-- plain: WITH o AS (DELETE FROM owners WHERE shop_id = 70) DELETE FROM shops WHERE shop_id = 70
DELETE FROM deeds WHERE shop = 'p';
SELECT * FROM shops LEFT JOIN owners USING (shop_id) WHERE shop_id >= 70;

-- case: tables-without-keys
CREATE TABLE names (id varchar(5), name text);
CREATE TABLE roles (id varchar(5), role text);
SELECT create_distributed_table('names', 'id');
SELECT create_distributed_table('roles', 'id');
CREATE VIEW cast_list AS SELECT n.id, name, role FROM names n, roles r WHERE n.id = r.id;
-- plain: WITH n AS (INSERT INTO names VALUES ('a', 'Al'), ('b', 'Bea')) INSERT INTO roles VALUES ('a', 'hero'), ('b', 'spy')
INSERT INTO cast_list VALUES ('a', 'Al', 'hero'), ('b', 'Bea', 'spy');
-- plain: WITH n AS (INSERT INTO names VALUES ('c')) INSERT INTO roles VALUES ('a', 'twin'), ('c', 'extra')
INSERT INTO cast_list (id, role) VALUES ('a', 'twin'), ('c', 'extra');
-- fails: 21000 cast_list names
DELETE FROM cast_list WHERE role = 'twin';
-- plain: WITH n AS (DELETE FROM names WHERE id = 'a') DELETE FROM roles WHERE id = 'a'
DELETE FROM cast_list WHERE name = 'Al';
SELECT * FROM names FULL JOIN roles USING (id) ORDER BY id;

-- case: a-foreign-key-stands-in-for-the-shard-key
CREATE TABLE buyers (tenant int NOT NULL, id serial PRIMARY KEY, buyer text, seen timestamptz DEFAULT now());
SELECT create_distributed_table('buyers', 'tenant');
CREATE TABLE bills (tenant int NOT NULL, id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, buyer_id int NOT NULL REFERENCES buyers, "sum?" int);
SELECT create_distributed_table('bills', 'tenant');
CREATE VIEW billing AS SELECT c.tenant, buyer, seen, b.id, "sum?", to_jsonb(b.*) AS whole FROM bills b JOIN buyers c ON c.id = b.buyer_id;
-- plain: WITH c AS (INSERT INTO buyers (tenant, buyer) SELECT n, 'b' FROM generate_series(1, 6) n RETURNING *)
-- plain: INSERT INTO bills (tenant, buyer_id, "sum?") SELECT tenant, id, 5 FROM c RETURNING to_jsonb(bills) AS whole
INSERT INTO billing (tenant, buyer, "sum?") SELECT n, 'b', 5 FROM generate_series(1, 6) n RETURNING whole;
-- plain: UPDATE bills SET "sum?" = u.v FROM unnest(ARRAY[1, 2], ARRAY[7, 8]) u (i, v), abs(3) WHERE i = id RETURNING to_jsonb(bills) AS whole, u.v, abs
UPDATE billing SET "sum?" = u.v FROM unnest(ARRAY[1, 2], ARRAY[7, 8]) u (i, v), abs(3) WHERE i = id RETURNING whole, u.v, abs;
-- plain: UPDATE buyers SET seen = DEFAULT
UPDATE billing SET seen = DEFAULT;
SELECT count(DISTINCT seen) FROM buyers;
UPDATE billing SET "sum?" = sum("sum?");
DELETE FROM billing RETURNING count(*);
-- plain: DELETE FROM bills WHERE id = 3
DELETE FROM billing WHERE id = 3;
INSERT INTO bills OVERRIDING SYSTEM VALUE VALUES (6, 3, 6, 0);
SELECT id, buyer, whole FROM billing ORDER BY id;

-- case: partitions-and-dropped-columns
CREATE TABLE visits (gone int, shop_id int, day int, guests int) PARTITION BY RANGE (day);
CREATE TABLE early_visits PARTITION OF visits FOR VALUES FROM (0) TO (10);
ALTER TABLE visits DROP COLUMN gone;
CREATE TABLE late_visits PARTITION OF visits FOR VALUES FROM (10) TO (20);
SELECT create_distributed_table('visits', 'shop_id');
INSERT INTO visits SELECT shop, day, 1 FROM generate_series(1, 4) shop, unnest(ARRAY[1, 11]) day;
CREATE VIEW traffic AS SELECT shop_id, code, day, guests FROM shops JOIN visits USING (shop_id);
-- plain: UPDATE visits SET guests = 2, day = day + 12 WHERE day = 1 AND shop_id < 3 RETURNING day, guests
UPDATE traffic SET guests = 2, day = day + 12 WHERE day = 1 AND shop_id < 3 RETURNING day, guests;
-- plain: DELETE FROM visits WHERE day = 11 RETURNING shop_id
DELETE FROM traffic WHERE day = 11 RETURNING shop_id;
SELECT * FROM visits ORDER BY shop_id, day;

-- case: the-tables-triggers-fire-once-for-each-of-their-rows
CREATE FUNCTION mark_or_skip() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  NEW.shop := left(OLD.shop, 3) || NEW.shop;
  RETURN CASE WHEN NEW.shop_id <> 7 THEN NEW END;
END $$;
CREATE TRIGGER mark_or_skip BEFORE UPDATE ON shops FOR EACH ROW EXECUTE FUNCTION mark_or_skip();
-- plain: WITH s AS (UPDATE shops SET shop = '!' WHERE shop_id IN (6, 7) RETURNING *) SELECT shop, sku FROM s JOIN goods USING (shop_id)
UPDATE offers SET shop = '!' WHERE shop_id IN (6, 7) RETURNING shop, sku;
DROP TRIGGER mark_or_skip ON shops;

-- case: the-views-privileges-count
CREATE ROLE join_view_clerk;
GRANT ALL ON shops, goods, countries TO join_view_clerk;
GRANT SELECT (shop_id), UPDATE (price) ON offers TO join_view_clerk;
SET ROLE join_view_clerk;
-- plain: UPDATE goods SET price = 8 WHERE shop_id = 5
UPDATE offers SET price = 8 WHERE shop_id = 5;
-- fails: 42501 offers
UPDATE offers SET price = price + 1;
-- fails: 42501 offers
UPDATE offers SET shop = 'mine';
-- fails: 42501 offers
DELETE FROM offers;
-- fails: 42501 offers
INSERT INTO offers (shop_id, sku, price) VALUES (1, 40, 1);
RESET ROLE;

-- case: what-cannot-be-written-says-why
-- fails: 55000 country countries
UPDATE offers SET country = 'Gaul';
-- fails: 0A000 gross
UPDATE offers SET gross = 1;
-- fails: 42703 missing
UPDATE offers SET price = missing;
-- fails: 0A001 shard key
UPDATE offers SET shop_id = 99 WHERE shop_id = 1;
-- fails: 0A001 CONFLICT
INSERT INTO offers (shop_id, sku) VALUES (1, 1) ON CONFLICT DO NOTHING;
CREATE VIEW maybe_goods AS SELECT shop, price FROM shops LEFT JOIN goods USING (shop_id);
-- fails: 55000 maybe_goods outer
DELETE FROM maybe_goods;
CREATE VIEW by_sku AS SELECT shop, price FROM shops s JOIN goods g ON g.sku = s.shop_id;
-- fails: 55000 by_sku shard keys
DELETE FROM by_sku;
CREATE VIEW takings AS SELECT shop, sum(price) FROM shops JOIN goods USING (shop_id) GROUP BY shop;
-- fails: 55000 takings
UPDATE takings SET shop = 'x';
