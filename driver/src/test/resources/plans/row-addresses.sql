CREATE TABLE tag (owner int NOT NULL, id int, word text);
CREATE TABLE loose (owner int, id int);
INSERT INTO tag SELECT n % 9, n, 'w' || n % 4 FROM generate_series(1, 40) n;
INSERT INTO loose SELECT nullif(n % 5, 0), n FROM generate_series(1, 20) n;
SELECT create_distributed_table('tag', 'owner');
SELECT create_distributed_table('loose', 'owner');
ANALYZE;

-- A table joined to itself by address
UPDATE tag SET word = 'hit' FROM tag t JOIN loose l ON l.owner = t.owner WHERE l.id = 2 AND tag.ctid = t.ctid;
--| Pushed down to nodes 1, 2, 3
--|   SQL: UPDATE tag SET word = 'hit' FROM tag t JOIN loose l ON l.owner = t.owner WHERE l.id = 2 AND (tag.ctid = t.ctid AND "tag"."owner" = "t"."owner")
UPDATE loose SET id = -loose.id FROM loose l WHERE l.id IN (5, 6) AND l.ctid = loose.ctid;
--| Stage $1..$2: loose is not joined to the rest on its shard key
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "l"."owner", "l"."ctid" FROM loose l WHERE (l.id IN (5, 6))
--| Pushed down to nodes 1, 2, 3
--|   SQL: UPDATE loose SET id = -loose.id FROM (SELECT CAST(c0 AS integer) AS "owner", CAST(c1 AS tid) AS "ctid" FROM unnest(CAST($1 AS integer[]), CAST($2 AS tid[])) shardfold_stage (c0, c1)) AS "l" WHERE true AND (l.ctid = loose.ctid AND shardfold.bucket("l"."owner") = shardfold.bucket("loose"."owner"))
SELECT * FROM tag FULL JOIN loose USING (id) ORDER BY id;
--| Stage $1..$3: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "tag"."owner", "tag"."id", "tag"."word" FROM tag
--| Stage $4..$5: the rest of the query needs its rows from all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "loose"."owner", "loose"."id" FROM loose
--| On home
--|   SQL: SELECT * FROM (SELECT CAST(c0 AS integer) AS "owner", CAST(c1 AS integer) AS "id", CAST(c2 AS text) AS "word" FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[]), CAST($3 AS text[])) shardfold_stage (c0, c1, c2)) AS "tag" FULL JOIN (SELECT CAST(c0 AS integer) AS "owner", CAST(c1 AS integer) AS "id" FROM unnest(CAST($4 AS integer[]), CAST($5 AS integer[])) shardfold_stage (c0, c1)) AS "loose" USING (id) ORDER BY id

