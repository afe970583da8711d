-- Actions that change a shard key, and keys that leave it out.
CREATE TABLE shop (id int PRIMARY KEY);
CREATE TABLE buyer (id int PRIMARY KEY, shop int NOT NULL REFERENCES shop ON UPDATE CASCADE);
CREATE TABLE sale (shop int NOT NULL REFERENCES shop ON UPDATE CASCADE, buyer int REFERENCES buyer ON UPDATE CASCADE, total int);
CREATE TABLE leaflet (shop int REFERENCES shop ON UPDATE CASCADE ON DELETE SET NULL, page int);
CREATE TABLE refund (shop int NOT NULL, buyer int REFERENCES buyer ON DELETE CASCADE);
INSERT INTO shop SELECT generate_series(1, 9);
INSERT INTO buyer SELECT n, 1 + n % 8 FROM generate_series(1, 16) n;
INSERT INTO sale SELECT shop, id, id FROM buyer;
INSERT INTO leaflet SELECT id, id FROM shop;
INSERT INTO refund VALUES (2, 1), (5, 2);
SELECT shardfold_distribute('shop', 'buyer', 'sale', 'leaflet', 'refund'), create_distributed_table('shop', 'id');

-- case: a-key-is-widened-only-where-the-rows-agree
-- explain: sale_buyer_fkey
SELECT total, b.shop FROM sale JOIN buyer b ON b.id = buyer ORDER BY 1;
-- explain: !refund_buyer_fkey
SELECT r.shop, b.shop FROM refund r JOIN buyer b ON b.id = buyer ORDER BY 1;
INSERT INTO refund SELECT 1, id FROM buyer;

-- case: a-cascade-takes-whole-tenants-to-other-nodes
UPDATE shop SET id = id + 30 WHERE id <> 4 RETURNING id;
SELECT * FROM sale JOIN buyer b ON b.id = buyer ORDER BY total;
SELECT shop FROM buyer WHERE id = 7;
DELETE FROM shop WHERE id = 39;
SELECT * FROM leaflet ORDER BY page;
-- plain: SELECT 0::bigint AS count
SELECT count(*) FROM shardfold_verify();

-- case: a-later-row-that-crosses-is-told-how
-- fails: 23503 (buyer)=(99)
INSERT INTO sale VALUES (4, 99, 0);
-- fails: 0A001 shardfold_allow_crossing sale_buyer_fkey
INSERT INTO sale VALUES (4, 1, 0);
-- fails: 0A001 shardfold_allow_crossing
UPDATE buyer SET shop = 4 WHERE id = 1;
-- plain: nothing
SELECT shardfold_allow_crossing('sale', 'sale_buyer_fkey');
ALTER TABLE sale RENAME CONSTRAINT sale_buyer_fkey TO by_buyer;
INSERT INTO sale VALUES (4, 2, 0);
UPDATE buyer SET shop = 4 WHERE id = 1;
SELECT total, s.shop, b.shop FROM sale s JOIN buyer b ON b.id = buyer ORDER BY 1;

-- case: a-new-key-crosses-if-its-rows-do
ALTER TABLE sale DROP CONSTRAINT by_buyer;
ALTER TABLE sale ADD FOREIGN KEY (buyer) REFERENCES buyer NOT VALID;
DELETE FROM buyer WHERE id = 1;

-- case: a-cascade-from-a-local-table
CREATE TABLE brand (id int PRIMARY KEY);
CREATE TABLE model (brand int REFERENCES brand ON UPDATE CASCADE, name text UNIQUE, PRIMARY KEY (brand, name));
CREATE TABLE part (brand int, model text, FOREIGN KEY (brand, model) REFERENCES model ON UPDATE CASCADE);
SELECT shardfold_distribute('brand', 'model', 'part');
INSERT INTO brand SELECT generate_series(1, 8);
INSERT INTO model SELECT id, 'm' || id FROM brand;
INSERT INTO part TABLE model;
UPDATE brand SET id = -id;
SELECT * FROM part JOIN model USING (brand) WHERE name = 'm3';
SELECT * FROM part ORDER BY 1;

-- case: a-cascade-from-a-reference-table
CREATE TABLE region (code text PRIMARY KEY);
CREATE TABLE depot (region text REFERENCES region ON UPDATE CASCADE ON DELETE SET NULL, n int);
SELECT create_reference_table('region'), create_distributed_table('depot', 'region');
INSERT INTO region SELECT 'r' || n FROM generate_series(1, 8) n;
INSERT INTO depot SELECT 'r' || n, n FROM generate_series(1, 8) n;
UPDATE region SET code = upper(code);
DELETE FROM region WHERE code > 'R5';
SELECT * FROM depot ORDER BY n;
SELECT n FROM depot WHERE region = 'R2';
