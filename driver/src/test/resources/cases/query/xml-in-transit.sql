-- The output function of xml drops a declaration, or else a leading line break, and a cast to text shows both.
CREATE DOMAIN page AS xml;
CREATE TYPE parcel AS (weight int, label page, slips xml[]);
CREATE TABLE draft (id int, body xml);
INSERT INTO draft VALUES (1, '<?xml version="1.0" encoding="UTF-8"?><a/>'), (2, E'\n\n<b>"\\</b>'),
    (3, '<?xml version=''1.1''  standalone="yes" ?><c/>'), (4, NULL), (5, '<?xml version="1.0"?>'), (6, '<d/>');
CREATE TABLE letter (box int, body xml);
SELECT create_distributed_table('letter', 'box');

-- case: rows-from-home
INSERT INTO letter SELECT * FROM draft;
SELECT box, body, body::text FROM letter;
SELECT box, d.body::text FROM letter JOIN draft d ON id = box;

-- case: values-that-home-computes
CREATE SEQUENCE boxes START 10;
CREATE FUNCTION template() RETURNS xml LANGUAGE plpgsql AS 'BEGIN RETURN (SELECT body FROM draft WHERE id = 1); END';
INSERT INTO letter VALUES (nextval('boxes'), template()), (nextval('boxes'), E'\n<e/>');
ALTER TABLE letter ALTER body SET DEFAULT template();
INSERT INTO letter (box) SELECT generate_series(12, 13);
ALTER TABLE letter ALTER body DROP DEFAULT;
SELECT box, body::text FROM letter;

-- case: staged-rows
SELECT box, body, body::text, count(*) OVER () FROM letter ORDER BY box;
SELECT a.box, b.body::text FROM letter a JOIN letter b ON a.box = b.box + 1;
SELECT body::text FROM (SELECT * FROM letter ORDER BY box LIMIT 3) first;
SELECT body::text FROM (SELECT * FROM letter ORDER BY box LIMIT 3 FOR UPDATE) first;
SELECT xmlagg(body ORDER BY box)::text, array_agg(body ORDER BY box)::text[] FROM letter;
SELECT box, body FROM letter ORDER BY -box LIMIT 20;

-- case: rows-between-nodes
INSERT INTO letter SELECT box + 20, body FROM letter;
UPDATE letter SET box = box + 100 RETURNING box, body::text;
UPDATE letter a SET body = b.body FROM letter b WHERE a.box = b.box + 1;
SELECT box, body::text FROM letter;

-- case: rows-that-a-write-returns
WITH gone AS (DELETE FROM letter WHERE box > 120 RETURNING *) SELECT box, body::text FROM gone;
WITH added AS (INSERT INTO letter SELECT * FROM draft RETURNING *) SELECT box, body::text FROM added;
WITH added AS (INSERT INTO letter VALUES (7, E'\n<f/>'), (8, E'\n<g/>') RETURNING *) SELECT box, body::text FROM added;

-- case: merge-and-on-conflict
CREATE TABLE reply (box int, number int UNIQUE, body xml);
SELECT create_distributed_table('reply', 'box');
INSERT INTO reply SELECT id, id, NULL FROM draft WHERE id < 4;
INSERT INTO reply SELECT id + 1, id, body FROM draft ON CONFLICT (number) DO UPDATE SET body = excluded.body;
SELECT box, body::text FROM reply;
MERGE INTO reply USING draft ON number = id + 3
WHEN MATCHED THEN UPDATE SET body = draft.body WHEN NOT MATCHED THEN INSERT VALUES (id, id + 3, draft.body);
SELECT box, number, body::text FROM reply;

-- case: a-prepared-statement
PREPARE post (int, xml) AS INSERT INTO reply VALUES ($1, $1, $2) RETURNING body::text;
EXECUTE post(50, E'\n<h/>');

-- case: a-cursor
BEGIN;
DECLARE letters CURSOR FOR SELECT body FROM letter ORDER BY box;
FETCH ALL FROM letters;
COMMIT;

-- case: a-temporary-table
CREATE TEMPORARY TABLE note AS SELECT * FROM letter;
INSERT INTO letter SELECT box + 200, body FROM note;
SELECT box, body::text FROM letter;
DROP TABLE note;

-- case: a-materialized-view
CREATE MATERIALIZED VIEW archive AS SELECT * FROM letter;
REFRESH MATERIALIZED VIEW archive;
SELECT box, body::text FROM archive;

