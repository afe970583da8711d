CREATE TYPE mood AS ENUM ('sad', 'fine', 'glad');
CREATE TYPE pair AS (a int, b text);
CREATE DOMAIN positive AS int NOT NULL CHECK (VALUE > 0);
CREATE TABLE ship (ship_id int PRIMARY KEY, name text, port int, tons numeric(6,1), crew positive, code char(4), sorted text COLLATE "C", mood mood, stops int[], seal bytea, cargo pair, log json, flags bit(3));
CREATE TABLE trip (ship_id int NOT NULL, leg int, port int, miles int, note varchar(12));
CREATE TABLE port (port int PRIMARY KEY, name text);
CREATE TABLE memo (port int, body text);
INSERT INTO port VALUES (1, 'Oslo'), (2, 'ápia'), (3, 'Bari'), (9, 'dry');
INSERT INTO memo VALUES (1, 'ice'), (1, 'fog'), (4, NULL);
INSERT INTO ship SELECT n, (ARRAY['a "b"', 'Back\slash', 'NULL', NULL, '', '{x,y}', 'É'])[1 + n % 7], nullif(n % 5, 0), n * 1.5, n, 'c' || n % 3, (ARRAY['a', 'B', 'é'])[1 + n % 3], (enum_range(NULL::mood))[1 + n % 3], ARRAY[[n, NULL], [1, 2]], decode('00ff5c22', 'hex'), (n, 'p,"' || n)::pair, json_build_object('n', n), (n % 8)::bit(3) FROM generate_series(1, 15) n;
INSERT INTO trip SELECT 1 + n % 13, n, nullif(n % 6, 0), n * 17 % 40, 'n' || n % 4 FROM generate_series(1, 50) n;
SELECT create_distributed_table('ship', 'ship_id');
SELECT create_distributed_table('trip', 'ship_id');
SELECT create_reference_table('port');
ANALYZE;

-- Values survive the journey
SELECT s.*, p.name FROM port p LEFT JOIN ship s USING (port) ORDER BY p.port, ship_id;
--| Stage $1..$13: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "s"."ship_id", "s"."name", "s"."port", "s"."tons", "s"."crew", "s"."code", "s"."sorted", "s"."mood", "s"."stops", "s"."seal", "s"."cargo", "s"."log", "s"."flags" FROM ship s
--| On home
--|   SQL: SELECT s.*, p.name FROM port p LEFT JOIN (SELECT CAST(c0 AS integer) AS "ship_id", CAST(c1 AS text) AS "name", CAST(c2 AS integer) AS "port", CAST(c3 AS numeric(6,1)) AS "tons", CASE WHEN c4 IS NULL THEN (CAST('{}' AS positive[]))[1] ELSE CAST(CAST(pg_catalog.int4in(pg_catalog.textout(c4)) AS integer) AS positive) END AS "crew", CAST(c5 AS character(4)) AS "code", CAST(c6 AS text) COLLATE "C" AS "sorted", CAST(c7 AS mood) AS "mood", CAST(shardfold.text_as(c8, CAST(NULL AS integer[])) AS integer[]) AS "stops", CAST(c9 AS bytea) AS "seal", CAST(shardfold.text_as(c10, CAST(NULL AS pair)) AS pair) AS "cargo", CAST(c11 AS json) AS "log", CAST(c12 AS bit(3)) AS "flags" FROM unnest(CAST($1 AS integer[]), CAST($2 AS text[]), CAST($3 AS integer[]), CAST($4 AS numeric[]), CAST($5 AS text[]), CAST($6 AS bpchar[]), CAST($7 AS text[]), CAST($8 AS mood[]), CAST($9 AS text[]), CAST($10 AS bytea[]), CAST($11 AS text[]), CAST($12 AS json[]), CAST($13 AS "bit"[])) shardfold_stage (c0, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10, c11, c12)) AS "s" USING (port) ORDER BY p.port, ship_id
SELECT pg_typeof(crew), pg_typeof(code), octet_length(code), max(sorted) OVER () FROM ship s JOIN trip t ON t.leg = s.ship_id ORDER BY leg LIMIT 2;
--| Stage $1: trip is not joined to the rest on its shard key
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "t"."leg" FROM trip t
--| Stage $2..$5: a window is not partitioned by the shard key
--|     Pushed down to nodes 1, 2, 3, each with its own keys of $1
--|       SQL: SELECT crew, code, sorted, leg FROM ship s JOIN (SELECT CAST(c0 AS integer) AS "leg" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "t" ON t.leg = s.ship_id
--| On home
--|   SQL: SELECT pg_typeof( "#"."#0" ) AS "pg_typeof", pg_typeof( "#"."#1" ) AS "pg_typeof", octet_length( "#"."#1" ) AS "octet_length", max( "#"."#2" ) OVER () AS "max" FROM (SELECT CASE WHEN c0 IS NULL THEN (CAST('{}' AS positive[]))[1] ELSE CAST(CAST(pg_catalog.int4in(pg_catalog.textout(c0)) AS integer) AS positive) END AS "#0", CAST(c1 AS character(4)) AS "#1", CAST(c2 AS text) COLLATE "C" AS "#2", CAST(c3 AS integer) AS "#3" FROM unnest(CAST($2 AS text[]), CAST($3 AS bpchar[]), CAST($4 AS text[]), CAST($5 AS integer[])) shardfold_stage (c0, c1, c2, c3)) AS "#" ORDER BY "#"."#3" LIMIT 2
SELECT min(sorted), max(sorted), max(name), min(mood), max(stops) FROM ship;
--| Stage $1..$6: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT min(sorted), max(sorted), max(name), min(mood), max(stops), count(*) FROM ship
--| On home
--|   SQL: SELECT min("#"."#0") AS "min", max("#"."#1") AS "max", max("#"."#2") AS "max", min("#"."#3") AS "min", max("#"."#4") AS "max" FROM (SELECT CAST(c0 AS text) COLLATE "C" AS "#0", CAST(c1 AS text) COLLATE "C" AS "#1", CAST(c2 AS text) AS "#2", CAST(c3 AS mood) AS "#3", CAST(shardfold.text_as(c4, CAST(NULL AS integer[])) AS integer[]) AS "#4", CAST(c5 AS bigint) AS "#5" FROM unnest(CAST($1 AS text[]), CAST($2 AS text[]), CAST($3 AS text[]), CAST($4 AS mood[]), CAST($5 AS text[]), CAST($6 AS bigint[])) shardfold_stage (c0, c1, c2, c3, c4, c5)) AS "#"
SELECT name FROM ship ORDER BY name COLLATE "C" DESC NULLS LAST, ship_id LIMIT 5;
--| Stage $1..$3: home sorts and limits the rows of all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT name, name COLLATE "C" AS "#key", ship_id AS "#key" FROM ship ORDER BY name COLLATE "C" DESC NULLS LAST, ship_id LIMIT 5
--| On home
--|   SQL: SELECT "#"."#0" AS "name" FROM (SELECT CAST(c0 AS text) AS "#0", CAST(c1 AS text) COLLATE "C" AS "#1", CAST(c2 AS integer) AS "#2" FROM unnest(CAST($1 AS text[]), CAST($2 AS text[]), CAST($3 AS integer[])) shardfold_stage (c0, c1, c2)) AS "#" ORDER BY "#"."#1" DESC NULLS LAST, "#"."#2" LIMIT 5
SELECT ship_id FROM ship ORDER BY tons USING >;
--| Stage $1..$2: home sorts and limits the rows of all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT ship_id, tons AS "#key" FROM ship ORDER BY tons USING >
--| On home
--|   SQL: SELECT "#"."#0" AS "ship_id" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS numeric(6,1)) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS numeric[])) shardfold_stage (c0, c1)) AS "#" ORDER BY "#"."#1" USING >

-- Whole rows and records
SELECT s FROM ship s ORDER BY name, ship_id LIMIT 3;
--| Stage $1..$3: home sorts and limits the rows of all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT s, name AS "#key", ship_id AS "#key" FROM ship s ORDER BY name, ship_id LIMIT 3
--| On home
--|   SQL: SELECT "#"."#0" AS "s" FROM (SELECT CAST(shardfold.text_as(c0, CAST(NULL AS ship)) AS ship) AS "#0", CAST(c1 AS text) AS "#1", CAST(c2 AS integer) AS "#2" FROM unnest(CAST($1 AS text[]), CAST($2 AS text[]), CAST($3 AS integer[])) shardfold_stage (c0, c1, c2)) AS "#" ORDER BY "#"."#1", "#"."#2" LIMIT 3
SELECT row_to_json(t), t.* FROM port p LEFT JOIN trip t ON t.port = p.port AND leg < 4 ORDER BY p.port, leg;
--| Stage $1: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT COALESCE("t".*) FROM trip t WHERE (leg < 4)
--| On home
--|   SQL: SELECT row_to_json(t), t.* FROM port p LEFT JOIN unnest(CAST($1 AS trip[])) AS "t" ("ship_id", "leg", "port", "miles", "note") ON t.port = p.port AND true ORDER BY p.port, leg
SELECT (ship_id, name) FROM ship ORDER BY name, ship_id LIMIT 4;
--| Stage $1..$2: its rows hold a record
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT ship_id, name FROM ship
--| On home
--|   SQL: SELECT ( "#"."#0" , "#"."#1" ) AS "row" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS text) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS text[])) shardfold_stage (c0, c1)) AS "#" ORDER BY "#"."#1" , "#"."#0" LIMIT 4
SELECT r FROM (SELECT port, count(*) FROM trip GROUP BY port) r ORDER BY r;
--| Stage $1..$2: it does not group by the shard key
--|     Stage $1..$2: it does not group by the shard key, so home combines the nodes' partial aggregates
--|         Pushed down to nodes 1, 2, 3
--|           SQL: SELECT port, count(*) FROM trip GROUP BY 1
--|     On home
--|       SQL: SELECT "#"."#0" AS "port", CAST(coalesce(sum("#"."#1"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "#" GROUP BY "#"."#0"
--| On home
--|   SQL: SELECT r FROM ( SELECT CAST(c0 AS integer) AS "port", CAST(c1 AS bigint) AS "count" FROM unnest(CAST($1 AS integer[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1) ) r ORDER BY r
SELECT x FROM (SELECT (leg, miles) AS x FROM trip ORDER BY miles, leg LIMIT 3) s;
--| Stage $1..$2: its LIMIT or OFFSET needs the rows of all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "trip"."leg", "trip"."miles" FROM trip
--| On home
--|   SQL: SELECT x FROM (SELECT (leg, miles) AS x FROM (SELECT CAST(c0 AS integer) AS "leg", CAST(c1 AS integer) AS "miles" FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[])) shardfold_stage (c0, c1)) AS "trip" ORDER BY miles, leg LIMIT 3) s
SELECT array_agg((leg, note) ORDER BY leg), json_agg(t ORDER BY leg)::text FROM trip t WHERE leg < 6;
--| Stage $1..$3: it aggregates over all rows
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT leg, note, t FROM trip t WHERE leg < 6
--| On home
--|   SQL: SELECT array_agg(( "#"."#0" , "#"."#1" ) ORDER BY "#"."#0" ) AS "array_agg", json_agg( "#"."#2" ORDER BY "#"."#0" )::text AS "json_agg" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS character varying(12)) AS "#1", CAST(shardfold.text_as(c2, CAST(NULL AS trip)) AS trip) AS "#2" FROM unnest(CAST($1 AS integer[]), CAST($2 AS character varying[]), CAST($3 AS text[])) shardfold_stage (c0, c1, c2)) AS "#"
SELECT count(t.*), count(DISTINCT t) FROM trip t;
--| Stage $1..$2: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT t, count(t.*) FROM trip t GROUP BY 1
--| On home
--|   SQL: SELECT CAST(coalesce(sum("#"."#1"), 0) AS bigint) AS "count", count(DISTINCT "#"."#0" ) AS "count" FROM (SELECT CAST(shardfold.text_as(c0, CAST(NULL AS trip)) AS trip) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS text[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "#"
SELECT (cargo).* FROM ship ORDER BY 2 LIMIT 3;
--| Stage $1..$2: home sorts and limits the rows of all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: (the statement)
--| On home
--|   SQL: SELECT "#"."#0" AS "a", "#"."#1" AS "b" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS text) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS text[])) shardfold_stage (c0, c1)) AS "#" ORDER BY "#"."#1" LIMIT 3
SELECT count(*) FROM (SELECT FROM trip LIMIT 7) s;
--| Stage $1: its LIMIT or OFFSET needs the rows of all nodes
--|     Pushed down to nodes 1, 2, 3, first 7 taken
--|       SQL: SELECT FROM trip LIMIT 7
--| On home
--|   SQL: SELECT count(*) FROM ( SELECT FROM unnest(CAST($1 AS text[])) shardfold_stage ) s
SELECT FROM trip LIMIT 2;
--| Pushed down to nodes 1, 2, 3, first 2 taken
--|   SQL: (the statement)

