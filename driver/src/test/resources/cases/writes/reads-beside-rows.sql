-- Subqueries and functions in DO UPDATE and RETURNING, which read in the snapshot of the write's first step.
CREATE TABLE shelf (id int PRIMARY KEY, name text COLLATE "C", price numeric(6, 2), tags text[]);
CREATE TABLE book (shelf int, title text, pages int);
SELECT create_distributed_table('shelf', 'id'), create_distributed_table('book', 'shelf');
CREATE TABLE genre (name text PRIMARY KEY, rank int);
SELECT create_reference_table('genre');
INSERT INTO genre VALUES ('a%', 1), ('B', 2);
INSERT INTO book SELECT n % 9, 't' || n, n FROM generate_series(1, 40) n;
CREATE FUNCTION rank_of(text) RETURNS int STABLE LANGUAGE sql AS 'SELECT rank FROM genre WHERE name = $1 COLLATE "default"';
CREATE FUNCTION best(shift int, OUT name text, OUT rank int) STABLE LANGUAGE sql AS 'SELECT name, rank + shift FROM genre ORDER BY rank LIMIT 1';
CREATE FUNCTION top_rank() RETURNS int STABLE LANGUAGE sql AS 'SELECT max(rank) FROM genre';
CREATE TABLE note (a int, b int, c int);
INSERT INTO note VALUES (0, 0, 0);
CREATE SEQUENCE ticket;

-- case: they-keep-their-names-types-and-collations
INSERT INTO shelf SELECT n, CASE n % 2 WHEN 0 THEN 'a%' ELSE 'B' END, n / 3.0, ARRAY['x''y', NULL] FROM generate_series(1, 6) n RETURNING id, (SELECT sum(pages) FROM book WHERE book.shelf = id), EXISTS (SELECT FROM genre g WHERE g.name LIKE 'a%' AND shelf.name < 'a'), ARRAY(SELECT title FROM book WHERE book.shelf = public.shelf.id ORDER BY pages), id IN (SELECT rank FROM genre), rank_of(name), (SELECT price * rank FROM genre WHERE rank = 2)::text;
INSERT INTO shelf AS s VALUES (7, 'B'), (8, NULL), (9, 'c') RETURNING (SELECT to_jsonb(s) FROM genre LIMIT 1), (SELECT row_to_json(s.*)::text FROM genre LIMIT 1), (SELECT g FROM genre g WHERE rank = s.id - 6), (SELECT ROW(rank, s.tags) FROM genre WHERE rank = 1), (SELECT xmin = s.xmin FROM genre LIMIT 1);

-- case: do-update-reads-both-rows
INSERT INTO shelf VALUES (1, 'one'), (2, 'two'), (3, 'three'), (10, 'ten') ON CONFLICT (id) DO UPDATE SET (name, price) = (SELECT excluded.name || shelf.name || min(title), sum(pages) FROM book WHERE book.shelf = excluded.id) WHERE shelf.id <> (SELECT max(rank) FROM genre) RETURNING *;
WITH best AS (SELECT max(rank) AS rank FROM genre) INSERT INTO shelf VALUES (4, 'x'), (5, 'y'), (6, 'z') ON CONFLICT (id) DO UPDATE SET price = (SELECT rank + shelf.id FROM best) RETURNING id, price;
INSERT INTO shelf VALUES (1), (2), (3), (4) ON CONFLICT (id) DO UPDATE SET price = (SELECT pages FROM book WHERE book.shelf = excluded.id);

-- case: they-do-not-see-the-rows-of-their-own-statement
INSERT INTO book SELECT 3, 'new', n FROM generate_series(1, 3) n RETURNING pages, (SELECT count(*) FROM book other WHERE other.shelf = book.shelf), (SELECT count(*) FROM book);

-- case: rows-and-records
INSERT INTO shelf VALUES (1), (2), (3), (4) ON CONFLICT (id) DO UPDATE SET price = 5 WHERE (shelf.id, 0) > (SELECT rank, 1 FROM genre WHERE rank = 2) RETURNING id, (best(id)).rank, (best(id)).*, to_json(ARRAY(SELECT g FROM (SELECT rank FROM genre ORDER BY 1) g));

-- case: locks-and-volatile-entries-stay-in-the-write
INSERT INTO note VALUES (1, (SELECT a FROM note FOR UPDATE), (SELECT max(pages) FROM book)) RETURNING *;
WITH drawn AS (SELECT nextval('ticket')::int AS n FROM note LIMIT 1) INSERT INTO note VALUES ((SELECT n FROM drawn), (SELECT n FROM drawn), (SELECT max(pages) FROM book)) RETURNING a - b;

-- case: functions-do-not-see-earlier-parts
WITH raised AS (UPDATE genre SET rank = rank + 10) UPDATE book SET pages = top_rank() WHERE pages > 38 RETURNING pages;
WITH raised AS (UPDATE genre SET rank = rank + 10 RETURNING rank) UPDATE book SET pages = top_rank() + rank_of('B') + shelf WHERE pages + top_rank() > ALL (TABLE raised) RETURNING shelf, pages;
