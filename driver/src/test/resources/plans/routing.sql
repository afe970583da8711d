CREATE TABLE orders (tenant int, id int, total numeric, country text);
CREATE TABLE item (tenant int, id int);
CREATE TABLE country (code text PRIMARY KEY, name text);
CREATE TABLE embargo (code text);
CREATE SEQUENCE numbers;
CREATE VIEW totals AS SELECT tenant, sum(total) FROM orders GROUP BY tenant;
CREATE FUNCTION order_count() RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM orders';
CREATE FUNCTION total_of(int) RETURNS numeric LANGUAGE sql AS 'SELECT sum(total) FROM orders WHERE tenant = $1';
SELECT shardfold_distribute('tenant', 'orders', 'item');
SELECT create_reference_table('country');
SELECT create_distributed_function('total_of(int)', '$1');
ANALYZE;

-- One key
SELECT * FROM orders WHERE tenant = 7;
--| Routed to node 3
--|   SQL: (the statement)
SELECT * FROM orders WHERE 7 = tenant AND total > 5 ORDER BY id LIMIT 3;
--| Routed to node 3
--|   SQL: (the statement)
SELECT * FROM orders WHERE tenant = '7';
--| Routed to node 3
--|   SQL: (the statement)
SELECT * FROM orders WHERE tenant = 7::bigint;
--| Routed to node 3
--|   SQL: (the statement)
SELECT * FROM orders WHERE tenant = -7;
--| Routed to node 2
--|   SQL: (the statement)
SELECT * FROM orders WHERE tenant IS NULL;
--| Routed to node 1
--|   SQL: (the statement)
SELECT * FROM orders WHERE tenant = 7 FOR UPDATE;
--| Routed to node 3
--|   SQL: (the statement)
SELECT * FROM orders JOIN item USING (tenant, id) WHERE tenant = 7;
--| Routed to node 3
--|   SQL: (the statement)
SELECT * FROM orders o LEFT JOIN item i ON i.tenant = o.tenant JOIN country ON code = o.country WHERE o.tenant = 7;
--| Routed to node 3
--|   SQL: (the statement)
SELECT * FROM totals WHERE tenant = 7;
--| Routed to node 3
--|   SQL: (the statement)
WITH mine AS (SELECT * FROM orders WHERE tenant = 7) SELECT count(*) FROM mine;
--| Routed to node 3
--|   SQL: (the statement)
SELECT total_of(7);
--| Function total_of: on the node of argument 1, since it keeps to that key
--| Routed to node 3
--|   SQL: (the statement)

-- Several keys, or none
SELECT * FROM orders WHERE tenant IN (1, 2, 3, 4);
--| Pushed down to nodes 2, 3
--|   SQL: (the statement)
SELECT * FROM orders WHERE tenant = 1 OR tenant = 3;
--| Pushed down to nodes 2, 3
--|   SQL: (the statement)
SELECT * FROM orders WHERE tenant = ANY ('{1,3}');
--| Pushed down to nodes 1, 2, 3
--|   SQL: (the statement)
SELECT * FROM orders WHERE tenant = 3 + 4;
--| Pushed down to nodes 1, 2, 3
--|   SQL: (the statement)
SELECT * FROM orders WHERE tenant = 7 OR total > 5;
--| Pushed down to nodes 1, 2, 3
--|   SQL: (the statement)
SELECT * FROM orders WHERE NOT tenant = 7;
--| Pushed down to nodes 1, 2, 3
--|   SQL: (the statement)
SELECT * FROM orders WHERE tenant = 7 AND country IN (SELECT code FROM embargo);
--| Stage $1: local table embargo is only on home
--|     On home
--|       SQL: SELECT DISTINCT code FROM embargo
--| Routed to node 3
--|   SQL: SELECT * FROM orders WHERE tenant = 7 AND country IN ( SELECT CAST(c0 AS text) AS "code" FROM unnest(CAST($1 AS text[])) shardfold_stage (c0) )