-- Deleting in batches
DELETE FROM tag WHERE ctid IN (SELECT ctid FROM tag ORDER BY id LIMIT 2);
--| Stage $1..$2: its LIMIT or OFFSET needs the rows of all nodes
--|     Stage $1..$3: home sorts and limits the rows of all nodes
--|         Pushed down to nodes 1, 2, 3
--|           SQL: SELECT ctid, shardfold.bucket("tag"."owner"), id AS "#key" FROM tag ORDER BY id LIMIT 2
--|     On home
--|       SQL: SELECT "#"."#0" AS "ctid", "#"."#1" AS "bucket" FROM (SELECT CAST(c0 AS tid) AS "#0", CAST(c1 AS integer) AS "#1", CAST(c2 AS integer) AS "#2" FROM unnest(CAST($1 AS tid[]), CAST($2 AS integer[]), CAST($3 AS integer[])) shardfold_stage (c0, c1, c2)) AS "#" ORDER BY "#"."#2" LIMIT 2
--| Pushed down to nodes 1, 2, 3
--|   SQL: DELETE FROM tag WHERE (ctid, shardfold.bucket("tag"."owner")) IN ( SELECT CAST(c0 AS tid) AS "ctid", CAST(c1 AS integer) AS "bucket" FROM unnest(CAST($1 AS tid[]), CAST($2 AS integer[])) shardfold_stage (c0, c1) )
DELETE FROM tag WHERE ctid = ANY (ARRAY(SELECT ctid FROM tag ORDER BY id LIMIT 2));
--| Stage $1: its LIMIT or OFFSET needs the rows of all nodes
--|     Stage $1..$2: home sorts and limits the rows of all nodes
--|         Pushed down to nodes 1, 2, 3
--|           SQL: SELECT CAST('(' || CAST((CAST(CAST(ctid AS pg_catalog.text) AS pg_catalog.point))[0] AS bigint) * 32 + shardfold.bucket("tag"."owner") / 128 || ',' || CAST((CAST(CAST(ctid AS pg_catalog.text) AS pg_catalog.point))[1] AS int) + shardfold.bucket("tag"."owner") % 128 * 512 || ')' AS tid) AS ctid, id AS "#key" FROM tag ORDER BY id LIMIT 2
--|     On home
--|       SQL: SELECT "#"."#0" AS "ctid" FROM (SELECT CAST(c0 AS tid) AS "#0", CAST(c1 AS integer) AS "#1" FROM unnest(CAST($1 AS tid[]), CAST($2 AS integer[])) shardfold_stage (c0, c1)) AS "#" ORDER BY "#"."#1" LIMIT 2
--| Pushed down to nodes 1, 2, 3
--|   SQL: DELETE FROM tag WHERE CAST('(' || CAST((CAST(CAST(ctid AS pg_catalog.text) AS pg_catalog.point))[0] AS bigint) * 32 + shardfold.bucket("tag"."owner") / 128 || ',' || CAST((CAST(CAST(ctid AS pg_catalog.text) AS pg_catalog.point))[1] AS int) + shardfold.bucket("tag"."owner") % 128 * 512 || ')' AS tid) = ANY (ARRAY( SELECT CAST(c0 AS tid) AS "ctid" FROM unnest(CAST($1 AS tid[])) shardfold_stage (c0) ))
DELETE FROM loose WHERE ctid = (SELECT ctid FROM loose WHERE id = 10);
--| Stage $1: loose is not joined to the rest on its shard key
--|     Pushed down to nodes 1, 2, 3, first 2 taken
--|       SQL: SELECT CAST('(' || CAST((CAST(CAST(ctid AS pg_catalog.text) AS pg_catalog.point))[0] AS bigint) * 32 + shardfold.bucket("loose"."owner") / 128 || ',' || CAST((CAST(CAST(ctid AS pg_catalog.text) AS pg_catalog.point))[1] AS int) + shardfold.bucket("loose"."owner") % 128 * 512 || ')' AS tid) AS ctid FROM loose WHERE id = 10 LIMIT 2
--| Pushed down to nodes 1, 2, 3
--|   SQL: DELETE FROM loose WHERE CAST('(' || CAST((CAST(CAST(ctid AS pg_catalog.text) AS pg_catalog.point))[0] AS bigint) * 32 + shardfold.bucket("loose"."owner") / 128 || ',' || CAST((CAST(CAST(ctid AS pg_catalog.text) AS pg_catalog.point))[1] AS int) + shardfold.bucket("loose"."owner") % 128 * 512 || ')' AS tid) = ( SELECT CAST(c0 AS tid) AS "ctid" FROM unnest(CAST($1 AS tid[])) shardfold_stage (c0) )
WITH batch AS (SELECT ctid FROM tag ORDER BY id LIMIT 2) DELETE FROM tag USING batch WHERE tag.ctid = batch.ctid;
--| Stage $1: its LIMIT or OFFSET needs the rows of all nodes
--|     Stage $1..$2: home sorts and limits the rows of all nodes
--|         Pushed down to nodes 1, 2, 3
--|           SQL: SELECT CAST('(' || CAST((CAST(CAST(ctid AS pg_catalog.text) AS pg_catalog.point))[0] AS bigint) * 32 + shardfold.bucket("tag"."owner") / 128 || ',' || CAST((CAST(CAST(ctid AS pg_catalog.text) AS pg_catalog.point))[1] AS int) + shardfold.bucket("tag"."owner") % 128 * 512 || ')' AS tid) AS ctid, id AS "#key" FROM tag ORDER BY id LIMIT 2
--|     On home
--|       SQL: SELECT "#"."#0" AS "ctid" FROM (SELECT CAST(c0 AS tid) AS "#0", CAST(c1 AS integer) AS "#1" FROM unnest(CAST($1 AS tid[]), CAST($2 AS integer[])) shardfold_stage (c0, c1)) AS "#" ORDER BY "#"."#1" LIMIT 2
--| Pushed down to nodes 1, 2, 3
--|   SQL: WITH batch AS ( SELECT CAST(c0 AS tid) AS "ctid" FROM unnest(CAST($1 AS tid[])) shardfold_stage (c0) ) DELETE FROM tag USING batch WHERE CAST('(' || CAST((CAST(CAST(tag.ctid AS pg_catalog.text) AS pg_catalog.point))[0] AS bigint) * 32 + shardfold.bucket("tag"."owner") / 128 || ',' || CAST((CAST(CAST(tag.ctid AS pg_catalog.text) AS pg_catalog.point))[1] AS int) + shardfold.bucket("tag"."owner") % 128 * 512 || ')' AS tid) = batch.ctid
SELECT id FROM tag UNION ALL SELECT id FROM loose ORDER BY 1;
--| Pushed down to nodes 1, 2, 3, merged in order
--|   SQL: (the statement)