-- Grouping by a primary key
SELECT p.port, p.name, count(*) FROM port p JOIN trip USING (port) GROUP BY p.port ORDER BY 1;
--| Stage $1..$3: it does not group by the shard key, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT p.port, "p"."name", count(*) FROM port p JOIN trip USING (port) GROUP BY 1, 2
--| On home
--|   SQL: SELECT "#"."#0" AS "port", "#"."#1" AS "name", CAST(coalesce(sum("#"."#2"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS text) AS "#1", CAST(c2 AS bigint) AS "#2" FROM unnest(CAST($1 AS integer[]), CAST($2 AS text[]), CAST($3 AS bigint[])) shardfold_stage (c0, c1, c2)) AS "#" GROUP BY "#"."#0" , "#"."#1" ORDER BY 1
SELECT p.*, string_agg(note, '' ORDER BY leg) FROM port p JOIN trip t ON t.port = p.port GROUP BY p.port ORDER BY 1;
--| Stage $1..$4: it does not group by the shard key
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "p"."port", "p"."name", note, leg FROM port p JOIN trip t ON t.port = p.port
--| On home
--|   SQL: SELECT "#"."#0" AS "port", "#"."#1" AS "name", string_agg( "#"."#2" , '' ORDER BY "#"."#3" ) AS "string_agg" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS text) AS "#1", CAST(c2 AS character varying(12)) AS "#2", CAST(c3 AS integer) AS "#3" FROM unnest(CAST($1 AS integer[]), CAST($2 AS text[]), CAST($3 AS character varying[]), CAST($4 AS integer[])) shardfold_stage (c0, c1, c2, c3)) AS "#" GROUP BY "#"."#0" , "#"."#1" ORDER BY 1
SELECT s.ship_id, s.name, count(*) FROM ship s JOIN trip t ON t.leg = s.port GROUP BY s.ship_id ORDER BY 1;
--| Stage $1..$2: trip is not joined to the rest on its shard key, so it is grouped before it travels
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "t"."leg", count(*) FROM trip t GROUP BY "t"."leg"
--| Pushed down to nodes 1, 2, 3, merged in order
--|   SQL: SELECT s.ship_id, s.name, CAST(coalesce(sum(coalesce("t"."#partial 1", 1)), 0) AS bigint) AS "count" FROM ship s JOIN (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "t" ("leg", "#partial 1") ON t.leg = s.port GROUP BY s.ship_id, "s"."name" ORDER BY 1
SELECT s.ship_id, s.log, count(*) FROM ship s JOIN trip t ON t.leg = s.port GROUP BY s.ship_id ORDER BY 1;
--| Stage $1..$2: trip is not joined to the rest on its shard key, so it is grouped before it travels
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "t"."leg", count(*) FROM trip t GROUP BY "t"."leg"
--| Pushed down to nodes 1, 2, 3, merged in order
--|   SQL: SELECT s.ship_id AS "ship_id", (CAST(pg_catalog.json_in(pg_catalog.textout(min(shardfold.faithful_text("s"."log")))) AS json)) AS "log", CAST(coalesce(sum(coalesce("t"."#partial 1", 1)), 0) AS bigint) AS "count" FROM ship s JOIN (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "t" ("leg", "#partial 1") ON t.leg = s.port GROUP BY s.ship_id ORDER BY 1
SELECT s.*, count(t.leg) FROM memo m LEFT JOIN ship s ON s.port = m.port LEFT JOIN trip t ON t.leg = s.ship_id GROUP BY s.ship_id ORDER BY 1;
--| Stage $1..$2: the rest of the query needs its rows from all nodes, so it is grouped before it travels
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "t"."leg", count(t.leg) FROM trip t GROUP BY "t"."leg"
--| Stage $3..$15: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "s"."ship_id", "s"."name", "s"."port", "s"."tons", "s"."crew", "s"."code", "s"."sorted", "s"."mood", "s"."stops", "s"."seal", "s"."cargo", "s"."log", "s"."flags" FROM ship s
--| On home
--|   SQL: SELECT "s"."ship_id" AS "ship_id", "s"."name" AS "name", "s"."port" AS "port", "s"."tons" AS "tons", "s"."crew" AS "crew", "s"."code" AS "code", "s"."sorted" AS "sorted", "s"."mood" AS "mood", (CAST(shardfold.text_as(min(shardfold.faithful_text("s"."stops")), CAST(NULL AS integer[])) AS integer[])) AS "stops", "s"."seal" AS "seal", (CAST(shardfold.text_as(min(shardfold.faithful_text("s"."cargo")), CAST(NULL AS pair)) AS pair)) AS "cargo", (CAST(pg_catalog.json_in(pg_catalog.textout(min(shardfold.faithful_text("s"."log")))) AS json)) AS "log", "s"."flags" AS "flags", CAST(coalesce(sum("t"."#partial 1"), 0) AS bigint) AS "count" FROM memo m LEFT JOIN (SELECT CAST(c0 AS integer) AS "ship_id", CAST(c1 AS text) AS "name", CAST(c2 AS integer) AS "port", CAST(c3 AS numeric(6,1)) AS "tons", CASE WHEN c4 IS NULL THEN (CAST('{}' AS positive[]))[1] ELSE CAST(CAST(pg_catalog.int4in(pg_catalog.textout(c4)) AS integer) AS positive) END AS "crew", CAST(c5 AS character(4)) AS "code", CAST(c6 AS text) COLLATE "C" AS "sorted", CAST(c7 AS mood) AS "mood", CAST(shardfold.text_as(c8, CAST(NULL AS integer[])) AS integer[]) AS "stops", CAST(c9 AS bytea) AS "seal", CAST(shardfold.text_as(c10, CAST(NULL AS pair)) AS pair) AS "cargo", CAST(c11 AS json) AS "log", CAST(c12 AS bit(3)) AS "flags" FROM unnest(CAST($3 AS integer[]), CAST($4 AS text[]), CAST($5 AS integer[]), CAST($6 AS numeric[]), CAST($7 AS text[]), CAST($8 AS bpchar[]), CAST($9 AS text[]), CAST($10 AS mood[]), CAST($11 AS text[]), CAST($12 AS bytea[]), CAST($13 AS text[]), CAST($14 AS json[]), CAST($15 AS "bit"[])) shardfold_stage (c0, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10, c11, c12)) AS "s" ON s.port = m.port LEFT JOIN (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "t" ("leg", "#partial 1") ON t.leg = s.ship_id GROUP BY s.ship_id, "s"."name" , "s"."port" , "s"."tons" , "s"."crew" , "s"."code" , "s"."sorted" , "s"."mood" , "s"."seal" , "s"."flags" ORDER BY 1

-- Grouping by the primary key of a temporary table
CREATE TEMP TABLE berth (berth_id int PRIMARY KEY, port int, quay text);
CREATE TEMP TABLE slot (port int, day int, quay text, PRIMARY KEY (port, day));
INSERT INTO berth VALUES (1, 1, 'north'), (2, 1, 'south'), (3, 2, NULL), (4, 77, 'dry');
--| On home
--|   SQL: (the statement)
INSERT INTO slot VALUES (1, 1, 'north'), (1, 2, 'south');
--| On home
--|   SQL: (the statement)
SELECT b.berth_id, b.quay, count(*) FROM berth b JOIN trip t ON t.port = b.port GROUP BY b.berth_id;
--| Stage $1..$3: local table b is only on home
--|     On home
--|       SQL: SELECT "b"."berth_id", "b"."port", "b"."quay" FROM berth b
--| Stage $4..$7: it does not group by the shard key, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT b.berth_id, "b"."port", "b"."quay", count(*) FROM (SELECT CAST(c0 AS integer) AS "berth_id", CAST(c1 AS integer) AS "port", CAST(c2 AS text) AS "quay" FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[]), CAST($3 AS text[])) shardfold_stage (c0, c1, c2)) AS "b" JOIN trip t ON t.port = b.port GROUP BY 1, 2, 3
--| On home
--|   SQL: SELECT "#"."#0" AS "berth_id", "#"."#2" AS "quay", CAST(coalesce(sum("#"."#3"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS integer) AS "#1", CAST(c2 AS text) AS "#2", CAST(c3 AS bigint) AS "#3" FROM unnest(CAST($4 AS integer[]), CAST($5 AS integer[]), CAST($6 AS text[]), CAST($7 AS bigint[])) shardfold_stage (c0, c1, c2, c3)) AS "#" GROUP BY "#"."#0" , "#"."#1" , "#"."#2"
SELECT berth_id, upper(quay), sum(miles) FROM berth JOIN trip USING (port) GROUP BY berth_id HAVING quay > 'a' ORDER BY quay;
--| Stage $1..$3: local table berth is only on home
--|     On home
--|       SQL: SELECT "berth"."berth_id", "berth"."port", "berth"."quay" FROM berth
--| Stage $4..$7: it does not group by the shard key, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT berth_id, "berth"."port", "berth"."quay", sum(miles) FROM (SELECT CAST(c0 AS integer) AS "berth_id", CAST(c1 AS integer) AS "port", CAST(c2 AS text) AS "quay" FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[]), CAST($3 AS text[])) shardfold_stage (c0, c1, c2)) AS "berth" JOIN trip USING (port) GROUP BY 1, 2, 3 HAVING (quay > 'a')
--| On home
--|   SQL: SELECT "#"."#0" AS "berth_id", upper( "#"."#2" ) AS "upper", CAST(sum("#"."#3") AS bigint) AS "sum" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS integer) AS "#1", CAST(c2 AS text) AS "#2", CAST(c3 AS bigint) AS "#3" FROM unnest(CAST($4 AS integer[]), CAST($5 AS integer[]), CAST($6 AS text[]), CAST($7 AS bigint[])) shardfold_stage (c0, c1, c2, c3)) AS "#" GROUP BY "#"."#0" , "#"."#1" , "#"."#2" HAVING "#"."#2" > 'a' ORDER BY "#"."#2"
SELECT b.*, count(leg) FROM trip t LEFT JOIN pg_temp.berth b ON t.port = b.port GROUP BY b.berth_id;
--| Stage $1..$3: local table b is only on home
--|     On home
--|       SQL: SELECT "b"."berth_id", "b"."port", "b"."quay" FROM pg_temp.berth b
--| Stage $4..$7: it does not group by the shard key, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT b.berth_id, "b"."port", "b"."quay", count(leg) FROM trip t LEFT JOIN (SELECT CAST(c0 AS integer) AS "berth_id", CAST(c1 AS integer) AS "port", CAST(c2 AS text) AS "quay" FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[]), CAST($3 AS text[])) shardfold_stage (c0, c1, c2)) AS "b" ON t.port = b.port GROUP BY 1, 2, 3
--| On home
--|   SQL: SELECT "#"."#0" AS "berth_id", "#"."#1" AS "port", "#"."#2" AS "quay", CAST(coalesce(sum("#"."#3"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS integer) AS "#1", CAST(c2 AS text) AS "#2", CAST(c3 AS bigint) AS "#3" FROM unnest(CAST($4 AS integer[]), CAST($5 AS integer[]), CAST($6 AS text[]), CAST($7 AS bigint[])) shardfold_stage (c0, c1, c2, c3)) AS "#" GROUP BY "#"."#0" , "#"."#1" , "#"."#2"
SELECT s.quay, count(*) FROM slot s JOIN trip USING (port) GROUP BY s.port, s.day;
--| Stage $1..$3: local table s is only on home
--|     On home
--|       SQL: SELECT "s"."port", "s"."day", "s"."quay" FROM slot s
--| Stage $4..$7: it does not group by the shard key, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT s.port, s.day, "s"."quay", count(*) FROM (SELECT CAST(c0 AS integer) AS "port", CAST(c1 AS integer) AS "day", CAST(c2 AS text) AS "quay" FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[]), CAST($3 AS text[])) shardfold_stage (c0, c1, c2)) AS "s" JOIN trip USING (port) GROUP BY 1, 2, 3
--| On home
--|   SQL: SELECT "#"."#2" AS "quay", CAST(coalesce(sum("#"."#3"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS integer) AS "#1", CAST(c2 AS text) AS "#2", CAST(c3 AS bigint) AS "#3" FROM unnest(CAST($4 AS integer[]), CAST($5 AS integer[]), CAST($6 AS text[]), CAST($7 AS bigint[])) shardfold_stage (c0, c1, c2, c3)) AS "#" GROUP BY "#"."#0" , "#"."#1" , "#"."#2"
SELECT s.port, max(s.quay), count(*) FROM slot s JOIN trip USING (port) GROUP BY s.port;
--| Stage $1..$2: local table s is only on home
--|     On home
--|       SQL: SELECT "s"."port", "s"."quay" FROM slot s
--| Stage $3..$5: it does not group by the shard key, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT s.port, max(s.quay), count(*) FROM (SELECT CAST(c0 AS integer) AS "port", CAST(c1 AS text) AS "quay" FROM unnest(CAST($1 AS integer[]), CAST($2 AS text[])) shardfold_stage (c0, c1)) AS "s" JOIN trip USING (port) GROUP BY 1
--| On home
--|   SQL: SELECT "#"."#0" AS "port", max("#"."#1") AS "max", CAST(coalesce(sum("#"."#2"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS text) AS "#1", CAST(c2 AS bigint) AS "#2" FROM unnest(CAST($3 AS integer[]), CAST($4 AS text[]), CAST($5 AS bigint[])) shardfold_stage (c0, c1, c2)) AS "#" GROUP BY "#"."#0"
SELECT berth_id, count(quay), count(*) FROM berth JOIN trip USING (port) GROUP BY ROLLUP (berth_id);
--| Stage $1..$3: local table berth is only on home
--|     On home
--|       SQL: SELECT "berth"."berth_id", "berth"."port", "berth"."quay" FROM berth
--| Stage $4..$6: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT berth_id, count(quay), count(*) FROM (SELECT CAST(c0 AS integer) AS "berth_id", CAST(c1 AS integer) AS "port", CAST(c2 AS text) AS "quay" FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[]), CAST($3 AS text[])) shardfold_stage (c0, c1, c2)) AS "berth" JOIN trip USING (port) GROUP BY 1
--| On home
--|   SQL: SELECT "#"."#0" AS "berth_id", CAST(coalesce(sum("#"."#1"), 0) AS bigint) AS "count", CAST(coalesce(sum("#"."#2"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bigint) AS "#1", CAST(c2 AS bigint) AS "#2" FROM unnest(CAST($4 AS integer[]), CAST($5 AS bigint[]), CAST($6 AS bigint[])) shardfold_stage (c0, c1, c2)) AS "#" GROUP BY ROLLUP ( "#"."#0" )
SELECT s.quay, count(*) FROM slot s JOIN trip USING (port) GROUP BY s.port;
--| Fails with 42803

-- Names keep their meaning
SELECT miles AS leg, leg AS miles FROM trip ORDER BY miles LIMIT 3;
--| Pushed down to nodes 1, 2, 3, merged in order, first 3 taken
--|   SQL: (the statement)
SELECT miles % 3 AS port, count(*) FROM trip GROUP BY miles % 3, port ORDER BY 1, 2;
--| Stage $1..$3: it does not group by the shard key, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT miles % 3, port, count(*) FROM trip GROUP BY 1, 2
--| On home
--|   SQL: SELECT "#"."#0" AS "port", CAST(coalesce(sum("#"."#2"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS integer) AS "#1", CAST(c2 AS bigint) AS "#2" FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[]), CAST($3 AS bigint[])) shardfold_stage (c0, c1, c2)) AS "#" GROUP BY "#"."#0" , "#"."#1" ORDER BY 1, 2
SELECT public.trip.leg, public.ship.name FROM public.trip JOIN public.ship ON public.ship.port = public.trip.leg ORDER BY 1, 2;
--| Stage $1..$2: ship is not joined to the rest on its shard key
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "ship"."name", "ship"."port" FROM public.ship
--| Stage $3..$4: home sorts and limits the rows of all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT public.trip.leg, "ship"."name" FROM public.trip JOIN (SELECT CAST(c0 AS text) AS "name", CAST(c1 AS integer) AS "port" FROM unnest(CAST($1 AS text[]), CAST($2 AS integer[])) shardfold_stage (c0, c1)) AS "ship" ON "ship"."port" = public.trip.leg ORDER BY 1, 2
--| On home
--|   SQL: SELECT "#"."#0" AS "leg", "#"."#1" AS "name" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS text) AS "#1" FROM unnest(CAST($3 AS integer[]), CAST($4 AS text[])) shardfold_stage (c0, c1)) AS "#" ORDER BY "#"."#0", "#"."#1"
SELECT j.a, j.name FROM (trip JOIN port USING (port)) j (a, b) ORDER BY b, a, leg LIMIT 4;
--| Stage $1..$4: home sorts and limits the rows of all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT j.a, j.name, b AS "#key", leg AS "#key" FROM (trip JOIN port USING (port)) j (a, b) ORDER BY b, a, leg LIMIT 4
--| On home
--|   SQL: SELECT "#"."#0" AS "a", "#"."#1" AS "name" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS text) AS "#1", CAST(c2 AS integer) AS "#2", CAST(c3 AS integer) AS "#3" FROM unnest(CAST($1 AS integer[]), CAST($2 AS text[]), CAST($3 AS integer[]), CAST($4 AS integer[])) shardfold_stage (c0, c1, c2, c3)) AS "#" ORDER BY "#"."#2", "#"."#0", "#"."#3" LIMIT 4
SELECT x, z FROM port LEFT JOIN trip t (x, y, z) ON z = port.port ORDER BY y LIMIT 4;
--| Stage $1..$3: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "t"."x", "t"."y", "t"."z" FROM trip t (x, y, z)
--| On home
--|   SQL: SELECT x, z FROM port LEFT JOIN (SELECT CAST(c0 AS integer) AS "x", CAST(c1 AS integer) AS "y", CAST(c2 AS integer) AS "z" FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[]), CAST($3 AS integer[])) shardfold_stage (c0, c1, c2)) AS "t" ON z = port.port ORDER BY y LIMIT 4
SELECT count(*) FROM ship s WHERE EXISTS (SELECT FROM unnest(stops) u, memo WHERE u = crew AND memo.port = s.port);
--| Stage $1: local table memo is only on home
--|     On home
--|       SQL: SELECT DISTINCT "memo"."port" FROM memo
--| Stage $2..$4: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "s"."port", "s"."crew", "s"."stops" FROM ship s
--| On home
--|   SQL: SELECT count(*) FROM (SELECT CAST(c0 AS integer) AS "port", CASE WHEN c1 IS NULL THEN (CAST('{}' AS positive[]))[1] ELSE CAST(CAST(pg_catalog.int4in(pg_catalog.textout(c1)) AS integer) AS positive) END AS "crew", CAST(shardfold.text_as(c2, CAST(NULL AS integer[])) AS integer[]) AS "stops" FROM unnest(CAST($2 AS integer[]), CAST($3 AS text[]), CAST($4 AS text[])) shardfold_stage (c0, c1, c2)) AS "s" WHERE EXISTS (SELECT FROM unnest(stops) u, (SELECT CAST(c0 AS integer) AS "port" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "memo" WHERE u = crew AND memo.port = s.port)
WITH trip AS (SELECT port FROM trip GROUP BY 1) SELECT count(*) FROM trip WHERE port IN (WITH trip AS (SELECT * FROM trip LIMIT 99) SELECT port FROM trip);
--| Stage $1: it does not group by the shard key
--|     Stage $1: it does not group by the shard key, so home combines the nodes' partial aggregates
--|         Pushed down to nodes 1, 2, 3
--|           SQL: SELECT port FROM trip GROUP BY 1
--|     On home
--|       SQL: SELECT "#"."#0" AS "port" FROM (SELECT CAST(c0 AS integer) AS "#0" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "#" GROUP BY "#"."#0"
--| Stage $2: the rest of the query needs its rows from all nodes
--|     Stage $2: its LIMIT or OFFSET needs the rows of all nodes
--|         Stage $2: it does not group by the shard key
--|             Stage $2: it does not group by the shard key, so home combines the nodes' partial aggregates
--|                 Pushed down to nodes 1, 2, 3
--|                   SQL: SELECT port FROM trip GROUP BY 1
--|             On home
--|               SQL: SELECT "#"."#0" AS "port" FROM (SELECT CAST(c0 AS integer) AS "#0" FROM unnest(CAST($2 AS integer[])) shardfold_stage (c0)) AS "#" GROUP BY "#"."#0"
--|         On home
--|           SQL: WITH "#with 1" AS ( SELECT CAST(c0 AS integer) AS "port" FROM unnest(CAST($2 AS integer[])) shardfold_stage (c0) ) SELECT * FROM "#with 1" AS "trip" LIMIT 99
--|     On home
--|       SQL: WITH "#with 2" AS ( SELECT CAST(c0 AS integer) AS "port" FROM unnest(CAST($2 AS integer[])) shardfold_stage (c0) ) SELECT DISTINCT port FROM "#with 2" AS "trip"
--| On home
--|   SQL: WITH "#with 1" AS ( SELECT CAST(c0 AS integer) AS "port" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0) ) SELECT count(*) FROM "#with 1" AS "trip" WHERE port IN ( SELECT CAST(c0 AS integer) AS "port" FROM unnest(CAST($2 AS integer[])) shardfold_stage (c0) )
WITH idle AS (SELECT 1 / 0 FROM memo, trip) SELECT count(*) FROM ship;
--| Stage $1: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT count(*) FROM ship
--| On home
--|   SQL: SELECT CAST(coalesce(sum("#"."#0"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS bigint) AS "#0" FROM unnest(CAST($1 AS bigint[])) shardfold_stage (c0)) AS "#"
WITH a AS MATERIALIZED (SELECT * FROM trip), b AS (SELECT * FROM a) SELECT count(*) FROM memo;
--| On home
--|   SQL: SELECT count(*) FROM memo
SELECT port, (SELECT count(*) FROM memo m WHERE m.port = t.port), (SELECT sum(t.miles)) FROM trip t GROUP BY port ORDER BY 1;
--| Stage $1: each node could get other rows from it
--|     On home
--|       SQL: SELECT jsonb_object_agg(key, value) FROM (SELECT CAST(ROW(m.port) AS text), ARRAY[CAST(count(*) AS text)] FROM memo m WHERE m.port IS NOT NULL GROUP BY m.port) AS groups (key, value)
--| Stage $2..$3: it does not group by the shard key
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT port, t.miles FROM trip t
--| On home
--|   SQL: SELECT "#"."#0" AS "port", (SELECT coalesce(CAST(pg_catalog.int8in(pg_catalog.textout("#found" ->> 0)) AS bigint), 0) AS "count" FROM (SELECT ( SELECT CAST(c0 AS jsonb) AS "jsonb_object_agg" FROM unnest(CAST($1 AS jsonb[])) shardfold_stage (c0) ) -> CAST(ROW( "#"."#0" ) AS text) OFFSET 0) AS "#found" ("#found") ) AS "count", (SELECT sum( "#"."#1" ) AS "sum" ) AS "sum" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS integer) AS "#1" FROM unnest(CAST($2 AS integer[]), CAST($3 AS integer[])) shardfold_stage (c0, c1)) AS "#" GROUP BY "#"."#0" ORDER BY 1
SELECT port, (SELECT port FROM (SELECT t.port) i) FROM trip t GROUP BY port ORDER BY 1;
--| Stage $1: it does not group by the shard key, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT port FROM trip t GROUP BY 1
--| On home
--|   SQL: SELECT "#"."#0" AS "port", (SELECT port FROM (SELECT "#"."#0" AS "port" ) i) AS "port" FROM (SELECT CAST(c0 AS integer) AS "#0" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "#" GROUP BY "#"."#0" ORDER BY 1
SELECT * FROM trip t JOIN (SELECT port::bigint FROM port) p USING (port) GROUP BY 1, 2, 3, 4, 5 ORDER BY leg LIMIT 2;
--| Pushed down to nodes 1, 2, 3, merged in order, first 2 taken
--|   SQL: (the statement)
SELECT DISTINCT (miles + 1) * 2 FROM trip ORDER BY ((miles + 1)) * 2 LIMIT 3;
--| Stage $1..$2: its DISTINCT lacks the shard key
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT DISTINCT (miles + 1) * 2, ((miles + 1)) * 2 AS "#key" FROM trip ORDER BY ((miles + 1)) * 2 LIMIT 3
--| On home
--|   SQL: SELECT DISTINCT ON ("#"."#1", "#"."#0") "#"."#0" AS "?column?" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS integer) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[])) shardfold_stage (c0, c1)) AS "#" ORDER BY "#"."#1" LIMIT 3
SELECT tableoid::regclass, count(*) FROM trip GROUP BY 1;
--| Stage $1..$2: it does not group by the shard key, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: (the statement)
--| On home
--|   SQL: SELECT "#"."#0" AS "tableoid", CAST(coalesce(sum("#"."#1"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS regclass) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS regclass[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "#" GROUP BY "#"."#0"
SELECT miles + (SELECT max(port) FROM ship) FROM trip GROUP BY miles + (select MAX(port) from ship) ORDER BY 1;
--| Stage $1: it aggregates over all rows
--|     Stage $1..$2: it aggregates over all rows, so home combines the nodes' partial aggregates
--|         Pushed down to nodes 1, 2, 3
--|           SQL: SELECT max(port), count(*) FROM ship
--|     On home
--|       SQL: SELECT max("#"."#0") AS "max" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "#"
--| Stage $2: it does not group by the shard key, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT miles + ( SELECT CAST(c0 AS integer) AS "max" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0) ) FROM trip GROUP BY 1
--| On home
--|   SQL: SELECT "#"."#0" AS "?column?" FROM (SELECT CAST(c0 AS integer) AS "#0" FROM unnest(CAST($2 AS integer[])) shardfold_stage (c0)) AS "#" GROUP BY "#"."#0" ORDER BY 1
SELECT EXISTS (SELECT 1 / 0 FROM trip);
--| Stage $1: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3, first 1 taken
--|       SQL: SELECT FROM trip LIMIT 1
--| On home
--|   SQL: SELECT EXISTS ( SELECT FROM unnest(CAST($1 AS text[])) shardfold_stage )
SELECT pg_sleep(0), leg FROM trip ORDER BY note, leg LIMIT 1;
--| Stage $1..$3: home sorts and limits the rows of all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT pg_sleep(0), leg, note AS "#key" FROM trip ORDER BY note, leg LIMIT 1
--| On home
--|   SQL: SELECT "#"."#0" AS "pg_sleep", "#"."#1" AS "leg" FROM (SELECT CAST(pg_catalog.void_in(pg_catalog.textout(c0)) AS void) AS "#0", CAST(c1 AS integer) AS "#1", CAST(c2 AS character varying(12)) AS "#2" FROM unnest(CAST($1 AS text[]), CAST($2 AS integer[]), CAST($3 AS character varying[])) shardfold_stage (c0, c1, c2)) AS "#" ORDER BY "#"."#2", "#"."#1" LIMIT 1

-- Untyped constants take their type from outside
SELECT port, NULL, '2020-01-01' FROM trip UNION SELECT 7, 8, current_date - current_date + date '2021-01-01' ORDER BY 1, 2;
--| Stage $1..$3: the rest of the query needs its rows from all nodes
--|     Stage $1..$3: its DISTINCT lacks the shard key
--|         Pushed down to nodes 1, 2, 3
--|           SQL: SELECT DISTINCT port, NULL, '2020-01-01' FROM trip
--|     On home
--|       SQL: SELECT DISTINCT "#"."#0" AS "port", "#"."#1" AS "?column?", "#"."#2" AS "?column?" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS text) AS "#1", CAST(c2 AS text) AS "#2" FROM unnest(CAST($1 AS integer[]), CAST($2 AS text[]), CAST($3 AS text[])) shardfold_stage (c0, c1, c2)) AS "#"
--| On home
--|   SQL: SELECT CAST(c0 AS integer) AS "port", NULL AS "?column?", '2020-01-01' AS "?column?" FROM unnest(CAST($1 AS integer[]), CAST($2 AS text[]), CAST($3 AS text[])) shardfold_stage (c0, c1, c2) UNION SELECT 7, 8, current_date - current_date + date '2021-01-01' ORDER BY 1, 2

