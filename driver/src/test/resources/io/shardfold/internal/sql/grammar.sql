-- One statement a line, all valid on PostgreSQL 18. A line that starts with a version needs that version.
SELECT
SELECT FROM t
SELECT ALL a, t.*, s.t.b AS select, a desc, a and, 1 "x y" FROM ONLY (s.t), u * x (c, d)
SELECT DISTINCT ON (a, b) a INTO TEMP TABLE copied FROM t WHERE a > 0 GROUP BY DISTINCT a HAVING count(*) > 1
SELECT 1 FROM t GROUP BY (), (a, b), ROLLUP (a, (b, c)), CUBE (a), GROUPING SETS (a, (), GROUPING SETS (b)), cube
SELECT a FROM t ORDER BY a DESC NULLS LAST, b USING >, c USING OPERATOR(pg_catalog.<) OFFSET 1 LIMIT ALL
SELECT a FROM t ORDER BY a OFFSET 2 ROWS FETCH NEXT (1 + 1) ROWS WITH TIES FOR NO KEY UPDATE OF t FOR KEY SHARE NOWAIT
SELECT a FROM t FOR UPDATE SKIP LOCKED FETCH FIRST ROW ONLY
SELECT a FROM t FOR READ ONLY
(TABLE t) UNION ALL (VALUES (1), (2) LIMIT 1) INTERSECT DISTINCT SELECT 3 EXCEPT TABLE ONLY u ORDER BY 1
((SELECT 1) UNION (SELECT 2) ORDER BY 1) LIMIT 1
SELECT ((SELECT 1) + 1), ((SELECT 1) UNION SELECT 2), (((SELECT 1))), ((SELECT 1), 2), (values), (SELECT ARRAY[1])[1]
WITH RECURSIVE r (n) AS NOT MATERIALIZED (SELECT 1 UNION SELECT n FROM r) SEARCH DEPTH FIRST BY n SET o CYCLE n SET c TO 1 DEFAULT 0 USING p, update AS MATERIALIZED (DELETE FROM t RETURNING *) SELECT * FROM r
WITH recursive AS (SELECT 1) (TABLE recursive)
SELECT * FROM a JOIN b LEFT OUTER JOIN c ON x ON y CROSS JOIN d NATURAL FULL JOIN e RIGHT JOIN f USING (g, h) AS j
SELECT * FROM ((SELECT 1) x INNER JOIN (a CROSS JOIN b) y (c) ON true) z, LATERAL (VALUES (1)) v, ((SELECT 2)) w
SELECT * FROM t x TABLESAMPLE system (10) REPEATABLE (1), f(1) WITH ORDINALITY g (a, n), s.f() AS (a int, b text COLLATE "C")
SELECT * FROM ROWS FROM (f() AS (a numeric(3, 1)[]), g(1)) r, current_date, CAST(1 AS int) i, coalesce(1, 2), LATERAL unnest(a) u
SELECT * FROM xmltable(XMLNAMESPACES('u' AS x, DEFAULT 'v'), '/a' PASSING BY VALUE d BY REF COLUMNS n FOR ORDINALITY, a int PATH '@a' DEFAULT 1 NOT NULL, b text) x
SELECT rank() OVER w, sum(a) FILTER (WHERE b) OVER (w ROWS BETWEEN 1 PRECEDING AND UNBOUNDED FOLLOWING EXCLUDE NO OTHERS) FROM t WINDOW w AS (PARTITION BY a ORDER BY b), v AS (GROUPS CURRENT ROW EXCLUDE TIES)
SELECT string_agg(DISTINCT a, ',' ORDER BY a), mode() WITHIN GROUP (ORDER BY a), f(x => 1, y := 2), f(1, VARIADIC z => ARRAY[2]), left(a, 1)
SELECT a IS NOT TRUE, a ISNULL, a NOTNULL, a IS UNKNOWN, a IS NOT DISTINCT FROM b, a IS DOCUMENT, a IS NOT NFKC NORMALIZED
SELECT a NOT BETWEEN SYMMETRIC 1 AND 2, a NOT ILIKE b ESCAPE '!', a NOT SIMILAR TO b, a LIKE ANY (b), a <> ALL (SELECT 1), a = SOME (b)
SELECT a IN (1, 2), (a, b) NOT IN (SELECT 1, 2), a IN ((SELECT 1), 2), EXISTS (TABLE t), ARRAY(SELECT 1), ARRAY[[1], [2]], ARRAY[]::int[]
SELECT a[1], a[:2][1:], a[:], (a).b.c, (a).*, $1.b, ROW(), ROW(1), (a, b) OVERLAPS (c, d), a COLLATE pg_catalog."C", a AT TIME ZONE 'UTC'
SELECT - a, + a, @ a, |/ a, OPERATOR(pg_catalog.-) a, a OPERATOR(s.+) b, a ?| b, a #>> b, a=-1, a<>b, a != b
SELECT CASE a WHEN 1 THEN 2 END, CASE WHEN a THEN 1 WHEN b THEN 2 ELSE 3 END, nullif(a, b), greatest(a), grouping(a), TREAT(a AS int)
SELECT a::double precision, a::national character varying(3), a::timestamp(3) with time zone[], a::s."T"(1, 2) ARRAY[3], a::interval day to second(2), a::bit varying
SELECT date '2000-01-01', time(1) without time zone '1:00', interval '1' year to month, interval(2) '1', s.t 'x', numeric(3) '1', N'x', B'01', X'ff', double precision '1'
SELECT current_timestamp(3), localtime, current_schema, current_schema(), user, session_user, COLLATION FOR (a), time, interval, row, exists, position
SELECT extract(year FROM a), extract('day' FROM a), position(a || b IN c), overlay(a PLACING b FROM 1 FOR 2), normalize(a, NFC), normalize(a)
SELECT substring(a FOR 1 FROM 2), substring(a SIMILAR b ESCAPE c), substring(a, 1), trim(a), trim(LEADING FROM a), trim(BOTH 'x' FROM a), trim(a, b)
SELECT xmlelement(NAME a, xmlattributes(b AS c, d), e), xmlforest(a AS b), xmlconcat(a, b), xmlpi(NAME php, 'x'), xmlexists('/a' PASSING BY REF b)
SELECT xmlparse(DOCUMENT a STRIP WHITESPACE), xmlroot(a, VERSION NO VALUE, STANDALONE YES), xmlserialize(CONTENT a AS varchar(9))
16 SELECT 0x1F, 1_000.5, system_user, xmlserialize(DOCUMENT a AS text NO INDENT), a IS JSON OBJECT WITH UNIQUE KEYS FROM (SELECT 1)
16 SELECT json_object('a': 1, b VALUE c FORMAT JSON ABSENT ON NULL WITHOUT UNIQUE RETURNING jsonb), json_object(RETURNING text), json_object(a, b)
16 SELECT json_array(), json_array(1, a NULL ON NULL), json_array(SELECT 1 FROM t RETURNING jsonb), json_array((SELECT 1)), json_objectagg(a: b) OVER (), json_arrayagg(a ORDER BY b RETURNING bytea FORMAT JSON ENCODING UTF8)
17 SELECT a AT LOCAL, json(a WITH UNIQUE KEYS), json_scalar(a), json_serialize(a RETURNING text), json_exists(a, '$' PASSING 1 AS x, b AS y UNKNOWN ON ERROR)
17 SELECT json_value(a, '$' RETURNING int DEFAULT 1 ON EMPTY ERROR ON ERROR), json_query(a, '$' WITH CONDITIONAL ARRAY WRAPPER KEEP QUOTES ON SCALAR STRING EMPTY OBJECT ON EMPTY)
17 SELECT * FROM json_table(a, '$' AS p PASSING 1 AS x COLUMNS (n FOR ORDINALITY, b int EXISTS PATH '$.b', NESTED PATH '$.c' AS q COLUMNS (d text FORMAT JSON OMIT QUOTES, nested int)) ERROR ON ERROR) j
INSERT INTO t DEFAULT VALUES RETURNING *
INSERT INTO s.t AS x (a, b[1], c.d) OVERRIDING SYSTEM VALUE VALUES (1, DEFAULT, 2) ON CONFLICT DO NOTHING
INSERT INTO t (SELECT 1) ON CONFLICT (a, lower(b) COLLATE "C" text_ops, (a + 1)) WHERE c DO UPDATE SET (a, b) = (SELECT 1, 2), c[1] = DEFAULT WHERE t.a > 0 RETURNING a b
WITH x AS (SELECT 1) INSERT INTO t (values) WITH y AS (SELECT 2) SELECT * FROM x JOIN y ON true ON CONFLICT ON CONSTRAINT k DO NOTHING
UPDATE ONLY t x SET set = 1, (a, b) = ROW(1, DEFAULT) FROM u JOIN v USING (a) WHERE x.a = u.a RETURNING x.*
UPDATE t SET a = 1 WHERE CURRENT OF c
DELETE FROM t AS x USING u, v WHERE a RETURNING 1
15 MERGE INTO t x USING u JOIN v ON a ON b WHEN MATCHED AND c THEN UPDATE SET a = 1 WHEN MATCHED THEN DELETE WHEN NOT MATCHED AND d THEN INSERT (a) OVERRIDING USER VALUE VALUES (1) WHEN NOT MATCHED THEN INSERT DEFAULT VALUES
17 MERGE INTO t USING (SELECT 1) s ON true WHEN NOT MATCHED BY SOURCE THEN DO NOTHING WHEN NOT MATCHED BY TARGET THEN DO NOTHING RETURNING merge_action(), *
18 UPDATE t SET a = 1 RETURNING WITH (OLD AS o, NEW AS n) o.a, n.a
