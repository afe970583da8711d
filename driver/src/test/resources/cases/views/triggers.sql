-- INSTEAD OF triggers run on the nodes.
CREATE TABLE people (id int, name text);
CREATE TABLE titles (id int, title text);
SELECT create_distributed_table('people', 'id');
SELECT create_distributed_table('titles', 'id');
CREATE VIEW badges AS SELECT p.id, p.name, t.title FROM people p JOIN titles t ON t.id = p.id;
CREATE FUNCTION write_badge() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  IF TG_OP <> 'INSERT' THEN
    DELETE FROM people WHERE id = OLD.id;
    DELETE FROM titles WHERE id = OLD.id;
  END IF;
  IF TG_OP = 'DELETE' THEN
    RETURN OLD;
  END IF;
  NEW.title := upper(NEW.title);
  INSERT INTO people VALUES (NEW.id, NEW.name);
  INSERT INTO titles VALUES (NEW.id, NEW.title);
  RETURN NEW;
END $$;
CREATE TRIGGER write_badge INSTEAD OF INSERT OR UPDATE OR DELETE ON badges FOR EACH ROW EXECUTE FUNCTION write_badge();

-- case: a-trigger-takes-the-place-of-the-rewrite
INSERT INTO badges VALUES (1, 'Ann', 'chef'), (2, 'Ben', 'clerk'), (3, 'Cat', 'clerk') RETURNING *;
INSERT INTO badges SELECT n, 'temp', 'intern' FROM generate_series(10, 60) n;
-- rows: 6
UPDATE badges SET title = 'senior ' || title;
-- nodes: 1
DELETE FROM badges WHERE id = 2 RETURNING *;
-- rows: 6
DELETE FROM badges WHERE name = 'temp';
SELECT * FROM people FULL JOIN titles USING (id) ORDER BY id;

-- case: a-simple-view-over-a-view-with-a-trigger
CREATE VIEW short_badges AS SELECT title, id AS number FROM badges;
INSERT INTO short_badges VALUES ('guest', 7), ('guest', 8), ('guest', 9);
-- nodes: 1
UPDATE short_badges SET title = 'host' WHERE number = 7;
SELECT * FROM badges ORDER BY id;

-- case: a-trigger-cannot-write-another-nodes-row
-- fails: any people
UPDATE badges SET id = id + 1000 * id;
SELECT * FROM badges ORDER BY id;

-- case: a-trigger-writes-a-local-table
CREATE TABLE diary (entry text);
CREATE VIEW diarists AS SELECT id, name FROM people;
CREATE FUNCTION write_diary() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO diary VALUES (NEW.name);
  RETURN NEW;
END $$;
CREATE TRIGGER write_diary INSTEAD OF INSERT ON diarists FOR EACH ROW EXECUTE FUNCTION write_diary();
INSERT INTO diarists VALUES (1, 'Ann');

-- case: a-trigger-writes-a-reference-table
SELECT create_reference_table('diary');
INSERT INTO diarists VALUES (1, 'Ann');
SELECT count(*) FROM diary;