-- The order of a subquery is kept
SELECT string_agg(leg::text, ',') FROM (SELECT leg FROM trip ORDER BY miles, leg) s;
--| Stage $1: it aggregates over all rows
--|     Stage $1: the rest of the query needs its rows from all nodes
--|         Stage $1..$2: home sorts and limits the rows of all nodes
--|             Pushed down to nodes 1, 2, 3
--|               SQL: SELECT leg, miles AS "#key" FROM trip ORDER BY miles, leg
--|         On home
--|           SQL: SELECT "#"."#0" AS "leg" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS integer) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[])) shardfold_stage (c0, c1)) AS "#" ORDER BY "#"."#1", "#"."#0"
--|     On home
--|       SQL: SELECT leg FROM ( SELECT CAST(c0 AS integer) AS "leg" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0) ) s
--| On home
--|   SQL: SELECT string_agg( "#"."#0" ::text, ',') AS "string_agg" FROM (SELECT CAST(c0 AS integer) AS "#0" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "#"
SELECT ARRAY(SELECT leg FROM trip ORDER BY miles DESC, leg);
--| Stage $1: the rest of the query needs its rows from all nodes
--|     Stage $1..$2: home sorts and limits the rows of all nodes
--|         Pushed down to nodes 1, 2, 3
--|           SQL: SELECT leg, miles AS "#key" FROM trip ORDER BY miles DESC, leg
--|     On home
--|       SQL: SELECT "#"."#0" AS "leg" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS integer) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[])) shardfold_stage (c0, c1)) AS "#" ORDER BY "#"."#1" DESC, "#"."#0"
--| On home
--|   SQL: SELECT ARRAY( SELECT CAST(c0 AS integer) AS "leg" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0) )
SELECT leg FROM (SELECT leg FROM trip ORDER BY miles, leg) s LIMIT 5;
--| Stage $1: the rest of the query needs its rows from all nodes
--|     Stage $1..$2: home sorts and limits the rows of all nodes
--|         Pushed down to nodes 1, 2, 3
--|           SQL: SELECT leg, miles AS "#key" FROM trip ORDER BY miles, leg
--|     On home
--|       SQL: SELECT "#"."#0" AS "leg" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS integer) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[])) shardfold_stage (c0, c1)) AS "#" ORDER BY "#"."#1", "#"."#0"
--| On home
--|   SQL: SELECT leg FROM ( SELECT CAST(c0 AS integer) AS "leg" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0) ) s LIMIT 5
SELECT leg, generate_series(3, 1, -1) FROM trip ORDER BY note, leg LIMIT 8;
--| Stage $1..$3: home sorts and limits the rows of all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT leg, generate_series(3, 1, -1), note AS "#key" FROM trip ORDER BY note, leg LIMIT 8
--| On home
--|   SQL: SELECT "#"."#0" AS "leg", "#"."#1" AS "generate_series" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS integer) AS "#1", CAST(c2 AS character varying(12)) AS "#2", ordinality FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[]), CAST($3 AS character varying[])) WITH ORDINALITY shardfold_stage (c0, c1, c2)) AS "#" ORDER BY "#"."#2", "#"."#0", "#".ordinality LIMIT 8