-- case: inside-arrays-domains-and-composites
CREATE TABLE crate (box int, parcel parcel, parcels parcel[]);
INSERT INTO crate SELECT id, ROW(id, body, ARRAY[body, NULL])::parcel,
    array_fill(ROW(NULL, body, '{}')::parcel, '{2, 1}', '{0, 3}') FROM draft;
SELECT create_distributed_table('crate', 'box');
UPDATE crate SET box = box + 1;
SELECT box, (parcel).label::text, (parcel).slips::text[], parcels[1][3].label::text, parcels, count(*) OVER () FROM crate;

-- case: copies-of-a-reference-table
CREATE TABLE form (id int, body xml);
INSERT INTO form SELECT * FROM draft WHERE id < 3;
SELECT create_reference_table('form');
INSERT INTO form SELECT * FROM draft WHERE id >= 3;
INSERT INTO form VALUES (6, '<?xml version="1.0"?><d/>'), (6, E'\n<d/>');
SELECT box, f.body::text FROM letter JOIN form f ON id = box;
DELETE FROM form WHERE body::text = E'\n<d/>';
UPDATE form SET body = '<?xml version="1.0"?><a/>' WHERE id = 1;
SELECT box, f.body::text FROM letter JOIN form f ON id = box;

-- case: copies-that-the-writer-may-not-read
CREATE ROLE form_clerk;
GRANT INSERT, UPDATE ON form TO form_clerk;
SET ROLE form_clerk;
INSERT INTO form VALUES (7, E'\n<a/>');
UPDATE form SET body = '<?xml version="1.0" encoding="UTF-8"?><a/>';
INSERT INTO form VALUES (8, E'\n<a/>');
RESET ROLE;
SELECT box, f.body::text FROM letter JOIN form f ON id = box;

-- case: a-view-that-joins
CREATE TABLE sender (box int PRIMARY KEY, name text);
CREATE TABLE card (box int REFERENCES sender, body xml);
SELECT create_distributed_table('sender', 'box');
SELECT create_distributed_table('card', 'box');
INSERT INTO sender SELECT id, 'n' FROM draft;
CREATE VIEW mail AS SELECT c.box, name, body FROM card c JOIN sender s ON s.box = c.box;
-- plain: INSERT INTO card SELECT id, body FROM draft RETURNING box, body::text
INSERT INTO mail (box, body) SELECT id, body FROM draft RETURNING box, body::text;
SELECT box, body::text FROM mail;

-- case: stored-code-that-the-driver-runs
CREATE FUNCTION bodies() RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    each record;
    kept xml;
BEGIN
    FOR each IN SELECT * FROM letter WHERE box < 4 ORDER BY box LOOP
        UPDATE letter SET body = each.body WHERE box = each.box + 100 RETURNING body INTO kept;
        RETURN NEXT concat(pg_typeof(each.body), each.body::text, kept::text);
    END LOOP;
END $$;
SELECT * FROM bodies();

-- case: a-cursor-in-stored-code
CREATE FUNCTION first_body() RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    bodies CURSOR FOR SELECT body FROM letter WHERE box < 4 ORDER BY box;
    kept xml;
BEGIN
    OPEN bodies;
    FETCH bodies INTO kept;
    RETURN kept::text;
END $$;
-- fails: 0A001 xml body text
SELECT first_body();

-- case: triggers-that-home-runs
CREATE TABLE seen (box int, body text);
CREATE FUNCTION see() RETURNS trigger LANGUAGE plpgsql AS
    'BEGIN INSERT INTO seen VALUES (NEW.box, NEW.body::text); RETURN NEW; END';
CREATE TRIGGER first BEFORE INSERT ON letter FOR EACH ROW EXECUTE FUNCTION see();
CREATE TRIGGER last AFTER INSERT OR UPDATE ON letter FOR EACH ROW EXECUTE FUNCTION see();
INSERT INTO letter SELECT id + 1000, body FROM draft;
UPDATE letter SET body = body WHERE box > 1000;
SELECT * FROM seen;
SELECT box, body::text FROM letter WHERE box > 1000;

-- case: buckets-that-move
-- plain: nothing
SELECT shardfold_drain_node(host, port, database) FROM shardfold_node_sizes() WHERE node_id = 1;
SELECT box, body::text FROM letter;

-- case: a-table-that-returns-to-home
-- plain: nothing
SELECT undistribute_table('crate');
SELECT box, (parcel).label::text, parcels[1][3].label::text FROM crate;