-- No sharded table
SELECT * FROM country JOIN embargo USING (code);
--| On home
--|   SQL: (the statement)
UPDATE embargo SET code = upper(code);
--| On home
--|   SQL: (the statement)
UPDATE country SET name = upper(name);
--| On home
--|   SQL: (the statement)

-- Writes
INSERT INTO orders VALUES (7, 1, 10, 'se');
--| Routed to node 3
--|   SQL: (the statement)
INSERT INTO orders VALUES (1, 1, 10, 'se'), (3, 1, 10, 'no');
--| Each new row is sent to the node of its key: the rows go to nodes 2, 3
INSERT INTO item SELECT tenant, id FROM orders;
--| Pushed down to nodes 1, 2, 3
--|   SQL: (the statement)
INSERT INTO item SELECT id, tenant FROM orders;
--| Each new row is sent to the node of its key: its key or a default does not come from rows on that node
INSERT INTO embargo SELECT country FROM orders;
--| Stage $1: embargo is written on home
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT country FROM orders
--| On home
--|   SQL: INSERT INTO embargo SELECT CAST(c0 AS text) AS "country" FROM unnest(CAST($1 AS text[])) shardfold_stage (c0)
UPDATE orders SET total = 0 WHERE tenant = 7;
--| Routed to node 3
--|   SQL: (the statement)
UPDATE orders SET total = 0;
--| Pushed down to nodes 1, 2, 3
--|   SQL: (the statement)
UPDATE orders SET tenant = 8 WHERE tenant = 7;
--| Each new row is sent to the node of its key: the rows are locked and read first, since no node can update them by itself
DELETE FROM orders o USING item i WHERE i.tenant = o.tenant;
--| Pushed down to nodes 1, 2, 3
--|   SQL: (the statement)
DELETE FROM orders WHERE country IN (SELECT code FROM embargo);
--| Stage $1: local table embargo is only on home
--|     On home
--|       SQL: SELECT DISTINCT code FROM embargo
--| Pushed down to nodes 1, 2, 3
--|   SQL: DELETE FROM orders WHERE country IN ( SELECT CAST(c0 AS text) AS "code" FROM unnest(CAST($1 AS text[])) shardfold_stage (c0) )
WITH gone AS (DELETE FROM orders RETURNING total) SELECT sum(total) FROM gone;
--| Stage $1: WITH query gone writes
--|     Run as a statement of its own: DELETE FROM orders RETURNING total
--| On home
--|   SQL: WITH gone AS (SELECT CAST(c0 AS numeric) AS "total" FROM unnest(CAST($1 AS numeric[])) shardfold_stage (c0)) SELECT sum(total) FROM gone
UPDATE orders SET total = nextval('numbers');
--| Each new row is sent to the node of its key: the rows are locked and read first, since no node can update them by itself

-- Stored code
SELECT order_count() FROM orders WHERE tenant = 7;
--| Function order_count: in the driver, since it has no argument that could be a shard key
--| The statement is planned when the driver has the results of that code
SELECT total_of(tenant) FROM orders;
--| Function total_of: on the node of argument 1, since it keeps to that key
--| Pushed down to nodes 1, 2, 3
--|   SQL: (the statement)

-- Refusals
DELETE FROM orders WHERE ctid = '(0,1)';
--| Refused: a ctid of sharded table orders names a row on each node
--|   Hint: Also give the row's shard key, or use its primary key.
WITH gone AS (DELETE FROM orders RETURNING (id, total)) SELECT * FROM gone;
--| Refused: a WITH query that writes returns an anonymous record
--|   Hint: Return its fields as columns.
WITH changed AS (UPDATE orders SET total = 1) DELETE FROM orders;
--| Refused: two parts of this statement change orders, and the second would see the rows that the first has changed
--|   Hint: Run them as two statements in one transaction, or use MERGE.
