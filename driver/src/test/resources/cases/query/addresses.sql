-- Each node has a row at ctid (0,1), so addresses must not be compared across nodes as they are.
CREATE TABLE tag (owner int NOT NULL, id int, word text);
CREATE TABLE loose (owner int, id int);
INSERT INTO tag SELECT n % 9, n, 'w' || n % 4 FROM generate_series(1, 40) n;
INSERT INTO loose SELECT nullif(n % 5, 0), n FROM generate_series(1, 20) n;
SELECT create_distributed_table('tag', 'owner');
SELECT create_distributed_table('loose', 'owner');

-- case: a-table-joined-to-itself-by-address
-- rows: 10
UPDATE tag SET word = 'hit' FROM tag t JOIN loose l ON l.owner = t.owner WHERE l.id = 2 AND tag.ctid = t.ctid;
UPDATE loose SET id = -loose.id FROM loose l WHERE l.id IN (5, 6) AND l.ctid = loose.ctid;
SELECT * FROM tag FULL JOIN loose USING (id) ORDER BY id;

-- case: deleting-in-batches
DELETE FROM tag WHERE ctid IN (SELECT ctid FROM tag ORDER BY id LIMIT 2);
DELETE FROM tag WHERE ctid = ANY (ARRAY(SELECT ctid FROM tag ORDER BY id LIMIT 2));
DELETE FROM loose WHERE ctid = (SELECT ctid FROM loose WHERE id = 10);
WITH batch AS (SELECT ctid FROM tag ORDER BY id LIMIT 2) DELETE FROM tag USING batch WHERE tag.ctid = batch.ctid;
SELECT id FROM tag UNION ALL SELECT id FROM loose ORDER BY 1;

-- case: removing-duplicates
SELECT count(DISTINCT ctid) FROM tag;
DELETE FROM tag WHERE ctid NOT IN (SELECT min(ctid) FROM tag GROUP BY word, id % 8);
DELETE FROM tag a USING tag b WHERE a.ctid < b.ctid AND a.word = b.word;
SELECT word, count(*) FROM tag GROUP BY 1 ORDER BY 1;

-- case: an-address-alone-names-no-row
-- fails: 0A001 ctid tag
DELETE FROM tag WHERE ctid = '(0,1)';
-- fails: 0A001 ctid tag
DELETE FROM tag WHERE ctid IN (SELECT unnest('{"(0,1)"}'::tid[]));
SELECT count(*) FROM tag WHERE ctid = '(9,9)' AND owner = 1 OR ctid = '(9,9)' AND owner = 2;