-- Limits
SELECT miles FROM trip ORDER BY miles OFFSET 1 FETCH FIRST 2 ROWS WITH TIES;
--| Stage $1: home sorts and limits the rows of all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT miles FROM trip ORDER BY miles FETCH FIRST (3) ROWS WITH TIES
--| On home
--|   SQL: SELECT "#"."#0" AS "miles" FROM (SELECT CAST(c0 AS integer) AS "#0" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "#" ORDER BY "#"."#0" OFFSET 1 FETCH FIRST 2 ROWS WITH TIES
SELECT leg FROM trip ORDER BY leg LIMIT 9223372036854775807 OFFSET 47;
--| Stage $1: home sorts and limits the rows of all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT leg FROM trip ORDER BY leg LIMIT CAST(least(CAST(CAST(9223372036854775807 AS bigint) AS numeric) + greatest(CAST(47 AS bigint), 0), 9223372036854775807) AS bigint)
--| On home
--|   SQL: SELECT "#"."#0" AS "leg" FROM (SELECT CAST(c0 AS integer) AS "#0" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "#" ORDER BY "#"."#0" LIMIT 9223372036854775807 OFFSET 47
SELECT leg FROM trip ORDER BY leg LIMIT NULL OFFSET 48;
--| Stage $1: home sorts and limits the rows of all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT leg FROM trip ORDER BY leg LIMIT CAST(least(CAST(CAST(NULL AS bigint) AS numeric) + greatest(CAST(48 AS bigint), 0), 9223372036854775807) AS bigint)
--| On home
--|   SQL: SELECT "#"."#0" AS "leg" FROM (SELECT CAST(c0 AS integer) AS "#0" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "#" ORDER BY "#"."#0" LIMIT NULL OFFSET 48
SELECT leg FROM trip ORDER BY leg LIMIT (SELECT count(*) FROM memo) OFFSET (SELECT min(miles) + 1 FROM trip);
--| Stage $1: local table memo is only on home
--|     On home
--|       SQL: SELECT count(*) FROM memo
--| Stage $2: it aggregates over all rows
--|     Stage $2..$3: it aggregates over all rows, so home combines the nodes' partial aggregates
--|         Pushed down to nodes 1, 2, 3
--|           SQL: SELECT min(miles), count(*) FROM trip
--|     On home
--|       SQL: SELECT min("#"."#0") + 1 AS "?column?" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($2 AS integer[]), CAST($3 AS bigint[])) shardfold_stage (c0, c1)) AS "#"
--| Stage $3: home sorts and limits the rows of all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT leg FROM trip ORDER BY leg LIMIT CAST(least(CAST(CAST(( SELECT CAST(c0 AS bigint) AS "count" FROM unnest(CAST($1 AS bigint[])) shardfold_stage (c0) ) AS bigint) AS numeric) + greatest(CAST(( SELECT CAST(c0 AS integer) AS "?column?" FROM unnest(CAST($2 AS integer[])) shardfold_stage (c0) ) AS bigint), 0), 9223372036854775807) AS bigint)
--| On home
--|   SQL: SELECT "#"."#0" AS "leg" FROM (SELECT CAST(c0 AS integer) AS "#0" FROM unnest(CAST($3 AS integer[])) shardfold_stage (c0)) AS "#" ORDER BY "#"."#0" LIMIT ( SELECT CAST(c0 AS bigint) AS "count" FROM unnest(CAST($1 AS bigint[])) shardfold_stage (c0) ) OFFSET ( SELECT CAST(c0 AS integer) AS "?column?" FROM unnest(CAST($2 AS integer[])) shardfold_stage (c0) )
SELECT leg FROM trip LIMIT 1 OFFSET -5;
--| Stage $1: home sorts and limits the rows of all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT leg FROM trip LIMIT CAST(least(CAST(CAST(1 AS bigint) AS numeric) + greatest(CAST(-5 AS bigint), 0), 9223372036854775807) AS bigint)
--| On home
--|   SQL: SELECT "#"."#0" AS "leg" FROM (SELECT CAST(c0 AS integer) AS "#0" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "#" LIMIT 1 OFFSET -5
SELECT leg FROM trip LIMIT -1;
--| Stage $1: home sorts and limits the rows of all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: (the statement)
--| On home
--|   SQL: SELECT "#"."#0" AS "leg" FROM (SELECT CAST(c0 AS integer) AS "#0" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "#" LIMIT -1
(SELECT leg FROM trip ORDER BY miles, leg) LIMIT 3;
--| Stage $1..$2: home sorts and limits the rows of all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT leg, miles AS "#key" FROM trip ORDER BY miles, leg LIMIT 3
--| On home
--|   SQL: SELECT "#"."#0" AS "leg" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS integer) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[])) shardfold_stage (c0, c1)) AS "#" ORDER BY "#"."#1", "#"."#0" LIMIT 3

