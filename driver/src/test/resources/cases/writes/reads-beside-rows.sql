-- Subqueries and functions in DO UPDATE and RETURNING, which read in the snapshot of the write's first step.
CREATE TABLE shelf (id int PRIMARY KEY, name text COLLATE "C", price numeric(6, 2), tags text[]);
CREATE TABLE book (shelf int, title text, pages int);
SELECT create_distributed_table('shelf', 'id'), create_distributed_table('book', 'shelf');
CREATE TABLE genre (name text PRIMARY KEY, rank int);
SELECT create_reference_table('genre');
INSERT INTO genre VALUES ('a%', 1), ('B', 2);
INSERT INTO book SELECT n % 9, 't' || n, n FROM generate_series(1, 40) n;
CREATE FUNCTION rank_of(text) RETURNS int STABLE LANGUAGE sql AS 'SELECT rank FROM genre WHERE name = $1 COLLATE "default"';

-- case: they-keep-their-names-types-and-collations
INSERT INTO shelf SELECT n, CASE n % 2 WHEN 0 THEN 'a%' ELSE 'B' END, n / 3.0, ARRAY['x''y', NULL] FROM generate_series(1, 6) n RETURNING id, (SELECT sum(pages) FROM book WHERE book.shelf = id), EXISTS (SELECT FROM genre g WHERE g.name LIKE 'a%' AND shelf.name < 'a'), ARRAY(SELECT title FROM book WHERE book.shelf = public.shelf.id ORDER BY pages), id IN (SELECT rank FROM genre), rank_of(name), (SELECT price * rank FROM genre WHERE rank = 2)::text;
INSERT INTO shelf AS s VALUES (7, 'B'), (8, NULL), (9, 'c') RETURNING (SELECT to_jsonb(s) FROM genre LIMIT 1), (SELECT row_to_json(s.*)::text FROM genre LIMIT 1), (SELECT g FROM genre g WHERE rank = s.id - 6), (SELECT ROW(rank, s.tags) FROM genre WHERE rank = 1), (SELECT xmin = s.xmin FROM genre LIMIT 1);

-- case: do-update-reads-both-rows
INSERT INTO shelf VALUES (1, 'one'), (2, 'two'), (3, 'three'), (10, 'ten') ON CONFLICT (id) DO UPDATE SET (name, price) = (SELECT excluded.name || shelf.name || min(title), sum(pages) FROM book WHERE book.shelf = excluded.id) WHERE shelf.id <> (SELECT max(rank) FROM genre) RETURNING *;
WITH best AS (SELECT max(rank) AS rank FROM genre) INSERT INTO shelf VALUES (4, 'x'), (5, 'y'), (6, 'z') ON CONFLICT (id) DO UPDATE SET price = (SELECT rank + shelf.id FROM best) RETURNING id, price;
INSERT INTO shelf VALUES (1), (2), (3), (4) ON CONFLICT (id) DO UPDATE SET price = (SELECT pages FROM book WHERE book.shelf = excluded.id);

-- case: they-do-not-see-the-rows-of-their-own-statement
INSERT INTO book SELECT 3, 'new', n FROM generate_series(1, 3) n RETURNING pages, (SELECT count(*) FROM book other WHERE other.shelf = book.shelf), (SELECT count(*) FROM book);
