-- With array_nulls off, the word NULL in an array's text is a string.
CREATE TABLE tag (id int, label text);
SELECT create_distributed_table('tag', 'id');
INSERT INTO tag SELECT n, CASE WHEN n % 2 = 0 THEN 'even' END FROM generate_series(1, 8) n;

-- case: refused-while-it-is-off
SET array_nulls = off;
-- fails: 0A001 array_nulls
-- plain: nothing
SELECT label, count(*) FROM tag GROUP BY 1 ORDER BY 1;
RESET array_nulls;
SELECT label, count(*) FROM tag GROUP BY 1 ORDER BY 1;