-- What is evaluated once stays so
WITH luck AS (SELECT random() AS r) SELECT count(DISTINCT r) FROM trip, luck;
--| Stage $1: each node could get other rows from it
--|     On home
--|       SQL: SELECT random() AS r
--| Stage $2: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: WITH luck AS ( SELECT CAST(c0 AS double precision) AS "r" FROM unnest(CAST($1 AS double precision[])) shardfold_stage (c0) ) SELECT r FROM trip, luck GROUP BY 1
--| On home
--|   SQL: WITH luck AS ( SELECT CAST(c0 AS double precision) AS "r" FROM unnest(CAST($1 AS double precision[])) shardfold_stage (c0) ) SELECT count(DISTINCT "#"."#0" ) AS "count" FROM (SELECT CAST(c0 AS double precision) AS "#0" FROM unnest(CAST($2 AS double precision[])) shardfold_stage (c0)) AS "#"
SELECT count(DISTINCT (SELECT random())) FROM trip;
--| Stage $1: each node could get other rows from it
--|     On home
--|       SQL: SELECT random() LIMIT 2
--| Stage $2: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT ( SELECT CAST(c0 AS double precision) AS "random" FROM unnest(CAST($1 AS double precision[])) shardfold_stage (c0) ) FROM trip GROUP BY 1
--| On home
--|   SQL: SELECT count(DISTINCT "#"."#0" ) AS "count" FROM (SELECT CAST(c0 AS double precision) AS "#0" FROM unnest(CAST($2 AS double precision[])) shardfold_stage (c0)) AS "#"
SELECT count(DISTINCT r) FROM trip, random() r;
--| Stage $1: function random must run once, on home
--|     On home
--|       SQL: SELECT "r"."r" FROM random() r
--| Stage $2: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT r FROM trip, (SELECT CAST(c0 AS double precision) AS "r" FROM unnest(CAST($1 AS double precision[])) shardfold_stage (c0)) AS "r" GROUP BY 1
--| On home
--|   SQL: SELECT count(DISTINCT "#"."#0" ) AS "count" FROM (SELECT CAST(c0 AS double precision) AS "#0" FROM unnest(CAST($2 AS double precision[])) shardfold_stage (c0)) AS "#"
WITH luck AS (SELECT leg, random() AS r FROM trip) SELECT count(*) FROM luck a JOIN luck b ON a.r = b.r;
--| Stage $1..$2: trip is not joined to the rest on its shard key
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT leg, random() AS r FROM trip
--| On home
--|   SQL: WITH luck AS ( SELECT CAST(c0 AS integer) AS "leg", CAST(c1 AS double precision) AS "r" FROM unnest(CAST($1 AS integer[]), CAST($2 AS double precision[])) shardfold_stage (c0, c1) ) SELECT count(*) FROM luck a JOIN luck b ON a.r = b.r
SELECT count(DISTINCT now()), count(DISTINCT current_timestamp(6)), count(DISTINCT statement_timestamp()) FROM trip;
--| Stage $1: function statement_timestamp must run on home
--|     On home
--|       SQL: SELECT statement_timestamp()
--| Stage $2..$4: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT now(), current_timestamp(6), (SELECT CAST(c0 AS timestamp with time zone) AS "statement_timestamp" FROM unnest(CAST($1 AS timestamp with time zone[])) shardfold_stage (c0)) FROM trip GROUP BY 1, 2, 3
--| On home
--|   SQL: SELECT count(DISTINCT "#"."#0" ) AS "count", count(DISTINCT "#"."#1" ) AS "count", count(DISTINCT "#"."#2" ) AS "count" FROM (SELECT CAST(c0 AS timestamp with time zone) AS "#0", CAST(c1 AS timestamp(6) with time zone) AS "#1", CAST(c2 AS timestamp with time zone) AS "#2" FROM unnest(CAST($2 AS timestamp with time zone[]), CAST($3 AS timestamp with time zone[]), CAST($4 AS timestamp with time zone[])) shardfold_stage (c0, c1, c2)) AS "#"
SELECT now() - now(), localtimestamp - leg * interval '1 day' < localtimestamp FROM trip GROUP BY localtimestamp - leg * interval '1 day' LIMIT 1;
--| Stage $1: it does not group by the shard key, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT localtimestamp - leg * interval '1 day' FROM trip GROUP BY 1
--| On home
--|   SQL: SELECT now() - now() AS "?column?", "#"."#0" < localtimestamp AS "?column?" FROM (SELECT CAST(c0 AS timestamp without time zone) AS "#0" FROM unnest(CAST($1 AS timestamp without time zone[])) shardfold_stage (c0)) AS "#" GROUP BY "#"."#0" LIMIT 1
CREATE VIEW stamped AS SELECT leg, now() AS at FROM trip;
SELECT count(DISTINCT at) FROM stamped;
--| Stage $1: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT at FROM stamped GROUP BY 1
--| On home
--|   SQL: SELECT count(DISTINCT "#"."#0" ) AS "count" FROM (SELECT CAST(c0 AS timestamp with time zone) AS "#0" FROM unnest(CAST($1 AS timestamp with time zone[])) shardfold_stage (c0)) AS "#"

