-- The names of the types that hold xml at any depth, those of relations among them, and of the functions that return one.
WITH RECURSIVE part (whole, type) AS MATERIALIZED (
    SELECT oid, greatest(typelem, typbasetype) FROM pg_type WHERE oid >= 16384 AND typrelid = 0
    UNION ALL
    SELECT reltype, atttypid FROM pg_attribute JOIN pg_class c ON c.oid = attrelid
    WHERE attrelid >= 16384 AND attnum > 0 AND (atttypid IN (142, 143) OR atttypid >= 16384)
), holder (type) AS (
    VALUES (142::oid), (143::oid) UNION SELECT whole FROM holder JOIN part USING (type)
)
SELECT typname FROM pg_type WHERE oid = ANY (ARRAY(TABLE holder))
UNION
SELECT proname FROM pg_proc WHERE oid >= 16384 AND (proallargtypes || prorettype) && ARRAY(TABLE holder)
