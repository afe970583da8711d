-- Policies that look up other sharded tables.
-- case: a lookup by the row's own key
CREATE ROLE policy_ann;
CREATE TABLE doc (org int NOT NULL, title text, public boolean DEFAULT false);
CREATE TABLE member (org int NOT NULL, who text NOT NULL);
SELECT shardfold_distribute('org', 'doc', 'member');
INSERT INTO doc SELECT n, 'doc ' || n, n = 9 FROM generate_series(1, 9) n;
INSERT INTO member VALUES (1, 'policy_ann'), (2, 'policy_ann'), (5, 'policy_ann'), (5, 'bob'), (6, 'bob');
GRANT ALL ON doc, member TO policy_ann;
ALTER TABLE doc ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON doc USING (public OR org IN (SELECT org FROM member WHERE who = current_user))
    WITH CHECK (EXISTS (SELECT FROM member m WHERE m.org = doc.org AND who = current_user));
SET ROLE policy_ann;
SELECT count(*), max(title) FROM doc;
-- nodes: 1
SELECT title FROM doc WHERE org = 5;
SELECT a.title, b.title FROM doc a JOIN doc b ON b.org = a.org + 1;
INSERT INTO doc VALUES (1, 'a'), (2, 'b'), (5, 'c') RETURNING title;
INSERT INTO doc SELECT org, who FROM member WHERE who = current_user;
-- fails: 42501
INSERT INTO doc VALUES (6, 'not mine');
UPDATE doc SET title = upper(title) WHERE NOT public;
DELETE FROM doc WHERE length(title) = 1;
RESET ROLE;
TABLE doc;

-- case: a function that is given the key, for a table that looks itself up
CREATE FUNCTION belongs(o int) RETURNS boolean LANGUAGE sql STABLE SECURITY DEFINER AS 'SELECT EXISTS (SELECT FROM member WHERE org = o AND who = ''policy_ann'')';
ALTER TABLE member ENABLE ROW LEVEL SECURITY;
CREATE POLICY colleagues ON member USING (belongs(org));
SET ROLE policy_ann;
TABLE member;
TABLE doc;
RESET ROLE;

-- case: a lookup that leaves the node is refused, however deep
ALTER POLICY colleagues ON member USING (belongs(org + 1));
-- fails: 0A001 policy doc member reference
TABLE doc;
ALTER POLICY colleagues ON member USING (true);
ALTER POLICY own ON doc USING (EXISTS (SELECT FROM member WHERE who = title));
-- fails: 0A001 policy doc member reference
SELECT * FROM doc WHERE org = 1;
ALTER POLICY own ON doc USING (org = (SELECT max(org) FROM member));
-- fails: 0A001 policy doc
TABLE doc;

-- case: a role that may see only a summary reads it from a materialized view
CREATE ROLE policy_analyst;
CREATE TABLE sale (shop int, cents int);
SELECT create_distributed_table('sale', 'shop');
INSERT INTO sale SELECT n, n FROM generate_series(1, 9) n;
CREATE VIEW turnover AS SELECT sum(cents) FROM sale;
CREATE MATERIALIZED VIEW latest_turnover AS TABLE turnover;
GRANT SELECT ON turnover, latest_turnover TO policy_analyst;
SET ROLE policy_analyst;
-- fails: 0A001 turnover materialized
TABLE turnover;
TABLE latest_turnover;
RESET ROLE;