-- Functions that need home
CREATE SEQUENCE ticket;
SELECT count(DISTINCT n), max(n) FROM (SELECT nextval('ticket') AS n FROM trip) s;
--| Stage $1: the rest of the query needs its rows from all nodes
--|     Stage $1: a function needs home
--|         Pushed down to nodes 1, 2, 3
--|           SQL: SELECT FROM trip
--|     On home
--|       SQL: SELECT nextval('ticket') AS "n" FROM (SELECT FROM unnest(CAST($1 AS text[])) shardfold_stage) AS "#"
--| On home
--|   SQL: SELECT count(DISTINCT n), max(n) FROM ( SELECT CAST(c0 AS bigint) AS "n" FROM unnest(CAST($1 AS bigint[])) shardfold_stage (c0) ) s
CREATE FUNCTION memos(int) RETURNS bigint LANGUAGE sql STABLE AS 'SELECT count(*) FROM memo WHERE port = $1';
SELECT leg, memos(port) FROM trip WHERE leg < 9 ORDER BY 1;
--| Stage $1..$2: a function needs home
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT leg, port FROM trip WHERE leg < 9
--| On home
--|   SQL: SELECT "#"."#0" AS "leg", memos( "#"."#1" ) AS "memos" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS integer) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[])) shardfold_stage (c0, c1)) AS "#" ORDER BY 1
SELECT count(*) FROM trip WHERE memos(port) > 0;
--| Stage $1..$2: the rest of the query needs its rows from all nodes, so it is grouped before it travels
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "trip"."port", count(*) FROM trip GROUP BY "trip"."port"
--| On home
--|   SQL: SELECT CAST(coalesce(sum(coalesce("trip"."#partial 1", 1)), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "trip" ("port", "#partial 1") WHERE memos(port) > 0
SELECT count(*) FROM trip WHERE port = memos(1) AND leg < currval('ticket');
--| Stage $1: function memos must run on home
--|     On home
--|       SQL: SELECT memos(1)
--| Stage $2: function currval must run on home
--|     On home
--|       SQL: SELECT currval('ticket')
--| Stage $3: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT count(*) FROM trip WHERE port = (SELECT CAST(c0 AS bigint) AS "memos" FROM unnest(CAST($1 AS bigint[])) shardfold_stage (c0)) AND leg < (SELECT CAST(c0 AS bigint) AS "currval" FROM unnest(CAST($2 AS bigint[])) shardfold_stage (c0))
--| On home
--|   SQL: SELECT CAST(coalesce(sum("#"."#0"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS bigint) AS "#0" FROM unnest(CAST($3 AS bigint[])) shardfold_stage (c0)) AS "#"
SELECT count(*) FROM trip t JOIN pg_class c ON c.relname = 'ship' AND t.leg = c.relnatts;
--| Stage $1..$2: local table c is only on home
--|     On home
--|       SQL: SELECT "c"."relname", "c"."relnatts" FROM pg_class c WHERE (c.relname = 'ship')
--| Stage $3: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT count(*) FROM trip t JOIN (SELECT CAST(c0 AS name) COLLATE "C" AS "relname", CAST(c1 AS smallint) AS "relnatts" FROM unnest(CAST($1 AS name[]), CAST($2 AS smallint[])) shardfold_stage (c0, c1)) AS "c" ON true AND t.leg = c.relnatts
--| On home
--|   SQL: SELECT CAST(coalesce(sum("#"."#0"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS bigint) AS "#0" FROM unnest(CAST($3 AS bigint[])) shardfold_stage (c0)) AS "#"
SELECT leg, nextval('ticket'::regclass) > 0 FROM trip WHERE leg = 4;
--| Stage $1: a function needs home
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT leg FROM trip WHERE leg = 4
--| On home
--|   SQL: SELECT "#"."#0" AS "leg", nextval('ticket'::regclass) > 0 AS "?column?" FROM (SELECT CAST(c0 AS integer) AS "#0" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "#"
SELECT count(*) FROM trip t JOIN pg_attribute a ON a.attrelid = 'ship'::regclass AND a.attnum = t.leg;
--| Stage $1: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "t"."leg" FROM trip t
--| On home
--|   SQL: SELECT count(*) FROM (SELECT CAST(c0 AS integer) AS "leg" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "t" JOIN pg_attribute a ON a.attrelid = 'ship'::regclass AND a.attnum = t.leg
SELECT count(*) FROM trip WHERE tableoid = 'trip'::regclass;
--| Stage $1: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: (the statement)
--| On home
--|   SQL: SELECT CAST(coalesce(sum("#"."#0"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS bigint) AS "#0" FROM unnest(CAST($1 AS bigint[])) shardfold_stage (c0)) AS "#"
CREATE TEMP TABLE wanted AS SELECT 3 AS port;
SELECT count(*) FROM trip JOIN wanted USING (port);
--| Stage $1: local table wanted is only on home
--|     On home
--|       SQL: SELECT "wanted"."port" FROM wanted
--| Stage $2: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT count(*) FROM trip JOIN (SELECT CAST(c0 AS integer) AS "port" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "wanted" USING (port)
--| On home
--|   SQL: SELECT CAST(coalesce(sum("#"."#0"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS bigint) AS "#0" FROM unnest(CAST($2 AS bigint[])) shardfold_stage (c0)) AS "#"

-- User defined aggregates
CREATE AGGREGATE product(numeric) (sfunc = numeric_mul, stype = numeric, initcond = 1);
SELECT port, product(leg), mode() WITHIN GROUP (ORDER BY note), rank(9) WITHIN GROUP (ORDER BY miles) FROM trip GROUP BY port ORDER BY 1;
--| Stage $1..$4: it does not group by the shard key
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT port, leg, note, miles FROM trip
--| On home
--|   SQL: SELECT "#"."#0" AS "port", product( "#"."#1" ) AS "product", mode() WITHIN GROUP (ORDER BY "#"."#2" ) AS "mode", rank(9) WITHIN GROUP (ORDER BY "#"."#3" ) AS "rank" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS integer) AS "#1", CAST(c2 AS character varying(12)) AS "#2", CAST(c3 AS integer) AS "#3" FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[]), CAST($3 AS character varying[]), CAST($4 AS integer[])) shardfold_stage (c0, c1, c2, c3)) AS "#" GROUP BY "#"."#0" ORDER BY 1

-- Errors are about the users text
SELECT name, count(*) FROM ship;
--| Fails with 42803
SELECT port FROM ship JOIN trip ON trip.leg = ship.ship_id;
--| Fails with 42702
SELECT (SELECT leg FROM trip) FROM ship;
--| Stage $1: trip is not joined to the rest on its shard key
--|     Pushed down to nodes 1, 2, 3, first 2 taken
--|       SQL: SELECT leg FROM trip LIMIT 2
--| Pushed down to nodes 1, 2, 3
--|   SQL: SELECT ( SELECT CAST(c0 AS integer) AS "leg" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0) ) FROM ship
SELECT leg FROM trip ORDER BY 7;
--| Fails with 42P10

-- Writing ctes see one snapshot
WITH gone AS (DELETE FROM trip WHERE leg > 47 RETURNING leg) SELECT (SELECT count(*) FROM gone), count(*) FROM trip;
--| Stage $1: it must be read before the statement changes it
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT FROM trip
--| Stage $2: WITH query gone writes
--|     Run as a statement of its own: DELETE FROM trip WHERE leg > 47 RETURNING leg
--| On home
--|   SQL: WITH gone AS (SELECT CAST(c0 AS integer) AS "leg" FROM unnest(CAST($2 AS integer[])) shardfold_stage (c0)) SELECT (SELECT count(*) FROM gone), count(*) FROM (SELECT FROM unnest(CAST($1 AS text[])) shardfold_stage) AS "trip"
WITH moved AS (DELETE FROM trip WHERE leg > 45 RETURNING *) INSERT INTO trip SELECT ship_id + 1, leg, port, miles, note FROM moved;
--| Stage $1..$5: WITH query moved writes
--|     Run as a statement of its own: DELETE FROM trip WHERE leg > 45 RETURNING *
--| Run as a statement of its own: WITH moved AS (SELECT CAST(c0 AS integer) AS "ship_id", CAST(c1 AS integer) AS "leg", CAST(c2 AS integer) AS "port", CAST(c3 AS integer) AS "miles", CAST(c4 AS character varying(12)) AS "note" FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[]), CAST($3 AS integer[]), CAST($4 AS integer[]), CAST($5 AS character varying[])) shardfold_stage (c0, c1, c2, c3, c4)) INSERT INTO trip SELECT ship_id + 1, leg, port, miles, note FROM moved
WITH a AS (UPDATE trip SET miles = 0 WHERE leg = 1), b AS (INSERT INTO memo VALUES (8, 'x') RETURNING port) SELECT miles, b.port FROM trip, b WHERE leg = 1;
--| Stage $1: it must be read before the statement changes it
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "trip"."miles" FROM trip WHERE (leg = 1)
--| Stage $2: WITH query a writes
--|     Run as a statement of its own: UPDATE trip SET miles = 0 WHERE leg = 1
--| On home
--|   SQL: WITH a AS (SELECT FROM unnest(CAST($2 AS text[])) shardfold_stage), b AS (INSERT INTO memo VALUES (8, 'x') RETURNING port) SELECT miles, b.port FROM (SELECT CAST(c0 AS integer) AS "miles" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "trip" , b WHERE true
WITH debit AS (UPDATE trip SET miles = miles - 5 WHERE leg = 2 RETURNING miles), credit AS (UPDATE trip SET miles = miles + 5 WHERE leg = 3 RETURNING miles) SELECT * FROM debit, credit;
--| Stage $1..$4: WITH query debit writes
--|     Run as a statement of its own: UPDATE trip SET miles = miles - 5 WHERE leg = 2 RETURNING miles, "trip".tableoid, "trip".ctid AS shardfold_place, "trip"."ship_id"
--| Stage $5: WITH query credit writes
--|     Run as a statement of its own: UPDATE trip SET miles = miles + 5 WHERE (leg = 3) AND NOT EXISTS (SELECT FROM (SELECT CAST(c0 AS oid) AS "#0", CAST(c1 AS tid) AS "#1", CAST(c2 AS integer) AS "#2" FROM unnest(CAST($2 AS oid[]), CAST($3 AS tid[]), CAST($4 AS integer[])) shardfold_stage (c0, c1, c2)) AS "#" WHERE "trip".tableoid = "#"."#0" AND "trip".ctid = "#"."#1" AND "trip"."ship_id" IS NOT DISTINCT FROM "#"."#2") RETURNING miles
--| On home
--|   SQL: WITH debit AS (SELECT CAST(c0 AS integer) AS "miles" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)), credit AS (SELECT CAST(c0 AS integer) AS "miles" FROM unnest(CAST($5 AS integer[])) shardfold_stage (c0)) SELECT * FROM debit, credit
WITH added AS (INSERT INTO trip VALUES (1, 60, 1, 1, 'n1'), (2, 61, 1, 1, 'n1'), (3, 62, 1, 1, 'n1')) UPDATE trip SET note = 'old' WHERE note = 'n1';
--| Stage $1..$3: WITH query added writes
--|     Run as a statement of its own: INSERT INTO trip VALUES (1, 60, 1, 1, 'n1'), (2, 61, 1, 1, 'n1'), (3, 62, 1, 1, 'n1') RETURNING "trip".tableoid, "trip".ctid AS shardfold_place, "trip"."ship_id"
--| Run as a statement of its own: WITH added AS (SELECT FROM unnest(CAST($1 AS text[])) shardfold_stage) UPDATE trip SET note = 'old' WHERE (note = 'n1') AND NOT EXISTS (SELECT FROM (SELECT CAST(c0 AS oid) AS "#0", CAST(c1 AS tid) AS "#1", CAST(c2 AS integer) AS "#2" FROM unnest(CAST($1 AS oid[]), CAST($2 AS tid[]), CAST($3 AS integer[])) shardfold_stage (c0, c1, c2)) AS "#" WHERE "trip".tableoid = "#"."#0" AND "trip".ctid = "#"."#1" AND "trip"."ship_id" IS NOT DISTINCT FROM "#"."#2")
WITH up AS (UPDATE trip SET note = 'n2' WHERE leg < 5 RETURNING leg) DELETE FROM trip WHERE note = 'n2' AND leg NOT IN (SELECT leg * 2 FROM up) RETURNING leg;
--| Stage $1..$4: WITH query up writes
--|     Run as a statement of its own: UPDATE trip SET note = 'n2' WHERE leg < 5 RETURNING leg, "trip".tableoid, "trip".ctid AS shardfold_place, "trip"."ship_id"
--| Run as a statement of its own: WITH up AS (SELECT CAST(c0 AS integer) AS "leg" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) DELETE FROM trip WHERE (note = 'n2' AND leg NOT IN (SELECT leg * 2 FROM up)) AND NOT EXISTS (SELECT FROM (SELECT CAST(c0 AS oid) AS "#0", CAST(c1 AS tid) AS "#1", CAST(c2 AS integer) AS "#2" FROM unnest(CAST($2 AS oid[]), CAST($3 AS tid[]), CAST($4 AS integer[])) shardfold_stage (c0, c1, c2)) AS "#" WHERE "trip".tableoid = "#"."#0" AND "trip".ctid = "#"."#1" AND "trip"."ship_id" IS NOT DISTINCT FROM "#"."#2") RETURNING leg
WITH a AS (UPDATE trip SET miles = miles + 1) DELETE FROM trip WHERE miles = 1;
--| Refused: two parts of this statement change trip, and the second would see the rows that the first has changed
--|   Hint: Run them as two statements in one transaction, or use MERGE.

-- Clauses after parentheses belong to the query inside
(SELECT leg FROM trip) ORDER BY miles, leg LIMIT 3;
--| Stage $1..$2: home sorts and limits the rows of all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT leg, miles AS "#key" FROM trip ORDER BY miles, leg LIMIT 3
--| On home
--|   SQL: SELECT "#"."#0" AS "leg" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS integer) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[])) shardfold_stage (c0, c1)) AS "#" ORDER BY "#"."#1", "#"."#0" LIMIT 3
(SELECT leg FROM trip ORDER BY leg LIMIT 3) OFFSET 1;
--| Stage $1: home sorts and limits the rows of all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT leg FROM trip ORDER BY leg LIMIT 4
--| On home
--|   SQL: SELECT "#"."#0" AS "leg" FROM (SELECT CAST(c0 AS integer) AS "#0" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "#" ORDER BY "#"."#0" LIMIT 3 OFFSET 1
WITH a AS (SELECT * FROM trip) SELECT count(*) FROM ship WHERE port IN ((WITH b AS (SELECT * FROM a) SELECT port FROM b) ORDER BY 1 LIMIT 12);
--| Stage $1: its LIMIT or OFFSET needs the rows of all nodes
--|     Pushed down to nodes 1, 2, 3, merged in order, first 12 taken
--|       SQL: WITH a AS (SELECT * FROM trip), b AS (SELECT * FROM a) SELECT port FROM b ORDER BY 1 LIMIT 12
--| Stage $2: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT count(*) FROM ship WHERE port IN ( SELECT CAST(c0 AS integer) AS "port" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0) )
--| On home
--|   SQL: SELECT CAST(coalesce(sum("#"."#0"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS bigint) AS "#0" FROM unnest(CAST($2 AS bigint[])) shardfold_stage (c0)) AS "#"

-- A star as a key is the whole row
SELECT leg FROM trip ORDER BY trip.* DESC LIMIT 8;
--| Stage $1..$2: home sorts and limits the rows of all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT leg, COALESCE(trip.*) AS "#key" FROM trip ORDER BY trip.* DESC LIMIT 8
--| On home
--|   SQL: SELECT "#"."#0" AS "leg" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(shardfold.text_as(c1, CAST(NULL AS trip)) AS trip) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS text[])) shardfold_stage (c0, c1)) AS "#" ORDER BY "#"."#1" DESC LIMIT 8
SELECT count(*) FROM trip GROUP BY trip.*;
--| Stage $1..$2: it does not group by the shard key, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT COALESCE(trip.*), count(*) FROM trip GROUP BY 1
--| On home
--|   SQL: SELECT CAST(coalesce(sum("#"."#1"), 0) AS bigint) AS "count" FROM (SELECT CAST(shardfold.text_as(c0, CAST(NULL AS trip)) AS trip) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS text[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "#" GROUP BY "#"."#0"

-- A primary key groups the whole row
SELECT s, to_json(s.*)::text, count(*) FROM trip t JOIN ship s ON s.ship_id = t.miles GROUP BY s.ship_id ORDER BY s.ship_id;
--| Stage $1: ship is not joined to the rest on its shard key
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT COALESCE("s".*) FROM ship s
--| Stage $2: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "t"."miles" FROM trip t
--| On home
--|   SQL: SELECT ((array_agg(s))[1]) AS "s" , to_json( ((array_agg(s.*))[1]) )::text AS "to_json" , count(*) FROM (SELECT CAST(c0 AS integer) AS "miles" FROM unnest(CAST($2 AS integer[])) shardfold_stage (c0)) AS "t" JOIN unnest(CAST($1 AS ship[])) AS "s" ("ship_id", "name", "port", "tons", "crew", "code", "sorted", "mood", "stops", "seal", "cargo", "log", "flags") ON s.ship_id = t.miles GROUP BY s.ship_id ORDER BY s.ship_id

-- The row of a local table
SELECT leg, m, to_json(m)::text FROM trip JOIN memo m USING (port) ORDER BY leg, body;
--| Stage $1..$2: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "trip"."leg", "trip"."port" FROM trip
--| On home
--|   SQL: SELECT leg, m, to_json(m)::text FROM (SELECT CAST(c0 AS integer) AS "leg", CAST(c1 AS integer) AS "port" FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[])) shardfold_stage (c0, c1)) AS "trip" JOIN memo m USING (port) ORDER BY leg, body
UPDATE trip SET note = to_json(m) ->> 'port' FROM memo m WHERE m.port = trip.port AND m.body IS NULL RETURNING note;
--| Stage $1..$2: local table memo is only on home
--|     On home
--|       SQL: SELECT "m"."port", "m"."body" FROM memo m WHERE (m.body IS NULL)
--| Pushed down to nodes 1, 2, 3
--|   SQL: UPDATE trip SET note = to_json(m) ->> 'port' FROM (SELECT CAST(c0 AS integer) AS "port", CAST(c1 AS text) AS "body" FROM unnest(CAST($1 AS integer[]), CAST($2 AS text[])) shardfold_stage (c0, c1)) AS "m" WHERE m.port = trip.port AND true RETURNING note

