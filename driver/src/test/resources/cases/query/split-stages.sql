-- A stage that is joined on the shard key is divided among the nodes, and a plain LIMIT is taken in the client.
CREATE TABLE boat (boat_id int, seq int NOT NULL, crew int, built date);
CREATE TABLE port (name text, size int);
CREATE TABLE wanted (boat_id bigint, name text, note text);
INSERT INTO boat SELECT nullif(n % 13, 0), n, nullif(n * 7 % 11, 0), '2020-01-01'::date + n % 9 FROM generate_series(1, 60) n;
INSERT INTO port VALUES ('a"b', 1), ('c\d', 2), ('NULL', 3), (NULL, 4), ('', 5), ('e,f', 6), ('é', 7), ('{g}', 8);
INSERT INTO wanted SELECT nullif(size * 3, 12), name, name || '\"' FROM port;
INSERT INTO wanted VALUES (3, 'a"b', NULL), (99, 'nowhere', 'x');
SELECT create_distributed_table('boat', 'boat_id');
SELECT create_distributed_table('port', 'name');

-- case: joined-on-the-key
-- explain: own keys
SELECT b.seq, w.name, w.note FROM boat b JOIN wanted w USING (boat_id) ORDER BY 1, 3;
SELECT p.size, w.note FROM port p LEFT JOIN wanted w ON w.name = p.name ORDER BY 1, 2;
-- explain: own keys
SELECT count(*), sum(crew) FROM boat JOIN (SELECT boat_id FROM boat GROUP BY 1 ORDER BY sum(crew) DESC, 1 LIMIT 5) best USING (boat_id);
-- explain: own keys
SELECT count(*) FROM boat WHERE boat_id IN (SELECT boat_id FROM wanted);
SELECT count(*) FROM boat b WHERE NOT EXISTS (SELECT FROM wanted w WHERE w.boat_id = b.boat_id);
SELECT p.size FROM port p JOIN wanted w ON w.name IS NOT DISTINCT FROM p.name ORDER BY 1;

-- case: every-node-needs-every-row
-- explain: !keys
SELECT count(*) FROM boat WHERE boat_id NOT IN (SELECT boat_id FROM wanted);
SELECT count(*) FILTER (WHERE (boat_id IN (SELECT boat_id FROM wanted)) IS NULL) FROM boat;
-- explain: !keys
SELECT count(*) FROM boat b JOIN wanted w ON w.boat_id = b.crew;
SELECT count(*) FROM boat b JOIN wanted w ON w.boat_id = b.boat_id OR w.boat_id = b.crew;
SELECT count(*) FROM boat b JOIN wanted w ON w.boat_id + 1 = b.boat_id;
SELECT w.boat_id, count(b.seq) FROM wanted w LEFT JOIN boat b USING (boat_id) GROUP BY 1 ORDER BY 1;
WITH w AS (SELECT boat_id FROM wanted) SELECT count(*) FROM boat b JOIN w one ON one.boat_id = b.boat_id JOIN w other ON other.boat_id = b.crew;
SELECT count(*) FROM boat WHERE boat_id IN (SELECT boat_id FROM wanted) AND crew IN (SELECT boat_id FROM wanted);

-- case: writes
UPDATE boat b SET crew = 100 FROM wanted w WHERE w.boat_id = b.boat_id AND w.note IS NOT NULL;
DELETE FROM port WHERE name IN (SELECT name FROM wanted WHERE boat_id < 10);
SELECT sum(crew), (SELECT sum(size) FROM port) FROM boat;

-- case: first-rows
-- explain: merged !Stage
SELECT seq, crew, built FROM boat ORDER BY built DESC, crew NULLS FIRST, seq LIMIT 7;
SELECT seq FROM boat ORDER BY seq LIMIT 0;
SELECT seq FROM boat ORDER BY seq DESC FETCH FIRST ROW ONLY;
SELECT seq FROM boat ORDER BY seq LIMIT 1000;
SELECT 1 AS one FROM boat LIMIT 4;
SELECT count(*), max(seq) FROM (SELECT seq FROM boat ORDER BY seq LIMIT 9) few;
SELECT built FROM boat ORDER BY built FETCH FIRST 2 ROWS WITH TIES;
SELECT seq FROM boat ORDER BY seq LIMIT 3 OFFSET 2;
SELECT seq, generate_series(1, 2) FROM boat ORDER BY seq LIMIT 3;
CREATE TABLE first_boats AS SELECT seq FROM boat ORDER BY seq LIMIT 4;
INSERT INTO first_boats SELECT seq FROM boat ORDER BY seq DESC LIMIT 2;
INSERT INTO boat (boat_id, seq) SELECT seq, seq + 100 FROM boat ORDER BY seq LIMIT 3;
SELECT (SELECT array_agg(seq ORDER BY seq) FROM first_boats), count(*) FROM boat;
