-- TPC-H with every large table on a key of its own. The test loads the tables.
DO $$
DECLARE
    command text;
BEGIN
    FOR command IN SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname)
                   FROM pg_constraint WHERE contype = 'f' AND connamespace = 'public'::regnamespace LOOP
        EXECUTE command;
    END LOOP;
END $$;
SELECT create_reference_table('nation');
SELECT create_distributed_table('customer', 'c_custkey');
SELECT create_distributed_table('supplier', 's_suppkey');
SELECT create_distributed_table('part', 'p_partkey');
SELECT create_distributed_table('partsupp', 'ps_partkey');
SELECT create_distributed_table('orders', 'o_orderkey');
SELECT create_distributed_table('lineitem', 'l_orderkey');
ANALYZE;

-- Query 1
SELECT l_returnflag, l_linestatus, sum(l_quantity) AS sum_qty, sum(l_extendedprice) AS sum_base_price, sum(l_extendedprice * (1 - l_discount)) AS sum_disc_price, sum(l_extendedprice * (1 - l_discount) * (1 + l_tax)) AS sum_charge, avg(l_quantity) AS avg_qty, avg(l_extendedprice) AS avg_price, avg(l_discount) AS avg_disc, count(*) AS count_order FROM lineitem WHERE l_shipdate <= DATE '1998-12-01' - INTERVAL '90' DAY GROUP BY l_returnflag, l_linestatus ORDER BY l_returnflag, l_linestatus;
--| Stage $1..$10: it does not group by the shard key, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT l_returnflag, l_linestatus, sum(l_quantity), sum(l_extendedprice), sum(l_extendedprice * (1 - l_discount)), sum(l_extendedprice * (1 - l_discount) * (1 + l_tax)), count(*), sum((l_quantity)), sum((l_extendedprice)), sum((l_discount)) FROM lineitem WHERE l_shipdate <= DATE '1998-12-01' - INTERVAL '90' DAY GROUP BY 1, 2
--| On home
--|   SQL: SELECT "#"."#0" AS "l_returnflag", "#"."#1" AS "l_linestatus", CAST(sum("#"."#2") AS numeric) AS "sum_qty", CAST(sum("#"."#3") AS numeric) AS "sum_base_price", CAST(sum("#"."#4") AS numeric) AS "sum_disc_price", CAST(sum("#"."#5") AS numeric) AS "sum_charge", (sum("#"."#7") / sum("#"."#6")) AS "avg_qty", (sum("#"."#8") / sum("#"."#6")) AS "avg_price", (sum("#"."#9") / sum("#"."#6")) AS "avg_disc", CAST(coalesce(sum("#"."#6"), 0) AS bigint) AS "count_order" FROM (SELECT CAST(c0 AS text) AS "#0", CAST(c1 AS text) AS "#1", CAST(c2 AS numeric) AS "#2", CAST(c3 AS numeric) AS "#3", CAST(c4 AS numeric) AS "#4", CAST(c5 AS numeric) AS "#5", CAST(c6 AS bigint) AS "#6", CAST(c7 AS numeric) AS "#7", CAST(c8 AS numeric) AS "#8", CAST(c9 AS numeric) AS "#9" FROM unnest(CAST($1 AS text[]), CAST($2 AS text[]), CAST($3 AS numeric[]), CAST($4 AS numeric[]), CAST($5 AS numeric[]), CAST($6 AS numeric[]), CAST($7 AS bigint[]), CAST($8 AS numeric[]), CAST($9 AS numeric[]), CAST($10 AS numeric[])) shardfold_stage (c0, c1, c2, c3, c4, c5, c6, c7, c8, c9)) AS "#" GROUP BY "#"."#0" , "#"."#1" ORDER BY l_returnflag, l_linestatus

-- Query 2
SELECT s_acctbal, s_name, n_name, p_partkey, p_mfgr, s_address, s_phone, s_comment FROM part, supplier, partsupp, nation, region WHERE p_partkey = ps_partkey AND s_suppkey = ps_suppkey AND p_size = 15 AND p_type LIKE '%BRASS' AND s_nationkey = n_nationkey AND n_regionkey = r_regionkey AND r_name = 'EUROPE' AND ps_supplycost = (SELECT min(ps_supplycost) FROM partsupp, supplier, nation, region WHERE p_partkey = ps_partkey AND s_suppkey = ps_suppkey AND s_nationkey = n_nationkey AND n_regionkey = r_regionkey AND r_name = 'EUROPE') ORDER BY s_acctbal DESC, n_name, s_name, p_partkey LIMIT 100;
--| Stage $1: the few rows of region tell which rows of nation are needed
--|     On home
--|       SQL: SELECT "region"."r_regionkey" FROM region WHERE (r_name = 'EUROPE')
--| Stage $2..$4: the few rows of nation tell which rows of supplier are needed
--|     On home
--|       SQL: SELECT "nation"."n_nationkey", "nation"."n_name", "nation"."n_regionkey" FROM nation WHERE (("nation"."n_regionkey") IN (SELECT CAST(c0 AS bigint) AS "r_regionkey" FROM unnest(CAST($1 AS bigint[])) shardfold_stage (c0)))
--| Stage $5: it aggregates over all rows
--|     Stage $5: the few rows of region tell which rows of nation are needed
--|         On home
--|           SQL: SELECT "region"."r_regionkey" FROM region WHERE (r_name = 'EUROPE')
--|     Stage $6..$7: the few rows of nation tell which rows of supplier are needed
--|         On home
--|           SQL: SELECT "nation"."n_nationkey", "nation"."n_regionkey" FROM nation WHERE (("nation"."n_regionkey") IN (SELECT CAST(c0 AS bigint) AS "r_regionkey" FROM unnest(CAST($5 AS bigint[])) shardfold_stage (c0)))
--|     Stage $8..$9: supplier is not joined to the rest on its shard key
--|         Pushed down to nodes 1, 2, 3
--|           SQL: SELECT "supplier"."s_suppkey", "supplier"."s_nationkey" FROM supplier WHERE (("supplier"."s_nationkey") IN (SELECT CAST(c0 AS bigint) AS "n_nationkey" FROM unnest(CAST($6 AS bigint[])) shardfold_stage (c0)))
--|     Stage $10..$11: it aggregates over all rows
--|         Pushed down to nodes 1, 2, 3
--|           SQL: SELECT key, value FROM (SELECT CAST(ROW(ps_partkey) AS text), ARRAY[CAST(min(ps_supplycost) AS text)] FROM partsupp, (SELECT CAST(c0 AS bigint) AS "s_suppkey", CAST(c1 AS bigint) AS "s_nationkey" FROM unnest(CAST($8 AS bigint[]), CAST($9 AS bigint[])) shardfold_stage (c0, c1)) AS "supplier" , (SELECT CAST(c0 AS bigint) AS "n_nationkey", CAST(c1 AS bigint) AS "n_regionkey" FROM unnest(CAST($6 AS bigint[]), CAST($7 AS bigint[])) shardfold_stage (c0, c1)) AS "nation" , (SELECT CAST(c0 AS bigint) AS "r_regionkey" FROM unnest(CAST($5 AS bigint[])) shardfold_stage (c0)) AS "region" WHERE ((ps_partkey IS NOT NULL AND (s_suppkey = ps_suppkey) AND (s_nationkey = n_nationkey) AND (n_regionkey = r_regionkey) AND ( true )) AND true ) AND true GROUP BY ps_partkey) AS groups (key, value)
--|     On home
--|       SQL: SELECT jsonb_object_agg( "#"."#0" , "#"."#1" ) AS "jsonb_object_agg" FROM (SELECT CAST(c0 AS text) AS "#0", CAST(shardfold.text_as(c1, CAST(NULL AS text[])) AS text[]) AS "#1" FROM unnest(CAST($10 AS text[]), CAST($11 AS text[])) shardfold_stage (c0, c1)) AS "#"
--| Stage $6..$12: supplier is not joined to the rest on its shard key
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "supplier"."s_suppkey", "supplier"."s_name", "supplier"."s_address", "supplier"."s_nationkey", "supplier"."s_phone", "supplier"."s_acctbal", "supplier"."s_comment" FROM supplier WHERE (("supplier"."s_nationkey") IN (SELECT CAST(c0 AS bigint) AS "n_nationkey" FROM unnest(CAST($2 AS bigint[])) shardfold_stage (c0)))
--| Stage $13..$20: home sorts and limits the rows of all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT s_acctbal, s_name, n_name, p_partkey, p_mfgr, s_address, s_phone, s_comment FROM part, (SELECT CAST(c0 AS bigint) AS "s_suppkey", CAST(c1 AS text) AS "s_name", CAST(c2 AS text) AS "s_address", CAST(c3 AS bigint) AS "s_nationkey", CAST(c4 AS text) AS "s_phone", CAST(c5 AS numeric(15,2)) AS "s_acctbal", CAST(c6 AS text) AS "s_comment" FROM unnest(CAST($6 AS bigint[]), CAST($7 AS text[]), CAST($8 AS text[]), CAST($9 AS bigint[]), CAST($10 AS text[]), CAST($11 AS numeric[]), CAST($12 AS text[])) shardfold_stage (c0, c1, c2, c3, c4, c5, c6)) AS "supplier" , partsupp, (SELECT CAST(c0 AS bigint) AS "n_nationkey", CAST(c1 AS text) AS "n_name", CAST(c2 AS bigint) AS "n_regionkey" FROM unnest(CAST($2 AS bigint[]), CAST($3 AS text[]), CAST($4 AS bigint[])) shardfold_stage (c0, c1, c2)) AS "nation" , (SELECT CAST(c0 AS bigint) AS "r_regionkey" FROM unnest(CAST($1 AS bigint[])) shardfold_stage (c0)) AS "region" WHERE ((p_partkey = ps_partkey AND s_suppkey = ps_suppkey AND p_size = 15 AND p_type LIKE '%BRASS' AND s_nationkey = n_nationkey AND n_regionkey = r_regionkey AND true AND ps_supplycost = (SELECT CAST(pg_catalog.numeric_in(pg_catalog.textout("#found" ->> 0), 0, -1) AS numeric) AS "min" FROM (SELECT ( SELECT CAST(c0 AS jsonb) AS "jsonb_object_agg" FROM unnest(CAST($5 AS jsonb[])) shardfold_stage (c0) ) -> CAST(ROW(p_partkey) AS text) OFFSET 0) AS "#found" ("#found") )) AND true ) AND true ORDER BY s_acctbal DESC, n_name, s_name, p_partkey LIMIT 100
--| On home
--|   SQL: SELECT "#"."#0" AS "s_acctbal", "#"."#1" AS "s_name", "#"."#2" AS "n_name", "#"."#3" AS "p_partkey", "#"."#4" AS "p_mfgr", "#"."#5" AS "s_address", "#"."#6" AS "s_phone", "#"."#7" AS "s_comment" FROM (SELECT CAST(c0 AS numeric(15,2)) AS "#0", CAST(c1 AS text) AS "#1", CAST(c2 AS text) AS "#2", CAST(c3 AS bigint) AS "#3", CAST(c4 AS text) AS "#4", CAST(c5 AS text) AS "#5", CAST(c6 AS text) AS "#6", CAST(c7 AS text) AS "#7" FROM unnest(CAST($13 AS numeric[]), CAST($14 AS text[]), CAST($15 AS text[]), CAST($16 AS bigint[]), CAST($17 AS text[]), CAST($18 AS text[]), CAST($19 AS text[]), CAST($20 AS text[])) shardfold_stage (c0, c1, c2, c3, c4, c5, c6, c7)) AS "#" ORDER BY "#"."#0" DESC, "#"."#2", "#"."#1", "#"."#3" LIMIT 100