-- Distinct on comes before a set is expanded
SELECT DISTINCT ON (port) port, generate_series(1, 2) FROM trip ORDER BY port, leg;
--| Stage $1..$2: its rows hold a record
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT port, leg FROM trip
--| On home
--|   SQL: SELECT DISTINCT ON (port) "#"."#0" AS "port", generate_series(1, 2) AS "generate_series" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS integer) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[])) shardfold_stage (c0, c1)) AS "#" ORDER BY port, "#"."#1"

-- A looked up aggregate keeps its padding and its names
SELECT leg, (SELECT max(code) FROM ship WHERE ship.port = trip.port) FROM trip ORDER BY leg;
--| Stage $1..$2: ship is not joined to the rest on its shard key, so it is grouped before it travels
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "ship"."port", max(code) FROM ship GROUP BY "ship"."port"
--| Pushed down to nodes 1, 2, 3, merged in order
--|   SQL: SELECT leg, (SELECT max("ship"."#partial 1") AS "max" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bpchar) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS bpchar[])) shardfold_stage (c0, c1)) AS "ship" ("port", "#partial 1") WHERE ship.port = trip.port) FROM trip ORDER BY leg
SELECT found, (SELECT count(*) + found FROM ship WHERE ship.port = t.port) FROM trip t (id, found) ORDER BY 1;
--| Stage $1: ship is not joined to the rest on its shard key
--|     Stage $1..$2: it does not group by the shard key
--|         Stage $1..$2: it does not group by the shard key, so home combines the nodes' partial aggregates
--|             Pushed down to nodes 1, 2, 3
--|               SQL: SELECT ship.port, count(*) FROM ship WHERE ship.port IS NOT NULL GROUP BY 1
--|         On home
--|           SQL: SELECT CAST(ROW( "#"."#0" ) AS text) AS "row", ARRAY[CAST( CAST(coalesce(sum("#"."#1"), 0) AS bigint) AS text)] AS "array" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "#" GROUP BY "#"."#0"
--|     On home
--|       SQL: SELECT jsonb_object_agg(key, value) FROM ( SELECT CAST(c0 AS text) AS "row", CAST(shardfold.text_as(c1, CAST(NULL AS text[])) AS text[]) AS "array" FROM unnest(CAST($1 AS text[]), CAST($2 AS text[])) shardfold_stage (c0, c1) ) AS groups (key, value)
--| Pushed down to nodes 1, 2, 3, merged in order
--|   SQL: SELECT found, (SELECT coalesce(CAST(pg_catalog.int8in(pg_catalog.textout("#found" ->> 0)) AS bigint), 0) + found AS "?column?" FROM (SELECT ( SELECT CAST(c0 AS jsonb) AS "jsonb_object_agg" FROM unnest(CAST($1 AS jsonb[])) shardfold_stage (c0) ) -> CAST(ROW(t.port) AS text) OFFSET 0) AS "#found" ("#found") ) FROM trip t (id, found) ORDER BY 1

-- Two copies of a subquery stay equal
SELECT DISTINCT (SELECT min(body) FROM memo WHERE memo.port > trip.port) FROM trip ORDER BY (SELECT min(body) FROM memo WHERE memo.port > trip.port);
--| Stage $1..$2: local table memo is only on home
--|     On home
--|       SQL: SELECT "memo"."port", "memo"."body" FROM memo
--| Stage $3: its DISTINCT lacks the shard key
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT DISTINCT (SELECT min(body) FROM (SELECT CAST(c0 AS integer) AS "port", CAST(c1 AS text) AS "body" FROM unnest(CAST($1 AS integer[]), CAST($2 AS text[])) shardfold_stage (c0, c1)) AS "memo" WHERE memo.port > trip.port) FROM trip ORDER BY (SELECT min(body) FROM (SELECT CAST(c0 AS integer) AS "port", CAST(c1 AS text) AS "body" FROM unnest(CAST($1 AS integer[]), CAST($2 AS text[])) shardfold_stage (c0, c1)) AS "memo" WHERE memo.port > trip.port)
--| On home
--|   SQL: SELECT DISTINCT "#"."#0" AS "min" FROM (SELECT CAST(c0 AS text) AS "#0" FROM unnest(CAST($3 AS text[])) shardfold_stage (c0)) AS "#" ORDER BY "#"."#0"

-- A staged regclass is read on home
SELECT leg, to_regclass('memo') FROM trip ORDER BY leg LIMIT 2;
--| Stage $1: function to_regclass must run on home
--|     On home
--|       SQL: SELECT to_regclass('memo')
--| Stage $2: a function needs home
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT leg FROM trip
--| On home
--|   SQL: SELECT "#"."#0" AS "leg", (SELECT CAST(c0 AS regclass) AS "to_regclass" FROM unnest(CAST($1 AS regclass[])) shardfold_stage (c0)) AS "to_regclass" FROM (SELECT CAST(c0 AS integer) AS "#0" FROM unnest(CAST($2 AS integer[])) shardfold_stage (c0)) AS "#" ORDER BY leg LIMIT 2
UPDATE trip SET note = to_regclass('memo')::text;
--| Refused: a value of type regclass can be read only on home, and not for each row that is written to sharded table trip
--|   Hint: Cast it to text inside a subquery in FROM, or first in a SELECT of its own.

-- Returned rows keep their collation
WITH changed AS (UPDATE ship SET tons = tons RETURNING sorted) SELECT * FROM changed ORDER BY sorted;
--| Stage $1: WITH query changed writes
--|     Run as a statement of its own: UPDATE ship SET tons = tons RETURNING sorted
--| On home
--|   SQL: WITH changed AS (SELECT CAST(c0 AS text) COLLATE "C" AS "sorted" FROM unnest(CAST($1 AS text[])) shardfold_stage (c0)) SELECT * FROM changed ORDER BY sorted

-- A writing entry names a later one
WITH RECURSIVE b AS (INSERT INTO trip (ship_id, leg) SELECT port, 99 FROM a RETURNING leg), a AS (INSERT INTO memo VALUES (77) RETURNING port) SELECT * FROM b;
--| Stage $1: WITH query a writes
--|     Run as a statement of its own: INSERT INTO memo VALUES (77) RETURNING port
--| Stage $2: WITH query b writes
--|     Run as a statement of its own: WITH RECURSIVE a AS (SELECT CAST(c0 AS integer) AS "port" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) INSERT INTO trip (ship_id, leg) SELECT port, 99 FROM a RETURNING leg
--| On home
--|   SQL: WITH RECURSIVE b AS (SELECT CAST(c0 AS integer) AS "leg" FROM unnest(CAST($2 AS integer[])) shardfold_stage (c0)), a AS (SELECT CAST(c0 AS integer) AS "port" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) SELECT * FROM b
SELECT count(*) FROM memo;
--| On home
--|   SQL: (the statement)

