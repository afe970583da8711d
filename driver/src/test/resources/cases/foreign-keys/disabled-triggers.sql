-- Rows that were written while a key's triggers were off may lack their parents, or have them under another shard key.
CREATE TABLE shelf (shop int NOT NULL, id int PRIMARY KEY);
CREATE TABLE jar (shop int NOT NULL, shelf int NOT NULL REFERENCES shelf);
SELECT create_distributed_table('shelf', 'shop'), create_distributed_table('jar', 'shop');
INSERT INTO shelf SELECT n, n FROM generate_series(1, 6) n;
INSERT INTO jar SELECT n, n FROM generate_series(1, 6) n;

-- case: a-clean-load-leaves-the-key-trusted
ALTER TABLE jar DISABLE TRIGGER ALL;
INSERT INTO jar VALUES (2, 2);
ALTER TABLE jar ENABLE TRIGGER ALL;
-- explain: !Stage
SELECT j.shop FROM jar j JOIN shelf s ON s.id = j.shelf;

-- case: orphans-stay-in-doubt
ALTER TABLE jar DISABLE TRIGGER ALL;
INSERT INTO jar SELECT n, 99 FROM generate_series(1, 6) n;
ALTER TABLE jar ENABLE TRIGGER ALL;
SELECT count(*) FROM jar j JOIN shelf s ON s.id = j.shelf;
SELECT count(*) FROM jar WHERE shelf = 99;

-- case: so-do-rows-of-another-shard-key
ALTER TABLE jar DISABLE TRIGGER ALL;
UPDATE jar SET shelf = 1 WHERE shelf = 99;
ALTER TABLE jar ENABLE TRIGGER ALL;
SELECT count(*) FROM jar WHERE shelf = 1;
SELECT s.shop, count(*) FROM jar j JOIN shelf s ON s.id = j.shelf GROUP BY 1 ORDER BY 1;

-- case: validating-restores-the-trust
DELETE FROM jar WHERE shelf <> shop;
ALTER TABLE jar VALIDATE CONSTRAINT jar_shelf_fkey;
-- explain: !Stage
SELECT j.shop FROM jar j JOIN shelf s ON s.id = j.shelf;

-- case: parents-that-were-deleted
ALTER TABLE shelf DISABLE TRIGGER ALL;
DELETE FROM shelf WHERE id > 2;
ALTER TABLE shelf ENABLE TRIGGER ALL;
SELECT count(*) FROM jar j JOIN shelf s ON s.id = j.shelf;

-- case: a-session-that-acts-as-a-replica
DELETE FROM jar WHERE shelf > 2;
ALTER TABLE jar VALIDATE CONSTRAINT jar_shelf_fkey;
SET session_replication_role = replica;
SELECT count(*) FROM ONLY jar;
-- explain: !Stage
SELECT j.shop FROM jar j JOIN shelf s ON s.id = j.shelf;
INSERT INTO jar SELECT n, n % 2 * 98 + 1 FROM generate_series(1, 6) n;
RESET session_replication_role;
SELECT count(*) FROM jar j JOIN shelf s ON s.id = j.shelf;
SELECT count(*) FROM jar WHERE shelf = 1;

-- case: one-that-repeats-a-statement-that-it-ran-before
DELETE FROM jar WHERE shelf = 99;
ALTER TABLE jar VALIDATE CONSTRAINT jar_shelf_fkey;
INSERT INTO jar VALUES (1, 1);
SET session_replication_role = replica;
INSERT INTO jar VALUES (1, 99);
RESET session_replication_role;
SELECT count(*) FROM jar j JOIN shelf s ON s.id = j.shelf;

-- case: one-that-does-so-in-stored-code
DELETE FROM jar WHERE shelf <> shop;
ALTER TABLE jar VALIDATE CONSTRAINT jar_shelf_fkey;
-- explain: !Stage
SELECT j.shop FROM jar j JOIN shelf s ON s.id = j.shelf;
DO $$BEGIN SET LOCAL session_replication_role = replica; DELETE FROM shelf WHERE id = 1; END$$;
SELECT count(*) FROM jar j JOIN shelf s ON s.id = j.shelf;

-- case: or-in-a-prepared-statement
DELETE FROM jar WHERE shelf = 1;
ALTER TABLE jar VALIDATE CONSTRAINT jar_shelf_fkey;
PREPARE orphan AS INSERT INTO jar VALUES (4, 99);
BEGIN;
SET LOCAL session_replication_role = replica;
EXECUTE orphan;
SELECT count(*) FROM jar j JOIN shelf s ON s.id = j.shelf;
COMMIT;
SELECT count(*) FROM jar j JOIN shelf s ON s.id = j.shelf;

-- case: or-in-a-function-with-that-setting
DELETE FROM jar WHERE shelf = 99;
ALTER TABLE jar VALIDATE CONSTRAINT jar_shelf_fkey;
CREATE FUNCTION unshelve(in_shop int) RETURNS void LANGUAGE sql SET session_replication_role = replica
    AS $$DELETE FROM shelf WHERE shop = in_shop$$;
SELECT unshelve(2);
SELECT count(*) FROM jar j JOIN shelf s ON s.id = j.shelf;

-- case: or-in-a-trigger
DELETE FROM jar WHERE shelf = 2;
INSERT INTO shelf VALUES (3, 3);
INSERT INTO jar VALUES (3, 3);
CREATE TABLE clearance (shop int);
CREATE FUNCTION clear() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN
    PERFORM set_config('session_replication_role', 'replica', true);
    DELETE FROM shelf WHERE shop = NEW.shop;
    RETURN NEW;
END$$;
ALTER TABLE jar VALIDATE CONSTRAINT jar_shelf_fkey;
CREATE TRIGGER clear AFTER INSERT ON clearance FOR EACH ROW EXECUTE FUNCTION clear();
-- explain: !Stage
SELECT j.shop FROM jar j JOIN shelf s ON s.id = j.shelf;
INSERT INTO clearance VALUES (3);
SELECT count(*) FROM jar j JOIN shelf s ON s.id = j.shelf;