-- Removing duplicates
SELECT count(DISTINCT ctid) FROM tag;
--| Stage $1: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT CAST('(' || CAST((CAST(CAST(ctid AS pg_catalog.text) AS pg_catalog.point))[0] AS bigint) * 32 + shardfold.bucket("tag"."owner") / 128 || ',' || CAST((CAST(CAST(ctid AS pg_catalog.text) AS pg_catalog.point))[1] AS int) + shardfold.bucket("tag"."owner") % 128 * 512 || ')' AS tid) FROM tag GROUP BY 1
--| On home
--|   SQL: SELECT count(DISTINCT "#"."#0" ) AS "count" FROM (SELECT CAST(c0 AS tid) AS "#0" FROM unnest(CAST($1 AS tid[])) shardfold_stage (c0)) AS "#"
DELETE FROM tag WHERE ctid NOT IN (SELECT min(ctid) FROM tag GROUP BY word, id % 8);
--| Stage $1: it does not group by the shard key
--|     Stage $1..$3: it does not group by the shard key, so home combines the nodes' partial aggregates
--|         Pushed down to nodes 1, 2, 3
--|           SQL: SELECT word, id % 8, min( CAST('(' || CAST((CAST(CAST(ctid AS pg_catalog.text) AS pg_catalog.point))[0] AS bigint) * 32 + shardfold.bucket("tag"."owner") / 128 || ',' || CAST((CAST(CAST(ctid AS pg_catalog.text) AS pg_catalog.point))[1] AS int) + shardfold.bucket("tag"."owner") % 128 * 512 || ')' AS tid) ) FROM tag GROUP BY 1, 2
--|     On home
--|       SQL: SELECT min("#"."#2") AS "min" FROM (SELECT CAST(c0 AS text) AS "#0", CAST(c1 AS integer) AS "#1", CAST(c2 AS tid) AS "#2" FROM unnest(CAST($1 AS text[]), CAST($2 AS integer[]), CAST($3 AS tid[])) shardfold_stage (c0, c1, c2)) AS "#" GROUP BY "#"."#0" , "#"."#1"
--| Pushed down to nodes 1, 2, 3
--|   SQL: DELETE FROM tag WHERE CAST('(' || CAST((CAST(CAST(ctid AS pg_catalog.text) AS pg_catalog.point))[0] AS bigint) * 32 + shardfold.bucket("tag"."owner") / 128 || ',' || CAST((CAST(CAST(ctid AS pg_catalog.text) AS pg_catalog.point))[1] AS int) + shardfold.bucket("tag"."owner") % 128 * 512 || ')' AS tid) NOT IN ( SELECT CAST(c0 AS tid) AS "min" FROM unnest(CAST($1 AS tid[])) shardfold_stage (c0) )
DELETE FROM tag a USING tag b WHERE a.ctid < b.ctid AND a.word = b.word;
--| Stage $1..$3: tag is not joined to the rest on its shard key
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "b"."owner", "b"."word", "b"."ctid" FROM tag b
--| Pushed down to nodes 1, 2, 3
--|   SQL: DELETE FROM tag a USING (SELECT CAST(c0 AS integer) AS "owner", CAST(c1 AS text) AS "word", CAST(c2 AS tid) AS "ctid" FROM unnest(CAST($1 AS integer[]), CAST($2 AS text[]), CAST($3 AS tid[])) shardfold_stage (c0, c1, c2)) AS "b" WHERE CAST('(' || CAST((CAST(CAST(a.ctid AS pg_catalog.text) AS pg_catalog.point))[0] AS bigint) * 32 + shardfold.bucket("a"."owner") / 128 || ',' || CAST((CAST(CAST(a.ctid AS pg_catalog.text) AS pg_catalog.point))[1] AS int) + shardfold.bucket("a"."owner") % 128 * 512 || ')' AS tid) < CAST('(' || CAST((CAST(CAST(b.ctid AS pg_catalog.text) AS pg_catalog.point))[0] AS bigint) * 32 + shardfold.bucket("b"."owner") / 128 || ',' || CAST((CAST(CAST(b.ctid AS pg_catalog.text) AS pg_catalog.point))[1] AS int) + shardfold.bucket("b"."owner") % 128 * 512 || ')' AS tid) AND a.word = b.word
SELECT word, count(*) FROM tag GROUP BY 1 ORDER BY 1;
--| Stage $1..$2: it does not group by the shard key, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT word, count(*) FROM tag GROUP BY 1
--| On home
--|   SQL: SELECT "#"."#0" AS "word", CAST(coalesce(sum("#"."#1"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS text) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS text[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "#" GROUP BY "#"."#0" ORDER BY 1

-- An address alone names no row
DELETE FROM tag WHERE ctid = '(0,1)';
--| Refused: a ctid of sharded table tag names a row on each node
--|   Hint: Also give the row's shard key, or use its primary key.
DELETE FROM tag WHERE ctid IN (SELECT unnest('{"(0,1)"}'::tid[]));
--| Refused: a ctid of sharded table tag names a row on each node
--|   Hint: Also give the row's shard key, or use its primary key.
SELECT count(*) FROM tag WHERE ctid = '(9,9)' AND owner = 1 OR ctid = '(9,9)' AND owner = 2;
--| Stage $1: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 2, 3
--|       SQL: (the statement)
--| On home
--|   SQL: SELECT CAST(coalesce(sum("#"."#0"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS bigint) AS "#0" FROM unnest(CAST($1 AS bigint[])) shardfold_stage (c0)) AS "#"
