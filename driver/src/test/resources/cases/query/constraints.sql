-- What the planner concludes from constraints, and where it must conclude nothing.
CREATE TABLE account (id int PRIMARY KEY, org int NOT NULL, login text UNIQUE, plan text);
CREATE TABLE invoice (id int PRIMARY KEY, org int NOT NULL, account_id int NOT NULL REFERENCES account, payer_id int REFERENCES account, amount int);
INSERT INTO account SELECT n, n % 20, CASE WHEN n % 5 > 0 THEN 'u' || n END, 'p' || n % 3 FROM generate_series(1, 200) n;
INSERT INTO invoice SELECT n, (1 + n % 200) % 20, 1 + n % 200, CASE WHEN n % 2 = 0 THEN 1 + n % 200 END, n % 31 FROM generate_series(1, 900) n;
SELECT shardfold_distribute('org', 'account', 'invoice');

-- case: distinct
-- explain: account_pkey DISTINCT
-- unsent: select distinct
SELECT DISTINCT id, plan FROM account ORDER BY 1 LIMIT 3;
-- unsent: (distinct
SELECT count(DISTINCT login) FROM account;
-- unsent: select distinct
SELECT DISTINCT i.id, a.plan FROM invoice i JOIN account a ON a.id = i.amount ORDER BY 1 LIMIT 3;
-- explain: !redundant
SELECT count(*) FROM (SELECT DISTINCT login FROM account) nulls_repeat;
SELECT count(*) FROM (SELECT DISTINCT a.id FROM account a JOIN invoice i ON i.account_id = a.id) one_to_many;
SELECT count(*) FROM (SELECT DISTINCT a.id FROM invoice i LEFT JOIN account a ON a.id = i.payer_id AND i.id = 2) padded;
SELECT count(*) FROM (SELECT DISTINCT id, generate_series(1, 4) / 2 FROM account) multiplied;
SELECT DISTINCT count(*) > 0 FROM account a LEFT JOIN (SELECT * FROM invoice WHERE id = 2) i ON i.account_id = a.id GROUP BY i.amount;

-- case: group-by-sort-keys-and-limit
-- unsent: group by
SELECT id, plan FROM account GROUP BY id, plan ORDER BY id LIMIT 3;
-- explain: sort
SELECT id FROM account ORDER BY id, plan DESC LIMIT 3;
SELECT id FROM account ORDER BY login DESC, id LIMIT 3;
-- explain: LIMIT redundant
SELECT count(*) FROM invoice WHERE amount < (SELECT org FROM account WHERE id = 7 LIMIT 1);

-- case: joins
-- unsent: account
SELECT sum(amount) FROM invoice i LEFT JOIN account a ON a.id = i.amount;
-- unsent: join
-- explain: invoice_account_id_fkey
SELECT sum(amount) FROM invoice i JOIN account a ON a.id = i.account_id;
SELECT sum(amount) FROM invoice i JOIN account a ON a.id = i.payer_id;
SELECT sum(amount) FROM invoice i JOIN account a ON a.id = i.account_id AND a.plan = 'p1';
SELECT count(*) FROM account a LEFT JOIN invoice i ON i.account_id = a.id;

-- case: keys-keep-work-on-the-nodes
-- rows: 20
-- explain: invoice_account_id_fkey
SELECT plan, sum(amount) FROM invoice i JOIN account a ON a.id = i.account_id GROUP BY plan ORDER BY plan;
-- rows: 15
-- explain: account_pkey
SELECT max(total) FROM (SELECT a.id, sum(amount) AS total FROM account a LEFT JOIN invoice i ON i.account_id = a.id GROUP BY a.id) s;

-- case: a-unique-key-routes
-- explain: Routed account_login_key
SELECT * FROM account WHERE login = 'u7';
-- nodes: 1
SELECT * FROM account WHERE login = 'u7';
UPDATE account SET org = 3, login = 'moved' WHERE id = 200 AND false;
DELETE FROM invoice WHERE id = 9;
INSERT INTO invoice VALUES (9, 2, 2, NULL, 99);
SELECT * FROM invoice WHERE id = 9;
SELECT count(*) FROM invoice WHERE id = 5000;
SELECT * FROM invoice WHERE id = 5000000000;
