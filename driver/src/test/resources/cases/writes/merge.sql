-- MERGE whose source is not beside its target.
CREATE TABLE stock (item int PRIMARY KEY, amount int CHECK (amount >= 0), note text DEFAULT 'new', since timestamptz DEFAULT now());
SELECT create_distributed_table('stock', 'item');
CREATE TABLE movement (id int, item int, amount int);
SELECT create_distributed_table('movement', 'id');
INSERT INTO stock SELECT n, 10, 'old' FROM generate_series(1, 10) n;
INSERT INTO movement SELECT n, n + 4, n * 3 - 13 FROM generate_series(1, 12) n;

-- case: an-upsert-of-one-row
-- nodes: 1
MERGE INTO stock s USING (VALUES (1, 5)) v (item, amount) ON s.item = v.item WHEN MATCHED THEN UPDATE SET item = v.item, amount = v.amount WHEN NOT MATCHED THEN INSERT (item, amount) VALUES (item, amount);
-- nodes: 1
MERGE INTO stock s USING (SELECT 40 AS item) v ON s.item = v.item WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT VALUES (v.item, 1, DEFAULT);
MERGE INTO stock s USING (SELECT 41 AS item, 42 AS other) v ON s.item = v.item WHEN NOT MATCHED THEN INSERT VALUES (other, 1);
MERGE INTO stock s USING (VALUES (43.5)) v (item) ON s.item = v.item WHEN NOT MATCHED THEN INSERT VALUES (item, 1);
SELECT item, amount, note FROM stock WHERE item IN (1, 40, 42, 44) ORDER BY 1;

-- case: clauses-are-tried-in-order
MERGE INTO stock s USING movement m ON s.item = m.item
WHEN MATCHED AND m.amount = -4 THEN DO NOTHING
WHEN MATCHED AND s.amount + m.amount = 0 THEN DELETE
WHEN MATCHED THEN UPDATE SET amount = s.amount + m.amount, note = DEFAULT
WHEN NOT MATCHED AND amount > 15 THEN INSERT (item, amount, note) VALUES (item, amount, 'big')
WHEN NOT MATCHED THEN INSERT VALUES (item, amount);
SELECT item, amount, note FROM stock ORDER BY 1;
SELECT count(DISTINCT since) FROM stock WHERE item BETWEEN 11 AND 16;

-- case: a-row-is-affected-once
MERGE INTO stock s USING movement m ON s.item = m.item % 2 + 1 WHEN MATCHED THEN UPDATE SET amount = 0 WHEN NOT MATCHED THEN INSERT VALUES (m.id + 500);
MERGE INTO stock s USING movement m ON s.item = m.item + 8 WHEN MATCHED THEN UPDATE SET amount = 0 WHEN NOT MATCHED THEN INSERT VALUES (m.id + 500, -1);
MERGE INTO stock s USING movement m ON false WHEN NOT MATCHED AND m.id < 0 THEN INSERT VALUES (m.item);
SELECT count(*), sum(amount) FROM stock;

-- case: merge-moves-rows
MERGE INTO stock s USING movement m ON s.item = m.id WHEN MATCHED THEN UPDATE SET item = s.item + 100;
SELECT item, amount FROM stock WHERE item IN (101, 102, 103, 104, 1, 2) ORDER BY 1;

-- case: defaults-that-matter
MERGE INTO stock s USING movement m ON s.item = m.id WHEN NOT MATCHED THEN INSERT (item, note) VALUES (m.id, 'beside');
SELECT count(*), count(DISTINCT since) FROM stock WHERE note = 'beside';
CREATE TABLE journal (id int, number serial);
SELECT create_distributed_table('journal', 'id');
MERGE INTO journal j USING movement m ON j.id = m.id WHEN NOT MATCHED THEN INSERT VALUES (m.id);
MERGE INTO journal j USING movement m ON j.id = m.id WHEN MATCHED THEN UPDATE SET number = nextval('journal_number_seq');
SELECT count(DISTINCT number), min(number), max(number) FROM journal;

-- case: a-volatile-source-is-read-once
CREATE SEQUENCE items START 10;
MERGE INTO stock USING (SELECT nextval('items'), '2020-01-01'::date FROM generate_series(1, 10)) s (n, day) ON item = n
WHEN MATCHED THEN UPDATE SET note = day WHEN NOT MATCHED THEN INSERT VALUES (n, 0, day);
SELECT item FROM stock WHERE note = '2020-01-01' ORDER BY 1;

-- case: a-volatile-source-keeps-its-collations
CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
CREATE TABLE delivery (id int, label text COLLATE caseless);
SELECT create_distributed_table('delivery', 'id');
INSERT INTO delivery VALUES (1, 'BOLT'), (2, 'Nut');
CREATE TABLE part (id int, label text, deliveries int);
SELECT create_distributed_table('part', 'id');
INSERT INTO part VALUES (11, 'bolt', 0), (12, 'washer', 0);
MERGE INTO part p USING (SELECT id, label, random() AS luck FROM delivery) d ON p.label = d.label
WHEN MATCHED THEN UPDATE SET deliveries = deliveries + 1 WHEN NOT MATCHED THEN INSERT VALUES (d.id, d.label, 1);
SELECT * FROM part ORDER BY id;

-- case: what-postgresql-17-adds
MERGE INTO stock s USING movement m ON s.item = m.item
WHEN MATCHED THEN UPDATE SET note = 'seen' WHEN NOT MATCHED BY TARGET THEN INSERT VALUES (m.item, 1)
WHEN NOT MATCHED BY SOURCE AND item > 100 THEN DELETE WHEN NOT MATCHED BY SOURCE THEN UPDATE SET amount = 0
RETURNING merge_action(), s.item, note;
SELECT item, amount FROM stock ORDER BY 1;
