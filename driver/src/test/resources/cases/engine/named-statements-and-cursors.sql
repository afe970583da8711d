-- case: tables
CREATE TABLE stock (shop int, item char(4), amount int, PRIMARY KEY (shop, item));
SELECT create_distributed_table('stock', 'shop');
INSERT INTO stock SELECT shop, item, shop * 10 FROM generate_series(1, 6) shop, unnest(ARRAY['tea', 'rice']) item;

-- case: EXECUTE routes by its arguments
PREPARE one (int, char(4)) AS SELECT amount FROM stock WHERE shop = $1 AND item = $2;
-- nodes: 1
EXECUTE one (1 + 2, 'rice');
EXECUTE one (NULL, 'tea');
PREPARE "All" AS SELECT item, sum(amount) FROM stock GROUP BY item ORDER BY item;
EXECUTE "All";

-- case: EXECUTE writes
PREPARE put AS INSERT INTO stock VALUES ($1, $2, $1 * 100);
EXECUTE put (7, 'salt');
EXECUTE put (7, 'salt');
PREPARE halve (int[]) AS UPDATE stock SET amount = amount / 2 WHERE shop = ANY ($1);
EXECUTE halve (ARRAY[1, 7]);
SELECT * FROM stock ORDER BY shop, item;

-- case: mistakes with prepared statements
EXECUTE one (1);
EXECUTE one ('x', 'tea');
EXECUTE one (1,);
EXECUTE one ();
EXECUTE nothing;
PREPARE one AS SELECT 1;
PREPARE broken AS SELECT nothing FROM stock;
DEALLOCATE one;
EXECUTE one (1, 'tea');
-- fails: 0A001 stock
EXPLAIN EXECUTE "All";

-- case: a cursor scrolls over all nodes
BEGIN;
DECLARE shelves SCROLL CURSOR FOR SELECT shop, item, amount FROM stock ORDER BY amount DESC, item, shop;
DELETE FROM stock WHERE shop = 6;
FETCH 1 FROM shelves;
MOVE 4 IN shelves;
FETCH NEXT FROM shelves;
FETCH PRIOR FROM shelves;
FETCH LAST FROM shelves;
CLOSE shelves;
FETCH NEXT FROM shelves;
ROLLBACK;

-- case: a cursor outlives its transaction only WITH HOLD
DECLARE gone CURSOR FOR SELECT * FROM stock;
DECLARE kept CURSOR WITH HOLD FOR SELECT amount FROM stock WHERE shop = 2;
FETCH ALL FROM kept;
CLOSE ALL;
DECLARE digits CURSOR WITH HOLD FOR SELECT generate_series(1, 3);
FETCH 2 FROM digits;
DECLARE sly CURSOR WITH HOLD FOR WITH gone AS (DELETE FROM stock RETURNING *) SELECT * FROM gone;
SELECT count(*) FROM stock;

-- case: CALL
CREATE PROCEDURE rest() LANGUAGE plpgsql AS $$ BEGIN END $$;
CALL rest();
CREATE PROCEDURE restock(key int, more int) LANGUAGE sql AS 'UPDATE stock SET amount = amount + more WHERE shop = key';
CALL restock(3, 1);
SELECT create_distributed_function('restock(int, int)', 'key');
CALL restock(4, 5);
SELECT * FROM stock WHERE shop IN (3, 4);

-- case: a temporary table hides a sharded one at once
BEGIN;
CREATE TEMP TABLE stock (id int);
SELECT count(*) FROM stock;
ROLLBACK;
