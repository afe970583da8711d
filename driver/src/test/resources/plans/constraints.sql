CREATE TABLE account (id int PRIMARY KEY, org int NOT NULL, login text UNIQUE, plan text);
CREATE TABLE invoice (id int PRIMARY KEY, org int NOT NULL, account_id int NOT NULL REFERENCES account, payer_id int REFERENCES account, amount int);
INSERT INTO account SELECT n, n % 20, CASE WHEN n % 5 > 0 THEN 'u' || n END, 'p' || n % 3 FROM generate_series(1, 200) n;
INSERT INTO invoice SELECT n, (1 + n % 200) % 20, 1 + n % 200, CASE WHEN n % 2 = 0 THEN 1 + n % 200 END, n % 31 FROM generate_series(1, 900) n;
SELECT shardfold_distribute('org', 'account', 'invoice');
ANALYZE;

-- Distinct
SELECT DISTINCT id, plan FROM account ORDER BY 1 LIMIT 3;
--| Constraint: account_pkey makes DISTINCT redundant
--| Pushed down to nodes 1, 2, 3, merged in order, first 3 taken
--|   SQL: SELECT id, plan FROM account ORDER BY 1 LIMIT 3
SELECT count(DISTINCT login) FROM account;
--| Constraint: account_login_key makes DISTINCT in count redundant
--| Stage $1..$2: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT count( login), count(*) FROM account
--| On home
--|   SQL: SELECT CAST(coalesce(sum("#"."#0"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS bigint) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS bigint[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "#"
SELECT DISTINCT i.id, a.plan FROM invoice i JOIN account a ON a.id = i.amount ORDER BY 1 LIMIT 3;
--| Constraint: invoice_pkey with account_pkey makes DISTINCT redundant
--| Stage $1..$2: account is not joined to the rest on its shard key
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT "a"."id", "a"."plan" FROM account a
--| Pushed down to nodes 1, 2, 3, merged in order, first 3 taken
--|   SQL: SELECT i.id, a.plan FROM invoice i JOIN (SELECT CAST(c0 AS integer) AS "id", CAST(c1 AS text) AS "plan" FROM unnest(CAST($1 AS integer[]), CAST($2 AS text[])) shardfold_stage (c0, c1)) AS "a" ON a.id = i.amount ORDER BY 1 LIMIT 3
SELECT count(*) FROM (SELECT DISTINCT login FROM account) nulls_repeat;
--| Stage $1: its DISTINCT lacks the shard key
--|     Stage $1: its DISTINCT lacks the shard key
--|         Pushed down to nodes 1, 2, 3
--|           SQL: SELECT DISTINCT login FROM account
--|     On home
--|       SQL: SELECT DISTINCT "#"."#0" AS "login" FROM (SELECT CAST(c0 AS text) AS "#0" FROM unnest(CAST($1 AS text[])) shardfold_stage (c0)) AS "#"
--| On home
--|   SQL: SELECT count(*) FROM ( SELECT CAST(c0 AS text) AS "login" FROM unnest(CAST($1 AS text[])) shardfold_stage (c0) ) nulls_repeat
SELECT count(*) FROM (SELECT DISTINCT a.id FROM account a JOIN invoice i ON i.account_id = a.id) one_to_many;
--| Constraint: foreign key invoice_account_id_fkey keeps invoice and account on one node
--| Constraint: unique key account_pkey keeps each group on one node
--| Stage $1: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: (the statement)
--| On home
--|   SQL: SELECT CAST(coalesce(sum("#"."#0"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS bigint) AS "#0" FROM unnest(CAST($1 AS bigint[])) shardfold_stage (c0)) AS "#"
SELECT count(*) FROM (SELECT DISTINCT a.id FROM invoice i LEFT JOIN account a ON a.id = i.payer_id AND i.id = 2) padded;
--| Stage $1: its DISTINCT lacks the shard key
--|     Constraint: foreign key invoice_payer_id_fkey keeps invoice and account on one node
--|     Stage $1: its DISTINCT lacks the shard key
--|         Pushed down to nodes 1, 2, 3
--|           SQL: SELECT DISTINCT a.id FROM invoice i LEFT JOIN account a ON a.id = i.payer_id AND i.id = 2
--|     On home
--|       SQL: SELECT DISTINCT "#"."#0" AS "id" FROM (SELECT CAST(c0 AS integer) AS "#0" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0)) AS "#"
--| On home
--|   SQL: SELECT count(*) FROM ( SELECT CAST(c0 AS integer) AS "id" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0) ) padded
SELECT count(*) FROM (SELECT DISTINCT id, generate_series(1, 4) / 2 FROM account) multiplied;
--| Constraint: unique key account_pkey keeps each group on one node
--| Stage $1: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: (the statement)
--| On home
--|   SQL: SELECT CAST(coalesce(sum("#"."#0"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS bigint) AS "#0" FROM unnest(CAST($1 AS bigint[])) shardfold_stage (c0)) AS "#"
SELECT DISTINCT count(*) > 0 FROM account a LEFT JOIN (SELECT * FROM invoice WHERE id = 2) i ON i.account_id = a.id GROUP BY i.amount;
--| Stage $1..$5: invoice is not joined to the rest on its shard key
--|     Routed to node 3, found through invoice_pkey
--|       SQL: SELECT * FROM invoice WHERE id = 2
--| Stage $6..$7: it does not group by the shard key, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT i.amount, count(*) FROM account a LEFT JOIN ( SELECT CAST(c0 AS integer) AS "id", CAST(c1 AS integer) AS "org", CAST(c2 AS integer) AS "account_id", CAST(c3 AS integer) AS "payer_id", CAST(c4 AS integer) AS "amount" FROM unnest(CAST($1 AS integer[]), CAST($2 AS integer[]), CAST($3 AS integer[]), CAST($4 AS integer[]), CAST($5 AS integer[])) shardfold_stage (c0, c1, c2, c3, c4) ) i ON i.account_id = a.id GROUP BY 1
--| On home
--|   SQL: SELECT DISTINCT CAST(coalesce(sum("#"."#1"), 0) AS bigint) > 0 AS "?column?" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($6 AS integer[]), CAST($7 AS bigint[])) shardfold_stage (c0, c1)) AS "#" GROUP BY "#"."#0"

-- Group by sort keys and limit
SELECT id, plan FROM account GROUP BY id, plan ORDER BY id LIMIT 3;
--| Constraint: account_pkey makes GROUP BY redundant
--| Pushed down to nodes 1, 2, 3, merged in order, first 3 taken
--|   SQL: SELECT id, plan FROM account ORDER BY id LIMIT 3
SELECT id FROM account ORDER BY id, plan DESC LIMIT 3;
--| Constraint: account_pkey makes the last sort keys redundant
--| Pushed down to nodes 1, 2, 3, merged in order, first 3 taken
--|   SQL: SELECT id FROM account ORDER BY id LIMIT 3
SELECT id FROM account ORDER BY login DESC, id LIMIT 3;
--| Stage $1..$2: home sorts and limits the rows of all nodes
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT id, login AS "#key" FROM account ORDER BY login DESC, id LIMIT 3
--| On home
--|   SQL: SELECT "#"."#0" AS "id" FROM (SELECT CAST(c0 AS integer) AS "#0", CAST(c1 AS text) AS "#1" FROM unnest(CAST($1 AS integer[]), CAST($2 AS text[])) shardfold_stage (c0, c1)) AS "#" ORDER BY "#"."#1" DESC, "#"."#0" LIMIT 3
SELECT count(*) FROM invoice WHERE amount < (SELECT org FROM account WHERE id = 7 LIMIT 1);
--| Constraint: account_pkey makes LIMIT redundant
--| Stage $1: account is not joined to the rest on its shard key
--|     Routed to node 3, found through account_pkey
--|       SQL: SELECT org FROM account WHERE id = 7 LIMIT 2
--| Stage $2: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT count(*) FROM invoice WHERE amount < ( SELECT CAST(c0 AS integer) AS "org" FROM unnest(CAST($1 AS integer[])) shardfold_stage (c0) )
--| On home
--|   SQL: SELECT CAST(coalesce(sum("#"."#0"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS bigint) AS "#0" FROM unnest(CAST($2 AS bigint[])) shardfold_stage (c0)) AS "#"

-- Joins
SELECT sum(amount) FROM invoice i LEFT JOIN account a ON a.id = i.amount;
--| Constraint: account_pkey makes the join to account redundant
--| Stage $1..$2: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT sum(amount), count(*) FROM invoice i
--| On home
--|   SQL: SELECT CAST(sum("#"."#0") AS bigint) AS "sum" FROM (SELECT CAST(c0 AS bigint) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS bigint[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "#"
SELECT sum(amount) FROM invoice i JOIN account a ON a.id = i.account_id;
--| Constraint: invoice_account_id_fkey makes the join to account redundant
--| Stage $1..$2: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT sum(amount), count(*) FROM invoice i
--| On home
--|   SQL: SELECT CAST(sum("#"."#0") AS bigint) AS "sum" FROM (SELECT CAST(c0 AS bigint) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS bigint[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "#"
SELECT sum(amount) FROM invoice i JOIN account a ON a.id = i.payer_id;
--| Constraint: foreign key invoice_payer_id_fkey keeps invoice and account on one node
--| Stage $1..$2: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT sum(amount), count(*) FROM invoice i JOIN account a ON a.id = i.payer_id
--| On home
--|   SQL: SELECT CAST(sum("#"."#0") AS bigint) AS "sum" FROM (SELECT CAST(c0 AS bigint) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS bigint[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "#"
SELECT sum(amount) FROM invoice i JOIN account a ON a.id = i.account_id AND a.plan = 'p1';
--| Constraint: foreign key invoice_account_id_fkey keeps invoice and account on one node
--| Stage $1..$2: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT sum(amount), count(*) FROM invoice i JOIN account a ON a.id = i.account_id AND a.plan = 'p1'
--| On home
--|   SQL: SELECT CAST(sum("#"."#0") AS bigint) AS "sum" FROM (SELECT CAST(c0 AS bigint) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS bigint[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "#"
SELECT count(*) FROM account a LEFT JOIN invoice i ON i.account_id = a.id;
--| Constraint: foreign key invoice_account_id_fkey keeps invoice and account on one node
--| Stage $1: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: (the statement)
--| On home
--|   SQL: SELECT CAST(coalesce(sum("#"."#0"), 0) AS bigint) AS "count" FROM (SELECT CAST(c0 AS bigint) AS "#0" FROM unnest(CAST($1 AS bigint[])) shardfold_stage (c0)) AS "#"

-- Keys keep work on the nodes
SELECT plan, sum(amount) FROM invoice i JOIN account a ON a.id = i.account_id GROUP BY plan ORDER BY plan;
--| Constraint: foreign key invoice_account_id_fkey keeps invoice and account on one node
--| Stage $1..$2: it does not group by the shard key, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT plan, sum(amount) FROM invoice i JOIN account a ON a.id = i.account_id GROUP BY 1
--| On home
--|   SQL: SELECT "#"."#0" AS "plan", CAST(sum("#"."#1") AS bigint) AS "sum" FROM (SELECT CAST(c0 AS text) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS text[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "#" GROUP BY "#"."#0" ORDER BY plan
SELECT max(total) FROM (SELECT a.id, sum(amount) AS total FROM account a LEFT JOIN invoice i ON i.account_id = a.id GROUP BY a.id) s;
--| Constraint: foreign key invoice_account_id_fkey keeps invoice and account on one node
--| Constraint: unique key account_pkey keeps each group on one node
--| Stage $1..$2: it aggregates over all rows, so home combines the nodes' partial aggregates
--|     Pushed down to nodes 1, 2, 3
--|       SQL: SELECT max(total), count(*) FROM (SELECT a.id, sum(amount) AS total FROM account a LEFT JOIN invoice i ON i.account_id = a.id GROUP BY a.id) s
--| On home
--|   SQL: SELECT max("#"."#0") AS "max" FROM (SELECT CAST(c0 AS bigint) AS "#0", CAST(c1 AS bigint) AS "#1" FROM unnest(CAST($1 AS bigint[]), CAST($2 AS bigint[])) shardfold_stage (c0, c1)) AS "#"

-- A unique key routes
SELECT * FROM account WHERE login = 'u7';
--| Routed to node 3, found through account_login_key
--|   SQL: (the statement)
UPDATE account SET org = 3, login = 'moved' WHERE id = 200 AND false;
--| Routed to node 3
--|   SQL: UPDATE account SET login = 'moved' WHERE (id = 200 AND false) AND "account"."org" = (3) AND shardfold.may_update('"public"."account"', 'org')
DELETE FROM invoice WHERE id = 9;
--| Routed to node 2, found through invoice_pkey
--|   SQL: (the statement)
INSERT INTO invoice VALUES (9, 2, 2, NULL, 99);
--| Routed to node 3
--|   SQL: (the statement)
SELECT * FROM invoice WHERE id = 9;
--| Routed to node 2, found through invoice_pkey
--|   SQL: (the statement)
SELECT count(*) FROM invoice WHERE id = 5000;
--| Routed to node 1, found through invoice_pkey
--|   SQL: (the statement)
SELECT * FROM invoice WHERE id = 5000000000;
--| Routed to node 2, found through invoice_pkey
--|   SQL: (the statement)