-- Query 3
SELECT l_orderkey, sum(l_extendedprice * (1 - l_discount)) AS revenue, o_orderdate, o_shippriority FROM customer, orders, lineitem WHERE c_mktsegment = 'BUILDING' AND c_custkey = o_custkey AND l_orderkey = o_orderkey AND o_orderdate < DATE '1995-03-15' AND l_shipdate > DATE '1995-03-15' GROUP BY l_orderkey, o_orderdate, o_shippriority ORDER BY revenue DESC, o_orderdate LIMIT 10;
--| Stage $1: customer is not joined to the rest on its shard key
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "customer"."c_custkey" FROM customer WHERE (c_mktsegment = 'BUILDING')
--| Stage $2..$5: home sorts and limits the rows of all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT l_orderkey, sum(l_extendedprice * (1 - l_discount)) AS revenue, o_orderdate, o_shippriority FROM (SELECT CAST(c0 AS bigint) AS "c_custkey" FROM unnest(CAST($1 AS bigint[])) shardfold_stage (c0)) AS "customer" , orders, lineitem WHERE true AND c_custkey = o_custkey AND l_orderkey = o_orderkey AND o_orderdate < DATE '1995-03-15' AND l_shipdate > DATE '1995-03-15' GROUP BY l_orderkey, o_orderdate, o_shippriority ORDER BY revenue DESC, o_orderdate LIMIT 10
--| On home
--|   SQL: SELECT "#"."#0" AS "l_orderkey", "#"."#1" AS "revenue", "#"."#2" AS "o_orderdate", "#"."#3" AS "o_shippriority" FROM (SELECT CAST(c0 AS bigint) AS "#0", CAST(c1 AS numeric) AS "#1", CAST(c2 AS date) AS "#2", CAST(c3 AS integer) AS "#3" FROM unnest(CAST($2 AS bigint[]), CAST($3 AS numeric[]), CAST($4 AS date[]), CAST($5 AS integer[])) shardfold_stage (c0, c1, c2, c3)) AS "#" ORDER BY "#"."#1" DESC, "#"."#2" LIMIT 10

