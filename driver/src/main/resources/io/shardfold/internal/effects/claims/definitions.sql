-- One row for each key column of some claimed indexes. PostgreSQL 14 has no column indnullsnotdistinct.
SELECT x.key_id, coalesce((pg_catalog.to_jsonb(i) ->> 'indnullsnotdistinct')::boolean, false) AS nulls_equal,
       pg_catalog.concat(i.indexprs, i.indpred) LIKE '%:varattno 0 %' AS reads_whole_row,
       shardfold.index_predicate(x.index) AS predicate, p.*
FROM shardfold.claimed_indexes x
JOIN pg_catalog.pg_index i ON i.indexrelid = x.index,
     shardfold.index_parts(x.index) WITH ORDINALITY p
WHERE x.key_id = ANY (?::int8[])
ORDER BY x.key_id, p.ordinality