-- Namesakes in two schemas
CREATE SCHEMA past;
CREATE TABLE past.trip (ship_id int, leg int);
CREATE TABLE past.ship (ship_id int);
INSERT INTO past.trip SELECT n % 4, n FROM generate_series(1, 12) n;
--| On home
--|   SQL: (the statement)
INSERT INTO past.ship VALUES (1), (2);
--| On home
--|   SQL: (the statement)
SELECT create_distributed_table('past.trip', 'ship_id');
SELECT create_reference_table('past.ship');
SELECT count(*) FROM public.ship, past.ship WHERE past.ship.ship_id = 1;
--| Stage $1: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT count(*) FROM public.ship AS "#table 1" , past.ship WHERE past.ship.ship_id = 1
--| On home
--|   SQL: SELECT CAST(coalesce(sum("#"."#0"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS bigint) AS "#0" FROM unnest(CAST($1 AS bigint[])) shardfold_stage (c0)) AS "#"
SELECT past.trip.leg, public.trip.leg, count(*) FROM public.trip JOIN past.trip USING (ship_id) GROUP BY 1, 2 ORDER BY 1, 2;
--| Stage $1..$3: it does not group by the shard key, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT past.trip.leg, "#table 1"."leg", count(*) FROM public.trip AS "#table 1" JOIN past.trip USING (ship_id) GROUP BY 1, 2
--| On home
--|   SQL: SELECT "#"."#0" AS "leg", "#"."#1" AS "leg", CAST(coalesce(sum("#"."#2"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS integer) AS "#1", CAST(c2 AS bigint) AS "#2" FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[]), CAST($3 AS bigint[])) shardfold_stage (c0, c1, c2)) AS "#" GROUP BY "#"."#0" , "#"."#1" ORDER BY 1, 2
SELECT past.trip.* FROM public.trip JOIN past.trip ON public.trip.miles = past.trip.leg ORDER BY 2;
--| Stage $1..$2: trip is not joined to the rest on its shard key
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "trip"."ship_id", "trip"."leg" FROM past.trip
--| Pushed down to nodes 1, 2, 3, merged in order
--|   SQL: SELECT "trip".* FROM public.trip AS "#table 1" JOIN (SELECT CAST(c0 AS integer) AS "ship_id", CAST(c1 AS integer) AS "leg" FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[])) shardfold_stage (c0, c1)) AS "trip" ON "#table 1"."miles" = "trip"."leg" ORDER BY 2
SELECT count(*) FROM public.trip WHERE EXISTS (SELECT FROM past.trip WHERE past.trip.leg = public.trip.leg);
--| Stage $1: trip is not joined to the rest on its shard key
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT DISTINCT "trip"."leg" FROM past.trip
--| Stage $2: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT count(*) FROM public.trip AS "#table 1" WHERE EXISTS (SELECT FROM (SELECT CAST(c0 AS integer) AS "leg" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "trip" WHERE "trip"."leg" = "#table 1"."leg" )
--| On home
--|   SQL: SELECT CAST(coalesce(sum("#"."#0"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS bigint) AS "#0" FROM unnest(CAST($2 AS bigint[])) shardfold_stage (c0)) AS "#"
DELETE FROM past.trip USING public.trip WHERE past.trip.leg = public.trip.miles RETURNING past.trip.leg;
--| Stage $1: trip is not joined to the rest on its shard key
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "trip"."miles" FROM public.trip
--| Pushed down to nodes 1, 2, 3
--|   SQL: DELETE FROM past.trip AS "#table 1" USING (SELECT CAST(c0 AS integer) AS "miles" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "trip" WHERE "#table 1"."leg" = "trip"."miles" RETURNING "#table 1"."leg"

-- A function called as a field
CREATE FUNCTION memos(trip) RETURNS bigint LANGUAGE sql STABLE AS 'SELECT count(*) FROM memo WHERE port = $1.port';
CREATE FUNCTION moored(trip) RETURNS bigint LANGUAGE sql STABLE AS 'SELECT count(*) FROM ship WHERE port = $1.port';
SELECT t.memos, (t).memos FROM trip t ORDER BY leg;
--| Stage $1: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT COALESCE("t".*) FROM trip t
--| On home
--|   SQL: SELECT t.memos, (t).memos FROM unnest(CAST($1 AS trip[])) AS "t" ("ship_id", "leg", "port", "miles", "note") ORDER BY leg
SELECT t.moored FROM trip t;
--| Refused: function moored uses sharded table ship, and cannot be called from this place
--|   Hint: Call it by its name in a select list or in FROM, rather than through an operator, an aggregate or a clause of MERGE, ON CONFLICT or RETURNING.

-- Subqueries in subscripts and samples
SELECT count(*) FROM trip TABLESAMPLE BERNOULLI ((SELECT least(count(*) * 4, 100) FROM trip));
--| Stage $1: it aggregates over all rows
--|     Stage $1: it aggregates over all rows, so home combines the nodes' partial aggregates
--|         Pushed down to nodes 1, 2, 3
--|           SQL: SELECT count(*) FROM trip
--|     On home
--|       SQL: SELECT least( CAST(coalesce(sum("#"."#0"), 0) AS bigint) * 4, 100) AS "least" FROM (SELECT CAST(c0 AS bigint) AS "#0" FROM unnest(CAST($1 AS bigint[])) shardfold_stage (c0)) AS "#"
--| Stage $2: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT count(*) FROM trip TABLESAMPLE BERNOULLI (( SELECT CAST(c0 AS bigint) AS "least" FROM unnest(CAST($1 AS bigint[])) shardfold_stage (c0) ))
--| On home
--|   SQL: SELECT CAST(coalesce(sum("#"."#0"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS bigint) AS "#0" FROM unnest(CAST($2 AS bigint[])) shardfold_stage (c0)) AS "#"
UPDATE ship SET stops[1][(SELECT count(DISTINCT ship_id) / 7 + 1 FROM trip)] = 0 RETURNING stops;
--| Stage $1: it aggregates over all rows
--|     Stage $1..$2: it aggregates over all rows, so home combines the nodes' partial aggregates
--|         Pushed down to nodes 1, 2, 3
--|           SQL: SELECT count(DISTINCT ship_id), count(*) FROM trip
--|     On home
--|       SQL: SELECT CAST(coalesce(sum("#"."#0"), 0) AS bigint) / 7 + 1 AS "?column?" FROM (SELECT CAST(c0 AS bigint) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS bigint[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "#"
--| Pushed down to nodes 1, 2, 3
--|   SQL: UPDATE ship SET stops[1][( SELECT CAST(c0 AS bigint) AS "?column?" FROM unnest(CAST($1 AS bigint[])) shardfold_stage (c0) )] = 0 RETURNING stops
INSERT INTO ship (ship_id, crew) VALUES (1, 1) ON CONFLICT (ship_id) DO UPDATE SET stops[1][(SELECT count(DISTINCT ship_id) / 7 + 1 FROM trip)] = 5 RETURNING stops;
--| Each new row is sent to the node of its key: the rows go to nodes 2
INSERT INTO ship (ship_id, crew, stops[(SELECT count(*) FROM trip)]) VALUES (90, 1, 1) RETURNING stops;
--| Each new row is sent to the node of its key: its key or a default does not come from rows on that node

-- Partitions share their parents rows
CREATE TABLE log (ship_id int, day int) PARTITION BY RANGE (day);
CREATE TABLE early PARTITION OF log FOR VALUES FROM (0) TO (10);
CREATE TABLE late PARTITION OF log FOR VALUES FROM (10) TO (20);
SELECT create_distributed_table('log', 'ship_id');
WITH added AS (INSERT INTO log VALUES (1, 1), (2, 2), (1, 11)) SELECT count(*) FROM early;
--| Stage $1: it must be read before the statement changes it
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT FROM early
--| Stage $2: WITH query added writes
--|     Run as a statement of its own: INSERT INTO log VALUES (1, 1), (2, 2), (1, 11)
--| On home
--|   SQL: WITH added AS (SELECT FROM unnest(CAST($2 AS text[])) shardfold_stage) SELECT count(*) FROM (SELECT FROM unnest(CAST($1 AS text[])) shardfold_stage) AS "early"
WITH added AS (INSERT INTO late VALUES (3, 12)) SELECT count(*) FROM log;
--| Stage $1: it must be read before the statement changes it
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT FROM log
--| Stage $2: WITH query added writes
--|     Run as a statement of its own: INSERT INTO late VALUES (3, 12)
--| On home
--|   SQL: WITH added AS (SELECT FROM unnest(CAST($2 AS text[])) shardfold_stage) SELECT count(*) FROM (SELECT FROM unnest(CAST($1 AS text[])) shardfold_stage) AS "log"
WITH moved AS (UPDATE log SET day = day + 1 RETURNING *) UPDATE early SET day = 0 WHERE (SELECT count(*) FROM moved) > 0;
--| Stage $1..$5: WITH query moved writes
--|     Run as a statement of its own: UPDATE log SET day = day + 1 RETURNING *, "log".tableoid, "log".ctid AS shardfold_place, "log"."ship_id"
--| Run as a statement of its own: WITH moved AS (SELECT CAST(c0 AS integer) AS "ship_id", CAST(c1 AS integer) AS "day" FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[])) shardfold_stage (c0, c1)) UPDATE early SET day = 0 WHERE ((SELECT count(*) FROM moved) > 0) AND NOT EXISTS (SELECT FROM (SELECT CAST(c0 AS oid) AS "#0", CAST(c1 AS tid) AS "#1", CAST(c2 AS integer) AS "#2" FROM unnest(CAST($3 AS oid[]), CAST($4 AS tid[]), CAST($5 AS integer[])) shardfold_stage (c0, c1, c2)) AS "#" WHERE "early".tableoid = "#"."#0" AND "early".ctid = "#"."#1" AND "early"."ship_id" IS NOT DISTINCT FROM "#"."#2")

-- A cascade would come before a later part
CREATE TABLE deck (ship_id int PRIMARY KEY, name text);
CREATE TABLE cabin (ship_id int REFERENCES deck ON DELETE CASCADE, beds int);
SELECT create_distributed_table('deck', 'ship_id');
SELECT create_distributed_table('cabin', 'ship_id');
WITH added AS (INSERT INTO deck VALUES (1), (2) RETURNING *) INSERT INTO cabin SELECT ship_id, 2 FROM added;
--| Stage $1..$2: WITH query added writes
--|     Run as a statement of its own: INSERT INTO deck VALUES (1), (2) RETURNING *
--| Run as a statement of its own: WITH added AS (SELECT CAST(c0 AS integer) AS "ship_id", CAST(c1 AS text) AS "name" FROM unnest(CAST($1 AS integer[]), CAST($2 AS text[])) shardfold_stage (c0, c1)) INSERT INTO cabin SELECT ship_id, 2 FROM added
WITH named AS (UPDATE deck SET name = 'top' RETURNING *) UPDATE cabin SET beds = 3 FROM named WHERE named.ship_id = cabin.ship_id;
--| Stage $1..$2: WITH query named writes
--|     Run as a statement of its own: UPDATE deck SET name = 'top' RETURNING *
--| Run as a statement of its own: WITH named AS (SELECT CAST(c0 AS integer) AS "ship_id", CAST(c1 AS text) AS "name" FROM unnest(CAST($1 AS integer[]), CAST($2 AS text[])) shardfold_stage (c0, c1)) UPDATE cabin SET beds = 3 FROM named WHERE named.ship_id = cabin.ship_id
WITH gone AS (DELETE FROM deck RETURNING *) DELETE FROM cabin USING gone WHERE gone.ship_id = cabin.ship_id;
--| Refused: a foreign key would change cabin before the later part of this statement that also changes it
--|   Hint: Run the parts as two statements in one transaction, and change the referring table first.

-- A function with the name of an aggregate
CREATE FUNCTION past.sum(text) RETURNS int LANGUAGE sql AS 'SELECT 1';
SELECT count(*) FROM ship WHERE ship_id IN (SELECT miles FROM trip WHERE past.sum(note) = 1);
--| Stage $1: trip is not joined to the rest on its shard key
--|     Stage $1: its DISTINCT lacks the shard key
--|         Pushed down to nodes 1, 2, 3
--|           SQL: SELECT DISTINCT miles FROM trip WHERE past.sum(note) = 1
--|     On home
--|       SQL: SELECT DISTINCT "#"."#0" AS "miles" FROM (SELECT CAST(c0 AS integer) AS "#0" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "#"
--| Stage $2: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3, each with its own keys of $1
--|       SQL: SELECT count(*) FROM ship WHERE ship_id IN ( SELECT CAST(c0 AS integer) AS "miles" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0) )
--| On home
--|   SQL: SELECT CAST(coalesce(sum("#"."#0"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS bigint) AS "#0" FROM unnest(CAST($2 AS bigint[])) shardfold_stage (c0)) AS "#"

-- Returning cannot reread rows that move
UPDATE public.trip SET ship_id = ship_id + 1 WHERE EXISTS (SELECT FROM past.trip WHERE past.trip.leg = public.trip.leg) RETURNING leg, (SELECT count(*) FROM ship);
--| Each new row is sent to the node of its key: the rows are locked and read first, since no node can update them by itself
UPDATE trip SET ship_id = ship_id + 1 RETURNING (SELECT count(*) FROM trip);
--| Each new row is sent to the node of its key: the rows are locked and read first, since no node can update them by itself
