-- INSERT ... SELECT: on the nodes when the key is carried through, and otherwise through the client.
CREATE TABLE reading (meter int NOT NULL, day int NOT NULL, used numeric, kind char(3), ok boolean);
SELECT create_distributed_table('reading', 'meter');
INSERT INTO reading SELECT n % 25, n, n / 4.0, 'k' || n % 2, n % 3 = 0 FROM generate_series(1, 200) n;
CREATE TABLE digest (k int, total int, label text, at date, made timestamptz DEFAULT now());
SELECT create_distributed_table('digest', 'k');

-- case: a-carried-key-keeps-rows-on-the-nodes
-- rows: 10
INSERT INTO digest (k, total, label, at) SELECT meter, sum(used), NULL, '2024-02-29' FROM reading GROUP BY meter;
SELECT count(*), sum(total), max(at), count(DISTINCT made) FROM digest;
DELETE FROM digest;
-- rows: 10
INSERT INTO digest SELECT meter, day FROM reading UNION ALL SELECT meter, 0 FROM reading;
SELECT count(*), sum(total), count(DISTINCT made) FROM digest;
DELETE FROM digest;

-- case: values-are-assigned-from-their-own-types
INSERT INTO digest SELECT used, used, ok, '2024-03-01' FROM reading WHERE day <= 12;
INSERT INTO digest SELECT day + 100, NULL, kind FROM reading WHERE day <= 3 RETURNING k, label;
SELECT k, total, label, at FROM digest ORDER BY 1, 2, 3;
SELECT count(*) FROM digest WHERE k = 2;
INSERT INTO digest SELECT kind FROM reading;
INSERT INTO digest (k) SELECT day, day FROM reading;
INSERT INTO digest SELECT day FROM reading WHERE false RETURNING k, total;

-- case: awkward-values-survive-the-client
CREATE TYPE pair AS (a int, b text);
CREATE TABLE awkward (k text, bytes bytea, list text[], doc json, ratio float8, two pair, span interval, short varchar(2));
SELECT create_distributed_table('awkward', 'k');
INSERT INTO awkward SELECT n, '\x00ff5c', ARRAY['NULL', NULL, 'a"b\c', ''], '{"a":  1}', 1 / 3.0::float8 * n, ROW(n, 'x,y'), '-1 day 2 hours' FROM generate_series(1, 6) n;
INSERT INTO awkward SELECT k || '!', bytes, list, doc, ratio, two, span FROM awkward;
SELECT k, bytes, list, doc::text, ratio::text, two, span FROM awkward ORDER BY k;
SET extra_float_digits = 0;
-- fails: 0A001 extra_float_digits
INSERT INTO awkward (k, ratio) SELECT k || '~', ratio FROM awkward;
RESET extra_float_digits;
INSERT INTO awkward (k, short) SELECT k || '?', 'abc' || k FROM awkward;

-- case: sequences-follow-the-order-of-the-query
CREATE TABLE ranked (place serial, id int GENERATED ALWAYS AS IDENTITY, meter int);
SELECT create_distributed_table('ranked', 'meter');
INSERT INTO ranked (meter) SELECT meter FROM reading GROUP BY meter ORDER BY sum(used) DESC LIMIT 9 RETURNING *;
INSERT INTO ranked (id, meter) SELECT 1, meter FROM reading;
INSERT INTO ranked (id, meter) OVERRIDING USER VALUE SELECT 1, n FROM generate_series(1, 4) n RETURNING *;
INSERT INTO ranked (id, meter) OVERRIDING SYSTEM VALUE SELECT 1, n FROM generate_series(1, 4) n RETURNING *;

-- case: a-query-does-not-see-its-own-rows
INSERT INTO reading SELECT meter + 1, day FROM reading;
WITH few AS (SELECT * FROM reading WHERE day < 3) INSERT INTO reading (WITH more AS (SELECT day, meter FROM few) TABLE more);
WITH gone AS (DELETE FROM reading WHERE day = 7 RETURNING *) INSERT INTO reading SELECT day * 3, meter FROM gone;
SELECT count(*), sum(meter), sum(day) FROM reading;

-- case: a-late-failure-leaves-nothing
INSERT INTO reading SELECT nullif(day, 199), day FROM reading;
SELECT count(*) FROM reading;