-- Query 4
SELECT o_orderpriority, count(*) AS order_count FROM orders WHERE o_orderdate >= DATE '1993-07-01' AND o_orderdate < DATE '1993-07-01' + INTERVAL '3' MONTH AND EXISTS (SELECT * FROM lineitem WHERE l_orderkey = o_orderkey AND l_commitdate < l_receiptdate) GROUP BY o_orderpriority ORDER BY o_orderpriority;
--| Stage $1..$2: it does not group by the shard key, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT o_orderpriority, count(*) FROM orders WHERE o_orderdate >= DATE '1993-07-01' AND o_orderdate < DATE '1993-07-01' + INTERVAL '3' MONTH AND EXISTS (SELECT * FROM lineitem WHERE l_orderkey = o_orderkey AND l_commitdate < l_receiptdate) GROUP BY 1
--| On home
--|   SQL: SELECT "#"."#0" AS "o_orderpriority", CAST(coalesce(sum("#"."#1"), 0) AS bigint) AS "order_count" FROM (SELECT CAST(c0 AS text) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS text[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "#" GROUP BY "#"."#0" ORDER BY o_orderpriority

-- Query 5
SELECT n_name, sum(l_extendedprice * (1 - l_discount)) AS revenue FROM customer, orders, lineitem, supplier, nation, region WHERE c_custkey = o_custkey AND l_orderkey = o_orderkey AND l_suppkey = s_suppkey AND c_nationkey = s_nationkey AND s_nationkey = n_nationkey AND n_regionkey = r_regionkey AND r_name = 'ASIA' AND o_orderdate >= DATE '1994-01-01' AND o_orderdate < DATE '1994-01-01' + INTERVAL '1' YEAR GROUP BY n_name ORDER BY revenue DESC;
--| Stage $1: the few rows of region tell which rows of nation are needed
--|     On home
--|       SQL: SELECT "region"."r_regionkey" FROM region WHERE (r_name = 'ASIA')
--| Stage $2..$4: the few rows of nation tell which rows of customer are needed
--|     On home
--|       SQL: SELECT "nation"."n_nationkey", "nation"."n_name", "nation"."n_regionkey" FROM nation WHERE (("nation"."n_regionkey") IN (SELECT CAST(c0 AS bigint) AS "r_regionkey" FROM unnest(CAST($1 AS bigint[])) shardfold_stage (c0)))
--| Stage $5..$6: customer is not joined to the rest on its shard key
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "customer"."c_custkey", "customer"."c_nationkey" FROM customer WHERE (("customer"."c_nationkey") IN (SELECT CAST(c0 AS bigint) AS "n_nationkey" FROM unnest(CAST($2 AS bigint[])) shardfold_stage (c0)))
--| Stage $7..$8: supplier is not joined to the rest on its shard key
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "supplier"."s_suppkey", "supplier"."s_nationkey" FROM supplier
--| Stage $9..$10: it does not group by the shard key, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT n_name, sum(l_extendedprice * (1 - l_discount)) FROM (SELECT CAST(c0 AS bigint) AS "c_custkey", CAST(c1 AS bigint) AS "c_nationkey" FROM unnest(CAST($5 AS bigint[]), CAST($6 AS bigint[])) shardfold_stage (c0, c1)) AS "customer" , orders, lineitem, (SELECT CAST(c0 AS bigint) AS "s_suppkey", CAST(c1 AS bigint) AS "s_nationkey" FROM unnest(CAST($7 AS bigint[]), CAST($8 AS bigint[])) shardfold_stage (c0, c1)) AS "supplier" , (SELECT CAST(c0 AS bigint) AS "n_nationkey", CAST(c1 AS text) AS "n_name", CAST(c2 AS bigint) AS "n_regionkey" FROM unnest(CAST($2 AS bigint[]), CAST($3 AS text[]), CAST($4 AS bigint[])) shardfold_stage (c0, c1, c2)) AS "nation" , (SELECT CAST(c0 AS bigint) AS "r_regionkey" FROM unnest(CAST($1 AS bigint[])) shardfold_stage (c0)) AS "region" WHERE ((c_custkey = o_custkey AND l_orderkey = o_orderkey AND l_suppkey = s_suppkey AND c_nationkey = s_nationkey AND s_nationkey = n_nationkey AND n_regionkey = r_regionkey AND true AND o_orderdate >= DATE '1994-01-01' AND o_orderdate < DATE '1994-01-01' + INTERVAL '1' YEAR) AND true ) AND true GROUP BY 1
--| On home
--|   SQL: SELECT "#"."#0" AS "n_name", CAST(sum("#"."#1") AS numeric) AS "revenue" FROM (SELECT CAST(c0 AS text) AS "#0", CAST(c1 AS numeric) AS "#1" FROM unnest(CAST($9 AS text[]), CAST($10 AS numeric[])) shardfold_stage (c0, c1)) AS "#" GROUP BY "#"."#0" ORDER BY revenue DESC

-- Query 6
SELECT sum(l_extendedprice * l_discount) AS revenue FROM lineitem WHERE l_shipdate >= DATE '1994-01-01' AND l_shipdate < DATE '1994-01-01' + INTERVAL '1' YEAR AND l_discount BETWEEN decimal '0.06' - decimal '0.01' AND decimal '0.06' + decimal '0.01' AND l_quantity < 24;
--| Stage $1..$2: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT sum(l_extendedprice * l_discount), count(*) FROM lineitem WHERE l_shipdate >= DATE '1994-01-01' AND l_shipdate < DATE '1994-01-01' + INTERVAL '1' YEAR AND l_discount BETWEEN decimal '0.06' - decimal '0.01' AND decimal '0.06' + decimal '0.01' AND l_quantity < 24
--| On home
--|   SQL: SELECT CAST(sum("#"."#0") AS numeric) AS "revenue" FROM (SELECT CAST(c0 AS numeric) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS numeric[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "#"

-- Query 7
SELECT supp_nation, cust_nation, l_year, sum(volume) AS revenue FROM (SELECT n1.n_name AS supp_nation, n2.n_name AS cust_nation, extract(YEAR FROM l_shipdate) AS l_year, l_extendedprice * (1 - l_discount) AS volume FROM supplier, lineitem, orders, customer, nation n1, nation n2 WHERE s_suppkey = l_suppkey AND o_orderkey = l_orderkey AND c_custkey = o_custkey AND s_nationkey = n1.n_nationkey AND c_nationkey = n2.n_nationkey AND ((n1.n_name = 'FRANCE' AND n2.n_name = 'GERMANY') OR (n1.n_name = 'GERMANY' AND n2.n_name = 'FRANCE')) AND l_shipdate BETWEEN DATE '1995-01-01' AND DATE '1996-12-31') AS shipping GROUP BY supp_nation, cust_nation, l_year ORDER BY supp_nation, cust_nation, l_year;
--| Stage $1..$2: the few rows of nation tell which rows of supplier are needed
--|     On home
--|       SQL: SELECT "n1"."n_nationkey", "n1"."n_name" FROM nation n1 WHERE (((n1.n_name = 'FRANCE')) OR ((n1.n_name = 'GERMANY')))
--| Stage $3..$4: the few rows of nation tell which rows of customer are needed
--|     On home
--|       SQL: SELECT "n2"."n_nationkey", "n2"."n_name" FROM nation n2 WHERE (((n2.n_name = 'GERMANY')) OR ((n2.n_name = 'FRANCE')))
--| Stage $5..$6: supplier is not joined to the rest on its shard key
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "supplier"."s_suppkey", "supplier"."s_nationkey" FROM supplier WHERE (("supplier"."s_nationkey") IN (SELECT CAST(c0 AS bigint) AS "n_nationkey" FROM unnest(CAST($1 AS bigint[])) shardfold_stage (c0)))
--| Stage $7..$8: customer is not joined to the rest on its shard key
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "customer"."c_custkey", "customer"."c_nationkey" FROM customer WHERE (("customer"."c_nationkey") IN (SELECT CAST(c0 AS bigint) AS "n_nationkey" FROM unnest(CAST($3 AS bigint[])) shardfold_stage (c0)))
--| Stage $9..$12: it does not group by the shard key, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT supp_nation, cust_nation, l_year, sum(volume) FROM (SELECT n1.n_name AS supp_nation, n2.n_name AS cust_nation, extract(YEAR FROM l_shipdate) AS l_year, l_extendedprice * (1 - l_discount) AS volume FROM (SELECT CAST(c0 AS bigint) AS "s_suppkey", CAST(c1 AS bigint) AS "s_nationkey" FROM unnest(CAST($5 AS bigint[]), CAST($6 AS bigint[])) shardfold_stage (c0, c1)) AS "supplier" , lineitem, orders, (SELECT CAST(c0 AS bigint) AS "c_custkey", CAST(c1 AS bigint) AS "c_nationkey" FROM unnest(CAST($7 AS bigint[]), CAST($8 AS bigint[])) shardfold_stage (c0, c1)) AS "customer" , (SELECT CAST(c0 AS bigint) AS "n_nationkey", CAST(c1 AS text) AS "n_name" FROM unnest(CAST($1 AS bigint[]), CAST($2 AS text[])) shardfold_stage (c0, c1)) AS "n1" , (SELECT CAST(c0 AS bigint) AS "n_nationkey", CAST(c1 AS text) AS "n_name" FROM unnest(CAST($3 AS bigint[]), CAST($4 AS text[])) shardfold_stage (c0, c1)) AS "n2" WHERE ((s_suppkey = l_suppkey AND o_orderkey = l_orderkey AND c_custkey = o_custkey AND s_nationkey = n1.n_nationkey AND c_nationkey = n2.n_nationkey AND ((n1.n_name = 'FRANCE' AND n2.n_name = 'GERMANY') OR (n1.n_name = 'GERMANY' AND n2.n_name = 'FRANCE')) AND l_shipdate BETWEEN DATE '1995-01-01' AND DATE '1996-12-31') AND true ) AND true ) AS shipping GROUP BY 1, 2, 3
--| On home
--|   SQL: SELECT "#"."#0" AS "supp_nation", "#"."#1" AS "cust_nation", "#"."#2" AS "l_year", CAST(sum("#"."#3") AS numeric) AS "revenue" FROM (SELECT CAST(c0 AS text) AS "#0", CAST(c1 AS text) AS "#1", CAST(c2 AS numeric) AS "#2", CAST(c3 AS numeric) AS "#3" FROM unnest(CAST($9 AS text[]), CAST($10 AS text[]), CAST($11 AS numeric[]), CAST($12 AS numeric[])) shardfold_stage (c0, c1, c2, c3)) AS "#" GROUP BY "#"."#0" , "#"."#1" , "#"."#2" ORDER BY supp_nation, cust_nation, l_year

-- Query 8
SELECT o_year, sum(CASE WHEN nation = 'BRAZIL' THEN volume ELSE 0 END) / sum(volume) AS mkt_share FROM (SELECT extract(YEAR FROM o_orderdate) AS o_year, l_extendedprice * (1 - l_discount) AS volume, n2.n_name AS nation FROM part, supplier, lineitem, orders, customer, nation n1, nation n2, region WHERE p_partkey = l_partkey AND s_suppkey = l_suppkey AND l_orderkey = o_orderkey AND o_custkey = c_custkey AND c_nationkey = n1.n_nationkey AND n1.n_regionkey = r_regionkey AND r_name = 'AMERICA' AND s_nationkey = n2.n_nationkey AND o_orderdate BETWEEN DATE '1995-01-01' AND DATE '1996-12-31' AND p_type = 'ECONOMY ANODIZED STEEL') AS all_nations GROUP BY o_year ORDER BY o_year;
--| Stage $1: the few rows of region tell which rows of nation are needed
--|     On home
--|       SQL: SELECT "region"."r_regionkey" FROM region WHERE (r_name = 'AMERICA')
--| Stage $2..$3: the few rows of nation tell which rows of customer are needed
--|     On home
--|       SQL: SELECT "n1"."n_nationkey", "n1"."n_regionkey" FROM nation n1 WHERE (("n1"."n_regionkey") IN (SELECT CAST(c0 AS bigint) AS "r_regionkey" FROM unnest(CAST($1 AS bigint[])) shardfold_stage (c0)))
--| Stage $4: part is not joined to the rest on its shard key
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "part"."p_partkey" FROM part WHERE (p_type = 'ECONOMY ANODIZED STEEL')
--| Stage $5..$6: supplier is not joined to the rest on its shard key
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "supplier"."s_suppkey", "supplier"."s_nationkey" FROM supplier
--| Stage $7..$8: customer is not joined to the rest on its shard key
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "customer"."c_custkey", "customer"."c_nationkey" FROM customer WHERE (("customer"."c_nationkey") IN (SELECT CAST(c0 AS bigint) AS "n_nationkey" FROM unnest(CAST($2 AS bigint[])) shardfold_stage (c0)))
--| Stage $9..$11: it does not group by the shard key, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT o_year, sum(CASE WHEN nation = 'BRAZIL' THEN volume ELSE 0 END), sum(volume) FROM (SELECT extract(YEAR FROM o_orderdate) AS o_year, l_extendedprice * (1 - l_discount) AS volume, n2.n_name AS nation FROM (SELECT CAST(c0 AS bigint) AS "p_partkey" FROM unnest(CAST($4 AS bigint[])) shardfold_stage (c0)) AS "part" , (SELECT CAST(c0 AS bigint) AS "s_suppkey", CAST(c1 AS bigint) AS "s_nationkey" FROM unnest(CAST($5 AS bigint[]), CAST($6 AS bigint[])) shardfold_stage (c0, c1)) AS "supplier" , lineitem, orders, (SELECT CAST(c0 AS bigint) AS "c_custkey", CAST(c1 AS bigint) AS "c_nationkey" FROM unnest(CAST($7 AS bigint[]), CAST($8 AS bigint[])) shardfold_stage (c0, c1)) AS "customer" , (SELECT CAST(c0 AS bigint) AS "n_nationkey", CAST(c1 AS bigint) AS "n_regionkey" FROM unnest(CAST($2 AS bigint[]), CAST($3 AS bigint[])) shardfold_stage (c0, c1)) AS "n1" , nation n2, (SELECT CAST(c0 AS bigint) AS "r_regionkey" FROM unnest(CAST($1 AS bigint[])) shardfold_stage (c0)) AS "region" WHERE ((p_partkey = l_partkey AND s_suppkey = l_suppkey AND l_orderkey = o_orderkey AND o_custkey = c_custkey AND c_nationkey = n1.n_nationkey AND n1.n_regionkey = r_regionkey AND true AND s_nationkey = n2.n_nationkey AND o_orderdate BETWEEN DATE '1995-01-01' AND DATE '1996-12-31' AND true ) AND true ) AND true ) AS all_nations GROUP BY 1
--| On home
--|   SQL: SELECT "#"."#0" AS "o_year", CAST(sum("#"."#1") AS numeric) / CAST(sum("#"."#2") AS numeric) AS "mkt_share" FROM (SELECT CAST(c0 AS numeric) AS "#0", CAST(c1 AS numeric) AS "#1", CAST(c2 AS numeric) AS "#2" FROM unnest(CAST($9 AS numeric[]), CAST($10 AS numeric[]), CAST($11 AS numeric[])) shardfold_stage (c0, c1, c2)) AS "#" GROUP BY "#"."#0" ORDER BY o_year

-- Query 9
SELECT nation, o_year, sum(amount) AS sum_profit FROM (SELECT n_name AS nation, extract(YEAR FROM o_orderdate) AS o_year, l_extendedprice * (1 - l_discount) - ps_supplycost * l_quantity AS amount FROM part, supplier, lineitem, partsupp, orders, nation WHERE s_suppkey = l_suppkey AND ps_suppkey = l_suppkey AND ps_partkey = l_partkey AND p_partkey = l_partkey AND o_orderkey = l_orderkey AND s_nationkey = n_nationkey AND p_name LIKE '%green%') AS profit GROUP BY nation, o_year ORDER BY nation, o_year DESC;
--| Stage $1: the few rows of part tell which rows of lineitem are needed
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "part"."p_partkey" FROM part WHERE (p_name LIKE '%green%')
--| Stage $2..$7: the few rows of lineitem tell which rows of partsupp are needed
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "lineitem"."l_orderkey", "lineitem"."l_partkey", "lineitem"."l_suppkey", "lineitem"."l_quantity", "lineitem"."l_extendedprice", "lineitem"."l_discount" FROM lineitem WHERE (("lineitem"."l_partkey") IN (SELECT CAST(c0 AS bigint) AS "p_partkey" FROM unnest(CAST($1 AS bigint[])) shardfold_stage (c0)))
--| Stage $8..$9: supplier is not joined to the rest on its shard key
--|     Pushed down to nodes 1, 2, 3, each with its own keys of $4
--|       SQL: SELECT "supplier"."s_suppkey", "supplier"."s_nationkey" FROM supplier WHERE (("supplier"."s_suppkey") IN (SELECT CAST(c0 AS bigint) AS "l_suppkey" FROM unnest(CAST($4 AS bigint[])) shardfold_stage (c0)))
--| Stage $10..$12: partsupp is not joined to the rest on its shard key
--|     Pushed down to nodes 1, 2, 3, each with its own keys of $3
--|       SQL: SELECT "partsupp"."ps_partkey", "partsupp"."ps_suppkey", "partsupp"."ps_supplycost" FROM partsupp WHERE (("partsupp"."ps_partkey", "partsupp"."ps_suppkey") IN (SELECT CAST(c0 AS bigint) AS "l_partkey", CAST(c1 AS bigint) AS "l_suppkey" FROM unnest(CAST($3 AS bigint[]), CAST($4 AS bigint[])) shardfold_stage (c0, c1)))
--| Stage $13..$15: it does not group by the shard key, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT nation, o_year, sum(amount) FROM (SELECT n_name AS nation, extract(YEAR FROM o_orderdate) AS o_year, l_extendedprice * (1 - l_discount) - ps_supplycost * l_quantity AS amount FROM (SELECT CAST(c0 AS bigint) AS "p_partkey" FROM unnest(CAST($1 AS bigint[])) shardfold_stage (c0)) AS "part" , (SELECT CAST(c0 AS bigint) AS "s_suppkey", CAST(c1 AS bigint) AS "s_nationkey" FROM unnest(CAST($8 AS bigint[]), CAST($9 AS bigint[])) shardfold_stage (c0, c1)) AS "supplier" , (SELECT CAST(c0 AS bigint) AS "l_orderkey", CAST(c1 AS bigint) AS "l_partkey", CAST(c2 AS bigint) AS "l_suppkey", CAST(c3 AS numeric(15,2)) AS "l_quantity", CAST(c4 AS numeric(15,2)) AS "l_extendedprice", CAST(c5 AS numeric(15,2)) AS "l_discount" FROM unnest(CAST($2 AS bigint[]), CAST($3 AS bigint[]), CAST($4 AS bigint[]), CAST($5 AS numeric[]), CAST($6 AS numeric[]), CAST($7 AS numeric[])) shardfold_stage (c0, c1, c2, c3, c4, c5)) AS "lineitem" , (SELECT CAST(c0 AS bigint) AS "ps_partkey", CAST(c1 AS bigint) AS "ps_suppkey", CAST(c2 AS numeric(15,2)) AS "ps_supplycost" FROM unnest(CAST($10 AS bigint[]), CAST($11 AS bigint[]), CAST($12 AS numeric[])) shardfold_stage (c0, c1, c2)) AS "partsupp" , orders, nation WHERE ((s_suppkey = l_suppkey AND ps_suppkey = l_suppkey AND ps_partkey = l_partkey AND p_partkey = l_partkey AND o_orderkey = l_orderkey AND s_nationkey = n_nationkey AND true ) AND true ) AND true AND true AND ("orders"."o_orderkey") IN (SELECT CAST(c0 AS bigint) AS "l_orderkey" FROM unnest(CAST($2 AS bigint[])) shardfold_stage (c0)) ) AS profit GROUP BY 1, 2
--| On home
--|   SQL: SELECT "#"."#0" AS "nation", "#"."#1" AS "o_year", CAST(sum("#"."#2") AS numeric) AS "sum_profit" FROM (SELECT CAST(c0 AS text) AS "#0", CAST(c1 AS numeric) AS "#1", CAST(c2 AS numeric) AS "#2" FROM unnest(CAST($13 AS text[]), CAST($14 AS numeric[]), CAST($15 AS numeric[])) shardfold_stage (c0, c1, c2)) AS "#" GROUP BY "#"."#0" , "#"."#1" ORDER BY nation, o_year DESC

-- Query 10
SELECT c_custkey, c_name, sum(l_extendedprice * (1 - l_discount)) AS revenue, c_acctbal, n_name, c_address, c_phone, c_comment FROM customer, orders, lineitem, nation WHERE c_custkey = o_custkey AND l_orderkey = o_orderkey AND o_orderdate >= DATE '1993-10-01' AND o_orderdate < DATE '1993-10-01' + INTERVAL '3' MONTH AND l_returnflag = 'R' AND c_nationkey = n_nationkey GROUP BY c_custkey, c_name, c_acctbal, c_phone, n_name, c_address, c_comment ORDER BY revenue DESC LIMIT 20;
--| Stage $1..$7: customer is not joined to the rest on its shard key
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "customer"."c_custkey", "customer"."c_name", "customer"."c_address", "customer"."c_nationkey", "customer"."c_phone", "customer"."c_acctbal", "customer"."c_comment" FROM customer
--| Stage $8..$15: it does not group by the shard key, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT c_custkey, c_name, c_acctbal, c_phone, n_name, c_address, c_comment, sum(l_extendedprice * (1 - l_discount)) FROM (SELECT CAST(c0 AS bigint) AS "c_custkey", CAST(c1 AS text) AS "c_name", CAST(c2 AS text) AS "c_address", CAST(c3 AS bigint) AS "c_nationkey", CAST(c4 AS text) AS "c_phone", CAST(c5 AS numeric(15,2)) AS "c_acctbal", CAST(c6 AS text) AS "c_comment" FROM unnest(CAST($1 AS bigint[]), CAST($2 AS text[]), CAST($3 AS text[]), CAST($4 AS bigint[]), CAST($5 AS text[]), CAST($6 AS numeric[]), CAST($7 AS text[])) shardfold_stage (c0, c1, c2, c3, c4, c5, c6)) AS "customer" , orders, lineitem, nation WHERE c_custkey = o_custkey AND l_orderkey = o_orderkey AND o_orderdate >= DATE '1993-10-01' AND o_orderdate < DATE '1993-10-01' + INTERVAL '3' MONTH AND l_returnflag = 'R' AND c_nationkey = n_nationkey GROUP BY 1, 2, 3, 4, 5, 6, 7
--| On home
--|   SQL: SELECT "#"."#0" AS "c_custkey", "#"."#1" AS "c_name", CAST(sum("#"."#7") AS numeric) AS "revenue", "#"."#2" AS "c_acctbal", "#"."#4" AS "n_name", "#"."#5" AS "c_address", "#"."#3" AS "c_phone", "#"."#6" AS "c_comment" FROM (SELECT CAST(c0 AS bigint) AS "#0", CAST(c1 AS text) AS "#1", CAST(c2 AS numeric(15,2)) AS "#2", CAST(c3 AS text) AS "#3", CAST(c4 AS text) AS "#4", CAST(c5 AS text) AS "#5", CAST(c6 AS text) AS "#6", CAST(c7 AS numeric) AS "#7" FROM unnest(CAST($8 AS bigint[]), CAST($9 AS text[]), CAST($10 AS numeric[]), CAST($11 AS text[]), CAST($12 AS text[]), CAST($13 AS text[]), CAST($14 AS text[]), CAST($15 AS numeric[])) shardfold_stage (c0, c1, c2, c3, c4, c5, c6, c7)) AS "#" GROUP BY "#"."#0" , "#"."#1" , "#"."#2" , "#"."#3" , "#"."#4" , "#"."#5" , "#"."#6" ORDER BY revenue DESC LIMIT 20

-- Query 11
SELECT ps_partkey, sum(ps_supplycost * ps_availqty) AS value FROM partsupp, supplier, nation WHERE ps_suppkey = s_suppkey AND s_nationkey = n_nationkey AND n_name = 'GERMANY' GROUP BY ps_partkey HAVING sum(ps_supplycost * ps_availqty) > (SELECT sum(ps_supplycost * ps_availqty) * 0.0001 FROM partsupp, supplier, nation WHERE ps_suppkey = s_suppkey AND s_nationkey = n_nationkey AND n_name = 'GERMANY') ORDER BY value DESC;
--| Stage $1: the few rows of nation tell which rows of supplier are needed
--|     On home
--|       SQL: SELECT "nation"."n_nationkey" FROM nation WHERE (n_name = 'GERMANY')
--| Stage $2: it aggregates over all rows
--|     Stage $2: the few rows of nation tell which rows of supplier are needed
--|         On home
--|           SQL: SELECT "nation"."n_nationkey" FROM nation WHERE (n_name = 'GERMANY')
--|     Stage $3..$4: supplier is not joined to the rest on its shard key
--|         Pushed down to nodes 1, 2, 3
--|           SQL: SELECT "supplier"."s_suppkey", "supplier"."s_nationkey" FROM supplier WHERE (("supplier"."s_nationkey") IN (SELECT CAST(c0 AS bigint) AS "n_nationkey" FROM unnest(CAST($2 AS bigint[])) shardfold_stage (c0)))
--|     Stage $5..$6: it aggregates over all rows, so home combines the nodes' partial aggregates
--|         Pushed down to nodes 1, 2, 3
--|           SQL: SELECT sum(ps_supplycost * ps_availqty), count(*) FROM partsupp, (SELECT CAST(c0 AS bigint) AS "s_suppkey", CAST(c1 AS bigint) AS "s_nationkey" FROM unnest(CAST($3 AS bigint[]), CAST($4 AS bigint[])) shardfold_stage (c0, c1)) AS "supplier" , (SELECT CAST(c0 AS bigint) AS "n_nationkey" FROM unnest(CAST($2 AS bigint[])) shardfold_stage (c0)) AS "nation" WHERE (ps_suppkey = s_suppkey AND s_nationkey = n_nationkey AND true ) AND true
--|     On home
--|       SQL: SELECT CAST(sum("#"."#0") AS numeric) * 0.0001 AS "?column?" FROM (SELECT CAST(c0 AS numeric) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($5 AS numeric[]), CAST($6 AS bigint[])) shardfold_stage (c0, c1)) AS "#"
--| Stage $3..$4: supplier is not joined to the rest on its shard key
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "supplier"."s_suppkey", "supplier"."s_nationkey" FROM supplier WHERE (("supplier"."s_nationkey") IN (SELECT CAST(c0 AS bigint) AS "n_nationkey" FROM unnest(CAST($1 AS bigint[])) shardfold_stage (c0)))
--| Stage $5..$6: home sorts and limits the rows of all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT ps_partkey, sum(ps_supplycost * ps_availqty) AS value FROM partsupp, (SELECT CAST(c0 AS bigint) AS "s_suppkey", CAST(c1 AS bigint) AS "s_nationkey" FROM unnest(CAST($3 AS bigint[]), CAST($4 AS bigint[])) shardfold_stage (c0, c1)) AS "supplier" , (SELECT CAST(c0 AS bigint) AS "n_nationkey" FROM unnest(CAST($1 AS bigint[])) shardfold_stage (c0)) AS "nation" WHERE (ps_suppkey = s_suppkey AND s_nationkey = n_nationkey AND true ) AND true GROUP BY ps_partkey HAVING sum(ps_supplycost * ps_availqty) > ( SELECT CAST(c0 AS numeric) AS "?column?" FROM unnest(CAST($2 AS numeric[])) shardfold_stage (c0) ) ORDER BY value DESC
--| On home
--|   SQL: SELECT "#"."#0" AS "ps_partkey", "#"."#1" AS "value" FROM (SELECT CAST(c0 AS bigint) AS "#0", CAST(c1 AS numeric) AS "#1" FROM unnest(CAST($5 AS bigint[]), CAST($6 AS numeric[])) shardfold_stage (c0, c1)) AS "#" ORDER BY "#"."#1" DESC

-- Query 12
SELECT l_shipmode, sum(CASE WHEN o_orderpriority = '1-URGENT' OR o_orderpriority = '2-HIGH' THEN 1 ELSE 0 END) AS high_line_count, sum(CASE WHEN o_orderpriority <> '1-URGENT' AND o_orderpriority <> '2-HIGH' THEN 1 ELSE 0 END) AS low_line_count FROM orders, lineitem WHERE o_orderkey = l_orderkey AND l_shipmode IN ('MAIL', 'SHIP') AND l_commitdate < l_receiptdate AND l_shipdate < l_commitdate AND l_receiptdate >= DATE '1994-01-01' AND l_receiptdate < DATE '1994-01-01' + INTERVAL '1' YEAR GROUP BY l_shipmode ORDER BY l_shipmode;
--| Stage $1..$3: it does not group by the shard key, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT l_shipmode, sum(CASE WHEN o_orderpriority = '1-URGENT' OR o_orderpriority = '2-HIGH' THEN 1 ELSE 0 END), sum(CASE WHEN o_orderpriority <> '1-URGENT' AND o_orderpriority <> '2-HIGH' THEN 1 ELSE 0 END) FROM orders, lineitem WHERE o_orderkey = l_orderkey AND l_shipmode IN ('MAIL', 'SHIP') AND l_commitdate < l_receiptdate AND l_shipdate < l_commitdate AND l_receiptdate >= DATE '1994-01-01' AND l_receiptdate < DATE '1994-01-01' + INTERVAL '1' YEAR GROUP BY 1
--| On home
--|   SQL: SELECT "#"."#0" AS "l_shipmode", CAST(sum("#"."#1") AS bigint) AS "high_line_count", CAST(sum("#"."#2") AS bigint) AS "low_line_count" FROM (SELECT CAST(c0 AS text) AS "#0", CAST(c1 AS bigint) AS "#1", CAST(c2 AS bigint) AS "#2" FROM unnest(CAST($1 AS text[]), CAST($2 AS bigint[]), CAST($3 AS bigint[])) shardfold_stage (c0, c1, c2)) AS "#" GROUP BY "#"."#0" ORDER BY l_shipmode

-- Query 13
SELECT c_count, count(*) AS custdist FROM (SELECT c_custkey, count(o_orderkey) FROM customer LEFT OUTER JOIN orders ON c_custkey = o_custkey AND o_comment NOT LIKE '%special%requests%' GROUP BY c_custkey) AS c_orders (c_custkey, c_count) GROUP BY c_count ORDER BY custdist DESC, c_count DESC;
--| Stage $1..$2: orders is not joined to the rest on its shard key, so it is grouped before it travels
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "orders"."o_custkey", count(o_orderkey) FROM orders WHERE (o_comment NOT LIKE '%special%requests%') GROUP BY "orders"."o_custkey"
--| Stage $3..$4: it does not group by the shard key, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3, each with its own keys of $1
--|       SQL: SELECT c_count, count(*) FROM (SELECT c_custkey, CAST(coalesce(sum("orders"."#partial 1"), 0) AS bigint) AS "count" FROM customer LEFT OUTER JOIN (SELECT CAST(c0 AS bigint) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS bigint[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "orders" ("o_custkey", "#partial 1") ON c_custkey = o_custkey AND true GROUP BY c_custkey) AS c_orders (c_custkey, c_count) GROUP BY 1
--| On home
--|   SQL: SELECT "#"."#0" AS "c_count", CAST(coalesce(sum("#"."#1"), 0) AS bigint) AS "custdist" FROM (SELECT CAST(c0 AS bigint) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($3 AS bigint[]), CAST($4 AS bigint[])) shardfold_stage (c0, c1)) AS "#" GROUP BY "#"."#0" ORDER BY custdist DESC, c_count DESC

-- Query 14
SELECT 100.00 * sum(CASE WHEN p_type LIKE 'PROMO%' THEN l_extendedprice * (1 - l_discount) ELSE 0 END) / sum(l_extendedprice * (1 - l_discount)) AS promo_revenue FROM lineitem, part WHERE l_partkey = p_partkey AND l_shipdate >= DATE '1995-09-01' AND l_shipdate < DATE '1995-09-01' + INTERVAL '1' MONTH;
--| Stage $1..$2: part is not joined to the rest on its shard key
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "part"."p_partkey", "part"."p_type" FROM part
--| Stage $3..$5: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT sum(CASE WHEN p_type LIKE 'PROMO%' THEN l_extendedprice * (1 - l_discount) ELSE 0 END), sum(l_extendedprice * (1 - l_discount)), count(*) FROM lineitem, (SELECT CAST(c0 AS bigint) AS "p_partkey", CAST(c1 AS text) AS "p_type" FROM unnest(CAST($1 AS bigint[]), CAST($2 AS text[])) shardfold_stage (c0, c1)) AS "part" WHERE l_partkey = p_partkey AND l_shipdate >= DATE '1995-09-01' AND l_shipdate < DATE '1995-09-01' + INTERVAL '1' MONTH
--| On home
--|   SQL: SELECT 100.00 * CAST(sum("#"."#0") AS numeric) / CAST(sum("#"."#1") AS numeric) AS "promo_revenue" FROM (SELECT CAST(c0 AS numeric) AS "#0", CAST(c1 AS numeric) AS "#1", CAST(c2 AS bigint) AS "#2" FROM unnest(CAST($3 AS numeric[]), CAST($4 AS numeric[]), CAST($5 AS bigint[])) shardfold_stage (c0, c1, c2)) AS "#"

-- Query 15
SELECT s_suppkey, s_name, s_address, s_phone, total_revenue FROM supplier, revenue WHERE s_suppkey = supplier_no AND total_revenue = (SELECT max(total_revenue) FROM revenue) ORDER BY s_suppkey;
--| Stage $1..$2: it does not group by the shard key
--|     Stage $1..$2: it does not group by the shard key, so home combines the nodes' partial aggregates
--|         Pushed down to nodes 1, 2, 3
--|           SQL: SELECT lineitem.l_suppkey, sum((lineitem.l_extendedprice * ((1)::numeric - lineitem.l_discount))) FROM public.lineitem WHERE (lineitem.l_shipdate >= '1996-01-01'::date) AND (lineitem.l_shipdate < ('1996-01-01'::date + '3 mons'::interval month)) GROUP BY 1
--|     On home
--|       SQL: SELECT "#"."#0" AS "supplier_no", CAST(sum("#"."#1") AS numeric) AS "total_revenue" FROM (SELECT CAST(c0 AS bigint) AS "#0", CAST(c1 AS numeric) AS "#1" FROM unnest(CAST($1 AS bigint[]), CAST($2 AS numeric[])) shardfold_stage (c0, c1)) AS "#" GROUP BY "#"."#0"
--| Stage $3: lineitem is not joined to the rest on its shard key
--|     Stage $3..$4: it does not group by the shard key
--|         Stage $3..$4: it does not group by the shard key, so home combines the nodes' partial aggregates
--|             Pushed down to nodes 1, 2, 3
--|               SQL: SELECT lineitem.l_suppkey, sum((lineitem.l_extendedprice * ((1)::numeric - lineitem.l_discount))) FROM public.lineitem WHERE (lineitem.l_shipdate >= '1996-01-01'::date) AND (lineitem.l_shipdate < ('1996-01-01'::date + '3 mons'::interval month)) GROUP BY 1
--|         On home
--|           SQL: SELECT "#"."#0" AS "supplier_no", CAST(sum("#"."#1") AS numeric) AS "total_revenue" FROM (SELECT CAST(c0 AS bigint) AS "#0", CAST(c1 AS numeric) AS "#1" FROM unnest(CAST($3 AS bigint[]), CAST($4 AS numeric[])) shardfold_stage (c0, c1)) AS "#" GROUP BY "#"."#0"
--|     On home
--|       SQL: SELECT max(total_revenue) FROM ( SELECT CAST(c0 AS bigint) AS "supplier_no", CAST(c1 AS numeric) AS "total_revenue" FROM unnest(CAST($3 AS bigint[]), CAST($4 AS numeric[])) shardfold_stage (c0, c1) ) AS "revenue" ("supplier_no", "total_revenue")
--| Pushed down to nodes 1, 2, 3, each with its own keys of $1, merged in order
--|   SQL: SELECT s_suppkey, s_name, s_address, s_phone, total_revenue FROM supplier, ( SELECT CAST(c0 AS bigint) AS "supplier_no", CAST(c1 AS numeric) AS "total_revenue" FROM unnest(CAST($1 AS bigint[]), CAST($2 AS numeric[])) shardfold_stage (c0, c1) ) AS "revenue" ("supplier_no", "total_revenue") WHERE s_suppkey = supplier_no AND total_revenue = ( SELECT CAST(c0 AS numeric) AS "max" FROM unnest(CAST($3 AS numeric[])) shardfold_stage (c0) ) ORDER BY s_suppkey

-- Query 16
SELECT p_brand, p_type, p_size, count(DISTINCT ps_suppkey) AS supplier_cnt FROM partsupp, part WHERE p_partkey = ps_partkey AND p_brand <> 'Brand#45' AND p_type NOT LIKE 'MEDIUM POLISHED%' AND p_size IN (49, 14, 23, 45, 19, 3, 36, 9) AND ps_suppkey NOT IN (SELECT s_suppkey FROM supplier WHERE s_comment LIKE '%Customer%Complaints%') GROUP BY p_brand, p_type, p_size ORDER BY supplier_cnt DESC, p_brand, p_type, p_size;
--| Stage $1: supplier is not joined to the rest on its shard key
--|     Constraint: supplier_pkey makes DISTINCT redundant
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT s_suppkey FROM supplier WHERE s_comment LIKE '%Customer%Complaints%'
--| Stage $2..$5: it does not group by the shard key, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT p_brand, p_type, p_size, ps_suppkey FROM partsupp, part WHERE p_partkey = ps_partkey AND p_brand <> 'Brand#45' AND p_type NOT LIKE 'MEDIUM POLISHED%' AND p_size IN (49, 14, 23, 45, 19, 3, 36, 9) AND ps_suppkey NOT IN ( SELECT CAST(c0 AS bigint) AS "s_suppkey" FROM unnest(CAST($1 AS bigint[])) shardfold_stage (c0) ) GROUP BY 1, 2, 3, 4
--| On home
--|   SQL: SELECT "#"."#0" AS "p_brand", "#"."#1" AS "p_type", "#"."#2" AS "p_size", count(DISTINCT "#"."#3" ) AS "supplier_cnt" FROM (SELECT CAST(c0 AS text) AS "#0", CAST(c1 AS text) AS "#1", CAST(c2 AS integer) AS "#2", CAST(c3 AS bigint) AS "#3" FROM unnest(CAST($2 AS text[]), CAST($3 AS text[]), CAST($4 AS integer[]), CAST($5 AS bigint[])) shardfold_stage (c0, c1, c2, c3)) AS "#" GROUP BY "#"."#0" , "#"."#1" , "#"."#2" ORDER BY supplier_cnt DESC, p_brand, p_type, p_size

-- Query 17
SELECT sum(l_extendedprice) / 7.0 AS avg_yearly FROM lineitem, part WHERE p_partkey = l_partkey AND p_brand = 'Brand#23' AND p_container = 'MED BOX' AND l_quantity < (SELECT 0.2 * avg(l_quantity) FROM lineitem WHERE l_partkey = p_partkey);
--| Stage $1: the few rows of part tell which rows of lineitem are needed
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "part"."p_partkey" FROM part WHERE (p_brand = 'Brand#23') AND (p_container = 'MED BOX')
--| Stage $2: lineitem is not joined to the rest on its shard key
--|     Stage $2..$3: it does not group by the shard key
--|         Stage $2..$4: it does not group by the shard key, so home combines the nodes' partial aggregates
--|             Pushed down to nodes 1, 2, 3
--|               SQL: SELECT l_partkey, count(*), sum((l_quantity)) FROM lineitem WHERE l_partkey IS NOT NULL AND (("lineitem"."l_partkey") IN (SELECT CAST(c0 AS bigint) AS "p_partkey" FROM unnest(CAST($1 AS bigint[])) shardfold_stage (c0))) GROUP BY 1
--|         On home
--|           SQL: SELECT CAST(ROW( "#"."#0" ) AS text) AS "row", ARRAY[CAST( (sum("#"."#2") / sum("#"."#1")) AS text)] AS "array" FROM (SELECT CAST(c0 AS bigint) AS "#0", CAST(c1 AS bigint) AS "#1", CAST(c2 AS numeric) AS "#2" FROM unnest(CAST($2 AS bigint[]), CAST($3 AS bigint[]), CAST($4 AS numeric[])) shardfold_stage (c0, c1, c2)) AS "#" GROUP BY "#"."#0"
--|     On home
--|       SQL: SELECT jsonb_object_agg(key, value) FROM ( SELECT CAST(c0 AS text) AS "row", CAST(shardfold.text_as(c1, CAST(NULL AS text[])) AS text[]) AS "array" FROM unnest(CAST($2 AS text[]), CAST($3 AS text[])) shardfold_stage (c0, c1) ) AS groups (key, value)
--| Stage $3..$4: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT sum(l_extendedprice), count(*) FROM lineitem, (SELECT CAST(c0 AS bigint) AS "p_partkey" FROM unnest(CAST($1 AS bigint[])) shardfold_stage (c0)) AS "part" WHERE (p_partkey = l_partkey AND true AND true AND l_quantity < (SELECT 0.2 * CAST(pg_catalog.numeric_in(pg_catalog.textout("#found" ->> 0), 0, -1) AS numeric) AS "?column?" FROM (SELECT ( SELECT CAST(c0 AS jsonb) AS "jsonb_object_agg" FROM unnest(CAST($2 AS jsonb[])) shardfold_stage (c0) ) -> CAST(ROW(p_partkey) AS text) OFFSET 0) AS "#found" ("#found") )) AND ("lineitem"."l_partkey") IN (SELECT CAST(c0 AS bigint) AS "p_partkey" FROM unnest(CAST($1 AS bigint[])) shardfold_stage (c0))
--| On home
--|   SQL: SELECT CAST(sum("#"."#0") AS numeric) / 7.0 AS "avg_yearly" FROM (SELECT CAST(c0 AS numeric) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($3 AS numeric[]), CAST($4 AS bigint[])) shardfold_stage (c0, c1)) AS "#"

-- Query 18
SELECT c_name, c_custkey, o_orderkey, o_orderdate, o_totalprice, sum(l_quantity) FROM customer, orders, lineitem WHERE o_orderkey IN (SELECT l_orderkey FROM lineitem GROUP BY l_orderkey HAVING sum(l_quantity) > 300) AND c_custkey = o_custkey AND o_orderkey = l_orderkey GROUP BY c_name, c_custkey, o_orderkey, o_orderdate, o_totalprice ORDER BY o_totalprice DESC, o_orderdate LIMIT 100;
--| Stage $1..$2: customer is not joined to the rest on its shard key
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "customer"."c_custkey", "customer"."c_name" FROM customer
--| Stage $3..$8: home sorts and limits the rows of all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT c_name, c_custkey, o_orderkey, o_orderdate, o_totalprice, sum(l_quantity) FROM (SELECT CAST(c0 AS bigint) AS "c_custkey", CAST(c1 AS text) AS "c_name" FROM unnest(CAST($1 AS bigint[]), CAST($2 AS text[])) shardfold_stage (c0, c1)) AS "customer" , orders, lineitem WHERE o_orderkey IN (SELECT l_orderkey FROM lineitem GROUP BY l_orderkey HAVING sum(l_quantity) > 300) AND c_custkey = o_custkey AND o_orderkey = l_orderkey GROUP BY c_name, c_custkey, o_orderkey, o_orderdate, o_totalprice ORDER BY o_totalprice DESC, o_orderdate LIMIT 100
--| On home
--|   SQL: SELECT "#"."#0" AS "c_name", "#"."#1" AS "c_custkey", "#"."#2" AS "o_orderkey", "#"."#3" AS "o_orderdate", "#"."#4" AS "o_totalprice", "#"."#5" AS "sum" FROM (SELECT CAST(c0 AS text) AS "#0", CAST(c1 AS bigint) AS "#1", CAST(c2 AS bigint) AS "#2", CAST(c3 AS date) AS "#3", CAST(c4 AS numeric(15,2)) AS "#4", CAST(c5 AS numeric) AS "#5" FROM unnest(CAST($3 AS text[]), CAST($4 AS bigint[]), CAST($5 AS bigint[]), CAST($6 AS date[]), CAST($7 AS numeric[]), CAST($8 AS numeric[])) shardfold_stage (c0, c1, c2, c3, c4, c5)) AS "#" ORDER BY "#"."#4" DESC, "#"."#3" LIMIT 100

-- Query 19
SELECT sum(l_extendedprice * (1 - l_discount)) AS revenue FROM lineitem, part WHERE (p_partkey = l_partkey AND p_brand = 'Brand#12' AND p_container IN ('SM CASE', 'SM BOX', 'SM PACK', 'SM PKG') AND l_quantity >= 1 AND l_quantity <= 1 + 10 AND p_size BETWEEN 1 AND 5 AND l_shipmode IN ('AIR', 'AIR REG') AND l_shipinstruct = 'DELIVER IN PERSON') OR (p_partkey = l_partkey AND p_brand = 'Brand#23' AND p_container IN ('MED BAG', 'MED BOX', 'MED PKG', 'MED PACK') AND l_quantity >= 10 AND l_quantity <= 10 + 10 AND p_size BETWEEN 1 AND 10 AND l_shipmode IN ('AIR', 'AIR REG') AND l_shipinstruct = 'DELIVER IN PERSON') OR (p_partkey = l_partkey AND p_brand = 'Brand#34' AND p_container IN ('LG CASE', 'LG BOX', 'LG PACK', 'LG PKG') AND l_quantity >= 20 AND l_quantity <= 20 + 10 AND p_size BETWEEN 1 AND 15 AND l_shipmode IN ('AIR', 'AIR REG') AND l_shipinstruct = 'DELIVER IN PERSON');
--| Stage $1..$4: part is not joined to the rest on its shard key
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "part"."p_partkey", "part"."p_brand", "part"."p_size", "part"."p_container" FROM part WHERE (((p_brand = 'Brand#12') AND (p_container IN ('SM CASE', 'SM BOX', 'SM PACK', 'SM PKG')) AND (p_size BETWEEN 1 AND 5)) OR ((p_brand = 'Brand#23') AND (p_container IN ('MED BAG', 'MED BOX', 'MED PKG', 'MED PACK')) AND (p_size BETWEEN 1 AND 10)) OR ((p_brand = 'Brand#34') AND (p_container IN ('LG CASE', 'LG BOX', 'LG PACK', 'LG PKG')) AND (p_size BETWEEN 1 AND 15)))
--| Stage $5..$6: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT sum(l_extendedprice * (1 - l_discount)), count(*) FROM lineitem, (SELECT CAST(c0 AS bigint) AS "p_partkey", CAST(c1 AS text) AS "p_brand", CAST(c2 AS integer) AS "p_size", CAST(c3 AS text) AS "p_container" FROM unnest(CAST($1 AS bigint[]), CAST($2 AS text[]), CAST($3 AS integer[]), CAST($4 AS text[])) shardfold_stage (c0, c1, c2, c3)) AS "part" WHERE (p_partkey = l_partkey AND p_brand = 'Brand#12' AND p_container IN ('SM CASE', 'SM BOX', 'SM PACK', 'SM PKG') AND l_quantity >= 1 AND l_quantity <= 1 + 10 AND p_size BETWEEN 1 AND 5 AND l_shipmode IN ('AIR', 'AIR REG') AND l_shipinstruct = 'DELIVER IN PERSON') OR (p_partkey = l_partkey AND p_brand = 'Brand#23' AND p_container IN ('MED BAG', 'MED BOX', 'MED PKG', 'MED PACK') AND l_quantity >= 10 AND l_quantity <= 10 + 10 AND p_size BETWEEN 1 AND 10 AND l_shipmode IN ('AIR', 'AIR REG') AND l_shipinstruct = 'DELIVER IN PERSON') OR (p_partkey = l_partkey AND p_brand = 'Brand#34' AND p_container IN ('LG CASE', 'LG BOX', 'LG PACK', 'LG PKG') AND l_quantity >= 20 AND l_quantity <= 20 + 10 AND p_size BETWEEN 1 AND 15 AND l_shipmode IN ('AIR', 'AIR REG') AND l_shipinstruct = 'DELIVER IN PERSON')
--| On home
--|   SQL: SELECT CAST(sum("#"."#0") AS numeric) AS "revenue" FROM (SELECT CAST(c0 AS numeric) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($5 AS numeric[]), CAST($6 AS bigint[])) shardfold_stage (c0, c1)) AS "#"

-- Query 20
SELECT s_name, s_address FROM supplier, nation WHERE s_suppkey IN (SELECT ps_suppkey FROM partsupp WHERE ps_partkey IN (SELECT p_partkey FROM part WHERE p_name LIKE 'forest%') AND ps_availqty > (SELECT 0.5 * sum(l_quantity) FROM lineitem WHERE l_partkey = ps_partkey AND l_suppkey = ps_suppkey AND l_shipdate >= date('1994-01-01') AND l_shipdate < date('1994-01-01') + interval '1' YEAR)) AND s_nationkey = n_nationkey AND n_name = 'CANADA' ORDER BY s_name;
--| Stage $1: the few rows of nation tell which rows of supplier are needed
--|     On home
--|       SQL: SELECT "nation"."n_nationkey" FROM nation WHERE (n_name = 'CANADA')
--| Stage $2..$5: the few rows of supplier tell which rows of partsupp are needed
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "supplier"."s_suppkey", "supplier"."s_name", "supplier"."s_address", "supplier"."s_nationkey" FROM supplier WHERE (("supplier"."s_nationkey") IN (SELECT CAST(c0 AS bigint) AS "n_nationkey" FROM unnest(CAST($1 AS bigint[])) shardfold_stage (c0)))
--| Stage $6: the rest of the query needs its rows from all nodes
--|     Stage $6: lineitem is not joined to the rest on its shard key
--|         Stage $6..$7: it does not group by the shard key
--|             Stage $6..$8: it does not group by the shard key, so home combines the nodes' partial aggregates
--|                 Pushed down to nodes 1, 2, 3
--|                   SQL: SELECT l_partkey, l_suppkey, sum(l_quantity) FROM lineitem WHERE l_partkey IS NOT NULL AND l_suppkey IS NOT NULL AND (l_shipdate >= date('1994-01-01')) AND (l_shipdate < date('1994-01-01') + interval '1' YEAR) AND (("lineitem"."l_suppkey") IN (SELECT CAST(c0 AS bigint) AS "s_suppkey" FROM unnest(CAST($2 AS bigint[])) shardfold_stage (c0))) GROUP BY 1, 2
--|             On home
--|               SQL: SELECT CAST(ROW( "#"."#0" , "#"."#1" ) AS text) AS "row", ARRAY[CAST( CAST(sum("#"."#2") AS numeric) AS text)] AS "array" FROM (SELECT CAST(c0 AS bigint) AS "#0", CAST(c1 AS bigint) AS "#1", CAST(c2 AS numeric) AS "#2" FROM unnest(CAST($6 AS bigint[]), CAST($7 AS bigint[]), CAST($8 AS numeric[])) shardfold_stage (c0, c1, c2)) AS "#" GROUP BY "#"."#0" , "#"."#1"
--|         On home
--|           SQL: SELECT jsonb_object_agg(key, value) FROM ( SELECT CAST(c0 AS text) AS "row", CAST(shardfold.text_as(c1, CAST(NULL AS text[])) AS text[]) AS "array" FROM unnest(CAST($6 AS text[]), CAST($7 AS text[])) shardfold_stage (c0, c1) ) AS groups (key, value)
--|     Stage $7: its DISTINCT lacks the shard key
--|         Pushed down to nodes 1, 2, 3
--|           SQL: SELECT DISTINCT ps_suppkey FROM partsupp WHERE (ps_partkey IN (SELECT p_partkey FROM part WHERE p_name LIKE 'forest%') AND ps_availqty > (SELECT 0.5 * CAST(pg_catalog.numeric_in(pg_catalog.textout("#found" ->> 0), 0, -1) AS numeric) AS "?column?" FROM (SELECT ( SELECT CAST(c0 AS jsonb) AS "jsonb_object_agg" FROM unnest(CAST($6 AS jsonb[])) shardfold_stage (c0) ) -> CAST(ROW(ps_partkey, ps_suppkey) AS text) OFFSET 0) AS "#found" ("#found") )) AND ("partsupp"."ps_suppkey") IN (SELECT CAST(c0 AS bigint) AS "s_suppkey" FROM unnest(CAST($2 AS bigint[])) shardfold_stage (c0))
--|     On home
--|       SQL: SELECT DISTINCT "#"."#0" AS "ps_suppkey" FROM (SELECT CAST(c0 AS bigint) AS "#0" FROM unnest(CAST($7 AS bigint[])) shardfold_stage (c0)) AS "#"
--| On home
--|   SQL: SELECT s_name, s_address FROM (SELECT CAST(c0 AS bigint) AS "s_suppkey", CAST(c1 AS text) AS "s_name", CAST(c2 AS text) AS "s_address", CAST(c3 AS bigint) AS "s_nationkey" FROM unnest(CAST($2 AS bigint[]), CAST($3 AS text[]), CAST($4 AS text[]), CAST($5 AS bigint[])) shardfold_stage (c0, c1, c2, c3)) AS "supplier" , (SELECT CAST(c0 AS bigint) AS "n_nationkey" FROM unnest(CAST($1 AS bigint[])) shardfold_stage (c0)) AS "nation" WHERE (s_suppkey IN ( SELECT CAST(c0 AS bigint) AS "ps_suppkey" FROM unnest(CAST($6 AS bigint[])) shardfold_stage (c0) ) AND s_nationkey = n_nationkey AND true ) AND true ORDER BY s_name

-- Query 21
SELECT s_name, count(*) AS numwait FROM supplier, lineitem l1, orders, nation WHERE s_suppkey = l1.l_suppkey AND o_orderkey = l1.l_orderkey AND o_orderstatus = 'F' AND l1.l_receiptdate > l1.l_commitdate AND exists(SELECT * FROM lineitem l2 WHERE l2.l_orderkey = l1.l_orderkey AND l2.l_suppkey <> l1.l_suppkey) AND NOT exists(SELECT * FROM lineitem l3 WHERE l3.l_orderkey = l1.l_orderkey AND l3.l_suppkey <> l1.l_suppkey AND l3.l_receiptdate > l3.l_commitdate) AND s_nationkey = n_nationkey AND n_name = 'SAUDI ARABIA' GROUP BY s_name ORDER BY numwait DESC, s_name LIMIT 100;
--| Stage $1: the few rows of nation tell which rows of supplier are needed
--|     On home
--|       SQL: SELECT "nation"."n_nationkey" FROM nation WHERE (n_name = 'SAUDI ARABIA')
--| Stage $2..$4: supplier is not joined to the rest on its shard key
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "supplier"."s_suppkey", "supplier"."s_name", "supplier"."s_nationkey" FROM supplier WHERE (("supplier"."s_nationkey") IN (SELECT CAST(c0 AS bigint) AS "n_nationkey" FROM unnest(CAST($1 AS bigint[])) shardfold_stage (c0)))
--| Stage $5..$6: it does not group by the shard key, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT s_name, count(*) FROM (SELECT CAST(c0 AS bigint) AS "s_suppkey", CAST(c1 AS text) AS "s_name", CAST(c2 AS bigint) AS "s_nationkey" FROM unnest(CAST($2 AS bigint[]), CAST($3 AS text[]), CAST($4 AS bigint[])) shardfold_stage (c0, c1, c2)) AS "supplier" , lineitem l1, orders, (SELECT CAST(c0 AS bigint) AS "n_nationkey" FROM unnest(CAST($1 AS bigint[])) shardfold_stage (c0)) AS "nation" WHERE (s_suppkey = l1.l_suppkey AND o_orderkey = l1.l_orderkey AND o_orderstatus = 'F' AND l1.l_receiptdate > l1.l_commitdate AND exists(SELECT * FROM lineitem l2 WHERE l2.l_orderkey = l1.l_orderkey AND l2.l_suppkey <> l1.l_suppkey) AND NOT exists(SELECT * FROM lineitem l3 WHERE l3.l_orderkey = l1.l_orderkey AND l3.l_suppkey <> l1.l_suppkey AND l3.l_receiptdate > l3.l_commitdate) AND s_nationkey = n_nationkey AND true ) AND true GROUP BY 1
--| On home
--|   SQL: SELECT "#"."#0" AS "s_name", CAST(coalesce(sum("#"."#1"), 0) AS bigint) AS "numwait" FROM (SELECT CAST(c0 AS text) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($5 AS text[]), CAST($6 AS bigint[])) shardfold_stage (c0, c1)) AS "#" GROUP BY "#"."#0" ORDER BY numwait DESC, s_name LIMIT 100

-- Query 22
SELECT cntrycode, count(*) AS numcust, sum(c_acctbal) AS totacctbal FROM (SELECT substr(c_phone, 1, 2) AS cntrycode, c_acctbal FROM customer WHERE substr(c_phone, 1, 2) IN ('13', '31', '23', '29', '30', '18', '17') AND c_acctbal > (SELECT avg(c_acctbal) FROM customer WHERE c_acctbal > 0.00 AND substr(c_phone, 1, 2) IN ('13', '31', '23', '29', '30', '18', '17')) AND NOT exists(SELECT * FROM orders WHERE o_custkey = c_custkey)) AS custsale GROUP BY cntrycode ORDER BY cntrycode;
--| Stage $1..$3: the few rows of customer tell which rows of orders are needed
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "customer"."c_custkey", "customer"."c_phone", "customer"."c_acctbal" FROM customer WHERE (substr(c_phone, 1, 2) IN ('13', '31', '23', '29', '30', '18', '17'))
--| Stage $4..$5: the rest of the query needs its rows from all nodes
--|     Stage $4: it aggregates over all rows
--|         Stage $4..$5: it aggregates over all rows, so home combines the nodes' partial aggregates
--|             Pushed down to nodes 1, 2, 3
--|               SQL: SELECT count(*), sum((c_acctbal)) FROM customer WHERE c_acctbal > 0.00 AND substr(c_phone, 1, 2) IN ('13', '31', '23', '29', '30', '18', '17')
--|         On home
--|           SQL: SELECT (sum("#"."#1") / sum("#"."#0")) AS "avg" FROM (SELECT CAST(c0 AS bigint) AS "#0", CAST(c1 AS numeric) AS "#1" FROM unnest(CAST($4 AS bigint[]), CAST($5 AS numeric[])) shardfold_stage (c0, c1)) AS "#"
--|     Stage $5: the rest of the query needs its rows from all nodes
--|         Pushed down to nodes 1, 2, 3
--|           SQL: SELECT DISTINCT "#"."#0" FROM (SELECT CAST(c0 AS bigint) AS "c_custkey" FROM unnest(CAST($1 AS bigint[])) shardfold_stage (c0)) AS "#" ("#0") WHERE EXISTS (SELECT FROM orders WHERE ("orders"."o_custkey") = ("#"."#0"))
--|     On home
--|       SQL: SELECT substr(c_phone, 1, 2) AS cntrycode, c_acctbal FROM (SELECT CAST(c0 AS bigint) AS "c_custkey", CAST(c1 AS text) AS "c_phone", CAST(c2 AS numeric(15,2)) AS "c_acctbal" FROM unnest(CAST($1 AS bigint[]), CAST($2 AS text[]), CAST($3 AS numeric[])) shardfold_stage (c0, c1, c2)) AS "customer" WHERE true AND c_acctbal > ( SELECT CAST(c0 AS numeric) AS "avg" FROM unnest(CAST($4 AS numeric[])) shardfold_stage (c0) ) AND NOT exists(SELECT * FROM (SELECT CAST(c0 AS bigint) AS "o_custkey" FROM unnest(CAST($5 AS bigint[])) shardfold_stage (c0)) AS "orders" WHERE (o_custkey = c_custkey) AND true )
--| On home
--|   SQL: SELECT cntrycode, count(*) AS numcust, sum(c_acctbal) AS totacctbal FROM ( SELECT CAST(c0 AS text) AS "cntrycode", CAST(c1 AS numeric(15,2)) AS "c_acctbal" FROM unnest(CAST($4 AS text[]), CAST($5 AS numeric[])) shardfold_stage (c0, c1) ) AS custsale GROUP BY cntrycode ORDER BY cntrycode
