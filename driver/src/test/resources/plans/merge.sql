CREATE TABLE stock (item int PRIMARY KEY, amount int CHECK (amount >= 0), note text DEFAULT 'new', since timestamptz DEFAULT now());
SELECT create_distributed_table('stock', 'item');
CREATE TABLE movement (id int, item int, amount int);
SELECT create_distributed_table('movement', 'id');
INSERT INTO stock SELECT n, 10, 'old' FROM generate_series(1, 10) n;
INSERT INTO movement SELECT n, n + 4, n * 3 - 13 FROM generate_series(1, 12) n;
ANALYZE;

-- An upsert of one row
MERGE INTO stock s USING (VALUES (1, 5)) v (item, amount) ON s.item = v.item WHEN MATCHED THEN UPDATE SET item = v.item, amount = v.amount WHEN NOT MATCHED THEN INSERT (item, amount) VALUES (item, amount);
--| Each new row is sent to the node of its key: its key or a default does not come from rows on that node
MERGE INTO stock s USING (SELECT 40 AS item) v ON s.item = v.item WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT VALUES (v.item, 1, DEFAULT);
--| Each new row is sent to the node of its key: its key or a default does not come from rows on that node
MERGE INTO stock s USING (SELECT 41 AS item, 42 AS other) v ON s.item = v.item WHEN NOT MATCHED THEN INSERT VALUES (other, 1);
--| Each new row is sent to the node of its key: its key or a default does not come from rows on that node
MERGE INTO stock s USING (VALUES (43.5)) v (item) ON s.item = v.item WHEN NOT MATCHED THEN INSERT VALUES (item, 1);
--| Each new row is sent to the node of its key: its key or a default does not come from rows on that node
SELECT item, amount, note FROM stock WHERE item IN (1, 40, 42, 44) ORDER BY 1;
--| Pushed down to nodes 1, 2, 3, merged in order
--|   SQL: (the statement)

-- Clauses are tried in order
MERGE INTO stock s USING movement m ON s.item = m.item
WHEN MATCHED AND m.amount = -4 THEN DO NOTHING
WHEN MATCHED AND s.amount + m.amount = 0 THEN DELETE
WHEN MATCHED THEN UPDATE SET amount = s.amount + m.amount, note = DEFAULT
WHEN NOT MATCHED AND amount > 15 THEN INSERT (item, amount, note) VALUES (item, amount, 'big')
WHEN NOT MATCHED THEN INSERT VALUES (item, amount);
--| Each new row is sent to the node of its key: its key or a default does not come from rows on that node
SELECT item, amount, note FROM stock ORDER BY 1;
--| Pushed down to nodes 1, 2, 3, merged in order
--|   SQL: (the statement)
SELECT count(DISTINCT since) FROM stock WHERE item BETWEEN 11 AND 16;
--| Stage $1: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT since FROM stock WHERE item BETWEEN 11 AND 16 GROUP BY 1
--| On home
--|   SQL: SELECT count(DISTINCT "#"."#0" ) AS "count" FROM (SELECT CAST(c0 AS timestamp with time zone) AS "#0" FROM unnest(CAST($1 AS timestamp with time zone[])) shardfold_stage (c0)) AS "#"

