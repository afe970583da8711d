-- Claims find two values equal exactly when the index does. Shard keys 1, 2 and 3 are not all on one node, so each
-- value is tried under two other keys.
CREATE TYPE mood AS ENUM ('calm', 'cross');
CREATE TABLE v (
  k int NOT NULL, n numeric UNIQUE, f float8 UNIQUE, c char(5) UNIQUE, span interval UNIQUE, at timestamptz UNIQUE, doc jsonb UNIQUE,
  tags text[] UNIQUE, days daterange UNIQUE, m mood UNIQUE, bytes bytea UNIQUE, u uuid UNIQUE);
SELECT create_distributed_table('v', 'k');
INSERT INTO v VALUES (1, 1.0, 0, 'ab', '1 mon', '2024-01-01 12:00+00', '{"a": [1.0, "1.0"]}', '{x,NULL}', '[2024-01-01,2024-01-03)', 'calm', 'abc', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11');

-- case: equal-values-in-other-spellings
INSERT INTO v (k, n) VALUES (2, 1.00);
INSERT INTO v (k, n) VALUES (3, 1);
INSERT INTO v (k, f) VALUES (2, '-0');
INSERT INTO v (k, f) VALUES (3, '-0');
INSERT INTO v (k, c) VALUES (2, 'ab  ');
INSERT INTO v (k, c) VALUES (3, 'ab ');
INSERT INTO v (k, span) VALUES (2, '30 days');
INSERT INTO v (k, span) VALUES (3, '31 days -24 hours');
INSERT INTO v (k, doc) VALUES (2, '{"a": [1, "1.0"]}');
INSERT INTO v (k, doc) VALUES (3, '{"a": [1.00, "1.0"]}');
INSERT INTO v (k, tags) VALUES (2, ARRAY['x', NULL]);
INSERT INTO v (k, tags) VALUES (3, ARRAY['x', NULL]);
INSERT INTO v (k, days) VALUES (2, '[2024-01-01,2024-01-02]');
INSERT INTO v (k, days) VALUES (3, '(2023-12-31,2024-01-02]');
SELECT count(*) FROM v;

-- case: settings-do-not-change-a-value
SET timezone = 'Asia/Tokyo';
SET bytea_output = 'escape';
INSERT INTO v (k, at) VALUES (2, '2024-01-01 21:00');
INSERT INTO v (k, at) VALUES (3, '2024-01-01 21:00');
INSERT INTO v (k, bytes) VALUES (2, 'abc');
INSERT INTO v (k, bytes) VALUES (3, 'abc');
RESET timezone;
RESET bytea_output;

-- case: values-that-only-look-alike
INSERT INTO v VALUES (2, -1, 1e-300, ' ab', '29 days', '2024-01-01 12:00+01', '{"a": [1, "1"]}', '{x,"NULL"}', '[2024-01-01,2024-01-03]', 'cross', 'ABC');
INSERT INTO v (k, n, doc) VALUES (3, 10, '{"a": [-1, "1.0"]}');
SELECT count(*) FROM v;

-- case: lookups-by-any-key
SELECT k FROM v WHERE n = 1.000;
SELECT k FROM v WHERE c = 'ab ';
-- nodes: 1
SELECT k FROM v WHERE u = 'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11';

-- case: a-renamed-enum-label
ALTER TYPE mood RENAME VALUE 'calm' TO 'serene';
INSERT INTO v (k, m) VALUES (2, 'serene');
INSERT INTO v (k, m) VALUES (3, 'serene');

-- case: expressions-and-predicates
CREATE TABLE account (k int NOT NULL, email text, closed boolean NOT NULL DEFAULT false, a text, b text, parts int);
SELECT create_distributed_table('account', 'k');
CREATE UNIQUE INDEX open_email ON account (lower(email)) WHERE NOT closed;
CREATE UNIQUE INDEX pair ON account (a, b);
CREATE UNIQUE INDEX share ON account ((100 / parts)) WHERE parts <> 0;
INSERT INTO account (k, email, a, b, parts) VALUES (1, 'Ann@example.org', 'x', 'yz', 0), (2, NULL, 'xy', 'z', 0), (3, NULL, 'x', NULL, 60), (4, NULL, 'x', NULL, 0);
-- fails: 23505 open_email (lower(email))=(ann@example.org)
INSERT INTO account (k, email) VALUES (2, 'ANN@example.org');
INSERT INTO account (k, email, closed) VALUES (2, 'ANN@example.org', true), (3, 'ann@example.org', true);
UPDATE account SET closed = false WHERE k = 2;
UPDATE account SET closed = true WHERE k = 1;
UPDATE account SET closed = false WHERE k = 2;
INSERT INTO account (k, parts) VALUES (1, 70);
INSERT INTO account (k, a, b) VALUES (3, 'x', 'yz');
SELECT k, email, closed FROM account ORDER BY 1, 2;

-- case: a-generated-column
CREATE TABLE box (k int NOT NULL, side int, area int GENERATED ALWAYS AS (side * side) STORED UNIQUE);
SELECT create_distributed_table('box', 'k');
INSERT INTO box VALUES (1, 1), (2, 2), (3, 3);
UPDATE box SET side = -1 WHERE k = 2;
UPDATE box SET side = -1 WHERE k = 3;
UPDATE box SET side = 4 WHERE k = 3;

-- case: what-claims-cannot-express
CREATE TABLE odd (k int NOT NULL, amounts numeric[]);
SELECT create_distributed_table('odd', 'k');
-- fails: 0A001 amounts
ALTER TABLE odd ADD UNIQUE (amounts);
ALTER TABLE odd ADD UNIQUE (amounts, k);

-- case: partitions
CREATE TABLE entry (k int NOT NULL, id int, year int, PRIMARY KEY (id, year)) PARTITION BY LIST (year);
CREATE TABLE entry_1 PARTITION OF entry FOR VALUES IN (1);
INSERT INTO entry VALUES (1, 1, 1);
SELECT create_distributed_table('entry', 'k');
CREATE TABLE entry_2 PARTITION OF entry FOR VALUES IN (2);
INSERT INTO entry VALUES (2, 1, 2), (3, 2, 2);
-- fails: 23505 entry_1_pkey
INSERT INTO entry VALUES (2, 1, 1), (3, 1, 1);
UPDATE entry SET year = 2 WHERE k = 1;
TRUNCATE entry_2;
UPDATE entry SET year = 2 WHERE k = 1;
INSERT INTO entry VALUES (2, 1, 1), (2, 2, 2);
INSERT INTO entry VALUES (3, 1, 2);
SELECT * FROM entry WHERE id = 1 AND year = 2;

-- case: a-key-of-one-partition-written-through-its-parent
ALTER TABLE entry DROP CONSTRAINT entry_pkey;
CREATE UNIQUE INDEX ON entry_2 (id);
INSERT INTO entry VALUES (3, 7, 2), (3, 7, 1), (2, 7, 1);
INSERT INTO entry VALUES (1, 7, 2), (2, 7, 2);
UPDATE entry SET id = 8 WHERE k = 3;
INSERT INTO entry VALUES (1, 7, 2);
