-- A table that is made from a query is filled after it is made, when its name may have come to hide another.
CREATE TABLE orders (tenant int, total int);
SELECT create_distributed_table('orders', 'tenant');
INSERT INTO orders SELECT n, 10 * n FROM generate_series(1, 9) n;

-- case: a-temporary-copy-under-the-same-name
CREATE TEMP TABLE orders AS SELECT orders.* FROM orders WHERE total > (SELECT min(total) FROM ONLY orders o);
SELECT * FROM orders ORDER BY 1;
DROP TABLE pg_temp.orders;
SELECT tenant INTO TEMP orders FROM orders;
SELECT * FROM orders ORDER BY 1;
DROP TABLE pg_temp.orders;

-- case: a-copy-earlier-in-the-search-path
CREATE SCHEMA archive;
SET search_path = archive, public;
CREATE TABLE orders AS TABLE orders;
SELECT * FROM archive.orders ORDER BY 1;
DROP TABLE archive.orders;
RESET search_path;

-- case: the-name-of-a-local-table-that-the-query-joins
CREATE TABLE wanted (tenant int);
INSERT INTO wanted VALUES (2), (3);
CREATE TEMP TABLE wanted AS SELECT * FROM wanted JOIN orders USING (tenant);
SELECT * FROM wanted ORDER BY 1;
DROP TABLE pg_temp.wanted;

-- case: a-with-entry-of-the-same-name
-- fails: 0A001 orders WITH
CREATE TEMP TABLE orders AS WITH orders AS (SELECT * FROM orders) SELECT * FROM orders;
CREATE TEMP TABLE recent AS WITH recent AS (SELECT * FROM orders) SELECT * FROM recent;
SELECT * FROM recent ORDER BY 1;

-- case: a-lasting-table-behind-a-temporary-one
CREATE TEMP TABLE totals (total int);
CREATE TABLE totals AS SELECT total FROM orders;
SELECT * FROM public.totals ORDER BY 1;
SELECT * FROM pg_temp.totals;
