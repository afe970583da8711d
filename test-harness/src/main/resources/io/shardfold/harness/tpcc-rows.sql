-- The first rows, after clause 4.3.3.1. The seed makes them the same in every database.
SELECT setseed(0);
CREATE FUNCTION pg_temp.draw(low int, high int) RETURNS int LANGUAGE sql
RETURN low + floor(random() * (high - low + 1))::int;
CREATE FUNCTION pg_temp.word(shortest int, longest int) RETURNS text LANGUAGE sql
RETURN left(repeat(md5(random()::text), 1 + longest / 32), pg_temp.draw(shortest, longest));
CREATE FUNCTION pg_temp.brand() RETURNS text LANGUAGE sql
RETURN pg_temp.word(13, 25) || CASE WHEN random() < 0.1 THEN 'ORIGINAL' ELSE pg_temp.word(8, 8) END || pg_temp.word(5, 17);
CREATE FUNCTION pg_temp.zip() RETURNS text LANGUAGE sql
RETURN pg_temp.draw(1000, 9999)::text || '11111';

INSERT INTO item
SELECT i, pg_temp.draw(1, 10000), pg_temp.word(14, 24), pg_temp.draw(100, 10000) / 100.0, pg_temp.brand()
FROM generate_series(1, {items}) i;

INSERT INTO warehouse
SELECT w, pg_temp.word(6, 10), pg_temp.word(10, 20), pg_temp.word(10, 20), pg_temp.word(10, 20), pg_temp.word(2, 2),
    pg_temp.zip(), pg_temp.draw(0, 2000) / 10000.0, 100 * {customers}
FROM generate_series(1, {warehouses}) w;

INSERT INTO stock
SELECT i, w, pg_temp.draw(10, 100),
    pg_temp.word(24, 24), pg_temp.word(24, 24), pg_temp.word(24, 24), pg_temp.word(24, 24), pg_temp.word(24, 24),
    pg_temp.word(24, 24), pg_temp.word(24, 24), pg_temp.word(24, 24), pg_temp.word(24, 24), pg_temp.word(24, 24),
    0, 0, 0, pg_temp.brand()
FROM generate_series(1, {warehouses}) w, generate_series(1, {items}) i;

INSERT INTO district
SELECT d, w, pg_temp.word(6, 10), pg_temp.word(10, 20), pg_temp.word(10, 20), pg_temp.word(10, 20), pg_temp.word(2, 2),
    pg_temp.zip(), pg_temp.draw(0, 2000) / 10000.0, 10 * {customers}, {customers} + 1
FROM generate_series(1, {warehouses}) w, generate_series(1, 10) d;

INSERT INTO customer
SELECT c, d, w, pg_temp.word(8, 16), 'OE',
    ({names}::text[])[1 + CASE WHEN c <= {surnames} THEN c - 1
                              ELSE (pg_temp.draw(0, 255) | pg_temp.draw(0, {surnames} - 1)) % {surnames} END],
    pg_temp.word(10, 20), pg_temp.word(10, 20), pg_temp.word(10, 20), pg_temp.word(2, 2), pg_temp.zip(),
    pg_temp.draw(10000000, 99999999)::text || pg_temp.draw(10000000, 99999999), now(),
    CASE WHEN random() < 0.1 THEN 'BC' ELSE 'GC' END, 50000, pg_temp.draw(0, 5000) / 10000.0, -10, 10, 1, 0,
    pg_temp.word(300, 500)
FROM generate_series(1, {warehouses}) w, generate_series(1, 10) d, generate_series(1, {customers}) c;

INSERT INTO history
SELECT c_id, c_d_id, c_w_id, c_d_id, c_w_id, now(), 10, pg_temp.word(12, 24) FROM customer;

-- Each customer has one order, and the first seven tenths of the orders have been delivered.
INSERT INTO orders
SELECT o, c_d_id, c_w_id, c_id, now(), CASE WHEN o <= {customers} * 7 / 10 THEN pg_temp.draw(1, 10) END, pg_temp.draw(5, 15), 1
FROM (SELECT c_w_id, c_d_id, c_id, row_number() OVER (PARTITION BY c_w_id, c_d_id ORDER BY random()) AS o FROM customer) shuffled;

INSERT INTO new_order
SELECT o_id, o_d_id, o_w_id FROM orders WHERE o_carrier_id IS NULL;

INSERT INTO order_line
SELECT o_id, o_d_id, o_w_id, n, pg_temp.draw(1, {items}), o_w_id, CASE WHEN o_carrier_id IS NOT NULL THEN o_entry_d END, 5,
    CASE WHEN o_carrier_id IS NULL THEN pg_temp.draw(1, 999999) / 100.0 ELSE 0 END, pg_temp.word(24, 24)
FROM orders, generate_series(1, o_ol_cnt) n;
