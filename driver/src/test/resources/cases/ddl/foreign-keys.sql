-- Which foreign keys the nodes can enforce, and how.
CREATE TABLE genre (code text PRIMARY KEY);
SELECT create_reference_table('genre');
INSERT INTO genre VALUES ('folk'), ('jazz');
CREATE TABLE label (label_id int PRIMARY KEY);
SELECT create_distributed_table('label', 'label_id');
INSERT INTO label SELECT generate_series(1, 12);
CREATE TABLE album (id int PRIMARY KEY, label_id int NOT NULL REFERENCES label ON DELETE CASCADE, genre text REFERENCES genre ON UPDATE CASCADE ON DELETE SET NULL);
SELECT create_distributed_table('album', 'label_id');
INSERT INTO album SELECT n, 1 + n % 12, (ARRAY['folk', 'jazz'])[1 + n % 2] FROM generate_series(1, 36) n;

-- case: a-new-table-refers-before-it-is-distributed
CREATE TABLE track (label_id int NOT NULL, album_id int CONSTRAINT "of album" REFERENCES album ON DELETE CASCADE);
INSERT INTO track VALUES (2, 1);
SELECT create_distributed_table('track', 'label_id');
INSERT INTO track SELECT label_id, id FROM album;

-- case: a-widened-key-keeps-its-name-and-its-action
-- fails: 0A001 shardfold_allow_crossing
INSERT INTO track VALUES (5, 1);
DELETE FROM label WHERE label_id < 4;
SELECT count(*) FROM track;
ALTER TABLE track RENAME CONSTRAINT "of album" TO of_album;
ALTER INDEX album_pkey RENAME TO album_key;
ALTER TABLE album RENAME label_id TO owner;
ALTER TABLE track RENAME label_id TO owner;
ALTER TABLE track ALTER CONSTRAINT of_album DEFERRABLE INITIALLY DEFERRED;
BEGIN;
INSERT INTO track VALUES (5, 100);
INSERT INTO album VALUES (100, 5);
COMMIT;
ALTER TABLE track ALTER owner DROP NOT NULL;
ALTER TABLE track DROP CONSTRAINT of_album;
INSERT INTO track VALUES (5, 200);
ALTER TABLE track ADD FOREIGN KEY (album_id) REFERENCES album;

-- case: cascades-from-a-reference-table
UPDATE genre SET code = 'swing' WHERE code = 'jazz';
DELETE FROM genre WHERE code = 'folk';
SELECT genre, count(*) FROM album GROUP BY 1 ORDER BY 1;

-- case: a-key-whose-triggers-are-disabled
ALTER TABLE album DISABLE TRIGGER ALL;
INSERT INTO album VALUES (300, 99);
ALTER TABLE album ENABLE TRIGGER ALL;
INSERT INTO album VALUES (301, 99);

-- case: a-reference-table-may-refer-to-a-local-one
CREATE TABLE studio (id int PRIMARY KEY);
INSERT INTO studio VALUES (1);
ALTER TABLE genre ADD studio int REFERENCES studio ON DELETE SET NULL;
UPDATE genre SET studio = 1;
DELETE FROM studio;
SELECT count(*), count(studio) FROM album JOIN genre ON code = genre;

-- case: truncate
TRUNCATE label;
TRUNCATE studio CASCADE;
SELECT count(*), (SELECT count(*) FROM label), (SELECT count(*) FROM label, genre) FROM album;
INSERT INTO album VALUES (5, 7);
