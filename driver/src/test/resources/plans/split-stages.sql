CREATE TABLE boat (boat_id int, seq int NOT NULL, crew int, built date);
CREATE TABLE port (name text, size int);
CREATE TABLE wanted (boat_id bigint, name text, note text);
INSERT INTO boat SELECT nullif(n % 13, 0), n, nullif(n * 7 % 11, 0), '2020-01-01'::date + n % 9 FROM generate_series(1, 60) n;
INSERT INTO port VALUES ('a"b', 1), ('c\d', 2), ('NULL', 3), (NULL, 4), ('', 5), ('e,f', 6), ('é', 7), ('{g}', 8);
INSERT INTO wanted SELECT nullif(size * 3, 12), name, name || '\"' FROM port;
INSERT INTO wanted VALUES (3, 'a"b', NULL), (99, 'nowhere', 'x');
SELECT create_distributed_table('boat', 'boat_id');
SELECT create_distributed_table('port', 'name');
ANALYZE;

-- Joined on the key
SELECT b.seq, w.name, w.note FROM boat b JOIN wanted w USING (boat_id) ORDER BY 1, 3;
--| Stage $1..$3: local table wanted is only on home
--|     On home
--|       SQL: SELECT "w"."boat_id", "w"."name", "w"."note" FROM wanted w
--| Stage $4..$6: home sorts and limits the rows of all nodes
--|     Pushed down to nodes 1, 2, 3, each with its own keys of $1
--|       SQL: SELECT b.seq, w.name, w.note FROM boat b JOIN (SELECT CAST(c0 AS bigint) AS "boat_id", CAST(c1 AS text) AS "name", CAST(c2 AS text) AS "note" FROM unnest(CAST($1 AS bigint[]), CAST($2 AS text[]), CAST($3 AS text[])) shardfold_stage (c0, c1, c2)) AS "w" USING (boat_id) ORDER BY 1, 3
--| On home
--|   SQL: SELECT "#"."#0" AS "seq", "#"."#1" AS "name", "#"."#2" AS "note" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS text) AS "#1", CAST(c2 AS text) AS "#2" FROM unnest(CAST($4 AS integer[]), CAST($5 AS text[]), CAST($6 AS text[])) shardfold_stage (c0, c1, c2)) AS "#" ORDER BY "#"."#0", "#"."#2"
SELECT p.size, w.note FROM port p LEFT JOIN wanted w ON w.name = p.name ORDER BY 1, 2;
--| Stage $1..$2: local table wanted is only on home
--|     On home
--|       SQL: SELECT "w"."name", "w"."note" FROM wanted w
--| Stage $3..$4: home sorts and limits the rows of all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT p.size, w.note FROM port p LEFT JOIN (SELECT CAST(c0 AS text) AS "name", CAST(c1 AS text) AS "note" FROM unnest(CAST($1 AS text[]), CAST($2 AS text[])) shardfold_stage (c0, c1)) AS "w" ON w.name = p.name ORDER BY 1, 2
--| On home
--|   SQL: SELECT "#"."#0" AS "size", "#"."#1" AS "note" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS text) AS "#1" FROM unnest(CAST($3 AS integer[]), CAST($4 AS text[])) shardfold_stage (c0, c1)) AS "#" ORDER BY "#"."#0", "#"."#1"
SELECT count(*), sum(crew) FROM boat JOIN (SELECT boat_id FROM boat GROUP BY 1 ORDER BY sum(crew) DESC, 1 LIMIT 5) best USING (boat_id);
--| Stage $1: its LIMIT or OFFSET needs the rows of all nodes
--|     Stage $1..$2: home sorts and limits the rows of all nodes
--|         Pushed down to nodes 1, 2, 3
--|           SQL: SELECT boat_id, sum(crew) AS "#key" FROM boat GROUP BY 1 ORDER BY sum(crew) DESC, 1 LIMIT 5
--|     On home
--|       SQL: SELECT "#"."#0" AS "boat_id" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "#" ORDER BY "#"."#1" DESC, "#"."#0" LIMIT 5
--| Stage $2..$3: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3, each with its own keys of $1
--|       SQL: SELECT count(*), sum(crew) FROM boat JOIN ( SELECT CAST(c0 AS integer) AS "boat_id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0) ) best USING (boat_id)
--| On home
--|   SQL: SELECT CAST(coalesce(sum("#"."#0"), 0) AS bigint) AS "count", CAST(sum("#"."#1") AS bigint) AS "sum" FROM (SELECT CAST(c0 AS bigint) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($2 AS bigint[]), CAST($3 AS bigint[])) shardfold_stage (c0, c1)) AS "#"
SELECT count(*) FROM boat WHERE boat_id IN (SELECT boat_id FROM wanted);
--| Stage $1: local table wanted is only on home
--|     On home
--|       SQL: SELECT DISTINCT boat_id FROM wanted
--| Stage $2: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3, each with its own keys of $1
--|       SQL: SELECT count(*) FROM boat WHERE boat_id IN ( SELECT CAST(c0 AS bigint) AS "boat_id" FROM unnest(CAST($1 AS bigint[])) shardfold_stage (c0) )
--| On home
--|   SQL: SELECT CAST(coalesce(sum("#"."#0"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS bigint) AS "#0" FROM unnest(CAST($2 AS bigint[])) shardfold_stage (c0)) AS "#"
SELECT count(*) FROM boat b WHERE NOT EXISTS (SELECT FROM wanted w WHERE w.boat_id = b.boat_id);
--| Stage $1: local table wanted is only on home
--|     On home
--|       SQL: SELECT DISTINCT "w"."boat_id" FROM wanted w
--| Stage $2: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3, each with its own keys of $1
--|       SQL: SELECT count(*) FROM boat b WHERE NOT EXISTS (SELECT FROM (SELECT CAST(c0 AS bigint) AS "boat_id" FROM unnest(CAST($1 AS bigint[])) shardfold_stage (c0)) AS "w" WHERE w.boat_id = b.boat_id)
--| On home
--|   SQL: SELECT CAST(coalesce(sum("#"."#0"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS bigint) AS "#0" FROM unnest(CAST($2 AS bigint[])) shardfold_stage (c0)) AS "#"
SELECT p.size FROM port p JOIN wanted w ON w.name IS NOT DISTINCT FROM p.name ORDER BY 1;
--| Stage $1: local table wanted is only on home
--|     On home
--|       SQL: SELECT "w"."name" FROM wanted w
--| Pushed down to nodes 1, 2, 3, merged in order
--|   SQL: SELECT p.size FROM port p JOIN (SELECT CAST(c0 AS text) AS "name" FROM unnest(CAST($1 AS text[])) shardfold_stage (c0)) AS "w" ON w.name IS NOT DISTINCT FROM p.name ORDER BY 1

-- Every node needs every row
SELECT count(*) FROM boat WHERE boat_id NOT IN (SELECT boat_id FROM wanted);
--| Stage $1: local table wanted is only on home
--|     On home
--|       SQL: SELECT DISTINCT boat_id FROM wanted
--| Stage $2: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT count(*) FROM boat WHERE boat_id NOT IN ( SELECT CAST(c0 AS bigint) AS "boat_id" FROM unnest(CAST($1 AS bigint[])) shardfold_stage (c0) )
--| On home
--|   SQL: SELECT CAST(coalesce(sum("#"."#0"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS bigint) AS "#0" FROM unnest(CAST($2 AS bigint[])) shardfold_stage (c0)) AS "#"
SELECT count(*) FILTER (WHERE (boat_id IN (SELECT boat_id FROM wanted)) IS NULL) FROM boat;
--| Stage $1: local table wanted is only on home
--|     On home
--|       SQL: SELECT DISTINCT boat_id FROM wanted
--| Stage $2..$3: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT count(*) FILTER (WHERE (boat_id IN ( SELECT CAST(c0 AS bigint) AS "boat_id" FROM unnest(CAST($1 AS bigint[])) shardfold_stage (c0) )) IS NULL), count(*) FROM boat
--| On home
--|   SQL: SELECT CAST(coalesce(sum("#"."#0"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS bigint) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($2 AS bigint[]), CAST($3 AS bigint[])) shardfold_stage (c0, c1)) AS "#"
SELECT count(*) FROM boat b JOIN wanted w ON w.boat_id = b.crew;
--| Stage $1: local table wanted is only on home
--|     On home
--|       SQL: SELECT "w"."boat_id" FROM wanted w
--| Stage $2: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT count(*) FROM boat b JOIN (SELECT CAST(c0 AS bigint) AS "boat_id" FROM unnest(CAST($1 AS bigint[])) shardfold_stage (c0)) AS "w" ON w.boat_id = b.crew
--| On home
--|   SQL: SELECT CAST(coalesce(sum("#"."#0"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS bigint) AS "#0" FROM unnest(CAST($2 AS bigint[])) shardfold_stage (c0)) AS "#"
SELECT count(*) FROM boat b JOIN wanted w ON w.boat_id = b.boat_id OR w.boat_id = b.crew;
--| Stage $1: local table wanted is only on home
--|     On home
--|       SQL: SELECT "w"."boat_id" FROM wanted w
--| Stage $2: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT count(*) FROM boat b JOIN (SELECT CAST(c0 AS bigint) AS "boat_id" FROM unnest(CAST($1 AS bigint[])) shardfold_stage (c0)) AS "w" ON w.boat_id = b.boat_id OR w.boat_id = b.crew
--| On home
--|   SQL: SELECT CAST(coalesce(sum("#"."#0"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS bigint) AS "#0" FROM unnest(CAST($2 AS bigint[])) shardfold_stage (c0)) AS "#"
SELECT count(*) FROM boat b JOIN wanted w ON w.boat_id + 1 = b.boat_id;
--| Stage $1: local table wanted is only on home
--|     On home
--|       SQL: SELECT "w"."boat_id" FROM wanted w
--| Stage $2: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT count(*) FROM boat b JOIN (SELECT CAST(c0 AS bigint) AS "boat_id" FROM unnest(CAST($1 AS bigint[])) shardfold_stage (c0)) AS "w" ON w.boat_id + 1 = b.boat_id
--| On home
--|   SQL: SELECT CAST(coalesce(sum("#"."#0"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS bigint) AS "#0" FROM unnest(CAST($2 AS bigint[])) shardfold_stage (c0)) AS "#"
SELECT w.boat_id, count(b.seq) FROM wanted w LEFT JOIN boat b USING (boat_id) GROUP BY 1 ORDER BY 1;
--| Stage $1..$2: the rest of the query needs its rows from all nodes, so it is grouped before it travels
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "b"."boat_id", count(b.seq) FROM boat b GROUP BY "b"."boat_id"
--| On home
--|   SQL: SELECT w.boat_id, CAST(coalesce(sum("b"."#partial 1"), 0) AS bigint) AS "count" FROM wanted w LEFT JOIN (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "b" ("boat_id", "#partial 1") USING (boat_id) GROUP BY 1 ORDER BY 1
WITH w AS (SELECT boat_id FROM wanted) SELECT count(*) FROM boat b JOIN w one ON one.boat_id = b.boat_id JOIN w other ON other.boat_id = b.crew;
--| Stage $1: local table wanted is only on home
--|     On home
--|       SQL: SELECT boat_id FROM wanted
--| Stage $2: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: WITH w AS ( SELECT CAST(c0 AS bigint) AS "boat_id" FROM unnest(CAST($1 AS bigint[])) shardfold_stage (c0) ) SELECT count(*) FROM boat b JOIN w one ON one.boat_id = b.boat_id JOIN w other ON other.boat_id = b.crew
--| On home
--|   SQL: WITH w AS ( SELECT CAST(c0 AS bigint) AS "boat_id" FROM unnest(CAST($1 AS bigint[])) shardfold_stage (c0) ) SELECT CAST(coalesce(sum("#"."#0"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS bigint) AS "#0" FROM unnest(CAST($2 AS bigint[])) shardfold_stage (c0)) AS "#"
SELECT count(*) FROM boat WHERE boat_id IN (SELECT boat_id FROM wanted) AND crew IN (SELECT boat_id FROM wanted);
--| Stage $1: local table wanted is only on home
--|     On home
--|       SQL: SELECT DISTINCT boat_id FROM wanted
--| Stage $2: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT count(*) FROM boat WHERE boat_id IN ( SELECT CAST(c0 AS bigint) AS "boat_id" FROM unnest(CAST($1 AS bigint[])) shardfold_stage (c0) ) AND crew IN ( SELECT CAST(c0 AS bigint) AS "boat_id" FROM unnest(CAST($1 AS bigint[])) shardfold_stage (c0) )
--| On home
--|   SQL: SELECT CAST(coalesce(sum("#"."#0"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS bigint) AS "#0" FROM unnest(CAST($2 AS bigint[])) shardfold_stage (c0)) AS "#"

-- Writes
UPDATE boat b SET crew = 100 FROM wanted w WHERE w.boat_id = b.boat_id AND w.note IS NOT NULL;
--| Stage $1: local table wanted is only on home
--|     On home
--|       SQL: SELECT "w"."boat_id" FROM wanted w WHERE (w.note IS NOT NULL)
--| Pushed down to nodes 1, 2, 3, each with its own keys of $1
--|   SQL: UPDATE boat b SET crew = 100 FROM (SELECT CAST(c0 AS bigint) AS "boat_id" FROM unnest(CAST($1 AS bigint[])) shardfold_stage (c0)) AS "w" WHERE w.boat_id = b.boat_id AND true
DELETE FROM port WHERE name IN (SELECT name FROM wanted WHERE boat_id < 10);
--| Stage $1: local table wanted is only on home
--|     On home
--|       SQL: SELECT DISTINCT name FROM wanted WHERE boat_id < 10
--| Pushed down to nodes 1, 2, 3
--|   SQL: DELETE FROM port WHERE name IN ( SELECT CAST(c0 AS text) AS "name" FROM unnest(CAST($1 AS text[])) shardfold_stage (c0) )
SELECT sum(crew), (SELECT sum(size) FROM port) FROM boat;
--| Stage $1: it aggregates over all rows
--|     Stage $1..$2: it aggregates over all rows, so home combines the nodes' partial aggregates
--|         Pushed down to nodes 1, 2, 3
--|           SQL: SELECT sum(size), count(*) FROM port
--|     On home
--|       SQL: SELECT CAST(sum("#"."#0") AS bigint) AS "sum" FROM (SELECT CAST(c0 AS bigint) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS bigint[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "#"
--| Stage $2..$3: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT sum(crew), count(*) FROM boat
--| On home
--|   SQL: SELECT CAST(sum("#"."#0") AS bigint) AS "sum", ( SELECT CAST(c0 AS bigint) AS "sum" FROM unnest(CAST($1 AS bigint[])) shardfold_stage (c0) ) AS "sum" FROM (SELECT CAST(c0 AS bigint) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($2 AS bigint[]), CAST($3 AS bigint[])) shardfold_stage (c0, c1)) AS "#"

-- First rows
SELECT seq, crew, built FROM boat ORDER BY built DESC, crew NULLS FIRST, seq LIMIT 7;
--| Pushed down to nodes 1, 2, 3, merged in order, first 7 taken
--|   SQL: (the statement)
SELECT seq FROM boat ORDER BY seq LIMIT 0;
--| Pushed down to nodes 1, 2, 3, merged in order, first 0 taken
--|   SQL: (the statement)
SELECT seq FROM boat ORDER BY seq DESC FETCH FIRST ROW ONLY;
--| Pushed down to nodes 1, 2, 3, merged in order, first 1 taken
--|   SQL: (the statement)
SELECT seq FROM boat ORDER BY seq LIMIT 1000;
--| Pushed down to nodes 1, 2, 3, merged in order, first 1000 taken
--|   SQL: (the statement)
SELECT 1 AS one FROM boat LIMIT 4;
--| Pushed down to nodes 1, 2, 3, first 4 taken
--|   SQL: (the statement)
SELECT count(*), max(seq) FROM (SELECT seq FROM boat ORDER BY seq LIMIT 9) few;
--| Stage $1: its LIMIT or OFFSET needs the rows of all nodes
--|     Pushed down to nodes 1, 2, 3, merged in order, first 9 taken
--|       SQL: SELECT seq FROM boat ORDER BY seq LIMIT 9
--| On home
--|   SQL: SELECT count(*), max(seq) FROM ( SELECT CAST(c0 AS integer) AS "seq" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0) ) few
SELECT built FROM boat ORDER BY built FETCH FIRST 2 ROWS WITH TIES;
--| Stage $1: home sorts and limits the rows of all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: (the statement)
--| On home
--|   SQL: SELECT "#"."#0" AS "built" FROM (SELECT CAST(c0 AS date) AS "#0" FROM unnest(CAST($1 AS date[])) shardfold_stage (c0)) AS "#" ORDER BY "#"."#0" FETCH FIRST 2 ROWS WITH TIES
SELECT seq FROM boat ORDER BY seq LIMIT 3 OFFSET 2;
--| Stage $1: home sorts and limits the rows of all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT seq FROM boat ORDER BY seq LIMIT 5
--| On home
--|   SQL: SELECT "#"."#0" AS "seq" FROM (SELECT CAST(c0 AS integer) AS "#0" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "#" ORDER BY "#"."#0" LIMIT 3 OFFSET 2
SELECT seq, generate_series(1, 2) FROM boat ORDER BY seq LIMIT 3;
--| Stage $1..$2: home sorts and limits the rows of all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: (the statement)
--| On home
--|   SQL: SELECT "#"."#0" AS "seq", "#"."#1" AS "generate_series" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS integer) AS "#1", ordinality FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[])) WITH ORDINALITY shardfold_stage (c0, c1)) AS "#" ORDER BY "#"."#0", "#".ordinality LIMIT 3
CREATE TABLE first_boats AS SELECT seq FROM boat ORDER BY seq LIMIT 4;
INSERT INTO first_boats SELECT seq FROM boat ORDER BY seq DESC LIMIT 2;
--| Stage $1: its LIMIT or OFFSET needs the rows of all nodes
--|     Pushed down to nodes 1, 2, 3, merged in order, first 2 taken
--|       SQL: SELECT seq FROM boat ORDER BY seq DESC LIMIT 2
--| On home
--|   SQL: INSERT INTO first_boats SELECT CAST(c0 AS integer) AS "seq" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)
INSERT INTO boat (boat_id, seq) SELECT seq, seq + 100 FROM boat ORDER BY seq LIMIT 3;
--| Each new row is sent to the node of its key: its key or a default does not come from rows on that node
SELECT (SELECT array_agg(seq ORDER BY seq) FROM first_boats), count(*) FROM boat;
--| Stage $1: local table first_boats is only on home
--|     On home
--|       SQL: SELECT array_agg(seq ORDER BY seq) FROM first_boats
--| Stage $2: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT count(*) FROM boat
--| On home
--|   SQL: SELECT ( SELECT CAST(shardfold.text_as(c0, CAST(NULL AS integer[])) AS integer[]) AS "array_agg" FROM unnest(CAST($1 AS text[])) shardfold_stage (c0) ) AS "array_agg", CAST(coalesce(sum("#"."#0"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS bigint) AS "#0" FROM unnest(CAST($2 AS bigint[])) shardfold_stage (c0)) AS "#"
