-- Writes through views that PostgreSQL can write by itself, and through INSTEAD OF triggers.
CREATE TABLE book (id serial PRIMARY KEY, title text, price int DEFAULT 10, shelf text DEFAULT 'table', added timestamptz DEFAULT now());
SELECT create_distributed_table('book', 'id');
INSERT INTO book (title, price) SELECT 'book ' || n, n FROM generate_series(1, 12) n;

-- case: the-outermost-default-wins
CREATE VIEW priced (cost, number, name, place, doubled) AS SELECT price, id, title, shelf, price * 2 FROM book b;
ALTER VIEW priced ALTER place SET DEFAULT 'inner';
ALTER VIEW priced ALTER cost SET DEFAULT 20;
CREATE VIEW shown AS SELECT number, name, cost FROM priced;
ALTER VIEW shown ALTER cost SET DEFAULT 30;
INSERT INTO shown (name) VALUES ('a'), ('b'), ('c') RETURNING *;
INSERT INTO shown VALUES (DEFAULT, 'd', DEFAULT), (50, 'e', 1), (51, 'f', DEFAULT);
INSERT INTO priced (number, doubled) VALUES (52, 1), (53, 1);
ALTER VIEW shown ALTER number SET DEFAULT 77;
INSERT INTO shown (name) VALUES ('g');
SELECT id, title, price, shelf FROM book WHERE id > 12 ORDER BY id;
SELECT count(DISTINCT added) FROM book WHERE title IN ('a', 'b', 'c');

-- case: a-hidden-key-is-drawn-from-home
CREATE VIEW cheap AS SELECT name, cost, doubled FROM priced WHERE cost < 50 WITH CHECK OPTION;
INSERT INTO cheap VALUES ('h');
INSERT INTO cheap VALUES ('i', 1), ('j', DEFAULT), ('k', 3) RETURNING *, cheap.cost + 1 AS more, upper(name);
INSERT INTO cheap (name) SELECT title FROM book WHERE id < 4 ORDER BY id;
SELECT id, title, price, shelf FROM book WHERE id BETWEEN 17 AND 49 ORDER BY id;
INSERT INTO cheap VALUES ('l', 1), ('m', 50);
INSERT INTO cheap VALUES ('n', NULL) RETURNING name;

-- case: local-and-cascaded-checks
CREATE VIEW dear AS SELECT title, price FROM book WHERE price > 100;
CREATE VIEW even_dear AS SELECT * FROM dear WHERE price % 2 = 0 WITH LOCAL CHECK OPTION;
CREATE VIEW odd_dear AS SELECT * FROM dear WHERE price % 2 = 1 WITH CASCADED CHECK OPTION;
INSERT INTO even_dear VALUES ('o', 2);
INSERT INTO even_dear VALUES ('p', 103);
INSERT INTO odd_dear VALUES ('q', 3);
INSERT INTO odd_dear VALUES ('r', 103);

-- case: upserts-through-a-view
CREATE TABLE word (id serial PRIMARY KEY, spelling text UNIQUE, uses int DEFAULT 1);
SELECT create_distributed_table('word', 'id');
CREATE VIEW vocabulary AS SELECT spelling AS term, uses AS n, uses * 10 AS score FROM word;
INSERT INTO vocabulary VALUES ('x'), ('y'), ('z');
INSERT INTO vocabulary AS v VALUES ('x'), ('y'), ('z'), ('w') ON CONFLICT (term) DO UPDATE SET n = v.score + excluded.n RETURNING *;

-- case: rows-move-through-a-view
CREATE VIEW low AS SELECT id AS number, title, id * 2 AS twice FROM book WHERE id < 1000 WITH CHECK OPTION;
UPDATE low SET number = twice + 200 WHERE number <= 6 RETURNING *;
UPDATE low SET number = number + 990 WHERE number <= 12;
UPDATE low SET number = 300 WHERE title = 'book 7';
SELECT id, title FROM book WHERE id IN (202, 204, 206, 300, 8) ORDER BY 1;

-- case: a-filter-that-reads-other-servers
CREATE VIEW above_average AS SELECT id, title, price FROM book WHERE price > (SELECT avg(price) FROM book) WITH CHECK OPTION;
UPDATE above_average SET title = title || '+' RETURNING id;
UPDATE above_average SET price = 0;
INSERT INTO above_average VALUES (400, 's', 500), (401, 't', 500), (402, 'u', 500);
INSERT INTO above_average VALUES (403, 'v', 1);
DELETE FROM above_average WHERE id <> 400 RETURNING title;
CREATE TABLE wanted (price int);
INSERT INTO wanted VALUES (1), (3), (20);
CREATE VIEW on_order AS SELECT id, price FROM book WHERE price IN (TABLE wanted);
INSERT INTO on_order VALUES (404, 3), (405, 4);
UPDATE on_order SET price = price + 2;
DELETE FROM on_order;
SELECT id, title, price FROM book ORDER BY id;

-- case: privileges-are-the-views
CREATE ROLE writes_clerk;
GRANT INSERT ON low TO writes_clerk;
GRANT USAGE ON SEQUENCE book_id_seq TO writes_clerk;
SET ROLE writes_clerk;
INSERT INTO low VALUES (501, 'w'), (502, 'x'), (503, 'y'), (504, 'z');
INSERT INTO low (title) VALUES ('drawn');
RESET ROLE;
GRANT ALL ON book TO writes_clerk;
SET ROLE writes_clerk;
INSERT INTO dear VALUES ('not mine', 200);
RESET ROLE;

-- case: instead-of-triggers-get-their-own-rows
CREATE TABLE loan (book_id int, reader text);
SELECT create_distributed_table('loan', 'book_id');
CREATE VIEW lent AS SELECT reader, b.id, title FROM book b JOIN loan l ON l.book_id = b.id;
CREATE FUNCTION lend() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO loan VALUES (NEW.id, NEW.reader);
  SELECT title INTO NEW.title FROM book WHERE id = NEW.id;
  RETURN NEW;
END $$;
CREATE TRIGGER lend INSTEAD OF INSERT ON lent FOR EACH ROW EXECUTE FUNCTION lend();
INSERT INTO lent VALUES ('Ann', 501), ('Bea', 500 + 2), ('Cem', 503), ('Dov', 504) RETURNING *;
INSERT INTO lent SELECT 'Eve', id + 1 FROM book WHERE id > 500 RETURNING *;
CREATE VIEW borrowers AS SELECT id AS book, reader FROM lent;
INSERT INTO borrowers VALUES (501, 'Fay'), (502, 'Gus'), (503, 'Hal');
SELECT * FROM lent ORDER BY 1, 2;
CREATE VIEW readers AS SELECT DISTINCT reader FROM loan;
INSERT INTO readers VALUES ('Ida');
CREATE TRIGGER lend INSTEAD OF INSERT ON readers FOR EACH ROW EXECUTE FUNCTION lend();

INSERT INTO readers VALUES ('Ida');

-- case: a-write-in-steps-does-not-swap-policies
GRANT ALL ON on_order, wanted TO writes_clerk;
ALTER TABLE wanted ENABLE ROW LEVEL SECURITY;
SET ROLE writes_clerk;
-- fails: 0A001 on_order row-level
DELETE FROM on_order;
RESET ROLE;