-- A row is affected once
MERGE INTO stock s USING movement m ON s.item = m.item % 2 + 1 WHEN MATCHED THEN UPDATE SET amount = 0 WHEN NOT MATCHED THEN INSERT VALUES (m.id + 500);
--| Each new row is sent to the node of its key: its key or a default does not come from rows on that node
MERGE INTO stock s USING movement m ON s.item = m.item + 8 WHEN MATCHED THEN UPDATE SET amount = 0 WHEN NOT MATCHED THEN INSERT VALUES (m.id + 500, -1);
--| Each new row is sent to the node of its key: its key or a default does not come from rows on that node
MERGE INTO stock s USING movement m ON false WHEN NOT MATCHED AND m.id < 0 THEN INSERT VALUES (m.item);
--| Each new row is sent to the node of its key: its key or a default does not come from rows on that node
SELECT count(*), sum(amount) FROM stock;
--| Stage $1..$2: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: (the statement)
--| On home
--|   SQL: SELECT CAST(coalesce(sum("#"."#0"), 0) AS bigint) AS "count", CAST(sum("#"."#1") AS bigint) AS "sum" FROM (SELECT CAST(c0 AS bigint) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS bigint[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "#"

-- Merge moves rows
MERGE INTO stock s USING movement m ON s.item = m.id WHEN MATCHED THEN UPDATE SET item = s.item + 100;
--| Pushed down to nodes 1, 2, 3
--|   SQL: (the statement)
SELECT item, amount FROM stock WHERE item IN (101, 102, 103, 104, 1, 2) ORDER BY 1;
--| Pushed down to nodes 2, 3, merged in order
--|   SQL: (the statement)

-- Defaults that matter
MERGE INTO stock s USING movement m ON s.item = m.id WHEN NOT MATCHED THEN INSERT (item, note) VALUES (m.id, 'beside');
--| Pushed down to nodes 1, 2, 3
--|   SQL: (the statement)
SELECT count(*), count(DISTINCT since) FROM stock WHERE note = 'beside';
--| Stage $1..$2: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT since, count(*) FROM stock WHERE note = 'beside' GROUP BY 1
--| On home
--|   SQL: SELECT CAST(coalesce(sum("#"."#1"), 0) AS bigint) AS "count", count(DISTINCT "#"."#0" ) AS "count" FROM (SELECT CAST(c0 AS timestamp with time zone) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS timestamp with time zone[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "#"
CREATE TABLE journal (id int, number serial);
SELECT create_distributed_table('journal', 'id');
MERGE INTO journal j USING movement m ON j.id = m.id WHEN NOT MATCHED THEN INSERT VALUES (m.id);
--| Each new row is sent to the node of its key: its key or a default does not come from rows on that node
MERGE INTO journal j USING movement m ON j.id = m.id WHEN MATCHED THEN UPDATE SET number = nextval('journal_number_seq');
--| Refused: function nextval needs home, and cannot be evaluated for each row that is written to sharded table journal
--|   Hint: Compute its values in a subquery in FROM, or first in a SELECT of their own.
SELECT count(DISTINCT number), min(number), max(number) FROM journal;
--| Stage $1..$3: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT number, min(number), max(number) FROM journal GROUP BY 1
--| On home
--|   SQL: SELECT count(DISTINCT "#"."#0" ) AS "count", min("#"."#1") AS "min", max("#"."#2") AS "max" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS integer) AS "#1", CAST(c2 AS integer) AS "#2" FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[]), CAST($3 AS integer[])) shardfold_stage (c0, c1, c2)) AS "#"

-- A volatile source is read once
CREATE SEQUENCE items START 10;
MERGE INTO stock USING (SELECT nextval('items'), '2020-01-01'::date FROM generate_series(1, 10)) s (n, day) ON item = n
WHEN MATCHED THEN UPDATE SET note = day WHEN NOT MATCHED THEN INSERT VALUES (n, 0, day);
--| Each new row is sent to the node of its key: its key or a default does not come from rows on that node
SELECT item FROM stock WHERE note = '2020-01-01' ORDER BY 1;
--| Pushed down to nodes 1, 2, 3, merged in order
--|   SQL: (the statement)

-- What postgresql 17 adds
MERGE INTO stock s USING movement m ON s.item = m.item
WHEN MATCHED THEN UPDATE SET note = 'seen' WHEN NOT MATCHED BY TARGET THEN INSERT VALUES (m.item, 1)
WHEN NOT MATCHED BY SOURCE AND item > 100 THEN DELETE WHEN NOT MATCHED BY SOURCE THEN UPDATE SET amount = 0
RETURNING merge_action(), s.item, note;
--| Each new row is sent to the node of its key: its key or a default does not come from rows on that node
SELECT item, amount FROM stock ORDER BY 1;
--| Pushed down to nodes 1, 2, 3, merged in order
--|   SQL: (the statement)
